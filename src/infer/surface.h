/* The negative log-likelihood of a built-in model as a function of its coefficients, in the standard units of
 * the passes. A softmax model has a block of the design's places for each class but the first. */
#ifndef TW_INFER_SURFACE_H
#define TW_INFER_SURFACE_H

#include "base/workspace.h"
#include "linalg/factor.h"
#include "rows/rows.h"

/* It must stay where it is while it is open. */
typedef struct tw_surface {
    tw_rows rows;
    int64_t size;
    double *theta; /* the fit's own */

    double *y, *weights; /* of each row */
    tw_matrix fitted;    /* after tw_surface_visit: each row's eta, or for softmax its chances */
    tw_matrix slopes;    /* likewise: of each row's weighted loss, with a column for each block */

    tw_factor hessian; /* after tw_surface_factor */
    double least;      /* likewise: the value at the fit's own point */
    bool needs_qr;     /* Gram matrices lose too many digits on these columns */

    tw_workspace workspace;
} tw_surface;

/* Finishes a surface that has its rows filled in as for tw_rows_open, and the rest zero. Close it whether
 * this fails or not. */
tw_code tw_surface_open(tw_surface *surface, const tw_fit_result *result);
void tw_surface_close(tw_surface *surface);

/* The coefficient of a result's term. */
int64_t tw_surface_place(const tw_surface *surface, int64_t term);

/* The coefficients for these estimates, of which NaN counts as 0. */
void tw_surface_standardise(const tw_surface *surface, const double *estimates, double *theta);

/* The gradient of a term's estimate, which is linear in the coefficients. */
void tw_surface_term_gradient(const tw_surface *surface, int64_t term, double *gradient);

/* Fills in what the surface holds for each row, at this point. */
tw_code tw_surface_visit(tw_surface *surface, const double *theta);

/* Of one row at that point: its weighted loss, its residual, and the share of its weight that is in the
 * likeliest class. */
typedef struct tw_row_fit {
    double loss, residual, hits;
} tw_row_fit;

tw_row_fit tw_surface_row(const tw_surface *surface, int64_t row);

/* Factors the Hessian at the fit's own point (roots.c). `safe` is whether the factor tells apart all the
 * terms that have estimates. */
tw_code tw_surface_factor(tw_surface *surface, const tw_fit_result *result, bool *safe);

/* After that and a visit, makes the square matrix S such that S S' is the sum of s s' over the rows' scores
 * s. It is not for a softmax model that needs QR. */
tw_code tw_surface_score_root(tw_surface *surface, tw_matrix root);

#endif
