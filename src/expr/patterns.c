/* Planning the eliminations. G[c] is row c, and R[c] is row 2 * cells - 1 - c, so each row is a sum of
 * multiples of earlier ones. The unknowns' G are unit vectors, and are not kept. */
#include "expr/matrices.h"

#include "base/integers.h"

#include <string.h>

/* A Hessian is listed if it stays within these, beyond a few entries and multiplications for each part. */
enum {
    FREE_ENTRIES = 5000000, /* dense in 3,000 unknowns */
    ENTRIES_PER_PART = 8,
    FREE_WORK = 1000000000,
    WORK_PER_PART = 100,
    MOST_SLOTS = 1000000000,
    SHORTEST_RUN = 24,
    LEAST_FULL = 64, /* unknowns, from which a Hessian that is half full is taken as full */
    RUN_SPEEDUP = 8
};

typedef enum purpose {
    JACOBIAN_GRADIENTS,
    OTHER_GRADIENTS,
    WEIGHT_GRADIENTS,
    CURVATURE
} purpose;

/* On some turns of a batch, a part: a multiple of row `from` that goes into row `into`. */
typedef struct stream {
    const tw_batch *batch;
    purpose purpose;
    tw_places into, from;
    int32_t *parts; /* each turn's position among all the parts, or -1 */
} stream;

typedef struct planner {
    tw_arena *arena;
    tw_matrices *matrices;
    tw_elimination *plan;
    int64_t unknown_count, row_count;
    int64_t first_row, first_own_row, end_row; /* the matrix's own rows come last */
    stream *streams;
    int64_t stream_count;
    int32_t *starts; /* of each row's parts, from `first_row` on, and then their count */
    int32_t *parts;  /* sorted by row: first the row that each is from, and in the end its slot */
    int64_t part_count, multiple_count;
    int64_t next_multiple; /* its slot */
    int32_t *latest;       /* the last slot that each column was given */
    int64_t most_slots, work_left;
} planner;

static tw_places weight_rows(const planner *self, tw_places cells) {
    return (tw_places){cells.list, (int32_t)self->row_count - 1 - cells.first, -cells.step};
}

/* The Hessian's rows end at the diagonal. */
static int64_t last_column(const planner *self, int64_t row) {
    return row >= self->row_count - self->unknown_count ? self->row_count - 1 - row : self->unknown_count - 1;
}

static int64_t triangle_of(int64_t side) {
    return side * (side + 1) / 2;
}

static inline bool has_part(const planner *self, const stream *own, int64_t turn) {
    if (own->purpose == CURVATURE) {
        const int64_t from = tw_place(own->from, turn);
        return from >= self->unknown_count || from <= last_column(self, tw_place(own->into, turn));
    }
    const int role = self->matrices->linear->roles[tw_place(own->batch->target, turn)];
    if (own->purpose == OTHER_GRADIENTS) {
        return role == TW_BEFORE_CURVATURE;
    }
    return role & (own->purpose == JACOBIAN_GRADIENTS ? TW_BEFORE_CONSTRAINT : TW_BEFORE_CURVATURE);
}

/* Counts the stream's parts in each row, and keeps it if it has any. */
static void add_stream(planner *self, const tw_batch *batch, purpose use, tw_places into, tw_places from) {
    stream own = {batch, use, into, from, NULL};
    int64_t turn = 0;
    while (turn < batch->count && !has_part(self, &own, turn)) {
        turn++;
    }
    if (turn == batch->count || self->part_count > MOST_SLOTS) {
        return;
    }
    own.parts = tw_arena_take(self->arena, batch->count, sizeof *own.parts);
    memset(own.parts, -1, (size_t)turn * sizeof *own.parts);
    int64_t parts = 0, multiples = 0;
    for (; turn < batch->count; turn++) {
        own.parts[turn] = -1;
        if (has_part(self, &own, turn)) {
            own.parts[turn] = self->starts[tw_place(into, turn) - self->first_row + 1]++;
            parts++;
            multiples += tw_place(from, turn) >= self->unknown_count;
        }
    }
    self->part_count += parts;
    self->multiple_count += multiples;
    self->streams[self->stream_count++] = own;
}

