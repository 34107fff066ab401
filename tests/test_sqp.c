/* SQP and the check of a plain minimum, against the KKT conditions and against exact second derivatives. */
#include "linalg/vectors.h"
#include "numerics.h"
#include "sqp/qp.h"

#include <stdio.h>
#include <thalweg/thalweg.h>

enum {
    MOST_SIZE = 8,
    TRIALS = 2000,
    /* Sets of these say which first derivatives a problem comes with. */
    GRADIENT = 1,
    JACOBIAN = 2,
    SETS = 4
};

/* Limits around a point that meets them all: equalities, ranges and one-sided ones, some of them repeats. */
static void draw_program(tw_qp *qp, dice *from) {
    double inside[MOST_SIZE];
    for (int64_t j = 0; j < qp->size; j++) {
        inside[j] = roll(from);
        qp->slope[j] = 5 * roll(from);
    }
    for (int64_t k = 0; k < qp->count; k++) {
        double *normal = qp->normals + k * qp->size;
        const bool repeats = k > 0 && roll_below(from, 5) == 0;
        for (int64_t j = 0; j < qp->size; j++) {
            normal[j] = repeats ? -3 * normal[j - qp->size] : roll(from);
        }
        const double value = tw_dot(qp->size, normal, inside);
        const int64_t kind = repeats ? 1 + roll_below(from, 5) : roll_below(from, 6);
        const bool equality = kind == 0 && k < qp->size;
        qp->lower[k] = kind == 1 ? -INFINITY : value - !equality * fabs(roll(from));
        qp->upper[k] = kind == 2 ? INFINITY : value + !equality * fabs(roll(from));
    }
}

static void assert_optimal(const tw_qp *qp) {
    double residual[MOST_SIZE];
    tw_copy(qp->size, qp->u, residual);
    tw_add_multiple(qp->size, 1, qp->slope, residual);
    for (int64_t k = 0; k < qp->count; k++) {
        const double *normal = qp->normals + k * qp->size;
        const double value = tw_dot(qp->size, normal, qp->u), multiplier = qp->multipliers[k];
        assert_true(value >= qp->lower[k] - 1e-9 && value <= qp->upper[k] + 1e-9);
        if (multiplier != 0) {
            assert_within(value, multiplier > 0 ? qp->upper[k] : qp->lower[k], 1e-9);
        }
        tw_add_multiple(qp->size, multiplier, normal, residual);
    }
    assert_true(tw_norm(qp->size, residual) <= 1e-9);
}

/* The second program of each shape starts from the first one's active limits. */
static void quadratic_programs_meet_the_kkt_conditions(void **state) {
    (void)state;
    dice from = {.seed = 1};
    for (int trial = 0; trial < 1000; trial++) {
        tw_workspace workspace = {0};
        tw_qp qp;
        assert_true(tw_qp_open(&qp, 1 + trial % MOST_SIZE, 2 + roll_below(&from, 20), &workspace));
        for (int round = 0; round < 2; round++) {
            draw_program(&qp, &from);
            assert_true(tw_qp_solve(&qp));
            assert_optimal(&qp);
        }
        tw_copy(qp.size, qp.normals, qp.normals + qp.size);
        qp.lower[0] = qp.upper[0] = 0;
        qp.lower[1] = qp.upper[1] = 1;
        assert_false(tw_qp_solve(&qp));
        tw_workspace_free(&workspace);
    }
}

static tw_formula *parsed(const char *text) {
    tw_formula *formula = NULL;
    tw_error error;
    if (tw_formula_parse(text, &(tw_formula_options){.threads = 1}, &formula, &error) != TW_OK) {
        fail_msg("%s: %s", text, error.message);
    }
    return formula;
}

/* As callbacks would give it. */
static tw_problem opaque(const tw_formula *formula, int given) {
    tw_problem problem = *tw_formula_problem(formula);
    problem.gradient = given & GRADIENT ? problem.gradient : NULL;
    problem.jacobian = given & JACOBIAN ? problem.jacobian : NULL;
    problem.hessian = NULL;
    problem.hessian_product = NULL;
    problem.round_kinks = NULL;
    problem.linear_constraints = NULL;
    problem.quadratic = false;
    return problem;
}

