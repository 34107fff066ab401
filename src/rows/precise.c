/* The value and the gradient with sums in twice the precision, for refining a fit to its last digits. */
#include "base/error.h"
#include "base/memory.h"
#include "base/twofold.h"
#include "linalg/vectors.h"
#include "rows/cursor.h"
#include "rows/replay.h"

#include <stdlib.h>

/* Each lane has a sum for each term, and then the value. */
typedef struct precise_pass {
    const double *theta;
    tw_twofold *sums;
    int64_t lane_size;
} precise_pass;

static tw_twofold standardised(double stored, double centre, double scale) {
    const tw_twofold centred = tw_exact_sum(stored, -centre);
    return (tw_twofold){centred.high * scale, centred.low * scale};
}

/* For the squared loss, y is taken off before rounding, and the loss sees eta - y against a y of 0. */
static void predict_rows(const precise_pass *job, const tw_cursor *cursor) {
    const tw_design *design = cursor->rows->design;
    const tw_frame *frame = &cursor->rows->frame;
    const bool squared = cursor->rows->loss == TW_LOSS_SQUARED;
    tw_zero(cursor->count, cursor->eta);
    tw_cursor_add_offsets(cursor);
    if (squared) {
        tw_design_load_target(design, cursor->first, cursor->count, cursor->y);
    }
    for (int64_t i = 0; i < cursor->count; i++) {
        tw_twofold eta = tw_widened(cursor->eta[i]);
        if (squared) {
            eta = standardised(cursor->y[i], design->response.centre, -design->response.scale);
            cursor->y[i] = 0;
        }
        const tw_listing row = tw_cursor_list_row(cursor, i, false);
        for (int64_t e = 0; e < row.count; e++) {
            const int64_t j = row.terms[e];
            tw_add_product(&eta, standardised(row.values[e], frame->centre[j], frame->scale[j]),
                           tw_widened(job->theta[j]));
        }
        const tw_twofold rounded = tw_exact_sum(eta.high, eta.low);
        cursor->eta[i] = rounded.high;
        cursor->factors[i] = rounded.low;
    }
}

static void visit(void *context, tw_cursor *cursor, int64_t lane) {
    const precise_pass *job = context;
    const tw_rows *rows = cursor->rows;
    const int64_t size = rows->design->size;
    tw_twofold *sums = job->sums + lane * job->lane_size;
    const double *weights = tw_cursor_load_response(cursor);
    predict_rows(job, cursor);
    const tw_loss_rows at = {cursor->count, cursor->eta,   cursor->y,
                             weights,       cursor->slope, cursor->curvature};
    tw_add_product(&sums[size], tw_widened(rows->kernels->loss(rows->loss, &at)), tw_widened(1));
    for (int64_t i = 0; i < cursor->count; i++) {
        /* The curvature carries what rounding took off eta into the slope. */
        const tw_twofold slope = {cursor->slope[i], cursor->curvature[i] * cursor->factors[i]};
        const tw_listing row = tw_cursor_list_row(cursor, i, false);
        for (int64_t e = 0; e < row.count; e++) {
            const int64_t j = row.terms[e];
            tw_add_product(&sums[j], standardised(row.values[e], rows->frame.centre[j], rows->frame.scale[j]),
                           slope);
        }
    }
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
