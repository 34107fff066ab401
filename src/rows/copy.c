/* The one pass that returns the rows themselves, for models with more terms than rows. */
#include "base/error.h"
#include "linalg/vectors.h"
#include "rows/tally.h"

#include <math.h>

typedef struct copy_pass {
    tw_tally tally;
    tw_matrix transposed;
} copy_pass;

static void visit(void *context, tw_cursor *cursor, int64_t lane) {
    (void)lane;
    const copy_pass *job = context;
    const tw_frame *frame = &cursor->rows->frame;
    tw_tally_differentiate(&job->tally, cursor);
    for (int64_t i = 0; i < cursor->count; i++) {
        const double factor = sqrt(cursor->curvature[i]);
        double *to = tw_cell(job->transposed, 0, cursor->rows->design->first_row + cursor->first + i);
        tw_cursor_expand_row(cursor, i);
        for (int64_t j = 0; j < job->transposed.rows; j++) {
            to[j] = (cursor->line[j] - frame->centre[j]) * frame->scale[j] * factor;
        }
    }
}

tw_code tw_rows_copy(tw_rows *rows, const double *theta, tw_matrix transposed) {
    tw_request request = {.theta = theta};
    const int64_t shared = rows->design->team ? transposed.stride * transposed.columns : 0;
    tw_zero(shared, transposed.cells);
    TW_TRY(tw_rows_sweep(rows, visit, &(copy_pass){tw_tally_begin(rows, &request), transposed}));
    return tw_team_sum(rows->design->team, transposed.cells, shared, rows->error);
}
