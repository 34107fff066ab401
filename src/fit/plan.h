/* Choosing a path by the table's shape. Of the machine, only the limit on memory has a say. */
#ifndef TW_FIT_PLAN_H
#define TW_FIT_PLAN_H

#include "rows/rows.h"

typedef struct tw_plan {
    tw_method method;
    tw_summary summary; /* of the Hessian, for steering and for checking */
    bool matrix_free;   /* no summary: the prior bounds the gap */
    bool by_products;   /* or else conjugate gradients measure it */
    bool can_factor;    /* a summary is affordable after all, should progress be slow */
    bool dual;          /* with the help of a matrix of rows by rows */
    bool diagonal;      /* steer by the columns' variances alone */
    bool shared;        /* steer and check softmax by its shared form */
    bool newton;        /* a new summary for every step */
    bool unsearched;    /* which is taken whole while that gains, since a search would cost another pass */
    bool precise;       /* sums in twice the precision */
    bool polish;        /* go on past the tolerance to the last digits, since passes are cheap */
    bool std_errors;
    bool shortest; /* in place of all that, the search for the shortest solution */
} tw_plan;

/* Fails if the model cannot fit in memory. */
tw_code tw_plan_choose(tw_rows *rows, const tw_fit_options *options, tw_plan *plan);

/* The rows' products lose the columns whose units are far below another's. This moves from the dual form to a
 * matrix of the terms, and is false if that cannot be afforded. */
bool tw_plan_leave_dual(tw_plan *plan, const tw_design *design);

/* The passes that take as long as forming the Gram matrix and factoring it. */
double tw_plan_passes_for_factor(const tw_rows *rows);

/* Whether matrices of this many terms by as many fit in memory. */
bool tw_plan_has_room(const tw_design *design, int64_t terms);

/* A summary as good as the Hessian itself. */
bool tw_summary_is_exact(tw_summary summary);

/* The cheapest summary, no better than this one, that can still check a point. */
tw_summary tw_summary_for_checking(tw_summary summary, const tw_design *design);

/* Moves to the next summary, slower and more robust, that the method allows. False if there is none. */
bool tw_summary_strengthen(tw_summary *summary, tw_method method, const tw_design *design);

/* Terms per bucket; 0 for the rows themselves. A step that the summary steers cuts the gap by about this. */
double tw_summary_crowding(tw_summary summary, const tw_design *design);

#endif
