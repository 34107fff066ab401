#include "lang/parser.h"

#include "expr/program.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* low <= value <= high, on each turn. */
typedef struct row {
    tw_node_id low, value, high;
} row;

static bool is_relation(int kind) {
    return kind == TW_TOKEN_EQUAL || kind == TW_TOKEN_AT_MOST || kind == TW_TOKEN_AT_LEAST;
}

/* Whether "name:", "name[ranges]:" or "[ranges]:" comes next. */
static bool at_label(const tw_lexer *lexer) {
    tw_lexer ahead = *lexer;
    const int64_t level = ahead.open_brackets - (ahead.kind == '[');
    const bool named = tw_accept(&ahead, TW_TOKEN_NAME);
    if (ahead.kind != '[') {
        return named && ahead.kind == ':';
    }
    while (ahead.kind != TW_TOKEN_END && ahead.open_brackets > level) {
        tw_advance(&ahead);
    }
    return tw_accept(&ahead, ']') && ahead.kind == ':';
}

/* Those without a name are called c1, c2, ... by position, so no other may be. */
static void claim_name(tw_parser *parser, tw_span name, const char *place) {
    const tw_groups *groups = &parser->model->constraints;
    char own[32] = "";
    bool taken = false;
    if (name.begin) {
        tw_add_name(parser, &parser->constraint_names, name);
        int64_t position = 0;
        const char *digit = name.begin + 1;
        for (; digit < name.end && tw_is_digit(*digit) && position <= groups->count && name.begin[1] != '0';
             digit++) {
            position = 10 * position + (*digit - '0');
        }
        parser->numbered_names |= *name.begin == 'c' && position > 0;
        taken = *name.begin == 'c' && digit == name.end && position > 0 && position <= groups->count &&
                !groups->items[position - 1].name.begin;
    } else if (parser->numbered_names) {
        snprintf(own, sizeof own, "c%" PRId64, groups->count + 1);
        name = tw_span_of(own);
        taken = tw_dictionary_find(&parser->constraint_names, name) >= 0;
    }
    if (taken) {
        tw_complain(&parser->lexer, place,
                    "two constraints would be called %s, one of them by its position; name them both",
                    tw_excerpt_of(name).text);
    }
}

/* A side that is infinite on some turns, as in x[i] <= cap[i], would leave no finite difference. There it
 * counts as 0, and moves the limit instead: what is returned is 0 or infinite. */
static tw_node_id split_off_infinities(tw_parser *parser, tw_node_id *side) {
    tw_expr_model *model = parser->model;
    const int64_t count = tw_turn_count(parser);
    if (tw_varies(parser->graph, *side) ||
        (tw_is_constant(parser->graph, *side) && isfinite(tw_constant_value(parser->graph, *side)))) {
        return TW_ZERO;
    }
    const int32_t finite = tw_keep(model, parser->domain, *side),
                  infinite = tw_add_array(model, count, TW_ZERO);
    double *values = model->arrays[finite].values, *limits = model->arrays[infinite].values;
    for (int64_t i = 0; i < count; i++) {
        limits[i] = isfinite(values[i]) ? 0 : values[i];
        values[i] = isfinite(values[i]) ? values[i] : 0;
    }
    *side = tw_fetch(model, finite, parser->domain, TW_IN_ORDER);
    return tw_fetch(model, infinite, parser->domain, TW_IN_ORDER);
}

static row one_sided(tw_parser *parser, tw_node_id left, int relation, tw_node_id right) {
    const tw_node_id left_limit = split_off_infinities(parser, &left);
    const tw_node_id limit =
        tw_apply(parser->graph, TW_SUBTRACT, split_off_infinities(parser, &right), left_limit);
    row own = {limit, tw_combine(parser->model, TW_SUBTRACT, left, right), limit};
    if (relation == TW_TOKEN_AT_MOST) {
        own.low = tw_constant(parser->graph, -INFINITY);
    } else if (relation == TW_TOKEN_AT_LEAST) {
        own.high = tw_constant(parser->graph, INFINITY);
    }
    return own;
}

static row parse_relation(tw_parser *parser) {
    tw_lexer *lexer = &parser->lexer;
    const char *begin = lexer->token.begin;
    const tw_node_id left = tw_parse_expression(parser);
    const int relation = lexer->kind;
    if (!is_relation(relation)) {
        tw_unexpected(lexer, "==, <= or >=");
    }
    tw_advance(lexer);
    const tw_node_id right = tw_parse_expression(parser);
    if (!is_relation(lexer->kind)) {
        const row own = one_sided(parser, left, relation, right);
        tw_label(parser->graph, own.value, tw_text_since(lexer, begin));
        return own;
    }
    if (relation == TW_TOKEN_EQUAL || !tw_accept(lexer, relation)) {
        tw_complain(lexer, lexer->token.begin,
                    "a constraint with two signs has the form LOW <= A <= HIGH; split this one in two");
    }
    const tw_node_id last = tw_parse_expression(parser);
    if (tw_varies(parser->graph, left) || tw_varies(parser->graph, last)) {
        tw_complain(lexer, begin,
                    "in LOW <= A <= HIGH only A may depend on unknowns; split this constraint in two");
    }
    return relation == TW_TOKEN_AT_MOST ? (row){left, right, last} : (row){last, right, left};
}

static void add_rows(tw_parser *parser, tw_span name, row own, const char *place) {
    tw_expr_model *model = parser->model;
    const int32_t first = tw_add_group(parser, TW_CONSTRAINT, name);
    const int64_t end = first + tw_turn_count(parser);
    double *lower = tw_reserve(parser, &parser->constraint_lower, end),
           *upper = tw_reserve(parser, &parser->constraint_upper, end);
    parser->linear =
        tw_arena_grow(&model->arena, parser->linear, &parser->linear_capacity, end + 1, sizeof(bool));
    tw_tabulate(model, parser->domain, own.low, lower + first);
    tw_tabulate(model, parser->domain, own.high, upper + first);
    for (int64_t i = first; i < end; i++) {
        parser->linear[i] = parser->graph->nodes[own.value].degree <= 1;
        if (!(lower[i] <= upper[i] && lower[i] < INFINITY && upper[i] > -INFINITY)) {
            tw_complain(&parser->lexer, place,
                        "no number lies within this constraint's limits%s, from %.15g to %.15g",
                        tw_turn_text(parser, i - first).text, lower[i], upper[i]);
        }
    }
    tw_assign(model, TW_CONSTRAINTS, first, parser->domain, own.value);
}

void tw_parse_constraint(tw_parser *parser) {
    tw_lexer *lexer = &parser->lexer;
    const char *place = lexer->token.begin;
    tw_span name = {0};
    if (at_label(lexer)) {
        if (lexer->kind == TW_TOKEN_NAME) {
            name = lexer->token;
            tw_advance(lexer);
        }
        tw_parse_shape(parser);
        tw_expect(lexer, ':', "\":\"");
    }
    claim_name(parser, name, place);
    place = lexer->token.begin;
    add_rows(parser, name, parse_relation(parser), place);
    parser->domain = 0;
}
