/* A made-up table, and fits of formulas to it through the public interface. */
#ifndef TW_TESTS_CURVES_H
#define TW_TESTS_CURVES_H

#include "fits.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef enum column {
    T, /* uniform on [0, 10) */
    X, /* uniform on [-1, 1), as is Z */
    Z,
    DECAY,  /* 3 exp(-t/2) + 1/2, with noise */
    LINE,   /* 1 + 2x, with noise */
    COIN,   /* 1 with the chance sigmoid(2x) */
    WEIGHT, /* 0, 1 or 2 */
    GAPPY,  /* as DECAY, but missing where the weight is 0 */
    COLUMNS
} column;

typedef struct rows {
    int64_t count;
    double *cells[COLUMNS];
    tw_table *table;
} rows;

static inline rows make_rows(int64_t count) {
    static const char *const names[] = {"t", "x", "z", "decay", "line", "coin", "weight", "gappy"};
    rows data = {.count = count};
    dice from = {.seed = 7};
    for (int k = 0; k < COLUMNS; k++) {
        data.cells[k] = roll_many(&from, count);
    }
    double *const *c = data.cells;
    for (int64_t i = 0; i < count; i++) {
        c[T][i] = 5 * (c[T][i] + 1);
        c[DECAY][i] = 3 * exp(-c[T][i] / 2) + 0.5 + c[DECAY][i] / 10;
        c[LINE][i] += 1 + 2 * c[X][i];
        c[COIN][i] = c[COIN][i] < tanh(c[X][i]);
        c[WEIGHT][i] = (double)roll_below(&from, 3);
        c[GAPPY][i] = c[WEIGHT][i] > 0 ? c[DECAY][i] : NAN;
    }
    assert_int_equal(tw_table_create(count, &data.table, NULL), TW_OK);
    for (int k = 0; k < COLUMNS; k++) {
        assert_int_equal(tw_table_add_numbers(data.table, names[k], c[k], NULL), TW_OK);
    }
    return data;
}

static inline void free_rows(const rows *data) {
    tw_table_free(data->table);
    for (int k = 0; k < COLUMNS; k++) {
        free(data->cells[k]);
    }
}

/* The rows that a group of tests shares. */
static inline int open_rows(void **state) {
    rows *data = zeros(1, sizeof *data);
    *data = make_rows(301);
    *state = data;
    return 0;
}

static inline int close_rows(void **state) {
    free_rows(*state);
    free(*state);
    return 0;
}

/* With a formula, the model is a curve if it has a "~", and otherwise a likelihood. */
static inline tw_code try_rows(const rows *data, tw_fit_options options, tw_fit_result *result,
                               tw_error *error) {
    if (options.curve.formula) {
        options.model = strchr(options.curve.formula, '~') ? TW_CURVE : TW_LIKELIHOOD;
    }
    return tw_fit(data->table, &options, result, error);
}

static inline tw_fit_result fit_rows(const rows *data, tw_fit_options options) {
    tw_fit_result result;
    tw_error error;
    require_answer(try_rows(data, options, &result, &error), &error);
    return result;
}

/* Both converge, to the same estimates and standard errors in the terms of the second. */
static inline void assert_same_fit(const rows *data, tw_fit_options one, tw_fit_options other, double share) {
    tw_fit_result got = fit_rows(data, one), want = fit_rows(data, other);
    assert_int_equal(got.status, TW_CONVERGED);
    assert_int_equal(want.status, TW_CONVERGED);
    for (int64_t j = 0; j < want.term_count; j++) {
        assert_relative(got.terms[j].estimate, want.terms[j].estimate, share);
        assert_int_equal(isnan(got.terms[j].std_error), isnan(want.terms[j].std_error));
        if (!isnan(want.terms[j].std_error)) {
            assert_relative(got.terms[j].std_error, want.terms[j].std_error, share);
        }
    }
    if (one.prior == TW_PRIOR_NONE) {
        assert_relative(got.log_likelihood, want.log_likelihood, share);
    }
    assert_int_equal(got.rows_used, want.rows_used);
    tw_fit_result_free(&got);
    tw_fit_result_free(&want);
}

#endif