static tw_minimize_result solved(const tw_problem *problem, tw_minimize_options options) {
    tw_minimize_result result;
    assert_int_equal(tw_minimize(problem, &options, &result, NULL), TW_OK);
    return result;
}

static const char *const REGULAR[] = {
    "var x = -1.2; var y = 1; minimize 100*(y - x^2)^2 + (1 - x)^2; subject to x^2 + y^2 <= 1",
    "var x = -1.2 in [-2, 0.5]; var y = 1; minimize 100*(y - x^2)^2 + (1 - x)^2",
    "var a = 1 in [1, 5]; var b = 5 in [1, 5]; var c = 5 in [1, 5]; var d = 1 in [1, 5]\n"
    "minimize a*d*(a + b + c) + c; subject to a*b*c*d >= 25; subject to a^2 + b^2 + c^2 + d^2 == 40",
    "var r = 1 in [0.1, 50]; var h = 1 in [0.1, 50]; minimize r*(r + h); subject to pi*r^2*h == 330",
    "var x = 1 in [0, 9]; var y = 1 in [0, 9]; maximize 3*x + 2*y; subject to x + y <= 4; subject to x <= "
    "2.5",
    "var x = 3e4; var y = 2e-4; var z = 2 in [2, 2]; maximize 1e9*(log(x) + z*log(y))\n"
    "subject to 1 <= x/1e4 + 1e4*y <= 3",
};

/* With first derivatives the polished point is right to rounding, and without them to the differences' error.
 */
static void assert_agrees(const tw_problem *problem, const tw_minimize_result *exact, double error) {
    tw_minimize_result result = solved(problem, (tw_minimize_options){0});
    assert_int_equal(result.method, TW_METHOD_SQP);
    assert_int_equal(result.status, TW_CONVERGED);
    assert_int_equal(result.point, TW_POINT_MINIMUM);
    for (int64_t j = 0; j < problem->size; j++) {
        assert_relative(result.x[j], exact->x[j], error);
    }
    for (int64_t i = 0; i < problem->constraint_count; i++) {
        assert_relative(result.constraints[i].multiplier, exact->constraints[i].multiplier, 100 * error);
    }
    const int64_t each_gradient = problem->gradient ? 1 : 1 + problem->size;
    assert_true(result.evaluations <= each_gradient * (3 * result.iterations / 2 + 8));
    tw_minimize_result_free(&result);
}

static void agrees_with_exact_derivatives_in_few_calls(void **state) {
    (void)state;
    for (size_t k = 0; k < sizeof REGULAR / sizeof *REGULAR; k++) {
        tw_formula *formula = parsed(REGULAR[k]);
        tw_minimize_result exact = solved(tw_formula_problem(formula), (tw_minimize_options){0});
        for (int given = 0; given < SETS; given++) {
            const tw_problem problem = opaque(formula, given);
            assert_agrees(&problem, &exact, given == GRADIENT + JACOBIAN ? 1e-12 : 1e-8);
        }
        tw_minimize_result named =
            solved(tw_formula_problem(formula), (tw_minimize_options){.method = TW_METHOD_SQP});
        assert_relative(named.objective, exact.objective, 1e-13);
        tw_minimize_result_free(&named);
        tw_minimize_result_free(&exact);
        tw_formula_free(formula);
    }
}

/* Each leads to a critical point with the value 0, which one-sided or partial curvature takes for a minimum.
 */
