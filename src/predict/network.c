/* A network's outputs for a block of rows, in the place of the linear predictors. */
#include "predict/block.h"

#include "base/error.h"
#include "base/memory.h"
#include "table/sparse.h"

enum {
    /* Every block goes through at this size, so that BLAS treats a row alike whatever others come with it. */
    BLOCK_ROWS = 96,
    PRODUCTS_IN_CELL = 16, /* this many multiplications take as long as reading a cell */
};

static const tw_network *network_of(const tw_forecast *job) {
    return job->inputs.predictor->summary.network;
}

static tw_dense_run inputs_of(const tw_stretch *stretch) {
    return (tw_dense_run){stretch->first->first_term - 1,
                          stretch->column ? stretch->count : stretch->first->terms, stretch->dense_column};
}

/* Cells that are zero can be skipped only if they are still zero once they are centred. */
static bool is_dense(const tw_network *network, const tw_stretch *stretch) {
    const tw_dense_run run = inputs_of(stretch);
    bool dense = stretch->column && !stretch->places;
    for (int64_t j = run.first_input; !dense && j < run.first_input + run.count; j++) {
        dense = network->centres[j] != 0;
    }
    return dense;
}

tw_code tw_forecast_plan_network(tw_forecast *job, tw_error *error) {
    const tw_network *network = network_of(job);
    job->dense.runs = tw_allocate(job->stretch_count, sizeof *job->dense.runs);
    TW_TRY(tw_table_keep(job->inputs.table, (tw_storage){.memory = job->dense.runs}, error));
    for (tw_stretch *each = job->stretches; each < job->stretches + job->stretch_count; each++) {
        const tw_dense_run run = inputs_of(each);
        each->dense_column = is_dense(network, each)
                                 ? tw_dense_inputs_add(&job->dense, run.first_input, run.count)
                                 : TW_NO_PLACE;
    }
    job->block_rows = BLOCK_ROWS;
    const tw_layer *first = network->layers;
    const int64_t products = network->size + (job->row_cells - first->inputs) * first->outputs;
    job->row_cells += products / PRODUCTS_IN_CELL;
    return TW_OK;
}

static void load_matrix(const tw_forecaster *block, const tw_stretch *stretch) {
    const tw_column *column = stretch->column;
    const tw_stored_inputs stored = {column->cells, column->type, column->stride,
                                     column->stride == 1 ? stretch->stride : 1, inputs_of(stretch)};
    for (int64_t i = 0; i < block->rows.count; i++) {
        const int64_t row = block->rows.first + i;
        tw_signals_standardise(&block->signals, &stored, row, row + 1,
                               tw_floats_row(tw_signals_values(&block->signals, 0), i));
    }
}

/* Sets one of a run's inputs in row i of the block. */
static void put_cell(const tw_signals *signals, tw_dense_run run, int64_t i, int64_t place, double cell) {
    const int64_t input = run.first_input + place;
    const float value = (float)((cell - signals->network->centres[input]) * signals->network->scales[input]);
    if (run.column != TW_NO_PLACE) {
        tw_floats_row(tw_signals_values(signals, 0), i)[run.column + place] = value;
    } else if (value != 0) {
        tw_signals_add_input(signals, i, input, value);
    }
}

static void load_entries(const tw_forecaster *block, const tw_stretch *stretch) {
    const tw_entries entries = stretch->column->matrix->entries;
    const int64_t *starts = tw_column_starts(stretch->column) + block->rows.first;
    for (int64_t i = 0; i < block->rows.count; i++) {
        for (int64_t k = starts[i]; k < starts[i + 1]; k++) {
            const int32_t place = stretch->places[tw_entry_index(entries, k)];
            if (place != TW_NO_PLACE) {
                put_cell(&block->signals, inputs_of(stretch), i, place, tw_entry_value(entries, k));
            }
        }
    }
}

static void load_feature(const tw_forecaster *block, const tw_stretch *stretch) {
    const tw_inputs *inputs = &block->job->inputs;
    int32_t terms[BLOCK_ROWS];
    double values[BLOCK_ROWS];
    tw_feature_load(&inputs->predictor->recipe, stretch->first, inputs->of, block->rows, terms, values);
    for (int64_t i = 0; i < block->rows.count; i++) {
        put_cell(&block->signals, inputs_of(stretch), i, terms[i], values[i]);
    }
}

static void load_stretch(const tw_forecaster *block, const tw_stretch *stretch) {
    if (stretch->column && !stretch->places) {
        load_matrix(block, stretch);
        return;
    }
    const tw_dense_run run = inputs_of(stretch);
    for (int64_t i = 0; run.column != TW_NO_PLACE && i < block->rows.count; i++) {
        for (int64_t place = 0; place < run.count; place++) {
            put_cell(&block->signals, run, i, place, 0);
        }
    }
    if (stretch->column) {
        load_entries(block, stretch);
    } else {
        load_feature(block, stretch);
    }
}

void tw_block_evaluate_network(const tw_forecaster *block) {
    const tw_forecast *job = block->job;
    const tw_network *network = network_of(job);
    tw_signals_begin(&block->signals);
    for (const tw_stretch *each = job->stretches; each < job->stretches + job->stretch_count; each++) {
        load_stretch(block, each);
    }
    tw_signals_forward(&block->signals);
    const tw_floats outputs = tw_signals_values(&block->signals, network->layer_count);
    for (int64_t i = 0; i < block->rows.count; i++) {
        const float *row = tw_floats_row(outputs, i);
        block->eta[i] = network->target_centre + row[0] / network->target_scale;
        for (int64_t k = 1; k < outputs.columns; k++) {
            block->eta[(k - 1) * BLOCK_ROWS + i] = (double)row[k] - row[0];
        }
    }
}
