/* A function to minimise, with its bounds and constraints. docs/library.md has examples.
 *
 *     minimise f(x)  subject to  lower <= x <= upper,  constraint_lower <= c(x) <= constraint_upper
 *
 * Only `size` and one of `value`, `gradient` or `batch` are needed. Differences supply the rest.
 * Callbacks run on the thread that called the library, and never at a point outside the bounds. */
#ifndef THALWEG_PROBLEM_H
#define THALWEG_PROBLEM_H

#include <thalweg/method.h>

/* Where a sparse matrix has its entries, counted from 0 and in any order. Entries in one place are added.
 * With NULL `rows`, the matrix is dense, and its entries go row by row. */
typedef struct tw_pattern {
    int64_t count;
    const int64_t *rows, *columns;
} tw_pattern;

typedef enum tw_item {
    TW_UNKNOWN,
    TW_CONSTRAINT,
} tw_item;

#define TW_NAME_SIZE 256

typedef struct tw_problem {
    int64_t size;                /* the number of unknowns */
    const double *start;         /* NULL is zeros; it is moved inside the bounds */
    const double *lower, *upper; /* NULL is none, and so is an infinite one; equal ones fix an unknown */
    bool maximize;
    void *user; /* the first argument of every callback */

    tw_reply (*value)(void *user, const double *x, double *value);
    tw_reply (*gradient)(void *user, const double *x, double *value, double *gradient);

    int64_t constraint_count;
    const double *constraint_lower, *constraint_upper; /* NULL is none; equal ones make an equality */
    tw_reply (*constraints)(void *user, const double *x, double *values);
    tw_reply (*jacobian)(void *user, const double *x, double *entries); /* a row for each constraint */
    tw_pattern jacobian_pattern;

    /* Of the Lagrangian, weight * f + the sum of multipliers[i] * c[i]: the lower triangle (row >= column)
     * of its Hessian, or the Hessian's product with a vector. */
    tw_reply (*hessian)(void *user, const double *x, double weight, const double *multipliers,
                        double *entries);
    tw_pattern hessian_pattern;
    tw_reply (*hessian_product)(void *user, const double *x, double weight, const double *multipliers,
                                const double *vector, double *product);

    /* The rest is optional knowledge, which a formula supplies by itself. */

    bool quadratic;                 /* f is a polynomial of degree two at most */
    const bool *linear_constraints; /* one for each constraint */

    /* Multiplies a vector by an estimate of the Hessian's inverse, for L-BFGS. */
    void (*precondition)(void *user, double *vector);

    /* From now on, rounds off each kink over about as much as its argument changes when unknown j moves by
     * lengths[j] from x. NULL `lengths` makes the kinks sharp again. The patterns cover both forms. */
    void (*round_kinks)(void *user, const double *x, const double *lengths);

    void (*name)(void *user, tw_item item, int64_t index, char name[TW_NAME_SIZE]);

    /* Says in a clause why a value or a derivative is not finite at x: "log(s) is not a number at s = -1". */
    void (*explain)(void *user, const double *x, char text[TW_MESSAGE_SIZE]);

    /* For TW_METHOD_SGD and TW_METHOD_ADAM: f is the mean of `row_count` terms, and `batch` gives the mean
     * of the `count` that `rows` lists, with its gradient. It also stands in for a `gradient` that is NULL.
     */
    int64_t row_count;
    tw_reply (*batch)(void *user, const double *x, int64_t count, const int64_t *rows, double *value,
                      double *gradient);

    /* Beside `gradient`, if it is cheaper without the value: differences of gradients then call this. */
    tw_reply (*gradient_alone)(void *user, const double *x, double *gradient);
} tw_problem;

/* The entry that a derivative callback gets most wrong, by comparison with differences. */
typedef struct tw_derivative_report {
    bool agree;           /* every entry is within the differences' own error */
    const char *callback; /* "gradient", "jacobian", "hessian" or "hessian_product"; NULL if there is none */
    int64_t row, column;
    double given, estimated;
    char summary[TW_MESSAGE_SIZE];
} tw_derivative_report;

/* Tests a problem's derivatives and patterns at x, or for NULL near the start. */
TW_API tw_code tw_check_derivatives(const tw_problem *problem, const double *x, tw_derivative_report *report,
                                    tw_error *error);

#endif
