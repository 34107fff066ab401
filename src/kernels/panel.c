/* Standardising rows and putting them in a panel. */
#include "base/integers.h"
#include "kernels/variant.h"
#include "kernels/vector.h"

/* The constants that a loop is compiled for. */
typedef struct form {
    bool from_single, to_single, overwrites;
} form;

typedef struct transfer {
    tw_block block;
    tw_standard standard;
    tw_panel panel;
    const double *factors;
} transfer;

/* Up to LANES cells, as doubles, and then zeros. */
SPECIALISED vdouble load_some(const void *cells, int64_t count, bool single) {
    if (__builtin_constant_p(count) && count == LANES) {
        return load_cells(cells, 0, single);
    }
#if VECTOR_BYTES == 64
    const __mmask8 used = (__mmask8)((1 << count) - 1);
    return single ? VECTOR_WIDEN(_mm256_maskz_loadu_ps(used, cells)) : _mm512_maskz_loadu_pd(used, cells);
#else
    vdouble some = {0};
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        some[lane] = lane < count ? load_cell(cells, lane, single) : 0;
    }
    return some;
#endif
}

SPECIALISED void store_some(void *cells, vdouble x, int64_t count, bool single) {
    const vnarrow floats = __builtin_convertvector(x, vnarrow);
    if (__builtin_constant_p(count) && count == LANES) {
        memcpy(cells, single ? (const void *)&floats : &x, LANES * cell_size(single));
        return;
    }
#if VECTOR_BYTES == 64
    const __mmask8 used = (__mmask8)((1 << count) - 1);
    single ? _mm256_mask_storeu_ps(cells, used, floats) : _mm512_mask_storeu_pd(cells, used, x);
#else
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        if (lane < count && single) {
            ((float *)cells)[lane] = floats[lane];
        } else if (lane < count) {
            ((double *)cells)[lane] = x[lane];
        }
    }
#endif
}

SPECIALISED char *destination(const transfer *job, int64_t row, int64_t column, form form) {
    const int64_t slot = (row + job->panel.turn) & job->panel.wrap;
    return (char *)job->panel.cells + (slot * job->panel.stride + column) * cell_size(form.to_single);
}

SPECIALISED void put(char *to, vdouble x, int64_t count, form form) {
    store_some(to, form.overwrites ? x : x + load_some(to, count, form.to_single), count, form.to_single);
}

typedef struct line {
    const char *from;
    char *to;
    double factor;
} line;

/* Float32 throughout, at twice the lanes. Returns the number of columns that it did. */
SPECIALISED int64_t put_floats(const transfer *job, line row, form form) {
    int64_t column = 0;
    for (; column + FLOAT_LANES <= job->block.columns; column += FLOAT_LANES) {
        const float *from = (const float *)row.from + column;
        float *to = (float *)row.to + column;
        prefetch(from, job->block.ahead);
        const vfloat centred = load_floats(from) - load_floats(job->standard.centre32 + column);
        const vfloat x = centred * load_floats(job->standard.scale32 + column) * (float)row.factor;
        store(to, (vdouble)(form.overwrites ? x : x + load_floats(to)));
    }
    return column;
}

SPECIALISED void put_cells(const transfer *job, line row, int64_t column, int64_t count, form form) {
    const char *from = cell_address(row.from, column, form.from_single);
    prefetch(from, job->block.ahead);
    const vdouble centred =
        load_some(from, count, form.from_single) - load_some(job->standard.centre + column, count, false);
    const vdouble x = centred * load_some(job->standard.scale + column, count, false) * row.factor;
    put(row.to + column * cell_size(form.to_single), x, count, form);
}

SPECIALISED void put_rows(const transfer *job, form form) {
    const int64_t rest = job->block.columns % LANES, whole = job->block.columns - rest;
    for (int64_t i = 0; i < job->block.rows; i++) {
        const line row = {cell_address(job->block.cells, i * job->block.stride, form.from_single),
                          destination(job, i, 0, form), job->factors[i]};
        int64_t column = form.from_single && form.to_single ? put_floats(job, row, form) : 0;
        for (; column < whole; column += LANES) {
            put_cells(job, row, column, LANES, form);
        }
        if (rest > 0) {
            put_cells(job, row, whole, rest, form);
        }
    }
}

