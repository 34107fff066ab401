/* A batch's loss and gradient, in two rounds of tasks. In the first, each tile of rows goes forwards through
 * all the layers, and its errors come back. In the second, each tile of weights gets its gradient from all
 * the rows, and hands it on while it is in cache. Tiles are cut by sizes alone, and no sum spans two of them,
 * so the number of threads never changes a bit. */
#ifndef TW_NETWORK_PASS_H
#define TW_NETWORK_PASS_H

#include "base/workspace.h"
#include "network/loss.h"
#include "network/pace.h"

enum {
    TW_LEAST_CAPACITY = 1024 /* rows, so that scoring is quick after small batches */
};

typedef enum tw_piece_kind {
    TW_PIECE_BIASES,
    TW_PIECE_WEIGHTS,
    TW_PIECE_SPARSE, /* the weights of one sparse input. Those that no row of the batch has get no piece */
} tw_piece_kind;

/* The gradient by `count` consecutive parameters. */
typedef struct tw_piece {
    tw_piece_kind kind;
    int64_t first, count;
    const float *gradient;
} tw_piece;

/* `take` runs on several threads at once. It may change the piece's parameters. */
typedef struct tw_sink {
    void (*take)(void *context, const tw_piece *piece);
    void *context;
} tw_sink;

typedef struct tw_pass {
    const tw_feed *feed;
    const tw_kernels *kernels;
    int threads;
    tw_workspace *workspace;

    tw_signals signals;
    struct tw_pass_thread *own; /* for each thread */
    tw_outcome *outcomes;       /* for each tile of rows */
    struct tw_weight_tile *tiles;
    int64_t tile_count;
    double row_cost; /* the multiplications that take a row forwards */
    tw_pace learning, scoring;

    /* A batch's sparse inputs, each with a chain through the rows that have it. */
    struct tw_link *links;
    int64_t link_capacity;
    int64_t *last_link; /* for each input; -1 between batches */
    int32_t *present;   /* the inputs */
    int64_t present_count;
} tw_pass;

/* Finishes a pass whose fields up to `workspace` are filled in and the rest zero, for batches of at least
 * this many rows: up to signals.capacity. Close it whether this fails or not. */
bool tw_pass_open(tw_pass *pass, int64_t batch_size);
void tw_pass_close(tw_pass *pass);

/* Adds a batch to `outcome`, with these parameters in place of the network's own. */
void tw_pass_score(tw_pass *pass, const float *parameters, tw_feed_rows batch, tw_outcome *outcome);

/* Adds a batch to `outcome`, and hands on the gradient of `factor` times its loss. False if memory ran out.
 */
bool tw_pass_learn(tw_pass *pass, tw_feed_rows batch, double factor, tw_sink sink, tw_outcome *outcome);

#endif
