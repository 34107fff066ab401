/* Large sparse Newton systems, whose inertia has a closed form, and threads. */
#include "kkt_systems.h"

#include <pthread.h>

/* Adds the five-point Laplacian, with zero beyond the edges, to the rows of a list. */
static void add_laplacian(entry_list *list, int64_t side, bool lower_only) {
    for (int64_t i = 0; i < side * side; i++) {
        add_entry(list, i, i, 4);
        const int64_t neighbours[] = {i % side ? i - 1 : -1, i - side};
        for (int k = 0; k < 2; k++) {
            if (neighbours[k] >= 0) {
                add_entry(list, i, neighbours[k], -1);
            }
            if (neighbours[k] >= 0 && !lower_only) {
                add_entry(list, neighbours[k], i, -1);
            }
        }
    }
}

static void fill_diagonal(test_system *s, int64_t first, int64_t end, double value) {
    for (int64_t i = first; i < end; i++) {
        s->diagonal[i] = value;
    }
}

static void a_shifted_grid_turns_at_its_least_eigenvalue(void **state) {
    (void)state;
    const int64_t side = 100;
    const double least = 8 * pow(sin(M_PI / (2 * (side + 1))), 2);
    test_system s = empty_system(side * side, 0);
    add_laplacian(&s.hessian, side, true);
    fill_diagonal(&s, 0, s.n, -least + 1e-12);
    assert_inertia(&s, TW_INERTIA_RIGHT);
    fill_diagonal(&s, 0, s.n, -least - 1e-12);
    assert_inertia(&s, TW_INERTIA_INDEFINITE);
    fill_diagonal(&s, 0, s.n, -least);
    assert_inertia(&s, TW_INERTIA_SINGULAR);
    fill_diagonal(&s, 0, s.n, -3.9); /* deep in the spectrum, where most pivots are pairs */
    assert_inertia(&s, TW_INERTIA_INDEFINITE);
    free_system(&s);
}

/* States that obey Poisson's equation, whose sources are controls with barrier terms of every size. */
static test_system control_system(int64_t side, uint64_t seed) {
    const int64_t cells = side * side;
    const double area = 1 / (double)cells;
    dice from = {.seed = seed};
    test_system s = empty_system(2 * cells, cells);
    add_laplacian(&s.jacobian, side, false);
    for (int64_t i = 0; i < cells; i++) {
        add_entry(&s.jacobian, i, cells + i, -area);
        add_curvature(&s, i, i, area);
        s.diagonal[cells + i] = roll_below(&from, 20) ? pow(10, 10 * roll(&from)) : INFINITY;
    }
    return s;
}

static void an_equation_on_a_grid_as_the_constraints(void **state) {
    (void)state;
    test_system s = control_system(50, 1);
    assert_inertia(&s, TW_INERTIA_RIGHT);
    s.diagonal[s.m + s.m / 2] = -1e-3;
    assert_inertia(&s, TW_INERTIA_INDEFINITE);
    free_system(&s);
}

/* The states have too little curvature to be pivots without their equations. */
static void weak_equations_bring_a_new_order_once(void **state) {
    (void)state;
    test_system s = control_system(80, 5);
    for (int64_t k = 0; k < s.hessian.count; k++) {
        s.hessian.values[k] = 1e-8;
    }
    fill_diagonal(&s, s.m, s.n, 1);
    tw_kkt *kkt = create_kkt(&s, 1, NULL);
    const double planned = tw_kkt_operations(kkt);
    assert_int_equal(factor_kkt(kkt, &s, true), TW_INERTIA_RIGHT);
    const double cost = tw_kkt_operations(kkt), error = solve_error(kkt, &s, NULL);
    assert_true(cost != planned);
    assert_at_most(error, SOLVED);
    assert_int_equal(factor_kkt(kkt, &s, true), TW_INERTIA_RIGHT);
    assert_true(tw_kkt_operations(kkt) == cost && solve_error(kkt, &s, NULL) == error);
    tw_kkt_free(kkt);
    free_system(&s);
}

