#include "global/descents.h"

#include "base/random.h"
#include "expr/flat.h"
#include "linalg/vectors.h"

#include <stdlib.h>

enum {
    GUESS_ITERATIONS = 300,
    DESCENT_WORK = 30000,
    EVALUATION_WORK = 2000, /* with the solver's share, */
    ENTRY_WORK = 60,        /* and this for each entry of its matrices */
    TURN_WORK = 10
};

static const double SAME_POINT = 1e-4, SAME_VALUE = 1e-9;
static const double WIDEST_DRAW =
    1e4; /* of an unknown's start, or of 1: wider bounds say nothing of its size */

bool tw_descents_open(tw_descents *descents, const tw_problem *problem, const tw_minimize_options *options,
                      tw_watch *watch) {
    const tw_evaluator *evaluator = tw_evaluator_of(problem);
    int64_t turns = evaluator->written_count;
    for (int64_t k = 0; k < evaluator->model->loop_count; k++) {
        turns += evaluator->model->domains[evaluator->model->loops[k].domain].count;
    }
    const int64_t entries = problem->size + problem->jacobian_pattern.count + problem->hessian_pattern.count;
    *descents =
        (tw_descents){problem, *options, watch,
                      (double)(EVALUATION_WORK + ENTRY_WORK * entries + TURN_WORK * turns), .work = 0};
    descents->minima =
        malloc(TW_MOST_MINIMA * (sizeof *descents->minima + (size_t)problem->size * sizeof(double)));
    for (int k = 0; k < TW_MOST_MINIMA && descents->minima; k++) {
        descents->minima[k].x = (double *)(descents->minima + TW_MOST_MINIMA) + k * problem->size;
    }
    return descents->minima != NULL;
}

void tw_descents_close(tw_descents *descents) {
    tw_minimize_result_free(&descents->best);
    tw_minimize_result_free(&descents->latest);
    free(descents->minima);
}

double tw_merit_of(const tw_descents *descents, const tw_minimize_result *result) {
    const bool feasible = result->status == TW_CONVERGED || result->status == TW_NO_MINIMUM ||
                          descents->problem->constraint_count == 0 || result->violation == 0;
    if (!result->x || !feasible || isnan(result->objective)) {
        return INFINITY;
    }
    return descents->problem->maximize ? -result->objective : result->objective;
}

/* A point that passed the check is worth a little of the objective. */
static bool is_better(const tw_descents *self, const tw_minimize_result *one,
                      const tw_minimize_result *other) {
    const double own = tw_merit_of(self, one), rival = tw_merit_of(self, other);
    if (!other->x || isinf(own) || isinf(rival)) {
        return !other->x || own < rival ||
               (own == rival && one->violation < other->violation && !other->conflict_is_global);
    }
    const int lead = (one->status <= TW_NO_MINIMUM) - (other->status <= TW_NO_MINIMUM);
    return own <
           rival + (lead ? lead * TW_GLOBAL_GAP / 20 * fmax(1, fabs(rival)) : -SAME_VALUE * fabs(rival));
}

/* Points that the curvature cannot pin down, as along a valley's floor, are told apart by their values alone.
 */
static bool is_same_minimum(int64_t size, const tw_local_minimum *known, const tw_minimize_result *found) {
    const bool same_value =
        fabs(known->objective - found->objective) <= SAME_VALUE * fmax(1, fabs(found->objective));
    return tw_distance(size, known->x, found->x) <= SAME_POINT * fmax(tw_norm(size, found->x), same_value) ||
           (found->point != TW_POINT_MINIMUM && same_value);
}

static void list_minimum(tw_descents *self, const tw_minimize_result *found) {
    const int64_t size = self->problem->size;
    const double sign = self->problem->maximize ? -1 : 1;
    int64_t place = 0;
    for (int64_t k = 0; k < self->minimum_count; k++) {
        if (is_same_minimum(size, &self->minima[k], found)) {
            self->minima[k].hits++;
            return;
        }
        place += sign * self->minima[k].objective <= sign * found->objective;
    }
    if (place < TW_MOST_MINIMA) {
        self->minimum_count = tw_min(self->minimum_count + 1, TW_MOST_MINIMA);
        double *x = (double *)self->minima[self->minimum_count - 1].x;
        memmove(self->minima + place + 1, self->minima + place,
                (size_t)(self->minimum_count - 1 - place) * sizeof *self->minima);
        tw_copy(size, found->x, x);
        self->minima[place] = (tw_local_minimum){found->objective, x, 1};
    }
}

/* Into self->latest. */
static tw_code run_solver(tw_descents *self, const double *x, tw_start_kind kind) {
    tw_problem problem = *self->problem;
    tw_minimize_options options = self->options;
    const tw_minimize_result nearby = {.x = x};
    if (kind != TW_START_OWN) {
        options.warm_start = kind == TW_START_ANSWER ? &nearby : NULL;
        problem.start = kind == TW_START_ANSWER ? problem.start : x;
    }
    if (kind == TW_START_GUESS && options.max_iterations == 0) {
        options.max_iterations = GUESS_ITERATIONS;
    }
    if (self->watch->deadline > 0) {
        options.max_seconds = tw_watch_seconds_left(self->watch);
    }
    tw_minimize_result earlier = self->latest; /* x may be its point */
    const tw_code code =
        tw_minimize(&problem, &options, &self->latest, kind == TW_START_OWN ? &self->error : NULL);
    tw_minimize_result_free(&earlier);
    self->iterations += self->latest.iterations;
    self->evaluations += self->latest.evaluations;
    self->work += DESCENT_WORK + self->evaluation_work *
                                     (double)(code == TW_OK ? self->latest.evaluations : GUESS_ITERATIONS);
    return code;
}

const tw_minimize_result *tw_descend_from(tw_descents *descents, const double *x, tw_start_kind kind) {
    tw_minimize_result *result = &descents->latest;
    descents->count++;
    if (run_solver(descents, x, kind) != TW_OK) {
        return NULL;
    }
    if (result->status == TW_CONVERGED) {
        list_minimum(descents, result);
    }
    if (is_better(descents, result, &descents->best)) {
        const tw_minimize_result beaten = descents->best;
        descents->best = *result;
        *result = beaten;
        result = &descents->best;
    }
    return tw_merit_of(descents, result) < INFINITY ? result : NULL;
}

/* Evenly within the bounds. Without them, within 1, 10 or 100 times the start's size of the start. */
void tw_draw_start(tw_descents *descents, double *x) {
    static const double spreads[] = {1, 10, 3, 100};
    const tw_problem *problem = descents->problem;
    const int64_t number = descents->drawn++;
    for (int64_t j = 0; j < problem->size; j++) {
        const double start = problem->start[j], size = fmax(1, fabs(start)),
                     reach = spreads[number % 4] * size;
        const double share = tw_random_signed(descents->options.seed, (uint64_t)(number * problem->size + j));
        tw_interval range = {problem->lower[j], problem->upper[j]};
        if (!(range.high - range.low <= WIDEST_DRAW * size)) {
            range = tw_intersect(range, (tw_interval){start - reach, start + reach});
        }
        x[j] = tw_nearest(range, tw_middle(range) + share * (range.high / 2 - range.low / 2));
    }
}
