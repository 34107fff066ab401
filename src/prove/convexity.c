/* Whether the objective is convex, and strictly so: by the rules, and then by its Hessian. */
#include "base/sentence.h"
#include "prove/analyst.h"
#include "prove/shape.h"

enum {
    SAMPLES = 40
};

/* Far out, row i and column i are divided by the root of the power of s that their diagonal entry grows by.
 */
static void scale_hessian(tw_analyst *self) {
    const tw_survey *survey = &self->survey;
    const tw_flat_function *objective = tw_objective_of(self);
    double *orders = self->system.spectrum.values;
    memset(orders, 0, (size_t)self->size * sizeof *orders);
    for (int64_t k = 0; k < objective->curvature_count; k++) {
        const tw_flat_derivative each = objective->curvatures[k];
        if (each.by == each.and_by) {
            orders[each.by] = tw_band_of(&survey->envelopes[each.node], survey->ranges[each.node]).low.order;
        }
    }
    for (int64_t k = 0; k < objective->curvature_count; k++) {
        const tw_flat_derivative each = objective->curvatures[k];
        const double order = (orders[each.by] + orders[each.and_by]) / 2;
        tw_interval *entry = &self->system.matrix[tw_packed(each.by, each.and_by)];
        if (order != 0 && !tw_is_zero(*entry) && !tw_is_empty(*entry) && !tw_is_fixed(self->flat, each.by)) {
            *entry = tw_scaled_range(&survey->envelopes[each.node], order);
        }
    }
}

static tw_definiteness hessian_definiteness(tw_analyst *self) {
    if (tw_is_empty(tw_objective_range(&self->survey))) {
        return TW_DEFINITE;
    }
    tw_gather_hessian(&self->system);
    if (self->survey.unbounded) {
        scale_hessian(self);
    }
    self->survey.work_left -= self->size * self->size * tw_min(self->size, 16);
    return tw_definiteness_of(self->size, self->system.matrix, self->system.work[0]);
}

static bool is_definite(tw_analyst *self) {
    return hessian_definiteness(self) == TW_DEFINITE;
}

static bool is_semidefinite(tw_analyst *self) {
    return hessian_definiteness(self) >= TW_SEMIDEFINITE;
}

/* Whether the objective is smooth around some point, where the goal also holds. */
static bool has_smooth_point(tw_analyst *self, bool (*holds)(tw_analyst *)) {
    tw_interval *point = tw_new_box(self, NULL);
    for (int64_t k = 0; k < SAMPLES; k++) {
        tw_sample(self, self->domain, 3 * k, point);
        tw_survey_box(&self->survey, point, TW_CURVATURES);
        if (tw_manner_of(&self->survey, &tw_objective_of(self)->nodes) == TW_DIFFERENTIABLE && holds(self)) {
            return true;
        }
    }
    return false;
}

static bool keeps_one_side(const tw_shape *shape) {
    return (shape->range.low >= 0 && shape->curvature & TW_CONCAVE) ||
           (shape->range.high <= 0 && shape->curvature & TW_CONVEX);
}

/* Whether a node is continuous on a convex set, and analytic inside it. The survey is of the open box. */
static bool is_tame(const tw_analyst *self, const tw_shape *shapes, tw_node_id id) {
    const tw_graph *graph = &self->flat->graph;
    const tw_node *node = &graph->nodes[id];
    if (node->op == TW_ATAN2 || (node->op == TW_POWER && !tw_is_constant(graph, node->b))) {
        return tw_regularity_of(node->op, shapes[node->a].range, shapes[node->b].range) == TW_SMOOTH;
    }
    if (tw_manner_of_node(&self->survey, id) == TW_DIFFERENTIABLE) {
        return true;
    }
    switch (node->op) {
    case TW_POWER:
    case TW_WHOLE_POWER:
        return fmod(shapes[node->b].range.low, 1) == 0 ? keeps_one_side(&shapes[node->a])
                                                       : shapes[node->a].curvature & TW_CONCAVE;
    case TW_SQRT:
    case TW_LOG:
    case TW_LOG1P:
    case TW_LOG10:
        return shapes[node->a].curvature & TW_CONCAVE;
    case TW_DIVIDE:
        return keeps_one_side(&shapes[node->b]);
    default:
        return (node->op == TW_ASIN || node->op == TW_ACOS) && shapes[node->a].curvature == TW_AFFINE;
    }
}

/* Only then does the Hessian decide. */
static bool has_tame_domain(tw_analyst *self, const tw_shape *shapes) {
    const tw_node_list *nodes = &tw_objective_of(self)->nodes;
    tw_survey_region(&self->survey, (tw_region){.box = self->domain, .interior = true}, TW_VALUES);
    for (int64_t k = 0; k < nodes->count; k++) {
        if (!is_tame(self, shapes, nodes->ids[k])) {
            return false;
        }
    }
    return has_smooth_point(self, is_semidefinite);
}

static bool is_separable(const tw_flat_function *function) {
    bool separable = true;
    for (int64_t k = 0; k < function->curvature_count; k++) {
        separable &= function->curvatures[k].by == function->curvatures[k].and_by;
    }
    return separable;
}

