/* Passes of a formula over the rows that a fit uses. The rows are cut into lanes by their number alone, and
 * the lanes' sums are added in order, so the number of threads never changes a bit. */
#ifndef TW_CURVE_PASSES_H
#define TW_CURVE_PASSES_H

#include "curve/posterior.h"
#include "fit/sandwich.h"
#include "table/design.h"

enum {
    TW_KEPT_SUMS = 3
};

/* For a curve, with each row times the root of its weight, J is the Jacobian and r the residual. */
typedef struct tw_sums {
    tw_loss_at loss;
    tw_matrix r;     /* the triangle of [J r] */
    tw_matrix bends; /* the Hessian less J'J */
    double *x;
    int order; /* -1 if it holds nothing */
    int64_t last_use;
} tw_sums;

/* A column of a sample, and the table's that it stands for. */
typedef struct tw_stand_in {
    tw_column copy;
    const tw_column *original;
} tw_stand_in;

/* For stochastic descent among ranks: the formula on a copy of the rows of them all (batch.c). */
typedef struct tw_replica {
    tw_switch state; /* TW_AUTO until it is tried */
    tw_row_formula formula;
    const tw_column *weights;
    tw_column *copies;
    double *cells;
    int64_t unheard; /* rows since the ranks last met */
} tw_replica;

typedef struct tw_passes {
    tw_row_formula *formula;
    struct tw_sampler *sampler; /* of the callback whose samples are the formula's columns; or NULL */
    bool is_curve;
    int64_t size;
    tw_design design;         /* only its rows and its weights */
    tw_used_rows rows;        /* in hand: the design's, or a sample of them */
    int64_t in_hand;          /* on all ranks */
    const tw_column *weights; /* of those rows; or NULL */
    tw_stand_in *sample;      /* NULL while all the rows are in hand */
    bool precise;             /* a curve's residuals and gradient are summed in twice the precision */
    int64_t count;            /* of passes over all the rows */
    double work;              /* operations in all passes */

    double total_weight, sum_of_log_weights;
    double left_squares, left_spread; /* weighted, about zero and about the mean */

    tw_replica replica;

    int threads;
    struct tw_worker *workers;
    double *lanes;
    tw_sums kept[TW_KEPT_SUMS];
    int64_t uses;
    int64_t changes; /* after which the sums were forgotten */
} tw_passes;

/* Compiles the formula, picks the rows, and takes its arrays from the workspace. Close it whether this fails
 * or not. */
tw_code tw_passes_open(tw_passes *passes, const tw_table *table, const tw_fit_options *options,
                       tw_workspace *workspace, tw_error *error);
void tw_passes_close(tw_passes *passes);

/* Forgets the sums, after a change to what they mean. */
void tw_passes_forget(tw_passes *passes);

/* These turn to other rows (sample.c). `places` are among the used rows of all ranks; NULL is each in turn.
 */
void tw_passes_use_all(tw_passes *passes);
tw_code tw_passes_use_sample(tw_passes *passes, const int64_t *places, int64_t count, tw_error *error);

/* The sums at x. Those of the last TW_KEPT_SUMS points that were asked for stay valid, and cost no pass. */
const tw_sums *tw_passes_at(tw_passes *passes, const double *x, tw_row_order order);

/* The length of the residuals that rounding alone may leave, from sums with slopes. */
double tw_passes_noise(const tw_passes *passes, const tw_sums *sums);

/* With all the rows in hand: the place of the first at which the formula or a derivative is not finite, and
 * why; or -1. */
int64_t tw_passes_find_fault(const tw_passes *passes, const double *x, char text[TW_MESSAGE_SIZE]);

tw_row_loss tw_passes_loss(tw_passes *passes);

/* A tw_posterior's `batch`, whose context is the passes (batch.c). */
double tw_passes_batch(void *context, const double *x, tw_row_list rows, double *gradient);
void tw_passes_free_replica(const tw_passes *passes);

/* Adds each row's score at x. */
void tw_passes_score(const tw_passes *passes, const double *x, const tw_sandwich *sandwich);

/* What passes.c shares with rows.c. */

/* One thread's state. The panel has a column for each parameter, and one for the residuals. */
typedef struct tw_worker {
    tw_row_machine machine;
    tw_matrix panel;
    double *weights; /* of the block's rows */
    double *roots, *pulls, *remainders;
} tw_worker;

/* Runs the machine and loads the weights, on the block of the rows in hand that begins at `first`. Returns
 * its number of rows. */
int64_t tw_passes_run_block(const tw_passes *passes, const tw_worker *worker, int64_t first,
                            tw_row_order order);

/* Brings the samples of a callback, if there is one, to x. Returns the work that it took. */
double tw_passes_sample(const tw_passes *passes, const double *x, tw_row_order order);

tw_code tw_passes_allocate(tw_passes *passes, tw_workspace *workspace, tw_error *error);

#endif
