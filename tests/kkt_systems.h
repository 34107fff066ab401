/* Newton systems for the tests: built entry by entry, and checked by plain loops. */
#ifndef TW_TESTS_KKT_SYSTEMS_H
#define TW_TESTS_KKT_SYSTEMS_H

#include "numerics.h"

#include "linalg/kkt.h"

#include <string.h>

typedef struct entry_list {
    int64_t count, capacity;
    int64_t *rows, *columns;
    double *values;
} entry_list;

typedef struct test_system {
    int64_t n, m;
    entry_list hessian, jacobian;
    double *diagonal; /* primal, then dual */
} test_system;

static inline test_system empty_system(int64_t n, int64_t m) {
    return (test_system){.n = n, .m = m, .diagonal = zeros(n + m, sizeof(double))};
}

static inline void free_entries(entry_list *list) {
    free(list->rows);
    free(list->columns);
    free(list->values);
    *list = (entry_list){0};
}

static inline void free_system(test_system *s) {
    free_entries(&s->hessian);
    free_entries(&s->jacobian);
    free(s->diagonal);
}

static inline void *resized(void *items, int64_t count) {
    void *moved = realloc(items, (size_t)count * 8);
    if (!moved) {
        abort();
    }
    return moved;
}

static inline void add_entry(entry_list *list, int64_t row, int64_t column, double value) {
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 16;
        list->rows = resized(list->rows, list->capacity);
        list->columns = resized(list->columns, list->capacity);
        list->values = resized(list->values, list->capacity);
    }
    list->rows[list->count] = row;
    list->columns[list->count] = column;
    list->values[list->count++] = value;
}

static inline void add_curvature(test_system *s, int64_t i, int64_t j, double value) {
    add_entry(&s->hessian, i > j ? i : j, i > j ? j : i, value);
}

static inline tw_kkt *create_kkt(const test_system *s, int threads, const char *kernels) {
    const tw_kkt_shape shape = {s->n,
                                s->m,
                                {s->hessian.count, s->hessian.rows, s->hessian.columns},
                                {s->jacobian.count, s->jacobian.rows, s->jacobian.columns}};
    tw_kkt *kkt = tw_kkt_create(shape, threads, kernels);
    if (!kkt) {
        abort();
    }
    return kkt;
}

static inline tw_inertia factor_kkt(tw_kkt *kkt, const test_system *s, bool stop_early) {
    const tw_kkt_values values = {s->hessian.values, s->jacobian.values, s->diagonal, s->diagonal + s->n};
    return tw_kkt_factor(kkt, values, stop_early);
}

typedef struct matrix_entry {
    int64_t row, column;
    double value;
} matrix_entry;

static inline int64_t entry_count(const test_system *s) {
    return s->hessian.count + s->jacobian.count + s->n + s->m;
}

/* Entry k of the whole lower triangle. A row that is taken out has only a diagonal of 1 or -1. */
static inline matrix_entry entry_at(const test_system *s, int64_t k) {
    const int64_t in_jacobian = k - s->hessian.count, i = in_jacobian - s->jacobian.count;
    if (i >= 0) {
        return (matrix_entry){i, i, (i < s->n ? 1 : -1) * (s->diagonal[i] == INFINITY ? 1 : s->diagonal[i])};
    }
    const entry_list *list = in_jacobian < 0 ? &s->hessian : &s->jacobian;
    const int64_t at = in_jacobian < 0 ? k : in_jacobian;
    const int64_t row = list->rows[at] + (in_jacobian < 0 ? 0 : s->n), column = list->columns[at];
    const bool absent = s->diagonal[row] == INFINITY || s->diagonal[column] == INFINITY;
    return (matrix_entry){row, column, absent ? 0 : list->values[at]};
}

/* K x, or with `magnitudes` |K| |x|. */
static inline double *multiply(const test_system *s, const double *x, bool magnitudes) {
    double *product = zeros(s->n + s->m, sizeof *product);
    for (int64_t k = 0; k < entry_count(s); k++) {
        const matrix_entry e = entry_at(s, k);
        const double across = e.value * x[e.column], down = e.row == e.column ? 0 : e.value * x[e.row];
        product[e.row] += magnitudes ? fabs(across) : across;
        product[e.column] += magnitudes ? fabs(down) : down;
    }
    return product;
}

/* Solves for the right side K x0, where x0 is about `sizes`, or 1. Returns the largest share that a residual
 * has of its row's terms. Rows that are taken out are given NaN, and must get 0. */
static inline double solve_error(tw_kkt *kkt, const test_system *s, const double *sizes) {
    const int64_t size = s->n + s->m;
    dice from = {.seed = 7};
    double *x = zeros(size, sizeof *x), worst = 0;
    for (int64_t i = 0; i < size; i++) {
        const double value = roll(&from);
        x[i] = s->diagonal[i] == INFINITY ? 0 : (value + copysign(1, value)) * (sizes ? sizes[i] : 1);
    }
    double *b = multiply(s, x, false), *least_terms = multiply(s, x, true);
    for (int64_t i = 0; i < size; i++) {
        x[i] = s->diagonal[i] == INFINITY ? NAN : b[i];
    }
    tw_kkt_solve(kkt, x);
    double *product = multiply(s, x, false), *terms = multiply(s, x, true);
    for (int64_t i = 0; i < size; i++) {
        const double error = product[i] == b[i] ? 0 : fabs(product[i] - b[i]) / (terms[i] + least_terms[i]);
        worst = isnan(error) ? INFINITY : fmax(worst, error);
    }
    free(x), free(b), free(least_terms), free(product), free(terms);
    return worst;
}

/* Refinement stops at 1e-10, by a measure that is a little kinder to rows with small terms. */
static const double SOLVED = 1e-9;

/* Stopping early must not change the verdict, and a system that has one must be solved. */
static inline void check_system(const test_system *s, const char *kernels, tw_inertia expected,
                                const double *sizes) {
    tw_kkt *kkt = create_kkt(s, 1, kernels);
    assert_int_equal(factor_kkt(kkt, s, true), expected);
    assert_int_equal(factor_kkt(kkt, s, false), expected);
    if (expected != TW_INERTIA_SINGULAR) {
        assert_at_most(solve_error(kkt, s, sizes), SOLVED);
    }
    tw_kkt_free(kkt);
}

static inline void assert_inertia(const test_system *s, tw_inertia expected) {
    check_system(s, NULL, expected, NULL);
}

#endif
