/* Made-up sparse samples, and tables that hold the same cells in several ways. */
#ifndef TW_TESTS_SPARSE_SAMPLES_H
#define TW_TESTS_SPARSE_SAMPLES_H

#include "fits.h"

/* The columns x1, x2, ..., a category g, weights w, offsets o, and the target y. */
typedef struct sparse_sample {
    int64_t rows, columns;
    int64_t row_length; /* draws of a column, of which the early ones are the likelier */
    int64_t levels;     /* of g; 0 for no such column */
    tw_model model;
    int classes; /* of a logistic model; 0 is 2 */
    uint64_t seed;
    int64_t *starts, *indices; /* in the order drawn, with repeats */
    double *values, *y, *weights, *offsets, *groups;
} sparse_sample;

static inline double draw_target(const sparse_sample *data, dice *from, double eta) {
    const double noise = roll(from);
    if (data->model == TW_LINEAR) {
        return eta + noise;
    }
    if (data->model == TW_POISSON) {
        return floor(exp(eta / 2) * (2 + 2 * noise));
    }
    const int classes = data->classes ? data->classes : 2;
    return fmin(classes - 1, fmax(0, floor(classes * (0.5 + 0.6 * noise + tanh(eta) / 4))));
}

/* The values are multiples of 2^-8, so float32 holds them and their sums. */
static inline sparse_sample draw_sparse(sparse_sample data) {
    dice from = {.seed = data.seed};
    double *slopes = roll_many(&from, data.columns + data.levels);
    data.starts = zeros(data.rows + 1, sizeof *data.starts);
    data.indices = zeros(data.rows * data.row_length, sizeof *data.indices);
    data.values = zeros(data.rows * data.row_length, sizeof *data.values);
    data.y = zeros(4 * data.rows, sizeof *data.y);
    data.weights = data.y + data.rows;
    data.offsets = data.weights + data.rows;
    data.groups = data.offsets + data.rows;
    for (int64_t i = 0, k = 0; i < data.rows; data.starts[++i] = k) {
        data.groups[i] = data.levels ? (double)roll_below(&from, data.levels) : 0;
        double eta = data.levels ? slopes[data.columns + (int64_t)data.groups[i]] : 0;
        for (const int64_t end = k + roll_below(&from, data.row_length + 1); k < end; k++) {
            data.indices[k] = roll_below(&from, 1 + roll_below(&from, data.columns));
            data.indices[k] = k % 2 ? data.indices[k] : roll_below(&from, data.columns);
            data.values[k] = floor(256 * (roll(&from) + 0.5)) / 256;
            eta += data.values[k] * slopes[data.indices[k]] / sqrt((double)data.row_length);
        }
        data.weights[i] = (double)roll_below(&from, 8);
        data.offsets[i] = roll(&from) / 4;
        data.y[i] = draw_target(&data, &from, eta);
    }
    free(slopes);
    return data;
}

static inline void free_sparse(const sparse_sample *data) {
    free(data->starts);
    free(data->indices);
    free(data->values);
    free(data->y);
}

/* Hands a copy in another type to the table. */
static inline void *kept_as(tw_table *table, const void *from, tw_type from_type, int64_t count,
                            tw_type type) {
    void *to = zeros(count, tw_type_size(type));
    for (int64_t k = 0; k < count; k++) {
        const double value =
            from_type == TW_INT64 ? (double)((const int64_t *)from)[k] : ((const double *)from)[k];
        if (type == TW_INT32) {
            ((int32_t *)to)[k] = (int32_t)value;
        } else if (type == TW_INT64) {
            ((int64_t *)to)[k] = (int64_t)value;
        } else if (type == TW_FLOAT32) {
            ((float *)to)[k] = (float)value;
        } else {
            ((double *)to)[k] = value;
        }
    }
    assert_int_equal(tw_table_keep(table, (tw_storage){.memory = to}, NULL), TW_OK);
    return to;
}

