/* One run of a method. A method only proposes a point: whoever started the run judges it. */
#ifndef TW_SOLVE_RUN_H
#define TW_SOLVE_RUN_H

#include "solve/line_search.h"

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

/* What the stopping test remembers of a run. */
typedef struct tw_course {
    bool values_only; /* the method leaves the point's gradient out of date */
    int64_t first_iteration;
    double first_value, first_extent;

    /* The judge is asked when the gradient's norm, or the step's relative length, falls below its mark. */
    double gradient_mark, length_mark, back_off;

    double least_value, least_gradient;
    int64_t last_gain; /* the iteration that last lowered either */
    int64_t patience;  /* iterations without a gain that end a short run */
    bool fixed_steps;  /* the last step had no line search */
    bool hasty;        /* the point's gradient came from forward differences */
    bool descending;   /* the last step went down */
    tw_point best;     /* the lowest point that a step without a line search has climbed away from */
} tw_course;

typedef struct tw_run {
    tw_gate *gate; /* its workspace is the method's too, to be given back before returning */
    tw_stepping stepping;
    void *user; /* for stepping.observe */
    uint64_t seed;
    double gradient_goal; /* 0 is none */
    double first_mark;    /* the relative step or gradient at which the judge is first asked; 0 is 1e-6 */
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

    /* tw_method_run sets these up. A method moves by filling in `spare` and calling tw_run_swap, after which
     * `spare` is the point before. So the arrays of `point` change places during a run. */
    tw_point spare;
    tw_course course;
    tw_proposal proposal; /* why the run is over, once one of the calls below has returned false */
} tw_run;

/* Counts an iteration that has just moved run->point, and shows it to the observer. Returns false if the
 * run must stop. */
bool tw_run_record(tw_run *run, double step, double gradient_norm, double violation);

/* The line search that the user asked for, or else `own`. A learning rate alone means none. */
tw_line_search tw_run_line_search(const tw_run *run, tw_line_search own);

/* A step to try along a direction whose length means nothing: it moves the point by a share of itself. */
double tw_run_first_step(const tw_run *run, const double *direction);

/* The step to try along a direction that imitates Newton's: the learning rate, or else 1, unless the
 * direction is not yet `informed` by any curvature and a search will follow. */
double tw_run_newton_step(const tw_run *run, const tw_line *line, bool informed);

static inline void tw_run_swap(tw_run *run) {
    const tw_point point = run->point;
    run->point = run->spare;
    run->spare = point;
}

/* Searches along a line from run->point, and moves there. False if it could not. */
bool tw_run_search(tw_run *run, tw_line *line);

/* The step from run->spare to run->point. The norms are Euclidean. */
typedef struct tw_move {
    double step;          /* the multiple of the method's direction */
    double length;        /* of the step; for a method on values alone, of those that it is now trying */
    double extent;        /* the norm of x */
    double gradient_norm; /* without the unknowns that a bound holds; NaN for a method on values alone */
} tw_move;

tw_move tw_run_measure(const tw_run *run, double step);

/* The stopping test, to be called after every step. It records the iteration, asks the judge when the point
 * may be close, and notices limits, a lack of progress and a runaway. So a method's loop is
 *
 *     do {
 *         line = ...;
 *     } while (tw_run_search(run, &line) && tw_run_goes_on(run, tw_run_measure(run, line.step)));
 *     return run->proposal;
 */
bool tw_run_goes_on(tw_run *run, tw_move move);

/* Starts the course from run->point, with arrays from the workspace. False if the run is over already. */
bool tw_run_begin(tw_run *run, bool values_only);

/* Leaves the run's proposal in the arrays of `home`, which run->point had at the start. */
void tw_run_end(tw_run *run, tw_point home);

#endif
