/* From text to a schedule of registers. */
#include "curve/row_formula.h"

#include "base/error.h"
#include "base/sentence.h"
#include "expr/derive.h"
#include "kernels/refusal.h"
#include "lang/parser.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_PARAMETERS = 500 /* the Hessian is dense, and each of its entries has a register */
};

/* The formula comes first, so that it leads back to its memory. */
typedef struct whole {
    tw_row_formula formula;
    tw_expr_model model;
} whole;

static tw_expr_model *model_of(tw_row_formula *formula) {
    return &((whole *)formula)->model;
}

typedef struct builder {
    tw_parser parser; /* first, so that its callback finds the rest */
    const tw_table *table;
    const tw_row_source *source;
    tw_row_formula *formula;
    tw_derivatives (*derive)(struct builder *self, tw_node_id right); /* or NULL */
    bool columns_only;
    tw_node_list fetches; /* of the formula's columns */
    int64_t column_capacity;
} builder;

static const char *keep(tw_arena *arena, tw_span text) {
    char *copy = tw_arena_zeros(arena, tw_span_length(text) + 1, 1);
    return text.begin ? memcpy(copy, text.begin, (size_t)tw_span_length(text)) : copy;
}

static tw_node_id add_fetch(builder *self, const tw_column *column) {
    tw_row_formula *formula = self->formula;
    tw_arena *arena = &model_of(formula)->arena;
    formula->columns = (const tw_column **)tw_arena_grow(
        arena, (void *)formula->columns, &self->column_capacity, formula->column_count + 1, sizeof(void *));
    const tw_node fetch = {.op = TW_FETCH, .a = TW_ROW_COLUMNS, .b = (int32_t)formula->column_count};
    tw_node_list_add(arena, &self->fetches, tw_graph_add(self->parser.graph, fetch));
    formula->columns[formula->column_count] = column;
    return self->fetches.ids[formula->column_count++];
}

static tw_node_id fetch_column(builder *self, const tw_column *column, const char *place) {
    tw_row_formula *formula = self->formula;
    tw_arena *arena = &model_of(formula)->arena;
    for (int64_t k = 0; k < formula->column_count; k++) {
        if (formula->columns[k] == column) {
            return self->fetches.ids[k];
        }
    }
    if (column->fault) {
        tw_arena_fail(arena, TW_ERROR_INPUT, "%s", column->fault);
    }
    if (column->levels) {
        tw_complain(&self->parser.lexer, place, "column '%s' holds text, and a formula needs numbers",
                    tw_excerpt_of_name(column->name).text);
    }
    return add_fetch(self, column);
}

static tw_node_id resolve(tw_parser *parser, tw_span written) {
    builder *self = (builder *)parser;
    const tw_span name = tw_unquoted(written);
    const bool quoted = name.begin != written.begin;
    if (!self->columns_only && tw_find_symbol(parser, name)) {
        return tw_resolve(parser, name);
    }
    const int32_t exact = tw_dictionary_find(&self->table->names, name);
    if (exact >= 0) {
        return fetch_column(self, &self->table->columns[exact], written.begin);
    }
    if (!quoted && (!isnan(tw_predefined(name)) || !(self->columns_only || self->source->parameters))) {
        return tw_resolve(parser, name);
    }
    const tw_column *column = NULL;
    tw_error why;
    if (tw_table_find(self->table, keep(&parser->model->arena, name), &column, &why) != TW_OK) {
        tw_complain(&parser->lexer, written.begin, "%s", why.message);
    }
    return fetch_column(self, column, written.begin);
}

static tw_node_id parse_side(tw_parser *parser, const char **text) {
    const char *begin = parser->lexer.token.begin;
    const tw_node_id side = tw_parse_comparison(parser);
    *text = keep(&parser->model->arena, tw_text_since(&parser->lexer, begin));
    return side;
}

static void list_parameters(tw_row_formula *formula, const char *source_name) {
    tw_expr_model *model = model_of(formula);
    formula->parameter_count = model->unknowns.count;
    if (formula->parameter_count > MOST_PARAMETERS) {
        tw_arena_fail(&model->arena, TW_ERROR_INPUT, "%s has too many parameters: the limit is %d",
                      source_name, MOST_PARAMETERS);
    }
    formula->parameters =
        (const char **)tw_arena_zeros(&model->arena, formula->parameter_count + 1, sizeof(char *));
    for (int64_t j = 0; j < formula->parameter_count; j++) {
        formula->parameters[j] = keep(&model->arena, model->unknowns.items[j].name);
    }
}

