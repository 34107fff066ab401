/* A strictly convex quadratic program, in coordinates where its Hessian is the identity:
 *
 *     minimise  slope . u + u . u / 2   subject to  lower[k] <= normals[k] . u <= upper[k]
 *
 * by the dual active-set method of Goldfarb and Idnani (1983). */
#ifndef TW_SQP_QP_H
#define TW_SQP_QP_H

#include "base/workspace.h"

typedef struct tw_qp {
    int64_t size, count; /* of the unknowns and of the limits */
    double *slope, *normals, *lower, *upper;

    /* The solution: u + slope + the sum of multipliers[k] * normals[k] = 0. */
    double *u, *multipliers;
    signed char *sides; /* -1 where the lower limit holds it, 1 for the upper, else 0 */

    /* The active limits' outward normals are triangle * basis, for orthonormal rows of `basis`. */
    int64_t active_count;
    int64_t *active;
    double *basis, *triangle;
    double *lengths; /* of the normals; infinite for one that has no limit */
    double *shares;  /* of the active normals in the one that is entering */
    signed char *last_sides;
} tw_qp;

/* Takes its arrays from the workspace, for the caller to fill in. False if there is no room. */
bool tw_qp_open(tw_qp *qp, int64_t size, int64_t count, tw_workspace *workspace);

/* The limits that held the last solution are tried first. False if no point meets them all. */
bool tw_qp_solve(tw_qp *qp);

#endif
