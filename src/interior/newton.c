/* The Newton step. With a = -(slopes + the walls' pull), and S for the stiffness:
 *
 *     (H + S + shift) dx + J' dy = a,    S ds - dy = a,    J dx - ds - softness * dy = -residuals.
 *
 * Eliminating ds leaves a system in dx and dy. A slack without limits has S = 0, and its row drops out. */
#include "interior/state.h"
#include "linalg/vectors.h"

#define FIRST_SHIFT 1e-4
#define LEAST_SHIFT 1e-30
#define GREATEST_SHIFT 1e40
#define SURE_STREAK 2 /* after which the rows are taken to be dependent, */
#define RETRIAL 8     /* but for one factorisation in so many */

/* How far a row gives way to its multiplier, in units. Constraints that depend on each other need some, and
 * more while they disagree, or their multipliers explode. While restoring, y is the weighted residual. */
static double softness(const tw_interior *ip, bool dependent) {
    if (ip->restoring) {
        return 1;
    }
    const double mu = tw_within(ip->mu / ip->worth, 1e-12, 1), disagreement = tw_smaller(1, ip->error.primal);
    return dependent ? (1e-8 * sqrt(sqrt(mu)) + 1e-4 * disagreement) / ip->worth : 0;
}

static tw_inertia factor_shifted(tw_interior *ip, const double *hessian, double soft) {
    const double shift = ip->shift * tw_interior_worth(ip) + ip->secant.curvature, *units = ip->units;
    for (int64_t j = 0; j < ip->n; j++) {
        ip->diagonal[j] = ip->stiffness[j] + shift / (units[j] * units[j]);
    }
    for (int64_t j = ip->n; j < ip->n + ip->m; j++) {
        ip->diagonal[j] = 1 / ip->stiffness[j] + soft * units[j] * units[j];
    }
    const tw_kkt_values values = {hessian, ip->now.jacobian, ip->diagonal, ip->diagonal + ip->n};
    return tw_kkt_factor(ip->kkt, values, true);
}

/* The search starts a little below the last shift that worked, and takes long strides if there is none. */
static double next_shift(const tw_interior *ip, int failures) {
    if (ip->last_shift == 0) {
        return tw_larger(FIRST_SHIFT, 100 * ip->shift);
    }
    return tw_larger(failures == 0 ? tw_larger(LEAST_SHIFT, ip->last_shift / 4) : 0, 4 * ip->shift);
}

/* Factors the system, with the Hessian shifted until the step leads downhill along the constraints. A Hessian
 * that is undefined counts as zero. */
bool tw_interior_factor(tw_interior *ip) {
    const tw_lagrangian at = {ip->now.v, ip->restoring ? 0 : 1, ip->now.y};
    const double *hessian = ip->hessian && tw_gate_hessian(ip->gate, at, ip->hessian) ? ip->hessian : NULL;
    ip->shift = ip->least_shift;
    bool dependent = !ip->restoring && ip->soft_streak >= SURE_STREAK && ip->soft_streak % RETRIAL != 0;
    for (int failures = 0; ip->shift <= GREATEST_SHIFT && !ip->gate->watch->stopped;) {
        const tw_inertia inertia = factor_shifted(ip, hessian, softness(ip, dependent));
        if (inertia == TW_INERTIA_RIGHT) {
            ip->last_shift = failures > 0 ? ip->shift : ip->last_shift;
            ip->soft_streak = dependent && failures == 0 ? ip->soft_streak + 1 : 0;
            tw_secant_prepare(&ip->secant, ip->kkt);
            return true;
        }
        if (inertia == TW_INERTIA_NO_MEMORY) {
            ip->gate->workspace->failed = true;
            return false;
        }
        if (inertia == TW_INERTIA_SINGULAR && ip->m > 0 && !dependent && !ip->restoring) {
            dependent = true;
        } else {
            ip->shift = next_shift(ip, failures++);
        }
    }
    return false;
}

void tw_interior_aim(const tw_interior *ip, double mu, tw_direction *direction) {
    for (int64_t k = 0; k < ip->wall_count; k++) {
        direction->targets[k] = mu;
    }
}

/* Sets the steps in z, and how far the direction can be followed. */
static void meet_walls(const tw_interior *ip, tw_direction *direction) {
    const double *gaps = ip->now.gaps, *z = ip->now.z;
    double closing = 0, fading = 0;
    for (int64_t k = 0; k < ip->wall_count; k++) {
        const double inverse = 1 / gaps[k];
        const double growth = ip->walls[k].sign * direction->v[ip->walls[k].variable] * inverse;
        direction->z[k] = direction->targets[k] * inverse - z[k] * (1 + growth);
        closing = tw_larger(closing, -growth);
        fading = tw_larger(fading, -direction->z[k] / z[k]);
    }
    const double share = 1 - tw_within(ip->mu / tw_interior_worth(ip), 1e-8, 0.01);
    direction->primal_reach = closing > share ? share / closing : 1;
    direction->dual_reach = fading > share ? share / fading : 1;
}

/* The residual, in units, that a step leaves alone. Limits may have no interior between them, as with x >= 1
 * and x = 1. Meeting them exactly would close a gap while mu is still large, and its multiplier would
 * explode. This way the gap closes no faster than mu falls. */
double tw_interior_play(const tw_interior *ip) {
    return ip->wall_count > 0 && !ip->restoring ? 1e-6 * tw_smaller(ip->mu / ip->worth, 1) : 0;
}

/* Fills in a direction whose targets are set. */
void tw_interior_solve(const tw_interior *ip, const double *residuals, tw_direction *direction) {
    const int64_t n = ip->n, m = ip->m;
    const double play = tw_interior_play(ip);
    double *forces = direction->v, *solution = ip->scratch;
    for (int64_t j = 0; j < n + m; j++) {
        forces[j] = tw_interior_is_fixed(ip, j) ? 0 : -ip->slopes[j];
    }
    for (int64_t k = 0; k < ip->wall_count; k++) {
        const tw_wall wall = ip->walls[k];
        forces[wall.variable] += wall.sign * (direction->targets[k] / ip->now.gaps[k] - ip->mu * wall.tether);
    }
    tw_copy(n, forces, solution);
    for (int64_t i = 0, j = n; i < m; i++, j++) {
        const double yielded = ip->restoring ? ip->units[j] * ip->units[j] * ip->now.y[i] : 0;
        const double slid = ip->stiffness[j] > 0 ? forces[j] / ip->stiffness[j] : 0;
        const double allowed = play * ip->units[j];
        solution[j] = yielded + slid - (residuals[i] - tw_within(residuals[i], -allowed, allowed));
    }
    tw_kkt_solve(ip->kkt, solution);
    tw_secant_correct(&ip->secant, solution);
    tw_copy(n, solution, direction->v);
    for (int64_t i = 0, j = n; i < m; i++, j++) {
        direction->y[i] = solution[j];
        direction->v[j] = ip->stiffness[j] > 0 ? (forces[j] + solution[j]) / ip->stiffness[j] : 0;
    }
    meet_walls(ip, direction);
}

/* The derivative along a direction of the barrier function; while restoring, of the barrier alone. */
double tw_interior_slope(const tw_interior *ip, const tw_direction *direction) {
    double barrier = 0;
    for (int64_t k = 0; k < ip->wall_count; k++) {
        const tw_wall wall = ip->walls[k];
        barrier += wall.sign * direction->v[wall.variable] * (wall.tether - 1 / ip->now.gaps[k]);
    }
    return ip->mu * barrier + (ip->restoring ? 0 : tw_dot(ip->n, ip->now.gradient, direction->v));
}
