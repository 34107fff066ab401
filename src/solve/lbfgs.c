#include "solve/lbfgs.h"

#include "base/memory.h"
#include "linalg/vectors.h"
#include "solve/smooth_search.h"

#include <math.h>
#include <stdlib.h>

/* A step s, the change y in the gradient over it, and P y for the preconditioner P. Keeping the last means
 * that P is applied only once an iteration. */
typedef struct pair {
    double *step, *change, *steered_change;
    double curvature; /* s . y */
    double share;     /* the first loop's coefficient */
} pair;

struct tw_lbfgs {
    int64_t size;
    int memory, count, newest;
    double scale; /* of the preconditioner, from the newest pair */
    double *storage;
    double *steered; /* P times the gradient */
    double *direction, *remainder;
    tw_point next;
    pair pairs[];
};

tw_lbfgs *tw_lbfgs_create(int64_t size, int memory) {
    tw_lbfgs *solver = calloc(1, sizeof *solver + (size_t)memory * sizeof(pair));
    double *storage = tw_allocate((5 + 3 * (int64_t)memory) * size, sizeof(double));
    if (!solver || !storage) {
        free(solver);
        free(storage);
        return NULL;
    }
    solver->size = size;
    solver->memory = memory;
    solver->storage = solver->steered = storage;
    solver->direction = storage + size;
    solver->remainder = storage + 2 * size;
    solver->next = (tw_point){.x = storage + 3 * size, .gradient = storage + 4 * size};
    for (int k = 0; k < memory; k++) {
        double *own = storage + (5 + 3 * (int64_t)k) * size;
        solver->pairs[k] = (pair){.step = own, .change = own + size, .steered_change = own + 2 * size};
    }
    tw_lbfgs_forget(solver);
    return solver;
}

void tw_lbfgs_free(tw_lbfgs *solver) {
    if (solver) {
        free(solver->storage);
        free(solver);
    }
}

void tw_lbfgs_forget(tw_lbfgs *solver) {
    solver->count = 0;
    solver->scale = 1;
}

static pair *pair_of_age(tw_lbfgs *solver, int age) {
    return &solver->pairs[(solver->newest + solver->memory - age) % solver->memory];
}

static void steer(tw_lbfgs *solver, const tw_smooth *problem, const double *gradient) {
    tw_copy(solver->size, gradient, solver->steered);
    if (problem->precondition) {
        problem->precondition(problem->context, solver->steered);
    }
}

/* The two-loop recursion. */
static void find_direction(tw_lbfgs *solver, const double *gradient) {
    const int64_t size = solver->size;
    tw_copy(size, gradient, solver->remainder);
    tw_copy(size, solver->steered, solver->direction);
    for (int age = 0; age < solver->count; age++) {
        pair *old = pair_of_age(solver, age);
        old->share = tw_dot(size, old->step, solver->remainder) / old->curvature;
        tw_add_multiple(size, -old->share, old->change, solver->remainder);
        tw_add_multiple(size, -old->share, old->steered_change, solver->direction);
    }
    tw_scale(size, solver->scale, solver->direction);
    for (int age = solver->count - 1; age >= 0; age--) {
        const pair *old = pair_of_age(solver, age);
        const double back = tw_dot(size, old->change, solver->direction) / old->curvature;
        tw_add_multiple(size, old->share - back, old->step, solver->direction);
    }
    tw_scale(size, -1, solver->direction);
}

/* Moves the point to solver->next, and remembers the step. */
static void advance(tw_lbfgs *solver, const tw_smooth *problem, double step, tw_point *point) {
    const int64_t size = solver->size;
    solver->newest = (solver->newest + 1) % solver->memory;
    pair *new = pair_of_age(solver, 0);
    for (int64_t i = 0; i < size; i++) {
        new->step[i] = step * solver->direction[i];
        new->change[i] = solver->next.gradient[i] - point->gradient[i];
        new->steered_change[i] = -solver->steered[i];
    }
    tw_copy(size, solver->next.x, point->x);
    tw_copy(size, solver->next.gradient, point->gradient);
    point->value = solver->next.value;
    steer(solver, problem, point->gradient);
    tw_add_multiple(size, 1, solver->steered, new->steered_change);

    new->curvature = tw_dot(size, new->step, new->change);
    solver->scale = new->curvature / tw_dot(size, new->change, new->steered_change);
    solver->count += solver->count < solver->memory;
    if (!(new->curvature > 0 && solver->scale > 0 && isfinite(solver->scale))) {
        tw_lbfgs_forget(solver);
    }
}

tw_proposal tw_lbfgs_run(tw_lbfgs *solver, const tw_smooth *problem, const tw_goal *goal, tw_point *point,
                         int64_t *iterations) {
    tw_smooth_line line = {.origin = point, .direction = solver->direction};
    double earlier_gap = 0;
    steer(solver, problem, point->gradient);
    for (int64_t done = 0; done < goal->most_iterations; done++) {
        find_direction(solver, point->gradient);
        const double slope = tw_dot(solver->size, point->gradient, solver->direction);
        if (!(slope < 0)) {
            tw_lbfgs_forget(solver);
            return TW_PROPOSAL_STUCK;
        }
        /* The caller will evaluate the proposal anyway. So if, at the rate of the last step, one more
         * reaches the goal, that step is taken unseen. */
        const double gap = fmax(-slope, tw_dot(solver->size, point->gradient, solver->steered)) / 2;
        const double allowed = goal->relative_gap * fabs(point->value) + goal->absolute_gap;
        if (done > 0 && gap * fmin(1, gap / earlier_gap) <= allowed) {
            tw_add_multiple(solver->size, 1, solver->direction, point->x);
            ++*iterations;
            return TW_PROPOSAL_CLOSE;
        }
        earlier_gap = gap;

        line.step = solver->count > 0 ? 1 : goal->first_step;
        const tw_smooth_search search = tw_search_smooth(problem, &line, &solver->next);
        if (search != TW_SMOOTH_FOUND) {
            tw_lbfgs_forget(solver);
            return search == TW_SMOOTH_STOPPED ? TW_PROPOSAL_STOPPED : TW_PROPOSAL_STUCK;
        }
        advance(solver, problem, line.step, point);
        ++*iterations;
    }
    return TW_PROPOSAL_UNFINISHED;
}
