/* The whole Hessian of a softmax model. diag(p) - p p' is the sum, over the pairs of classes, of
 * p[k] p[l] (e[k] - e[l]) (e[k] - e[l])'. So each pair adds an ordinary summary, of the rows with the
 * curvatures p[k] p[l], to four blocks, and nothing cancels. */
#include "base/error.h"
#include "base/random.h"
#include "base/threads.h"
#include "linalg/vectors.h"
#include "rows/summary.h"

#include <stdlib.h>

typedef struct pair_job {
    tw_rows *rows;
    tw_summary summary;
    tw_matrix whole, own;
    const double *chances;         /* for each class and row */
    double *curvatures;            /* for each row */
    const double *symmetric_prior; /* its precisions, or NULL */
    double *stack;                 /* for QR: a pair's rows of the whole matrix, and LAPACK's workspace */
    int64_t low, high;             /* the blocks of the pair's classes; -1 for the first class */
} pair_job;

static void add_gram(const pair_job *job) {
    const int64_t size = job->own.columns;
    const int64_t low = job->low * size;
    const int64_t high = job->high * size;
    for (int64_t j = 0; j < size; j++) {
        const double *column = tw_cell(job->own, 0, j);
        tw_add_multiple(j + 1, 1, column, tw_cell(job->whole, high, high + j));
        if (low < 0) {
            continue;
        }
        tw_add_multiple(j + 1, 1, column, tw_cell(job->whole, low, low + j));
        for (int64_t i = 0; i < size; i++) {
            *tw_cell(job->whole, low + i, high + j) = -(i <= j ? column[i] : *tw_cell(job->own, j, i));
        }
    }
}

/* Stacks [R, 0, -R, 0] under the whole triangle, from the pair's first block on. */
static void add_triangle(void *context, int64_t task, int thread) {
    (void)task;
    (void)thread;
    const pair_job *job = context;
    const int64_t size = job->own.columns;
    const int64_t first = (job->low < 0 ? job->high : job->low) * size;
    const int64_t width = job->whole.columns - first;
    const tw_matrix stack = {job->stack, size, width, size};
    tw_zero(size * width, stack.cells);
    for (int64_t j = 0; j < size; j++) {
        tw_copy(j + 1, tw_cell(job->own, 0, j), tw_cell(stack, 0, j));
        if (job->low >= 0) {
            tw_add_multiple(j + 1, -1, tw_cell(job->own, 0, j),
                            tw_cell(stack, 0, job->high * size - first + j));
        }
    }
    tw_blas_stack_qr(tw_submatrix(job->whole, first, first, width, width), stack, false,
                     job->stack + size * width);
}

static tw_code add_pairs(pair_job *job, uint64_t seed) {
    const int64_t count = job->rows->design->rows;
    for (job->high = 0; job->high < job->rows->outputs; job->high++) {
        for (job->low = -1; job->low < job->high; job->low++) {
            const double *one = job->chances + (job->low + 1) * count;
            const double *other = job->chances + (job->high + 1) * count;
            for (int64_t i = 0; i < count; i++) {
                job->curvatures[i] = one[i] * other[i];
            }
            seed = tw_random_bits(seed, 1);
            tw_request request = {
                .curvatures = job->curvatures, .diagonal = job->symmetric_prior, .symmetric = true};
            TW_TRY(tw_rows_summarise(job->rows, &request, job->summary, seed, job->own));
            if (job->summary.reduction == TW_QR) {
                tw_parallel(1, 1, add_triangle, job);
            } else {
                add_gram(job);
            }
        }
    }
    return TW_OK;
}

tw_code tw_summarise_by_pairs(tw_rows *rows, tw_request *request, tw_summary summary, uint64_t seed,
                              tw_matrix matrix) {
    const int64_t count = rows->design->rows;
    const int64_t size = rows->design->size;
    const int64_t stack_cells = summary.reduction == TW_QR ? (size + TW_QR_WORK) * matrix.columns : 0;
    double *storage =
        tw_pager_allocate(rows->design->pager, (rows->outputs + 2) * count + stack_cells, sizeof *storage);
    pair_job job = {.rows = rows,
                    .summary = summary,
                    .whole = matrix,
                    .symmetric_prior = request->symmetric ? request->diagonal : NULL};
    tw_code code = tw_rows_allocate_matrix(size, &job.own) && storage ? TW_OK : tw_out_of_memory(rows->error);
    if (code == TW_OK) {
        tw_request evaluation = *request;
        evaluation.curvatures = NULL;
        evaluation.chances = storage;
        job.chances = request->curvatures ? request->curvatures : storage;
        job.curvatures = storage + (rows->outputs + 1) * count;
        job.stack = job.curvatures + count;
        code = tw_rows_evaluate(rows, &evaluation);
        request->value = evaluation.value;
    }
    code = code == TW_OK ? add_pairs(&job, seed) : code;
    tw_rows_free_matrix(job.own);
    tw_pager_free(rows->design->pager, storage);
    return code;
}
