/* Products of a column in twice the precision. This file alone among the kernels is built without
 * contraction, so that it can use base/twofold.h. Its sums have the same order for every instruction set. */
#include "kernels/variant.h"

enum {
    LANES = 8
};

void TW_VARIANT(tw_predict_precisely)(const tw_precise_column *column, double coefficient,
                                      double *restrict high, double *restrict low) {
    const tw_precise_column own = *column;
    for (int64_t i = 0; i < own.count; i++) {
        tw_twofold sum = {high[i], low[i]};
        tw_add_product(&sum, tw_standardised(own.cells[i], own.centre, own.scale), tw_widened(coefficient));
        high[i] = sum.high;
        low[i] = sum.low;
    }
}

void TW_VARIANT(tw_accumulate_precisely)(const tw_precise_column *column, const double *high,
                                         const double *low, tw_twofold *total) {
    const tw_precise_column own = *column;
    double highs[LANES] = {0}, lows[LANES] = {0};
    int64_t first = 0;
    for (; first + LANES <= own.count; first += LANES) {
#pragma GCC unroll 1 /* unrolled, it is not vectorised */
        for (int64_t k = 0; k < LANES; k++) {
            const int64_t i = first + k;
            tw_twofold sum = {highs[k], lows[k]};
            tw_add_product(&sum, tw_standardised(own.cells[i], own.centre, own.scale),
                           (tw_twofold){high[i], low[i]});
            highs[k] = sum.high;
            lows[k] = sum.low;
        }
    }
    for (int64_t k = 0; first > 0 && k < LANES; k++) {
        tw_add_product(total, (tw_twofold){highs[k], lows[k]}, tw_widened(1));
    }
    for (int64_t i = first; i < own.count; i++) {
        tw_add_product(total, tw_standardised(own.cells[i], own.centre, own.scale),
                       (tw_twofold){high[i], low[i]});
    }
}
