#include "fit/row_products.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/threads.h"
#include "linalg/vectors.h"

#include <stdlib.h>

enum {
    STRIP = 256, /* rows, whose products with as many others are one task */
    SLAB = 128,  /* terms, so that two strips' stay in the second-level cache */
    PANEL_STRIDE = STRIP + 8,
    MOST_RANGES = 8,       /* of terms, for the threads to share */
    RANGE_CELLS = 1 << 17, /* the least work worth a task */
    LEAD = 7               /* cells before a copied row, so that term 1 starts a cache line */
};

void tw_row_products_free(tw_row_products *products) {
    free(products->copy);
    free(products->gram.cells);
    free(products->partial_sums);
    *products = (tw_row_products){0};
}

static int64_t cell_bytes(tw_block b) {
    return b.single ? sizeof(float) : sizeof(double);
}

static tw_block transposed(tw_block b) {
    return (tw_block){b.cells, b.columns, b.rows, b.stride, !b.by_columns, b.single, b.ahead};
}

static tw_block some_columns(tw_block b, int64_t first, int64_t most) {
    b.cells = (const char *)b.cells + first * (b.by_columns ? b.stride : 1) * cell_bytes(b);
    b.columns = tw_min(most, b.columns - first);
    return b;
}

static int64_t count_ranges(tw_block b, int64_t most) {
    return tw_clamp(b.rows * b.columns / RANGE_CELLS / 2 * 2, 1, tw_clamp(b.columns / SLAB, 1, most));
}

static int64_t range_start(tw_block b, int64_t range, int64_t ranges) {
    return range < ranges ? b.columns * range / ranges / 8 * 8 : b.columns;
}

/* Each range of terms has a matrix of its own, and a task for each pair of strips. */
typedef struct multiplication {
    const tw_row_products *products;
    const tw_rows *rows;
    int64_t pairs, ranges;
    double *panels; /* two for each thread */
    double zeros[STRIP], ones[STRIP];
} multiplication;

/* A slab of the strip that begins at `row`, as a panel whose rows are terms. */
static int64_t pack(const multiplication *job, tw_block slab, int64_t row, double *panel) {
    const tw_block strip = some_columns(transposed(slab), row, STRIP);
    job->rows->kernels->add_to_panel(&strip, &(tw_standard){job->zeros, job->ones, NULL, NULL}, job->ones,
                                     &(tw_panel){panel, PANEL_STRIDE, .wrap = -1, .overwrites = true});
    return strip.columns;
}

static void multiply_strips(void *context, int64_t task, int thread) {
    const multiplication *job = context;
    const tw_matrix gram = job->products->gram;
    const tw_block b = job->products->b;
    const int64_t range = task / job->pairs, end = range_start(b, range + 1, job->ranges);
    int64_t later = 0, earlier = task % job->pairs;
    while (earlier > later) {
        earlier -= ++later;
    }
    double *left = job->panels + (int64_t)thread * 2 * SLAB * PANEL_STRIDE;
    double *right = earlier < later ? left + (int64_t)SLAB * PANEL_STRIDE : left;
    double *corner = tw_cell(gram, earlier * STRIP, range * gram.columns + later * STRIP);
    tw_zero((right - left) + (int64_t)SLAB * PANEL_STRIDE,
            left); /* the kernel reads past a strip's last row */
    for (int64_t j = 0; j < tw_min(STRIP, b.rows - later * STRIP); j++) {
        tw_zero(tw_min(STRIP, gram.stride - earlier * STRIP), corner + j * gram.stride);
    }
    const double done = (double)task / (double)(job->pairs * job->ranges);
    for (int64_t term = range_start(b, range, job->ranges);
         term < end && !tw_watch_poll(job->rows->watch, thread, done); term += SLAB) {
        tw_block slab = some_columns(b, term, tw_min(SLAB, end - term));
        slab.ahead = SLAB * (b.by_columns ? b.stride : 1) * cell_bytes(b);
        tw_strips strips = {left, right, .rows = slab.columns, .stride = PANEL_STRIDE};
        strips.left_columns = pack(job, slab, later * STRIP, left);
        strips.right_columns = right == left ? strips.left_columns : pack(job, slab, earlier * STRIP, right);
        job->rows->kernels->gram(&strips, corner, gram.stride);
    }
}

static tw_code multiply_rows(tw_row_products *products, const tw_rows *rows) {
    const int64_t count = products->b.rows, strips = tw_divide_up(count, STRIP);
    const int64_t stride = tw_round_up(count, TW_STRIP_BYTES / 4) + 8;
    const int64_t worth_a_matrix = products->b.columns / (64 * count) * 2;
    multiplication job = {products, rows, .pairs = strips * (strips + 1) / 2};
    job.ranges =
        count_ranges(products->b, tw_clamp(worth_a_matrix, 2, MOST_RANGES) / job.pairs + (job.pairs > 1));
    free(products->gram.cells);
    products->gram =
        (tw_matrix){tw_allocate(job.ranges * count * stride, sizeof(double)), count, count, stride};
    job.panels = tw_allocate((int64_t)rows->threads * 2 * SLAB * PANEL_STRIDE, sizeof(double));
    if (!products->gram.cells || !job.panels) {
        free(job.panels);
        return tw_out_of_memory(rows->error);
    }
    for (int64_t i = 0; i < STRIP; i++) {
        job.ones[i] = 1;
    }
    tw_parallel(rows->threads, job.pairs * job.ranges, multiply_strips, &job);
    free(job.panels);
    for (int64_t range = 1; range < job.ranges; range++) {
        for (int64_t j = 0; j < count; j++) {
            tw_add_multiple(j + 1, 1, tw_cell(products->gram, 0, range * count + j),
                            tw_cell(products->gram, 0, j));
        }
    }
    return rows->watch->stopped ? TW_STOPPED : TW_OK;
}

