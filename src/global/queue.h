/* Boxes in order of their bounds, the lowest first, and then of their samples. */
#ifndef TW_GLOBAL_QUEUE_H
#define TW_GLOBAL_QUEUE_H

#include "global/examine.h"

/* Zeros, with `box_bytes` set, make an empty one. It owns its boxes. */
typedef struct tw_queue {
    size_t box_bytes;
    tw_box **heap;
    int64_t count, capacity;
} tw_queue;

/* Adds a copy. False if there is no memory. */
bool tw_queue_push(tw_queue *queue, const tw_box *box);

/* Moves the first box to `box`. */
void tw_queue_pop(tw_queue *queue, tw_box *box);

void tw_queue_free(tw_queue *queue);

#endif
