/* A descent that keeps no Hessian, for more coefficients in play than a matrix should hold.
 *
 * It is L-BFGS on the coefficients that are free to move, with the terms' variances as its first guess at the
 * Hessian. Under a Laplace prior it follows the shortest subgradient, and a coefficient that would change its
 * sign stops at zero (Andrew and Gao, 2007). The history is of the loss alone, so it serves every strength.
 */
#include "base/error.h"
#include "fit/conjugate.h"
#include "fit/training.h"
#include "linalg/vectors.h"
#include "prior/descent.h"

#include <float.h>

enum {
    MEMORY = 10, /* steps */
    STEPS_FOR_MOMENTS = 8,
    MOST_HALVINGS = 60,
    MOST_IDLE_STEPS = 100,

    /* Sparse rows with more coefficients than the first give up the Hessian once more than the second are in
     * play. */
    MOST_FOR_ANY_MODEL = 2048,
    MOST_IN_MODEL = 512
};

static const double SUFFICIENT_FALL = 1e-4;
static const double ROUNDING = 64 * DBL_EPSILON; /* of a sum over the rows */

typedef struct tw_secants {
    tw_objective objective; /* for its precisions, which a Laplace prior leaves at 0 */
    tw_moments moments;
    bool *held;
    bool *outbid; /* for each term: a multiple of it does the same for no more of a Laplace prior's penalty */
    int64_t *movers, mover_count; /* the coefficients that are not held */
    double *slopes;               /* the shortest subgradient */
    double *direction;
    tw_vectors steps, changes; /* of x and of the loss's gradient, as a ring */
    int64_t learnt;            /* pairs so far */
} secants;

static tw_request with_moments(const tw_descent *descent, tw_request request) {
    request.flat = descent->rows->outputs > 1;
    request.sums = descent->secants->moments.sums;
    request.squares = descent->secants->moments.squares;
    request.total = &descent->secants->moments.total;
    return request;
}

static tw_code evaluate(const tw_descent *descent, const double *x, tw_request *request) {
    request->theta = tw_descent_theta(descent, x, descent->rows->design->size);
    TW_TRY(tw_rows_evaluate(descent->rows, request));
    tw_descent_complete_sums(descent, x, request);
    return TW_OK;
}

static tw_code open_secants(tw_descent *descent) {
    tw_workspace *memory = &descent->memory;
    const int64_t size = descent->size, terms = descent->rows->design->size;
    secants *own = tw_take_items(memory, 1, sizeof *own);
    if (!own) {
        return tw_out_of_memory(descent->rows->error);
    }
    *own = (secants){.objective = {.rows = descent->rows, .size = size, .precisions = tw_take(memory, size)}};
    own->held = tw_take_items(memory, size, sizeof *own->held);
    own->moments = (tw_moments){.objective = &own->objective, .collinear = own->held};
    own->moments.sums = tw_take(memory, terms);
    own->moments.squares = tw_take(memory, terms);
    own->outbid = tw_take_items(memory, terms, sizeof *own->outbid);
    own->movers = tw_take_items(memory, size, sizeof *own->movers);
    own->slopes = tw_take(memory, size);
    own->direction = tw_take(memory, size);
    own->steps = (tw_vectors){tw_take(memory, MEMORY * size), MEMORY, size};
    own->changes = (tw_vectors){tw_take(memory, MEMORY * size), MEMORY, size};
    if (memory->failed) {
        return tw_out_of_memory(descent->rows->error);
    }
    tw_zero(size, own->objective.precisions);
    memset(own->outbid, 0, (size_t)terms * sizeof *own->outbid);
    descent->secants = own;
    const bool lasso = descent->prior == TW_PRIOR_LAPLACE && descent->ridge == 0;
    TW_TRY(lasso ? tw_rank_mark_multiples(descent->rows, 0, true, own->outbid) : TW_OK);
    tw_request request = with_moments(descent, (tw_request){.gradient = descent->gradient});
    TW_TRY(evaluate(descent, descent->x, &request));
    descent->loss = request.value;
    return TW_OK;
}

static void find_movers(const tw_descent *descent) {
    secants *own = descent->secants;
    const bool laplace = descent->prior == TW_PRIOR_LAPLACE;
    own->mover_count = 0;
    for (int64_t k = 0; k < descent->size; k++) {
        own->objective.precisions[k] = laplace ? 0 : descent->weights[k];
        own->slopes[k] =
            laplace ? tw_shortest_subgradient(descent->gradient[k], descent->weights[k], descent->x[k])
                    : descent->gradient[k] + descent->weights[k] * descent->x[k];
        own->slopes[k] = descent->x[k] == 0 && own->outbid[tw_descent_term(descent, k)] ? 0 : own->slopes[k];
        own->held[k] = own->slopes[k] == 0 && descent->x[k] == 0 && descent->weights[k] > 0;
    }
    for (int64_t k = 0; k < descent->size; k += descent->rows->design->size) {
        own->held[k] = !descent->rows->design->intercept;
    }
    for (int64_t k = 0; k < descent->size; k++) {
        own->movers[own->mover_count] = k;
        own->mover_count += !own->held[k];
    }
}

