/* The second-order test. The inertia of Newton's system tells the curvature along the active limits. It is
 * believed only if that curvature stays nearly the same as far as the critical point may be, which is
 * Kantorovich's condition: x^3 at 1e-9 has a tiny step and a positive curvature, but no minimum. */
#include "base/random.h"
#include "check/check.h"
#include "linalg/vectors.h"

#include <float.h>
#include <math.h>

static const double WEAK_BY_VALUES = 1e-4; /* a difference that had to be widened errs this much */
static const double FLATTEST = 1e12;       /* the condition past which conjugate gradients miss directions */

bool tw_check_has_multipliers(const tw_check *check) {
    const tw_site *site = &check->site;
    const tw_pattern pattern = site->gate->jacobian;
    double largest = 0, change = 0;
    for (int64_t k = 0; k < pattern.count; k++) {
        const double scale = fabs(site->jacobian[k]) * site->typical[pattern.columns[k]];
        largest = fmax(largest, fabs(site->multipliers[pattern.rows[k]]) * scale);
        change = fmax(change, fabs(site->step[site->gate->size + pattern.rows[k]]) * scale);
    }
    return tw_site_has_linear_limits(site) || change <= largest / 10 ||
           largest <= site->tolerance * site->start_slope;
}

void tw_check_draw(const tw_check *check, double *vector) {
    const tw_site *site = &check->site;
    tw_zero(site->order, vector);
    for (int64_t j = 0; j < site->gate->size; j++) {
        const double random = tw_random_signed(check->seed, (uint64_t)j);
        vector[j] = site->sides[j] ? 0 : site->sizes[j] * (random + copysign(1, random)) / 2;
    }
}

static double reach(const tw_site *site, const double *vector) {
    double most = 0;
    for (int64_t j = 0; j < site->gate->size; j++) {
        const double share = fabs(vector[j]) / site->sizes[j];
        most = share > most || isnan(share) ? share : most;
    }
    return most;
}

/* How far cancellation in the gradient, whose terms may be as large as any, or as at the start, could hide a
 * critical point: x - sin(x) has a slope of exactly 0 at 1e-9. Out along an asymptote it could be anywhere,
 * and the step must be long enough to see whether the slope changes at all. */
static void find_doubt(tw_check *check, const double *random, double *doubt) {
    tw_site *site = &check->site;
    tw_zero(site->order, doubt);
    if (!site->curvature.hessian) {
        return;
    }
    for (int64_t j = 0; j < site->gate->size; j++) {
        const double terms = fmax(site->start_slope / site->typical[j], site->energy / site->sizes[j]);
        doubt[j] = 1e-15 * terms * (random[j] / site->sizes[j]);
    }
    tw_curvature_solve(&site->curvature, doubt);
    const double distance = reach(site, doubt);
    const double most = distance > 1e-3 ? 1e-3 : site->tolerance;
    tw_scale(site->order, fmin(1, most / distance), doubt);
}

/* The scout's Hessian is needed only in a product or two, which may take fewer calls than its entries. */
static bool scouts_by_products(const tw_site *site) {
    return site->curvature.hessian && !site->gate->problem->hessian &&
           site->gate->size > (site->gate->differences == 2 ? 3 : 1);
}

/* Twice the step, the doubt, and a little more at random: some roundings, or the span of a difference. */
static bool step_aside(tw_check *check, const double *random) {
    const tw_site *site = &check->site;
    tw_site *scout = &check->scout;
    const double blur = site->gate->differences > 0 ? 2e-5 : 8 * DBL_EPSILON;
    find_doubt(check, random, scout->step);
    for (int64_t k = 0; k < site->order; k++) {
        scout->step[k] += 2 * site->step[k] + blur * random[k];
    }
    tw_site_move(scout, 1);
    if (scouts_by_products(site)) {
        tw_copy(site->gate->hessian.count, site->curvature.hessian, scout->curvature.hessian);
    }
    return tw_site_evaluate(scout, !scouts_by_products(site));
}

static bool multiply_at_scout(tw_check *check, const double *vector, double *product) {
    const tw_site *scout = &check->scout;
    const tw_lagrangian at = {scout->point.x, 1, scout->multipliers};
    return scouts_by_products(&check->site) ? tw_gate_hessian_product(scout->gate, at, vector, product)
                                            : tw_curvature_multiply(&scout->curvature, vector, product);
}

