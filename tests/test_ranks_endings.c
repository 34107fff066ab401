/* Whatever befalls one rank, they all end, and with one outcome. */
#include "allocations.h"
#include "shared_fits.h"

static const cut THREE = {3, {0.4, 0.4, 1}};

static void assert_all_fail(shared_fit *job, tw_code code, const char *words) {
    run_world(&job->all);
    assert_one_outcome(job);
    assert_int_equal(job->outcomes->code, code);
    if (!strstr(job->outcomes->error.message, words)) {
        fail_msg("the message is: %s", job->outcomes->error.message);
    }
}

/* The message is the one that the whole table gets, with the same row. */
static void a_bad_cell_ends_all(void **state) {
    (void)state;
    const struct {
        int column;
        double value;
        tw_fit_options options;
    } cases[] = {
        {Z, INFINITY, {"y", .features = NAMES("x", "z")}},
        {Y, INFINITY, {"y", .features = NAMES("x")}},
        {Y, INFINITY, {"y", NAMES("x"), .model = TW_MLP}},
        {WEIGHT, -1, {"y", NAMES("x"), .weights = "weight"}},
        {COUNT, 0.5, {"count", NAMES("x"), .model = TW_POISSON}},
        {HITS, 5, {"hits", NAMES("x"), .trials = "trials", .model = TW_LOGISTIC}},
        {Z, -1, {"y", .features = NAMES("log(z)")}},
        {Z, INFINITY, {"y", .features = NAMES("z:group")}},
        {SITE, INFINITY, {"y", .features = NAMES("site"), .categorical = NAMES("site")}},
        {Z, -1, {.model = TW_CURVE, .curve = {.formula = "log(z) ~ a*x"}}},
        {Z, -1, {.model = TW_CURVE, .curve = {.formula = "y ~ a*log(z)"}}},
        {Z, 1e18, {"y", .features = NAMES("z", "z + x")}},
    };
    for (int k = 0; k < COUNT_OF(cases); k++) {
        const cells data = draw_cells(100, 1, false);
        data.numbers[cases[k].column][77] = cases[k].value;
        const outcome whole = fit_alone(&data, cases[k].options);
        assert_non_null(strstr(whole.error.message, "row 78"));
        shared_fit job;
        share_out(&job, &data, THREE, cases[k].options);
        assert_all_fail(&job, TW_ERROR_INPUT, whole.error.message);
        free_shared_fit(&job);
        free_cells(&data);
    }
}

static void ranks_that_differ_are_refused(void **state) {
    (void)state;
    const cells data = draw_cells(100, 1, false), wider = draw_cells(100, 2, false);
    shared_fit job;
    share_out(&job, &data, THREE,
              (tw_fit_options){"y", NAMES("x"), .prior = TW_PRIOR_NORMAL, .prior_scale = 1});
    job.options[2].prior_scale = 2;
    assert_all_fail(&job, TW_ERROR_FILE, "out of step");
    job.options[2].features = NAMES("x", "z");
    assert_all_fail(&job, TW_ERROR_FILE, "out of step");
    job.options[2].features = NAMES("absent");
    assert_all_fail(&job, TW_ERROR_INPUT, "no column 'absent'");
    tw_table_free(job.tables[2]);
    job.tables[2] = table_of(&wider, 0, 10);
    assert_all_fail(&job, TW_ERROR_INPUT,
                    "column 2 is 'x' (numbers) on rank 0, but 'x2' (float32 numbers) on rank 2");
    free_shared_fit(&job);
    free_cells(&data);
    free_cells(&wider);
}

static const char *const X_AND_GROUP[] = {"x", "group", NULL}, *const START[] = {"k=1", NULL};

static const tw_fit_options LONG_FITS[] = {
    {"kind", X_AND_GROUP, .weights = "weight", .model = TW_LOGISTIC, .inference.cluster = "site"},
    {"ok", X_AND_GROUP, .model = TW_LOGISTIC, .inference.cross_validate = true, .folds = 2},
    {"y", X_AND_GROUP, .prior = TW_PRIOR_LAPLACE, .scale_choice = TW_SCALE_BY_CROSS_VALIDATION, .folds = 2},
    {.model = TW_CURVE,
     .curve = {.formula = "decay ~ a*exp(-k*z)", .start = START},
     .inference.robust = true},
    {"y", X_AND_GROUP, .method = TW_METHOD_SGD, .stepping.epochs = 2},
    {"y", X_AND_GROUP, .model = TW_MLP, .method = TW_METHOD_ADAM, .stepping.epochs = 2,
     .network.validation_share = 0.2},
    {"ok", X_AND_GROUP, .model = TW_MLP, .method = TW_METHOD_LBFGS, .stepping.epochs = 2},
};

/* Raises one rank's flag at a chosen message of its communicator. */
typedef struct alarm_clock {
    shared_fit job;
    tw_communicator inner;
    int64_t calls_left;
    volatile sig_atomic_t cancel;
} alarm_clock;

