/* What the C interface promises to someone who brings their own functions. */
#include "user_problems.h"

#include <string.h>

static tw_minimize_result minimize(const tw_problem *problem, tw_minimize_options options) {
    tw_minimize_result result;
    tw_error error;
    if (tw_minimize(problem, &options, &result, &error) != TW_OK) {
        fail_msg("%s", error.message);
    }
    return result;
}

static void assert_converged_at(const tw_minimize_result *result, int64_t size, double want) {
    if (result->status != TW_CONVERGED) {
        fail_msg("%s, %d unknowns: %s", tw_method_name(result->method), (int)size, result->reason);
    }
    for (int64_t j = 0; j < size; j++) {
        assert_within(result->x[j], want, 1e-5);
    }
}

/* At x = 1/2 the gradient is -sinh(1/2) in each unknown, and the constraint's is 1. */
static void assert_solves(int64_t size, knowledge known, restriction restricted) {
    bowl model;
    open_bowl(&model, size, known, restricted);
    tw_minimize_result result = minimize(&model.problem, (tw_minimize_options){0});
    assert_converged_at(&result, size, restricted == UNRESTRICTED ? 1 : 0.5);
    assert_int_equal(result.point, TW_POINT_MINIMUM);
    assert_relative(result.objective, bowl_height(size, result.x), 1e-15);
    assert_int_equal(model.calls_out_of_bounds, 0);
    assert_true(known < WITH_HESSIAN || model.second_order_calls > 0);
    assert_true((result.bounds != NULL) == (restricted == BOUNDED));
    if (restricted != UNRESTRICTED) {
        const tw_limit held = result.bounds ? result.bounds[size - 1] : result.constraints[0];
        assert_true(held.active);
        assert_relative(held.multiplier, sinh(0.5), 1e-4);
    }
    tw_minimize_result_free(&result);
}

static void any_set_of_callbacks_solves_any_kind_of_problem(void **state) {
    (void)state;
    for (knowledge known = VALUE_ONLY; known < KNOWLEDGE_KINDS; known++) {
        for (restriction restricted = UNRESTRICTED; restricted < RESTRICTION_KINDS; restricted++) {
            assert_solves(5, known, restricted);
            assert_solves(known == VALUE_ONLY ? 30 : MOST_UNKNOWNS, known, restricted);
        }
    }
}

static void no_method_leaves_the_bounds(void **state) {
    (void)state;
    int ran = 0;
    for (tw_method method = TW_METHOD_AUTO; tw_method_name(method) != NULL; method++) {
        for (knowledge known = VALUE_ONLY; known < KNOWLEDGE_KINDS; known++) {
            bowl model;
            open_bowl(&model, 4, known, BOUNDED);
            model.start[0] = 7;
            model.lower[1] = model.upper[1];
            model.lower[2] = model.upper[2] - 1e-12;
            const tw_minimize_options options = {.method = method, .max_iterations = 200};
            tw_minimize_result result;
            ran += tw_minimize(&model.problem, &options, &result, NULL) == TW_OK;
            assert_int_equal(model.calls_out_of_bounds, 0);
            tw_minimize_result_free(&result);
        }
    }
    assert_true(ran >= 3 * KNOWLEDGE_KINDS); /* auto, lbfgs and interior, at least */
}

static void an_undefined_point_only_shortens_the_step(void **state) {
    (void)state;
    for (int says_nan = 0; says_nan < 2; says_nan++) {
        bowl model;
        open_bowl(&model, 3, WITH_GRADIENT, UNRESTRICTED);
        model.undefined_above = 1.2;
        model.says_nan = says_nan;
        const tw_stepping leap = {.line_search = TW_LINE_SEARCH_BACKTRACKING, .learning_rate = 10};
        tw_minimize_result result =
            minimize(&model.problem, (tw_minimize_options){TW_METHOD_GD, .stepping = leap});
        assert_true(model.undefined_calls > 0);
        assert_converged_at(&result, 3, 1);
        tw_minimize_result_free(&result);
    }
}

/* Returns how many calls were made. */
static int64_t assert_stops(int kind, int64_t stop_at, tw_status status) {
    bowl model;
    open_bowl(&model, 3, kind % KNOWLEDGE_KINDS, kind / KNOWLEDGE_KINDS);
    model.stop_at = stop_at;
    tw_minimize_result result = minimize(&model.problem, (tw_minimize_options){0});
    assert_int_equal(result.status, status);
    if (!isnan(result.objective)) {
        assert_relative(result.objective, bowl_height(3, result.x), 1e-15);
    }
    tw_minimize_result_free(&result);
    return model.calls;
}

/* The very last call may come after the verdict. */
static void a_stop_at_any_call_is_the_last_call(void **state) {
    (void)state;
    for (int kind = 0; kind < KNOWLEDGE_KINDS * RESTRICTION_KINDS; kind++) {
        const int64_t calls = assert_stops(kind, 0, TW_CONVERGED);
        for (int64_t stop_at = 1; stop_at < calls; stop_at += 1 + stop_at / 100) {
            assert_int_equal(assert_stops(kind, stop_at, TW_INTERRUPTED), stop_at);
        }
    }
}

typedef struct witness {
    int64_t seen;
    int64_t last; /* the iteration at which to end the run */
    bool by_flag;
    volatile sig_atomic_t cancel;
    double first_objective, last_objective;
} witness;

