/* A lower bound from a linear program, in which cuts stand for the nodes that are not linear. The program is
 * solved in doubles, and the bound comes from its multipliers in intervals (Neumaier and Shcherbina, 2004).
 */
#ifndef TW_GLOBAL_RELAX_H
#define TW_GLOBAL_RELAX_H

#include "global/lifting.h"

typedef struct tw_relaxation {
    const tw_lifting *lifting;
    tw_simplex simplex;
    tw_cut *cuts;       /* behind the rows */
    double *row_scales; /* what each cut was multiplied by */
    int64_t *functions; /* the constraint that each row is, or 0 */
    tw_entry *entries, *next_entry;
    double *middles, *radii; /* a column is middle + radius * t */
    tw_interval *weights;    /* by node */
} tw_relaxation;

/* Check memory->failed. */
void tw_relaxation_open(tw_relaxation *relaxation, const tw_lifting *lifting, tw_workspace *memory);

/* Whether it can be made on these ranges of the nodes. */
bool tw_can_relax(const tw_relaxation *relaxation, const tw_interval *ranges);

/* A bound on the objective at the feasible points whose nodes lie within `ranges`: infinite if there are
 * none. Narrows the columns' ranges to where the objective may be at most `cutoff`. */
double tw_relax(tw_relaxation *relaxation, tw_interval *ranges, double cutoff);

/* The program's solution: the unknowns, and each function's multiplier in the Lagrangian. */
void tw_relaxed_solution(const tw_relaxation *relaxation, double *x, double *multipliers);

/* The same by node: its value, and for a column what a unit of error in that is worth. */
void tw_relaxed_nodes(const tw_relaxation *relaxation, double *values, double *prices);

#endif
