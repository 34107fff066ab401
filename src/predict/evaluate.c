/* The linear predictors of a block of rows, or the values of a formula. */
#include "predict/block.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "table/cells.h"
#include "table/sparse.h"

enum {
    BLOCK_CELLS = 1 << 15, /* of a matrix in row order: they stay in cache for all the equations */
    LEAST_BLOCK_ROWS = 8,  /* the widest vector */
};

static bool is_floating(const tw_column *column) {
    return column->type == TW_FLOAT64 || column->type == TW_FLOAT32;
}

/* The feature's column, if it is nothing but one that the kernels can read as it lies, or row by row. */
static const tw_column *plain_column(const tw_inputs *inputs, const tw_feature *feature) {
    const tw_input *input = &inputs->of[feature->factors[0]];
    const bool is_plain = feature->factor_count == 1 && !input->level_of;
    return is_plain && (is_floating(&input->column) || input->column.stride > 1) ? &input->column : NULL;
}

static bool extend(tw_stretch *stretch, const tw_column *next) {
    const tw_column *first = stretch->column;
    if (first && next && first->matrix && next->matrix == first->matrix) {
        stretch->count++;
        return true;
    }
    if (!first || !next || first->matrix || next->type != first->type || next->stride != first->stride) {
        return false;
    }
    const int64_t size = (int64_t)tw_type_size(first->type);
    const int64_t distance = (int64_t)((uintptr_t)next->cells - (uintptr_t)first->cells);
    if (first->stride == 1 && stretch->count == 1 && distance > 0) {
        stretch->stride = distance / size;
    }
    const bool follows = distance == stretch->count * size * (first->stride == 1 ? stretch->stride : 1);
    stretch->count += follows;
    return follows;
}

static tw_code place_entries(const tw_inputs *inputs, tw_stretch *stretch, tw_error *error) {
    const int64_t columns = stretch->column->matrix->columns + 1; /* with that of zeros */
    stretch->places = tw_allocate(columns, sizeof *stretch->places);
    TW_TRY(tw_table_keep(inputs->table, (tw_storage){.memory = stretch->places}, error));
    for (int64_t j = 0; j < columns; j++) {
        stretch->places[j] = TW_NO_PLACE;
    }
    for (int32_t k = 0; k < stretch->count; k++) {
        stretch->places[inputs->of[stretch->first[k].factors[0]].column.index] = k;
    }
    return TW_OK;
}

tw_code tw_forecast_plan(tw_forecast *job, int64_t *staging_size, tw_error *error) {
    const tw_recipe *recipe = &job->inputs.predictor->recipe;
    job->stretches = tw_allocate(recipe->feature_count, sizeof *job->stretches);
    if (!job->stretches) {
        return tw_out_of_memory(error);
    }
    int64_t by_rows = 1;
    int64_t staged = 0;
    for (const tw_feature *each = recipe->features; each < recipe->features + recipe->feature_count; each++) {
        const tw_column *column = plain_column(&job->inputs, each);
        if (job->stretch_count == 0 || !extend(&job->stretches[job->stretch_count - 1], column)) {
            job->stretches[job->stretch_count++] =
                (tw_stretch){each, column, 1, column ? column->stride : 0, .places = NULL};
        }
        by_rows += column && column->stride > 1;
        staged += column && !is_floating(column);
    }
    for (tw_stretch *each = job->stretches; each < job->stretches + job->stretch_count; each++) {
        const tw_compressed *matrix = each->column ? each->column->matrix : NULL;
        TW_TRY(matrix ? place_entries(&job->inputs, each, error) : TW_OK);
        job->row_cells += matrix ? 1 + matrix->count / tw_max(1, matrix->rows) : each->count;
    }
    const int64_t rows = tw_round_up(BLOCK_CELLS / by_rows, LEAST_BLOCK_ROWS);
    const bool is_fixed = job->inputs.formula || job->std_errors;
    job->block_rows = is_fixed ? TW_BLOCK : tw_clamp(rows, LEAST_BLOCK_ROWS, TW_FEATURE_BLOCK);
    *staging_size = tw_max(staged * job->block_rows, recipe->feature_count * LEAST_BLOCK_ROWS);
    return job->inputs.predictor->summary.network ? tw_forecast_plan_network(job, error) : TW_OK;
}

/* Integers are converted. Columns that are shorter than a vector are padded, since the kernels would add them
 * up in another order, and a row's last bit would then depend on how many others come with it. */
