#include "prove/bend.h"

#include <math.h>

/* 1 if nothing in it is negative, or else -1 if nothing is positive, or else 0. */
static int side_of(tw_interval range) {
    return range.low >= 0 ? 1 : -(range.high <= 0);
}

/* By the sign of the second derivative. */
static int curved_like(int sign) {
    return (sign > 0 ? TW_CONVEX : 0) | (sign < 0 ? TW_CONCAVE : 0);
}

tw_bend tw_bend_of_power(double power, tw_interval argument) {
    const int side = side_of(argument);
    if (power != floor(power)) {
        if (power < 1) {
            return power > 0 ? (tw_bend){TW_CONCAVE, 1} : (tw_bend){TW_CONVEX, -1};
        }
        return (tw_bend){TW_CONVEX, side > 0};
    }
    if (fmod(power, 2) != 0) {
        return (tw_bend){curved_like(side), power > 0 ? 1 : -1};
    }
    return power > 0 ? (tw_bend){TW_CONVEX, side} : (tw_bend){side ? TW_CONVEX : 0, -side};
}

tw_bend tw_bend_of(tw_op op, tw_interval argument, tw_interval value) {
    const int side = side_of(argument);
    switch (op) {
    case TW_ABS:
    case TW_COSH:
        return (tw_bend){TW_CONVEX, side};
    case TW_EXP:
    case TW_EXPM1:
    case TW_SOFTPLUS:
        return (tw_bend){TW_CONVEX, 1};
    case TW_LOG:
    case TW_LOG1P:
    case TW_LOG10:
        return (tw_bend){TW_CONCAVE, 1};
    case TW_SINH:
    case TW_ASIN:
        return (tw_bend){curved_like(side), 1};
    case TW_ACOS:
        return (tw_bend){curved_like(-side), -1};
    case TW_ATAN:
    case TW_TANH:
    case TW_ERF:
    case TW_SIGMOID:
        return (tw_bend){curved_like(-side), 1};
    case TW_SIN:
    case TW_COS:
        return (tw_bend){curved_like(-side_of(value)), 0};
    case TW_TAN:
        return (tw_bend){curved_like(side_of(value)), 1};
    case TW_LGAMMA:
        return (tw_bend){side > 0 ? TW_CONVEX : 0, 0};
    default:
        return (tw_bend){0};
    }
}
