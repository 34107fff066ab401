/* Loops of many blocks: threads, instruction sets, long sums and full Hessians. */
#include "formulas.h"

#include "kernels/operators.h"

static const char *const shapes[] = {
    "param n = 270001; var x[1..n]; minimize sum(i in 1..n-1, (x[i+1] - x[i]^2)^2 + sin(i*x[i])/i)",
    ("param n = 150; var x[0..n, 0..n]; var k; let e[i in 0..n, j in 0..n] = exp(k*x[i,j])\n"
     "minimize sum(i in 1..n, j in 1..n, (x[i,j] - x[i-1,j])^2*e[i,j-1])\n"
     "subject to [i in 1..n-1, j in 1..n-1]: x[i+1,j]*x[i,j+1] == e[i,j]"),
    ("param n = 140; var x[1..n]; minimize sum(i in 1..2*n, softplus(sum(j in 1..n, cos(i*j)*x[j])/9))\n"
     "subject to [i in 1..n]: sum(j in 1..i, x[j]^2)^2 <= prod(j in i..n, 1 + x[j]/9)"),
    ("param n = 200; var x[1..n]; var idle[1..9]; var y\n"
     "minimize log(sum(i in 2..n, exp(x[i]*x[i-1]))) + sum(i in 1..n, (y*x[i])^2)"),
};

/* One after another: the value, the gradient, the constraints, and the products of the Jacobian and of the
 * Hessian with a seeded vector. */
typedef struct answers {
    int64_t count;
    double *numbers;
} answers;

static void multiply(tw_pattern pattern, const double *entries, bool symmetric, const double *vector,
                     double *product) {
    for (int64_t k = 0, row = 0; k < pattern.count; k++) {
        row = pattern.rows ? pattern.rows[k] : row + (k == (row + 1) * (row + 2) / 2);
        const int64_t column = pattern.rows ? pattern.columns[k] : k - row * (row + 1) / 2;
        product[row] += entries[k] * vector[column];
        if (symmetric && row != column) {
            product[column] += entries[k] * vector[row];
        }
    }
}

/* At a seeded point, moved by `step` along the vector. */
static answers answers_of(const tw_formula *formula, double step) {
    const tw_problem *problem = tw_formula_problem(formula);
    const int64_t n = problem->size, m = problem->constraint_count;
    dice from = {.seed = 7};
    double *x = roll_many(&from, n), *vector = roll_many(&from, n), *multipliers = roll_many(&from, m);
    for (int64_t j = 0; j < n; j++) {
        x[j] += step * vector[j];
    }
    const answers found = {1 + 2 * n + 2 * m, zeros(1 + 2 * n + 2 * m, sizeof(double))};
    double *gradient = found.numbers + 1, *constraints = gradient + n, *curvature = constraints + 2 * m;
    double *entries =
        zeros(problem->jacobian_pattern.count + problem->hessian_pattern.count + n, sizeof *entries);
    problem->gradient(problem->user, x, found.numbers, gradient);
    if (m > 0) {
        problem->constraints(problem->user, x, constraints);
        problem->jacobian(problem->user, x, entries);
        multiply(problem->jacobian_pattern, entries, false, vector, constraints + m);
    }
    problem->hessian(problem->user, x, 0.5, multipliers, entries);
    multiply(problem->hessian_pattern, entries, true, vector, curvature);
    problem->hessian_product(problem->user, x, 0.5, multipliers, vector, entries);
    assert_alike("the Hessian's product", entries, curvature, n, 1e-12);
    free(entries);
    free(multipliers);
    free(vector);
    free(x);
    return found;
}

static answers answers_with(const char *text, tw_formula_options options) {
    tw_formula *formula = parse_with(text, options);
    const answers found = answers_of(formula, 0);
    tw_formula_free(formula);
    return found;
}

