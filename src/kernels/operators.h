/* The operators of formulas, and the vector code that applies them to blocks of numbers.
 * kernels/operate.h defines their values, and expr/rules.c their names and derivatives. */
#ifndef TW_KERNELS_OPERATORS_H
#define TW_KERNELS_OPERATORS_H

#include <stdint.h>

typedef enum tw_op {
    /* These compute nothing. expr/graph.h says what they mean. */
    TW_CONSTANT,
    TW_FETCH,
    TW_STORE,
    TW_LOOP,
    TW_KEY,

    /* Of the arguments a and b. */
    TW_ADD,
    TW_SUBTRACT,
    TW_MULTIPLY,
    TW_DIVIDE,
    TW_NEGATE,
    TW_SQUARE,
    TW_WHOLE_POWER, /* b is a small whole constant */
    TW_POWER,
    TW_SQRT,
    TW_EXP,
    TW_EXPM1,
    TW_LOG,
    TW_LOG1P,
    TW_LOG10,
    TW_SIN,
    TW_COS,
    TW_TAN,
    TW_ASIN,
    TW_ACOS,
    TW_ATAN,
    TW_ATAN2,
    TW_SINH,
    TW_COSH,
    TW_TANH,
    TW_ERF,
    TW_LGAMMA,
    TW_SIGMOID,
    TW_SOFTPLUS,

    /* Kinks, rounded over the width c. With c = 0 they are sharp. */
    TW_ABS,
    TW_MIN,
    TW_RAISED_MIN, /* min + c/2, which is never below the sharp min, and so keeps its sign */
    TW_MAX,
    TW_LIFT, /* a + c^2, which is what a norm takes the root of */

    /* For constants only. */
    TW_FLOOR,
    TW_CEIL,
    TW_MOD,

    /* For derivatives only. */
    TW_CHAIN, /* a * b, but 0 if either is 0, even when the other is not finite */
    TW_SIGN,  /* the slope of abs(a), rounded over the width b */
    TW_BEND,  /* its curvature */
    TW_STEP,  /* the slope of max(a, 0), rounded likewise */
    TW_DIGAMMA,
    TW_TRIGAMMA,

    TW_OP_COUNT
} tw_op;

enum {
    TW_MOST_LANES = 8
};

typedef struct tw_operator_kernels {
    /* out[i] = op(a[i], b[i], c[i]), where `count` is a multiple of TW_MOST_LANES. */
    void (*apply)(tw_op op, int64_t count, double *out, const double *a, const double *b, const double *c);
    /* The sum of a block's worth of terms. */
    double (*sum)(int64_t count, const double *terms);
    /* The sum of a[i] * b[i], likewise. */
    double (*dot)(int64_t count, const double *a, const double *b);
    /* out[i] += factor * terms[i] */
    void (*add_multiple)(int64_t count, double *out, double factor, const double *terms);
} tw_operator_kernels;

/* As tw_kernels_find. */
const tw_operator_kernels *tw_operator_kernels_find(const char *name);

#endif
