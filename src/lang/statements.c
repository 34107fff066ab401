#include "lang/parser.h"

#include "expr/program.h"

#include <math.h>

typedef enum statement {
    VAR,
    PARAM,
    LET,
    SUBJECT,
    MINIMIZE,
    MINIMISE,
    MAXIMIZE,
    MAXIMISE,
    NO_STATEMENT
} statement;

static const char keywords[NO_STATEMENT][9] = {"var",      "param",    "let",      "subject",
                                               "minimize", "minimise", "maximize", "maximise"};

static statement statement_at(const tw_lexer *lexer) {
    statement kind = VAR;
    while (kind < NO_STATEMENT &&
           !(keywords[kind][0] == *lexer->token.begin && tw_at_word(lexer, keywords[kind]))) {
        kind++;
    }
    return kind;
}

tw_opening tw_opening_of(const tw_lexer *lexer) {
    const statement kind = statement_at(lexer);
    if (kind == NO_STATEMENT || (kind < MINIMIZE && tw_peek(lexer) != TW_TOKEN_NAME)) {
        return TW_OPENS_EXPRESSION;
    }
    return kind < MINIMIZE ? TW_OPENS_DECLARATION : TW_OPENS_OBJECTIVE;
}

/* Its shape comes into scope. */
static tw_span parse_new_name(tw_parser *parser) {
    const tw_span name = parser->lexer.token;
    tw_expect(&parser->lexer, TW_TOKEN_NAME, "a name");
    tw_parse_shape(parser);
    return name;
}

static tw_symbol symbol_for(tw_parser *parser, tw_symbol_kind kind, tw_node_id value) {
    const int32_t array = parser->domain ? tw_keep(parser->model, parser->domain, value) : 0;
    return (tw_symbol){kind, parser->domain, value, array, 0};
}

/* A list brings its own shape, unless one is in scope. */
static tw_symbol parse_param_value(tw_parser *parser) {
    if (parser->lexer.kind == '[' && !parser->domain) {
        return tw_parse_list(parser);
    }
    return symbol_for(parser, TW_SYMBOL_PARAM, tw_parse_values(parser, "a param"));
}

void tw_declare_set_param(tw_parser *parser, tw_span name) {
    const tw_lexer resumed = parser->lexer;
    const bool free_names = parser->free_names;
    parser->lexer = tw_use_setting(parser, name)->value;
    parser->free_names = false;
    const tw_symbol symbol = parse_param_value(parser);
    if (parser->lexer.kind != ',' && parser->lexer.kind != TW_TOKEN_END) {
        tw_unexpected(&parser->lexer, "an operator or a comma");
    }
    parser->lexer = resumed;
    parser->free_names = free_names;
    tw_declare(parser, name, symbol);
}

static void parse_param(tw_parser *parser) {
    tw_lexer *lexer = &parser->lexer;
    const tw_span name = parse_new_name(parser);
    if (!tw_use_setting(parser, name)) {
        tw_expect(lexer, '=', "\"=\" and a value (or give it one with --set)");
        tw_declare(parser, name, parse_param_value(parser));
        return;
    }
    while (lexer->kind != TW_TOKEN_BREAK &&
           lexer->kind != TW_TOKEN_END) { /* its own value may not fit any more */
        tw_advance(lexer);
    }
    tw_declare_set_param(parser, name);
}

static void parse_let(tw_parser *parser) {
    const tw_span name = parse_new_name(parser);
    tw_expect(&parser->lexer, '=', "\"=\"");
    tw_declare(parser, name, symbol_for(parser, TW_SYMBOL_LET, tw_parse_expression(parser)));
}

void tw_check_unknowns(const tw_parser *parser, const char *place, int64_t first, int64_t count) {
    for (int64_t j = first; j < first + count; j++) {
        const double start = parser->start.values[j], low = parser->lower.values[j],
                     high = parser->upper.values[j];
        if (isfinite(start) && low <= high && low < INFINITY && high > -INFINITY) {
            continue;
        }
        char name[TW_NAME_SIZE];
        tw_member_name(parser->model, &parser->model->unknowns, j, name, sizeof name);
        if (!isfinite(start)) {
            tw_complain(&parser->lexer, place, "the start of %s is not a finite number", name);
        }
        tw_complain(&parser->lexer, place, "no number lies within the bounds of %s, from %.15g to %.15g",
                    name, low, high);
    }
}