/* The copy is centred on the means, so that little cancels when it is centred on those of another point. */
static tw_code copy_rows(tw_row_products *products, tw_rows *rows, const double *sums, double unit) {
    const int64_t count = rows->design->all_rows, size = rows->design->size;
    const int64_t stride = (tw_divide_up(size, 8) | 1) * 8; /* spreads the cache's sets */
    products->copy = products->copy ? products->copy : tw_allocate(LEAD + count * stride, sizeof(double));
    double *means = products->copy ? tw_allocate_zeros(2 * size, sizeof *means) : NULL;
    if (!means) {
        return tw_out_of_memory(rows->error);
    }
    double *stretches = means + size;
    for (int64_t j = 1; j < size; j++) {
        means[j] = sums ? sums[j] / sums[0] : 0;
        stretches[j] = unit / rows->frame.scale[j];
    }
    products->b = (tw_block){products->copy + LEAD + 1, count, size - 1, .stride = stride};
    const tw_code code =
        tw_rows_copy(rows, means, stretches, (tw_vectors){products->copy + LEAD, count, stride});
    free(means);
    return code;
}

/* The table is B if it is one matrix of floating-point numbers, whose products neither cancel nor leave the
 * range. */
static bool serves_as_it_is(const tw_rows *rows) {
    const tw_design *design = rows->design;
    const tw_type type = design->parts->column->type;
    bool serves = design->part_count == 1 && tw_part_is_dense(design->parts) &&
                  (type == TW_FLOAT64 || type == TW_FLOAT32) && !design->picks && !design->team &&
                  !tw_pager_is_paging(design->pager) && !rows->frame.far_from_zero;
    for (int64_t j = 1; serves && j < design->size; j++) {
        serves = rows->frame.scale[j] > 1e-30 && rows->frame.scale[j] < 1e30;
    }
    return serves;
}

tw_code tw_row_products_make(tw_row_products *products, tw_rows *rows, const double *sums, double unit) {
    const tw_part *part = rows->design->parts;
    if (serves_as_it_is(rows)) {
        products->b = (tw_block){part->column->cells,
                                 rows->design->rows,
                                 part->terms,
                                 part->stride,
                                 part->layout == TW_BY_COLUMNS,
                                 .single = part->column->type == TW_FLOAT32};
        unit = 1;
    } else {
        TW_TRY(copy_rows(products, rows, sums, unit));
    }
    products->b.ahead = 8 * products->b.stride * cell_bytes(products->b); /* the kernels' next few lines */
    if (!products->partial_sums) {
        products->partial_sums = tw_allocate(MOST_RANGES * products->b.rows, sizeof(double));
    }
    TW_TRY(products->partial_sums ? multiply_rows(products, rows) : tw_out_of_memory(rows->error));
    products->unit = unit;
    return TW_OK;
}

void tw_row_products_weigh(const tw_row_products *products, tw_row_weighting by, tw_matrix weighted) {
    const int64_t count = products->b.rows;
    double *with_mean = by.work; /* B B' shares */
    for (int64_t j = 0; j < count; j++) {
        const double *column = tw_cell(products->gram, 0, j);
        with_mean[j] = tw_dot(j + 1, column, by.shares);
        tw_add_multiple(j, by.shares[j], column, with_mean);
    }
    const double mean_square = tw_dot(count, with_mean, by.shares);
    for (int64_t j = 0; j < count; j++) {
        const double *from = tw_cell(products->gram, 0, j), shift = with_mean[j] - mean_square;
        double *to = tw_cell(weighted, 0, j);
        for (int64_t i = 0; i <= j; i++) {
            to[i] = (from[i] - with_mean[i] - shift) * by.roots[i] * by.roots[j];
        }
        to[j] = fmax(to[j], 0);
    }
}

typedef struct vector_product {
    const tw_row_products *products;
    const tw_kernels *kernels;
    int64_t ranges;
    const double *in;
    double *out; /* for each term; NULL for a product that has partial sums for each row */
} vector_product;

static void multiply_range(void *context, int64_t range, int thread) {
    (void)thread;
    const vector_product *job = context;
    const tw_block b = job->products->b;
    const int64_t first = range_start(b, range, job->ranges);
    const tw_block block = some_columns(b, first, range_start(b, range + 1, job->ranges) - first);
    if (job->out) {
        job->kernels->accumulate(&block, NULL, job->in, job->out + first);
    } else {
        job->kernels->predict(&block, NULL, job->in + first, job->products->partial_sums + range * b.rows);
    }
}

void tw_row_products_multiply(const tw_row_products *products, const tw_rows *rows, const double *u,
                              double *w) {
    const int64_t count = products->b.rows, ranges = count_ranges(products->b, MOST_RANGES);
    tw_zero(ranges * count, products->partial_sums);
    tw_parallel(rows->threads, ranges, multiply_range,
                &(vector_product){products, rows->kernels, ranges, u, NULL});
    tw_zero(count, w);
    for (int64_t range = 0; range < ranges; range++) {
        tw_add_multiple(count, 1, products->partial_sums + range * count, w);
    }
}

void tw_row_products_add_back(const tw_row_products *products, const tw_rows *rows, const double *w,
                              double *u) {
    const int64_t ranges = count_ranges(products->b, MOST_RANGES);
    tw_parallel(rows->threads, ranges, multiply_range,
                &(vector_product){products, rows->kernels, ranges, w, u});
}
