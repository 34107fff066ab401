/* Ranges and subscripts. Both are worked out for every turn as soon as they are read, so a fault is reported
 * at its place, and a loop is left with only the places that it fetches from. */
#include "lang/parser.h"

#include "expr/program.h"

#include <math.h>
#include <stdio.h>

static const double largest_index = 1e15;

/* The whole number that `value` is but for rounding, as 0.1*30 is 3; otherwise the value itself. */
static inline double snapped(double value) {
    const double nearest = fabs(value) <= largest_index ? (value + 0x1.8p52) - 0x1.8p52 : value;
    return fabs(value - nearest) <= 1e-7 ? nearest : value;
}

static inline bool is_whole(double value) {
    return fabs(value) <= largest_index && value == (double)(int64_t)value;
}

tw_hint tw_turn_text(const tw_parser *parser, int64_t turn) {
    tw_hint inner = {""}, all = {""};
    for (int32_t level = parser->domain; level; level = parser->model->domains[level].parent) {
        const tw_domain *domain = &parser->model->domains[level];
        if (domain->index_name.begin) {
            snprintf(all.text, sizeof all.text, "%.20s = %.15g%s%.70s",
                     tw_excerpt_of(domain->index_name).text, tw_index_value(parser->model, level, turn),
                     *inner.text ? ", " : "", inner.text);
            inner = all;
        }
        turn = tw_place(domain->runs, turn);
    }
    snprintf(all.text, sizeof all.text, "%s%.120s", *inner.text ? " at " : "", inner.text);
    return all;
}

int32_t tw_index_named(const tw_parser *parser, tw_span name) {
    int32_t level = parser->domain;
    for (; level; level = parser->model->domains[level].parent) {
        const tw_span own = parser->model->domains[level].index_name;
        if (own.begin && tw_span_equal(own, name)) {
            break;
        }
    }
    return level;
}

tw_node_id tw_index_node(tw_parser *parser, int32_t level) {
    tw_expr_model *model = parser->model;
    const tw_node_id key = tw_key(parser->graph, parser->domain, level, TW_KEY_INDEX);
    if (parser->graph->nodes[key].c == TW_ZERO) {
        const tw_node_id index = tw_fetch(model, model->domains[level].index, parser->domain,
                                          tw_ancestry(model, parser->domain, level));
        tw_remember(parser->graph, key, index);
    }
    return parser->graph->nodes[key].c;
}

bool tw_at_range(const tw_parser *parser) {
    if (parser->lexer.kind != TW_TOKEN_NAME) {
        return false;
    }
    tw_lexer ahead = parser->lexer;
    tw_advance(&ahead);
    return tw_at_word(&ahead, "in");
}

static double *tabulated(tw_parser *parser, tw_node_id node, int scratch) {
    double *values = tw_reserve(parser, &parser->scratch[scratch], tw_turn_count(parser));
    tw_tabulate(parser->model, parser->domain, node, values);
    return values;
}

static int32_t add_runs(tw_parser *parser, const char *place, tw_node_id low, tw_node_id high) {
    const int64_t run_count = tw_turn_count(parser);
    double *lows = tabulated(parser, low, 0);
    const double *highs = tabulated(parser, high, 1);
    int32_t *starts = tw_arena_take(&parser->model->arena, run_count + 1, sizeof *starts);
    starts[0] = 0;
    for (int64_t run = 0; run < run_count; run++) {
        lows[run] = snapped(lows[run]);
        const double last = snapped(highs[run]);
        if (!is_whole(lows[run]) || last != floor(last)) {
            tw_complain(&parser->lexer, place,
                        "a range needs whole numbers, and this is %.15g..%.15g%s; round with floor or ceil",
                        lows[run], highs[run], tw_turn_text(parser, run).text);
        }
        const double end = starts[run] + fmax(last - lows[run] + 1, 0);
        if (end >= TW_MOST_TURNS + 1) {
            tw_complain(&parser->lexer, place,
                        "this range is too large: the limit is %d elements, counting the ranges around it",
                        TW_MOST_TURNS);
        }
        starts[run + 1] = (int32_t)end;
    }
    return tw_add_domain(parser->model, parser->domain, starts, lows);
}

void tw_parse_range(tw_parser *parser) {
    tw_lexer *lexer = &parser->lexer;
    tw_span name = {0};
    if (tw_at_range(parser)) {
        name = lexer->token;
        if (tw_index_named(parser, name)) {
            tw_complain(lexer, name.begin, "%s is already an index here; choose another name",
                        tw_excerpt_of(name).text);
        }
        tw_advance(lexer);
        tw_advance(lexer);
    }
    const char *place = lexer->token.begin;
    if (parser->model->domains[parser->domain].depth == TW_MOST_INDICES) {
        tw_complain(lexer, place, "there are too many indices: the limit is %d at a time", TW_MOST_INDICES);
    }
    const tw_node_id low = tw_parse_fixed(parser, "a range");
    tw_expect(lexer, TW_TOKEN_RANGE, "\"..\", as in 1..n");
    parser->domain = add_runs(parser, place, low, tw_parse_fixed(parser, "a range"));
    parser->model->domains[parser->domain].index_name = name;
}

void tw_parse_shape(tw_parser *parser) {
    const char *opening = parser->lexer.token.begin;
    if (tw_accept(&parser->lexer, '[')) {
        do {
            tw_parse_range(parser);
        } while (tw_accept(&parser->lexer, ','));
        tw_close_bracket(&parser->lexer, opening);
    }
}

