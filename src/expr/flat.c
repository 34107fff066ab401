/* Making a flat graph, with its derivatives. */
#include "expr/flat.h"

#include "expr/derive.h"

#include <stdlib.h>

enum {
    STEPS_PER_NODE = 64 /* how much work the limit on nodes allows */
};

void tw_flat_spend(tw_flat *flat, int64_t steps) {
    flat->steps += steps;
    if (flat->steps > STEPS_PER_NODE * flat->graph.most_nodes) {
        tw_arena_exhausted(&flat->arena);
    }
}

static tw_node_list all_needed(tw_graph *graph, tw_node_list roots) {
    tw_collect(graph, &roots);
    tw_unmark(graph, &roots);
    return roots;
}

static void differentiate(tw_flat *flat, tw_flat_function *function, tw_derivative_order order) {
    tw_graph *graph = &flat->graph;
    tw_node_list_add(graph->arena, &function->nodes, function->value);
    function->nodes = all_needed(graph, function->nodes);
    tw_flat_spend(flat, function->nodes.count);
    if (order == TW_VALUES) {
        return;
    }
    const bool curved = order == TW_CURVATURES && graph->nodes[function->value].degree > 1;
    for (int64_t k = 0; k < function->nodes.count && curved; k++) {
        tw_flat_spend(flat, graph->nodes[function->nodes.ids[k]].op == TW_FETCH ? function->nodes.count : 0);
    }
    const tw_derivatives found =
        curved ? tw_derive(graph, function->value) : tw_derive_once(graph, function->value);
    function->slopes = tw_arena_take(graph->arena, found.count, sizeof *function->slopes);
    for (int64_t k = 0; k < found.count; k++) {
        const tw_derivative own = found.items[k];
        const int32_t by = own.by - TW_FIRST_UNKNOWN;
        function->slopes[k] =
            (tw_flat_derivative){by, own.and_by ? own.and_by - TW_FIRST_UNKNOWN : by, own.node};
        function->slope_count += own.and_by == TW_ZERO;
    }
    function->curvatures = function->slopes + function->slope_count;
    function->curvature_count = found.count - function->slope_count;
}

static void add_roots(tw_arena *arena, tw_node_list *roots, const tw_flat_function *function,
                      tw_derivative_order order) {
    const int64_t count = order == TW_SLOPES ? function->slope_count : function->curvature_count;
    if (order == TW_VALUES) {
        tw_node_list_add(arena, roots, function->value);
        return;
    }
    for (int64_t k = 0; k < count; k++) {
        tw_node_list_add(arena, roots,
                         (order == TW_SLOPES ? function->slopes : function->curvatures)[k].node);
    }
}

static void plan_stages(tw_flat *flat) {
    bool *planned = tw_arena_zeros(&flat->arena, flat->graph.count, sizeof *planned);
    for (tw_derivative_order order = TW_VALUES; order < TW_ORDER_COUNT; order++) {
        tw_node_list needed = {0};
        for (tw_node_id id = 0; id < TW_FIRST_UNKNOWN + flat->size; id++) {
            tw_node_list_add(&flat->arena, &needed, id);
        }
        for (int64_t i = 0; i < flat->function_count; i++) {
            add_roots(&flat->arena, &needed, &flat->functions[i], order);
        }
        needed = all_needed(&flat->graph, needed);
        for (int64_t k = 0; k < needed.count; k++) {
            if (!planned[needed.ids[k]]) {
                planned[needed.ids[k]] = true;
                tw_node_list_add(&flat->arena, &flat->stages[order], needed.ids[k]);
            }
        }
    }
}

static void build(tw_flat *flat, const tw_flat_writer *writer, const tw_flat_options *options) {
    tw_graph *graph = &flat->graph;
    tw_graph_start(graph, &flat->arena, 64);
    graph->most_nodes = options->most_nodes;
    flat->size = writer->size;
    flat->function_count = writer->function_count;
    flat->bounds = tw_arena_zeros(&flat->arena, flat->size, sizeof *flat->bounds);
    flat->functions = tw_arena_zeros(&flat->arena, flat->function_count, sizeof *flat->functions);
    for (int32_t j = 0; j < flat->size; j++) {
        tw_graph_add(graph, (tw_node){.op = TW_FETCH, .degree = 1, .b = j});
    }
    writer->write(flat, writer->source);
    graph->exact = true;
    flat->functions[0].limits = TW_REALS;
    if (options->negate) {
        flat->functions[0].value = tw_apply(graph, TW_NEGATE, flat->functions[0].value, TW_ZERO);
    }
    for (int64_t i = 0; i < flat->function_count; i++) {
        differentiate(flat, &flat->functions[i], options->order);
    }
    plan_stages(flat);
}

static bool try_to_build(tw_flat *flat, const tw_flat_writer *writer, const tw_flat_options *options) {
    if (setjmp(flat->arena.escape) == 0) {
        build(flat, writer, options);
    }
    return flat->arena.failure == TW_OK;
}

tw_flat *tw_flat_make(tw_flat_writer writer, tw_flat_options options) {
    options.most_nodes = options.most_nodes ? options.most_nodes : TW_MOST_FLAT_NODES;
    tw_flat *flat = writer.size + writer.function_count < options.most_nodes ? calloc(1, sizeof *flat) : NULL;
    if (flat && !try_to_build(flat, &writer, &options)) {
        tw_flat_free(flat);
        return NULL;
    }
    return flat;
}

void tw_flat_free(tw_flat *flat) {
    if (flat) {
        tw_arena_free(&flat->arena);
        free(flat);
    }
}
