#include "infer/downdate.h"

#include "base/error.h"
#include "fit/plan.h"
#include "linalg/vectors.h"
#include "prior/subset.h"

enum {
    MOST_TERMS = 2048 /* with more, the refits' sketches are cheaper than two Gram matrices */
};

/* For columns that have length 1 in the whole table. Above it, the step keeps about eight digits. */
static const double LEAST_EIGENVALUE = 1e-8;

static const tw_summary GRAM = {TW_GRAM64, 0, 1};

tw_code tw_downdate_open(tw_downdate *downdate, tw_study *study, const tw_partition *folds) {
    const tw_fit_options *options = study->options;
    const int64_t size = study->design.size;
    *downdate = (tw_downdate){0};
    if (options->model != TW_LINEAR || options->prior != TW_PRIOR_NONE || options->shortest ||
        size > MOST_TERMS || !tw_plan_has_room(&study->design, size)) {
        return TW_OK;
    }
    tw_workspace *workspace = &study->workspace;
    *downdate = (tw_downdate){study, folds, .gradient = tw_take(workspace, size)};
    downdate->rest.left_out = tw_take_items(workspace, size, sizeof(bool));
    downdate->rest.norms = tw_take(workspace, size);
    downdate->theta = tw_take(workspace, size);
    downdate->work = tw_take(workspace, size);
    downdate->eta = tw_take(workspace, study->design.rows);
    if (workspace->failed || !tw_rows_allocate_matrix(size, &downdate->whole) ||
        !tw_rows_allocate_matrix(size, &downdate->rest.r)) {
        return tw_out_of_memory(study->error);
    }
    tw_request request = {.theta = study->surface.theta, .gradient = downdate->gradient};
    TW_TRY(tw_rows_summarise(&study->surface.rows, &request, GRAM, 0, downdate->whole));
    for (int64_t j = 0; j < size; j++) {
        downdate->rest.norms[j] = sqrt(*tw_cell(downdate->whole, j, j));
    }
    return TW_OK;
}

void tw_downdate_close(const tw_downdate *downdate) {
    tw_rows_free_matrix(downdate->whole);
    tw_rows_free_matrix(downdate->rest.r);
}

/* From the fold's Hessian to the factor of the other rows'. False unless that keeps every term of the fit. */
static bool factor_rest(const tw_downdate *downdate) {
    const tw_study *study = downdate->study;
    const tw_factor *rest = &downdate->rest;
    const tw_term *terms = study->result->terms;
    const int64_t first = !study->design.intercept;
    for (int64_t j = 0; j < rest->r.columns; j++) {
        double *column = tw_cell(rest->r, 0, j);
        tw_subtract(j + 1, tw_cell(downdate->whole, 0, j), column, column);
        rest->left_out[j] = j < first || terms[j - first].collinear;
        downdate->work[j] = sqrt(LEAST_EIGENVALUE) * rest->norms[j];
    }
    tw_factor_cholesky(rest, downdate->work, study->threads);
    bool safe = tw_factor_least_eigenvalue(rest, downdate->work) > LEAST_EIGENVALUE;
    for (int64_t j = first; j < rest->r.columns; j++) {
        safe &= rest->left_out[j] == terms[j - first].collinear;
    }
    return safe;
}

static tw_code predict(const tw_downdate *downdate, tw_rows *fold, bool *done) {
    const tw_surface *surface = &downdate->study->surface;
    double *step = downdate->theta;
    tw_request request = {.theta = surface->theta, .gradient = step};
    TW_TRY(tw_rows_summarise(fold, &request, GRAM, 0, downdate->rest.r));
    *done = factor_rest(downdate);
    if (!*done) {
        return TW_OK;
    }
    tw_subtract(surface->size, downdate->gradient, step, step);
    tw_factor_solve(&downdate->rest, step);
    tw_subtract(surface->size, surface->theta, step, downdate->theta);
    return tw_rows_predict(fold, downdate->theta, NULL, downdate->eta);
}

tw_code tw_downdate_predict(const tw_downdate *downdate, int32_t fold, bool *done) {
    tw_study *study = downdate->study;
    *done = false;
    if (!study) {
        return TW_OK;
    }
    const int64_t taken = study->workspace.taken;
    tw_subset inside = {0};
    tw_code code =
        tw_subset_of_rows(&study->surface.rows, (tw_fold_side){downdate->folds, fold, .inside = true},
                          &study->workspace, &inside, &(double){0});
    code = code == TW_OK ? predict(downdate, &inside.rows, done) : code;
    for (int64_t row = 0, i = 0; code == TW_OK && *done && i < inside.design.rows; row++) {
        study->surface.fitted.cells[row] = downdate->eta[i];
        i += downdate->folds->of_row[row] == fold;
    }
    tw_rows_close(&inside.rows);
    study->workspace.taken = taken;
    return code;
}
