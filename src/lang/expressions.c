/* Expressions, by recursive descent. Only brackets, signs and powers recurse, and they have a limit. */
#include "expr/rules.h"
#include "lang/parser.h"

#include <math.h>

enum {
    MOST_NESTING = 1000,
    TERMS_PER_GROUP = 256 /* a long sum is added up in groups, so that it keeps its digits */
};

/* NOLINTBEGIN(misc-no-recursion) */

static tw_node_id combine(tw_parser *parser, tw_op op, tw_node_id a, tw_node_id b, const char *begin) {
    const tw_node_id id = tw_combine(parser->model, op, a, b);
    const tw_span text = tw_text_since(&parser->lexer, begin);
    if (!tw_is_constant(parser->graph, id)) {
        tw_label(parser->graph, id, text);
    } else if (isnan(tw_constant_value(parser->graph, id)) && tw_turn_count(parser) > 0) {
        tw_complain(&parser->lexer, begin, "%s is not a number", tw_excerpt_of(text).text);
    }
    return id;
}

/* The domain of the innermost index in scope that is named before the bracket closes. */
static int32_t innermost_index_named(const tw_parser *parser) {
    tw_lexer ahead = parser->lexer;
    const int64_t level = ahead.open_brackets;
    int32_t innermost = 0;
    while (innermost != parser->domain && ahead.kind != TW_TOKEN_END && ahead.open_brackets >= level) {
        const int32_t named = ahead.kind == TW_TOKEN_NAME ? tw_index_named(parser, ahead.token) : 0;
        innermost = named > innermost ? named : innermost;
        tw_advance(&ahead);
    }
    return innermost;
}

/* One that does not use the indices around it is moved out of their loops. */
static tw_node_id parse_reduction(tw_parser *parser, tw_op op, tw_span name, const char *opening) {
    tw_expr_model *model = parser->model;
    if (parser->resolve_in_row) {
        tw_complain(&parser->lexer, name.begin, "a formula over rows takes no range; write out the terms");
    }
    const int32_t around = parser->domain;
    const int32_t outer = tw_turn_count(parser) > 0 ? innermost_index_named(parser) : around;
    parser->domain = outer;
    do {
        tw_parse_range(parser);
        tw_expect(&parser->lexer, ',', "a comma and the term");
    } while (tw_at_range(parser));
    const tw_node_id body = tw_parse_expression(parser);
    tw_close_bracket(&parser->lexer, opening);
    const int32_t array = tw_reduce(model, op, outer, parser->domain, body);
    if (array < 0) {
        tw_complain(&parser->lexer, name.begin, "this %s is over an empty range", tw_excerpt_of(name).text);
    }
    parser->domain = around;
    return tw_fetch(model, array, around, tw_ancestry(model, around, outer));
}

__attribute__((noinline)) static tw_op function_named(const tw_parser *parser, tw_span name) {
    const size_t length = (size_t)tw_span_length(name);
    for (tw_op op = TW_POWER; op < TW_CHAIN && length < sizeof tw_operators->name; op++) {
        const char *known = tw_operators[op].name;
        if (known[0] == name.begin[0] && !known[length] && memcmp(known, name.begin, length) == 0) {
            return op;
        }
    }
    const tw_excerpt shown = tw_excerpt_of(name);
    if (tw_span_equal(name, tw_span_of("sum")) || tw_span_equal(name, tw_span_of("prod"))) {
        tw_complain(&parser->lexer, name.begin, "%s needs an index and its range, as in %s(i in 1..n, x[i])",
                    shown.text, shown.text);
    }
    if (tw_find_symbol(parser, name) || tw_index_named(parser, name)) {
        tw_complain(&parser->lexer, name.begin,
                    "%s is not a function; write %s*(...) for a product, or %s[...] for an element",
                    shown.text, shown.text, shown.text);
    }
    tw_guess guess = {.wanted = tw_span_equal(name, tw_span_of("ln")) ? tw_span_of("log") : name};
    for (tw_op op = 0; op < TW_OP_COUNT; op++) {
        tw_consider(&guess, tw_span_of(tw_operators[op].name));
    }
    tw_consider(&guess, tw_span_of("sum"));
    tw_consider(&guess, tw_span_of("prod"));
    tw_complain(&parser->lexer, name.begin, "there is no function %s%s", shown.text, tw_hint_of(&guess).text);
}

/* In a likelihood, log(1 + exp(u)) must not overflow, and n * log(1 + u/n) must keep u however large n gets.
 */
