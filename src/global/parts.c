#include "global/parts.h"

#include "expr/rules.h"

enum {
    SHARED = -1,
    MOST_VISITS = 200000000, /* making each part walks the whole graph */
    MOST_CURVED_SIZE = 300   /* the Hessian is dense */
};

static int32_t leader(int32_t *links, int32_t id) {
    while (links[id] != id) {
        id = links[id] = links[links[id]];
    }
    return id;
}

/* Joins each node that is within a term or a constraint to its arguments. A set's leader is its first node.
 */
static void join_terms(const tw_flat *whole, int32_t *links, bool *within) {
    const tw_graph *graph = &whole->graph;
    const tw_node_list *nodes = &whole->stages[TW_VALUES];
    for (int64_t i = 1; i < whole->function_count; i++) {
        within[whole->functions[i].value] = true;
    }
    for (int64_t k = nodes->count - 1; k >= 0; k--) {
        const tw_node_id id = nodes->ids[k];
        const tw_node *node = &graph->nodes[id];
        within[id] = node->degree > 0 && (within[id] || !tw_is_linear(graph, node));
        for (int i = 0; i < 2 && within[id] && tw_is_operator(node->op); i++) {
            const tw_node_id argument = i ? node->b : node->a;
            if (tw_varies(graph, argument)) {
                const int32_t one = leader(links, id), other = leader(links, argument);
                links[tw_max(one, other)] = (int32_t)tw_min(one, other);
                within[argument] = true;
            }
        }
    }
}

bool tw_partition_make(tw_partition *partition, const tw_flat *whole, tw_workspace *memory) {
    const int64_t count = whole->graph.count;
    int32_t *owners = tw_take_items(memory, count, sizeof *owners),
            *links = tw_take_items(memory, count, sizeof *links);
    bool *within = tw_take_items(memory, count, sizeof *within);
    if (memory->failed) {
        return false;
    }
    for (int32_t id = 0; id < count; id++) {
        links[id] = id;
        within[id] = false;
    }
    join_terms(whole, links, within);
    *partition = (tw_partition){whole, 0, owners};
    for (int32_t id = 0; id < count; id++) {
        const int32_t first = leader(links, id);
        if (!within[id]) {
            owners[id] = SHARED;
        } else if (first != id) {
            owners[id] = owners[first];
        } else { /* the last part that can be afforded takes all that are left */
            partition->count += partition->count * count < MOST_VISITS;
            owners[id] = partition->count - 1;
        }
    }
    return true;
}

typedef struct extract {
    const tw_partition *partition;
    int32_t number;
    const tw_part *part;
    tw_node_id *images;
} extract;

/* The constant terms of the objective go to part 0. */
static tw_node_id argument_of(const extract *self, tw_node_id user, tw_node_id argument) {
    const tw_graph *graph = &self->partition->whole->graph;
    const bool adds = graph->nodes[user].op == TW_ADD || graph->nodes[user].op == TW_SUBTRACT;
    const bool constant_term = adds && self->partition->owners[user] == SHARED && !tw_varies(graph, argument);
    return constant_term && self->number > 0 ? TW_ZERO : self->images[argument];
}

static void write_part(tw_flat *flat, const void *source) {
    const extract *self = source;
    const tw_flat *whole = self->partition->whole;
    const tw_node_list *nodes = &whole->stages[TW_VALUES];
    flat->graph.exact = true;
    memset(self->images, 0, (size_t)whole->graph.count * sizeof *self->images);
    for (int32_t j = 0; j < flat->size; j++) {
        self->images[TW_FIRST_UNKNOWN + self->part->unknowns[j]] = TW_FIRST_UNKNOWN + j;
        flat->bounds[j] = whole->bounds[self->part->unknowns[j]];
    }
    for (int64_t k = 0; k < nodes->count; k++) {
        const tw_node_id id = nodes->ids[k];
        const tw_node *node = &whole->graph.nodes[id];
        const int32_t owner = self->partition->owners[id];
        if (node->op == TW_CONSTANT) {
            self->images[id] = tw_constant(&flat->graph, tw_constant_value(&whole->graph, id));
        } else if (tw_is_operator(node->op) && (owner == SHARED || owner == self->number)) {
            self->images[id] = tw_apply(&flat->graph, node->op, argument_of(self, id, node->a),
                                        argument_of(self, id, node->b));
        }
    }
    for (int64_t i = 0; i < flat->function_count; i++) {
        const tw_flat_function *function = &whole->functions[self->part->functions[i]];
        const bool repeats_constant = self->number > 0 && !tw_varies(&whole->graph, function->value);
        flat->functions[i].value = repeats_constant ? TW_ZERO : self->images[function->value];
        flat->functions[i].limits = function->limits;
    }
}

bool tw_part_make(const tw_partition *partition, int32_t number, tw_workspace *memory, tw_part *part) {
    const tw_flat *whole = partition->whole;
    *part = (tw_part){.unknowns = tw_take_items(memory, whole->size, sizeof(int64_t)),
                      .functions = tw_take_items(memory, whole->function_count, sizeof(int64_t))};
    const extract self = {partition, number, part,
                          tw_take_items(memory, whole->graph.count, sizeof(tw_node_id))};
    if (memory->failed) {
        return false;
    }
    tw_flat_writer writer = {.write = write_part, .source = &self};
    for (int64_t j = 0; j < whole->size; j++) {
        if (partition->owners[TW_FIRST_UNKNOWN + j] == number) {
            part->unknowns[writer.size++] = j;
        }
    }
    for (int64_t i = 0; i < whole->function_count; i++) {
        if (i == 0 || tw_max(partition->owners[whole->functions[i].value], 0) == number) {
            part->functions[writer.function_count++] = i;
        }
    }
    if (writer.size <= MOST_CURVED_SIZE) {
        part->flat = tw_flat_make(writer, (tw_flat_options){.order = TW_CURVATURES});
    }
    part->has_curvatures = part->flat != NULL;
    if (!part->flat) {
        part->flat = tw_flat_make(writer, (tw_flat_options){.order = TW_SLOPES});
    }
    return part->flat != NULL;
}
