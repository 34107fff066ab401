/* The choice of the barrier parameter mu. */
#include "interior/state.h"

static double least_mu(const tw_interior *ip) {
    return 0.01 * ip->goal * ip->worth;
}

static void set_mu(tw_interior *ip, double mu) {
    if (mu != ip->mu) {
        ip->filter.count = 0;
    }
    ip->mu = mu;
}

/* Fiacco and McCormick's rule: mu falls once its barrier problem is roughly solved. */
void tw_interior_lower_mu(tw_interior *ip, bool forced) {
    while (ip->mu > least_mu(ip) && (forced || tw_interior_error(ip, ip->mu) <= 10 * ip->mu / ip->worth)) {
        const double factor = tw_within(sqrt(ip->mu / ip->worth), 1e-3, 0.2);
        ip->mu = tw_larger(least_mu(ip), factor * ip->mu);
        ip->filter.count = 0;
        forced = false;
    }
}

/* The mean of gap * z at the end of a direction. */
static double mean_product_after(const tw_interior *ip, const tw_direction *direction) {
    double sum = 0;
    for (int64_t k = 0; k < ip->wall_count; k++) {
        const double opening = ip->walls[k].sign * direction->v[ip->walls[k].variable];
        sum += (ip->now.gaps[k] + direction->primal_reach * opening) *
               (ip->now.z[k] + direction->dual_reach * direction->z[k]);
    }
    return sum / ip->wall_count;
}

/* Mehrotra's rule: the further a step towards mu = 0 would get, the lower mu is set. That step also tells
 * the term of second order in gap * z, which the targets then allow for. */
static void predict(tw_interior *ip) {
    tw_direction *probe = &ip->correction;
    tw_interior_aim(ip, 0, probe);
    tw_interior_solve(ip, ip->now.residuals, probe);
    const double mean = ip->error.mean_product * ip->worth;
    const double ratio = tw_smaller(1, mean_product_after(ip, probe) / mean);
    const double unsolved = tw_larger(ip->error.primal, ip->error.dual / ip->error.leniency) * ip->worth;
    double mu = tw_larger(pow(ratio, 3), 1e-3) * mean;
    mu = tw_larger(mu, tw_smaller(ip->mu, 0.01 * unsolved));
    mu = tw_larger(mu, least_mu(ip));
    set_mu(ip, tw_smaller(mu, ip->mu));
    for (int64_t k = 0; k < ip->wall_count; k++) {
        const double opening = ip->walls[k].sign * probe->v[ip->walls[k].variable];
        ip->step.targets[k] = ip->mu - opening * probe->z[k];
    }
}

/* Takes one step from a factored system. Returns false if no point along it is acceptable. */
bool tw_interior_choose_step(tw_interior *ip) {
    if (ip->wall_count > 0 && (ip->shift == 0) && ip->cuts == 0) {
        predict(ip);
        tw_interior_solve(ip, ip->now.residuals, &ip->step);
        if (ip->step.primal_reach >= 0.5 * ip->correction.primal_reach && tw_interior_search(ip, true)) {
            return true;
        }
    }
    tw_interior_aim(ip, ip->mu, &ip->step);
    tw_interior_solve(ip, ip->now.residuals, &ip->step);
    return tw_interior_search(ip, false);
}
