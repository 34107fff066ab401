/* What names stand for. */
#include "lang/parser.h"

#include "base/sentence.h"

#include <math.h>
#include <stdio.h>

const tw_symbol *tw_find_symbol(const tw_parser *parser, tw_span name) {
    const int32_t number = tw_dictionary_find(&parser->names, tw_unquoted(name));
    return number < 0 ? NULL : &parser->symbols[number];
}

double tw_predefined(tw_span name) {
    if (tw_span_equal(name, tw_span_of("pi")) || tw_span_equal(name, tw_span_of("\u03c0"))) {
        return M_PI;
    }
    return tw_span_equal(name, tw_span_of("inf")) ? INFINITY : NAN;
}

int32_t tw_add_name(const tw_parser *parser, tw_dictionary *dictionary, tw_span name) {
    const int64_t known = dictionary->count;
    const int32_t number = tw_dictionary_add(dictionary, tw_unquoted(name));
    if (number < 0) {
        tw_arena_exhausted(&parser->model->arena);
    }
    if (number < known) {
        tw_complain(&parser->lexer, name.begin, "%s is already declared", tw_excerpt_of(name).text);
    }
    return number;
}

void tw_declare(tw_parser *parser, tw_span name, tw_symbol symbol) {
    if (!isnan(tw_predefined(name)) && !parser->of_fit) {
        tw_complain(&parser->lexer, name.begin, "%s is predefined; choose another name",
                    tw_excerpt_of(name).text);
    }
    const int32_t number = tw_add_name(parser, &parser->names, name);
    parser->symbols = tw_arena_grow(&parser->model->arena, parser->symbols, &parser->symbol_capacity,
                                    number + 1, sizeof symbol);
    parser->symbols[number] = symbol;
}

int32_t tw_add_group(tw_parser *parser, tw_item item, tw_span name) {
    tw_expr_model *model = parser->model;
    tw_groups *groups = item == TW_UNKNOWN ? &model->unknowns : &model->constraints;
    tw_array *array = &model->arrays[item == TW_UNKNOWN ? TW_UNKNOWNS : TW_CONSTRAINTS];
    const int32_t first = (int32_t)array->count;
    array->count += tw_turn_count(parser);
    if (array->count > TW_MOST_TURNS) {
        tw_complain(&parser->lexer, parser->lexer.previous_end, "there are too many %s: the limit is %d",
                    item == TW_UNKNOWN ? "unknowns" : "constraints", TW_MOST_TURNS);
    }
    groups->items = tw_arena_grow(&model->arena, groups->items, &groups->capacity, groups->count + 1,
                                  sizeof *groups->items);
    groups->items[groups->count++] = (tw_group){tw_unquoted(name), first, parser->domain};
    return first;
}

int32_t tw_declare_unknown(tw_parser *parser, tw_span name) {
    const int32_t first = tw_add_group(parser, TW_UNKNOWN, name);
    const int64_t end = first + tw_turn_count(parser);
    double *start = tw_reserve(parser, &parser->start, end);
    double *lower = tw_reserve(parser, &parser->lower, end), *upper = tw_reserve(parser, &parser->upper, end);
    for (int64_t j = first; j < end; j++) {
        start[j] = 0;
        lower[j] = -INFINITY;
        upper[j] = INFINITY;
    }
    const tw_node_id node = parser->domain ? TW_ZERO : tw_fetch_one(parser->model, TW_UNKNOWNS, first);
    tw_declare(parser, name, (tw_symbol){TW_SYMBOL_VAR, parser->domain, node, TW_UNKNOWNS, first});
    return first;
}

tw_hint tw_near_symbol(const tw_parser *parser, tw_span name) {
    tw_guess guess = {.wanted = name};
    for (int64_t k = 0; k < parser->names.count; k++) {
        tw_consider(&guess, tw_dictionary_key(&parser->names, k));
    }
    tw_consider(&guess, tw_span_of("pi"));
    tw_consider(&guess, tw_span_of("inf"));
    return tw_hint_of(&guess);
}

