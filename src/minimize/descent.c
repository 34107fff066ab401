/* One descent: the method proposes a point, and the check judges it. If the check finds a way further down,
 * the method goes on from there. */
#include "base/integers.h"
#include "interior/interior.h"
#include "linalg/vectors.h"
#include "minimize/solver.h"
#include "solve/methods.h"

#include <math.h>

static const double ADRIFT = 1e3; /* times an unknown's typical size */

enum {
    FIRST_LEG = 400, /* iterations before a first look at where a long run is heading */
    MOST_ROUNDS = 24,
    MOST_RECOVERIES = 2
};

bool tw_answer_open(tw_answer *answer, tw_gate *gate) {
    const int64_t limits = gate->lower ? gate->size + gate->constraint_count : 0;
    answer->x = tw_take(gate->workspace, gate->size + limits);
    answer->multipliers = answer->x ? answer->x + gate->size : NULL;
    answer->sides = tw_take_items(gate->workspace, limits, sizeof *answer->sides);
    return answer->x && answer->sides;
}

void tw_answer_copy(const tw_gate *gate, const tw_answer *from, tw_answer *to) {
    const int64_t limits = gate->lower ? gate->size + gate->constraint_count : 0;
    const tw_answer arrays = *to;
    *to = *from;
    to->x = memcpy(arrays.x, from->x, (size_t)(gate->size + limits) * sizeof *to->x);
    to->multipliers = arrays.multipliers;
    to->sides = memcpy(arrays.sides, from->sides, (size_t)limits);
}

bool tw_solver_evaluate(tw_solver *solver) {
    tw_gate *gate = &solver->gate;
    tw_point *point = &solver->run.point;
    return tw_gate_gradient(gate, point) && isfinite(tw_sum(gate->size, point->gradient)) &&
           tw_gate_constraints(gate, point->x, solver->check.site.values) &&
           tw_gate_jacobian(gate, point->x, solver->check.site.jacobian);
}

void tw_solver_resume(tw_solver *solver, const tw_answer *answer) {
    tw_run *run = &solver->run;
    const int64_t limits = solver->gate.lower ? solver->check.site.order : 0;
    tw_copy(solver->gate.size, answer->x, run->point.x);
    tw_copy(limits, answer->multipliers, run->bound_multipliers);
    memcpy(run->sides, answer->sides, (size_t)limits);
    run->warm = true;
}

static void load_site(tw_solver *solver) {
    tw_site *site = &solver->check.site;
    const tw_run *run = &solver->run;
    const tw_gate *gate = &solver->gate;
    tw_copy(gate->size, run->point.x, site->point.x);
    tw_copy(gate->constraint_count, run->multipliers, site->multipliers);
    memcpy(site->sides, run->sides, (size_t)site->order);
    for (int64_t j = 0; solver->method != TW_METHOD_INTERIOR && gate->lower && j < gate->size; j++) {
        site->sides[j] =
            (signed char)((run->point.x[j] == gate->upper[j]) - (run->point.x[j] == gate->lower[j]));
    }
    /* Conjugate gradients may spend about as much as the run did, or next to nothing. */
    site->curvature.most_products = solver->options.skip_curvature
                                        ? tw_clamp(gate->evaluations / 64, 1, 20)
                                        : tw_max(gate->differences ? 50 : 1000, gate->evaluations / 4);
}

/* A multiplier that pulls the wrong way by no more than rounding is zero. */
static void read_limits(const tw_site *site, double *multipliers, signed char *sides) {
    for (int64_t k = 0; site->gate->lower && k < site->order; k++) {
        const double multiplier = tw_site_multiplier(site, k);
        const bool holds = tw_site_is_equality(site, k) || site->sides[k] * multiplier > 0;
        multipliers[k] = holds ? multiplier + 0 : 0;
        sides[k] = site->sides[k];
    }
}

static double free_gradient_norm(const tw_site *site, double *work) {
    for (int64_t j = 0; j < site->gate->size; j++) {
        work[j] = site->sides[j] ? 0 : site->residual[j];
    }
    return tw_norm(site->gate->size, work);
}

