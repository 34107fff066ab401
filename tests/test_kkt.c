/* The inertia and the solutions of small and middling Newton systems: against LAPACK's eigenvalues, and on
 * systems whose inertia is known from how they are built. Sizes lie on both sides of the dense limit. */
#include "kkt_systems.h"

#include "kernels/kernels.h"

#include <lapacke.h>

static const uint64_t TRIALS = 200;

/* Each row of J has an unknown of its own, which outweighs the others, so that J has full rank if m <= n. */
static test_system random_constraints(dice *from, int64_t n, int64_t m) {
    test_system s = empty_system(n, m);
    const int64_t others = roll_below(from, 4) == 0 ? n : roll_below(from, 4);
    for (int64_t i = 0; i < m; i++) {
        add_entry(&s.jacobian, i, i % n, 2 + roll(from) / 2);
        for (int64_t k = 0; k < others; k++) {
            const double entry = roll(from) / (double)others;
            add_entry(&s.jacobian, i, roll_below(from, n), entry);
        }
    }
    return s;
}

/* H += weight * a a' */
static void add_square(test_system *s, int64_t count, const int64_t *at, const double *a, double weight) {
    for (int64_t i = 0; i < count; i++) {
        for (int64_t j = 0; j < count; j++) {
            if (at[i] >= at[j]) {
                add_curvature(s, at[i], at[j], weight * a[i] * a[j]);
            }
        }
    }
}

static void add_random_squares(test_system *s, dice *from, int64_t count) {
    for (int64_t k = 0; k < count; k++) {
        const int64_t at[] = {roll_below(from, s->n), roll_below(from, s->n)};
        const double first = roll(from), second = at[0] == at[1] ? 0 : roll(from);
        add_square(s, 2, at, (double[]){first, second}, 1);
    }
}

/* Gives each unknown, each row and the objective units of their own. Returns the sizes of a solution. */
static double *change_units(test_system *s, dice *from) {
    double *sizes = zeros(s->n + s->m, sizeof *sizes);
    const double objective = pow(10, 4 * roll(from));
    for (int64_t i = 0; i < s->n + s->m; i++) {
        sizes[i] = pow(10, 1 + 8 * roll(from)) * (i < s->n ? objective : 1 / objective);
        s->diagonal[i] /= sizes[i] * sizes[i];
    }
    for (int64_t k = 0; k < s->hessian.count; k++) {
        s->hessian.values[k] /= sizes[s->hessian.rows[k]] * sizes[s->hessian.columns[k]];
    }
    for (int64_t k = 0; k < s->jacobian.count; k++) {
        s->jacobian.values[k] /= sizes[s->n + s->jacobian.rows[k]] * sizes[s->jacobian.columns[k]];
    }
    return sizes;
}

static void check_in_any_units(test_system *s, dice *from, tw_inertia expected) {
    static const char *const NAMES[] = {"baseline", "avx2", "avx512"};
    const char *kernels = NAMES[roll_below(from, COUNT_OF(NAMES))];
    check_system(s, tw_kernels_find(kernels) ? kernels : NULL, expected, NULL);
    double *sizes = change_units(s, from);
    check_system(s, NULL, expected, sizes);
    free(sizes);
    free_system(s);
}

static int64_t random_size(dice *from) {
    return 1 + roll_below(from, roll_below(from, 2) ? 12 : 70);
}

/* SINGULAR here means only that an eigenvalue is too near zero to judge by. */
static tw_inertia inertia_by_eigenvalues(const test_system *s) {
    const int64_t size = s->n + s->m;
    double *matrix = zeros(size * size, sizeof *matrix), *eigenvalues = zeros(size, sizeof *eigenvalues);
    for (int64_t k = 0; k < entry_count(s); k++) {
        const matrix_entry e = entry_at(s, k);
        matrix[e.column * size + e.row] += e.value;
    }
    assert_int_equal(LAPACKE_dsyev(LAPACK_COL_MAJOR, 'N', 'L', (int)size, matrix, (int)size, eigenvalues), 0);
    int64_t negative = 0, unclear = 0;
    for (int64_t i = 0; i < size; i++) {
        negative += eigenvalues[i] < 0;
        unclear += fabs(eigenvalues[i]) < 1e-9;
    }
    free(matrix), free(eigenvalues);
    if (unclear > 0) {
        return TW_INERTIA_SINGULAR;
    }
    return negative > s->m ? TW_INERTIA_INDEFINITE : TW_INERTIA_RIGHT;
}