static inline tw_table *add_other_columns(const sparse_sample *data, const tw_fit_options *options,
                                          tw_table *table) {
    assert_int_equal(tw_table_add_numbers(table, "y", data->y, NULL), TW_OK);
    assert_int_equal(data->levels ? tw_table_add_numbers(table, "g", data->groups, NULL) : TW_OK, TW_OK);
    assert_int_equal(options->weights ? tw_table_add_numbers(table, "w", data->weights, NULL) : TW_OK, TW_OK);
    assert_int_equal(options->offset ? tw_table_add_numbers(table, "o", data->offsets, NULL) : TW_OK, TW_OK);
    return table;
}

static inline double *dense_cells(const sparse_sample *data) {
    double *cells = zeros(data->rows * data->columns, sizeof *cells);
    for (int64_t i = 0; i < data->rows; i++) {
        for (int64_t k = data->starts[i]; k < data->starts[i + 1]; k++) {
            cells[i * data->columns + data->indices[k]] += data->values[k];
        }
    }
    return cells;
}

/* With the weights and the offsets if the options use them. */
static inline tw_table *dense_table(const sparse_sample *data, const tw_fit_options *options) {
    tw_table *table = NULL;
    double *cells = dense_cells(data);
    assert_int_equal(tw_table_create(data->rows, &table, NULL), TW_OK);
    assert_int_equal(tw_table_keep(table, (tw_storage){.memory = cells}, NULL), TW_OK);
    assert_int_equal(tw_table_add_matrix(table, cells, TW_FLOAT64, TW_ROW_ORDER, data->columns, NULL, NULL),
                     TW_OK);
    return add_other_columns(data, options, table);
}

static inline tw_table *sparse_table(const sparse_sample *data, const tw_fit_options *options,
                                     tw_type index_type, tw_type type) {
    tw_table *table = NULL;
    assert_int_equal(tw_table_create(data->rows, &table, NULL), TW_OK);
    const int64_t count = data->starts[data->rows];
    const tw_sparse_matrix matrix = {.columns = data->columns,
                                     .count = count,
                                     .starts =
                                         kept_as(table, data->starts, TW_INT64, data->rows + 1, index_type),
                                     .indices = kept_as(table, data->indices, TW_INT64, count, index_type),
                                     .values = kept_as(table, data->values, TW_FLOAT64, count, type),
                                     .index_type = index_type,
                                     .type = type};
    tw_error error;
    require_answer(tw_table_add_sparse(table, &matrix, NULL, &error), &error);
    return add_other_columns(data, options, table);
}

/* Lays the sample's entries out again from dense cells, which sorts them. Frees the cells. */
static inline void take_cells(sparse_sample *data, double *cells) {
    free(data->indices);
    free(data->values);
    data->indices = zeros(data->rows * data->columns, sizeof *data->indices);
    data->values = cells;
    for (int64_t i = 0, k = 0; i < data->rows; data->starts[++i] = k) {
        for (int64_t j = 0; j < data->columns; j++) {
            if (cells[i * data->columns + j] != 0) {
                data->indices[k] = j;
                data->values[k++] = cells[i * data->columns + j];
            }
        }
    }
}

static inline void assert_close_or_absent(double got, double want, double error) {
    assert_int_equal(isnan(got) != 0, isnan(want) != 0);
    if (!isnan(want)) {
        assert_within(got, want, error * (1 + fabs(want)));
    }
}

/* Standard errors are compared if both have them. */
static inline void assert_same_answer(const tw_fit_result *got, const tw_fit_result *want, double error) {
    assert_status(got, want->status);
    assert_int_equal(got->term_count, want->term_count);
    assert_int_equal(got->rows_used, want->rows_used);
    for (int64_t k = 0; k < want->term_count; k++) {
        assert_string_equal(got->terms[k].name, want->terms[k].name);
        assert_int_equal(got->terms[k].collinear, want->terms[k].collinear);
        assert_int_equal(got->terms[k].separates, want->terms[k].separates);
        if (want->status == TW_CONVERGED) {
            assert_close_or_absent(got->terms[k].estimate, want->terms[k].estimate, error);
        }
        if (!got->std_errors_note && !want->std_errors_note) {
            assert_close_or_absent(got->terms[k].std_error, want->terms[k].std_error, error);
        }
    }
    if (want->status == TW_CONVERGED) {
        assert_relative(got->objective, want->objective, fmax(1e-9, error * error));
    }
}

#endif
