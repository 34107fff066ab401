#include "expr/linear.h"

#include "base/integers.h"
#include "base/threads.h"

#include <math.h>
#include <string.h>

enum {
    MOST_FACTORS = 3,
    WORTH_BLOCKS = 32,
    WORTH_THREADS = 1 << 18
};

/* On each turn, `to` grows by scale times the factors. No turn reads what another writes. */
typedef struct flow {
    const tw_operator_kernels *kernels;
    int64_t count;
    tw_strand to;
    double scale;
    int factor_count;
    tw_strand factors[MOST_FACTORS];
} flow;

static void flow_by_turns(const flow *all) {
    const flow own = *all;
    for (int64_t i = 0; i < own.count; i++) {
        double product = own.scale;
        for (int k = 0; k < MOST_FACTORS && k < own.factor_count; k++) {
            product = tw_chain(product, *tw_strand_at(own.factors[k], i));
        }
        *tw_strand_at(own.to, i) += product;
    }
}

static void add_block(const flow *own, int64_t first, int64_t count, const double *products) {
    const tw_strand to = own->to;
    const double scale = own->scale;
    if (tw_places_advance_by(to.places, first, count, 1)) {
        own->kernels->add_multiple(count, tw_strand_at(to, first), scale, products);
    } else if (tw_places_advance_by(to.places, first, count, 0)) {
        *tw_strand_at(to, first) += scale * own->kernels->sum(count, products);
    } else {
        tw_strand_add(to, first, count, scale, products);
    }
}

static void flow_by_blocks(void *context, int64_t task, int thread) {
    (void)thread;
    const flow *own = context;
    _Alignas(64) double products[TW_BLOCK], buffer[TW_BLOCK];
    const int64_t end = tw_min((task + 1) * TW_TASK_TURNS, own->count);
    double sum = 0;
    for (int64_t first = task * TW_TASK_TURNS; first < end; first += TW_BLOCK) {
        const int64_t count = tw_min(TW_BLOCK, end - first);
        const double *product = tw_strand_view(own->factors[0], first, count, products);
        for (int k = 1; k < own->factor_count; k++) {
            const double *factor = tw_strand_view(own->factors[k], first, count, buffer);
            own->kernels->apply(TW_CHAIN, tw_round_up(count, TW_MOST_LANES), products, product, factor,
                                factor);
            product = products;
        }
        if (tw_is_uniform(own->to.places)) {
            sum += own->kernels->sum(count, product);
        } else {
            add_block(own, first, count, product);
        }
    }
    if (tw_is_uniform(own->to.places)) {
        *tw_strand_at(own->to, 0) += own->scale * sum;
    }
}

static void add_products(const tw_linear *linear, int64_t count, tw_strand to, const tw_strand *factors,
                         int factor_count) {
    flow own = {linear->kernels, count, to, .scale = 1};
    for (int k = 0; k < factor_count; k++) {
        if (tw_is_uniform(factors[k].places) && (own.factor_count > 0 || k + 1 < factor_count)) {
            own.scale = tw_chain(own.scale, *tw_strand_at(factors[k], 0));
        } else {
            own.factors[own.factor_count++] = factors[k];
        }
    }
    if (own.scale == 0) {
        return;
    }
    const int64_t tasks = tw_divide_up(count, TW_TASK_TURNS);
    if (count < WORTH_BLOCKS || !isfinite(own.scale)) {
        flow_by_turns(&own);
    } else if (count >= WORTH_THREADS && tw_is_contiguous(to.places)) {
        tw_parallel(tw_thread_count(linear->threads), tasks, flow_by_blocks, &own);
    } else {
        for (int64_t task = 0; task < tasks; task++) {
            flow_by_blocks(&own, task, 0);
        }
    }
}

void tw_sweep_forward(const tw_linear *linear, double *changes) {
    for (int64_t k = linear->slopes.count - 1; k >= 0; k--) {
        const tw_batch *batch = &linear->slopes.items[k];
        if (batch->curved && batch->chained) {
            for (int64_t i = batch->count - 1; i >= 0; i--) {
                changes[batch->target.list[i]] +=
                    tw_chain(batch->derivative.base[i], changes[batch->source.list[i]]);
            }
        } else if (batch->curved) {
            const tw_strand factors[] = {batch->derivative, {changes, batch->source}};
            add_products(linear, batch->count, (tw_strand){changes, batch->target}, factors, 2);
        }
    }
}

