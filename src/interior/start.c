/* The method's arrays, and its first point. */
#include "interior/state.h"
#include "linalg/vectors.h"

/* Counts the walls, and lists them unless `walls` is NULL. */
static int64_t list_walls(const tw_interior *ip, tw_wall *walls) {
    int64_t count = 0;
    for (int64_t j = ip->gate->bounded ? 0 : ip->n; j < ip->n + ip->m; j++) {
        const tw_limits limits = tw_interior_limits(ip, j);
        const double both[2] = {limits.lower, limits.upper};
        for (int side = 0; side < 2 && !tw_limits_fix(limits); side++) {
            if (walls && isfinite(both[side])) {
                walls[count] = (tw_wall){.variable = j, .limit = both[side], .sign = side ? -1 : 1};
            }
            count += isfinite(both[side]) ? 1 : 0;
        }
    }
    return count;
}

static tw_interior_point take_point(const tw_interior *ip) {
    tw_workspace *workspace = ip->gate->workspace;
    return (tw_interior_point){
        .v = tw_take(workspace, ip->n + ip->m),
        .y = tw_take(workspace, ip->m),
        .gaps = tw_take(workspace, ip->wall_count),
        .z = tw_take(workspace, ip->wall_count),
        .values = tw_take(workspace, ip->m),
        .residuals = tw_take(workspace, ip->m),
        .gradient = tw_take(workspace, ip->n),
        .jacobian = tw_take(workspace, ip->gate->jacobian.count),
    };
}

static tw_direction take_direction(const tw_interior *ip) {
    tw_workspace *workspace = ip->gate->workspace;
    return (tw_direction){
        .v = tw_take(workspace, ip->n + ip->m),
        .y = tw_take(workspace, ip->m),
        .targets = tw_take(workspace, ip->wall_count),
        .z = tw_take(workspace, ip->wall_count),
    };
}

/* Each remembered step costs two solves an iteration, which only a large problem feels. */
static int secant_memory(const tw_interior *ip) {
    const int asked = ip->run->stepping.memory;
    return asked > 0 ? asked : ip->n + ip->m <= 1000 ? 16 : 6;
}

bool tw_interior_allocate(tw_interior *ip) {
    tw_gate *gate = ip->gate;
    tw_workspace *workspace = gate->workspace;
    const int64_t size = ip->n + ip->m;
    ip->kkt = tw_gate_kkt(gate);
    ip->wall_count = list_walls(ip, NULL);
    ip->walls = tw_take_items(workspace, ip->wall_count, sizeof *ip->walls);
    ip->now = take_point(ip);
    ip->trial = take_point(ip);
    ip->step = take_direction(ip);
    ip->correction = take_direction(ip);
    ip->units = tw_take(workspace, size);
    ip->slopes = tw_take(workspace, size);
    ip->stiffness = tw_take(workspace, size);
    ip->diagonal = tw_take(workspace, size);
    ip->scratch = tw_take(workspace, size);
    if (gate->has_hessian && (gate->problem->hessian || gate->problem->hessian_product)) {
        ip->hessian = tw_take(workspace, gate->hessian.count);
    } else {
        ip->secant = (tw_secant){ip->n, size, .memory = secant_memory(ip), .units = ip->units};
        tw_secant_allocate(&ip->secant, workspace);
    }
    return !workspace->failed;
}

/* Moves a variable off its limits, by a share of its size or of the room between them. */
static double push_inside(const tw_interior *ip, int64_t variable, double value, double share) {
    const tw_limits limits = tw_interior_limits(ip, variable);
    if (tw_interior_is_fixed(ip, variable)) {
        return tw_within(value, limits.lower, limits.upper);
    }
    const double width = limits.upper - limits.lower, unit = ip->units[variable];
    const double above = share * tw_smaller(width, tw_larger(unit, fabs(limits.lower)));
    const double below = share * tw_smaller(width, tw_larger(unit, fabs(limits.upper)));
    return tw_within(value, isinf(limits.lower) ? limits.lower : limits.lower + above,
                     isinf(limits.upper) ? limits.upper : limits.upper - below);
}

