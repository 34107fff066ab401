/* Where each turn of a loop reads or writes. */
#ifndef TW_EXPR_PLACES_H
#define TW_EXPR_PLACES_H

#include "expr/arena.h"
#include "kernels/operators.h"

enum {
    TW_BLOCK = 128,               /* the turns that are done together */
    TW_TASK_TURNS = 32 * TW_BLOCK /* those that a thread takes at a time */
};

/* Turn i has the place first + step * list[i], or without a list first + step * i. */
typedef struct tw_places {
    const int32_t *list;
    int32_t first, step;
} tw_places;

/* A number for each turn. */
typedef struct tw_strand {
    double *base;
    tw_places places;
} tw_strand;

#define TW_IN_ORDER ((tw_places){.step = 1})

static inline int64_t tw_place(tw_places places, int64_t turn) {
    return places.first + (int64_t)places.step * (places.list ? places.list[turn] : turn);
}

static inline double *tw_strand_at(tw_strand strand, int64_t turn) {
    return strand.base + tw_place(strand.places, turn);
}

static inline bool tw_is_uniform(tw_places places) {
    return places.step == 0;
}

static inline bool tw_is_contiguous(tw_places places) {
    return !places.list && places.step == 1;
}

static inline tw_places tw_shifted(tw_places places, int32_t shift) {
    places.first += shift;
    return places;
}

static inline tw_places tw_listed(const int32_t *list) {
    return (tw_places){.list = list, .step = 1};
}

/* Whether each of these turns has the place `step` after the one before. A grid's lists mostly do. */
bool tw_places_advance_by(tw_places places, int64_t first, int64_t count, int32_t step);

/* The same places as `list`, without it if they are evenly spaced. */
tw_places tw_places_compact(const int32_t *list, int64_t count);

/* The same, with a copy of the list if it is needed. */
tw_places tw_places_copy(tw_arena *arena, const int32_t *list, int64_t count);

/* The strand's numbers for at most a block of turns, with the last repeated up to a multiple of
 * TW_MOST_LANES. They are copied to `buffer` unless they lie so already. */
const double *tw_strand_view(tw_strand strand, int64_t first, int64_t count, double *buffer);

/* Adds scale * terms to the places of these turns. */
void tw_strand_add(tw_strand strand, int64_t first, int64_t count, double scale, const double *terms);

/* A sum whose error grows with the logarithm of the count. */
double tw_sum_pairwise(const tw_operator_kernels *kernels, int64_t count, const double *terms);

#endif
