/* The global minimum of a formula, with a proof. docs/global.md says what is proven, and how. */
#ifndef THALWEG_GLOBAL_H
#define THALWEG_GLOBAL_H

#include <thalweg/formula.h>
#include <thalweg/minimize.h>

/* The proof is complete when the bound is within this share of max(1, |objective|). */
#define TW_GLOBAL_GAP 1e-6

/* A checked local minimum. */
typedef struct tw_local_minimum {
    double objective; /* as written */
    const double *x;
    int64_t hits; /* the descents that ended there */
} tw_local_minimum;

typedef struct tw_global_result {
    tw_minimize_result best; /* the best point, with its status and the reason; the counts are totals */
    bool checked; /* it passed the check of a local minimum, even if the search was then cut short */
    bool proven;  /* it is TW_CONVERGED, and no feasible point is better by more than the gap */
    double
        bound; /* proven: no feasible point is below it, or under `maximize` above it. It may be infinite */
    int64_t boxes, descents;
    const tw_local_minimum *minima; /* the best distinct ones that were met, best first */
    int64_t minimum_count;
} tw_global_result;

/* All zeros are the defaults. Without a limit on time or boxes, a proof that seems hopeless is given up after
 * a fixed amount of work, and the best local minimum is the answer. */
typedef struct tw_global_options {
    /* `max_seconds`, `threads`, `seed` and `cancel` rule the whole search, and the rest each descent. The
     * method must be TW_METHOD_AUTO. */
    tw_minimize_options minimize;
    int64_t max_boxes;
    tw_progress progress; /* its first argument is minimize.user */
} tw_global_options;

/* TW_OK means that `result` holds an answer. `options` may be NULL. */
TW_API tw_code tw_minimize_globally(const tw_formula *formula, const tw_global_options *options,
                                    tw_global_result *result, tw_error *error);

/* Safe after any call of tw_minimize_globally, whether it failed or not. */
TW_API void tw_global_result_free(tw_global_result *result);

#endif
