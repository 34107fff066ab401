#include "base/error.h"
#include "prove/analyst.h"

#include <stdlib.h>

enum {
    MOST_NODES = 200000,
    MOST_DENSE = 200 /* unknowns and equalities, for anything that needs derivatives */
};

static bool flatten(tw_analyst *self) {
    const tw_problem *problem = self->problem;
    int64_t equations = problem->size;
    for (int64_t i = 0; i < problem->constraint_count; i++) {
        equations += problem->constraint_lower[i] == problem->constraint_upper[i];
    }
    tw_flat_options options = {.order = TW_CURVATURES, .negate = problem->maximize, .most_nodes = MOST_NODES};
    self->flat = equations <= MOST_DENSE ? tw_flatten(problem, options) : NULL;
    self->dense = self->flat;
    options.order = TW_VALUES;
    self->flat = self->flat ? self->flat : tw_flatten(problem, options);
    return self->flat;
}

static void make_room(tw_analyst *self) {
    tw_arena *arena = &self->arena;
    const int64_t count = self->flat->graph.count;
    self->survey =
        (tw_survey){self->flat, tw_arena_zeros(arena, count, sizeof(tw_interval)),
                    tw_arena_zeros(arena, count, sizeof(bool)),
                    .envelopes = tw_arena_zeros(arena, count, sizeof(tw_envelope)), .unit = TW_ONE};
    if (self->dense) {
        tw_lagrangian_start(&self->system, &self->survey, arena);
    }
    self->domain = tw_new_box(self, self->flat->bounds);
    self->feasible = tw_new_box(self, NULL);
    self->best = tw_new_box(self, NULL);
    self->core = tw_new_box(self, NULL);
    self->culprit = tw_new_box(self, NULL);
    self->level = INFINITY;
}

static void conclude_empty(tw_analysis *analysis, const char *reason) {
    tw_conclude(&analysis->coercive, TW_MOOT, "%s", reason);
    tw_conclude(&analysis->minimum_exists, TW_NO, "%s", reason);
    tw_conclude(&analysis->minimum_unique, TW_MOOT, "%s", reason);
    tw_conclude(&analysis->complete, TW_YES, "%s", reason);
}

static void judge(tw_analyst *self) {
    tw_analysis *analysis = self->analysis;
    tw_allow(self, TW_SOME_WORK);
    if (!tw_narrow_box(&self->survey, self->domain, (tw_demands){.level = INFINITY})) {
        const char *const reason = "the objective is defined nowhere within the bounds";
        tw_conclude(&analysis->convex, TW_UNPROVEN, "%s", reason);
        conclude_empty(analysis, reason);
        return;
    }
    tw_judge_convexity(self);
    tw_copy_box(self, self->domain, self->feasible);
    tw_allow(self, TW_SOME_WORK);
    if (!tw_narrow_box(&self->survey, self->feasible, (tw_demands){.feasible = true, .level = INFINITY}) ||
        !tw_find_feasible_points(self)) {
        conclude_empty(analysis, "interval arithmetic shows that no point is feasible");
        return;
    }
    if (self->dense) {
        tw_find_critical_points(self);
    } else {
        tw_conclude(&analysis->complete, TW_UNPROVEN,
                    "the problem is too large to search: the limits are %d unknowns and equalities, and %d "
                    "operations with the derivatives",
                    MOST_DENSE, MOST_NODES);
    }
    tw_judge_coercivity(self);
    tw_judge_minimum(self);
}

static void judge_as_written(tw_analysis *analysis, const tw_formula *formula) {
    tw_claim *claims[] = {&analysis->convex, &analysis->coercive, &analysis->minimum_exists,
                          &analysis->minimum_unique, &analysis->complete};
    for (size_t k = 0; k < sizeof claims / sizeof(tw_claim *); k++) {
        tw_conclude(claims[k], TW_UNPROVEN, "the problem has more than %d operations", MOST_NODES);
    }
    const tw_problem *problem = tw_formula_problem(formula);
    bool bounded = true;
    for (int64_t j = 0; j < problem->size; j++) {
        bounded &= isfinite(problem->lower[j]) && isfinite(problem->upper[j]);
    }
    if (bounded) {
        tw_conclude(&analysis->coercive, TW_MOOT, "the set is bounded");
    }
    if (tw_formula_is_convex(formula)) {
        tw_conclude(&analysis->convex, TW_YES,
                    "it is built from known functions by steps that keep convexity");
    }
}

static double *new_numbers(tw_analyst *self, int64_t count) {
    return tw_arena_zeros(&self->arena, count, sizeof(double));
}

/* From the minimised objective's number to the written one's. */
static double as_written(const tw_analyst *self, double value) {
    return (self->problem->maximize ? -value : value) + 0.0;
}

