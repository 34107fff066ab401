#include "fit/pupil.h"

#include "base/error.h"
#include "base/random.h"
#include "base/text.h"
#include "linalg/vectors.h"

#include <float.h>

enum {
    POWER_STEPS = 6
};

/* Sums c z in `means` and c z^2 in `curvatures`. A few rows chose the frame, so if a column overflows, all
 * the rows choose again, which also finds any cell that is not finite. */
static tw_code sum_moments(tw_pupil *pupil) {
    tw_fitter *fit = pupil->fit;
    const tw_request request = {.sums = pupil->means, .squares = pupil->curvatures};
    tw_objective_null_point(&fit->objective, &fit->point);
    TW_TRY(tw_objective_evaluate(&fit->objective, &fit->point, request));
    if (!isfinite(tw_sum(fit->design.size, pupil->curvatures))) {
        TW_TRY(tw_rows_survey(&fit->rows));
        tw_rows_reframe(&fit->rows);
        tw_objective_set_ridge(&fit->objective, fit->objective.ridge);
        TW_TRY(tw_objective_evaluate(&fit->objective, &fit->point, request));
    }
    for (int64_t j = 1; j < fit->design.size; j++) {
        if (!isfinite(pupil->curvatures[j]) || fit->rows.frame.scale[j] > 1e150) {
            return TW_FAIL(fit->rows.error, TW_ERROR_INPUT,
                           "the squares of column '%s' are out of range; change its unit, so that it lies "
                           "between 1e-150 and 1e150",
                           tw_excerpt_of_name(fit->design.terms[j].column->name).text);
        }
    }
    return TW_OK;
}

/* Softmax's sums are by the weights alone, and no class's curvature exceeds a quarter of that. A Laplace
 * prior that outweighs a term's rows sets its scale, as a normal one does. */
static void centre_moments(tw_pupil *pupil) {
    const tw_fitter *fit = pupil->fit;
    const double weight = fit->design.response.total_weight;
    const double per_sum = fit->design.intercept ? 1 / pupil->means[0] : 0;
    const double deviance = 2 * fit->objective.loss / weight;
    pupil->slope = sqrt(tw_fit_is_quadratic(fit) && deviance > 0 ? deviance : fmax(deviance, 1));
    for (int64_t j = 0; j < fit->design.size; j++) {
        const double sum = pupil->means[j], squares = pupil->curvatures[j];
        const double pull = tw_pupil_lasso(pupil, j) / pupil->slope;
        pupil->means[j] = j > 0 && tw_staging_is_dense(&pupil->staging, j) ? sum * per_sum : 0;
        const double variation = fmax(squares - pupil->means[j] * sum, DBL_EPSILON * squares);
        const double curvature = variation / (fit->rows.outputs > 1 ? 4 : 1) + fit->objective.precisions[j];
        pupil->curvatures[j] = fit->collinear[j] ? 0 : fmax(curvature, pull * pull / weight);
    }
}

/* The rare terms together get as much of the trace as the dense ones, so that neither slows the other much,
 * and one more for each further row of SGD's batch, whose rows seldom share one.
 * Each one's share goes with the root of its presence, as under AdaGrad (Duchi, Hazan and Singer, 2011), but
 * no single entry may have more curvature than all the dense cells of a row. */
static void use_standard_units(tw_pupil *pupil) {
    const tw_fitter *fit = pupil->fit;
    tw_staging *staging = &pupil->staging;
    double dense = 0, roots = 0;
    for (int64_t j = 0; j < fit->design.size; j++) {
        const double presence = pupil->curvatures[j] > 0 ? staging->presence[j] : 0;
        dense += presence == 1;
        roots += presence < 1 ? sqrt(presence) : 0;
    }
    const int64_t further_rows = fit->textbook == TW_METHOD_SGD ? fit->training.stepping.batch_size - 1 : 0;
    const double budget = fmax(dense, 1) + (double)further_rows;
    pupil->cost = 1 / fit->design.response.total_weight;
    for (int64_t j = 0; j < fit->design.size; j++) {
        const double presence = staging->presence[j], frame_scale = fit->rows.frame.scale[j];
        const double rare = presence > 0 ? budget * fmin(presence, sqrt(presence) / roots) : 0;
        const double share = pupil->curvatures[j] > 0 ? fmin(presence == 1 ? 1 : rare, 1) : 0;
        staging->scale[j] = share > 0 ? frame_scale * sqrt(share / (pupil->cost * pupil->curvatures[j])) : 0;
        staging->centre[j] = presence == 1 ? fit->rows.frame.centre[j] + pupil->means[j] / frame_scale : 0;
        pupil->trace += share;
    }
    staging->unit = 1;
    staging->weight = pupil->cost * (double)fit->design.all_rows;
}

