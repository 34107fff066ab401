/* Problems on which a solver is tempted to claim too much, or too little. Every answer is a closed form. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <thalweg/thalweg.h>

#include <cmocka.h>

typedef struct example {
    const char *text, *start;
    tw_status status;
    double objective;    /* with TW_CONVERGED */
    tw_point_kind point; /* TW_POINT_UNCHECKED is any */
    tw_method method;
    const char *says;
    const char *bounds, *subject_to[4];
    bool opaque;
    bool needs_derivatives; /* its values are constant as far as any probe goes */
} example;

static bool holds(const example *expected, double factor, const tw_minimize_result *result) {
    const double error = fabs(result->objective / factor - expected->objective);
    return result->status == expected->status &&
           (result->status != TW_CONVERGED || error <= 1e-7 * fabs(expected->objective) + 1e-10) &&
           (expected->point == TW_POINT_UNCHECKED || result->point == expected->point) &&
           (!expected->says || strstr(result->reason, expected->says));
}

/* As a C function would come: with a gradient, and no more. */
static tw_problem without_knowledge(const tw_problem *problem) {
    return (tw_problem){
        .size = problem->size, .start = problem->start, .user = problem->user, .gradient = problem->gradient};
}

/* With fewer derivatives a run may give up. But if it converges, that is to the known minimum, as nearly as
 * differences across a kink allow. */
static bool claims_no_more_without_derivatives(const example *each, const tw_problem *whole) {
    bool honest = true;
    for (int given = 0; given < 2 && whole->size <= 20; given++) {
        const tw_problem problem = {.size = whole->size,
                                    .start = whole->start,
                                    .lower = whole->lower,
                                    .upper = whole->upper,
                                    .user = whole->user,
                                    .value = whole->value,
                                    .gradient = given ? whole->gradient : NULL,
                                    .constraint_count = whole->constraint_count,
                                    .constraint_lower = whole->constraint_lower,
                                    .constraint_upper = whole->constraint_upper,
                                    .constraints = whole->constraints};
        tw_minimize_result result;
        if (tw_minimize(&problem, &(tw_minimize_options){.max_iterations = 1000}, &result, NULL) == TW_OK &&
            result.status == TW_CONVERGED &&
            !(each->status == TW_CONVERGED &&
              fabs(result.objective - each->objective) <= 1e-5 * (1 + fabs(each->objective)))) {
            print_error("%s, with %d derivatives: converged to %.12g\n", each->text, given, result.objective);
            honest = false;
        }
        tw_minimize_result_free(&result);
    }
    return honest;
}

static bool is_right(const example *each, double factor) {
    const tw_formula_options reading = {.start = (const char *[]){each->start, NULL},
                                        .bounds = (const char *[]){each->bounds, NULL},
                                        .subject_to = each->subject_to};
    char text[256];
    snprintf(text, sizeof text, "%g*(%s)", factor, each->text);
    tw_formula *formula = NULL;
    tw_minimize_result result;
    tw_error error;
    assert_int_equal(tw_formula_parse(text, &reading, &formula, &error), TW_OK);
    const tw_problem problem =
        each->opaque ? without_knowledge(tw_formula_problem(formula)) : *tw_formula_problem(formula);
    assert_int_equal(tw_minimize(&problem, &(tw_minimize_options){.method = each->method}, &result, &error),
                     TW_OK);
    const bool stripped = factor == 1 && each->method == TW_METHOD_AUTO && !each->needs_derivatives;
    const bool right = holds(each, factor, &result) &&
                       (!stripped || claims_no_more_without_derivatives(each, tw_formula_problem(formula)));
    if (!right) {
        print_error("%s: %s, %s, %.12g at %.12g after %d: %s\n", text, tw_status_name(result.status),
                    tw_point_kind_name(result.point), result.objective, result.x[0], (int)result.iterations,
                    result.reason);
    }
    tw_minimize_result_free(&result);
    tw_formula_free(formula);
    return right;
}

/* The objective's units change no verdict. */
static void run_all(const example *examples) {
    int wrong = 0;
    for (const example *each = examples; each->text; each++) {
        wrong += !is_right(each, 1) + !is_right(each, 3e-12) + !is_right(each, 7e9);
    }
    assert_int_equal(wrong, 0);
}

