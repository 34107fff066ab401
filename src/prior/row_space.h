/* A linear model under a normal prior, with more terms than rows, at every strength and without any fold.
 *
 * Let A be the rows, centred and times the roots of their weights, y the target likewise, and P the
 * projection that centres. At the strength s the weighted residuals are s G y, for G = P inverse(A A' + s I)
 * P. Without a fold f, that fold's residuals are inverse(G[f][f]) (G y)[f]. One reduction of A A' to a
 * tridiagonal matrix serves every s. */
#ifndef TW_PRIOR_ROW_SPACE_H
#define TW_PRIOR_ROW_SPACE_H

#include "base/workspace.h"
#include "fit/folds.h"
#include "fit/row_products.h"
#include "linalg/tridiagonal.h"

typedef struct tw_row_space {
    tw_rows *rows;
    const tw_partition *folds; /* or NULL */

    tw_row_products products;
    tw_tridiagonal t;     /* Q' (A A' + filler (I - P)) Q */
    double filler;        /* which keeps that regular; 0 without an intercept */
    double rounding;      /* an eigenvalue below this has lost too many digits */
    tw_matrix x;          /* the rows of P Q, fold by fold if there are folds, and then y'Q */
    int64_t *fold_starts; /* among those */
    double *work;
    tw_workspace memory;
} tw_row_space;

/* Finishes one that has its `rows` and `folds`, and the rest zero. `sums` are as for its products. Close it
 * whether this fails or not. */
tw_code tw_row_space_open(tw_row_space *space, const double *sums);
void tw_row_space_close(tw_row_space *space);

typedef struct tw_ridge_fit {
    double loss, objective;
    double log_determinant; /* of the penalised Hessian, less the logs of the prior's weights */
    double freedom;         /* the rows, less the effective terms */
} tw_ridge_fit;

/* False if rounding would show at so low a strength. */
bool tw_row_space_fit(const tw_row_space *space, double strength, tw_ridge_fit *fit);

/* losses[k][f] becomes the loss of fold f under the other folds' fit at strength k. */
tw_code tw_row_space_hold_out(tw_row_space *space, const double *strengths, tw_matrix losses);

#endif
