#include "linalg/ldl.h"

#include "base/integers.h"
#include "base/memory.h"
#include "base/threads.h"
#include "linalg/vectors.h"

#include <math.h>
#include <stdlib.h>

enum {
    SPARE_LEFT = 8,          /* a front may leave this many more rows than its border has */
    SMALL_CROWD = 256,       /* of rows left to one front, which costs little whatever was planned */
    SMALL_STRIDE = 48,       /* up to here a front is cleared in one go */
    STRIP_COLUMNS = 32,      /* of a task in a shared update */
    LEAST_WATCHED_SIZE = 64, /* of a front, whose update then takes far longer than a look at the clock */
    LEAST_SHARED_SIZE = 700  /* of a shared update; on a busy machine each costs a turn of the scheduler */
};

/* The work on one part. */
typedef struct worker {
    const tw_ldl *ldl;
    const tw_ldl_job *job;
    tw_ldl_part *part;
    int32_t *places;
    int threads;
} worker;

/* Makes room for `more` items past the count, and returns where they begin. NULL if there is no room. */
static void *reserve(tw_pile *pile, int64_t more, size_t size) {
    if (pile->count + more > pile->capacity || !pile->items) {
        const int64_t capacity = tw_max(pile->count + more, pile->capacity + pile->capacity / 2);
        void *items = tw_allocate(capacity, size);
        if (!items) {
            return NULL;
        }
        if (pile->items) {
            memcpy(items, pile->items, (size_t)pile->count * size);
        }
        free(pile->items);
        *pile = (tw_pile){items, pile->count, capacity};
    }
    return (char *)pile->items + (size_t)pile->count * size;
}

/* Appends a row to the front, unless it is left out. Then its entries, being zeros, may go anywhere. */
static void list_row(const worker *w, tw_front *front, int32_t row) {
    const bool present = w->job->scales[row] != 0;
    w->places[row] = present ? (int32_t)front->size : 0;
    front->rows[front->size] = row;
    front->size += present;
}

static int64_t planned_rows(const tw_tree_node *node) {
    return (node[1].first_row - node->first_row) + (node[1].first_border - node->first_border);
}

static int64_t inherited_rows(const tw_ldl *ldl, const tw_tree_node *node) {
    int64_t count = 0;
    for (int32_t c = node->first_child; c != TW_NO_NODE; c = ldl->tree.nodes[c].next_sibling) {
        count += ldl->fronts[c].candidates - ldl->fronts[c].pivots;
    }
    return count;
}

/* Each planned row can be the partner of one that waits. The rest would only make a vast dense block. */
static bool is_crowded(const tw_ldl *ldl, const tw_tree_node *node) {
    return inherited_rows(ldl, node) > 2 * planned_rows(node) + SMALL_CROWD;
}

/* The rows that the children left come first, so that each child's rows keep their order. */
static bool list_rows(const worker *w, int32_t index, tw_front *front) {
    const tw_tree *tree = &w->ldl->tree;
    const tw_tree_node *node = &tree->nodes[index];
    const int64_t most = planned_rows(node) + inherited_rows(w->ldl, node);
    front->rows = reserve(&w->part->rows, 2 * most, sizeof *front->rows); /* add_child uses the second half */
    if (!front->rows) {
        return false;
    }
    for (int32_t c = node->first_child; c != TW_NO_NODE; c = tree->nodes[c].next_sibling) {
        const tw_ldl_front *child = &w->ldl->fronts[c];
        for (int32_t i = child->pivots; i < child->candidates; i++) {
            list_row(w, front, tw_ldl_rows(w->ldl, child)[i]);
        }
    }
    for (int32_t row = node->first_row; row < node[1].first_row; row++) {
        w->ldl->pivots[row] = (tw_pivot){.partner = row};
        list_row(w, front, row);
    }
    front->candidates = front->size;
    for (int64_t k = node->first_border; k < node[1].first_border; k++) {
        list_row(w, front, tree->borders[k]);
    }
    return true;
}

/* A front with no border leaves nothing to a parent, and is factored in the place of its L. */
static bool find_room(const worker *w, tw_pile *stack, tw_front *front) {
    const int64_t stride = tw_front_stride(front->size), border = front->size - front->candidates;
    const int64_t pending = tw_min(front->candidates, TW_PIVOT_BLOCK);
    front->lower.stride = stride;
    front->lower.cells = reserve(&w->part->lower, stride * front->candidates, sizeof(double));
    front->cells = border ? reserve(stack, stride * front->size, sizeof(double)) : front->lower.cells;
    front->pending = reserve(&w->part->work, stride * tw_max(pending, 1), sizeof(double));
    front->most_left = border ? border + SPARE_LEFT : 0;
    return front->lower.cells && front->cells && front->pending;
}

