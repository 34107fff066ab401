#include "fit/distributions.h"

#include <float.h>
#include <math.h>

/* lgamma itself writes a global sign. */
static double log_gamma(double x) {
    int sign = 0;
    return lgamma_r(x, &sign);
}

/* log B(a, 1/2). For large a the difference of two log-gammas cancels, and its expansion takes over. */
static double log_beta_half(double a) {
    const double ratio =
        a < 500 ? log_gamma(a + 0.5) - log_gamma(a) : log(a) / 2 - 1 / (8 * a) + 1 / (192 * a * a * a);
    return log(M_PI) / 2 - ratio;
}

/* The continued fraction of the incomplete beta function (DLMF 8.17.22), by Lentz's method. It converges
 * quickly for x < (a + 1) / (a + b + 2). */
static double beta_fraction(double x, double a, double b) {
    double value = 1;
    double upper = 1;
    double lower = 0;
    for (int k = 1; k < 100000; k++) {
        const double m = floor(k / 2.0);
        const double term = (k % 2 ? -(a + m) * (a + b + m) : m * (b - m)) * x / ((a + k - 1) * (a + k));
        lower = 1 / (1 + term * lower);
        upper = 1 + term / upper;
        value *= upper * lower;
        if (k % 2 && fabs(upper * lower - 1) <= DBL_EPSILON) {
            break;
        }
    }
    return 1 / value;
}

/* The tails hold I_x(degrees / 2, 1 / 2), at x = degrees / (degrees + t^2). */
double tw_student_tails(double t, double degrees) {
    if (isinf(degrees) || !isfinite(t * t) || t == 0) {
        return erfc(fabs(t) * M_SQRT1_2);
    }
    const double a = degrees / 2;
    const double odds = t * t / degrees;
    const double x = 1 / (1 + odds);
    const double front = exp(-(a + 0.5) * log1p(odds) + log(odds) / 2 - log_beta_half(a));
    if (x < (a + 1) / (a + 2.5)) {
        return front * beta_fraction(x, a, 0.5) / a;
    }
    return 1 - 2 * front * beta_fraction(odds * x, 0.5, a);
}

static double student_density(double t, double degrees) {
    if (isinf(degrees)) {
        return exp(-t * t / 2) / sqrt(2 * M_PI);
    }
    return exp(-(degrees + 1) / 2 * log1p(t * t / degrees) - log_beta_half(degrees / 2)) / sqrt(degrees);
}

/* The tails are convex in t, so Newton's method rises to the root from any point below it. */
double tw_student_critical(double probability, double degrees) {
    double t = 0;
    while (tw_student_tails(2 * t + 1.5, degrees) > probability) {
        t = 2 * t + 1.5;
    }
    double step = INFINITY;
    while (step > 1e-9 * t) { /* the next would be about its square */
        step = (tw_student_tails(t, degrees) - probability) / (2 * student_density(t, degrees));
        t += step;
    }
    return t;
}
