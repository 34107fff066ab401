/* Moving to a new point, and measuring it. */
#include "interior/state.h"
#include "linalg/sparse.h"
#include "linalg/vectors.h"

bool tw_interior_evaluate(const tw_interior *ip, tw_interior_point *point, bool with_gradient) {
    tw_point at = {.x = point->v, .gradient = point->gradient};
    const bool defined =
        with_gradient ? tw_gate_gradient(ip->gate, &at) : tw_gate_value(ip->gate, at.x, &at.value);
    point->merit.objective = at.value;
    return defined && (ip->m == 0 || tw_gate_constraints(ip->gate, point->v, point->values));
}

bool tw_interior_differentiate(const tw_interior *ip, tw_interior_point *point, bool has_gradient) {
    tw_point at = {.x = point->v, .gradient = point->gradient};
    return (has_gradient || tw_gate_gradient(ip->gate, &at)) &&
           (ip->m == 0 || tw_gate_jacobian(ip->gate, point->v, point->jacobian));
}

void tw_interior_weigh_residuals(const tw_interior *ip, tw_interior_point *point) {
    const double *slacks = point->v + ip->n, *units = ip->units + ip->n;
    double sum = 0, squares = 0;
    for (int64_t i = 0; i < ip->m; i++) {
        point->residuals[i] = point->values[i] - slacks[i];
        const double size = fabs(point->residuals[i]) / units[i];
        sum += size;
        squares += size * size;
    }
    point->merit.infeasibility = sum;
    point->squares = squares / 2;
}

static double room(tw_limits limits, double value) {
    return tw_smaller(value - limits.lower, limits.upper - value);
}

/* A slack takes its constraint's value if that leaves a fair part of its gap. So a constraint that holds with
 * room to spare does not shorten a step merely by being curved. */
static void move_slacks(tw_interior *ip, const tw_direction *direction, double length) {
    for (int64_t j = ip->n; j < ip->n + ip->m; j++) {
        const tw_limits limits = tw_interior_limits(ip, j);
        const double slack = ip->now.v[j] + length * direction->v[j], value = ip->trial.values[j - ip->n];
        const bool better = room(limits, value) >= 0.1 * room(limits, slack) && room(limits, value) > 0;
        ip->trial.v[j] = better ? value : slack;
    }
}

/* A gap too narrow for v to resolve is carried along by itself. The barrier changes by the logarithm of a
 * product of ratios, which is both quicker and more accurate than a sum of logarithms. */
static void move_gaps(tw_interior *ip, const tw_direction *direction, double length) {
    double change = 0, product = 1;
    for (int64_t k = 0; k < ip->wall_count; k++) {
        const tw_wall wall = ip->walls[k];
        const double old = ip->now.gaps[k], measured = wall.sign * (ip->trial.v[wall.variable] - wall.limit);
        const double gap = measured > 1e-12 * fabs(wall.limit)
                               ? measured
                               : tw_larger(measured, old + length * wall.sign * direction->v[wall.variable]);
        ip->trial.gaps[k] = gap;
        change += wall.tether * (gap - old);
        product *= gap / old;
        if (product < 1e-100 || product > 1e100) {
            change -= log(product);
            product = 1;
        }
    }
    ip->trial.merit.barrier = ip->now.merit.barrier + (change - log(product));
}

/* Sets the primal part of ip->trial. Returns false if the functions are undefined there. */
bool tw_interior_try(tw_interior *ip, const tw_direction *direction, double length, bool with_gradient) {
    ip->has_past = false;
    for (int64_t j = 0; j < ip->n; j++) {
        ip->trial.v[j] = ip->now.v[j] + length * direction->v[j];
    }
    if (ip->gate->bounded) {
        tw_gate_project(ip->gate, ip->trial.v);
    }
    if (!tw_interior_evaluate(ip, &ip->trial, with_gradient)) {
        return false;
    }
    move_slacks(ip, direction, length);
    move_gaps(ip, direction, length);
    tw_interior_weigh_residuals(ip, &ip->trial);
    return isfinite(ip->trial.merit.barrier + ip->trial.squares);
}

/* The gradient in x of the Lagrangian without its walls, at a point, for the present multipliers. */
static void find_slopes(const tw_interior *ip, const tw_interior_point *point, double *slopes) {
    if (ip->restoring) {
        tw_zero(ip->n, slopes);
    } else {
        tw_copy(ip->n, point->gradient, slopes);
    }
    tw_add_product(tw_transposed(ip->gate->jacobian), point->jacobian, ip->now.y, slopes);
}

