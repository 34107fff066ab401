/* Made-up samples, fits of them through the public interface, and a check of a fit that shares no code with
 * the library. */
#ifndef TW_TESTS_FITS_H
#define TW_TESTS_FITS_H

#include "files.h"
#include "numerics.h"

#include <cblas.h>
#include <lapacke.h>
#include <omp.h>
#include <thalweg/fit.h>

/* The columns x1, x2, ..., the target y, and perhaps the weights w. */
typedef struct sample {
    int64_t rows, columns;
    tw_model model;
    tw_type type; /* in which the library is given the cells */
    tw_order order;
    double overlap; /* a cell is uniform on [-1, 1), plus this times the cell before it */
    bool weighted;  /* by 1, 2 or 3 */
    uint64_t seed;
    double *x, *y, *weights; /* x is in row order */
} sample;

/* The cell of column xj, which is term j of a model with an intercept. */
static inline double *cell(const sample *data, int64_t row, int64_t j) {
    return &data->x[row * data->columns + j - 1];
}

/* Fills in the arrays. The cells are multiples of 2^-16, so float32 holds them and their short sums. */
static inline sample draw(sample data) {
    dice from = {.seed = data.seed};
    double *slopes = roll_many(&from, data.columns);
    data.x = zeros(data.rows * data.columns, sizeof *data.x);
    data.y = zeros(data.rows, sizeof *data.y);
    data.weights = data.weighted ? zeros(data.rows, sizeof *data.weights) : NULL;
    for (int64_t i = 0; i < data.rows; i++) {
        double x = 0;
        double sum = 0;
        for (int64_t j = 1; j <= data.columns; j++) {
            const double fresh = roll(&from);
            x = fresh + data.overlap * x;
            *cell(&data, i, j) = (double)(int64_t)(x * 0x1p16) * 0x1p-16;
            sum += fresh * slopes[j - 1];
        }
        const double eta = 0.5 + 3 * sum / sqrt((double)data.columns);
        const double noise = roll(&from);
        data.y[i] = data.model == TW_LINEAR ? eta + noise : noise < tanh(eta / 2);
        if (data.weights) {
            data.weights[i] = (double)(1 + roll_below(&from, 3));
        }
    }
    free(slopes);
    return data;
}

static inline void free_sample(const sample *data) {
    free(data->x);
    free(data->y);
    free(data->weights);
}

static inline void *stored_cells(const sample *data) {
    const int64_t row_step = data->order == TW_ROW_ORDER ? data->columns : 1;
    const int64_t column_step = data->order == TW_ROW_ORDER ? 1 : data->rows;
    void *cells = zeros(data->rows * data->columns, tw_type_size(data->type));
    for (int64_t i = 0; i < data->rows; i++) {
        for (int64_t j = 0; j < data->columns; j++) {
            if (data->type == TW_FLOAT32) {
                ((float *)cells)[i * row_step + j * column_step] = (float)data->x[i * data->columns + j];
            } else {
                ((double *)cells)[i * row_step + j * column_step] = data->x[i * data->columns + j];
            }
        }
    }
    return cells;
}

/* The sample sets the target, the model and the weights. */
static inline tw_code try_sample(const sample *data, tw_fit_options options, tw_fit_result *result,
                                 tw_error *error) {
    void *copy = data->type == TW_FLOAT64 && data->order == TW_ROW_ORDER ? NULL : stored_cells(data);
    tw_table *table = NULL;
    assert_int_equal(tw_table_create(data->rows, &table, NULL), TW_OK);
    assert_int_equal(
        tw_table_add_matrix(table, copy ? copy : data->x, data->type, data->order, data->columns, NULL, NULL),
        TW_OK);
    assert_int_equal(tw_table_add_numbers(table, "y", data->y, NULL), TW_OK);
    if (data->weights) {
        assert_int_equal(tw_table_add_numbers(table, "w", data->weights, NULL), TW_OK);
        options.weights = "w";
    }
    options.target = "y";
    options.model = data->model;
    const tw_code code = tw_fit(table, &options, result, error);
    tw_table_free(table);
    free(copy);
    return code;
}

static inline void require_answer(tw_code code, const tw_error *error) {
    if (code != TW_OK) {
        fail_msg("%s", error->message);
        abort(); /* not reached, which the analyser cannot see */
    }
}

static inline tw_fit_result fit_sample(const sample *data, tw_fit_options options) {
    tw_fit_result result;
    tw_error error;
    require_answer(try_sample(data, options, &result, &error), &error);
    return result;
}

