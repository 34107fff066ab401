/* All critical points: each piece of the box is shown to have none, or exactly one. */
#include "prove/analyst.h"

#include <stdlib.h>

static const double SEARCH_RADIUS = 16;  /* where growth does not bound the search */
static const double FARTHEST_LEAP = 1e4; /* Newton's method may leap to any of endlessly many points */
static const double NEARBY = 1e-9;       /* a point that is asked about stands for a critical one this near */

enum {
    SEEDS = 40,
    MOST_DEGENERATE = 10, /* of those that may be samples of a continuum */
    FEW_DEGENERATE = 2,
    MOST_POINTS = 10000
};

typedef struct search {
    tw_interval *z;
    const tw_interval *within; /* NULL, or where Newton's method must end */
    tw_node_id factor;         /* as from tw_common_factor */
    int degenerate;
    bool regular;   /* some zero was isolated, perhaps outside the limits */
    bool confused;  /* some zero could not be listed, or told from another */
    bool exhausted; /* the last search of a box ran out of work */
} search;

static tw_interval *kept(tw_analyst *self, const tw_interval *z) {
    return memcpy(tw_new_box(self, NULL), z, (size_t)self->system.size * sizeof *z);
}

static void record(tw_analyst *self, search *own, const tw_interval *proof) {
    tw_interval *z = own->z;
    for (int64_t j = 0; j < self->size; j++) {
        z[j] = tw_is_fixed(self->flat, j) ? self->flat->bounds[j] : z[j];
    }
    self->survey.work_left -= self->found_count / 8;
    for (const tw_found *old = self->found; old < self->found + self->found_count; old++) {
        if (tw_boxes_meet(self, z, old->z)) {
            own->confused |= !tw_box_is_within(self, z, old->proof) && !tw_box_is_within(self, old->z, proof);
            return;
        }
    }
    const bool feasible = tw_offer_point(self, z, true);
    if (tw_is_barred(&self->survey) || !tw_boxes_meet(self, z, self->flat->bounds)) {
        return;
    }
    own->confused |= self->found_count == MOST_POINTS;
    if (self->found_count < MOST_POINTS) {
        self->found = tw_arena_grow(&self->arena, self->found, &self->found_capacity, self->found_count + 1,
                                    sizeof *self->found);
        tw_found *added = &self->found[self->found_count++];
        *added = (tw_found){kept(self, z), kept(self, proof), tw_objective_range(&self->survey),
                            .feasible = feasible};
        added->kind = tw_classify(&self->system, z);
        own->degenerate += added->kind == TW_POINT_DEGENERATE;
    }
}

static tw_zeros isolate_and_record(tw_analyst *self, search *own) {
    const tw_zeros zeros = tw_isolate_zero(&self->system, own->z);
    if (zeros == TW_ONE_ZERO) {
        own->regular = true;
        tw_snap_to_zero(&self->system, own->z, self->system.proof);
        record(self, own, self->system.proof);
    }
    return zeros;
}

/* Runs Newton's method from a point, and proves what it can of where that ends. */
static void seek_from(tw_analyst *self, search *own, const tw_interval *box) {
    tw_lagrangian *system = &self->system;
    tw_centre_of(self, box, own->z);
    tw_seek_zero(system, own->z);
    if (own->within && !tw_boxes_meet(self, own->z, own->within)) {
        return;
    }
    const tw_interval *end = kept(self, own->z);
    if (isolate_and_record(self, own) != TW_ONE_ZERO && own->degenerate < MOST_DEGENERATE) {
        memcpy(own->z, end, (size_t)system->size * sizeof *end);
        if (tw_snap_to_zero(system, own->z, NULL)) {
            record(self, own, own->z);
        }
    }
}

static void seek_from_samples(tw_analyst *self, search *own) {
    tw_interval *point = tw_new_box(self, NULL);
    tw_allow(self, TW_MUCH_WORK / 2);
    if (self->level < INFINITY) {
        seek_from(self, own, self->best);
    }
    for (int64_t k = 0; k < SEEDS && !own->regular && tw_may_go_on(self); k++) {
        tw_sample(self, self->feasible, k, point);
        seek_from(self, own, point);
    }
}

static tw_demands demands_of(const tw_analyst *self) {
    return (tw_demands){.feasible = true, .stationary = self->system.equality_count == 0, .level = INFINITY};
}

static tw_fate examine(tw_analyst *self, tw_interval *box, void *context) {
    search *own = context;
    bool bounded = false;
    self->survey.unit = own->factor;
    bool possible = tw_narrow_box(&self->survey, box, demands_of(self));
    tw_copy_box(self, box, own->z);
    possible = possible && !tw_is_ruled_out(self, own->z, &bounded);
    self->survey.unit = TW_ONE;
    if (!possible) {
        return TW_SETTLED;
    }
    if (!bounded) {
        return TW_TO_SPLIT;
    }
    if (tw_is_point(self, box) && tw_snap_to_zero(&self->system, own->z, kept(self, own->z))) {
        record(self, own, own->z);
        return TW_SETTLED;
    }
    if (isolate_and_record(self, own) != TW_ZEROS_UNSETTLED) {
        return TW_SETTLED;
    }
    tw_copy_box(self, own->z, box);
    return TW_TO_SPLIT;
}

