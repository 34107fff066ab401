#include "network/loss.h"

#include "base/integers.h"
#include "linalg/vectors.h"

#include <math.h>

enum {
    ROWS = 32 /* at a time; a multiple of the widest vector */
};

/* Smaller derivatives become 0. Their products would be subnormal, which is very slow on some processors. */
static const double LEAST_DELTA = 1e-20;

int64_t tw_network_loss_work(const tw_feed *feed) {
    return 3 * ROWS * tw_network_outputs(feed->design->response.classes);
}

/* Up to ROWS rows, with a vector for each output. */
typedef struct columns {
    int64_t count;
    double y[ROWS], weight[ROWS];
    tw_vectors logits, slopes;
    double *spare;
} columns;

/* The softmax kernel takes the first class's logit to be 0, which changes no probability. Returns the
 * likeliest class. */
static int64_t take_outputs(const float *outputs, const columns *to, int64_t i) {
    const bool many = to->logits.count > 1;
    int64_t likeliest = !many && outputs[0] > 0;
    for (int64_t k = 0; k < to->logits.count; k++) {
        tw_member(to->logits, k)[i] = (double)outputs[k] - (many ? outputs[0] : 0);
        likeliest = many && outputs[k] > outputs[likeliest] ? k : likeliest;
    }
    return likeliest;
}

static double differentiate(const tw_design *design, const tw_kernels *kernels, const columns *at) {
    if (at->logits.count == 1) {
        const tw_loss_rows rows = {at->count,  at->logits.cells, at->y,
                                   at->weight, at->slopes.cells, at->spare};
        return kernels->loss(tw_rows_loss(design), &rows);
    }
    double ratios[ROWS];
    return kernels->softmax(&(tw_softmax_rows){at->count, at->logits, at->y, at->weight,
                                               design->response.class_shares, at->slopes.cells, at->spare,
                                               ratios});
}

tw_outcome tw_network_loss(const tw_feed *feed, const tw_kernels *kernels, const tw_loss_tile *tile,
                           double *work) {
    const int64_t width = tile->outputs.columns;
    columns at = {.logits = {work, width, ROWS},
                  .slopes = {work + width * ROWS, width, ROWS},
                  .spare = work + 2 * width * ROWS};
    tw_outcome outcome = {0};
    tw_zero(width * ROWS, work);
    for (int64_t first = 0; first < tile->outputs.rows; first += ROWS) {
        at.count = tw_min(ROWS, tile->outputs.rows - first);
        for (int64_t i = 0; i < at.count; i++) {
            const int64_t row = tile->rows[first + i];
            at.y[i] = feed->targets[row];
            at.weight[i] = feed->weights ? feed->weights[row] : 1;
            const int64_t likeliest = take_outputs(tw_floats_row(tile->outputs, first + i), &at, i);
            outcome.weight += at.weight[i];
            outcome.hits += (double)likeliest == at.y[i] ? at.weight[i] : 0;
        }
        outcome.loss += differentiate(feed->design, kernels, &at);
        for (int64_t i = 0; tile->deltas && i < at.count; i++) {
            for (int64_t k = 0; k < width; k++) {
                const double delta = tile->factor * tw_member(at.slopes, k)[i];
                tile->deltas[(first + i) * width + k] = fabs(delta) < LEAST_DELTA ? 0 : (float)delta;
            }
        }
    }
    return outcome;
}