#define MINIMUM(value) .status = TW_CONVERGED, .objective = (value), .point = TW_POINT_MINIMUM
#define FLAT(value) .status = TW_CONVERGED, .objective = (value), .point = TW_POINT_DEGENERATE
#define REACHES(value) .status = TW_CONVERGED, .objective = (value)
#define ENDLESS .status = TW_NO_MINIMUM

static void leaves_what_is_not_a_minimum(void **state) {
    (void)state;
    run_all((const example[]){
        {"cos(x)", NULL, MINIMUM(-1)},
        {"(x^2 - 1)^2 + (y^2 - 4)^2", NULL, MINIMUM(0)},
        {"(x*y - 1)^2", NULL, FLAT(0)},
        {"x^3 + x^4", NULL, MINIMUM(-27.0 / 256)},
        {"x^3 + x^4", "x=3", MINIMUM(-27.0 / 256)},
        {"x^5 + x^6", "x=2", MINIMUM(-3125.0 / 46656)},
        {"x^6 - x^4", NULL, MINIMUM(-4.0 / 27)},
        {"1e12 + x^3 + x^4", "x=3", MINIMUM(1e12 - 27.0 / 256)},
        {"x^3 - 3*x*y^2 + (x^2 + y^2)^2", NULL, MINIMUM(-27.0 / 256)},
        {"(y - x^2)*(y - 3*x^2) + x^6", NULL, MINIMUM(-4.0 / 27)},
        {"x*y*z + (x^4 + y^4 + z^4)/4", NULL, MINIMUM(-0.25)},
        {"(x - y)^2 + (x + y - 2)^3 + (x + y - 2)^4", "x=4,y=1", MINIMUM(-27.0 / 256)},
        {"x^2 - abs(x)", NULL, REACHES(-0.25)},
        {"1e-20*(x^4 - 2*x^2)", NULL, MINIMUM(-1e-20)},
        {"-exp(-(x - 50)^2)", NULL, MINIMUM(-1)},
        {"-x^2", NULL, MINIMUM(-4), .bounds = "x=0:2"},
        {"x^3", "x=1", MINIMUM(-1), .bounds = "x=-1:2"},
        {"-x*y", NULL, MINIMUM(-1), .bounds = "x=0:1,y=0:1"},
        {"x*y", NULL, MINIMUM(-0.5), .subject_to = {"x^2 + y^2 <= 1"}},
        {"x*y*z", NULL, MINIMUM(-1), .subject_to = {"x^2 + y^2 + z^2 == 3"}},
        {"y", "x=1,y=1", MINIMUM(-1), .bounds = "x=-1:5", .subject_to = {"y == x^3"}},
        {"z^4 - 2*x^2 - cos(3*y) + (w + y)^4", "w=0.5", REACHES(-3), .bounds = "x=-1:1,w=0:3",
         .subject_to = {"y^2*w == 0", "w == 0"}},
        {"exp(y)", "y=1", MINIMUM(0.36787944117144233), .bounds = "y=-1:2",
         .subject_to = {"y^2 + cos(y) >= 1"}},
        {"x^2 + y^2", "x=0,y=3", MINIMUM(0.75), .subject_to = {"y >= 1 - x^2"}},
        {0},
    });
}

static void names_where_a_plain_method_ends(void **state) {
    (void)state;
    run_all((const example[]){
        {"x^2 - y^2 + y^4", "x=1", TW_STALLED, .point = TW_POINT_SADDLE, .method = TW_METHOD_BFGS},
        {"cos(x) + cos(y)", NULL, TW_STALLED, .point = TW_POINT_MAXIMUM, .method = TW_METHOD_GD},
        {"x^3 + x^4", NULL, TW_STALLED, .point = TW_POINT_DEGENERATE, .method = TW_METHOD_NEWTON},
        {"x^2 - y^2 + y^4", "x=1", MINIMUM(-0.25), .method = TW_METHOD_TRUST_REGION},
        {"x^4 + y^2", "x=1,y=1", FLAT(0), .method = TW_METHOD_NEWTON},
        {"5 + x^2 + (y - 1)^2", "x=3", MINIMUM(5), .method = TW_METHOD_NELDER_MEAD},
        {"abs(x - 1) + abs(y + 2)", NULL, REACHES(0), .method = TW_METHOD_NELDER_MEAD},
        {"x + y", NULL, ENDLESS, .method = TW_METHOD_GD},
        {"exp(x)", NULL, ENDLESS, .method = TW_METHOD_BFGS},
        {0},
    });
}

