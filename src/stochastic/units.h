/* The units in which stochastic descent steps on a problem that it knows only by its batches, and the rate
 * that suits them. The steps move u, where
 *
 *     x = origin + scale * inverse(R) u.
 *
 * Both factors come from the gradients of single rows, which have the second moments I in u. For a regression
 * that is standardising the columns, and R also takes out their correlations. */
#ifndef TW_STOCHASTIC_UNITS_H
#define TW_STOCHASTIC_UNITS_H

#include "linalg/factor.h"
#include "problem/gate.h"
#include "stochastic/train.h"

typedef struct tw_units {
    tw_gate *gate;
    double *origin, *scale;
    tw_factor factor;      /* R; without cells it is I, as it is under bounds and for many unknowns */
    tw_matrix gram;        /* of the gradients, if there is an R */
    double *lower, *upper; /* of u; NULL without bounds */
    double *x;
    double *work; /* three vectors */
} tw_units;

/* With u = x. False if the gate's workspace has no room. Only `tunable` units have an R. */
bool tw_units_open(tw_units *units, tw_gate *gate, bool tunable);

/* Adds all that tuning changes. */
void tw_units_hold(const tw_units *units, tw_journal_memo *memo);

/* Sets units->x. */
void tw_units_place(const tw_units *units, const double *u);

/* tw_gate_batch, with u for x. */
bool tw_units_batch(const tw_units *units, tw_row_list rows, tw_point *at);

/* Measures the units afresh at u, and changes u to match. Returns a rate for them. */
double tw_units_tune(const tw_units *units, const tw_training *training, double *u);

#endif
