/* Tests of several terms at once, and of one fit against another. */
#include "base/error.h"
#include "base/rounding.h"
#include "base/text.h"
#include "infer/study.h"
#include "infer/tails.h"
#include "io/token.h"
#include "linalg/vectors.h"

typedef struct hypothesis {
    double *held;    /* for each term; NaN where it is free */
    int64_t df;      /* the held terms that have estimates */
    bool *dropped;   /* for each of the table's columns */
    bool only_drops; /* it does nothing but leave whole features out */
} hypothesis;

/* The column that a term of a built-in model comes from, or NULL. */
static const tw_column *column_of(const tw_study *study, int64_t term) {
    const tw_design *design = &study->design;
    const int64_t places = design->size - !design->intercept;
    return study->formula ? NULL : design->terms[term % places + !design->intercept].column;
}

/* Holds the terms that have this name or come from the column that has it. Returns whether there are any. */
static bool hold(const tw_study *study, const char *name, double value, hypothesis *null) {
    const int64_t index = tw_table_index(study->table, name);
    bool found = false;
    for (int64_t j = 0; j < study->result->term_count; j++) {
        const tw_term *term = &study->result->terms[j];
        const tw_column *column = column_of(study, j);
        const bool in_feature =
            column && index >= 0 && strcmp(column->name, study->table->columns[index].name) == 0;
        if (in_feature || strcmp(term->name, name) == 0) {
            found = true;
            null->only_drops &= in_feature && value == 0;
            null->df += !term->collinear && isnan(null->held[j]);
            null->held[j] = term->collinear ? NAN : value;
        }
        if (in_feature) {
            null->dropped[index] = true;
        }
    }
    return found;
}

static tw_code read_item(tw_study *study, const char *item, hypothesis *null) {
    if (hold(study, item, 0, null)) {
        return TW_OK;
    }
    const char *equals = strrchr(item, '=');
    const tw_span name = tw_trim((tw_span){item, equals ? equals : item + strlen(item)});
    double value = 0;
    if (equals) {
        const tw_span number = tw_trim(tw_span_of(equals + 1));
        if (number.begin == number.end ||
            tw_round_decimal(number.begin, number.end, '.', &value) != number.end || !isfinite(value)) {
            return TW_FAIL(study->error, TW_ERROR_INPUT,
                           "--test %s needs a number after the =", tw_excerpt_of_name(item).text);
        }
    }
    char *copy = tw_take_items(&study->workspace, tw_span_length(name) + 1, 1);
    if (!copy) {
        return tw_out_of_memory(study->error);
    }
    memcpy(copy, name.begin, (size_t)tw_span_length(name));
    copy[tw_span_length(name)] = '\0';
    if (!hold(study, copy, value, null)) {
        return TW_FAIL(study->error, TW_ERROR_INPUT, "--test names '%s', but the model has no such %s",
                       tw_excerpt_of(name).text,
                       study->formula ? "parameter"
                                      : "feature or term; spell it as --features or the report does");
    }
    return TW_OK;
}

static tw_code read_hypothesis(tw_study *study, hypothesis *null) {
    const tw_fit_result *result = study->result;
    *null =
        (hypothesis){.held = tw_take(&study->workspace, result->term_count),
                     .dropped = tw_take_items(&study->workspace, study->table->column_count, sizeof(bool)),
                     .only_drops = true};
    if (study->workspace.failed) {
        return tw_out_of_memory(study->error);
    }
    memset(null->dropped, 0, (size_t)study->table->column_count * sizeof(bool));
    for (int64_t j = 0; j < result->term_count; j++) {
        null->held[j] = NAN;
    }
    for (const char *const *item = study->options->inference.test; *item; item++) {
        TW_TRY(read_item(study, *item, null));
    }
    for (int64_t j = 0; j < result->term_count; j++) {
        const double low = tw_study_bound(study, j, -1);
        const double high = tw_study_bound(study, j, 1);
        if (null->held[j] < low || null->held[j] > high || (low == high && !isnan(null->held[j]))) {
            return TW_FAIL(study->error, TW_ERROR_INPUT, "--test holds '%s' at %g, which its bounds %g:%g %s",
                           tw_excerpt_of_name(result->terms[j].name).text, null->held[j], low, high,
                           null->held[j] == low ? "do already" : "forbid");
        }
    }
    return TW_OK;
}

static void conclude(const tw_study *study, tw_status status, double squares, int64_t df) {
    tw_inference *inference = &study->result->inference;
    if (status != TW_CONVERGED) {
        tw_study_note(study, "there is no test, since the smaller model ended as %s", tw_status_name(status));
    } else if (df <= 0) {
        tw_study_note(study, "there is nothing to test, since those terms follow from the others");
    } else if (!isnan(squares)) {
        inference->test = tw_test_of(squares, df, inference->degrees);
    }
}