static void accepts_minima_that_are_flat(void **state) {
    (void)state;
    run_all((const example[]){
        {"exp(-x)*y^4", "x=1,y=1", FLAT(0)},
        {"exp(-x)*(y - 1.25)^4", "x=3,y=-1", FLAT(0)},
        {"exp(x)*y^2 + exp(-x)*y^2", "x=0.15046998537897904,y=-1.1911640836384845", FLAT(0)},
        {"x^4", "x=1", FLAT(0)},
        {"(x - 3)^8 + 1", NULL, FLAT(1)},
        {"(x + y - 1)^2", NULL, FLAT(0)},
        {"(x^2 + y^2 - 1)^2", "x=2", FLAT(0)},
        {"(x - 1)^4 + (x - y)^2", NULL, FLAT(0)},
        {"x^2*y^2", "x=1,y=2", FLAT(0)},
        {"max(0, 1 - x)^2", NULL, FLAT(0)},
        {"max(0, 1 - x - y)^3 + (x - y)^2", NULL, FLAT(0)},
        {"max(0, 1 - x) + abs(y - 2)", NULL, REACHES(0)},
        {"(a*exp(-b) - 2)^2", "a=1,b=1", FLAT(0)},
        {"(x*y - 1e14)^2/1e28", "x=1e5,y=1e5", REACHES(0)},
        {"cos(x^2 - y/2) + cos(y^2 - z/2)", "x=1,y=1,z=1", FLAT(-2)},
        {"(a*exp(b + c) - 3)^2 + (a*exp(2*b + 2*c) - 6)^2", "a=1", FLAT(0)},
        {"(abs(x) - x)^2", "x=-5", REACHES(0)},
        {"2*y^2", NULL, FLAT(0), .bounds = "x=0:3,y=-2:2", .subject_to = {"y^2 + 0*x <= exp(y)"}},
        {"cos(x) + x^3 - sqrt(1 + x^2) + x^2", "x=1", REACHES(0), .bounds = "x=0:1"},
        {"x^4 + w*y", NULL, FLAT(0), .bounds = "y=0:1,w=0:1", .subject_to = {"cos(x) >= 0"}},
        {"x^2 + y^2", "x=2,y=1", FLAT(1), .subject_to = {"x^2 + y^2 >= 1"}},
        {"x^4 - 4*x^3 + 6*x^2 - 4*x + 1", NULL, FLAT(0)},
        {"x^2 + 0*y", "x=1", REACHES(0)},
        {"x*y", "x=1,y=2", REACHES(0), .bounds = "x=0:inf,y=0:inf"},
        {"x + y", NULL, FLAT(1), .bounds = "x=0:1,y=0:1", .subject_to = {"x + y >= 1"}},
        {"0*x", "x=1", FLAT(0), .subject_to = {"x^2 + y^2 == 4"}},
        {"(x - 2)^2 + y^2 + 9", "x=-2,y=-2", REACHES(10), .bounds = "y=0:inf",
         .subject_to = {"(1 - x)^3 >= y"}},
        {"x", "x=1", FLAT(0), .says = "Fritz John", .subject_to = {"x^2 <= 0"}},
        {0},
    });
}

