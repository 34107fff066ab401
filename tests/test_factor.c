/* The triangles that can leave columns out, against the identities that define them. */
#include "numerics.h"

#include "base/threads.h"
#include "linalg/factor.h"

#include <string.h>

/* A matrix A, and room for its factor. */
typedef struct subject {
    tw_matrix a;
    tw_factor factor;
    double *noise, *work;
} subject;

static double column_product(tw_matrix a, int64_t i, int64_t j) {
    double sum = 0;
    for (int64_t row = 0; row < a.rows; row++) {
        sum += *tw_cell(a, row, i) * *tw_cell(a, row, j);
    }
    return sum;
}

/* Twice as tall as wide, so well conditioned. */
static subject random_subject(int64_t size) {
    dice from = {.seed = (uint64_t)size};
    const int64_t rows = 2 * size + 3;
    return (subject){.a = {roll_many(&from, rows * size), rows, size, rows},
                     .factor = {.r = {zeros((size + 1) * size, sizeof(double)), size, size, size + 1},
                                .left_out = zeros(size, sizeof(bool)),
                                .norms = zeros(size, sizeof(double))},
                     .noise = zeros(size, sizeof(double)),
                     .work = zeros(size * TW_QR_WORK, sizeof(double))};
}

static void free_subject(const subject *own) {
    free(own->a.cells);
    free(own->factor.r.cells);
    free(own->factor.left_out);
    free(own->factor.norms);
    free(own->noise);
    free(own->work);
}

static void measure_columns(const subject *own, double relative_noise) {
    for (int64_t j = 0; j < own->a.columns; j++) {
        own->factor.norms[j] = sqrt(column_product(own->a, j, j));
        own->noise[j] = relative_noise * own->factor.norms[j];
    }
}

static void factor_by_cholesky(const subject *own, int threads) {
    measure_columns(own, 1e-6);
    for (int64_t j = 0; j < own->a.columns; j++) {
        for (int64_t i = 0; i <= j; i++) {
            *tw_cell(own->factor.r, i, j) = column_product(own->a, i, j);
        }
    }
    tw_factor_cholesky(&own->factor, own->noise, threads);
}

static void stack_rows(void *context, int64_t task, int thread) {
    (void)task;
    (void)thread;
    const subject *own = context;
    tw_matrix rows = own->a;
    rows.cells = zeros(rows.rows * rows.columns, sizeof(double));
    memcpy(rows.cells, own->a.cells, (size_t)(rows.rows * rows.columns) * sizeof(double));
    tw_blas_stack_qr(own->factor.r, tw_submatrix(rows, 0, 0, 2, rows.columns), false, own->work);
    tw_blas_stack_qr(own->factor.r, tw_submatrix(rows, 2, 0, rows.rows - 2, rows.columns), false, own->work);
    free(rows.cells);
}

static void factor_by_qr(subject *own) {
    measure_columns(own, 1e-13);
    tw_parallel(1, 1, stack_rows, own);
    tw_factor_prune(&own->factor, own->noise, own->work);
}

static void factor_either_way(subject *own, bool qr) {
    if (qr) {
        factor_by_qr(own);
    } else {
        factor_by_cholesky(own, 2);
    }
}

/* Solving with A'A x gives x back, if x is zero in the columns that are left out. */
static void assert_inverts(const subject *own) {
    const tw_matrix a = own->a;
    dice from = {0};
    double *x = roll_many(&from, a.columns);
    double *image = zeros(a.rows, sizeof *image);
    for (int64_t j = 0; j < a.columns; j++) {
        x[j] *= !own->factor.left_out[j];
        for (int64_t i = 0; i < a.rows; i++) {
            image[i] += *tw_cell(a, i, j) * x[j];
        }
    }
    for (int64_t j = 0; j < a.columns; j++) {
        own->work[j] = 0;
        for (int64_t i = 0; i < a.rows; i++) {
            own->work[j] += *tw_cell(a, i, j) * image[i];
        }
    }
    tw_factor_solve(&own->factor, own->work);
    for (int64_t j = 0; j < a.columns; j++) {
        assert_within(own->work[j], x[j], own->factor.left_out[j] ? 0 : 1e-12);
    }
    free(x);
    free(image);
}

