/* The driver of stochastic descent, through tw_minimize on a callback: its order of rows, its rules against
 * the textbooks' formulas, the rate that it finds, and how its runs end. */
#include "numerics.h"

#include "stochastic/train.h"

#include <string.h>
#include <thalweg/minimize.h>

enum {
    ROWS = 50
};

/* The mean squared error of the line x[0] + x[1] t, or its mean absolute error. The residuals about
 * y = 3 + slope * (t - middle) are +1, -1, -1, +1, ..., so that is the best line if the rows are a multiple
 * of 4. */
typedef struct line {
    int64_t rows;
    double middle, spacing, slope;
    bool absolute;
    int64_t calls, stop_at; /* the call that answers TW_STOP */
    int64_t shown, last_shown;
    double least_slope; /* that a call was made at */
} line;

static double t_of(const line *data, int64_t row) {
    return data->middle + data->spacing * ((double)row - (double)(data->rows - 1) / 2);
}

static tw_reply line_batch(void *user, const double *x, int64_t count, const int64_t *rows, double *value,
                           double *gradient) {
    line *data = user;
    *value = gradient[0] = gradient[1] = 0;
    for (int64_t i = 0; i < count; i++) {
        const double t = t_of(data, rows[i]), noise = (rows[i] + 1) % 4 < 2 ? 1 : -1;
        const double residual = x[0] + x[1] * t - (3 + data->slope * (t - data->middle) + noise);
        const double slope = data->absolute ? copysign(1, residual) : 2 * residual;
        *value += (data->absolute ? fabs(residual) : residual * residual) / (double)count;
        gradient[0] += slope / (double)count;
        gradient[1] += slope * t / (double)count;
    }
    data->least_slope = fmin(data->least_slope, x[1]);
    return ++data->calls == data->stop_at ? TW_STOP : TW_GO_ON;
}

static tw_problem problem_of(line *data) {
    return (tw_problem){.size = 2, .user = data, .row_count = data->rows, .batch = line_batch};
}

static tw_minimize_result train(tw_problem problem, tw_minimize_options options, tw_status status) {
    tw_minimize_result result;
    tw_error error;
    if (tw_minimize(&problem, &options, &result, &error) != TW_OK) {
        fail_msg("%s", error.message);
    }
    if (result.status != status) {
        fail_msg("%s: %s", tw_status_name(result.status), result.reason);
    }
    return result;
}

static void an_epoch_deals_each_row_once_and_each_pool_fairly(void **state) {
    (void)state;
    dice from = {0};
    for (int trial = 0; trial < 200; trial++) {
        const int64_t rows = 1 + roll_below(&from, trial % 2 ? 300 : 30000),
                      most = 1 + roll_below(&from, 2000);
        int64_t *listed = zeros(most, sizeof *listed), *seen = zeros(rows, sizeof *seen);
        for (int64_t turn = 0; turn < rows; turn += most) {
            tw_pool pool;
            tw_pool_deal(&pool, rows, (tw_streak){turn, rows - turn < most ? rows - turn : most},
                         (uint64_t)trial);
            tw_pool_list(&pool, true, listed);
            tw_shuffle(pool.count, listed, (uint64_t)turn);
            double early = 0;
            for (int64_t i = 0; i < pool.count; i++) {
                assert_int_equal(seen[listed[i]]++, 0);
                early += 2 * listed[i] < rows;
            }
            assert_within(early, (double)pool.count / 2, TW_STRATA / 2.0 + (double)pool.count / TW_STRATA);
        }
        for (int64_t row = 0; row < rows; row++) {
            assert_int_equal(seen[row], 1);
        }
        free(listed);
        free(seen);
    }
}

static double share_of_rate(tw_schedule schedule, double epochs, double all) {
    const double shares[] = {[TW_SCHEDULE_AUTO] = 1,
                             [TW_SCHEDULE_CONSTANT] = 1,
                             [TW_SCHEDULE_LINEAR] = 1 - epochs / all,
                             [TW_SCHEDULE_CUBIC] = pow(1 - epochs / all, 3),
                             [TW_SCHEDULE_COSINE] = pow(cos(M_PI * epochs / all / 2), 2),
                             [TW_SCHEDULE_INVERSE] = 1 / (1 + epochs),
                             [TW_SCHEDULE_INVERSE_SQRT] = pow(1 + epochs, -0.5)};
    return shares[schedule];
}

