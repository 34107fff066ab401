/* The fused pass: eta, the loss and the gradient, while a block is in cache. */
#include "rows/tally.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/random.h"
#include "linalg/vectors.h"
#include "rows/replay.h"
#include "rows/softmax.h"

#include <stdlib.h>

/* A lane holds the gradient's vector for each output, and two more. Each starts 7 cells into a cache line,
 * which aligns term 1, where the kernels begin. The value is kept in the gap. */
enum {
    LEAD = 7
};

static int64_t vector_size(int64_t terms) {
    return tw_round_up(LEAD + terms + 1, 8);
}

int64_t tw_tally_size(const tw_rows *rows) {
    return (rows->outputs + 2) * vector_size(rows->design->size);
}

static double *lane_value(const tw_rows *rows, int64_t lane) {
    return rows->partial_sums + lane * tw_tally_size(rows);
}

static double *lane_vector(const tw_rows *rows, int64_t lane, int64_t vector) {
    return lane_value(rows, lane) + vector * vector_size(rows->design->size) + LEAD;
}

tw_vectors tw_tally_coefficients(const tw_rows *rows, const double *theta) {
    const int64_t size = rows->design->size;
    const tw_vectors coefficients = {rows->coefficients + LEAD, rows->outputs, vector_size(size)};
    for (int64_t k = 0; k < rows->outputs; k++) {
        tw_rows_to_coefficients(rows, theta + k * size, tw_member(coefficients, k));
    }
    return coefficients;
}

/* The cells of a lane that a request uses. */
static int64_t cells_in_use(const tw_rows *rows, const tw_request *request) {
    if (request->sums || request->sketched_gradient) {
        return tw_tally_size(rows);
    }
    return request->gradient ? rows->outputs * vector_size(rows->design->size) : 1;
}

tw_tally tw_tally_begin(const tw_rows *rows, tw_request *request) {
    const int64_t size = rows->design->size;
    tw_tally tally = {.rows = rows, .request = request, .constant = true};
    if (request->theta) {
        tally.coefficients = tw_tally_coefficients(rows, request->theta);
    }
    if (request->theta && rows->woven) {
        tw_softmax_weave(rows, tally.coefficients);
    }
    for (int64_t k = 0; request->theta && k < rows->outputs; k++) {
        for (int64_t j = 1; tally.constant && j < size; j++) {
            tally.constant = request->theta[k * size + j] == 0;
        }
    }
    for (int64_t lane = 0; lane < rows->lanes; lane++) {
        tw_zero(cells_in_use(rows, request), lane_value(rows, lane));
    }
    return tally;
}

static double differentiate(const tw_tally *tally, const tw_cursor *cursor) {
    if (tally->rows->woven) {
        tw_softmax_predict_woven(cursor);
        return tw_softmax_differentiate(cursor);
    }
    if (tally->rows->loss == TW_LOSS_SOFTMAX) {
        tw_softmax_predict(cursor, tally->coefficients, tally->constant);
        return tw_softmax_differentiate(cursor);
    }
    if (tally->constant) {
        for (int64_t i = 0; i < cursor->count; i++) {
            cursor->eta[i] = tally->coefficients.cells[0];
        }
    } else {
        tw_cursor_predict(cursor, tally->coefficients.cells, cursor->eta);
    }
    tw_cursor_add_offsets(cursor);
    const double *weights = tw_cursor_load_response(cursor);
    const tw_loss_rows at = {cursor->count, cursor->eta,   cursor->y,
                             weights,       cursor->slope, cursor->curvature};
    return tally->rows->kernels->loss(tally->request->rough ? TW_LOSS_ROUGH_POISSON : tally->rows->loss, &at);
}

double tw_tally_differentiate(const tw_tally *tally, const tw_cursor *cursor) {
    const double value = tally->request->theta ? differentiate(tally, cursor) : 0;
    const bool weighted = tw_design_is_weighted(tally->rows->design);
    for (int64_t i = 0; tally->request->theta && tally->request->flat && i < cursor->count; i++) {
        cursor->curvature[i] = weighted ? cursor->weight[i] : 1;
    }
    if (tally->request->curvatures) {
        tw_copy(cursor->count, tally->request->curvatures + cursor->first, cursor->curvature);
    }
    return value;
}

static void add_classes(const tw_tally *tally, const tw_cursor *cursor, int64_t lane) {
    const tw_request *request = tally->request;
    const tw_rows *rows = tally->rows;
    if (request->eta) {
        tw_softmax_export(cursor, cursor->logits, request->eta);
    }
    if (request->chances) {
        tw_softmax_export(cursor, cursor->chances, request->chances);
    }
    if (request->gradient && rows->woven) {
        tw_softmax_accumulate_woven(cursor, lane_vector(rows, lane, 0));
    } else if (request->gradient) {
        tw_softmax_accumulate(
            cursor, (tw_vectors){lane_vector(rows, lane, 0), rows->outputs, vector_size(rows->design->size)});
    }
}

void tw_tally_add(const tw_tally *tally, const tw_cursor *cursor, int64_t lane) {
    const tw_request *request = tally->request;
    const tw_rows *rows = tally->rows;
    *lane_value(rows, lane) += tw_tally_differentiate(tally, cursor);
    if (rows->loss == TW_LOSS_SOFTMAX) {
        add_classes(tally, cursor, lane);
    } else {
        if (request->eta) {
            tw_copy(cursor->count, cursor->eta, request->eta + cursor->first);
        }
        if (request->gradient) {
            tw_cursor_accumulate(cursor, cursor->slope, lane_vector(rows, lane, 0));
        }
    }
    if (request->sums) {
        tw_cursor_accumulate(cursor, cursor->curvature, lane_vector(rows, lane, rows->outputs));
        tw_cursor_accumulate_squares(cursor, cursor->curvature, lane_vector(rows, lane, rows->outputs + 1));
    }
}

