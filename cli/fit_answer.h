/* The answer of `thalweg fit`, and the two ways of printing it. */
#ifndef CLI_FIT_ANSWER_H
#define CLI_FIT_ANSWER_H

#include "comparison.h"
#include "text.h"

#include <math.h>
#include <thalweg/fit.h>

typedef struct fit_answer {
    const tw_table *table;
    const tw_fit_options *options;
    const tw_fit_result *result;
    double read_seconds;
    double seconds; /* reading and fitting */
    bool all_terms; /* without it, the report cuts a very long list of terms short */
    bool covariance;
    const comparison *compared;
} fit_answer;

static inline bool is_formula(const tw_fit_options *options) {
    return options->model == TW_CURVE || options->model == TW_LIKELIHOOD;
}

static inline bool is_least_squares(const tw_fit_options *options) {
    return options->model == TW_LINEAR || options->model == TW_CURVE;
}

static inline bool is_sandwich(const tw_fit_options *options) {
    return options->prior == TW_PRIOR_NONE &&
           (options->inference.robust || options->inference.cluster != NULL);
}

/* A likelihood with kinks has profiles, though no standard errors. */
static inline bool has_intervals(const fit_answer *answer) {
    return answer->result->std_errors_note == NULL ||
           (answer->options->inference.profile && answer->result->status == TW_CONVERGED);
}

/* As given or chosen; NaN if the prior has none. */
static inline double prior_scale_of(const fit_answer *answer) {
    double scale =
        answer->options->prior_scale > 0 ? answer->options->prior_scale : answer->result->prior_scale;
    return scale > 0 ? scale : NAN;
}

/* NaN for a term without a standard error. */
static inline double covariance_of(const tw_fit_result *result, int64_t i, int64_t j) {
    bool exists = !isnan(result->terms[i].std_error) && !isnan(result->terms[j].std_error);
    return exists ? result->covariance[i * result->term_count + j] : NAN;
}

void print_fit_json(const fit_answer *answer);
void print_fit_report(const fit_answer *answer);

/* The report's parts that list terms (fit_terms.c). */
void print_terms(const fit_answer *answer);
void print_covariance(const fit_answer *answer);
void print_marked_terms(const fit_answer *answer);

numeral p_value_text(double p_value);

#endif
