/* The derivatives reflect a negative argument, step up by gamma(x + 1) = x gamma(x), and end with Stirling's
 * series, whose coefficients are the Bernoulli numbers. */
#include "base/gamma.h"

#include <math.h>

enum {
    SERIES_FROM = 12, /* from here on, the first term left out is below 1e-17 */
    TERMS = 7
};

static const double even_bernoulli[TERMS] = {1.0 / 6,  -1.0 / 30,     1.0 / 42, -1.0 / 30,
                                             5.0 / 66, -691.0 / 2730, 7.0 / 6};

double tw_log_gamma(double x) {
    int sign = 0;
    return lgamma_r(x, &sign); /* lgamma itself writes a global */
}

static double digamma_of_positive(double x) {
    double steps = 0;
    while (x < SERIES_FROM) {
        steps += 1 / x;
        x += 1;
    }
    double series = 0;
    for (int k = TERMS; k > 0; k--) {
        series = (series + even_bernoulli[k - 1] / (2 * k)) / (x * x);
    }
    return log(x) - 0.5 / x - series - steps;
}

static double trigamma_of_positive(double x) {
    double steps = 0;
    while (x < SERIES_FROM) {
        steps += 1 / (x * x);
        x += 1;
    }
    double series = 0;
    for (int k = TERMS; k > 0; k--) {
        series = (series + even_bernoulli[k - 1]) / (x * x);
    }
    return (1 + 0.5 / x + series) / x + steps;
}

double tw_digamma(double x) {
    return x < 0 ? digamma_of_positive(1 - x) - M_PI / tan(M_PI * (x - rint(x))) : digamma_of_positive(x);
}

double tw_trigamma(double x) {
    if (x < 0) {
        const double ratio = M_PI / sin(M_PI * (x - rint(x)));
        return ratio * ratio - trigamma_of_positive(1 - x);
    }
    return trigamma_of_positive(x);
}
