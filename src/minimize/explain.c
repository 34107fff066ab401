/* A minimisation's status, in words. */
#include "base/sentence.h"
#include "minimize/solver.h"
#include "solve/methods.h"

#include <inttypes.h>
#include <math.h>

enum {
    MOST_NAMES = 6
};

/* The words that depend on whether the objective is minimised or maximised. */
typedef struct wording {
    const char *best, *worst, *improves, *improving, *better;
} wording;

static wording wording_for(const tw_solver *solver) {
    return solver->gate.problem->maximize ? (wording){"maximum", "minimum", "rises", "rising", "higher"}
                                          : (wording){"minimum", "maximum", "falls", "falling", "lower"};
}

static void explain_convergence(const tw_solver *solver, tw_minimize_result *result) {
    const tw_answer *best = &solver->best;
    const wording words = wording_for(solver);
    if (best->ruling.at_kink) {
        TW_SAY(result, "the point is at a kink, where a subgradient meets the first-order conditions");
    } else if (best->ruling.lacks_multipliers) {
        TW_SAY(result, "Fritz John's conditions hold, but no finite multipliers exist here, so those shown "
                       "mean nothing");
    } else {
        TW_SAY(result, solver->gate.lower ? "the KKT conditions hold" : "the gradient vanishes");
    }
    if (best->ruling.kind == TW_POINT_MINIMUM) {
        TW_SAY(result, ", and the curvature%s makes it a strict local %s",
               solver->gate.lower ? " along the active limits" : "", words.best);
    } else if (best->ruling.kind == TW_POINT_DEGENERATE) {
        TW_SAY(result,
               "; the curvature is too flat in some direction to settle it, so the %s may not be unique, but "
               "probes found no %s point nearby",
               words.best, words.better);
    } else {
        TW_SAY(result, "; the curvature was not tested, so it may be a saddle");
    }
}

static void explain_no_minimum(const tw_solver *solver, tw_minimize_result *result) {
    const tw_finding finding = solver->best.ruling.finding;
    const wording words = wording_for(solver);
    const tw_name name = tw_gate_name(&solver->gate, TW_UNKNOWN, finding.unknown);
    if (finding.kind == TW_FOUND_NO_FLOOR) {
        TW_SAY(result, "the objective %s without end as %s ", words.improves, name.text);
    } else {
        TW_SAY(result, "the objective keeps %s, ever more slowly, as %s ", words.improving, name.text);
    }
    if (isinf(finding.goal)) {
        TW_SAY(result, "goes to %sinfinity", finding.goal < 0 ? "minus " : "");
    } else {
        TW_SAY(result, "nears %.9g", finding.goal);
    }
    TW_SAY(result, ", so no %s is reached; check the formula's signs, or bound %s", words.best, name.text);
}

static void name_conflict(const tw_solver *solver, tw_minimize_result *result, tw_item item) {
    const int64_t count = item == TW_UNKNOWN ? solver->gate.size : solver->gate.constraint_count;
    const tw_limit *limits = solver->limits + (item == TW_UNKNOWN ? 0 : solver->gate.size);
    int64_t named = 0;
    for (int64_t i = 0; i < count; i++) {
        if (limits[i].in_conflict && named++ < MOST_NAMES) {
            const char *opening = item == TW_UNKNOWN ? ", with the bounds on " : "";
            TW_SAY(result, "%s%.60s", named > 1 ? ", " : opening, tw_gate_name(&solver->gate, item, i).text);
        }
    }
    if (named > MOST_NAMES) {
        TW_SAY(result, " and %" PRId64 " more", named - MOST_NAMES);
    }
}

static void explain_conflict(const tw_solver *solver, tw_minimize_result *result) {
    TW_SAY(result, "these constraints cannot be met together: ");
    name_conflict(solver, result, TW_CONSTRAINT);
    name_conflict(solver, result, TW_UNKNOWN);
    TW_SAY(result,
           result->conflict_is_global
               ? "; they are linear, so that holds everywhere"
               : "; that is a local finding: no nearby point violates them less, but a distant one may");
}

