/* The adapter for SuiteSparse's approximate minimum degree. */
#include "linalg/ordering.h"

#include "base/integers.h"
#include "base/memory.h"

#include <amd.h>

static const double SURELY_FITS = 1e7; /* bytes, for which the system is not asked */

static int32_t partner_of(const int32_t *partners, int32_t row) {
    return partners ? partners[row] : row;
}

/* The earlier row of a pair stands for both, and the later one is left without neighbours. */
static int32_t list_neighbours(const tw_adjacency *graph, const int32_t *partners, int32_t row,
                               int32_t *seen_by, int32_t *list) {
    const int32_t partner = partner_of(partners, row), members[] = {row, partner};
    int32_t length = 0;
    seen_by[row] = row;
    for (int k = 0; k < (row <= partner) + (row < partner); k++) {
        for (int32_t link = graph->starts[members[k]]; link < graph->starts[members[k] + 1]; link++) {
            const int32_t other = graph->neighbours[link];
            const int32_t neighbour = (int32_t)tw_min(other, partner_of(partners, other));
            list[length] = neighbour;
            length += seen_by[neighbour] != row;
            seen_by[neighbour] = row;
        }
    }
    return length;
}

/* amd_2 is amd_order without the checks, copies and allocations. It consumes its graph, needs room to spare
 * in it, and has seven more arrays, of which the third gets the order. Dense rows come last. */
static bool order_by_degree(const tw_adjacency *graph, const int32_t *partners, tw_workspace *memory,
                            int32_t *rows) {
    const int64_t size = graph->size, room = graph->starts[size] + graph->starts[size] / 5 + 2 * size;
    int32_t *starts = tw_take_indices(memory, 9 * size + room), used = 0;
    if (!starts) {
        return false;
    }
    int32_t *lengths = starts + size, *work = starts + 2 * size, *lists = starts + 9 * size;
    tw_fill_indices(size, -1, work);
    for (int32_t i = 0; i < size; i++) {
        starts[i] = used;
        lengths[i] = list_neighbours(graph, partners, i, work, lists + used);
        used += lengths[i];
    }
    double info[AMD_INFO];
    amd_2((int)size, starts, lists, lengths, (int)room, used, work, work + size, work + 2 * size,
          work + 3 * size, work + 4 * size, work + 5 * size, work + 6 * size, NULL, info);
    const double bytes = info[AMD_LNZ] * sizeof(double);
    if (bytes > SURELY_FITS && bytes > tw_memory_limit()) {
        return false;
    }
    for (int64_t k = 0; k < size; k++) {
        const int32_t row = work[2 * size + k], partner = partner_of(partners, row);
        if (row < partner) {
            *rows++ = row;
        }
        if (row <= partner) {
            *rows++ = partner;
        }
    }
    memory->taken--;
    return true;
}

/* Row k of L has an entry at each step on the paths from its neighbours up to k (Liu, 1990). */
static void trace_rows(const tw_adjacency *graph, const int32_t *steps, int32_t *seen_by,
                       tw_ordering ordering) {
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

bool tw_order(const tw_adjacency *graph, const int32_t *partners, tw_workspace *memory,
              tw_ordering *ordering) {
    const int64_t size = graph->size;
    int32_t *lists = tw_take_indices(memory, 5 * size);
    if (!lists || !order_by_degree(graph, partners, memory, lists)) {
        return false;
    }
    *ordering = (tw_ordering){lists, lists + size, lists + 2 * size};
    int32_t *steps = lists + 3 * size;
    for (int32_t k = 0; k < size; k++) {
        steps[ordering->rows[k]] = k;
    }
    trace_rows(graph, steps, lists + 4 * size, *ordering);
    for (int32_t k = 0; partners && k + 1 < size; k++) {
        if (partners[ordering->rows[k]] == ordering->rows[k + 1]) {
            ordering->borders[k] = ordering->borders[k + 1] + 1; /* as one pivot, they share a border */
        }
    }
    return true;
}
