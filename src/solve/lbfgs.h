/* Preconditioned L-BFGS (Nocedal and Wright, 2006, section 7.2). On a quadratic its line searches are
 * exact, which makes it the conjugate gradient method.
 *
 * It only proposes a point. The caller evaluates and judges that point, and may then go on. */
#ifndef TW_SOLVE_LBFGS_H
#define TW_SOLVE_LBFGS_H

#include "solve/run.h"
#include "solve/smooth.h"

typedef struct tw_lbfgs tw_lbfgs;

/* The run aims at value - least value <= relative_gap * |value| + absolute_gap. */
typedef struct tw_goal {
    double relative_gap, absolute_gap;
    int64_t most_iterations;
    double first_step; /* along the preconditioned gradient, when there is no history */
} tw_goal;

/* Remembers `memory` steps. NULL if there is no room. */
tw_lbfgs *tw_lbfgs_create(int64_t size, int memory);
void tw_lbfgs_free(tw_lbfgs *solver);

/* Call it when the function or its preconditioner changes. */
void tw_lbfgs_forget(tw_lbfgs *solver);

/* Moves an evaluated point downhill, and adds to `iterations`. Afterwards the point's value and gradient
 * are only estimates. */
tw_proposal tw_lbfgs_run(tw_lbfgs *solver, const tw_smooth *problem, const tw_goal *goal, tw_point *point,
                         int64_t *iterations);

#endif