#if VECTOR_BYTES == 64
#define FIRST_HALVES 0, 8, 1, 9, 2, 10, 3, 11
#define SECOND_HALVES 4, 12, 5, 13, 6, 14, 7, 15
#elif VECTOR_BYTES == 32
#define FIRST_HALVES 0, 4, 1, 5
#define SECOND_HALVES 2, 6, 3, 7
#else
#define FIRST_HALVES 0, 2
#define SECOND_HALVES 1, 3
#endif

#ifdef __clang__
#define SHUFFLE(a, b, lanes) __builtin_shufflevector(a, b, lanes)
#else
#define SHUFFLE(a, b, lanes) __builtin_shuffle(a, b, (vmask){lanes})
#endif

/* Each round is a perfect shuffle of all the cells. */
SPECIALISED void transpose(vdouble *square) {
    UNROLLED for (int done = 1; done < LANES; done *= 2) {
        vdouble mixed[LANES];
        UNROLLED for (int64_t k = 0; k < LANES / 2; k++) {
            mixed[2 * k] = SHUFFLE(square[k], square[k + LANES / 2], FIRST_HALVES);
            mixed[2 * k + 1] = SHUFFLE(square[k], square[k + LANES / 2], SECOND_HALVES);
        }
        memcpy(square, mixed, sizeof mixed);
    }
}

/* Up to LANES rows of as many columns. */
SPECIALISED void put_square(const transfer *job, int64_t row, int64_t rows, int64_t column, int64_t columns,
                            form form) {
    const vdouble factors = load_some(job->factors + row, rows, false);
    vdouble square[LANES];
    UNROLLED for (int k = 0; k < LANES; k++) {
        const int64_t j = column + tw_min(k, columns - 1);
        const char *from = cell_address(job->block.cells, j * job->block.stride + row, form.from_single);
        prefetch(from, job->block.ahead);
        const vdouble centred = load_some(from, rows, form.from_single) - job->standard.centre[j];
        square[k] = centred * job->standard.scale[j] * factors;
    }
    transpose(square);
    UNROLLED for (int k = 0; k < LANES; k++) {
        if (k < rows) {
            put(destination(job, row + k, column, form), square[k], columns, form);
        }
    }
}

SPECIALISED void put_columns(const transfer *job, form form) {
    for (int64_t column = 0; column < job->block.columns; column += LANES) {
        const int64_t columns = tw_min(LANES, job->block.columns - column);
        int64_t row = 0;
        for (; columns == LANES && row + LANES <= job->block.rows; row += LANES) {
            put_square(job, row, LANES, column, LANES, form);
        }
        for (; row < job->block.rows; row += LANES) {
            put_square(job, row, tw_min(LANES, job->block.rows - row), column, columns, form);
        }
    }
}

SPECIALISED void put_block(const transfer *job, form form) {
    if (job->block.by_columns) {
        put_columns(job, form);
    } else {
        put_rows(job, form);
    }
}

SPECIALISED void put_for_storage(const transfer *job, bool overwrites) {
    if (job->block.single && job->panel.single) {
        put_block(job, (form){.from_single = true, .to_single = true, .overwrites = overwrites});
    } else if (job->block.single) {
        put_block(job, (form){.from_single = true, .overwrites = overwrites});
    } else if (job->panel.single) {
        put_block(job, (form){.to_single = true, .overwrites = overwrites});
    } else {
        put_block(job, (form){.overwrites = overwrites});
    }
}

void TW_VARIANT(tw_add_to_panel)(const tw_block *block, const tw_standard *standard, const double *factors,
                                 const tw_panel *panel) {
    const transfer job = {*block, *standard, *panel, factors};
    if (panel->overwrites) {
        put_for_storage(&job, true);
    } else {
        put_for_storage(&job, false);
    }
}
