/* A solver that is used again allocates nothing, and remembers nothing that changes its answer. */
#include "user_problems.h"

#include <stdatomic.h>
#include <string.h>

static atomic_long allocations;

#ifndef __has_feature
#define __has_feature(name) 0 /* NOLINT: GCC lacks Clang's */
#endif

/* NOLINTBEGIN: these names and their parameters are the C library's and the sanitizers' */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || __has_feature(address_sanitizer) ||     \
    __has_feature(thread_sanitizer)
__attribute__((visibility("default"))) void __sanitizer_malloc_hook(const volatile void *memory,
                                                                    size_t size) {
    (void)memory;
    (void)size;
    allocations++;
}
#else
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

#pragma GCC visibility push(default)
void *calloc(size_t count, size_t size) {
    allocations++;
    return __libc_calloc(count, size);
}

void *realloc(void *memory, size_t size) {
    allocations++;
    return __libc_realloc(memory, size);
}

void *aligned_alloc(size_t alignment, size_t size) {
    allocations++;
    return __libc_memalign(alignment, size);
}

void *malloc(size_t size) {
    return aligned_alloc(_Alignof(max_align_t), size);
}

int posix_memalign(void **memory, size_t alignment, size_t size) {
    *memory = aligned_alloc(alignment, size);
    return *memory == NULL;
}
#pragma GCC visibility pop
#endif
/* NOLINTEND */

static void assert_reusable(const tw_problem *problem, tw_method method) {
    const tw_minimize_options options = {.method = method, .threads = 1, .max_iterations = 300};
    const long at_first = allocations;
    tw_solver *solver = NULL;
    tw_minimize_result first, second;
    assert_int_equal(tw_solver_create(problem, &solver, NULL), TW_OK);
    assert_int_equal(tw_solve(solver, &options, &first, NULL), TW_OK);
    double x[MOST_UNKNOWNS];
    memcpy(x, first.x, (size_t)problem->size * sizeof *x);

    const long before = allocations;
    assert_true(before > at_first); /* the count works */
    assert_int_equal(tw_solve(solver, &options, &second, NULL), TW_OK);
    if (allocations != before) {
        fail_msg("%s allocates again, on %d unknowns and %d constraints", tw_method_name(second.method),
                 (int)problem->size, (int)problem->constraint_count);
    }
    assert_int_equal(second.iterations, first.iterations);
    assert_memory_equal(second.x, x, (size_t)problem->size * sizeof *x);
    tw_solver_free(solver);
}

static void with_any_callbacks(void **state) {
    (void)state;
    for (int kind = 0; kind < 2 * KNOWLEDGE_KINDS * RESTRICTION_KINDS; kind++) {
        const knowledge known = kind / 2 % KNOWLEDGE_KINDS;
        bowl model;
        open_bowl(&model, kind % 2 && known != VALUE_ONLY ? MOST_UNKNOWNS : 5, known,
                  kind / 2 / KNOWLEDGE_KINDS);
        assert_reusable(&model.problem, TW_METHOD_AUTO);
    }
}

static void with_any_unconstrained_method(void **state) {
    (void)state;
    bowl model;
    open_bowl(&model, 5, WITH_HESSIAN, UNRESTRICTED);
    for (tw_method method = TW_METHOD_LBFGS; method <= TW_METHOD_INTERIOR; method++) {
        assert_reusable(&model.problem, method);
    }
}

static void with_a_formula(void **state) {
    (void)state;
    tw_formula *formula = NULL;
    const tw_formula_options options = {.set = (const char *[]){"n=100", NULL}, .threads = 1};
    assert_int_equal(tw_formula_read(TW_TEST_DATA "/minimize/files/catenary.opt", &options, &formula, NULL),
                     TW_OK);
    assert_reusable(tw_formula_problem(formula), TW_METHOD_AUTO);
    tw_formula_free(formula);
}

static void a_changed_problem_starts_warm_from_the_solvers_own_arrays(void **state) {
    (void)state;
    bowl model;
    open_bowl(&model, 10, WITH_HESSIAN, CONSTRAINED);
    tw_solver *solver = NULL;
    tw_minimize_result result;
    assert_int_equal(tw_solver_create(&model.problem, &solver, NULL), TW_OK);
    for (int step = 0; step < 8; step++) {
        const double radius = 0.45 + 0.1 * step; /* past 1, the constraint lets go */
        model.limit = 10 * radius * radius;
        const tw_minimize_options options = {.warm_start = step > 0 ? &result : NULL};
        assert_int_equal(tw_solve(solver, &options, &result, NULL), TW_OK);
        assert_int_equal(result.status, TW_CONVERGED);
        assert_within(result.x[9], fmin(radius, 1), 1e-6);
        assert_relative(result.constraints[0].multiplier, fmax(sinh(1 - radius), 0) / (2 * radius), 1e-5);
    }
    tw_solver_free(solver);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_any_callbacks),
        cmocka_unit_test(with_any_unconstrained_method),
        cmocka_unit_test(with_a_formula),
        cmocka_unit_test(a_changed_problem_starts_warm_from_the_solvers_own_arrays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
