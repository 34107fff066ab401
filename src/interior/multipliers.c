/* Multipliers for a point that has none worth keeping. */
#include "interior/state.h"
#include "linalg/vectors.h"

#define GREATEST_ESTIMATE 1e3

/* Makes each gap * z equal to mu, and y zero. */
void tw_interior_centre_multipliers(tw_interior *ip) {
    for (int64_t k = 0; k < ip->wall_count; k++) {
        ip->now.z[k] = ip->mu / ip->now.gaps[k];
    }
    tw_zero(ip->m, ip->now.y);
    ip->promise = INFINITY;
    tw_interior_measure(ip);
}

/* The least-squares problem for y is a Newton system with the units' metric in place of the Hessian. */
static void pose_least_squares(const tw_interior *ip, double *right_side) {
    tw_copy(ip->n, ip->now.gradient, right_side);
    tw_zero(ip->m, right_side + ip->n);
    for (int64_t k = 0; k < ip->wall_count; k++) {
        right_side[ip->walls[k].variable] -= ip->walls[k].sign * ip->now.z[k];
    }
    for (int64_t j = 0; j < ip->n; j++) {
        const bool fixed = tw_interior_is_fixed(ip, j);
        ip->diagonal[j] = fixed ? INFINITY : 1 / (ip->units[j] * ip->units[j]);
        right_side[j] = fixed ? 0 : -right_side[j];
    }
    for (int64_t j = ip->n; j < ip->n + ip->m; j++) {
        const double give = tw_interior_is_fixed(ip, j) ? 0 : ip->units[j] * ip->units[j];
        ip->diagonal[j] = ip->stiffness[j] > 0 ? give : INFINITY;
        right_side[j] *= -give;
    }
}

/* Sets y to what best balances the gradient and the walls, unless that is implausibly large. */
void tw_interior_estimate_multipliers(tw_interior *ip) {
    double *solution = ip->scratch;
    pose_least_squares(ip, solution);
    const tw_kkt_values values = {NULL, ip->now.jacobian, ip->diagonal, ip->diagonal + ip->n};
    if (tw_kkt_factor(ip->kkt, values, true) != TW_INERTIA_RIGHT) {
        return;
    }
    tw_kkt_solve(ip->kkt, solution);
    for (int64_t j = ip->n; j < ip->n + ip->m; j++) {
        if (!(fabs(solution[j]) * ip->units[j] <= GREATEST_ESTIMATE * ip->worth)) {
            return;
        }
    }
    tw_copy(ip->m, solution + ip->n, ip->now.y);
    tw_interior_measure(ip);
}
