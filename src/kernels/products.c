/* A block times a vector, from either side.
 *
 * A block is a set of lines: its rows, or its columns if those lie together. Each product is then one of
 * two loops: a dot product along every line, or a combination of the lines. A pass runs one of each on a
 * block, and each prefetches half of the next block, so that memory is never idle. */
#include "base/integers.h"
#include "kernels/variant.h"
#include "kernels/vector.h"

enum {
    GROUP = VECTOR_REGISTERS / 4, /* lines at a time */
    NARROW = 8 * LANES            /* cells in a line */
};

typedef enum centring {
    UNCENTRED,
    CENTRE_PER_CELL, /* the lines are rows */
    CENTRE_PER_LINE  /* the lines are columns */
} centring;

/* The constants that a loop is compiled for. */
typedef struct form {
    bool single, squared, dot;
    bool sums_rows; /* it combines lines that are rows */
    centring centring;
} form;

typedef struct lines {
    const char *cells;
    int64_t count, length, stride, ahead;
    const double *centre;
    const double *in; /* one for each cell of a line in a dot product, else one for each line */
    double *out;      /* the other way round */
} lines;

SPECIALISED vdouble fetch(const lines *at, int64_t line, int64_t cell, form form) {
    vdouble x = load_cells(at->cells, line * at->stride + cell, form.single);
    if (form.centring != UNCENTRED) {
        x -= form.centring == CENTRE_PER_CELL ? load(at->centre + cell) : splat(at->centre[line]);
    }
    return form.squared ? x * x : x;
}

SPECIALISED double fetch_one(const lines *at, int64_t line, int64_t cell, form form) {
    double x = load_cell(at->cells, line * at->stride + cell, form.single);
    if (form.centring != UNCENTRED) {
        x -= at->centre[form.centring == CENTRE_PER_CELL ? cell : line];
    }
    return form.squared ? x * x : x;
}

/* One vector of cells from each line. `held` is the lines' sums in a dot product, else their factors. */
SPECIALISED void step(const lines *at, int64_t first, int count, int64_t cell, vmask fresh, vdouble *held,
                      form form) {
    if (form.dot) {
        const vdouble in = choose(fresh, load(at->in + cell), splat(0));
        UNROLLED for (int k = 0; k < count; k++) {
            held[k] += fetch(at, first + k, cell, form) * in;
        }
        return;
    }
    const vdouble before = load(at->out + cell);
    vdouble sum = before;
    UNROLLED for (int k = 0; k < count; k++) {
        sum += fetch(at, first + k, cell, form) * held[k];
    }
    store(at->out + cell, choose(fresh, sum, before));
}

/* A group's share of the next block, as byte offsets from this one. */
typedef struct lookahead {
    int64_t offset, spacing, advance;
} lookahead;

/* Memory is fastest when read in order, so lines that adjoin are split into a first and a second half.
 * Lines that lie apart are split into odd and even ones. */
SPECIALISED lookahead share_of_next(const lines *at, int64_t first, form form) {
    const int64_t size = cell_size(form.single);
    const int64_t line_bytes = at->stride * size;
    if ((at->stride - at->length) * size < CACHE_LINE) {
        const int64_t half_lines = form.dot ? first : at->count + first;
        return (lookahead){at->ahead + half_lines * line_bytes / 2, CACHE_LINE, GROUP / 2 * CACHE_LINE};
    }
    return (lookahead){at->ahead + (first + form.dot) * line_bytes, 2 * line_bytes, CACHE_LINE};
}

SPECIALISED void look_ahead(const lines *at, int count, lookahead *next) {
    UNROLLED for (int k = 0; k < count / 2; k++) {
        prefetch(at->cells, next->offset + k * next->spacing);
    }
    next->offset += next->advance;
}

SPECIALISED void run_long_group(const lines *at, int64_t first, int count, form form) {
    const vmask all = ~(vmask){0};
    const int64_t line_cells = CACHE_LINE / cell_size(form.single);
    vdouble held[GROUP];
    UNROLLED for (int k = 0; k < count; k++) {
        held[k] = splat(form.dot ? 0 : at->in[first + k]);
    }
    lookahead next = share_of_next(at, first, form);
    int64_t cell = 0;
    for (; cell + line_cells <= at->length; cell += line_cells) {
        look_ahead(at, count, &next);
        UNROLLED for (int64_t part = 0; part < line_cells; part += LANES) {
            step(at, first, count, cell + part, all, held, form);
        }
    }
    if (cell < at->length) {
        look_ahead(at, count, &next);
    }
    for (; cell + LANES <= at->length; cell += LANES) {
        step(at, first, count, cell, all, held, form);
    }
    if (cell < at->length) { /* the last vector overlaps the one before it */
        static const int64_t lane_numbers[8] = {0, 1, 2, 3, 4, 5, 6, 7};
        const int64_t last = at->length - LANES;
        step(at, first, count, last, (vmask)load(lane_numbers) >= cell - last, held, form);
    }
    if (form.dot && count == 1) {
        at->out[first] += add_lanes(held[0]);
    }
    UNROLLED for (int k = 0; k + LANES <= count * form.dot; k += LANES) {
        store(at->out + first + k, load(at->out + first + k) + add_lanes_of_each(held + k));
    }
}

