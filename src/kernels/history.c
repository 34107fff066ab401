#include "kernels/history.h"

#include "base/integers.h"
#include "kernels/variant.h"
#include "kernels/vector.h"

extern const tw_kernels TW_VARIANT(tw_kernels);

enum {
    GROUP = 4 /* sums that are kept in registers together */
};

/* The last cells, which do not fill a vector, are read with those before them, and the repeats are masked. */
SPECIALISED void project_group(const tw_bundle *bundle, int first, int count, const double *a,
                               const double *b, double *products) {
    static const int64_t places[] = {0, 1, 2, 3, 4, 5, 6, 7};
    double *const *vectors = bundle->vectors + first;
    const int64_t last = bundle->first + bundle->length - LANES;
    const vmask fresh = (vmask)load(places) >= (-bundle->length & (LANES - 1));
    vdouble with_a[GROUP];
    vdouble with_b[GROUP];
    UNROLLED for (int k = 0; k < count; k++) {
        with_a[k] = load(vectors[k] + last) * choose(fresh, load(a + last), splat(0));
        with_b[k] = load(vectors[k] + last) * choose(fresh, load(b + last), splat(0));
    }
    for (int64_t i = bundle->first; i < last; i += LANES) {
        UNROLLED for (int k = 0; k < count; k++) {
            with_a[k] += load(vectors[k] + i) * load(a + i);
            with_b[k] += load(vectors[k] + i) * load(b + i);
        }
    }
    UNROLLED for (int k = 0; k < count; k++) {
        products[2 * (first + k)] = add_lanes(with_a[k]);
        products[2 * (first + k) + 1] = add_lanes(with_b[k]);
    }
}

static void project_few(const tw_bundle *bundle, const double *a, const double *b, double *products) {
    for (int k = 0; k < bundle->count; k++) {
        double with_a = 0;
        double with_b = 0;
        for (int64_t i = bundle->first; i < bundle->first + bundle->length; i++) {
            with_a += bundle->vectors[k][i] * a[i];
            with_b += bundle->vectors[k][i] * b[i];
        }
        products[2 * k] = with_a;
        products[2 * k + 1] = with_b;
    }
}

static void project(const tw_bundle *bundle, const double *a, const double *b, double *products) {
    if (bundle->length < LANES) {
        project_few(bundle, a, b, products);
        return;
    }
    int k = 0;
    for (; k + GROUP <= bundle->count; k += GROUP) {
        project_group(bundle, k, GROUP, a, b, products);
    }
    for (; k < bundle->count; k++) {
        project_group(bundle, k, 1, a, b, products);
    }
}

static void combine_few(const tw_bundle *bundle, const double *weights, double *out) {
    for (int64_t i = bundle->first; i < bundle->first + bundle->length; i++) {
        double sum = 0;
        for (int k = 0; k < bundle->count; k++) {
            sum += weights[k] * bundle->vectors[k][i];
        }
        out[i] = sum;
    }
}

/* `count` vectors of cells from `cell` on. Any that would pass the end are moved back to end there. */
SPECIALISED void combine_group(const tw_bundle *bundle, int64_t cell, int count, const double *weights,
                               double *out) {
    const int64_t last = bundle->first + bundle->length - LANES;
    int64_t cells[GROUP];
    vdouble sums[GROUP];
    UNROLLED for (int part = 0; part < count; part++) {
        cells[part] = tw_min(cell + part * LANES, last);
        sums[part] = splat(0);
    }
    for (int k = 0; k < bundle->count; k++) {
        UNROLLED for (int part = 0; part < count; part++) {
            sums[part] += weights[k] * load(bundle->vectors[k] + cells[part]);
        }
    }
    UNROLLED for (int part = 0; part < count; part++) {
        store(out + cells[part], sums[part]);
    }
}

static void combine(const tw_bundle *bundle, const double *weights, double *out) {
    if (bundle->length < LANES) {
        combine_few(bundle, weights, out);
        return;
    }
    const int64_t end = bundle->first + bundle->length;
    int64_t i = bundle->first;
    for (; i + 2 * LANES < end; i += GROUP * LANES) {
        combine_group(bundle, i, GROUP, weights, out);
    }
    if (i < end) {
        combine_group(bundle, i, 2, weights, out);
    }
}

const tw_history_kernels TW_VARIANT(tw_history) = {&TW_VARIANT(tw_kernels), project, combine};
