/* Rounding off abs, min, max and norms. */
#include "formulas.h"

static void only_kinks_in_the_unknowns_count(void **state) {
    (void)state;
    const struct {
        const char *text;
        bool kinked;
    } cases[] = {
        {"abs(x)", true},
        {"min(x, 1)", true},
        {"sqrt(x^2 + 2*y^4)", true},
        {"(x*x)^0.75", true},
        {"sqrt(sum(i in 1..3, i*x[i]^2))", true},
        {"max(i in 1..3, x[i])", true},
        {"sqrt(x)", false},
        {"sqrt(1 + x^2)", false},
        {"sqrt(x^2 - y^2)", false},
        {"(x^2 + y^2)^2.5", false},
        {"sum(i in 1..3, abs(i - 2)*x)", false},
        {"var x; let unused = abs(x); minimize x", false},
    };
    for (int k = 0; k < COUNT_OF(cases); k++) {
        tw_formula *formula = parse(cases[k].text);
        assert_close(cases[k].text, tw_formula_problem(formula)->round_kinks != NULL, cases[k].kinked, 0);
        tw_formula_free(formula);
    }
}

static void a_width_is_what_its_argument_changes_by(void **state) {
    (void)state;
    const struct {
        const char *text;
        double value; /* on the kink, at 0, with lengths of 3e-6 and 4e-6, to within the 1% that the band
                         takes off */
    } cases[] = {
        {"abs(1000*x - y)", 3.004e-3},
        {"max(x, 2*y)", 5.5e-6},
        {"min(x, 2*y)", -5.5e-6},
        {"min(x^2, y^2)", 0}, /* never below 0, since its root may be taken */
        {"sqrt(x^2 + y^2)", 5e-6},
        {"abs(x*y)", 12e-12},
        {"abs(x^3) + 0*y", 3e-6}, /* no change to second order, so the shortest length */
        {"sum(i in 1..2, abs(i*x[i]))", 11e-6},
        {"sum(i in 1..2, sqrt((i*x[i])^2))", 11e-6},
        {"sum(i in 1..2, max(x[i], 0))", 3.5e-6},
    };
    for (int k = 0; k < COUNT_OF(cases); k++) {
        tw_formula *formula = parse(cases[k].text);
        const tw_problem *problem = tw_formula_problem(formula);
        for (int round = 0; round < 2; round++) {
            problem->round_kinks(problem->user, problem->start, (double[]){3e-6, 4e-6});
            assert_close(cases[k].text, snapshot_at(formula, problem->start).value, cases[k].value,
                         0.0101 * fabs(cases[k].value) + (cases[k].value == 0) * 2e-13);
        }
        problem->round_kinks(problem->user, problem->start, NULL);
        assert_close(cases[k].text, snapshot_at(formula, problem->start).value, 0, 0);
        tw_formula_free(formula);
    }
}

static void rounded_kinks_have_exact_derivatives(void **state) {
    (void)state;
    const char *const texts[] = {
        "abs(x - y)^1.5 + max(x, y^2, 0.1)*min(x*y, 0) + sqrt(x^2 + y^2)",
        "sqrt(min(x^2, y^2)) + abs(abs(x) - y)",
        ("var x[1..3]; minimize max(i in 1..3, abs(x[i] - x[1]*i)) + sum(i in 1..2, sqrt(x[i]^2 + "
         "x[i+1]^2))\n"
         "subject to [i in 1..3]: min(x[i], i*x[2]^2) <= 1"),
    };
    for (int k = 0; k < COUNT_OF(texts); k++) {
        tw_formula *formula = parse(texts[k]);
        const tw_problem *problem = tw_formula_problem(formula);
        problem->round_kinks(problem->user, problem->start, (double[]){0.3, 0.2, 0.4});
        assert_matches_differences(texts[k], formula, problem->start);
        assert_matches_differences(texts[k], formula, (double[]){0.1, -0.2, 0.05});
        tw_formula_free(formula);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_kinks_in_the_unknowns_count),
        cmocka_unit_test(a_width_is_what_its_argument_changes_by),
        cmocka_unit_test(rounded_kinks_have_exact_derivatives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
