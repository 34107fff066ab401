#include "check/site.h"

#include "linalg/vectors.h"

#include <float.h>
#include <math.h>

static const double STRICT_SHARE = 1e-6; /* of the typical size, for an unknown that is heading for 0 */
static const double START_SHARE = 1e-8;  /* of the start's slope, for an objective that is heading for 0 */
static const double FEASIBLE_SHARE = 1e-3;
static const double LEAST_SHIFT = 1e-8; /* keeps rounding from moving far along a flat direction */
static const double STEEPEST = 1e99;

static double larger(double a, double b) {
    return a > b ? a : b;
}

bool tw_site_open(tw_site *site, tw_gate *gate, double *typical, bool entries) {
    tw_workspace *workspace = gate->workspace;
    const int64_t order = gate->size + gate->constraint_count;
    *site = (tw_site){.gate = gate, .order = order, .typical = typical, .pinned = -1};
    double *memory = tw_take(workspace, 6 * order + gate->jacobian.count);
    site->sides = tw_take_items(workspace, order, sizeof *site->sides);
    if (!tw_curvature_open(&site->curvature, gate, entries) || !memory || !site->sides) {
        return false;
    }
    site->point = (tw_point){.x = memory, .gradient = memory + order};
    site->multipliers = site->point.x + gate->size;
    site->values = site->point.gradient + gate->size;
    site->sizes = memory + 2 * order;
    site->residual = memory + 3 * order;
    site->terms = memory + 4 * order;
    site->step = memory + 5 * order;
    site->jacobian = memory + 6 * order;
    site->curvature.jacobian = site->jacobian;
    site->curvature.sides = site->sides;
    return true;
}

void tw_site_copy(const tw_site *from, tw_site *to) {
    tw_copy(from->gate->size, from->point.x, to->point.x);
    tw_copy(from->gate->constraint_count, from->multipliers, to->multipliers);
    memcpy(to->sides, from->sides, (size_t)from->order);
    to->pinned = from->pinned;
    to->tolerance = from->tolerance;
    to->start_slope = from->start_slope;
    to->curvature.most_products = from->curvature.most_products;
}

double tw_site_limit(const tw_site *site, int64_t index, int side) {
    const tw_gate *gate = site->gate;
    if (index < gate->size) {
        return !gate->lower ? side * (double)INFINITY : (side < 0 ? gate->lower : gate->upper)[index];
    }
    return (side < 0 ? gate->constraint_lower : gate->constraint_upper)[index - gate->size];
}

double tw_site_start(const tw_site *site, int64_t j) {
    const double *start = site->gate->problem->start;
    return fmin(fmax(start ? start[j] : 0, tw_site_limit(site, j, -1)), tw_site_limit(site, j, 1));
}

static double ratio(double part, double whole) {
    return part == 0 ? 0 : fabs(part) / whole;
}

/* A constraint's terms are J x. Unknowns near 0 count for a little more, but never for much: beside a root
 * or a logarithm, a slope says nothing of what happens a typical size away. */
static void measure_constraints(tw_site *site) {
    const tw_gate *gate = site->gate;
    double *terms = site->terms + gate->size;
    double *credit = site->residual + gate->size;
    tw_zero(gate->constraint_count, terms);
    tw_zero(gate->constraint_count, credit);
    for (int64_t k = 0; k < gate->jacobian.count; k++) {
        const int64_t i = gate->jacobian.rows[k], j = gate->jacobian.columns[k];
        const double slope = fabs(site->jacobian[k]) < STEEPEST ? fabs(site->jacobian[k]) : 0;
        const double pull = site->multipliers[i] * site->jacobian[k];
        terms[i] += slope * fabs(site->point.x[j]);
        credit[i] += slope * site->typical[j];
        site->residual[j] += pull;
        site->terms[j] += fabs(pull);
    }
    site->violation = site->shortfall = 0;
    for (int64_t i = 0; i < gate->constraint_count; i++) {
        const signed char side = site->sides[gate->size + i];
        terms[i] += fabs(site->values[i]) + fmin(FEASIBLE_SHARE * credit[i], 1);
        site->residual[gate->size + i] =
            side ? site->values[i] - tw_site_limit(site, gate->size + i, side) : 0;
        site->violation =
            larger(site->violation, ratio(tw_gate_excess(site->gate, site->values, i), terms[i]));
        site->shortfall = larger(site->shortfall, ratio(tw_gate_excess(site->gate, site->values, i),
                                                        fmin(terms[i], larger(100, 1e-4 * terms[i]))));
    }
}