/* Terms that were collinear with those left out come back, as they do in R. */
static tw_code test_by_dropping(tw_study *study, const hypothesis *null) {
    const tw_selection *selection = &study->design.selection;
    const char **kept =
        (const char **)tw_take_items(&study->workspace, selection->feature_count + 1, sizeof *kept);
    if (!kept) {
        return tw_out_of_memory(study->error);
    }
    int64_t count = 0;
    for (int64_t j = 0; j < selection->feature_count; j++) {
        kept[count] = selection->features[j]->name;
        count += !null->dropped[tw_table_index(study->table, kept[count])];
    }
    kept[count] = NULL;
    tw_fit_options options = tw_study_plain_options(study);
    options.features = kept;
    tw_fit_result refit;
    const tw_code code = tw_study_refit(study, &options, NULL, &refit);
    if (code == TW_OK) {
        conclude(study, refit.status, tw_study_rise(study, refit.objective - study->result->objective),
                 study->result->inference.parameters - tw_count_parameters(&options, &refit));
    }
    tw_fit_release(&refit);
    return code;
}

static tw_code test_by_holding(tw_study *study, const hypothesis *null) {
    tw_restriction refit = {.held = null->held,
                            .point = tw_take(&study->workspace, study->result->term_count)};
    if (!refit.point) {
        return tw_out_of_memory(study->error);
    }
    for (int64_t j = 0; j < study->result->term_count; j++) {
        refit.point[j] = study->result->terms[j].estimate;
    }
    TW_TRY(null->df > 0 ? tw_study_restrict(study, &refit) : TW_OK);
    conclude(study, refit.status, refit.rise, null->df + refit.lost);
    return TW_OK;
}

/* The squared distance of the estimates from the held values, in the metric of their covariance. */
static tw_code test_by_wald(tw_study *study, const hypothesis *null) {
    const tw_fit_result *result = study->result;
    const int64_t df = null->df;
    tw_workspace *workspace = &study->workspace;
    const tw_factor factor = {{tw_take(workspace, df * df), df, df, df},
                              tw_take_items(workspace, df, sizeof(bool)),
                              tw_take(workspace, df)};
    int64_t *terms = tw_take_items(workspace, df + 1, sizeof *terms);
    double *least = tw_take(workspace, df);
    double *distances = tw_take(workspace, df);
    if (workspace->failed) {
        return tw_out_of_memory(study->error);
    }
    for (int64_t j = 0, k = 0; j < result->term_count; j++) {
        terms[k] = j;
        k += !isnan(null->held[j]);
    }
    for (int64_t k = 0; k < df; k++) {
        const tw_term *term = &result->terms[terms[k]];
        for (int64_t i = 0; i <= k; i++) {
            *tw_cell(factor.r, i, k) = result->covariance[terms[k] * result->term_count + terms[i]];
        }
        factor.left_out[k] = false;
        factor.norms[k] = term->std_error;
        least[k] = 1e-6 * term->std_error;
        distances[k] = term->estimate - null->held[terms[k]];
    }
    tw_factor_cholesky(&factor, least, study->threads);
    tw_factor_whiten(&factor, distances);
    const double squares = tw_dot(df, distances, distances);
    if (memchr(factor.left_out, true, (size_t)df) || isnan(squares)) {
        tw_study_note(study,
                      "there is no test, since the covariance of those terms is singular, as it is with "
                      "too few clusters");
    } else {
        conclude(study, TW_CONVERGED, squares, df);
    }
    return TW_OK;
}

tw_code tw_infer_test(tw_study *study) {
    const tw_fit_result *result = study->result;
    hypothesis null;
    TW_TRY(read_hypothesis(study, &null));
    if (!(study->dispersion > 0)) {
        tw_study_note(study, "there is no test, since the fit is exact");
        return TW_OK;
    }
    if (tw_wants_sandwich(study->options) && null.df > 0) {
        if (result->std_errors_note) {
            tw_study_note(study, "there is no test, since Wald's needs the standard errors");
            return TW_OK;
        }
        return test_by_wald(study, &null);
    }
    const bool leaves_a_term = null.df < result->inference.parameters - tw_is_least_squares(study->options);
    return null.only_drops && leaves_a_term ? test_by_dropping(study, &null) : test_by_holding(study, &null);
}

static const char *why_incomparable(const tw_fit_result *smaller, const tw_fit_result *larger) {
    if (smaller->status != TW_CONVERGED || larger->status != TW_CONVERGED) {
        return "one of them did not converge";
    }
    if (isnan(smaller->log_likelihood) || isnan(larger->log_likelihood)) {
        return "one of them has no maximum likelihood, as it is exact or has a prior";
    }
    if (smaller->inference.sample != larger->inference.sample) {
        return "they differ in their rows, their target, their weights or their kind of model; a missing "
               "cell "
               "drops its row only from a model that uses its column";
    }
    if (smaller->inference.parameters >= larger->inference.parameters) {
        return "the first must have fewer parameters than the second";
    }
    if (smaller->objective < larger->objective - 1e-8 * fabs(larger->objective)) {
        return "the smaller fits better, so it is no special case of the larger";
    }
    return NULL;
}

tw_code tw_fit_compare(const tw_fit_result *smaller, const tw_fit_result *larger, tw_test *test,
                       tw_error *error) {
    const char *fault = why_incomparable(smaller, larger);
    if (fault) {
        return TW_FAIL(error, TW_ERROR_INPUT, "these fits cannot be compared: %s", fault);
    }
    const bool least_squares = larger->noise_sd > 0;
    const double dispersion = least_squares ? larger->noise_sd * larger->noise_sd : 1;
    *test = tw_test_of(2 * fmax(0, smaller->objective - larger->objective) / dispersion,
                       larger->inference.parameters - smaller->inference.parameters,
                       least_squares ? (double)larger->residual_df : INFINITY);
    return TW_OK;
}