/* A remembered step, and the change that it made to the gradient of the loss and of a normal prior. */
typedef struct pair {
    const double *step, *change;
    double curvature, share;
} pair;

static double change_of(const secants *own, const pair *each, int64_t k) {
    return each->change[k] + own->objective.precisions[k] * each->step[k];
}

/* The first of L-BFGS's two loops, for one pair. False if the movers show no curvature along it. */
static bool unwind(const secants *own, pair *each) {
    double along = 0;
    for (const int64_t *k = own->movers; k < own->movers + own->mover_count; k++) {
        each->curvature += each->step[*k] * change_of(own, each, *k);
        along += each->step[*k] * own->direction[*k];
    }
    each->share = along / each->curvature;
    for (int64_t m = 0; each->curvature > 0 && m < own->mover_count; m++) {
        own->direction[own->movers[m]] -= each->share * change_of(own, each, own->movers[m]);
    }
    return each->curvature > 0;
}

static void wind(const secants *own, const pair *each, double scale) {
    double along = 0;
    for (const int64_t *k = own->movers; k < own->movers + own->mover_count; k++) {
        own->direction[*k] *= scale;
        along += change_of(own, each, *k) * own->direction[*k];
    }
    for (const int64_t *k = own->movers; k < own->movers + own->mover_count; k++) {
        own->direction[*k] += (each->share - along / each->curvature) * each->step[*k];
    }
}

/* Multiplies by the inverse of the first guess at the Hessian, and returns the vector's product with the
 * result. */
static double precondition(const tw_descent *descent, double *vector) {
    const secants *own = descent->secants;
    return descent->symmetric || descent->ridge > 0
               ? tw_descent_divide_by_diagonal(descent, &own->moments, vector)
               : tw_moments_solve(&own->moments, vector);
}

/* Sets the direction, which is to be subtracted, and returns the objective's fall along it to first order. */
static double aim_step(const tw_descent *descent) {
    const secants *own = descent->secants;
    pair pairs[MEMORY];
    int count = 0;
    tw_copy(descent->size, own->slopes, own->direction);
    for (int64_t age = 1; age <= MEMORY && age <= own->learnt; age++) {
        const int64_t place = (own->learnt - age) % MEMORY;
        pairs[count] = (pair){.step = tw_member(own->steps, place), .change = tw_member(own->changes, place)};
        count += unwind(own, &pairs[count]);
    }
    precondition(descent, own->direction);
    for (int64_t k = 0; count > 0 && k < descent->size; k++) {
        descent->scratch[k] = own->held[k] ? 0 : change_of(own, &pairs[0], k);
    }
    const double scale = count > 0 ? pairs[0].curvature / precondition(descent, descent->scratch) : 1;
    for (int k = count - 1; k >= 0; k--) {
        wind(own, &pairs[k], k == count - 1 ? scale : 1);
    }
    for (int64_t k = 0; descent->prior == TW_PRIOR_LAPLACE && k < descent->size; k++) {
        const bool uphill =
            descent->x[k] == 0 && descent->weights[k] > 0 && own->direction[k] * own->slopes[k] < 0;
        own->direction[k] = uphill ? 0 : own->direction[k];
    }
    return tw_dot(descent->size, own->slopes, own->direction);
}

/* Sets the trial point, and leaves the step to it in `scratch`. */
static void place_trial(const tw_descent *descent, double length) {
    for (int64_t k = 0; k < descent->size; k++) {
        const double x = descent->x[k], moved = x - length * descent->secants->direction[k];
        const bool crosses = descent->prior == TW_PRIOR_LAPLACE && descent->weights[k] > 0 && moved * x < 0;
        descent->trial[k] = crosses ? 0 : moved;
        descent->scratch[k] = descent->trial[k] - x;
    }
}

/* Where rounding hides the difference of two losses, the trapezoid rule on their slopes gives it. */
static double fall_to_trial(const tw_descent *descent, double loss) {
    const double by_slopes = (tw_dot(descent->size, descent->gradient, descent->scratch) +
                              tw_dot(descent->size, descent->trial_gradient, descent->scratch)) /
                             2;
    const double rise =
        fabs(loss - descent->loss) <= 1e3 * ROUNDING * descent->loss ? by_slopes : loss - descent->loss;
    return -rise - tw_descent_penalty_rise(descent, descent->x, descent->trial);
}

