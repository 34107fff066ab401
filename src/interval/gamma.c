/* Between its poles, at 0, -1, -2, ..., lgamma is convex. So digamma rises, and gives it tangents. */
#include "interval/functions.h"

#include "base/gamma.h"

static const double LEAST_LOG_GAMMA = -0.12148629053585; /* just below the least for x > 0 */
static const double SERIES_ERROR = 0x1p-44;              /* base/gamma.c rounds some 40 times */

bool tw_holds_gamma_pole(tw_interval a) {
    return ceil(a.low) <= tw_lesser(a.high, 0);
}

/* `terms` bounds what may have cancelled in the value. */
static tw_interval around_series(double value, double terms) {
    const double error = isinf(value) ? 0 : SERIES_ERROR * (fabs(value) + terms);
    return tw_interval_add(tw_around(value), (tw_interval){-error, error});
}

static tw_interval digamma_at(double x) {
    return around_series(tw_digamma(x + 0.0), 2 + log1p(fabs(x)));
}

static tw_interval trigamma_of_positive(tw_interval a) {
    return (tw_interval){around_series(tw_trigamma(a.high), 0).low,
                         around_series(tw_trigamma(a.low), TW_TINY).high};
}

/* trigamma(x) = (pi / sin(pi x))^2 - trigamma(1 - x) */
static tw_interval trigamma(tw_interval a) {
    if (a.low >= 0) {
        return tw_intersect(trigamma_of_positive(a), TW_FROM_ZERO);
    }
    if (tw_holds_gamma_pole(a)) {
        return TW_FROM_ZERO;
    }
    const tw_interval sine = tw_interval_sine(TW_SIN, tw_interval_multiply(TW_PI, a));
    return tw_interval_subtract(tw_interval_square(tw_interval_divide(TW_PI, sine)),
                                trigamma_of_positive(tw_interval_subtract(tw_exactly(1), a)));
}

static tw_interval log_gamma(tw_interval a) {
    if (a.low < 0 && tw_holds_gamma_pole(a)) { /* for x < 0, lgamma(x) > -lgamma(1 - x) */
        const double reflected = tw_around(tw_log_gamma(tw_add_up(1, -a.low))).high;
        return (tw_interval){tw_lesser(-reflected, LEAST_LOG_GAMMA), INFINITY};
    }
    const tw_interval first = tw_around(tw_log_gamma(a.low));
    tw_interval range = tw_hull(first, tw_around(tw_log_gamma(a.high)));
    const double slope = digamma_at(a.low).low;
    if (slope < 0 && digamma_at(a.high).high > 0) {
        range.low =
            a.low < 0 ? tw_add_down(first.low, tw_multiply_down(slope, tw_width(a))) : LEAST_LOG_GAMMA;
    }
    return range;
}

tw_interval tw_interval_gamma(tw_op op, tw_interval a) {
    if (op != TW_DIGAMMA) {
        return op == TW_LGAMMA ? log_gamma(a) : trigamma(a);
    }
    return a.low < 0 && tw_holds_gamma_pole(a)
               ? TW_REALS
               : (tw_interval){digamma_at(a.low).low, digamma_at(a.high).high};
}