/* Under constraints an unknown may have no terms but a multiplier's rounding error, so each gets a share of
 * the largest. */
static void measure_residuals(tw_site *site) {
    const int64_t size = site->gate->size;
    double largest = 0, unbalanced = 0;
    site->energy = site->backward = 0;
    for (int64_t j = 0; j < size; j++) {
        const double energy = site->terms[j] < STEEPEST ? site->terms[j] * site->sizes[j] : 0;
        largest = larger(largest, energy);
        site->energy = larger(site->energy, !site->sides[j] || j == site->pinned ? energy : 0);
        unbalanced = larger(unbalanced, site->sides[j] ? 0 : fabs(site->residual[j]) * site->sizes[j]);
    }
    site->imbalance = ratio(unbalanced, largest + START_SHARE * site->start_slope);
    for (int64_t j = 0; site->order > size && j < size; j++) {
        site->terms[j] = larger(site->terms[j], 1e-6 * site->energy / site->sizes[j]);
    }
    for (int64_t k = 0; k < site->order; k++) {
        if ((k < size) == (site->sides[k] == 0)) {
            site->backward = larger(site->backward, ratio(site->residual[k], site->terms[k]));
        }
    }
}

/* An unknown near 0 takes its typical size, unless its curvature shows that a far smaller move matters. */
static void measure_sizes(tw_site *site) {
    const tw_gate *gate = site->gate;
    const double *x = site->point.x;
    double *bends = site->sizes;
    tw_zero(gate->size, bends);
    for (int64_t k = 0; site->curvature.hessian && k < gate->hessian.count; k++) {
        const int64_t j = gate->hessian.rows[k];
        if (j == gate->hessian.columns[k]) {
            bends[j] += fabs(site->curvature.hessian[k]);
        }
    }
    double matters = fabs(site->point.value) + START_SHARE * site->start_slope;
    for (int64_t j = 0; j < gate->size; j++) {
        matters = larger(matters, bends[j] * x[j] * x[j]);
    }
    for (int64_t j = 0; j < gate->size; j++) {
        const double typical = site->typical[j];
        const bool stiff = bends[j] * typical * typical > matters && matters > 1e-280 && fabs(x[j]) < typical;
        site->sizes[j] = larger(fabs(x[j]), stiff ? sqrt(matters / bends[j]) : typical);
    }
}

void tw_site_measure(tw_site *site) {
    measure_sizes(site);
    for (int64_t j = 0; j < site->gate->size; j++) {
        site->residual[j] = site->point.gradient[j];
        site->terms[j] = fabs(site->point.gradient[j]);
    }
    measure_constraints(site);
    tw_curvature_add_terms(&site->curvature, site->sizes, site->terms);
    measure_residuals(site);
}

bool tw_site_evaluate(tw_site *site, bool anew) {
    tw_gate *gate = site->gate;
    const double *x = site->point.x;
    for (int64_t i = 0; i < gate->constraint_count; i++) {
        site->multipliers[i] = site->sides[gate->size + i] ? site->multipliers[i] : 0;
    }
    site->distance = site->strict = site->violation = site->shortfall = INFINITY;
    const bool defined =
        tw_gate_gradient(gate, &site->point) && isfinite(tw_sum(gate->size, site->point.gradient)) &&
        tw_gate_constraints(gate, x, site->values) && tw_gate_jacobian(gate, x, site->jacobian) &&
        (!anew || tw_curvature_move(&site->curvature, (tw_lagrangian){x, 1, site->multipliers}));
    if (defined) {
        tw_site_measure(site);
    }
    return defined;
}

