/* tw_fit_function. The callback's value and derivatives at a point become columns, and the curve that is
 * fitted is their Taylor series about that point. The point moves to wherever the series is about to be
 * evaluated, so there the two agree, and all that is done for a formula is done for the callback. */
#include "base/error.h"
#include "base/text.h"
#include "curve/sampler.h"
#include "lang/parameters.h"
#include "predict/predictor.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_PARAMETERS = 100
};

typedef struct series {
    tw_sampler sampler;
    tw_table *table;
    FILE *text;
    tw_error *error;
} series;

/* Writes the column's name into the formula too. */
static tw_code add_column(const series *self, char *name, const double *cells, int64_t stride) {
    const tw_column column = {.cells = cells, .type = TW_FLOAT64, .stride = stride};
    tw_code code = name ? TW_OK : tw_out_of_memory(self->error);
    if (name) {
        fprintf(self->text, "`%s`", name);
        code = tw_table_append(self->table, name, column, self->error);
    }
    free(name);
    return code;
}

/* (a - a0) * (slope + curvature * (a - a0) / 2 + twist * (b - b0) + ...), for the earlier parameters b. */
static tw_code write_parameter(const series *self, int64_t j) {
    const tw_sampler *sampler = &self->sampler;
    const char *const *names = sampler->function->parameters;
    fprintf(self->text, " + (%s - ", names[j]);
    TW_TRY(add_column(self, tw_format("the value of %s", names[j]), sampler->x + j, 0));
    fputs(") * (", self->text);
    TW_TRY(add_column(self, tw_format("the slope in %s", names[j]), tw_sampled_slopes(sampler, j), 1));
    for (int64_t k = 0; k <= j; k++) {
        fputs(" + ", self->text);
        TW_TRY(add_column(self, tw_format("the curvature in %s and %s", names[j], names[k]),
                          tw_sampled_curvatures(sampler, j, k), 1));
        fprintf(self->text, " * (%s - `the value of %s`)%s", names[k], names[k], k == j ? " / 2)" : "");
    }
    return TW_OK;
}

static tw_code add_numbers(const series *self, const tw_column *column) {
    if (column->fault) {
        return TW_FAIL(self->error, TW_ERROR_INPUT, "%s", column->fault);
    }
    return column->levels
               ? TW_FAIL(self->error, TW_ERROR_INPUT, "column '%s' holds text, and a curve needs numbers",
                         tw_excerpt_of_name(column->name).text)
               : tw_table_append(self->table, column->name, *column, self->error);
}

static tw_code write_series(const series *self, const tw_table *source, const tw_fit_options *options) {
    const char *const used[] = {options->target, options->weights};
    for (size_t k = 0; k < sizeof used / sizeof *used; k++) {
        const tw_column *column = NULL;
        if (used[k]) {
            TW_TRY(tw_table_find(source, used[k], &column, self->error));
            TW_TRY(add_numbers(self, column));
        }
    }
    fprintf(self->text, "`%s` ~ ", self->table->columns[0].name);
    TW_TRY(add_column(self, strdup("the function"), tw_sampled_values(&self->sampler), 1));
    for (int64_t j = 0; j < self->sampler.size; j++) {
        TW_TRY(write_parameter(self, j));
    }
    return TW_OK;
}

static tw_code fit_series(series *self, const tw_table *source, tw_fit_options options,
                          tw_fit_result *result) {
    char *formula = NULL;
    size_t length = 0;
    self->text = open_memstream(&formula, &length);
    TW_TRY(self->text ? TW_OK : tw_out_of_memory(self->error));
    tw_code code = write_series(self, source, &options);
    code = fclose(self->text) == 0 && formula ? code : tw_out_of_memory(self->error);
    options.model = TW_CURVE;
    options.target = NULL;
    options.curve.formula = formula;
    options.curve.sampler = &self->sampler;
    options.cancel = &self->sampler.cancel;
    code = code == TW_OK ? tw_fit(self->table, &options, result, self->error) : code;
    tw_predictor_detach(result);
    free(formula);
    return code;
}

static const char *fault_in(const tw_curve_function *function, int64_t size, const tw_fit_options *options) {
    if (!function->values || size == 0 || size > MOST_PARAMETERS) {
        return "a curve that is a function needs its callback, and from 1 to 100 parameters";
    }
    if (!options->target || options->curve.formula || options->communicator) {
        return "a curve that is a function needs a target, and neither a formula nor ranks";
    }
    return options->inference.cross_validate || options->inference.cluster
               ? "--cross-validate and --cluster need a curve that is a formula"
               : NULL;
}

tw_code tw_fit_function(const tw_table *table, const tw_curve_function *function,
                        const tw_fit_options *options, tw_fit_result *result, tw_error *error) {
    *result = (tw_fit_result){0};
    series self = {.sampler = {.function = function, .callers_cancel = options->cancel}, .error = error};
    while (function->parameters && function->parameters[self.sampler.size]) {
        self.sampler.size++;
    }
    const char *fault = fault_in(function, self.sampler.size, options);
    if (fault) {
        return TW_FAIL(error, TW_ERROR_INPUT, "%s", fault);
    }
    tw_formula *limits = NULL;
    const tw_formula_options bounds = {.bounds = options->curve.bounds, .threads = 1};
    TW_TRY(tw_formula_of_parameters(function->parameters, "0", &bounds, &limits, error));
    self.sampler.lower = tw_formula_problem(limits)->lower;
    self.sampler.upper = tw_formula_problem(limits)->upper;
    tw_workspace workspace = {0};
    tw_code code = tw_sampler_open(&self.sampler, table->rows, &workspace)
                       ? tw_table_create(table->rows, &self.table, error)
                       : tw_out_of_memory(error);
    code = code == TW_OK ? fit_series(&self, table, *options, result) : code;
    tw_table_free(self.table);
    tw_workspace_free(&workspace);
    tw_formula_free(limits);
    return code;
}
