/* What the main loop learns from a sequence of steps. */
#ifndef TW_INTERIOR_PROGRESS_H
#define TW_INTERIOR_PROGRESS_H

#include "interior/state.h"

typedef struct tw_progress_log {
    double least_error;
    int idle; /* steps in a row that changed nothing beyond rounding */

    double milestone;       /* the error when it last halved */
    int64_t slow, patience; /* steps since then, and how many are borne */

    double horizon; /* an unknown that passes it may be running away */
    int escapes;    /* how often one has, in a step downhill */
} tw_progress_log;

tw_progress_log tw_progress_open(const tw_interior *ip);

/* Call it after each step. */
void tw_progress_note(tw_progress_log *log, const tw_interior *ip);

#endif
