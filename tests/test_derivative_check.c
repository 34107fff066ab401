/* tw_check_derivatives finds each planted fault, in any units, and raises no false alarm. */
#include "numerics.h"

#include <string.h>
#include <thalweg/problem.h>

/* With u = x / unit: f = height * sum(exp(u[j]) + u[j]^2 * u[j+1]), and c[j] = height * sin(u[j] * u[j+1]).
 */
typedef struct chain {
    int64_t size;
    double unit, height;
    const char *faulty; /* the callback that spoils an entry, or NULL */
    int64_t entry;      /* its place in that callback's array */
    double factor;
    bool ignores_weight;
    int64_t calls;
    double *start, *lower, *upper, *scratch;
    int64_t *rows, *columns;
} chain;

static void spoil(const chain *model, const char *callback, double *entries) {
    if (model->faulty && strcmp(model->faulty, callback) == 0) {
        entries[model->entry] *= model->factor;
    }
}

static tw_reply chain_gradient(void *user, const double *x, double *value, double *gradient) {
    chain *model = user;
    model->calls++;
    *value = 0;
    for (int64_t j = 0; j < model->size; j++) {
        if (!(x[j] >= model->lower[j] && x[j] <= model->upper[j])) {
            fail_msg("x[%d] is outside its bounds", (int)j);
        }
        const double before = j > 0 ? x[j - 1] / model->unit : 0, u = x[j] / model->unit;
        const double after = j + 1 < model->size ? x[j + 1] / model->unit : 0;
        *value += model->height * (exp(u) + u * u * after);
        gradient[j] = model->height * (exp(u) + 2 * u * after + before * before) / model->unit;
    }
    spoil(model, "gradient", gradient);
    return TW_GO_ON;
}

static tw_reply chain_constraints(void *user, const double *x, double *values) {
    const chain *model = user;
    for (int64_t j = 0; j + 1 < model->size; j++) {
        values[j] = model->height * sin(x[j] / model->unit * x[j + 1] / model->unit);
    }
    return TW_GO_ON;
}

static tw_reply chain_jacobian(void *user, const double *x, double *entries) {
    const chain *model = user;
    for (int64_t j = 0; j + 1 < model->size; j++) {
        const double u = x[j] / model->unit, v = x[j + 1] / model->unit;
        entries[2 * j] = model->height * cos(u * v) * v / model->unit;
        entries[2 * j + 1] = model->height * cos(u * v) * u / model->unit;
    }
    spoil(model, "jacobian", entries);
    return TW_GO_ON;
}

/* Entry 2j is at (j, j), and entry 2j + 1 at (j + 1, j). */
static void fill_hessian(const chain *model, const double *x, double weight, const double *y,
                         double *entries) {
    const double factor = model->height / model->unit / model->unit;
    weight = model->ignores_weight ? 1 : weight;
    for (int64_t j = 0; j < model->size; j++) {
        entries[2 * j] = factor * weight * exp(x[j] / model->unit);
    }
    for (int64_t j = 0; j + 1 < model->size; j++) {
        const double u = x[j] / model->unit, v = x[j + 1] / model->unit;
        entries[2 * j] += factor * (2 * weight * v - y[j] * v * v * sin(u * v));
        entries[2 * j + 1] = factor * (2 * weight * u + y[j] * (cos(u * v) - u * v * sin(u * v)));
        entries[2 * j + 2] -= factor * y[j] * u * u * sin(u * v);
    }
}

static tw_reply chain_hessian(void *user, const double *x, double weight, const double *y, double *entries) {
    fill_hessian(user, x, weight, y, entries);
    spoil(user, "hessian", entries);
    return TW_GO_ON;
}

static tw_reply chain_product(void *user, const double *x, double weight, const double *y,
                              const double *vector, double *product) {
    const chain *model = user;
    double *entries = model->scratch;
    fill_hessian(model, x, weight, y, entries);
    spoil(model, "hessian_product", entries);
    for (int64_t j = 0; j < model->size; j++) {
        product[j] = entries[2 * j] * vector[j] + (j > 0 ? entries[2 * j - 1] * vector[j - 1] : 0) +
                     (j + 1 < model->size ? entries[2 * j + 1] * vector[j + 1] : 0);
    }
    return TW_GO_ON;
}

