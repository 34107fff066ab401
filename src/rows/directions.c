/* Passes that try given directions on the real rows. */
#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "linalg/vectors.h"
#include "rows/softmax.h"
#include "rows/tally.h"

#include <math.h>
#include <stdlib.h>

typedef struct prediction {
    tw_vectors coefficients;
    const bool *wanted;
    double *eta;
} prediction;

static void predict_block(void *context, tw_cursor *cursor, int64_t lane) {
    (void)lane;
    const prediction *job = context;
    bool wanted = !job->wanted;
    for (int64_t i = 0; !wanted && i < cursor->count; i++) {
        wanted = job->wanted[cursor->first + i];
    }
    if (wanted && cursor->rows->loss == TW_LOSS_SOFTMAX) {
        tw_softmax_predict(cursor, job->coefficients, false);
        tw_softmax_export(cursor, cursor->logits, job->eta);
    } else if (wanted) {
        tw_cursor_predict(cursor, job->coefficients.cells, job->eta + cursor->first);
    }
}

tw_code tw_rows_predict(tw_rows *rows, const double *theta, const bool *wanted, double *eta) {
    return tw_rows_sweep(rows, predict_block, &(prediction){tw_tally_coefficients(rows, theta), wanted, eta});
}

typedef struct measurement {
    tw_matrix coefficients;
    tw_tally tally;
    tw_matrix squares; /* a column for each lane */
} measurement;

static void measure_block(void *context, tw_cursor *cursor, int64_t lane) {
    const measurement *job = context;
    tw_tally_differentiate(&job->tally, cursor);
    for (int64_t k = 0; k < job->coefficients.columns; k++) {
        tw_cursor_predict(cursor, tw_cell(job->coefficients, 0, k), cursor->eta);
        double sum = 0;
        for (int64_t i = 0; i < cursor->count; i++) {
            sum += cursor->curvature[i] * cursor->eta[i] * cursor->eta[i];
        }
        *tw_cell(job->squares, k, lane) += sum;
    }
}

tw_code tw_rows_lengths(tw_rows *rows, const tw_request *at, tw_matrix directions, double *lengths) {
    const int64_t count = directions.columns;
    const int64_t size = directions.rows + 1;
    const int64_t padded = tw_round_up(count, 8);
    double *storage = tw_allocate_zeros(padded * rows->lanes + size * count, sizeof(double));
    if (!storage) {
        return tw_out_of_memory(rows->error);
    }
    tw_request request = *at;
    measurement job = {{storage + padded * rows->lanes, size, count, size},
                       tw_tally_begin(rows, &request),
                       {storage, count, rows->lanes, padded}};
    for (int64_t k = 0; k < count; k++) {
        tw_rows_to_coefficients(rows, tw_cell(directions, 0, k), tw_cell(job.coefficients, 0, k));
    }
    tw_code code = tw_rows_sweep(rows, measure_block, &job);
    for (int64_t lane = 1; lane < rows->lanes; lane++) {
        tw_add_multiple(count, 1, tw_cell(job.squares, 0, lane), job.squares.cells);
    }
    code = code == TW_OK ? tw_team_sum(rows->design->team, job.squares.cells, count, rows->error) : code;
    for (int64_t k = 0; k < count; k++) {
        lengths[k] = sqrt(job.squares.cells[k]);
    }
    free(storage);
    return code;
}
