/* A check of a fit under a Laplace prior that shares no code with the library. */
#ifndef TW_TESTS_PRIORS_H
#define TW_TESTS_PRIORS_H

#include "fits.h"

/* A small table of counts y, out of t. */
#define COUNTS                                                                                               \
    "a,b,c,t,y\n8,2,3,3,3\n0,3,1,8,1\n1,-5,1,6,2\n2,-4,2,6,5\n1,-1,2,4,1\n8,-1,2,5,4\n8,4,3,4,2\n5,0,1,7,"   \
    "1\n"                                                                                                    \
    "0,-1,3,5,0\n0,-1,0,3,2\n3,2,0,4,1\n4,1,3,7,1\n6,-4,3,6,6\n4,3,1,5,0\n2,3,0,4,0\n1,5,1,3,0\n"
#define ABC ((const char *const[]){"a", "b", "c", NULL})

static inline tw_fit_options laplace(double scale, double noise_sd) {
    return (tw_fit_options){.prior = TW_PRIOR_LAPLACE, .prior_scale = scale, .noise_sd = noise_sd};
}

static inline int64_t count_nonzeros(const tw_fit_result *result) {
    int64_t count = 0;
    for (int64_t k = 0; k < result->term_count; k++) {
        count += result->terms[k].estimate != 0 && strcmp(result->terms[k].name, "intercept") != 0;
    }
    return count;
}

/* The loss's slope balances the prior's at every estimate that is not zero, and is within the prior's at
 * every other. `error` is a share of the prior's slope. */
static inline void assert_subgradient(const sample *data, bool no_intercept, const tw_fit_result *result,
                                      double error) {
    assert_status(result, TW_CONVERGED);
    const audit own = start_audit(data, &(tw_fit_options){.no_intercept = no_intercept}, result);
    const double variance = data->model == TW_LINEAR ? pow(result->noise_sd, 2) : 1;
    double objective = own.loss / variance;
    for (int64_t k = 0; k < result->term_count; k++) {
        const double estimate = result->terms[k].estimate;
        const double slope = own.gradient[k] / variance * result->prior_scale;
        if (k + own.first == 0) {
            assert_at_most(slope, error);
        } else if (estimate == 0) {
            assert_at_most(slope, 1 + error);
        } else {
            assert_within(slope, -copysign(1, estimate), error);
            objective += fabs(estimate) / result->prior_scale;
        }
    }
    assert_relative(result->objective, objective, 1e-10);
    assert_non_null(result->std_errors_note);
    end_audit(&own);
}

#endif