/* The run as the papers write it, with x[1] held at or below `most`. */
static void follow_textbook(line *data, tw_method method, tw_stepping by, double most, double *answer) {
    const int64_t in_epoch = (ROWS + by.batch_size - 1) / by.batch_size, steps = by.epochs * in_epoch;
    const int64_t before_average = by.average == TW_ON ? steps / 2 : steps - 1;
    double x[2] = {0}, m[2] = {0}, v[2] = {0};
    for (int64_t t = 1; t <= steps; t++) {
        int64_t rows[ROWS], count = 0;
        for (int64_t row = (t - 1) % in_epoch * by.batch_size; row < ROWS && count < by.batch_size; row++) {
            rows[count++] = row;
        }
        double g[2];
        line_batch(data, x, count, rows, &(double){0}, g);
        const double rate = by.learning_rate *
                            share_of_rate(by.schedule, (double)(t - 1) / (double)in_epoch, (double)by.epochs);
        for (int j = 0; j < 2; j++) {
            if (method == TW_METHOD_ADAM) {
                m[j] = 0.9 * m[j] + 0.1 * g[j];
                v[j] = 0.999 * v[j] + 0.001 * g[j] * g[j];
                x[j] -= rate * m[j] / (1 - pow(0.9, (double)t)) /
                        (sqrt(v[j] / (1 - pow(0.999, (double)t))) + 1e-8);
            } else {
                m[j] = by.momentum * m[j] + g[j];
                x[j] -= rate * m[j];
            }
            x[j] = j == 1 ? fmin(x[j], most) : x[j];
            answer[j] += t > before_average ? x[j] / (double)(steps - before_average) : 0;
        }
    }
}

static void with_a_learning_rate_the_steps_are_the_textbooks(void **state) {
    (void)state;
    dice from = {0};
    line data = {ROWS, .middle = 0.3, .spacing = 0.05, .slope = 2};
    for (int trial = 0; trial < 200; trial++) {
        const tw_method method = trial % 3 ? TW_METHOD_SGD : TW_METHOD_ADAM;
        const tw_stepping stepping = {.learning_rate = 0.02,
                                      .momentum = trial % 3 == 1 ? 0.7 : 0,
                                      .batch_size = 1 + roll_below(&from, 1 + roll_below(&from, ROWS + 5)),
                                      .epochs = 1 + roll_below(&from, 5),
                                      .schedule =
                                          (tw_schedule)roll_below(&from, TW_SCHEDULE_INVERSE_SQRT + 1),
                                      .average = (tw_switch)roll_below(&from, 3),
                                      .no_shuffle = true};
        const double upper[] = {INFINITY, trial % 2 ? 0.1 : INFINITY};
        tw_problem problem = problem_of(&data);
        problem.upper = upper;
        double want[2] = {0};
        follow_textbook(&data, method, stepping, upper[1], want);
        tw_minimize_result result =
            train(problem, (tw_minimize_options){.method = method, .stepping = stepping}, TW_TRAINED);
        assert_within(result.x[0], want[0], 1e-12);
        assert_within(result.x[1], want[1], 1e-12);
        tw_minimize_result_free(&result);
    }
}

/* Every stretch of every length, so that each vector's tail is tried. */
static void the_rule_is_the_same_in_float32_and_in_every_instruction_set(void **state) {
    (void)state;
    enum {
        SIZE = 37
    };
    const char *const names[] = {"baseline", "avx2", "avx512"};
    const tw_step step = {.rate = 0.1, .correction = 1.5, .age = 3};
    for (int trial = 0; trial < 9 * SIZE; trial++) {
        const tw_kernels *kernels = tw_kernels_find(names[trial % 3]);
        const int kind = trial / 3 % 3, count = trial / 9;
        dice from = {.seed = (uint64_t)trial};
        double wide[5][SIZE];
        float narrow[5][SIZE];
        for (int k = 0; k < 5 * SIZE; k++) {
            wide[k / SIZE][k % SIZE] = narrow[k / SIZE][k % SIZE] = (float)(1.5 + roll(&from));
        }
        tw_update_baseline.update64(
            &(tw_parameters){wide[0], kind > 0 ? wide[1] : NULL, kind > 1 ? wide[2] : NULL, wide[3], 0.9},
            &step, &(tw_stretch){1, count, wide[4], 0.25});
        tw_update_kernels_like(kernels ? kernels : tw_kernels_find(NULL))
            ->update32(&(tw_parameters){narrow[0], kind > 0 ? narrow[1] : NULL, kind > 1 ? narrow[2] : NULL,
                                        narrow[3], 0.9},
                       &step, &(tw_stretch){1, count, narrow[4], 0.25});
        for (int k = 0; k < 5 * SIZE; k++) {
            assert_within(narrow[k / SIZE][k % SIZE], wide[k / SIZE][k % SIZE], 2e-6);
        }
    }
}

