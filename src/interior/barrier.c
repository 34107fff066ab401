/* The choice of the barrier parameter mu: by prediction while full steps succeed, and otherwise only once its
 * barrier problem is solved. */
#include "interior/state.h"

/* Anything lower waits until the judge has asked for more. */
static double least_mu(const tw_interior *ip) {
    return 1e-4 * ip->goal * ip->worth;
}

/* mu may rise, to free a run that is jammed against a wall, but not until the walls swamp the objective. */
static double greatest_mu(const tw_interior *ip) {
    return tw_within(100 * ip->worth / ip->wall_count, ip->mu, 10 * ip->mu);
}

/* Newton's decrement says that a barrier problem is solved even where the gradient will not get small, as on
 * the floor of a curved valley. */
static bool is_centred(const tw_interior *ip) {
    return ip->wall_count > 0 && fabs(ip->promise) < 1 * ip->mu &&
           ip->error.primal <= 10 * ip->mu / ip->worth;
}

/* Whether it is time to ask the judge. */
bool tw_interior_is_close(const tw_interior *ip) {
    return tw_interior_error(ip, 0) <= ip->goal || (ip->mu <= least_mu(ip) && is_centred(ip));
}

/* Fiacco and McCormick's rule, with a fall that quickens as mu gets small. */
void tw_interior_lower_mu(tw_interior *ip, bool forced) {
    forced |= is_centred(ip);
    while (ip->mu > least_mu(ip) && (forced || tw_interior_error(ip, ip->mu) <= 10 * ip->mu / ip->worth)) {
        const double factor = tw_within(sqrt(ip->mu / ip->worth), 1e-3, 0.2);
        ip->mu = tw_larger(least_mu(ip), factor * ip->mu);
        ip->filter.count = 0;
        forced = false;
    }
}

static double opening(const tw_interior *ip, const tw_direction *direction, int64_t k) {
    return ip->walls[k].sign * direction->v[ip->walls[k].variable];
}

/* The mean of gap * z at the end of a direction. */
static double mean_product_after(const tw_interior *ip, const tw_direction *direction) {
    double sum = 0;
    for (int64_t k = 0; k < ip->wall_count; k++) {
        sum += (ip->now.gaps[k] + direction->primal_reach * opening(ip, direction, k)) *
               (ip->now.z[k] + direction->dual_reach * direction->z[k]);
    }
    return sum / ip->wall_count;
}

/* Mehrotra's rule (1992): the further a step towards mu = 0 would get, the lower mu is set, though never far
 * below the other errors. That step also tells the term of second order in gap * z, which the targets allow
 * for as far as it can be believed. */
static void predict(tw_interior *ip) {
    tw_direction *probe = &ip->correction;
    tw_interior_aim(ip, 0, probe);
    tw_interior_solve(ip, ip->now.residuals, probe);
    const double mean = ip->error.mean_product * ip->worth;
    const double ratio = tw_smaller(1, mean_product_after(ip, probe) / mean);
    const double unsolved = tw_larger(ip->error.primal, ip->error.dual / ip->error.leniency) * ip->worth;
    const double floor = tw_larger(least_mu(ip), tw_smaller(ip->mu, 1e-4 * unsolved));
    ip->mu = tw_within(tw_larger(ratio * ratio * ratio, 1e-3) * mean, floor, greatest_mu(ip));
    const double belief = tw_smaller(probe->primal_reach, probe->dual_reach);
    for (int64_t k = 0; k < ip->wall_count; k++) {
        ip->step.targets[k] = ip->mu - belief * opening(ip, probe, k) * probe->z[k];
    }
}

/* Takes one step from a factored system. Returns false if no point along it is acceptable. */
bool tw_interior_take_step(tw_interior *ip) {
    if (ip->wall_count > 0 && ip->cuts == 0) {
        predict(ip);
        tw_interior_solve(ip, ip->now.residuals, &ip->step);
        if (tw_interior_search(ip, true)) {
            return true;
        }
    }
    tw_interior_aim(ip, ip->mu, &ip->step);
    tw_interior_solve(ip, ip->now.residuals, &ip->step);
    return tw_interior_search(ip, false);
}
