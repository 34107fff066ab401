#include "infer/tails.h"

#include "base/gamma.h"
#include "fit/distributions.h"

#include <math.h>

/* What the tail gains when the degrees of freedom go from 2b to 2b + 2 (DLMF 8.8.6 and 8.17.21). */
static double gain(double squares, double b, double residual_df) {
    if (isinf(residual_df)) {
        return exp(b * log(squares / 2) - squares / 2 - tw_log_gamma(b + 1));
    }
    const double a = residual_df / 2;
    const double odds = squares / residual_df;
    return exp(b * log(odds) - (a + b) * log1p(odds) + (tw_log_gamma(a + b) - tw_log_gamma(a)) -
               tw_log_gamma(b + 1));
}

/* The tail is 0 for no degrees of freedom and Student's for one. Every gain is positive, so a tiny tail keeps
 * its digits. */
static double upper_tail(double squares, int64_t df, double residual_df) {
    if (squares == 0 || isinf(squares)) {
        return squares == 0;
    }
    double tail = df % 2 ? tw_student_tails(sqrt(squares), residual_df) : 0;
    for (int64_t k = df % 2; k < df; k += 2) {
        tail += gain(squares, (double)k / 2, residual_df);
    }
    return tail > 1 ? 1 : tail;
}

tw_test tw_test_of(double squares, int64_t df, double residual_df) {
    return (tw_test){.statistic = isinf(residual_df) ? squares : squares / (double)df,
                     .df = (double)df,
                     .residual_df = residual_df,
                     .p_value = upper_tail(squares, df, residual_df)};
}