static void list_points(tw_analyst *self) {
    tw_critical_point *points = tw_arena_take(&self->arena, self->found_count, sizeof *points);
    for (int64_t k = 0; k < self->found_count; k++) {
        const tw_found *found = &self->found[k];
        double *x = new_numbers(self, self->size),
               *multipliers = new_numbers(self, self->flat->function_count);
        for (int64_t j = 0; j < self->size; j++) {
            x[j] = tw_nearest(self->flat->bounds[j], tw_shown(found->z[j]));
        }
        for (int64_t i = 0; i < self->system.equality_count; i++) {
            multipliers[self->system.equalities[i] - self->flat->functions - 1] =
                tw_shown(found->z[self->size + i]);
        }
        points[k] =
            (tw_critical_point){x, multipliers, as_written(self, tw_shown(found->objective)), found->kind};
    }
    self->analysis->critical_points = points;
    self->analysis->critical_count = self->found_count;
}

static void report_at(tw_analyst *self, const double *at) {
    const int64_t n = self->size;
    const tw_flat_function *objective = tw_objective_of(self);
    double *x = new_numbers(self, n), *gradient = new_numbers(self, n), *eigenvalues = new_numbers(self, n);
    double *hessian = new_numbers(self, n * n), *values = new_numbers(self, self->flat->graph.count);
    tw_interval *point = tw_new_box(self, NULL), *lower = self->system.work[0];
    for (int64_t j = 0; j < n; j++) {
        x[j] = at[j];
        point[j] = tw_exactly(at[j]);
    }
    tw_flat_evaluate(self->flat, x, TW_CURVATURES, values);
    tw_survey_box(&self->survey, point, TW_VALUES);
    const bool smooth = tw_manner_of(&self->survey, &objective->nodes) == TW_DIFFERENTIABLE;
    for (int64_t j = 0; j < n; j++) {
        gradient[j] = smooth ? as_written(self, values[tw_slope_node(objective, j)]) : NAN;
    }
    memset(lower, 0, (size_t)tw_packed_count(n) * sizeof *lower);
    for (int64_t k = 0; k < objective->curvature_count; k++) {
        const tw_flat_derivative each = objective->curvatures[k];
        lower[tw_packed(each.by, each.and_by)] = tw_exactly(as_written(self, values[each.node]));
    }
    const bool decomposed = smooth && tw_decompose(&self->system.spectrum, n, lower);
    for (int64_t k = 0; k < n * n; k++) {
        hessian[k] = smooth ? lower[tw_packed(k / n, k % n)].low : NAN;
        eigenvalues[k % n] = decomposed ? self->system.spectrum.values[k % n] : NAN;
    }
    self->analysis->at = (tw_point_report){
        x,           as_written(self, values[objective->value]),           gradient, hessian,
        eigenvalues, smooth ? tw_kind_at(self, point) : TW_POINT_UNCHECKED};
}

static void check_point(tw_analyst *self, const double *at) {
    const tw_problem *problem = self->problem;
    if (!self->dense) {
        tw_arena_fail(&self->arena, TW_ERROR_INPUT,
                      "the problem is too large for a report on a point: the limits are %d unknowns and "
                      "equalities, and %d operations with the derivatives",
                      MOST_DENSE, MOST_NODES);
    }
    for (int64_t j = 0; j < self->size; j++) {
        if (!isfinite(at[j]) || at[j] < problem->lower[j] || at[j] > problem->upper[j]) {
            tw_arena_fail(&self->arena, TW_ERROR_INPUT,
                          "the point has %s = %.15g, which is not a finite number from %.15g to %.15g",
                          tw_name_of(self, j).text, at[j], problem->lower[j], problem->upper[j]);
        }
    }
}

static void analyze(tw_analyst *self, const tw_formula *formula, const double *at) {
    if (setjmp(self->arena.escape) != 0) {
        return;
    }
    const bool flattened = flatten(self);
    if (at) {
        check_point(self, at);
    }
    if (!flattened) {
        judge_as_written(self->analysis, formula);
        return;
    }
    make_room(self);
    judge(self);
    list_points(self);
    if (at) {
        report_at(self, at);
    }
}

tw_code tw_analyze(const tw_formula *formula, const tw_analyze_options *options, tw_analysis *analysis,
                   tw_error *error) {
    tw_analyst *self = calloc(1, sizeof *self);
    *analysis = (tw_analysis){.memory = self};
    if (!self) {
        return tw_out_of_memory(error);
    }
    self->arena.error = error;
    self->problem = tw_formula_problem(formula);
    self->size = self->problem->size;
    self->analysis = analysis;
    analyze(self, formula, options ? options->at : NULL);
    tw_flat_free(self->flat);
    return self->arena.failure;
}

void tw_analysis_free(tw_analysis *analysis) {
    tw_analyst *self = analysis->memory;
    if (self) {
        tw_arena_free(&self->arena);
        free(self);
    }
    *analysis = (tw_analysis){0};
}