static void sees_descents_that_never_end(void **state) {
    (void)state;
    run_all((const example[]){
        {"x", NULL, ENDLESS, .says = "without end as x goes to minus infinity"},
        {"x^3", NULL, ENDLESS},
        {"x^3 - 3*x", "x=-10", ENDLESS, .says = "without end"},
        {"x - sin(x)", "x=1", ENDLESS},
        {"exp(x) - 1 - x - x^2/2", "x=1", ENDLESS},
        {"log(1 + exp(x)) - x", NULL, ENDLESS},
        {"log(exp(x) + exp(y)) - x", NULL, ENDLESS},
        {"-log(exp(x)/(1 + exp(x)))", NULL, ENDLESS},

        {"(1 - sigmoid(a + b))^2 + sigmoid(a - b)^2 + (1 - sigmoid(a + 2*b))^2", NULL, ENDLESS},
        {"softplus(a + b) - a - b + softplus(a) + softplus(-a)", NULL, ENDLESS},
        {"cosh(x) - sinh(x)", NULL, ENDLESS},
        {"y - x", NULL, ENDLESS, .subject_to = {"y >= sqrt(1 + x^2)"}},

        {"x^2 - y^2", "x=1", ENDLESS},
        {"-exp(x)", NULL, ENDLESS},
        {"-log(x) + (y - 1)^2", "x=1", ENDLESS, .says = "without end as x"},
        {"-log(log(x))", "x=3", ENDLESS},
        {"-sqrt(x)", "x=1", ENDLESS},
        {"(y - x^2)^2 - x", NULL, ENDLESS},
        {"(x - y)^2 - log(x + y)", "x=1", ENDLESS},
        {"exp(-x)", NULL, ENDLESS, .says = "ever more slowly"},
        {"1e9 + exp(-x)", NULL, ENDLESS},
        {"exp(x)", "x=-900", ENDLESS},
        {"exp(-x^2)", NULL, ENDLESS},
        {"1/x", "x=1", ENDLESS},
        {"1/(1 + x^2)", NULL, ENDLESS},
        {"-x/(1 + x)", NULL, ENDLESS},
        {"tanh(x) + y^2", "y=1", ENDLESS},
        {"1/sqrt(x)", "x=2", ENDLESS},
        {"1 - erf(x)", NULL, ENDLESS},
        {"sigmoid(x)^2", NULL, ENDLESS},
        {"log(x + 1) - log(x)", "x=1", ENDLESS},

        {"1/(x + y) + (x - 2*y)^2", "x=1,y=1", ENDLESS},
        {"(a*(1 - exp(-b)) - 1)^2 + (a*(1 - exp(-2*b)) - 2)^2", "a=2,b=1", ENDLESS},
        {"atan(x)", NULL, ENDLESS, .says = "ever more slowly"},
        {"x*exp(-x)", "x=2", ENDLESS},
        {"sqrt(1 + x^2) - x", NULL, ENDLESS},
        {"log(1 + exp(-x))", NULL, ENDLESS},
        {"softplus(1000 - x)", NULL, ENDLESS},
        {"exp(-x - y) + (x - y)^2", NULL, ENDLESS},
        {"softplus(-w - b) + softplus(b) + softplus(-b)", NULL, ENDLESS},
        {"softplus(-2*w - b) + softplus(w + b) + softplus(-w - b)", NULL, ENDLESS},
        {"(x*y - 1)^2 + x^2", "x=1,y=1", ENDLESS},
        {"exp(-x) + abs(y)", "y=1", ENDLESS},
        {"log(x)", "x=1", ENDLESS, .says = "nears 0"},
        {"log(x)", "x=0.5", ENDLESS, .bounds = "x=0:1"},
        {"-1/(x - 2)^2", NULL, ENDLESS},
        {"log((x - 1)^2 + (y - 2)^2)", NULL, ENDLESS},
        {"1/x", "x=2", ENDLESS, .bounds = "x=1:inf"},
        {"x", "x=1,y=1", ENDLESS, .bounds = "x=0:inf", .subject_to = {"x*y >= 1"}},
        {"y", NULL, ENDLESS, .subject_to = {"y >= exp(x)"}},
        {"x + y", NULL, ENDLESS, .subject_to = {"x - y == 1"}},
        {"-x", NULL, ENDLESS, .subject_to = {"y >= x^2"}},
        {"-x*y", NULL, ENDLESS, .subject_to = {"x == 2*y"}},
        {0},
    });
}

/* Each falls for ever in exact arithmetic, and is level with noise in floating point, often from the start.
 */
