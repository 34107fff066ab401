/* The global search: known minima, each way of ending, and random formulas against sampling. */
#include "formulas.h"

#include <thalweg/global.h>

enum {
    PROBLEMS = 300,
    SAMPLES = 1500
};

static tw_global_result search_with(const char *text, tw_global_options options) {
    tw_formula *formula = parse(text);
    tw_global_result result;
    tw_error error;
    if (tw_minimize_globally(formula, &options, &result, &error) != TW_OK) {
        fail_msg("%s: %s", text, error.message);
    }
    tw_formula_free(formula);
    return result;
}

static tw_global_result search(const char *text) {
    return search_with(text, (tw_global_options){.minimize.threads = 1});
}

static void known_minima_are_proven(void **state) {
    (void)state;
    static const struct {
        const char *text;
        double optimum;
    } cases[] = {
        {"var x = 1; minimize 3*x^4 + 4*x^3 - 12*x^2", -32},
        {"(4 - 2.1*x^2 + x^4/3)*x^2 + x*y + (4*y^2 - 4)*y^2", -1.0316284534898774},
        {"x^4 + y^4 - 4*x*y", -2},
        {"var x = 3 in [-4, 4]; var y in [-4, 4]; minimize sqrt(abs(x - 1)) + cos(y)*abs(x + 2)/30", -0.1},
        {"var x[1..700] in [-9, 9]; minimize sum(i in 1..700, exp(x[i])); subject to sum(i in 1..700, x[i]) "
         "== 0",
         700},
        {"var x in [-1, 2]; var y in [-3, 1]; maximize x^2 + y^2", 13},
        {"var x = 3; var y = 3; minimize min((x - 3)^2 + 1, abs(x + 2)) + abs(y - x)", 0},
        {"var x = 1; var y = 1; minimize x*y; subject to x^2 + y^2 == 2", -1},
        {"var x in [-9, 9]; minimize sqrt(1 - x^2)*x", -0.5},
        {"var x[1..40] = 1 in [-3, 3]; minimize 7 + sum(i in 1..40, 3*x[i]^4 + 4*x[i]^3 - 12*x[i]^2)",
         7 - 40 * 32},
        {"var x[1..9] = 1 in [-3, 3]; minimize 1e6*(288 + sum(i in 1..9, 3*x[i]^4 + 4*x[i]^3 - 12*x[i]^2))",
         0},
        {"var x[1..4] in [-2, 3]; minimize -x[1]^2 + x[3]*x[4]; subject to x[1] + x[2] == 0; subject to x[3] "
         "== x[4] + 1",
         -4.25},
        {"var x[1..6] = 0.1 in [0, 1]; minimize -sum(i in 1..6, i*x[i]^2); subject to sum(i in 1..6, x[i]) "
         "<= 1.5",
         -7.25},
        {"var x = 2 in [0, 3]; minimize x*log(x) - x^2/9 + 2*x/9 - x", -8.0 / 9},
    };
    for (int k = 0; k < COUNT_OF(cases); k++) {
        tw_global_result result = search(cases[k].text);
        if (!result.proven) {
            fail_msg("%s: %s", cases[k].text, result.best.reason);
        }
        const double sign = strstr(cases[k].text, "maximize") ? -1 : 1,
                     gap = TW_GLOBAL_GAP * fmax(1, fabs(cases[k].optimum));
        assert_within(result.best.objective, cases[k].optimum, gap);
        assert_within(sign * result.bound, sign * cases[k].optimum - gap / 2, gap / 2);
        tw_global_result_free(&result);
    }
}

static void infeasibility_is_proven(void **state) {
    (void)state;
    tw_global_result result =
        search("var x; var y; minimize x; subject to x^2 + y^2 <= 1; subject to x*y >= 0.51");
    assert_int_equal(result.best.status, TW_INFEASIBLE);
    assert_true(result.best.conflict_is_global && !result.proven && result.bound == INFINITY);
    tw_global_result_free(&result);
}

