#include "fit/objective.h"

#include "base/error.h"

void tw_objective_set_ridge(tw_objective *objective, double ridge) {
    const double *scale = objective->rows->frame.scale;
    objective->ridge = ridge;
    for (int64_t j = 0; j < objective->size; j++) {
        const int64_t term = j % objective->rows->design->size;
        objective->precisions[j] = term > 0 ? ridge * scale[term] * scale[term] : 0;
    }
}

/* Theta holds differences from the first class. Under a symmetric prior the classes' own coefficients sum to
 * zero, since no other common shift has less penalty. */
static double penalise_symmetrically(const tw_objective *objective, const double *theta, double *gradient) {
    const int64_t terms = objective->rows->design->size;
    double penalty = 0;
    for (int64_t term = 0; term < terms; term++) {
        double first_class = 0;
        for (int64_t j = term; j < objective->size; j += terms) {
            first_class -= theta[j] / (double)(objective->rows->outputs + 1);
        }
        penalty += objective->precisions[term] * first_class * first_class / 2;
        for (int64_t j = term; j < objective->size; j += terms) {
            const double pull = objective->precisions[j] * (theta[j] + first_class);
            penalty += pull * (theta[j] + first_class) / 2;
            if (gradient) {
                gradient[j] += pull;
            }
        }
    }
    return penalty;
}

double tw_objective_penalise(const tw_objective *objective, const double *theta, double *gradient) {
    if (objective->symmetric) {
        return penalise_symmetrically(objective, theta, gradient);
    }
    const double *precisions = objective->precisions;
    double penalty = 0;
    for (int64_t j = 0; j < objective->size; j++) {
        const double pull = precisions[j] * theta[j];
        penalty += pull * theta[j] / 2;
        if (gradient) {
            gradient[j] += pull;
        }
    }
    return penalty;
}

static tw_code finish(tw_objective *objective, tw_request *request, tw_point *point) {
    if (objective->precise) {
        TW_TRY(tw_rows_evaluate_precisely(objective->rows, request));
    }
    const double penalty = tw_objective_penalise(objective, point->x, point->gradient);
    objective->loss = request->value;
    point->value = request->value + penalty + objective->rows->design->response.saturated;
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
    request.symmetric = objective->symmetric;
    TW_TRY(tw_rows_summarise(objective->rows, &request, summary, seed, matrix));
    return finish(objective, &request, point);
}
