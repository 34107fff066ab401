#include "network/pass.h"

#include "base/growth.h"
#include "base/threads.h"

#include <math.h>

enum {
    LEAST_TILE_ROWS = 16,
    TILE_ROWS = 64,  /* BLAS packs the weights anew for each tile, which this many rows repay */
    MOST_TILES = 16, /* of rows, unless they would be larger than: */
    MOST_TILE_ROWS = 256,
    TILE_WEIGHTS = 1 << 15, /* their gradient stays in the second-level cache */
    LEAST_TILE_INPUTS = 32,
    SPARSE_TASK_INPUTS = 64,
    LEAST_SHARED = 1 << 19, /* multiplications that are worth waking a thread for */
    NO_LINK = -1,
};

typedef struct tw_pass_thread {
    double *loss_work;
    float *gradient;
    tw_spike *spikes;
} tw_pass_thread;

/* The weights of some of a layer's dense inputs, or if there are none its biases. */
typedef struct tw_weight_tile {
    int64_t layer;
    tw_dense_run inputs;
} tw_weight_tile;

/* A sparse input's value in one row of the batch. */
typedef struct tw_link {
    int64_t earlier; /* the same input's link before this one */
    int64_t row;
    float value;
} tw_link;

typedef struct job {
    const tw_pass *pass;
    tw_feed_rows batch;
    int threads;
    int64_t tile_rows;
    double factor;
    tw_sink sink; /* without one, the batch is only scored */
} job;

static int64_t inputs_in_tile(const tw_layer *layer) {
    return tw_max(LEAST_TILE_INPUTS, TILE_WEIGHTS / layer->outputs);
}

/* Cuts a run into tiles of nearly equal size. Without room for them, it only counts them. */
static void add_tiles(tw_pass *pass, int64_t layer, tw_dense_run run) {
    const int64_t most = inputs_in_tile(&pass->feed->network->layers[layer]);
    for (int64_t left = tw_max(1, tw_divide_up(run.count, most)); left > 0; left--) {
        const int64_t count = tw_divide_up(run.count, left);
        if (pass->tiles) {
            pass->tiles[pass->tile_count] = (tw_weight_tile){layer, {run.first_input, count, run.column}};
        }
        pass->tile_count++;
        run = (tw_dense_run){run.first_input + count, run.count - count, run.column + count};
    }
}

/* The small tiles come last, to even out the threads' shares. */
static void list_tiles(tw_pass *pass) {
    const tw_feed *feed = pass->feed;
    pass->tile_count = 0;
    for (int64_t r = 0; r < feed->dense.run_count; r++) {
        add_tiles(pass, 0, feed->dense.runs[r]);
    }
    for (int64_t l = 1; l < feed->network->layer_count; l++) {
        add_tiles(pass, l, (tw_dense_run){.count = feed->network->layers[l].inputs});
    }
    for (int64_t l = 0; l < feed->network->layer_count; l++) {
        add_tiles(pass, l, (tw_dense_run){0});
    }
}

