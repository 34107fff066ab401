/* Runs of the interior point method alone, without the check, on problems that are written as text. */
#ifndef TW_TESTS_INTERIOR_RUNS_H
#define TW_TESTS_INTERIOR_RUNS_H

#include "interior/interior.h"
#include "linalg/vectors.h"
#include "numerics.h"

#include <thalweg/formula.h>

/* It must stay where it was opened, since its parts point at each other. */
typedef struct interior_run {
    tw_formula *formula;
    tw_problem problem;
    tw_watch watch;
    tw_workspace workspace;
    tw_gate gate;
    tw_run run;
    const double *minimum; /* NULL has the judge refuse every point */
    double tolerance;      /* relative to each unknown, or absolute where it is 0 */
    int judgements;
} interior_run;

static inline bool judge_by_minimum(void *context, tw_run *run) {
    interior_run *r = context;
    bool close = r->minimum != NULL;
    for (int64_t j = 0; close && j < r->problem.size; j++) {
        const double size = r->minimum[j] != 0 ? fabs(r->minimum[j]) : 1;
        close = fabs(run->point.x[j] - r->minimum[j]) <= r->tolerance * size;
    }
    r->judgements++;
    return close;
}

static inline void open_run(interior_run *r, const char *text, bool with_hessian) {
    *r = (interior_run){.tolerance = 1e-6};
    tw_error error;
    if (tw_formula_parse(text, NULL, &r->formula, &error) != TW_OK) {
        fail_msg("%s", error.message);
    }
    r->problem = *tw_formula_problem(r->formula);
    if (!with_hessian) {
        r->problem.hessian = NULL;
        r->problem.hessian_product = NULL;
    }
    r->gate = (tw_gate){.problem = &r->problem, .watch = &r->watch, .workspace = &r->workspace, .threads = 1};
    assert_int_equal(tw_gate_open(&r->gate, NULL), TW_OK);
    const int64_t n = r->problem.size, m = r->problem.constraint_count;
    r->run = (tw_run){
        .gate = &r->gate,
        .user = r,
        .most_iterations = 300,
        .point = {.x = tw_take(&r->workspace, n), .gradient = tw_take(&r->workspace, n)},
        .multipliers = tw_take(&r->workspace, m),
        .bound_multipliers = tw_take(&r->workspace, n),
        .sides = tw_take_items(&r->workspace, n + m, 1),
        .judge = judge_by_minimum,
        .context = r,
    };
    tw_copy(n, r->problem.start, r->run.point.x);
}

/* Also checks what every run promises: its memory is given back, and its point is evaluated. */
static inline tw_proposal go(interior_run *r) {
    tw_gate_project(&r->gate, r->run.point.x);
    assert_true(tw_gate_gradient(&r->gate, &r->run.point));
    assert_non_null(tw_gate_kkt(&r->gate));
    const int64_t taken = r->workspace.taken;
    const tw_proposal proposal = tw_interior_run(&r->run);
    assert_int_equal(r->workspace.taken, taken);
    double value = NAN;
    r->problem.value(r->problem.user, r->run.point.x, &value);
    assert_within(r->run.point.value, r->problem.maximize ? -value : value, 0);
    return proposal;
}

static inline void close_run(interior_run *r) {
    tw_gate_close(&r->gate);
    tw_workspace_free(&r->workspace);
    tw_formula_free(r->formula);
}

#endif