static void explain_stall(const tw_solver *solver, tw_minimize_result *result) {
    const tw_answer *best = &solver->best;
    const wording words = wording_for(solver);
    const char *way_out = solver->persistent ? "try another start" : "--method auto goes on from such points";
    if (best->ruling.kind == TW_POINT_SADDLE || best->ruling.kind == TW_POINT_MAXIMUM) {
        TW_SAY(result, "the method ended on a %s, not a %s; %s",
               best->ruling.kind == TW_POINT_SADDLE ? "saddle" : words.worst, words.best, way_out);
    } else if (best->ruling.finding.kind == TW_FOUND_PLATEAU) {
        TW_SAY(result, "the objective is flat here only because it underflows; try another start for %s",
               tw_gate_name(&solver->gate, TW_UNKNOWN, best->ruling.finding.unknown).text);
    } else if (best->ruling.finding.kind == TW_FOUND_WRONG_SLOPE) {
        TW_SAY(result, "a derivative is wrong: %s", solver->check.undefined);
    } else if (best->ruling.finding.kind == TW_FOUND_NOISE) {
        TW_SAY(result,
               "%s has run so far that rounding hides whether there is a %s; bound it, or try another start",
               tw_gate_name(&solver->gate, TW_UNKNOWN, best->ruling.finding.unknown).text, words.best);
    } else if (best->ruling.finding.kind == TW_FOUND_SATURATED) {
        TW_SAY(result,
               "the constraint %s is met here only by rounding, since it no longer changes with the "
               "unknowns; its limit may be out of reach",
               tw_gate_name(&solver->gate, TW_CONSTRAINT, best->ruling.finding.unknown).text);
    } else if (best->ruling.kind == TW_POINT_DEGENERATE) {
        TW_SAY(result, "the method ended on a flat point, beside %s ones; %s", words.better, way_out);
    } else if (best->ruling.finding.kind == TW_FOUND_EDGE) {
        TW_SAY(result,
               "the objective %s until it is undefined: %s; if the edge is the answer, make it a bound",
               words.improves, solver->check.undefined);
    } else if (!best->ruling.feasible) {
        TW_SAY(result,
               "no point was found that meets the constraints, nor a reason why none can; try another start");
    } else if (best->proposal == TW_PROPOSAL_CLOSE) {
        TW_SAY(result,
               "the gradient met its goal, but the %s is still a relative %.1e away; set a smaller goal, or "
               "none",
               words.best, best->ruling.distance);
    } else if (best->proposal == TW_PROPOSAL_UNSTABLE) {
        TW_SAY(result, "the steps do not settle; this is the best point that they passed");
    } else {
        TW_SAY(result, "no more progress was made, but the first-order conditions do not hold; %s",
               solver->gate.problem->explain ? way_out
                                             : "check the derivatives, and look for noise or kinks");
    }
}

void tw_solver_explain(const tw_solver *solver, tw_minimize_result *result) {
    if (tw_method_is_stochastic(solver->method) && result->status == solver->training.status) {
        tw_solver_explain_training(solver, result);
        return;
    }
    switch (result->status) {
    case TW_CONVERGED:
        explain_convergence(solver, result);
        break;
    case TW_NO_MINIMUM:
        explain_no_minimum(solver, result);
        break;
    case TW_INFEASIBLE:
        explain_conflict(solver, result);
        break;
    case TW_LIMIT:
        TW_SAY(result, "the limit on %s was reached first; this is the best point so far",
               solver->gate.watch->stopped ? "time" : "iterations");
        break;
    case TW_STALLED:
        explain_stall(solver, result);
        break;
    default:
        TW_SAY(result, "the run was interrupted; this is the best point so far");
        break;
    }
    if ((result->status == TW_LIMIT || result->status == TW_STALLED) && solver->run.advice[0]) {
        TW_SAY(result, ". %s", solver->run.advice);
    }
    if (solver->moved_start) {
        TW_SAY(result, ". The start was moved, since the problem is undefined there");
    }
}