static void sort_parts(planner *self) {
    const int64_t rows = self->end_row - self->first_row;
    for (int64_t k = 1; k <= rows; k++) {
        self->starts[k] += self->starts[k - 1];
    }
    self->parts = tw_arena_take(self->arena, self->part_count, sizeof *self->parts);
    for (int64_t k = 0; k < self->stream_count; k++) {
        const stream own = self->streams[k];
        for (int64_t turn = 0; turn < own.batch->count; turn++) {
            if (own.parts[turn] >= 0) {
                own.parts[turn] += self->starts[tw_place(own.into, turn) - self->first_row];
                self->parts[own.parts[turn]] = (int32_t)tw_place(own.from, turn);
            }
        }
    }
}

static void reserve_slots(const planner *self, int64_t more) {
    tw_matrices *matrices = self->matrices;
    matrices->indices = tw_arena_grow(self->arena, matrices->indices, &matrices->slot_capacity,
                                      matrices->slot_count + more, sizeof *matrices->indices);
}

/* The column's slot in the row that is being laid out, whose slots are from `begin` to the last. */
static inline int32_t slot_for(const planner *self, int64_t begin, int32_t column) {
    tw_matrices *matrices = self->matrices;
    if (self->latest[column] < begin) {
        matrices->indices[matrices->slot_count] = column;
        self->latest[column] = (int32_t)matrices->slot_count++;
    }
    return self->latest[column];
}

/* Gives the row that is being laid out the columns of another. */
static void add_columns(const planner *self, int64_t begin, int64_t last, tw_row source) {
    const tw_matrices *matrices = self->matrices;
    for (int32_t slot = source.begin; slot < source.end && matrices->slot_count - begin <= last; slot++) {
        if (matrices->indices[slot] <= last) {
            slot_for(self, begin, matrices->indices[slot]);
        }
    }
}

static void lay_out_row(planner *self, int64_t id) {
    tw_matrices *matrices = self->matrices;
    const bool full = self->plan->full;
    const int64_t last = last_column(self, id), first_multiple = self->next_multiple;
    const int64_t begin = full ? self->plan->first_entry + triangle_of(last) : matrices->slot_count;
    reserve_slots(self, full ? 0 : self->unknown_count);
    int32_t *indices = matrices->indices;
    const int32_t *starts = &self->starts[id - self->first_row];
    for (int32_t *part = self->parts + starts[0], *end = self->parts + starts[1]; part < end; part++) {
        if (*part < self->unknown_count) {
            *part = full ? (int32_t)begin + *part : slot_for(self, begin, *part);
            continue;
        }
        if (self->next_multiple == first_multiple || indices[self->next_multiple - 1] != *part) {
            indices[self->next_multiple++] = *part;
            add_columns(self, begin, last, full ? (tw_row){0} : matrices->rows[*part]);
        }
        *part = (int32_t)self->next_multiple - 1;
    }
    const int64_t count = full ? last + 1 : matrices->slot_count - begin;
    const tw_row row = {(int32_t)begin, (int32_t)(begin + count),
                        !full && count >= SHORTEST_RUN &&
                            tw_places_advance_by(tw_listed(indices), begin, count, 1)};
    matrices->rows[id] = row;
    if (self->next_multiple > first_multiple) {
        self->plan->combinations[self->plan->combination_count++] =
            (tw_combination){row, (int32_t)self->next_multiple, (int32_t)last};
    }
}

/* Counts the multiplications for some rows, whose sources are laid out. False if they pass the limit. */
static bool afford(planner *self, int64_t first_id, int64_t end_id) {
    for (int64_t id = first_id; id < end_id && self->multiple_count > 0; id++) {
        const int32_t *starts = &self->starts[id - self->first_row];
        for (int32_t k = starts[0]; k < starts[1]; k++) {
            if (self->parts[k] >= self->unknown_count &&
                (k == starts[0] || self->parts[k] != self->parts[k - 1])) {
                const tw_row source = self->matrices->rows[self->parts[k]];
                self->work_left -= (source.end - source.begin) / (source.is_run ? RUN_SPEEDUP : 1);
            }
        }
    }
    return self->work_left >= 0;
}

/* A bound from below on the entries of the matrix's own rows: each has those of its longest source,
 * but for the columns that may lie beyond its last. */