/* On sum(x) = 0, a diagonal H with one entry -a and n - 1 entries h is definite just when a < h / (n - 1).
 * No unknown is a stable pivot before the row is, and they cannot all wait for it. */
static void one_dense_row_beside_little_curvature(void **state) {
    (void)state;
    const int64_t n = 50000;
    const double h = 1e-9;
    test_system s = empty_system(n, 1);
    for (int64_t j = 0; j < n; j++) {
        add_entry(&s.jacobian, 0, j, 1);
    }
    fill_diagonal(&s, 0, n, h);
    s.diagonal[n / 3] = -0.99 * h / (n - 1);
    assert_inertia(&s, TW_INERTIA_RIGHT);
    s.diagonal[n / 3] = -1.01 * h / (n - 1);
    assert_inertia(&s, TW_INERTIA_INDEFINITE);
    free_system(&s);
}

static void far_more_rows_than_unknowns(void **state) {
    (void)state;
    dice from = {.seed = 2};
    test_system s = empty_system(6, 10000);
    for (int64_t k = 0; k < s.n * s.m; k++) {
        add_entry(&s.jacobian, k / s.n, k % s.n, roll(&from));
    }
    assert_inertia(&s, TW_INERTIA_SINGULAR);
    fill_diagonal(&s, s.n, s.n + s.m, 1e-12);
    assert_inertia(&s, TW_INERTIA_RIGHT);
    fill_diagonal(&s, s.n + 3, s.n + s.m, INFINITY);
    assert_inertia(&s, TW_INERTIA_SINGULAR);
    fill_diagonal(&s, 0, s.n, 1);
    assert_inertia(&s, TW_INERTIA_RIGHT);
    free_system(&s);
}

/* Routes from each of `side` sources to each of as many sinks, less the one sum that the others imply. Half
 * of them are inside the optimal face, and have `inside` for their curvature. */
static test_system transport_system(int64_t side, double inside) {
    test_system s = empty_system(side * side, 2 * side - 1);
    for (int64_t j = 0; j < s.n; j++) {
        const int64_t source = j / side, sink = j % side;
        add_entry(&s.jacobian, source, j, 1);
        if (sink > 0) {
            add_entry(&s.jacobian, side + sink - 1, j, 1);
        }
        s.diagonal[j] = sink <= source ? inside : 1;
    }
    return s;
}

static void assert_costs_as_planned(const test_system *s, tw_inertia expected) {
    tw_kkt *kkt = create_kkt(s, 1, NULL);
    const double planned = tw_kkt_operations(kkt);
    assert_int_equal(factor_kkt(kkt, s, true), expected);
    assert_at_most(tw_kkt_operations(kkt), 10 * planned);
    if (expected == TW_INERTIA_RIGHT) {
        assert_at_most(solve_error(kkt, s, NULL), SOLVED);
    }
    tw_kkt_free(kkt);
}

static void a_wide_optimal_face_makes_no_dense_front(void **state) {
    (void)state;
    test_system s = transport_system(80, 1e-9);
    assert_costs_as_planned(&s, TW_INERTIA_RIGHT);
    s.diagonal[s.n / 2] = -1e-9;
    assert_costs_as_planned(&s, TW_INERTIA_INDEFINITE);
    free_system(&s);
    s = transport_system(80, 0);
    assert_costs_as_planned(&s, TW_INERTIA_SINGULAR);
    free_system(&s);
}