static test_system random_system(dice *from) {
    const int64_t n = random_size(from), m = roll_below(from, 3) ? roll_below(from, n + 1) : 0;
    const int64_t inequalities = roll_below(from, 3) ? 0 : roll_below(from, 60);
    test_system s = random_constraints(from, n, m + inequalities);
    for (int64_t k = roll_below(from, 8) ? roll_below(from, 3 * n) : n * n; k > 0; k--) {
        const int64_t i = roll_below(from, n), j = roll_below(from, n);
        add_curvature(&s, i, j, k % 9 ? roll(from) : 0);
    }
    const double shift = pow(10, roll(from));
    for (int64_t i = 0; i < n + s.m; i++) {
        const bool zero = i < m ? roll_below(from, 2) : i >= n && i < n + m;
        s.diagonal[i] = zero ? 0 : shift * (i < n ? 1 : pow(10, 3 * roll(from)));
        s.diagonal[i] = i >= m && roll_below(from, 10) == 0 ? INFINITY : s.diagonal[i];
    }
    return s;
}

static void random_systems_agree_with_their_eigenvalues(void **state) {
    (void)state;
    uint64_t counts[3] = {0};
    for (uint64_t trial = 0; trial < 2 * TRIALS; trial++) {
        dice from = {.seed = trial};
        test_system s = random_system(&from);
        const tw_inertia expected = inertia_by_eigenvalues(&s);
        counts[expected]++;
        if (expected == TW_INERTIA_SINGULAR) {
            free_system(&s);
        } else {
            check_in_any_units(&s, &from, expected);
        }
    }
    assert_true(counts[TW_INERTIA_RIGHT] > TRIALS / 2 && counts[TW_INERTIA_INDEFINITE] > TRIALS / 2);
}

/* A positive diagonal and a J of full rank are right, however far apart the barrier terms lie. */
static void barrier_terms_of_any_size(void **state) {
    (void)state;
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        dice from = {.seed = trial};
        const int64_t n = random_size(&from);
        test_system s = random_constraints(&from, n, roll_below(&from, n + 1));
        for (int64_t i = 0; i < n + s.m; i++) {
            s.diagonal[i] = i < n || roll_below(&from, 2) ? pow(10, 20 * roll(&from)) : 0;
        }
        double *sizes = zeros(n + s.m, sizeof *sizes);
        for (int64_t i = 0; i < n + s.m; i++) {
            sizes[i] = 1 / sqrt(1 + s.diagonal[i]);
        }
        tw_kkt *kkt = create_kkt(&s, 1, NULL);
        assert_int_equal(factor_kkt(kkt, &s, true), TW_INERTIA_RIGHT);
        assert_at_most(solve_error(kkt, &s, sizes), 1e-6);
        tw_kkt_free(kkt);
        free(sizes);
        free_system(&s);
    }
}

static void square_constraints_need_no_curvature(void **state) {
    (void)state;
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        dice from = {.seed = trial};
        const int64_t n = random_size(&from), free_unknowns = (int64_t)trial % 2;
        test_system s = random_constraints(&from, n, n - free_unknowns);
        check_in_any_units(&s, &from, free_unknowns ? TW_INERTIA_SINGULAR : TW_INERTIA_RIGHT);
    }
}

/* The last rows are combinations of two others. */
static test_system dependent_system(dice *from) {
    const int64_t n = random_size(from), rank = 1 + roll_below(from, n), extra = 1 + roll_below(from, 12);
    test_system s = random_constraints(from, n, rank);
    const int64_t count = s.jacobian.count;
    for (int64_t k = 0; k < 2 * extra; k++) {
        const int64_t source = roll_below(from, rank);
        const double weight = k % 2 ? 0.3 * roll(from) : 0.7;
        for (int64_t at = 0; at < count; at++) {
            if (s.jacobian.rows[at] == source) {
                add_entry(&s.jacobian, rank + k / 2, s.jacobian.columns[at], weight * s.jacobian.values[at]);
            }
        }
    }
    s.m += extra;
    s.diagonal = resized(s.diagonal, n + s.m);
    const double curvature = pow(10, -2 + 2 * roll(from));
    for (int64_t i = 0; i < n + s.m; i++) {
        s.diagonal[i] = i < n ? curvature : 0;
    }
    add_random_squares(&s, from, roll_below(from, 2) * n);
    return s;
}

static void dependent_rows_are_singular_until_they_have_a_dual(void **state) {
    (void)state;
    for (uint64_t trial = 0; trial < 2 * TRIALS; trial++) {
        dice from = {.seed = trial};
        test_system s = dependent_system(&from);
        const double dual = trial % 2 ? pow(10, -12 + 4 * roll(&from)) : 0;
        for (int64_t i = 0; i < s.m; i++) {
            s.diagonal[s.n + i] = dual;
        }
        check_in_any_units(&s, &from, dual > 0 ? TW_INERTIA_RIGHT : TW_INERTIA_SINGULAR);
    }
}

