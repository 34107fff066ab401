/* The texts of --set, --subject-to, --start and --bounds. */
#include "lang/parser.h"

#include <math.h>

void tw_read_settings(tw_parser *parser, const char *const *texts) {
    tw_arena *arena = &parser->model->arena;
    for (; texts && *texts; texts++) {
        tw_lexer lexer = tw_lexer_of_copy(arena, "--set", *texts, true);
        do {
            const tw_span name = lexer.token;
            tw_expect(&lexer, TW_TOKEN_NAME, "a param's name");
            tw_expect(&lexer, '=', "\"=\" and a value");
            parser->settings = tw_arena_grow(arena, parser->settings, &parser->setting_capacity,
                                             parser->setting_count + 1, sizeof(tw_setting));
            parser->settings[parser->setting_count++] = (tw_setting){name, lexer, false};
            while (lexer.kind != TW_TOKEN_END && !(lexer.kind == ',' && lexer.open_brackets == 1)) {
                tw_advance(&lexer);
            }
        } while (tw_accept(&lexer, ','));
    }
}

tw_setting *tw_use_setting(const tw_parser *parser, tw_span name) {
    tw_setting *found = NULL;
    for (int64_t k = 0; k < parser->setting_count; k++) {
        if (tw_span_equal(parser->settings[k].name, name)) {
            found = &parser->settings[k];
            found->used = true;
        }
    }
    return found;
}

static void refuse_unused_settings(const tw_parser *parser) {
    for (int64_t k = 0; k < parser->setting_count; k++) {
        const tw_setting *own = &parser->settings[k];
        if (!own->used) {
            tw_complain(&own->value, own->name.begin, "there is no param %s%s", tw_excerpt_of(own->name).text,
                        tw_find_symbol(parser, own->name)
                            ? "; only a param can be set, and an unknown takes --start or --bounds"
                            : tw_near_symbol(parser, own->name).text);
        }
    }
}

static tw_symbol parse_unknowns(tw_parser *parser) {
    tw_lexer *lexer = &parser->lexer;
    tw_subscripts written = {.name = lexer->token};
    tw_expect(lexer, TW_TOKEN_NAME, "an unknown's name");
    const tw_symbol *found = tw_find_symbol(parser, written.name);
    if (!found || found->kind < TW_SYMBOL_VAR) {
        const char *is_param = found && found->kind == TW_SYMBOL_PARAM ? "; a param takes --set" : "";
        tw_complain(lexer, written.name.begin, "there is no %s %s%s",
                    parser->of_fit ? "parameter" : "unknown", tw_excerpt_of(written.name).text,
                    found ? is_param : tw_near_symbol(parser, written.name).text);
    }
    tw_symbol symbol = *found;
    if (lexer->kind == '[') {
        tw_resolve_array(parser, written.name);
        tw_parse_subscripts(parser, &written);
        symbol = (tw_symbol){TW_SYMBOL_VAR, .first = tw_locate(parser, symbol, &written)[0]};
    }
    tw_expect(lexer, '=', "\"=\" and a value");
    return symbol;
}

static void parse_start(tw_parser *parser, int32_t first) {
    tw_parse_numbers(parser, "a start", &parser->start, first);
}

/* A bound that is left out stays as it is. */
static void parse_bounds(tw_parser *parser, int32_t first) {
    if (parser->lexer.kind != ':') {
        tw_parse_numbers(parser, "a bound", &parser->lower, first);
    }
    tw_expect(&parser->lexer, ':', "\":\" and the upper bound, as in x=0:1");
    if (parser->lexer.kind != ',' && parser->lexer.kind != TW_TOKEN_END) {
        tw_parse_numbers(parser, "a bound", &parser->upper, first);
    }
}

typedef void (*value_parser)(tw_parser *parser, int32_t first);

static void parse_item(tw_parser *parser, value_parser parse_value) {
    const tw_span name = parser->lexer.token;
    const tw_symbol symbol = parse_unknowns(parser);
    if (symbol.kind == TW_SYMBOL_VAR) {
        parser->domain = symbol.shape;
        parse_value(parser, symbol.first);
        tw_check_unknowns(parser, name.begin, symbol.first, tw_turn_count(parser));
        parser->domain = 0;
        return;
    }
    const tw_lexer value = parser->lexer; /* for each element of a free array */
    const tw_groups *groups = &parser->model->unknowns;
    const int64_t length = tw_span_length(name);
    for (int64_t k = 0; k < groups->count; k++) {
        const tw_group own = groups->items[k];
        if (tw_span_length(own.name) > length && own.name.begin[length] == '[' &&
            memcmp(own.name.begin, name.begin, (size_t)length) == 0) {
            parser->lexer = value;
            parse_value(parser, own.first);
            tw_check_unknowns(parser, name.begin, own.first, 1);
        }
    }
}

static void parse_items(tw_parser *parser, const char *option, const char *const *texts,
                        value_parser parse_value) {
    for (; texts && *texts; texts++) {
        parser->lexer = tw_lexer_of_copy(&parser->model->arena, option, *texts, true);
        do {
            parse_item(parser, parse_value);
        } while (tw_accept(&parser->lexer, ','));
        tw_expect(&parser->lexer, TW_TOKEN_END, "an operator or a comma");
    }
}

void tw_apply_options(tw_parser *parser, const tw_formula_options *options) {
    for (const char *const *text = options->subject_to; text && *text; text++) {
        parser->lexer = tw_lexer_of_copy(&parser->model->arena, "--subject-to", *text, true);
        do {
            tw_parse_constraint(parser);
        } while (tw_accept(&parser->lexer, ','));
        tw_expect(&parser->lexer, TW_TOKEN_END, "an operator or the end of the constraint");
    }
    refuse_unused_settings(parser);
    parser->free_names = false;
    parse_items(parser, "--bounds", options->bounds, parse_bounds);
    for (int64_t j = 0; parser->of_fit && j < parser->model->unknowns.count; j++) {
        parser->start.values[j] = NAN;
    }
    parse_items(parser, "--start", options->start, parse_start);
}
