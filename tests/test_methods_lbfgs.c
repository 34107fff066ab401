/* L-BFGS against its definition, on any threads and kernels, and the methods that take bounds. */
#include "kernels/kernels.h"
#include "linalg/vectors.h"
#include "runs.h"

static const char *const KERNELS[] = {"baseline", "avx2", "avx512"};

/* A chain of springs, each bead drawn towards a place of its own by a quartic. */
static double chain(int64_t size, const double *x, double *gradient) {
    double sum = 0;
    double pull = 0;
    for (int64_t i = 0; i < size; i++) {
        const double miss = x[i] - (double)(i * 7 % 11) / 5 + 1;
        const double stretch = i + 1 < size ? x[i + 1] - x[i] : 0;
        gradient[i] = miss + miss * miss * miss + pull - 2 * stretch;
        pull = 2 * stretch;
        sum += miss * miss * (0.5 + 0.25 * miss * miss) + stretch * stretch;
    }
    return sum;
}

enum {
    MOST_SIZE = 41,
    STEPS = 9,
    MEMORY = 3
};

/* Nocedal and Wright's algorithm 7.4, from zero, with steps of a fixed share. */
static void two_loop_steps(int64_t size, double rate, double *x) {
    double s[STEPS][MOST_SIZE];
    double y[STEPS][MOST_SIZE];
    double gradient[MOST_SIZE];
    chain(size, x, gradient);
    for (int k = 0; k < STEPS; k++) {
        const int oldest = k > MEMORY ? k - MEMORY : 0;
        double alpha[STEPS];
        double *q = s[k];
        tw_copy(size, gradient, q);
        for (int j = k - 1; j >= oldest; j--) {
            alpha[j] = tw_dot(size, s[j], q) / tw_dot(size, s[j], y[j]);
            tw_add_multiple(size, -alpha[j], y[j], q);
        }
        tw_scale(size, k > 0 ? tw_dot(size, s[k - 1], y[k - 1]) / tw_dot(size, y[k - 1], y[k - 1]) : 1, q);
        for (int j = oldest; j < k; j++) {
            tw_add_multiple(size, alpha[j] - tw_dot(size, y[j], q) / tw_dot(size, s[j], y[j]), s[j], q);
        }
        tw_scale(size, -rate, q);
        tw_add_multiple(size, 1, q, x);
        tw_copy(size, gradient, y[k]);
        chain(size, x, gradient);
        tw_subtract(size, gradient, y[k], y[k]);
    }
}

static void the_compact_form_is_the_two_loop_recursion(void **state) {
    (void)state;
    for (int64_t size = 1; size <= MOST_SIZE; size++) {
        double x[MOST_SIZE] = {0};
        two_loop_steps(size, 0.25, x);
        for (int k = 0; k < COUNT_OF(KERNELS) && tw_kernels_find(KERNELS[k]); k++) {
            const attempt a = make((attempt){TW_METHOD_LBFGS,
                                             {.learning_rate = 0.25, .memory = MEMORY},
                                             chain,
                                             size,
                                             .most_iterations = STEPS,
                                             .kernels = KERNELS[k]});
            assert_at_most(tw_distance(size, a.x, x), 1e-13);
            free(a.x);
        }
    }
}

static void threads_do_not_change_a_bit(void **state) {
    (void)state;
    attempt plan = {TW_METHOD_LBFGS, .f = chain, .size = 420003, .most_iterations = 11};
    const attempt one = make(plan);
    plan.threads = 3;
    const attempt three = make(plan);
    assert_memory_equal(one.x, three.x, (size_t)plan.size * sizeof(double));
    free(one.x);
    free(three.x);
}