static bool count_down(void *context, void *values, int count, tw_combining how, int root) {
    alarm_clock *clock = context;
    clock->cancel |= clock->calls_left-- == 0;
    return reduce_among_threads(clock->inner.context, values, count, how, root);
}

static bool pass_on(void *context, void *bytes, int size, int root) {
    return broadcast_among_threads(((alarm_clock *)context)->inner.context, bytes, size, root);
}

static void fit_with_alarm(void *context, const tw_communicator *communicator) {
    alarm_clock *clock = context;
    if (communicator->rank == 1) {
        clock->inner = *communicator;
        fit_on_rank(&clock->job,
                    &(tw_communicator){1, communicator->size, clock, count_down, pass_on, 0, NULL});
    } else {
        fit_on_rank(&clock->job, communicator);
    }
}

static void one_rank_stops_all_at_any_moment(void **state) {
    (void)state;
    const cells data = draw_cells(100, 1, false);
    for (int k = 0; k < COUNT_OF(LONG_FITS); k++) {
        alarm_clock clock = {0};
        share_out(&clock.job, &data, THREE, LONG_FITS[k]);
        clock.job.all.run = fit_with_alarm;
        clock.job.all.without_shift = true;
        clock.job.options[1].cancel = &clock.cancel;
        for (int64_t moment = 0; moment == 0 || clock.cancel; moment += 3 + moment / 8) {
            clock.cancel = 0;
            clock.calls_left = moment;
            run_world(&clock.job.all);
            assert_one_outcome(&clock.job);
            assert_int_equal(clock.job.outcomes->code, TW_OK);
            const tw_status status = clock.job.outcomes->result.status;
            assert_true(status == TW_INTERRUPTED || (moment > 0 && tw_status_is_success(status)));
        }
        clock.job.options[2].max_seconds = 1e-9;
        clock.calls_left = -1;
        run_world(&clock.job.all);
        assert_one_outcome(&clock.job);
        assert_int_equal(clock.job.outcomes->result.status, TW_LIMIT);
        free_shared_fit(&clock.job);
    }
    free_cells(&data);
}

static void cut_off_at_any_moment(const cells *data, cut where, tw_fit_options options) {
    shared_fit job;
    share_out(&job, data, where, options);
    run_world(&job.all);
    for (int64_t moment = 1, last = job.all.call_count; moment <= last; moment += 3 + moment / 16) {
        job.all.failing_call = moment;
        assert_all_fail(&job, TW_ERROR_FILE, "cannot reach");
    }
    free_shared_fit(&job);
}

static void a_communicator_may_fail_at_any_moment(void **state) {
    (void)state;
    const cells data = draw_cells(100, 1, false), sketched = draw_cells(16000, 300, false);
    for (int k = 0; k < COUNT_OF(LONG_FITS); k++) {
        cut_off_at_any_moment(&data, THREE, LONG_FITS[k]);
    }
    cut_off_at_any_moment(&sketched, (cut){2, {0.4, 1}},
                          (tw_fit_options){"y", .exclude = NOT_MATRIX, .std_errors = TW_OFF});
    free_cells(&data);
    free_cells(&sketched);
}

typedef struct shortage {
    shared_fit job;
    int64_t allocation; /* that fails on the last rank */
    bool happened;
} shortage;

static void fit_in_shortage(void *context, const tw_communicator *communicator) {
    shortage *trial = context;
    countdown = communicator->rank == 1 ? trial->allocation : -1;
    fit_on_rank(&trial->job, communicator);
    if (communicator->rank == 1) {
        trial->happened = countdown < 0;
    }
}

static void any_allocation_may_fail_on_one_rank(void **state) {
    (void)state;
    const cells data = draw_cells(100, 1, false);
    for (int k = 0; k < COUNT_OF(LONG_FITS); k++) {
        shortage trial = {.happened = true};
        share_out(&trial.job, &data, (cut){2, {0.4, 1}}, LONG_FITS[k]);
        trial.job.all.run = fit_in_shortage;
        for (; trial.happened; trial.allocation += 1 + trial.allocation / 32) {
            run_world(&trial.job.all);
            assert_one_outcome(&trial.job);
            const outcome *first = trial.job.outcomes;
            if (first->code == TW_OK ? !tw_status_is_success(first->result.status)
                                     : first->code != TW_ERROR_MEMORY) {
                fail_msg("case %d, allocation %d: %s", k, (int)trial.allocation, first->error.message);
            }
        }
        free_shared_fit(&trial.job);
    }
    free_cells(&data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_cell_ends_all),
        cmocka_unit_test(ranks_that_differ_are_refused),
        cmocka_unit_test(one_rank_stops_all_at_any_moment),
        cmocka_unit_test(a_communicator_may_fail_at_any_moment),
        cmocka_unit_test(any_allocation_may_fail_on_one_rank),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
