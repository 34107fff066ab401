/* Where to cut a box. */
#include "global/examine.h"

#include "linalg/vectors.h"

static const double FARTHEST = 1e30; /* a side without end is followed this far */
static const double NARROWEST = 1e-100;
static const double IDLE_SHARE = 0.05; /* the weight of a constraint that the relaxation's solution meets */
static const double BLAME_WEIGHT = 10; /* of the linear program's verdict, against the smears' */
static const double WIDE_RATIO = 1e4;  /* a side that spans such a factor is cut by its logarithm */

/* For a side whose far end is `high`. */
static double outward_point(double low, double high) {
    const double near = fmax(1, fabs(low));
    if (high - low <= WIDE_RATIO * near) {
        return low / 2 + high / 2;
    }
    return isinf(high) ? low + 4 * near : low + sqrt(near) * sqrt(high - low);
}

double tw_split_point(tw_interval side) {
    if (side.high - side.low < NARROWEST || (!tw_is_bounded(side) && fabs(tw_nearest(side, 0)) > FARTHEST)) {
        return side.low;
    }
    if (side.low < -WIDE_RATIO && side.high > WIDE_RATIO) {
        return 0;
    }
    return side.high >= -side.low ? outward_point(side.low, side.high)
                                  : -outward_point(-side.high, -side.low);
}

static bool can_split(tw_interval side) {
    const double point = tw_split_point(side);
    return side.low < point && point < side.high;
}

/* How much an unknown adds to the doubt about a function. A linear program has no doubt about a constant
 * slope. */
static double smear(const tw_examiner *self, const tw_flat_derivative *slope, const tw_interval *sides) {
    const tw_interval range = self->ranges[slope->node];
    const double rate = self->relaxed ? range.high - range.low : tw_magnitude(range);
    if (rate == 0 || !tw_holds(TW_FROM_ZERO, rate) || !can_split(sides[slope->by])) {
        return 0;
    }
    return rate * (sides[slope->by].high - sides[slope->by].low);
}

/* A function shares out its weight in proportion to the smears, or to the widths where those are infinite. */
static void add_scores(const tw_examiner *self, const tw_flat_function *function, const tw_interval *sides,
                       double weight) {
    double total = 0;
    for (int64_t k = 0; k < function->slope_count; k++) {
        total += smear(self, &function->slopes[k], sides);
    }
    for (int64_t k = 0; k < function->slope_count && total > 0; k++) {
        const int64_t j = function->slopes[k].by;
        const double own = smear(self, &function->slopes[k], sides), width = sides[j].high - sides[j].low;
        if (isfinite(total)) {
            self->scores[j] += weight * own / total;
        } else if (isinf(own)) { /* of sides without end, the one that has gone least far */
            self->scores[j] += weight * (isfinite(width) ? width / (1 + width)
                                                         : 1 + 1 / (1 + fabs(tw_nearest(sides[j], 0))));
        }
    }
}

/* Each node's share of the gap: its price in the linear program, times the error of its column there. */
static void blame_columns(const tw_examiner *self) {
    const tw_flat *flat = self->part->flat;
    const tw_node_list *nodes = &flat->stages[TW_VALUES];
    tw_relaxed_nodes(&self->relaxation, self->relaxed_values, self->blame);
    for (int64_t k = 0; k < nodes->count; k++) {
        const tw_node_id id = nodes->ids[k];
        const tw_node *node = &flat->graph.nodes[id];
        const double *values = self->relaxed_values;
        const double error = tw_is_operator(node->op)
                                 ? tw_operate(node->op, values[node->a], values[node->b], 0) - values[id]
                                 : 0;
        self->blame[id] *= isfinite(error) ? fabs(error) : 0;
    }
}

/* The terms of a sum are blamed by their widths, and factors by what is left of the widths that they began
 * with. */
static double guilt(const tw_examiner *self, tw_op op, tw_node_id argument) {
    const double width = tw_width(self->narrowed[argument]);
    const double first = tw_width(self->first_ranges[argument]);
    if (width == 0 || (op != TW_MULTIPLY && op != TW_DIVIDE)) {
        return width;
    }
    return width / (isfinite(first) ? first : 1 + tw_magnitude(self->narrowed[argument]));
}

/* Passes the blame down to the unknowns, and adds it to their scores. */
static void add_blame(const tw_examiner *self) {
    const tw_flat *flat = self->part->flat;
    const tw_node_list *nodes = &flat->stages[TW_VALUES];
    double *blame = self->blame;
    blame_columns(self);
    for (int64_t k = nodes->count - 1; k >= 0; k--) {
        const tw_node_id id = nodes->ids[k];
        const tw_node *node = &flat->graph.nodes[id];
        if (tw_is_operator(node->op) && blame[id] > 0) {
            const double a = guilt(self, node->op, node->a), b = guilt(self, node->op, node->b);
            blame[node->a] += a > 0 ? blame[id] * a / (a + b) : 0;
            blame[node->b] += b > 0 ? blame[id] * b / (a + b) : 0;
        }
    }
    const double total = tw_sum(flat->size, blame + TW_FIRST_UNKNOWN);
    if (total > 0 && total < INFINITY) {
        tw_add_multiple(flat->size, BLAME_WEIGHT * tw_greater(tw_sum(flat->size, self->scores), 1) / total,
                        blame + TW_FIRST_UNKNOWN, self->scores);
    }
}

int64_t tw_choose_split(tw_examiner *examiner, const tw_interval *sides) {
    const tw_flat *flat = examiner->part->flat;
    double *scores = examiner->scores;
    tw_zero(flat->size, scores);
    for (int64_t i = 0; i < flat->function_count; i++) {
        if (i == 0 || tw_may_be_active(&flat->functions[i], examiner->ranges)) {
            const bool idle =
                i > 0 && examiner->relaxed &&
                tw_is_within(examiner->at_point[flat->functions[i].value], flat->functions[i].limits);
            add_scores(examiner, &flat->functions[i], sides, idle ? IDLE_SHARE : 1);
        }
    }
    if (examiner->relaxed) {
        add_blame(examiner);
    }
    int64_t best = -1;
    for (int64_t j = 0; j < flat->size; j++) {
        const bool better = best < 0 || scores[j] > scores[best] ||
                            (scores[j] == scores[best] && tw_width(sides[j]) > tw_width(sides[best]));
        best = better && can_split(sides[j]) ? j : best;
    }
    return best;
}
