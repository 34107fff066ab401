/* How a run of the interior point method starts and ends, and what it leaves behind. */
#include "interior_runs.h"

/* Its minimum is at (3, 4), where the multiplier is 1. */
static const char RING[] = "var x = 1 in [0, 10]\nvar y = 0.5 in [0, 10]\n"
                           "minimize (x - 6)^2 + (y - 8)^2\nsubject to x^2 + y^2 <= 25";
static const double RING_MINIMUM[] = {3, 4};

static void goes_on_until_the_judge_is_content(void **state) {
    (void)state;
    interior_run r;
    open_run(&r, RING, true);
    r.minimum = RING_MINIMUM;
    r.tolerance = 1e-14;
    assert_int_equal(go(&r), TW_PROPOSAL_CLOSE);
    assert_true(r.judgements > 1);
    assert_relative(r.run.multipliers[0], 1, 1e-12);
    close_run(&r);
}

static void gives_up_on_a_judge_that_is_never_content(void **state) {
    (void)state;
    for (int with_hessian = 0; with_hessian < 2; with_hessian++) {
        interior_run r;
        open_run(&r, RING, with_hessian);
        assert_int_equal(go(&r), TW_PROPOSAL_STUCK);
        assert_in_range(r.run.iterations, 1, 100);
        assert_relative(r.run.point.value, 25, 1e-13);
        close_run(&r);
    }
}

static void starts_warm_from_a_nearby_problem(void **state) {
    (void)state;
    interior_run r;
    open_run(&r, RING, true);
    r.minimum = RING_MINIMUM;
    assert_int_equal(go(&r), TW_PROPOSAL_CLOSE);
    const int64_t cold = r.run.iterations;
    r.gate.upper[0] = 2.999;
    r.minimum = (const double[]){2.999, sqrt(25 - 2.999 * 2.999)};
    r.run.warm = true;
    assert_int_equal(go(&r), TW_PROPOSAL_CLOSE);
    assert_in_range(r.run.iterations - cold, 1, cold - 1);
    close_run(&r);
}

/* The least violation of two equal discs is midway, where they pull equally. */
static void ends_where_the_violation_is_least(void **state) {
    (void)state;
    for (int with_hessian = 0; with_hessian < 2; with_hessian++) {
        interior_run r;
        open_run(&r,
                 "var x = 1\nvar y = 1\nminimize x + y^2\n"
                 "subject to x^2 + y^2 <= 1\nsubject to (x - 3)^2 + y^2 <= 1",
                 with_hessian);
        assert_int_equal(go(&r), TW_PROPOSAL_INFEASIBLE);
        assert_within(r.run.point.x[0], 1.5, 1e-5);
        assert_within(r.run.point.x[1], 0, 1e-5);
        assert_true(r.run.multipliers[0] > 0);
        assert_relative(r.run.multipliers[1], r.run.multipliers[0], 1e-4);
        close_run(&r);
    }
}

static void sees_a_shortfall_in_tiny_units(void **state) {
    (void)state;
    interior_run r;
    open_run(&r, "var a = 1 in [0, 2]\nvar b = 1 in [0, 2]\nminimize a*b\nsubject to 1e-9*(a + b) >= 5e-9",
             true);
    assert_int_equal(go(&r), TW_PROPOSAL_INFEASIBLE);
    assert_memory_equal(r.run.sides, ((signed char[]){1, 1, -1}), 3);
    close_run(&r);
}

static void notices_a_runaway(void **state) {
    (void)state;
    const char *const texts[] = {
        "var x = 1 in [0, inf]\nvar y = 1 in [0, inf]\nminimize 2*y - 3*x\nsubject to x - y <= 4",
        "var x = 2 in [1, inf]\nvar y\nminimize (y - 1)^2 - log(x)",
    };
    for (int k = 0; k < COUNT_OF(texts); k++) {
        interior_run r;
        open_run(&r, texts[k], true);
        assert_int_equal(go(&r), TW_PROPOSAL_RUNAWAY);
        assert_in_range(r.run.iterations, 1, 60);
        close_run(&r);
    }
}

typedef struct path {
    int64_t steps, stop_at;
    double least_feasible;
} path;

static tw_reply follow(void *user, const tw_iterate *iterate) {
    path *seen = user;
    assert_int_equal(iterate->iteration, ++seen->steps);
    assert_true(iterate->x[0] >= 0 && iterate->x[0] <= 10 && iterate->x[1] >= 0 && iterate->x[1] <= 10);
    if (iterate->violation == 0) {
        seen->least_feasible = fmin(seen->least_feasible, iterate->objective);
    }
    return seen->steps == seen->stop_at ? TW_STOP : TW_GO_ON;
}

/* The start is feasible, and some iterates are not. */
static void keeps_a_feasible_point_when_cut_short(void **state) {
    (void)state;
    for (int trial = 0; trial < 8; trial++) {
        const int64_t steps = 1 + trial / 2;
        const bool by_observer = trial % 2 == 0;
        path seen = {.stop_at = by_observer ? steps : 0, .least_feasible = 81.25};
        interior_run r;
        open_run(&r, RING, true);
        r.run.stepping.observe = follow;
        r.run.user = &seen;
        r.run.most_iterations = by_observer ? 100 : steps;
        assert_int_equal(go(&r), by_observer ? TW_PROPOSAL_STOPPED : TW_PROPOSAL_UNFINISHED);
        assert_int_equal(r.run.iterations, steps);
        assert_true(hypot(r.run.point.x[0], r.run.point.x[1]) <= 5 + 1e-6);
        assert_true(r.run.point.value <= seen.least_feasible);
        close_run(&r);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(goes_on_until_the_judge_is_content),
        cmocka_unit_test(gives_up_on_a_judge_that_is_never_content),
        cmocka_unit_test(starts_warm_from_a_nearby_problem),
        cmocka_unit_test(ends_where_the_violation_is_least),
        cmocka_unit_test(sees_a_shortfall_in_tiny_units),
        cmocka_unit_test(notices_a_runaway),
        cmocka_unit_test(keeps_a_feasible_point_when_cut_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