static tw_reply watch(void *user, const tw_iterate *iterate) {
    witness *who = user;
    assert_int_equal(iterate->iteration, who->seen++);
    assert_relative(iterate->objective, bowl_height(iterate->size, iterate->x), 1e-12);
    who->first_objective = iterate->iteration == 0 ? iterate->objective : who->first_objective;
    who->last_objective = iterate->objective;
    who->cancel = who->by_flag && iterate->iteration == who->last;
    return !who->by_flag && iterate->iteration == who->last ? TW_STOP : TW_GO_ON;
}

static tw_minimize_result watched(bowl *model, witness *who) {
    return minimize(&model->problem,
                    (tw_minimize_options){.stepping.observe = watch, .user = who, .cancel = &who->cancel});
}

static void the_observer_sees_every_iterate_and_changes_nothing(void **state) {
    (void)state;
    for (restriction restricted = UNRESTRICTED; restricted < RESTRICTION_KINDS; restricted++) {
        bowl model;
        open_bowl(&model, 6, WITH_HESSIAN, restricted);
        witness who = {.last = -1};
        tw_minimize_result seen = watched(&model, &who);
        tw_minimize_result unseen = minimize(&model.problem, (tw_minimize_options){0});
        assert_int_equal(who.seen, seen.iterations + 1);
        assert_relative(who.last_objective, seen.objective, 1e-6);
        assert_memory_equal(seen.x, unseen.x, 6 * sizeof(double));
        tw_minimize_result_free(&seen);
        tw_minimize_result_free(&unseen);
    }
}

static void the_observer_and_the_flag_end_a_run_with_its_best_point(void **state) {
    (void)state;
    for (int kind = 0; kind < 2 * RESTRICTION_KINDS; kind++) {
        bowl model;
        open_bowl(&model, 6, WITH_GRADIENT, kind / 2);
        witness who = {.last = 2, .by_flag = kind % 2};
        tw_minimize_result result = watched(&model, &who);
        assert_int_equal(result.status, TW_INTERRUPTED);
        assert_int_equal(result.iterations, 2);
        assert_true(result.objective < who.first_objective);
        assert_relative(result.objective, bowl_height(6, result.x), 1e-15);
        tw_minimize_result_free(&result);
    }
}

/* A saddle at 0, between minima at y = 1 and y = -1. */
static tw_reply saddle(void *user, const double *x, double *value, double *gradient) {
    (void)user;
    *value = x[0] * x[0] + pow(x[1], 4) - 2 * x[1] * x[1];
    gradient[0] = 2 * x[0];
    gradient[1] = 4 * pow(x[1], 3) - 4 * x[1];
    return TW_GO_ON;
}

static void a_saddle_is_left_unless_curvature_is_skipped(void **state) {
    (void)state;
    const tw_problem problem = {.size = 2, .start = (double[]){1, 0}, .gradient = saddle};
    tw_minimize_result checked = minimize(&problem, (tw_minimize_options){0});
    assert_true(checked.status == TW_CONVERGED && checked.point == TW_POINT_MINIMUM);
    assert_within(checked.objective, -1, 1e-10);
    tw_minimize_result skipped = minimize(&problem, (tw_minimize_options){.skip_curvature = true});
    assert_converged_at(&skipped, 2, 0);
    assert_int_equal(skipped.point, TW_POINT_UNCHECKED);
    tw_minimize_result_free(&checked);
    tw_minimize_result_free(&skipped);
}

static void a_warm_start_saves_iterations(void **state) {
    (void)state;
    bowl model;
    open_bowl(&model, 20, WITH_HESSIAN, CONSTRAINED);
    tw_minimize_result cold = minimize(&model.problem, (tw_minimize_options){0});
    model.limit = 20 * 0.51 * 0.51;
    tw_minimize_result warm = minimize(&model.problem, (tw_minimize_options){.warm_start = &cold});
    assert_converged_at(&warm, 20, 0.51);
    assert_true(2 * warm.iterations <= cold.iterations);
    tw_minimize_result_free(&cold);
    tw_minimize_result_free(&warm);
}

static void assert_refused(const tw_problem *problem, tw_minimize_options options, const char *phrase) {
    tw_minimize_result result;
    memset(&result, 0xff, sizeof result);
    tw_error error;
    assert_int_equal(tw_minimize(problem, &options, &result, &error), TW_ERROR_INPUT);
    if (!strstr(error.message, phrase)) {
        fail_msg("\"%s\" lacks \"%s\"", error.message, phrase);
    }
    tw_minimize_result_free(&result);
}

static void bad_problems_and_options_are_refused(void **state) {
    (void)state;
    assert_refused(&(tw_problem){.size = 2}, (tw_minimize_options){0}, "callback");
    bowl model;
    open_bowl(&model, 3, WITH_HESSIAN, CONSTRAINED);
    assert_refused(&model.problem, (tw_minimize_options){.method = TW_METHOD_CG}, "constraints");
    assert_refused(&model.problem, (tw_minimize_options){.method = TW_METHOD_QR}, "qr");
    model.rows[0] = 3;
    assert_refused(&model.problem, (tw_minimize_options){0}, "hessian_pattern");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_set_of_callbacks_solves_any_kind_of_problem),
        cmocka_unit_test(no_method_leaves_the_bounds),
        cmocka_unit_test(an_undefined_point_only_shortens_the_step),
        cmocka_unit_test(a_stop_at_any_call_is_the_last_call),
        cmocka_unit_test(the_observer_sees_every_iterate_and_changes_nothing),
        cmocka_unit_test(the_observer_and_the_flag_end_a_run_with_its_best_point),
        cmocka_unit_test(a_saddle_is_left_unless_curvature_is_skipped),
        cmocka_unit_test(a_warm_start_saves_iterations),
        cmocka_unit_test(bad_problems_and_options_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
