/* The dual form of a Hessian under a normal prior, for more terms than rows. With P for the prior's
 * precisions, the centred Hessian is sqrt(P) (I + A'A) sqrt(P), which is inverted through I + A A'.
 *
 * A is R (I - 1 s') B, for the rows' roots R and shares s. Only those change with the point and the prior's
 * scale, so the rows are multiplied once. */
#ifndef TW_FIT_DUAL_H
#define TW_FIT_DUAL_H

#include "fit/objective.h"
#include "fit/row_products.h"
#include "linalg/factor.h"

/* All zeros is one that is not yet built. */
typedef struct tw_dual {
    const tw_objective *objective;
    tw_row_products products;
    tw_factor factor; /* of I + A A' */
    bool sharp;       /* that is so well conditioned that a solve gains several digits */
    double *roots, *shares, *work;
} tw_dual;

void tw_dual_free(tw_dual *dual);

/* Factors it at a point where the standardised terms have these weighted sums, or NULL without an intercept.
 */
tw_code tw_dual_build(tw_dual *dual, const tw_objective *objective, const double *theta, const double *sums);

/* u becomes u - A'w, with w = inverse(I + A A') A u, which is inverse(I + A'A) u. Returns w . w. */
double tw_dual_solve(const tw_dual *dual, double *u);

#endif