/* Polishing counts as one iteration, so that a trace ends at the answer. */
static void adopt_site(tw_solver *solver) {
    const tw_site *site = &solver->check.site;
    tw_run *run = &solver->run;
    const bool moved = memcmp(site->point.x, run->point.x, (size_t)solver->gate.size * sizeof(double)) != 0;
    const double gradient_norm = free_gradient_norm(site, run->point.gradient);
    tw_copy(solver->gate.size, site->point.x, run->point.x);
    tw_copy(solver->gate.size, site->point.gradient, run->point.gradient);
    run->point.value = site->point.value;
    read_limits(site, run->bound_multipliers, run->sides);
    if (moved && run->iterations < solver->most_iterations) {
        tw_run_record(run, 1, gradient_norm, tw_gate_violation(&solver->gate, site->values));
    }
}

static bool has_loose_bound(const tw_site *site) {
    for (int64_t j = 0; site->gate->bounded && j < site->gate->size; j++) {
        if (site->sides[j] && site->point.x[j] != tw_site_limit(site, j, site->sides[j])) {
            return true;
        }
    }
    return false;
}

static bool passes_polished(tw_solver *solver, bool last_chance) {
    tw_check *check = &solver->check;
    load_site(solver);
    const bool passed = tw_check_polish(check, last_chance && solver->method == TW_METHOD_INTERIOR) &&
                        tw_check_is_critical(check, !has_loose_bound(&check->site));
    const bool climbed =
        solver->method != TW_METHOD_INTERIOR &&
        check->site.point.value > solver->run.point.value + 100 * tw_site_value_noise(&check->site);
    if (passed && !climbed) {
        adopt_site(solver);
    }
    return passed && !climbed;
}

static bool passes_as_it_is(tw_solver *solver, bool exhausted) {
    load_site(solver);
    return tw_check_measure(&solver->check) && tw_check_is_critical(&solver->check, exhausted);
}

/* Polishing by products would cost more than the method's own last iterations. */
static bool polishes(const tw_solver *solver) {
    return solver->persistent &&
           (solver->check.site.curvature.hessian || solver->method == TW_METHOD_INTERIOR);
}

static bool judge(void *context, tw_run *run) {
    (void)run;
    tw_solver *solver = context;
    solver->accepted = polishes(solver) ? passes_polished(solver, false) : passes_as_it_is(solver, false);
    return solver->accepted;
}

/* A warm start may need no more than polishing. */
static tw_proposal propose(tw_solver *solver, int64_t iterations, bool may_be_there) {
    tw_run *run = &solver->run;
    run->judge = judge;
    run->context = solver;
    run->most_iterations = tw_min(solver->most_iterations, run->iterations + iterations);
    solver->accepted = false;
    if (solver->gate.watch->stopped) {
        return TW_PROPOSAL_STOPPED;
    }
    if (may_be_there && polishes(solver) && judge(solver, run)) {
        return TW_PROPOSAL_CLOSE;
    }
    return solver->method == TW_METHOD_INTERIOR ? tw_interior_run(run) : tw_method_run(solver->method, run);
}

bool tw_solver_approach(tw_solver *solver, int64_t iterations) {
    return propose(solver, iterations, solver->run.warm) == TW_PROPOSAL_CLOSE;
}

