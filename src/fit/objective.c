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
    TW_TRY(tw_rows_summarise(objective->rows, &request, summary, seed, matrix));
    return finish(objective, &request, point);
}
