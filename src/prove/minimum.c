/* Whether there is a minimum, why there is none, and whether it is the only one. */
#include "prove/analyst.h"

/* Whether an unknown can always move a little this way, and stay within the limits. */
static bool is_free_to_move(const tw_analyst *self, int64_t unknown, double way) {
    const tw_flat *flat = self->flat;
    bool is_free = isinf(way > 0 ? flat->bounds[unknown].high : flat->bounds[unknown].low);
    for (const tw_flat_function *each = flat->functions + 1; each < flat->functions + flat->function_count;
         each++) {
        const tw_interval change = tw_interval_scale(way, self->survey.ranges[tw_slope_node(each, unknown)]);
        is_free &=
            (change.high <= 0 || isinf(each->limits.high)) && (change.low >= 0 || isinf(each->limits.low));
    }
    return is_free;
}

static bool prove_steady_slope(tw_analyst *self) {
    tw_survey_box(&self->survey, self->domain, TW_SLOPES);
    if (!tw_is_smooth_where_defined(&self->survey, &self->flat->stages[TW_VALUES])) {
        return false;
    }
    for (int64_t j = 0; j < self->size; j++) {
        const tw_node_id slope = tw_slope_node(self->flat->functions, j);
        const tw_interval range = self->survey.ranges[slope];
        if (self->survey.nonzero[slope] && (range.high <= 0 || is_free_to_move(self, j, -1)) &&
            (range.low >= 0 || is_free_to_move(self, j, 1))) {
            tw_conclude(&self->analysis->minimum_exists, TW_NO,
                        "its slope in %s is never 0, so from any point it can go lower",
                        tw_name_of(self, j).text);
            return true;
        }
    }
    return false;
}

static bool is_strictly_within(tw_interval range, tw_interval limits) {
    return (isinf(limits.low) || range.low > limits.low) && (isinf(limits.high) || range.high < limits.high);
}

/* Then a minimum in the region would have to be a critical point. */
static bool is_high_or_free(tw_analyst *self) {
    const tw_survey *survey = &self->survey;
    const tw_flat *flat = self->flat;
    if (tw_is_barred(survey) || tw_objective_range(survey).low > self->level) {
        return true;
    }
    bool is_free = tw_is_smooth_where_defined(survey, &flat->stages[TW_VALUES]);
    for (int64_t j = 0; j < self->size; j++) {
        is_free &=
            tw_is_fixed(flat, j) || is_strictly_within(survey->ranges[TW_FIRST_UNKNOWN + j], flat->bounds[j]);
    }
    for (const tw_flat_function *each = flat->functions + 1; each < flat->functions + flat->function_count;
         each++) {
        is_free &= tw_is_equality(each) || is_strictly_within(survey->ranges[each->value], each->limits);
    }
    return is_free;
}

/* The critical points that may be global minima. */
typedef struct shortlist {
    bool exhaustive; /* no other point can be one */
    int64_t count;
    const tw_found *first;
    double least; /* of their values */
} shortlist;

/* `ceiling` is not below the infimum. */
static shortlist shortlist_of(tw_analyst *self, double ceiling) {
    shortlist list = {.least = INFINITY};
    list.exhaustive = self->analysis->complete.verdict == TW_YES &&
                      tw_prove_everywhere(self, self->feasible, (tw_goal){TW_VALUES, is_high_or_free});
    for (const tw_found *each = self->found; each < self->found + self->found_count; each++) {
        if (each->objective.low <= ceiling && each->kind != TW_POINT_SADDLE &&
            each->kind != TW_POINT_MAXIMUM) {
            list.first = list.count++ ? list.first : each;
            list.least = tw_lesser(list.least, each->objective.low);
        }
    }
    return list;
}

