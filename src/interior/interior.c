#include "interior/interior.h"

#include "interior/state.h"
#include "linalg/vectors.h"

#define FIRST_GOAL 1e-6
#define MOST_IDLE_STEPS 8

/* What the main loop remembers of its steps. */
typedef struct progress {
    double least_error; /* since mu last changed */
    int idle;           /* steps in a row that gained nothing */
    double horizon;     /* an unknown beyond it may be running away */
    int escapes;
} progress;

/* Near a solution, an active wall's gap shrinks while its multiplier settles, and an inactive one does the
 * opposite, whatever the units. If the last step shrank neither, their sizes must tell. */
static bool seems_active(const tw_interior *ip, int64_t k) {
    const double gap = ip->now.gaps[k], z = ip->now.z[k], unit = ip->units[ip->walls[k].variable];
    if (ip->length > 0) {
        const double gap_ratio = gap / ip->trial.gaps[k], z_ratio = z / ip->trial.z[k];
        if (gap_ratio * z_ratio < 0.5) {
            return gap_ratio < z_ratio;
        }
    }
    return gap / unit < z * unit / tw_interior_worth(ip);
}

static void propose(const tw_interior *ip) {
    tw_run *run = ip->run;
    tw_copy(ip->n, ip->now.v, run->point.x);
    tw_copy(ip->n, ip->now.gradient, run->point.gradient);
    run->point.value = ip->now.merit.objective;
    for (int64_t i = 0; i < ip->m; i++) {
        run->multipliers[i] = ip->now.y[i];
    }
    for (int64_t j = 0; j < ip->n + ip->m; j++) {
        const bool fixed = ip->stiffness[j] == INFINITY;
        run->sides[j] = (signed char)(fixed ? (ip->slopes[j] < 0 ? 1 : -1) : 0);
        if (j < ip->n) {
            run->bound_multipliers[j] = fixed ? -ip->slopes[j] : 0;
        }
    }
    for (int64_t k = 0; k < ip->wall_count; k++) {
        const tw_wall wall = ip->walls[k];
        if (wall.variable < ip->n) {
            run->bound_multipliers[wall.variable] -= wall.sign * ip->now.z[k];
        }
        /* A variable's lower wall is just before its upper one. */
        if (seems_active(ip, k) && (!run->sides[wall.variable] || ip->now.gaps[k] < ip->now.gaps[k - 1])) {
            run->sides[wall.variable] = (signed char)-wall.sign;
        }
    }
}

static bool judge_is_content(const tw_interior *ip) {
    propose(ip);
    return !ip->run->judge || ip->run->judge(ip->run->context, ip->run);
}

static double farthest_unknown(const tw_interior *ip, const double *x) {
    double farthest = 0;
    for (int64_t j = 0; j < ip->n; j++) {
        const tw_limits limits = tw_interior_limits(ip, j);
        const bool open = isinf(x[j] > 0 ? limits.upper : limits.lower);
        farthest = tw_larger(farthest, open ? fabs(x[j]) / ip->units[j] : 0);
    }
    return farthest;
}

static bool runs_away(const tw_interior *ip, progress *seen) {
    if (!(ip->now.merit.objective < ip->trial.merit.objective)) {
        return false;
    }
    const double farthest = farthest_unknown(ip, ip->now.v);
    if (farthest > seen->horizon && ip->error.primal <= 1e-8 * farthest) {
        seen->horizon = 1.2 * farthest;
        seen->escapes++;
    }
    return seen->escapes >= 3 || farthest > 1e50;
}

static void note_progress(const tw_interior *ip, progress *seen) {
    const tw_merit before = ip->trial.merit, after = ip->now.merit;
    const double error = tw_interior_error(ip, 0);
    const bool level = tw_merit_rise(after, before, ip->mu) <= 0 && tw_merit_rise(before, after, ip->mu) <= 0;
    const bool idle = error > 0.9 * seen->least_error && (level || ip->cuts > 20) &&
                      (ip->error.primal < 1e-9 || after.infeasibility > (1 - 1e-6) * before.infeasibility);
    seen->idle = idle ? seen->idle + 1 : 0;
    seen->least_error = tw_smaller(seen->least_error, error);
}

/* A step that had to be cut short came from a model that is trusted too far, so the next is damped. */
static void adapt_damping(tw_interior *ip) {
    if (ip->cuts >= 100) {
        ip->least_shift = tw_larger(ip->shift * 4, 1e-4 * tw_smaller(1, ip->error.dual));
    } else if (ip->cuts == 0) {
        ip->least_shift = ip->least_shift > 1e-6 * tw_smaller(1, ip->error.dual) ? ip->least_shift / 10 : 0;
    }
}

/* One iteration. TW_PROPOSAL_CLOSE means that it moved. */
static tw_proposal advance(tw_interior *ip) {
    for (int attempt = 0; attempt < 4; attempt++) {
        if (!tw_interior_factor(ip)) {
            break;
        }
        if (tw_interior_choose_step(ip)) {
            if (attempt)
                ip->least_shift = 0;
            adapt_damping(ip);
            return tw_interior_record(ip) ? TW_PROPOSAL_CLOSE : TW_PROPOSAL_STOPPED;
        }
        if (ip->error.primal > 1e-9) {
            break;
        }
        ip->filter.count = 0;
        ip->secant.count = 0;
        ip->least_shift = tw_larger(1e3 * ip->shift, 1e-4);
    }
    const bool failed = ip->gate->watch->stopped || ip->gate->workspace->failed;
    return ip->error.primal > 1e-9 && !failed ? tw_interior_restore(ip) : TW_PROPOSAL_STUCK;
}

/* Returns with the run up to date only for TW_PROPOSAL_CLOSE. */
static tw_proposal iterate(tw_interior *ip) {
    const tw_run *run = ip->run;
    progress seen = {INFINITY, .horizon = 1e10 * tw_larger(1, farthest_unknown(ip, ip->now.v))};
    for (;;) {
        const double error = tw_interior_error(ip, 0);
        if (error <= ip->goal) {
            if (judge_is_content(ip)) {
                return TW_PROPOSAL_CLOSE;
            }
            ip->goal = tw_larger(error, 1e-4 * ip->goal) / 100;
            if (ip->goal < 1e-100) {
                return TW_PROPOSAL_STUCK;
            }
        }
        if (run->iterations >= run->most_iterations) {
            return TW_PROPOSAL_UNFINISHED;
        }
        tw_interior_lower_mu(ip, seen.idle >= 2);
        const tw_proposal outcome = advance(ip);
        if (outcome != TW_PROPOSAL_CLOSE) {
            return outcome;
        }
        note_progress(ip, &seen);
        if (seen.idle >= MOST_IDLE_STEPS) {
            return TW_PROPOSAL_STUCK;
        }
        if (runs_away(ip, &seen)) {
            return TW_PROPOSAL_RUNAWAY;
        }
    }
}

tw_proposal tw_interior_run(tw_run *run) {
    tw_gate *gate = run->gate;
    const int64_t taken = gate->workspace->taken;
    tw_interior ip = {
        .run = run, .gate = gate, .n = gate->size, .m = gate->constraint_count, .goal = FIRST_GOAL};
    tw_proposal outcome = TW_PROPOSAL_STUCK;
    if (tw_interior_allocate(&ip) && tw_interior_start(&ip)) {
        outcome = iterate(&ip);
        if (outcome != TW_PROPOSAL_CLOSE) {
            propose(&ip);
        }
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