/* The first-order test of the proposal, which the answer then holds. */
static bool take_proposal(tw_solver *solver, tw_proposal proposal) {
    const tw_gate *gate = &solver->gate;
    const tw_site *site = &solver->check.site;
    const tw_run *run = &solver->run;
    tw_answer *answer = &solver->answer;
    const bool exhausted = proposal != TW_PROPOSAL_UNFINISHED;
    const bool critical =
        solver->accepted ||
        (exhausted && polishes(solver) && passes_polished(solver, proposal == TW_PROPOSAL_STUCK)) ||
        passes_as_it_is(solver, exhausted);
    const bool measured = isfinite(site->violation);
    *answer = (tw_answer){answer->x,
                          answer->multipliers,
                          answer->sides,
                          .value = run->point.value,
                          .feasible = gate->constraint_count == 0 || tw_site_is_feasible(site),
                          .status = TW_STALLED,
                          .kind = measured ? TW_POINT_NOT_CRITICAL : TW_POINT_UNCHECKED,
                          .proposal = proposal,
                          .distance = isfinite(site->distance) ? site->distance : NAN};
    answer->gradient_norm = measured ? free_gradient_norm(site, answer->x) : NAN;
    tw_copy(gate->size, run->point.x, answer->x);
    if (measured) {
        read_limits(site, answer->multipliers, answer->sides);
    } else if (gate->lower) {
        tw_zero(site->order, answer->multipliers);
        memset(answer->sides, 0, (size_t)site->order);
    }
    return critical;
}

/* Beside a pole or an edge, the curvature is so large that a steep slope makes a tiny step. */
static bool is_steep(const tw_check *check) {
    const tw_site *site = &check->site;
    for (int64_t j = 0; j < site->gate->size; j++) {
        if (!site->sides[j] && fabs(site->residual[j]) * fmax(site->sizes[j], site->typical[j]) >
                                   site->tolerance * fabs(check->start_value - site->point.value)) {
            return true;
        }
    }
    return false;
}

/* Along linear limits a quadratic is its own model, so curvature that is not negative settles the matter. */
static bool is_convex_quadratic(tw_site *site) {
    return tw_site_is_quadratic(site) && site->curvature.hessian &&
           tw_curvature_factor(&site->curvature, 1e-12, false) == TW_INERTIA_RIGHT;
}

static tw_finding look_for_edge(tw_solver *solver) {
    const tw_finding edge = tw_check_approach_edge(&solver->check);
    if (edge.kind == TW_FOUND_EDGE) {
        tw_solver_ask_why(solver, solver->check.scout.point.x);
    }
    return edge;
}

static tw_finding look_around_critical(tw_solver *solver) {
    tw_check *check = &solver->check;
    tw_finding finding = has_loose_bound(&check->site) ? look_for_edge(solver) : (tw_finding){0};
    if (finding.kind == TW_FOUND_NO_FLOOR) {
        return finding;
    }
    const tw_point_kind kind = solver->options.skip_curvature ? TW_POINT_UNCHECKED : tw_check_classify(check);
    solver->answer.kind = kind;
    if (kind == TW_POINT_SADDLE || kind == TW_POINT_MAXIMUM) {
        return tw_check_probe(check, kind);
    }
    if (kind != TW_POINT_DEGENERATE || is_convex_quadratic(&check->site)) {
        return (tw_finding){0};
    }
    const bool steep = is_steep(check);
    finding = steep ? look_for_edge(solver) : (tw_finding){0};
    if (steep && finding.kind == TW_FOUND_NOTHING && solver->gate.differences == 1) {
        finding = tw_check_straddle(check); /* a difference across a kink looks like curvature */
    }
    if (finding.kind != TW_FOUND_NOTHING) {
        solver->answer.kind = TW_POINT_NOT_CRITICAL;
        return finding;
    }
    if (solver->gate.constraint_count > 0 && tw_check_scout(check) && tw_check_falls_along_an_axis(check)) {
        return (tw_finding){TW_FOUND_LOWER, 0,
                            0}; /* for certain, where the other ways rest on the multipliers */
    }
    finding = tw_check_follow_valley(check, true);
    return finding.kind == TW_FOUND_NOTHING ? tw_check_probe(check, kind) : finding;
}

static tw_finding look_around(tw_solver *solver) {
    const tw_finding edge = look_for_edge(solver);
    if (edge.kind == TW_FOUND_NO_FLOOR || !isfinite(solver->check.site.violation)) {
        return edge;
    }
    const tw_finding valley = tw_check_follow_valley(&solver->check, false);
    if (valley.kind != TW_FOUND_NOTHING || edge.kind != TW_FOUND_NOTHING) {
        return valley.kind == TW_FOUND_NOTHING ? edge : valley;
    }
    if (solver->answer.proposal == TW_PROPOSAL_UNFINISHED &&
        solver->check.site.inertia == TW_INERTIA_INDEFINITE) {
        return tw_check_probe(&solver->check, TW_POINT_SADDLE); /* it may be creeping along a ridge */
    }
    const bool may_hide_kinks = solver->gate.differences > 0 && solver->answer.proposal == TW_PROPOSAL_STUCK;
    return may_hide_kinks ? tw_check_straddle(&solver->check) : valley;
}

