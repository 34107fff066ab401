/* Far down an endless valley, as when classes are separated, each row's term rounds to its limit, and the
 * floor passes for a minimum. But a formula without kinks is analytic: along a line it cannot fall and then
 * lie level for good, except by nearing an asymptote. */
#include "base/sentence.h"
#include "curve/posterior.h"
#include "linalg/vectors.h"

/* The loss at start + share * (x - start); NaN outside the bounds. */
static double loss_along(const tw_posterior *posterior, const double *start, double share) {
    double *x = posterior->work;
    for (int64_t j = 0; j < posterior->size; j++) {
        x[j] = posterior->x[j] + (share - 1) * (posterior->x[j] - start[j]);
        if (share > 1 && (x[j] < posterior->prior->lower[j] || x[j] > posterior->prior->upper[j])) {
            return NAN;
        }
    }
    return posterior->loss.at(posterior->loss.context, share == 0 ? start : x, TW_ROW_VALUES)->value;
}

static bool lies_level(const tw_posterior *posterior, const double *start, double unit) {
    const double end = loss_along(posterior, start, 1), rounding = 1e-12 * (fabs(end) + unit);
    return fabs(loss_along(posterior, start, 2) - end) <= rounding &&
           fabs(loss_along(posterior, start, 100) - end) <= rounding &&
           loss_along(posterior, start, 0) - end > 1e6 * rounding;
}

void tw_posterior_refute_floor(tw_posterior *posterior, const double *start, double unit) {
    tw_minimize_result *found = &posterior->found;
    if ((found->status != TW_CONVERGED && found->status != TW_STALLED) ||
        !lies_level(posterior, start, unit)) {
        return;
    }
    int64_t lead = 0;
    double *way = posterior->work;
    tw_subtract(posterior->size, posterior->x, start, way);
    for (int64_t j = 0; j < posterior->size; j++) {
        lead = fabs(way[j]) > fabs(way[lead]) ? j : lead;
    }
    found->status = TW_NO_MINIMUM;
    found->reason[0] = '\0';
    TW_SAY(
        found,
        "the fit keeps improving, until rounding hides it, as %s goes to %sinfinity, so no estimate exists; "
        "add a prior or a bound",
        tw_excerpt_of_name(posterior->names[lead]).text, way[lead] < 0 ? "minus " : "");
}
