/* Each operator's value and derivatives, outside loops and in the vector code of every instruction set. */
#include "formulas.h"

#include "kernels/operators.h"

static const char *const instruction_sets[] = {"baseline", "avx2", "avx512"};

/* A function of u and v, at a point, with its value and its first two derivatives by u. */
typedef struct known {
    const char *formula;
    double u, v;
    double value, slope, curvature;
} known;

/* The same function in a loop. Its second turn has unknowns of its own, which start at the same point. */
static tw_formula *parse_in_loop(const known *own, const char *kernels) {
    char body[256] = "", text[512];
    for (const char *at = own->formula; *at; at++) {
        const bool is_unknown = (*at == 'u' || *at == 'v') && !tw_is_letter(at[1]);
        snprintf(body + strlen(body), sizeof body - strlen(body), "%c%s", *at, is_unknown ? "[i]" : "");
    }
    snprintf(text, sizeof text,
             "var u[1..2] = %.17g; var v[1..2] = %.17g; let f[i in 1..2] = %s; minimize f[1]", own->u, own->v,
             body);
    return parse_with(text, (tw_formula_options){.kernels = kernels});
}

static tw_formula *parse_alone(const known *own) {
    char text[512];
    snprintf(text, sizeof text, "var u = %.17g; var v = %.17g; minimize %s", own->u, own->v, own->formula);
    return parse(text);
}

static void assert_known_of(tw_formula *formula, const known *own, bool by_differences) {
    const double *x = tw_formula_problem(formula)->start;
    const snapshot at = snapshot_at(formula, x);
    const double share = 2e-14; /* a few roundings, times the condition of exp in the tails */
    assert_close(own->formula, at.value, own->value, share * fabs(own->value));
    if (by_differences) {
        assert_matches_differences(own->formula, formula, x);
    } else {
        assert_close(own->formula, at.gradient[0], own->slope, share * fabs(own->slope));
        assert_close(own->formula, at.hessian[0][0], own->curvature, share * fabs(own->curvature));
        assert_close(own->formula, at.products[0][0], own->curvature, share * fabs(own->curvature));
    }
    tw_formula_free(formula);
}

static void assert_known(const known *cases, size_t count, bool by_differences) {
    for (const known *own = cases; own < cases + count; own++) {
        assert_known_of(parse_alone(own), own, by_differences);
        for (size_t k = 0; k < sizeof instruction_sets / sizeof *instruction_sets; k++) {
            if (tw_operator_kernels_find(instruction_sets[k])) {
                assert_known_of(parse_in_loop(own, instruction_sets[k]), own, by_differences);
            }
        }
    }
}

static void every_operator_matches_the_c_library_and_differences(void **state) {
    (void)state;
    const double u = 0.37, v = 1.9;
    const struct {
        const char *formula;
        double value;
    } values[] = {
        {"u + v", u + v},
        {"u - v", u - v},
        {"u*v", u * v},
        {"u/v", u / v},
        {"2/u", 2 / u},
        {"u/3", u / 3},
        {"-u", -u},
        {"u*u", u * u},
        {"u^v", pow(u, v)},
        {"2^u", pow(2, u)},
        {"u^u", pow(u, u)},
        {"u^2.5", pow(u, 2.5)},
        {"(-v)^7", pow(-v, 7)},
        {"(-v)^-3", pow(-v, -3)},
        {"(-u - 0.6)^41", pow(-u - 0.6, 41)},
        {"pow(u, 0.5)", sqrt(u)},
        {"sqrt(u)", sqrt(u)},
        {"exp(u)", exp(u)},
        {"expm1(u)", expm1(u)},
        {"log(u)", log(u)},
        {"log1p(u)", log1p(u)},
        {"log10(u)", log10(u)},
        {"sin(u)", sin(u)},
        {"cos(u)", cos(u)},
        {"tan(u)", tan(u)},
        {"asin(u)", asin(u)},
        {"acos(u)", acos(u)},
        {"atan(v)", atan(v)},
        {"atan2(u, -v)", atan2(u, -v)},
        {"sinh(u)", sinh(u)},
        {"cosh(u)", cosh(u)},
        {"tanh(u)", tanh(u)},
        {"erf(u)", erf(u)},
        {"lgamma(u)", log(tgamma(u))},
        {"lgamma(u - 3)", log(fabs(tgamma(u - 3)))},
        {"lgamma(9*v)", log(tgamma(9 * v))},
        {"sigmoid(u)", 1 / (1 + exp(-u))},
        {"sigmoid(-v)", 1 / (1 + exp(v))},
        {"softplus(u)", log(1 + exp(u))},
        {"softplus(-v)", log(1 + exp(-v))},
        {"abs(u - v)", v - u},
        {"min(u, v^2)", u},
        {"max(u, v^2, 1)", v * v},
        {"sqrt(u^2 + v^2)", hypot(u, v)},
    };
    for (size_t k = 0; k < sizeof values / sizeof *values; k++) {
        assert_known(&(known){values[k].formula, u, v, .value = values[k].value}, 1, true);
    }
}

