#include "kernels/operate.h"
#include "kernels/variant.h"

typedef struct operands {
    int64_t count;
    double *out;
    const double *a, *b, *c;
} operands;

SPECIALISED void apply_one(tw_op op, operands to) {
    for (int64_t i = 0; i < to.count; i += LANES) {
        store(to.out + i, operate(op, load(to.a + i), load(to.b + i), load(to.c + i)));
    }
}

/* Apart, so that the quick operators do not pay for its stack frame. */
__attribute__((noinline)) static void apply_any(tw_op op, operands to) {
    apply_one(op, to);
}

/* The quickest operators get loops of their own. Beside the others, a switch costs nothing. */
static void apply(tw_op op, int64_t count, double *out, const double *a, const double *b, const double *c) {
    const operands to = {count, out, a, b, c};
    switch (op) {
    case TW_ADD:
        apply_one(TW_ADD, to);
        break;
    case TW_SUBTRACT:
        apply_one(TW_SUBTRACT, to);
        break;
    case TW_MULTIPLY:
        apply_one(TW_MULTIPLY, to);
        break;
    case TW_DIVIDE:
        apply_one(TW_DIVIDE, to);
        break;
    case TW_NEGATE:
        apply_one(TW_NEGATE, to);
        break;
    case TW_SQUARE:
        apply_one(TW_SQUARE, to);
        break;
    case TW_CHAIN:
        apply_one(TW_CHAIN, to);
        break;
    default:
        apply_any(op, to);
    }
}

static double sum(int64_t count, const double *terms) {
    vdouble sums = splat(0);
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        sums += load(terms + i);
    }
    double total = add_lanes(sums);
    for (; i < count; i++) {
        total += terms[i];
    }
    return total;
}

static double dot(int64_t count, const double *a, const double *b) {
    vdouble even = splat(0), odd = splat(0);
    int64_t i = 0;
    for (; i + LANES + LANES <= count; i += LANES + LANES) {
        even += load(a + i) * load(b + i);
        odd += load(a + i + LANES) * load(b + i + LANES);
    }
    double total = add_lanes(even + odd);
    for (; i < count; i++) {
        total += a[i] * b[i];
    }
    return total;
}

static void add_multiple(int64_t count, double *out, double factor, const double *terms) {
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        store(out + i, load(out + i) + factor * load(terms + i));
    }
    for (; i < count; i++) {
        out[i] += factor * terms[i];
    }
}

const tw_operator_kernels TW_VARIANT(tw_operator_kernels) = {apply, sum, dot, add_multiple};
