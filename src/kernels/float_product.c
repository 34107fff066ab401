/* The product of two matrices of float32, for when OpenBLAS runs an older processor's code. A panel of B is
 * copied into the first-level cache, and each tile of C stays in registers while a few rows of A meet that
 * panel. A is read where it lies. */
#include "base/integers.h"
#include "kernels/layers.h"
#include "kernels/variant.h"
#include "kernels/vector.h"

enum {
    MOST_HEIGHT = 6,
    MOST_VECTORS = VECTOR_REGISTERS / 8, /* leaves registers for the operands */
    PANEL_WIDTH = MOST_VECTORS * FLOAT_LANES,
    PANEL_DEPTH = 128,
};

/* C += A B, for a B that is one panel. */
typedef struct product {
    const float *a;
    int64_t row_step, depth_step; /* of A */
    const vfloat *panel;
    int64_t depth;
    tw_floats c;
    bool adds;
    tw_floats next; /* the rows of B that the next panel has, which the tiles prefetch between them */
} product;

/* The constants that a loop is compiled for. */
typedef struct form {
    int height, vectors; /* of a tile */
} form;

/* Past the last column, the panel has zeros. */
static void fill_panel(tw_floats b, int64_t depth, int64_t width, vfloat *panel) {
    float *out = (float *)panel;
    if (width < PANEL_WIDTH) {
        memset(out, 0, (size_t)depth * PANEL_WIDTH * sizeof *out);
    }
    for (int64_t j = 0; b.transposed && j < width; j++) {
        for (int64_t k = 0; k < depth; k++) {
            out[k * PANEL_WIDTH + j] = tw_floats_row(b, j)[k];
        }
    }
    for (int64_t k = 0; !b.transposed && k < depth; k++) {
        if (width == PANEL_WIDTH) { /* a constant size needs no call */
            memcpy(out + k * PANEL_WIDTH, tw_floats_row(b, k), PANEL_WIDTH * sizeof *out);
        } else {
            memcpy(out + k * PANEL_WIDTH, tw_floats_row(b, k), (size_t)width * sizeof *out);
        }
    }
}

SPECIALISED void put_sums(float *to, int64_t room, bool adds, vfloat sums) {
    if (room >= FLOAT_LANES) {
        sums += adds ? load_floats(to) : (vfloat){0};
        memcpy(to, &sums, sizeof sums);
        return;
    }
    float lanes[FLOAT_LANES];
    memcpy(lanes, &sums, sizeof sums);
    for (int64_t j = 0; j < room; j++) {
        to[j] = lanes[j] + (adds ? to[j] : 0);
    }
}

SPECIALISED void multiply_tile(const product *job, int64_t row, form form) {
    const float *a = job->a + row * job->row_step;
    const int64_t row_step = job->row_step, depth_step = job->depth_step;
    const vfloat *end = job->panel + job->depth * MOST_VECTORS;
    vfloat sums[MOST_HEIGHT][MOST_VECTORS];
    UNROLLED for (int i = 0; i < form.height; i++) {
        UNROLLED for (int v = 0; v < form.vectors; v++) {
            sums[i][v] = (vfloat){0};
        }
    }
    for (const vfloat *b = job->panel; b < end; b += MOST_VECTORS, a += depth_step) {
        UNROLLED for (int i = 0; i < form.height; i++) {
            UNROLLED for (int v = 0; v < form.vectors; v++) {
                sums[i][v] += a[i * row_step] * b[v];
            }
        }
    }
    UNROLLED for (int i = 0; i < form.height; i++) {
        UNROLLED for (int v = 0; v < form.vectors; v++) {
            put_sums(tw_floats_row(job->c, row + i) + v * FLOAT_LANES,
                     v + 1 < form.vectors ? FLOAT_LANES : job->c.columns - v * FLOAT_LANES, job->adds,
                     sums[i][v]);
        }
    }
}

static void prefetch_rows(tw_floats next, int64_t first, int64_t end) {
    for (int64_t k = first; k < tw_min(end, next.rows); k++) {
        for (int64_t byte = 0; byte < MOST_VECTORS * VECTOR_BYTES; byte += CACHE_LINE) {
            prefetch(tw_floats_row(next, k), byte);
        }
    }
}

/* The tiles are of nearly equal height, since a low one waits on its own sums. */
static void multiply_panel(const product *job) {
    const int64_t tiles = tw_divide_up(job->c.rows, MOST_HEIGHT);
    const int64_t vectors = tw_divide_up(job->c.columns, FLOAT_LANES);
    const int64_t share = tw_divide_up(job->next.rows, tiles);
    for (int64_t tile = 0, row = 0; tile < tiles; tile++) {
        const int64_t height = job->c.rows / tiles + (tile < job->c.rows % tiles);
        prefetch_rows(job->next, tile * share, (tile + 1) * share);
        UNROLLED for (int h = 1; h <= MOST_HEIGHT; h++) {
            UNROLLED for (int v = 1; v <= MOST_VECTORS; v++) {
                if (h == height && v == vectors) {
                    multiply_tile(job, row, (form){h, v});
                }
            }
        }
        row += height;
    }
}

/* B from row k and column j on. */
static tw_floats corner_of(tw_floats b, int64_t k, int64_t j) {
    b.cells += b.transposed ? j * b.stride + k : k * b.stride + j;
    return b;
}

void TW_VARIANT(tw_multiply_floats)(tw_floats a, tw_floats b, bool adds, tw_floats c) {
    const int64_t depth = a.transposed ? a.rows : a.columns;
    const int64_t even_depth = tw_divide_up(depth, tw_divide_up(depth, PANEL_DEPTH));
    vfloat panel[PANEL_DEPTH * MOST_VECTORS];
    product job = {
        .row_step = a.transposed ? 1 : a.stride, .depth_step = a.transposed ? a.stride : 1, .panel = panel};
    for (int64_t k = 0; k < depth; k += even_depth) {
        job.a = a.cells + k * job.depth_step;
        job.depth = tw_min(even_depth, depth - k);
        job.adds = adds || k > 0;
        for (int64_t j = 0; j < c.columns; j += PANEL_WIDTH) {
            const bool wraps = j + PANEL_WIDTH >= c.columns;
            const int64_t next_k = wraps ? k + job.depth : k;
            job.next = corner_of(b, next_k < depth ? next_k : k, wraps ? 0 : j + PANEL_WIDTH);
            job.next.rows = b.transposed ? 0 : tw_min(even_depth, depth - next_k);
            job.c = tw_floats_columns(c, j, tw_min(PANEL_WIDTH, c.columns - j));
            fill_panel(corner_of(b, k, j), job.depth, job.c.columns, panel);
            multiply_panel(&job);
        }
    }
}