static tw_node_id logarithm_in_row(tw_parser *parser, tw_node_id a, const char *begin) {
    const tw_node sum = parser->graph->nodes[a];
    if (sum.op == TW_SUBTRACT && sum.a == TW_ONE) {
        return combine(parser, TW_LOG1P, tw_combine(parser->model, TW_NEGATE, sum.b, TW_ZERO), TW_ZERO,
                       begin);
    }
    if (sum.op != TW_ADD || (sum.a != TW_ONE && sum.b != TW_ONE)) {
        return combine(parser, TW_LOG, a, TW_ZERO, begin);
    }
    const tw_node_id rest = sum.a == TW_ONE ? sum.b : sum.a;
    const tw_node other = parser->graph->nodes[rest];
    return other.op == TW_EXP ? combine(parser, TW_SOFTPLUS, other.a, TW_ZERO, begin)
                              : combine(parser, TW_LOG1P, rest, TW_ZERO, begin);
}

static tw_node_id parse_function(tw_parser *parser, tw_span name, const char *opening) {
    const tw_op op = function_named(parser, name);
    const tw_operator *function = &tw_operators[op];
    tw_node_id a = tw_parse_expression(parser), b = TW_ZERO;
    int64_t count = 1;
    for (; tw_accept(&parser->lexer, ','); count++) {
        a = count > 1 ? tw_combine(parser->model, op, a, b) : a;
        b = tw_parse_expression(parser);
    }
    tw_close_bracket(&parser->lexer, opening);
    const bool any_number = op == TW_MIN || op == TW_MAX;
    if (any_number ? count < 2 : count != function->arguments) {
        tw_complain(&parser->lexer, name.begin, "%s takes %s%s", function->name,
                    function->arguments == 1 ? "one argument" : "two arguments",
                    any_number ? " or more, or a range and a term" : "");
    }
    if (!function->derive && (tw_varies(parser->graph, a) || tw_varies(parser->graph, b))) {
        tw_complain(&parser->lexer, name.begin, "%s jumps, so it takes only params and indices, not unknowns",
                    function->name);
    }
    if (op == TW_LOG && parser->resolve_in_row) {
        return logarithm_in_row(parser, a, name.begin);
    }
    return combine(parser, op, a, b, name.begin);
}

static tw_node_id parse_call(tw_parser *parser, tw_span name) {
    static const struct {
        char name[8];
        tw_op op;
    } reductions[] = {{"sum", TW_ADD}, {"prod", TW_MULTIPLY}, {"min", TW_MIN}, {"max", TW_MAX}};
    const char *opening = parser->lexer.token.begin;
    tw_advance(&parser->lexer);
    for (size_t k = 0; k < sizeof reductions / sizeof *reductions; k++) {
        if (tw_span_equal(name, tw_span_of(reductions[k].name)) && tw_at_range(parser)) {
            return parse_reduction(parser, reductions[k].op, name, opening);
        }
    }
    return parse_function(parser, name, opening);
}

__attribute__((noinline)) static tw_node_id parse_element(tw_parser *parser, tw_span name) {
    tw_subscripts written = {.name = name};
    if (parser->resolve_in_row) {
        tw_complain(&parser->lexer, name.begin,
                    "a formula over rows takes no index; a column's name with brackets goes in backquotes");
    }
    tw_resolve_array(parser, name);
    tw_parse_subscripts(parser, &written);
    return tw_element(parser, &written);
}

static tw_node_id parse_primary(tw_parser *parser) {
    tw_lexer *lexer = &parser->lexer;
    const tw_span token = lexer->token;
    const double number = lexer->number;
    if (tw_accept(lexer, TW_TOKEN_NUMBER)) {
        return tw_constant(parser->graph, number);
    }
    if (tw_accept(lexer, '(')) {
        const tw_node_id inner = tw_parse_comparison(parser);
        tw_close_bracket(lexer, token.begin);
        return inner;
    }
    tw_expect(lexer, TW_TOKEN_NAME, "a number, a name or \"(\"");
    tw_node_id id = TW_ZERO;
    if (lexer->kind == '(') {
        id = parse_call(parser, token);
    } else if (lexer->kind == '[') {
        id = parse_element(parser, token);
    } else {
        id = parser->resolve_in_row ? parser->resolve_in_row(parser, token) : tw_resolve(parser, token);
    }
    tw_label(parser->graph, id, tw_text_since(lexer, token.begin));
    return id;
}