/* x[i + 1] = x[i] + u[i] / n from x[0] = 0, with curvature in u alone. */
static void a_long_chain_costs_a_few_solves(void **state) {
    (void)state;
    const int64_t n = 20000;
    test_system s = empty_system(2 * n, n);
    for (int64_t i = 0; i < n; i++) {
        add_entry(&s.jacobian, i, i, 1);
        add_entry(&s.jacobian, i, i > 0 ? i - 1 : i, i > 0 ? -1 : 0);
        add_entry(&s.jacobian, i, n + i, -1.0 / n);
    }
    fill_diagonal(&s, n, 2 * n, 1.0 / n);
    assert_inertia(&s, TW_INERTIA_RIGHT);
    tw_kkt *kkt = create_kkt(&s, 1, NULL);
    assert_at_most(tw_kkt_operations(kkt), 100 * (double)(s.n + s.m));
    tw_kkt_free(kkt);
    free_system(&s);
}

typedef struct job {
    const test_system *system;
    int threads;
    tw_inertia inertia;
    double *solution;
} job;

static void *run_job(void *argument) {
    job *j = argument;
    dice from = {.seed = 3};
    tw_kkt *kkt = create_kkt(j->system, j->threads, NULL);
    j->inertia = factor_kkt(kkt, j->system, true);
    j->solution = roll_many(&from, j->system->n + j->system->m);
    tw_kkt_solve(kkt, j->solution);
    tw_kkt_free(kkt);
    return NULL;
}

static void assert_same_bits_alone(job *done) {
    job alone = {.system = done->system, .threads = 1};
    run_job(&alone);
    assert_int_equal(done->inertia, TW_INERTIA_RIGHT);
    assert_memory_equal(done->solution, alone.solution, (size_t)(done->system->n + done->system->m) * 8);
    free(alone.solution);
    free(done->solution);
}

static void bits_do_not_depend_on_the_thread_count(void **state) {
    (void)state;
    test_system s = control_system(130, 4);
    job shared = {.system = &s, .threads = 3};
    run_job(&shared);
    assert_same_bits_alone(&shared);
    free_system(&s);
}

static void separate_systems_on_separate_threads(void **state) {
    (void)state;
    test_system systems[8];
    job jobs[8];
    pthread_t threads[8];
    for (int k = 0; k < 8; k++) {
        systems[k] = control_system(2 + 5 * k, (uint64_t)k);
        jobs[k] = (job){.system = &systems[k], .threads = 1};
        assert_int_equal(pthread_create(&threads[k], NULL, run_job, &jobs[k]), 0);
    }
    for (int k = 0; k < 8; k++) {
        pthread_join(threads[k], NULL);
        assert_same_bits_alone(&jobs[k]);
        free_system(&systems[k]);
    }
}

static void a_watch_stops_a_factorisation_and_spoils_no_later_one(void **state) {
    (void)state;
    test_system s = control_system(60, 4);
    tw_kkt *kkt = create_kkt(&s, 2, NULL);
    tw_watch late = {.deadline = tw_seconds()}, idle = {0};
    tw_kkt_watch(kkt, &late);
    assert_int_equal(factor_kkt(kkt, &s, true), TW_INERTIA_SINGULAR);
    assert_true(late.stopped);
    tw_kkt_watch(kkt, &idle);
    assert_int_equal(factor_kkt(kkt, &s, true), TW_INERTIA_RIGHT);
    tw_kkt_free(kkt);
    free_system(&s);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_shifted_grid_turns_at_its_least_eigenvalue),
        cmocka_unit_test(an_equation_on_a_grid_as_the_constraints),
        cmocka_unit_test(weak_equations_bring_a_new_order_once),
        cmocka_unit_test(one_dense_row_beside_little_curvature),
        cmocka_unit_test(far_more_rows_than_unknowns),
        cmocka_unit_test(a_wide_optimal_face_makes_no_dense_front),
        cmocka_unit_test(a_long_chain_costs_a_few_solves),
        cmocka_unit_test(bits_do_not_depend_on_the_thread_count),
        cmocka_unit_test(separate_systems_on_separate_threads),
        cmocka_unit_test(a_watch_stops_a_factorisation_and_spoils_no_later_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
