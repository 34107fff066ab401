/* The rows of a design, and the passes over them. A pass returns a small sum. Its partial sums are cut by
 * the table's shape alone and added in order, so the number of threads never changes a bit.
 *
 * Passes work in standard units: term j is (x - centre[j]) * scale[j], and the intercept is 1, or 0 in a
 * model without one. The table itself is never changed or copied. A pass returns TW_STOPPED if the watch
 * ended it, and its outputs are then unfinished.
 *
 * Where the design has a team, a pass ends by adding up the ranks' sums, so its caller need not know. What a
 * pass reads or writes for each row is for this rank's rows. */
#ifndef TW_ROWS_ROWS_H
#define TW_ROWS_ROWS_H

#include "base/watch.h"
#include "kernels/kernels.h"
#include "linalg/blas.h"
#include "table/design.h"

/* Centres are near the means, and scales are powers of two, so that standardising loses nothing. */
typedef struct tw_frame {
    double *centre, *scale;
    float *centre32, *scale32;
    double largest_scale;
    bool far_from_zero;   /* products must subtract the centres from each cell, not from their sums */
    bool centres_entries; /* some sparse column is that far; the others' centres are 0 */
} tw_frame;

static inline double tw_frame_standardise(const tw_frame *frame, int64_t term, double stored) {
    return (stored - frame->centre[term]) * frame->scale[term];
}

/* The least and greatest stored value of each term, in all the rows and then in each class. A row of counts
 * is in class 1 if it has a success, and in class 0 if it could have had more. Measurements are in class 0.
 */
typedef struct tw_survey {
    double *least, *greatest;
    tw_vectors low, high;
} tw_survey;

typedef struct tw_rows {
    const tw_design *design;
    const tw_kernels *kernels;
    tw_loss loss;
    int threads;
    tw_watch *watch;
    tw_error *error;
    tw_frame frame;
    tw_survey survey; /* NULLs until tw_rows_survey */
    int64_t passes;
    bool backwards; /* the last pass took its lanes from the end */

    int64_t outputs;           /* blocks of terms in theta: 1, or for softmax the classes less 1 */
    int64_t row_bytes;         /* the work in a row, as bytes that the kernels read */
    int64_t block_rows;        /* a power of two */
    int64_t lanes;             /* stretches of rows, each with partial sums of its own */
    struct tw_cursor *cursors; /* one for each thread */
    double *coefficients;
    double *woven; /* those again, if softmax weaves its classes (softmax.h); else NULL */
    double *partial_sums;
} tw_rows;

static inline int64_t tw_rows_unknowns(const tw_rows *rows) {
    return rows->outputs * rows->design->size;
}

/* The numbers that a row has in an array of eta. */
static inline int64_t tw_rows_logits(const tw_rows *rows) {
    return rows->outputs + (rows->loss == TW_LOSS_SOFTMAX);
}

/* The loss that suits the design's target. */
tw_loss tw_rows_loss(const tw_design *design);

/* Finishes `rows`, whose fields up to `error`, and frame.largest_scale, are filled in and the rest zero.
 * Close it whether this fails or not. */
tw_code tw_rows_open(tw_rows *rows);
void tw_rows_close(tw_rows *rows);

/* What an evaluation is asked for. Outputs that are NULL are not computed. With c the second derivative of
 * a row's weighted loss, the Hessian is the sum of c z z' over the standardised rows z. For softmax, c
 * is that of the shared form (softmax.h), and what is said to be for each row is for each class and row. */
typedef struct tw_request {
    const double *theta;      /* NULL, with `curvatures`, for a summary alone */
    const double *curvatures; /* one for each row, in place of c; or NULL */
    bool flat;                /* the weights take the place of c */
    bool rough;               /* TW_LOSS_ROUGH_POISSON takes the place of the loss */
    const double *diagonal;   /* added to the Hessian in a summary, for all but the intercept; or NULL */
    bool symmetric;           /* that is a prior on every class of softmax, the first too */
    double value;
    double *gradient;
    double *eta;               /* z . theta, plus the offset, for each row */
    double *chances;           /* of softmax, times the square root of the weight, for each row */
    double *sketched_gradient; /* of a linear model's sketch, if tw_summary_sketches_target; not with sums */
    double *sums, *squares;    /* of c z and c z^2, for each term; both or neither */
    double *total;             /* of c, even without an intercept; only with those */
} tw_request;

