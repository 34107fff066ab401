#include "prove/shape.h"

#include "prove/quadratic.h"

static const tw_shape SHAPELESS = {.range = {-INFINITY, INFINITY}, .mean = NAN};

tw_multiple tw_multiple_of(const tw_graph *graph, const tw_shape *shapes, tw_node_id id) {
    const tw_node *node = &graph->nodes[id];
    if (node->op == TW_NEGATE || node->op == TW_LIFT) {
        return (tw_multiple){tw_exactly(node->op == TW_NEGATE ? -1 : 1), node->a};
    }
    if (node->op == TW_MULTIPLY && !(tw_varies(graph, node->a) && tw_varies(graph, node->b))) {
        return tw_varies(graph, node->a) ? (tw_multiple){shapes[node->b].range, node->a}
                                         : (tw_multiple){shapes[node->a].range, node->b};
    }
    if (node->op == TW_DIVIDE && !tw_varies(graph, node->b)) {
        return (tw_multiple){tw_interval_divide(tw_exactly(1), shapes[node->b].range), node->a};
    }
    return (tw_multiple){tw_exactly(1), id};
}

/* Takes off constant factors, and if `shifted` constant terms too. A few layers are all that people write. */
static tw_multiple core_of(const tw_shaper *shaper, tw_node_id id, bool shifted) {
    const tw_graph *graph = shaper->graph;
    tw_multiple core = {tw_exactly(1), id};
    for (int layer = 0; layer < 4; layer++) {
        const tw_node *node = &graph->nodes[core.node];
        tw_multiple inner = tw_multiple_of(graph, shaper->shapes, core.node);
        if (shifted && (node->op == TW_ADD || node->op == TW_SUBTRACT)) {
            if (!tw_varies(graph, node->b)) {
                inner.node = node->a;
            } else if (!tw_varies(graph, node->a)) {
                inner = (tw_multiple){tw_exactly(node->op == TW_ADD ? 1 : -1), node->b};
            }
        }
        if (inner.node == core.node) {
            break;
        }
        core = (tw_multiple){tw_interval_multiply(core.factor, inner.factor), inner.node};
    }
    return core;
}

/* The bit of x, if the node is a * x + b or its absolute value, and a is not 0. */
static uint64_t sole_unknown(const tw_shaper *shaper, tw_node_id id) {
    const tw_node *outer = &shaper->graph->nodes[id];
    const tw_multiple core = core_of(shaper, outer->op == TW_ABS ? outer->a : id, true);
    const tw_node *node = &shaper->graph->nodes[core.node];
    const bool is_unknown = node->op == TW_FETCH && node->a == TW_UNKNOWNS && node->domain == 0;
    return is_unknown && !tw_holds(core.factor, 0) ? tw_bit_of(node->b) : 0;
}

/* Lets the curvature and the two grades inform each other. */
static tw_shape completed(tw_shape shape) {
    if (shape.range.low >= 0) {
        shape.root = tw_greater(shape.root, shape.curvature & TW_CONVEX ? 1 : 0);
        shape.mean = shape.curvature & TW_CONCAVE && !(shape.mean <= 1) ? 1 : shape.mean;
    }
    if (shape.root > 0 || shape.mean >= 0) {
        shape.range.low = tw_greater(shape.range.low, 0);
    }
    shape.curvature |= (shape.root >= 1 ? TW_CONVEX : 0) | (shape.mean <= 1 ? TW_CONCAVE : 0);
    return shape;
}

tw_shape tw_linear_shape(tw_interval range, bool constant) {
    tw_shape shape = {.range = range, .curvature = TW_AFFINE, .rest = TW_AFFINE, .mean = NAN};
    if (range.low >= 0) {
        shape.root = constant ? INFINITY : 1;
        shape.mean = constant ? 0 : 1;
    }
    return shape;
}

int tw_settled_curvature(tw_shaper *shaper, tw_node_id id) {
    tw_shape *shape = &shaper->shapes[id];
    if (!shape->curvature && shape->rest && shape->untested) {
        uint64_t strict = 0;
        shape->curvature = shape->rest & tw_quadratic_curvature(shaper, id, &strict);
        shape->strict = shape->curvature ? strict : 0;
        *shape = completed(*shape);
    }
    return shape->curvature;
}