/* False if some pieces are left. Newton's method may still find points in those. */
static bool search_box(tw_analyst *self, search *own, const tw_interval *box, int64_t work) {
    tw_allow(self, work);
    const bool settled = tw_subdivide(self, box, examine, own);
    const int64_t count = self->leftovers.count, seeds = tw_min(SEEDS, count);
    own->within = tw_clipped(self, self->feasible, FARTHEST_LEAP);
    own->exhausted = !settled && !tw_may_go_on(self);
    tw_allow(self, TW_SOME_WORK);
    for (int64_t k = 0; k < seeds && tw_may_go_on(self); k++) {
        seek_from(self, own, self->leftovers.sides + k * count / seeds * self->size);
    }
    return settled;
}

static void search_space(tw_analyst *self, search *own) {
    tw_claim *complete = &self->analysis->complete;
    tw_interval *box = tw_new_box(self, self->feasible);
    tw_allow(self, TW_BRIEF_WORK);
    self->survey.unit = own->factor = tw_common_factor(self);
    const bool possible = tw_narrow_box(&self->survey, box, demands_of(self));
    const tw_goal none = {TW_SLOPES, tw_has_no_critical_point};
    if (possible) {
        tw_cut_off_slabs(self, box, none);
    }
    const bool closed_off = possible && tw_prove_far_out(self, box, none);
    self->survey.unit = TW_ONE;
    if (!possible) {
        tw_conclude(complete, TW_YES, "interval arithmetic shows that the equations have no solution");
        return;
    }
    const tw_interval *core =
        closed_off ? tw_new_box(self, self->core) : tw_clipped(self, box, SEARCH_RADIUS);
    /* The second try is for many isolated points. Where they form a curve, no effort would be enough. */
    bool settled = search_box(self, own, core, TW_SOME_WORK / 2);
    if (own->exhausted && closed_off && own->degenerate < FEW_DEGENERATE) {
        settled = search_box(self, own, core, TW_MUCH_WORK);
    }
    if (!settled || own->confused) {
        tw_conclude(
            complete, TW_UNPROVEN,
            "some places could not be settled, as happens at a kink, at a degenerate point, along a whole "
            "curve of critical points, and with many unknowns");
    } else if (!closed_off) {
        tw_conclude(complete, TW_UNPROVEN, "the list is complete for %s; give bounds to search elsewhere",
                    tw_box_text(self, core).text);
    } else {
        tw_conclude(complete, TW_YES,
                    "interval arithmetic proves each one, and rules out every other place%s",
                    tw_is_bounded_box(self, self->feasible) ? "" : ", however far out");
    }
    if (complete->verdict != TW_YES && self->found_count == 0) {
        seek_from_samples(self, own);
    }
}

static bool has_linear_equalities(const tw_analyst *self) {
    bool linear = true;
    for (int64_t i = 0; i < self->system.equality_count; i++) {
        linear &= self->flat->graph.nodes[self->system.equalities[i]->value].degree <= 1;
    }
    return linear;
}

static int by_objective(const void *a, const void *b) {
    const tw_found *first = a, *second = b;
    const double keys[] = {tw_middle(first->objective) - tw_middle(second->objective),
                           first->z[0].low - second->z[0].low};
    const double key = keys[0] != 0 ? keys[0] : keys[1];
    return (key > 0) - (key < 0);
}

void tw_find_critical_points(tw_analyst *self) {
    tw_analysis *analysis = self->analysis;
    search own = {.z = tw_new_box(self, NULL)};
    const bool quadratic = self->flat->graph.nodes[self->flat->functions[0].value].degree <= 2;
    const bool linear = has_linear_equalities(self);
    if (linear && (quadratic || analysis->convex.verdict == TW_YES)) {
        seek_from_samples(self, &own);
    }
    if (linear && quadratic && own.regular) {
        tw_conclude(&analysis->complete, TW_YES, "the equations are linear, and have exactly one solution");
    } else if (linear && analysis->strictly && self->found_count == 1 && self->found[0].feasible) {
        tw_conclude(&analysis->complete, TW_YES, "a strictly convex function has at most one");
    } else {
        search_space(self, &own);
    }
    if (self->found_count > 1) {
        qsort(self->found, (size_t)self->found_count, sizeof *self->found, by_objective);
    }
}

tw_point_kind tw_kind_at(tw_analyst *self, const tw_interval *point) {
    tw_lagrangian *system = &self->system;
    tw_interval *z = tw_new_box(self, point), *near = tw_new_box(self, NULL);
    for (int64_t i = 0; i < system->size; i++) {
        const double distance = NEARBY * fabs(z[i].low);
        near[i] = i < self->size ? (tw_interval){z[i].low - distance, z[i].low + distance} : TW_REALS;
    }
    tw_allow(self, TW_MUCH_WORK);
    tw_seek_zero(system, z);
    if (tw_snap_to_zero(system, z, near) ||
        (tw_isolate_zero(system, z) == TW_ONE_ZERO && tw_boxes_meet(self, z, near))) {
        return tw_classify(system, z);
    }
    bool bounded = false;
    tw_copy_box(self, point, z);
    if (tw_is_ruled_out(self, z, &bounded)) {
        return TW_POINT_NOT_CRITICAL;
    }
    return bounded && tw_assemble(system, z, TW_SLOPES) ? TW_POINT_DEGENERATE : TW_POINT_UNCHECKED;
}