static void sees_tails_through_cancellation(void **state) {
    (void)state;
    run_all((const example[]){
        {"log(exp(3.7*x) + exp(y)) - 3.7*x", "x=8,y=1", ENDLESS},
        {"log(1 + exp(x)) - x + (100*y)^2", "x=30,y=-0.02", ENDLESS},
        {"log(1 + exp(x + y)) - x - y + (x - y)^2", "x=10,y=5", ENDLESS},
        {"sqrt(x^2 + 1) - x + (y - 1)^2", "x=100,y=5", ENDLESS},
        {"sqrt(x^2 + y^2 + 1) - x", "x=40,y=1", ENDLESS, .opaque = true},
        {"log(cosh(x)) - x + y^2", "x=40,y=-2", ENDLESS, .says = "x goes to infinity"},
        {"1 - exp(x)/(1 + exp(x)) + y^2", "x=300,y=5", ENDLESS},
        {"cosh(x) - sinh(x) + y^2", "x=100,y=5", ENDLESS},
        {"log(1 + exp(-x)) + x + y", "x=-50,y=1", ENDLESS, .bounds = "y=0:1"},
        {"(a*(1 - exp(-b)) - 1)^2 + (a*(1 - exp(-2*b)) - 2)^2 + (a*(1 - exp(-3*b)) - 3)^2", "a=1,b=1",
         ENDLESS},
        {"(a*tanh(b) - 1.02)^2 + (a*tanh(2*b) - 1.97)^2 + (a*tanh(5*b) - 5.09)^2", "a=1,b=0.1", ENDLESS},
        {"(a*exp(b) + c - 1)^2 + (a*exp(2*b) + c - 2)^2 + (a*exp(4*b) + c - 4)^2", "a=1,b=0.1", ENDLESS},
        {"(a*(1 - exp(-b)) - 1)^2 + (a*(1 - exp(-2*b)) - 2)^2", "a=1,b=1", ENDLESS},
        {"lgamma(v) - lgamma(v + 0.5) + log(v)/2", "v=3", ENDLESS},
        /* These look alike, and have minima. */
        {"exp(-x)*y^2", "x=10,y=1", REACHES(0)},
        {"1 + exp(-x) + 1e-30*x^2", NULL, REACHES(1)},
        {"1 + exp(-x) + 1e-18*x + (y + z)^2", "y=1", REACHES(1)},
        {"log(1 + exp(x)) - x", NULL, REACHES(0), .bounds = "x=0:60"},
        {0},
    });
}

/* At the origin the constraints have no slope, and huge multipliers balance anything. */
static void looks_past_constraints_without_slope(void **state) {
    (void)state;
    const char *box = "x=-2:2,y=-2:2";
    run_all((const example[]){
        {"-4*y^2 + 0*x", "y=-1", REACHES(-16), .bounds = box, .subject_to = {"-x^2*y - y^3 <= 0"}},
        {"2*y^2 + y + 0*x", "x=0.5,y=1", REACHES(-0.125), .bounds = box,
         .subject_to = {"-3*x^4 <= 0", "-3*x^2*y^2 - y^3 <= 0"}},
        {"-x^2*y", NULL, REACHES(-2), .bounds = box, .subject_to = {"2*x^2*y + y^2*x <= 0"}},
        {"x^2 + y^2", "x=1,y=1", REACHES(0), .bounds = box, .subject_to = {"x*y <= 0"}},
        {0},
    });
}

static void refuses_constraints_met_by_rounding(void **state) {
    (void)state;
    run_all((const example[]){
        {"x", NULL, TW_STALLED, .says = "only by rounding", .subject_to = {"tanh(x) >= 1"}},
        {"x^2 + y^2", "x=1", TW_STALLED, .subject_to = {"y >= 1", "1/(1 + exp(-x)) >= 1"}},
        {"x^2", "x=1", TW_STALLED, .subject_to = {"x/sqrt(1 + x^2) == 1"}},
        {"x^2", "x=1", TW_INFEASIBLE, .subject_to = {"tanh(x) >= 2"}},
        {"x^2", "x=1", TW_INFEASIBLE, .subject_to = {"exp(-x) <= 0"}},
        {"x", NULL, MINIMUM(7.254328619247669), .subject_to = {"tanh(x) >= 0.999999"}},
        {0},
    });
}

