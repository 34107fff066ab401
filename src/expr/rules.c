/* The forms here keep their relative accuracy in the tails: none subtracts nearly equal numbers. */
#include "expr/rules.h"

#include <math.h>

static tw_node_id unary(tw_application at, tw_op op, tw_node_id a) {
    return tw_apply(at.graph, op, a, TW_ZERO);
}

static tw_node_id binary(tw_application at, tw_node_id a, tw_op op, tw_node_id b) {
    return tw_apply(at.graph, op, a, b);
}

static tw_node_id inverse(tw_application at, tw_node_id a) {
    return binary(at, TW_ONE, TW_DIVIDE, a);
}

/* factor * node, for a factor without unknowns. In an exact graph that need not be a constant's node. */
static tw_partial scaled(tw_application at, tw_node_id factor, tw_node_id node) {
    return tw_is_constant(at.graph, factor) ? (tw_partial){tw_constant_value(at.graph, factor), node}
                                            : (tw_partial){1, binary(at, factor, TW_MULTIPLY, node)};
}

static tw_partial term(tw_application at, tw_node_id node) {
    return scaled(at, node, TW_ONE);
}

static tw_partial multiple(double power_of_two, tw_partial partial) {
    return (tw_partial){power_of_two * partial.scale, partial.node};
}

static tw_partials of_one(tw_partial slope, tw_partial curvature) {
    return (tw_partials){{slope}, {curvature}};
}

static tw_partials multiply(tw_application at) {
    return (tw_partials){{term(at, at.b), term(at, at.a)}, {[1] = {1, TW_ONE}}};
}

static tw_partials add(tw_application at) {
    return (tw_partials){
        .slope = {{at.op == TW_NEGATE ? -1 : 1, TW_ONE}, {at.op == TW_ADD ? 1 : -1, TW_ONE}}};
}

static tw_partials divide(tw_application at) {
    const tw_node_id share = inverse(at, at.b);
    if (!tw_varies(at.graph, at.b)) {
        return (tw_partials){.slope = {term(at, share)}};
    }
    const tw_node_id slope = binary(at, at.value, TW_CHAIN, share);
    return (tw_partials){{{1, share}, {-1, slope}},
                         {[1] = {-1, unary(at, TW_SQUARE, share)}, {2, binary(at, slope, TW_CHAIN, share)}}};
}

static tw_partials square(tw_application at) {
    return of_one((tw_partial){2, at.a}, (tw_partial){2, TW_ONE});
}

/* TW_CHAIN gives x^0, x^1 and 0^y their finite derivatives at 0. */
static tw_partials power(tw_application at) {
    const tw_node_id less_one = binary(at, at.b, TW_SUBTRACT, TW_ONE);
    const tw_node_id once = binary(at, at.a, TW_POWER, less_one);
    const tw_node_id twice = binary(at, at.a, TW_POWER, binary(at, less_one, TW_SUBTRACT, TW_ONE));
    const tw_node_id falling = binary(at, at.b, TW_MULTIPLY, less_one);
    if (tw_is_constant(at.graph, at.b)) {
        return of_one(scaled(at, at.b, once), scaled(at, falling, twice));
    }
    const tw_node_id log_base = unary(at, TW_LOG, at.a);
    const tw_node_id by_exponent = binary(at, at.value, TW_CHAIN, log_base);
    const tw_node_id cross = binary(at, TW_ONE, TW_ADD, binary(at, at.b, TW_CHAIN, log_base));
    return (tw_partials){{{1, binary(at, at.b, TW_CHAIN, once)}, {1, by_exponent}},
                         {{1, binary(at, falling, TW_CHAIN, twice)},
                          {1, binary(at, once, TW_CHAIN, cross)},
                          {1, binary(at, by_exponent, TW_CHAIN, log_base)}}};
}

static tw_partials square_root(tw_application at) {
    const tw_node_id share = inverse(at, at.value);
    return of_one((tw_partial){0.5, share},
                  (tw_partial){-0.25, binary(at, share, TW_POWER, tw_constant(at.graph, 3))});
}

static tw_partials exponential(tw_application at) {
    const tw_partial slope = {1, unary(at, TW_EXP, at.a)};
    return of_one(slope, slope);
}