static void no_minimum_is_not_hidden_by_a_local_one(void **state) {
    (void)state;
    static const char *const texts[] = {"var x = 1; minimize x^3 - 3*x",
                                        "var x = 1; minimize (x^2 + 0.5)*exp(-x^2)",
                                        "var x = 1 in [-1, 2]; minimize x^2 + 1/x"};
    for (int k = 0; k < COUNT_OF(texts); k++) {
        tw_global_result result = search(texts[k]);
        assert_false(result.proven && result.best.objective > TW_GLOBAL_GAP);
        assert_true(result.bound <= 0);
        tw_global_result_free(&result);
    }
}

/* The last two terms cancel, but hide the growth of the rest. */
static void without_bounds_the_distinct_minima_are_listed(void **state) {
    (void)state;
    tw_global_result result =
        search("(4 - 2.1*x^2 + x^4/3)*x^2 + x*y + (4*y^2 - 4)*y^2 + (sinh(x) - sinh(x))");
    assert_int_equal(result.best.status, TW_CONVERGED);
    assert_int_equal(result.minimum_count, 6);
    assert_true(result.minima[0].x[0] * result.minima[1].x[0] < 0);
    for (int k = 0; k < 6; k += 2) { /* the function is even */
        assert_within(result.minima[k].objective, result.minima[k + 1].objective, 1e-12);
    }
    assert_within(result.best.objective, result.minima[0].objective, 1e-12);
    tw_global_result_free(&result);
}

static const char CLUSTER[] = "var x[i in 1..5] = i in [-6, 6]; var y[i in 1..5] = mod(i, 2) in [-6, 6]\n"
                              "let r[i in 1..4, j in i+1..5] = (x[i] - x[j])^2 + (y[i] - y[j])^2\n"
                              "minimize sum(i in 1..4, j in i+1..5, r[i,j]^-6 - 2*r[i,j]^-3)";

static void a_limit_leaves_a_gap_that_threads_do_not_change(void **state) {
    (void)state;
    tw_global_result one = search_with(CLUSTER, (tw_global_options){.minimize.threads = 1, .max_boxes = 600});
    tw_global_result three =
        search_with(CLUSTER, (tw_global_options){.minimize.threads = 3, .max_boxes = 600});
    assert_int_equal(one.best.status, TW_LIMIT);
    assert_true(one.checked && !one.proven && one.bound < one.best.objective);
    assert_true(one.bound == three.bound && one.boxes == three.boxes && one.descents == three.descents);
    assert_memory_equal(one.best.x, three.best.x, 10 * sizeof(double));
    tw_global_result_free(&one);
    tw_global_result_free(&three);
}

static void cancel_at_once(void *user, const char *stage, double fraction) {
    (void)stage, (void)fraction;
    *(volatile sig_atomic_t *)user = 1;
}

static void the_cancel_flag_leaves_the_best_point(void **state) {
    (void)state;
    sig_atomic_t flag = 0;
    tw_global_result result =
        search_with(CLUSTER, (tw_global_options){{.cancel = &flag, .user = &flag}, 0, cancel_at_once});
    assert_int_equal(result.best.status, TW_INTERRUPTED);
    assert_true(result.checked && result.best.objective < 0);
    tw_global_result_free(&result);
}

// NOLINTNEXTLINE(misc-no-recursion)
static void write_expression(FILE *out, dice *from, int height) {
    static const char *const forms[] = {
        "(@ + @)",         "(@ - @)",    "(@ + @)",   "(@ - @)",   "(@*@)",    "(@*@)",     "(@/@)",
        "@/(0.1 + (@)^2)", "(@)^2",      "(@)^3",     "(@)^4",     "(@)^-2",   "(@)^1.5",   "(@)^0.3",
        "2^(@)",           "abs(@)^(@)", "sqrt(@)",   "exp(@)",    "expm1(@)", "log(@)",    "log1p(@)",
        "log10(@)",        "sin(3*@)",   "cos(5*@)",  "tan(@)",    "asin(@)",  "acos(@)",   "atan(@)",
        "atan2(@, @)",     "sinh(@)",    "cosh(@)",   "tanh(@)",   "erf(@)",   "lgamma(@)", "sigmoid(@)",
        "softplus(@)",     "abs(@)",     "min(@, @)", "max(@, @)", "(-@)",     "(@/3)",     "(x*log(x))"};
    if (height == 0) {
        const int64_t kind = roll_below(from, 3);
        const double number = 2 * roll(from);
        fprintf(out, kind == 0 ? "%c" : (kind == 1 ? "(%c + %.2f)" : "(%c*%.2f)"), "xyz"[roll_below(from, 3)],
                number);
        return;
    }
    for (const char *at = forms[roll_below(from, COUNT_OF(forms))]; *at; at++) {
        if (*at == '@') {
            write_expression(out, from, (int)roll_below(from, height));
        } else {
            fputc(*at, out);
        }
    }
}

