#include "expr/matrices.h"

#include "base/integers.h"

#include <math.h>
#include <string.h>

static void pour(const tw_feed *feed, const tw_operator_kernels *kernels, double *weights, double *values) {
    const tw_batch *batch = feed->batch;
    _Alignas(64) double products[TW_BLOCK], buffer[TW_BLOCK];
    const bool even = !feed->weighted || tw_is_uniform(batch->target);
    const double scale = even && feed->weighted ? weights[batch->target.first] : 1;
    for (int64_t first = 0; first < batch->count; first += TW_BLOCK) {
        const int64_t count = tw_min(TW_BLOCK, batch->count - first);
        const double *terms = tw_strand_view(batch->derivative, first, count, products);
        if (!even || !isnormal(scale)) {
            const double *factors = tw_strand_view((tw_strand){weights, batch->target}, first, count, buffer);
            kernels->apply(TW_CHAIN, tw_round_up(count, TW_MOST_LANES), products, terms, factors, factors);
            terms = products;
        }
        tw_strand_add((tw_strand){values, feed->slots}, first, count, isnormal(scale) ? scale : 1, terms);
    }
}

static inline void add_multiple(const tw_matrices *matrices, double factor, tw_row row, int64_t last_column) {
    const int32_t *columns = matrices->indices;
    const double *values = matrices->values;
    double *sums = matrices->sums;
    if (!isfinite(factor)) {
        for (int32_t k = row.begin; k < row.end; k++) {
            sums[columns[k]] += tw_chain(factor, values[k]);
        }
    } else if (factor != 0 && row.is_run) {
        const int64_t count = tw_min(row.end - row.begin, last_column + 1 - columns[row.begin]);
        matrices->linear->kernels->add_multiple(count, sums + columns[row.begin], factor, values + row.begin);
    } else if (factor != 0) {
        for (int32_t k = row.begin; k < row.end; k++) {
            sums[columns[k]] += factor * values[k];
        }
    }
}

/* The Hessian's rows leave their upper triangle behind in the sums. They go from the last unknown to the
 * first, so that no later row reads it. */
static void combine(const tw_matrices *matrices, const tw_elimination *which) {
    const int32_t *indices = matrices->indices;
    double *values = matrices->values, *sums = matrices->sums;
    int64_t multiple = which->first_slot;
    for (int64_t k = 0; k < which->combination_count; k++) {
        const tw_combination own = which->combinations[k];
        for (; multiple < own.end_multiple; multiple++) {
            add_multiple(matrices, values[multiple], matrices->rows[indices[multiple]], own.last_column);
        }
        const bool full = which->full && own.row.begin >= which->first_entry;
        for (int32_t slot = own.row.begin; slot < own.row.end; slot++) {
            const int32_t column = full ? slot - own.row.begin : indices[slot];
            values[slot] += sums[column];
            sums[column] = 0;
        }
    }
    if (which == &matrices->hessian && which->combination_count > 0) {
        memset(sums, 0, (size_t)matrices->linear->unknown_count * sizeof *sums);
    }
}

const double *tw_eliminate(const tw_matrices *matrices, const tw_elimination *which, double *weights) {
    double *values = matrices->values;
    memset(values + which->first_slot, 0, (size_t)(which->end_slot - which->first_slot) * sizeof *values);
    for (int64_t k = 0; k < which->feed_count; k++) {
        pour(&which->feeds[k], matrices->linear->kernels, weights, values);
    }
    combine(matrices, which);
    return values + which->first_entry;
}