static void set_entries(const worker *w, const tw_tree_node *node, const tw_front *front) {
    const int64_t stride = front->lower.stride;
    if (stride <= SMALL_STRIDE) {
        tw_zero(stride * front->size, front->cells);
    }
    for (int64_t j = 0; stride > SMALL_STRIDE && j < front->size; j++) {
        const int64_t first = j & -TW_FRONT_ALIGNMENT;
        tw_zero(stride - first, front->cells + j * stride + first);
    }
    const tw_symmetric *matrix = w->job->matrix;
    for (int32_t j = node->first_row; j < node[1].first_row; j++) {
        if (w->job->scales[j] != 0) {
            double *column = front->cells + w->places[j] * stride;
            for (int32_t k = matrix->starts[j]; k < matrix->starts[j + 1]; k++) {
                column[w->places[matrix->rows[k]]] += matrix->values[k];
            }
        }
    }
}

static void add_child(const worker *w, const tw_ldl_front *child, const tw_front *front) {
    const int32_t *rows = tw_ldl_rows(w->ldl, child);
    const int64_t count = child->size - child->pivots, stride = tw_front_stride(child->size);
    int32_t *places = front->rows + front->size;
    if (count == 0) {
        return;
    }
    for (int64_t i = 0; i < count; i++) {
        places[i] = w->places[rows[child->pivots + i]];
    }
    const double *cells = w->ldl->parts[child->part].stacks[child->stack].items;
    w->ldl->kernels->add_to_front(front, cells + child->cells + child->pivots * (stride + 1), stride, count,
                                  places);
}

typedef struct shared_update {
    const tw_kernels *kernels;
    const tw_front *front;
} shared_update;

static void update_strip(void *context, int64_t task, int thread) {
    (void)thread;
    const shared_update *update = context;
    const int64_t first = update->front->lower.columns + task * STRIP_COLUMNS;
    update->kernels->update_front(update->front, first, tw_min(first + STRIP_COLUMNS, update->front->size));
}

/* False if the watch stopped it. */
static bool eliminate(const worker *w, tw_front *front) {
    const tw_kernels *kernels = w->ldl->kernels;
    for (bool more = true; more && w->part->tally.surely_negative <= w->job->most_negative;) {
        more = kernels->choose_pivots(front);
        const int64_t rest = front->size - front->lower.columns;
        if (rest >= LEAST_WATCHED_SIZE && tw_watch_says_stop(w->job->watch)) {
            return false;
        }
        if (w->threads > 1 && rest >= LEAST_SHARED_SIZE) {
            shared_update update = {kernels, front};
            tw_parallel(w->threads, tw_divide_up(rest, STRIP_COLUMNS), update_strip, &update);
        } else if (rest > 0) {
            kernels->update_front(front, front->lower.columns, front->size);
        }
    }
    return true;
}

static tw_ldl_outcome factor_front(const worker *w, int32_t index) {
    const tw_tree_node *nodes = w->ldl->tree.nodes;
    tw_ldl_part *part = w->part;
    tw_ldl_front *record = &w->ldl->fronts[index];
    tw_pile *stack = &part->stacks[record->stack], *children_stack = &part->stacks[!record->stack];
    tw_front front = {.pivots = w->ldl->pivots, .tally = &part->tally, .threshold = w->job->threshold};
    if (is_crowded(w->ldl, &nodes[index])) {
        return TW_LDL_CROWDED;
    }
    if (!list_rows(w, index, &front) || !find_room(w, stack, &front)) {
        return TW_LDL_NO_MEMORY;
    }
    set_entries(w, &nodes[index], &front);
    for (int32_t c = nodes[index].first_child; c != TW_NO_NODE; c = nodes[c].next_sibling) {
        const tw_ldl_front *child = &w->ldl->fronts[c];
        add_child(w, child, &front);
        if (child->part == record->part) {
            children_stack->count = tw_min(children_stack->count, child->cells);
        }
    }
    if (!eliminate(w, &front)) {
        return TW_LDL_STOPPED;
    }
    *record = (tw_ldl_front){.lower = part->lower.count,
                             .rows = part->rows.count,
                             .cells = stack->count,
                             .pivots = (int32_t)front.lower.columns,
                             .candidates = (int32_t)front.candidates,
                             .size = (int32_t)front.size,
                             .part = record->part,
                             .stack = record->stack};
    part->lower.count += front.lower.stride * front.lower.columns;
    part->rows.count += front.size;
    stack->count += front.size > front.candidates ? front.lower.stride * front.size : 0;
    return TW_LDL_FACTORED;
}

static bool must_stop(const tw_ldl_part *part, const tw_ldl_job *job) {
    return part->outcome != TW_LDL_FACTORED || part->tally.surely_negative > job->most_negative;
}

static void factor_part(worker w, int64_t index, int thread) {
    const tw_tree *tree = &w.ldl->tree;
    tw_ldl_part *part = w.part = &w.ldl->parts[index];
    w.places = w.ldl->places + (int64_t)thread * w.job->matrix->size;
    part->lower.count = part->rows.count = part->stacks[0].count = part->stacks[1].count = 0;
    for (int32_t k = tree->part_starts[index]; k < tree->part_starts[index + 1] && !must_stop(part, w.job);
         k++) {
        part->outcome = factor_front(&w, k);
    }
}

