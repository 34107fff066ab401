/* No sampled point contradicts a claim about a random formula. The samples use the formula's ordinary
 * evaluator, which shares no code with the proofs. An argument sets the number of formulas. */
#include "formulas.h"

#include "base/random.h"
#include "base/sentence.h"

#include <fenv.h>
#include <thalweg/analyze.h>

enum {
    TEXT_SIZE = 2048,
    SAMPLES = 300,
    DESCENTS = 4
};

typedef struct trial {
    uint64_t seed, draws;
    char text[TEXT_SIZE], bounds[TEXT_SIZE], constraint[TEXT_SIZE];
    tw_formula *formula;
    const tw_problem *problem;
    tw_analysis analysis;
    bool contradicted;
} trial;

static uint64_t pick(trial *own, uint64_t count) {
    return tw_random_bits(own->seed, own->draws++) % count;
}

static double uniform(trial *own) {
    return tw_random_signed(own->seed, own->draws++);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void write_expression(trial *own, char *text, int depth) {
    static const char *const leaves[] = {"x",       "y",       "x",         "y", "x",
                                         "(x - 1)", "(x + y)", "(2*y - x)", "2", "0.3"};
    static const char *const forms[] = {
        "(# + #)",   "(# + #)",    "(# + #)",   "(# - #)",     "(#*#)",      "(#/#)",   "(-#)",
        "#^2",       "#^2",        "(#)^4",     "(#)^3",       "(#)^1.5",    "(#)^-1",  "(#)^-2",
        "sqrt(#)",   "exp(#)",     "exp(-#^2)", "log(#)",      "log(1 + #)", "abs(#)",  "max(#, #)",
        "min(#, #)", "sin(#)",     "cos(#)",    "softplus(#)", "cosh(#)",    "atan(#)", "(x*log(#))",
        "(2^#)",     "sigmoid(#)", "(x^2 + #)", "(# + 3*y^2)", "sinh(#)",    "asin(#)", "(x^4 + y^4 + #)"};
    if (depth == 0 || pick(own, 6) == 0) {
        tw_append(text, TEXT_SIZE, "%s", leaves[pick(own, sizeof leaves / sizeof *leaves)]);
        return;
    }
    for (const char *form = forms[pick(own, sizeof forms / sizeof *forms)]; *form; form++) {
        tw_append(text, TEXT_SIZE, "%c", *form == '#' ? '(' : *form);
        if (*form == '#') {
            write_expression(own, text, depth - 1);
            tw_append(text, TEXT_SIZE, ")");
        }
    }
}

/* False if the language refuses it, as it does log(-2). */
static bool make_formula(trial *own) {
    static const char *const sides[] = {"-inf:inf", "-inf:inf", "0:inf", "-2:3", "0:1", "-inf:1", "0.5:4"};
    static const char *const relations[] = {" <= 1", " >= 0.5", " == 1"};
    write_expression(own, own->text, 1 + (int)pick(own, 3));
    const bool constrained = pick(own, 4) == 0, bounded = pick(own, 2) == 0;
    if (constrained) {
        write_expression(own, own->constraint, 1 + (int)pick(own, 2));
        tw_append(own->constraint, TEXT_SIZE, "%s", relations[pick(own, 3)]);
    }
    for (const char *name = "xy"; *name && bounded; name++) {
        if (strchr(own->text, *name)) {
            tw_append(own->bounds, TEXT_SIZE, "%s%c=%s", *own->bounds ? "," : "", *name, sides[pick(own, 7)]);
        }
    }
    const tw_formula_options options = {.bounds = (const char *[]){*own->bounds ? own->bounds : NULL, NULL},
                                        .subject_to =
                                            (const char *[]){constrained ? own->constraint : NULL, NULL},
                                        .threads = 1};
    return tw_formula_parse(own->text, &options, &own->formula, NULL) == TW_OK;
}

static void require(trial *own, bool holds, const char *claim, const char *reason) {
    if (!holds && !own->contradicted) {
        own->contradicted = true;
        print_error("\"%s\" --bounds \"%s\" --subject-to \"%s\": a sample contradicts \"%s: %s\"\n",
                    own->text, own->bounds, own->constraint, claim, reason);
    }
}

/* Never a round number, where the evaluator would take 1/(1/0) for 0. */
static void draw_point(trial *own, double radius, double *x) {
    for (int64_t j = 0; j < own->problem->size; j++) {
        const double low = own->problem->lower[j], high = own->problem->upper[j];
        const double from = isinf(low) ? fmin(high, 0) - radius : low,
                     to = isinf(high) ? fmax(low, 0) + radius : high;
        x[j] = from + (to - from) * (uniform(own) + 1) / 2;
    }
}

/* NaN outside the domain, and where any step overflows or underflows. */
static double value_at(const trial *own, const double *x) {
    double value = NAN;
    own->problem->value(own->problem->user, (const double[]){M_E, M_E},
                        &value); /* so that x is evaluated anew */
    feclearexcept(FE_ALL_EXCEPT);
    own->problem->value(own->problem->user, x, &value);
    return fabs(value) < 1e100 && !fetestexcept(FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW) ? value : NAN;
}

static bool is_feasible(const trial *own, const double *x) {
    const tw_problem *problem = own->problem;
    double value = 0;
    if (problem->constraint_count > 0) {
        problem->constraints(problem->user, x, &value);
    }
    return !isnan(value_at(own, x)) &&
           (problem->constraint_count == 0 || (isfinite(value) && value > problem->constraint_lower[0] &&
                                               value < problem->constraint_upper[0]));
}

/* How far the graph lies above the middle of a chord, beyond rounding. */
static double bulge_of(const trial *own, const double *a, const double *b, double slack) {
    const double middle[] = {a[0] / 2 + b[0] / 2, own->problem->size > 1 ? a[1] / 2 + b[1] / 2 : 0};
    const double first = value_at(own, a), second = value_at(own, b);
    return value_at(own, middle) - first / 2 - second / 2 - slack * (1 + fabs(first) + fabs(second));
}

static void check_convexity(trial *own) {
    const tw_analysis *analysis = &own->analysis;
    const bool claimed = analysis->convex.verdict == TW_YES || tw_formula_is_convex(own->formula);
    for (int k = 0; k < SAMPLES && claimed; k++) {
        double a[2] = {0}, b[2] = {0};
        draw_point(own, k % 2 ? 1.5 : 5, a);
        draw_point(own, k % 2 ? 1.5 : 5, b);
        require(own, !(bulge_of(own, a, b, 1e-8) > 0), "convex", analysis->convex.reason);
    }
    if (analysis->convex.verdict == TW_NO) {
        require(own, !claimed && !(bulge_of(own, analysis->witness.a, analysis->witness.b, -1e-12) < 0),
                "not convex", analysis->convex.reason);
    }
}

/* It must sag somewhere in each direction that the random formulas may leave straight. */
static void check_strictness(trial *own) {
    static const double directions[][2] = {{1, 0}, {0, 1}, {1, -1}, {2, 1}, {1, 2}};
    const tw_problem *problem = own->problem;
    for (int k = 0; k < (problem->size > 1 ? 5 : 1) && own->analysis.strictly; k++) {
        int straight = 0, sagging = 0;
        for (int sample = 0; sample < SAMPLES; sample++) {
            double a[2] = {0}, b[2] = {0};
            draw_point(own, 3, a);
            bool within = true;
            for (int64_t j = 0; j < problem->size; j++) {
                b[j] = a[j] + directions[k][j] / 4;
                within &= b[j] > problem->lower[j] && b[j] < problem->upper[j];
            }
            const double bulge = within ? bulge_of(own, a, b, -1e-14) : NAN;
            straight += bulge >= 0;
            sagging += bulge < 0;
        }
        require(own, sagging > 0 || straight < 20, "strictly convex", own->analysis.convex.reason);
    }
}

static bool is_listed(const trial *own, const double *x) {
    for (int64_t k = 0; k < own->analysis.critical_count; k++) {
        const double *listed = own->analysis.critical_points[k].x;
        if (hypot(x[0] - listed[0], own->problem->size > 1 ? x[1] - listed[1] : 0) < 1e-4) {
            return true;
        }
    }
    return false;
}

/* Newton's method, to a point where it stands still and the Hessian is far from singular. */
static bool finds_critical_point(const trial *own, double *x) {
    const tw_problem *problem = own->problem;
    for (int step = 0; step < 30; step++) {
        const snapshot at = snapshot_at(own->formula, x);
        const double xx = at.hessian[0][0], xy = at.hessian[1][0],
                     yy = problem->size > 1 ? at.hessian[1][1] : 1;
        const double determinant = xx * yy - xy * xy;
        const double move[] = {(yy * at.gradient[0] - xy * at.gradient[1]) / determinant,
                               (xx * at.gradient[1] - xy * at.gradient[0]) / determinant};
        for (int64_t j = 0; j < problem->size; j++) {
            x[j] -= move[j];
            if (!(x[j] > problem->lower[j] && x[j] < problem->upper[j] && fabs(x[j]) < 100)) {
                return false;
            }
        }
        if (hypot(move[0], move[1]) < 1e-13) {
            const double rounded[] = {round(x[0] * 1e9) / 1e9,
                                      round(x[1] * 1e9) / 1e9}; /* it may be a hole */
            return fabs(determinant) > 1e-4 && fabs(xx) + fabs(yy) < 1e4 && !isnan(value_at(own, rounded));
        }
    }
    return false;
}

static void check_critical_points(trial *own) {
    const tw_analysis *analysis = &own->analysis;
    if (own->problem->constraint_count > 0) {
        return;
    }
    for (int k = 0; k < 5 * DESCENTS && analysis->complete.verdict == TW_YES; k++) {
        double x[2] = {0};
        draw_point(own, k % 2 ? 2 : 20, x);
        require(own, !finds_critical_point(own, x) || is_listed(own, x), "complete",
                analysis->complete.reason);
    }
    for (int64_t k = 0; k < analysis->critical_count; k++) {
        const tw_critical_point *point = &analysis->critical_points[k];
        const snapshot at = snapshot_at(own->formula, point->x);
        const double size = 1 + fabs(at.hessian[0][0]) + fabs(at.hessian[1][0]) + fabs(at.hessian[1][1]);
        const double trace = at.hessian[0][0] + at.hessian[1][1];
        require(own, !(hypot(at.gradient[0], at.gradient[1]) > 1e-6 * size), "critical", "");
        require(own, point->kind != TW_POINT_MINIMUM || !(trace < -1e-9 * size), "a minimum", "");
        require(own, point->kind != TW_POINT_MAXIMUM || !(trace > 1e-9 * size), "a maximum", "");
    }
}

/* The least sampled value with the largest unbounded coordinate at this distance. */
static double least_at_distance(trial *own, double distance) {
    double least = INFINITY;
    for (int k = 0; k < SAMPLES; k++) {
        double x[2] = {0};
        draw_point(own, k % 2 ? 2 : distance, x);
        const uint64_t j = pick(own, (uint64_t)own->problem->size);
        x[j] = (pick(own, 2) ? distance : -distance) * (1 + uniform(own) / 8);
        if (x[j] > own->problem->lower[j] && x[j] < own->problem->upper[j] && is_feasible(own, x)) {
            least = fmin(least, value_at(own, x));
        }
    }
    return least;
}

static void check_growth(trial *own) {
    const tw_analysis *analysis = &own->analysis;
    const double far = least_at_distance(own, 1e30), nearer = least_at_distance(own, 1e9);
    require(own, analysis->coercive.verdict != TW_MOOT || nearer == INFINITY, "bounded",
            analysis->coercive.reason);
    require(own, analysis->coercive.verdict != TW_YES || far > 0, "coercive", analysis->coercive.reason);
    require(own, analysis->minimum_exists.verdict != TW_YES || far > -1e25, "a minimum exists",
            analysis->minimum_exists.reason);
}

/* A minimum that convexity makes global is below every sample, and an infeasible problem has no sample. */
static void check_minimum(trial *own) {
    const tw_analysis *analysis = &own->analysis;
    const bool global = analysis->convex.verdict == TW_YES && own->problem->constraint_count == 0;
    const double least =
        global && analysis->critical_count > 0 ? analysis->critical_points[0].objective : -INFINITY;
    const bool empty =
        analysis->minimum_exists.verdict == TW_NO && strstr(analysis->minimum_exists.reason, "feasible");
    for (int k = 0; k < SAMPLES; k++) {
        double x[2] = {0};
        draw_point(own, 4, x);
        require(own, !(value_at(own, x) < least - 1e-9 * (1 + fabs(least))), "a global minimum", "");
        require(own, !empty || !is_feasible(own, x), "infeasible", "");
    }
    require(own, least == -INFINITY || analysis->minimum_exists.verdict != TW_NO, "no minimum", "");
}

static void no_sample_contradicts_a_claim(void **state) {
    const uint64_t count = *(const uint64_t *)*state;
    uint64_t tried = 0, decided = 0, contradicted = 0;
    for (uint64_t seed = 1; seed <= count; seed++) {
        trial own = {.seed = seed};
        if (!make_formula(&own)) {
            continue;
        }
        own.problem = tw_formula_problem(own.formula);
        assert_int_equal(tw_analyze(own.formula, NULL, &own.analysis, NULL), TW_OK);
        check_convexity(&own);
        check_strictness(&own);
        check_critical_points(&own);
        check_growth(&own);
        check_minimum(&own);
        contradicted += own.contradicted;
        tried += 3;
        decided += (own.analysis.convex.verdict != TW_UNPROVEN) +
                   (own.analysis.coercive.verdict != TW_UNPROVEN) +
                   (own.analysis.minimum_exists.verdict != TW_UNPROVEN);
        tw_analysis_free(&own.analysis);
        tw_formula_free(own.formula);
    }
    print_message("%d of %d verdicts were decided\n", (int)decided, (int)tried);
    assert_int_equal(contradicted, 0);
    assert_true(decided > 3 * tried / 4); /* or the test would pass on silence */
}

int main(int argc, char **argv) {
    uint64_t count = argc > 1 ? strtoull(argv[1], NULL, 10) : 40;
    const struct CMUnitTest tests[] = {cmocka_unit_test_prestate(no_sample_contradicts_a_claim, &count)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