/* Powers bind right to left, and tighter than a sign before them. */
static tw_node_id parse_factor(tw_parser *parser) {
    tw_lexer *lexer = &parser->lexer;
    const char *begin = lexer->token.begin;
    if (parser->nesting++ > MOST_NESTING) {
        tw_complain(lexer, begin,
                    "this is nested too deeply: the limit is %d levels; name the inner parts with let",
                    MOST_NESTING);
    }
    tw_node_id id = TW_ZERO;
    if (tw_accept(lexer, '-')) {
        id = combine(parser, TW_NEGATE, parse_factor(parser), TW_ZERO, begin);
    } else if (tw_accept(lexer, '+')) {
        id = parse_factor(parser);
    } else {
        id = parse_primary(parser);
        if (tw_accept(lexer, '^')) {
            id = combine(parser, TW_POWER, id, parse_factor(parser), begin);
        }
    }
    parser->nesting--;
    return id;
}

static tw_node_id parse_product(tw_parser *parser) {
    tw_lexer *lexer = &parser->lexer;
    const char *begin = lexer->token.begin;
    tw_node_id product = parse_factor(parser);
    while (lexer->kind == '*' || lexer->kind == '/') {
        const tw_op op = lexer->kind == '*' ? TW_MULTIPLY : TW_DIVIDE;
        tw_advance(lexer);
        product = combine(parser, op, product, parse_factor(parser), begin);
    }
    return product;
}

tw_node_id tw_parse_expression(tw_parser *parser) {
    tw_lexer *lexer = &parser->lexer;
    const char *begin = lexer->token.begin;
    tw_node_id groups = TW_ZERO, sum = parse_product(parser);
    for (int64_t count = 1; lexer->kind == '+' || lexer->kind == '-'; count++) {
        if (count % TERMS_PER_GROUP == 0) {
            groups = combine(parser, TW_ADD, groups, sum, begin);
            sum = TW_ZERO;
        }
        const tw_op op = lexer->kind == '+' ? TW_ADD : TW_SUBTRACT;
        tw_advance(lexer);
        sum = combine(parser, op, sum, parse_product(parser), begin);
    }
    return groups == TW_ZERO ? sum : combine(parser, TW_ADD, groups, sum, begin);
}

/* 1 where a > b, 0 where not, and NaN where either is. */
static tw_node_id exceeds(tw_graph *graph, tw_node_id a, tw_node_id b) {
    const tw_node_id sign = tw_apply(graph, TW_SIGN, tw_apply(graph, TW_SUBTRACT, a, b), TW_ZERO);
    return tw_apply(graph, TW_MAX, sign, TW_ZERO);
}

tw_node_id tw_parse_comparison(tw_parser *parser) {
    tw_graph *graph = parser->graph;
    const char *begin = parser->lexer.token.begin;
    const tw_node_id a = tw_parse_expression(parser);
    const int sign = parser->lexer.kind;
    const bool strict = sign == '<' || sign == '>';
    if (!parser->resolve_in_row ||
        !(strict || sign == TW_TOKEN_EQUAL || sign == TW_TOKEN_AT_MOST || sign == TW_TOKEN_AT_LEAST)) {
        return a;
    }
    tw_advance(&parser->lexer);
    const tw_node_id b = tw_parse_expression(parser);
    if (tw_varies(graph, a) || tw_varies(graph, b)) {
        tw_complain(&parser->lexer, begin,
                    "a comparison jumps, so it takes only columns and numbers; for a bend, use max or min");
    }
    if (strict) {
        return sign == '>' ? exceeds(graph, a, b) : exceeds(graph, b, a);
    }
    const tw_node_id too_high = sign == TW_TOKEN_AT_LEAST ? TW_ZERO : exceeds(graph, a, b);
    const tw_node_id too_low = sign == TW_TOKEN_AT_MOST ? TW_ZERO : exceeds(graph, b, a);
    return combine(parser, TW_SUBTRACT, TW_ONE, tw_apply(graph, TW_ADD, too_high, too_low), begin);
}

tw_node_id tw_parse_fixed(tw_parser *parser, const char *what) {
    const char *begin = parser->lexer.token.begin;
    const tw_node_id id = tw_parse_expression(parser);
    if (tw_varies(parser->graph, id)) {
        tw_complain(&parser->lexer, begin, "%s cannot depend on unknowns, and %s does", what,
                    tw_excerpt_of(tw_text_since(&parser->lexer, begin)).text);
    }
    return id;
}

/* NOLINTEND(misc-no-recursion) */