bool tw_pass_open(tw_pass *pass, int64_t batch_size) {
    const tw_feed *feed = pass->feed;
    const tw_network *network = feed->network;
    tw_workspace *workspace = pass->workspace;
    const int64_t capacity = tw_min(tw_max(batch_size, TW_LEAST_CAPACITY), feed->design->all_rows);
    pass->signals = (tw_signals){network, tw_network_parameters(network),
                                 tw_layer_kernels_like(pass->kernels), feed->dense, .capacity = capacity};
    int64_t largest_tile = 0;
    for (const tw_layer *layer = network->layers; layer < network->layers + network->layer_count; layer++) {
        const bool first = layer == network->layers;
        largest_tile = tw_max(largest_tile, tw_min(inputs_in_tile(layer), layer->inputs) * layer->outputs);
        pass->row_cost +=
            (double)layer->outputs * (double)(first ? feed->dense.count + feed->most_spikes : layer->inputs);
    }
    list_tiles(pass);
    pass->tiles = tw_take_items(workspace, pass->tile_count, sizeof *pass->tiles);
    list_tiles(pass);
    const int64_t sparse_inputs = feed->most_spikes > 0 ? network->layers[0].inputs : 0;
    pass->last_link = tw_take_items(workspace, sparse_inputs, sizeof *pass->last_link);
    for (int64_t j = 0; pass->last_link && j < sparse_inputs; j++) {
        pass->last_link[j] = NO_LINK;
    }
    pass->present = tw_take_items(workspace, sparse_inputs, sizeof *pass->present);
    pass->outcomes = tw_take_items(workspace, tw_divide_up(capacity, LEAST_TILE_ROWS), sizeof(tw_outcome));
    pass->own = tw_take_items(workspace, pass->threads, sizeof *pass->own);
    for (int thread = 0; pass->own && thread < pass->threads; thread++) {
        pass->own[thread] = (tw_pass_thread){tw_take(workspace, tw_network_loss_work(feed)),
                                             tw_take_items(workspace, largest_tile, sizeof(float)),
                                             tw_take_items(workspace, feed->most_spikes, sizeof(tw_spike))};
    }
    return tw_signals_open(&pass->signals, true) && !workspace->failed;
}

void tw_pass_close(tw_pass *pass) {
    tw_signals_close(&pass->signals);
    free(pass->links);
}

static bool is_worth_sharing(const tw_pass *pass, int64_t rows) {
    return pass->row_cost * (double)rows >= LEAST_SHARED;
}

/* A batch that is worth sharing has two tiles at least. */
static int64_t rows_in_tile(const tw_pass *pass, int64_t rows) {
    const int64_t tiles = is_worth_sharing(pass, rows) ? tw_clamp(rows / TILE_ROWS, 2, MOST_TILES) : 1;
    return tw_min(tw_round_up(tw_divide_up(rows, tiles), LEAST_TILE_ROWS), MOST_TILE_ROWS);
}

static void carry_rows(void *context, int64_t tile, int thread) {
    const job *task = context;
    const tw_pass *pass = task->pass;
    const int64_t last = pass->signals.network->layer_count - 1;
    tw_signals signals = pass->signals;
    signals.first = tile * task->tile_rows;
    signals.rows = tw_min(task->tile_rows, task->batch.count - signals.first);
    const int64_t *rows = task->batch.rows + signals.first;
    tw_feed_load(pass->feed, rows, &signals, pass->own[thread].spikes);
    tw_signals_forward(&signals);
    const tw_loss_tile ends = {rows, tw_signals_values(&signals, last + 1),
                               task->sink.take ? tw_signals_deltas(&signals, last).cells : NULL,
                               task->factor};
    pass->outcomes[tile] = tw_network_loss(pass->feed, pass->kernels, &ends, pass->own[thread].loss_work);
    if (task->sink.take) {
        tw_signals_backward(&signals);
    }
}

static int threads_for(const tw_pass *pass, tw_pace *pace, int64_t rows) {
    return tw_pace_begin(pace, is_worth_sharing(pass, rows) ? pass->threads : 1);
}

static void carry_batch(tw_pass *pass, job *task, tw_outcome *outcome) {
    pass->signals.rows = task->batch.count;
    task->tile_rows = rows_in_tile(pass, task->batch.count);
    const int64_t tiles = tw_divide_up(task->batch.count, task->tile_rows);
    tw_parallel(task->threads, tiles, carry_rows, task);
    for (const tw_outcome *each = pass->outcomes; each < pass->outcomes + tiles; each++) {
        outcome->weight += each->weight;
        outcome->loss += each->loss;
        outcome->hits += each->hits;
    }
}

void tw_pass_score(tw_pass *pass, const float *parameters, tw_feed_rows batch, tw_outcome *outcome) {
    pass->signals.parameters = parameters;
    carry_batch(pass, &(job){pass, batch, .threads = threads_for(pass, &pass->scoring, batch.count)},
                outcome);
    tw_pace_end(&pass->scoring, batch.count);
    pass->signals.parameters = tw_network_parameters(pass->signals.network);
}