/* H is Q diag(eigenvalues) Q' for a reflection Q. Its first `small` eigenvalues are `least`. */
static test_system reflected_system(dice *from, int64_t n, int64_t small, double least) {
    test_system s = empty_system(n, 0);
    double *normal = roll_many(from, n), *eigenvalues = roll_many(from, n), square = 0;
    for (int64_t i = 0; i < n; i++) {
        eigenvalues[i] = i < small ? least : pow(10, eigenvalues[i] - 1);
        square += normal[i] * normal[i];
    }
    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = 0; j <= i; j++) {
            double entry = 0;
            for (int64_t k = 0; k < n; k++) {
                entry += ((i == k) - 2 * normal[i] * normal[k] / square) * eigenvalues[k] *
                         ((j == k) - 2 * normal[j] * normal[k] / square);
            }
            add_curvature(&s, i, j, entry);
        }
    }
    free(normal), free(eigenvalues);
    return s;
}

static void a_small_eigenvalue_is_told_from_none(void **state) {
    (void)state;
    const double least[] = {1e-12, -1e-12, 0};
    const tw_inertia expected[] = {TW_INERTIA_RIGHT, TW_INERTIA_INDEFINITE, TW_INERTIA_SINGULAR};
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        dice from = {.seed = trial};
        const int64_t n = 1 + random_size(&from), small = trial % 2 ? 1 : 1 + roll_below(&from, n - 1);
        test_system s = reflected_system(&from, n, small, least[trial % 3]);
        check_in_any_units(&s, &from, expected[trial % 3]);
    }
}

static test_system diagonal_system(int64_t n, const double *diagonal) {
    test_system s = empty_system(n, 0);
    for (int64_t i = 0; i < n; i++) {
        add_curvature(&s, i, i, diagonal[i]);
    }
    return s;
}

static void tiny_is_not_singular_but_cancelled_is(void **state) {
    (void)state;
    test_system s = diagonal_system(3, (double[]){1e-280, 1, 1e280});
    assert_inertia(&s, TW_INERTIA_RIGHT);
    s.hessian.values[1] = 0.1;
    add_curvature(&s, 1, 1, 0.2);
    s.diagonal[1] = -0.3;
    assert_inertia(&s, TW_INERTIA_SINGULAR);
    s.hessian.values[0] = -1e-280;
    tw_kkt *kkt = create_kkt(&s, 1, NULL);
    assert_int_equal(factor_kkt(kkt, &s, false), TW_INERTIA_INDEFINITE);
    tw_kkt_free(kkt);
    free_system(&s);
}

static void entries_that_are_not_finite_count_only_in_rows_that_are_present(void **state) {
    (void)state;
    const double bad[] = {NAN, INFINITY, -INFINITY};
    for (int k = 0; k < COUNT_OF(bad); k++) {
        test_system s = diagonal_system(3, (double[]){1, 2, 3});
        add_curvature(&s, 2, 0, bad[k]);
        assert_inertia(&s, TW_INERTIA_SINGULAR);
        s.diagonal[2] = INFINITY;
        assert_inertia(&s, TW_INERTIA_RIGHT);
        s.diagonal[0] = s.diagonal[1] = INFINITY;
        assert_inertia(&s, TW_INERTIA_RIGHT);
        free_system(&s);
    }
}

static void nothing_to_solve_and_too_much(void **state) {
    (void)state;
    test_system s = empty_system(0, 0);
    assert_inertia(&s, TW_INERTIA_RIGHT);
    free_system(&s);
    s = empty_system(100, 0);
    tw_kkt *kkt = create_kkt(&s, 1, NULL);
    assert_true(tw_kkt_solve(kkt, s.diagonal) == INFINITY);
    assert_int_equal(tw_kkt_factor(kkt, (tw_kkt_values){0}, false), TW_INERTIA_SINGULAR);
    tw_kkt_free(kkt);
    free_system(&s);
    assert_null(tw_kkt_create((tw_kkt_shape){.unknowns = INT64_C(1) << 40}, 1, NULL));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_systems_agree_with_their_eigenvalues),
        cmocka_unit_test(barrier_terms_of_any_size),
        cmocka_unit_test(square_constraints_need_no_curvature),
        cmocka_unit_test(dependent_rows_are_singular_until_they_have_a_dual),
        cmocka_unit_test(a_small_eigenvalue_is_told_from_none),
        cmocka_unit_test(tiny_is_not_singular_but_cancelled_is),
        cmocka_unit_test(entries_that_are_not_finite_count_only_in_rows_that_are_present),
        cmocka_unit_test(nothing_to_solve_and_too_much),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