/* The same for lines that are too short for a vector. */
SPECIALISED void run_short_group(const lines *at, int64_t first, int count, form form) {
    double held[GROUP];
    UNROLLED for (int k = 0; k < count; k++) {
        held[k] = form.dot ? at->out[first + k] : at->in[first + k];
    }
    lookahead next = share_of_next(at, first, form);
    look_ahead(at, count, &next);
    for (int64_t cell = 0; cell < at->length; cell++) {
        double sum = 0;
        UNROLLED for (int k = 0; k < count; k++) {
            if (form.dot) {
                held[k] += fetch_one(at, first + k, cell, form) * at->in[cell];
            } else {
                sum += fetch_one(at, first + k, cell, form) * held[k];
            }
        }
        if (!form.dot) {
            at->out[cell] += sum;
        }
    }
    UNROLLED for (int k = 0; k < count * form.dot; k++) {
        at->out[first + k] = held[k];
    }
}

SPECIALISED void run_group(const lines *at, int64_t first, int count, form form) {
    if (at->length < LANES) {
        run_short_group(at, first, count, form);
    } else {
        run_long_group(at, first, count, form);
    }
}

/* Combines the first `count` lines from `cell` on, for one vector, of which the cells from `fresh` count. */
SPECIALISED void combine_strip(const lines *at, int64_t count, int64_t cell, int64_t fresh, form form) {
    const int64_t end = tw_min(cell + LANES, at->length);
    double centres[LANES] = {0};
    for (int64_t j = cell; form.centring != UNCENTRED && j < end; j++) {
        centres[j - cell] = at->centre[j];
    }
    lines strip = *at;
    strip.cells = cell_address(at->cells, cell, form.single);
    strip.centre = centres;
    vdouble sums[GROUP] = {0};
    for (int64_t line = 0; line < count; line += GROUP) {
        UNROLLED for (int k = 0; k < GROUP; k++) {
            sums[k] += fetch(&strip, line + k, 0, form) * at->in[line + k];
            if (k % 2 == 0) {
                prefetch(
                    cell_address(at->cells, (at->count + line + k) / 2 * at->stride + fresh, form.single),
                    at->ahead);
            }
        }
    }
    UNROLLED for (int k = 1; k < GROUP; k++) {
        sums[0] += sums[k];
    }
    for (int64_t j = fresh; j < end; j++) {
        at->out[j] += sums[0][j - cell];
    }
}

static inline bool is_narrow(const lines *at) {
    return at->length < NARROW && at->stride >= tw_max(at->length, 1) && at->stride - at->length < LANES;
}

/* With narrow rows, each group would wait for the sums that the one before it stored. So here they stay in
 * registers. A line that is too short for a vector is read with what follows it, unless it is among the last.
 * Returns the lines that it did. */
SPECIALISED int64_t combine_narrow(const lines *at, form form) {
    const int64_t spared = at->length < LANES ? tw_divide_up(LANES - at->length, at->stride) : 0;
    const int64_t count = tw_max(at->count - spared, 0) / GROUP * GROUP;
    for (int64_t fresh = 0; count > 0 && fresh < at->length; fresh += LANES) {
        combine_strip(at, count, tw_clamp(at->length - LANES, 0, fresh), fresh, form);
    }
    return count;
}

SPECIALISED void run(const lines *at, form form) {
    int64_t line = form.sums_rows && is_narrow(at) ? combine_narrow(at, form) : 0;
    for (; line + GROUP <= at->count; line += GROUP) {
        run_group(at, line, GROUP, form);
    }
    for (; line < at->count; line++) {
        run_group(at, line, 1, form);
    }
}

SPECIALISED void run_for_storage(const lines *at, bool single, form form) {
    if (single) {
        form.single = true;
        run(at, form);
    } else {
        run(at, form);
    }
}

/* `per_row` says that `out` has an entry for each row, not for each column. */
SPECIALISED void multiply(const tw_block *block, const double *centre, const double *in, double *out,
                          bool per_row, bool squared) {
    const int64_t count = block->by_columns ? block->columns : block->rows;
    const int64_t length = block->by_columns ? block->rows : block->columns;
    const lines at = {block->cells, count, length, block->stride, block->ahead, centre, in, out};
    const form by_rows = {.squared = squared, .dot = per_row, .sums_rows = !per_row};
    const form by_columns = {.squared = squared, .dot = !per_row};
    form form = by_rows;
    if (block->by_columns && centre) {
        form = by_columns;
        form.centring = CENTRE_PER_LINE;
        run_for_storage(&at, block->single, form);
    } else if (block->by_columns) {
        run_for_storage(&at, block->single, by_columns);
    } else if (centre) {
        form.centring = CENTRE_PER_CELL;
        run_for_storage(&at, block->single, form);
    } else {
        run_for_storage(&at, block->single, by_rows);
    }
}

void TW_VARIANT(tw_predict)(const tw_block *block, const double *centre, const double *coefficients,
                            double *eta) {
    multiply(block, centre, coefficients, eta, true, false);
}

void TW_VARIANT(tw_accumulate)(const tw_block *block, const double *centre, const double *factors,
                               double *sums) {
    multiply(block, centre, factors, sums, false, false);
}

void TW_VARIANT(tw_accumulate_squares)(const tw_block *block, const double *centre, const double *factors,
                                       double *sums) {
    multiply(block, centre, factors, sums, false, true);
}