static void no_false_minimum_is_confirmed(void **state) {
    (void)state;
    static const char *const texts[] = {
        "var x = 0 in [-1, 1]; var y = 1; minimize x^3 + y^2",
        "var x = 1e-9 in [-1, 1]; var y = 1; minimize x*abs(x) + y^2",
        "var x = 0.5 in [-1, 1]; var y = 1; minimize max(x, 0)^2 - min(x, 0)^2 + y^2",
        "var x = 0 in [0, 1]; var y = 1; minimize 1e-12*x - x^2 + y^2",
        "var x = 0 in [-1, 0]; var y = 1; minimize -max(x, x^2) + y^2",
        "var x = 0; var y = 1; minimize y^2 - x^2; subject to 0 <= x <= 1",
        "var x = 0 in [-1, 1]; var y = 1; minimize y + x^2/2; subject to y >= -x^2",
        "var x = 0 in [-1, 1]; var y = 1; minimize y + x^2 + x^3; subject to y + y^3 + x^2 == 0",
        "var x = 0 in [-1, 1]; var y = 1; minimize y*x^2 - x^4; subject to sinh(y) == 0",
        "var x = 1; var y = 0 in [-1, 1]; minimize x^2 - y; subject to x*y == 0",
    };
    for (size_t k = 0; k < sizeof texts / sizeof *texts; k++) {
        tw_formula *formula = parsed(texts[k]);
        for (int given = 0; given < SETS; given++) {
            const tw_problem problem = opaque(formula, given);
            tw_minimize_result result = solved(&problem, (tw_minimize_options){0});
            if (result.point == TW_POINT_MINIMUM && result.objective > -1e-6) {
                fail_msg("%s, with the set %d: a minimum of %g", texts[k], given, result.objective);
            }
            tw_minimize_result_free(&result);
        }
        tw_formula_free(formula);
    }
}

/* A few terms with small whole coefficients, so that slopes and curvatures often vanish exactly. */
static int draw_polynomial(dice *from, int least_degree, char *text) {
    int length = sprintf(text, "0");
    for (int64_t terms = 2 + roll_below(from, 4); terms > 0; terms--) {
        length += sprintf(text + length, " + %d", (int)roll_below(from, 5) - 1);
        for (int64_t degree = least_degree + roll_below(from, 3); degree > 0; degree--) {
            length += sprintf(text + length, "*%c", "xyz"[roll_below(from, 3)]);
        }
    }
    return length;
}

static void draw_problem(dice *from, char *text) {
    for (int j = 0; j < 3; j++) {
        text += sprintf(text, "var %c = %g in [%d, 1]\n", "xyz"[j], 0.3 * (double)roll_below(from, 3),
                        -(roll_below(from, 3) > 0));
    }
    text += sprintf(text, "minimize x^2 + y^2 + z^4 + ");
    text += draw_polynomial(from, 1 + (int)roll_below(from, 2), text);
    for (int64_t count = roll_below(from, 3); count > 0; count--) {
        text += sprintf(text, "\nsubject to %c + ", "xyz"[count]);
        text += draw_polynomial(from, 1, text);
        text += sprintf(text, roll_below(from, 2) ? " == 0" : " >= 0");
    }
}

/* Exact derivatives, which go on from each point that is called a minimum, must find nothing lower. */
static void random_minima_stand(void **state) {
    (void)state;
    dice from = {.seed = 3};
    int minima = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        char text[1024];
        draw_problem(&from, text);
        tw_formula *formula = parsed(text);
        const tw_problem problem = opaque(formula, trial % SETS);
        tw_minimize_result result = solved(&problem, (tw_minimize_options){.max_iterations = 100});
        if (result.point == TW_POINT_MINIMUM) {
            tw_minimize_result exact =
                solved(tw_formula_problem(formula), (tw_minimize_options){.warm_start = &result});
            if (exact.objective < result.objective - 1e-8) {
                fail_msg("%s\nwith the set %d: %g, and then %g", text, trial % SETS, result.objective,
                         exact.objective);
            }
            minima++;
            tw_minimize_result_free(&exact);
        }
        tw_minimize_result_free(&result);
        tw_formula_free(formula);
    }
    assert_true(minima > TRIALS / 3);
}

