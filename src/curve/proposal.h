/* Proposing the minimum of the rows' loss within the bounds. Priors and constraints are left to tw_minimize.
 */
#ifndef TW_CURVE_PROPOSAL_H
#define TW_CURVE_PROPOSAL_H

#include "curve/passes.h"

typedef struct tw_proposer {
    tw_posterior *posterior;
    tw_passes *passes;
    bool *linear; /* the residual is linear in these parameters together */
    int64_t nonlinear_count;
    bool watched; /* iterations count, and the observer sees them */
    bool near;    /* the start is the minimum on a sample, so steps are bold at once */

    tw_factor factor; /* the rest is for one step at a time */
    tw_matrix extra;
    double *scales, *damping, *step, *trial, *settled, *work;
} tw_proposer;

/* Where a descent ended. */
typedef struct tw_ending {
    double value; /* of the loss; infinite if it is undefined */
    bool level;   /* Newton's model promises no more */
    bool regular; /* and that model has one minimum, but for parameters that are spare everywhere */
    double noise; /* tw_passes_noise, which grows with the fit's sensitivity to its parameters */
} tw_ending;

tw_code tw_proposer_open(tw_proposer *proposer, tw_posterior *posterior, tw_passes *passes, tw_error *error);

/* The sums that a step from x needs. Near the end they are also those that the check will ask for. */
static inline const tw_sums *tw_sums_for_step(const tw_proposer *proposer, const double *x) {
    const bool slopes = proposer->passes->is_curve && !proposer->near;
    return tw_passes_at(proposer->passes, x, slopes ? TW_ROW_SLOPES : TW_ROW_CURVATURES);
}

/* Moves the linear parameters to their best values. Returns the loss there, which is
 * infinite if it is undefined. */
double tw_settle_linear(const tw_proposer *proposer, double *x);

/* The leading part of a curve's triangle, without the columns that follow from earlier ones. */
void tw_factor_jacobian(const tw_proposer *proposer, const tw_sums *at, const tw_factor *factor);

/* Levenberg and Marquardt's method on the rows in hand. */
tw_ending tw_descend(const tw_proposer *proposer, double *x, int64_t most_iterations);

/* A seeded search on the rows in hand. `given` has NaN for each parameter that is to be drawn. Leaves the
 * best end in x, and in `origin` the first point at which the loss was defined. */
tw_code tw_search(const tw_proposer *proposer, const double *given, double *x, double *origin,
                  tw_error *error);

/* Whether a descent is to be preferred to an earlier one. */
bool tw_is_better(const tw_proposer *proposer, tw_ending descent, tw_ending than);

typedef struct tw_proposal_made {
    tw_ending end;
    double *origin;   /* the start, or the search's first point */
    bool whole_start; /* it was given */
    bool rescued;     /* it led nowhere, and the search did better */
} tw_proposal_made;

/* Leaves its proposal in the posterior's x. For a method that was chosen by name, that is only a start. */
tw_code tw_propose(tw_proposer *proposer, tw_proposal_made *made, tw_error *error);

/* Has tw_minimize check and polish a regular minimum of a curve, in the variables that make J'J a multiple of
 * the identity. If it is found to be a strict minimum, that is left in the posterior, with `checked` true. */
tw_code tw_check_whitened(const tw_proposer *proposer, const double *typical, bool *checked, tw_error *error);

#endif
