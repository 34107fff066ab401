/* The inertia is read from the pivots of a factorisation, once the small ones among them have been shown to
 * be more than rounding. If they cannot be, the system is factored again with more care.
 *
 * So it is if weak rows crowd into one front, as the unknowns inside a linear program's optimal face do. The
 * careful scales come from a matching, which leaves a diagonal weak only where the row has a partner of its
 * own. A crowd that remains is of rows that have neither, and the system is singular. */
#include "linalg/kkt.h"

#include "base/random.h"
#include "base/threads.h"
#include "linalg/kkt_matrix.h"
#include "linalg/ldl.h"
#include "linalg/vectors.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum {
    ALWAYS_DENSE = 48,  /* rows; up to here ordering costs more than it saves in a typical run */
    ROWS_PER_PAIR = 16, /* fewer pairs than this implies would hardly change an order */
    MOST_REFINEMENTS = 10
};

/* The vectors of a solve. A factorisation uses them as scratch. */
typedef enum vector_name {
    RIGHT_SIDE,
    RESIDUAL,
    SOLUTION,
    NEXT_SOLUTION,
    FIRST_TERMS,
    TERMS,
    VECTORS
} vector_name;

/* Entries of L stay below the inverse of a threshold. */
static const double QUICK_THRESHOLD = 1e-3, CAREFUL_THRESHOLD = 0.25;
static const double MOST_PIVOT_ERROR = 0.125; /* relative; it is also the rate at which refinement gains */
static const double SLIGHT_DUAL = 1e-13, FIRM_DUAL = 1e-10; /* in rows that are scaled to 1 */
static const double HEAVY = 500;   /* operations a row, above which a second order is worth looking for */
static const double CROWDED = 1.5; /* what waiting for pivots is expected to multiply the operations by */
static const double GOOD_ERROR = 1e-10;
static const double FIRST_TERMS_SHARE = 1e-3, UNDERFLOWING = 1e-250;

struct tw_kkt {
    tw_workspace memory;
    tw_kkt_matrix matrix;
    tw_ldl ldl;
    tw_watch *watch; /* or NULL */
    double *vectors;
    double operations;   /* that the next factorisation is expected to take */
    double replan_above; /* INFINITY once the order is final */
    bool solvable;       /* the factors are whole, and belong to the present scales */
};

static double *vector_at(const tw_kkt *kkt, vector_name name) {
    return kkt->vectors + (int64_t)name * kkt->matrix.merged.size;
}

static bool plan(tw_kkt *kkt) {
    tw_kkt_matrix *matrix = &kkt->matrix;
    const int64_t size = matrix->merged.size;
    tw_kkt_matrix_lay_out(matrix);
    kkt->replan_above = INFINITY;
    if (size <= ALWAYS_DENSE || matrix->merged.starts[size] > size * size / 3) {
        return tw_tree_single(matrix->merged.size, &kkt->ldl.tree);
    }
    if (!tw_tree_plan(&matrix->merged, NULL, matrix->positions, &kkt->ldl.tree)) {
        return false;
    }
    tw_kkt_matrix_lay_out(matrix);
    if (matrix->shape.constraints > 0 && kkt->ldl.tree.operations > HEAVY * (double)size) {
        kkt->operations = CROWDED * kkt->ldl.tree.operations;
        kkt->replan_above = 0;
    }
    return true;
}

tw_kkt *tw_kkt_create(tw_kkt_shape shape, int threads, const char *kernels) {
    tw_kkt *kkt = calloc(1, sizeof *kkt);
    if (!kkt) {
        return NULL;
    }
    kkt->ldl.kernels = tw_kernels_find(kernels);
    kkt->ldl.threads = tw_thread_count(threads);
    if (kkt->ldl.kernels && tw_kkt_matrix_create(shape, &kkt->memory, &kkt->matrix) && plan(kkt) &&
        tw_ldl_prepare(&kkt->ldl)) {
        kkt->vectors = tw_take(&kkt->memory, VECTORS * (int64_t)kkt->matrix.merged.size);
    }
    if (!kkt->vectors) {
        tw_kkt_free(kkt);
        return NULL;
    }
    return kkt;
}

