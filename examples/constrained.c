/* The can with the least metal, through callbacks: it checks their derivatives, and then solves for three
 * volumes with one solver, each time starting from the last answer. Build it with
 *     cc constrained.c $(pkg-config --cflags --libs thalweg) */
#include <math.h>
#include <stdio.h>
#include <thalweg/thalweg.h>

enum {
    RADIUS,
    HEIGHT
};
static const double PI = 3.14159265358979323846;

static tw_reply metal(void *user, const double *x, double *value, double *gradient) {
    (void)user;
    *value = 2 * PI * x[RADIUS] * (x[RADIUS] + x[HEIGHT]);
    gradient[RADIUS] = 2 * PI * (2 * x[RADIUS] + x[HEIGHT]);
    gradient[HEIGHT] = 2 * PI * x[RADIUS];
    return TW_GO_ON;
}

static tw_reply volume(void *user, const double *x, double *values) {
    (void)user;
    values[0] = PI * x[RADIUS] * x[RADIUS] * x[HEIGHT];
    return TW_GO_ON;
}

/* With no pattern, the Jacobian is dense. */
static tw_reply volume_jacobian(void *user, const double *x, double *entries) {
    (void)user;
    entries[RADIUS] = 2 * PI * x[RADIUS] * x[HEIGHT];
    entries[HEIGHT] = PI * x[RADIUS] * x[RADIUS];
    return TW_GO_ON;
}

/* Of weight * metal + multiplier * volume. Both are linear in the height, so that entry is left out. */
static const int64_t HESSIAN_ROWS[] = {RADIUS, HEIGHT}, HESSIAN_COLUMNS[] = {RADIUS, RADIUS};

static tw_reply hessian(void *user, const double *x, double weight, const double *multipliers,
                        double *entries) {
    (void)user;
    entries[0] = 2 * PI * (2 * weight + multipliers[0] * x[HEIGHT]);
    entries[1] = 2 * PI * (weight + multipliers[0] * x[RADIUS]);
    return TW_GO_ON;
}

static int fail(const char *message) {
    fprintf(stderr, "%s\n", message);
    return 1;
}

static int solve_each(tw_solver *solver, double *least_volume) {
    const double volumes[] = {330, 500, 1000};
    tw_minimize_result result, last;
    tw_error error;
    for (int i = 0; i < 3; i++) {
        *least_volume = volumes[i];
        if (tw_solve(solver, &(tw_minimize_options){.warm_start = i > 0 ? &last : NULL}, &result, &error) !=
            TW_OK) {
            return fail(error.message);
        }
        if (result.status != TW_CONVERGED) {
            return fail(result.reason);
        }
        printf("%4.0f ml: radius %.2f cm%s, height %.2f cm, %.1f cm^2 of metal, and %.3f for each ml more\n",
               volumes[i], result.x[RADIUS], result.bounds[RADIUS].active ? " (the most)" : "",
               result.x[HEIGHT], result.objective, -result.constraints[0].multiplier);
        last = result;
    }
    return 0;
}

int main(void) {
    double least_volume = 0;
    const tw_problem can = {
        .size = 2,
        .start = (double[]){3, 10},
        .lower = (double[]){0, 0},
        .upper = (double[]){4.5, INFINITY}, /* it must fit in a hand */
        .gradient = metal,
        .constraint_count = 1,
        .constraint_lower = &least_volume,
        .constraints = volume,
        .jacobian = volume_jacobian,
        .hessian = hessian,
        .hessian_pattern = {2, HESSIAN_ROWS, HESSIAN_COLUMNS},
    };
    tw_derivative_report report;
    tw_error error;
    if (tw_check_derivatives(&can, NULL, &report, &error) != TW_OK) {
        return fail(error.message);
    }
    if (!report.agree) {
        return fail(report.summary);
    }
    tw_solver *solver = NULL;
    const int exit_code = tw_solver_create(&can, &solver, &error) == TW_OK ? solve_each(solver, &least_volume)
                                                                           : fail(error.message);
    tw_solver_free(solver);
    return exit_code;
}
