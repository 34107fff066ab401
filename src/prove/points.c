/* Points to try, and the best that is proven feasible. */
#include "base/random.h"
#include "prove/analyst.h"

static const double CLEARANCE = 1e-6;

enum {
    SAMPLES = 400,
    PROJECTED_SAMPLES = 8,
    LOCAL_ITERATIONS = 200
};

void tw_sample(const tw_analyst *self, const tw_interval *box, int64_t k, tw_interval *point) {
    static const double STEPS[] = {1, 1, 0.5, 4, 0.0625, 1, 64, 0.25};
    const bool coarse = k < 64 || k % 3;
    for (int64_t j = 0; j < self->size; j++) {
        const tw_interval side = box[j];
        const double draw = k ? tw_random_signed((uint64_t)k, (uint64_t)j) : 0;
        const double offset = (coarse ? round(3.49 * draw) : 3.5 * draw) * STEPS[k < 24 ? 0 : k % 8];
        double x = offset;
        if (tw_is_bounded(side) && k > 0 && (k % 4 == 3 || !tw_holds(side, x))) {
            const double share = (coarse ? round(4.49 * draw) / 4 : draw) / 2 + 0.5;
            x = side.low * (1 - share) + side.high * share;
        } else if (!tw_holds(side, x)) {
            x = x < side.low ? side.low + fabs(offset) : side.high - fabs(offset);
        }
        point[j] = tw_exactly(tw_nearest(side, x) + 0.0);
    }
}

bool tw_offer_point(tw_analyst *self, const tw_interval *point, bool meets_equalities) {
    tw_survey_box(&self->survey, point, TW_VALUES);
    if (!tw_box_is_within(self, point, self->flat->bounds) ||
        !tw_is_feasible(&self->survey, !meets_equalities)) {
        return false;
    }
    const double level = tw_objective_range(&self->survey).high;
    if (level < self->level) {
        self->level = level;
        self->tied = false;
        tw_copy_box(self, point, self->best);
    } else if (level == self->level && level < INFINITY) {
        self->tied |= !tw_boxes_meet(self, point, self->best);
    }
    return true;
}

/* Offers the point, or failing that the nearest one that meets the equalities. It may be changed. */
static void offer_nearby(tw_analyst *self, tw_interval *point, double *anchor) {
    tw_lagrangian *system = &self->system;
    if (tw_offer_point(self, point, false) || !self->dense || system->equality_count == 0) {
        return;
    }
    for (int64_t j = 0; j < self->size; j++) {
        anchor[j] = point[j].low;
    }
    system->anchor = anchor;
    tw_seek_zero(system, point);
    const bool proven = tw_isolate_zero(system, point) == TW_ONE_ZERO;
    system->anchor = NULL;
    for (int64_t j = 0; j < self->size; j++) {
        point[j] = tw_is_fixed(self->flat, j) ? self->flat->bounds[j] : point[j];
    }
    if (proven) {
        tw_offer_point(self, point, true);
    }
}

typedef struct hunt {
    tw_interval *point;
    double *anchor;
} hunt;

static void offer_local_minimum(tw_analyst *self, const tw_problem *problem, const hunt *own) {
    const tw_minimize_options options = {
        .max_iterations = LOCAL_ITERATIONS, .skip_curvature = true, .threads = 1};
    tw_minimize_result result;
    const bool solved = tw_minimize(problem, &options, &result, NULL) == TW_OK && result.x;
    for (int64_t j = 0; j < self->size && solved; j++) {
        own->point[j] = tw_exactly(result.x[j]);
    }
    tw_minimize_result_free(&result);
    if (solved && tw_is_bounded_box(self, own->point)) {
        offer_nearby(self, own->point, own->anchor);
    }
}

/* Each limit, moved a little towards its partner. */
static const double *drawn_in(tw_analyst *self, int64_t count, const double *limits, const double *partners) {
    double *moved = tw_arena_take(&self->arena, count, sizeof *moved);
    for (int64_t i = 0; i < count; i++) {
        const double room = partners[i] - limits[i];
        const double step = tw_lesser(CLEARANCE * (1 + fabs(limits[i])), fabs(room) / 4);
        moved[i] = isinf(limits[i]) ? limits[i] : limits[i] + copysign(step, room);
    }
    return moved;
}

/* A solver ends on its limits, where rounding leaves no proof that it meets them. */
static tw_problem with_clearance(tw_analyst *self) {
    const tw_problem *given = self->problem;
    tw_problem problem = *given;
    problem.lower = drawn_in(self, given->size, given->lower, given->upper);
    problem.upper = drawn_in(self, given->size, given->upper, given->lower);
    problem.constraint_lower =
        drawn_in(self, given->constraint_count, given->constraint_lower, given->constraint_upper);
    problem.constraint_upper =
        drawn_in(self, given->constraint_count, given->constraint_upper, given->constraint_lower);
    return problem;
}

static tw_fate look_for_a_point(tw_analyst *self, tw_interval *box, void *context) {
    const hunt *own = context;
    if (!tw_narrow_box(&self->survey, box, (tw_demands){.feasible = true, .level = INFINITY})) {
        return TW_SETTLED;
    }
    tw_centre_of(self, box, own->point);
    offer_nearby(self, own->point, own->anchor);
    return self->level < INFINITY ? TW_HOPELESS : TW_TO_SPLIT;
}

bool tw_find_feasible_points(tw_analyst *self) {
    hunt own = {tw_new_box(self, NULL), tw_arena_take(&self->arena, self->size, sizeof(double))};
    tw_allow(self, TW_SOME_WORK);
    for (int64_t k = 0; k < SAMPLES && tw_may_go_on(self); k++) {
        tw_sample(self, self->feasible, k, own.point);
        tw_offer_point(self, own.point, false);
    }
    for (int64_t k = 0; k < PROJECTED_SAMPLES && self->level == INFINITY; k++) {
        tw_sample(self, self->feasible, k, own.point);
        offer_nearby(self, own.point, own.anchor);
    }
    if (self->dense) {
        offer_local_minimum(self, self->problem, &own);
    }
    if (self->dense && self->level == INFINITY) {
        const tw_problem inner = with_clearance(self);
        tw_allow(self, TW_MUCH_WORK);
        offer_local_minimum(self, &inner, &own);
    }
    if (self->level < INFINITY) {
        return true;
    }
    const bool bounded = tw_prove_bounded(self, self->feasible);
    tw_allow(self, TW_SOME_WORK);
    return !(tw_subdivide(self, tw_new_box(self, self->core), look_for_a_point, &own) && bounded);
}
