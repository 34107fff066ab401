/* tw_fit_function. The callback's value and derivatives at a point become columns, which are brought to each
 * point before a pass reads them. So all that is done for a formula is done for the callback. */
#include "base/error.h"
#include "base/text.h"
#include "curve/sampler.h"
#include "lang/parameters.h"
#include "predict/predictor.h"

#include <stdlib.h>

enum {
    MOST_PARAMETERS = 100
};

typedef struct job {
    tw_sampler sampler;
    tw_table *table;
    tw_error *error;
} job;

/* The sampler's columns, in its own order. */
static tw_code add_samples(const job *self) {
    const tw_matrix samples = self->sampler.samples;
    tw_code code = TW_OK;
    for (int64_t k = 0; k < samples.columns && code == TW_OK; k++) {
        const tw_column column = {.cells = tw_cell(samples, 0, k), .type = TW_FLOAT64, .stride = 1};
        char *name = k == 0 ? strdup("the function") : tw_format("its derivative %d", (int)k);
        code = name ? tw_table_append(self->table, name, column, self->error) : tw_out_of_memory(self->error);
        free(name);
    }
    return code;
}

static tw_code add_numbers(const job *self, const tw_column *column) {
    if (column->fault) {
        return TW_FAIL(self->error, TW_ERROR_INPUT, "%s", column->fault);
    }
    return column->levels
               ? TW_FAIL(self->error, TW_ERROR_INPUT, "column '%s' holds text, and a curve needs numbers",
                         tw_excerpt_of_name(column->name).text)
               : tw_table_append(self->table, column->name, *column, self->error);
}

static tw_code fill_table(const job *self, const tw_table *source, const tw_fit_options *options) {
    const char *const used[] = {options->target, options->weights};
    for (size_t k = 0; k < sizeof used / sizeof *used; k++) {
        const tw_column *column = NULL;
        if (used[k]) {
            TW_TRY(tw_table_find(source, used[k], &column, self->error));
            TW_TRY(add_numbers(self, column));
        }
    }
    return add_samples(self);
}

static tw_code fit_samples(job *self, const tw_table *source, tw_fit_options options, tw_fit_result *result) {
    TW_TRY(fill_table(self, source, &options));
    char *formula = tw_format("`%s` ~ `the function`", self->table->columns[0].name);
    TW_TRY(formula ? TW_OK : tw_out_of_memory(self->error));
    options.model = TW_CURVE;
    options.target = NULL;
    options.curve.formula = formula;
    options.curve.sampler = &self->sampler;
    options.cancel = &self->sampler.cancel;
    const tw_code code = tw_fit(self->table, &options, result, self->error);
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
    job self = {.sampler = {.function = function, .callers_cancel = options->cancel}, .error = error};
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
    code = code == TW_OK ? fit_samples(&self, table, *options, result) : code;
    tw_table_free(self.table);
    tw_workspace_free(&workspace);
    tw_formula_free(limits);
    return code;
}