static tw_block matrix_of(const tw_forecaster *block, const tw_stretch *stretch) {
    const tw_column *column = stretch->column;
    const int64_t size = (int64_t)tw_type_size(column->type);
    const char *cells = tw_column_from(column, block->rows.first).cells;
    const tw_block matrix = {.cells = cells,
                             .rows = block->rows.count,
                             .columns = stretch->count,
                             .stride = stretch->stride,
                             .by_columns = column->stride == 1,
                             .single = column->type == TW_FLOAT32,
                             .ahead = block->rows.count * column->stride * size};
    if (matrix.by_columns ? matrix.rows >= LEAST_BLOCK_ROWS : is_floating(column)) {
        return matrix;
    }
    const int64_t lines = matrix.by_columns ? matrix.columns : matrix.rows;
    const int64_t length = matrix.by_columns ? matrix.rows : matrix.columns;
    const int64_t padded = matrix.by_columns ? LEAST_BLOCK_ROWS : length;
    for (int64_t k = 0; k < lines; k++) {
        double *line = block->staging + k * padded;
        tw_cells_load(cells + k * matrix.stride * size, column->type, 1, NULL, length, line);
        memset(line + length, 0, (size_t)(padded - length) * sizeof *line);
    }
    return (tw_block){block->staging, matrix.by_columns ? padded : matrix.rows, matrix.columns, padded,
                      .by_columns = matrix.by_columns};
}

static void add_matrix(const tw_forecaster *block, const tw_stretch *stretch) {
    const tw_forecast *job = block->job;
    const tw_predictor *predictor = job->inputs.predictor;
    const tw_block matrix = matrix_of(block, stretch);
    for (int64_t e = 0; e < predictor->equations; e++) {
        const double *estimates = predictor->estimates + e * predictor->recipe.term_count;
        job->kernels->predict(&matrix, NULL, estimates + stretch->first->first_term,
                              block->eta + e * job->block_rows);
    }
}

static void add_entries(const tw_forecaster *block, const tw_stretch *stretch) {
    const tw_predictor *predictor = block->job->inputs.predictor;
    const tw_entries entries = stretch->column->matrix->entries;
    const int64_t *starts = tw_column_starts(stretch->column) + block->rows.first;
    for (int64_t e = 0; e < predictor->equations; e++) {
        const double *estimates =
            predictor->estimates + e * predictor->recipe.term_count + stretch->first->first_term;
        for (int64_t i = 0; i < block->rows.count; i++) {
            double sum = 0;
            for (int64_t k = starts[i]; k < starts[i + 1]; k++) {
                const int32_t place = stretch->places[tw_entry_index(entries, k)];
                sum += place == TW_NO_PLACE ? 0 : estimates[place] * tw_entry_value(entries, k);
            }
            block->eta[e * block->job->block_rows + i] += sum;
        }
    }
}

static void add_feature(const tw_forecaster *block, const tw_feature *feature) {
    const tw_forecast *job = block->job;
    const tw_predictor *predictor = job->inputs.predictor;
    int32_t terms[TW_FEATURE_BLOCK];
    double values[TW_FEATURE_BLOCK];
    tw_feature_load(&predictor->recipe, feature, job->inputs.of, block->rows, terms, values);
    for (int64_t e = 0; e < predictor->equations; e++) {
        const double *estimates =
            predictor->estimates + e * predictor->recipe.term_count + feature->first_term;
        double *eta = block->eta + e * job->block_rows;
        for (int64_t i = 0; i < block->rows.count; i++) {
            eta[i] += estimates[terms[i]] * values[i];
        }
    }
}

static void add_column(const tw_forecaster *block, int64_t variable, double factor) {
    double cells[TW_FEATURE_BLOCK];
    tw_column_load(&block->job->inputs.of[variable].column, block->rows, cells);
    for (int64_t i = 0; i < block->rows.count; i++) {
        block->eta[i] += factor * cells[i];
    }
}

static void evaluate_formula(const tw_forecaster *block) {
    const tw_inputs *inputs = &block->job->inputs;
    const tw_row_block rows = {.first = block->rows.first, .count = block->rows.count};
    tw_row_machine_run(&block->machine, rows, block->job->std_errors ? TW_ROW_SLOPES : TW_ROW_VALUES);
    memcpy(block->eta, tw_row_register(&block->machine, inputs->formula->value),
           (size_t)rows.count * sizeof *block->eta);
    for (int64_t v = 0; v < inputs->predictor->recipe.names.count; v++) {
        add_column(block, v, 0); /* which brings out a NaN that the formula hides, as max(x, 0) may */
    }
}

void tw_block_evaluate(const tw_forecaster *block) {
    const tw_forecast *job = block->job;
    const tw_predictor *predictor = job->inputs.predictor;
    const tw_recipe *recipe = &predictor->recipe;
    if (predictor->summary.network) {
        tw_block_evaluate_network(block);
        return;
    }
    if (predictor->formula) {
        evaluate_formula(block);
        return;
    }
    for (int64_t e = 0; e < predictor->equations; e++) {
        const double intercept = recipe->intercept ? predictor->estimates[e * recipe->term_count] : 0;
        for (int64_t i = 0; i < job->block_rows; i++) {
            block->eta[e * job->block_rows + i] = intercept;
        }
    }
    for (const tw_stretch *each = job->stretches; each < job->stretches + job->stretch_count; each++) {
        if (each->places) {
            add_entries(block, each);
        } else if (each->column) {
            add_matrix(block, each);
        } else {
            add_feature(block, each->first);
        }
    }
    if (recipe->offset != TW_NO_VARIABLE) {
        add_column(block, recipe->offset, 1);
    }
}
