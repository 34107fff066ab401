/* The flat graph of a formula, against the evaluator and against exact values. */
#include "formulas.h"

#include "expr/flat.h"

static const char PROBLEM[] =
    "param c = [0.3, 0.7, 1.1, 1.9]\n"
    "var x[i in 1..4] = c[i]/3\n"
    "var y = 0.4\n"
    "let unused = log(-y)\n"
    "let p[i in 1..4] = erf(x[i]/3) + log10(x[i] + y)\n"
    "minimize sum(i in 1..4, sum(j in i..4, p[i]*x[j]^c[i])) + prod(i in 1..4, 1 + x[i]) + max(i in 1..4, "
    "p[i])\n"
    "subject to [i in 1..3]: sqrt(x[i]^2 + x[i+1]^2) + min(abs(y), exp(x[i])) <= i\n"
    "subject to 0.1*(0.7*y^2.1)/3 + lgamma(y) == 1\n";

static void assert_holds(tw_interval range, double value, double expected) {
    assert_within(value, expected, 1e-12);
    assert_within(range.low, expected, 1e-10);
    assert_within(range.high, expected, 1e-10);
}

static void it_agrees_with_the_evaluator(void **state) {
    (void)state;
    tw_formula *formula = parse(PROBLEM);
    const tw_problem *problem = tw_formula_problem(formula);
    const snapshot at = snapshot_at(formula, problem->start);
    tw_flat *flat = tw_flatten(problem, (tw_flat_options){.order = TW_CURVATURES});
    tw_interval box[MOST], *ranges = zeros(flat->graph.count, sizeof *ranges);
    double *values = zeros(flat->graph.count, sizeof *values), hessian[MOST][MOST] = {0};
    for (int64_t j = 0; j < flat->size; j++) {
        box[j] = tw_exactly(problem->start[j]);
    }
    tw_enclose(flat, box, TW_CURVATURES, ranges);
    tw_flat_evaluate(flat, problem->start, TW_CURVATURES, values);
    assert_int_equal(tw_regularity_on(flat, &flat->stages[TW_VALUES], ranges), TW_SMOOTH);
    for (int64_t i = 0; i < flat->function_count; i++) {
        const tw_flat_function *own = &flat->functions[i];
        assert_holds(ranges[own->value], values[own->value], i ? at.constraints[i - 1] : at.value);
        for (const tw_flat_derivative *d = own->slopes; d < own->curvatures; d++) {
            assert_holds(ranges[d->node], values[d->node], (i ? at.jacobian[i - 1] : at.gradient)[d->by]);
        }
        for (const tw_flat_derivative *d = own->curvatures; d < own->curvatures + own->curvature_count; d++) {
            assert_holds(ranges[d->node], values[d->node], values[d->node]);
            hessian[d->by][d->and_by] += (i ? cos((double)i - 1) : 1) * values[d->node];
        }
    }
    for (int64_t j = 0; j < flat->size; j++) {
        assert_alike("hessian", hessian[j], at.hessian[j], j + 1, 1e-12);
    }
    free(values);
    free(ranges);
    tw_flat_free(flat);
    tw_formula_free(formula);
}

/* None of these slopes at 1 is a double, so a range of one number would be wrong. */
static void derivatives_are_not_rounded(void **state) {
    (void)state;
    static const char *const texts[] = {"x/3",      "0.1*(0.7*x)", "1e-20*x + x",
                                        "log10(x)", "erf(x - 1)",  "(3*x - 2)^0.1"};
    for (int k = 0; k < COUNT_OF(texts); k++) {
        tw_formula *formula = parse(texts[k]);
        tw_flat *flat = tw_flatten(tw_formula_problem(formula), (tw_flat_options){.order = TW_SLOPES});
        tw_interval ranges[64];
        tw_enclose(flat, &(tw_interval){1, 1}, TW_SLOPES, ranges);
        const double width = tw_width(ranges[flat->functions[0].slopes[0].node]);
        assert_true(width > 0 && width < 1e-13);
        tw_flat_free(flat);
        tw_formula_free(formula);
    }
}

static void a_large_formula_is_refused(void **state) {
    (void)state;
    tw_formula *formula = parse("var x[1..100]; minimize sum(i in 1..100, j in 1..100, x[i]*x[j])");
    assert_null(tw_flatten(tw_formula_problem(formula), (tw_flat_options){.most_nodes = 1000}));
    tw_formula_free(formula);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_agrees_with_the_evaluator),
        cmocka_unit_test(derivatives_are_not_rounded),
        cmocka_unit_test(a_large_formula_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
