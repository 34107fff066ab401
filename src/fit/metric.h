/* The Hessian at a point, as a factor that steers the solver and measures the gap. */
#ifndef TW_FIT_METRIC_H
#define TW_FIT_METRIC_H

#include "fit/objective.h"
#include "linalg/factor.h"

typedef struct tw_metric {
    tw_objective *objective;
    tw_method method;
    uint64_t seed; /* moves on with every sketch */

    /* With `finding_rank`, columns that the real rows show to be collinear are added to `collinear`.
     * Without it, any other column that looks collinear makes the factor unsafe. */
    bool finding_rank;
    bool *collinear;

    tw_summary summary;
    tw_factor factor;
    bool finite; /* the summary held only finite numbers */
    bool safe;   /* the summary's precision can tell the columns that remain apart */
    double *noise, *work;
} tw_metric;

/* Finishes a metric whose fields up to `collinear` are filled in. Free it whether this fails or not. */
tw_code tw_metric_allocate(tw_metric *metric);
void tw_metric_free(tw_metric *metric);

/* Evaluates the point and factors one summary of its Hessian. */
tw_code tw_metric_build(tw_metric *metric, tw_point *point, tw_request request, tw_summary summary);

/* While the factor is unsafe, builds it again from a stronger summary, if there is one. */
tw_code tw_metric_make_safe(tw_metric *metric, tw_point *point, tw_request request);

/* The Hessian's diagonal alone, once the columns are centred on their means. */
typedef struct tw_diagonal {
    double *sums, *squares; /* as tw_request gives them */
} tw_diagonal;

/* Multiplies by the inverse of that Hessian. With `prior_only` the rows' variances are left out, so the
 * matrix is no larger than the true Hessian, and it bounds the gap. */
void tw_diagonal_solve(const tw_diagonal *diagonal, const tw_objective *objective, const bool *collinear,
                       bool prior_only, double *vector);

#endif
