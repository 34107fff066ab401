/* Bad input gets one message, with its cause and its place. */
#include "formulas.h"

static tw_error refusal(const char *text, tw_formula_options options) {
    tw_formula *formula = NULL;
    tw_error error = {0};
    if (tw_formula_parse(text, &options, &formula, &error) != TW_ERROR_INPUT) {
        fail_msg("not refused: %.200s", text);
    }
    assert_null(formula);
    return error;
}

static void an_error_shows_its_line_with_a_caret(void **state) {
    (void)state;
    assert_string_equal(
        refusal("var speed\r\n\r\nminimize\t(1 \u2212 sped)^2 # x\r\n", (tw_formula_options){0}).message,
        "formula:3:15: sped is not declared; did you mean speed?\n"
        "  minimize (1 \u2212 sped)^2 # x\n"
        "                ^");
}

static void each_slip_is_named(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"", "1:1: expected a number"},
        {"(x - 1^2", "1:1: this bracket is not closed"},
        {"var x\nminimize (x + 1\nsubject to x >= 0", "2:10: this bracket is not closed"},
        {"x + 1)", "1:6: expected an operator"},
        {"x +", "1:4: expected a number, a name or \"(\", but the text ends"},
        {"2x + 1",
         "1:2: expected an operator or the end of the formula, but found \"x\"; a product needs its sign"},
        {"(x + 1)(x - 1)", "a product needs its sign"},
        {"x + x(1)", "x is not a function"},
        {"sqr(x)", "there is no function sqr; did you mean sqrt?"},
        {"ln(x)", "did you mean log?"},
        {"Sin(x)", "did you mean sin?"},
        {"sum(x, y)", "sum needs an index and its range"},
        {"log(x, 2)", "log takes one argument"},
        {"max(x)", "max takes two arguments or more"},
        {"floor(x)", "floor jumps"},
        {"x\u00b2", "(U+00B2) has no meaning here; write powers as x^2"},
        {"|x|", "write abs(x)"},
        {"x + \xff", "the byte 0xff is not text; save the problem as UTF-8\n  x +  \n"},
        {"x + 1e999", "this number is too large"},
        {"x + log(1 - 2)", "1:5: log(1 - 2) is not a number"},
        {"x^2 <= 1", "a constraint goes in --subject-to"},
        {"1 + 2", "there are no unknowns"},
        {"var x", "there is nothing to solve"},
        {"var x; minimze x", "did you mean minimize?"},
        {"var x; minimize x\n + 1", "2:2: a line cannot begin with an operator"},
        {"var x; minimize x; maximize x", "second objective"},
        {"var x; let x = 1", "x is already declared"},
        {"var pi", "pi is predefined"},
        {"var x >= 0", "bounds go in brackets, as in: var x in [0, inf]"},
        {"var x, y", "a var declares one name"},
        {"var x integer", "integer and binary unknowns are not supported"},
        {"var x in [2, 1]", "no number lies within the bounds of x, from 2 to 1"},
        {"var x[i in 1..3] = 1/(i - 2)", "the start of x[2] is not a finite number"},
        {"var x; var y in [x + 1, 9]", "a bound cannot depend on unknowns, and x + 1 does"},
        {"var x[1..2] = [1, 2, 3]", "this list has 3 numbers, where 2 are needed"},
        {"param c = [1 2]", "a comma is missing"},
        {"var x; subject to x = 1", "an equality is written with =="},
        {"var x; subject to x < 1", "a constraint takes <= or >="},
        {"var x; subject to 0 <= x >= 1", "LOW <= A <= HIGH"},
        {"var x; var y; subject to y <= x <= 1", "only A may depend on unknowns"},
        {"var x; subject to [i in 1..3]: i <= x <= 2", "limits at i = 3, from 3 to 2"},
        {"var x; subject to a: x <= 1; subject to a: x >= 0", "a is already declared"},
        {"var x; subject to x <= 1; subject to c1: x >= 0", "two constraints would be called c1"},
        {"var x; subject to c2: x <= 1; subject to x >= 0", "two constraints would be called c2"},
        {"var x[1..5]; minimize x", "x has elements, so it needs an index"},
        {"var x; minimize x[1]", "x is one number"},
        {"var x[1..5]; minimize x[1, 1]", "x takes 1 index, not 2"},
        {"var x[1..5]; minimize x[1.5]", "there is no x[1.5]: an index must be a whole number"},
        {"var x[1..5]; minimize x[x[1]]", "an index cannot depend on unknowns"},
        {"var x[1..5]; minimize sum(i in 1..5, x[i+1])",
         "there is no x[6] at i = 5: index 1 runs from 1 to 5"},
        {"var y[i in 1..3, 1..i]; minimize sum(i in 1..3, j in 1..3, y[i,j])",
         "no y[1,2] at i = 1, j = 2: index 2 runs from 1 to 1"},
        {"var x[0.5..3]", "a range needs whole numbers"},
        {"param n = 2.5; var x[1..n]", "a range needs whole numbers, and this is 1..2.5"},
        {"sum(i in 1..2, i in 1..2, x)", "i is already an index"},
        {"sum(i in 1..2, max(j in 2..i, x))", "this max is over an empty range"},
        {"var x[1..1e13]", "too large: the limit is 100000000"},
        {"sum(i in 1..1e5, j in 1..1e5, x)", "too large: the limit is 100000000"},
        {"var x[1..2e5]; subject to [i in 1..2e5]: x[i] <= sum(j in 1..2e5, x[j]*x[2e5 + 1 - j])",
         "make it an unknown"},
    };
    for (int k = 0; k < COUNT_OF(cases); k++) {
        assert_says(refusal(cases[k][0], (tw_formula_options){0}).message, cases[k][1]);
    }
}