static char *write_problem(dice *from) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    for (int j = 0; j < 3; j++) {
        const double low = round(4 * roll(from) - 2) / 2,
                     high = low + 0.5 * (double)(1 + roll_below(from, 8));
        const int64_t ends = roll_below(from, 16);
        fprintf(out, "var %c = %g in [%g, %g]\n", "xyz"[j], (2 * low + high) / 3,
                ends == 0 || ends == 1 ? -INFINITY : low, ends == 1 || ends == 2 ? INFINITY : high);
    }
    fputs(roll(from) < 0 ? "minimize 0" : "maximize 1", out);
    for (int term = 0; term < 3; term++) {
        fputs(roll(from) < 0 ? " + " : " - ", out);
        write_expression(out, from, 3);
    }
    for (int64_t count = roll_below(from, 3); count > 0; count--) {
        fputs("\nsubject to ", out);
        write_expression(out, from, 2);
        fputs(" <= ", out);
        write_expression(out, from, 1);
    }
    fclose(out);
    return text;
}

/* A third of the coordinates are next to a bound, where minima like to be. */
static void assert_no_sample_is_better(const char *text, const tw_problem *problem, double bound,
                                       dice *from) {
    const double sign = problem->maximize ? -1 : 1;
    for (int sample = 0; sample < SAMPLES; sample++) {
        double x[3], value = NAN, constraints[2] = {-1, -1};
        for (int j = 0; j < 3; j++) {
            const double share = fmin(fmax(0.5 + 0.75 * roll(from), 1e-7 * (j + 1)), 1 - 1e-7 * (j + 1));
            const double reach = 5 + exp2(4 * roll(from));
            const double low = fmax(problem->lower[j], -reach), high = fmin(problem->upper[j], reach);
            x[j] = low + share * (high - low);
        }
        problem->value(problem->user, x, &value);
        if (problem->constraint_count > 0) {
            problem->constraints(problem->user, x, constraints);
        }
        const bool met = constraints[0] < -1e-9 && constraints[1] < -1e-9;
        if (met && isfinite(value) && sign * value + 1e-9 * fmax(1, fabs(value)) < sign * bound) {
            fail_msg("%s\nis %.17g at %.17g, %.17g, %.17g, beyond the bound %.17g", text, value, x[0], x[1],
                     x[2], bound);
        }
    }
}

static void no_sample_contradicts_a_bound(void **state) {
    (void)state;
    int proven = 0;
    for (uint64_t seed = 0; seed < PROBLEMS; seed++) {
        dice from = {.seed = seed};
        char *text = write_problem(&from);
        tw_formula *formula = parse(text);
        /* With one iteration the descents find little, so a minimum that is wrongly cut off stays lost. */
        const tw_global_options options = {{.threads = 1, .max_iterations = seed % 2 ? 1 : 40},
                                           .max_boxes = 200};
        tw_global_result result;
        if (tw_minimize_globally(formula, &options, &result, NULL) == TW_OK) {
            assert_no_sample_is_better(text, tw_formula_problem(formula), result.bound, &from);
            proven += result.proven;
        }
        tw_global_result_free(&result);
        tw_formula_free(formula);
        free(text);
    }
    assert_true(proven > PROBLEMS / 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_minima_are_proven),
        cmocka_unit_test(infeasibility_is_proven),
        cmocka_unit_test(no_minimum_is_not_hidden_by_a_local_one),
        cmocka_unit_test(without_bounds_the_distinct_minima_are_listed),
        cmocka_unit_test(a_limit_leaves_a_gap_that_threads_do_not_change),
        cmocka_unit_test(the_cancel_flag_leaves_the_best_point),
        cmocka_unit_test(no_sample_contradicts_a_bound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
