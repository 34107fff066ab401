#include "interior/interior.h"

#include "interior/progress.h"
#include "linalg/vectors.h"

#define FIRST_GOAL 1e-6
#define LAST_GOAL 1e-100
#define MOST_IDLE_STEPS 8
#define MOST_ESCAPES 3
#define MOST_HASTY_CUTS 6

/* Forward differences will do while steps come easily. */
static void end_haste(tw_interior *ip) {
    if (ip->gate->hasty) {
        ip->gate->hasty = false;
        tw_interior_differentiate(ip, &ip->now, false);
        tw_interior_measure(ip);
    }
}

/* Takes a step, or failing that restores; TW_PROPOSAL_CLOSE means that it moved. At a feasible point there is
 * nothing to restore, so the step is tried again with more damping, which turns it towards the gradient. */
static tw_proposal advance(tw_interior *ip) {
    const bool restorable = ip->error.primal > tw_larger(1e-9, 2 * tw_interior_play(ip));
    for (int attempt = 0; attempt < 4 && tw_interior_factor(ip); attempt++) {
        if (tw_interior_take_step(ip)) {
            ip->least_shift = 0;
            return tw_interior_record(ip) ? TW_PROPOSAL_CLOSE : TW_PROPOSAL_STOPPED;
        }
        if (ip->gate->hasty) {
            end_haste(ip);
            continue;
        }
        if (restorable) {
            break;
        }
        ip->filter.count = ip->secant.count = 0;
        ip->least_shift = tw_larger(1e3 * ip->shift, 1e-4);
    }
    return restorable ? tw_interior_restore(ip) : TW_PROPOSAL_STUCK;
}

/* Changes the objective's unit, and with it mu and the walls' multipliers by `factor`. */
static void set_worth(tw_interior *ip, double worth, double factor) {
    ip->last_shift *= ip->worth / worth;
    ip->worth = worth;
    ip->mu *= factor;
    tw_scale(ip->wall_count, factor, ip->now.z);
    ip->filter.count = 0;
    tw_interior_measure(ip);
}

static void rescale(tw_interior *ip) {
    tw_interior_choose_lengths(ip);
    tw_interior_choose_row_units(ip);
    tw_interior_weigh_residuals(ip, &ip->now);
    tw_filter_open(&ip->filter, ip->now.merit.infeasibility);
    const double worth = tw_interior_find_worth(ip);
    set_worth(ip, worth, worth / ip->worth);
}

/* Keeps only the point, and goes on from it as if from a new start. */
static void regroup(tw_interior *ip, tw_progress_log *log) {
    ip->mu = tw_larger(ip->mu, 0.1 * tw_smaller(1, ip->error.primal) * ip->worth);
    ip->last_shift = 0;
    log->slow = 0;
    tw_interior_centre_multipliers(ip);
    if (ip->m > 0) {
        tw_interior_estimate_multipliers(ip);
    }
}

/* Mends what the start could not foresee: an objective that was flat there only, units that no longer fit,
 * or multipliers that balance the gradient far worse than none would. */
static void review(tw_interior *ip, tw_progress_log *log) {
    if (ip->worth < 1 && ip->error.steepness > 100) {
        const double factor = tw_smaller(1 / ip->worth, ip->error.steepness);
        set_worth(ip, factor * ip->worth, factor);
    }
    const bool exploded = ip->error.dual > 1e7 * tw_larger(1, ip->error.steepness);
    if (log->slow >= log->patience) {
        log->patience *= 2;
        log->milestone = log->least_error = INFINITY;
        rescale(ip);
        regroup(ip, log);
    } else if (exploded && ip->error.primal > TW_INTERIOR_FEASIBLE && log->slow >= 8) {
        regroup(ip, log);
    }
}

/* The judge wants more. If the start's steepness had set the objective's unit far too high, it is lowered. */
static void raise_goal(tw_interior *ip) {
    ip->goal = tw_within(tw_interior_error(ip, 0), 1e-4 * ip->goal, ip->goal) / 100;
    const double worth = ip->worth > 100 ? tw_larger(1, tw_interior_find_worth(ip)) : ip->worth;
    if (worth < ip->worth / 100) {
        ip->goal = tw_smaller(FIRST_GOAL, ip->goal * ip->worth / worth);
        set_worth(ip, worth, 1);
    }
}

/* With TW_PROPOSAL_CLOSE the run holds the point that the judge has left there. */
static tw_proposal iterate(tw_interior *ip) {
    tw_run *run = ip->run;
    tw_progress_log log = tw_progress_open(ip);
    while (log.idle < MOST_IDLE_STEPS && ip->goal > LAST_GOAL) {
        if (tw_interior_is_close(ip)) {
            ip->gate->hasty = false;
            tw_interior_propose(ip);
            if (!run->judge || run->judge(run->context, run)) {
                return TW_PROPOSAL_CLOSE;
            }
            raise_goal(ip);
        }
        if (run->iterations >= run->most_iterations) {
            return TW_PROPOSAL_UNFINISHED;
        }
        if (log.idle > 0 || ip->cuts > MOST_HASTY_CUTS) {
            end_haste(ip);
        }
        review(ip, &log);
        tw_interior_lower_mu(ip, log.idle >= 2);
        const tw_proposal outcome = advance(ip);
        if (outcome != TW_PROPOSAL_CLOSE) {
            return outcome;
        }
        tw_progress_note(&log, ip);
        if (log.escapes >= MOST_ESCAPES) {
            return TW_PROPOSAL_RUNAWAY;
        }
    }
    return TW_PROPOSAL_STUCK;
}

static tw_proposal solve(tw_interior *ip) {
    ip->gate->hasty = ip->gate->differences == 2;
    const tw_proposal outcome = iterate(ip);
    ip->gate->hasty = false;
    const bool arrived = outcome == TW_PROPOSAL_STUCK && ip->error.primal <= TW_INTERIOR_FEASIBLE;
    if (arrived || outcome == TW_PROPOSAL_INFEASIBLE || outcome == TW_PROPOSAL_RUNAWAY) {
        tw_interior_propose(ip);
    } else if (outcome != TW_PROPOSAL_CLOSE) {
        tw_interior_propose_best(ip);
    }
    return outcome;
}

tw_proposal tw_interior_run(tw_run *run) {
    tw_gate *gate = run->gate;
    const int64_t taken = gate->workspace->taken;
    tw_interior ip = {
        .run = run, .gate = gate, .n = gate->size, .m = gate->constraint_count, .goal = FIRST_GOAL};
    tw_proposal outcome = TW_PROPOSAL_STUCK;
    if (tw_interior_allocate(&ip) && tw_interior_start(&ip)) {
        outcome = solve(&ip);
    } else {
        memset(run->sides, 0, (size_t)(ip.n + ip.m));
        tw_zero(ip.n, run->bound_multipliers);
        for (int64_t i = 0; i < ip.m; i++) {
            run->multipliers[i] = 0;
        }
    }
    gate->workspace->taken = taken;
    const bool stopped = gate->watch->stopped || gate->workspace->failed;
    return stopped && outcome != TW_PROPOSAL_CLOSE ? TW_PROPOSAL_STOPPED : outcome;
}
