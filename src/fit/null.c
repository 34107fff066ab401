/* The best model that has no term but the intercept: where a search starts, and what it is compared with. */
#include "fit/objective.h"
#include "linalg/vectors.h"
#include "table/scan.h"

#include <math.h>

enum {
    MOST_STEPS = 200
};

typedef struct level {
    const tw_rows *rows;
    double intercept;
} level;

/* The loss goes to `logs`, its slope to `sum`, and its curvature to `weight`. */
static void add_losses(const tw_design *design, const void *context, int64_t first, int64_t count,
                       tw_seen *seen) {
    const level *at = context;
    double eta[TW_SCAN_BATCH] = {0}, y[TW_SCAN_BATCH], weights[TW_SCAN_BATCH];
    double slope[TW_SCAN_BATCH], curvature[TW_SCAN_BATCH];
    if (design->selection.offset) {
        tw_design_load(design, design->selection.offset, first, count, eta);
    }
    for (int64_t i = 0; i < count; i++) {
        eta[i] += at->intercept;
    }
    tw_design_load_response(design, first, count, y, weights);
    const tw_loss_rows rows = {count, eta,      y, tw_design_is_weighted(design) ? weights : NULL,
                               slope, curvature};
    seen->logs += at->rows->kernels->loss(at->rows->loss, &rows);
    seen->sum += tw_sum(count, slope);
    seen->weight += tw_sum(count, curvature);
}

/* The intercept lies between those for the greatest and the least offset, and at the first no mean can
 * overflow. Newton's method is kept in that bracket; for counts, its step on the log scale is exact. */
static void solve_for_intercept(tw_objective *objective, double without_offsets) {
    const tw_rows *rows = objective->rows;
    const tw_response *response = &rows->design->response;
    double low = rows->design->intercept ? without_offsets - response->greatest_offset : 0;
    double high = rows->design->intercept ? without_offsets - response->least_offset : 0;
    level at = {rows, low};
    for (int steps = 0; steps < MOST_STEPS; steps++) {
        const tw_seen seen = tw_scan(rows->design, rows->threads, add_losses, &at);
        objective->null_intercept = at.intercept;
        objective->null_loss = seen.logs;
        const double step = rows->loss == TW_LOSS_POISSON
                                ? log(seen.weight / (response->mean * response->total_weight))
                                : seen.sum / seen.weight;
        *(seen.sum < 0 ? &low : &high) = at.intercept;
        if (fabs(step) <= 1e-9 || high - low <= 1e-9 * (1 + fabs(low))) {
            return;
        }
        at.intercept -= step;
        at.intercept = at.intercept > low && at.intercept < high ? at.intercept : low / 2 + high / 2;
    }
}

void tw_objective_find_null(tw_objective *objective) {
    const tw_design *design = objective->rows->design;
    const tw_response *response = &design->response;
    const double ones = design->intercept ? response->mean : 0.5;
    const double zeros = design->intercept ? response->other_share : 0.5;
    if (response->family == TW_GAUSSIAN) {
        objective->null_intercept = design->intercept ? response->mean : 0;
        objective->null_loss = response->sum_of_squares / 2;
    } else if (response->family == TW_MULTINOMIAL) {
        objective->null_loss = 0;
        for (const double *share = response->class_shares; share < response->class_shares + response->classes;
             share++) {
            objective->null_loss -= response->total_weight * *share * log(*share);
        }
    } else if (response->family == TW_BERNOULLI && !design->selection.offset) {
        objective->null_intercept = log(ones / zeros);
        objective->null_loss = -response->total_weight * (ones * log(ones) + zeros * log(zeros));
    } else {
        solve_for_intercept(objective, log(response->family == TW_COUNTS ? ones : ones / zeros));
    }
}

void tw_objective_null_point(const tw_objective *objective, tw_point *point) {
    const tw_design *design = objective->rows->design;
    const double *shares = design->response.class_shares;
    tw_zero(objective->size, point->x);
    point->x[0] = objective->null_intercept;
    for (int64_t k = 1; design->response.family == TW_MULTINOMIAL && k < design->response.classes; k++) {
        point->x[(k - 1) * design->size] = log(shares[k] / shares[0]);
    }
    point->value = objective->null_loss + design->response.saturated;
}
