#include "prove/definite.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    MOST_ELIMINATED = 16 /* beyond this, the minors seldom fit in a double */
};

/* Gershgorin's discs. */
static tw_definiteness by_dominance(int64_t size, const tw_interval *lower) {
    tw_definiteness found = TW_DEFINITE;
    for (int64_t i = 0; i < size; i++) {
        tw_interval margin = lower[tw_packed(i, i)];
        for (int64_t j = 0; j < size && margin.low >= 0; j++) {
            if (j != i) {
                margin = tw_interval_subtract(margin, tw_exactly(tw_magnitude(lower[tw_packed(i, j)])));
            }
        }
        if (!(margin.low >= 0)) {
            return TW_MAYBE_INDEFINITE;
        }
        found = margin.low > 0 ? found : TW_SEMIDEFINITE;
    }
    return found;
}

static bool is_zero_below(int64_t size, const tw_interval *a, int64_t k) {
    for (int64_t i = k + 1; i < size; i++) {
        if (!tw_is_zero(a[tw_packed(i, k)])) {
            return false;
        }
    }
    return true;
}

/* Bareiss's elimination, whose entries are minors, so that whole numbers stay whole and exact. Each step
 * leaves a positive multiple of the Schur complement. Lowering a pivot only makes the claim harder. */
static tw_definiteness by_elimination(int64_t size, tw_interval *a) {
    tw_definiteness found = TW_DEFINITE;
    tw_interval earlier = tw_exactly(1);
    for (int64_t k = 0; k < size; k++) {
        const tw_interval pivot = tw_exactly(a[tw_packed(k, k)].low);
        if (pivot.low == 0 && is_zero_below(size, a, k)) {
            found = TW_SEMIDEFINITE;
            continue;
        }
        if (!(pivot.low > 0)) {
            return TW_MAYBE_INDEFINITE;
        }
        for (int64_t i = k + 1; i < size; i++) {
            for (int64_t j = k + 1; j <= i; j++) {
                tw_interval *entry = &a[tw_packed(i, j)];
                const tw_interval cross = tw_interval_multiply(a[tw_packed(i, k)], a[tw_packed(j, k)]);
                *entry = tw_interval_divide(tw_interval_subtract(tw_interval_multiply(*entry, pivot), cross),
                                            earlier);
            }
        }
        earlier = pivot;
    }
    return found;
}

/* A power of two that brings this diagonal entry near 1. */
static double scale_of(const tw_interval *lower, int64_t i) {
    return ldexp(1, -ilogb(lower[tw_packed(i, i)].low) / 2);
}

/* Puts the middle of the scaled matrix in the `low` of `work`. Returns a bound on the norm of what is left.
 */
static double scaled_middle(int64_t size, const tw_interval *lower, tw_interval *work) {
    double largest = 0;
    for (int64_t i = 0; i < size; i++) {
        work[i].high = scale_of(lower, i);
    }
    for (int64_t i = 0; i < size; i++) {
        double radii = 0;
        for (int64_t j = 0; j < size; j++) {
            const tw_interval entry = lower[tw_packed(i, j)];
            const double middle = i == j ? entry.low : entry.low / 2 + entry.high / 2;
            const double both = work[i].high * work[j].high;
            work[tw_packed(i, j)].low = middle * both;
            radii += i == j ? 0 : fmax(entry.high - middle, middle - entry.low) * both;
        }
        if (!isfinite(radii)) {
            return INFINITY;
        }
        largest = fmax(largest, radii);
    }
    return largest;
}

static double dot_of_lows(int64_t count, const tw_interval *a, const tw_interval *b) {
    double sums[4] = {0}; /* so that no addition waits for the last */
    int64_t k = 0;
    for (; k + 4 <= count; k += 4) {
        for (int lane = 0; lane < 4; lane++) {
            sums[lane] += a[k + lane].low * b[k + lane].low;
        }
    }
    for (; k < count; k++) {
        sums[0] += a[k].low * b[k].low;
    }
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* If Cholesky's method gets through A - cI in floating point, with c above about (n + 1) u trace(A), then A
 * is positive definite (Rump, 2006), in whatever order it adds. Here the diagonal is below 4, and c has room
 * for its own rounding and for underflow. */
static bool by_cholesky(int64_t size, const tw_interval *lower, tw_interval *work) {
    for (int64_t i = 0; i < size; i++) {
        if (!(lower[tw_packed(i, i)].low > 0x1p-900 && lower[tw_packed(i, i)].low < 0x1p900)) {
            return false;
        }
    }
    const double shift = scaled_middle(size, lower, work) * (1 + 1e-9) + 4 * DBL_EPSILON * size * (size + 2);
    for (int64_t i = 0; i < size; i++) {
        tw_interval *row = &work[tw_packed(i, 0)];
        int64_t first = 0;
        while (first < i && row[first].low == 0) {
            first++;
        }
        row[i].low -= shift;
        for (int64_t j = first; j <= i; j++) {
            const tw_interval *above = &work[tw_packed(j, 0)];
            const double rest = row[j].low - dot_of_lows(j - first, row + first, above + first);
            if (j == i && !(rest > 0)) {
                return false;
            }
            row[j].low = j < i ? rest / above[j].low : sqrt(rest);
        }
    }
    return true;
}

tw_definiteness tw_definiteness_of(int64_t size, const tw_interval *lower, tw_interval *work) {
    for (int64_t i = 0; i < size; i++) {
        if (!(lower[tw_packed(i, i)].low >= 0)) {
            return TW_MAYBE_INDEFINITE;
        }
    }
    tw_definiteness found = by_dominance(size, lower);
    if (found != TW_DEFINITE && size <= MOST_ELIMINATED) {
        memcpy(work, lower, (size_t)tw_packed_count(size) * sizeof *work);
        const tw_definiteness exact = by_elimination(size, work);
        found = exact > found ? exact : found;
    }
    return found != TW_DEFINITE && size > 2 && by_cholesky(size, lower, work) ? TW_DEFINITE : found;
}
