#include "expr/graph.h"

#include "base/integers.h"
#include "interval/interval.h"
#include "kernels/operate.h"

enum {
    LARGEST_WHOLE_POWER =
        32 /* repeated squaring loses about a third of the exponent in units of the last place */
};

double tw_operate(tw_op op, double a, double b, double c) {
    return operate(op, a, b, c);
}

/* What makes two nodes the same. */
typedef struct identity {
    tw_op op;
    int32_t domain, a, b;
} identity;

static inline tw_node_id *slot_for(const tw_graph *graph, identity own) {
    const uint64_t arguments = (uint64_t)(uint32_t)own.a << 32 | (uint32_t)own.b;
    uint64_t hash = arguments + ((uint64_t)own.domain << 8 | own.op) * 0xBF58476D1CE4E5B9U;
    hash = (hash ^ hash >> 29) * 0x9E3779B97F4A7C15U;
    const int64_t mask = graph->table_size - 1;
    for (int64_t at = (int64_t)(hash >> 32) & mask;; at = (at + 1) & mask) {
        const tw_node *held = &graph->nodes[graph->table[at]];
        if (graph->table[at] == TW_ZERO ||
            (held->a == own.a && held->b == own.b && held->op == own.op && held->domain == own.domain)) {
            return &graph->table[at];
        }
    }
}

static void enlarge_table(tw_graph *graph) {
    const tw_node_id *old = graph->table;
    const int64_t old_size = graph->table_size;
    while (graph->table_size <= 2 * graph->count) {
        graph->table_size *= 4;
    }
    graph->table = tw_arena_zeros(graph->arena, graph->table_size, sizeof *old);
    for (int64_t at = 0; at < old_size; at++) {
        if (old[at] != TW_ZERO) {
            const tw_node *node = &graph->nodes[old[at]];
            *slot_for(graph, (identity){node->op, node->domain, node->a, node->b}) = old[at];
        }
    }
    tw_arena_drop(graph->arena, old, old_size, sizeof *old);
}

static inline tw_node_id append(tw_graph *graph, identity own) {
    if (graph->count == graph->most_nodes) {
        tw_arena_fail(graph->arena, TW_ERROR_INPUT,
                      "the problem is too large: the limit is %d operations, with those of its derivatives; "
                      "write it with indexed sums",
                      TW_MOST_NODES);
    }
    graph->nodes =
        tw_arena_grow(graph->arena, graph->nodes, &graph->capacity, graph->count + 1, sizeof(tw_node));
    graph->nodes[graph->count] = (tw_node){.op = own.op, .domain = own.domain, .a = own.a, .b = own.b};
    return (tw_node_id)graph->count++;
}

tw_node_id tw_graph_add(tw_graph *graph, tw_node node) {
    const tw_node_id id = append(graph, (identity){0});
    graph->nodes[id] = node;
    return id;
}

static tw_node_id intern(tw_graph *graph, tw_op op, int32_t domain, int32_t a, int32_t b) {
    if (graph->table_size <= 2 * graph->count) {
        enlarge_table(graph);
    }
    const identity own = {op, domain, a, b};
    tw_node_id *slot = slot_for(graph, own);
    if (*slot == TW_ZERO) {
        *slot = append(graph, own);
    }
    return *slot;
}

void tw_graph_start(tw_graph *graph, tw_arena *arena, int64_t expected_nodes) {
    *graph =
        (tw_graph){.arena = arena, .capacity = expected_nodes, .table_size = 64, .most_nodes = TW_MOST_NODES};
    while (graph->table_size < expected_nodes) {
        graph->table_size *= 2;
    }
    graph->table = tw_arena_zeros(arena, graph->table_size, sizeof *graph->table);
    graph->nodes = tw_arena_take(arena, graph->capacity, sizeof *graph->nodes);
    tw_graph_add(graph, (tw_node){.op = TW_CONSTANT, .sign = TW_NOT_NEGATIVE});
    tw_constant(graph, 1);
}

tw_node_id tw_constant(tw_graph *graph, double value) {
    if (value == 0) {
        return TW_ZERO;
    }
    int32_t halves[2];
    memcpy(halves, &value, sizeof halves);
    const tw_node_id id = intern(graph, TW_CONSTANT, 0, halves[0], halves[1]);
    graph->nodes[id].sign = tw_sign_of(value);
    return id;
}

tw_node_id tw_key(tw_graph *graph, int32_t domain, int32_t a, int32_t b) {
    return intern(graph, TW_KEY, domain, a, b);
}

static int degree_of(tw_op op, int a, int b) {
    switch (op) {
    case TW_ADD:
    case TW_SUBTRACT:
    case TW_NEGATE:
        return a > b ? a : b;
    case TW_MULTIPLY:
    case TW_CHAIN:
        return a + b;
    case TW_SQUARE:
        return 2 * a;
    case TW_DIVIDE:
        return b ? TW_NO_POLYNOMIAL : a;
    default:
        return a || b ? TW_NO_POLYNOMIAL : 0;
    }
}