void tw_kkt_free(tw_kkt *kkt) {
    if (kkt) {
        tw_ldl_free(&kkt->ldl);
        tw_workspace_free(&kkt->memory);
        free(kkt);
    }
}

void tw_kkt_watch(tw_kkt *kkt, tw_watch *watch) {
    kkt->watch = watch;
}

/* An equation such as a stencil's is a stable pivot only together with the unknown that it determines, and
 * waiting for that costs. Changes to an order that keeps such pairs together, if it takes fewer operations.
 */
static bool replan_in_pairs(tw_kkt *kkt) {
    const double operations = kkt->operations;
    tw_kkt_matrix *matrix = &kkt->matrix;
    int32_t *partners = (int32_t *)kkt->vectors, *moves = partners + matrix->merged.size;
    kkt->replan_above = CROWDED * operations;
    if (tw_kkt_matrix_pair(matrix, QUICK_THRESHOLD, partners, vector_at(kkt, TERMS)) <
        matrix->merged.size / ROWS_PER_PAIR) {
        return false;
    }
    tw_ldl paired = {.kernels = kkt->ldl.kernels, .threads = kkt->ldl.threads};
    if (!tw_tree_plan(&matrix->merged, partners, moves, &paired.tree) ||
        paired.tree.operations > operations || !tw_ldl_prepare(&paired)) {
        kkt->replan_above = fmax(paired.tree.operations, kkt->replan_above);
        tw_ldl_free(&paired);
        return false;
    }
    tw_ldl_free(&kkt->ldl);
    kkt->ldl = paired;
    kkt->replan_above = INFINITY;
    for (int32_t i = 0; i < matrix->merged.size; i++) {
        matrix->positions[i] = moves[matrix->positions[i]];
    }
    tw_kkt_matrix_lay_out(matrix);
    return true;
}

/* With s about inverse(sqrt |D|) and v = inverse(L') s, exact factors would give inverse(L D) K v = s. What
 * is amiss in a row is the relative error of its pivot. That must be small, and so must the change that
 * rounding the entries of K, all to the same effect, could make. */
static bool pivots_hold(const tw_kkt *kkt) {
    const int32_t size = kkt->matrix.merged.size;
    double *s = vector_at(kkt, RIGHT_SIDE), *v = vector_at(kkt, SOLUTION),
           *product = vector_at(kkt, RESIDUAL);
    double *rounding = vector_at(kkt, TERMS), *change = vector_at(kkt, NEXT_SOLUTION);
    for (int32_t i = 0; i < size; i++) {
        const tw_pivot pivot = kkt->ldl.pivots[i];
        v[i] = s[i] =
            copysign(sqrt(fabs(pivot.inverse) + fabs(pivot.coupling)), tw_random_signed(0, (uint64_t)i));
    }
    tw_ldl_backward(&kkt->ldl, v);
    tw_symmetric_multiply(&kkt->matrix.merged, v, product, rounding);
    for (int32_t i = 0; i < size; i++) {
        rounding[i] = copysign(DBL_EPSILON / 2 * rounding[i], v[i]);
    }
    tw_ldl_forward(&kkt->ldl, product, v);
    tw_ldl_forward(&kkt->ldl, rounding, change);
    bool hold = true;
    for (int32_t i = 0; i < size; i++) {
        hold &= fabs(v[i] - s[i]) + fabs(change[i]) <= MOST_PIVOT_ERROR * fabs(s[i]);
    }
    return hold;
}

