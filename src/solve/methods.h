/* The methods for problems without constraints, behind one call. */
#ifndef TW_SOLVE_METHODS_H
#define TW_SOLVE_METHODS_H

#include "solve/run.h"

typedef struct tw_method_traits {
    /* Called between tw_run_begin and tw_run_end. What it takes from the workspace is given back for it. */
    tw_proposal (*run)(tw_run *run);
    const char *title;     /* in words: "gradient descent" */
    int64_t most_unknowns; /* 0 is any number */
    bool takes_bounds;
    bool needs_gradient;
    bool searches_lines; /* so a line search and a learning rate mean something to it */
} tw_method_traits;

/* NULL for those that are not run from here: auto, interior, the stochastic ones, and the fits' own. */
const tw_method_traits *tw_method_find(tw_method method);

static inline bool tw_method_is_stochastic(tw_method method) {
    return method == TW_METHOD_SGD || method == TW_METHOD_ADAM;
}

/* Whether the method is stochastic, or is TW_METHOD_AUTO with a setting that only those methods take. */
bool tw_asks_for_training(tw_method method, const tw_stepping *stepping);

/* The method for such a request. */
static inline tw_method tw_stochastic_method(tw_method asked) {
    return asked == TW_METHOD_ADAM ? TW_METHOD_ADAM : TW_METHOD_SGD;
}

/* Refuses settings that are out of range or mean nothing to the method, and a problem too large for it. Any
 * settings suit TW_METHOD_AUTO. */
tw_code tw_method_check(tw_method method, const tw_stepping *stepping, int64_t unknowns, tw_error *error);

/* Runs a method that tw_method_find knows. The proposal comes back in the arrays of run->point. */
tw_proposal tw_method_run(tw_method method, tw_run *run);

#endif