static tw_status status_of(const tw_solver *solver, bool critical) {
    const tw_answer *answer = &solver->answer;
    const tw_gate *gate = &solver->gate;
    if (gate->watch->stopped) {
        return gate->halted || tw_watch_cancelled(gate->watch) ? TW_INTERRUPTED : TW_LIMIT;
    }
    if (answer->finding.kind == TW_FOUND_NO_FLOOR || answer->finding.kind == TW_FOUND_ASYMPTOTE) {
        return TW_NO_MINIMUM;
    }
    const bool unstable = answer->kind == TW_POINT_SADDLE || answer->kind == TW_POINT_MAXIMUM;
    if (critical && !unstable && answer->finding.kind == TW_FOUND_NOTHING) {
        return TW_CONVERGED;
    }
    const bool cut_short = !critical || solver->persistent;
    return cut_short && solver->run.iterations >= solver->most_iterations ? TW_LIMIT : TW_STALLED;
}

/* Far out, a constraint's terms grow so large that any violation looks small beside them. */
static bool is_plainly_feasible(const tw_site *site) {
    return site->gate->constraint_count == 0 ||
           (tw_site_is_feasible(site) && (!tw_site_has_run(site, ADRIFT) ||
                                          tw_gate_violation(site->gate, site->values) <= site->tolerance));
}

/* A method that stops within the tolerance of a flat minimum leaves a little for the probes to find. */
static bool is_trifling(tw_solver *solver) {
    const tw_site *site = &solver->check.site;
    const double trifle = site->tolerance * site->tolerance * (solver->check.start_value - site->point.value);
    double value = 0;
    return solver->answer.finding.kind == TW_FOUND_LOWER && 1e-14 * fabs(site->point.value) < trifle &&
           tw_gate_value(&solver->gate, solver->check.scout.point.x, &value) &&
           site->point.value - value < trifle;
}

/* Fills in the answer. Returns whether the point is critical. */
static bool examine(tw_solver *solver, tw_proposal proposal) {
    tw_answer *answer = &solver->answer;
    bool critical = take_proposal(solver, proposal);
    const bool spent = proposal == TW_PROPOSAL_UNFINISHED
                           ? solver->run.iterations >= solver->most_iterations
                           : proposal == TW_PROPOSAL_CLOSE; /* at the caller's goal for the gradient */
    if (critical) {
        answer->lacks_multipliers = !tw_check_has_multipliers(&solver->check);
        answer->finding = look_around_critical(solver);
    } else if (!spent && proposal != TW_PROPOSAL_UNSTABLE &&
               (proposal == TW_PROPOSAL_RUNAWAY || is_plainly_feasible(&solver->check.site))) {
        answer->finding = look_around(solver);
    }
    if (answer->finding.kind == TW_FOUND_KINK) {
        critical = answer->at_kink = true;
        answer->kind = TW_POINT_DEGENERATE;
        answer->distance = solver->check.site.tolerance;
        answer->finding.kind = TW_FOUND_NOTHING;
    }
    if (critical && !solver->persistent && is_trifling(solver)) {
        answer->finding.kind = TW_FOUND_NOTHING;
    }
    answer->status = status_of(solver, critical);
    answer->adrift = answer->status == TW_CONVERGED && answer->kind == TW_POINT_DEGENERATE &&
                     tw_site_has_run(&solver->check.site, ADRIFT);
    if (answer->adrift && !is_plainly_feasible(&solver->check.site)) {
        answer->status = TW_STALLED;
        answer->kind = TW_POINT_NOT_CRITICAL;
        answer->feasible = false;
        return false;
    }
    if (answer->status == TW_NO_MINIMUM) {
        answer->kind = TW_POINT_NOT_CRITICAL;
    }
    return critical;
}

