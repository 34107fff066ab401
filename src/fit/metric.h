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

    bool shared; /* the next summary is of softmax's shared form, with one factor for all the classes */

    tw_summary summary;
    tw_factor factor;
    bool rough;  /* it is of a stand-in for the loss, and can only steer */
    bool finite; /* the summary held only finite numbers */
    bool safe;   /* the summary's precision can tell the columns that remain apart */
    double *noise, *work;
} tw_metric;

/* The fields up to `shared` are the caller's, and the rest start as zeros. */
void tw_metric_free(tw_metric *metric);

/* What rounding may have done to a stored cell of the column, relative to its size. */
double tw_metric_rounding(const tw_column *column);

/* Evaluates the point and factors one summary of its Hessian. */
tw_code tw_metric_build(tw_metric *metric, tw_point *point, tw_request request, tw_summary summary);

/* Whether the factor is one of the shared form. */
static inline bool tw_metric_is_shared(const tw_metric *metric) {
    return metric->factor.r.columns < metric->objective->size;
}

/* Multiplies by the inverse of the Hessian as it was summarised. */
void tw_metric_solve(const tw_metric *metric, double *vector);

/* Makes `to`, which is all zeros or a metric, able to solve as `from` does. */
tw_code tw_metric_copy(const tw_metric *from, tw_metric *to);

/* While the factor is unsafe, builds it again from a stronger summary, if there is one. */
tw_code tw_metric_make_safe(tw_metric *metric, tw_point *point, tw_request request);

#endif
