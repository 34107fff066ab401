/* Runs of one method on a function whose minimum is known, and a judge that knows it too. */
#ifndef TW_TESTS_RUNS_H
#define TW_TESTS_RUNS_H

#include "../bench/valleys.h"
#include "numerics.h"
#include "solve/methods.h"

#include <string.h>

typedef double (*function)(int64_t size, const double *x, double *gradient);

/* The objective is shift + scale * f(x / unit). Zeros are the defaults. */
typedef struct attempt {
    tw_method method;
    tw_stepping stepping;
    function f;
    int64_t size;
    const double *start, *lower, *upper;
    const double *minimum; /* NULL has the judge refuse every point */
    double scale, shift, unit;
    double gradient_goal;
    int64_t most_iterations, stop_at; /* the evaluation that answers TW_STOP */
    uint64_t seed;
    int threads;
    const char *kernels;

    tw_proposal proposal;
    double *x; /* in the units of f; to be freed */
    double value, least_seen;
    int64_t iterations, evaluations, judgements;
    char advice[TW_MESSAGE_SIZE];
} attempt;

static inline tw_reply attempt_gradient(void *user, const double *x, double *value, double *gradient) {
    attempt *a = user;
    for (int64_t i = 0; i < a->size; i++) {
        assert_false((a->lower && x[i] < a->lower[i]) || (a->upper && x[i] > a->upper[i]));
        a->x[i] = x[i] / a->unit;
    }
    *value = a->shift + a->scale * a->f(a->size, a->x, gradient);
    for (int64_t i = 0; i < a->size; i++) {
        gradient[i] *= a->scale / a->unit;
    }
    return ++a->evaluations == a->stop_at ? TW_STOP : TW_GO_ON;
}

static inline double error_of(const attempt *a, const double *x, double unit) {
    double worst = 0;
    for (int64_t i = 0; i < a->size; i++) {
        worst = fmax(worst, fabs(x[i] / unit - a->minimum[i]) / fmax(1, fabs(a->minimum[i])));
    }
    return worst;
}

static inline bool attempt_judge(void *context, tw_run *run) {
    attempt *a = context;
    a->judgements++;
    return a->minimum && error_of(a, run->point.x, a->unit) <= 1e-6;
}

static inline tw_reply attempt_observe(void *user, const tw_iterate *iterate) {
    attempt *a = user;
    assert_int_equal(iterate->iteration, ++a->iterations);
    a->least_seen = fmin(a->least_seen, iterate->objective);
    return TW_GO_ON;
}

static inline void run_from_start(attempt *a, tw_gate *gate) {
    tw_run run = {.gate = gate,
                  .stepping = a->stepping,
                  .user = a,
                  .seed = a->seed,
                  .gradient_goal = a->gradient_goal,
                  .most_iterations = a->most_iterations ? a->most_iterations : 10000,
                  .point = {.x = zeros(a->size, sizeof(double)), .gradient = zeros(a->size, sizeof(double))},
                  .judge = attempt_judge,
                  .context = a};
    const tw_point home = run.point;
    run.stepping.observe = attempt_observe;
    for (int64_t i = 0; a->start && i < a->size; i++) {
        home.x[i] = a->start[i] * a->unit;
    }
    tw_gate_project(gate, home.x);
    assert_true(tw_gate_gradient(gate, &run.point));
    a->least_seen = run.point.value;
    const int64_t taken = gate->workspace->taken;
    a->proposal = tw_method_run(a->method, &run);
    assert_int_equal(gate->workspace->taken, taken);
    assert_ptr_equal(run.point.x, home.x);
    for (int64_t i = 0; i < a->size; i++) {
        a->x[i] = home.x[i] / a->unit;
    }
    a->value = run.point.value;
    memcpy(a->advice, run.advice, sizeof run.advice);
    free(home.x);
    free(home.gradient);
}

static inline attempt make(attempt a) {
    a.scale = a.scale ? a.scale : 1;
    a.unit = a.unit ? a.unit : 1;
    a.x = zeros(a.size, sizeof *a.x);
    const tw_problem problem = {
        .size = a.size, .lower = a.lower, .upper = a.upper, .user = &a, .gradient = attempt_gradient};
    tw_watch watch = {0};
    tw_workspace workspace = {0};
    tw_gate gate = {.problem = &problem,
                    .watch = &watch,
                    .workspace = &workspace,
                    .threads = a.threads ? a.threads : 1,
                    .kernels = a.kernels};
    assert_int_equal(tw_gate_open(&gate, NULL), TW_OK);
    run_from_start(&a, &gate);
    tw_gate_close(&gate);
    tw_workspace_free(&workspace);
    return a;
}

/* The judge accepted the run's point. Frees it. */
static inline void assert_solved(attempt a) {
    if (a.proposal != TW_PROPOSAL_CLOSE) {
        fail_msg(
            "%s, at scale %g, shift %g and unit %g, ended as %d after %d iterations, %g from the minimum",
            tw_method_name(a.method), a.scale, a.shift, a.unit, a.proposal, (int)a.iterations,
            error_of(&a, a.x, 1));
    }
    assert_at_most(error_of(&a, a.x, 1), 1e-6);
    free(a.x);
}

/* Heath (2002), example 6.11. */
static inline double bowl(int64_t size, const double *x, double *gradient) {
    (void)size;
    gradient[0] = x[0];
    gradient[1] = 5 * x[1];
    return x[0] * x[0] / 2 + 5 * x[1] * x[1] / 2;
}

static const double BOWL_START[] = {5, 1}, ORIGIN[] = {0, 0}, VALLEY_START[] = {-1.2, 1}, ONES[] = {1, 1};

#endif