/* The gradient by a layer's weights is (its inputs)' (its deltas). A bias is the weight of a constant 1. */
static void differentiate_tile(const job *task, const tw_weight_tile *tile, float *gradient) {
    const tw_signals *signals = &task->pass->signals;
    const tw_floats deltas = tw_signals_deltas(signals, tile->layer);
    const int64_t width = deltas.columns;
    tw_piece piece = {TW_PIECE_BIASES, tw_layer_offset(signals->network, tile->layer), width, gradient};
    if (tile->inputs.count > 0) {
        const tw_floats inputs = tw_floats_columns(tw_signals_values(signals, tile->layer),
                                                   tile->inputs.column, tile->inputs.count);
        signals->multiply(tw_floats_transposed(inputs), deltas, false,
                          (tw_floats){gradient, inputs.columns, width, width, false});
        piece = (tw_piece){TW_PIECE_WEIGHTS, piece.first + (1 + tile->inputs.first_input) * width,
                           inputs.columns * width, gradient};
    } else {
        memset(gradient, 0, (size_t)width * sizeof *gradient);
        for (int64_t i = 0; i < deltas.rows; i++) {
            signals->kernels->add_multiple(width, 1, tw_floats_row(deltas, i), gradient);
        }
    }
    task->sink.take(task->sink.context, &piece);
}

static void differentiate_sparse(const job *task, int64_t input, float *gradient) {
    const tw_pass *pass = task->pass;
    const tw_floats deltas = tw_signals_deltas(&pass->signals, 0);
    const int64_t width = deltas.columns;
    memset(gradient, 0, (size_t)width * sizeof *gradient);
    for (int64_t k = pass->last_link[input]; k != NO_LINK; k = pass->links[k].earlier) {
        const tw_link *link = &pass->links[k];
        pass->signals.kernels->add_multiple(width, link->value, tw_floats_row(deltas, link->row), gradient);
    }
    pass->last_link[input] = NO_LINK;
    task->sink.take(task->sink.context, &(tw_piece){TW_PIECE_SPARSE, (1 + input) * width, width, gradient});
}

static void differentiate(void *context, int64_t index, int thread) {
    const job *task = context;
    const tw_pass *pass = task->pass;
    if (index < pass->tile_count) {
        differentiate_tile(task, &pass->tiles[index], pass->own[thread].gradient);
        return;
    }
    const int64_t first = (index - pass->tile_count) * SPARSE_TASK_INPUTS;
    for (int64_t k = first; k < tw_min(first + SPARSE_TASK_INPUTS, pass->present_count); k++) {
        differentiate_sparse(task, pass->present[k], pass->own[thread].gradient);
    }
}

static bool link_sparse_inputs(tw_pass *pass, tw_feed_rows batch) {
    tw_spike *spikes = pass->own[0].spikes;
    int64_t used = 0;
    pass->present_count = 0;
    for (int64_t i = 0; pass->feed->most_spikes > 0 && i < batch.count; i++) {
        const int64_t count = tw_feed_spikes(pass->feed, batch.rows[i], spikes);
        tw_link *links = tw_grow(pass->links, &pass->link_capacity, used + count + 1, sizeof *links);
        if (!links) {
            return false;
        }
        pass->links = links;
        for (const tw_spike *spike = spikes; spike < spikes + count; spike++) {
            int64_t *last = &pass->last_link[spike->input];
            if (*last == NO_LINK) {
                pass->present[pass->present_count++] = spike->input;
            }
            links[used] = (tw_link){*last, i, spike->value};
            *last = used++;
        }
    }
    return true;
}

bool tw_pass_learn(tw_pass *pass, tw_feed_rows batch, double factor, tw_sink sink, tw_outcome *outcome) {
    if (!link_sparse_inputs(pass, batch)) {
        return false;
    }
    job task = {pass, batch, threads_for(pass, &pass->learning, batch.count), .factor = factor, .sink = sink};
    carry_batch(pass, &task, outcome);
    tw_parallel(task.threads, pass->tile_count + tw_divide_up(pass->present_count, SPARSE_TASK_INPUTS),
                differentiate, &task);
    tw_pace_end(&pass->learning, batch.count);
    return true;
}
