#include "global/cuts.h"

enum {
    MOST_ARC_NODES = 64
};

typedef struct original {
    const tw_graph *graph;
    tw_node_id id;
} original;

bool tw_is_arc(const tw_graph *graph, tw_node_id id) {
    const tw_node *node = &graph->nodes[id];
    return node->op != TW_MIN && node->op != TW_MAX &&
           (tw_is_constant(graph, node->a) || tw_is_constant(graph, node->b));
}

static void write_arc(tw_flat *arc, const void *source) {
    const original *of = source;
    const tw_node *node = &of->graph->nodes[of->id];
    const bool first_varies = tw_varies(of->graph, node->a);
    const tw_node_id fixed =
        tw_constant(&arc->graph, tw_constant_value(of->graph, first_varies ? node->b : node->a));
    arc->functions[0].value = first_varies ? tw_apply(&arc->graph, node->op, TW_FIRST_UNKNOWN, fixed)
                                           : tw_apply(&arc->graph, node->op, fixed, TW_FIRST_UNKNOWN);
}

tw_flat *tw_arc_of(const tw_graph *graph, tw_node_id id) {
    return tw_flat_make((tw_flat_writer){1, 1, write_arc, &(original){graph, id}},
                        (tw_flat_options){.order = TW_CURVATURES, .most_nodes = MOST_ARC_NODES});
}

/* McCormick's: at each corner (p, q) of the factors' ranges, (a - p)(b - q) has a known sign. */
static int of_product(tw_node_id product, tw_node_id a, tw_node_id b, const tw_interval *ranges,
                      tw_cut *cuts) {
    for (int corner = 0; corner < 4; corner++) {
        const bool a_high = corner & 1, b_high = corner & 2;
        const double p = a_high ? ranges[a].high : ranges[a].low, q = b_high ? ranges[b].high : ranges[b].low;
        const tw_interval limits = a_high == b_high ? (tw_interval){tw_multiply_down(-p, q), INFINITY}
                                                    : (tw_interval){-INFINITY, tw_multiply_up(-p, q)};
        cuts[corner] = (tw_cut){{product, a, b}, {1, -q, -p}, limits};
    }
    return 4;
}

/* max(a, b) - s a - (1 - s) b is the greater of (1 - s) d and -s d, where d = a - b. Likewise for min. */
static int of_extreme(const tw_node *node, tw_node_id id, const tw_interval *ranges, tw_cut *cuts) {
    const tw_interval lead = tw_interval_subtract(ranges[node->a], ranges[node->b]);
    const double even =
        tw_nearest((tw_interval){0, 1}, (node->op == TW_MAX ? lead.high : -lead.low) / tw_width(lead));
    const double shares[] = {0, 1, (even + 1) - 1}; /* rounded so that 1 - s is exact */
    for (int k = 0; k < 3; k++) {
        const double s = shares[k];
        tw_interval limits =
            tw_interval_apply(node->op, tw_interval_scale(1 - s, lead), tw_interval_scale(-s, lead));
        limits = tw_intersect(limits, node->op == TW_MAX ? TW_FROM_ZERO : tw_interval_negate(TW_FROM_ZERO));
        cuts[k] = (tw_cut){{id, node->a, node->b}, {1, -s, s - 1}, limits};
    }
    return 3;
}

typedef struct touch {
    double at;
    tw_interval value, slope;
} touch;

static touch touch_at(const tw_flat *arc, double at) {
    tw_interval ranges[MOST_ARC_NODES];
    tw_enclose(arc, &(tw_interval){at, at}, TW_SLOPES, ranges);
    const tw_flat_function *function = arc->functions;
    return (touch){at, ranges[function->value],
                   function->slope_count ? ranges[function->slopes->node] : tw_exactly(0)};
}

/* The height there above the line through 0 with this slope. */
static tw_interval height(const touch *point, double slope) {
    return tw_interval_subtract(point->value, tw_interval_scale(slope, tw_exactly(point->at)));
}

/* Three tangents, each with Taylor's remainder, and the chord, which is within curvature * width^2 / 8. */
static int of_arc(const tw_flat *arc, tw_node_id id, tw_node_id argument, tw_interval span, tw_cut *cuts) {
    tw_interval ranges[MOST_ARC_NODES];
    tw_enclose(arc, &span, TW_CURVATURES, ranges);
    if (!tw_is_bounded(span) || span.low == span.high || !arc->functions->curvature_count ||
        tw_regularity_on(arc, &arc->stages[TW_VALUES], ranges) == TW_PARTIAL) {
        return 0;
    }
    const tw_interval half_curvature = tw_interval_scale(0.5, ranges[arc->functions->curvatures->node]);
    const touch points[] = {touch_at(arc, span.low), touch_at(arc, tw_middle(span)),
                            touch_at(arc, span.high)};
    for (int k = 0; k < 3; k++) {
        const double slope = tw_middle(points[k].slope);
        const tw_interval step = tw_interval_subtract(span, tw_exactly(points[k].at));
        const tw_interval remainder = tw_interval_add(
            tw_interval_multiply(tw_interval_subtract(points[k].slope, tw_exactly(slope)), step),
            tw_interval_multiply(half_curvature, tw_interval_square(step)));
        cuts[k] =
            (tw_cut){{id, argument}, {1, -slope}, tw_interval_add(height(&points[k], slope), remainder)};
    }
    const double width = tw_width(span), slope = (points[2].value.low - points[0].value.low) / width;
    const tw_interval sag = tw_interval_multiply(
        half_curvature, (tw_interval){0, tw_multiply_up(tw_multiply_up(width, 0.25), width)});
    cuts[3] =
        (tw_cut){{id, argument},
                 {1, -slope},
                 tw_interval_subtract(tw_hull(height(&points[0], slope), height(&points[2], slope)), sag)};
    return 4;
}

int tw_cuts_of(const tw_graph *graph, tw_node_id id, const tw_flat *arc, const tw_interval *ranges,
               tw_cut *cuts) {
    const tw_node *node = &graph->nodes[id];
    if (arc) {
        const tw_node_id argument = tw_varies(graph, node->a) ? node->a : node->b;
        return of_arc(arc, id, argument, ranges[argument], cuts);
    }
    switch (node->op) {
    case TW_MULTIPLY:
        return of_product(id, node->a, node->b, ranges, cuts);
    case TW_DIVIDE:
        return of_product(node->a, id, node->b, ranges, cuts);
    case TW_MIN:
    case TW_MAX:
        return of_extreme(node, id, ranges, cuts);
    default:
        return 0;
    }
}