static tw_reply misleading_slope(void *user, const double *x, double *value, double *gradient) {
    (void)user;
    *value = x[0];
    gradient[0] = -1;
    return TW_GO_ON;
}

static void a_wrong_slope_does_not_make_a_bound_the_answer(void **state) {
    (void)state;
    const double zero = 0, one = 1;
    const tw_problem problem = {1, &one, &zero, &one, .gradient = misleading_slope};
    tw_minimize_result result = solved(&problem, (tw_minimize_options){0});
    assert_int_not_equal(result.status, TW_CONVERGED);
    tw_minimize_result_free(&result);
}

/* A bowl around (1, 2), whose second slope is off by what `user` points to. */
static tw_reply biased_slope(void *user, const double *x, double *value, double *slopes) {
    *value = (x[0] - 1) * (x[0] - 1) + (x[1] - 2) * (x[1] - 2);
    slopes[0] = 2 * (x[0] - 1);
    slopes[1] = 2 * (x[1] - 2) + *(const double *)user;
    return TW_GO_ON;
}

static void a_wrong_slope_is_named_where_it_vanishes(void **state) {
    (void)state;
    const tw_method methods[] = {TW_METHOD_AUTO, TW_METHOD_BFGS, TW_METHOD_LBFGS, TW_METHOD_INTERIOR};
    double biases[] = {0, 0.5, 1e-3};
    for (size_t k = 0; k < 3 * sizeof methods / sizeof *methods; k++) {
        const tw_problem problem = {2, .user = &biases[k % 3], .gradient = biased_slope};
        tw_minimize_result result = solved(&problem, (tw_minimize_options){.method = methods[k / 3]});
        assert_int_equal(result.status, k % 3 == 0 ? TW_CONVERGED : TW_STALLED);
        assert_true(k % 3 == 0 || strstr(result.reason, "derivative"));
        tw_minimize_result_free(&result);
    }
}

static void the_point_is_polished_without_the_curvature_test(void **state) {
    (void)state;
    tw_formula *formula = parsed(REGULAR[1]);
    const tw_problem problem = opaque(formula, GRADIENT);
    tw_minimize_result result =
        solved(&problem, (tw_minimize_options){TW_METHOD_SQP, .skip_curvature = true});
    assert_int_equal(result.point, TW_POINT_UNCHECKED);
    assert_relative(result.x[1], 0.25, 1e-12);
    tw_minimize_result_free(&result);
    tw_formula_free(formula);
}

static void a_sturdier_method_takes_over(void **state) {
    (void)state;
    static const struct {
        const char *text;
        tw_status status;
    } examples[] = {
        {"var x; var y; minimize x^2 + y^2; subject to x*y == 1", TW_CONVERGED},
        {"var x; var y; minimize x; subject to x + y >= 2; subject to x + y <= 1", TW_INFEASIBLE},
        {"var x; var y; minimize x + y; subject to x - y == 1", TW_NO_MINIMUM},
    };
    for (size_t k = 0; k < sizeof examples / sizeof *examples; k++) {
        tw_formula *formula = parsed(examples[k].text);
        const tw_problem problem = opaque(formula, GRADIENT + JACOBIAN);
        tw_minimize_result result = solved(&problem, (tw_minimize_options){0});
        assert_int_equal(result.status, examples[k].status);
        assert_int_equal(result.method, TW_METHOD_INTERIOR);
        tw_minimize_result_free(&result);
        tw_formula_free(formula);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quadratic_programs_meet_the_kkt_conditions),
        cmocka_unit_test(agrees_with_exact_derivatives_in_few_calls),
        cmocka_unit_test(no_false_minimum_is_confirmed),
        cmocka_unit_test(random_minima_stand),
        cmocka_unit_test(a_wrong_slope_does_not_make_a_bound_the_answer),
        cmocka_unit_test(a_wrong_slope_is_named_where_it_vanishes),
        cmocka_unit_test(the_point_is_polished_without_the_curvature_test),
        cmocka_unit_test(a_sturdier_method_takes_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
