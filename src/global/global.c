/* The plan of a global search: a descent from the start, a proof for each part, and failing that more
 * descents from random starts. */
#include "global/search.h"

#include "base/error.h"
#include "base/sentence.h"
#include "base/threads.h"
#include "linalg/vectors.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <thalweg/analyze.h>

enum {
    MOST_SWEEPS = 3,
    MOST_STARTS = 200
};

/* In the nanoseconds of tw_examiner. */
static const double PROOF_WORK = 2e10, CONVEX_WORK = 3e8, STARTS_WORK = 3e9;

static double best_merit(const tw_global_search *self) {
    return tw_merit_of(&self->descents, &self->descents.best);
}

static bool is_closed(const tw_global_search *self, double bound) {
    const double merit = best_merit(self);
    return merit < INFINITY && merit - bound <= TW_GLOBAL_GAP * fmax(1, fabs(merit));
}

/* Returns the sum of the parts' bounds. */
static double sweep_parts(tw_global_search *self, const tw_partition *partition) {
    const tw_minimize_result *best = &self->descents.best;
    self->has_point = best_merit(self) < INFINITY;
    self->value = self->has_point ? best_merit(self) : 0;
    self->ending = TW_ENDED_CLOSED;
    tw_copy(self->problem->size, best->x ? best->x : self->problem->start, self->x);
    const int64_t taken = self->memory.taken;
    double bound = 0;
    for (int32_t number = 0; number < partition->count && bound < INFINITY; number++) {
        tw_part part = {0};
        double own = -INFINITY;
        if (number > 0 && tw_watch_poll(&self->watch, 0, (double)number / partition->count)) {
            self->ending = TW_ENDED_LIMIT;
            return -INFINITY;
        }
        if (tw_part_make(partition, number, &self->memory, &part)) {
            part.convex = self->convex;
            own = tw_branch_and_bound(self, &part);
        } else {
            self->ending = (tw_ending)tw_max(self->ending, TW_ENDED_TOO_LARGE);
        }
        bound = own == INFINITY ? own : tw_add_down(bound, own);
        tw_flat_free(part.flat);
        self->memory.taken = taken;
    }
    return bound;
}

/* The parts' best points make one point, which the local solver must check. */
static void settle(tw_global_search *self, const tw_flat *whole, double *values) {
    tw_flat_evaluate(whole, self->x, TW_VALUES, values);
    const double value = values[whole->functions[0].value], merit = best_merit(self);
    if (merit == INFINITY || self->descents.best.status == TW_LIMIT ||
        value < merit - tw_tolerance_at(merit) / 20) {
        tw_descend_from(&self->descents, self->x, TW_START_ANSWER);
    }
}

/* Each part's share of the gap follows the whole objective. If that falls towards 0, they must try again. */
static double prove(tw_global_search *self) {
    tw_flat *whole = tw_flatten(self->problem, (tw_flat_options){.negate = self->problem->maximize});
    double *values = whole ? tw_take(&self->memory, whole->graph.count) : NULL, bound = -INFINITY;
    tw_partition partition = {0};
    const bool ready = values && tw_partition_make(&partition, whole, &self->memory);
    self->ending = ready ? TW_ENDED_CLOSED : TW_ENDED_TOO_LARGE;
    self->part_count = partition.count;
    for (int sweep = 0; sweep < MOST_SWEEPS && self->ending == TW_ENDED_CLOSED && !is_closed(self, bound);
         sweep++) {
        const double earlier = best_merit(self);
        bound = fmax(bound, sweep_parts(self, &partition));
        if (bound == INFINITY) {
            break;
        }
        settle(self, whole, values);
        if (!(best_merit(self) < earlier)) {
            break;
        }
    }
    tw_flat_free(whole);
    return bound;
}

static void try_random_starts(tw_global_search *self) {
    tw_descents *descents = &self->descents;
    const double before = descents->work;
    snprintf(self->watch.stage, sizeof self->watch.stage, "Trying other starts");
    double share = 0;
    while (share < 1 && !tw_watch_poll(&self->watch, 0, share)) {
        tw_draw_start(descents, self->start);
        tw_descend_from(descents, self->start, TW_START_GUESS);
        share = fmax((descents->work - before) / STARTS_WORK, (double)descents->drawn / MOST_STARTS);
    }
    if (descents->best.status == TW_LIMIT && !self->watch.stopped) {
        tw_copy(self->problem->size, descents->best.x, self->start);
        tw_descend_from(descents, self->start, TW_START_ANSWER);
    }
    self->ending = self->watch.stopped ? TW_ENDED_LIMIT : self->ending;
}

/* The proof is of all the limits together, whichever of them a descent blamed. */
static void declare_infeasible(const tw_global_search *self, tw_minimize_result *best) {
    const tw_problem *problem = self->problem;
    if (best->conflict_is_global) {
        return;
    }
    tw_limit *bounds = (tw_limit *)best->bounds, *constraints = (tw_limit *)best->constraints; /* ours */
    for (int64_t j = 0; j < problem->size && bounds; j++) {
        bounds[j].multiplier = 0;
        bounds[j].in_conflict = isfinite(problem->lower[j]) || isfinite(problem->upper[j]);
    }
    for (int64_t i = 0; i < problem->constraint_count; i++) {
        constraints[i].multiplier = 0;
        constraints[i].in_conflict = true;
    }
    best->status = TW_INFEASIBLE;
    best->point = TW_POINT_UNCHECKED;
    best->conflict_is_global = true;
    snprintf(best->reason, sizeof best->reason,
             "no point anywhere meets all the constraints and bounds, as interval arithmetic proves; loosen "
             "one of them");
}