void tw_site_snap(tw_site *site) {
    for (int64_t j = 0; site->gate->lower && j < site->gate->size; j++) {
        site->sides[j] = (signed char)(tw_site_is_equality(site, j) ? -1 : site->sides[j]);
        site->point.x[j] = site->sides[j] ? tw_site_limit(site, j, site->sides[j]) : site->point.x[j];
    }
}

bool tw_site_hold_violated(tw_site *site) {
    const int64_t size = site->gate->size;
    bool any = false;
    for (int64_t i = 0; i < site->gate->constraint_count; i++) {
        const double past = tw_gate_excess(site->gate, site->values, i);
        const bool violated = fabs(past) > 8 * DBL_EPSILON * site->terms[size + i];
        const signed char side = past > 0 ? 1 : -1;
        if (tw_site_is_equality(site, size + i) ? !site->sides[size + i]
                                                : violated && site->sides[size + i] != side) {
            site->sides[size + i] = side;
            site->residual[size + i] = past;
            any = true;
        }
    }
    return any;
}

/* Each limit's push on the unknown that feels it most, over that unknown's terms; negative for a pull. */
static void find_strengths(const tw_site *site, double *strengths) {
    const tw_gate *gate = site->gate;
    tw_zero(gate->constraint_count, strengths + gate->size);
    for (int64_t j = 0; j < gate->size; j++) {
        strengths[j] = ratio(site->residual[j], site->terms[j]);
    }
    for (int64_t k = 0; k < gate->jacobian.count; k++) {
        const int64_t i = gate->jacobian.rows[k];
        const double push = site->multipliers[i] * site->jacobian[k];
        strengths[gate->size + i] =
            larger(strengths[gate->size + i], ratio(push, site->terms[gate->jacobian.columns[k]]));
    }
    for (int64_t k = 0; k < site->order; k++) {
        strengths[k] *= site->sides[k] * tw_site_multiplier(site, k) < 0 ? -1 : 1;
    }
}

int64_t tw_site_release(tw_site *site, double least) {
    const int64_t size = site->gate->size;
    const int64_t mark = site->gate->workspace->taken;
    double *strengths = site->gate->lower ? tw_take(site->gate->workspace, site->order) : NULL;
    int64_t count = 0;
    if (strengths) {
        find_strengths(site, strengths);
    }
    for (int64_t k = 0; strengths && k < site->order; k++) {
        if (site->sides[k] && strengths[k] < least && k != site->pinned && !tw_site_is_equality(site, k)) {
            site->sides[k] = 0;
            count++;
        }
    }
    for (int64_t k = size; count > 0 && k < site->order; k++) {
        site->multipliers[k - size] = site->sides[k] ? site->multipliers[k - size] : 0;
    }
    site->gate->workspace->taken = mark;
    if (count > 0) {
        tw_site_measure(site);
    }
    return count;
}

/* Where the curvature is not plainly positive, the shift follows the residual, as in Levenberg and
 * Marquardt's method. That converges fast even where the critical points are not isolated. */
static bool solve_shifted(tw_site *site, tw_heading heading, const double *right) {
    tw_curvature *curvature = &site->curvature;
    const double least = site->gate->differences == 2 && !site->gate->meticulous ? 1e-4 : LEAST_SHIFT;
    const double shift = fmax(least, fmin(10 * site->backward, 1e-2));
    if (heading == TW_TO_CRITICAL_POINT && curvature->hessian) {
        const tw_inertia inertia = tw_curvature_factor(curvature, shift, true);
        if (inertia == TW_INERTIA_RIGHT || inertia == TW_INERTIA_INDEFINITE) {
            tw_copy(site->order, right, site->step);
            return tw_curvature_solve(curvature, site->step);
        }
    }
    return tw_curvature_solve_convex(curvature, shift, right, site->step);
}

