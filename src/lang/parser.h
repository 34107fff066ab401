/* Text to a model, in one pass. docs/language.md describes the language. */
#ifndef TW_LANG_PARSER_H
#define TW_LANG_PARSER_H

#include "base/dictionary.h"
#include "expr/model.h"
#include "lang/lexer.h"

#include <thalweg/formula.h>

typedef enum tw_symbol_kind {
    TW_SYMBOL_PARAM,
    TW_SYMBOL_LET,
    TW_SYMBOL_VAR,
    TW_SYMBOL_FREE_ARRAY /* in a formula, the x of x[1]: each element is a var of its own, called "x[1]" */
} tw_symbol_kind;

typedef struct tw_symbol {
    tw_symbol_kind kind;
    int32_t shape;        /* 0 if it has no index */
    tw_node_id node;      /* then its value */
    int32_t array, first; /* of its elements */
} tw_symbol;

/* An item of --set. */
typedef struct tw_setting {
    tw_span name;
    tw_lexer value;
    bool used;
} tw_setting;

/* Numbers for each unknown or each constraint. */
typedef struct tw_numbers {
    double *values;
    int64_t capacity;
} tw_numbers;

typedef struct tw_parser {
    tw_expr_model *model;
    tw_graph *graph;
    tw_lexer lexer;
    bool free_names; /* a name that was not declared is an unknown */
    /* In a formula over a table's rows, what each name stands for. NULL elsewhere. */
    tw_node_id (*resolve_in_row)(struct tw_parser *parser, tw_span name);
    bool of_fit; /* the unknowns are a fit's parameters, whose start is NaN unless it is given */
    int nesting;
    int32_t domain; /* its indices are those in scope */

    tw_dictionary names, constraint_names;
    tw_symbol *symbols; /* by the number of the name */
    int64_t symbol_capacity;
    tw_setting *settings;
    int64_t setting_count, setting_capacity;

    tw_numbers start, lower, upper, constraint_lower, constraint_upper;
    bool *linear;
    int64_t linear_capacity;
    bool has_objective, maximize, quadratic;
    bool numbered_names; /* some constraint has a name like c1 */

    tw_numbers scratch[2]; /* for one step at a time */
    int32_t *positions;
    int64_t position_capacity;
} tw_parser;

/* A name's subscripts, as written. */
typedef struct tw_subscripts {
    tw_span name;
    int count;
    tw_node_id nodes[TW_MOST_INDICES];
} tw_subscripts;

static inline int64_t tw_turn_count(const tw_parser *parser) {
    return parser->model->domains[parser->domain].count;
}

static inline double *tw_reserve(const tw_parser *parser, tw_numbers *numbers, int64_t count) {
    numbers->values =
        tw_arena_grow(&parser->model->arena, numbers->values, &numbers->capacity, count + 1, sizeof(double));
    return numbers->values;
}

/* expressions.c */

tw_node_id tw_parse_expression(tw_parser *parser);
/* Over rows it may also be a comparison, whose value is 0 or 1. */
tw_node_id tw_parse_comparison(tw_parser *parser);
/* One that must not depend on the unknowns. `what` names it in the error: "a bound". */
tw_node_id tw_parse_fixed(tw_parser *parser, const char *what);

/* symbols.c. A symbol moves when another is declared. */

const tw_symbol *tw_find_symbol(const tw_parser *parser, tw_span name);
/* The value of pi or inf; NaN for any other name. */
double tw_predefined(tw_span name);
void tw_declare(tw_parser *parser, tw_span name, tw_symbol symbol);
/* Numbers a name, which must be new. */
int32_t tw_add_name(const tw_parser *parser, tw_dictionary *dictionary, tw_span name);
/* These add unknowns or constraints in the shape in scope, and return the number of the first. */
int32_t tw_add_group(tw_parser *parser, tw_item item, tw_span name);
int32_t tw_declare_unknown(tw_parser *parser, tw_span name);
/* What a name stands for without subscripts, and with them. These declare a free name. */
tw_node_id tw_resolve(tw_parser *parser, tw_span name);
const tw_symbol *tw_resolve_array(tw_parser *parser, tw_span name);
/* The name of the element whose subscripts have these values, and for a free array its unknown. */
tw_span tw_subscripted_name(const tw_subscripts *written, const double *values, char text[TW_NAME_SIZE]);
int32_t tw_free_element(tw_parser *parser, const tw_subscripts *written, const double *values);
tw_hint tw_near_symbol(const tw_parser *parser, tw_span name);

/* indices.c */

bool tw_at_range(const tw_parser *parser);
void tw_parse_range(tw_parser *parser); /* "i in 1..n" or "1..3", which comes into scope */
void tw_parse_shape(tw_parser *parser); /* ranges in square brackets, if there are any */
/* The domain of the index in scope that has this name, or 0; and that index as a node. */
int32_t tw_index_named(const tw_parser *parser, tw_span name);
tw_node_id tw_index_node(tw_parser *parser, int32_t level);
void tw_parse_subscripts(tw_parser *parser, tw_subscripts *written);
/* For each turn in scope, where the element is in the symbol's array. Valid until the next call. */
const int32_t *tw_locate(tw_parser *parser, tw_symbol symbol, const tw_subscripts *written);
tw_node_id tw_element(tw_parser *parser, const tw_subscripts *written);
tw_hint tw_turn_text(const tw_parser *parser, int64_t turn); /* " at i = 3, j = 1" */

/* lists.c */

tw_symbol tw_parse_list(tw_parser *parser);
/* A list or a fixed expression, with a value for each turn in scope. */
tw_node_id tw_parse_values(tw_parser *parser, const char *what);

/* statements.c */

typedef enum tw_opening {
    TW_OPENS_EXPRESSION,
    TW_OPENS_OBJECTIVE,
    TW_OPENS_DECLARATION
} tw_opening;

tw_opening tw_opening_of(const tw_lexer *lexer);
void tw_parse_statements(tw_parser *parser);
void tw_parse_objective(tw_parser *parser);
/* As tw_parse_values, into `numbers` from `first` on. */
void tw_parse_numbers(tw_parser *parser, const char *what, const tw_numbers *numbers, int64_t first);
/* Declares a param in the shape in scope, with its value from --set. */
void tw_declare_set_param(tw_parser *parser, tw_span name);
/* Refuses a start that is not finite, and bounds with nothing between them. */
void tw_check_unknowns(const tw_parser *parser, const char *place, int64_t first, int64_t count);

/* constraints.c */

void tw_parse_constraint(tw_parser *parser);

/* options.c */

void tw_read_settings(tw_parser *parser, const char *const *texts);
/* The last item of --set with this name, or NULL. */
tw_setting *tw_use_setting(const tw_parser *parser, tw_span name);
/* All but --set, after the statements. */
void tw_apply_options(tw_parser *parser, const tw_formula_options *options);

#endif
