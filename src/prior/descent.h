/* Proximal Newton's method (Lee, Sun and Saunders, 2014) on the rows' loss plus a prior's penalty, in
 * standard units. Each step minimises a quadratic model of the loss, with the penalty as it is. The gradient
 * comes from all the rows and terms. The Hessian is only of a working set of terms, and is kept from step to
 * step, and from one strength of the prior to the next, for as long as it steers well. */
#ifndef TW_PRIOR_DESCENT_H
#define TW_PRIOR_DESCENT_H

#include "fit/fitter.h"
#include "prior/subproblem.h"

typedef struct tw_descent {
    tw_rows *rows;
    tw_prior prior;
    int64_t most_iterations;
    bool complete;  /* every term is in the working set */
    bool exact;     /* no Hessian comes from float32 products */
    bool iterative; /* there is no Hessian at all */
    bool nonnegative;
    bool symmetric; /* softmax's first class has coefficients too, after all the others */
    double ridge; /* of a normal prior beside a Laplace one, like a strength; it counts as part of the loss */

    int64_t size;    /* coefficients */
    double strength; /* a coefficient's weight is this times its scale, or under a normal prior its square */
    double *weights;
    double *x, *gradient, loss;
    double *lengths; /* the square roots of the Hessian's diagonal when last evaluated; for softmax, bounds */
    double first_loss;
    double gap; /* how far the objective would fall by the model's step */
    int64_t iterations;
    int64_t unsettled;   /* solves that could not get as close as they were asked to */
    bool precise;        /* sums in twice the precision */
    tw_fitter *observed; /* whose observer sees each step, under a Laplace prior; or NULL */

    tw_subproblem model;
    int64_t *places; /* of the model's coefficients; NULL before the first Hessian */
    bool rough;      /* its Hessian is from float32 products */
    bool fresh;      /* and was measured at x */
    double credit;   /* passes that may be lost to an old Hessian before a new one would have been cheaper */

    struct tw_secants *secants; /* what stands in for it, once an iterative descent has begun */

    double *trial, *trial_gradient, *scratch, *differences;
    tw_workspace memory, model_memory;
} tw_descent;

/* Finishes a descent whose fields up to `ridge` are filled in and the rest zero, and evaluates `start`,
 * the null model. Close it whether this fails or not. */
tw_code tw_descent_open(tw_descent *descent, const double *start);
void tw_descent_close(tw_descent *descent);

void tw_descent_set_strength(tw_descent *descent, double strength);

/* Evaluates x on the rows, with its lengths. Before the first step, it leaves the terms' sums in `scratch`
 * and their squares in `trial`. */
tw_code tw_descent_evaluate(tw_descent *descent);

/* Under a Laplace prior, goes back to an earlier point, whose loss stands if the pass is stopped. */
tw_code tw_descent_jump(tw_descent *descent, const double *x, double loss);

/* Minimises to a relative gap of `aim`, or as far as it can. With `trusting`, a model that is the loss itself
 * stands in for the rows. Returns TW_STOPPED at any limit. */
tw_code tw_descent_solve(tw_descent *descent, double aim, bool trusting);

/* Finds the model's minimum, and the gap, with the Hessian at x itself. */
tw_code tw_descent_look(tw_descent *descent);

/* Minimises under a Laplace prior, from an x that was evaluated on the rows, and checks the point. Afterwards
 * `gap` is the checked gap to the least objective, or infinite if that cannot be told. */
tw_code tw_descent_finish(tw_descent *descent, double tolerance, bool *converged);

/* The same check of a point that another method has proposed, which becomes x. */
tw_code tw_descent_judge(tw_descent *descent, const double *x, double tolerance, bool *converged);

/* The loss and the penalty, and for counts the least loss that any model could have. */
double tw_descent_objective(const tw_descent *descent);

/* The rise in the penalty, term by term, so that it keeps its digits when the points are near. `from` may be
 * NULL for zeros. */
double tw_descent_penalty_rise(const tw_descent *descent, const double *from, const double *to);

/* Shows x to the observer, if there is one. */
tw_code tw_descent_show(tw_descent *descent);

/* Coefficients that are not zero, without intercepts. */
int64_t tw_descent_nonzeros(const tw_descent *descent);

/* The size of a slope, for each unit of length, that rounding may cause. Its square is such a gap. */
double tw_descent_noise(const tw_descent *descent);

static inline int64_t tw_descent_term(const tw_descent *descent, int64_t coefficient) {
    return coefficient % descent->rows->design->size;
}

static inline bool tw_descent_is_quadratic(const tw_descent *descent) {
    return descent->rows->loss == TW_LOSS_SQUARED;
}

/* Whether passes are so cheap that the last digits are worth having. */
static inline bool tw_descent_is_small(const tw_descent *descent) {
    const double cells =
        (double)descent->rows->design->all_rows * (double)(descent->size * descent->rows->outputs);
    return cells <= 4e6 && cells * (double)descent->size <= 2e9;
}

/* The descent without a Hessian (quasi_newton.c). */

/* Whether the descent is iterative, which it becomes for good if x has outgrown a working set. */
bool tw_descent_outgrows(tw_descent *descent);

/* Minimises to a relative gap of `aim`, or as far as it can. With `proving`, under a Laplace prior, that is
 * the duality gap. Otherwise it is an estimate. */
tw_code tw_descent_iterate(tw_descent *descent, double aim, bool proving);

/* Sets the gap to the duality gap at x. */
tw_code tw_descent_certify(tw_descent *descent);

/* For a linear model under a normal prior, after iterating: the rows, less the effective terms. */
tw_code tw_descent_freedom(tw_descent *descent, double *freedom);

static inline int64_t tw_descent_classes(const tw_descent *descent) {
    return descent->rows->outputs + descent->symmetric;
}

/* In the working set. */
static inline int64_t tw_descent_model_terms(const tw_descent *descent) {
    return descent->model.size / tw_descent_classes(descent);
}

/* The ridge, and the first class (smooth.c). */

/* What the rows see of x, which has `terms` coefficients for each class. It lasts until the next call. */
const double *tw_descent_theta(const tw_descent *descent, const double *x, int64_t terms);

/* Turn the rows' value and gradient at x, and their Hessian in the model, into the descent's. */
void tw_descent_complete_sums(const tw_descent *descent, const double *x, tw_request *request);
void tw_descent_complete_hessian(const tw_descent *descent);

double tw_descent_ridge_value(const tw_descent *descent, const double *x);

/* As tw_moments_solve, by an estimate of the diagonal of the descent's own Hessian. */
double tw_descent_divide_by_diagonal(const tw_descent *descent, const tw_moments *moments, double *vector);

/* For a linear model under a normal prior, where both descents have complete Hessians and are at the null
 * model (all_strengths.c): the held-out loss of the training rows' fit at each of `count` falling strengths.
 * It stops where rounding would show, and `count` becomes the number done. */
tw_code tw_descent_hold_out(tw_descent *training, const tw_descent *held_out, const double *strengths,
                            int64_t *count, double *losses);

/* The working set and its Hessian (working_set.c). */

/* The terms outside it that might leave zero if the fitted values moved by `reach`. */
int64_t tw_descent_outsiders(const tw_descent *descent, double reach);

/* Chooses a working set, of at least `least` terms, and measures its Hessian at x. */
tw_code tw_descent_measure(tw_descent *descent, int64_t least);

/* For a quadratic loss on the rows of `whole` that are not in `part`: takes the difference of their complete
 * Hessians, unless that would cancel too many digits. */
tw_code tw_descent_subtract(tw_descent *descent, const tw_descent *whole, const tw_descent *part);

#endif