void tw_tally_add_sketch(const tw_tally *tally, const tw_block *tile, const double *residuals, int64_t lane) {
    double *sums = lane_vector(tally->rows, lane, tally->rows->outputs);
    tally->rows->kernels->accumulate(tile, NULL, residuals, sums + 1);
    sums[0] = sums[tile->columns];
}

tw_code tw_tally_end(const tw_tally *tally) {
    const tw_rows *rows = tally->rows;
    const int64_t size = rows->design->size;
    tw_request *request = tally->request;
    for (int64_t lane = 1; lane < rows->lanes; lane++) {
        tw_add_multiple(cells_in_use(rows, request), 1, lane_value(rows, lane), lane_value(rows, 0));
    }
    TW_TRY(tw_team_sum(rows->design->team, lane_value(rows, 0), cells_in_use(rows, request), rows->error));
    request->value = *lane_value(rows, 0);
    if (request->gradient && rows->woven) {
        tw_softmax_unweave(rows, lane_vector(rows, 0, 0), request->gradient);
    }
    for (int64_t k = 0; request->gradient && k < rows->outputs; k++) {
        tw_copy(rows->woven ? 0 : size, lane_vector(rows, 0, k), request->gradient + k * size);
        tw_rows_standardise_sums(rows, request->gradient + k * size);
    }
    if (request->sketched_gradient) {
        tw_copy(size, lane_vector(rows, 0, rows->outputs), request->sketched_gradient);
    }
    if (request->sums) {
        tw_copy(size, lane_vector(rows, 0, rows->outputs), request->sums);
        if (request->total) {
            *request->total = request->sums[0];
        }
        tw_rows_standardise_sums(rows, request->sums);
        tw_copy(size, lane_vector(rows, 0, rows->outputs + 1), request->squares);
        for (int64_t j = 0; j < size; j++) {
            request->squares[j] = request->squares[j] * rows->frame.scale[j] * rows->frame.scale[j];
        }
        request->squares[0] = request->sums[0];
    }
    return TW_OK;
}

static void visit(void *context, tw_cursor *cursor, int64_t lane) {
    tw_tally_add(context, cursor, lane);
}

tw_code tw_rows_run_evaluation(tw_rows *rows, tw_request *request) {
    tw_tally tally = tw_tally_begin(rows, request);
    TW_TRY(tw_rows_sweep(rows, visit, &tally));
    return tw_tally_end(&tally);
}

typedef struct hessian_product {
    tw_tally tally;
    double *direction; /* as coefficients */
} hessian_product;

static void multiply_block(void *context, tw_cursor *cursor, int64_t lane) {
    const hessian_product *job = context;
    tw_tally_differentiate(&job->tally, cursor);
    tw_cursor_predict(cursor, job->direction, cursor->factors);
    for (int64_t i = 0; i < cursor->count; i++) {
        cursor->factors[i] *= cursor->curvature[i];
    }
    tw_cursor_accumulate(cursor, cursor->factors, lane_vector(job->tally.rows, lane, 0));
}

tw_code tw_rows_run_product(tw_rows *rows, const tw_request *at, const double *direction, double *product) {
    tw_request request = {.theta = at->theta,
                          .curvatures = at->curvatures,
                          .flat = at->flat,
                          .rough = at->rough,
                          .gradient = product};
    hessian_product job = {tw_tally_begin(rows, &request),
                           tw_allocate(rows->design->size + 1, sizeof(double))};
    if (!job.direction) {
        return tw_out_of_memory(rows->error);
    }
    job.tally.constant |= rows->loss == TW_LOSS_SQUARED; /* its curvature does not depend on eta */
    tw_rows_to_coefficients(rows, direction, job.direction);
    const tw_code code = tw_rows_sweep(rows, multiply_block, &job);
    free(job.direction);
    return code == TW_OK ? tw_tally_end(&job.tally) : code;
}

typedef struct random_sum {
    uint64_t seed;
    bool graded;
} random_sum;

static void add_at_random(void *context, tw_cursor *cursor, int64_t lane) {
    const random_sum *job = context;
    const double *weights = tw_cursor_load_response(cursor);
    for (int64_t i = 0; i < cursor->count; i++) {
        const double draw =
            tw_random_signed(job->seed, (uint64_t)(cursor->rows->design->first_row + cursor->first + i));
        cursor->factors[i] = (job->graded ? draw : copysign(1, draw)) * (weights ? sqrt(weights[i]) : 1);
    }
    tw_cursor_accumulate(cursor, cursor->factors, lane_vector(cursor->rows, lane, cursor->rows->outputs));
}

/* The sum is a sketch of one row, and takes that place in the tally. */
tw_code tw_rows_sum_at_random(tw_rows *rows, uint64_t seed, bool graded, double *sums) {
    tw_request request = {.sketched_gradient = sums};
    const tw_tally tally = tw_tally_begin(rows, &request);
    TW_TRY(tw_rows_sweep(rows, add_at_random, &(random_sum){seed, graded}));
    TW_TRY(tw_tally_end(&tally));
    tw_rows_standardise_sums(rows, sums);
    return TW_OK;
}
