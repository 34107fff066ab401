/* Automatic scaling, from the present point and its derivatives. A size in the ordinary range keeps the unit
 * 1 that its author chose. One outside it gets the unit that brings it to the range's edge. */
#include "interior/state.h"
#include "linalg/vectors.h"

static const tw_limits ORDINARY_LENGTH = {0.01, 10};
static const tw_limits ORDINARY_OBJECTIVE_SLOPE = {0.1, 10};
static const tw_limits ORDINARY_ROW_SLOPE = {0.1, 100};

/* People write a start such as 1e-30 for "zero, but do not divide by it". */
#define NEXT_TO_NOTHING 1e-20

static double unit_for(double size, tw_limits ordinary) {
    return isnormal(size) ? tw_within(size / tw_within(size, ordinary.lower, ordinary.upper), 1e-100, 1e100)
                          : 1;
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

/* A large value or a narrow box is taken at its word. A small value may only mean "about zero", unless the
 * functions agree. */
void tw_interior_choose_lengths(tw_interior *ip) {
    double *reach = ip->scratch;
    find_reaches(ip, reach);
    for (int64_t j = 0; j < ip->n; j++) {
        const tw_limits limits = tw_interior_limits(ip, j);
        const double width = limits.upper - limits.lower;
        const bool telling = reach[j] > NEXT_TO_NOTHING && width == INFINITY;
        const double size = tw_larger(fabs(ip->now.v[j]), telling ? tw_smaller(1, reach[j]) : 1);
        ip->units[j] = unit_for(tw_smaller(size, width), ORDINARY_LENGTH);
    }
}

/* The change in a function over one unit of an unknown, at this slope. */
static double unit_change(const tw_interior *ip, int64_t unknown, double slope) {
    return tw_interior_is_fixed(ip, unknown) ? 0 : fabs(slope) * ip->units[unknown];
}

/* A slope may be slight by chance, so a row is scaled up only if its distance from its limit is slight too.
 */
void tw_interior_choose_row_units(tw_interior *ip) {
    const tw_pattern pattern = ip->gate->jacobian;
    double *sizes = ip->units + ip->n;
    for (int64_t i = 0; i < ip->m; i++) {
        sizes[i] = tw_smaller(ORDINARY_ROW_SLOPE.lower, distance_to_limit(ip, i));
    }
    for (int64_t k = 0; k < pattern.count; k++) {
        const int64_t i = pattern.rows[k];
        sizes[i] = tw_larger(sizes[i], unit_change(ip, pattern.columns[k], ip->now.jacobian[k]));
    }
    for (int64_t i = 0; i < ip->m; i++) {
        sizes[i] = unit_for(sizes[i], ORDINARY_ROW_SLOPE);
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
        const double along_row = unit_change(ip, pattern.rows[k], ip->hessian[k]);
        bend = tw_larger(bend, unit_change(ip, pattern.columns[k], along_row));
    }
    return bend;
}

/* Likewise, the objective is scaled up only if its curvature is slight too. */
double tw_interior_find_worth(const tw_interior *ip) {
    double size = 0;
    for (int64_t j = 0; j < ip->n; j++) {
        size = tw_larger(size, unit_change(ip, j, ip->now.gradient[j]));
    }
    if (size < ORDINARY_OBJECTIVE_SLOPE.lower) {
        size = tw_larger(size, tw_smaller(ORDINARY_OBJECTIVE_SLOPE.lower, greatest_bend(ip)));
    }
    return unit_for(size, ORDINARY_OBJECTIVE_SLOPE);
}