/* Factors the matrix as it is now scaled. The verdict is `settled` unless more care could change it. */
static tw_inertia attempt(tw_kkt *kkt, double threshold, bool stop_early, bool *settled) {
    const int64_t expected = kkt->matrix.present_constraints;
    tw_ldl_job job = {&kkt->matrix.merged, kkt->matrix.scales, threshold, stop_early ? expected : INT64_MAX,
                      kkt->watch};
    tw_pivot_tally tally;
    *settled = true;
    kkt->solvable = false;
    tw_ldl_outcome outcome = tw_ldl_factor(&kkt->ldl, job, &tally);
    if (outcome == TW_LDL_CROWDED && threshold > QUICK_THRESHOLD) {
        job.threshold = QUICK_THRESHOLD;
        outcome = tw_ldl_factor(&kkt->ldl, job, &tally);
    }
    if (outcome == TW_LDL_NO_MEMORY) {
        return TW_INERTIA_NO_MEMORY;
    }
    if (outcome == TW_LDL_STOPPED) {
        return TW_INERTIA_SINGULAR;
    }
    if (stop_early && tally.surely_negative > expected) {
        return TW_INERTIA_INDEFINITE;
    }
    if (outcome == TW_LDL_CROWDED) {
        *settled = false;
        return TW_INERTIA_SINGULAR;
    }
    kkt->solvable = true;
    *settled = tally.zero == 0 && tally.negative >= expected && (tally.doubtful == 0 || pivots_hold(kkt));
    if ((*settled ? tally.negative : tally.surely_negative) > expected) {
        return TW_INERTIA_INDEFINITE;
    }
    return *settled ? TW_INERTIA_RIGHT : TW_INERTIA_SINGULAR;
}

static bool set_and_equilibrate(tw_kkt *kkt, tw_kkt_values values) {
    kkt->solvable = false;
    const bool finite = tw_kkt_matrix_set(&kkt->matrix, values);
    if (finite) {
        tw_symmetric_equilibrate(&kkt->matrix.merged, kkt->matrix.scales, kkt->vectors);
    }
    return finite;
}

static bool match(tw_kkt *kkt) {
    kkt->solvable = false;
    const int64_t taken = kkt->memory.taken;
    const bool matched = tw_symmetric_match(&kkt->matrix.merged, kkt->matrix.scales, &kkt->memory);
    kkt->memory.taken = taken;
    kkt->memory.failed = false;
    return matched;
}

/* Dependent rows of J have pivots as small as their `dual`, which rounding may swamp, and they mislead a
 * matching. A larger `dual` takes curvature away from H + J' inverse(dual) J, so if the inertia is right with
 * it, it is right without. The matrix then gets its own values back, and refinement aims at those. */
static tw_inertia factor_with_larger_duals(tw_kkt *kkt, tw_kkt_values values) {
    tw_kkt_matrix *matrix = &kkt->matrix;
    tw_inertia inertia = TW_INERTIA_SINGULAR;
    bool settled = false;
    set_and_equilibrate(kkt, values);
    if (tw_kkt_matrix_set_duals(matrix, values.dual, SLIGHT_DUAL)) {
        inertia = attempt(kkt, CAREFUL_THRESHOLD, false, &settled);
    }
    if (inertia == TW_INERTIA_SINGULAR && tw_kkt_matrix_set_duals(matrix, values.dual, FIRM_DUAL) &&
        match(kkt)) {
        tw_kkt_matrix_set_duals(matrix, values.dual, FIRM_DUAL);
        inertia = attempt(kkt, CAREFUL_THRESHOLD, false, &settled);
        /* This is more than rounding, so the curvature that it takes away proves nothing. */
        inertia = inertia == TW_INERTIA_INDEFINITE ? TW_INERTIA_SINGULAR : inertia;
    }
    tw_kkt_matrix_set_duals(matrix, values.dual, 0);
    return inertia;
}