static void a_bad_option_is_named(void **state) {
    (void)state;
    const char *text = "param size = 2; var x[1..size]; minimize x[1]";
    const char *const cases[][3] = {
        {"--start", "z=1", "--start:1:1: there is no unknown z"},
        {"--start", "size=1", "a param takes --set"},
        {"--start", "x[3]=1", "there is no x[3]"},
        {"--start", "x=1 x=2", "expected an operator or a comma"},
        {"--bounds", "x=1", "as in x=0:1"},
        {"--bounds", "x[2]=1:0", "the bounds of x[2]"},
        {"--set", "sise=1", "there is no param sise; did you mean size?"},
        {"--set", "x=1", "only a param can be set"},
        {"--set", "size=big", "--set:1:6: big is not declared"},
        {"--subject-to", "x[1] + y <= 1", "--subject-to:1:8: y is not declared"},
    };
    for (int k = 0; k < COUNT_OF(cases); k++) {
        const char *const list[] = {cases[k][1], NULL};
        const tw_formula_options options = {.start = strcmp(cases[k][0], "--start") == 0 ? list : NULL,
                                            .bounds = strcmp(cases[k][0], "--bounds") == 0 ? list : NULL,
                                            .set = strcmp(cases[k][0], "--set") == 0 ? list : NULL,
                                            .subject_to =
                                                strcmp(cases[k][0], "--subject-to") == 0 ? list : NULL};
        assert_says(refusal(text, options).message, cases[k][2]);
    }
    tw_formula *formula = NULL;
    assert_int_equal(tw_formula_read(TW_TEST_DATA "/none.opt", NULL, &formula, NULL), TW_ERROR_FILE);
    assert_int_equal(tw_formula_read(TW_TEST_DATA, NULL, &formula, NULL), TW_ERROR_FILE);
}

static void nesting_has_a_limit_and_length_has_none(void **state) {
    (void)state;
    const char *const repeated[] = {"(", "-", "x^", "sin(", "w[", "x+"};
    for (int k = 0; k < COUNT_OF(repeated); k++) {
        const size_t length = strlen(repeated[k]), count = 200000;
        char *text = zeros((int64_t)(count * length + 2), 1);
        for (size_t i = 0; i < count; i++) {
            memcpy(text + i * length, repeated[k], length);
        }
        text[count * length] = 'x';
        if (k + 1 < COUNT_OF(repeated)) {
            const tw_error error = refusal(text, (tw_formula_options){0});
            assert_says(error.message, "nested too deeply: the limit is 1000");
            assert_true(strlen(error.message) < 300);
        } else {
            assert_true(snapshot_of(text, (double[]){2}).gradient[0] == count + 1);
        }
        free(text);
    }
}

/* Whatever a slip of the hand makes of a good text is refused with a message, or can be evaluated. */
static void mangled_texts_are_refused_or_work(void **state) {
    (void)state;
    const char good[] = "param n = 3\nparam c = [[1, 2], [3, 1]]\nvar x[i in 0..n] = i/n in [-5, 5]\nvar t\n"
                        "let d[i in 1..n, j in 1..i] = abs(x[i] - t*x[j - 1])\n"
                        "minimize sum(i in 1..2, prod(j in 1..i, d[i,j]) + max(k in 1..2, x[c[i,k]])^2)\n"
                        "subject to r[i in 1..n]: 0 <= sqrt(x[i]^2 + t^2) <= i # \u00e9\n";
    const char pool[] = "0123nijxt+-*/^()[],.:=<\n ";
    dice from = {.seed = 1};
    int accepted = 0;
    for (int trial = 0; trial < 20000; trial++) {
        char text[sizeof good];
        memcpy(text, good, sizeof good);
        for (int64_t edits = roll_below(&from, 2); edits >= 0; edits--) {
            text[roll_below(&from, sizeof good - 1)] = pool[roll_below(&from, sizeof pool)];
        }
        tw_formula *formula = NULL;
        tw_error error;
        if (tw_formula_parse(text, NULL, &formula, &error) != TW_OK) {
            assert_says(error.message, "formula:");
        } else if (tw_formula_problem(formula)->size <= MOST &&
                   tw_formula_problem(formula)->constraint_count <= MOST) {
            accepted += snapshot_at(formula, tw_formula_problem(formula)->start).size > 0;
        }
        tw_formula_free(formula);
    }
    assert_true(accepted > 500);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_error_shows_its_line_with_a_caret),
        cmocka_unit_test(each_slip_is_named),
        cmocka_unit_test(a_bad_option_is_named),
        cmocka_unit_test(nesting_has_a_limit_and_length_has_none),
        cmocka_unit_test(mangled_texts_are_refused_or_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
