/* Interval arithmetic against MPFR, on intervals of every scale, with ends at poles, zeros and infinity. */
#include "numerics.h"

#include "interval/interval.h"

#include <mpfr.h>

enum {
    BITS = 160,
    TRIALS = 1500,
    POINTS = 4
};

static double random_end(dice *from) {
    static const double special[] = {0,      -0.0,     1,         -1,      2,       -3,     0.5, M_PI,
                                     M_PI_2, INFINITY, -INFINITY, DBL_MAX, DBL_MIN, 5e-324, -710};
    static const double scales[] = {0, 3, 10, 60, 1020};
    const int64_t kind = roll_below(from, COUNT_OF(scales) + 1);
    if (kind == COUNT_OF(scales)) {
        return special[roll_below(from, COUNT_OF(special))];
    }
    const double size = exp2(scales[kind] * roll(from));
    return size * roll(from);
}

static tw_interval random_interval(dice *from) {
    const double a = random_end(from), kind = roll(from);
    double b = random_end(from);
    b = kind < 0 ? b : a * (1 + exp2(-70 * kind));
    const tw_interval ends = {fmin(fmin(a, b), DBL_MAX), fmax(fmax(a, b), -DBL_MAX)};
    return ends;
}

/* The two ends come first. */
static double random_member(dice *from, tw_interval a, int number) {
    const double low = fmax(a.low, -DBL_MAX), high = fmin(a.high, DBL_MAX), share = fabs(roll(from));
    const double members[POINTS] = {low, high, low * share + high * (1 - share), random_end(from)};
    return fmin(fmax(members[number], low), high) + 0.0;
}

static void exact_logistic(tw_op op, mpfr_t out, const mpfr_t a) {
    mpfr_mul_si(out, a, op == TW_SIGMOID || mpfr_sgn(a) > 0 ? -1 : 1, MPFR_RNDN);
    mpfr_exp(out, out, MPFR_RNDN);
    if (op == TW_SIGMOID) {
        mpfr_add_ui(out, out, 1, MPFR_RNDN);
        mpfr_ui_div(out, 1, out, MPFR_RNDN);
        return;
    }
    mpfr_log1p(out, out, MPFR_RNDN);
    mpfr_add_d(out, out, fmax(mpfr_get_d(a, MPFR_RNDN), 0), MPFR_RNDN);
}

static void exact_value(tw_op op, mpfr_t out, const mpfr_t a, const mpfr_t b) {
    static int (*const unary[TW_OP_COUNT])(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t) = {
        [TW_NEGATE] = mpfr_neg,  [TW_SQUARE] = mpfr_sqr,     [TW_SQRT] = mpfr_sqrt,
        [TW_EXP] = mpfr_exp,     [TW_EXPM1] = mpfr_expm1,    [TW_LOG] = mpfr_log,
        [TW_LOG1P] = mpfr_log1p, [TW_LOG10] = mpfr_log10,    [TW_SIN] = mpfr_sin,
        [TW_COS] = mpfr_cos,     [TW_TAN] = mpfr_tan,        [TW_ASIN] = mpfr_asin,
        [TW_ACOS] = mpfr_acos,   [TW_ATAN] = mpfr_atan,      [TW_SINH] = mpfr_sinh,
        [TW_COSH] = mpfr_cosh,   [TW_TANH] = mpfr_tanh,      [TW_ERF] = mpfr_erf,
        [TW_ABS] = mpfr_abs,     [TW_DIGAMMA] = mpfr_digamma};
    static int (*const binary[TW_OP_COUNT])(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t) = {
        [TW_ADD] = mpfr_add,     [TW_SUBTRACT] = mpfr_sub,    [TW_MULTIPLY] = mpfr_mul,
        [TW_DIVIDE] = mpfr_div,  [TW_WHOLE_POWER] = mpfr_pow, [TW_POWER] = mpfr_pow,
        [TW_ATAN2] = mpfr_atan2, [TW_MIN] = mpfr_min,         [TW_MAX] = mpfr_max};
    int sign = 0;
    if (unary[op]) {
        unary[op](out, a, MPFR_RNDN);
    } else if (binary[op]) {
        binary[op](out, a, b, MPFR_RNDN);
    } else if (op == TW_LGAMMA) {
        mpfr_lgamma(out, &sign, a, MPFR_RNDN);
    } else {
        exact_logistic(op, out, a);
    }
}

static void check_narrowing(tw_op op, tw_interval a, tw_interval b, double x, double y) {
    const tw_interval value = tw_interval_apply(op, tw_exactly(x), tw_exactly(y));
    tw_interval_narrow(op, value, &a, &b);
    if (!tw_holds(a, x) || !tw_holds(b, y)) {
        fail_msg("narrowing operator %d loses %a and %a", op, x, y);
    }
}

static void check_point(tw_op op, tw_interval a, tw_interval b, double x, double y) {
    MPFR_DECL_INIT(first, BITS);
    MPFR_DECL_INIT(second, BITS);
    MPFR_DECL_INIT(value, BITS);
    mpfr_set_d(first, x, MPFR_RNDN);
    mpfr_set_d(second, y, MPFR_RNDN);
    mpfr_clear_flags();
    exact_value(op, value, first, second);
    const tw_interval range = tw_interval_apply(op, a, b);
    assert_false(range.low == INFINITY || range.high == -INFINITY || range.low > range.high);
    if (mpfr_nan_p(value) || mpfr_divby0_p()) {
        assert_true(op == TW_DIGAMMA || tw_regularity_of(op, a, b) == TW_PARTIAL);
    } else if (tw_is_empty(range) || mpfr_cmp_d(value, range.low) < 0 || mpfr_cmp_d(value, range.high) > 0) {
        fail_msg("operator %d of [%a, %a] and [%a, %a] is [%a, %a], but %a at %a and %a", op, a.low, a.high,
                 b.low, b.high, range.low, range.high, mpfr_get_d(value, MPFR_RNDN), x, y);
    } else {
        check_narrowing(op, a, b, x, y);
    }
}