/* The slope must change as the curvature says: not jump, as at a kink, nor stay put, as in cancellation. */
static bool slope_is_steady(tw_check *check, double *work) {
    tw_site *site = &check->site;
    const tw_site *scout = &check->scout;
    double moved = 0;
    for (int64_t k = 0; k < site->order; k++) {
        work[k] =
            (k < site->gate->size) == (site->sides[k] == 0) ? scout->residual[k] - site->residual[k] : 0;
        moved = k < site->gate->size ? fmax(moved, fabs(scout->step[k]) / site->sizes[k]) : moved;
    }
    tw_curvature_solve(&site->curvature, work);
    return fabs(reach(site, work) - moved) <= moved / 2 + 2 * site->tolerance;
}

/* Power iteration on inverse(H) times the change in H. */
static bool curvature_is_steady(tw_check *check, double *vector, double *work) {
    tw_site *site = &check->site;
    const int64_t size = site->gate->size;
    double growth = 1;
    for (int round = 0; round < 3 && growth > 1e-3; round++) {
        const double before = reach(site, vector);
        tw_curvature_multiply(&site->curvature, vector, work);
        if (!multiply_at_scout(check, vector, check->scout.step)) {
            return false;
        }
        tw_zero(site->order, vector);
        for (int64_t j = 0; j < size; j++) {
            vector[j] = site->sides[j] ? 0 : check->scout.step[j] - work[j];
        }
        tw_curvature_solve(&site->curvature, vector);
        growth = before > 0 ? reach(site, vector) / before : 0;
    }
    return growth <= TW_STEADY;
}

static double bend_along(const tw_site *site, const double *direction, double *work) {
    return tw_curvature_multiply(&site->curvature, direction, work)
               ? tw_dot(site->gate->size, direction, work)
               : NAN;
}

/* With products alone, each solve is dear, so only the curvature along one direction is compared. */
static bool bend_is_steady(tw_check *check, const double *direction, double *work) {
    const double here = bend_along(&check->site, direction, work);
    return fabs(bend_along(&check->scout, direction, work) - here) <= TW_STEADY * fabs(here);
}

static bool is_steady(tw_check *check, double *random, double *work) {
    if (tw_site_is_quadratic(&check->site)) {
        return true;
    }
    tw_check_draw(check, random);
    if (!step_aside(check, random)) {
        return false;
    }
    return check->site.curvature.hessian
               ? slope_is_steady(check, work) && curvature_is_steady(check, random, work)
               : bend_is_steady(check, work, random) && bend_is_steady(check, check->site.step, random);
}

/* Conjugate gradients that solve for a random vector have met every direction. The solution, which is left in
 * `work`, leans towards the flattest. */
static tw_inertia inertia_by_products(tw_check *check, double *work) {
    tw_curvature *curvature = &check->site.curvature;
    tw_check_draw(check, work);
    for (int64_t j = 0; j < curvature->gate->size; j++) {
        work[j] *= curvature->metric[j];
    }
    if (check->site.inertia != TW_INERTIA_RIGHT || !tw_curvature_solve(curvature, work)) {
        return TW_INERTIA_INDEFINITE;
    }
    return curvature->accurate && reach(&check->site, work) < FLATTEST ? TW_INERTIA_RIGHT
                                                                       : TW_INERTIA_SINGULAR;
}

static bool has_inequality(const tw_site *site) {
    for (int64_t k = 0; k < site->order; k++) {
        if (site->sides[k] && !tw_site_is_equality(site, k)) {
            return true;
        }
    }
    return false;
}

static bool is_concave(tw_site *site) {
    tw_scale(site->gate->hessian.count, -1, site->curvature.hessian);
    const bool concave = tw_curvature_factor(&site->curvature, 0, false) == TW_INERTIA_RIGHT;
    tw_scale(site->gate->hessian.count, -1, site->curvature.hessian);
    return concave && !has_inequality(site);
}

/* Where a constraint only touches its limit, rounding makes a false edge beside that place. The multiplier
 * there is finite, but so large that an unknown's size shrinks. */
static bool is_strained(const tw_site *site) {
    for (int64_t j = 0; site->gate->constraint_count > 0 && j < site->gate->size; j++) {
        if (!site->sides[j] && site->sizes[j] < 1e-2 * site->typical[j]) {
            return true;
        }
    }
    return false;
}

