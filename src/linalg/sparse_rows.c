/* The products wait on scattered memory, so vector instructions do not speed them. Each is compiled once for
 * each way of storing the entries. */
#include "linalg/sparse_rows.h"

#include <stddef.h>

#define SPECIALISED static inline __attribute__((always_inline))

enum {
    CACHE_LINE = 64,
    AHEAD = 512 /* entries */
};

typedef enum product {
    PREDICT,
    ACCUMULATE,
    ACCUMULATE_SQUARES
} product;

typedef struct operands {
    product kind;
    const double *centre, *in;
    double *out;
} operands;

SPECIALISED double centred(tw_entries entries, int64_t k, const double *centre) {
    const double value = tw_entry_value(entries, k);
    return centre ? value - centre[tw_entry_index(entries, k)] : value;
}

SPECIALISED double dot(tw_entries entries, int64_t k, int64_t end, operands with) {
    double sums[4] = {0};
    for (; k + 4 <= end; k += 4) {
        for (int lane = 0; lane < 4; lane++) {
            sums[lane] +=
                centred(entries, k + lane, with.centre) * with.in[tw_entry_index(entries, k + lane)];
        }
    }
    for (; k < end; k++) {
        sums[0] += centred(entries, k, with.centre) * with.in[tw_entry_index(entries, k)];
    }
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* The scattered reads leave the processor no room to run ahead of the entries by itself. A prefetch never
 * faults, so its address may lie past the array. */
SPECIALISED void prefetch(const void *array, uintptr_t size, int64_t begin, int64_t end) {
    const uintptr_t ahead = (uintptr_t)array + AHEAD * size;
    for (uintptr_t at = ahead + (uintptr_t)begin * size; at < ahead + (uintptr_t)end * size;
         at += CACHE_LINE) {
        __builtin_prefetch((const void *)at); // NOLINT(*-int-to-ptr)
    }
}

SPECIALISED void multiply_as(const tw_sparse_rows *rows, bool wide, bool single, operands with) {
    const tw_entries entries = {rows->entries.indices, rows->entries.values, wide, single};
    for (int64_t i = 0; i < rows->count; i++) {
        const int64_t end = rows->ends[i];
        prefetch(entries.values, single ? 4 : 8, rows->begins[i], end);
        prefetch(entries.indices, wide ? 8 : 4, rows->begins[i], end);
        if (with.kind == PREDICT) {
            with.out[i] += dot(entries, rows->begins[i], end, with);
            continue;
        }
        const double factor = with.in[i];
#pragma GCC unroll 4
        for (int64_t k = rows->begins[i]; k < end; k++) {
            const double x = centred(entries, k, with.centre);
            with.out[tw_entry_index(entries, k)] += (with.kind == ACCUMULATE_SQUARES ? x * x : x) * factor;
        }
    }
}

SPECIALISED void multiply(const tw_sparse_rows *rows, operands with) {
    const tw_entries entries = rows->entries;
    if (with.centre) {
        multiply_as(rows, entries.wide, entries.single, with);
    } else if (entries.wide && entries.single) {
        multiply_as(rows, true, true, with);
    } else if (entries.wide) {
        multiply_as(rows, true, false, with);
    } else if (entries.single) {
        multiply_as(rows, false, true, with);
    } else {
        multiply_as(rows, false, false, with);
    }
}

void tw_sparse_predict(const tw_sparse_rows *rows, const double *centre, const double *coefficients,
                       double *eta) {
    multiply(rows, (operands){PREDICT, centre, coefficients, eta});
}

void tw_sparse_accumulate(const tw_sparse_rows *rows, const double *centre, const double *factors,
                          double *sums) {
    multiply(rows, (operands){ACCUMULATE, centre, factors, sums});
}

void tw_sparse_accumulate_squares(const tw_sparse_rows *rows, const double *centre, const double *factors,
                                  double *sums) {
    multiply(rows, (operands){ACCUMULATE_SQUARES, centre, factors, sums});
}