static void check_operator(tw_op op) {
    dice from = {.seed = op};
    for (int trial = 0; trial < (op == TW_LGAMMA || op == TW_DIGAMMA ? TRIALS / 5 : TRIALS); trial++) {
        const tw_interval a = random_interval(&from);
        const tw_interval b =
            op == TW_WHOLE_POWER ? tw_exactly((double)roll_below(&from, 21) - 10) : random_interval(&from);
        for (int k = 0; k < POINTS; k++) {
            const double x = random_member(&from, a, k);
            check_point(op, a, b, x, random_member(&from, b, (int)roll_below(&from, POINTS)));
        }
    }
}

static void ranges_hold_every_value(void **state) {
    (void)state;
    for (tw_op op = TW_ADD; op <= TW_MIN; op++) {
        check_operator(op);
    }
    check_operator(TW_MAX);
    check_operator(TW_DIGAMMA);
    mpfr_free_cache();
}

/* By the mean value theorem, a difference quotient of digamma is a value of trigamma. */
static void trigamma_holds_the_slopes_of_digamma(void **state) {
    (void)state;
    dice from = {.seed = 1};
    for (int trial = 0; trial < TRIALS; trial++) {
        const double x = 20 * roll(&from), y = x + 1e-5;
        const tw_interval rise = tw_interval_subtract(tw_interval_apply(TW_DIGAMMA, tw_exactly(y), TW_REALS),
                                                      tw_interval_apply(TW_DIGAMMA, tw_exactly(x), TW_REALS));
        const tw_interval slopes = tw_interval_apply(TW_TRIGAMMA, (tw_interval){x, y}, TW_REALS);
        assert_false(tw_is_empty(tw_intersect(tw_interval_divide(rise, tw_exactly(y - x)), slopes)));
    }
}

static void ranges_at_points_are_narrow(void **state) {
    (void)state;
    for (tw_op op = TW_ADD; op <= TW_MAX; op++) {
        assert_at_most(tw_width(tw_interval_apply(op, tw_exactly(0.3), tw_exactly(3))), 1e-13);
    }
}

static void known_ranges_and_regularity(void **state) {
    (void)state;
    static const struct {
        tw_interval a, b, range;
        tw_op op;
        tw_regularity regularity;
    } cases[] = {
        {{-1, 3}, {-2, 0.5}, {-6, 2}, TW_MULTIPLY, TW_SMOOTH},
        {{0, 0}, {-INFINITY, INFINITY}, {0, 0}, TW_MULTIPLY, TW_SMOOTH},
        {{1, 1}, {0, 4}, {0.25, INFINITY}, TW_DIVIDE, TW_PARTIAL},
        {{1, 1}, {3, 3}, {0x1.5555555555555p-2, 0x1.5555555555556p-2}, TW_DIVIDE, TW_SMOOTH},
        {{-1, 4}, {0, 0}, {0, 2}, TW_SQRT, TW_PARTIAL},
        {{0, 4}, {0, 0}, {0, 2}, TW_SQRT, TW_CONTINUOUS},
        {{-2, 3}, {3, 3}, {-8, 27}, TW_WHOLE_POWER, TW_SMOOTH},
        {{-2, 1}, {-2, -2}, {0.25, INFINITY}, TW_WHOLE_POWER, TW_PARTIAL},
        {{0, 1}, {1.5, 1.5}, {0, 1}, TW_POWER, TW_LIPSCHITZ},
        {{0, 1}, {0, 0}, {-INFINITY, 0}, TW_LOG, TW_PARTIAL},
        {{-INFINITY, 0}, {0, 0}, {0, 1}, TW_EXP, TW_SMOOTH},
        {{0, 2}, {0, 0}, {0, 1}, TW_SIN, TW_SMOOTH},
        {{1, 2}, {0, 0}, {-INFINITY, INFINITY}, TW_TAN, TW_PARTIAL},
        {{-1, 2}, {0, 0}, {0, 2}, TW_ABS, TW_LIPSCHITZ},
        {{1, 2}, {3, 4}, {3, 4}, TW_MAX, TW_SMOOTH},
    };
    for (int k = 0; k < COUNT_OF(cases); k++) {
        const tw_interval range = tw_interval_apply(cases[k].op, cases[k].a, cases[k].b);
        assert_within(range.low, cases[k].range.low, 0);
        assert_within(range.high, cases[k].range.high, 0);
        assert_int_equal(tw_regularity_of(cases[k].op, cases[k].a, cases[k].b), cases[k].regularity);
    }
    assert_true(tw_is_empty(tw_interval_apply(TW_LOG, (tw_interval){-2, 0}, TW_REALS)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranges_hold_every_value),
        cmocka_unit_test(trigamma_holds_the_slopes_of_digamma),
        cmocka_unit_test(ranges_at_points_are_narrow),
        cmocka_unit_test(known_ranges_and_regularity),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
