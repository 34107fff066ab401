#include "terms/formula_column.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/threads.h"
#include "terms/recipe.h"

#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>

enum {
    ROWS_IN_TASK = 128 * TW_BLOCK
};

typedef struct computation {
    const tw_row_formula *formula;
    int64_t rows;
    double *cells;
    atomic_bool has_missing, failed;
} computation;

tw_code tw_formula_of_columns(const tw_table *table, const char *text, const char *option,
                              const char *kernels, tw_row_formula **formula, tw_error *error) {
    static const char *const none[] = {NULL};
    const tw_row_source source = {.text = text, .name = option, .parameters = none, .kernels = kernels};
    return tw_row_formula_create(table, &source, formula, error);
}

/* A formula such as max(x, 0) may hide a NaN, so the columns are looked at too. */
static bool compute_block(const tw_row_machine *machine, tw_row_range rows, double *cells) {
    const tw_row_formula *formula = machine->formula;
    tw_row_machine_run(machine, (tw_row_block){.first = rows.first, .count = rows.count}, TW_ROW_VALUES);
    const double *values = tw_row_register(machine, formula->value);
    for (int64_t i = 0; i < rows.count; i++) {
        cells[i] = isfinite(values[i]) ? values[i] : INFINITY;
    }
    bool has_missing = false;
    for (int64_t k = 0; k < formula->column_count; k++) {
        double inputs[TW_BLOCK];
        tw_column_load(formula->columns[k], rows, inputs);
        for (int64_t i = 0; i < rows.count; i++) {
            if (!isfinite(inputs[i]) && !isnan(cells[i])) {
                cells[i] = isnan(inputs[i]) && formula->columns[k]->has_missing ? NAN : INFINITY;
                has_missing |= isnan(cells[i]);
            }
        }
    }
    return has_missing;
}

static void compute_task(void *context, int64_t task, int thread) {
    (void)thread;
    computation *job = context;
    tw_row_machine machine = {0};
    const int64_t end = tw_min(job->rows, (task + 1) * ROWS_IN_TASK);
    if (tw_row_machine_open(job->formula, &machine, NULL) != TW_OK) {
        job->failed = true;
    }
    bool has_missing = false;
    for (int64_t first = task * ROWS_IN_TASK; !job->failed && first < end; first += TW_BLOCK) {
        const tw_row_range rows = {first, tw_min(TW_BLOCK, end - first)};
        has_missing |= compute_block(&machine, rows, job->cells + first);
    }
    if (has_missing) {
        job->has_missing = true;
    }
    tw_row_machine_close(&machine);
}

tw_code tw_formula_column(const tw_row_formula *formula, int threads, tw_table *owner, tw_column *column,
                          tw_error *error) {
    computation job = {.formula = formula, .rows = owner->rows};
    job.cells = tw_table_allocate(owner, job.rows, sizeof *job.cells);
    TW_TRY(job.cells ? TW_OK : tw_out_of_memory(error));
    tw_parallel(threads, tw_divide_up(job.rows, ROWS_IN_TASK), compute_task, &job);
    *column = (tw_column){.source = formula->column_count > 0 ? formula->columns[0]->source : NULL,
                          .cells = job.cells,
                          .type = TW_FLOAT64,
                          .stride = 1,
                          .has_missing = job.has_missing};
    return job.failed ? tw_out_of_memory(error) : TW_OK;
}

tw_code tw_formula_refuse_row(const tw_row_formula *formula, const double *parameters, int64_t row,
                              int64_t rows_before, tw_error *error) {
    tw_row_machine machine = {0};
    char cause[TW_MESSAGE_SIZE];
    bool explained = false;
    if (tw_row_machine_open(formula, &machine, NULL) == TW_OK) {
        if (parameters) {
            tw_row_machine_set(&machine, parameters);
        }
        tw_row_machine_run(&machine, (tw_row_block){.first = row, .count = 1}, TW_ROW_VALUES);
        explained = tw_row_machine_explain(&machine, 0, TW_ROW_VALUES, cause);
    }
    tw_row_machine_close(&machine);
    return TW_FAIL(error, TW_ERROR_INPUT,
                   "'%s' has no value in data row %" PRId64 ": %s; correct the row, or leave its cell empty",
                   tw_excerpt_of_name(formula->right_text).text, rows_before + row + 1,
                   explained ? cause : "one of its cells is NaN or infinite");
}

tw_code tw_formula_refuse_text(const tw_table *table, const char *text, int64_t row, int64_t rows_before,
                               tw_error *error) {
    tw_row_formula *formula = NULL;
    TW_TRY(tw_formula_of_columns(table, text, "a formula", NULL, &formula, error));
    const tw_code code = tw_formula_refuse_row(formula, NULL, row, rows_before, error);
    tw_row_formula_free(formula);
    return code;
}
