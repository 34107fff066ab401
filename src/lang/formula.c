#include "base/error.h"
#include "base/integers.h"
#include "expr/evaluator.h"
#include "kernels/refusal.h"
#include "lang/parameters.h"
#include "lang/parser.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    MOST_EXPECTED_NODES = 1 << 20
};

struct tw_formula {
    tw_problem problem;
    tw_expr_model model;
    tw_evaluator evaluator;
};

/* What must be released whether or not the building succeeds. */
typedef struct job {
    const char *text, *path;       /* one of them */
    const char *const *parameters; /* of a fit, whose log-prior the text is; or NULL */
    tw_formula_options options;
    tw_parser parser;
    int file;
} job;

static void parse_text(tw_parser *parser) {
    const tw_opening opening = tw_opening_of(&parser->lexer);
    parser->free_names = opening != TW_OPENS_DECLARATION;
    if (opening != TW_OPENS_EXPRESSION) {
        tw_parse_statements(parser);
        return;
    }
    tw_lexer *lexer = &parser->lexer;
    *lexer = tw_lexer_start(lexer->arena, lexer->source_name, lexer->source, true);
    tw_parse_objective(parser);
    if (lexer->kind == TW_TOKEN_EQUAL || lexer->kind == TW_TOKEN_AT_MOST ||
        lexer->kind == TW_TOKEN_AT_LEAST) {
        tw_complain(lexer, lexer->token.begin,
                    "the formula is the objective alone; a constraint goes in --subject-to");
    }
    tw_expect(lexer, TW_TOKEN_END, "an operator or the end of the formula");
}

static void parse_log_prior(tw_parser *parser, const char *const *parameters) {
    parser->of_fit = true;
    for (; *parameters; parameters++) {
        tw_declare_unknown(parser, tw_span_of(*parameters));
    }
    tw_parse_objective(parser);
    tw_expect(&parser->lexer, TW_TOKEN_END, "an operator or the end of the formula");
}

static void drop_scratch(const tw_parser *parser) {
    tw_arena *arena = &parser->model->arena;
    tw_arena_drop(arena, parser->scratch[0].values, parser->scratch[0].capacity, sizeof(double));
    tw_arena_drop(arena, parser->scratch[1].values, parser->scratch[1].capacity, sizeof(double));
    tw_arena_drop(arena, parser->positions, parser->position_capacity, sizeof *parser->positions);
}

static tw_problem problem_of(const tw_parser *parser) {
    double *start = parser->start.values;
    const double *lower = parser->lower.values, *upper = parser->upper.values;
    for (int64_t j = 0; j < parser->model->arrays[TW_UNKNOWNS].count; j++) {
        start[j] = start[j] < lower[j] ? lower[j] : start[j];
        start[j] = start[j] > upper[j] ? upper[j] : start[j];
    }
    return (tw_problem){.start = start,
                        .lower = lower,
                        .upper = upper,
                        .maximize = parser->maximize,
                        .constraint_lower = parser->constraint_lower.values,
                        .constraint_upper = parser->constraint_upper.values,
                        .quadratic = parser->quadratic || !parser->has_objective,
                        .linear_constraints = parser->linear};
}

static void build(job *own, tw_formula *formula) {
    tw_expr_model *model = &formula->model;
    tw_parser *parser = &own->parser;
    *parser = (tw_parser){.model = model, .graph = &model->graph};
    parser->lexer = own->path ? tw_lexer_of_file(&model->arena, own->path, &own->file)
                              : tw_lexer_of_copy(&model->arena, own->parameters ? "--logprior" : "formula",
                                                 own->text, own->parameters != NULL);
    const char *source_name = parser->lexer.source_name;
    tw_model_start(model, tw_min(tw_span_length(parser->lexer.source) / 3 + 32, MOST_EXPECTED_NODES));
    tw_read_settings(parser, own->options.set);
    if (own->path) {
        tw_parse_statements(parser);
    } else if (own->parameters) {
        parse_log_prior(parser, own->parameters);
    } else {
        parse_text(parser);
    }
    tw_apply_options(parser, &own->options);
    if (model->arrays[TW_UNKNOWNS].count == 0) {
        tw_arena_fail(&model->arena, TW_ERROR_INPUT, "%.256s: there are no unknowns%s", source_name,
                      parser->has_objective && !own->path ? "" : "; declare them with var");
    }
    if (!parser->has_objective && model->constraints.count == 0) {
        tw_arena_fail(&model->arena, TW_ERROR_INPUT,
                      "%.256s: there is nothing to solve; add minimize, maximize or subject to", source_name);
    }
    drop_scratch(parser);
    formula->problem = problem_of(parser);
    tw_link(&formula->evaluator, model);
    tw_offer(&formula->evaluator, &formula->problem);
}

static tw_code try_to_build(job *own, tw_formula *formula) {
    if (setjmp(formula->model.arena.escape) == 0) {
        build(own, formula);
    }
    return formula->model.arena.failure;
}

static tw_code make(job *own, const tw_formula_options *options, tw_formula **made, tw_error *error) {
    *made = NULL;
    own->options = options ? *options : (tw_formula_options){0};
    const tw_operator_kernels *kernels = tw_operator_kernels_find(own->options.kernels);
    if (!kernels && own->options.kernels) {
        return tw_refuse_kernels(own->options.kernels, error);
    }
    if (!own->text && !own->path) {
        return TW_FAIL(error, TW_ERROR_INPUT, "the formula's text or path is NULL");
    }
    tw_formula *formula = calloc(1, sizeof *formula);
    if (!formula) {
        return tw_out_of_memory(error);
    }
    formula->model.arena.error = error;
    formula->model.kernels = kernels;
    formula->model.threads = own->options.threads;
    own->file = -1;
    const tw_code code = try_to_build(own, formula);
    if (own->file >= 0) {
        close(own->file);
    }
    tw_dictionary_free(&own->parser.names);
    tw_dictionary_free(&own->parser.constraint_names);
    if (code == TW_OK) {
        *made = formula;
    } else {
        tw_formula_free(formula);
    }
    return code;
}

tw_code tw_formula_parse(const char *text, const tw_formula_options *options, tw_formula **formula,
                         tw_error *error) {
    return make(&(job){.text = text}, options, formula, error);
}

tw_code tw_formula_read(const char *path, const tw_formula_options *options, tw_formula **formula,
                        tw_error *error) {
    return make(&(job){.path = path}, options, formula, error);
}

tw_code tw_formula_of_parameters(const char *const *parameters, const char *log_prior,
                                 const tw_formula_options *options, tw_formula **formula, tw_error *error) {
    return make(&(job){.text = log_prior, .parameters = parameters}, options, formula, error);
}

const tw_problem *tw_formula_problem(const tw_formula *formula) {
    return &formula->problem;
}

void tw_formula_free(tw_formula *formula) {
    if (formula) {
        tw_arena_free(&formula->model.arena);
        free(formula);
    }
}