static bool follow_scout(tw_solver *solver) {
    const tw_site *scout = &solver->check.scout;
    tw_solver_resume(solver, &solver->answer);
    tw_copy(solver->gate.size, scout->point.x, solver->run.point.x);
    const bool defined = tw_solver_evaluate(solver);
    const double plain = tw_site_plain_change(&solver->check.site);
    solver->earlier.has_lower_neighbour = defined && solver->run.point.value < solver->answer.value - plain &&
                                          tw_gate_violation(&solver->gate, solver->check.site.values) < 1e-30;
    solver->run.warm = !solver->answer.lacks_multipliers;
    return defined;
}

/* A probe may be misled by rounding, and under constraints it only estimates the objective. If the descent
 * from it gains nothing, the critical point stands. */
static bool came_to_nothing(tw_solver *solver) {
    const tw_answer *answer = &solver->answer;
    const tw_site *site = &solver->check.site;
    tw_answer *earlier = &solver->earlier;
    const double gain = earlier->value - answer->value;
    const bool unsettled = answer->status == TW_STALLED;
    const double noise = tw_site_value_noise(site) + (unsettled ? 1e-15 * site->start_slope : 0);
    const bool trusted = solver->gate.constraint_count == 0 &&
                         (!unsettled || 1e-14 * fabs(answer->value) > 1e-6 * site->start_slope);
    if (trusted || answer->status == TW_NO_MINIMUM || solver->gate.watch->stopped ||
        (answer->feasible && gain > noise)) {
        return false;
    }
    earlier->finding.kind = TW_FOUND_NOTHING;
    earlier->status =
        earlier->kind == TW_POINT_DEGENERATE && !earlier->has_lower_neighbour ? TW_CONVERGED : TW_STALLED;
    tw_answer_copy(&solver->gate, earlier, &solver->answer);
    return true;
}

/* Where a quasi-Newton method has failed, a Hessian from differences is worth its cost. */
static bool turn_to_newton(tw_solver *solver) {
    const bool turns = solver->method != TW_METHOD_NEWTON && !solver->gate.lower &&
                       solver->check.site.curvature.hessian && solver->answer.kind == TW_POINT_NOT_CRITICAL;
    solver->method = turns ? TW_METHOD_NEWTON : solver->method;
    return turns;
}

void tw_solver_descend(tw_solver *solver) {
    const tw_answer *answer = &solver->answer;
    int64_t leg = solver->persistent ? FIRST_LEG : solver->most_iterations;
    bool escaping = false;
    for (int round = 0, recoveries = 0; round < MOST_ROUNDS; round++) {
        const tw_proposal proposal = propose(solver, leg, round == 0 && solver->run.warm);
        const bool critical = examine(solver, proposal);
        if (escaping && proposal != TW_PROPOSAL_UNFINISHED && came_to_nothing(solver)) {
            return;
        }
        if (answer->status != TW_STALLED || !solver->persistent ||
            (proposal == TW_PROPOSAL_CLOSE && !critical && answer->feasible)) {
            return;
        }
        escaping = critical || (escaping && proposal == TW_PROPOSAL_UNFINISHED);
        if (critical) {
            tw_answer_copy(&solver->gate, answer, &solver->earlier);
        }
        leg *= proposal == TW_PROPOSAL_UNFINISHED ? 2 : 1;
        bool goes_on = turn_to_newton(solver) || proposal == TW_PROPOSAL_UNFINISHED;
        if (answer->finding.kind == TW_FOUND_LOWER) {
            goes_on = follow_scout(solver);
        } else if ((!goes_on || solver->check.site.violation > 1e-3) && !answer->feasible &&
                   !solver->seeks_feasibility && recoveries++ < MOST_RECOVERIES) {
            goes_on = !tw_solver_find_conflict(solver) && tw_solver_evaluate(solver);
        }
        if (!goes_on) {
            return;
        }
    }
}
