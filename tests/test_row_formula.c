/* Formulas over rows, against the same arithmetic written in C. */
#include "curve/row_formula.h"
#include "numerics.h"

enum {
    ROWS = 3
};

static const double T[ROWS] = {0.5, 2, NAN};
static const int16_t COUNTS[ROWS] = {3, -1, 7};

static int make_table(void **state) {
    tw_table *table = NULL;
    tw_table_create(ROWS, &table, NULL);
    tw_table_add_numbers(table, "time", T, NULL);
    tw_table_add_matrix(table, COUNTS, TW_INT16, TW_ROW_ORDER, 1, (const char *[]){"head count"}, NULL);
    tw_table_add_text(table, "kind", (const char *[]){"a", "b", "a"}, NULL);
    *state = table;
    return 0;
}

static int free_table(void **state) {
    tw_table_free(*state);
    return 0;
}

static tw_row_machine run(const tw_table *table, tw_row_source source, const double *parameters) {
    tw_row_formula *formula = NULL;
    tw_row_machine machine;
    source.name = "formula";
    assert_int_equal(tw_row_formula_create(table, &source, &formula, NULL), TW_OK);
    assert_int_equal(tw_row_machine_open(formula, &machine, NULL), TW_OK);
    tw_row_machine_set(&machine, parameters);
    tw_row_machine_run(&machine, (tw_row_block){.count = ROWS}, TW_ROW_CURVATURES);
    return machine;
}

static void finish(tw_row_machine machine) {
    tw_row_formula_free((tw_row_formula *)machine.formula);
    tw_row_machine_close(&machine);
}

static void a_curve_gives_its_sides_and_derivatives(void **state) {
    const tw_row_machine machine = run(
        *state, (tw_row_source){"2*`head count` ~ a*exp(-k*time)", .is_curve = true}, (double[]){3, 0.25});
    const tw_row_formula *formula = machine.formula;
    assert_string_equal(formula->left_text, "2*`head count`");
    assert_string_equal(formula->right_text, "a*exp(-k*time)");
    assert_int_equal(formula->column_count, 2);
    assert_string_equal(formula->parameters[1], "k");
    assert_int_equal(formula->curvature_count, 2);
    for (int i = 0; i < 2; i++) {
        const double decay = exp(-0.25 * T[i]);
        assert_true(tw_row_register(&machine, formula->left)[i] == 2 * COUNTS[i]);
        assert_true(fabs(tw_row_register(&machine, formula->value)[i] - 3 * decay) < 1e-15);
        assert_true(fabs(tw_row_register(&machine, formula->slopes[0])[i] - decay) < 1e-15);
        assert_true(fabs(tw_row_register(&machine, formula->slopes[1])[i] + 3 * T[i] * decay) < 2e-15);
    }
    assert_true(isnan(tw_row_register(&machine, formula->value)[2]));
    finish(machine);
}

static void comparisons_are_zero_or_one(void **state) {
    const char *text = "(time < 2) + 2*(time <= 2) + 4*(time > 0.5) + 8*(time >= 2) + 16*(time == 0.5)";
    const tw_row_machine machine = run(*state, (tw_row_source){.text = text}, NULL);
    const double *values = tw_row_register(&machine, machine.formula->value);
    assert_true(values[0] == 19 && values[1] == 14 && isnan(values[2]));
    finish(machine);
}

static void a_fault_is_traced_to_its_sub_expression(void **state) {
    const tw_row_machine machine = run(*state, (tw_row_source){.text = "1 + log(time - c)"}, (double[]){1});
    char text[TW_MESSAGE_SIZE];
    assert_false(tw_row_machine_explain(&machine, 1, TW_ROW_CURVATURES, text));
    assert_true(tw_row_machine_explain(&machine, 0, TW_ROW_VALUES, text));
    assert_string_equal(text, "log(time - c) is not a number at time = 0.5, c = 1");
    finish(machine);
}

static void bad_formulas_are_refused_with_their_cause(void **state) {
    static const char *const none[] = {NULL};
    const struct {
        tw_row_source source;
        const char *cause;
    } cases[] = {
        {{"log(tiem)", .parameters = none}, "did you mean 'time'"},
        {{"tme ~ a", .is_curve = true}, "did you mean 'time'"},
        {{"a*time", .is_curve = true}, "between its target and its model"},
        {{.text = "a*`head cuont`"}, "did you mean 'head count'"},
        {{.text = "a*`head"}, "second backquote"},
        {{.text = "a*kind"}, "holds text"},
        {{.text = "a[time]"}, "takes no index"},
        {{.text = "sum(i in 1..2, time)"}, "takes no range"},
        {{.text = "(time > c)"}, "a comparison jumps"},
    };
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        tw_row_source source = cases[k].source;
        source.name = "formula";
        tw_row_formula *formula = NULL;
        tw_error error;
        assert_int_equal(tw_row_formula_create(*state, &source, &formula, &error), TW_ERROR_INPUT);
        assert_non_null(strstr(error.message, cases[k].cause));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_curve_gives_its_sides_and_derivatives),
        cmocka_unit_test(comparisons_are_zero_or_one),
        cmocka_unit_test(a_fault_is_traced_to_its_sub_expression),
        cmocka_unit_test(bad_formulas_are_refused_with_their_cause),
    };
    return cmocka_run_group_tests(tests, make_table, free_table);
}
