/* The filter line search of Waechter and Biegler (2006), with second-order corrections. */
#include "interior/state.h"
#include "linalg/vectors.h"

#define MOST_CORRECTIONS 4
#define MOST_CUTS 60

typedef struct search {
    double slope;         /* of the barrier function along the step */
    double descent_from;  /* a longer step promises more descent than the infeasibility is worth */
    bool with_gradient;   /* trial points are evaluated with theirs */
    bool filter_objected; /* to a point that was better than the present one */
} search;

/* Whether the step moves no variable by more than rounding does. */
static bool is_negligible(const tw_interior *ip) {
    for (int64_t j = 0; j < ip->n + ip->m; j++) {
        const double size = fabs(ip->now.v[j]) + (j < ip->n ? 0 : ip->units[j]);
        if (fabs(ip->step.v[j]) > TW_INTERIOR_ROUNDING * size) {
            return false;
        }
    }
    return ip->error.primal < TW_INTERIOR_FEASIBLE;
}

/* From the flank of a rounded kink, Newton's step overshoots by far, and a filter would trade the violation
 * for the objective or the other way round, without end. So there the exact penalty must not rise either. */
static bool overshoots_a_kink(const tw_interior *ip, double rise) {
    if (!ip->gate->problem->round_kinks || !tw_gate_has_curved_constraint(ip->gate)) {
        return false;
    }
    for (int64_t i = 0; i < ip->m; i++) {
        const double price = 2 * tw_larger(fabs(ip->now.y[i]), fabs(ip->now.y[i] + ip->step.y[i]));
        rise += price * (fabs(ip->trial.residuals[i]) - fabs(ip->now.residuals[i]));
    }
    return rise > 0;
}

/* Judges ip->trial as the end of ip->step at `length`, and moves there if it passes. It was reached along
 * `direction`, at `actual_length`. */
static bool take_if_better(tw_interior *ip, search *line, const tw_direction *direction, double length,
                           double actual_length) {
    const tw_merit now = ip->now.merit, trial = ip->trial.merit, margin = tw_merit_margin(now, ip->worth);
    const double rise = tw_merit_rise(now, trial, ip->mu);
    const bool promising = length > line->descent_from;
    const bool descends = promising && rise <= 1e-4 * length * line->slope;
    const bool better =
        promising && now.infeasibility <= ip->filter.floor ? descends : tw_merit_beats(trial, margin, ip->mu);
    const bool soars = rise > 1e5 * (fabs(now.objective) + 10 * ip->worth);
    if (!better || soars || overshoots_a_kink(ip, rise)) {
        return false;
    }
    if (!tw_filter_admits(&ip->filter, trial, ip->mu)) {
        line->filter_objected = true;
        return false;
    }
    if (!tw_interior_differentiate(ip, &ip->trial, line->with_gradient)) {
        return false;
    }
    if (!descends) {
        tw_filter_add(&ip->filter, margin, ip->mu);
    }
    tw_interior_accept(ip, direction, actual_length);
    return true;
}

/* The constraints' curvature may spoil a good step. Solving again with the residuals that it left bends the
 * step back towards them. */
static bool correct(tw_interior *ip, search *line) {
    tw_direction *bent = &ip->correction;
    double length = ip->step.primal_reach, infeasibility = INFINITY;
    double *sum = ip->trial.y; /* which is free until a point is accepted */
    tw_copy(ip->wall_count, ip->step.targets, bent->targets);
    tw_copy(ip->m, ip->now.residuals, sum);
    for (int round = 0; round < MOST_CORRECTIONS && ip->trial.merit.infeasibility < 0.99 * infeasibility;
         round++) {
        infeasibility = ip->trial.merit.infeasibility;
        for (int64_t i = 0; i < ip->m; i++) {
            sum[i] = length * sum[i] + ip->trial.residuals[i];
        }
        tw_interior_solve(ip, sum, bent);
        length = bent->primal_reach;
        if (!tw_interior_try(ip, bent, length, false)) {
            return false;
        }
        if (take_if_better(ip, line, bent, ip->step.primal_reach, length)) {
            return true;
        }
    }
    return false;
}

