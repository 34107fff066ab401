/* One run of a method. A method only proposes a point: whoever started the run judges it. */
#ifndef TW_SOLVE_RUN_H
#define TW_SOLVE_RUN_H

#include "problem/gate.h"

/* Why a method returned. */
typedef enum tw_proposal {
    TW_PROPOSAL_CLOSE,      /* the judge ended the run, or the point meets the run's goal */
    TW_PROPOSAL_UNFINISHED, /* the iterations ran out */
    TW_PROPOSAL_STUCK,      /* it finds nothing lower */
    TW_PROPOSAL_STOPPED,    /* by the watch, a callback, or workspace->failed */
    TW_PROPOSAL_RUNAWAY,    /* the objective keeps falling while the point leaves for infinity */
    TW_PROPOSAL_UNSTABLE,   /* steps without a line search oscillate, grow, or leave the domain */
    TW_PROPOSAL_INFEASIBLE, /* the constraints' violation cannot be reduced */
} tw_proposal;

typedef struct tw_run {
    tw_gate *gate; /* its workspace is the method's too, to be given back before returning */
    tw_stepping stepping;
    void *user; /* for stepping.observe */
    uint64_t seed;
    double gradient_goal; /* 0 is none */
    int64_t iterations;   /* counted on from earlier runs */
    int64_t most_iterations;

    /* In: the start, within the bounds, with its finite value and gradient. Out: the proposal, likewise. */
    tw_point point;

    /* For the interior point method alone, in the signs of tw_limit: out, and in too if `warm`. `sides`
     * is its guess for each unknown and then each constraint: -1 at the lower limit, 1 at the upper, or 0. */
    double *multipliers, *bound_multipliers;
    signed char *sides;
    bool warm;

    /* Called, with the fields above up to date, when a cheap test suggests that the point is close. It
     * returns whether to end the run, and changes the point only then. It costs about a Newton step or
     * two, and spoils the factorisation in gate->kkt. NULL always ends the run. */
    bool (*judge)(void *context, struct tw_run *run);
    void *context;

    char advice[TW_MESSAGE_SIZE / 2]; /* empty, or a sentence on why the method failed and what to try */
} tw_run;

/* Counts an iteration that has just moved run->point, and shows it to the observer. Returns false if the
 * run must stop. */
bool tw_run_record(tw_run *run, double step, double gradient_norm, double violation);

#endif