void tw_parse_numbers(tw_parser *parser, const char *what, const tw_numbers *numbers, int64_t first) {
    const tw_node_id values = tw_parse_values(parser, what);
    tw_tabulate(parser->model, parser->domain, values, numbers->values + first);
}

/* What other modelling languages allow after a var's name. */
static void refuse_other_notations(const tw_lexer *lexer) {
    static const char *const whole[] = {"integer", "int", "binary", "bin", "boolean", "bool", NULL};
    const int kind = lexer->kind;
    if (kind == TW_TOKEN_AT_LEAST || kind == TW_TOKEN_AT_MOST || kind == '<' || kind == '>') {
        tw_complain(lexer, lexer->token.begin, "bounds go in brackets, as in: var x in [0, inf]");
    }
    if (kind == TW_TOKEN_NAME && tw_span_among(lexer->token, whole)) {
        tw_complain(lexer, lexer->token.begin,
                    "every unknown is a real number; integer and binary unknowns are not supported");
    }
    if (kind == ',') {
        tw_complain(lexer, lexer->token.begin, "a var declares one name, as in: var x = 1 in [0, inf]");
    }
}

static void parse_var(tw_parser *parser) {
    tw_lexer *lexer = &parser->lexer;
    const tw_span name = parse_new_name(parser);
    const int32_t first = tw_declare_unknown(parser, name);
    if (tw_accept(lexer, '=')) {
        tw_parse_numbers(parser, "a start", &parser->start, first);
    }
    if (tw_accept_word(lexer, "in")) {
        const char *opening = lexer->token.begin;
        tw_expect(lexer, '[', "bounds, as in [0, inf]");
        tw_parse_numbers(parser, "a bound", &parser->lower, first);
        tw_expect(lexer, ',', "a comma and the upper bound");
        tw_parse_numbers(parser, "a bound", &parser->upper, first);
        tw_close_bracket(lexer, opening);
    }
    refuse_other_notations(lexer);
    tw_check_unknowns(parser, name.begin, first, tw_turn_count(parser));
}

void tw_parse_objective(tw_parser *parser) {
    const tw_node_id objective = tw_parse_expression(parser);
    tw_assign(parser->model, TW_OBJECTIVE, 0, 0, objective);
    parser->has_objective = true;
    parser->quadratic = parser->graph->nodes[objective].degree < TW_NO_POLYNOMIAL;
}

_Noreturn static void refuse_statement(const tw_lexer *lexer) {
    if (lexer->kind == '+' || lexer->kind == '-' || lexer->kind == '*' || lexer->kind == '/') {
        tw_complain(lexer, lexer->token.begin,
                    "a line cannot begin with an operator; put it at the end of the line before");
    }
    tw_guess guess = {.wanted = lexer->token};
    for (statement kind = VAR; kind < NO_STATEMENT; kind++) {
        tw_consider(&guess, tw_span_of(keywords[kind]));
    }
    tw_complain(lexer, lexer->token.begin,
                "a statement begins with var, param, let, minimize, maximize or subject to%s",
                tw_hint_of(&guess).text);
}

static void parse_statement(tw_parser *parser) {
    tw_lexer *lexer = &parser->lexer;
    const statement kind = statement_at(lexer);
    if (kind == NO_STATEMENT) {
        refuse_statement(lexer);
    }
    if (kind >= MINIMIZE && parser->has_objective) {
        tw_complain(lexer, lexer->token.begin, "this is a second objective; a problem has only one");
    }
    tw_advance(lexer);
    switch (kind) {
    case VAR:
        parse_var(parser);
        break;
    case PARAM:
        parse_param(parser);
        break;
    case LET:
        parse_let(parser);
        break;
    case SUBJECT:
        if (!tw_accept_word(lexer, "to")) {
            tw_complain(lexer, lexer->token.begin, "expected \"to\" after \"subject\"");
        }
        tw_accept(lexer, TW_TOKEN_BREAK); /* the words may stand on a line of their own */
        tw_parse_constraint(parser);
        break;
    default:
        parser->maximize = kind >= MAXIMIZE;
        tw_accept(lexer, TW_TOKEN_BREAK);
        tw_parse_objective(parser);
    }
}

void tw_parse_statements(tw_parser *parser) {
    while (parser->lexer.kind != TW_TOKEN_END) {
        parse_statement(parser);
        parser->domain = 0;
        if (parser->lexer.kind != TW_TOKEN_END) {
            tw_expect(&parser->lexer, TW_TOKEN_BREAK, "an operator or the end of the statement");
        }
    }
}
