/* What the statements and the options mean. */
#include "formulas.h"

#define TEXTS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define assert_numbers(found, ...)                                                                           \
    assert_memory_equal(found, ((const double[]){__VA_ARGS__}), sizeof((const double[]){__VA_ARGS__}))

static void expressions_have_their_values(void **state) {
    (void)state;
    const struct {
        const char *text;
        double value; /* at x = 3 */
    } cases[] = {
        {"-x^2", -9},
        {"2^-x", 0.125},
        {"2^x^2", 512},
        {"x**2", 9},
        {"x - 1 - 1", 1},
        {"18/x/2", 3},
        {"- -x + +1", 4},
        {"2*-x", -6},
        {"-2^2*x", -12},
        {"x*.5 + 5. + 1e1 + 2.5E-1", 16.75},
        {"x +\n 1", 4},
        {"x\n + 1 # one more", 4},
        {"x*12345678901234567890", 3 * 12345678901234567890.0},
        {"x*pi", 3 * M_PI},
        {"min(x, inf)", 3},
        {"max(1, x, 2, -x)", 3},
        {"x*0^0", 3},
        {"x + floor(2.5) + ceil(2.5) + mod(-1, 5)", 12},
        {"\u22122\u00d7x\u00a0\u00f7 4 + 0\u00b7\u03c0", -1.5},
        {"sum(i in 1..4, i*x)", 30},
        {"sum(i in 4..1, x) + x", 3},
        {"prod(i in 4..1, x)*x", 3},
        {"prod(i in 1..5, i)*x", 360},
        {"sum(i in -2..2, j in i..2, x)", 45},
        {"sum(i in 1..floor(5/2), x)", 6},
        {"sum(i in 1..0.1*30, x)", 9},
        {"max(i in 1..5, x - (i - 2)^2)", 3},
        {"sum(i in 1..3, min(j in i..3, j*x))", 18},
        {"sum(i in 1..3, prod(j in i+1..3, j)*x)", 30},
    };
    for (int k = 0; k < COUNT_OF(cases); k++) {
        assert_close(cases[k].text, snapshot_of(cases[k].text, (double[]){3}).value, cases[k].value, 0);
    }
}

static void a_file_is_read_as_people_save_it(void **state) {
    (void)state;
    const char text[] =
        "\xef\xbb\xbf# A can\r\n\r\nparam volume = 1000\r\n\tvar r = 5 in [0, inf] # radius\r\n"
        "var h = 10 in [0,\r\n inf]\r\nlet lid = pi*r^2\r\nmaximise -2*lid - # and the side\r\n\r\n"
        "  2*pi*r*h\r\nsubject to holds: lid*h ==\r\n volume";
    const scratch_file file = write_scratch(text, sizeof text - 1);
    tw_formula *formula = NULL;
    assert_int_equal(tw_formula_read(file.path, NULL, &formula, NULL), TW_OK);
    unlink(file.path);
    const tw_problem *problem = tw_formula_problem(formula);
    const snapshot at = snapshot_at(formula, problem->start);
    assert_true(problem->maximize && problem->quadratic && !problem->linear_constraints[0] &&
                !problem->round_kinks);
    assert_relative(at.value, -150 * M_PI, 1e-15);
    assert_relative(at.constraints[0], 250 * M_PI - 1000, 1e-15);
    assert_names(formula, TW_UNKNOWN, "r h ");
    assert_names(formula, TW_CONSTRAINT, "holds ");
    tw_formula_free(formula);
}

static void unknowns_have_their_names_starts_and_bounds(void **state) {
    (void)state;
    tw_formula *formula = parse("param top = [5, 6, 7]; let room[i in -1..1] = top[i + 2]/2\n"
                                "var x[i in -1..1] = 3*i in [-room[i], room[i]]\n"
                                "var none[1..0]; var \u03b8 in [2, 2]\n"
                                "var y[i in 1..3, j in i+1..3] = 10*i + j\n"
                                "var z[1..2] = [8, 9] in [[0, 1], inf]; minimize x[0]");
    const tw_problem *problem = tw_formula_problem(formula);
    assert_names(formula, TW_UNKNOWN, "x[-1] x[0] x[1] \u03b8 y[1,2] y[1,3] y[2,3] z[1] z[2] ");
    assert_numbers(problem->start, -2.5, 0, 3, 2, 12, 13, 23, 8, 9);
    assert_numbers(problem->lower, -2.5, -3, -3.5, 2, -INFINITY, -INFINITY, -INFINITY, 0, 1);
    assert_numbers(problem->upper, 2.5, 3, 3.5, 2, INFINITY);
    tw_formula_free(formula);
}