/* For an objective that is convex on its bounds. */
static bool is_convex_and_analytic_everywhere(tw_analyst *self) {
    tw_interval *space = tw_new_box(self, self->domain);
    for (int64_t j = 0; j < self->size; j++) {
        space[j] = tw_is_fixed(self->flat, j) ? space[j] : TW_REALS;
    }
    tw_survey_box(&self->survey, space, TW_VALUES);
    return tw_manner_of(&self->survey, &tw_objective_of(self)->nodes) == TW_DIFFERENTIABLE &&
           (tw_box_is_within(self, space, self->domain) ||
            tw_flat_shapes(self->problem, self->flat, space, &self->arena)[tw_objective_of(self)->value]
                    .curvature &
                TW_CONVEX);
}

/* An analytic function that is straight on a segment is straight on the whole line. If it is convex
 * everywhere, it is then straight on all parallel lines, and its Hessian is nowhere definite. For a sum of
 * functions of one unknown each, the same argument needs only its own domain. */
static bool cannot_be_straight(tw_analyst *self) {
    return has_smooth_point(self, is_definite) &&
           (is_separable(tw_objective_of(self)) || is_convex_and_analytic_everywhere(self));
}

static bool is_strict_in_all(const tw_analyst *self, uint64_t strict) {
    for (int64_t j = 0; j < self->size; j++) {
        if (!(strict & tw_bit_of(j)) && !tw_is_fixed(self->flat, j)) {
            return false;
        }
    }
    return true;
}

static void conclude_by_rules(tw_analyst *self, const tw_shape *shape) {
    tw_analysis *analysis = self->analysis;
    const int degree = self->flat->graph.nodes[tw_objective_of(self)->value].degree;
    analysis->strictly = is_strict_in_all(self, shape->strict);
    if (degree <= 2) {
        tw_conclude(&analysis->convex, TW_YES, "%s",
                    degree < 2 ? "it is linear"
                               : "it is quadratic, and its Hessian has no negative eigenvalue");
    } else {
        tw_conclude(&analysis->convex, TW_YES,
                    "it is built from known functions by steps that keep convexity, such as adding convex "
                    "functions, or applying one to a linear function");
    }
    if (analysis->strictly) {
        TW_SAY(&analysis->convex,
               degree == 2 ? ", nor a zero one" : "; each unknown is in a strictly convex term");
    }
}

/* Also looks for a witness where the proof breaks down. */
static bool prove_semidefinite_by_pieces(tw_analyst *self) {
    const bool proven = tw_prove_everywhere(self, self->domain, (tw_goal){TW_CURVATURES, is_semidefinite});
    if (!proven && self->has_culprit) {
        tw_find_witness_near(self, self->culprit);
    }
    return proven;
}

/* No box around a point where the Hessian vanishes will do, but rays into that point may. */
static bool prove_semidefinite(tw_analyst *self) {
    if (prove_semidefinite_by_pieces(self)) {
        return true;
    }
    if (self->analysis->convex.verdict == TW_NO || self->leftovers.count == 0) {
        return false;
    }
    tw_interval *point = tw_new_box(self, NULL);
    for (int64_t j = 0; j < self->size; j++) {
        const double rounded = round(tw_middle(self->leftovers.sides[j]) * 4) / 4;
        point[j] = tw_exactly(tw_nearest(self->domain[j], isfinite(rounded) ? rounded : 0));
    }
    self->hole = tw_prove_around(self, point, (tw_goal){TW_CURVATURES, is_semidefinite});
    const bool proven = self->hole && prove_semidefinite_by_pieces(self);
    self->hole = NULL;
    return proven;
}

static void judge_by_hessian(tw_analyst *self) {
    tw_analysis *analysis = self->analysis;
    const bool known = analysis->convex.verdict == TW_YES;
    const char *const method = "its Hessian is positive %s all over its domain, by interval arithmetic";
    if ((!known || has_smooth_point(self, is_definite)) &&
        tw_prove_everywhere(self, self->domain, (tw_goal){TW_CURVATURES, is_definite})) {
        analysis->strictly = true;
        tw_conclude(&analysis->convex, TW_YES, method, "definite");
        return;
    }
    if (!known && prove_semidefinite(self)) {
        tw_conclude(&analysis->convex, TW_YES, method, "semidefinite");
    }
    if (analysis->convex.verdict == TW_YES && cannot_be_straight(self)) {
        analysis->strictly = true;
        TW_SAY(&analysis->convex,
               "; it is analytic and its Hessian is definite somewhere, so it has no straight piece");
    }
}

void tw_judge_convexity(tw_analyst *self) {
    tw_analysis *analysis = self->analysis;
    const tw_shape *shapes = tw_flat_shapes(self->problem, self->flat, self->domain, &self->arena);
    const tw_shape *shape = &shapes[tw_objective_of(self)->value];
    self->convex_constraints = tw_has_convex_constraints(self->flat, shapes);
    tw_conclude(
        &analysis->convex, TW_UNPROVEN,
        "no rule or bound on its Hessian proves it, and no chord was found that passes below the graph");
    if (shape->curvature & TW_CONVEX) {
        conclude_by_rules(self, shape);
    } else if (tw_find_witness(self)) {
        return;
    }
    if (!self->dense || analysis->strictly) {
        return;
    }
    if (has_tame_domain(self, shapes)) {
        judge_by_hessian(self);
    } else if (analysis->convex.verdict == TW_UNPROVEN) {
        prove_semidefinite_by_pieces(self); /* only for the witness */
    }
}
