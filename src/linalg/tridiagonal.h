/* A symmetric matrix A as Q T Q', with Q orthogonal and T tridiagonal. That costs a few Cholesky
 * factorisations, and afterwards T + shift I is factored for any shift in a time that is linear in its size.
 */
#ifndef TW_LINALG_TRIDIAGONAL_H
#define TW_LINALG_TRIDIAGONAL_H

#include "base/watch.h"
#include "base/workspace.h"
#include "linalg/blas.h"

typedef struct tw_tridiagonal {
    int64_t size;
    double *diagonal;
    double *beside; /* entry k joins rows k and k + 1; it has room for `size` */
} tw_tridiagonal;

/* Q, as Householder's reflections (blas_tridiagonal.c). */
typedef struct tw_reflections {
    tw_matrix a; /* A in the upper triangle, of at least one row; and then the reflections */
    int threads;
    tw_watch *watch;

    tw_tridiagonal t;
    double *triangles; /* for each panel of reflections, the S that makes them I - V S V' */
    double *work;
} tw_reflections;

/* Finishes reflections that have their fields up to `watch`, with arrays from the workspace. This and the
 * next return TW_STOPPED if the watch ends them. */
tw_code tw_tridiagonalise(tw_reflections *q, tw_workspace *workspace, tw_error *error);

/* X becomes X Q or, `back`, X Q'. */
tw_code tw_reflect(const tw_reflections *q, tw_matrix x, bool back);

/* T + shift I = L D L', with D on the factor's diagonal and L's entries beside it. False unless all of D is
 * positive. */
static inline bool tw_tridiagonal_factor(tw_tridiagonal t, double shift, tw_tridiagonal factor) {
    bool positive = true;
    for (int64_t k = 0; k < t.size; k++) {
        factor.diagonal[k] = t.diagonal[k] + shift - (k > 0 ? factor.beside[k - 1] * t.beside[k - 1] : 0);
        factor.beside[k] = t.beside[k] / factor.diagonal[k];
        positive &= factor.diagonal[k] > 0;
    }
    return positive;
}

#endif