static void use_raw_units(tw_pupil *pupil) {
    const tw_fitter *fit = pupil->fit;
    const tw_response *response = &fit->design.response;
    tw_staging *staging = &pupil->staging;
    for (int64_t j = 0; j < fit->design.size; j++) {
        staging->scale[j] = !fit->collinear[j];
        staging->centre[j] = 0;
    }
    pupil->cost = tw_fit_mean_cost(fit);
    staging->unit = 1 / response->scale;
    staging->origin = response->centre;
    staging->weight =
        (tw_fit_is_quadratic(fit) ? 2 : 1) * (double)fit->design.all_rows / response->total_weight;
}

/* How far theta[j] moves for a unit of its parameter. */
static double stride(const tw_pupil *pupil, int64_t j) {
    return pupil->staging.scale[j] / pupil->staging.unit / pupil->fit->rows.frame.scale[j];
}

/* A rare term's prior is shared among the rows that have it, so the sum over the rows is the same. */
static void share_prior(const tw_pupil *pupil, double *penalty) {
    const tw_staging *staging = &pupil->staging;
    for (int64_t j = 1; j < pupil->fit->design.size; j++) {
        const double unit = stride(pupil, j);
        const double factor = unit * (tw_pupil_lasso(pupil, j) + unit * pupil->fit->objective.precisions[j]);
        penalty[staging->places[j]] =
            staging->presence[j] > 0 ? pupil->cost * factor / staging->presence[j] : 0;
    }
}

static tw_code open_model(tw_pupil *pupil) {
    const tw_fitter *fit = pupil->fit;
    const int64_t width = pupil->staging.width, outputs = fit->rows.outputs;
    double *penalty = tw_take(fit->workspace, width);
    pupil->model = (tw_linear_model){.loss = fit->rows.loss,
                                     .outputs = outputs,
                                     .width = width,
                                     .penalty = pupil->lasso > 0 || fit->objective.ridge > 0 ? penalty : NULL,
                                     .lasso = pupil->lasso > 0,
                                     .slopes = tw_take(fit->workspace, outputs),
                                     .gradient = tw_take(fit->workspace, outputs * width),
                                     .touched = tw_take_items(fit->workspace, width, sizeof(int32_t)),
                                     .is_touched = tw_take_items(fit->workspace, width, sizeof(bool))};
    if (fit->workspace->failed) {
        return tw_out_of_memory(fit->rows.error);
    }
    tw_zero(width, penalty);
    tw_zero(outputs * width, pupil->model.gradient);
    memset(pupil->model.is_touched, 0, (size_t)width);
    share_prior(pupil, penalty);
    return TW_OK;
}

tw_code tw_pupil_open(tw_pupil *pupil) {
    tw_fitter *fit = pupil->fit;
    pupil->curvatures = tw_take(fit->workspace, fit->objective.size);
    pupil->means = tw_take(fit->workspace, fit->objective.size);
    TW_TRY(tw_staging_open(&pupil->staging, &fit->rows, fit->workspace));
    TW_TRY(sum_moments(pupil));
    centre_moments(pupil);
    return TW_OK;
}

tw_code tw_pupil_choose_units(tw_pupil *pupil) {
    if (pupil->fit->stepping.learning_rate > 0) {
        use_raw_units(pupil);
    } else {
        use_standard_units(pupil);
    }
    tw_staging_settle(&pupil->staging);
    return open_model(pupil);
}

