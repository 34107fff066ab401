/* What the curvature at the posterior's mode says of the parameters, and the parts of a result that follow.
 */
#ifndef TW_CURVE_UNCERTAINTY_H
#define TW_CURVE_UNCERTAINTY_H

#include "curve/posterior.h"

/* The parameters that the rows, and not the prior, determine: the trace of inverse(H) H_rows at the mode. */
tw_code tw_count_effective(tw_posterior *posterior, const tw_loss_at *loss, double *count, tw_error *error);

/* Fills in the status, the terms, the objective, the gap, residual_df and noise_sd under a prior. Unless
 * std_errors_note says why not, `covariance` is the inverse of the information, within the active limits.
 *
 * The information is the Hessian of the negative log-posterior, or R'R if `root` is not NULL. */
tw_code tw_posterior_report(tw_posterior *posterior, const tw_loss_at *loss, const tw_matrix *root,
                            tw_fit_result *result, tw_error *error);

/* From the covariance, for the terms that have one. */
void tw_fill_std_errors(tw_fit_result *result);

#endif
