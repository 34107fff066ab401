/* The interior point method on problems whose minima are known in closed form, each with exact and with
 * secant Hessians. */
#include "interior_runs.h"

#include <stdio.h>

typedef struct known {
    const char *what, *text;
    double minimum[4];
    double tolerance; /* 0 is 1e-6 */
} known;

static const known KNOWN[] = {
    {"bounds alone, one of them active",
     "var x = -1.2 in [-2, 0.5]\nvar y = 1 in [-5, 5]\nminimize 100*(y - x^2)^2 + (1 - x)^2",
     {0.5, 0.25},
     0},
    {"no limits at all", "var x = -1.2\nvar y = 1\nminimize 100*(y - x^2)^2 + (1 - x)^2", {1, 1}, 0},
    {"a linear programme",
     "var x in [0, inf]\nvar y in [0, inf]\nmaximize 3*x + 5*y\n"
     "subject to x <= 4\nsubject to 2*y <= 12\nsubject to 3*x + 2*y <= 18",
     {2, 6},
     0},
    {"negative curvature",
     "var x = 0.3 in [-1, 2]\nvar y = 0.1\nminimize y^2 - x^2\nsubject to -1 <= x + y <= 5",
     {2, 0},
     0},
    {"a curved equality, where a merit function would refuse full steps",
     "var x = 0.6\nvar y = 0.8\nminimize 2*(x^2 + y^2 - 1) - x\nsubject to x^2 + y^2 == 1",
     {1, 0},
     0},
    {"a start from which line searches alone jam, so that it needs restoration",
     "var a = -2\nvar b = 3 in [0, inf]\nvar c = 1 in [0, inf]\nminimize a\n"
     "subject to a^2 - b == 1\nsubject to a - c == 0.5",
     {1, 0, 0.5},
     0},
    {"a start where the constraint's gradient vanishes",
     "var x\nvar y\nminimize 3*x + 4*y\nsubject to x^2 + y^2 == 25",
     {-3, -4},
     0},
    {"a redundant equality",
     "var a\nvar b\nvar c\nvar d\nminimize a^2 + b^2 + 2*c^2 + d^2\nsubject to a + b == 30\n"
     "subject to c + d == 20\nsubject to a + c == 15\nsubject to b + d == 35",
     {11, 19, 4, 16},
     0},
    {"a repeated curved equality",
     "var x = 2\nvar y = 1\nminimize x + y\nsubject to x*y == 4\nsubject to 3*x*y == 12\nsubject to x >= 0",
     {2, 2},
     0},
    {"more equalities than unknowns",
     "var x = 1\nvar y = 1\nminimize x^2 + y\nsubject to x + y == 7\nsubject to x - y == 1\n"
     "subject to x*y == 12",
     {4, 3},
     0},
    {"a fixed unknown with an infinite slope",
     "var leak in [0, 0]\nvar x = 5\nvar y = -1\nminimize sqrt(leak) + (x - 2)^2 + (y - x*(3 + leak))^2",
     {0, 2, 6},
     0},
    {"nothing to move",
     "var r = 2 in [2, 2]\nvar h = 5 in [5, 5]\nminimize r^2*h\nsubject to r + h == 7\nsubject to r*h <= 11",
     {2, 5},
     0},
    {"an equality that holds an unknown on its bound",
     "var x = 3 in [1, inf]\nvar y = 2 in [0, 9]\nminimize (y - 4*x)^4 + y^2/8 - y\nsubject to x == 1",
     {1, 4},
     0},
    {"complementarity, which has no interior",
     "var x = 1 in [0, inf]\nvar y = 0.5 in [0, inf]\nminimize (x - 2)^2 + (y - 1)^2\nsubject to x*y <= 0",
     {2, 0},
     0},
    {"one feasible point, without multipliers",
     "var x = 1\nvar y = 1\nminimize x + y\nsubject to x^2 + y^2 <= 4\nsubject to (x - 5)^2 + y^2 <= 9",
     {2, 0},
     1e-4},
    {"steps that leave the domain", "var s = 3 in [-10, 10]\nminimize 40*s - log(s)", {0.025}, 0},
    {"poles on both bounds", "var p = 0.9 in [0, 1]\nminimize -2*log(p) - 198*log(1 - p)", {0.01}, 0},
    {"a usual push off the bound that leaves the domain",
     "var x in [0, 10]\nvar y = 1\nminimize y^2 - 1000*x - log(0.005 - x)",
     {0.004, 0},
     0},
    {"bounds that stand for infinity",
     "var x = 1 in [-1e20, 1e20]\nvar y = 1 in [-1e300, 1e300]\nminimize x^2 + y^2\n"
     "subject to 4 <= x*y <= 1e30",
     {2, 2},
     0},
    {"a start of next to nothing",
     "var x = 1e-30 in [0, inf]\nvar y = 1e-30 in [0, inf]\nmaximize x*y\nsubject to x + 2*y <= 8",
     {4, 2},
     0},
    {"a large constant",
     "var a = -1 in [-10, 10]\nvar b = 2 in [-10, 10]\nminimize 2e8 + 50*(b - a^2)^2 + (a - 1.5)^2",
     {1.5, 2.25},
     1e-3},
    {"a box of picometres", "var gap = 5e-11 in [2e-11, 9e-11]\nminimize 1e11*gap", {2e-11}, 0},
    {"a start that is far steeper than the end",
     "var x = 30 in [-50, 50]\nvar y = 1\nminimize exp(x) - x + (y - 2)^2\nsubject to x + y <= 40",
     {0, 2},
     0},
};

