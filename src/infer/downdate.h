/* Least squares without one fold, for no more than a pass over that fold. The loss is quadratic, and the
 * other rows' Hessian and gradient are the whole's less the fold's, so one Newton step from the fit finds
 * theirs. */
#ifndef TW_INFER_DOWNDATE_H
#define TW_INFER_DOWNDATE_H

#include "infer/study.h"

typedef struct tw_downdate {
    tw_study *study; /* NULL if this does not suit the fit */
    const tw_partition *folds;
    tw_matrix whole; /* the Hessian of all the rows */
    tw_factor rest;  /* of that of the rows outside a fold */
    double *gradient, *theta, *work;
    double *eta; /* of the fold's rows */
} tw_downdate;

/* Of a study that has its surface, if it can have one. Close it whether this fails or not. */
tw_code tw_downdate_open(tw_downdate *downdate, tw_study *study, const tw_partition *folds);
void tw_downdate_close(const tw_downdate *downdate);

/* Leaves the fold's fitted values in the surface. `done` is false if the other rows cannot clearly tell the
 * terms apart, and must be fitted after all. */
tw_code tw_downdate_predict(const tw_downdate *downdate, int32_t fold, bool *done);

#endif