static tw_partials logarithm(tw_application at) {
    const tw_node_id factor = at.op == TW_LOG10 ? unary(at, TW_LOG10, unary(at, TW_EXP, TW_ONE)) : TW_ONE;
    const tw_node_id share = inverse(at, at.op == TW_LOG1P ? binary(at, TW_ONE, TW_ADD, at.a) : at.a);
    return of_one(scaled(at, factor, share), multiple(-1, scaled(at, factor, unary(at, TW_SQUARE, share))));
}

static tw_partials sine(tw_application at) {
    const tw_partial slope = at.op == TW_SIN ? (tw_partial){1, unary(at, TW_COS, at.a)}
                                             : (tw_partial){-1, unary(at, TW_SIN, at.a)};
    return of_one(slope, (tw_partial){-1, at.value});
}

static tw_partials hyperbolic_sine(tw_application at) {
    return of_one((tw_partial){1, unary(at, at.op == TW_SINH ? TW_COSH : TW_SINH, at.a)},
                  (tw_partial){1, at.value});
}

static tw_partials tangent(tw_application at) {
    const tw_node_id slope = binary(at, TW_ONE, TW_ADD, unary(at, TW_SQUARE, at.value));
    return of_one((tw_partial){1, slope}, (tw_partial){2, binary(at, at.value, TW_MULTIPLY, slope)});
}

static tw_partials hyperbolic_tangent(tw_application at) {
    const tw_node_id slope = unary(at, TW_SQUARE, inverse(at, unary(at, TW_COSH, at.a)));
    return of_one((tw_partial){1, slope}, (tw_partial){-2, binary(at, at.value, TW_MULTIPLY, slope)});
}

static tw_partials arc_sine(tw_application at) {
    const double sign = at.op == TW_ASIN ? 1 : -1;
    const tw_node_id rest =
        binary(at, binary(at, TW_ONE, TW_SUBTRACT, at.a), TW_MULTIPLY, binary(at, TW_ONE, TW_ADD, at.a));
    const tw_node_id slope = inverse(at, unary(at, TW_SQRT, rest));
    return of_one((tw_partial){sign, slope},
                  (tw_partial){sign, binary(at, binary(at, at.a, TW_MULTIPLY, slope), TW_DIVIDE, rest)});
}

/* atan(a) is atan2(a, 1). */
static tw_partials arc_tangent(tw_application at) {
    const tw_node_id b = at.op == TW_ATAN ? TW_ONE : at.b;
    const tw_node_id squares = binary(at, unary(at, TW_SQUARE, at.a), TW_ADD, unary(at, TW_SQUARE, b));
    const tw_node_id p = binary(at, b, TW_DIVIDE, squares), q = binary(at, at.a, TW_DIVIDE, squares);
    const tw_node_id both = binary(at, p, TW_MULTIPLY, q);
    const tw_node_id cross = binary(at, unary(at, TW_SQUARE, q), TW_SUBTRACT, unary(at, TW_SQUARE, p));
    return (tw_partials){{{1, p}, {-1, q}}, {{-2, both}, {1, cross}, {2, both}}};
}

static tw_partials error_function(tw_application at) {
    const tw_node_id bell = unary(at, TW_EXP, unary(at, TW_NEGATE, unary(at, TW_SQUARE, at.a)));
    const tw_node_id factor = inverse(at, unary(at, TW_SQRT, unary(at, TW_ATAN, TW_ONE))); /* 2 / sqrt(pi) */
    return of_one(scaled(at, factor, bell),
                  multiple(-2, scaled(at, factor, binary(at, at.a, TW_CHAIN, bell))));
}

static tw_partials log_gamma(tw_application at) {
    return of_one((tw_partial){1, unary(at, TW_DIGAMMA, at.a)},
                  (tw_partial){1, unary(at, TW_TRIGAMMA, at.a)});
}

static tw_partials logistic(tw_application at) {
    const tw_node_id share = unary(at, TW_SIGMOID, at.a);
    const tw_node_id spread =
        binary(at, share, TW_MULTIPLY, unary(at, TW_SIGMOID, unary(at, TW_NEGATE, at.a)));
    if (at.op == TW_SOFTPLUS) {
        return of_one((tw_partial){1, share}, (tw_partial){1, spread});
    }
    const tw_node_id lean = unary(at, TW_TANH, binary(at, at.a, TW_MULTIPLY, tw_constant(at.graph, 0.5)));
    return of_one((tw_partial){1, spread}, (tw_partial){-1, binary(at, spread, TW_MULTIPLY, lean)});
}

