/* The symmetric system behind every Newton step, with n unknowns and m constraints (m may be 0):
 *
 *     [ H + diag(primal)        J'       ] [ x ]   [ a ]
 *     [        J          - diag(dual)   ] [ y ] = [ b ]
 *
 * Small or full systems are factored densely, and the rest sparsely. The matrix is equilibrated first, so
 * the verdict does not depend on the units of a row. Bits do not depend on the number of threads, separate
 * systems may be used on separate threads, and factoring the same matrices again allocates nothing. A large
 * system may change its order once, to suit the values that it has seen, and with that its rounding. */
#ifndef TW_LINALG_KKT_H
#define TW_LINALG_KKT_H

#include "base/watch.h"

#include <thalweg/problem.h>

typedef struct tw_kkt tw_kkt;

/* The patterns list their entries, H by its lower triangle, and must outlive the system. */
typedef struct tw_kkt_shape {
    int64_t unknowns, constraints;
    tw_pattern hessian, jacobian;
} tw_kkt_shape;

/* NULL is zeros. `dual` is never negative. An INFINITY in `primal` or `dual` takes that row and column out,
 * as for a fixed unknown or a constraint that is not active, and its part of every solution is 0. */
typedef struct tw_kkt_values {
    const double *hessian, *jacobian; /* in the order of their patterns */
    const double *primal, *dual;
} tw_kkt_values;

typedef enum tw_inertia {
    TW_INERTIA_RIGHT,      /* n positive eigenvalues and m negative: positive curvature where J x = 0 */
    TW_INERTIA_INDEFINITE, /* more than m negative ones; it can still be solved with if `stop_early` is off */
    TW_INERTIA_SINGULAR,   /* to within rounding; a little more `dual` or `primal` mends it */
    TW_INERTIA_NO_MEMORY,
} tw_inertia;

/* Orders and analyses the pattern. NULL if there is no room. `kernels` is a name, or NULL for the best. */
tw_kkt *tw_kkt_create(tw_kkt_shape shape, int threads, const char *kernels);
void tw_kkt_free(tw_kkt *kkt);

/* From now on a long factorisation ends when the watch stops, as TW_INERTIA_SINGULAR and without factors. */
void tw_kkt_watch(tw_kkt *kkt, tw_watch *watch);

/* The values are copied. `stop_early` gives up as soon as the inertia is known to be wrong. */
tw_inertia tw_kkt_factor(tw_kkt *kkt, tw_kkt_values values, bool stop_early);

/* (a, b) becomes (x, y), refined as far as it needs. Returns the backward error, relative to the rows.
 * If the last verdict left no factors to solve with, that is INFINITY, and the solution zeros. */
double tw_kkt_solve(tw_kkt *kkt, double *vector);

/* The multiplications that the present factors took, or without any, that are planned. */
double tw_kkt_operations(const tw_kkt *kkt);

#endif