/* What a unit of theta[j] adds to the linear predictor where the staged term is zero. */
static double lean(const tw_pupil *pupil, int64_t j) {
    const tw_frame *frame = &pupil->fit->rows.frame;
    return (pupil->staging.centre[j] - frame->centre[j]) * frame->scale[j];
}

void tw_pupil_to_theta(const tw_pupil *pupil, const double *x, double *theta) {
    const tw_staging *staging = &pupil->staging;
    const int64_t size = pupil->fit->design.size;
    for (int64_t k = 0; k < pupil->model.outputs; k++, x += staging->width, theta += size) {
        theta[0] = stride(pupil, 0) * x[0] - staging->origin / staging->unit;
        for (int64_t j = 1; j < size; j++) {
            theta[j] = stride(pupil, j) * x[staging->places[j]];
            theta[0] -= lean(pupil, j) * theta[j];
        }
    }
}

void tw_pupil_from_theta(const tw_pupil *pupil, const double *theta, double *x) {
    const tw_staging *staging = &pupil->staging;
    const int64_t size = pupil->fit->design.size;
    tw_zero(pupil->model.outputs * staging->width, x);
    for (int64_t k = 0; k < pupil->model.outputs; k++, x += staging->width, theta += size) {
        double level = theta[0] + staging->origin / staging->unit;
        for (int64_t j = 1; j < size; j++) {
            if (staging->scale[j] > 0 && staging->presence[j] > 0) {
                x[staging->places[j]] = theta[j] / stride(pupil, j);
                level += lean(pupil, j) * theta[j];
            }
        }
        x[0] = staging->scale[0] > 0 ? level / stride(pupil, 0) : 0;
    }
}

/* Adds weight * z z' times `in` to `out`, for the staged row z. Returns weight * z'z. */
static double add_row_product(const tw_staged_rows *staged, int64_t i, const double *in, double *out) {
    const double *cells = staged->cells + i * staged->dense;
    const int64_t first = staged->starts[i], end = staged->starts[i + 1];
    double product = tw_dot(staged->dense, cells, in);
    for (int64_t e = first; e < end; e++) {
        product += staged->values[e] * in[staged->places[e]];
    }
    product *= staged->weight[i];
    tw_add_multiple(staged->dense, product, cells, out);
    for (int64_t e = first; e < end; e++) {
        out[staged->places[e]] += product * staged->values[e];
    }
    const double *values = staged->values + first;
    return staged->weight[i] * (tw_dot(staged->dense, cells, cells) + tw_dot(end - first, values, values));
}

/* It falls from the Hessian's trace, for one row, towards its greatest eigenvalue (Jain and others, 2018).
 * The power method finds that on a pool of rows. */
double tw_pupil_batch_curvature(const tw_pupil *pupil, int64_t batch_size, double *work) {
    const tw_staging *staging = &pupil->staging;
    const double trace = fmax(pupil->trace, 1), share = 1 / (double)batch_size;
    if (batch_size == 1) {
        return trace;
    }
    tw_pool pool;
    tw_pool_deal(&pool, pupil->fit->design.all_rows, (tw_streak){0, staging->pool_rows}, 0);
    tw_staging_load(staging, &pool);
    double *vector = work, *product = work + staging->width, part = 1;
    for (int64_t j = 0; j < staging->width; j++) {
        product[j] = 1 + tw_random_signed(0, (uint64_t)j);
    }
    for (int step = 0; step < POWER_STEPS && part > 0; step++) {
        tw_copy(staging->width, product, vector);
        tw_scale(staging->width, 1 / tw_norm(staging->width, vector), vector);
        tw_zero(staging->width, product);
        double lengths = 0;
        for (int64_t i = 0; i < pool.count; i++) {
            lengths += add_row_product(&staging->staged, i, vector, product);
        }
        part = tw_norm(staging->width, product) / lengths;
    }
    return share * trace + (1 - share) * fmax(part * trace, 1);
}