tw_inertia tw_kkt_factor(tw_kkt *kkt, tw_kkt_values values, bool stop_early) {
    if (!set_and_equilibrate(kkt, values)) {
        return TW_INERTIA_SINGULAR;
    }
    if (kkt->operations > kkt->replan_above && replan_in_pairs(kkt)) {
        set_and_equilibrate(kkt, values);
    }
    bool settled = false;
    tw_inertia inertia = attempt(kkt, QUICK_THRESHOLD, stop_early, &settled);
    if (inertia == TW_INERTIA_RIGHT && kkt->replan_above < INFINITY) {
        kkt->operations = tw_ldl_operations(&kkt->ldl);
    }
    if (settled || tw_kkt_matrix_is_too_flat(&kkt->matrix, kkt->vectors)) {
        return inertia;
    }
    inertia = match(kkt) ? attempt(kkt, CAREFUL_THRESHOLD, stop_early, &settled) : TW_INERTIA_NO_MEMORY;
    const bool may_mend = inertia == TW_INERTIA_SINGULAR && values.dual && !tw_watch_says_stop(kkt->watch);
    return may_mend ? factor_with_larger_duals(kkt, values) : inertia;
}

/* Sets the residual, and returns the largest share that it has of what was summed into its row (Oettli and
 * Prager). Where the true terms are all zero, rounding makes both, so a row is also allowed a little of its
 * terms in the first solution: that such a row has shrunk is all that can be asked. */
static double backward_error(const tw_kkt *kkt, const double *x, bool first, double *residual) {
    const int32_t size = kkt->matrix.merged.size;
    const double *b = vector_at(kkt, RIGHT_SIDE), *first_terms = vector_at(kkt, FIRST_TERMS);
    double *terms = vector_at(kkt, first ? FIRST_TERMS : TERMS), error = 0;
    tw_symmetric_multiply(&kkt->matrix.merged, x, residual, terms);
    for (int32_t i = 0; i < size; i++) {
        residual[i] = b[i] - residual[i];
        const double whole = terms[i] + fabs(b[i]) + FIRST_TERMS_SHARE * first_terms[i] + UNDERFLOWING;
        if (!(fabs(residual[i]) <= error * whole)) {
            error = fabs(residual[i]) / whole;
            if (isnan(error)) {
                return INFINITY;
            }
        }
    }
    return error;
}

double tw_kkt_solve(tw_kkt *kkt, double *vector) {
    const tw_kkt_matrix *matrix = &kkt->matrix;
    const int32_t size = matrix->merged.size;
    if (!kkt->solvable) {
        tw_zero(size, vector);
        return INFINITY;
    }
    double *b = vector_at(kkt, RIGHT_SIDE), *residual = vector_at(kkt, RESIDUAL);
    double *x = vector_at(kkt, SOLUTION), *next = vector_at(kkt, NEXT_SOLUTION);
    for (int32_t i = 0; i < size; i++) {
        const int32_t row = matrix->positions[i];
        residual[row] = b[row] = matrix->scales[row] == 0 ? 0 : matrix->scales[row] * vector[i];
    }
    tw_ldl_forward(&kkt->ldl, residual, x);
    tw_ldl_backward(&kkt->ldl, x);
    double error = backward_error(kkt, x, true, residual);
    for (int step = 0; step < MOST_REFINEMENTS && error > GOOD_ERROR; step++) {
        tw_ldl_forward(&kkt->ldl, residual, next);
        tw_ldl_backward(&kkt->ldl, next);
        tw_add_multiple(size, 1, x, next);
        const double before = error, after = backward_error(kkt, next, false, residual);
        if (after < before) {
            tw_copy(size, next, x);
            error = after;
        }
        if (!(after < before / 2)) {
            break;
        }
    }
    for (int32_t i = 0; i < size; i++) {
        vector[i] = matrix->scales[matrix->positions[i]] * x[matrix->positions[i]];
    }
    return error;
}

double tw_kkt_operations(const tw_kkt *kkt) {
    return kkt->solvable ? tw_ldl_operations(&kkt->ldl) : kkt->ldl.tree.operations;
}
