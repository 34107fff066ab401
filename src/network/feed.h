/* The rows of a design as a network takes them: standardised, in float32, and in any order. Input i is
 * term i + 1. Columns of numbers are dense inputs; levels and sparse columns are sparse ones. */
#ifndef TW_NETWORK_FEED_H
#define TW_NETWORK_FEED_H

#include "network/signals.h"
#include "rows/rows.h"

/* Some of the rows, as the design numbers them. */
typedef struct tw_feed_rows {
    const int64_t *rows;
    int64_t count;
} tw_feed_rows;

/* A sparse input that is not zero. */
typedef struct tw_spike {
    int32_t input;
    float value;
} tw_spike;

typedef struct tw_feed {
    const tw_design *design;
    tw_network *network;
    tw_dense_inputs dense;
    tw_stored_inputs *stored; /* for each dense part */
    int64_t stored_count;
    int64_t most_spikes; /* in a row */
    double energy;       /* the mean of a row's sum of squared inputs */
    double *targets;     /* standardised, or a class's number */
    double *weights;     /* as a design's passes see them; NULL for all ones */
    float *copy;         /* of every row's dense inputs; or NULL */
} tw_feed;

/* Finishes a feed that has its design and its network, and sets the network's centres and scales. `rows` is
 * open on that design. Close the feed whether this fails or not. */
tw_code tw_feed_open(tw_feed *feed, tw_rows *rows);
void tw_feed_close(tw_feed *feed);

/* The part of tw_feed_open that sets the scales, `energy`, `targets` and `weights` (scaling.c). */
tw_code tw_feed_scale(tw_feed *feed, tw_rows *rows);

/* Where a row's cells lie far apart, reading them once in order beats gathering them in every epoch. This
 * makes such a copy if there is room for it. */
void tw_feed_copy_if_scattered(tw_feed *feed, const tw_signals *signals, int threads);

/* Writes up to feed->most_spikes, and returns their number. */
int64_t tw_feed_spikes(const tw_feed *feed, int64_t row, tw_spike *spikes);

/* Readies the signals for a pass forwards, with a row of `rows` in each of theirs. `spikes` is work. */
void tw_feed_load(const tw_feed *feed, const int64_t *rows, const tw_signals *signals, tw_spike *spikes);

#endif