static int64_t sign_of(const tw_graph *graph, tw_op op, tw_node_id left, tw_node_id right) {
    const int64_t a = graph->nodes[left].sign, b = graph->nodes[right].sign;
    switch (op) {
    case TW_ADD:
        return a && b ? tw_max(a, b) : TW_ANY_SIGN;
    case TW_MULTIPLY:
    case TW_DIVIDE:
    case TW_MIN:
    case TW_RAISED_MIN:
        return tw_min(a, b);
    case TW_MAX:
        return tw_max(a, b);
    case TW_SQUARE:
    case TW_ABS:
        return tw_max(a, TW_NOT_NEGATIVE);
    case TW_WHOLE_POWER:
        return (int)tw_constant_value(graph, right) % 2 ? a : tw_max(a, TW_NOT_NEGATIVE);
    case TW_POWER:
    case TW_SQRT:
    case TW_LIFT:
        return a;
    case TW_EXP:
    case TW_COSH:
    case TW_SIGMOID:
    case TW_SOFTPLUS:
        return TW_POSITIVE;
    default:
        return TW_ANY_SIGN;
    }
}

static tw_node_id describe(tw_graph *graph, tw_node_id id, tw_op op, tw_node_id a, tw_node_id b) {
    tw_node *nodes = graph->nodes;
    nodes[id].degree = (uint8_t)tw_min(degree_of(op, nodes[a].degree, nodes[b].degree), TW_NO_POLYNOMIAL);
    nodes[id].sign = (uint8_t)sign_of(graph, op, a, b);
    return id;
}

static tw_node_id operation(tw_graph *graph, tw_op op, tw_node_id a, tw_node_id b) {
    return describe(graph, intern(graph, op, tw_domain_of(graph, a, b), a, b), op, a, b);
}

tw_node_id tw_add_kink(tw_graph *graph, tw_op op, tw_node_id a, tw_node_id b, tw_node_id width) {
    const tw_node_id id = append(graph, (identity){op, tw_domain_of(graph, a, b), a, b});
    graph->nodes[id].c = width;
    return describe(graph, id, op, a, b);
}

static tw_node_id constant_power(tw_graph *graph, tw_node_id base, tw_node_id exponent) {
    const double power = tw_constant_value(graph, exponent);
    if (power == 0 || power == 1) {
        return power == 0 ? TW_ONE : base;
    }
    if (power == 2 || power == 0.5) {
        return operation(graph, power == 2 ? TW_SQUARE : TW_SQRT, base, TW_ZERO);
    }
    const bool whole = fabs(power) <= LARGEST_WHOLE_POWER && power == (int)power;
    return operation(graph, whole ? TW_WHOLE_POWER : TW_POWER, base, exponent);
}

static tw_node_id product(tw_graph *graph, tw_op op, tw_node_id a, tw_node_id b) {
    if (a == TW_ONE || b == TW_ONE) {
        return a == TW_ONE ? b : a;
    }
    if (a == b) {
        return operation(graph, TW_SQUARE, a, TW_ZERO);
    }
    return operation(graph, op, a < b ? a : b, a < b ? b : a);
}

bool tw_may_fold(const tw_graph *graph, tw_op op, double a, double b) {
    return !graph->exact || tw_width(tw_interval_apply(op, tw_exactly(a), tw_exactly(b))) == 0;
}

tw_node_id tw_apply(tw_graph *graph, tw_op op, tw_node_id a, tw_node_id b) {
    if (tw_is_constant(graph, a) && tw_is_constant(graph, b) &&
        tw_may_fold(graph, op, tw_constant_value(graph, a), tw_constant_value(graph, b))) {
        return tw_constant(graph,
                           tw_operate(op, tw_constant_value(graph, a), tw_constant_value(graph, b), 0));
    }
    if (op == TW_MULTIPLY || op == TW_CHAIN) {
        return product(graph, op, a, b);
    }
    if (op == TW_POWER && tw_is_constant(graph, b)) {
        return constant_power(graph, a, b);
    }
    if (((op == TW_ADD || op == TW_SUBTRACT) && b == TW_ZERO) || (op == TW_DIVIDE && b == TW_ONE)) {
        return a;
    }
    return op == TW_ADD && a == TW_ZERO ? b : operation(graph, op, a, b);
}

void tw_label(tw_graph *graph, tw_node_id id, tw_span text) {
    tw_node *node = &graph->nodes[id];
    if (!node->text) {
        node->text = text.begin;
        node->text_length = (uint8_t)tw_min(tw_span_length(text), UINT8_MAX);
    }
}

void tw_node_list_add(tw_arena *arena, tw_node_list *list, tw_node_id id) {
    list->ids = tw_arena_grow(arena, list->ids, &list->capacity, list->count + 1, sizeof id);
    list->ids[list->count++] = id;
}

static int by_number(const void *a, const void *b) {
    return *(const tw_node_id *)a - *(const tw_node_id *)b;
}

void tw_collect(tw_graph *graph, tw_node_list *list) {
    int64_t distinct = 0;
    for (int64_t k = 0; k < list->count; k++) {
        tw_node *node = &graph->nodes[list->ids[k]];
        if (node->mark) {
            continue;
        }
        node->mark = 1;
        list->ids[distinct++] = list->ids[k];
        if (tw_is_operator(node->op)) {
            tw_node_list_add(graph->arena, list, node->a);
            tw_node_list_add(graph->arena, list, node->b);
            tw_node_list_add(graph->arena, list, node->c);
        }
    }
    list->count = distinct;
    if (distinct > 1) {
        qsort(list->ids, (size_t)distinct, sizeof *list->ids, by_number);
    }
    for (int64_t k = 0; k < distinct; k++) {
        graph->nodes[list->ids[k]].mark = (int32_t)k + 1;
    }
}

void tw_unmark(tw_graph *graph, const tw_node_list *list) {
    for (int64_t k = 0; k < list->count; k++) {
        graph->nodes[list->ids[k]].mark = 0;
    }
}
