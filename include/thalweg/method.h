/* Choosing a method and watching it, for fits and for minimisation alike. docs/methods.md describes each. */
#ifndef THALWEG_METHOD_H
#define THALWEG_METHOD_H

#include <thalweg/common.h>

typedef enum tw_method {
    TW_METHOD_AUTO = 0, /* chosen by size, structure and conditioning */
    TW_METHOD_NORMAL,   /* fits only: the normal equations, by Cholesky */
    TW_METHOD_QR,       /* fits only: Householder QR */
    TW_METHOD_LBFGS,
    TW_METHOD_RANDOM,
    TW_METHOD_GD, /* gradient descent */
    TW_METHOD_MOMENTUM,
    TW_METHOD_CG, /* nonlinear conjugate gradients */
    TW_METHOD_NEWTON,
    TW_METHOD_TRUST_REGION,
    TW_METHOD_BFGS,
    TW_METHOD_NELDER_MEAD,
    TW_METHOD_INTERIOR, /* takes constraints */
    TW_METHOD_SGD,      /* stochastic gradient descent, on a sum over rows: docs/stochastic.md */
    TW_METHOD_ADAM,     /* likewise */
    TW_METHOD_SQP,      /* takes constraints too, in fewer calls where there is no Hessian */
} tw_method;

/* How a stochastic method's learning rate falls. Here e is the epochs that have run, out of E. */
typedef enum tw_schedule {
    TW_SCHEDULE_AUTO = 0, /* constant if there is a learning rate, else falling to 0 */
    TW_SCHEDULE_CONSTANT,
    TW_SCHEDULE_LINEAR,       /* 1 - e / E */
    TW_SCHEDULE_CUBIC,        /* (1 - e / E)^3 */
    TW_SCHEDULE_COSINE,       /* (1 + cos(pi e / E)) / 2 */
    TW_SCHEDULE_INVERSE,      /* 1 / (1 + e) */
    TW_SCHEDULE_INVERSE_SQRT, /* 1 / sqrt(1 + e) */
} tw_schedule;

typedef enum tw_line_search {
    TW_LINE_SEARCH_AUTO = 0, /* none if there is a learning rate, else the method's own */
    TW_LINE_SEARCH_NONE,
    TW_LINE_SEARCH_EXACT,
    TW_LINE_SEARCH_BACKTRACKING,
    TW_LINE_SEARCH_WOLFE, /* the strong Wolfe conditions */
} tw_line_search;

/* What a callback answers. */
typedef enum tw_reply {
    TW_GO_ON = 0,
    TW_UNDEFINED, /* there is no value here, so try a shorter step; a NaN says the same */
    TW_STOP,      /* end the run, as TW_INTERRUPTED, with the best point so far */
} tw_reply;

/* One point on a run's path. The start is iteration 0. A number that is not known is NaN. */
typedef struct tw_iterate {
    int64_t iteration;
    int64_t size;
    const double *x; /* valid during the call */
    double objective;
    double gradient_norm; /* Euclidean; under bounds or constraints, of the Lagrangian's gradient */
    double step;          /* the multiple of the method's direction that led here */
    double violation;     /* the largest of any constraint */
} tw_iterate;

/* A `momentum` of 0 asks for the default. This one is too small to keep anything. */
#define TW_NO_MOMENTUM 1e-100

/* How a method steps. All zeros are the defaults. */
typedef struct tw_stepping {
    tw_line_search line_search;
    double learning_rate; /* the fixed step, or with a line search the first one to try */
    double momentum;      /* the share of the last step that TW_METHOD_MOMENTUM keeps; 0 is 0.9 */
    int memory;           /* the steps that L-BFGS remembers, up to 1000; 0 chooses */
    tw_reply (*observe)(void *user, const tw_iterate *iterate);

    /* For TW_METHOD_SGD and TW_METHOD_ADAM, whose iterations are steps. Their `momentum` is 0 and 0.9 by
     * default. The observer sees every step of a tiny run, and otherwise the end of each epoch. */
    int64_t batch_size; /* rows to a step; 0 chooses */
    int64_t epochs;     /* passes over the rows; 0 chooses */
    tw_schedule schedule;
    tw_switch average; /* answer with the mean of the iterates of the run's second half */
    bool no_shuffle;   /* take the rows in their own order */
} tw_stepping;

/* The method as the command line spells it: "auto", "gd", "trust-region", ... NULL past the last. */
TW_API const char *tw_method_name(tw_method method);

/* Likewise: "auto", "constant", "inverse-sqrt", ... */
TW_API const char *tw_schedule_name(tw_schedule schedule);

#endif
