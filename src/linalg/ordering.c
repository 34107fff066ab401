/* The adapter for SuiteSparse's approximate minimum degree. */
#include "linalg/ordering.h"

#include <amd.h>
#include <string.h>

/* amd_2 is amd_order without the checks, copies and allocations. It consumes its graph, needs room to spare
 * in it, and leaves the order in `Last` and its inverse in `Next`. Dense rows come last. */
static bool order_by_degree(const tw_graph *graph, tw_workspace *memory, int32_t *rows, int32_t *steps) {
    const int64_t size = graph->size, links = graph->starts[size], room = links + links / 5 + 2 * size;
    int32_t *starts = tw_take_indices(memory, 7 * size + room);
    if (memory->failed) {
        return false;
    }
    int32_t *lengths = starts + size, *work = starts + 2 * size, *lists = starts + 7 * size;
    for (int64_t i = 0; i < size; i++) {
        starts[i] = graph->starts[i];
        lengths[i] = graph->starts[i + 1] - graph->starts[i];
    }
    memcpy(lists, graph->neighbours, (size_t)links * sizeof *lists);
    amd_2((int)size, starts, lists, lengths, (int)room, (int)links, work, steps, rows, work + size,
          work + 2 * size, work + 3 * size, work + 4 * size, NULL, NULL);
    memory->taken--;
    return true;
}

/* Row k of L has an entry at each step on the paths from its neighbours up to k (Liu, 1990). */
static void trace_rows(const tw_graph *graph, const int32_t *steps, int32_t *seen_by, tw_ordering ordering) {
    for (int32_t k = 0; k < graph->size; k++) {
        const int32_t row = ordering.rows[k];
        ordering.parents[k] = graph->size;
        ordering.borders[k] = 0;
        seen_by[k] = k;
        for (int32_t link = graph->starts[row]; link < graph->starts[row + 1]; link++) {
            for (int32_t j = steps[graph->neighbours[link]]; j < k && seen_by[j] != k;
                 j = ordering.parents[j]) {
                ordering.parents[j] = ordering.borders[j]++ == 0 ? k : ordering.parents[j];
                seen_by[j] = k;
            }
        }
    }
}

bool tw_order(const tw_graph *graph, tw_workspace *memory, tw_ordering *ordering) {
    const int64_t size = graph->size;
    int32_t *lists = tw_take_indices(memory, 5 * size);
    if (!lists || !order_by_degree(graph, memory, lists, lists + 3 * size)) {
        return false;
    }
    *ordering = (tw_ordering){lists, lists + size, lists + 2 * size};
    trace_rows(graph, lists + 3 * size, lists + 4 * size, *ordering);
    return true;
}