static void learn_curvature(tw_interior *ip) {
    double *change = ip->scratch;
    find_slopes(ip, &ip->trial, change);
    for (int64_t j = 0; j < ip->n; j++) {
        change[j] = tw_interior_is_fixed(ip, j) ? 0 : ip->slopes[j] - change[j];
    }
    tw_secant_update(&ip->secant, ip->trial.v, ip->now.v, change);
}

/* Makes ip->trial, whose derivatives are known, the present point. */
void tw_interior_accept(tw_interior *ip, const tw_direction *direction, double length) {
    const tw_interior_point old = ip->now, new = ip->trial;
    for (int64_t i = 0; i < ip->m; i++) {
        new.y[i] = old.y[i] + length * direction->y[i];
    }
    for (int64_t k = 0; k < ip->wall_count; k++) {
        const double central = ip->mu / new.gaps[k];
        new.z[k] =
            tw_within(old.z[k] + direction->dual_reach * direction->z[k], 1e-10 * central, 1e10 * central);
    }
    ip->now = new;
    ip->trial = old;
    ip->has_past = true;
    ip->length = length;
    tw_interior_measure(ip);
    if (ip->secant.memory) {
        learn_curvature(ip);
    }
}

/* Brings `slopes`, `stiffness` and `error` up to date. */
void tw_interior_measure(tw_interior *ip) {
    const tw_interior_point *now = &ip->now;
    const double worth = tw_interior_worth(ip), *units = ip->units;
    double *imbalance = ip->scratch;
    double multipliers = 0, primal = 0;
    find_slopes(ip, now, ip->slopes);
    for (int64_t i = 0; i < ip->m; i++) {
        ip->slopes[ip->n + i] = -now->y[i];
        multipliers += fabs(now->y[i]) * units[ip->n + i];
        primal = tw_larger(primal, fabs(now->residuals[i]) / units[ip->n + i]);
    }
    for (int64_t j = 0; j < ip->n + ip->m; j++) {
        imbalance[j] = ip->slopes[j];
        ip->stiffness[j] = tw_interior_is_fixed(ip, j) ? INFINITY : 0;
    }
    double least = INFINITY, sum = 0, greatest = 0;
    for (int64_t k = 0; k < ip->wall_count; k++) {
        const int64_t j = ip->walls[k].variable;
        const double product = now->gaps[k] * now->z[k];
        imbalance[j] -= ip->walls[k].sign * now->z[k];
        ip->stiffness[j] = tw_smaller(ip->stiffness[j] + now->z[k] / now->gaps[k], DBL_MAX);
        multipliers += now->z[k] * units[j];
        least = tw_smaller(least, product);
        greatest = tw_larger(greatest, product);
        sum += product;
    }
    double dual = 0, steepness = 0;
    for (int64_t j = 0; j < ip->n + ip->m; j++) {
        imbalance[j] = tw_interior_is_fixed(ip, j) ? 0 : imbalance[j];
        dual = tw_larger(dual, fabs(imbalance[j]) * units[j]);
    }
    for (int64_t j = 0; j < ip->n; j++) {
        steepness = tw_larger(steepness, tw_interior_is_fixed(ip, j) ? 0 : fabs(now->gradient[j]) * units[j]);
    }
    ip->error = (tw_kkt_error){
        .dual = dual / worth,
        .primal = primal,
        .least_product = least / worth,
        .mean_product = sum / worth / tw_larger(1, ip->wall_count),
        .greatest_product = greatest / worth,
        .leniency = tw_larger(1, multipliers / worth / (100 * tw_larger(1, ip->m + ip->wall_count))),
        .steepness = steepness / worth,
        .gradient_norm = sqrt(tw_dot(ip->n, imbalance, imbalance)),
    };
}

/* The error in the optimality conditions of the barrier problem for mu; for 0, of the problem itself. */
double tw_interior_error(const tw_interior *ip, double mu) {
    const tw_kkt_error *error = &ip->error;
    const double target = mu / ip->worth;
    const double centring = tw_larger(error->greatest_product - target, target - error->least_product);
    return tw_larger(error->primal, tw_larger(error->dual, centring) / error->leniency);
}