static void threads_give_the_same_bits_and_instruction_sets_agree(void **state) {
    (void)state;
    for (int k = 0; k < COUNT_OF(shapes); k++) {
        const answers alone = answers_with(shapes[k], (tw_formula_options){.threads = 1});
        const tw_formula_options others[] = {
            {.threads = 3}, {.threads = 1, .kernels = "baseline"}, {.threads = 1, .kernels = "avx2"}};
        for (int i = 0; i < COUNT_OF(others) && tw_operator_kernels_find(others[i].kernels); i++) {
            const answers other = answers_with(shapes[k], others[i]);
            assert_alike(shapes[k], other.numbers, alone.numbers, alone.count, others[i].kernels ? 1e-13 : 0);
            free(other.numbers);
        }
        free(alone.numbers);
    }
}

static void slopes_match_a_difference_along_a_line(void **state) {
    (void)state;
    for (int k = 1; k < COUNT_OF(shapes); k++) {
        tw_formula *formula = parse_with(shapes[k], (tw_formula_options){.threads = 1});
        const int64_t n = tw_formula_problem(formula)->size,
                      m = tw_formula_problem(formula)->constraint_count;
        const double step = 1e-5;
        const answers at = answers_of(formula, 0), up = answers_of(formula, step),
                      down = answers_of(formula, -step);
        dice vector = {.seed = 7, .thrown = (uint64_t)n};
        double slope = 0;
        for (int64_t j = 0; j < n; j++) {
            slope += at.numbers[1 + j] * roll(&vector);
        }
        for (int64_t i = 0; i < at.count; i++) {
            up.numbers[i] = (up.numbers[i] - down.numbers[i]) / (2 * step);
        }
        assert_relative(slope, up.numbers[0], 1e-7);
        assert_alike(shapes[k], at.numbers + 1 + n + m, up.numbers + 1 + n, m, 1e-7);
        free(at.numbers);
        free(up.numbers);
        free(down.numbers);
        tw_formula_free(formula);
    }
}

/* Added one at a time, a million tenths lose five digits. */
static void long_sums_keep_their_digits(void **state) {
    (void)state;
    const char *const texts[] = {"sum(i in 1..1e6, 0.1*x)", "sum(i in 1..2, sum(j in 1..5e5, 0.1*x*i/i))"};
    for (int k = 0; k < COUNT_OF(texts); k++) {
        const snapshot at = snapshot_of(texts[k], (double[]){1});
        assert_relative(at.value, 1e5, 2e-15);
        assert_relative(at.gradient[0], 1e5, 2e-14);
    }
}

static void a_full_hessian_is_offered_only_as_a_product(void **state) {
    (void)state;
    const int64_t n = 100000;
    tw_formula *formula = parse("param n = 1e5; var x[1..n]\n"
                                "minimize sum(i in 1..n, (x[i] - sum(j in 1..n, x[j])/n)^2)/2\n"
                                "subject to sum(i in 1..n, x[i])^2 == 1");
    const tw_problem *problem = tw_formula_problem(formula);
    assert_true(!problem->hessian && problem->hessian_pattern.count == 0 &&
                problem->jacobian_pattern.count == n);
    double *unit = zeros(n, sizeof *unit), *product = zeros(n, sizeof *product);
    unit[5] = 1;
    problem->hessian_product(problem->user, problem->start, 1, (double[]){3}, unit, product);
    for (int64_t j = 0; j < n; j++) {
        assert_within(product[j], unit[j] - 1.0 / n + 6, 1e-13);
    }
    free(unit);
    free(product);
    tw_formula_free(formula);
}

static void patterns_list_each_place_once(void **state) {
    (void)state;
    tw_formula *formula = parse("var x[1..1000]; minimize sum(i in 1..999, (x[i+1] - x[i])^4 + x[i]^2)\n"
                                "subject to [i in 1..999]: x[i]*x[i+1] + x[i] == x[1]");
    assert_int_equal(tw_formula_problem(formula)->hessian_pattern.count, 1000 + 999);
    assert_int_equal(tw_formula_problem(formula)->jacobian_pattern.count, 3 * 999 - 1);
    tw_formula_free(formula);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_give_the_same_bits_and_instruction_sets_agree),
        cmocka_unit_test(slopes_match_a_difference_along_a_line),
        cmocka_unit_test(long_sums_keep_their_digits),
        cmocka_unit_test(a_full_hessian_is_offered_only_as_a_product),
        cmocka_unit_test(patterns_list_each_place_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