/* The rows are sorted by their target, and the middle of t is up to a thousand times its spread. */
static void its_own_rate_suits_any_units(void **state) {
    (void)state;
    const line lines[] = {{400, .middle = 0, .spacing = 0.01, .slope = 2},
                          {400, .middle = 2000, .spacing = 0.02, .slope = -3},
                          {400, .middle = 0, .spacing = 1e-9, .slope = 1e10},
                          {20000, .middle = 1e12, .spacing = 1e8, .slope = 1e-11}};
    for (int k = 0; k < 2 * COUNT_OF(lines); k++) {
        line data = lines[k / 2];
        const tw_minimize_options options = {.method = k % 2 ? TW_METHOD_ADAM : TW_METHOD_SGD,
                                             .stepping.epochs = 200000 / data.rows};
        tw_minimize_result result = train(problem_of(&data), options, TW_TRAINED);
        assert_within(result.objective, 1, 1e-3);
        assert_relative(result.x[1], data.slope, 0.01);
        tw_minimize_result_free(&result);
    }
}

/* Any line between the two rows of points has the least mean absolute error, 1. */
static void a_cost_without_curvature_is_trained_too(void **state) {
    (void)state;
    line data = {400, .middle = 50, .spacing = 0.1, .slope = 5, .absolute = true};
    tw_minimize_result result =
        train(problem_of(&data), (tw_minimize_options){.stepping.epochs = 100}, TW_TRAINED);
    assert_int_equal(result.method, TW_METHOD_SGD);
    assert_within(result.objective, 1, 1e-3);
    tw_minimize_result_free(&result);
}

static void no_call_is_outside_the_bounds(void **state) {
    (void)state;
    line data = {400, .spacing = 0.01, .slope = -2, .least_slope = INFINITY};
    tw_problem problem = problem_of(&data);
    problem.lower = (double[]){-INFINITY, 0.1};
    problem.start = (double[]){0, 5};
    tw_minimize_result result = train(problem, (tw_minimize_options){.method = TW_METHOD_ADAM}, TW_TRAINED);
    assert_within(data.least_slope, 0.1, 0);
    assert_within(result.x[0], 3, 0.01);
    assert_within(result.x[1], 0.1, 1e-4);
    tw_minimize_result_free(&result);
}

/* The distance is relative to x, and Newton's step on a quadratic is exact. */
static void only_the_check_makes_a_run_converged(void **state) {
    (void)state;
    line data = {400, .spacing = 0.01, .slope = 2};
    tw_minimize_options options = {.stepping.epochs = 100, .tolerance = 1e-12};
    tw_minimize_result result = train(problem_of(&data), options, TW_TRAINED);
    assert_relative(result.distance, fmax(fabs(result.x[0] / 3 - 1), fabs(result.x[1] / 2 - 1)), 0.01);
    tw_minimize_result_free(&result);
    options.tolerance = 0.02;
    result = train(problem_of(&data), options, TW_CONVERGED);
    assert_true(result.iterations < 100 * data.rows);
    assert_relative(result.x[0], 3, 0.021);
    assert_relative(result.x[1], 2, 0.021);
    tw_minimize_result_free(&result);
}

/* The curvature in x[0] is 2, so whole batches are stable below a rate of 1. Just above it, a start near 3
 * first falls and then rises, but not to where it began. */
static void a_run_that_diverges_is_never_trained(void **state) {
    (void)state;
    line data = {400, .spacing = 0.005, .slope = 200};
    tw_problem problem = problem_of(&data);
    problem.start = (double[]){3.1, 0};
    const tw_stepping steppings[] = {{.learning_rate = 1e3, .epochs = 5},
                                     {.learning_rate = 1.5, .epochs = 20, .batch_size = 400},
                                     {.learning_rate = 1.05, .epochs = 60, .batch_size = 400}};
    for (int k = 0; k < COUNT_OF(steppings); k++) {
        tw_minimize_result result =
            train(problem, (tw_minimize_options){.stepping = steppings[k]}, TW_STALLED);
        assert_non_null(strstr(result.reason, "diverged"));
        assert_at_most(result.objective, 1.01 + 200 * 200 / 3.0);
        tw_minimize_result_free(&result);
    }
}

/* The slope of (x - 1)^2 / 2, so steps are stable below a rate of 2. */
static tw_reply parabola_step(void *context, const tw_batch *batch, double *cost) {
    const double slope = *(double *)context - 1;
    *cost = slope * slope / 2;
    tw_batch_update(batch, 0, 1, &slope, 0);
    return TW_GO_ON;
}

