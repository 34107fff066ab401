/* A bundle in float32 is too large for the cache, and has more lines than the processor follows by itself, so
 * it is prefetched. */
#include "kernels/history.h"

#include "base/integers.h"
#include "kernels/variant.h"
#include "kernels/vector.h"

extern const tw_kernels TW_VARIANT(tw_kernels);

enum {
    GROUP = 4,  /* sums that are kept in registers together */
    AHEAD = 512 /* bytes along a line */
};

/* The last cells, which do not fill a vector, are read with those before them, and the repeats are masked. */
SPECIALISED void project_group(tw_bundle lines, int first, int count, const double *a, const double *b,
                               double *products) {
    static const int64_t places[] = {0, 1, 2, 3, 4, 5, 6, 7};
    const int64_t last = lines.length - LANES;
    const vmask fresh = (vmask)load(places) >= (-lines.length & (LANES - 1));
    const int64_t ahead = /* to the next group, or from the last to the first one further along */
        4 * (first + count < lines.count ? GROUP * lines.stride : lines.length - first * lines.stride);
    vdouble with_a[GROUP];
    vdouble with_b[GROUP];
    UNROLLED for (int k = 0; k < count; k++) {
        const vdouble cells = load_cells(lines.cells, (first + k) * lines.stride + last, lines.single);
        with_a[k] = cells * choose(fresh, load(a + last), splat(0));
        with_b[k] = cells * choose(fresh, load(b + last), splat(0));
    }
    for (int64_t i = 0; i < last; i += LANES) {
        UNROLLED for (int k = 0; k < count; k++) {
            const vdouble cells = load_cells(lines.cells, (first + k) * lines.stride + i, lines.single);
            if (lines.single) {
                prefetch(cell_address(lines.cells, (first + k) * lines.stride + i, true), ahead);
            }
            with_a[k] += cells * load(a + i);
            with_b[k] += cells * load(b + i);
        }
    }
    UNROLLED for (int k = 0; k < count; k++) {
        products[2 * (first + k)] = add_lanes(with_a[k]);
        products[2 * (first + k) + 1] = add_lanes(with_b[k]);
    }
}

SPECIALISED void project_as(bool single, tw_bundle lines, const double *a, const double *b,
                            double *products) {
    lines.single = single;
    int k = 0;
    for (; k + GROUP <= lines.count; k += GROUP) {
        project_group(lines, k, GROUP, a, b, products);
    }
    for (; k < lines.count; k++) {
        project_group(lines, k, 1, a, b, products);
    }
}

static void project_few(const tw_bundle *lines, const double *a, const double *b, double *products) {
    for (int k = 0; k < lines->count; k++) {
        double with_a = 0;
        double with_b = 0;
        for (int64_t i = 0; i < lines->length; i++) {
            const double cell = load_cell(lines->cells, k * lines->stride + i, lines->single);
            with_a += cell * a[i];
            with_b += cell * b[i];
        }
        products[2 * k] = with_a;
        products[2 * k + 1] = with_b;
    }
}

static void project(const tw_bundle *lines, const double *a, const double *b, double *products) {
    if (lines->length < LANES) {
        project_few(lines, a, b, products);
    } else if (lines->single) {
        project_as(true, *lines, a, b, products);
    } else {
        project_as(false, *lines, a, b, products);
    }
}

/* `count` vectors of cells from `cell` on. Any that would pass the end are moved back to end there. */
SPECIALISED void combine_group(tw_bundle lines, int64_t cell, int count, const double *weights, double *out) {
    int64_t cells[GROUP];
    vdouble sums[GROUP];
    UNROLLED for (int part = 0; part < count; part++) {
        cells[part] = tw_min(cell + part * LANES, lines.length - LANES);
        sums[part] = splat(0);
    }
    for (int k = 0; k < lines.count; k++) {
        UNROLLED for (int part = 0; part < count; part++) {
            if (lines.single && part * LANES % (CACHE_LINE / 4) == 0) {
                prefetch(cell_address(lines.cells, k * lines.stride + cells[part], true), AHEAD);
            }
            sums[part] += weights[k] * load_cells(lines.cells, k * lines.stride + cells[part], lines.single);
        }
    }
    UNROLLED for (int part = 0; part < count; part++) {
        store(out + cells[part], sums[part]);
    }
}

SPECIALISED void combine_as(bool single, tw_bundle lines, const double *weights, double *out) {
    lines.single = single;
    int64_t i = 0;
    for (; i + 2 * LANES < lines.length; i += GROUP * LANES) {
        combine_group(lines, i, GROUP, weights, out);
    }
    if (i < lines.length) {
        combine_group(lines, i, 2, weights, out);
    }
}

static void combine_few(const tw_bundle *lines, const double *weights, double *out) {
    for (int64_t i = 0; i < lines->length; i++) {
        double sum = 0;
        for (int k = 0; k < lines->count; k++) {
            sum += weights[k] * load_cell(lines->cells, k * lines->stride + i, lines->single);
        }
        out[i] = sum;
    }
}

static void combine(const tw_bundle *lines, const double *weights, double *out) {
    if (lines->length < LANES) {
        combine_few(lines, weights, out);
    } else if (lines->single) {
        combine_as(true, *lines, weights, out);
    } else {
        combine_as(false, *lines, weights, out);
    }
}

const tw_history_kernels TW_VARIANT(tw_history) = {&TW_VARIANT(tw_kernels), project, combine};
