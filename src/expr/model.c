#include "expr/model.h"

#include "base/integers.h"
#include "expr/program.h"

static int32_t add_array(tw_expr_model *model, tw_array array) {
    model->arrays = tw_arena_grow(&model->arena, model->arrays, &model->array_capacity,
                                  model->array_count + 1, sizeof array);
    model->arrays[model->array_count] = array;
    return (int32_t)model->array_count++;
}

void tw_model_start(tw_expr_model *model, int64_t expected_nodes) {
    add_array(model, (tw_array){.degree = 1});
    add_array(model, (tw_array){.degree = 1, .used = true});
    add_array(model, (tw_array){.count = 1, .degree = 1, .used = true});
    model->domains = tw_arena_take(&model->arena, 1, sizeof *model->domains);
    model->domains[0] = (tw_domain){.count = 1};
    model->domain_count = model->domain_capacity = 1;
    tw_graph_start(&model->graph, &model->arena, expected_nodes);
}

int32_t tw_add_array(tw_expr_model *model, int64_t count, tw_node_id body) {
    const tw_node like = model->graph.nodes[body];
    double *values = like.degree ? NULL : tw_arena_take(&model->arena, count, sizeof *values);
    return add_array(model,
                     (tw_array){.count = count, .values = values, .degree = like.degree, .sign = like.sign});
}

void tw_note_sign(tw_array *array) {
    int64_t least = TW_POSITIVE;
    for (int64_t i = 0; i < array->count && least > TW_ANY_SIGN; i++) {
        least = tw_min(least, tw_sign_of(array->values[i]));
    }
    array->sign = (uint8_t)least;
}

static tw_node fetch_node(const tw_expr_model *model, int32_t array) {
    const tw_array *from = &model->arrays[array];
    return (tw_node){.op = TW_FETCH, .degree = from->degree, .sign = from->sign, .a = array};
}

tw_node_id tw_fetch_one(tw_expr_model *model, int32_t array, int64_t element) {
    if (model->arrays[array].degree == 0) {
        return tw_constant(&model->graph, model->arrays[array].values[element]);
    }
    tw_node node = fetch_node(model, array);
    node.b = (int32_t)element;
    return tw_graph_add(&model->graph, node);
}

tw_node_id tw_fetch_each(tw_expr_model *model, int32_t array, int32_t domain, tw_places places) {
    model->places = tw_arena_grow(&model->arena, model->places, &model->places_capacity,
                                  model->places_count + 1, sizeof places);
    model->places[model->places_count] = places;
    tw_node node = fetch_node(model, array);
    node.domain = domain;
    node.c = (int32_t)model->places_count++;
    return tw_graph_add(&model->graph, node);
}

tw_node_id tw_fetch(tw_expr_model *model, int32_t array, int32_t domain, tw_places places) {
    if (model->domains[domain].count == 0) {
        return TW_ONE; /* never evaluated */
    }
    return domain == 0 || tw_is_uniform(places) ? tw_fetch_one(model, array, places.first)
                                                : tw_fetch_each(model, array, domain, places);
}

static void store(tw_expr_model *model, int32_t array, int64_t element, tw_node_id value) {
    const uint8_t degree = model->graph.nodes[value].degree;
    tw_graph_add(&model->graph,
                 (tw_node){.op = TW_STORE, .degree = degree, .a = value, .b = (int32_t)element, .c = array});
}

/* A value from outside a loop comes in through an array, like any other. */
static tw_node_id import(tw_expr_model *model, int32_t domain, tw_node_id id) {
    tw_graph *graph = &model->graph;
    tw_node node = graph->nodes[id];
    if (node.domain == domain || node.op == TW_CONSTANT) {
        return id;
    }
    const tw_node_id key = tw_key(graph, domain, id, TW_KEY_IMPORTED);
    if (graph->nodes[key].c == TW_ZERO) {
        if (node.op != TW_FETCH) {
            node.a = tw_add_array(model, 1, id);
            node.b = 0;
            store(model, node.a, 0, id);
        }
        const tw_node_id fetch = tw_fetch_each(model, node.a, domain, (tw_places){.first = node.b});
        tw_label(graph, fetch, tw_text_of(&node));
        tw_remember(graph, key, fetch);
    }
    return graph->nodes[key].c;
}