static int64_t iterations_to(const known *problem, bool with_hessian) {
    interior_run r;
    open_run(&r, problem->text, with_hessian);
    r.minimum = problem->minimum;
    r.tolerance = problem->tolerance > 0 ? problem->tolerance : r.tolerance;
    const tw_proposal proposal = go(&r);
    if (proposal != TW_PROPOSAL_CLOSE && !(proposal == TW_PROPOSAL_STUCK && judge_by_minimum(&r, &r.run))) {
        fail_msg("%s, %s: proposal %d at %.10g", problem->what, with_hessian ? "exact" : "secant", proposal,
                 r.run.point.x[0]);
    }
    close_run(&r);
    return r.run.iterations;
}

static void reaches_known_minima(void **state) {
    (void)state;
    for (int k = 0; k < COUNT_OF(KNOWN); k++) {
        assert_in_range(iterations_to(&KNOWN[k], true), 0, 60);
        assert_in_range(iterations_to(&KNOWN[k], false), 0, 100);
    }
}

/* The can of least metal for a volume of 2 pi has a radius of 1 and a height of 2. */
static void does_not_depend_on_units(void **state) {
    (void)state;
    dice from = {.seed = 1};
    int64_t iterations = 0;
    for (int trial = 0; trial < 200; trial++) {
        const double radius = pow(10, 10 * roll(&from)), height = pow(10, 10 * roll(&from));
        const double metal = pow(10, 12 * roll(&from)), volume = pow(10, 12 * roll(&from));
        char text[512];
        snprintf(text, sizeof text,
                 "var R = 3*%.17g in [0, inf]\nvar H = 0.5*%.17g in [0, inf]\nlet r = R/%.17g\n"
                 "let h = H/%.17g\nminimize %.17g*(r^2 + r*h)\nsubject to %.17g*(r^2*h - 2) %s 0",
                 radius, height, radius, height, metal, volume, trial % 2 ? "==" : ">=");
        const known can = {text, text, {radius, 2 * height}, 0};
        iterations += iterations_to(&can, true);
    }
    const known plain = {
        "plain",
        "var r = 3 in [0, inf]\nvar h = 0.5 in [0, inf]\nminimize r^2 + r*h\nsubject to r^2*h == 2",
        {1, 2},
        0};
    assert_in_range(iterations / 200, 1, 2 * iterations_to(&plain, true));
}

/* The multipliers and the active set are chosen first, and the linear terms are made to fit. Each unknown
 * ends at 0, which is in turn free, an upper bound, free and a lower bound. Tight row k has the multiplier k.
 */
static void recovers_planted_multipliers(void **state) {
    (void)state;
    for (int trial = 0; trial < 20; trial++) {
        char text[1024];
        snprintf(text, sizeof text,
                 "param n = 24\nparam t = %d\n"
                 "var x[i in 1..n] = sin(i*t) in [min(0, cos(i*pi/2) + 0.5) - sin(i*pi/2)^2,"
                 " max(0, cos(i*pi/2) + 0.5) + sin(i*pi/2)^2]\n"
                 "minimize sum(i in 1..n, (2 + sin(i + t))*x[i]^2 + cos(i*pi/2)*x[i]) -"
                 " sum(k in 1..n/4, k*sum(i in 4*k - 3..4*k, x[i]))\n"
                 "subject to tight[k in 1..n/4]: sum(i in 4*k - 3..4*k, x[i] + x[i]^2) <= 0\n"
                 "subject to loose[k in 1..n/4]: x[k] - x[k + 1]^2 >= -1",
                 trial);
        interior_run r;
        open_run(&r, text, trial % 2 == 0);
        r.minimum = (const double[24]){0};
        assert_int_equal(go(&r), TW_PROPOSAL_CLOSE);
        for (int j = 0; j < 24; j++) {
            const int side = (const int[]){0, 1, 0, -1}[j % 4];
            assert_int_equal(r.run.sides[j], side);
            assert_within(r.run.bound_multipliers[j], side, 1e-4);
        }
        for (int k = 0; k < 12; k++) {
            assert_int_equal(r.run.sides[24 + k], k < 6);
            assert_within(r.run.multipliers[k], k < 6 ? k + 1 : 0, 1e-4);
        }
        close_run(&r);
    }
}

/* A taut string from (0, 0) to (1, 0) that stays above a bump, and encloses a given area. */
static int64_t iterations_on_grid(int size) {
    char text[512];
    snprintf(text, sizeof text,
             "param n = %d\nvar y[i in 0..n] = 0 in [0.3 - 4*(i/n - 0.3)^2, inf]\n"
             "minimize sum(i in 1..n, n*(y[i] - y[i-1])^2)\n"
             "subject to y[0] == 0\nsubject to y[n] == 0\nsubject to sum(i in 1..n, y[i])/n == 0.2",
             size);
    interior_run r;
    open_run(&r, text, true);
    r.run.judge = NULL;
    assert_int_equal(go(&r), TW_PROPOSAL_CLOSE);
    close_run(&r);
    return r.run.iterations;
}

static void iterations_hardly_grow_with_size(void **state) {
    (void)state;
    assert_in_range(iterations_on_grid(2000), 1, 2 * iterations_on_grid(200));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reaches_known_minima),
        cmocka_unit_test(does_not_depend_on_units),
        cmocka_unit_test(recovers_planted_multipliers),
        cmocka_unit_test(iterations_hardly_grow_with_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