static void learn(tw_descent *descent, double loss) {
    secants *own = descent->secants;
    const int64_t place = own->learnt++ % MEMORY;
    tw_copy(descent->size, descent->scratch, tw_member(own->steps, place));
    tw_subtract(descent->size, descent->trial_gradient, descent->gradient, tw_member(own->changes, place));
    tw_copy(descent->size, descent->trial, descent->x);
    tw_copy(descent->size, descent->trial_gradient, descent->gradient);
    descent->loss = loss;
}

/* `fall` is 0 if no step lowers the objective. */
static tw_code take_step(tw_descent *descent, double *fall) {
    const bool drifting = descent->rows->outputs == 1 && !tw_descent_is_quadratic(descent);
    tw_request request = {.gradient = descent->trial_gradient};
    if (drifting && descent->iterations % STEPS_FOR_MOMENTS == 0) {
        request = with_moments(descent, request);
    }
    for (int halvings = 0; halvings < MOST_HALVINGS; halvings++) {
        place_trial(descent, ldexp(1, -halvings));
        const double promised = -tw_dot(descent->size, descent->secants->slopes, descent->scratch);
        if (!(promised > 0)) {
            continue;
        }
        TW_TRY(evaluate(descent, descent->trial, &request));
        *fall = fall_to_trial(descent, request.value);
        if (*fall >= SUFFICIENT_FALL * promised) {
            learn(descent, request.value);
            return TW_OK;
        }
    }
    *fall = 0;
    return TW_OK;
}

/* The duality gap under a Laplace prior. The loss L is convex and never negative, so for t from 0 to 1 it is
 * at least t (L + g'(y - x)) at any y. If no t |g[k]| exceeds its weight, the penalty outweighs t g'y, and
 * the objective is nowhere below t (L - g'x). An intercept has no weight: it is taken to be within its own
 * size, or 1, of its place. */
static double duality_gap(const tw_descent *descent) {
    const secants *own = descent->secants;
    const double residual = ROUNDING * sqrt(2 * descent->loss);
    double share = 1, pull = 0, intercepts = 0;
    for (int64_t k = 0; k < descent->size; k++) {
        const double slope = fabs(descent->gradient[k]), weight = descent->weights[k];
        if (weight == 0) {
            intercepts += slope * fmax(1, fabs(descent->x[k]));
        } else if (slope > weight) {
            const double rounding = residual * sqrt(own->moments.squares[tw_descent_term(descent, k)]);
            share = fmin(share, (weight + rounding) / slope);
        }
        pull += weight == 0 ? 0 : descent->gradient[k] * descent->x[k];
    }
    const double penalty = tw_descent_penalty_rise(descent, NULL, descent->x);
    return fmax(0, (1 - share) * descent->loss + penalty + share * pull) + intercepts;
}

tw_code tw_descent_certify(tw_descent *descent) {
    TW_TRY(descent->secants ? TW_OK : open_secants(descent));
    descent->gap = duality_gap(descent);
    return TW_OK;
}

bool tw_descent_outgrows(tw_descent *descent) {
    const tw_rows *rows = descent->rows;
    if (!descent->iterative && descent->prior == TW_PRIOR_LAPLACE && !descent->nonnegative &&
        descent->size > MOST_FOR_ANY_MODEL) {
        descent->iterative = (tw_descent_nonzeros(descent) + 32) * rows->outputs > MOST_IN_MODEL &&
                             tw_rows_are_sparse(rows->design);
    }
    descent->complete &= !descent->iterative;
    return descent->iterative;
}

tw_code tw_descent_iterate(tw_descent *descent, double aim, bool proving) {
    TW_TRY(descent->secants ? TW_OK : open_secants(descent));
    double least_gap = INFINITY;
    for (int idle_steps = 0; idle_steps < MOST_IDLE_STEPS;) {
        TW_TRY(tw_descent_show(descent));
        find_movers(descent);
        const double slope = aim_step(descent);
        descent->gap = proving ? duality_gap(descent) : fabs(slope) / 2;
        if (descent->gap <= aim * tw_descent_objective(descent)) {
            return TW_OK;
        }
        if (descent->iterations == descent->most_iterations) {
            return TW_STOPPED;
        }
        descent->iterations++;
        double fall = 0;
        TW_TRY(take_step(descent, &fall));
        if (fall == 0 && descent->secants->learnt == 0) {
            break;
        }
        descent->secants->learnt = fall == 0 ? 0 : descent->secants->learnt;
        idle_steps = fall > ROUNDING * descent->loss || descent->gap < 0.9 * least_gap ? 0 : idle_steps + 1;
        least_gap = idle_steps == 0 ? descent->gap : least_gap;
    }
    descent->unsettled += !proving;
    return TW_OK;
}

tw_code tw_descent_freedom(tw_descent *descent, double *freedom) {
    find_movers(descent);
    return tw_conjugate_freedom(&(tw_hessian){&descent->secants->moments, {.theta = descent->x}}, 0, freedom);
}