static int64_t least_entries(const planner *self) {
    int64_t entries = 0;
    for (int64_t id = self->first_own_row; id < self->end_row && self->multiple_count > 0; id++) {
        const int32_t *starts = &self->starts[id - self->first_row];
        int64_t longest = 0;
        for (int32_t k = starts[0]; k < starts[1]; k++) {
            const tw_row source = self->matrices->rows[self->parts[k]];
            const int64_t length = source.end - source.begin;
            if (self->parts[k] >= self->unknown_count) {
                const int64_t first =
                    source.is_run ? self->matrices->indices[source.begin] : self->unknown_count - length;
                longest = tw_max(longest, tw_min(length, last_column(self, id) + 1 - first));
            }
        }
        entries += longest;
    }
    return entries;
}

/* The matrix's own rows do not depend on each other, so their work is known, and may be refused, beforehand.
 * A full Hessian needs no search for its columns, so it costs nothing until its entries are asked for. */
static bool begin_own_rows(planner *self) {
    const int64_t first = self->plan->first_entry = self->matrices->slot_count;
    const int64_t least = least_entries(self), all = triangle_of(self->unknown_count);
    self->plan->full = self->plan == &self->matrices->hessian && self->unknown_count >= LEAST_FULL &&
                       2 * least >= all && first + all <= self->most_slots;
    return afford(self, self->first_own_row, self->end_row) && first + least <= self->most_slots;
}

static bool lay_out_rows(planner *self) {
    tw_matrices *matrices = self->matrices;
    tw_elimination *plan = self->plan;
    const int64_t most_combinations = tw_min(self->multiple_count, self->end_row - self->first_row);
    plan->combinations = tw_arena_take(self->arena, most_combinations, sizeof *plan->combinations);
    reserve_slots(self, self->part_count + self->unknown_count);
    self->next_multiple = plan->first_slot;
    matrices->slot_count += self->multiple_count;
    bool fits = true;
    for (int64_t id = self->first_row; id < self->end_row && fits; id++) {
        if (id == self->first_own_row) {
            fits = begin_own_rows(self);
        }
        if (self->starts[id - self->first_row] < self->starts[id - self->first_row + 1]) {
            fits = fits && (id >= self->first_own_row || afford(self, id, id + 1));
            if (fits) {
                lay_out_row(self, id);
            }
            fits &= matrices->slot_count <= self->most_slots;
        }
    }
    matrices->slot_count += plan->full ? triangle_of(self->unknown_count) : 0;
    plan->end_slot = matrices->slot_count;
    return fits;
}

static void make_feeds(const planner *self) {
    tw_elimination *plan = self->plan;
    plan->feed_count = self->stream_count;
    plan->feeds = tw_arena_take(self->arena, plan->feed_count, sizeof *plan->feeds);
    for (int64_t k = 0; k < self->stream_count; k++) {
        const stream own = self->streams[k];
        for (int64_t turn = 0; turn < own.batch->count; turn++) {
            own.parts[turn] = own.parts[turn] < 0 ? 0 : self->parts[own.parts[turn]];
        }
        plan->feeds[k] =
            (tw_feed){own.batch, own.purpose == CURVATURE, tw_places_compact(own.parts, own.batch->count)};
        if (!plan->feeds[k].slots.list) {
            tw_arena_drop(self->arena, own.parts, own.batch->count, sizeof *own.parts);
        }
    }
}

static void list_pattern(const planner *self) {
    tw_elimination *plan = self->plan;
    const int64_t count = plan->end_slot - plan->first_entry;
    if (plan->full) {
        plan->pattern.count = count;
        return;
    }
    int64_t *rows = tw_arena_take(self->arena, count, sizeof *rows);
    int64_t *columns = tw_arena_take(self->arena, count, sizeof *columns);
    for (int64_t id = self->first_own_row; id < self->end_row; id++) {
        const tw_row row = self->matrices->rows[id];
        for (int64_t slot = row.begin; slot < row.end; slot++) {
            rows[slot - plan->first_entry] =
                plan == &self->matrices->hessian ? last_column(self, id) : id - self->first_own_row;
            columns[slot - plan->first_entry] = self->matrices->indices[slot];
        }
    }
    plan->pattern = (tw_pattern){count, rows, columns};
}

static void begin(planner *self, tw_elimination *plan, int64_t own_rows, int64_t end_row) {
    self->plan = plan;
    self->first_own_row = end_row - own_rows;
    self->end_row = end_row;
    self->stream_count = self->part_count = self->multiple_count = 0;
    self->starts = tw_arena_zeros(self->arena, end_row - self->first_row + 1, sizeof *self->starts);
    plan->first_slot = self->matrices->slot_count;
}

