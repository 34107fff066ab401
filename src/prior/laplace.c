/* An active-set method (Osborne, Presnell and Turlach, 2000). While the members keep their signs the penalty
 * is linear, so one solve gives their minimum. A member that reaches zero on the way there leaves, and then
 * those join whose slopes exceed their weights. The Cholesky factor is updated for each. Unlike coordinate
 * descent, this is not slowed by correlated columns, and it ends at the minimum itself. */
#include "linalg/vectors.h"
#include "prior/subproblem.h"

enum {
    MOST_NEWCOMERS = 32, /* in one round */
    ROUNDS_FOR_EACH = 20 /* coefficient */
};

/* Squared pivots of columns that nearly follow from the members, and that do so to within rounding. */
static const double NEARLY_DEPENDENT = 1e-8, DEPENDENT = 1e-12;

static int64_t member_count(const tw_subproblem *problem) {
    return problem->factor.r.rows;
}

static void resize(tw_subproblem *problem, int64_t count) {
    problem->factor.r.rows = problem->factor.r.columns = count;
}

/* Writes the factor's next column. Returns its squared pivot, for a length of 1. A column that follows from
 * the members gets a tiny pivot, so the next step runs along the dependency until one of them leaves. */
static double project(tw_subproblem *problem, int64_t j) {
    const int64_t count = member_count(problem);
    const double *products = tw_cell(problem->at.hessian, 0, j);
    double *column = tw_cell(problem->factor.r, 0, count);
    for (int64_t k = 0; k < count; k++) {
        column[k] = products[problem->members[k]];
    }
    tw_blas_solve(problem->factor.r, true, column);
    const double pivot = 1 - tw_dot(count, column, column) / products[j];
    problem->lost_pivot |= !(pivot > problem->least_pivot);
    column[count] = sqrt(fmax(pivot, problem->least_pivot) * products[j]);
    return pivot;
}

static void join(tw_subproblem *problem, int64_t j, double direction) {
    problem->members[member_count(problem)] = j;
    problem->signs[j] = copysign(1, direction);
    resize(problem, member_count(problem) + 1);
}

/* The later columns move up one place, and rotations make them a triangle again. */
static void leave(tw_subproblem *problem, int64_t place) {
    const tw_matrix r = problem->factor.r;
    double *cosines = problem->work + problem->size;
    double *sines = cosines + problem->size;
    problem->guess[problem->members[place]] = problem->signs[problem->members[place]] = 0;
    for (int64_t k = place; k + 1 < r.rows; k++) {
        double *column = tw_cell(r, 0, k);
        tw_copy(k + 2, tw_cell(r, 0, k + 1), column);
        double upper = column[place];
        for (int64_t i = place; i < k; i++) {
            column[i] = cosines[i] * upper + sines[i] * column[i + 1];
            upper = cosines[i] * column[i + 1] - sines[i] * upper;
        }
        column[k] = hypot(upper, column[k + 1]);
        cosines[k] = upper / column[k];
        sines[k] = column[k + 1] / column[k];
        problem->members[k] = problem->members[k + 1];
        problem->residual[k] = problem->residual[k + 1];
    }
    resize(problem, r.rows - 1);
}

tw_code tw_laplace_restart(tw_subproblem *problem, tw_watch *watch) {
    resize(problem, 0);
    for (int64_t j = 0; j < problem->size; j++) {
        problem->guess[j] = problem->signs[j] = 0;
        const bool wanted = problem->at.x[j] != 0 || problem->weights[j] == 0;
        if (wanted && problem->lengths[j] > 0 && project(problem, j) >= DEPENDENT) {
            problem->guess[j] = problem->at.x[j];
            join(problem, j, problem->guess[j]);
        }
        if (j % 256 == 255 && tw_watch_poll(watch, 0, (double)j / (double)problem->size)) {
            return TW_STOPPED;
        }
    }
    return TW_OK;
}

/* The share of its step at which a member reaches zero. */
static double share_to_zero(const tw_subproblem *problem, int64_t j, double step) {
    const bool inward = problem->weights[j] > 0 && problem->signs[j] * step < 0;
    return inward ? fabs(problem->guess[j] / step) : INFINITY;
}

/* Moves to the members' minimum, without those who reach zero. Returns how much the objective fell. */
static double settle(tw_subproblem *problem) {
    double *step = problem->work;
    double fall = 0;
    for (int64_t k = 0; k < member_count(problem); k++) {
        const int64_t j = problem->members[k];
        problem->residual[k] = -(problem->at.gradient[j] + problem->weights[j] * problem->signs[j]);
    }
    for (double share = 0; share < 1;) {
        const int64_t count = member_count(problem);
        tw_copy(count, problem->residual, step);
        tw_factor_solve(&problem->factor, step);
        share = 1;
        for (int64_t k = 0; k < count; k++) {
            share = fmin(share, share_to_zero(problem, problem->members[k], step[k]));
        }
        fall += share * (1 - share / 2) * tw_dot(count, problem->residual, step);
        tw_scale(count, 1 - share, problem->residual);
        for (int64_t k = count - 1; k >= 0; k--) {
            if (share_to_zero(problem, problem->members[k], step[k]) <= share) {
                leave(problem, k);
            } else {
                problem->guess[problem->members[k]] += share * step[k];
            }
        }
    }
    tw_paraboloid_move(&problem->at, problem->guess);
    return fall;
}

/* Lets in the steepest of the others, and says whether there were any. One that follows from the members
 * can only come first and alone, so that of two equal columns the later stays at zero. */
static bool admit(tw_subproblem *problem) {
    const int64_t before = member_count(problem);
    double *excess = problem->work;
    for (int64_t j = 0; j < problem->size; j++) {
        excess[j] = problem->signs[j] != 0 ? 0
                                           : tw_laplace_excess(problem->at.gradient[j], problem->weights[j],
                                                               problem->lengths[j], problem->nonnegative);
    }
    for (int newcomer = 0; newcomer < MOST_NEWCOMERS; newcomer++) {
        int64_t best = 0;
        for (int64_t j = 1; j < problem->size; j++) {
            best = excess[j] > excess[best] + problem->noise ? j : best;
        }
        if (!(excess[best] > problem->noise)) {
            break;
        }
        excess[best] = 0;
        const bool dependent = project(problem, best) < NEARLY_DEPENDENT;
        if (!dependent || newcomer == 0) {
            join(problem, best, -problem->at.gradient[best]);
        }
        if (dependent && newcomer == 0) {
            break;
        }
    }
    return member_count(problem) > before;
}

tw_code tw_laplace_minimise(tw_subproblem *problem, bool timid, tw_watch *watch) {
    tw_paraboloid_move(&problem->at, problem->guess);
    settle(problem);
    /* In exact arithmetic every round gains more than this. */
    const double least_fall = problem->noise * problem->noise / 4;
    for (int64_t round = 0; round < ROUNDS_FOR_EACH * problem->size; round++) {
        if ((timid && problem->lost_pivot) || !admit(problem) || !(settle(problem) > least_fall)) {
            return TW_OK;
        }
        if (tw_watch_poll(watch, 0, (double)member_count(problem) / (double)problem->size)) {
            return TW_STOPPED;
        }
    }
    problem->lost_pivot = true; /* only rounding can make it go round in circles */
    return TW_OK;
}

double tw_laplace_least_eigenvalue(const tw_subproblem *problem) {
    for (int64_t k = 0; k < member_count(problem); k++) {
        problem->factor.norms[k] = problem->lengths[problem->members[k]];
    }
    return tw_factor_least_eigenvalue(&problem->factor, problem->work);
}
