/* L-BFGS (Nocedal and Wright, 2006, section 7.2), with a preconditioner or with bounds. */
#ifndef TW_SOLVE_LBFGS_H
#define TW_SOLVE_LBFGS_H

#include "solve/run.h"

enum {
    TW_MOST_MEMORY = 1000
};

tw_proposal tw_lbfgs_run(tw_run *run);

/* Its parts, for a caller that has a stopping test of its own, or keeps the history between runs:
 *
 *     tw_lbfgs_start;  then repeat  tw_lbfgs_aim, tw_run_search, tw_lbfgs_learn.
 */
typedef struct tw_lbfgs tw_lbfgs;

typedef struct tw_lbfgs_shape {
    int64_t size;
    int memory;  /* steps */
    bool single; /* keep them in float32; not with a preconditioner */
    const char *kernels;
} tw_lbfgs_shape;

/* It lives in the workspace. NULL if there is no room. */
tw_lbfgs *tw_lbfgs_create(tw_workspace *workspace, tw_lbfgs_shape shape);

/* Call it when the function or its preconditioner changes. */
void tw_lbfgs_forget(tw_lbfgs *solver);

/* Takes up run->point, keeping the history. */
void tw_lbfgs_start(tw_lbfgs *solver, tw_run *run);

/* Sets the line's direction and slope. Returns whether there was any history to give it a length. */
bool tw_lbfgs_aim(tw_lbfgs *solver, tw_line *line);

/* Remembers the step from run->spare to run->point, and measures it. */
tw_move tw_lbfgs_learn(tw_lbfgs *solver, double step);

/* g' P g at the point, for the preconditioner P. */
double tw_lbfgs_decrement(const tw_lbfgs *solver);

#endif
