/* The passes of rows.h that a checkpoint keeps, as they are run when it does not have them (replay.c). */
#ifndef TW_ROWS_REPLAY_H
#define TW_ROWS_REPLAY_H

#include "rows/rows.h"

tw_code tw_rows_run_evaluation(tw_rows *rows, tw_request *request);
tw_code tw_rows_run_precisely(tw_rows *rows, tw_request *request);
tw_code tw_rows_run_product(tw_rows *rows, const tw_request *at, const double *direction, double *product);
tw_code tw_rows_run_summary(tw_rows *rows, tw_request *request, tw_summary summary, uint64_t seed,
                            tw_matrix matrix);

#endif
