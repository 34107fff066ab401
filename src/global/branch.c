/* Best-first branch and bound, in rounds. A round cuts the lowest boxes, examines the halves on all threads
 * against one incumbent, and takes in the results in order. Its size, and the turns of the local solver,
 * follow from counts of work and not from the clock, so the answer is the same on any number of threads. */
#include "global/search.h"

#include "base/memory.h"
#include "base/threads.h"
#include "global/queue.h"
#include "linalg/vectors.h"

enum {
    MOST_HALVES = 512, /* in a round */
    FEWEST_HALVES = 8,
    ROUND_WORK = 20000000,
    PARALLEL_WORK = 100000,
    PARALLEL_AFTER = 20000000 /* a proof that is over by then would not repay starting the threads */
};

static const double MOST_BYTES = 2e9;
static const double TRIAL_WORK = 3e8; /* for a proof that will end soon or never */
static const double FAR_OUT = 1e9;
static const double DESCENT_SHARES[] = {0.1, 0.5}; /* of the work, with an incumbent and without */

typedef struct tree {
    tw_global_search *search;
    const tw_part *part;
    tw_incumbent incumbent;
    double others;   /* the rest of the objective at search->x */
    bool unpolished; /* the incumbent is a sample, and no descent has started from it */
    bool confined;   /* every open box is known to be bounded */
    tw_lifting lifting;
    tw_examiner *examiners;
    tw_queue queue;
    double lost_bound; /* the least of any box that could not be kept */

    int64_t count, most_count; /* of halves in this round */
    char *halves;
    double *points, *works;
    double work, descent_work;
    int64_t boxes;
} tree;

static tw_box *half(const tree *self, int64_t k) {
    return (tw_box *)(self->halves + (size_t)k * self->queue.box_bytes);
}

static void set_incumbent(tree *self, double value, const double *x) {
    tw_global_search *search = self->search;
    self->incumbent.value = value;
    self->incumbent.cutoff =
        fmin(self->incumbent.cutoff, value - tw_tolerance_at(value + self->others) / search->part_count);
    for (int64_t j = 0; j < self->part->flat->size; j++) {
        search->x[self->part->unknowns[j]] = self->incumbent.x[j] = x[j];
    }
}

/* This part's unknowns, and its objective there. The point is left in self->points. */
static double restrict_to_part(const tree *self, const double *x) {
    for (int64_t j = 0; j < self->part->flat->size; j++) {
        self->points[j] = x[self->part->unknowns[j]];
    }
    const tw_interval value = tw_enclose_at(self->examiners, self->points, TW_VALUES);
    return tw_is_empty(value) ? INFINITY : value.high;
}

static void offer_descent(tree *self, const tw_minimize_result *result) {
    const double value = result ? restrict_to_part(self, result->x) : INFINITY;
    if (result && value < self->incumbent.value) {
        set_incumbent(self, value, self->points);
        for (int64_t i = 1; i < self->part->flat->function_count; i++) {
            self->incumbent.multipliers[i] = result->constraints[self->part->functions[i] - 1].multiplier;
        }
    }
}

/* Boxes on the way to infinity make poor starts. */
static bool is_far_out(const tw_flat *flat, const double *x) {
    bool far = false;
    for (int64_t j = 0; j < flat->size; j++) {
        far |= !tw_is_bounded(flat->bounds[j]) && fabs(x[j]) > FAR_OUT;
    }
    return far;
}

/* From a new incumbent; or else by turns from the lowest box of the round, and from anywhere. */
static void descend(tree *self) {
    tw_global_search *search = self->search;
    tw_descents *descents = &search->descents;
    int64_t lowest = 0;
    for (int64_t k = 1; k < self->count; k++) {
        lowest = half(self, k)->bound < half(self, lowest)->bound ? k : lowest;
    }
    const bool anywhere =
        !self->unpolished && (descents->count % 3 == 0 || half(self, lowest)->bound == INFINITY);
    const double *x = self->unpolished ? self->incumbent.x : self->points + lowest * self->part->flat->size;
    if (anywhere || is_far_out(self->part->flat, x)) {
        tw_draw_start(descents, search->start);
    } else {
        tw_copy(search->problem->size, search->x, search->start);
        for (int64_t j = 0; j < self->part->flat->size; j++) {
            search->start[self->part->unknowns[j]] = x[j];
        }
    }
    const double before = descents->work;
    offer_descent(self, tw_descend_from(descents, search->start, TW_START_GUESS));
    self->descent_work += descents->work - before;
    self->unpolished = false;
}