void tw_sweep_back(const tw_linear *linear, tw_reach reach, double *weights) {
    for (int64_t k = 0; k < linear->slopes.count; k++) {
        const tw_batch *batch = &linear->slopes.items[k];
        if ((reach == TW_INTERMEDIATES && batch->of_unknowns) ||
            (reach == TW_FROM_CURVED && !batch->curved)) {
            continue;
        }
        if (batch->chained) {
            for (int64_t i = 0; i < batch->count; i++) {
                weights[batch->source.list[i]] +=
                    tw_chain(batch->derivative.base[i], weights[batch->target.list[i]]);
            }
        } else {
            const tw_strand factors[] = {{weights, batch->target}, batch->derivative};
            add_products(linear, batch->count, (tw_strand){weights, batch->source}, factors, 2);
        }
    }
}

void tw_add_curvature(const tw_linear *linear, double *weights, double *changes, double *sums) {
    for (int64_t k = 0; k < linear->curvatures.count; k++) {
        const tw_batch *batch = &linear->curvatures.items[k];
        tw_strand factors[] = {{weights, batch->target}, batch->derivative, {changes, batch->other}};
        add_products(linear, batch->count, (tw_strand){sums, batch->source}, factors, 3);
        if (batch->mixed) {
            factors[2].places = batch->source;
            add_products(linear, batch->count, (tw_strand){sums, batch->other}, factors, 3);
        }
    }
}

static void spread_forward(const tw_linear *linear, double *spreads) {
    for (int64_t k = linear->slopes.count - 1; k >= 0; k--) {
        const tw_batch *batch = &linear->slopes.items[k];
        for (int64_t i = batch->count - 1; i >= 0 && batch->curved; i--) {
            spreads[tw_place(batch->target, i)] +=
                tw_chain(fabs(*tw_strand_at(batch->derivative, i)), spreads[tw_place(batch->source, i)]);
        }
    }
}

void tw_find_spreads(const tw_linear *linear, const double *lengths, double *first_order, double *spreads) {
    for (int64_t cell = 0; cell < linear->cell_count; cell++) {
        first_order[cell] = spreads[cell] = cell < linear->unknown_count ? lengths[cell] : 0;
    }
    spread_forward(linear, first_order);
    for (int64_t k = 0; k < linear->curvatures.count; k++) {
        const tw_batch *batch = &linear->curvatures.items[k];
        for (int64_t i = 0; i < batch->count; i++) {
            const double both =
                first_order[tw_place(batch->source, i)] * first_order[tw_place(batch->other, i)];
            const double term = fabs(*tw_strand_at(batch->derivative, i)) * both * (batch->mixed ? 1 : 0.5);
            spreads[tw_place(batch->target, i)] += isfinite(term) ? term : 0;
        }
    }
    spread_forward(linear, spreads);
}

void tw_find_roles(tw_linear *linear, tw_arena *arena) {
    uint8_t *roles = linear->roles = tw_arena_zeros(arena, linear->cell_count, sizeof *roles);
    memset(roles + tw_first_constraint_cell(linear), TW_BEFORE_CONSTRAINT, (size_t)linear->constraint_count);
    for (int64_t k = 0; k < linear->curvatures.count; k++) {
        const tw_batch batch = linear->curvatures.items[k];
        for (int64_t i = 0; i < batch.count; i++) {
            roles[tw_place(batch.source, i)] |= TW_BEFORE_CURVATURE;
            roles[tw_place(batch.other, i)] |= TW_BEFORE_CURVATURE;
        }
    }
    for (int64_t k = 0; k < linear->slopes.count; k++) {
        const tw_batch batch = linear->slopes.items[k];
        uint8_t all = 0;
        for (int64_t i = 0; i < batch.count; i++) {
            const uint8_t role = roles[tw_place(batch.target, i)];
            roles[tw_place(batch.source, i)] |= role;
            all |= role;
        }
        linear->slopes.items[k].curved = all & TW_BEFORE_CURVATURE;
    }
}