/* Copies the listed nodes, whose marks give their registers. */
static void copy_nodes(tw_row_formula *formula, const tw_node_list *list) {
    tw_graph *graph = &model_of(formula)->graph;
    formula->node_count = (int32_t)list->count;
    formula->nodes = tw_arena_take(graph->arena, list->count, sizeof(tw_node));
    formula->constants = tw_arena_zeros(graph->arena, list->count, sizeof(double));
    for (int32_t at = 0; at < list->count; at++) {
        tw_node node = graph->nodes[list->ids[at]];
        if (tw_is_operator(node.op)) {
            node.a = graph->nodes[node.a].mark - 1;
            node.b = graph->nodes[node.b].mark - 1;
            node.c = graph->nodes[node.c].mark - 1;
        } else if (node.op == TW_CONSTANT) {
            formula->constants[at] = tw_constant_value(graph, list->ids[at]);
        }
        formula->nodes[at] = node;
    }
}

static void need_by(tw_node *node, int32_t part) {
    node->mark = (int32_t)tw_min(node->mark, part);
}

/* A register's part of the schedule, which its node's mark holds, is 0 if no column leads to it, and
 * otherwise one more than the lowest order that needs it. */
static void plan(tw_row_formula *formula) {
    tw_node *nodes = formula->nodes;
    for (int32_t at = 0; at < formula->node_count; at++) {
        const tw_node *node = &nodes[at];
        const bool by_row = tw_is_operator(node->op) ? nodes[node->a].mark || nodes[node->b].mark
                                                     : node->op == TW_FETCH && node->a == TW_ROW_COLUMNS;
        nodes[at].mark = by_row ? 1 + TW_ROW_CURVATURES : 0;
    }
    for (int64_t j = 0; j < formula->parameter_count; j++) {
        need_by(&nodes[formula->slopes[j]], 1 + TW_ROW_SLOPES);
    }
    need_by(&nodes[formula->value], 1 + TW_ROW_VALUES);
    need_by(&nodes[formula->left], 1 + TW_ROW_LEFT);
    for (int32_t at = formula->node_count - 1; at >= 0; at--) {
        const tw_node node = nodes[at];
        if (tw_is_operator(node.op) && node.mark) {
            need_by(&nodes[node.a], node.mark);
            need_by(&nodes[node.b], node.mark);
        }
    }
    formula->schedule = tw_arena_take(&model_of(formula)->arena, formula->node_count, sizeof(int32_t));
    for (int32_t part = 0, count = 0; part <= TW_ROW_ORDERS; formula->ends[part++] = count) {
        for (int32_t at = 0; at < formula->node_count; at++) {
            if (nodes[at].mark == part) {
                formula->schedule[count++] = at;
            }
        }
    }
}

static tw_derivatives find_derivatives(builder *self, tw_node_id right) {
    return tw_derive(self->parser.graph, right);
}

static tw_derivatives fetch_derivatives(builder *self, tw_node_id right) {
    tw_graph *graph = self->parser.graph;
    const tw_row_formula *formula = self->formula;
    const tw_column *column = formula->columns[graph->nodes[right].b];
    const int64_t size = formula->parameter_count;
    tw_derivatives found = {.count = size + size * (size + 1) / 2};
    tw_derivative *next = found.items = tw_arena_take(graph->arena, found.count, sizeof *found.items);
    for (int64_t j = 0; j < size; j++) {
        const tw_node_id by = tw_resolve(&self->parser, tw_span_of(formula->parameters[j]));
        *next++ = (tw_derivative){by, TW_ZERO, add_fetch(self, ++column)};
    }
    for (int64_t j = 0; j < size; j++) {
        for (int64_t k = 0; k <= j; k++) {
            *next++ = (tw_derivative){found.items[j].by, found.items[k].by, add_fetch(self, ++column)};
        }
    }
    return found;
}

static void compile(tw_row_formula *formula, tw_node_id left, tw_node_id right, tw_derivatives found) {
    tw_graph *graph = &model_of(formula)->graph;
    tw_arena *arena = graph->arena;
    tw_node_list list = {0};
    tw_node_list_add(arena, &list, TW_ZERO);
    tw_node_list_add(arena, &list, left);
    tw_node_list_add(arena, &list, right);
    for (int64_t k = 0; k < found.count; k++) {
        tw_node_list_add(arena, &list, found.items[k].node);
    }
    tw_collect(graph, &list);
    formula->left = graph->nodes[left].mark - 1;
    formula->value = graph->nodes[right].mark - 1;
    formula->slopes = tw_arena_zeros(arena, formula->parameter_count + 1, sizeof *formula->slopes);
    formula->curvatures = tw_arena_take(arena, found.count + 1, sizeof *formula->curvatures);
    for (int64_t i = 0; i < found.count; i++) {
        const tw_derivative own = found.items[i];
        const int32_t j = graph->nodes[own.by].b, k = graph->nodes[own.and_by].b;
        const int32_t at = graph->nodes[own.node].mark - 1;
        if (own.and_by == TW_ZERO) {
            formula->slopes[j] = at;
        } else {
            formula->curvatures[formula->curvature_count++] =
                (tw_row_curvature){(int32_t)tw_max(j, k), (int32_t)tw_min(j, k), at};
        }
    }
    copy_nodes(formula, &list);
    tw_unmark(graph, &list);
    plan(formula);
}