static void reaches_minima_that_are_far_or_narrow(void **state) {
    (void)state;
    run_all((const example[]){
        {"(log(x) - 100)^2", "x=1", MINIMUM(0)},
        {"(x - 1e30)^2/1e60", NULL, MINIMUM(0), .needs_derivatives = true},
        {"1/x + x/1e24", "x=1", MINIMUM(2e-12)},
        {"exp(-x) + 1e-30*x", NULL, MINIMUM(1e-30 * (1 + 30 * 2.302585092994046))},
        {"1e120*((x - 1)^2 - 1)", NULL, MINIMUM(-1e120)},
        {"1000*x - log(x)", "x=1e9", MINIMUM(1 + 3 * 2.302585092994046)},
        {"(1e15*x - 1)^2 + (y/1e15 - 1)^2", NULL, MINIMUM(0)},
        {"1e10*(y - x^2)^2 + (1 - x)^2", "x=-1.2,y=1", REACHES(0)},

        {"x^4 - 4*x", "x=1e20", MINIMUM(-3)},
        {"(x - 1)^4 + y^6 + y^2 - 2", "x=1e12,y=-1e9", FLAT(-2)},
        {"x^4 - 4*x", "x=1e9", MINIMUM(-3), .method = TW_METHOD_BFGS},
        {"(y - 1)^2 + 5 - x^3", NULL, MINIMUM(-3), .bounds = "x=0:2"},
        {"x + 1/x", "x=3", MINIMUM(2)},
        {"sin(x) + x^2/1e9", NULL, MINIMUM(-1)},
        {"sqrt(1 - x^2)", "x=0.3", TW_STALLED, .says = "until it is undefined"},
        {"x - log(x)", NULL, MINIMUM(1), .says = "start was moved"},
        {"x*log(x) + 30*x", "x=0.5", REACHES(0), .bounds = "x=0:1"},
        {"sqrt(x) + (y - 1)^2", "x=1", REACHES(0), .bounds = "x=0:inf"},
        {"sqrt(x)", "x=1", TW_STALLED, .says = "until it is undefined"},
        {0},
    });
}

static void converges_at_kinks(void **state) {
    (void)state;
    run_all((const example[]){
        {"abs(x)", "x=3", REACHES(0), .says = "kink"},
        {"max(x, -x, 2*x - 1)", "x=3", REACHES(0)},
        {"max(x^2 + y^4, (2 - x)^2 + (2 - y)^2, 2*exp(y - x)) - 2", "x=2,y=2", .status = TW_CONVERGED,
         .objective = 0, .bounds = "x=1:1"},
        {"100*abs(y - x^2) + (1 - x)^2", "x=-1.2,y=1", REACHES(0)},
        {"sqrt(x^2 + y^2) + x/2", "x=1,y=2", REACHES(0)},
        {"z + x/2", NULL, REACHES(0), .subject_to = {"sqrt(x^2 + y^2) <= z"}},
        {"z + x/3 - y/2", NULL, REACHES(4.0 / 3), .subject_to = {"sqrt((x - 1)^2 + (y + 2)^2) <= z"}},
        {"z + x/2 + y/4", NULL, REACHES(0), .subject_to = {"abs(x) + abs(y) <= z"}},
        {"abs(a - 1) + abs(a + b - 2) + abs(a + 2*b - 3) + abs(a + 3*b - 10) + abs(a + 4*b - 5)", NULL,
         REACHES(6)},
        {"abs(x - 1) + abs(x - 3)", NULL, REACHES(2)},
        {"1e-9*(abs(x/1e6 - 1) + abs(1e6*y - 1) + 1)", "x=5e6,y=3e-6", REACHES(1e-9)},
        {"min((x - 1)^2, (x + 1)^2)", NULL, REACHES(0)},
        {"abs(x)^1.5 + (y - 1)^2", "x=1", REACHES(0)},
        {"(x - 3)^2 + (y - 1)^2", NULL, REACHES(5), .subject_to = {"abs(x) + abs(y) <= 1"}},
        {"-max(x, x^2)", NULL, REACHES(-9), .bounds = "x=-3:0"},
        {"(2*y - 1)^2 - abs(z) - x^3", "x=0.5", REACHES(-2), .bounds = "x=-1:1,z=-1:1",
         .subject_to = {"y^4 <= 2"}},
        {"x", "x=1", REACHES(3), .subject_to = {"abs(x - 3) == 0"}},
        {"x^2 + y^2", NULL, REACHES(2), .subject_to = {"abs(x + y - 2) <= 0"}},

        {"abs(x) + 2*abs(y)", NULL, REACHES(1), .subject_to = {"x + y == 1"}},
        {0},
    });
}

