/* The restoration phase, for when no step is acceptable. It sets the objective aside and minimises the sum of
 * the squared residuals within the walls, by damped Newton steps from the same system. */
#include "interior/state.h"
#include "linalg/sparse.h"
#include "linalg/vectors.h"

#define MOST_CUTS 40
#define SETTLED 1e-13 /* the share of the squares that a step at a stationary point still promises */
#define PATIENCE 100  /* steps in which the squares must fall by a hundredth */

static double squares_slope(const tw_interior *ip) {
    double *change = ip->scratch, slope = 0;
    for (int64_t i = 0; i < ip->m; i++) {
        change[i] = -ip->step.v[ip->n + i];
    }
    tw_add_product(ip->gate->jacobian, ip->now.jacobian, ip->step.v, change);
    for (int64_t i = 0; i < ip->m; i++) {
        slope += ip->now.residuals[i] * change[i] / (ip->units[ip->n + i] * ip->units[ip->n + i]);
    }
    return slope;
}

static tw_merit restoration_merit(const tw_interior_point *point) {
    return (tw_merit){.objective = point->squares, .barrier = point->merit.barrier};
}

/* Takes a step from the factored system. Returns the fall that its slope promised, or 0 if it found none. */
static double descend(tw_interior *ip) {
    tw_interior_aim(ip, ip->mu, &ip->step);
    tw_interior_solve(ip, ip->now.residuals, &ip->step);
    const double slope = tw_interior_slope(ip, &ip->step) + squares_slope(ip);
    if (!(slope < 0 && isfinite(slope))) {
        return 0;
    }
    double length = ip->step.primal_reach;
    for (ip->cuts = 0; ip->cuts < MOST_CUTS && !ip->gate->watch->stopped; ip->cuts++) {
        if (tw_interior_try(ip, &ip->step, length, false) &&
            tw_merit_rise(restoration_merit(&ip->now), restoration_merit(&ip->trial), ip->mu) <=
                1e-4 * length * slope &&
            tw_interior_differentiate(ip, &ip->trial, false)) {
            tw_interior_accept(ip, &ip->step, length);
            return -slope;
        }
        length /= 2;
    }
    return 0;
}

/* mu is tied to the sum of squares, so that the walls never outweigh it. */
static double greatest_mu(const tw_interior *ip) {
    return 0.1 * ip->now.squares / tw_larger(1, ip->wall_count);
}

/* Lowers mu once a step promises less than the walls account for. Returns false if neither leaves anything to
 * gain. */
static bool lower_mu(tw_interior *ip, double promise) {
    const double walls_share = ip->mu * tw_larger(1, ip->wall_count), slight = SETTLED * ip->now.squares;
    if (promise <= tw_larger(walls_share, slight)) {
        if (walls_share <= slight) {
            return false;
        }
        ip->mu *= promise < 0.01 * walls_share ? 1e-3 : 0.1;
    }
    ip->mu = tw_smaller(ip->mu, greatest_mu(ip));
    return true;
}

static bool is_restored(const tw_interior *ip, double wanted, double main_mu) {
    const tw_merit merit = ip->now.merit;
    return ip->error.primal < 1e-11 ||
           (merit.infeasibility <= wanted && tw_filter_admits(&ip->filter, merit, main_mu));
}

/* The damping follows Levenberg and Marquardt. */
static tw_proposal reduce_violation(tw_interior *ip, double main_mu) {
    const double wanted = 0.1 * ip->now.merit.infeasibility;
    double damping = 1e-3, milestone = ip->now.squares;
    for (int64_t step = 1; ip->run->iterations < ip->run->most_iterations; step++) {
        ip->least_shift = damping * sqrt(ip->now.squares);
        if (!tw_interior_factor(ip)) {
            return TW_PROPOSAL_STUCK;
        }
        const double promise = descend(ip);
        if (promise > 0) {
            damping = ldexp(damping, ip->cuts > 0 ? ip->cuts : -2);
            if (!tw_interior_record(ip)) {
                return TW_PROPOSAL_STOPPED;
            }
        }
        if (is_restored(ip, wanted, main_mu)) {
            return TW_PROPOSAL_CLOSE;
        }
        if (!lower_mu(ip, promise)) {
            return ip->error.primal < 1e-8 ? TW_PROPOSAL_STUCK : TW_PROPOSAL_INFEASIBLE;
        }
        if (step % PATIENCE == 0 && ip->now.squares > 0.99 * milestone) {
            return TW_PROPOSAL_STUCK;
        }
        milestone = step % PATIENCE == 0 ? ip->now.squares : milestone;
    }
    return TW_PROPOSAL_UNFINISHED;
}

static void enter_phase(tw_interior *ip, bool restoring, double mu, double curvature) {
    ip->restoring = restoring;
    ip->mu = mu;
    ip->least_shift = ip->last_shift = 0;
    tw_secant_reset(&ip->secant, curvature);
    tw_interior_centre_multipliers(ip);
}

/* TW_PROPOSAL_CLOSE means that the main iteration can go on. */
tw_proposal tw_interior_restore(tw_interior *ip) {
    const double main_mu = ip->mu;
    tw_filter_add(&ip->filter, tw_merit_margin(ip->now.merit, ip->worth), main_mu);
    enter_phase(ip, true, greatest_mu(ip), 1e-3 * sqrt(ip->now.squares));
    const tw_proposal outcome = reduce_violation(ip, main_mu);
    if (outcome != TW_PROPOSAL_INFEASIBLE) {
        enter_phase(ip, false, main_mu, ip->worth);
    }
    return outcome;
}
