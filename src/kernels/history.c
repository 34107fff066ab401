/* Vectors are taken a few at a time, so that each cell of the others is loaded once for all of them. */
#include "kernels/history.h"

#include "kernels/variant.h"
#include "kernels/vector.h"

extern const tw_kernels TW_VARIANT(tw_kernels);

enum {
    GROUP = 4
};

SPECIALISED void project_group(const tw_bundle *bundle, int first, int count, const double *a,
                               const double *b, double *products) {
    double *const *vectors = bundle->vectors + first;
    const int64_t end = bundle->first + bundle->length;
    vdouble with_a[GROUP] = {0};
    vdouble with_b[GROUP] = {0};
    int64_t i = bundle->first;
    for (; i + LANES <= end; i += LANES) {
        UNROLLED for (int k = 0; k < count; k++) {
            with_a[k] += load(vectors[k] + i) * load(a + i);
            with_b[k] += load(vectors[k] + i) * load(b + i);
        }
    }
    double sums[2 * GROUP];
    UNROLLED for (int k = 0; k < count; k++) {
        sums[2 * k] = add_lanes(with_a[k]);
        sums[2 * k + 1] = add_lanes(with_b[k]);
    }
    for (; i < end; i++) {
        UNROLLED for (int k = 0; k < count; k++) {
            sums[2 * k] += vectors[k][i] * a[i];
            sums[2 * k + 1] += vectors[k][i] * b[i];
        }
    }
    UNROLLED for (int k = 0; k < 2 * count; k++) {
        products[2 * first + k] = sums[k];
    }
}

static void project(const tw_bundle *bundle, const double *a, const double *b, double *products) {
    int k = 0;
    for (; k + GROUP <= bundle->count; k += GROUP) {
        project_group(bundle, k, GROUP, a, b, products);
    }
    for (; k < bundle->count; k++) {
        project_group(bundle, k, 1, a, b, products);
    }
}

SPECIALISED void combine_group(const tw_bundle *bundle, int first, int count, const double *weights,
                               double *out) {
    const double *vectors[GROUP];
    double factors[GROUP];
    UNROLLED for (int k = 0; k < count; k++) {
        vectors[k] = bundle->vectors[first + k];
        factors[k] = weights[first + k];
    }
    const int64_t end = bundle->first + bundle->length;
    int64_t i = bundle->first;
    for (; i + LANES <= end; i += LANES) {
        vdouble sum = first > 0 ? load(out + i) : splat(0);
        UNROLLED for (int k = 0; k < count; k++) {
            sum += factors[k] * load(vectors[k] + i);
        }
        store(out + i, sum);
    }
    for (; i < end; i++) {
        double sum = first > 0 ? out[i] : 0;
        UNROLLED for (int k = 0; k < count; k++) {
            sum += factors[k] * vectors[k][i];
        }
        out[i] = sum;
    }
}

static void combine(const tw_bundle *bundle, const double *weights, double *out) {
    int k = 0;
    for (; k + GROUP <= bundle->count; k += GROUP) {
        combine_group(bundle, k, GROUP, weights, out);
    }
    for (; k < bundle->count; k++) {
        combine_group(bundle, k, 1, weights, out);
    }
}

const tw_history_kernels TW_VARIANT(tw_history) = {&TW_VARIANT(tw_kernels), project, combine};