static void tells_conflicts_from_hard_starts(void **state) {
    (void)state;
    run_all((const example[]){
        {"x + z^2", NULL, TW_INFEASIBLE, .says = "together: c1, c3; they are linear",
         .subject_to = {"x >= 2", "z <= 5", "x <= 1"}},
        {"x", NULL, TW_INFEASIBLE, .says = "c1, with the bounds on x, y", .bounds = "x=0:1,y=0:1",
         .subject_to = {"x + y == 3"}},
        {"x", NULL, TW_INFEASIBLE, .says = "local", .subject_to = {"x^2 + y^2 == -1"}},
        {"x", NULL, TW_INFEASIBLE, .subject_to = {"x + y == 1", "x - y == 0", "x == 0.5001"}},
        {"(x^2 + 1)^2", "x=0.5", TW_INFEASIBLE, .bounds = "x=0:1", .subject_to = {"x == 2*sqrt(1 + x^2)"}},
        {"x", NULL, TW_INFEASIBLE, .bounds = "x=0:1e9", .subject_to = {"x >= 1e9 + 1"}},
        {"a + 2*b", NULL, TW_INFEASIBLE, .subject_to = {"a + b == 1e6", "a <= 4e5", "b <= 599999"}},
        {"x^2 + y^2", NULL, TW_INFEASIBLE, .subject_to = {"x + y == 1", "x + y == 1.000001"}},
        {"x + y", NULL, MINIMUM(-2), .subject_to = {"x^2 + y^2 == 2"}},
        {"x^2 + y^2", NULL, MINIMUM(2), .subject_to = {"x*y == 1"}},
        {"x^2 + y^2 + z^2", NULL, MINIMUM(3), .subject_to = {"x*y*z >= 1"}},
        {"x", "x=-2,y=1,z=1", MINIMUM(1), .bounds = "y=0:inf,z=0:inf",
         .subject_to = {"x^2 - y == 1", "x - z == 0.5"}},
        {0},
    });
}

static void needs_only_a_gradient(void **state) {
    (void)state;
    run_all((const example[]){
        {"abs(x - 1.5) + 3*abs(y + 2) + (x + y)^2/4", "x=4,y=3", FLAT(0.0625), .opaque = true},
        {"sum(i in 1..9, abs(x[i] - i) + x[i]^2/100)", NULL, FLAT(2.85), .says = "kink", .opaque = true},
        {"abs(x) - y^2 + y^4", "x=1", REACHES(-0.25), .opaque = true},
        {"x^2 - abs(x)", NULL, MINIMUM(-0.25), .opaque = true},
        {"3*t^4 - 8*t^3", "t=-1.5", MINIMUM(-16), .opaque = true},
        {"exp(-x)", NULL, ENDLESS, .opaque = true},
        {"sum(i in 1..300, x[i]^2) - y^2 + y^4", "x=1", MINIMUM(-0.25), .opaque = true},
        {"sum(i in 1..300, x[i]^2) + y^3 + y^4", "x=1", MINIMUM(-27.0 / 256), .opaque = true},
        {"sum(i in 1..300, x[i]^2) + exp(-y)", "x=1", ENDLESS, .opaque = true},
        {0},
    });
}

/* The flow round a ring whose supplies are a sine vanishes once a period, so rows depend on each other and
 * the multipliers are not unique. With the short cuts unused, it sums to n cot(pi / period) / 2. */
static void solves_degenerate_linear_programs(void **state) {
    (void)state;
    run_all((example[]){
        {"sum(i in 1..400, f[i] + (15 + 5*cos(i))*g[i])", NULL, REACHES(2 / tan(M_PI / 100)),
         .bounds = "f=0:3,g=0:3",
         .subject_to = {"b[i in 1..400]: f[i] + g[i] - f[mod(i-2, 400)+1] - g[mod(i-11, 400)+1] == "
                        "sin(pi*i/50)/100"}},
        {0},
    });
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(leaves_what_is_not_a_minimum),
        cmocka_unit_test(names_where_a_plain_method_ends),
        cmocka_unit_test(accepts_minima_that_are_flat),
        cmocka_unit_test(sees_descents_that_never_end),
        cmocka_unit_test(sees_tails_through_cancellation),
        cmocka_unit_test(looks_past_constraints_without_slope),
        cmocka_unit_test(refuses_constraints_met_by_rounding),
        cmocka_unit_test(reaches_minima_that_are_far_or_narrow),
        cmocka_unit_test(converges_at_kinks),
        cmocka_unit_test(needs_only_a_gradient),
        cmocka_unit_test(tells_conflicts_from_hard_starts),
        cmocka_unit_test(solves_degenerate_linear_programs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