static void look_for_no_minimum(tw_analyst *self, double limit, const tw_phrase *approach) {
    tw_claim *exists = &self->analysis->minimum_exists;
    if (self->dense && prove_steady_slope(self)) {
        return;
    }
    tw_allow(self, TW_BRIEF_WORK);
    if (limit < INFINITY && !tw_narrow_box(&self->survey, tw_new_box(self, self->feasible),
                                           (tw_demands){.feasible = true, .level = limit})) {
        tw_conclude(exists, TW_NO, "it tends to %.7g along %s as t grows, but is above that everywhere",
                    limit + 0.0, approach->text);
        return;
    }
    const shortlist list = shortlist_of(self, tw_lesser(limit, self->level));
    if (list.exhaustive && list.count == 0) {
        tw_conclude(exists, TW_NO, "a minimum would be a critical point, and %s",
                    self->found_count ? "each of those has lower points elsewhere" : "there is none");
    } else {
        tw_conclude(exists, TW_UNPROVEN, "%s",
                    self->level < INFINITY
                        ? "it was proven neither to reach a least value nor to keep falling"
                        : "no point was proven feasible");
    }
}

/* Whether the best level is proven to be the least value. */
static bool is_level_least(tw_analyst *self, shortlist list) {
    const tw_found *minimum = tw_convex_minimum(self);
    tw_survey_box(&self->survey, self->feasible, TW_VALUES);
    return tw_objective_range(&self->survey).low >= self->level ||
           (minimum && minimum->objective.low >= self->level) ||
           (list.exhaustive && list.least >= self->level);
}

static void judge_uniqueness(tw_analyst *self) {
    tw_claim *unique = &self->analysis->minimum_unique;
    if (self->analysis->strictly && self->convex_constraints) {
        tw_conclude(unique, TW_YES, "a strictly convex function has at most one minimum on a convex set");
        return;
    }
    const tw_found *minimum = tw_convex_minimum(self);
    const shortlist list = shortlist_of(self, self->level);
    tw_interval *box = tw_new_box(self, self->feasible);
    const int64_t periodic = tw_fold_periods(self, box);
    tw_allow(self, TW_BRIEF_WORK);
    if (periodic >= 0) {
        tw_conclude(unique, TW_NO, "the problem repeats itself as %s goes on",
                    tw_name_of(self, periodic).text);
    } else if (minimum && minimum->kind == TW_POINT_MINIMUM) {
        tw_conclude(unique, TW_YES,
                    "the minima of a convex problem are a convex set, and this one is isolated");
    } else if (list.exhaustive && list.count == 1) {
        tw_conclude(unique, TW_YES, "a minimum must be a critical point here, and the lowest is (%s)",
                    tw_point_text(self, list.first->z).text);
    } else if (self->tied && is_level_least(self, list)) {
        tw_conclude(unique, TW_NO, "its least value is %.7g, at (%s) and elsewhere", self->level + 0.0,
                    tw_point_text(self, self->best).text);
    } else if (tw_narrow_box(&self->survey, box, (tw_demands){.feasible = true, .level = self->level}) &&
               tw_is_point(self, box)) {
        tw_conclude(unique, TW_YES, "every point but (%s) is higher", tw_point_text(self, box).text);
    } else {
        tw_conclude(unique, TW_UNPROVEN, "%s",
                    list.exhaustive ? "the lowest critical points have the same value to within rounding"
                                    : "not all the places where it could lie are known");
    }
}

void tw_judge_minimum(tw_analyst *self) {
    tw_analysis *analysis = self->analysis;
    tw_prove_minimum(self);
    tw_phrase approach = {""};
    const double limit = tw_follow_paths(self, &approach);
    if (analysis->minimum_exists.verdict == TW_UNPROVEN) {
        look_for_no_minimum(self, limit, &approach);
    }
    if (analysis->minimum_exists.verdict == TW_YES) {
        judge_uniqueness(self);
    } else {
        const bool none = analysis->minimum_exists.verdict == TW_NO;
        tw_conclude(&analysis->minimum_unique, none ? TW_MOOT : TW_UNPROVEN, "there %s no minimum",
                    none ? "is" : "may be");
    }
}
