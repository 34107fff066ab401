/* What a fit minimises, in standard units: the rows' loss, plus ridge / 2 times the sum of the squared
 * coefficients as stored. */
#ifndef TW_FIT_OBJECTIVE_H
#define TW_FIT_OBJECTIVE_H

#include "problem/gate.h"
#include "rows/rows.h"

typedef struct tw_objective {
    tw_rows *rows;
    int64_t size;
    double ridge;       /* 0 without a prior */
    double *precisions; /* the penalty's second derivative in each term; follows `ridge` and the frame */
    bool symmetric; /* softmax's first class has coefficients too, at the values that the penalty prefers */
    bool precise;   /* sums in twice the precision */
    double loss;    /* at the last point evaluated, without the penalty and the saturated model's loss */
    double null_intercept, null_loss;
} tw_objective;

void tw_objective_set_ridge(tw_objective *objective, double ridge);

/* The penalty at theta. Its gradient is added to `gradient`, unless that is NULL. */
double tw_objective_penalise(const tw_objective *objective, const double *theta, double *gradient);

/* The value and the gradient at point->x, with whatever more `request` asks for. */
tw_code tw_objective_evaluate(tw_objective *objective, tw_point *point, tw_request request);

/* The same, with a summary of the Hessian from the same pass. */
tw_code tw_objective_summarise(tw_objective *objective, tw_point *point, tw_request request,
                               tw_summary summary, uint64_t seed, tw_matrix matrix);

/* Finds the best model that has no term but the intercept (null.c). */
void tw_objective_find_null(tw_objective *objective);

/* Moves to that model. The gradient is not set. */
void tw_objective_null_point(const tw_objective *objective, tw_point *point);

#endif