static void build(builder *self) {
    tw_row_formula *formula = self->formula;
    const tw_row_source *source = self->source;
    tw_expr_model *model = model_of(formula);
    tw_parser *parser = &self->parser;
    *parser =
        (tw_parser){.model = model, .graph = &model->graph, .free_names = true, .resolve_in_row = resolve};
    parser->lexer = tw_lexer_of_copy(&model->arena, source->name, source->text, true);
    tw_model_start(model, 256);
    for (const char *const *name = source->parameters; name && *name; name++) {
        tw_declare_unknown(parser, tw_span_of(*name));
    }
    tw_node_id left = TW_ZERO;
    if (source->is_curve) {
        if (!strchr(source->text, '~')) {
            tw_complain(&parser->lexer, parser->lexer.token.begin,
                        "a curve has a \"~\" between its target and its model, as in y ~ a*exp(-k*t)");
        }
        self->columns_only = true;
        left = parse_side(parser, &formula->left_text);
        self->columns_only = false;
        tw_expect(&parser->lexer, '~', "an operator or \"~\"");
    }
    const tw_node_id right = parse_side(parser, &formula->right_text);
    tw_expect(&parser->lexer, TW_TOKEN_END, "an operator or the end of the formula");
    list_parameters(formula, source->name);
    compile(formula, left, right, self->derive ? self->derive(self, right) : (tw_derivatives){0});
}

static tw_code try_to_build(builder *self) {
    if (setjmp(model_of(self->formula)->arena.escape) == 0) {
        build(self);
    }
    return model_of(self->formula)->arena.failure;
}

static bool is_in_name(char c) {
    return tw_is_letter(c) || tw_is_digit(c) || c == '_';
}

/* Whether the name is not a plain one, and yet the text has it outside backquotes. */
static bool lacks_backquotes(const char *text, const char *name) {
    size_t length = 0;
    while (is_in_name(name[length])) {
        length++;
    }
    const bool is_plain = !name[length];
    length = strlen(name);
    bool quoted = false;
    for (const char *at = text; !is_plain && *at; at++) {
        quoted ^= *at == '`';
        if (!quoted && (at == text || !is_in_name(at[-1])) && strncmp(at, name, length) == 0 &&
            !is_in_name(at[length])) {
            return true;
        }
    }
    return false;
}

/* Such a name is the likely cause of a refusal, so the advice joins the message's first line. */
static void advise_backquotes(const tw_table *table, const char *text, tw_error *error) {
    for (int64_t j = 0; j < table->column_count; j++) {
        if (lacks_backquotes(text, table->columns[j].name)) {
            const tw_error refusal = *error;
            const int line = (int)strcspn(refusal.message, "\n");
            error->message[line] = '\0';
            tw_append(error->message, sizeof error->message, "; write the column in backquotes, as `%s`%s",
                      tw_excerpt_of_name(table->columns[j].name).text, refusal.message + line);
            return;
        }
    }
}

static tw_code create(builder self, tw_row_formula **formula, tw_error *error) {
    const tw_row_source *source = self.source;
    *formula = NULL;
    const tw_operator_kernels *kernels = tw_operator_kernels_find(source->kernels);
    if (!kernels) {
        return tw_refuse_kernels(source->kernels, error);
    }
    whole *made = calloc(1, sizeof *made);
    if (!made) {
        return tw_out_of_memory(error);
    }
    made->model.arena.error = error;
    made->model.kernels = made->formula.kernels = kernels;
    self.formula = &made->formula;
    const tw_code code = try_to_build(&self);
    tw_dictionary_free(&self.parser.names);
    if (code == TW_ERROR_INPUT && error) {
        advise_backquotes(self.table, source->text, error);
    }
    if (code == TW_OK) {
        *formula = self.formula;
    } else {
        tw_row_formula_free(self.formula);
    }
    return code;
}

tw_code tw_row_formula_create(const tw_table *table, const tw_row_source *source, tw_row_formula **formula,
                              tw_error *error) {
    return create((builder){.table = table, .source = source, .derive = find_derivatives}, formula, error);
}

tw_code tw_row_formula_of_values(const tw_table *table, const tw_row_source *source, tw_row_formula **formula,
                                 tw_error *error) {
    return create((builder){.table = table, .source = source}, formula, error);
}

tw_code tw_row_formula_of_samples(const tw_table *table, const tw_row_source *source,
                                  tw_row_formula **formula, tw_error *error) {
    return create((builder){.table = table, .source = source, .derive = fetch_derivatives}, formula, error);
}

void tw_row_formula_free(tw_row_formula *formula) {
    if (formula) {
        tw_arena_free(&model_of(formula)->arena);
        free(formula);
    }
}
