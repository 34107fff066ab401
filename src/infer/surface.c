#include "infer/surface.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/twofold.h"
#include "linalg/vectors.h"

#include <math.h>

enum {
    BATCH = 1024
};

static tw_matrix take_matrix(tw_workspace *workspace, int64_t rows, int64_t columns) {
    return (tw_matrix){tw_take(workspace, rows * columns), rows, columns, rows};
}

tw_code tw_surface_open(tw_surface *surface, const tw_fit_result *result) {
    const tw_design *design = surface->rows.design;
    tw_workspace *workspace = &surface->workspace;
    workspace->pager = design->pager;
    TW_TRY(tw_rows_open(&surface->rows));
    surface->size = tw_rows_unknowns(&surface->rows);
    surface->theta = tw_take(workspace, surface->size);
    surface->y = tw_take(workspace, design->rows);
    surface->weights = tw_take(workspace, design->rows);
    surface->fitted = take_matrix(workspace, design->rows, tw_rows_logits(&surface->rows));
    surface->slopes = take_matrix(workspace, design->rows, surface->rows.outputs);
    double *estimates = tw_take(workspace, result->term_count);
    if (workspace->failed) {
        return tw_out_of_memory(surface->rows.error);
    }
    for (int64_t k = 0; k < result->term_count; k++) {
        estimates[k] = result->terms[k].estimate;
    }
    tw_surface_standardise(surface, estimates, surface->theta);
    for (int64_t row = 0; row < design->rows; row++) {
        surface->weights[row] = 1;
    }
    tw_design_load_response(design, 0, design->rows, surface->y, surface->weights);
    return TW_OK;
}

void tw_surface_close(tw_surface *surface) {
    tw_rows_free_matrix(surface->hessian.r);
    tw_rows_close(&surface->rows);
    tw_workspace_free(&surface->workspace);
}

int64_t tw_surface_place(const tw_surface *surface, int64_t term) {
    const tw_design *design = surface->rows.design;
    return design->intercept ? term : term + 1 + term / (design->size - 1);
}

void tw_surface_standardise(const tw_surface *surface, const double *estimates, double *theta) {
    const tw_design *design = surface->rows.design;
    const tw_frame *frame = &surface->rows.frame;
    for (double *own = theta; own < theta + surface->size; own += design->size) {
        tw_twofold intercept = tw_widened(-design->response.centre);
        for (int64_t j = !design->intercept; j < design->size; j++, estimates++) {
            const double estimate = isnan(*estimates) ? 0 : *estimates;
            own[j] = estimate * design->response.scale / frame->scale[j];
            tw_add_product(&intercept, tw_widened(estimate), tw_widened(j == 0 ? 1 : frame->centre[j]));
        }
        own[0] = design->intercept ? tw_rounded(intercept) * design->response.scale : 0;
    }
}

void tw_surface_term_gradient(const tw_surface *surface, int64_t term, double *gradient) {
    const tw_design *design = surface->rows.design;
    const tw_frame *frame = &surface->rows.frame;
    const int64_t place = tw_surface_place(surface, term);
    const bool is_intercept = place % design->size == 0;
    tw_zero(surface->size, gradient);
    gradient[place] = (is_intercept ? 1 : frame->scale[place % design->size]) / design->response.scale;
    for (int64_t j = 1; is_intercept && j < design->size; j++) {
        gradient[place + j] = -frame->centre[j] * frame->scale[j] / design->response.scale;
    }
}

/* From eta, fills in the slopes of up to BATCH rows, and returns their loss. */
static double differentiate(const tw_surface *surface, int64_t first, int64_t count) {
    double curvatures[BATCH];
    const tw_loss_rows at = {count,
                             surface->fitted.cells + first,
                             surface->y + first,
                             surface->weights + first,
                             surface->slopes.cells + first,
                             curvatures};
    return surface->rows.kernels->loss(surface->rows.loss, &at);
}

static double probability(const tw_surface *surface, int64_t row, int64_t class_index) {
    return *tw_cell(surface->fitted, row, class_index) / sqrt(surface->weights[row]);
}

tw_code tw_surface_visit(tw_surface *surface, const double *theta) {
    const bool softmax = surface->rows.loss == TW_LOSS_SOFTMAX;
    const int64_t rows = surface->rows.design->rows;
    tw_request request = {.theta = theta};
    *(softmax ? &request.chances : &request.eta) = surface->fitted.cells;
    TW_TRY(tw_rows_evaluate(&surface->rows, &request));
    for (int64_t first = 0; !softmax && first < rows; first += BATCH) {
        differentiate(surface, first, tw_min(BATCH, rows - first));
    }
    for (int64_t k = 1; softmax && k < surface->fitted.columns; k++) {
        for (int64_t row = 0; row < rows; row++) {
            *tw_cell(surface->slopes, row, k - 1) =
                surface->weights[row] * (probability(surface, row, k) - (surface->y[row] == (double)k));
        }
    }
    return TW_OK;
}

tw_row_fit tw_surface_row(const tw_surface *surface, int64_t row) {
    const double y = surface->y[row];
    if (surface->rows.loss != TW_LOSS_SOFTMAX) {
        return (tw_row_fit){.loss = differentiate(surface, row, 1),
                            .residual = -surface->slopes.cells[row] / surface->weights[row],
                            .hits = surface->fitted.cells[row] > 0 ? y : 1 - y};
    }
    int64_t likeliest = 0;
    for (int64_t k = 1; k < surface->fitted.columns; k++) {
        likeliest =
            *tw_cell(surface->fitted, row, k) > *tw_cell(surface->fitted, row, likeliest) ? k : likeliest;
    }
    return (tw_row_fit){.loss = -surface->weights[row] * log(probability(surface, row, (int64_t)y)),
                        .hits = y == (double)likeliest};
}
