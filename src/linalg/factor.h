/* A triangle R with R'R = A'A, for the columns of some A, that can leave columns out.
 *
 * Columns are judged in order, without pivoting, so of two that repeat each other the later goes. A
 * column that is left out has 1 on the diagonal and zeros in the rest of its row. Above the diagonal it
 * keeps its projection on the earlier columns, from which tw_factor_dependency reads how it follows from
 * them. */
#ifndef TW_LINALG_FACTOR_H
#define TW_LINALG_FACTOR_H

#include "base/watch.h"
#include "linalg/blas.h"

typedef struct tw_factor {
    tw_matrix r;
    bool *left_out;
    double *norms; /* of A's columns */
} tw_factor;

/* Turns the Gram matrix in `r` into R. Columns that are marked already stay out, and so does each column
 * j whose distance from the earlier ones is at most least[j]. */
void tw_factor_cholesky(const tw_factor *factor, const double *least, int threads);

/* The same, unless the watch stops it. Then it returns TW_STOPPED, and the factor is of no use. */
tw_code tw_factor_cholesky_watched(const tw_factor *factor, const double *least, int threads,
                                   tw_watch *watch);

/* Takes columns out of a triangle from a QR factorisation: those that are marked already, and each whose
 * distance from the earlier ones is within tw_factor_tolerance. `work` holds a vector. */
void tw_factor_prune(const tw_factor *factor, const double *noise, double *work);

/* The v with v[column] = 1, and zeros after it, that makes A v shortest. */
void tw_factor_dependency(const tw_factor *factor, int64_t column, double *v);

/* How long A v can be when it would be zero but for an error of length noise[j] in each column j. */
double tw_factor_tolerance(const tw_factor *factor, const double *noise, const double *v);

/* x becomes inverse(R') x, with zeros for the columns that are left out. */
void tw_factor_whiten(const tw_factor *factor, double *x);

/* x becomes inverse(A'A) x, likewise. */
void tw_factor_solve(const tw_factor *factor, double *x);

/* An estimate, from above, of the least eigenvalue of A'A once A's columns have length 1. */
double tw_factor_least_eigenvalue(const tw_factor *factor, double *work);

/* All of inverse(A'A), with zeros for the columns that are left out. */
void tw_factor_inverse(const tw_factor *factor, int threads, tw_matrix inverse);

/* The diagonal of inverse(A'A). Returns false if memory runs out. */
bool tw_factor_inverse_diagonal(const tw_factor *factor, int threads, double *diagonal);

#endif
