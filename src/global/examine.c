#include "global/examine.h"

#include "linalg/vectors.h"

enum {
    MOST_PASSES = 4,
    FEW_COLUMNS = 64,
    CUT_WORK = 300 /* for each column of the linear program */
};

static const double WORTH_A_PASS = 0.25; /* the mean share of their widths that the sides must have lost */

void tw_examiner_open(tw_examiner *examiner, const tw_part *part, const tw_lifting *lifting,
                      const tw_incumbent *incumbent, tw_workspace *memory) {
    const tw_flat *flat = part->flat;
    *examiner = (tw_examiner){.part = part, .incumbent = incumbent};
    examiner->ranges = tw_take_items(memory, flat->graph.count, sizeof(tw_interval));
    examiner->narrowed = tw_take_items(memory, flat->graph.count, sizeof(tw_interval));
    examiner->at_point = tw_take_items(memory, flat->graph.count, sizeof(tw_interval));
    examiner->before = tw_take_items(memory, flat->size, sizeof(tw_interval));
    examiner->point = tw_take_items(memory, flat->size, sizeof(tw_interval));
    examiner->held = tw_take_items(memory, flat->size, sizeof(bool));
    examiner->first_ranges = tw_take_items(memory, flat->graph.count, sizeof(tw_interval));
    examiner->relaxed_values = tw_take(memory, flat->graph.count);
    examiner->envelopes = tw_take_items(memory, flat->graph.count, sizeof(tw_envelope));
    examiner->blame = tw_take(memory, flat->graph.count);
    examiner->multipliers = tw_take(memory, flat->function_count);
    examiner->scores = tw_take(memory, flat->size);
    tw_relaxation_open(&examiner->relaxation, lifting, memory);
    tw_taylor_open(&examiner->taylor, flat->size, part->has_curvatures, memory);
    if (!memory->failed) {
        tw_enclose(flat, flat->bounds, TW_VALUES, examiner->first_ranges);
    }
}

static void enclose_stage(tw_examiner *self, tw_derivative_order stage, const tw_interval *sides,
                          tw_interval *ranges) {
    const tw_flat *flat = self->part->flat;
    tw_enclose_nodes(flat, &flat->stages[stage], sides, ranges);
    self->work += TW_NODE_WORK * (double)flat->stages[stage].count;
}

tw_interval tw_enclose_at(tw_examiner *examiner, const double *x, tw_derivative_order order) {
    const tw_flat *flat = examiner->part->flat;
    for (int64_t j = 0; j < flat->size; j++) {
        examiner->point[j] = tw_exactly(x[j]);
    }
    for (tw_derivative_order stage = TW_VALUES; stage <= order; stage++) {
        enclose_stage(examiner, stage, examiner->point, examiner->at_point);
    }
    return examiner->at_point[flat->functions[0].value];
}

static void move_inside(int64_t size, const tw_interval *sides, double *x) {
    for (int64_t j = 0; j < size; j++) {
        x[j] = isfinite(x[j]) ? tw_nearest(sides[j], x[j]) : tw_middle(sides[j]);
    }
}

/* A large program pays only where the expansion is blind: to constraints, and to kinks. */
static bool wants_relaxation(const tw_examiner *self, tw_regularity regularity) {
    const tw_flat *flat = self->part->flat;
    bool wanted =
        regularity < TW_SMOOTH || !self->part->has_curvatures || self->relaxation.simplex.size <= FEW_COLUMNS;
    for (int64_t j = 0; j < flat->size; j++) {
        wanted |= self->held[j];
    }
    return wanted && tw_can_relax(&self->relaxation, self->narrowed);
}

static bool bound_by_relaxation(tw_examiner *self, tw_box *box, double *x) {
    tw_relaxation *relaxation = &self->relaxation;
    relaxation->simplex.work = 0;
    box->bound = fmax(box->bound, tw_relax(relaxation, self->narrowed, self->incumbent->cutoff));
    self->work += relaxation->simplex.work + CUT_WORK * (double)relaxation->simplex.size;
    tw_relaxed_solution(relaxation, x, self->multipliers);
    for (int64_t j = 0; j < self->part->flat->size; j++) {
        box->sides[j] = tw_intersect(box->sides[j], self->narrowed[TW_FIRST_UNKNOWN + j]);
        if (tw_is_empty(box->sides[j])) {
            return false;
        }
    }
    return box->bound < self->incumbent->cutoff;
}

static bool is_near_incumbent(const tw_examiner *self, const tw_interval *sides) {
    bool near = self->incumbent->value < INFINITY;
    for (int64_t j = 0; j < self->part->flat->size && near; j++) {
        const double x = self->incumbent->x[j];
        near = fabs(x - tw_nearest(sides[j], x)) <= (sides[j].high - sides[j].low) / 2;
    }
    return near;
}