/* The chain's pattern repeats, so a long one is as hard as a short one, whose history is in float64. */
static void a_history_in_float32_costs_no_iterations_at_any_scale(void **state) {
    (void)state;
    int64_t iterations = 0;
    for (int k = 0; k < 3; k++) {
        const double scale = k < 2 ? 1e-80 : 1e80;
        const int64_t size = k == 0 ? 2000 : 100003;
        const attempt a = make((attempt){TW_METHOD_LBFGS,
                                         {.memory = 5},
                                         chain,
                                         size,
                                         .scale = scale,
                                         .unit = pow(scale, 0.6),
                                         .gradient_goal = 1e-12 * pow(scale, 0.4) * sqrt((double)size)});
        iterations = k == 0 ? a.iterations : iterations;
        assert_int_equal(a.proposal, TW_PROPOSAL_CLOSE);
        assert_in_range(a.iterations, 1, iterations + 3);
        free(a.x);
    }
}

/* The largest slope that no bound excuses. */
static double worst_free_slope(const attempt *a) {
    double *gradient = zeros(a->size, sizeof *gradient);
    double worst = 0;
    a->f(a->size, a->x, gradient);
    for (int64_t i = 0; i < a->size; i++) {
        worst = fmax(worst, a->x[i] == (gradient[i] > 0 ? a->lower[i] : a->upper[i]) ? 0 : fabs(gradient[i]));
    }
    free(gradient);
    return worst;
}

/* Bounds of every kind: two, one, none and equal ones. */
static attempt make_in_box(attempt plan, uint64_t seed, double *worst) {
    dice from = {.seed = seed};
    double *lower = roll_many(&from, plan.size);
    double *upper = roll_many(&from, plan.size);
    for (int64_t i = 0; i < plan.size; i++) {
        upper[i] = roll_below(&from, 4) == 0 ? INFINITY : lower[i] + fmax(0, upper[i] + 0.8);
        lower[i] = roll_below(&from, 4) == 0 ? -INFINITY : lower[i];
    }
    plan.lower = lower;
    plan.upper = upper;
    const attempt a = make(plan);
    *worst = worst_free_slope(&a);
    free(lower);
    free(upper);
    free(a.x);
    return a;
}

static void lbfgs_meets_the_conditions_under_bounds(void **state) {
    (void)state;
    for (int seed = 0; seed < 200; seed++) {
        double worst = 0;
        const attempt plan = {TW_METHOD_LBFGS, .f = seed % 2 ? chain : valleys,
                              .size = seed == 1 ? 100000 : 2 + 2 * (seed % 7), .gradient_goal = 1e-9};
        const attempt a = make_in_box(plan, seed, &worst);
        assert_int_equal(a.proposal, TW_PROPOSAL_CLOSE);
        assert_at_most(worst, 1e-9);
        assert_in_range(a.evaluations, 1, seed % 2 ? 50 : 400);
    }
}

static void values_alone_meet_them_too(void **state) {
    (void)state;
    for (int seed = 0; seed < 200; seed++) {
        double worst = 0;
        const attempt plan = {seed % 2 ? TW_METHOD_RANDOM : TW_METHOD_NELDER_MEAD, .f = chain,
                              .size = 1 + seed % 5};
        make_in_box(plan, seed, &worst);
        assert_at_most(worst, 1e-5);
    }
}

static double entropy(int64_t size, const double *x, double *gradient) {
    double sum = 0;
    for (int64_t i = 0; i < size; i++) {
        gradient[i] = log(x[i]) + (double)i;
        sum += x[i] > 0 ? x[i] * (gradient[i] - 1) : 0;
    }
    return sum;
}

static void lbfgs_leaves_a_bound_where_the_slope_is_infinite(void **state) {
    (void)state;
    const double lower[4] = {0};
    const double minimum[] = {1, exp(-1), exp(-2), exp(-3)};
    assert_solved(
        make((attempt){TW_METHOD_LBFGS, .f = entropy, .size = 4, .lower = lower, .minimum = minimum}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_compact_form_is_the_two_loop_recursion),
        cmocka_unit_test(threads_do_not_change_a_bit),
        cmocka_unit_test(a_history_in_float32_costs_no_iterations_at_any_scale),
        cmocka_unit_test(lbfgs_meets_the_conditions_under_bounds),
        cmocka_unit_test(values_alone_meet_them_too),
        cmocka_unit_test(lbfgs_leaves_a_bound_where_the_slope_is_infinite),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
