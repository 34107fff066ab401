/* Numbers in square brackets: [1, 2.5, 4], or rows of them. */
#include "lang/parser.h"

#include "expr/program.h"

#include <inttypes.h>

typedef struct reading {
    tw_numbers numbers;
    int64_t count;
} reading;

static void parse_row(tw_parser *parser, reading *list) {
    tw_lexer *lexer = &parser->lexer;
    const char *opening = lexer->token.begin;
    tw_expect(lexer, '[', "\"[\" and the next row");
    while (lexer->kind != ']') {
        const double value = tw_constant_value(parser->graph, tw_parse_fixed(parser, "a list"));
        tw_reserve(parser, &list->numbers, list->count + 1)[list->count] = value;
        list->count++;
        if (!tw_accept(lexer, ',')) {
            break;
        }
    }
    if (lexer->kind == TW_TOKEN_NUMBER) {
        tw_complain(lexer, lexer->token.begin, "a comma is missing before this number");
    }
    tw_close_bracket(lexer, opening);
}

/* A domain whose runs all count from 1. */
static int32_t add_level(tw_parser *parser, int32_t parent, const int32_t *starts) {
    const int64_t run_count = parser->model->domains[parent].count;
    double *lows = tw_reserve(parser, &parser->scratch[0], run_count);
    tw_tabulate(parser->model, parent, TW_ONE, lows);
    return tw_add_domain(parser->model, parent, starts, lows);
}

tw_symbol tw_parse_list(tw_parser *parser) {
    tw_arena *arena = &parser->model->arena;
    const int32_t around = parser->domain;
    parser->domain = 0;
    const char *opening = parser->lexer.token.begin;
    const bool has_rows = tw_peek(&parser->lexer) == '[' && tw_accept(&parser->lexer, '[');
    reading list = {0};
    int64_t row_count = 0, capacity = 2;
    int32_t *starts = tw_arena_zeros(arena, capacity, sizeof *starts);
    do {
        parse_row(parser, &list);
        starts = tw_arena_grow(arena, starts, &capacity, row_count + 2, sizeof *starts);
        starts[++row_count] = (int32_t)list.count;
    } while (has_rows && tw_accept(&parser->lexer, ',') && parser->lexer.kind != ']');
    tw_symbol symbol = {.array = tw_add_array(parser->model, list.count, TW_ZERO)};
    tw_array *array = &parser->model->arrays[symbol.array];
    for (int64_t i = 0; i < list.count; i++) {
        array->values[i] = list.numbers.values[i];
    }
    tw_note_sign(array);
    if (has_rows) {
        tw_close_bracket(&parser->lexer, opening);
        int32_t *rows = tw_arena_zeros(arena, 2, sizeof *rows);
        rows[1] = (int32_t)row_count;
        symbol.shape = add_level(parser, 0, rows);
    }
    symbol.shape = add_level(parser, symbol.shape, starts);
    parser->domain = around;
    return symbol;
}

tw_node_id tw_parse_values(tw_parser *parser, const char *what) {
    if (parser->lexer.kind != '[') {
        return tw_parse_fixed(parser, what);
    }
    const char *place = parser->lexer.token.begin;
    const tw_symbol list = tw_parse_list(parser);
    const int64_t given = parser->model->arrays[list.array].count, count = tw_turn_count(parser);
    if (given != count) {
        tw_complain(&parser->lexer, place, "this list has %" PRId64 " numbers, where %" PRId64 " %s needed",
                    given, count, count == 1 ? "is" : "are");
    }
    return tw_fetch(parser->model, list.array, parser->domain, TW_IN_ORDER);
}
