/* The value and the gradient with sums in twice the precision, for refining a fit to its last digits. */
#include "base/error.h"
#include "base/memory.h"
#include "base/twofold.h"
#include "linalg/vectors.h"
#include "rows/cursor.h"
#include "rows/replay.h"
#include "table/cells.h"

#include <stdlib.h>

/* Each lane has a sum for each term, and then the value. */
typedef struct precise_pass {
    const double *theta;
    tw_twofold *sums;
    int64_t lane_size;
} precise_pass;

/* The block's cells of the intercept, or of a term in a dense part, in `sketched`. */
static tw_precise_column load_term(const tw_cursor *cursor, const tw_part *part, int64_t term) {
    const tw_frame *frame = &cursor->rows->frame;
    if (part) {
        const tw_block *block = &cursor->views[part - cursor->rows->design->parts].block;
        const tw_type type = block->single ? TW_FLOAT32 : TW_FLOAT64;
        const int64_t first = (term - part->first_term) * (block->by_columns ? block->stride : 1);
        tw_cells_load((const char *)block->cells + (size_t)first * tw_type_size(type), type,
                      block->by_columns ? 1 : block->stride, NULL, cursor->count, cursor->sketched);
    }
    for (int64_t i = 0; !part && i < cursor->count; i++) {
        cursor->sketched[i] = cursor->rows->design->intercept;
    }
    return (tw_precise_column){cursor->sketched, cursor->count, frame->centre[term], frame->scale[term]};
}

/* Adds the rows times theta to high + low or, given `sums`, adds the rows times high + low to those. */
typedef struct product {
    const double *theta;
    tw_twofold *sums;
    double *high, *low;
} product;

static void multiply_term(const tw_cursor *cursor, const tw_part *part, int64_t term, const product *job) {
    const tw_precise_column column = load_term(cursor, part, term);
    if (job->sums) {
        cursor->rows->kernels->accumulate_precisely(&column, job->high, job->low, &job->sums[term]);
    } else {
        cursor->rows->kernels->predict_precisely(&column, job->theta[term], job->high, job->low);
    }
}

static void multiply_scattered(const tw_cursor *cursor, const product *job) {
    const tw_frame *frame = &cursor->rows->frame;
    for (int64_t i = 0; i < cursor->count; i++) {
        const tw_listing row = tw_cursor_list_row(cursor, i, true);
        tw_twofold own = {job->high[i], job->low[i]};
        for (int64_t e = 0; e < row.count; e++) {
            const int64_t j = row.terms[e];
            const tw_twofold cell = tw_standardised(row.values[e], frame->centre[j], frame->scale[j]);
            tw_add_product(job->sums ? &job->sums[j] : &own, cell,
                           job->sums ? own : tw_widened(job->theta[j]));
        }
        job->high[i] = own.high;
        job->low[i] = own.low;
    }
}

static void multiply(const tw_cursor *cursor, const product *job) {
    const tw_design *design = cursor->rows->design;
    bool scattered = false;
    multiply_term(cursor, NULL, 0, job);
    for (const tw_part *part = design->parts; part < design->parts + design->part_count; part++) {
        scattered |= !tw_part_is_dense(part);
        for (int64_t j = 0; tw_part_is_dense(part) && j < part->terms; j++) {
            multiply_term(cursor, part, part->first_term + j, job);
        }
    }
    if (scattered) {
        multiply_scattered(cursor, job);
    }
}

/* Leaves eta, and in `factors` what rounding took off it. For the squared loss, y is taken off before
 * rounding, and the loss sees eta - y against a y of 0. */
static void predict_rows(const precise_pass *job, const tw_cursor *cursor) {
    const tw_design *design = cursor->rows->design;
    tw_zero(cursor->count, cursor->eta);
    tw_zero(cursor->count, cursor->factors);
    tw_cursor_add_offsets(cursor);
    if (cursor->rows->loss == TW_LOSS_SQUARED) {
        const tw_precise_column target = {cursor->y, cursor->count, design->response.centre,
                                          design->response.scale};
        tw_design_load_target(design, cursor->first, cursor->count, cursor->y);
        cursor->rows->kernels->predict_precisely(&target, -1, cursor->eta, cursor->factors);
        tw_zero(cursor->count, cursor->y);
    }
    multiply(cursor, &(product){.theta = job->theta, .high = cursor->eta, .low = cursor->factors});
    for (int64_t i = 0; i < cursor->count; i++) {
        const tw_twofold rounded = tw_exact_sum(cursor->eta[i], cursor->factors[i]);
        cursor->eta[i] = rounded.high;
        cursor->factors[i] = rounded.low;
    }
}

static void visit(void *context, tw_cursor *cursor, int64_t lane) {
    const precise_pass *job = context;
    const tw_rows *rows = cursor->rows;
    tw_twofold *sums = job->sums + lane * job->lane_size;
    const double *weights = tw_cursor_load_response(cursor);
    predict_rows(job, cursor);
    const tw_loss_rows at = {cursor->count, cursor->eta,   cursor->y,
                             weights,       cursor->slope, cursor->curvature};
    tw_add_product(&sums[rows->design->size], tw_widened(rows->kernels->loss(rows->loss, &at)),
                   tw_widened(1));
    for (int64_t i = 0; i < cursor->count; i++) {
        cursor->factors[i] *= cursor->curvature[i]; /* which carries what eta lost into the slope */
    }
    multiply(cursor, &(product){job->theta, sums, cursor->slope, cursor->factors});
}

static void add_sums(const void *count, void *state, void *later) {
    for (int64_t j = 0; j < *(const int64_t *)count; j++) {
        tw_add_product((tw_twofold *)state + j, ((const tw_twofold *)later)[j], tw_widened(1));
    }
}

tw_code tw_rows_run_precisely(tw_rows *rows, tw_request *request) {
    const int64_t size = rows->design->size;
    const int64_t lane_size = size + 4; /* a cache line apart */
    precise_pass job = {request->theta, tw_allocate_zeros(rows->lanes * lane_size, sizeof(tw_twofold)),
                        lane_size};
    if (!job.sums) {
        return tw_out_of_memory(rows->error);
    }
    tw_code code = tw_rows_sweep(rows, visit, &job);
    for (int64_t lane = 1; lane < rows->lanes; lane++) {
        add_sums(&lane_size, job.sums, job.sums + lane * lane_size);
    }
    if (code == TW_OK) {
        code = tw_team_merge(rows->design->team, job.sums, lane_size * (int64_t)sizeof *job.sums, add_sums,
                             &lane_size, rows->error);
    }
    for (int64_t j = 0; j <= size; j++) {
        *(j < size ? &request->gradient[j] : &request->value) = tw_rounded(job.sums[j]);
    }
    free(job.sums);
    return code;
}