/* Seed 0 starts at zeros. Of every three unknowns, one starts on a bound and one has an upper bound. */
static tw_problem open_chain(chain *model, uint64_t seed) {
    const int64_t size = model->size;
    model->start = test_calloc(5 * (size_t)size, sizeof(double));
    model->lower = model->start + size;
    model->upper = model->lower + size;
    model->scratch = model->upper + size;
    model->rows = test_calloc(4 * (size_t)size, sizeof(int64_t));
    model->columns = model->rows + 2 * size;
    for (int64_t j = 0; j < size; j++) {
        model->start[j] = seed > 0 ? model->unit * (0.7 + 0.4 * tw_random_signed(seed, (uint64_t)j)) : 0;
        model->lower[j] = j % 3 == 0 ? model->start[j] : -INFINITY;
        model->upper[j] = j % 3 == 1 ? 1.2 * model->unit : INFINITY;
    }
    for (int64_t k = 0; k < 2 * size; k++) {
        model->rows[k] = k / 2;
        model->columns[k] = (k + 1) / 2;
    }
    return (tw_problem){.size = size,
                        .start = model->start,
                        .lower = model->lower,
                        .upper = model->upper,
                        .maximize = seed % 2,
                        .user = model,
                        .gradient = chain_gradient,
                        .constraint_count = size - 1,
                        .constraint_upper = model->upper,
                        .constraints = chain_constraints,
                        .jacobian = chain_jacobian,
                        .jacobian_pattern = {2 * size - 2, model->rows, model->columns},
                        .hessian = chain_hessian,
                        .hessian_pattern = {2 * size - 1, model->columns, model->rows},
                        .hessian_product = chain_product};
}

static tw_derivative_report check(const tw_problem *problem, const double *x) {
    tw_derivative_report report;
    assert_int_equal(tw_check_derivatives(problem, x, &report, NULL), TW_OK);
    return report;
}

static tw_derivative_report check_chain(chain *model, const tw_problem *problem) {
    const tw_derivative_report report = check(problem, NULL);
    test_free(model->start);
    test_free(model->rows);
    return report;
}

static void assert_agrees(tw_derivative_report report) {
    if (!report.agree) {
        fail_msg("a false alarm: %s", report.summary);
    }
    assert_null(report.callback);
}

static void assert_found(chain model, uint64_t seed) {
    const tw_problem problem = open_chain(&model, seed);
    const tw_derivative_report report = check_chain(&model, &problem);
    const int64_t low = model.entry / 2, high = (model.entry + 1) / 2;
    if (report.agree || strcmp(report.callback, model.faulty) != 0) {
        fail_msg("entry %d of %s, in units of %g and %g, seed %d: %s", (int)model.entry, model.faulty,
                 model.unit, model.height, (int)seed, report.summary);
    }
    if (strcmp(model.faulty, "gradient") == 0) {
        assert_true(report.row == 0 && report.column == model.entry);
    } else {
        const bool upper = report.row == low && report.column == high;
        const bool lower = report.row == high && report.column == low;
        assert_true(strcmp(model.faulty, "jacobian") == 0 ? upper
                                                          : lower || (upper && model.faulty[7] == '_'));
    }
    assert_relative(report.given, model.factor * report.estimated, 1e-4);
}

static const char *const CALLBACKS[] = {"gradient", "jacobian", "hessian", "hessian_product"};
static const double SCALES[] = {1e-12, 1e-4, 1, 1e5, 1e12};
static const double FACTORS[] = {1.001, 0, -1, 1e6};

static void correct_derivatives_pass_in_any_units(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 4; seed++) {
        for (int k = 0; k < 50; k++) {
            chain model = {.size = k < 25 ? 6 : 120, .unit = SCALES[k % 5], .height = SCALES[k / 5 % 5]};
            const tw_problem problem = open_chain(&model, seed);
            assert_agrees(check_chain(&model, &problem));
        }
    }
}

static void every_wrong_entry_is_found_in_any_units(void **state) {
    (void)state;
    for (int k = 0; k < 400; k++) {
        const chain model = {.size = 6,
                             .unit = SCALES[k % 5],
                             .height = SCALES[k / 5 % 5],
                             .faulty = CALLBACKS[k / 25 % 4],
                             .entry = (int64_t)(tw_random_bits(1, (uint64_t)k) % 6),
                             .factor = FACTORS[k / 100]};
        assert_found(model, (uint64_t)k + 1);
    }
}

static void a_start_at_zero_hides_nothing(void **state) {
    (void)state;
    for (int k = 0; k < 4; k++) {
        assert_found(
            (chain){.size = 6, .unit = 1, .height = 1, .faulty = CALLBACKS[k], .entry = 3, .factor = 2}, 0);
    }
    for (int k = 0; k < 5; k++) {
        assert_found((chain){.size = 6, .unit = SCALES[k], .height = 1, .faulty = "gradient", .entry = 2}, 0);
    }
}

static void one_entry_among_thousands_is_found(void **state) {
    (void)state;
    for (int k = 0; k < 4; k++) {
        const chain model = {.size = 3000,
                             .unit = SCALES[k],
                             .height = 1,
                             .faulty = CALLBACKS[k],
                             .entry = 1234 + k,
                             .factor = 1.01};
        assert_found(model, 1);
    }
}

