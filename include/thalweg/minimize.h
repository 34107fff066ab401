/* Minimising a problem. docs/minimize.md says what each status is worth. */
#ifndef THALWEG_MINIMIZE_H
#define THALWEG_MINIMIZE_H

#include <signal.h>
#include <thalweg/problem.h>

/* What the check found at the point. With `maximize`, it speaks of the negated objective. */
typedef enum tw_point_kind {
    TW_POINT_UNCHECKED = 0,
    TW_POINT_MINIMUM,
    TW_POINT_MAXIMUM,
    TW_POINT_SADDLE,
    TW_POINT_DEGENERATE, /* the first-order conditions hold, and the second-order test cannot tell */
    TW_POINT_NOT_CRITICAL,
} tw_point_kind;

/* A constraint, or an unknown's bounds, at the point. The Lagrangian is f + the sum of multiplier * value,
 * where f is negated under `maximize`. So a multiplier is >= 0 at an upper limit and <= 0 at a lower one, and
 * raising that limit by a small d changes f by -multiplier * d. */
typedef struct tw_limit {
    double value;
    double multiplier; /* exactly 0 unless it is active */
    bool active;
    bool in_conflict; /* with TW_INFEASIBLE: one of those that cannot be met together */
} tw_limit;

/* Without TW_CONVERGED it holds the best point that was found. A number that does not exist is NaN. */
typedef struct tw_minimize_result {
    tw_status status;
    tw_point_kind point;
    char reason[TW_MESSAGE_SIZE]; /* the evidence for the status, and what to do, in words */

    double objective; /* as written, also under `maximize` */
    const double *x;
    const tw_limit *bounds;      /* one for each unknown; NULL if the problem has no bounds */
    const tw_limit *constraints; /* one for each constraint */

    double gradient_norm;    /* as in tw_iterate */
    double violation;        /* the largest of any constraint */
    double distance;         /* the checked estimate of how far a critical point is, relative to x */
    bool conflict_is_global; /* with TW_INFEASIBLE: no point anywhere meets the constraints */

    tw_method method; /* the one that ran */
    int64_t iterations;
    int64_t evaluations; /* of the objective, with or without its gradient */
    double seconds;

    struct tw_solver *owner; /* of the arrays, after tw_minimize */
} tw_minimize_result;

/* All zeros are the defaults. */
typedef struct tw_minimize_options {
    tw_method method;
    tw_stepping stepping;
    double tolerance;     /* the relative distance to a minimum that counts as converged; 0 is 1e-6 */
    double gradient_goal; /* the method also stops at this gradient norm; the check still gives the status */
    bool skip_curvature;  /* leave out the second-order test, so that the point is TW_POINT_UNCHECKED */
    const tw_minimize_result *warm_start; /* go on from its point and multipliers */

    int64_t max_iterations; /* 0 is 10,000 */
    double max_seconds;     /* 0 is no limit */
    uint64_t seed;
    int threads;         /* 0 is all cores; the result has the same bits for any number */
    const char *kernels; /* "avx512", "avx2" or "baseline"; NULL is the best that the processor runs */

    const volatile sig_atomic_t *cancel; /* set it to non-zero to get the best point so far */
    void *user;                          /* for stepping.observe */
} tw_minimize_options;

/* TW_OK means that `result` holds an answer, whose status says what it is worth. `options` may be NULL. */
TW_API tw_code tw_minimize(const tw_problem *problem, const tw_minimize_options *options,
                           tw_minimize_result *result, tw_error *error);

/* Safe after any call of tw_minimize, whether it failed or not. */
TW_API void tw_minimize_result_free(tw_minimize_result *result);

/* A solver keeps its memory and its analysis of the patterns, so that solving again allocates nothing. It
 * reads `problem` at each solve: all but the sizes, the patterns and the set of callbacks may change. */
typedef struct tw_solver tw_solver;

/* The problem is not copied, and must outlive the solver. */
TW_API tw_code tw_solver_create(const tw_problem *problem, tw_solver **solver, tw_error *error);

/* The result's arrays belong to the solver, and last until its next solve, which may start warm from them. */
TW_API tw_code tw_solve(tw_solver *solver, const tw_minimize_options *options, tw_minimize_result *result,
                        tw_error *error);

/* Frees the last result's arrays too. Accepts NULL. */
TW_API void tw_solver_free(tw_solver *solver);

/* As the command line spells it: "minimum", "not-critical", ... */
TW_API const char *tw_point_kind_name(tw_point_kind kind);

#endif
