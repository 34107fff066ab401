/* A narrow valley passes for a flat minimum where its slope is lost in the error of differences of values,
 * and for a kink where an unknown has become far smaller than their span. So the method goes on with finer
 * ones, and the verdict stands only if it gets nowhere. */
#include "base/integers.h"
#include "linalg/vectors.h"
#include "minimize/solver.h"

static const double SLIDE = 1e-3; /* of an unknown's size */
static const double APART = 1e5;

enum {
    SECOND_OPINION = 2000, /* iterations */
    MOST_OPINIONS = 3,
    MOST_RESIZED = 200 /* unknowns */
};

/* Whether the answer is lower than the other, and somewhere else. */
static bool has_slid_from(const tw_solver *solver, const tw_answer *first, double energy) {
    const tw_answer *answer = &solver->answer;
    bool moved = false;
    for (int64_t j = 0; j < solver->gate.size; j++) {
        const double size = fmax(fabs(first->x[j]), solver->check.site.typical[j]);
        moved |= fabs(answer->x[j] - first->x[j]) > SLIDE * size;
    }
    const double least_gain =
        (solver->gate.constraint_count > 0 ? 1e-6 : 1e-9) * fabs(first->value) + 1e-20 * energy;
    return moved && answer->ruling.feasible && answer->value < first->value - least_gain;
}

/* Whether the objective rises by a visible share of itself when this unknown is halved, and when it is
 * doubled. */
static bool is_held_off_zero(tw_solver *solver, int64_t j) {
    const tw_answer *answer = &solver->answer;
    double *x = solver->run.point.x;
    bool held = true;
    for (int way = -1; held && way <= 1; way += 2) {
        double value = INFINITY;
        tw_copy(solver->gate.size, answer->x, x);
        x[j] = ldexp(x[j], way);
        tw_gate_project(&solver->gate, x);
        held = !tw_gate_value(&solver->gate, x, &value) ||
               value > answer->value + SLIDE * fabs(answer->value) + 1e-20 * solver->check.site.start_slope;
    }
    tw_copy(solver->gate.size, answer->x, x);
    return held;
}

/* An unknown that ends far below its typical size is taken for a 0, unless its value matters. Then that is
 * its size. Returns whether there is any such. */
static bool adopt_small_sizes(tw_solver *solver) {
    double *typical = solver->check.site.typical;
    bool any = false;
    for (int64_t j = 0; j < tw_min(solver->gate.size, MOST_RESIZED); j++) {
        const double size = fabs(solver->answer.x[j]);
        if (isnormal(size) && size < SLIDE * typical[j] && is_held_off_zero(solver, j)) {
            typical[j] = size;
            any = true;
        }
    }
    return any;
}

/* Goes on from the answer with the finest differences. Returns whether that got anywhere; if not, the answer
 * stands. */
static bool slides_on(tw_solver *solver, tw_answer *first) {
    tw_gate *gate = &solver->gate;
    const tw_run before = solver->run;
    const tw_method method = solver->method;
    const int64_t most = solver->most_iterations;
    const double energy = solver->check.site.energy;
    tw_answer_copy(gate, &solver->answer, first);
    tw_solver_resume(solver, first);
    solver->method = method == TW_METHOD_NEWTON ? TW_METHOD_BFGS : method;
    tw_solver_leave_sqp(solver);
    solver->run.warm = solver->method == TW_METHOD_INTERIOR;
    solver->run.stepping.observe = NULL;
    solver->most_iterations = tw_min(most, before.iterations + SECOND_OPINION);
    gate->meticulous = gate->differences == 2;
    gate->typical = solver->check.site.typical;
    if (tw_solver_evaluate(solver)) {
        tw_solver_descend_in_rounds(solver);
    }
    gate->meticulous = false;
    gate->typical = NULL;
    solver->method = method;
    solver->most_iterations = most;
    solver->run.stepping = before.stepping;
    if (!gate->watch->stopped && !has_slid_from(solver, first, energy)) {
        tw_answer_copy(gate, first, &solver->answer);
        solver->run.iterations = before.iterations;
        return false;
    }
    if (solver->answer.ruling.status == TW_LIMIT && solver->run.iterations < most && !gate->watch->stopped) {
        solver->answer.ruling.status = TW_STALLED;
    }
    return true;
}

static bool is_flat_by_differences(const tw_solver *solver) {
    const tw_ruling *ruling = &solver->answer.ruling;
    return solver->gate.differences > 0 && solver->persistent && ruling->status == TW_CONVERGED &&
           ruling->kind == TW_POINT_DEGENERATE;
}

/* Differences cannot follow a valley in which one unknown has grown this much while another has shrunk. */
static bool has_run_apart(const tw_solver *solver, const double *first_sizes) {
    bool grown = false, shrunk = false;
    for (int64_t j = 0; j < solver->gate.size; j++) {
        grown |= fabs(solver->answer.x[j]) > APART * first_sizes[j];
        shrunk |= solver->check.site.typical[j] < first_sizes[j] / APART;
    }
    return grown && shrunk;
}

void tw_solver_seek_second_opinion(tw_solver *solver) {
    tw_site *site = &solver->check.site;
    double *typical =
        is_flat_by_differences(solver) ? tw_take(solver->gate.workspace, solver->gate.size) : NULL;
    tw_answer first;
    if (!typical || !tw_answer_open(&first, &solver->gate)) {
        return;
    }
    tw_copy(solver->gate.size, site->typical, typical);
    bool doubtful =
        adopt_small_sizes(solver) || (solver->gate.differences == 2 && !solver->answer.ruling.at_kink);
    for (int opinions = 0; doubtful && opinions < MOST_OPINIONS; opinions++) {
        doubtful = slides_on(solver, &first) && is_flat_by_differences(solver) && adopt_small_sizes(solver);
    }
    if (doubtful || (is_flat_by_differences(solver) && has_run_apart(solver, typical))) {
        solver->answer.proposal = TW_PROPOSAL_STUCK;
        solver->answer.ruling = (tw_ruling){
            .status = TW_STALLED, .kind = TW_POINT_NOT_CRITICAL, .feasible = true, .distance = NAN};
    }
    tw_copy(solver->gate.size, typical, site->typical);
}