/* Declares a name at its first use, where that is allowed. */
static const tw_symbol *adopt(tw_parser *parser, tw_span name, bool indexed) {
    if (parser->of_fit) {
        tw_complain(&parser->lexer, name.begin, "the model has no parameter %s%s", tw_excerpt_of(name).text,
                    indexed ? "; a name with brackets goes in backquotes"
                            : tw_near_symbol(parser, name).text);
    }
    if (!parser->free_names) {
        const tw_hint near = tw_near_symbol(parser, name);
        tw_complain(&parser->lexer, name.begin, "%s is not declared%s", tw_excerpt_of(name).text,
                    *near.text ? near.text : "; a var, param or let must come before its use");
    }
    const int32_t around = parser->domain;
    parser->domain = 0;
    if (tw_use_setting(parser, name)) {
        tw_declare_set_param(parser, name);
    } else if (indexed) {
        tw_declare(parser, name, (tw_symbol){.kind = TW_SYMBOL_FREE_ARRAY, .array = TW_UNKNOWNS});
    } else {
        tw_declare_unknown(parser, name);
    }
    parser->domain = around;
    return tw_find_symbol(parser, name);
}

tw_node_id tw_resolve(tw_parser *parser, tw_span name) {
    const int32_t level = parser->domain ? tw_index_named(parser, name) : 0;
    if (level) {
        return tw_index_node(parser, level);
    }
    const tw_symbol *symbol = tw_find_symbol(parser, name);
    if (!symbol && !isnan(tw_predefined(name))) {
        return tw_constant(parser->graph, tw_predefined(name));
    }
    symbol = symbol ? symbol : adopt(parser, name, false);
    if (symbol->shape || symbol->kind == TW_SYMBOL_FREE_ARRAY) {
        const tw_excerpt shown = tw_excerpt_of(name);
        tw_complain(&parser->lexer, name.begin, "%s has elements, so it needs an index, as in %s[i]",
                    shown.text, shown.text);
    }
    return symbol->node;
}

const tw_symbol *tw_resolve_array(tw_parser *parser, tw_span name) {
    const tw_symbol *symbol = tw_find_symbol(parser, name);
    const bool is_index = tw_index_named(parser, name);
    symbol = symbol || is_index ? symbol : adopt(parser, name, true);
    if (is_index || (!symbol->shape && symbol->kind != TW_SYMBOL_FREE_ARRAY)) {
        tw_complain(&parser->lexer, name.begin, "%s is one number, so it takes no index",
                    tw_excerpt_of(name).text);
    }
    return symbol;
}

tw_span tw_subscripted_name(const tw_subscripts *written, const double *values, char text[TW_NAME_SIZE]) {
    snprintf(text, TW_NAME_SIZE, "%.*s", (int)tw_span_length(written->name), written->name.begin);
    for (int k = 0; k < written->count; k++) {
        tw_append(text, TW_NAME_SIZE, "%c%.15g%s", k ? ',' : '[', values[k] + 0,
                  k + 1 < written->count ? "" : "]");
    }
    return tw_span_of(text);
}

int32_t tw_free_element(tw_parser *parser, const tw_subscripts *written, const double *values) {
    char text[TW_NAME_SIZE];
    const tw_span name = tw_subscripted_name(written, values, text);
    const tw_symbol *known = tw_find_symbol(parser, name);
    if (known) {
        return known->first;
    }
    if (!parser->free_names) {
        tw_complain(&parser->lexer, written->name.begin, "there is no unknown %s", text);
    }
    const int64_t length = tw_span_length(name);
    const char *kept = memcpy(tw_arena_take(&parser->model->arena, length, 1), text, (size_t)length);
    const int32_t around = parser->domain;
    parser->domain = 0;
    const int32_t index = tw_declare_unknown(parser, (tw_span){kept, kept + length});
    parser->domain = around;
    return index;
}
