/* The figure of a fit: the panels that suit its model. */
#include "base/error.h"
#include "plot/observed.h"
#include "plot/route.h"

#include <inttypes.h>

static tw_code add_classes(tw_observed *seen, tw_error *error) {
    const bool colourable = seen->chances && (seen->classes == 2 || !seen->level);
    if (colourable && seen->axes.count == 2) {
        TW_TRY(tw_add_decision_regions(seen, error));
    } else if (colourable && seen->axes.count == 1) {
        TW_TRY(tw_add_fitted_curves(seen, error));
    } else if (seen->classes == 2) {
        tw_add_scores(seen);
    } else {
        tw_add_confusion(seen);
    }
    return tw_add_roc_and_calibration(seen, error);
}

static tw_code add_rows(tw_observed *seen, tw_model model, tw_error *error) {
    if (seen->classes > 0) {
        return add_classes(seen, error);
    }
    if (model == TW_LIKELIHOOD) {
        return seen->axes.count == 1 ? tw_add_fitted_density(seen, error) : TW_OK;
    }
    if (seen->axes.count == 1) {
        TW_TRY(tw_add_fitted_curves(seen, error));
    } else {
        tw_add_observed_and_fitted(seen);
    }
    tw_add_residuals(seen);
    return TW_OK;
}

static const char *title_of(tw_figure *figure, const tw_fit_options *options, const tw_fit_result *result) {
    static const char *const kinds[] = {
        [TW_LINEAR] = "Linear", [TW_LOGISTIC] = "Logistic", [TW_POISSON] = "Poisson", [TW_MLP] = "Network"};
    return tw_model_is_formula(options->model)
               ? tw_figure_text(figure, "%s", options->curve.formula)
               : tw_figure_text(figure, "%s model of %s", kinds[options->model], result->target);
}

static const char *caption_of(const tw_observed *seen) {
    const tw_fit_result *result = seen->result;
    const bool failed = result->status != TW_CONVERGED && result->status != TW_TRAINED;
    const char *sample = seen->count < result->rows_used
                             ? tw_figure_text(seen->figure, ", of which %" PRId64 " are drawn", seen->count)
                             : "";
    return tw_figure_text(seen->figure, "%" PRId64 " row%s%s. Status: %s%s", result->rows_used,
                          result->rows_used == 1 ? "" : "s", sample, tw_status_name(result->status),
                          failed ? ", so this is only the best point that was found." : ".");
}

/* The descent is worth a look where the caller chose how it goes, or where there is nothing else to draw. */
static bool shows_descent(const tw_figure *figure, const tw_fit_options *options) {
    const bool direct = options->method == TW_METHOD_NORMAL || options->method == TW_METHOD_QR;
    const bool chosen = options->method != TW_METHOD_AUTO || options->stepping.learning_rate > 0;
    return figure->panel_count <= 1 || (chosen && !direct && options->model != TW_MLP);
}

static tw_code add_one_fit(tw_figure *figure, const tw_table *table, const tw_fit_options *options,
                           const tw_fit_run *run, tw_error *error) {
    tw_observed seen = {.figure = figure, .result = run->result};
    tw_code code = tw_observe(&seen, table, options, error);
    code = code == TW_OK && seen.count > 0 ? add_rows(&seen, options->model, error) : code;
    tw_workspace_free(&seen.memory);
    TW_TRY(code);
    tw_add_coefficients(figure, run->result);
    tw_add_prior_path(figure, run->result, options->scale_choice);
    tw_add_epochs(figure, &run->result->network);
    TW_TRY(shows_descent(figure, options) ? tw_add_fit_descents(figure, table, options, run, 1, error)
                                          : TW_OK);
    figure->caption = figure->caption ? tw_figure_text(figure, "%s %s", caption_of(&seen), figure->caption)
                                      : caption_of(&seen);
    return TW_OK;
}

tw_code tw_plot_fit(const tw_table *table, const tw_fit_options *options, const tw_fit_run *runs,
                    int64_t run_count, const char *title, tw_figure **figure, tw_error *error) {
    TW_TRY(tw_figure_create(title, figure, error));
    if (!title && run_count > 0) {
        (*figure)->title = title_of(*figure, options, runs[0].result);
    }
    const tw_code code = run_count == 1
                             ? add_one_fit(*figure, table, options, runs, error)
                             : tw_add_fit_descents(*figure, table, options, runs, run_count, error);
    return tw_figure_finish(figure, code, error);
}