static void constraints_have_their_names_values_and_limits(void **state) {
    (void)state;
    tw_formula *formula = parse("param cap = [7, inf]; var x[i in 1..2] = i\n"
                                "subject to x[1] == 5\n"
                                "subject to under[i in 1..2]: x[i] <= cap[i]\n"
                                "subject to never[i in 2..1]: x[i + 9] <= 0\n"
                                "subject to 4 >= x[1]*x[2]\n"
                                "subject to [i in 1..2]: -i <= x[i]/2 <= i\n"
                                "subject to falling: 9 >= abs(x[2]) >= 8\n"
                                "subject to\n  1 <= 2");
    const tw_problem *problem = tw_formula_problem(formula);
    const snapshot at = snapshot_at(formula, problem->start);
    assert_names(formula, TW_CONSTRAINT, "c1 under[1] under[2] c4 c5[1] c5[2] falling c7 ");
    assert_numbers(at.constraints, -4, -6, 2, 2, 0.5, 1, 2, -1);
    assert_numbers(problem->constraint_lower, 0, -INFINITY, -INFINITY, 0, -1, -2, 8, -INFINITY);
    assert_numbers(problem->constraint_upper, 0, 0, INFINITY, INFINITY, 1, 2, 9, 0);
    assert_memory_equal(problem->linear_constraints, ((bool[]){1, 1, 1, 0, 1, 1, 0, 1}), 8 * sizeof(bool));
    assert_true(at.value == 0 && !problem->maximize);
    tw_formula_free(formula);
}

static void indexed_forms_match_their_unrolled_ones(void **state) {
    (void)state;
    const char *const pairs[][2] = {
        {"minimize log(sum(i in 1..3, exp(x[i])))", "minimize log(exp(x[1]) + exp(x[2]) + exp(x[3]))"},
        {"param a = [[1, 2, 3], [4, 5, 6]]; param b = [7, 8]\n"
         "minimize sum(i in 1..2, (sum(j in 1..3, a[i,j]*x[j]) - b[i])^2)",
         "minimize (x[1] + 2*x[2] + 3*x[3] - 7)^2 + (4*x[1] + 5*x[2] + 6*x[3] - 8)^2"},
        {"minimize prod(i in 1..3, x[i])", "minimize x[1]*x[2]*x[3]"},
        {"minimize sum(i in 1..3, j in i+1..3, x[i + 1]*x[j]^3)", "minimize x[2]^4 + x[2]*x[3]^3 + x[3]^4"},
        {"minimize sum(i in 1..3, x[i]*x[mod(i, 3) + 1]^2)",
         "minimize x[1]*x[2]^2 + x[2]*x[3]^2 + x[3]*x[1]^2"},
        {"minimize sum(i in 1..3, x[i]*x[4 - i])", "minimize 2*x[1]*x[3] + x[2]^2"},
        {"minimize sum(i in 1..2, (x[i] - sum(j in 1..3, x[j]^2))^2)",
         "let s = x[1]^2 + x[2]^2 + x[3]^2; minimize (x[1] - s)^2 + (x[2] - s)^2"},
        {"let k = x[1]*x[3]; let u[i in 1..2] = sin(k*i); let w[i in 1..2] = u[i]*u[3 - i]^2; subject to "
         "w[2] == k",
         "subject to sin(2*x[1]*x[3])*sin(x[1]*x[3])^2 == x[1]*x[3]"},
        {"let unused[i in 1..3] = log(x[i]); minimize max(i in 1..3, x[i]^2)", "minimize x[3]^2"},
    };
    for (int k = 0; k < COUNT_OF(pairs); k++) {
        snapshot at[2];
        for (int form = 0; form < 2; form++) {
            char text[512];
            snprintf(text, sizeof text, "var x[1..3] = [0.5, 0, -1.5]\n%s", pairs[k][form]);
            at[form] = snapshot_of(text, NULL);
        }
        assert_same(pairs[k][0], &at[0], &at[1]);
    }
}

static void polynomials_of_degree_two_are_recognised(void **state) {
    (void)state;
    const char *const texts[] = {"(x - 2*y)^2/3 - x*y",
                                 "sum(i in 1..3, exp(i)*x[i]*sum(j in 1..i, x[j]))",
                                 "prod(i in 1..2, x[i])",
                                 "x^2*y",
                                 "x/y",
                                 "x^2.5",
                                 "abs(x)",
                                 "prod(i in 1..3, x[i])",
                                 "sum(i in 1..2, x[i]^2)^2"};
    for (int k = 0; k < COUNT_OF(texts); k++) {
        tw_formula *formula = parse(texts[k]);
        assert_close(texts[k], tw_formula_problem(formula)->quadratic, k < 3, 0);
        tw_formula_free(formula);
    }
}