void tw_parse_subscripts(tw_parser *parser, tw_subscripts *written) {
    const char *opening = parser->lexer.token.begin;
    tw_advance(&parser->lexer);
    do {
        if (written->count == TW_MOST_INDICES) {
            tw_complain(&parser->lexer, opening, "there are too many indices: the limit is %d",
                        TW_MOST_INDICES);
        }
        written->nodes[written->count++] = tw_parse_fixed(parser, "an index");
    } while (tw_accept(&parser->lexer, ','));
    tw_close_bracket(&parser->lexer, opening);
}

/* The element is missing on this turn, since subscript k is not in the turns from run[0] to run[1] of
 * `level`.
 */
_Noreturn static void refuse_element(tw_parser *parser, const tw_subscripts *written, int64_t turn, int k,
                                     int32_t level, const int32_t *run) {
    double values[TW_MOST_INDICES] = {0};
    for (int i = 0; i < written->count; i++) {
        values[i] = tabulated(parser, written->nodes[i], 0)[turn];
    }
    char name[TW_NAME_SIZE], why[96] = "an index must be a whole number";
    tw_subscripted_name(written, values, name);
    if (is_whole(snapped(values[k])) && run[0] == run[1]) {
        snprintf(why, sizeof why, "the range of index %d is empty", k + 1);
    } else if (is_whole(snapped(values[k]))) {
        snprintf(why, sizeof why, "index %d runs from %.15g to %.15g", k + 1,
                 tw_index_value(parser->model, level, run[0]),
                 tw_index_value(parser->model, level, run[1] - 1));
    }
    tw_complain(&parser->lexer, written->name.begin, "there is no %s%s: %s", name,
                tw_turn_text(parser, turn).text, why);
}

/* Narrows each turn's position from a run of `level` to an element of it. */
static void descend(tw_parser *parser, const tw_subscripts *written, int k, int32_t level) {
    const double *subscripts = tabulated(parser, written->nodes[k], 0);
    const tw_domain *domain = &parser->model->domains[level];
    const double *indices = parser->model->arrays[domain->index].values;
    const int64_t count = tw_turn_count(parser);
    for (int64_t turn = 0; turn < count; turn++) {
        const int32_t *run = &domain->starts[parser->positions[turn]];
        const double offset = run[0] < run[1] ? snapped(subscripts[turn]) - indices[run[0]] : -1;
        if (!(offset >= 0 && offset < run[1] - run[0] && offset == (int32_t)offset)) {
            refuse_element(parser, written, turn, k, level, run);
        }
        parser->positions[turn] = run[0] + (int32_t)offset;
    }
}

static void locate_in_shape(tw_parser *parser, tw_symbol symbol, const tw_subscripts *written) {
    const tw_domain *domains = parser->model->domains;
    const int depth = domains[symbol.shape].depth;
    if (written->count != depth) {
        tw_complain(&parser->lexer, written->name.begin, "%s takes %d %s, not %d",
                    tw_excerpt_of(written->name).text, depth, depth == 1 ? "index" : "indices",
                    written->count);
    }
    const int64_t count = tw_turn_count(parser);
    memset(parser->positions, 0, (size_t)count * sizeof *parser->positions);
    for (int k = 0; k < depth; k++) {
        int32_t level = symbol.shape;
        while (domains[level].depth > k + 1) {
            level = domains[level].parent;
        }
        descend(parser, written, k, level);
    }
    for (int64_t turn = 0; turn < count && symbol.first; turn++) {
        parser->positions[turn] += symbol.first;
    }
}

/* The elements of a formula's free array become unknowns as they are met. */
static void locate_free(tw_parser *parser, const tw_subscripts *written) {
    const int64_t count = tw_turn_count(parser);
    double *subscripts = tw_reserve(parser, &parser->scratch[1], count * written->count);
    for (int k = 0; k < written->count; k++) {
        tw_tabulate(parser->model, parser->domain, written->nodes[k], subscripts + k * count);
    }
    for (int64_t turn = 0; turn < count; turn++) {
        double values[TW_MOST_INDICES];
        for (int k = 0; k < written->count; k++) {
            values[k] = snapped(subscripts[k * count + turn]);
            if (!is_whole(values[k])) {
                refuse_element(parser, written, turn, k, 0, (int32_t[2]){0});
            }
        }
        parser->positions[turn] = tw_free_element(parser, written, values);
    }
}

const int32_t *tw_locate(tw_parser *parser, tw_symbol symbol, const tw_subscripts *written) {
    parser->positions = tw_arena_grow(&parser->model->arena, parser->positions, &parser->position_capacity,
                                      tw_turn_count(parser) + 1, sizeof *parser->positions);
    if (symbol.kind == TW_SYMBOL_FREE_ARRAY) {
        locate_free(parser, written);
    } else {
        locate_in_shape(parser, symbol, written);
    }
    return parser->positions;
}

tw_node_id tw_element(tw_parser *parser, const tw_subscripts *written) {
    tw_graph *graph = parser->graph;
    const int32_t around = parser->domain;
    const tw_symbol *found = tw_resolve_array(parser, written->name);
    const tw_symbol symbol = *found;
    bool uniform = tw_turn_count(parser) > 0;
    for (int k = 0; k < written->count; k++) {
        uniform &= tw_is_constant(graph, written->nodes[k]);
    }
    parser->domain = uniform ? 0 : around;
    tw_node_id key = tw_key(graph, parser->domain, (int32_t)(found - parser->symbols), TW_KEY_ELEMENT);
    for (int k = 0; k < written->count; k++) {
        key = tw_key(graph, parser->domain, key, written->nodes[k]);
    }
    if (graph->nodes[key].c == TW_ZERO) {
        const tw_places places =
            tw_places_copy(graph->arena, tw_locate(parser, symbol, written), tw_turn_count(parser));
        tw_remember(graph, key, tw_fetch(parser->model, symbol.array, parser->domain, places));
    }
    parser->domain = around;
    return graph->nodes[key].c;
}
