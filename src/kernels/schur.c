/* What is done with the columns of L: the Schur complement, its sum into another front, and substitution. */
#include "kernels/schur.h"
#include "kernels/variant.h"

enum {
    AHEAD = 4096 /* bytes; small fronts lie one after another, and the next ones are fetched early */
};

void TW_VARIANT(tw_update_front)(const tw_front *shared, int64_t first, int64_t end) {
    const tw_front front = *shared; /* a copy, which the stores cannot alias */
    int64_t j = first;
    for (; j + SCHUR_COLUMNS <= end; j += SCHUR_COLUMNS) {
        update_strip(&front, j, j, SCHUR_COLUMNS, front.cells + j * front.lower.stride);
    }
    for (; j + 2 <= end; j += 2) {
        update_strip(&front, j, j, 2, front.cells + j * front.lower.stride);
    }
    if (j < end) {
        update_strip(&front, j, j, 1, front.cells + j * front.lower.stride);
    }
}

/* Both substitutions take the columns in groups that share the vector on the diagonal. */
void TW_VARIANT(tw_substitute_forward)(tw_trapezoid lower, double *x) {
    for (int64_t first = 0; first < lower.columns; first += LANES) {
        const int64_t count = lower.columns - first < LANES ? lower.columns - first : LANES;
        const double *columns = lower.cells + first * lower.stride;
        vdouble head = load(x + first);
        UNROLLED for (int k = 0; k < LANES - 1; k++) {
            if (k < count) {
                prefetch(columns + k * lower.stride + first, AHEAD);
                head -= load(columns + k * lower.stride + first) * head[k];
            }
        }
        store(x + first, head);
        for (int64_t i = first + LANES; i < lower.stride; i += LANES) {
            vdouble sum = load(x + i);
            for (int64_t k = 0; k < count; k++) {
                prefetch(columns + k * lower.stride + i, AHEAD);
                sum -= load(columns + k * lower.stride + i) * x[first + k];
            }
            store(x + i, sum);
        }
    }
}

void TW_VARIANT(tw_substitute_backward)(tw_trapezoid lower, double *x) {
    for (int64_t first = vector_start(lower.columns - 1); first >= 0; first -= LANES) {
        const int64_t count = lower.columns - first < LANES ? lower.columns - first : LANES;
        const double *columns = lower.cells + first * lower.stride;
        const vdouble head = load(x + first);
        const vdouble known = choose(lanes_from(count), head, splat(0));
        double solved[LANES] = {0};
        UNROLLED for (int k = LANES - 1; k >= 0; k--) {
            solved[k] = head[k];
            if (k < count) {
                const double *column = columns + k * lower.stride;
                prefetch(column + first, -AHEAD);
                vdouble sum = load(column + first) * known;
                for (int64_t i = lower.stride - LANES; i > first; i -= LANES) {
                    prefetch(column + i, -AHEAD);
                    sum += load(column + i) * load(x + i);
                }
                solved[k] -= add_lanes(sum);
                UNROLLED for (int later = LANES - 1; later > k; later--) {
                    solved[k] -= later < count ? column[first + later] * solved[later] : 0;
                }
            }
        }
        store(x + first, load(solved));
    }
}

/* Places ascend, so a vector of rows lies together in the front if its last is LANES - 1 after its first. */
void TW_VARIANT(tw_add_to_front)(const tw_front *front, const double *cells, int64_t stride, int64_t count,
                                 const int32_t *places) {
    double *const to_cells = front->cells;
    const int64_t to_stride = front->lower.stride;
    for (int64_t j = 0; j < count; j++) {
        const double *from = cells + j * stride;
        double *to = to_cells + places[j] * to_stride;
        int64_t i = count;
        for (; i - LANES >= j; i -= LANES) {
            const int32_t *at = places + i - LANES;
            if (at[LANES - 1] - at[0] == LANES - 1) {
                store(to + at[0], load(to + at[0]) + load(from + i - LANES));
                continue;
            }
            UNROLLED for (int lane = 0; lane < LANES; lane++) {
                to[at[lane]] += from[i - LANES + lane];
            }
        }
        while (i-- > j) {
            to[places[i]] += from[i];
        }
    }
}