/* Where the functions are undefined after the push, gentler ones are tried. */
static bool push_unknowns(tw_interior *ip, double share) {
    const double *start = ip->run->point.x;
    for (int attempt = 0; attempt < 8; attempt++) {
        bool moved = attempt > 0;
        for (int64_t j = 0; j < ip->n; j++) {
            ip->now.v[j] = push_inside(ip, j, start[j], share);
            moved |= ip->now.v[j] != start[j];
        }
        if (!moved ||
            (tw_interior_evaluate(ip, &ip->now, true) && tw_interior_differentiate(ip, &ip->now, true))) {
            return true;
        }
        share /= 100;
    }
    return false;
}

static void place_walls(tw_interior *ip) {
    list_walls(ip, ip->walls);
    for (int64_t k = 0; k < ip->wall_count; k++) {
        tw_wall *wall = &ip->walls[k];
        const tw_limits limits = tw_interior_limits(ip, wall->variable);
        const double least_gap = DBL_EPSILON * fabs(wall->limit) / 4 + DBL_MIN;
        wall->tether = isinf(limits.upper - limits.lower) ? 1e-5 / ip->units[wall->variable] : 0;
        ip->now.gaps[k] = tw_larger(least_gap, wall->sign * (ip->now.v[wall->variable] - wall->limit));
    }
}

/* Each z starts at one unit, or less for a wall so far off that it may stand for infinity. The multipliers of
 * linear constraints have no effect on a step, so they need no estimate. */
static void start_cold(tw_interior *ip) {
    ip->mu = 0.1 * ip->worth;
    for (int64_t k = 0; k < ip->wall_count; k++) {
        ip->now.z[k] = ip->worth / tw_larger(ip->units[ip->walls[k].variable], ip->now.gaps[k] / 100);
    }
    tw_zero(ip->m, ip->now.y);
    tw_interior_measure(ip);
    if (tw_gate_has_curved_constraint(ip->gate)) {
        tw_interior_estimate_multipliers(ip);
    }
}

static void start_warm(tw_interior *ip) {
    const tw_run *run = ip->run;
    ip->mu = 1e-6 * ip->worth;
    for (int64_t k = 0; k < ip->wall_count; k++) {
        const int64_t j = ip->walls[k].variable;
        const double given = j < ip->n ? run->bound_multipliers[j] : run->multipliers[j - ip->n];
        ip->now.z[k] = tw_larger(-ip->walls[k].sign * given, ip->mu / ip->now.gaps[k]);
    }
    for (int64_t i = 0; i < ip->m; i++) {
        const tw_limits limits = tw_interior_limits(ip, ip->n + i);
        ip->now.y[i] = isfinite(limits.lower) || isfinite(limits.upper) ? run->multipliers[i] : 0;
    }
    tw_interior_measure(ip);
}

/* Returns false if the functions are undefined at the start, or everywhere just inside the bounds from it. */
bool tw_interior_start(tw_interior *ip) {
    const tw_run *run = ip->run;
    tw_interior_point *now = &ip->now;
    for (int64_t j = 0; j < ip->n + ip->m; j++) {
        ip->stiffness[j] = tw_limits_fix(tw_interior_limits(ip, j)) ? INFINITY : 0;
    }
    tw_copy(ip->n, run->point.x, now->v);
    tw_copy(ip->n, run->point.gradient, now->gradient);
    now->merit.objective = run->point.value;
    if (ip->m > 0 &&
        !(tw_gate_constraints(ip->gate, now->v, now->values) && tw_interior_differentiate(ip, now, true))) {
        return false;
    }
    ip->kept = (tw_standing){tw_gate_violation(ip->gate, now->values) > 0 ? DBL_MAX : 0, run->point.value};
    tw_interior_choose_lengths(ip);
    const double share = run->warm ? 1e-6 : 0.01;
    if (!push_unknowns(ip, share)) {
        return false;
    }
    tw_interior_choose_row_units(ip);
    ip->worth = tw_interior_find_worth(ip);
    for (int64_t i = 0; i < ip->m; i++) {
        now->v[ip->n + i] = push_inside(ip, ip->n + i, now->values[i], share);
    }
    place_walls(ip);
    tw_interior_weigh_residuals(ip, now);
    tw_filter_open(&ip->filter, now->merit.infeasibility);
    tw_secant_reset(&ip->secant, ip->worth);
    ip->promise = INFINITY;
    if (run->warm) {
        start_warm(ip);
    } else {
        start_cold(ip);
    }
    return true;
}
