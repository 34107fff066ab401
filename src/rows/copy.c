/* The passes that return the rows themselves and their curvatures, for models with more terms than rows. */
#include "base/error.h"
#include "linalg/vectors.h"
#include "rows/tally.h"

typedef struct copy_pass {
    const double *shifts, *stretches;
    tw_vectors copy;
} copy_pass;

static void copy_block(void *context, tw_cursor *cursor, int64_t lane) {
    (void)lane;
    const copy_pass *job = context;
    const tw_design *design = cursor->rows->design;
    for (int64_t i = 0; i < cursor->count; i++) {
        double *to = tw_member(job->copy, design->first_row + cursor->first + i);
        tw_cursor_expand_row(cursor, i);
        for (int64_t j = 0; j < design->size; j++) {
            to[j] = (tw_frame_standardise(&cursor->rows->frame, j, cursor->line[j]) - job->shifts[j]) *
                    job->stretches[j];
        }
    }
}

tw_code tw_rows_copy(tw_rows *rows, const double *shifts, const double *stretches, tw_vectors copy) {
    const int64_t shared = rows->design->team ? copy.stride * copy.count : 0;
    tw_zero(shared, copy.cells);
    TW_TRY(tw_rows_sweep(rows, copy_block, &(copy_pass){shifts, stretches, copy}));
    return tw_team_sum(rows->design->team, copy.cells, shared, rows->error);
}

typedef struct curvature_pass {
    tw_tally tally;
    double *curvatures;
} curvature_pass;

static void copy_curvatures(void *context, tw_cursor *cursor, int64_t lane) {
    (void)lane;
    const curvature_pass *job = context;
    tw_tally_differentiate(&job->tally, cursor);
    tw_copy(cursor->count, cursor->curvature,
            job->curvatures + cursor->rows->design->first_row + cursor->first);
}

tw_code tw_rows_curvatures(tw_rows *rows, const double *theta, double *curvatures) {
    tw_request request = {.theta = theta};
    tw_zero(rows->design->all_rows, curvatures);
    TW_TRY(
        tw_rows_sweep(rows, copy_curvatures, &(curvature_pass){tw_tally_begin(rows, &request), curvatures}));
    return tw_team_sum(rows->design->team, curvatures, rows->design->all_rows, rows->error);
}
