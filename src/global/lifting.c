#include "global/lifting.h"

#include "expr/rules.h"

enum {
    MOST_COLUMNS = 600, /* the simplex method is dense */
    MOST_FUNCTIONS = 3000
};

static void add_weight(tw_interval *weight, tw_interval more) {
    *weight = tw_interval_add(*weight, more);
}

static tw_interval constant_of(const tw_graph *graph, tw_node_id id) {
    const double value = tw_constant_value(graph, id);
    return isfinite(value) ? tw_exactly(value) : TW_REALS;
}

void tw_spread_weights(const tw_flat *flat, tw_interval *weights) {
    const tw_graph *graph = &flat->graph;
    for (int64_t k = flat->stages[TW_VALUES].count - 1; k >= 0; k--) {
        const tw_node_id id = flat->stages[TW_VALUES].ids[k];
        const tw_node *node = &graph->nodes[id];
        const tw_interval weight = weights[id];
        if (tw_is_zero(weight) || !tw_is_linear(graph, node)) {
            continue;
        }
        weights[id] = tw_exactly(0);
        if (node->op == TW_MULTIPLY || node->op == TW_DIVIDE) {
            const bool by_b = tw_is_constant(graph, node->b);
            add_weight(&weights[by_b ? node->a : node->b],
                       tw_interval_apply(node->op, weight, constant_of(graph, by_b ? node->b : node->a)));
        } else {
            add_weight(&weights[node->a], node->op == TW_NEGATE ? tw_interval_negate(weight) : weight);
            add_weight(&weights[node->b], node->op == TW_SUBTRACT ? tw_interval_negate(weight) : weight);
        }
    }
}

/* Returns its number of entries. */
static int64_t make_form(const tw_lifting *self, tw_node_id id, tw_interval *weights, tw_workspace *memory) {
    const tw_graph *graph = &self->flat->graph;
    const tw_node_list *nodes = &self->flat->stages[TW_VALUES];
    tw_form *form = &self->forms[id];
    tw_entry *entries = form->entries ? NULL : tw_take_items(memory, self->column_count, sizeof *entries);
    if (!entries) {
        return form->count;
    }
    weights[id] = tw_exactly(1);
    tw_spread_weights(self->flat, weights);
    form->entries = entries;
    for (int32_t c = 0; c < self->column_count; c++) {
        if (!tw_is_zero(weights[self->columns[c].node])) {
            entries[form->count++] = (tw_entry){c, tw_middle(weights[self->columns[c].node])};
        }
    }
    for (int64_t k = 0; k < nodes->count; k++) {
        const tw_node_id own = nodes->ids[k];
        if (tw_is_constant(graph, own) && !tw_is_zero(weights[own])) {
            form->constant += tw_middle(weights[own]) * tw_constant_value(graph, own);
        }
        weights[own] = tw_exactly(0);
    }
    return form->count;
}

static bool same_arc(const tw_graph *graph, tw_node_id one, tw_node_id other) {
    const tw_node *a = &graph->nodes[one], *b = &graph->nodes[other];
    return a->op == b->op && (tw_varies(graph, a->a) ? a->b == b->b : a->a == b->a);
}

static void find_arc(const tw_lifting *self, tw_column *column) {
    const tw_graph *graph = &self->flat->graph;
    for (const tw_column *earlier = self->columns; earlier < column; earlier++) {
        if (earlier->owns_arc && same_arc(graph, column->node, earlier->node)) {
            column->arc = earlier->arc;
            return;
        }
    }
    column->arc = tw_arc_of(graph, column->node);
    column->owns_arc = true;
}

static void list_columns(tw_lifting *self) {
    const tw_graph *graph = &self->flat->graph;
    const tw_node_list *nodes = &self->flat->stages[TW_VALUES];
    for (int64_t k = 0; k < nodes->count; k++) {
        const tw_node *node = &graph->nodes[nodes->ids[k]];
        if (node->op == TW_CONSTANT || tw_is_linear(graph, node)) {
            continue;
        }
        if (self->column_count == MOST_COLUMNS) {
            self->column_count = 0;
            return;
        }
        self->columns[self->column_count++] = (tw_column){.node = nodes->ids[k]};
    }
}

void tw_lifting_open(tw_lifting *lifting, const tw_flat *flat, tw_workspace *memory) {
    const tw_graph *graph = &flat->graph;
    *lifting = (tw_lifting){.flat = flat, .columns = tw_take_items(memory, MOST_COLUMNS, sizeof(tw_column))};
    lifting->forms = tw_take_items(memory, graph->count, sizeof *lifting->forms);
    tw_interval *weights = tw_take_items(memory, graph->count, sizeof *weights);
    if (memory->failed || flat->function_count > MOST_FUNCTIONS) {
        return;
    }
    memset(lifting->forms, 0, (size_t)graph->count * sizeof *lifting->forms);
    memset(weights, 0, (size_t)graph->count * sizeof *weights);
    list_columns(lifting);
    for (int64_t i = 0; i < flat->function_count && lifting->column_count > 0; i++) {
        lifting->most_entries += make_form(lifting, flat->functions[i].value, weights, memory);
    }
    for (int64_t c = flat->size; c < lifting->column_count; c++) {
        tw_column *column = &lifting->columns[c];
        const tw_node *node = &graph->nodes[column->node];
        const tw_node_id terms[TW_CUT_TERMS] = {column->node, node->a, node->b};
        for (int k = 0; k < TW_CUT_TERMS; k++) {
            lifting->most_entries += TW_MOST_CUTS * make_form(lifting, terms[k], weights, memory);
        }
        if (tw_is_arc(graph, column->node)) {
            find_arc(lifting, column);
        }
    }
    lifting->most_rows = flat->function_count + TW_MOST_CUTS * lifting->column_count;
}

void tw_lifting_close(tw_lifting *lifting) {
    for (int64_t c = 0; c < lifting->column_count; c++) {
        if (lifting->columns[c].owns_arc) {
            tw_flat_free(lifting->columns[c].arc);
        }
    }
}
