/* tw_parallel runs each task once, on threads that truly run at once. CI also runs this under the thread
 * sanitizer. */
#include "numerics.h"

#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <thalweg/threads.h>
#include <unistd.h>

enum {
    MOST_THREADS = 7,
    MOST_TASKS = 50,
    PATIENCE_SECONDS = 60
};

/* Nothing here is atomic, so the sanitizer sees any two threads that share a number or a task. */
typedef struct tally {
    int runs[MOST_TASKS];
    int tasks_of_thread[MOST_THREADS];
} tally;

static void count_task(void *context, int64_t task, int thread) {
    tally *counts = context;
    counts->runs[task]++;
    counts->tasks_of_thread[thread]++;
    sched_yield();
}

static bool runs_each_once(int threads, int count, int highest_thread) {
    tally counts = {0};
    tw_parallel(threads, count, count_task, &counts);
    int total = 0;
    for (int thread = 0; thread <= highest_thread; thread++) {
        total += counts.tasks_of_thread[thread];
    }
    for (int task = 0; task < MOST_TASKS; task++) {
        if (counts.runs[task] != (task < count)) {
            return false;
        }
    }
    return total == count;
}

static void each_task_runs_once_while_workers_come_and_go(void **state) {
    (void)state;
    for (int loop = 0; loop < 300; loop++) {
        const int threads = 1 + loop % MOST_THREADS;
        assert_true(runs_each_once(threads, loop % MOST_TASKS, threads - 1));
        usleep(loop % 3 == 0 ? 900 + (unsigned)loop : 0);
    }
}

static void wait_for_all(void *context, int64_t task, int thread) {
    (void)task, (void)thread;
    pthread_barrier_wait(context);
}

/* Returns only if there were that many threads at once. */
static void *meet(void *unused) {
    pthread_barrier_t meeting;
    pthread_barrier_init(&meeting, NULL, MOST_THREADS);
    tw_parallel(MOST_THREADS, MOST_THREADS, wait_for_all, &meeting);
    pthread_barrier_destroy(&meeting);
    return unused;
}

static void a_new_thread_and_a_forked_child_get_workers_of_their_own(void **state) {
    (void)state;
    meet(NULL);
    const pid_t child = fork();
    if (child == 0) {
        alarm(PATIENCE_SECONDS);
        meet(NULL);
        _exit(0);
    }
    pthread_t caller;
    assert_int_equal(pthread_create(&caller, NULL, meet, NULL), 0);
    pthread_join(caller, NULL);
    int ending = -1;
    waitpid(child, &ending, 0);
    assert_int_equal(ending, 0);
}

static void run_inner_loop(void *context, int64_t task, int thread) {
    (void)task, (void)thread;
    *(atomic_int *)context += omp_get_max_threads() == 1 && runs_each_once(3, 5, 0);
}

static void inside_a_task_all_is_on_one_thread_and_the_callers_setting_returns(void **state) {
    (void)state;
    omp_set_num_threads(3);
    atomic_int right = 0;
    tw_parallel(0, 20, run_inner_loop, &right);
    assert_int_equal(right, 20);
    assert_int_equal(omp_get_max_threads(), 3);
}

int main(void) {
    alarm(2 * PATIENCE_SECONDS);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_new_thread_and_a_forked_child_get_workers_of_their_own),
        cmocka_unit_test(each_task_runs_once_while_workers_come_and_go),
        cmocka_unit_test(inside_a_task_all_is_on_one_thread_and_the_callers_setting_returns)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