static int scaled_curvature(int curvature, tw_interval factor) {
    if (factor.low >= 0 || curvature == TW_AFFINE) {
        return curvature;
    }
    return factor.high <= 0 ? tw_mirrored(curvature) : 0;
}

static tw_shape scaled(tw_shape shape, tw_interval factor) {
    shape.curvature = (uint8_t)scaled_curvature(shape.curvature, factor);
    shape.rest = (uint8_t)scaled_curvature(shape.rest, factor);
    shape.strict = tw_holds(factor, 0) ? 0 : shape.strict;
    shape.root = factor.low >= 0 ? shape.root : 0;
    shape.mean = factor.low >= 0 ? shape.mean : NAN;
    return shape;
}

/* A sum or a maximum keeps the lesser root, by Minkowski's inequality. */
static double common_root(tw_shape a, tw_shape b) {
    return a.root >= 1 && b.root >= 1 ? tw_lesser(a.root, b.root) : 0;
}

static tw_shape sum_of(tw_shape a, tw_shape b) {
    const uint8_t curvature = a.curvature & b.curvature;
    return (tw_shape){.curvature = curvature,
                      .rest = a.rest & b.rest,
                      .untested = a.untested || b.untested,
                      .strict = curvature ? a.strict | b.strict : 0,
                      .root = common_root(a, b),
                      .mean = NAN};
}

/* h(a), for an h that bends like this. */
static tw_shape composed(tw_shaper *shaper, tw_bend bend, tw_node_id a, bool strictly) {
    tw_shape shape = SHAPELESS;
    if (bend.curvature) {
        const int inner = tw_settled_curvature(shaper, a);
        const int turned = bend.slope > 0 ? inner : tw_mirrored(inner);
        shape.curvature = (uint8_t)(bend.curvature & (bend.slope || inner == TW_AFFINE ? turned : 0));
    }
    if (shape.curvature) {
        shape.strict = shaper->shapes[a].strict | (strictly ? sole_unknown(shaper, a) : 0);
    }
    return shape;
}

static tw_shape power_of(tw_shaper *shaper, tw_node_id a, double power) {
    tw_shape *base = &shaper->shapes[a];
    if (power > 0 && power < 1 && shaper->graph->nodes[a].degree == 2 && base->root < 2 &&
        isnan(base->mean) && tw_settled_curvature(shaper, a) == TW_CONVEX &&
        tw_is_sum_of_squares(shaper, a)) {
        base->root = 2;
    }
    tw_shape shape = composed(shaper, tw_bend_of_power(power, base->range), a, true);
    if (power > 0) {
        const bool fractional = power != floor(power); /* so the base is not negative on the domain */
        const bool of_size = base->curvature == TW_AFFINE && (fractional || fmod(power, 2) == 0);
        shape.root = tw_multiply_down(tw_greater(base->root, of_size), power);
        shape.root = base->root == INFINITY ? INFINITY : shape.root;
        const double mean = isnan(base->mean) && fractional && base->curvature & TW_CONCAVE ? 1 : base->mean;
        shape.mean = tw_multiply_up(mean, power);
    } else {
        shape.root = base->mean >= 0 ? INFINITY : 0;
        shape.mean = base->root == INFINITY ? INFINITY : NAN;
    }
    return shape;
}

/* exp(factor * a) */
static tw_shape exponential_of(tw_shaper *shaper, tw_node_id a, tw_interval factor) {
    const int inner = scaled_curvature(tw_settled_curvature(shaper, a), factor);
    const bool strict = inner & TW_CONVEX && !tw_holds(factor, 0);
    return (tw_shape){.strict = strict ? shaper->shapes[a].strict | sole_unknown(shaper, a) : 0,
                      .root = inner & TW_CONVEX ? INFINITY : 0,
                      .mean = inner & TW_CONCAVE ? INFINITY : NAN};
}