/* Near the incumbent, its own point and multipliers make the bound exact. */
static void expand_about_centre(tw_examiner *self, const tw_interval *sides) {
    const tw_flat *flat = self->part->flat;
    const bool near = is_near_incumbent(self, sides);
    for (int64_t j = 0; j < flat->size; j++) {
        self->taylor.centre[j] = near ? tw_nearest(sides[j], self->incumbent->x[j]) : tw_middle(sides[j]);
    }
    for (int64_t i = 1; i < flat->function_count; i++) {
        const double multiplier = near ? self->incumbent->multipliers[i] : self->multipliers[i];
        self->multipliers[i] = tw_may_be_active(&flat->functions[i], self->ranges) ? multiplier : 0;
    }
    tw_enclose_at(self, self->taylor.centre, TW_SLOPES);
    tw_expand(&self->taylor, flat, self->multipliers, self->at_point, self->ranges);
}

static bool bound_by_expansion(tw_examiner *self, tw_box *box, double *x) {
    const int64_t size = self->part->flat->size;
    enclose_stage(self, TW_CURVATURES, box->sides, self->ranges);
    expand_about_centre(self, box->sides);
    box->bound = fmax(box->bound, tw_taylor_bound(&self->taylor, box->sides));
    self->work += (double)(size * (800 + size * (160 + size))) / 4;
    for (int64_t j = 0; j < size && !self->relaxed; j++) {
        x[j] = self->taylor.centre[j] + self->taylor.d[j];
    }
    return box->bound < self->incumbent->cutoff && tw_keep_stationary(self, box->sides);
}

/* The Lagrangian of a convex problem lies above its tangent plane at the incumbent, whatever the box. */
static double bound_by_convexity(tw_examiner *self, const tw_interval *sides) {
    const tw_flat *flat = self->part->flat;
    if (!self->part->convex || self->incumbent->value == INFINITY) {
        return -INFINITY;
    }
    tw_copy(flat->size, self->incumbent->x, self->taylor.centre);
    tw_enclose_at(self, self->taylor.centre, TW_SLOPES);
    tw_expand(&self->taylor, flat, self->incumbent->multipliers, self->at_point, NULL);
    const bool sloped = tw_regularity_on(flat, &flat->stages[TW_VALUES], self->at_point) >= TW_LIPSCHITZ;
    return sloped ? tw_tangent_bound(&self->taylor, sides) : -INFINITY;
}

static bool make_pass(tw_examiner *self, tw_box *box, double *x) {
    const tw_flat *flat = self->part->flat;
    if (!tw_propagate(self, box->sides)) {
        return false;
    }
    box->bound = fmax(box->bound, self->narrowed[flat->functions[0].value].low);
    box->bound = fmax(box->bound, tw_bound_by_growth(flat, self->ranges, self->envelopes));
    box->bound = fmax(box->bound, bound_by_convexity(self, box->sides));
    enclose_stage(self, TW_SLOPES, box->sides, self->ranges);
    const tw_regularity regularity = tw_regularity_on(flat, &flat->stages[TW_VALUES], self->ranges);
    if (box->bound >= self->incumbent->cutoff || !tw_follow_slopes(self, box->sides, regularity)) {
        return false;
    }
    for (int64_t j = 0; j < flat->size; j++) {
        x[j] = tw_middle(box->sides[j]);
        self->narrowed[TW_FIRST_UNKNOWN + j] = box->sides[j];
    }
    tw_zero(flat->function_count, self->multipliers);
    self->relaxed = wants_relaxation(self, regularity);
    if (self->relaxed && !bound_by_relaxation(self, box, x)) {
        return false;
    }
    return regularity < TW_SMOOTH || !self->part->has_curvatures || bound_by_expansion(self, box, x);
}

static bool has_shrunk(const tw_examiner *self, const tw_interval *sides) {
    double lost = 0, count = 0;
    for (int64_t j = 0; j < self->part->flat->size; j++) {
        const tw_interval before = self->before[j];
        const double was = before.high - before.low, is = sides[j].high - sides[j].low;
        if (isinf(before.low) != isinf(sides[j].low) || isinf(before.high) != isinf(sides[j].high)) {
            return true;
        }
        lost += is < was ? 1 - is / was : 0;
        count += was > 0;
    }
    return lost > WORTH_A_PASS * count;
}

static double sample(tw_examiner *self, const double *x) {
    const tw_flat *flat = self->part->flat;
    const tw_interval value = tw_enclose_at(self, x, TW_VALUES);
    bool feasible = tw_regularity_on(flat, &flat->stages[TW_VALUES], self->at_point) > TW_PARTIAL;
    for (int64_t i = 1; i < flat->function_count; i++) {
        feasible &= tw_is_within(self->at_point[flat->functions[i].value], flat->functions[i].limits);
    }
    return feasible ? value.high : INFINITY;
}

void tw_examine(tw_examiner *examiner, tw_box *box, double *x) {
    const int64_t size = examiner->part->flat->size;
    box->sample = INFINITY;
    for (int pass = 0; pass == 0 || (pass < MOST_PASSES && has_shrunk(examiner, box->sides)); pass++) {
        memcpy(examiner->before, box->sides, (size_t)size * sizeof *box->sides);
        if (!make_pass(examiner, box, x)) {
            box->bound = INFINITY;
            return;
        }
    }
    move_inside(size, box->sides, x);
    box->sample = sample(examiner, x);
    box->split = tw_choose_split(examiner, box->sides);
}
