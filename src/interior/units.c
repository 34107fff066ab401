/* Automatic scaling. A size in the ordinary range keeps the unit 1 that its author chose. One beyond that
 * range gets the unit which brings it to the range's edge. */
#include "interior/state.h"
#include "linalg/vectors.h"

static double unit_for(double size, double least, double greatest) {
    return isnormal(size) ? tw_within(size / tw_within(size, least, greatest), 1e-100, 1e100) : 1;
}

static bool is_fixed(const tw_interior *ip, int64_t variable) {
    return ip->stiffness[variable] == INFINITY;
}

/* How far a constraint's value is from its nearest limit, on either side. */
static double distance_to_limit(const tw_interior *ip, int64_t row) {
    const tw_limits limits = tw_interior_limits(ip, ip->n + row);
    const double value = ip->now.values[row];
    return tw_smaller(fabs(value - limits.lower), fabs(value - limits.upper));
}

/* Sets reach[j] to the longest move of unknown j that it takes to change one of the functions by as much as
 * that function's terms amount to, or to 0 if none tells. */
static void find_reaches(const tw_interior *ip, double *reach) {
    const tw_pattern pattern = ip->gate->jacobian;
    const double *x = ip->now.v, *gradient = ip->now.gradient, *jacobian = ip->now.jacobian;
    double *row_terms = reach + ip->n, terms = 0;
    for (int64_t i = 0; i < ip->m; i++) {
        row_terms[i] = distance_to_limit(ip, i);
    }
    for (int64_t k = 0; k < pattern.count; k++) {
        row_terms[pattern.rows[k]] += fabs(jacobian[k] * x[pattern.columns[k]]);
    }
    for (int64_t j = 0; j < ip->n; j++) {
        terms += fabs(gradient[j] * x[j]);
    }
    for (int64_t j = 0; j < ip->n; j++) {
        reach[j] = gradient[j] != 0 ? terms / fabs(gradient[j]) : 0;
    }
    for (int64_t k = 0; k < pattern.count; k++) {
        const double move = row_terms[pattern.rows[k]] / fabs(jacobian[k]);
        if (isfinite(move)) {
            reach[pattern.columns[k]] = tw_larger(reach[pattern.columns[k]], move);
        }
    }
}

/* A large start is taken at its word. A small one may only mean "about zero", unless the functions agree. */
void tw_interior_choose_lengths(tw_interior *ip) {
    double *reach = ip->scratch;
    find_reaches(ip, reach);
    for (int64_t j = 0; j < ip->n; j++) {
        const tw_limits limits = tw_interior_limits(ip, j);
        const double size = tw_larger(fabs(ip->now.v[j]), reach[j] > 0 ? tw_smaller(1, reach[j]) : 1);
        ip->units[j] = unit_for(tw_smaller(size, limits.upper - limits.lower), 0.01, 100);
    }
}

/* The most that the objective's curvature changes it over one unit. */
static double greatest_bend(const tw_interior *ip) {
    const tw_pattern pattern = ip->gate->hessian;
    tw_zero(ip->m, ip->scratch);
    if (!ip->hessian || !tw_gate_hessian(ip->gate, (tw_lagrangian){ip->now.v, 1, ip->scratch}, ip->hessian)) {
        return 0;
    }
    double bend = 0;
    for (int64_t k = 0; k < pattern.count; k++) {
        const int64_t row = pattern.rows[k], column = pattern.columns[k];
        if (!is_fixed(ip, row) && !is_fixed(ip, column)) {
            bend = tw_larger(bend, fabs(ip->hessian[k]) * ip->units[row] * ip->units[column]);
        }
    }
    return bend;
}

/* A function's size is its steepest slope. A slope may be slight by chance, so a function is scaled up only
 * if the objective's curvature, or the constraint's distance from its limit, is slight too. */
void tw_interior_choose_units(tw_interior *ip) {
    const tw_pattern pattern = ip->gate->jacobian;
    const double least = 0.1, greatest = 100;
    double *row_units = ip->units + ip->n, slope = 0;
    for (int64_t j = 0; j < ip->n; j++) {
        slope = tw_larger(slope, is_fixed(ip, j) ? 0 : fabs(ip->now.gradient[j]) * ip->units[j]);
    }
    const double oleast = 0.1;
    slope = slope < oleast ? tw_larger(slope, tw_smaller(oleast, greatest_bend(ip))) : slope;
    ip->worth = unit_for(slope, oleast, 100);

    for (int64_t i = 0; i < ip->m; i++) {
        row_units[i] = tw_smaller(least, distance_to_limit(ip, i));
    }
    for (int64_t k = 0; k < pattern.count; k++) {
        const int64_t i = pattern.rows[k], j = pattern.columns[k];
        row_units[i] =
            tw_larger(row_units[i], is_fixed(ip, j) ? 0 : fabs(ip->now.jacobian[k]) * ip->units[j]);
    }
    for (int64_t i = 0; i < ip->m; i++) {
        row_units[i] = unit_for(row_units[i], least, greatest);
    }
}