static tw_shape function_of(tw_shaper *shaper, const tw_node *node, tw_interval range) {
    const tw_shape *a = &shaper->shapes[node->a];
    tw_shape shape = composed(shaper, tw_bend_of(node->op, a->range, range), node->a, node->op != TW_ABS);
    if (node->op == TW_LOG || node->op == TW_LOG10 || node->op == TW_LOG1P) {
        shape.curvature |= a->root == INFINITY ? TW_CONVEX : 0;
        shape.curvature |= a->mean >= 0 && node->op != TW_LOG1P ? TW_CONCAVE : 0;
    } else if (node->op == TW_COSH && shape.curvature) {
        shape.root = INFINITY;
    } else if (node->op == TW_SIGMOID && tw_settled_curvature(shaper, node->a) & TW_CONCAVE) {
        shape.mean = INFINITY;
    }
    return shape;
}

/* u * log(u) and u * log(u / v), with any constants, for a linear u and a concave v >= 0. */
static tw_shape entropy_of(const tw_shaper *shaper, tw_node_id left, tw_node_id right) {
    const tw_node *nodes = shaper->graph->nodes;
    const tw_multiple logarithm = core_of(shaper, right, true);
    if (nodes[left].degree != 1 ||
        (nodes[logarithm.node].op != TW_LOG && nodes[logarithm.node].op != TW_LOG10)) {
        return SHAPELESS;
    }
    const tw_multiple outer = core_of(shaper, left, false);
    tw_multiple inner = core_of(shaper, nodes[logarithm.node].a, false);
    const tw_node *quotient = &nodes[inner.node];
    const bool relative = quotient->op == TW_DIVIDE && shaper->shapes[quotient->b].mean <= 1;
    if (relative) {
        const tw_multiple numerator = core_of(shaper, quotient->a, false);
        inner = (tw_multiple){tw_interval_multiply(inner.factor, numerator.factor), numerator.node};
    }
    if (inner.node != outer.node || tw_holds(inner.factor, 0)) {
        return SHAPELESS;
    }
    const tw_shape entropy = {
        .curvature = TW_CONVEX, .strict = relative ? 0 : sole_unknown(shaper, left), .mean = NAN};
    return scaled(entropy,
                  tw_interval_multiply(logarithm.factor, tw_interval_multiply(outer.factor, inner.factor)));
}

/* Weighted geometric means are concave, and u^p / v^(p - 1) is convex. */
static tw_shape graded_product(tw_op op, tw_shape a, tw_shape b) {
    tw_shape shape = SHAPELESS;
    if (op == TW_MULTIPLY) {
        shape.root = a.root == INFINITY && b.root == INFINITY ? INFINITY : 0;
        shape.mean = tw_add_up(a.mean, b.mean);
        return shape;
    }
    if (b.mean >= 0) {
        shape.root = a.root == INFINITY ? INFINITY : tw_greater(tw_add_down(a.root, -b.mean), 0);
    }
    shape.mean = a.mean >= 0 && b.root == INFINITY ? INFINITY : NAN;
    return shape;
}

static tw_shape product_of(tw_shaper *shaper, const tw_node *node) {
    const tw_shape *shapes = shaper->shapes;
    if (!tw_varies(shaper->graph, node->a)) {
        return scaled(completed(power_of(shaper, node->b, -1)), shapes[node->a].range);
    }
    const tw_multiple a = core_of(shaper, node->a, false), b = core_of(shaper, node->b, false);
    const tw_shape own = graded_product(node->op, shapes[node->a], shapes[node->b]);
    const tw_shape cores = scaled(completed(graded_product(node->op, shapes[a.node], shapes[b.node])),
                                  tw_interval_apply(node->op, a.factor, b.factor));
    if (own.root > 0 || own.mean >= 0) {
        return own;
    }
    if (cores.curvature || node->op == TW_DIVIDE) {
        return cores;
    }
    const tw_shape entropy = entropy_of(shaper, node->a, node->b);
    return entropy.curvature ? entropy : entropy_of(shaper, node->b, node->a);
}

static tw_shape general_power(tw_shaper *shaper, const tw_node *node) {
    const tw_interval base = shaper->shapes[node->a].range, exponent = shaper->shapes[node->b].range;
    if (!tw_varies(shaper->graph, node->a) && base.low > 0) {
        return exponential_of(shaper, node->b, tw_interval_apply(TW_LOG, base, base));
    }
    const bool fixed = !tw_varies(shaper->graph, node->b) && exponent.low == exponent.high;
    return fixed && exponent.low != 0 && exponent.low != 1 ? power_of(shaper, node->a, exponent.low)
                                                           : SHAPELESS;
}