static void assert_inverse(const subject *own) {
    const int64_t size = own->a.columns;
    double *diagonal = zeros(size, sizeof *diagonal);
    assert_true(tw_factor_inverse_diagonal(&own->factor, 2, diagonal));
    const tw_matrix inverse = {zeros(size * size, sizeof(double)), size, size, size};
    tw_factor_inverse(&own->factor, 2, inverse);
    for (int64_t j = 0; j < size; j++) {
        memset(own->work, 0, (size_t)size * sizeof *own->work);
        own->work[j] = 1;
        tw_factor_solve(&own->factor, own->work);
        assert_relative(diagonal[j], own->work[j], 1e-12);
        for (int64_t i = 0; i < size; i++) {
            assert_within(*tw_cell(inverse, i, j), own->work[i], 1e-12 * sqrt(diagonal[i] * diagonal[j]));
        }
    }
    free(inverse.cells);
    free(diagonal);
}

static void factors_invert_the_gram_matrix(void **state) {
    (void)state;
    static const int64_t sizes[] = {1, 2, 7, 96, 97, 129, 301}; /* around the tiles and the bands */
    for (int k = 0; k < 2 * COUNT_OF(sizes); k++) {
        subject own = random_subject(sizes[k / 2]);
        factor_either_way(&own, k % 2);
        assert_null(memchr(own.factor.left_out, true, (size_t)own.a.columns));
        assert_inverts(&own);
        assert_inverse(&own);
        free_subject(&own);
    }
}

/* Column 9 is zero, 5 is marked, and 40 and 110 are twice column 1 less the column before them. */
static void check_dependent_columns(bool qr) {
    subject own = random_subject(120);
    for (int64_t i = 0; i < own.a.rows; i++) {
        *tw_cell(own.a, i, 9) = 0;
        *tw_cell(own.a, i, 40) = 2 * *tw_cell(own.a, i, 1) - *tw_cell(own.a, i, 39);
        *tw_cell(own.a, i, 110) = 2 * *tw_cell(own.a, i, 1) - *tw_cell(own.a, i, 109);
    }
    own.factor.left_out[5] = true;
    factor_either_way(&own, qr);
    tw_factor_dependency(&own.factor, 110, own.work);
    for (int64_t j = 0; j < 120; j++) {
        assert_int_equal(own.factor.left_out[j], j == 5 || j == 9 || j == 40 || j == 110);
        assert_within(own.work[j], (j == 110) + (j == 109) - 2 * (j == 1), 1e-12);
    }
    assert_relative(tw_factor_tolerance(&own.factor, own.noise, own.work),
                    2 * own.noise[1] + own.noise[109] + own.noise[110], 1e-10);
    assert_inverts(&own);
    assert_inverse(&own);
    free_subject(&own);
}

static void the_later_of_dependent_columns_is_left_out(void **state) {
    (void)state;
    check_dependent_columns(false);
    check_dependent_columns(true);
}

/* Columns (1, 0) and (cos t, sin t), whatever their lengths, have the least eigenvalue 1 - cos t. */
static void the_least_eigenvalue_shows_close_columns(void **state) {
    (void)state;
    const double angle = 1e-4;
    subject own = random_subject(30);
    memset(own.a.cells, 0, (size_t)(own.a.rows * 30) * sizeof(double));
    for (int64_t j = 0; j < 30; j++) {
        *tw_cell(own.a, j, j) = (double)(j + 1);
    }
    *tw_cell(own.a, 3, 20) = 1e6 * cos(angle);
    *tw_cell(own.a, 20, 20) = 1e6 * sin(angle);
    factor_by_qr(&own);
    assert_relative(tw_factor_least_eigenvalue(&own.factor, own.work), 2 * pow(sin(angle / 2), 2), 1e-9);
    free_subject(&own);
}

static void cholesky_has_the_same_bits_on_any_threads(void **state) {
    (void)state;
    const subject one = random_subject(301);
    const subject many = random_subject(301);
    factor_by_cholesky(&one, 1);
    factor_by_cholesky(&many, 3);
    assert_memory_equal(one.factor.r.cells, many.factor.r.cells, sizeof(double) * 301 * 302);
    free_subject(&one);
    free_subject(&many);
}

static void a_watch_stops_cholesky(void **state) {
    (void)state;
    const subject own = random_subject(301);
    volatile sig_atomic_t cancel = 0;
    tw_watch watch = {.cancel = &cancel};
    assert_int_equal(tw_factor_cholesky_watched(&own.factor, own.noise, 1, &watch), TW_OK);
    cancel = 1;
    assert_int_equal(tw_factor_cholesky_watched(&own.factor, own.noise, 1, &watch), TW_STOPPED);
    free_subject(&own);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(factors_invert_the_gram_matrix),
        cmocka_unit_test(the_later_of_dependent_columns_is_left_out),
        cmocka_unit_test(the_least_eigenvalue_shows_close_columns),
        cmocka_unit_test(cholesky_has_the_same_bits_on_any_threads),
        cmocka_unit_test(a_watch_stops_cholesky),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