void tw_add_loop(tw_expr_model *model, tw_loop loop) {
    if (model->arrays[loop.array].degree == 0) {
        tw_run_constant_loop(model, &loop);
    } else if (model->domains[loop.domain].count > 0) {
        loop.body = import(model, loop.domain, loop.body);
        model->loops = tw_arena_grow(&model->arena, model->loops, &model->loop_capacity,
                                     model->loop_count + 1, sizeof loop);
        model->loops[model->loop_count] = loop;
        tw_graph_add(&model->graph, (tw_node){.op = TW_LOOP, .a = (int32_t)model->loop_count++});
    }
}

void tw_assign(tw_expr_model *model, int32_t array, int64_t first, int32_t domain, tw_node_id body) {
    if (domain == 0 && model->arrays[array].degree > 0) {
        store(model, array, first, body);
    } else {
        tw_add_loop(model, (tw_loop){domain, body, array, tw_shifted(TW_IN_ORDER, (int32_t)first), NULL});
    }
}

int32_t tw_keep(tw_expr_model *model, int32_t domain, tw_node_id body) {
    const int32_t array = tw_add_array(model, model->domains[domain].count, body);
    tw_assign(model, array, 0, domain, body);
    if (!tw_varies(&model->graph, body)) {
        tw_note_sign(&model->arrays[array]);
    }
    return array;
}

/* A kink's width follows from how its arguments move, which is known for the elements of arrays. */
static tw_node_id through_array(tw_expr_model *model, tw_node_id id) {
    tw_graph *graph = &model->graph;
    const tw_node node = graph->nodes[id];
    if (node.domain == 0 || node.degree == 0 || node.op == TW_FETCH) {
        return id;
    }
    const tw_node_id key = tw_key(graph, node.domain, id, TW_KEY_KEPT);
    if (graph->nodes[key].c == TW_ZERO) {
        const tw_node_id fetch =
            tw_fetch_each(model, tw_keep(model, node.domain, id), node.domain, TW_IN_ORDER);
        tw_label(graph, fetch, tw_text_of(&node));
        tw_remember(graph, key, fetch);
    }
    return graph->nodes[key].c;
}

static tw_node_id kink(tw_expr_model *model, tw_op op, tw_node_id a, tw_node_id b) {
    tw_graph *graph = &model->graph;
    const int32_t domain = tw_domain_of(graph, a, b);
    const tw_node_id key = tw_key(graph, domain, tw_key(graph, domain, a, b), -(int32_t)op);
    if (graph->nodes[key].c == TW_ZERO) {
        const tw_node_id left = through_array(model, a), right = through_array(model, b);
        const int64_t count = model->domains[domain].count;
        const int32_t widths =
            add_array(model, (tw_array){.count = count,
                                        .values = tw_arena_zeros(&model->arena, count, sizeof(double))});
        tw_remember(graph, key,
                    tw_add_kink(graph, op, left, right, tw_fetch_each(model, widths, domain, TW_IN_ORDER)));
    }
    return graph->nodes[key].c;
}

/* A root, or a fractional power below 2, of what may reach zero and cannot pass it. */
static bool is_norm(const tw_graph *graph, tw_op op, tw_node_id a, tw_node_id b) {
    const tw_node *base = &graph->nodes[a];
    if (base->sign != TW_NOT_NEGATIVE || base->degree == 0 || base->op == TW_ABS || base->op == TW_MAX) {
        return false;
    }
    const double power = op == TW_POWER && tw_is_constant(graph, b) ? tw_constant_value(graph, b) : 0;
    return op == TW_SQRT || (power > 0 && power < 2 && power != 1);
}

tw_node_id tw_combine(tw_expr_model *model, tw_op op, tw_node_id a, tw_node_id b) {
    tw_graph *graph = &model->graph;
    const int32_t domain = tw_domain_of(graph, a, b);
    if (domain) {
        a = import(model, domain, a);
        b = import(model, domain, b);
    }
    if (tw_is_kink(op) && (tw_varies(graph, a) || tw_varies(graph, b))) {
        const bool keeps_sign = op == TW_MIN && graph->nodes[a].sign && graph->nodes[b].sign;
        return kink(model, keeps_sign ? TW_RAISED_MIN : op, a, b);
    }
    if ((op == TW_SQRT || op == TW_POWER) && is_norm(graph, op, a, b)) {
        a = kink(model, TW_LIFT, a, TW_ZERO);
    }
    return tw_apply(graph, op, a, b);
}