/* Frees the table. The target is y unless the options name another. */
static inline tw_fit_result fit_table(tw_table *table, tw_fit_options options) {
    tw_fit_result result;
    tw_error error;
    options.target = options.target ? options.target : "y";
    require_answer(tw_fit(table, &options, &result, &error), &error);
    tw_table_free(table);
    return result;
}

/* A file under tests/data. */
static inline tw_table *read_data(const char *file) {
    char path[1024];
    snprintf(path, sizeof path, "%s/%s", TW_TEST_DATA, file);
    tw_table *table = NULL;
    tw_error error;
    require_answer(tw_table_read(path, NULL, &table, &error), &error);
    return table;
}

static inline tw_fit_result fit_text(const char *text, tw_fit_options options) {
    return fit_table(read_bytes(text, strlen(text), NULL), options);
}

static inline void assert_fit_refused(const char *text, tw_fit_options options, const char *part) {
    tw_table *table = read_bytes(text, strlen(text), NULL);
    tw_fit_result result;
    tw_error error;
    options.target = options.target ? options.target : "y";
    assert_int_equal(tw_fit(table, &options, &result, &error), TW_ERROR_INPUT);
    assert_says(error.message, part);
    tw_fit_result_free(&result);
    assert_int_equal(tw_fit(table, &options, &result, NULL), TW_ERROR_INPUT);
    tw_table_free(table);
}

static inline void assert_status(const tw_fit_result *result, tw_status status) {
    if (result->status != status) {
        fail_msg("expected %s, but %s ended as %s: %s", tw_status_name(status), result->solver,
                 tw_status_name(result->status), result->reason);
    }
}

/* A converged fit has these estimates, in which NaN is a collinear term. */
#define assert_estimates(result, error, ...)                                                                 \
    check_estimates(result, error, (const double[]){__VA_ARGS__}, COUNT_OF(((const double[]){__VA_ARGS__})))

static inline void check_estimates(const tw_fit_result *result, double error, const double *want, int count) {
    assert_status(result, TW_CONVERGED);
    assert_int_equal(result->term_count, count);
    for (int k = 0; k < count; k++) {
        assert_int_equal(result->terms[k].collinear, isnan(want[k]) != 0);
        assert_true(isnan(want[k]) == isnan(result->terms[k].estimate));
        if (!isnan(want[k])) {
            assert_within(result->terms[k].estimate, want[k], error);
        }
    }
}

/* A fit's estimates, looked at afresh in the columns' own units. Collinear terms are held at zero. */
typedef struct audit {
    const sample *data;
    const tw_fit_result *result;
    double objective, loss;
    double *gradient;
    double *curvatures; /* of each row's loss */
    double precision;   /* of the prior */
    int64_t first;      /* the column of the first term; 0 is the intercept */
} audit;

static inline double term_cell(const audit *own, int64_t row, int64_t k) {
    return own->result->terms[k].collinear ? 0
           : k + own->first == 0           ? 1
                                           : *cell(own->data, row, k + own->first);
}

static inline void audit_row(audit *own, int64_t row, double weight) {
    const tw_fit_result *result = own->result;
    const double y = own->data->y[row];
    double eta = 0;
    for (int64_t k = 0; k < result->term_count; k++) {
        eta += result->terms[k].collinear ? 0 : term_cell(own, row, k) * result->terms[k].estimate;
    }
    const bool linear = own->data->model == TW_LINEAR;
    const double slope = linear ? eta - y : (1 - 2 * y) / (1 + exp((2 * y - 1) * eta));
    own->loss += weight * (linear ? slope * slope / 2 : log1p(exp((1 - 2 * y) * eta)));
    own->curvatures[row] = weight * (linear ? 1 : 0.5 / (1 + cosh(eta)));
    for (int64_t k = 0; k < result->term_count; k++) {
        own->gradient[k] += weight * slope * term_cell(own, row, k);
    }
}

static inline audit start_audit(const sample *data, const tw_fit_options *options,
                                const tw_fit_result *result) {
    audit own = {.data = data,
                 .result = result,
                 .gradient = zeros(result->term_count, sizeof(double)),
                 .curvatures = zeros(data->rows, sizeof(double)),
                 .precision = options->prior ? pow(options->prior_scale, -2) : 0,
                 .first = options->no_intercept};
    const double variance = options->prior && data->model == TW_LINEAR ? pow(result->noise_sd, 2) : 1;
    for (int64_t row = 0; row < data->rows; row++) {
        audit_row(&own, row, (data->weights ? data->weights[row] : 1) / variance);
    }
    own.objective = own.loss;
    for (int64_t k = !own.first; options->prior && k < result->term_count; k++) {
        own.objective += own.precision * pow(result->terms[k].estimate, 2) / 2;
        own.gradient[k] += own.precision * result->terms[k].estimate;
    }
    return own;
}