static bool finish(planner *self) {
    bool fits = self->matrices->slot_count + self->part_count <= MOST_SLOTS;
    if (fits) {
        sort_parts(self);
        fits = lay_out_rows(self);
        if (fits) {
            make_feeds(self);
        }
        tw_arena_drop(self->arena, self->parts, self->part_count, sizeof *self->parts);
    }
    tw_arena_drop(self->arena, self->starts, self->end_row - self->first_row + 1, sizeof *self->starts);
    if (fits) {
        list_pattern(self);
    } else {
        self->matrices->slot_count = self->plan->first_slot;
        *self->plan = (tw_elimination){0};
    }
    return fits;
}

static void plan_jacobian(planner *self, const tw_linear *linear) {
    begin(self, &self->matrices->jacobian, linear->constraint_count, linear->cell_count - 1);
    for (int64_t k = 0; k < linear->slopes.count; k++) {
        const tw_batch *batch = &linear->slopes.items[k];
        add_stream(self, batch, JACOBIAN_GRADIENTS, batch->target, batch->source);
    }
    self->most_slots = tw_min(MOST_SLOTS, 20L * FREE_ENTRIES + ENTRIES_PER_PART * self->part_count);
    self->work_left = 10L * FREE_WORK + WORK_PER_PART * self->part_count;
    if (!finish(self)) {
        tw_arena_fail(
            self->arena, TW_ERROR_INPUT,
            "the problem is too large: the constraints' derivatives pass the limit of %ld entries. If many "
            "constraints share a long sum, make it an unknown, with one constraint that defines it",
            20L * FREE_ENTRIES);
    }
}

static bool plan_hessian(planner *self, const tw_linear *linear) {
    begin(self, &self->matrices->hessian, linear->unknown_count, self->row_count);
    for (int64_t k = 0; k < linear->slopes.count; k++) {
        const tw_batch *batch = &linear->slopes.items[k];
        if (batch->curved) {
            add_stream(self, batch, OTHER_GRADIENTS, batch->target, batch->source);
            add_stream(self, batch, WEIGHT_GRADIENTS, weight_rows(self, batch->source),
                       weight_rows(self, batch->target));
        }
    }
    for (int64_t k = 0; k < linear->curvatures.count; k++) {
        const tw_batch *batch = &linear->curvatures.items[k];
        add_stream(self, batch, CURVATURE, weight_rows(self, batch->source), batch->other);
        if (batch->mixed) {
            add_stream(self, batch, CURVATURE, weight_rows(self, batch->other), batch->source);
        }
    }
    self->most_slots =
        tw_min(MOST_SLOTS, self->matrices->slot_count + FREE_ENTRIES + ENTRIES_PER_PART * self->part_count);
    self->work_left = FREE_WORK + WORK_PER_PART * self->part_count;
    return finish(self);
}

void tw_matrices_plan(tw_matrices *matrices, const tw_linear *linear, tw_arena *arena) {
    planner self = {arena, matrices, .unknown_count = linear->unknown_count,
                    .row_count = 2 * linear->cell_count, .first_row = linear->unknown_count};
    *matrices = (tw_matrices){.linear = linear, .slot_count = 1};
    matrices->rows = tw_arena_zeros(arena, self.row_count, sizeof *matrices->rows);
    self.streams =
        tw_arena_take(arena, 2 * (linear->slopes.count + linear->curvatures.count), sizeof *self.streams);
    self.latest = tw_arena_zeros(arena, self.unknown_count, sizeof *self.latest);
    if (linear->constraint_count > 0) {
        plan_jacobian(&self, linear);
    }
    matrices->has_hessian = plan_hessian(&self, linear);
    tw_arena_drop(arena, self.latest, self.unknown_count, sizeof *self.latest);
    matrices->values = tw_arena_take(arena, matrices->slot_count, sizeof *matrices->values);
    if (matrices->jacobian.combination_count + matrices->hessian.combination_count > 0) {
        matrices->sums = tw_arena_zeros(arena, self.unknown_count, sizeof *matrices->sums);
    } else {
        tw_arena_drop(arena, matrices->rows, self.row_count, sizeof *matrices->rows);
        tw_arena_drop(arena, matrices->indices, matrices->slot_capacity, sizeof *matrices->indices);
        matrices->rows = NULL;
        matrices->indices = NULL;
    }
}
