/* Taking from a box the points that cannot be global minima. */
#include "global/examine.h"

static bool is_same(tw_interval a, tw_interval b) {
    return a.low == b.low && a.high == b.high;
}

/* Ranges go up the graph, meet the limits, and come down again (HC4, of Benhamou and others, 1999). */
bool tw_propagate(tw_examiner *examiner, tw_interval *sides) {
    const tw_flat *flat = examiner->part->flat;
    const tw_node_list *nodes = &flat->stages[TW_VALUES];
    tw_interval *ranges = examiner->ranges, *narrowed = examiner->narrowed;
    tw_enclose(flat, sides, TW_VALUES, ranges);
    examiner->work += 3.0 * TW_NODE_WORK * (double)nodes->count;
    for (int64_t k = 0; k < nodes->count; k++) {
        narrowed[nodes->ids[k]] = ranges[nodes->ids[k]];
    }
    for (int64_t i = 0; i < flat->function_count; i++) {
        const tw_flat_function *function = &flat->functions[i];
        const tw_interval limits =
            i ? function->limits : (tw_interval){-INFINITY, examiner->incumbent->cutoff};
        narrowed[function->value] = tw_intersect(narrowed[function->value], limits);
    }
    for (int64_t k = nodes->count - 1; k >= 0; k--) {
        const tw_node_id id = nodes->ids[k];
        const tw_node *node = &flat->graph.nodes[id];
        if (tw_is_empty(narrowed[id])) {
            return false;
        }
        if (tw_is_operator(node->op) &&
            (!is_same(narrowed[id], ranges[id]) ||
             tw_regularity_of(node->op, ranges[node->a], ranges[node->b]) == TW_PARTIAL)) {
            tw_interval_narrow(node->op, narrowed[id], &narrowed[node->a], &narrowed[node->b]);
        }
    }
    memcpy(sides, narrowed + TW_FIRST_UNKNOWN, (size_t)flat->size * sizeof *sides);
    return true;
}

static void find_held(const tw_examiner *self) {
    const tw_flat *flat = self->part->flat;
    memset(self->held, 0, (size_t)flat->size * sizeof *self->held);
    for (int64_t i = 1; i < flat->function_count; i++) {
        const tw_flat_function *function = &flat->functions[i];
        for (int64_t k = 0; k < function->slope_count && tw_may_be_active(function, self->ranges); k++) {
            self->held[function->slopes[k].by] = true;
        }
    }
}

/* A way down that never ends has no minimum on it, so only a bounded box may be dropped for having none. */
static bool all_bounded(const tw_examiner *self, const tw_interval *sides) {
    for (int64_t j = 0; j < self->part->flat->size; j++) {
        if (!tw_is_bounded(sides[j])) {
            return false;
        }
    }
    return true;
}

/* Where the objective is monotone, the lower face has all that matters. If it falls on smoothly beyond that
 * face, and the problem's bounds allow, the box has no minimum at all. */
bool tw_follow_slopes(tw_examiner *examiner, tw_interval *sides, tw_regularity regularity) {
    const tw_flat *flat = examiner->part->flat;
    const tw_flat_function *objective = flat->functions;
    const bool may_drop = regularity == TW_SMOOTH && all_bounded(examiner, sides);
    find_held(examiner);
    for (int64_t k = 0; k < objective->slope_count && regularity >= TW_LIPSCHITZ; k++) {
        const int64_t j = objective->slopes[k].by;
        const tw_interval slope = examiner->ranges[objective->slopes[k].node];
        const bool rises = slope.low >= 0;
        const double face = rises ? sides[j].low : sides[j].high;
        if (examiner->held[j] || !(rises || slope.high <= 0) || isinf(face)) {
            continue;
        }
        if (may_drop && !tw_holds(slope, 0) && face != (rises ? flat->bounds[j].low : flat->bounds[j].high)) {
            return false;
        }
        sides[j] = tw_exactly(face);
    }
    return true;
}

bool tw_keep_stationary(tw_examiner *examiner, tw_interval *sides) {
    const tw_flat *flat = examiner->part->flat;
    const bool bounded = all_bounded(examiner, sides);
    for (int64_t j = 0; j < flat->size && bounded; j++) {
        if (!examiner->held[j]) {
            const tw_interval on_bounds = tw_hull(tw_intersect(sides[j], tw_exactly(flat->bounds[j].low)),
                                                  tw_intersect(sides[j], tw_exactly(flat->bounds[j].high)));
            sides[j] = tw_hull(tw_stationary_side(&examiner->taylor, sides, j), on_bounds);
        }
        if (tw_is_empty(sides[j])) {
            return false;
        }
    }
    return true;
}
