/* Minimises Rosenbrock's function, given its gradient. Build it with
 *     cc minimize.c $(pkg-config --cflags --libs thalweg) */
#include <stdio.h>
#include <thalweg/thalweg.h>

static tw_reply rosenbrock(void *user, const double *x, double *value, double *gradient) {
    (void)user;
    const double across = x[1] - x[0] * x[0], along = 1 - x[0];
    *value = 100 * across * across + along * along;
    gradient[0] = -400 * x[0] * across - 2 * along;
    gradient[1] = 200 * across;
    return TW_GO_ON;
}

int main(void) {
    const tw_problem problem = {.size = 2, .start = (double[]){-1.2, 1}, .gradient = rosenbrock};
    tw_minimize_result result;
    tw_error error;
    const bool ran = tw_minimize(&problem, NULL, &result, &error) == TW_OK;
    if (ran) {
        printf("%s at (%.6f, %.6f): %s\n", tw_status_name(result.status), result.x[0], result.x[1],
               result.reason);
    } else {
        fprintf(stderr, "%s\n", error.message);
    }
    const bool converged = ran && result.status == TW_CONVERGED;
    tw_minimize_result_free(&result);
    return converged ? 0 : 1;
}
