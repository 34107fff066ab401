/* Threshold pivoting on one row or two (Duff and Reid, 1983). A candidate is moved to the front, and only its
 * column is brought up to date, so that the rest of the matrix can be updated a block at a time. */
#include "kernels/schur.h"
#include "kernels/variant.h"

#include <math.h>

enum {
    MOST_CONCESSIONS = 8
};
static const double CONCESSION = 1e-3;   /* what the threshold is multiplied by when too many rows are left */
static const double NEGLIGIBLE = 1e-150; /* in a matrix whose rows began at about 1 */

static inline double larger(double a, double b) {
    return a > b ? a : b;
}

static inline void swap_cells(double *a, double *b) {
    const double kept = *a;
    *a = *b;
    *b = kept;
}

/* Exchanges rows and columns a < b, neither of them eliminated, in all that has rows. */
static void exchange(tw_front *front, int64_t a, int64_t b, int64_t pending_columns) {
    if (a == b) {
        return;
    }
    const int64_t stride = front->lower.stride, done = front->lower.columns;
    double *column_a = front->cells + a * stride, *column_b = front->cells + b * stride;
    for (int64_t k = 0; k < done; k++) {
        swap_cells(front->lower.cells + k * stride + a, front->lower.cells + k * stride + b);
    }
    for (int64_t k = 0; k < pending_columns; k++) {
        swap_cells(front->pending + k * stride + a, front->pending + k * stride + b);
    }
    for (int64_t k = done; k < a; k++) {
        swap_cells(front->cells + k * stride + a, front->cells + k * stride + b);
    }
    swap_cells(column_a + a, column_b + b);
    for (int64_t k = a + 1; k < b; k++) {
        swap_cells(column_a + k, front->cells + k * stride + b);
    }
    for (int64_t k = b + 1; k < front->size; k++) {
        swap_cells(column_a + k, column_b + k);
    }
    const int32_t row = front->rows[a];
    front->rows[a] = front->rows[b];
    front->rows[b] = row;
}

/* The largest magnitude in rows `first` onwards. */
static inline double largest_from(const tw_front *front, const double *column, int64_t first) {
    vdouble most = splat(0);
    for (int64_t i = vector_start(first); i < front->size; i += LANES) {
        const vdouble magnitude = (vdouble)((vmask)load(column + i) & INT64_MAX);
        most = choose(lanes_from(first - i) & (magnitude > most), magnitude, most);
    }
    return largest_lane(most);
}

static inline double *current_column(const tw_front *front, int64_t k) {
    double *column = front->pending + (k - front->applied) * front->lower.stride;
    update_strip(front, k, k, 1, column);
    return column;
}

/* Column k of L becomes a x + b y from row `first` down, and zero above. */
static inline void set_column(const tw_front *front, int64_t k, int64_t first, tw_pivot by, const double *x,
                              const double *y) {
    const int64_t stride = front->lower.stride, size = front->size;
    double *column = front->lower.cells + k * stride;
    int64_t i = vector_start(k);
    for (; i < size; i += LANES) {
        const vdouble sum = load(x + i) * by.inverse + load(y + i) * by.coupling;
        store(column + i, choose(lanes_from(first - i), sum, splat(0)));
    }
    for (; i < stride; i += LANES) {
        store(column + i, splat(0));
    }
    front->pivots[front->rows[k]] = by;
}

static inline void tally_pivot(tw_pivot_tally *tally, bool negative, double inverse_size, double added) {
    const bool doubtful = !(inverse_size * tally->growth * TW_DOUBTFUL < 1);
    tally->negative += negative;
    tally->surely_negative += negative && !doubtful;
    tally->doubtful += doubtful;
    tally->growth = larger(tally->growth, added);
}

/* Leaves the first row out. What remains is a principal submatrix, which has no more negative eigenvalues. */
static void drop_row(tw_front *front, const double *column) {
    const int64_t k = front->lower.columns++;
    set_column(front, k, front->lower.stride, (tw_pivot){.partner = front->rows[k]}, column, column);
    front->tally->zero++;
}

