/* A loop's body is differentiated once. Each derivative becomes a batch, with a number for each turn. */
#include "expr/derive.h"
#include "expr/evaluator.h"

typedef struct outputs {
    tw_output *items;
    int64_t count;
} outputs;

/* Turns a node that does not depend on the unknowns into a fetch of its values, which are computed now. */
static void precompute(tw_expr_model *model, tw_node_id id) {
    tw_graph *graph = &model->graph;
    const int32_t domain = graph->nodes[id].domain;
    if (tw_is_operator(graph->nodes[id].op) && !tw_varies(graph, id)) {
        const tw_node_id fetch = tw_fetch_each(model, tw_keep(model, domain, id), domain, TW_IN_ORDER);
        tw_node *node = &graph->nodes[id];
        node->op = TW_FETCH;
        node->a = graph->nodes[fetch].a;
        node->c = graph->nodes[fetch].c;
        model->arrays[node->a].used = true;
    }
}

static tw_node_list nodes_of(tw_expr_model *model, tw_node_id body, const tw_derivatives *derivatives) {
    tw_graph *graph = &model->graph;
    tw_node_list nodes = {0};
    tw_node_list_add(&model->arena, &nodes, body);
    for (int64_t k = 0; k < derivatives->count; k++) {
        tw_node_list_add(&model->arena, &nodes, derivatives->items[k].node);
    }
    tw_collect(graph, &nodes);
    tw_unmark(graph, &nodes);
    return nodes;
}

static void precompute_arguments(tw_expr_model *model, const tw_node_list *nodes) {
    for (int64_t k = 0; k < nodes->count; k++) {
        const tw_node node = model->graph.nodes[nodes->ids[k]];
        if (tw_is_operator(node.op) && node.degree > 0) {
            precompute(model, node.a);
            precompute(model, node.b);
        }
    }
}

/* Where a derivative's values will lie. If they must be computed at each point, it joins the outputs. */
static tw_strand strand_for(tw_expr_model *model, tw_node_id id, outputs *wanted) {
    tw_graph *graph = &model->graph;
    precompute(model, id);
    if (graph->nodes[id].op == TW_FETCH) {
        return tw_fetched(model, id);
    }
    if (tw_is_constant(graph, id)) {
        double *value = tw_arena_take(&model->arena, 1, sizeof *value);
        *value = tw_constant_value(graph, id);
        return (tw_strand){.base = value};
    }
    const int32_t domain = graph->nodes[id].domain;
    const tw_node_id key = tw_key(graph, domain, id, TW_KEY_OUTPUT);
    if (graph->nodes[key].c == TW_ZERO) {
        const int32_t array = tw_add_array(model, model->domains[domain].count, TW_ZERO);
        wanted->items[wanted->count++] = (tw_output){.node = id, .values = model->arrays[array].values};
        tw_remember(graph, key, array);
    }
    return (tw_strand){model->arrays[graph->nodes[key].c].values, TW_IN_ORDER};
}

static tw_places cells_of(const tw_expr_model *model, tw_node_id fetch) {
    return tw_shifted(tw_fetched(model, fetch).places, model->arrays[model->graph.nodes[fetch].a].first_cell);
}

void tw_link_loop(tw_evaluator *evaluator, int32_t id) {
    tw_expr_model *model = evaluator->model;
    const tw_loop loop = model->loops[id];
    const tw_derivatives derivatives = tw_derive(&model->graph, loop.body);
    tw_compiled_loop *compiled = &evaluator->loops[id];
    compiled->nodes = nodes_of(model, loop.body, &derivatives);
    precompute_arguments(model, &compiled->nodes);

    outputs first = {tw_arena_take(&model->arena, derivatives.count + 1, sizeof(tw_output)), 1};
    outputs second = {tw_arena_take(&model->arena, derivatives.count, sizeof(tw_output)), 0};
    first.items[0] = compiled->output = tw_loop_output(model, &loop);
    for (int64_t k = 0; k < derivatives.count; k++) {
        const tw_derivative own = derivatives.items[k];
        const bool is_slope = own.and_by == TW_ZERO;
        tw_batch batch = {.count = model->domains[loop.domain].count,
                          .target = tw_shifted(loop.targets, model->arrays[loop.array].first_cell),
                          .source = cells_of(model, own.by),
                          .other = cells_of(model, is_slope ? own.by : own.and_by),
                          .mixed = !is_slope && own.by != own.and_by,
                          .of_unknowns = model->graph.nodes[own.by].a == TW_UNKNOWNS};
        batch.derivative = strand_for(model, own.node, is_slope ? &first : &second);
        tw_add_batch(&model->arena, is_slope ? &evaluator->linear.slopes : &evaluator->linear.curvatures,
                     batch);
    }
    compiled->fixed_slopes = first.count == 1;
    compiled->programs[TW_VALUES] = tw_compile(model, loop.domain, &compiled->output, 1);
    compiled->programs[TW_SLOPES] = compiled->fixed_slopes
                                        ? compiled->programs[TW_VALUES]
                                        : tw_compile(model, loop.domain, first.items, first.count);
    compiled->programs[TW_CURVATURES] = tw_compile(model, loop.domain, second.items, second.count);
}
