/* The one way to a problem's callbacks. It counts them, negates an objective that is to be maximised, makes
 * up missing derivatives by differences, and notices when the run must stop. */
#ifndef TW_PROBLEM_GATE_H
#define TW_PROBLEM_GATE_H

#include "base/watch.h"
#include "base/workspace.h"
#include "linalg/kkt.h"

typedef struct tw_point {
    double *x;
    double value;
    double *gradient;
} tw_point;

void tw_point_copy(int64_t size, const tw_point *from, tw_point *to);

/* A function's last point, which its differences or the check ask for again. */
typedef struct tw_memo {
    double *x; /* and after it `count` values; NULL if nothing is remembered */
    int64_t count;
    int care; /* 0 if it is empty; finer differences have more */
} tw_memo;

typedef struct tw_gate {
    const tw_problem *problem;
    int64_t size, constraint_count;
    bool bounded;                                /* some bound is finite */
    double *lower, *upper;                       /* NULL unless `bounded` or there are constraints */
    double *constraint_lower, *constraint_upper; /* infinite where there is none */
    tw_pattern jacobian, hessian;                /* with every entry listed */

    /* tw_gate_hessian works: there is a callback, or the problem is small enough for a dense matrix from
     * products or differences. Without it, `hessian` is empty. */
    bool has_hessian;
    bool by_products; /* set before opening, this leaves the entries out, and spares their listing */
    bool thrifty;     /* likewise: a small problem without a Hessian is not asked twice at one point */
    int differences;  /* the orders of derivative that are not exact: 0, the second (1), or both (2) */
    tw_memo last_value, last_constraints, last_gradient, last_jacobian;
    double value_with_gradient; /* at the point of last_gradient */

    /* A method that is far from its goal may set this, to get missing first derivatives for half the calls,
     * with 8 digits in place of 11. It must clear it before the check sees a point. */
    bool hasty;
    bool meticulous;       /* differences are of the fourth order, for twice the calls */
    const double *typical; /* if not NULL, the unknowns' sizes, in place of the start's */

    tw_watch *watch; /* watch->stopped says that the run must end; every evaluation then fails */
    bool halted;     /* a callback stopped it */
    tw_workspace *workspace;
    int threads;
    const char *kernels;
    tw_kkt *kkt;
    int64_t evaluations;
    bool met_concavity; /* some Hessian that was factored had negative curvature */
} tw_gate;

/* Checks the problem, and finishes a gate whose `problem`, `watch`, `workspace`, `threads` and `kernels` are
 * filled in and the rest zero. It may be opened again for the next solve. Close it even if this fails. */
tw_code tw_gate_open(tw_gate *gate, tw_error *error);
void tw_gate_close(tw_gate *gate);

/* The system for this problem's patterns, which every method and the check share. NULL, with
 * workspace->failed, if there is no room. */
tw_kkt *tw_gate_kkt(tw_gate *gate);

/* Each evaluation returns false where the answer is undefined or not finite, or if the run must stop, and a
 * value is then INFINITY. x must be within the bounds. An unknown that is exactly on a bound may have an
 * infinite slope: that becomes a huge one, and its curvature 0. */
bool tw_gate_value(tw_gate *gate, const double *x, double *value);

/* The value and the gradient at point->x. To spare a pass over the gradient, a problem without bounds or
 * constraints leaves it to the caller to notice a gradient that is not finite, as its next product will. */
bool tw_gate_gradient(tw_gate *gate, tw_point *point);

typedef struct tw_row_list {
    int64_t count;
    const int64_t *rows;
} tw_row_list;

/* The same for the mean of some of the objective's terms, with a gradient that is finite. */
bool tw_gate_batch(tw_gate *gate, tw_row_list rows, tw_point *point);

bool tw_gate_constraints(tw_gate *gate, const double *x, double *values);
bool tw_gate_jacobian(tw_gate *gate, const double *x, double *entries);

/* The Lagrangian weight * f + multipliers . c, at x. For derivatives by differences, NULL multipliers are
 * zeros. */
typedef struct tw_lagrangian {
    const double *x;
    double weight;
    const double *multipliers;
} tw_lagrangian;

static inline bool tw_lagrangian_is_empty(tw_lagrangian at) {
    return at.weight == 0 && !at.multipliers;
}

/* The terms whose first derivatives are exact, or the others. */
tw_lagrangian tw_gate_part(const tw_gate *gate, tw_lagrangian at, bool exact);

bool tw_gate_hessian(tw_gate *gate, tw_lagrangian at, double *entries);

/* By the callback, or else by a difference of gradients. */
bool tw_gate_hessian_product(tw_gate *gate, tw_lagrangian at, const double *vector, double *product);

bool tw_gate_lagrangian_value(tw_gate *gate, tw_lagrangian at, double *value);
bool tw_gate_lagrangian_gradient(tw_gate *gate, tw_lagrangian at, double *gradient);

/* Moves x inside the bounds. */
void tw_gate_project(const tw_gate *gate, double *x);

/* How far constraint i is past its limits at these values, with the sign of the one that it passes. */
static inline double tw_gate_excess(const tw_gate *gate, const double *values, int64_t i) {
    if (values[i] > gate->constraint_upper[i]) {
        return values[i] - gate->constraint_upper[i];
    }
    return values[i] < gate->constraint_lower[i] ? values[i] - gate->constraint_lower[i] : 0;
}

/* The largest amount by which these values of the constraints pass their limits. */
double tw_gate_violation(const tw_gate *gate, const double *values);

/* The size of an unknown's start, or if that is 0 some other guess at its units. Never 0. */
double tw_gate_typical(const tw_gate *gate, int64_t unknown);

/* Why the problem is undefined at x, in its own words if it has any. */
void tw_gate_explain(const tw_gate *gate, const double *x, char text[TW_MESSAGE_SIZE]);

typedef struct tw_name {
    char text[TW_NAME_SIZE];
} tw_name;

/* The problem's own name for it, or "x[0]", "c[0]", ... */
tw_name tw_gate_name(const tw_gate *gate, tw_item item, int64_t index);

static inline bool tw_problem_has_gradient(const tw_problem *problem) {
    return problem->gradient || problem->batch;
}

static inline bool tw_gate_has_curved_constraint(const tw_gate *gate) {
    const bool *linear = gate->problem->linear_constraints;
    for (int64_t i = 0; i < gate->constraint_count; i++) {
        if (!linear || !linear[i]) {
            return true;
        }
    }
    return false;
}

#endif
