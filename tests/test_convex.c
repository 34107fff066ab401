/* The cheap proof that a whole problem is convex. */
#include "formulas.h"

#include <thalweg/analyze.h>

typedef struct example {
    const char *text, *bounds, *constraints;
} example;

static void assert_verdicts(const example *examples, size_t count, bool expected) {
    for (const example *each = examples; each < examples + count; each++) {
        const tw_formula_options options = {.bounds = (const char *[]){each->bounds, NULL},
                                            .subject_to = (const char *[]){each->constraints, NULL}};
        tw_formula *formula = parse_with(each->text, options);
        const bool convex = tw_formula_is_convex(formula);
        tw_formula_free(formula);
        if (convex != expected) {
            fail_msg("%s is %s convex", each->text, convex ? "wrongly called" : "not proven");
        }
    }
}

static void convex_problems_are_proven(void **state) {
    (void)state;
    static const example examples[] = {
        {.text = "x^2/2 + 5*y^2/2", .constraints = "x + y >= 1"},
        {.text = "x^2 - 2*x*y + y^2"},
        {.text = "9*x^2 - 6*x*y + y^2 + exp(x)"},
        {.text = "(x + 2*y + 3*z)*(3*z + x + 2*y)"},
        {.text = "0.3*x^2 + 0.7*y^2 + 0.9*z^2 + 0.7*x*y + 0.9*y*z + 0.6*x*z"},
        {.text = "log(exp(x) + 2*exp(y - x) + 1) + log(1 + exp(-x))"},
        {.text = "sqrt(1 + x^2 + y^2) + (x^4 + y^4)^0.25 + abs(x - y) + max(x, y^2)"},
        {.text = "sqrt(x^2 + x*y + y^2 - x + 1)"},
        {.text = "2*x*log(x) + y*log(y/z) + (1 - x)*log(1 - x)", .bounds = "z=0:inf"},
        {.text = "(x^2 + y^2)/z + 1/(z*w)", .bounds = "z=0:inf,w=0:inf"},
        {.text = "-sqrt(x*y) - 3*x^0.25*y^0.75 - log(x*y)", .bounds = "x=0:inf,y=0:inf"},
        {.text = "-log(1 - x^2 - y^2) + 2^x - log(sigmoid(y))"},
        {.text = "sin(x) + y^3", .bounds = "x=3.3:6,y=0:1"},
        {.text = "maximize x + y", .constraints = "x^2 + x*y + y^2 <= 1, log(x) >= y"},
        {.text =
             "var x[1..3000] in [0, 1]\nminimize sum(i in 1..2999, i*(x[i+1] - x[i])^2 + x[i]*log(x[i]))"},
        {.text = "var x[1..3000]\nminimize sum(i in 1..3000, x[i]^2) - sum(i in 1..2999, x[i]*x[i+1])"},
        {.text = "var x[1..30]\nminimize sum(i in 1..30, j in 1..30, min(i, j)*x[i]*x[j])"},
        {.text = "var x[1..9]\nminimize sum(i in 1..9, exp(-i)*x[i]^4)"},
        {.text = "var x[1..9]\nminimize sum(i in 1..9, x[i]^2) + sum(i in 1..8, x[i]*x[i+1]/(i - 4.5)/2)"},
        {.text = "var x[1..9]; var y\nminimize max(i in 1..9, (x[i] - i)^2) + x[1]^2 + x[1]*y + y^2\n"
                 "subject to [i in 1..9]: sqrt(x[i]^2 + sin(i)*x[i]*y + y^2 + i) <= 9"},
        {.text = "var x[1..999]\nminimize sum(i in 1..999, x[i]*sum(j in 1..999, 0.5^abs(i - j)*x[j]))"},
        {.text = "var x[1..9]\nminimize log(sum(i in 1..9, exp(x[i]))) + max(i in 1..9, abs(x[i]))\n"
                 "subject to sqrt(sum(i in 1..9, (x[i] - i)^2)) <= 1"},
    };
    assert_verdicts(examples, sizeof examples / sizeof *examples, true);
}

static void others_are_not(void **state) {
    (void)state;
    static const example examples[] = {
        {.text = "100*(y - x^2)^2 + (1 - x)^2"},
        {.text = "x^2 - 2.0000000000000004*x*y + y^2"},
        {.text = "maximize x^2"},
        {.text = "1/x"},
        {.text = "1/x^2"},
        {.text = "-sqrt(x*y)"},
        {.text = "sqrt(x^2 - 1)"},
        {.text = "(x^2 - 1)^1.5"},
        {.text = "x^2/y"},
        {.text = "x*log(-x)"},
        {.text = "-x^0.5*y^0.75"},
        {.text = "log(exp(x) - 1)"},
        {.text = "x + y", .constraints = "x^2 + y^2 == 1"},
        {.text = "x + y", .constraints = "x^2 + y^2 >= 1"},
        {.text = "var x[1..9]\nminimize sum(i in 1..9, (i - 2)*x[i]^2)"},
        {.text = "var x[i in 1..9] in [i - 2, 9]\nminimize sum(i in 1..9, x[i]^3)"},
        {.text = "var x[1..9]; var y\nminimize y\nsubject to [i in 1..9]: x[i]^2 + i*x[i]*y/4.4 + y^2 <= 1"},
        {.text = "var x[1..9]; var y\nminimize sum(i in 1..9, sqrt(x[i]^2 + y^2 + x[i]*y + 8 - i))"},
        {.text = "var x[1..9]\nminimize sum(i in 1..9, x[i]^2) + sum(i in 1..8, x[i]*x[i+1]/(i - 4.9))"},
        {.text = "var x[1..9]\nminimize max(i in 1..1, x[i]*x[i+1]) + x[1]^2"},
        {.text = "var u[1..9]; var v[1..5]\nminimize sum(i in 1..9, j in 1..5, (u[i]*v[j] - i)^2)"},
        {.text = "var x[1..4] in [0, 1]\nmaximize prod(i in 1..4, x[i])^0.5"},
    };
    assert_verdicts(examples, sizeof examples / sizeof *examples, false);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(convex_problems_are_proven),
                                       cmocka_unit_test(others_are_not)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
