/* A block times several vectors at once. As in products.c, a block is a set of lines, and a product is either
 * dot products along them or combinations of them. Here arithmetic is the limit and not memory, so a tile of
 * sums stays in registers, and each cell that is loaded serves several vectors. */
#include "base/integers.h"
#include "kernels/variant.h"
#include "kernels/vector.h"

enum {
    MOST_VECTORS = 5,
    MOST_SPAN = VECTOR_REGISTERS / 8
};

/* The constants that a loop is compiled for. */
typedef struct form {
    bool single, dot;
    int vectors;
    int span; /* the lines of a dot product, or the registers of cells in a combination */
} form;

typedef struct product {
    const char *cells;
    int64_t count, length, stride, ahead; /* of the lines */
    tw_vectors in, out;
} product;

SPECIALISED void add_dots(const product *job, int64_t line, form form) {
    const int64_t whole = job->length - job->length % LANES;
    vdouble sums[MOST_VECTORS][MOST_SPAN] = {0};
    for (int64_t cell = 0; cell < whole; cell += LANES) {
        vdouble x[MOST_SPAN];
        UNROLLED for (int s = 0; s < form.span; s++) {
            const int64_t index = (line + s) * job->stride + cell;
            prefetch(cell_address(job->cells, index, form.single), job->ahead);
            x[s] = load_cells(job->cells, index, form.single);
        }
        UNROLLED for (int k = 0; k < form.vectors; k++) {
            const vdouble in = load(job->in.cells + k * job->in.stride + cell);
            UNROLLED for (int s = 0; s < form.span; s++) {
                sums[k][s] += x[s] * in;
            }
        }
    }
    UNROLLED for (int k = 0; k < form.vectors; k++) {
        UNROLLED for (int s = 0; s < form.span; s++) {
            job->out.cells[k * job->out.stride + line + s] += add_lanes(sums[k][s]);
        }
    }
}

SPECIALISED void add_combinations(const product *job, int64_t cell, form form) {
    vdouble sums[MOST_VECTORS][MOST_SPAN] = {0};
    for (int64_t line = 0; line < job->count; line++) {
        vdouble x[MOST_SPAN];
        UNROLLED for (int s = 0; s < form.span; s++) {
            x[s] = load_cells(job->cells, line * job->stride + cell + s * LANES, form.single);
        }
        UNROLLED for (int k = 0; k < form.vectors; k++) {
            const double in = job->in.cells[k * job->in.stride + line];
            UNROLLED for (int s = 0; s < form.span; s++) {
                sums[k][s] += x[s] * in;
            }
        }
    }
    UNROLLED for (int k = 0; k < form.vectors; k++) {
        UNROLLED for (int s = 0; s < form.span; s++) {
            double *out = job->out.cells + k * job->out.stride + cell + s * LANES;
            store(out, load(out) + sums[k][s]);
        }
    }
}

/* One cell of the first lines, gathered LANES lines at a time. Returns the lines that it did. */
SPECIALISED int64_t add_across(const product *job, int64_t cell, double *held, form form) {
    const int64_t whole = job->count - job->count % LANES;
    vdouble sums[MOST_VECTORS] = {0};
    for (int64_t line = 0; line < whole; line += LANES) {
        vdouble x = {0};
        UNROLLED for (int lane = 0; lane < LANES; lane++) {
            x[lane] = load_cell(job->cells, (line + lane) * job->stride + cell, form.single);
        }
        UNROLLED for (int k = 0; k < form.vectors; k++) {
            if (form.dot) {
                double *out = tw_member(job->out, k) + line;
                store(out, load(out) + x * held[k]);
            } else {
                sums[k] += x * load(tw_member(job->in, k) + line);
            }
        }
    }
    UNROLLED for (int k = 0; k < form.vectors * !form.dot; k++) {
        held[k] = add_lanes(sums[k]);
    }
    return whole;
}

/* The cells of each line that are too few for a register. */
SPECIALISED void add_ends(const product *job, form form) {
    for (int64_t cell = job->length - job->length % LANES; cell < job->length; cell++) {
        double held[MOST_VECTORS];
        UNROLLED for (int k = 0; k < form.vectors; k++) {
            held[k] = form.dot ? job->in.cells[k * job->in.stride + cell] : 0;
        }
        for (int64_t line = add_across(job, cell, held, form); line < job->count; line++) {
            const double x = load_cell(job->cells, line * job->stride + cell, form.single);
            UNROLLED for (int k = 0; k < form.vectors; k++) {
                if (form.dot) {
                    job->out.cells[k * job->out.stride + line] += x * held[k];
                } else {
                    held[k] += x * job->in.cells[k * job->in.stride + line];
                }
            }
        }
        UNROLLED for (int k = 0; k < form.vectors * !form.dot; k++) {
            job->out.cells[k * job->out.stride + cell] += held[k];
        }
    }
}

SPECIALISED void add_tile(const product *job, int64_t first, int span, form form) {
    form.span = span;
    if (form.dot) {
        add_dots(job, first, form);
    } else {
        add_combinations(job, first * LANES, form);
    }
}

SPECIALISED void add_tiles(const product *job, form form) {
    const int64_t end = form.dot ? job->count : job->length / LANES;
    int64_t first = 0;
    for (; first + MOST_SPAN <= end; first += MOST_SPAN) {
        add_tile(job, first, MOST_SPAN, form);
    }
    for (; first < end; first++) {
        add_tile(job, first, 1, form);
    }
    add_ends(job, form);
}

/* The vectors go in groups of nearly equal size. */
SPECIALISED void add_groups(product job, form form) {
    for (int64_t groups = tw_divide_up(job.in.count, MOST_VECTORS); groups > 0; groups--) {
        const int64_t vectors = tw_divide_up(job.in.count, groups);
        UNROLLED for (form.vectors = 1; form.vectors <= MOST_VECTORS; form.vectors++) {
            if (form.vectors == vectors) {
                add_tiles(&job, form);
            }
        }
        job.in.count -= vectors;
        job.in.cells += vectors * job.in.stride;
        job.out.cells += vectors * job.out.stride;
    }
}

void TW_VARIANT(tw_multiply_many)(const tw_block *block, bool transposed, tw_vectors in, tw_vectors out) {
    const int64_t count = block->by_columns ? block->columns : block->rows;
    const int64_t length = block->by_columns ? block->rows : block->columns;
    const product job = {block->cells, count, length, block->stride, block->ahead, in, out};
    const bool dot = transposed == block->by_columns;
    if (block->single && dot) {
        add_groups(job, (form){.single = true, .dot = true});
    } else if (block->single) {
        add_groups(job, (form){.single = true});
    } else if (dot) {
        add_groups(job, (form){.dot = true});
    } else {
        add_groups(job, (form){0});
    }
}
