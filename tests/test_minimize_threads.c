/* Eight threads that solve different problems at once get the same bits as one. CI also runs this under the
 * thread sanitizer. */
#include "user_problems.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum {
    THREADS = 8
};

/* From a file, or else a bowl. */
typedef struct task {
    const char *file, *set;
    knowledge known;
    restriction restricted;
    tw_method method;
} task;

static const task TASKS[THREADS] = {
    {.file = "hs71"},
    {.file = "catenary", .set = "n=200"},
    {.file = "chained", .set = "n=300"},
    {.file = "heating", .set = "n=16"},
    {.file = "torsion", .set = "n=20"},
    {.known = WITH_GRADIENT, .restricted = BOUNDED, .method = TW_METHOD_LBFGS},
    {.known = WITH_GRADIENT, .restricted = CONSTRAINED},
    {.known = WITH_PRODUCT, .restricted = UNRESTRICTED, .method = TW_METHOD_TRUST_REGION},
};

typedef struct outcome {
    tw_code code;
    int64_t size, constraint_count;
    tw_minimize_result result;
} outcome;

static outcome perform(const task *job) {
    outcome done = {0};
    bowl model;
    open_bowl(&model, 100, job->known, job->restricted);
    tw_formula *formula = NULL;
    if (job->file) {
        char path[4096];
        snprintf(path, sizeof path, "%s/minimize/files/%s.opt", TW_TEST_DATA, job->file);
        const tw_formula_options reading = {.set = (const char *[]){job->set, NULL}, .threads = 1};
        done.code = tw_formula_read(path, &reading, &formula, NULL);
    }
    if (done.code == TW_OK) {
        const tw_problem *problem = formula ? tw_formula_problem(formula) : &model.problem;
        done.size = problem->size;
        done.constraint_count = problem->constraint_count;
        done.code =
            tw_minimize(problem, &(tw_minimize_options){job->method, .threads = 1}, &done.result, NULL);
    }
    tw_formula_free(formula);
    return done;
}

typedef struct worker {
    pthread_t thread;
    int first;
    pthread_barrier_t *together;
    outcome outcomes[2];
} worker;

/* Its own task and then the next one's, so that two threads also meet in the same code. */
static void *work(void *argument) {
    worker *self = argument;
    pthread_barrier_wait(self->together);
    for (int k = 0; k < 2; k++) {
        self->outcomes[k] = perform(&TASKS[(self->first + k) % THREADS]);
    }
    return NULL;
}

static void assert_same_bits(const outcome *got, const outcome *want) {
    assert_true(got->code == TW_OK && want->code == TW_OK);
    assert_int_equal(got->result.status, TW_CONVERGED);
    assert_int_equal(got->result.iterations, want->result.iterations);
    assert_string_equal(got->result.reason, want->result.reason);
    assert_memory_equal(got->result.x, want->result.x, (size_t)want->size * sizeof(double));
    for (int64_t i = 0; i < want->constraint_count; i++) {
        assert_within(got->result.constraints[i].multiplier, want->result.constraints[i].multiplier, 0);
    }
}

/* The threads go first, so that whatever is set up on first use is set up in the crowd. */
static void eight_threads_get_the_bits_of_one(void **state) {
    (void)state;
    pthread_barrier_t together;
    assert_int_equal(pthread_barrier_init(&together, NULL, THREADS), 0);
    worker workers[THREADS];
    for (int t = 0; t < THREADS; t++) {
        workers[t] = (worker){.first = t, .together = &together};
        assert_int_equal(pthread_create(&workers[t].thread, NULL, work, &workers[t]), 0);
    }
    for (int t = 0; t < THREADS; t++) {
        assert_int_equal(pthread_join(workers[t].thread, NULL), 0);
    }
    pthread_barrier_destroy(&together);
    for (int t = 0; t < THREADS; t++) {
        outcome alone = perform(&TASKS[t]);
        for (int k = 0; k < 2; k++) {
            outcome *crowded = &workers[(t + THREADS - k) % THREADS].outcomes[k];
            assert_same_bits(crowded, &alone);
            tw_minimize_result_free(&crowded->result);
        }
        tw_minimize_result_free(&alone.result);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(eight_threads_get_the_bits_of_one)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
