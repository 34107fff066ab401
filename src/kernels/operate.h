/* The value of each operator, written once for a `real`: a vector in the kernels, and elsewhere a double. */
#ifndef TW_KERNELS_OPERATE_H
#define TW_KERNELS_OPERATE_H

#include "base/gamma.h"
#include "kernels/operators.h"

#include <math.h>
#include <stdlib.h>

#ifdef TW_ISA
#include "kernels/real_vector.h"
#else
#include "kernels/real_scalar.h"
#endif

SPECIALISED real chain(real a, real b) {
    return choose((a == 0) | (b == 0), splat(0), a * b);
}

SPECIALISED real whole_power(real base, int exponent) {
    real power = splat(1);
    for (unsigned bits = (unsigned)abs(exponent); bits; bits >>= 1) {
        power = bits & 1 ? power * base : power;
        base *= base;
    }
    return exponent < 0 ? 1 / power : power;
}

/* A kink is rounded like sqrt(u^2 + width^2), but is exactly |u| beyond this many widths, so that a hinge
 * still has a floor. The root is stretched to meet |u| there with the same slope. */
static const double KINK_BAND = 100;
static const double KINK_STRETCH = 1.0000499987500624; /* sqrt(1 + 1 / KINK_BAND^2) */

/* Widths lie between 1e-140 and 1e140, or are 0. */
static inline real rounded_abs(real u, real width) {
    const real sharp = magnitude(u);
    return choose(sharp < KINK_BAND * width, KINK_STRETCH * root(u * u + width * width) - width / KINK_BAND,
                  sharp);
}

/* What rounding adds to max(u, 0). */
static inline real excess(real u, real width) {
    return choose(magnitude(u) < KINK_BAND * width, (rounded_abs(u, width) - magnitude(u)) / 2, splat(0));
}

static inline real rounded_min(real a, real b, real width) {
    return choose((a < b) | is_nan(a), a, b) - excess(a - b, width);
}

/* At a sharp kink the derivatives are the mean of those on either side. */
static inline real kink_derivative(tw_op op, real u, real width) {
    const real r = root(u * u + width * width);
    if (op == TW_BEND) {
        return choose(magnitude(u) < KINK_BAND * width, KINK_STRETCH * (width / r) * (width / r) / r,
                      splat(0));
    }
    const real sharp = choose(u > 0, splat(1), choose(u < 0, splat(-1), u));
    const real slope = choose(magnitude(u) < KINK_BAND * width, KINK_STRETCH * u / r, sharp);
    return op == TW_SIGN ? slope : (1 + slope) / 2;
}

static inline real sigmoid(real a) {
    const real odds = ELEMENTARY(exp, -magnitude(a));
    return choose(a < 0, odds, splat(1)) / (1 + odds);
}

static inline real softplus(real a) {
    return choose(a > 0, a, splat(0)) + ELEMENTARY(log1p, ELEMENTARY(exp, -magnitude(a)));
}

/* SLEEF's log1p, sinh and cosh overflow before they should, so large arguments go to the C library. */
SPECIALISED real operate_slowly(tw_op op, real a, real b) {
    switch (op) {
    case TW_POWER:
        return ELEMENTARY(pow, a, b);
    case TW_EXP:
        return ELEMENTARY(exp, a);
    case TW_EXPM1:
        return ELEMENTARY(expm1, a);
    case TW_LOG:
        return ELEMENTARY(log, a);
    case TW_LOG1P:
        return any(a > 1e300) ? each(log1p, a) : ELEMENTARY(log1p, a);
    case TW_LOG10:
        return ELEMENTARY(log10, a);
    case TW_SIN:
        return ELEMENTARY(sin, a);
    case TW_COS:
        return ELEMENTARY(cos, a);
    case TW_TAN:
        return ELEMENTARY(tan, a);
    case TW_ASIN:
        return ELEMENTARY(asin, a);
    case TW_ACOS:
        return ELEMENTARY(acos, a);
    case TW_ATAN:
        return ELEMENTARY(atan, a);
    case TW_ATAN2:
        return ELEMENTARY(atan2, a, b);
    case TW_SINH:
        return any(magnitude(a) > 700) ? each(sinh, a) : ELEMENTARY(sinh, a);
    case TW_COSH:
        return any(magnitude(a) > 700) ? each(cosh, a) : ELEMENTARY(cosh, a);
    case TW_TANH:
        return ELEMENTARY(tanh, a);
    case TW_ERF:
        return each(erf, a);
    case TW_LGAMMA:
        return each(tw_log_gamma, a);
    case TW_SIGMOID:
        return sigmoid(a);
    case TW_SOFTPLUS:
        return softplus(a);
    case TW_FLOOR:
        return each(floor, a);
    case TW_CEIL:
        return each(ceil, a);
    case TW_MOD:
        return a - b * each(floor, a / b);
    case TW_DIGAMMA:
        return each(tw_digamma, a);
    case TW_TRIGAMMA:
        return each(tw_trigamma, a);
    default:
        return splat(NAN);
    }
}

SPECIALISED real operate(tw_op op, real a, real b, real c) {
    switch (op) {
    case TW_ADD:
        return a + b;
    case TW_SUBTRACT:
        return a - b;
    case TW_MULTIPLY:
        return a * b;
    case TW_DIVIDE:
        return a / b;
    case TW_NEGATE:
        return -a;
    case TW_SQUARE:
        return a * a;
    case TW_WHOLE_POWER:
        return whole_power(a, (int)first_lane(b));
    case TW_SQRT:
        return root(a + 0); /* the root of -0 is -0, which would turn the slope's sign */
    case TW_ABS:
        return rounded_abs(a, c);
    case TW_MIN:
        return rounded_min(a, b, c);
    case TW_RAISED_MIN:
        return rounded_min(a, b, c) + c / 2;
    case TW_MAX:
        return -rounded_min(-a, -b, c);
    case TW_LIFT:
        return a + c * c;
    case TW_CHAIN:
        return chain(a, b);
    case TW_SIGN:
    case TW_BEND:
    case TW_STEP:
        return kink_derivative(op, a, b);
    default:
        return operate_slowly(op, a, b);
    }
}

#endif