static tw_shape extreme_of(tw_shaper *shaper, const tw_node *node) {
    const int both = tw_settled_curvature(shaper, node->a) & tw_settled_curvature(shaper, node->b);
    const tw_shape a = shaper->shapes[node->a], b = shaper->shapes[node->b];
    const uint8_t curvature = both & (node->op == TW_MAX ? TW_CONVEX : TW_CONCAVE);
    return (tw_shape){.curvature = curvature,
                      .strict = curvature ? a.strict & b.strict : 0,
                      .root = node->op == TW_MAX ? common_root(a, b) : 0,
                      .mean = NAN};
}

static tw_shape curved(tw_shaper *shaper, const tw_node *node, tw_interval range) {
    switch (node->op) {
    case TW_MULTIPLY:
    case TW_DIVIDE:
        return product_of(shaper, node);
    case TW_SQUARE:
    case TW_SQRT:
        return power_of(shaper, node->a, node->op == TW_SQUARE ? 2 : 0.5);
    case TW_WHOLE_POWER:
    case TW_POWER:
        return general_power(shaper, node);
    case TW_EXP:
        return exponential_of(shaper, node->a, tw_exactly(1));
    case TW_MIN:
    case TW_RAISED_MIN:
    case TW_MAX:
        return extreme_of(shaper, node);
    default:
        return function_of(shaper, node, range);
    }
}

tw_shape tw_shape_of(tw_shaper *shaper, tw_node_id id) {
    const tw_node *node = &shaper->graph->nodes[id];
    const tw_shape *shapes = shaper->shapes;
    if (node->op == TW_CONSTANT) {
        return tw_linear_shape(tw_exactly(tw_constant_value(shaper->graph, id)), true);
    }
    const tw_interval range = tw_interval_apply(node->op, shapes[node->a].range, shapes[node->b].range);
    if (node->degree <= 1) {
        return tw_linear_shape(range, node->degree == 0);
    }
    const tw_multiple multiple = tw_multiple_of(shaper->graph, shapes, id);
    tw_shape shape;
    bool is_sum = true;
    if (multiple.node != id) {
        shape = scaled(shapes[multiple.node], multiple.factor);
    } else if (node->op == TW_ADD || node->op == TW_SUBTRACT) {
        shape = sum_of(shapes[node->a], scaled(shapes[node->b], tw_exactly(node->op == TW_ADD ? 1 : -1)));
    } else {
        shape = curved(shaper, node, range);
        is_sum = false;
    }
    shape.range = range;
    shape = completed(shape);
    if (!is_sum) {
        shape.untested = node->degree == 2;
        shape.rest = shape.untested ? TW_AFFINE : shape.curvature;
    }
    return shape;
}

tw_shape *tw_flat_shapes(const tw_problem *problem, const tw_flat *flat, const tw_interval *box,
                         tw_arena *arena) {
    tw_shaper shaper = {problem, &flat->graph, arena,
                        .shapes = tw_arena_zeros(arena, flat->graph.count, sizeof(tw_shape))};
    const tw_node_list *nodes = &flat->stages[TW_VALUES];
    for (int64_t k = 0; k < nodes->count; k++) {
        const tw_node *node = &flat->graph.nodes[nodes->ids[k]];
        shaper.shapes[nodes->ids[k]] =
            node->op == TW_FETCH ? tw_linear_shape(box[node->b], false) : tw_shape_of(&shaper, nodes->ids[k]);
    }
    for (int64_t i = 0; i < flat->function_count; i++) {
        tw_settled_curvature(&shaper, flat->functions[i].value);
    }
    return shaper.shapes;
}

bool tw_has_convex_constraints(const tw_flat *flat, const tw_shape *shapes) {
    for (const tw_flat_function *each = flat->functions + 1; each < flat->functions + flat->function_count;
         each++) {
        if (!tw_suits(shapes[each->value].curvature, each->limits.low, each->limits.high)) {
            return false;
        }
    }
    return true;
}
