/* Which tests a point gets after the first-order one, and what they add up to. */
#include "check/check.h"

static const double ADRIFT = 1e3; /* times an unknown's typical size */
static const tw_finding NOTHING = {TW_FOUND_NOTHING, 0, 0};

/* Beside a pole or an edge, the curvature is so large that a steep slope makes a tiny step. */
static bool is_steep(const tw_check *check) {
    const tw_site *site = &check->site;
    for (int64_t j = 0; j < site->gate->size; j++) {
        if (!site->sides[j] && fabs(site->residual[j]) * fmax(site->sizes[j], site->typical[j]) >
                                   site->tolerance * fabs(check->start_value - site->point.value)) {
            return true;
        }
    }
    return false;
}

/* Along linear limits a quadratic is its own model, so curvature that is not negative settles the matter. A
 * curved limit that was let go for pushing weakly may have been all that balanced the slope. */
static bool is_convex_quadratic(tw_site *site) {
    return tw_site_is_quadratic(site) && !tw_gate_has_curved_constraint(site->gate) &&
           site->curvature.hessian && tw_curvature_factor(&site->curvature, 1e-12, false) == TW_INERTIA_RIGHT;
}

/* Far out, a constraint's terms grow so large that any violation looks small beside them. */
static bool is_plainly_feasible(const tw_check *check) {
    const tw_site *site = &check->site;
    return site->gate->constraint_count == 0 ||
           (tw_site_is_feasible(site) && (!tw_site_has_run(site, ADRIFT) || tw_site_has_linear_limits(site) ||
                                          tw_gate_violation(site->gate, site->values) <=
                                              site->tolerance * fmax(1, check->start_constraint)));
}

/* Terms that cancel inside a formula leave more noise than its derivatives show, but no more than they would
 * have at the start. */
static bool is_stuck_in_noise(const tw_site *site) {
    for (int64_t j = 0; j < site->gate->size; j++) {
        if (!site->sides[j] && !(fabs(site->residual[j]) * site->sizes[j] <= 1e-12 * site->start_slope)) {
            return false;
        }
    }
    return site->distance <= 1e-3 && tw_site_is_feasible(site);
}

/* A difference across a kink looks like a large curvature too. */
static tw_finding look_around_steep(tw_check *check) {
    const tw_finding edge = tw_check_approach_edge(check);
    return edge.kind == TW_FOUND_NOTHING && check->site.gate->differences == 1 ? tw_check_straddle(check)
                                                                               : edge;
}

static bool may_be_noise(tw_check *check) {
    const tw_site *site = &check->site;
    return site->curvature.hessian && tw_site_has_linear_limits(site) && !tw_site_is_quadratic(site) &&
           !tw_check_shows_its_curvature(check);
}

static tw_finding look_around_critical(tw_check *check, tw_ruling *ruling) {
    const int64_t saturated = tw_check_find_saturated(check);
    if (saturated >= 0) {
        return (tw_finding){TW_FOUND_SATURATED, saturated, 0};
    }
    const tw_finding pole = tw_site_has_loose_bound(&check->site) ? tw_check_approach_edge(check) : NOTHING;
    if (pole.kind == TW_FOUND_NO_FLOOR) {
        return pole;
    }
    ruling->kind = check->skips_curvature ? TW_POINT_UNCHECKED : tw_check_classify(check);
    if (ruling->kind == TW_POINT_SADDLE || ruling->kind == TW_POINT_MAXIMUM) {
        return tw_check_probe(check, ruling->kind);
    }
    if (ruling->kind == TW_POINT_MINIMUM && check->site.gate->differences == 1 &&
        tw_check_falls_off_its_bounds(check)) {
        ruling->kind = TW_POINT_NOT_CRITICAL;
        return (tw_finding){TW_FOUND_LOWER, 0, 0};
    }
    if (ruling->kind == TW_POINT_MINIMUM) {
        return may_be_noise(check) ? tw_check_read_tails(check) : NOTHING;
    }
    if (ruling->kind != TW_POINT_DEGENERATE || is_convex_quadratic(&check->site)) {
        return NOTHING;
    }
    const tw_finding steep = is_steep(check) ? look_around_steep(check) : NOTHING;
    if (steep.kind != TW_FOUND_NOTHING) {
        ruling->kind = TW_POINT_NOT_CRITICAL;
        return steep;
    }
    /* Under constraints, the other ways of looking rest on the multipliers. */
    ruling->surely_not_minimum =
        check->site.gate->constraint_count > 0 && tw_check_scout(check) && tw_check_falls_by_values(check);
    if (ruling->surely_not_minimum) {
        return (tw_finding){TW_FOUND_LOWER, 0, 0};
    }
    const tw_finding tail = tw_check_read_tails(check);
    const tw_finding valley = tail.kind == TW_FOUND_NOTHING ? tw_check_follow_valley(check, true) : tail;
    if (valley.kind != TW_FOUND_NOTHING) {
        return valley;
    }
    ruling->surely_not_minimum =
        ruling->distance > check->site.tolerance && tw_check_falls_along_its_step(check);
    return ruling->surely_not_minimum ? (tw_finding){TW_FOUND_LOWER, 0, 0}
                                      : tw_check_probe(check, TW_POINT_DEGENERATE);
}