static void the_evaluations_do_not_grow_with_the_size(void **state) {
    (void)state;
    int64_t calls[2];
    for (int k = 0; k < 2; k++) {
        chain model = {.size = k == 0 ? 200 : 4000, .unit = 1, .height = 1};
        const tw_problem problem = open_chain(&model, 1);
        assert_agrees(check_chain(&model, &problem));
        calls[k] = model.calls;
    }
    assert_true(calls[1] < 2 * calls[0]);
}

static void a_missing_place_in_a_pattern_is_named(void **state) {
    (void)state;
    for (int k = 0; k < 3; k++) {
        chain model = {.size = 5, .unit = 1, .height = 1};
        tw_problem problem = open_chain(&model, 1);
        /* The last entry, of either matrix, moves to the first place. */
        int64_t rows[9] = {0}, columns[9] = {0};
        tw_pattern *pattern = k == 0 ? &problem.hessian_pattern : &problem.jacobian_pattern;
        memcpy(rows, pattern->rows, (size_t)(pattern->count - 1) * sizeof *rows);
        memcpy(columns, pattern->columns, (size_t)(pattern->count - 1) * sizeof *columns);
        const int64_t last = pattern->count - 1;
        model.faulty = k == 0 ? "hessian" : "jacobian";
        model.entry = last;
        *pattern = (tw_pattern){k == 2 ? last : last + 1, rows, columns};
        problem.jacobian = k == 2 ? NULL : problem.jacobian;
        const tw_derivative_report report = check_chain(&model, &problem);
        assert_non_null(strstr(report.summary, k == 0 ? "hessian_pattern lacks row 4, column 4"
                                                      : "jacobian_pattern lacks row 3, column 4"));
    }
}

static void a_hessian_that_ignores_the_weight_is_found(void **state) {
    (void)state;
    chain model = {.size = 3, .unit = 1, .height = 1, .ignores_weight = true};
    const tw_problem problem = open_chain(&model, 2);
    assert_non_null(strstr(check_chain(&model, &problem).summary, "weight 0"));
}

/* Correct functions of one unknown on which fixed differences go wrong. */
static tw_reply awkward(void *user, const double *point, double *value, double *slope) {
    const double x = *point;
    const float rounded = (float)x;
    const double pairs[][2] = {
        {fabs(x - 1), x > 1 ? 1 : -1},
        {fmax(x - 1.001, 0), x > 1.001},
        {1e12 + x * x, 2 * x},
        {(1e8 + x * x) - 1e8, 2 * x},
        {x + 1e-7 * sin(1e7 * x), 1 + cos(1e7 * x)},
        {tanh(1e6 * (x - 1)), 1e6 / pow(cosh(1e6 * (x - 1)), 2)},
        {expf(rounded) * rounded, expf(rounded) * (rounded + 1)},
        {sqrt(x - 1), 0.5 / sqrt(x - 1)},
        {log(x - 0.99999), 1 / (x - 0.99999)},
        {sin(x) * sin(x) + cos(x) * cos(x) - 1, 0},
        {pow(x - 1, 4), 4 * pow(x - 1, 3)},
    };
    const int which = *(const int *)user;
    *value = pairs[which][0];
    *slope = pairs[which][1];
    return TW_GO_ON;
}

static void kinks_noise_and_fine_features_raise_no_alarm(void **state) {
    (void)state;
    for (int which = 0; which < 11; which++) {
        for (uint64_t seed = 0; seed < 200; seed++) {
            const double start = seed == 0 ? 1 : 2 + tw_random_signed(seed, 0), lower = 1;
            const tw_problem problem = {.size = 1,
                                        .start = &start,
                                        .lower = which == 7 ? &lower : NULL,
                                        .user = &which,
                                        .gradient = awkward};
            assert_agrees(check(&problem, NULL));
            assert_agrees(check(&problem, &start));
        }
    }
}

static void a_point_where_nothing_is_defined_is_an_error(void **state) {
    (void)state;
    const tw_problem problem = {.size = 1, .user = &(int){7}, .gradient = awkward};
    tw_derivative_report report;
    tw_error error;
    assert_int_equal(tw_check_derivatives(&problem, NULL, &report, &error), TW_ERROR_INPUT);
    assert_non_null(strstr(error.message, "undefined"));
    assert_false(report.agree);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(correct_derivatives_pass_in_any_units),
        cmocka_unit_test(every_wrong_entry_is_found_in_any_units),
        cmocka_unit_test(a_start_at_zero_hides_nothing),
        cmocka_unit_test(one_entry_among_thousands_is_found),
        cmocka_unit_test(the_evaluations_do_not_grow_with_the_size),
        cmocka_unit_test(a_missing_place_in_a_pattern_is_named),
        cmocka_unit_test(a_hessian_that_ignores_the_weight_is_found),
        cmocka_unit_test(kinks_noise_and_fine_features_raise_no_alarm),
        cmocka_unit_test(a_point_where_nothing_is_defined_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