static void examine_half(void *context, int64_t task, int thread) {
    const tree *self = context;
    tw_examiner *examiner = &self->examiners[thread];
    examiner->work = 0;
    tw_examine(examiner, half(self, task), self->points + task * self->part->flat->size);
    self->works[task] = examiner->work;
}

static double work_per_box(const tree *self) {
    return self->work / (double)tw_max(self->boxes, 1);
}

static void examine_round(tree *self) {
    tw_global_search *search = self->search;
    if (search->threads > 1 && search->work > PARALLEL_AFTER &&
        (double)self->count * work_per_box(self) > PARALLEL_WORK) {
        tw_parallel(search->threads, self->count, examine_half, self);
    } else {
        for (int64_t k = 0; k < self->count; k++) {
            examine_half(self, k, 0);
        }
    }
    for (int64_t k = 0; k < self->count; k++) {
        const tw_box *box = half(self, k);
        if (box->sample < self->incumbent.value) {
            self->unpolished |= box->sample < self->incumbent.cutoff;
            set_incumbent(self, box->sample, self->points + k * self->part->flat->size);
        }
        if (box->bound < self->incumbent.cutoff && !tw_queue_push(&self->queue, box)) {
            self->lost_bound = fmin(self->lost_bound, box->bound);
        }
    }
    const double work = tw_sum(self->count, self->works);
    self->work += work;
    search->work += work;
    self->boxes += self->count;
    search->boxes += self->count;
}

static bool is_open(const tree *self) {
    return self->queue.count > 0 && self->queue.heap[0]->bound < self->incumbent.cutoff;
}

/* Rounds grow with the search, so that little is done that a better incumbent would have spared. */
static void cut_lowest(tree *self) {
    const double affordable = fmin((double)self->boxes / 16, ROUND_WORK / work_per_box(self));
    const int64_t wanted = tw_clamp((int64_t)affordable, FEWEST_HALVES, self->most_count);
    for (self->count = 0; self->count + 2 <= wanted && is_open(self) && self->queue.heap[0]->split >= 0;
         self->count += 2) {
        tw_box *low = half(self, self->count), *high = half(self, self->count + 1);
        tw_queue_pop(&self->queue, low);
        memcpy(high, low, self->queue.box_bytes);
        low->sides[low->split].high = high->sides[low->split].low = tw_split_point(low->sides[low->split]);
    }
}

static bool has_no_end(const tree *self, const tw_box *box) {
    bool endless = false;
    for (int64_t j = 0; j < self->part->flat->size; j++) {
        endless |= !tw_is_bounded(box->sides[j]);
    }
    return endless;
}

/* Boxes without end get a small allowance of work in which to be ruled out. */
static bool stays_endless(tree *self) {
    if (self->confined || self->work < TRIAL_WORK / self->search->part_count) {
        return false;
    }
    for (int64_t k = 0; k < self->queue.count; k++) {
        if (self->queue.heap[k]->bound < self->incumbent.cutoff && has_no_end(self, self->queue.heap[k])) {
            return true;
        }
    }
    self->confined = true;
    return false;
}

