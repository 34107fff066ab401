/* Changes to a table whose effect on the fit is known, tried on seeded samples of many shapes. */
#include "fits.h"

enum {
    TRIALS = 48
};

static const tw_fit_options DEFAULTS = {0};

/* One in eight is past the size that QR takes. */
static sample draw_trial(int trial) {
    dice from = {.seed = (uint64_t)trial};
    const int64_t columns = 1 + roll_below(&from, 20);
    const int64_t rows = (trial % 16 >= 14 ? 100000 / columns : 30 * (columns + 2)) + roll_below(&from, 64);
    const bool by_columns = roll(&from) > 0;
    return draw((sample){.rows = rows,
                         .columns = columns,
                         .model = trial % 2 ? TW_LOGISTIC : TW_LINEAR,
                         .order = by_columns ? TW_COLUMN_ORDER : TW_ROW_ORDER,
                         .overlap = 0.9 * roll(&from),
                         .weighted = true,
                         .seed = from.seed});
}

/* Small fits go to full precision, so estimates agree to a tiny part of their standard errors. */
static void assert_same_term(const tw_term *got, const tw_term *want, double unit) {
    assert_within(got->estimate * unit, want->estimate, 1e-10 * want->std_error);
    assert_relative(got->std_error * fabs(unit), want->std_error, 1e-10);
}

/* Fits the sample again, and compares the terms from `first` on. Term j has shrunk by units[j]. */
static void assert_refit_matches(const sample *data, tw_fit_options options, const tw_fit_result *want,
                                 int64_t first, const double *units) {
    tw_fit_result got = fit_sample(data, options);
    assert_status(&got, TW_CONVERGED);
    assert_relative(got.log_likelihood, want->log_likelihood, 1e-11);
    for (int64_t j = first; j < want->term_count; j++) {
        assert_same_term(&got.terms[j], &want->terms[j], units ? units[j] : 1);
    }
    tw_fit_result_free(&got);
}

typedef void (*property)(sample *data, const tw_fit_result *before, dice *from);

static void holds_in_every_trial(void **state) {
    const property check = *(const property *)*state;
    for (int trial = 0; trial < TRIALS; trial++) {
        sample data = draw_trial(trial);
        tw_fit_result before = fit_sample(&data, DEFAULTS);
        assert_status(&before, TW_CONVERGED);
        check(&data, &before, &(dice){.seed = (uint64_t)trial});
        tw_fit_result_free(&before);
        free_sample(&data);
    }
}

static void the_gradient_vanishes(sample *data, const tw_fit_result *before, dice *from) {
    (void)from;
    assert_optimal(data, DEFAULTS, before, 1e-24);
}

static void units_scale_the_estimates(sample *data, const tw_fit_result *before, dice *from) {
    double *units = roll_many(from, 1 + data->columns);
    units[0] = 1;
    for (int64_t j = 1; j <= data->columns; j++) {
        units[j] = copysign(pow(10, 200 * roll(from)), units[j]);
        for (int64_t i = 0; i < data->rows; i++) {
            *cell(data, i, j) *= units[j];
        }
    }
    assert_refit_matches(data, DEFAULTS, before, 0, units);
    free(units);
}

/* The sums are exact, and leave a column as little as 2^-35 of its size to vary by. */
static void shifts_change_only_the_intercept(sample *data, const tw_fit_result *before, dice *from) {
    for (int64_t j = 1; j <= data->columns; j++) {
        const double shift = ldexp(1, (int)roll_below(from, 36));
        for (int64_t i = 0; i < data->rows; i++) {
            *cell(data, i, j) += shift;
        }
    }
    assert_refit_matches(data, DEFAULTS, before, 1, NULL);
}

static void swap(double *a, double *b) {
    const double kept = *a;
    *a = *b;
    *b = kept;
}

static void the_order_of_rows_is_no_matter(sample *data, const tw_fit_result *before, dice *from) {
    for (int64_t i = 1; i < data->rows; i++) {
        const int64_t other = roll_below(from, i + 1);
        for (int64_t j = 1; j <= data->columns; j++) {
            swap(cell(data, i, j), cell(data, other, j));
        }
        swap(&data->y[i], &data->y[other]);
        swap(&data->weights[i], &data->weights[other]);
    }
    assert_refit_matches(data, DEFAULTS, before, 0, NULL);
}

static void storage_and_kernels_are_no_matter(sample *data, const tw_fit_result *before, dice *from) {
    data->type = TW_FLOAT32;
    data->order = roll(from) > 0 ? TW_COLUMN_ORDER : TW_ROW_ORDER;
    assert_refit_matches(data, (tw_fit_options){.kernels = roll(from) > 0 ? "baseline" : NULL}, before, 0,
                         NULL);
}

/* A linear model counts a weighted row once in its degrees of freedom, and its errors differ by that. */
static void a_weight_is_as_many_rows(sample *data, const tw_fit_result *before, dice *from) {
    (void)from;
    sample repeated = draw((sample){.rows = 3 * data->rows, .columns = data->columns, .model = data->model});
    repeated.rows = 0;
    for (int64_t i = 0; i < data->rows; i++) {
        for (int copy = 0; copy < (int)data->weights[i]; copy++) {
            memcpy(cell(&repeated, repeated.rows, 1), cell(data, i, 1),
                   (size_t)data->columns * sizeof(double));
            repeated.y[repeated.rows++] = data->y[i];
        }
    }
    tw_fit_result after = fit_sample(&repeated, DEFAULTS);
    assert_relative(after.deviance, before->deviance, 1e-11);
    assert_relative(after.null_deviance, before->null_deviance, 1e-11);
    for (int64_t j = 0; j <= data->columns; j++) {
        after.terms[j].std_error *= data->model == TW_LINEAR ? before->noise_sd / after.noise_sd : 1;
        assert_same_term(&after.terms[j], &before->terms[j], 1);
    }
    tw_fit_result_free(&after);
    free_sample(&repeated);
}

static void dropped_rows_leave_no_mark(sample *data, const tw_fit_result *before, dice *from) {
    const sample padded = draw((sample){.rows = 2 * data->rows,
                                        .columns = data->columns,
                                        .model = data->model,
                                        .order = data->order,
                                        .weighted = true});
    for (int64_t i = 0; i < data->rows; i++) {
        const int64_t kept = 2 * i + roll_below(from, 2);
        memcpy(cell(&padded, kept, 1), cell(data, i, 1), (size_t)data->columns * sizeof(double));
        padded.y[kept] = data->y[i];
        padded.weights[kept] = data->weights[i];
        *cell(&padded, kept ^ 1, 1) = 1e300;
        if (roll(from) > 0) {
            padded.y[kept ^ 1] = NAN;
        } else {
            padded.weights[kept ^ 1] = 0;
        }
    }
    assert_refit_matches(&padded, DEFAULTS, before, 0, NULL);
    free_sample(&padded);
}

#define PROPERTY(check)                                                                                      \
    {                                                                                                        \
        .name = #check, .test_func = holds_in_every_trial, .initial_state = &(property) {                    \
            check                                                                                            \
        }                                                                                                    \
    }

int main(void) {
    const struct CMUnitTest tests[] = {
        PROPERTY(the_gradient_vanishes),
        PROPERTY(units_scale_the_estimates),
        PROPERTY(shifts_change_only_the_intercept),
        PROPERTY(the_order_of_rows_is_no_matter),
        PROPERTY(storage_and_kernels_are_no_matter),
        PROPERTY(a_weight_is_as_many_rows),
        PROPERTY(dropped_rows_leave_no_mark),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