static void derivatives_keep_their_digits_in_the_tails(void **state) {
    (void)state;
    const double tiny = exp(-50), euler = 0.57721566490153286, bell = M_2_SQRTPI * exp(-64);
    const known cases[] = {
        {"softplus(u)", -50, 0, tiny, tiny, tiny},
        {"softplus(u)", 50, 0, 50, 1, tiny},
        {"softplus(u)", 1000, 0, 1000, 1, 0},
        {"sigmoid(u)", 50, 0, 1, tiny, -tiny},
        {"sigmoid(u)", -50, 0, tiny, tiny, tiny},
        {"sigmoid(u)", 1e-20, 0, 0.5, 0.25, -1.25e-21},
        {"tanh(u)", 25, 0, 1, 4 * tiny, -8 * tiny},
        {"tanh(u)", -1000, 0, -1, 0, 0},
        {"expm1(u)", -50, 0, -1, tiny, tiny},
        {"expm1(u)", 1e-20, 0, 1e-20, 1, 1},
        {"log1p(u)", 1e-20, 0, 1e-20, 1, -1},
        {"log1p(u)", 1e307, 0, log(1e307), 1e-307, 0},
        {"sinh(u)", 710, 0, sinh(710), cosh(710), sinh(710)},
        {"erf(u)", 8, 0, 1, bell, -16 * bell},
        {"lgamma(u)", 1, 0, 0, -euler, M_PI * M_PI / 6},
        {"lgamma(u)", 0.5, 0, log(M_PI) / 2, -euler - 2 * M_LN2, M_PI * M_PI / 2},
        {"lgamma(u)", -0.5, 0, log(4 * M_PI) / 2, 2 - euler - 2 * M_LN2, 4 + M_PI * M_PI / 2},
        {"1/(1 + exp(-u))", -800, 0, 0, 0, 0},
        {"max(u, 1e20) - 1e20 + min(u, 1e20)", 3, 0, 3, 1, 0},
    };
    assert_known(cases, sizeof cases / sizeof *cases, false);
}

static void powers_and_kinks_at_zero(void **state) {
    (void)state;
    const known cases[] = {
        {"u^0", 0, 0, 1, 0, 0},
        {"u^v", 0, 0, 1, 0, 0},
        {"u^v", 0, 1, 0, 1, 0},
        {"u^v", 0, 2, 0, 0, 2},
        {"u^v", -2, 3, -8, 12, -12},
        {"v^u", 3, 0, 0, 0, 0},
        {"u^3", 0, 0, 0, 0, 0},
        {"u^1.5", 0, 0, 0, 0, INFINITY},
        {"sqrt(-u)", 0, 0, 0, -INFINITY, -INFINITY},
        {"abs(u)", 0, 0, 0, 0, 0},
        {"abs(u)^1.5", 0, 0, 0, 0, 0},
        {"max(u, v)", 1, 1, 1, 0.5, 0},
        {"sqrt(u^2 + v^2)", 0, 0, 0, 0, 0},
        {"(u^2 + v^2)^0.75", 0, 0, 0, 0, 0},
    };
    assert_known(cases, sizeof cases / sizeof *cases, false);
}

static void an_infinite_slope_spoils_no_other_entry(void **state) {
    (void)state;
    const known cases[] = {
        {"sqrt(v) + u^2", 3, 0, 9, 6, 2},           {"(sqrt(v) + u)^2", 3, 0, 9, 6, 2},
        {"u^3 + u^2*sqrt(v)", 2, 0, 8, 12, 12},     {"sqrt(u*v) + u^2", 2, 0, 4, 4, 2},
        {"exp(u + asin(v) - pi/2)", 0, 1, 1, 1, 1},
    };
    assert_known(cases, sizeof cases / sizeof *cases, false);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_operator_matches_the_c_library_and_differences),
        cmocka_unit_test(derivatives_keep_their_digits_in_the_tails),
        cmocka_unit_test(powers_and_kinks_at_zero),
        cmocka_unit_test(an_infinite_slope_spoils_no_other_entry),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