static void explain_gap(const tw_global_search *self, tw_global_result *result) {
    static const char *const causes[] = {
        [TW_ENDED_CLOSED] = "the best point that the proof found did not pass the check",
        [TW_ENDED_STUCK] = "rounding, a pole or a jump keeps the bound from rising",
        [TW_ENDED_UNBOUNDED] = "nothing confines some of the unknowns; give them bounds",
        [TW_ENDED_TOO_LARGE] = "the problem is too large for a proof",
        [TW_ENDED_TIRED] =
            "the proof seemed to need too long; a time limit lets it go on, and narrower bounds help",
        [TW_ENDED_MEMORY] = "the proof ran out of memory; narrower bounds help",
        [TW_ENDED_LIMIT] = "the search was stopped"};
    tw_minimize_result *best = &result->best;
    TW_SAY(best, ". It is the best of %" PRId64 " descent%s, and not proven global: %s", result->descents,
           result->descents == 1 ? "" : "s", causes[self->ending]);
    if (isfinite(result->bound)) {
        TW_SAY(best, ". No feasible point is %s %.10g", self->problem->maximize ? "above" : "below",
               result->bound);
    }
    if (self->ending >= TW_ENDED_MEMORY && best->status != TW_NO_MINIMUM) {
        best->status = tw_watch_status(&self->watch, false);
    }
}

static void fill_result(tw_global_search *self, double bound, tw_global_result *result) {
    tw_descents *descents = &self->descents;
    const bool closed = is_closed(self, bound),
               infeasible = bound == INFINITY && best_merit(self) == INFINITY;
    bound = fmin(bound, best_merit(self));
    *result = (tw_global_result){.best = descents->best,
                                 .checked = !infeasible && descents->best.status == TW_CONVERGED,
                                 .proven = descents->best.status == TW_CONVERGED && (closed || self->convex),
                                 .bound = (self->problem->maximize ? -bound : bound) + 0,
                                 .boxes = self->boxes,
                                 .descents = descents->count,
                                 .minima = descents->minima,
                                 .minimum_count = descents->minimum_count};
    result->best.iterations = descents->iterations;
    result->best.evaluations = descents->evaluations;
    descents->best = (tw_minimize_result){0};
    descents->minima = NULL;
    if (infeasible) {
        declare_infeasible(self, &result->best);
    } else if (result->proven) {
        TW_SAY(&result->best, ". It is global: %s",
               closed ? "interval arithmetic rules out any point that is better by a millionth"
                      : "the problem is convex");
    } else if (!result->best.conflict_is_global && result->best.status != TW_NO_MINIMUM) {
        explain_gap(self, result);
    }
}

static tw_code search(tw_global_search *self, const tw_formula *formula, tw_global_result *result,
                      tw_error *error) {
    tw_descents *descents = &self->descents;
    const tw_minimize_result *best = &descents->best;
    tw_descend_from(descents, NULL, TW_START_OWN);
    self->convex = best->x && best->status == TW_CONVERGED && tw_formula_is_convex(formula);
    const bool limited = self->options.max_boxes > 0 || self->watch.deadline > 0;
    self->most_work = limited ? INFINITY : PROOF_WORK;
    self->most_work = self->convex ? CONVEX_WORK : self->most_work;
    const double bound = prove(self);
    if (!self->convex && bound < INFINITY && !is_closed(self, bound) && !best->conflict_is_global &&
        self->ending < TW_ENDED_LIMIT) {
        try_random_starts(self);
    }
    if (!best->x) {
        return TW_FAIL(error, descents->error.code, "%s", descents->error.message);
    }
    fill_result(self, bound, result);
    return TW_OK;
}

tw_code tw_minimize_globally(const tw_formula *formula, const tw_global_options *options,
                             tw_global_result *result, tw_error *error) {
    const double began = tw_seconds();
    *result = (tw_global_result){0};
    tw_global_search self = {.problem = tw_formula_problem(formula)};
    self.options = options ? *options : self.options;
    const tw_minimize_options *shared = &self.options.minimize;
    if (shared->method != TW_METHOD_AUTO || shared->skip_curvature) {
        return TW_FAIL(
            error, TW_ERROR_INPUT,
            "a global search chooses its own methods and tests their curvature; leave those options out");
    }
    self.threads = tw_thread_count(shared->threads);
    self.watch = (tw_watch){shared->cancel,
                            shared->max_seconds > 0 ? began + shared->max_seconds : 0,
                            self.options.progress,
                            shared->user,
                            "Proving",
                            false};
    self.x = tw_take(&self.memory, self.problem->size);
    self.start = tw_take(&self.memory, self.problem->size);
    const bool ready =
        tw_descents_open(&self.descents, self.problem, shared, &self.watch) && !self.memory.failed;
    const tw_code code = ready ? search(&self, formula, result, error) : tw_out_of_memory(error);
    result->best.seconds = tw_seconds() - began;
    tw_descents_close(&self.descents);
    tw_workspace_free(&self.memory);
    return code;
}

void tw_global_result_free(tw_global_result *result) {
    tw_minimize_result_free(&result->best);
    free((void *)result->minima);
    *result = (tw_global_result){0};
}