static tw_point_kind classify(tw_check *check, bool conclusive, double *random, double *work) {
    tw_site *site = &check->site;
    tw_curvature *curvature = &site->curvature;
    tw_inertia inertia = curvature->hessian ? site->inertia : inertia_by_products(check, work);
    if (inertia == TW_INERTIA_RIGHT) {
        const bool doubtful = is_strained(site) || (!conclusive && tw_gate_has_curved_constraint(site->gate));
        const bool minimum = site->distance <= site->tolerance && tw_check_has_multipliers(check) &&
                             is_steady(check, random, work) && !(doubtful && tw_check_falls_by_values(check));
        return minimum ? TW_POINT_MINIMUM : TW_POINT_DEGENERATE;
    }
    if (!curvature->hessian) {
        return TW_POINT_DEGENERATE;
    }
    inertia = tw_curvature_factor(curvature, curvature->shift, true);
    if (!conclusive || curvature->dual_shift > 0 || inertia != TW_INERTIA_INDEFINITE ||
        !is_steady(check, random, work)) {
        return TW_POINT_DEGENERATE;
    }
    return is_concave(site) ? TW_POINT_MAXIMUM : TW_POINT_SADDLE;
}

static bool grazes_a_limit(const tw_site *site) {
    const int64_t size = site->gate->size;
    for (int64_t k = 0; site->gate->lower && k < site->order; k++) {
        const double value = k < size ? site->point.x[k] : site->values[k - size];
        const double room = fmin(value - tw_site_limit(site, k, -1), tw_site_limit(site, k, 1) - value);
        if (!site->sides[k] && room <= site->tolerance * (k < size ? site->sizes[k] : site->terms[k])) {
            return true;
        }
    }
    return false;
}

bool tw_check_is_borderline(const tw_check *check) {
    return is_strained(&check->site) || grazes_a_limit(&check->site);
}

/* A constraint that has no slope pushes weakly however large its multiplier, and its curvature must go too.
 */
static bool leave_weak_limits(tw_site *site, bool curved) {
    return (!curved || tw_site_evaluate(site, true)) && tw_site_find_step(site, TW_TO_CRITICAL_POINT);
}

/* A limit that holds without pushing may be left, so the curvature must be positive without it. If it is
 * not, the way down may still be barred, and only probes can tell. */
tw_point_kind tw_check_classify(tw_check *check) {
    tw_site *site = &check->site;
    tw_workspace *workspace = site->gate->workspace;
    const bool curved = !tw_site_has_linear_limits(site);
    const bool weak = tw_site_release(site, site->gate->differences == 2 ? WEAK_BY_VALUES : TW_WEAK) > 0;
    if ((weak && !leave_weak_limits(site, curved)) || !tw_check_scout(check)) {
        return TW_POINT_DEGENERATE;
    }
    const int64_t mark = workspace->taken;
    double *work = tw_take(workspace, 2 * site->order);
    const tw_point_kind kind = work
                                   ? classify(check, !weak && !grazes_a_limit(site), work, work + site->order)
                                   : TW_POINT_DEGENERATE;
    workspace->taken = mark;
    return kind;
}

bool tw_check_shows_its_curvature(tw_check *check) {
    tw_site *site = &check->site, *scout = tw_check_scout(check);
    const int64_t size = site->gate->size, mark = site->gate->workspace->taken;
    double *push = scout ? tw_take(site->gate->workspace, site->order) : NULL;
    bool shown = true;
    if (push) {
        tw_check_draw(check, push);
        for (int64_t j = 0; j < size; j++) {
            push[j] /= site->sizes[j] * site->sizes[j];
        }
        tw_copy(site->order, push, scout->step);
        tw_curvature_solve(&site->curvature, scout->step);
        tw_zero(site->gate->constraint_count, scout->step + size);
        const double share = 1e-4 / reach(site, scout->step);
        if (isfinite(share) && !tw_site_move(scout, share)) {
            const double expected = share * tw_dot(size, push, scout->step);
            shown = tw_gate_gradient(site->gate, &scout->point) &&
                    fabs(tw_dot(size, scout->point.gradient, scout->step) -
                         tw_dot(size, site->point.gradient, scout->step) - expected) <= expected / 10;
        }
    }
    site->gate->workspace->taken = mark;
    return shown;
}
