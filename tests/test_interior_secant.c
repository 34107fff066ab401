/* The limited-memory Hessian, through the identities that define it. */
#include "interior/secant.h"
#include "linalg/vectors.h"
#include "numerics.h"

enum {
    SIZE = 7
};

/* Solves with the model alone: the system has no constraints. */
static void solve_with_model(tw_secant *secant, tw_kkt *kkt, double *vector) {
    double diagonal[SIZE];
    for (int j = 0; j < SIZE; j++) {
        diagonal[j] = secant->curvature / (secant->units[j] * secant->units[j]);
    }
    assert_int_equal(tw_kkt_factor(kkt, (tw_kkt_values){.primal = diagonal}, true), TW_INERTIA_RIGHT);
    tw_secant_prepare(secant, kkt);
    tw_kkt_solve(kkt, vector);
    tw_secant_correct(secant, vector);
}

/* After a step with enough curvature the model maps that step to its change in the gradient, also once older
 * steps are forgotten. After one with negative curvature it stays positive definite. */
static void meets_the_secant_equation_and_stays_definite(void **state) {
    (void)state;
    const double units[SIZE] = {1, 1e-6, 1e5, 1, 3, 1e9, 0.1}, origin[SIZE] = {0};
    tw_workspace workspace = {0};
    tw_kkt *kkt = tw_kkt_create((tw_kkt_shape){.unknowns = SIZE}, 1, NULL);
    tw_secant secant = {SIZE, SIZE, .memory = 4, .units = units};
    tw_secant_allocate(&secant, &workspace);
    tw_secant_reset(&secant, 1);
    dice from = {.seed = 2};
    for (int round = 0; round < 30; round++) {
        const bool convex = round < 20;
        double step[SIZE], change[SIZE], solution[SIZE];
        for (int j = 0; j < SIZE; j++) {
            step[j] = roll(&from) * units[j];
            change[j] = (convex ? 1 + j / 4.0 : -1) * step[j] / (units[j] * units[j]);
        }
        tw_secant_update(&secant, origin, step, change);
        tw_copy(SIZE, change, solution);
        solve_with_model(&secant, kkt, solution);
        assert_true(tw_dot(SIZE, change, solution) > 0);
        for (int j = 0; convex && j < SIZE; j++) {
            assert_within(solution[j], step[j], 1e-12 * units[j]);
        }
    }
    tw_kkt_free(kkt);
    tw_workspace_free(&workspace);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(meets_the_secant_equation_and_stays_definite)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
