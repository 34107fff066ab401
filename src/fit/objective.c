#include "fit/objective.h"

#include "base/error.h"
#include "linalg/vectors.h"

#include <math.h>

void tw_objective_set_ridge(tw_objective *objective, double ridge) {
    const double *scale = objective->rows->frame.scale;
    objective->ridge = ridge;
    objective->precisions[0] = 0;
    for (int64_t j = 1; j < objective->size; j++) {
        objective->precisions[j] = ridge * scale[j] * scale[j];
    }
}

static tw_code finish(tw_objective *objective, tw_request *request, tw_point *point) {
    if (objective->precise) {
        TW_TRY(tw_rows_evaluate_precisely(objective->rows, request));
    }
    double penalty = 0;
    for (int64_t j = 0; j < objective->size; j++) {
        const double pull = objective->precisions[j] * point->x[j];
        point->gradient[j] += pull;
        penalty += pull * point->x[j] / 2;
    }
    objective->loss = request->value;
    point->value = request->value + penalty;
    return TW_OK;
}

tw_code tw_objective_evaluate(tw_objective *objective, tw_point *point, tw_request request) {
    request.theta = point->x;
    request.gradient = point->gradient;
    if (!objective->precise || request.eta || request.sums) {
        TW_TRY(tw_rows_evaluate(objective->rows, &request));
    }
    return finish(objective, &request, point);
}

tw_code tw_objective_summarise(tw_objective *objective, tw_point *point, tw_request request,
                               tw_summary summary, uint64_t seed, tw_matrix matrix) {
    request.theta = point->x;
    request.gradient = point->gradient;
    request.diagonal = objective->precisions;
    TW_TRY(tw_rows_summarise(objective->rows, &request, summary, seed, matrix));
    return finish(objective, &request, point);
}

void tw_objective_null_point(const tw_objective *objective, tw_point *point) {
    const tw_design *design = objective->rows->design;
    const tw_response *response = &design->response;
    tw_zero(objective->size, point->x);
    if (objective->rows->loss == TW_LOSS_SQUARED) {
        point->x[0] = design->intercept ? response->mean : 0;
        point->value = response->sum_of_squares / 2;
    } else if (design->intercept) {
        const double ones = response->mean;
        const double zeros = response->other_share;
        point->x[0] = log(ones / zeros);
        point->value = -response->total_weight * (ones * log(ones) + zeros * log(zeros));
    } else {
        point->value = response->total_weight * log(2);
    }
}
