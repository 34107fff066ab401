/* From the best answer to the public result. */
#include "base/error.h"
#include "base/memory.h"
#include "linalg/vectors.h"
#include "minimize/solver.h"

#include <math.h>

/* A run that was stopped still reports its constraints' values, unless a callback stopped it. */
static bool find_values(tw_solver *solver, double *values) {
    tw_gate *gate = &solver->gate;
    tw_watch unwatched = {.stopped = gate->halted};
    gate->watch = &unwatched;
    const bool defined = tw_gate_constraints(gate, solver->best.x, values);
    gate->watch = &solver->own_watch;
    return defined;
}

static void fill_limits(tw_solver *solver, tw_minimize_result *result) {
    const tw_gate *gate = &solver->gate;
    const tw_answer *best = &solver->best;
    const tw_site *site = &solver->check.site;
    const bool defined = find_values(solver, site->values);
    for (int64_t k = 0; k < site->order; k++) {
        const bool infeasible = best->ruling.status == TW_INFEASIBLE;
        const double value = k < gate->size ? best->x[k] : site->values[k - gate->size];
        const bool on_limit = value == tw_site_limit(site, k, -1) || value == tw_site_limit(site, k, 1);
        solver->limits[k] = (tw_limit){.value = k < gate->size || defined ? value : NAN,
                                       .multiplier = infeasible ? 0 : best->multipliers[k],
                                       .active = best->sides[k] != 0 || on_limit,
                                       .in_conflict = infeasible && best->multipliers[k] != 0};
    }
    result->bounds = gate->bounded ? solver->limits : NULL;
    result->constraints = solver->limits + gate->size;
    result->violation = defined ? tw_gate_violation(gate, site->values) : NAN;
}

tw_code tw_solver_fill_result(tw_solver *solver, tw_minimize_result *result, tw_error *error) {
    const tw_gate *gate = &solver->gate;
    const tw_answer *best = &solver->best;
    if (!solver->x) {
        solver->x = tw_allocate(gate->size, sizeof *solver->x);
    }
    if (!solver->limits && gate->lower) {
        solver->limits = tw_allocate(solver->check.site.order, sizeof *solver->limits);
    }
    if (!solver->x || (gate->lower && !solver->limits)) {
        return tw_out_of_memory(error);
    }
    tw_copy(gate->size, best->x, solver->x);
    result->status = best->ruling.status;
    result->point = best->ruling.kind;
    result->objective =
        isfinite(best->value) ? (gate->problem->maximize ? -best->value : best->value) + 0 : NAN;
    result->x = solver->x;
    result->gradient_norm = best->gradient_norm;
    result->distance = best->ruling.distance;
    result->conflict_is_global = best->conflict_is_global;
    result->method = solver->method;
    result->iterations = solver->run.iterations;
    result->evaluations = gate->evaluations;
    if (gate->lower) {
        fill_limits(solver, result);
    }
    tw_solver_explain(solver, result);
    return TW_OK;
}