static void free_names_are_unknowns_in_order_of_appearance(void **state) {
    (void)state;
    tw_formula *formula = parse_with("k*(y - x)^2 + sum(i in 1..2, c[i]*w[i]) + w[1]",
                                     (tw_formula_options){.set = TEXTS("k=2,c=[3, 4]"),
                                                          .subject_to = TEXTS("x + z == 1", "low: y >= k"),
                                                          .start = TEXTS("w=7, y=pi/pi", "w[2]=-1"),
                                                          .bounds = TEXTS("x=2:inf,z=:-3")});
    const tw_problem *problem = tw_formula_problem(formula);
    assert_names(formula, TW_UNKNOWN, "y x w[1] w[2] z ");
    assert_names(formula, TW_CONSTRAINT, "c1 low ");
    assert_numbers(problem->start, 1, 2, 7, -1, -3);
    assert_true(snapshot_at(formula, problem->start).value == 26 && problem->quadratic);
    tw_formula_free(formula);
}

static void options_override_the_statements(void **state) {
    (void)state;
    tw_formula *formula =
        parse_with("param n = 2; param c = [1, 2]; param d[1..n] = [1, 1]; param half = n/2\n"
                   "var x[i in 1..n] = c[i] + d[i] in [half, 50]; var y[i in 1..2, 1..2] = 1\n"
                   "minimize x[n]",
                   (tw_formula_options){.set = TEXTS("n=9", "c=[10, 20, 30], n=3, d=2"),
                                        .start = TEXTS("y=5*i, y[2,1]=0"),
                                        .bounds = TEXTS("x[3]=:25")});
    const tw_problem *problem = tw_formula_problem(formula);
    assert_numbers(problem->start, 12, 22, 25, 5, 5, 0, 10);
    assert_numbers(problem->lower, 1.5, 1.5, 1.5);
    tw_formula_free(formula);
}

static void assert_explained(const char *text, const char *expected) {
    tw_formula *formula = parse(text);
    const tw_problem *problem = tw_formula_problem(formula);
    char found[TW_MESSAGE_SIZE];
    problem->explain(problem->user, problem->start, found);
    assert_string_equal(found, expected);
    tw_formula_free(formula);
}

static void a_fault_is_traced_to_its_source(void **state) {
    (void)state;
    assert_explained("var s = -1; minimize 1/(1 + exp(-999*s)) + 2*log(s)",
                     "log(s) is not a number at s = -1");
    assert_explained("var x; var y = 2; subject to 1 + y/(x*\n   y) <= 1",
                     "y/(x* y) is infinite at y = 2, x = 0");
    assert_explained("var x[i in 1..300] = 200 - i; minimize sum(i in 1..300, sqrt(x[i] + 0.5)^3)",
                     "sqrt(x[i] + 0.5) is not a number at x[201] = -1");
    assert_explained("var x[1..3] = 1; minimize log(sum(i in 1..3, x[i]) - 4)",
                     "log(sum(i in 1..3, x[i]) - 4) is not a number at sum(i in 1..3, x[i]) = 3");
    assert_explained("var x[1..3]; minimize sum(i in 1..3, x[i]*log(i - 2))", "log(i - 2) is not a number");
    assert_explained("var a; var b; minimize b^2 + sqrt(a)",
                     "a derivative of sqrt(a) is not finite at a = 0");
    assert_explained("var x[i in 1..3] = i/2; minimize sum(i in 1..2, asin(x[i]))",
                     "a derivative of asin(x[i]) is not finite at x[2] = 1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(expressions_have_their_values),
        cmocka_unit_test(a_file_is_read_as_people_save_it),
        cmocka_unit_test(unknowns_have_their_names_starts_and_bounds),
        cmocka_unit_test(constraints_have_their_names_values_and_limits),
        cmocka_unit_test(indexed_forms_match_their_unrolled_ones),
        cmocka_unit_test(polynomials_of_degree_two_are_recognised),
        cmocka_unit_test(free_names_are_unknowns_in_order_of_appearance),
        cmocka_unit_test(options_override_the_statements),
        cmocka_unit_test(a_fault_is_traced_to_its_source),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