static tw_partials absolute(tw_application at) {
    return of_one((tw_partial){1, binary(at, at.a, TW_SIGN, at.width)},
                  (tw_partial){1, binary(at, at.a, TW_BEND, at.width)});
}

static tw_partials extreme(tw_application at) {
    const tw_node_id lead = binary(at, at.a, TW_SUBTRACT, at.b);
    const tw_partial a_higher = {1, binary(at, lead, TW_STEP, at.width)};
    const tw_partial b_higher = {1, binary(at, unary(at, TW_NEGATE, lead), TW_STEP, at.width)};
    const tw_partial up = {0.5, binary(at, lead, TW_BEND, at.width)}, down = {-0.5, up.node};
    return at.op == TW_MAX ? (tw_partials){{a_higher, b_higher}, {up, down, up}}
                           : (tw_partials){{b_higher, a_higher}, {down, up, down}};
}

/* The slope is 1, but 0 at the tip of a sharp norm, where it cancels the root's infinite derivatives. */
static tw_partials lift(tw_application at) {
    return (tw_partials){.slope = {{1, unary(at, TW_SIGN, at.value)}}};
}

const tw_operator tw_operators[TW_OP_COUNT] = {
    [TW_ADD] = {add, "", 2},
    [TW_SUBTRACT] = {add, "", 2},
    [TW_MULTIPLY] = {multiply, "", 2},
    [TW_DIVIDE] = {divide, "", 2},
    [TW_NEGATE] = {add, "", 1},
    [TW_SQUARE] = {square, "", 1},
    [TW_WHOLE_POWER] = {power, "", 2},
    [TW_POWER] = {power, "pow", 2},
    [TW_SQRT] = {square_root, "sqrt", 1},
    [TW_EXP] = {exponential, "exp", 1},
    [TW_EXPM1] = {exponential, "expm1", 1},
    [TW_LOG] = {logarithm, "log", 1},
    [TW_LOG1P] = {logarithm, "log1p", 1},
    [TW_LOG10] = {logarithm, "log10", 1},
    [TW_SIN] = {sine, "sin", 1},
    [TW_COS] = {sine, "cos", 1},
    [TW_TAN] = {tangent, "tan", 1},
    [TW_ASIN] = {arc_sine, "asin", 1},
    [TW_ACOS] = {arc_sine, "acos", 1},
    [TW_ATAN] = {arc_tangent, "atan", 1},
    [TW_ATAN2] = {arc_tangent, "atan2", 2},
    [TW_SINH] = {hyperbolic_sine, "sinh", 1},
    [TW_COSH] = {hyperbolic_sine, "cosh", 1},
    [TW_TANH] = {hyperbolic_tangent, "tanh", 1},
    [TW_ERF] = {error_function, "erf", 1},
    [TW_LGAMMA] = {log_gamma, "lgamma", 1},
    [TW_SIGMOID] = {logistic, "sigmoid", 1},
    [TW_SOFTPLUS] = {logistic, "softplus", 1},
    [TW_ABS] = {absolute, "abs", 1},
    [TW_MIN] = {extreme, "min", 2},
    [TW_RAISED_MIN] = {extreme, "", 2},
    [TW_MAX] = {extreme, "max", 2},
    [TW_LIFT] = {lift, "", 1},
    [TW_FLOOR] = {NULL, "floor", 1},
    [TW_CEIL] = {NULL, "ceil", 1},
    [TW_MOD] = {NULL, "mod", 2},
};

tw_partials tw_partials_of(tw_graph *graph, tw_node_id id) {
    const tw_node node = graph->nodes[id];
    const int64_t first_new = graph->count;
    const tw_partials partials =
        tw_operators[node.op].derive((tw_application){graph, node.op, id, node.a, node.b, node.c});
    for (int64_t k = first_new; k < graph->count; k++) {
        tw_label(graph, (tw_node_id)k, tw_text_of(&node));
    }
    return partials;
}