/* TW_ENDED_CLOSED if there is no reason to give up. */
static tw_ending reason_to_stop(tree *self, double most_bytes) {
    tw_global_search *search = self->search;
    const tw_box *lowest = self->queue.heap[0];
    const int64_t most_boxes = search->options.max_boxes;
    const double share =
        fmax(search->work / search->most_work, most_boxes ? (double)search->boxes / (double)most_boxes : 0);
    if (tw_watch_poll(&search->watch, 0, fmin(share, 1)) || (most_boxes > 0 && search->boxes >= most_boxes)) {
        return TW_ENDED_LIMIT;
    }
    if ((lowest->split < 0 && has_no_end(self, lowest)) || stays_endless(self)) {
        return TW_ENDED_UNBOUNDED;
    }
    if ((double)self->queue.count * (double)self->queue.box_bytes > most_bytes ||
        self->lost_bound < INFINITY) {
        return TW_ENDED_MEMORY;
    }
    if (lowest->split < 0) {
        return TW_ENDED_STUCK;
    }
    if (!self->part->has_curvatures && search->work > TRIAL_WORK) {
        return TW_ENDED_TOO_LARGE;
    }
    return share >= 1 ? TW_ENDED_TIRED : TW_ENDED_CLOSED;
}

static tw_ending branch(tree *self) {
    tw_global_search *search = self->search;
    const tw_flat *flat = self->part->flat;
    *half(self, 0) = (tw_box){.bound = -INFINITY};
    memcpy(half(self, 0)->sides, flat->bounds, (size_t)flat->size * sizeof *flat->bounds);
    self->count = 1;
    examine_round(self);
    const double most_bytes = fmin(MOST_BYTES, tw_memory_limit() / 4);
    while (is_open(self)) {
        const tw_ending ending = reason_to_stop(self, most_bytes);
        if (ending != TW_ENDED_CLOSED) {
            return ending;
        }
        const double usual = search->descents.work / (double)search->descents.count;
        if (self->descent_work + usual <=
            DESCENT_SHARES[self->unpolished || self->incumbent.value == INFINITY] * self->work) {
            descend(self);
        }
        cut_lowest(self);
        examine_round(self);
    }
    return self->lost_bound < INFINITY ? TW_ENDED_MEMORY : TW_ENDED_CLOSED;
}

static bool open_tree(tree *self) {
    tw_workspace *memory = &self->search->memory;
    const tw_flat *flat = self->part->flat;
    self->queue.box_bytes = sizeof(tw_box) + (size_t)flat->size * sizeof(tw_interval);
    self->most_count = tw_clamp(ROUND_WORK / TW_NODE_WORK / flat->graph.count, FEWEST_HALVES, MOST_HALVES);
    self->incumbent = (tw_incumbent){INFINITY, INFINITY, tw_take(memory, flat->size),
                                     tw_take(memory, flat->function_count)};
    self->halves = tw_take_items(memory, self->most_count, self->queue.box_bytes);
    self->points = tw_take(memory, self->most_count * flat->size);
    self->works = tw_take(memory, self->most_count);
    self->examiners = tw_take_items(memory, self->search->threads, sizeof *self->examiners);
    tw_lifting_open(&self->lifting, flat, memory);
    for (int thread = 0; thread < self->search->threads && !memory->failed; thread++) {
        tw_examiner_open(&self->examiners[thread], self->part, &self->lifting, &self->incumbent, memory);
    }
    return !memory->failed;
}

double tw_branch_and_bound(tw_global_search *search, const tw_part *part) {
    tree self = {.search = search, .part = part, .lost_bound = INFINITY};
    tw_ending ending = TW_ENDED_MEMORY;
    double bound = -INFINITY;
    if (open_tree(&self)) {
        tw_zero(part->flat->function_count, self.incumbent.multipliers);
        const double value = search->has_point ? restrict_to_part(&self, search->x) : INFINITY;
        self.others = value < INFINITY ? search->value - value : 0;
        offer_descent(&self, search->has_point ? &search->descents.best : NULL);
        ending = branch(&self);
        search->value = value < INFINITY ? self.others + self.incumbent.value : search->value;
        bound = fmin(fmin(self.incumbent.cutoff, self.lost_bound),
                     self.queue.count ? self.queue.heap[0]->bound : INFINITY);
    }
    search->ending = (tw_ending)tw_max(search->ending, ending);
    tw_queue_free(&self.queue);
    tw_lifting_close(&self.lifting);
    return bound;
}
