/* Proofs about a formula. docs/analyze.md says how each claim is proven. Under `maximize`, the claims and the
 * kinds of points speak of the negated objective, and values and derivatives are as written. */
#ifndef THALWEG_ANALYZE_H
#define THALWEG_ANALYZE_H

#include <thalweg/formula.h>
#include <thalweg/minimize.h>

/* True if the problem is proven convex, so that a point that meets Karush, Kuhn and Tucker's conditions is a
 * global optimum. It is cheap: it reads the formula as written, and stops soon after a part that it cannot
 * place. False proves nothing. */
TW_API bool tw_formula_is_convex(const tw_formula *formula);

typedef enum tw_verdict {
    TW_UNPROVEN = 0,
    TW_YES,
    TW_NO,
    TW_MOOT, /* the question does not arise */
} tw_verdict;

typedef struct tw_claim {
    tw_verdict verdict;
    char reason[TW_MESSAGE_SIZE]; /* the proof in words, or what stood in its way */
} tw_claim;

/* f(alpha * a + (1 - alpha) * b) > alpha * f(a) + (1 - alpha) * f(b) */
typedef struct tw_witness {
    const double *a, *b;
    double alpha;
} tw_witness;

typedef struct tw_critical_point {
    const double *x;
    const double *multipliers; /* one for each constraint, as in tw_limit; 0 for an inequality */
    double objective;
    tw_point_kind kind;
} tw_critical_point;

/* The objective at one point. A number that does not exist is not finite. */
typedef struct tw_point_report {
    const double *x;
    double objective;
    const double *gradient;
    const double *hessian;     /* row by row */
    const double *eigenvalues; /* rising */
    tw_point_kind kind;        /* as a critical point, within the equality constraints */
} tw_point_report;

typedef struct tw_analysis {
    tw_claim convex; /* the objective, on its bounds and its domain */
    bool strictly;
    tw_witness witness; /* if it is not convex */

    tw_claim coercive; /* moot if the feasible set is bounded */
    tw_claim minimum_exists;
    tw_claim minimum_unique; /* moot if there is none */

    /* Feasible points where the gradient is 0, or with equality constraints the Lagrangian's. Best first. */
    const tw_critical_point *critical_points;
    int64_t critical_count;
    tw_claim complete; /* yes or unproven */

    tw_point_report at; /* zeros unless it was asked for */

    void *memory;
} tw_analysis;

/* All zeros are the defaults. */
typedef struct tw_analyze_options {
    const double *at; /* a point within the bounds to report on */
} tw_analyze_options;

/* Its effort is limited by counts, not by the clock, so the answer is repeatable. `options` may be NULL. */
TW_API tw_code tw_analyze(const tw_formula *formula, const tw_analyze_options *options, tw_analysis *analysis,
                          tw_error *error);

/* Safe after any call of tw_analyze, whether it failed or not. */
TW_API void tw_analysis_free(tw_analysis *analysis);

#endif
