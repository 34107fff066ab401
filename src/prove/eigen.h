/* Eigenvalues of small symmetric matrices, in floating point. Proofs only take their guesses from them. */
#ifndef TW_PROVE_EIGEN_H
#define TW_PROVE_EIGEN_H

#include "expr/arena.h"
#include "prove/definite.h"

typedef struct tw_spectrum {
    int64_t size;
    double *values;  /* rising */
    double *vectors; /* one after the other */
    double *matrix;  /* square, for work, and for tw_invert's result */
} tw_spectrum;

/* With room up to this size. */
tw_spectrum tw_spectrum_make(tw_arena *arena, int64_t size);

/* Of the middle of a packed lower triangle. False if an entry is not bounded. */
bool tw_decompose(tw_spectrum *spectrum, int64_t size, const tw_interval *lower);

/* Puts the pseudo-inverse in `matrix`. */
void tw_invert(const tw_spectrum *spectrum);

#endif
