#include "expr/places.h"

#include "base/integers.h"

#include <string.h>

enum {
    SAMPLED_TURNS = 8
};

bool tw_places_advance_by(tw_places places, int64_t first, int64_t count, int32_t step) {
    if (!places.list) {
        return places.step == step;
    }
    if (tw_place(places, first + count - 1) - tw_place(places, first) != step * (count - 1)) {
        return false;
    }
    const int32_t *list = places.list + first,
                  list_step = step * places.step; /* a list has the step 1 or -1 */
    int32_t misses = 0;
    for (int64_t i = 1; i < count; i++) {
        misses |= (list[i] - list[i - 1]) ^ list_step;
    }
    return !misses;
}

tw_places tw_places_compact(const int32_t *list, int64_t count) {
    const tw_places even = {.first = count ? list[0] : 0, .step = count > 1 ? list[1] - list[0] : 0};
    return count < 3 || tw_places_advance_by(tw_listed(list), 0, count, even.step) ? even : tw_listed(list);
}

tw_places tw_places_copy(tw_arena *arena, const int32_t *list, int64_t count) {
    tw_places places = tw_places_compact(list, count);
    if (places.list) {
        places.list = memcpy(tw_arena_take(arena, count, sizeof *list), list, (size_t)count * sizeof *list);
    }
    return places;
}

const double *tw_strand_view(tw_strand strand, int64_t first, int64_t count, double *buffer) {
    if (count % TW_MOST_LANES == 0 && tw_places_advance_by(strand.places, first, count, 1)) {
        return tw_strand_at(strand, first);
    }
    for (int64_t i = 0; i < count; i++) {
        buffer[i] = *tw_strand_at(strand, first + i);
    }
    /* SLEEF picks its method from all the lanes, so stray ones would change the last bit of the others. */
    for (int64_t i = count; i % TW_MOST_LANES; i++) {
        buffer[i] = buffer[i - 1];
    }
    return buffer;
}

/* Additions to one place in memory wait for each other, so where most turns share theirs, runs are summed. */
void tw_strand_add(tw_strand strand, int64_t first, int64_t count, double scale, const double *terms) {
    const tw_places places = strand.places;
    int64_t repeats = 0;
    for (int64_t i = 1; i < tw_min(count, SAMPLED_TURNS); i++) {
        repeats += tw_place(places, first + i) == tw_place(places, first + i - 1);
    }
    if (2 * repeats <= SAMPLED_TURNS) {
        for (int64_t i = 0; i < count; i++) {
            *tw_strand_at(strand, first + i) += scale * terms[i];
        }
        return;
    }
    for (int64_t i = 0; i < count;) {
        const int64_t place = tw_place(places, first + i);
        double sum = 0;
        for (; i < count && tw_place(places, first + i) == place; i++) {
            sum += terms[i];
        }
        strand.base[place] += scale * sum;
    }
}

double tw_sum_pairwise(const tw_operator_kernels *kernels, int64_t count, const double *terms) {
    double waiting[64]; /* sums of 2^k blocks, as in the digits of a binary counter */
    int depth = 0;
    for (int64_t first = 0; first < count; first += TW_BLOCK) {
        double sum = kernels->sum(tw_min(TW_BLOCK, count - first), terms + first);
        for (int64_t done = first / TW_BLOCK; depth > 0 && done & 1; done >>= 1) {
            sum += waiting[--depth];
        }
        waiting[depth++] = sum;
    }
    double total = 0;
    while (depth > 0) {
        total += waiting[--depth];
    }
    return total;
}
