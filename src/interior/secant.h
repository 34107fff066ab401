/* A limited-memory BFGS model of the Lagrangian's Hessian, with Powell's damping.
 *
 * The model is a diagonal matrix, plus one term +u u' and one term -u u' for each remembered step (Nocedal
 * and Wright, 2006, section 7.2). Only the diagonal is factored. The terms enter each solve one by one, by
 * the Sherman-Morrison formula, in an order that keeps every partial sum positive definite. */
#ifndef TW_INTERIOR_SECANT_H
#define TW_INTERIOR_SECANT_H

#include "base/workspace.h"
#include "linalg/kkt.h"

typedef struct tw_secant_term {
    double *vector; /* u */
    double *solved; /* the solution for u of the system with the earlier terms */
    double pivot;   /* the term's sign, plus u . solved */
} tw_secant_term;

typedef struct tw_secant_pair {
    double *step;
    tw_secant_term gain, loss; /* the change in the gradient, and the older model's product with the step */
} tw_secant_pair;

typedef struct tw_secant {
    int64_t unknowns, system_size;
    int memory, count;
    const double *units;
    double curvature;      /* the diagonal is this over the squares of the units */
    tw_secant_pair *pairs; /* the oldest first */
} tw_secant;

/* Finishes a model whose sizes, memory and units are set. Check workspace->failed afterwards. */
void tw_secant_allocate(tw_secant *secant, tw_workspace *workspace);

/* Forgets all steps. A model without memory stays zero. */
void tw_secant_reset(tw_secant *secant, double curvature);

/* Learns that the gradient changed by `change` between two points. */
void tw_secant_update(tw_secant *secant, const double *from, const double *to, const double *change);

/* Call it after each factorisation. */
void tw_secant_prepare(tw_secant *secant, tw_kkt *kkt);

/* Turns a solution of the factored system into one of the system with the whole model. */
void tw_secant_correct(const tw_secant *secant, double *solution);

#endif