static inline void take_single(tw_front *front, const double *column, double below) {
    const int64_t k = front->lower.columns++;
    const double inverse = 1 / column[k];
    set_column(front, k, k + 1, (tw_pivot){inverse, 0, front->rows[k]}, column, column);
    tally_pivot(front->tally, inverse < 0, fabs(inverse), below * below * fabs(inverse));
}

/* Takes the first two rows as the pivot [a b; b c], if that is stable and its eigenvalues differ in sign. */
static bool take_pair(tw_front *front, const double *first) {
    const int64_t k = front->lower.columns;
    const double *second = current_column(front, k + 1);
    const double b = first[k + 1], a_over_b = first[k] / b, c_over_b = second[k + 1] / b;
    if (!(fabs(a_over_b * c_over_b) <= 0.5)) {
        return false;
    }
    const double coupling = 1 / (b * (1 - a_over_b * c_over_b));
    const tw_pivot upper = {-c_over_b * coupling, coupling, front->rows[k + 1]};
    const tw_pivot lower = {-a_over_b * coupling, coupling, front->rows[k]};
    const double below_first = largest_from(front, first, k + 2);
    const double below_second = largest_from(front, second, k + 2);
    const double bound_first = fabs(upper.inverse) * below_first + fabs(coupling) * below_second;
    const double bound_second = fabs(lower.inverse) * below_second + fabs(coupling) * below_first;
    if (!(larger(bound_first, bound_second) * front->threshold <= 1)) {
        return false;
    }
    set_column(front, k, k + 2, upper, first, second);
    set_column(front, k + 1, k + 2, lower, second, first);
    front->lower.columns += 2;
    tally_pivot(front->tally, true, larger(fabs(coupling), larger(fabs(upper.inverse), fabs(lower.inverse))),
                bound_first * below_first + bound_second * below_second);
    return true;
}

/* Tries the first row together with the candidate that it is most strongly coupled to. */
static bool try_partner(tw_front *front, const double *column) {
    const int64_t k = front->lower.columns, pending_columns = k + 1 - front->applied;
    int64_t partner = k;
    double strongest = NEGLIGIBLE;
    for (int64_t i = k + 1; i < front->candidates; i++) {
        partner = fabs(column[i]) > strongest ? i : partner;
        strongest = larger(fabs(column[i]), strongest);
    }
    if (partner == k) {
        return false;
    }
    exchange(front, k + 1, partner, pending_columns);
    if (take_pair(front, column)) {
        return true;
    }
    exchange(front, k + 1, partner, pending_columns);
    return false;
}

static inline void try_first_row(tw_front *front) {
    const int64_t k = front->lower.columns;
    const double *column = current_column(front, k);
    const double diagonal = fabs(column[k]), below = largest_from(front, column, k + 1);
    if (diagonal > NEGLIGIBLE && diagonal >= front->threshold * below) {
        take_single(front, column, below);
    } else if (below <= NEGLIGIBLE || front->concessions > MOST_CONCESSIONS) {
        drop_row(front, column);
    } else if (!try_partner(front, column)) {
        exchange(front, k, front->candidates - ++front->refused, k - front->applied);
    }
}

/* Rows that find no pivot are left to a later front. But if many more are left than they have other rows
 * to wait for, waiting cannot help them all, and the best are taken as they are. */
bool TW_VARIANT(tw_choose_pivots)(tw_front *front) {
    front->applied = front->lower.columns;
    while (front->lower.columns < front->candidates) {
        const int64_t done = front->lower.columns, left = front->candidates - done;
        if (front->refused >= left) {
            if (done == front->sweep_start) {
                front->concessions++;
                front->threshold *= front->concessions < MOST_CONCESSIONS ? CONCESSION : 0;
            }
            front->refused = 0;
            front->sweep_start = done;
        }
        if (front->concessions > 0 && left <= front->most_left) {
            return false;
        }
        if (done - front->applied + (left > 1) >= TW_PIVOT_BLOCK) {
            return true;
        }
        try_first_row(front);
    }
    return false;
}