/* Below this length, the linear model says that no step can be accepted, or restoration would do better. */
static double least_length(const tw_interior *ip, const search *line) {
    const double infeasibility = ip->now.merit.infeasibility;
    double least = 1e-5;
    if (line->slope < 0) {
        least = tw_smaller(least, 1e-8 * infeasibility * ip->worth / -line->slope);
        least = infeasibility <= ip->filter.floor ? tw_smaller(least, line->descent_from) : least;
    }
    return tw_larger(0.05 * least, ip->error.primal > 1e-4 ? 1e-4 * ip->step.primal_reach : 0);
}

static bool backtrack(tw_interior *ip, search *line, bool first_only) {
    const double least = least_length(ip, line);
    double length = ip->step.primal_reach;
    for (ip->cuts = 0; ip->cuts < MOST_CUTS && (ip->cuts == 0 || length >= least); ip->cuts++) {
        const bool defined = tw_interior_try(ip, &ip->step, length, line->with_gradient);
        if (defined && take_if_better(ip, line, &ip->step, length, length)) {
            return true;
        }
        if (first_only || ip->gate->watch->stopped) {
            return false;
        }
        line->with_gradient = false;
        const double infeasibility = ip->trial.merit.infeasibility;
        if (defined && ip->cuts == 0 && infeasibility > 0 && infeasibility >= ip->now.merit.infeasibility &&
            correct(ip, line)) {
            return true;
        }
        length *= defined ? 0.5 : 0.25;
    }
    return false;
}

static void learn_from_cuts(tw_interior *ip, const search *line) {
    /* A shift that let the step grow this long was too small. */
    if (ip->cuts >= 2 && ip->shift > 0) {
        ip->last_shift = ip->shift * tw_smaller(ldexp(1, ip->cuts), 1e6);
    }
    ip->shortened = ip->cuts > 0 ? ip->shortened + 1 : 0;
    /* Entries from far away can hem a good path in. They are dropped, at the price of a lower ceiling. */
    if (line->filter_objected && ip->shortened >= 5) {
        ip->filter.count = 0;
        ip->filter.ceiling = tw_larger(0.1 * ip->filter.ceiling,
                                       tw_smaller(ip->filter.ceiling, 10 * ip->now.merit.infeasibility));
        ip->shortened = 1;
    }
}

/* For the switching condition, whose exponents are 9/8 and 9/4 here. Unlike pow, it loads no tables. */
static double nine_eighths(double x) {
    return x * sqrt(sqrt(sqrt(x)));
}

/* Moves along ip->step, or with `first_only` to its end or not at all. Returns whether it moved. */
bool tw_interior_search(tw_interior *ip, bool first_only) {
    search line = {
        .slope = tw_interior_slope(ip, &ip->step),
        .descent_from = INFINITY,
        .with_gradient = ip->shortened == 0 && ip->gate->problem->gradient,
    };
    if (!isfinite(line.slope)) {
        return false;
    }
    ip->promise = -line.slope;
    if (line.slope < 0) {
        const double infeasibility = ip->now.merit.infeasibility;
        line.descent_from =
            infeasibility > 0
                ? nine_eighths(infeasibility) / nine_eighths(line.slope / ip->worth * line.slope / ip->worth)
                : 0;
    }
    if (is_negligible(ip) && tw_interior_try(ip, &ip->step, ip->step.primal_reach, true) &&
        tw_interior_differentiate(ip, &ip->trial, true)) {
        ip->cuts = 0;
        tw_interior_accept(ip, &ip->step, ip->step.primal_reach);
        return true;
    }
    if (!backtrack(ip, &line, first_only)) {
        return false;
    }
    learn_from_cuts(ip, &line);
    return true;
}