static inline void end_audit(const audit *own) {
    free(own->gradient);
    free(own->curvatures);
}

static inline double objective_of(const sample *data, tw_fit_options options, const tw_fit_result *result) {
    const audit own = start_audit(data, &options, result);
    end_audit(&own);
    return own.objective;
}

/* The upper triangle of the Hessian's inverse, in column order. To be freed. */
static inline double *inverse_hessian(const audit *own) {
    enum {
        BATCH = 256
    };
    const int size = (int)own->result->term_count;
    double *hessian = zeros((int64_t)size * size, sizeof *hessian);
    double *batch = zeros((int64_t)size * BATCH, sizeof *batch);
    for (int64_t row = 0; row < own->data->rows; row++) {
        const double root = sqrt(own->curvatures[row]);
        for (int k = 0; k < size; k++) {
            batch[row % BATCH * size + k] = root * term_cell(own, row, k);
        }
        if (row % BATCH == BATCH - 1 || row == own->data->rows - 1) {
            cblas_dsyrk(CblasColMajor, CblasUpper, CblasNoTrans, size, (int)(row % BATCH + 1), 1, batch, size,
                        1, hessian, size);
        }
    }
    for (int k = !own->first; k < size; k++) {
        hessian[k * size + k] += own->result->terms[k].collinear ? 1 : own->precision;
    }
    assert_int_equal(LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'U', size, hessian, size), 0);
    assert_int_equal(LAPACKE_dpotri(LAPACK_COL_MAJOR, 'U', size, hessian, size), 0);
    free(batch);
    return hessian;
}

/* The fit is `converged`, half of Newton's decrement shows it within the relative `gap` of the least
 * objective, and its standard errors, if it has any, follow from the Hessian. The columns must be well
 * conditioned. */
static inline void assert_optimal(const sample *data, tw_fit_options options, const tw_fit_result *result,
                                  double gap) {
    assert_status(result, TW_CONVERGED);
    omp_set_num_threads(1); /* OpenBLAS's threads spin, which is slow on a busy machine */
    const int size = (int)result->term_count;
    const audit own = start_audit(data, &options, result);
    double *inverse = inverse_hessian(&own);
    double *step = zeros(size, sizeof *step);
    cblas_dsymv(CblasColMajor, CblasUpper, size, 1, inverse, size, own.gradient, 1, 0, step, 1);
    assert_at_most(cblas_ddot(size, own.gradient, 1, step, 1) / 2 / own.objective, gap);
    assert_relative(result->objective, own.objective, 1e-10);
    const bool estimated = data->model == TW_LINEAR && !options.prior; /* else the Hessian holds the noise */
    const double dispersion = estimated ? 2 * own.loss / (double)result->residual_df : 1;
    for (int k = 0; k < size && !result->std_errors_note; k++) {
        if (!result->terms[k].collinear) {
            /* A logistic fit's Hessian is from before its last step, whose size is about sqrt(gap). */
            assert_relative(result->terms[k].std_error, sqrt(dispersion * inverse[k * size + k]),
                            1e-9 + sqrt(gap));
        }
    }
    free(inverse);
    free(step);
    end_audit(&own);
}

static inline void assert_same_bits(const tw_fit_result *one, const tw_fit_result *other) {
    assert_int_equal(one->status, other->status);
    assert_int_equal(one->term_count, other->term_count);
    assert_memory_equal(&one->objective, &other->objective, sizeof(double));
    for (int64_t k = 0; k < one->term_count; k++) {
        assert_memory_equal(&one->terms[k].estimate, &other->terms[k].estimate, sizeof(double));
        assert_memory_equal(&one->terms[k].std_error, &other->terms[k].std_error, sizeof(double));
    }
}

/* Fits on one thread and on three, which must give the same bits. */
static inline tw_fit_result fit_on_any_threads(const sample *data, tw_fit_options options) {
    options.threads = 3;
    tw_fit_result other = fit_sample(data, options);
    options.threads = 1;
    const tw_fit_result result = fit_sample(data, options);
    assert_same_bits(&result, &other);
    tw_fit_result_free(&other);
    return result;
}

#endif