static void its_own_rate_is_halved_until_an_epoch_is_stable(void **state) {
    (void)state;
    double x = 0;
    tw_workspace workspace = {0};
    const tw_learner learner = {1000,
                                1,
                                &x,
                                .context = &x,
                                .step = parabola_step,
                                .rate = 100,
                                .epochs = 3,
                                .schedule = TW_SCHEDULE_CONSTANT};
    tw_training training = {TW_METHOD_SGD, .kernels = tw_kernels_find(NULL), .watch = &(tw_watch){0},
                            .workspace = &workspace};
    assert_int_equal(tw_train(&learner, &training, NULL), TW_OK);
    assert_int_equal(training.status, TW_TRAINED);
    assert_int_equal(training.epochs, 3);
    assert_within(training.rate, 100.0 / 64, 0);
    assert_within(x, 1, 1e-15);
    tw_workspace_free(&workspace);
}

static void limits_and_callbacks_end_a_run(void **state) {
    (void)state;
    line data = {400, .spacing = 0.01, .slope = 2};
    tw_minimize_result result = train(
        problem_of(&data), (tw_minimize_options){.method = TW_METHOD_SGD, .max_iterations = 777}, TW_LIMIT);
    assert_int_equal(result.iterations, 777);
    assert_at_most(result.objective, 3);
    tw_minimize_result_free(&result);
    result = train(problem_of(&data),
                   (tw_minimize_options){.stepping.epochs = INT64_MAX, .max_seconds = 0.01}, TW_LIMIT);
    tw_minimize_result_free(&result);
    for (data.stop_at = 1; data.stop_at < 5000; data.stop_at = 2 * data.stop_at + 1) {
        data.calls = 0;
        result = train(problem_of(&data), (tw_minimize_options){.method = TW_METHOD_SGD}, TW_INTERRUPTED);
        assert_int_equal(data.calls, data.stop_at);
        tw_minimize_result_free(&result);
    }
}

static tw_reply count_iterates(void *user, const tw_iterate *iterate) {
    line *data = user;
    assert_true(data->shown++ == 0 ? iterate->iteration == 0 : iterate->iteration > data->last_shown);
    data->last_shown = iterate->iteration;
    return TW_GO_ON;
}

static void the_observer_sees_steps_or_epochs_and_changes_nothing(void **state) {
    (void)state;
    for (int64_t rows = 40; rows < 10000; rows *= 200) {
        line data = {rows, .spacing = 0.01, .slope = 2};
        tw_minimize_options options = {.stepping = {.epochs = 3, .batch_size = 4}, .user = &data, .seed = 7};
        tw_minimize_result unseen = train(problem_of(&data), options, TW_TRAINED);
        options.stepping.observe = count_iterates;
        tw_minimize_result seen = train(problem_of(&data), options, TW_TRAINED);
        assert_int_equal(data.shown, rows == 40 ? 31 : 4);
        assert_int_equal(data.last_shown, seen.iterations);
        assert_memory_equal(seen.x, unseen.x, 2 * sizeof(double));
        tw_minimize_result_free(&seen);
        options = (tw_minimize_options){.stepping = {.epochs = 3, .batch_size = 4}, .seed = 8};
        seen = train(problem_of(&data), options, TW_TRAINED);
        assert_memory_not_equal(seen.x, unseen.x, 2 * sizeof(double));
        tw_minimize_result_free(&seen);
        tw_minimize_result_free(&unseen);
    }
}

static void batches_serve_the_other_methods_and_the_derivative_check(void **state) {
    (void)state;
    line data = {3000, .spacing = 0.001, .slope = 2};
    const tw_problem problem = problem_of(&data);
    tw_minimize_result result = train(problem, (tw_minimize_options){0}, TW_CONVERGED);
    assert_within(result.objective, 1, 1e-12);
    assert_within(result.x[1], 2, 1e-6);
    tw_minimize_result_free(&result);
    tw_derivative_report report;
    assert_int_equal(tw_check_derivatives(&problem, NULL, &report, NULL), TW_OK);
    assert_true(report.agree);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_epoch_deals_each_row_once_and_each_pool_fairly),
        cmocka_unit_test(with_a_learning_rate_the_steps_are_the_textbooks),
        cmocka_unit_test(the_rule_is_the_same_in_float32_and_in_every_instruction_set),
        cmocka_unit_test(its_own_rate_suits_any_units),
        cmocka_unit_test(a_cost_without_curvature_is_trained_too),
        cmocka_unit_test(no_call_is_outside_the_bounds),
        cmocka_unit_test(only_the_check_makes_a_run_converged),
        cmocka_unit_test(a_run_that_diverges_is_never_trained),
        cmocka_unit_test(its_own_rate_is_halved_until_an_epoch_is_stable),
        cmocka_unit_test(limits_and_callbacks_end_a_run),
        cmocka_unit_test(the_observer_sees_steps_or_epochs_and_changes_nothing),
        cmocka_unit_test(batches_serve_the_other_methods_and_the_derivative_check),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