static bool solve(tw_site *site, tw_heading heading, const double *right) {
    tw_curvature *curvature = &site->curvature;
    tw_copy(site->order, right, site->step);
    if (heading == TW_AS_BEFORE) {
        return tw_curvature_solve(curvature, site->step);
    }
    tw_curvature_set_metric(curvature, site->sizes, site->terms);
    site->inertia = tw_curvature_factor(curvature, 0, false);
    if (site->inertia == TW_INERTIA_RIGHT && !tw_curvature_solve(curvature, site->step)) {
        site->inertia = TW_INERTIA_INDEFINITE;
    }
    return site->inertia == TW_INERTIA_RIGHT || solve_shifted(site, heading, right);
}

/* A held unknown that is not yet on its bound is that far from the critical point too. */
static void measure_step(tw_site *site) {
    site->distance = site->strict = 0;
    for (int64_t j = 0; j < site->gate->size; j++) {
        const double x = site->point.x[j];
        if (site->sides[j] && j != site->pinned) {
            const double slack = fabs(tw_site_limit(site, j, site->sides[j]) - x) / site->sizes[j];
            site->distance = larger(site->distance, slack);
            site->strict = larger(site->strict, slack / STRICT_SHARE);
            continue;
        }
        site->distance = larger(site->distance, fabs(site->step[j]) / site->sizes[j]);
        const double least = STRICT_SHARE * site->typical[j];
        const double size = site->sizes[j] < least ? site->sizes[j] : larger(fabs(x), least);
        site->strict = larger(site->strict, fabs(site->step[j]) / size);
    }
}

bool tw_site_find_step(tw_site *site, tw_heading heading) {
    const int64_t mark = site->gate->workspace->taken;
    double *right = tw_take(site->gate->workspace, site->order);
    for (int64_t k = 0; right && k < site->order; k++) {
        right[k] = (k < site->gate->size) == (site->sides[k] == 0) ? -site->residual[k] : 0;
    }
    const bool found = right && solve(site, heading, right) && isfinite(tw_sum(site->order, site->step));
    site->gate->workspace->taken = mark;
    site->distance = site->strict = INFINITY;
    if (found) {
        measure_step(site);
    }
    return found;
}

bool tw_site_move(tw_site *site, double share) {
    const tw_gate *gate = site->gate;
    double *x = site->point.x;
    bool blocked = false;
    for (int64_t j = 0; j < gate->size; j++) {
        const double moved = x[j] + share * site->step[j];
        x[j] = fabs(moved) <= 4 * DBL_EPSILON * fabs(x[j]) ? 0 : moved;
        if (gate->lower && (x[j] < gate->lower[j] || x[j] > gate->upper[j])) {
            site->sides[j] = x[j] < gate->lower[j] ? -1 : 1;
            x[j] = tw_site_limit(site, j, site->sides[j]);
            blocked = true;
        }
    }
    tw_add_multiple(gate->constraint_count, share, site->step + gate->size, site->multipliers);
    return blocked;
}

bool tw_site_has_linear_limits(const tw_site *site) {
    const bool *linear = site->gate->problem->linear_constraints;
    for (int64_t i = 0; i < site->gate->constraint_count; i++) {
        if (site->sides[site->gate->size + i] && !(linear && linear[i])) {
            return false;
        }
    }
    return true;
}

bool tw_site_is_quadratic(const tw_site *site) {
    return site->gate->problem->quadratic && site->gate->differences == 0 && tw_site_has_linear_limits(site);
}

bool tw_site_has_loose_bound(const tw_site *site) {
    for (int64_t j = 0; site->gate->bounded && j < site->gate->size; j++) {
        if (site->sides[j] && site->point.x[j] != tw_site_limit(site, j, site->sides[j])) {
            return true;
        }
    }
    return false;
}

bool tw_site_has_run(const tw_site *site, double factor) {
    for (int64_t j = 0; j < site->gate->size; j++) {
        if (fabs(site->point.x[j]) > factor * site->typical[j]) {
            return true;
        }
    }
    return false;
}

double tw_site_value_noise(const tw_site *site) {
    return 1e-14 * fabs(site->point.value) + 1e-15 * site->energy;
}
