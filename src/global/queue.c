#include "global/queue.h"

#include "base/growth.h"

static bool precedes(const tw_box *a, const tw_box *b) {
    return a->bound < b->bound || (a->bound == b->bound && a->sample < b->sample);
}

bool tw_queue_push(tw_queue *queue, const tw_box *box) {
    tw_box **heap =
        (tw_box **)tw_grow((void *)queue->heap, &queue->capacity, queue->count + 1, sizeof(tw_box *));
    queue->heap = heap ? heap : queue->heap;
    tw_box *copy = heap ? malloc(queue->box_bytes) : NULL;
    if (!copy) {
        return false;
    }
    int64_t at = queue->count++;
    for (; at > 0 && precedes(box, heap[(at - 1) / 2]); at = (at - 1) / 2) {
        heap[at] = heap[(at - 1) / 2];
    }
    heap[at] = memcpy(copy, box, queue->box_bytes);
    return true;
}

void tw_queue_pop(tw_queue *queue, tw_box *box) {
    tw_box **heap = queue->heap, *first = heap[0], *last = heap[--queue->count];
    int64_t at = 0;
    for (int64_t child = 1; child < queue->count; at = child, child = 2 * at + 1) {
        child += child + 1 < queue->count && precedes(heap[child + 1], heap[child]);
        if (!precedes(heap[child], last)) {
            break;
        }
        heap[at] = heap[child];
    }
    heap[at] = last;
    memcpy(box, first, queue->box_bytes);
    free(first);
}

void tw_queue_free(tw_queue *queue) {
    for (int64_t k = 0; k < queue->count; k++) {
        free(queue->heap[k]);
    }
    free((void *)queue->heap);
}
