/* Coercivity, and the proofs that a minimum exists. */
#include "prove/analyst.h"

static int degree_of(const tw_analyst *self, int64_t function) {
    return self->flat->graph.nodes[self->flat->functions[function].value].degree;
}

static bool rises(tw_analyst *self) {
    return tw_is_barred(&self->survey) || self->survey.envelopes[tw_objective_of(self)->value].trend > 0;
}

void tw_judge_coercivity(tw_analyst *self) {
    tw_claim *coercive = &self->analysis->coercive;
    const tw_found *minimum = tw_convex_minimum(self);
    const bool strictly = self->analysis->strictly;
    if (tw_is_bounded_box(self, self->feasible) ||
        (self->flat->function_count > 1 && tw_prove_bounded(self, self->feasible))) {
        tw_conclude(coercive, TW_MOOT, "the set is bounded");
    } else if (strictly && degree_of(self, 0) == 2) {
        tw_conclude(coercive, TW_YES,
                    "a quadratic with a positive definite Hessian grows in every direction");
    } else if (minimum && (strictly || minimum->kind == TW_POINT_MINIMUM)) {
        tw_conclude(coercive, TW_YES, "a convex function with an isolated minimum grows in every direction");
    } else if (tw_prove_far_out(self, self->feasible, (tw_goal){TW_VALUES, rises})) {
        tw_conclude(coercive, TW_YES,
                    "in every direction, the terms that grow fastest are positive and outgrow the rest");
    } else {
        tw_conclude(coercive, TW_UNPROVEN,
                    "its growth could not be bounded in every direction, and no path was found on which it "
                    "stays low");
    }
}

static bool is_above_level(tw_analyst *self) {
    return tw_is_barred(&self->survey) || tw_objective_range(&self->survey).low > self->level;
}

/* Then the region's feasible points that are not above the level are a closed set, where all is continuous.
 */
static bool is_closed(tw_analyst *self) {
    return is_above_level(self) ||
           tw_manner_of(&self->survey, &self->flat->stages[TW_VALUES]) >= TW_CLOSED_DOMAIN;
}

/* Weierstrass's theorem, on the points that are no worse than the best one known. */
static bool prove_by_compactness(tw_analyst *self) {
    tw_claim *exists = &self->analysis->minimum_exists;
    const tw_verdict coercive = self->analysis->coercive.verdict;
    tw_interval *box = tw_new_box(self, self->feasible);
    const int64_t periodic = tw_fold_periods(self, box);
    tw_allow(self, TW_SOME_WORK);
    tw_survey_box(&self->survey, box, TW_VALUES);
    const bool closed = tw_manner_of(&self->survey, &self->flat->stages[TW_VALUES]) >= TW_CLOSED_DOMAIN;
    if (closed && (coercive == TW_MOOT || coercive == TW_YES)) {
        tw_conclude(exists, TW_YES, "it is continuous %s (Weierstrass's theorem)",
                    coercive == TW_MOOT ? "on a closed, bounded set that is not empty"
                                        : "and coercive on a closed set that is not empty");
        return true;
    }
    if (!tw_narrow_box(&self->survey, box, (tw_demands){.feasible = true, .level = self->level}) ||
        !tw_prove_far_out(self, box, (tw_goal){TW_VALUES, is_above_level})) {
        return false;
    }
    tw_allow(self, TW_SOME_WORK);
    if (!tw_prove_within(self, (tw_region){.box = tw_new_box(self, self->core)},
                         (tw_goal){TW_VALUES, is_closed})) {
        return false;
    }
    tw_conclude(
        exists, TW_YES,
        "%sthe points that are no higher than (%s) form a closed, bounded set on which it is continuous "
        "(Weierstrass's theorem)",
        periodic >= 0 ? "it is periodic, and within one period " : "", tw_point_text(self, self->best).text);
    return true;
}

static bool is_quadratic_program(const tw_analyst *self) {
    bool found = degree_of(self, 0) <= 2;
    for (int64_t i = 1; i < self->flat->function_count; i++) {
        found &= degree_of(self, i) <= 1;
    }
    return found;
}

void tw_prove_minimum(tw_analyst *self) {
    tw_claim *exists = &self->analysis->minimum_exists;
    const tw_found *minimum = tw_convex_minimum(self);
    if (minimum) {
        tw_conclude(exists, TW_YES,
                    "in a convex problem a critical point is a global minimum, and (%s) is one",
                    tw_point_text(self, minimum->z).text);
        return;
    }
    if (self->level == INFINITY || prove_by_compactness(self)) {
        return;
    }
    tw_survey_box(&self->survey, self->feasible, TW_VALUES);
    const double least = tw_objective_range(&self->survey).low + 0.0;
    minimum = tw_geometric_minimum(self);
    if (minimum) {
        tw_conclude(exists, TW_YES,
                    "the problem is convex in the logarithms of its unknowns, so its critical point (%s) is "
                    "a global minimum",
                    tw_point_text(self, minimum->z).text);
    } else if (least >= self->level) {
        tw_conclude(exists, TW_YES, "it is never below %.7g, and has that value at (%s)", least,
                    tw_point_text(self, self->best).text);
    } else if (least > -INFINITY && is_quadratic_program(self)) {
        tw_conclude(
            exists, TW_YES,
            "it is never below %.7g, and a quadratic that is bounded below within linear limits has a "
            "minimum (Frank and Wolfe's theorem)",
            least);
    }
}
