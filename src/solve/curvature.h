/* Newton's system at a point, on the unknowns that are free and the constraints that are active:
 *
 *     [ H + shift * D        J'       ]
 *     [       J       - dual_shift * E ]
 *
 * With the Hessian's entries it is factored. With products alone it is solved by conjugate gradients, which
 * learn of negative curvature only when they meet it. */
#ifndef TW_SOLVE_CURVATURE_H
#define TW_SOLVE_CURVATURE_H

#include "problem/gate.h"

typedef struct tw_curvature {
    tw_gate *gate;
    tw_lagrangian at;
    double *hessian;          /* NULL if there are only products */
    const double *jacobian;   /* at the same point */
    const signed char *sides; /* non-zero for an unknown that is held and a constraint that is active */
    double *metric;           /* the diagonals of D and E, which the caller fills in */
    double *diagonal;
    double shift, dual_shift;

    /* Conjugate gradients stop after this many products, or with this share of the residual left. */
    int64_t most_products;
    double accuracy;
    bool accurate; /* the last solve got there */
} tw_curvature;

/* Takes its arrays from the workspace. `entries` asks for the Hessian's, where the gate has them. */
bool tw_curvature_open(tw_curvature *curvature, tw_gate *gate, bool entries);

/* Moves to a point whose arrays stay as they are while it is in use. False if it is undefined there. */
bool tw_curvature_move(tw_curvature *curvature, tw_lagrangian at);

bool tw_curvature_multiply(const tw_curvature *curvature, const double *vector, double *product);

/* terms += |H| sizes: how far each slope can move when the unknowns move by their sizes. From products, it
 * is a rough estimate, and is left out if only one product can be spared. */
void tw_curvature_add_terms(const tw_curvature *curvature, const double *sizes, double *terms);

/* Sets D from such terms, so that a shift has no units, and a shift of 1 makes H convex. */
void tw_curvature_set_metric(tw_curvature *curvature, const double *sizes, const double *terms);

/* Prepares for solves. Only with `even_indefinite` may they follow an answer other than TW_INERTIA_RIGHT. */
tw_inertia tw_curvature_factor(tw_curvature *curvature, double shift, bool even_indefinite);

/* In place. False if conjugate gradients met curvature that is not positive. */
bool tw_curvature_solve(tw_curvature *curvature, double *vector);

/* Solves with the first shift, from `least` upwards, that leaves positive curvature. */
bool tw_curvature_solve_convex(tw_curvature *curvature, double least, const double *right, double *solution);

/* After a convex solve, turns a vector towards the directions of least curvature, by inverse iteration. It
 * ends with length 1 in the metric. */
bool tw_curvature_weaken(tw_curvature *curvature, double *vector);

#endif
