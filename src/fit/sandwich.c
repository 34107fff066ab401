#include "fit/sandwich.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/threads.h"
#include "linalg/vectors.h"

#include <stdlib.h>

enum {
    STRIP = 128, /* columns of a product in one task */
    CHUNK = 1024 /* clusters at a time */
};

/* C += A' B, or only as much as covers the upper triangle. */
typedef struct product {
    tw_matrix a, b, c;
    bool upper;
} product;

static void negate(tw_matrix matrix) {
    for (int64_t j = 0; j < matrix.columns; j++) {
        tw_scale(matrix.rows, -1, tw_cell(matrix, 0, j));
    }
}

static void add_strip(void *context, int64_t task, int thread) {
    (void)thread;
    const product *job = context;
    const int64_t first = task * STRIP;
    const int64_t width = tw_min(STRIP, job->c.columns - first);
    const int64_t height = job->upper ? first + width : job->c.rows;
    const tw_matrix strip = tw_submatrix(job->c, 0, first, height, width);
    negate(strip);
    tw_blas_subtract_product(tw_submatrix(job->a, 0, 0, job->a.rows, height),
                             tw_submatrix(job->b, 0, first, job->b.rows, width), strip);
    negate(strip);
}

static void add_product(product job, int threads) {
    tw_parallel(threads, tw_divide_up(job.c.columns, STRIP), add_strip, &job);
}

static void mirror(tw_matrix matrix) {
    for (int64_t j = 0; j < matrix.columns; j++) {
        for (int64_t i = 0; i < j; i++) {
            *tw_cell(matrix, j, i) = *tw_cell(matrix, i, j);
        }
    }
}

static tw_matrix zeros(int64_t rows, int64_t columns) {
    return (tw_matrix){tw_allocate_zeros(rows * columns, sizeof(double)), rows, columns, rows};
}

tw_code tw_sandwich_open(tw_sandwich *sandwich, tw_error *error) {
    sandwich->threads = tw_thread_count(sandwich->threads);
    sandwich->meat = zeros(sandwich->size, sandwich->size);
    sandwich->totals = zeros(sandwich->size, sandwich->clusters.count);
    return sandwich->meat.cells && sandwich->totals.cells ? TW_OK : tw_out_of_memory(error);
}

void tw_sandwich_close(tw_sandwich *sandwich) {
    free(sandwich->meat.cells);
    free(sandwich->totals.cells);
}

void tw_sandwich_add(const tw_sandwich *sandwich, int64_t first, tw_matrix scores) {
    if (!sandwich->clusters.of_row) {
        add_product((product){scores, scores, sandwich->meat, true}, sandwich->threads);
        return;
    }
    const int32_t *clusters = sandwich->clusters.of_row + first;
    for (int64_t j = 0; j < sandwich->size; j++) {
        for (int64_t i = 0; i < scores.rows; i++) {
            *tw_cell(sandwich->totals, j, clusters[i]) += *tw_cell(scores, i, j);
        }
    }
}

static double small_sample_factor(const tw_sandwich *sandwich) {
    const double clusters = (double)sandwich->clusters.count;
    const double freedom = sandwich->rows - (double)sandwich->estimated;
    if (clusters > 0) {
        return clusters / (clusters - 1) * (sandwich->rows - 1) / freedom;
    }
    return sandwich->least_squares ? sandwich->rows / freedom : 1;
}

/* From totals T it is F'F with F = T'B, which squares no condition number. */
tw_code tw_sandwich_finish(const tw_sandwich *sandwich, double *bread, tw_error *error) {
    const int64_t size = sandwich->size;
    const bool has_totals = sandwich->totals.columns > 0;
    const tw_matrix filling = has_totals ? sandwich->totals : sandwich->meat;
    const tw_matrix slice = {bread, size, size, size};
    const tw_matrix half = zeros(has_totals ? tw_min(filling.columns, CHUNK) : size, size);
    const tw_matrix whole = zeros(size, size);
    const tw_code code = half.cells && whole.cells ? TW_OK : tw_out_of_memory(error);
    if (code == TW_OK) {
        if (!has_totals) {
            mirror(filling);
        }
        for (int64_t first = 0; first < filling.columns; first += half.rows) {
            const tw_matrix some = tw_submatrix(half, 0, 0, tw_min(half.rows, filling.columns - first), size);
            tw_zero(half.rows * size, half.cells);
            add_product((product){tw_submatrix(filling, 0, first, size, some.rows), slice, some, false},
                        sandwich->threads);
            add_product((product){has_totals ? some : slice, some, whole, true}, sandwich->threads);
        }
        mirror(whole);
        tw_copy(size * size, whole.cells, bread);
        tw_scale(size * size, small_sample_factor(sandwich), bread);
    }
    free(half.cells);
    free(whole.cells);
    return code;
}
