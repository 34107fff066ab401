#include "infer/study.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/sentence.h"
#include "curve/curve.h"
#include "lang/parameters.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static tw_code open_formula(tw_study *study) {
    const tw_fit_options *options = study->options;
    TW_TRY(tw_row_formula_of_fit(study->table, options, &study->formula, study->error));
    tw_design design = {.selection = {.target = study->formula->columns[0],
                                      .features = study->formula->columns,
                                      .feature_count = study->formula->column_count}};
    TW_TRY(tw_design_select_units(study->table, options, &design.selection, study->error));
    TW_TRY(tw_design_pick_rows(&design, study->table, study->threads, study->error));
    design.selection.features = NULL; /* which are the formula's to free */
    study->design = design;
    const tw_formula_options limits = {.bounds = options->curve.bounds, .threads = 1};
    return limits.bounds ? tw_formula_of_parameters(study->formula->parameters, "0", &limits, &study->limits,
                                                    study->error)
                         : TW_OK;
}

tw_code tw_study_open(tw_study *study) {
    const tw_fit_result *result = study->result;
    study->workspace.pager = study->table->pager;
    study->dispersion = tw_is_least_squares(study->options) ? result->noise_sd * result->noise_sd : 1;
    if (tw_model_is_formula(study->options->model)) {
        return open_formula(study);
    }
    return tw_design_create(study->table, study->options, study->threads, &study->design, study->error);
}

void tw_study_close(tw_study *study) {
    tw_surface_close(&study->surface);
    tw_design_free(&study->design);
    tw_formula_free(study->limits);
    tw_row_formula_free(study->formula);
    tw_workspace_free(&study->workspace);
}

tw_code tw_study_need_surface(tw_study *study) {
    if (study->surface.rows.design) {
        return TW_OK;
    }
    study->surface.rows = (tw_rows){.design = &study->design,
                                    .kernels = tw_kernels_find(study->options->kernels),
                                    .loss = tw_rows_loss(&study->design),
                                    .threads = study->threads,
                                    .watch = &study->watch,
                                    .error = study->error,
                                    .frame.largest_scale = INFINITY};
    return tw_surface_open(&study->surface, study->result);
}

tw_code tw_study_need_factor(tw_study *study) {
    if (study->factored != TW_AUTO) {
        return TW_OK;
    }
    bool safe = false;
    TW_TRY(tw_study_need_surface(study));
    TW_TRY(tw_surface_factor(&study->surface, study->result, &safe));
    study->factored = safe ? TW_ON : TW_OFF;
    if (!safe) {
        tw_study_note(study, "the terms are too nearly collinear to judge the fit further");
    }
    return TW_OK;
}

double tw_study_bound(const tw_study *study, int64_t term, double sign) {
    const tw_problem *problem = study->limits ? tw_formula_problem(study->limits) : NULL;
    return problem ? (sign < 0 ? problem->lower : problem->upper)[term] : sign * INFINITY;
}

void tw_study_note(const tw_study *study, const char *format, ...) {
    char clause[TW_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(clause, sizeof clause, format, arguments);
    va_end(arguments);
    char *note = study->result->inference.note;
    tw_append(note, TW_MESSAGE_SIZE, "%s%s", *note ? "; " : "", clause);
}

/* A slow textbook method that was asked for has given its answer already, so refits use the fit's own. */
tw_fit_options tw_study_plain_options(const tw_study *study) {
    tw_fit_options options = *study->options;
    const bool deals_folds = options.scale_choice == TW_SCALE_BY_CROSS_VALIDATION;
    options.inference = (tw_inference_options){.cluster = deals_folds ? options.inference.cluster : NULL};
    options.std_errors = TW_OFF;
    options.method = TW_METHOD_AUTO;
    options.stepping = (tw_stepping){0};
    options.warm_start = NULL;
    options.curve.start = NULL;
    options.progress = NULL;
    return options;
}

/* Gives the column a copy of its cells, in which the rows that are left out are missing. If it is the
 * weights', the others get their new ones. */
static void *mask_column(const tw_study *study, const double *weights, tw_column *column) {
    const int64_t rows = study->table->rows;
    const bool reweighs = weights && study->design.selection.weights;
    void *cells =
        tw_pager_allocate(study->table->pager, rows, column->levels ? sizeof(int32_t) : sizeof(double));
    if (!cells) {
        return NULL;
    }
    if (!column->levels) {
        tw_column_read(column, NULL, 0, rows, cells);
    }
    for (int64_t row = 0, used = 0; row < rows; row++) {
        const bool is_used = used < study->design.rows && tw_design_table_row(&study->design, used) == row;
        const bool kept = is_used && (!weights || weights[used] > 0);
        if (column->levels) {
            ((int32_t *)cells)[row] = kept ? ((const int32_t *)column->cells)[row] : TW_MISSING_LEVEL;
        } else if (!kept || reweighs) {
            ((double *)cells)[row] = kept ? weights[used] : NAN;
        }
        used += is_used;
    }
    column->cells = cells;
    column->type = column->levels ? TW_INT32 : TW_FLOAT64;
    column->stride = 1;
    column->matrix = NULL;
    column->has_missing = true;
    return cells;
}

/* The engine sees a table that shares all but its list of columns, of which one is masked. */
static tw_code fit_masked(const tw_study *study, const tw_fit_options *options, const double *weights,
                          tw_fit_result *refit, tw_error *error) {
    const tw_selection *used = &study->design.selection;
    tw_table view = *study->table;
    view.columns = tw_allocate(view.column_count, sizeof *view.columns);
    if (!view.columns) {
        return tw_out_of_memory(error);
    }
    memcpy(view.columns, study->table->columns, (size_t)view.column_count * sizeof *view.columns);
    const tw_column *masked = used->weights ? used->weights : used->target;
    void *cells = mask_column(study, weights, &view.columns[masked - study->table->columns]);
    const tw_code code = cells ? study->engine(&view, options, refit, error) : tw_out_of_memory(error);
    tw_pager_free(view.pager, cells);
    free(view.columns);
    return code;
}

tw_code tw_study_refit(tw_study *study, const tw_fit_options *options, const double *weights,
                       tw_fit_result *refit) {
    *refit = (tw_fit_result){0};
    if (tw_watch_poll(&study->watch, 0, 0)) {
        return TW_STOPPED;
    }
    tw_fit_options timed = *options;
    timed.max_seconds = tw_watch_seconds_left(&study->watch);
    tw_error error;
    const tw_code code = weights || study->design.picks ? fit_masked(study, &timed, weights, refit, &error)
                                                        : study->engine(study->table, &timed, refit, &error);
    if (code == TW_ERROR_INPUT && tw_team_all_fail(study->table->team)) {
        tw_fit_release(refit);
        *refit = (tw_fit_result){.status = TW_STALLED, .objective = NAN};
        TW_SAY(refit, "%.*s", (int)strcspn(error.message, "\n"), error.message);
    } else if (code != TW_OK) {
        return TW_FAIL(study->error, code, "%s", error.message);
    }
    return refit->status != TW_CONVERGED && tw_watch_poll(&study->watch, 0, 1) ? TW_STOPPED : TW_OK;
}