/* Why did the method not come to a critical point? An unfinished one may be creeping along a ridge. */
static tw_finding look_around(tw_check *check, tw_proposal proposal) {
    const tw_site *site = &check->site;
    const tw_finding edge = tw_check_approach_edge(check);
    if (edge.kind == TW_FOUND_NO_FLOOR || !isfinite(site->violation)) {
        return edge;
    }
    const tw_finding valley = tw_check_follow_valley(check, false);
    if (valley.kind != TW_FOUND_NOTHING || edge.kind != TW_FOUND_NOTHING) {
        return valley.kind == TW_FOUND_NOTHING ? edge : valley;
    }
    if (proposal == TW_PROPOSAL_UNFINISHED && site->inertia == TW_INERTIA_INDEFINITE) {
        return tw_check_probe(check, TW_POINT_SADDLE);
    }
    if (proposal != TW_PROPOSAL_STUCK) {
        return NOTHING;
    }
    if (site->gate->differences > 0) {
        return tw_check_straddle(check);
    }
    /* Far along a tail that ends in noise, Newton's step is all error, so the point may not look critical. */
    return site->gate->constraint_count == 0 ? tw_check_read_tails(check) : NOTHING;
}

static tw_finding look_as_needed(tw_check *check, tw_hearing hearing, tw_ruling *ruling) {
    tw_finding finding = NOTHING;
    if (hearing.confirmed) {
        ruling->kind = check->skips_curvature ? TW_POINT_UNCHECKED : TW_POINT_MINIMUM;
    } else if (ruling->critical) {
        ruling->lacks_multipliers = !tw_check_has_multipliers(check);
        finding = look_around_critical(check, ruling);
    } else if (hearing.asks_why && (hearing.proposal == TW_PROPOSAL_RUNAWAY || is_plainly_feasible(check))) {
        finding = look_around(check, hearing.proposal);
    }
    if (ruling->kind == TW_POINT_MINIMUM && check->site.gate->differences == 2 &&
        tw_check_falls_off_a_weak_bound(check)) {
        ruling->kind = TW_POINT_NOT_CRITICAL;
        return (tw_finding){TW_FOUND_LOWER, 0, 0};
    }
    return finding;
}

/* A method that stops within the tolerance of a flat minimum leaves a little for the probes to find. */
static bool is_trifling(tw_check *check) {
    const tw_site *site = &check->site;
    const double trifle = site->tolerance * site->tolerance * (check->start_value - site->point.value);
    double value = 0;
    return 1e-14 * fabs(site->point.value) < trifle &&
           tw_gate_value(site->gate, check->scout.point.x, &value) && site->point.value - value < trifle;
}

static tw_status status_of(const tw_ruling *ruling) {
    if (ruling->finding.kind == TW_FOUND_NO_FLOOR || ruling->finding.kind == TW_FOUND_ASYMPTOTE) {
        return TW_NO_MINIMUM;
    }
    const bool unstable = ruling->kind == TW_POINT_SADDLE || ruling->kind == TW_POINT_MAXIMUM;
    return ruling->critical && !unstable && ruling->finding.kind == TW_FOUND_NOTHING ? TW_CONVERGED
                                                                                     : TW_STALLED;
}

tw_ruling tw_check_rule(tw_check *check, tw_hearing hearing) {
    const tw_site *site = &check->site;
    tw_ruling ruling = {.kind = isfinite(site->violation) ? TW_POINT_NOT_CRITICAL : TW_POINT_UNCHECKED,
                        .critical = hearing.critical ||
                                    (hearing.proposal == TW_PROPOSAL_STUCK && is_stuck_in_noise(site)),
                        .feasible = site->gate->constraint_count == 0 || tw_site_is_feasible(site),
                        .distance = isfinite(site->distance) ? site->distance : NAN};
    const bool looks = ruling.critical || hearing.asks_why;
    if (looks && tw_check_refutes_derivatives(check)) {
        return (tw_ruling){.status = TW_STALLED,
                           .kind = TW_POINT_NOT_CRITICAL,
                           .finding.kind = TW_FOUND_WRONG_SLOPE,
                           .distance = NAN,
                           .feasible = ruling.feasible};
    }
    const tw_finding noise = ruling.feasible && looks ? tw_check_find_noise(check) : NOTHING;
    ruling.finding = noise.kind == TW_FOUND_ASYMPTOTE ? noise : look_as_needed(check, hearing, &ruling);
    if (ruling.finding.kind == TW_FOUND_KINK) {
        ruling = (tw_ruling){.kind = TW_POINT_DEGENERATE,
                             .critical = true,
                             .feasible = true,
                             .at_kink = true,
                             .distance = site->tolerance};
    }
    if (ruling.finding.kind == TW_FOUND_LOWER && ruling.critical && hearing.unpolished &&
        is_trifling(check)) {
        ruling.finding = NOTHING;
    }
    if (ruling.kind == TW_POINT_DEGENERATE && status_of(&ruling) == TW_CONVERGED &&
        tw_check_doubts_differences(check)) {
        ruling.kind = TW_POINT_NOT_CRITICAL;
        ruling.critical = ruling.at_kink = false;
    }
    if (status_of(&ruling) == TW_CONVERGED) {
        ruling.finding = noise;
    }
    ruling.status = status_of(&ruling);
    ruling.adrift =
        ruling.status == TW_CONVERGED && ruling.kind == TW_POINT_DEGENERATE && tw_site_has_run(site, ADRIFT);
    if (ruling.status == TW_CONVERGED && !is_plainly_feasible(check)) {
        return (tw_ruling){.status = TW_STALLED, .kind = TW_POINT_NOT_CRITICAL, .distance = NAN};
    }
    ruling.kind = ruling.status == TW_NO_MINIMUM || ruling.finding.kind == TW_FOUND_NOISE
                      ? TW_POINT_NOT_CRITICAL
                      : ruling.kind;
    return ruling;
}