static void factor_branch(void *context, int64_t task, int thread) {
    factor_part(*(const worker *)context, task, thread);
}

tw_ldl_outcome tw_ldl_factor(tw_ldl *ldl, tw_ldl_job job, tw_pivot_tally *tally) {
    const int32_t branches = ldl->tree.branch_count;
    for (int32_t k = 0; k <= branches; k++) {
        ldl->parts[k].tally = (tw_pivot_tally){.growth = 1};
        ldl->parts[k].outcome = TW_LDL_FACTORED;
    }
    worker w = {.ldl = ldl, .job = &job, .threads = 1};
    if (branches > 0) {
        tw_parallel(ldl->threads, branches, factor_branch, &w);
    }
    tw_ldl_part *trunk = &ldl->parts[branches];
    for (const tw_ldl_part *branch = ldl->parts; branch < trunk; branch++) {
        trunk->outcome = branch->outcome > trunk->outcome ? branch->outcome : trunk->outcome;
        trunk->tally.negative += branch->tally.negative;
        trunk->tally.surely_negative += branch->tally.surely_negative;
        trunk->tally.doubtful += branch->tally.doubtful;
        trunk->tally.zero += branch->tally.zero;
        trunk->tally.growth = fmax(trunk->tally.growth, branch->tally.growth);
    }
    w.threads = ldl->threads;
    factor_part(w, branches, 0);
    *tally = trunk->tally;
    return trunk->outcome;
}

double tw_ldl_operations(const tw_ldl *ldl) {
    double operations = 0;
    for (const tw_ldl_front *front = ldl->fronts; front < ldl->fronts + ldl->tree.node_count; front++) {
        operations += tw_front_operations(front->pivots, front->size - front->pivots);
    }
    return operations;
}

/* Reserves about what a part will take, so that its piles seldom move. What is not used is not touched. */
static bool prepare_part(tw_ldl *ldl, int32_t index) {
    const tw_tree *tree = &ldl->tree;
    int64_t cells = 0, rows = 0, widest = 0, waiting = 0;
    for (int32_t k = tree->part_starts[index + 1] - 1; k >= tree->part_starts[index]; k--) {
        const tw_tree_node *node = &tree->nodes[k];
        const int64_t own = node[1].first_row - node->first_row;
        const int64_t stride = tw_front_stride(planned_rows(node));
        const bool is_root = node->parent == TW_NO_NODE;
        ldl->fronts[k] =
            (tw_ldl_front){.part = (uint8_t)index, .stack = !is_root && !ldl->fronts[node->parent].stack};
        cells += own * stride;
        rows += stride;
        widest = tw_max(widest, stride);
        waiting = tw_max(waiting, is_root ? 0 : 2 * stride * stride);
    }
    tw_ldl_part *part = &ldl->parts[index];
    return reserve(&part->lower, cells + (waiting ? cells / 4 : 0), sizeof(double)) &&
           reserve(&part->rows, rows + widest, sizeof(int32_t)) &&
           reserve(&part->work, widest * tw_min(widest, TW_PIVOT_BLOCK), sizeof(double)) &&
           reserve(&part->stacks[0], waiting, sizeof(double)) &&
           reserve(&part->stacks[1], waiting, sizeof(double));
}

bool tw_ldl_prepare(tw_ldl *ldl) {
    const int32_t branches = ldl->tree.branch_count;
    const int64_t size = tw_ldl_first_row(ldl, branches + 1);
    const int64_t trunk_rows = size - tw_ldl_first_row(ldl, branches);
    ldl->fronts = tw_allocate(ldl->tree.node_count, sizeof *ldl->fronts);
    ldl->pivots = tw_allocate(size, sizeof *ldl->pivots);
    ldl->places = tw_allocate(size * (branches ? ldl->threads : 1), sizeof *ldl->places);
    ldl->parts = calloc((size_t)branches + 1, sizeof *ldl->parts);
    bool ready = ldl->fronts && ldl->pivots && ldl->places && ldl->parts && prepare_part(ldl, branches);
    for (int32_t k = 0; ready && k < branches; k++) {
        ldl->parts[k].trunk_sums = malloc(((size_t)trunk_rows + 1) * sizeof(double));
        ready = ldl->parts[k].trunk_sums && prepare_part(ldl, k);
    }
    return ready;
}

void tw_ldl_free(tw_ldl *ldl) {
    for (int32_t k = 0; ldl->parts && k <= ldl->tree.branch_count; k++) {
        const tw_ldl_part *part = &ldl->parts[k];
        free(part->lower.items);
        free(part->rows.items);
        free(part->stacks[0].items);
        free(part->stacks[1].items);
        free(part->work.items);
        free(part->trunk_sums);
    }
    free(ldl->parts);
    free(ldl->places);
    free(ldl->pivots);
    free(ldl->fronts);
    tw_tree_free(&ldl->tree);
}