tw_code tw_rows_evaluate(tw_rows *rows, tw_request *request);

/* The value and the gradient alone, with their sums in twice the precision. About twenty times slower. */
tw_code tw_rows_evaluate_precisely(tw_rows *rows, tw_request *request);

/* The Hessian times a direction. The outputs that `at` asks for are not written. */
tw_code tw_rows_hessian_product(tw_rows *rows, const tw_request *at, const double *direction,
                                double *product);

/* The sum of the standardised rows, each times a random sign and the square root of its weight. With `graded`
 * the signs have random sizes too, up to 1. */
tw_code tw_rows_sum_at_random(tw_rows *rows, uint64_t seed, bool graded, double *sums);

typedef enum tw_reduction {
    TW_GRAM32, /* the Gram matrix, from float32 products */
    TW_GRAM64,
    TW_QR, /* the triangle of a Householder QR factorisation */
} tw_reduction;

/* How to summarise the Hessian: from the rows themselves, or from a CountSketch of them, which adds each
 * row with a random sign to one of fewer buckets. */
typedef struct tw_summary {
    tw_reduction reduction;
    int64_t buckets; /* 0 for the rows themselves */
    int copies;      /* independent sketches, stacked; each takes a pass */
} tw_summary;

static inline bool tw_summary_sketches_target(tw_summary summary) {
    return summary.reduction == TW_GRAM32 && summary.buckets > 0;
}

/* The operations that one row adds to a Gram matrix: the square of the terms, or less if the rows are sparse,
 * which is when enough of the terms are levels or sparse columns. */
double tw_rows_gram_cost(const tw_design *design);
bool tw_rows_are_sparse(const tw_design *design);

/* Room for a summary of `size` terms; release matrix->cells with tw_rows_free_matrix. */
bool tw_rows_allocate_matrix(int64_t size, tw_matrix *matrix);
void tw_rows_free_matrix(tw_matrix matrix);

/* Evaluates, and in the same pass leaves the summary in the upper triangle of `matrix`. For softmax that
 * is the shared form's G if the matrix has one class's size. Otherwise it is the whole Hessian, at a pass for
 * each pair of classes, and `curvatures` stand in for the chances. */
tw_code tw_rows_summarise(tw_rows *rows, tw_request *request, tw_summary summary, uint64_t seed,
                          tw_matrix matrix);

/* Vector i of `copy` becomes row i of all the ranks': standardised, less the shifts, times the stretches. */
tw_code tw_rows_copy(tw_rows *rows, const double *shifts, const double *stretches, tw_vectors copy);

/* The c of each row of all the ranks'. */
tw_code tw_rows_curvatures(tw_rows *rows, const double *theta, double *curvatures);

/* eta[i] = z . theta, at least for the rows where `wanted` is true or NULL. */
tw_code tw_rows_predict(tw_rows *rows, const double *theta, const bool *wanted, double *eta);

/* For each column v of `directions`, the square root of the sum of c (z . v)^2. `at` is read likewise. */
tw_code tw_rows_lengths(tw_rows *rows, const tw_request *at, tw_matrix directions, double *lengths);

/* Fills in rows->survey, once. A cell that is not finite is an error. */
tw_code tw_rows_survey(tw_rows *rows);

/* The error for sums that are not finite though every cell is. */
tw_code tw_rows_refuse_overflow(const tw_rows *rows);

/* Corrects the scales that the survey shows to be far off, and says whether there were any. */
bool tw_rows_reframe(tw_rows *rows);

/* The variance of the eigenvalues of the terms' correlation matrix, estimated from a few rows. It is near
 * 0 for independent columns. */
tw_code tw_rows_correlation(tw_rows *rows, double *spread);

#endif
