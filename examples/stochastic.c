/* Stochastic gradient descent on a callback: a line through 100,000 rows under Huber's loss, which wild rows
 * do not drag far. Build it with
 *     cc stochastic.c $(pkg-config --cflags --libs thalweg) */
#include <stdio.h>
#include <thalweg/thalweg.h>

/* The mean loss of the listed rows, which lie near y = 5 + 0.02 t. Every hundredth is wild. */
static tw_reply huber(void *user, const double *x, int64_t count, const int64_t *rows, double *value,
                      double *gradient) {
    (void)user;
    *value = gradient[0] = gradient[1] = 0;
    for (int64_t i = 0; i < count; i++) {
        const double t = (double)rows[i] / 100;
        const double noise = rows[i] % 100 == 0 ? 1000 : (double)(rows[i] % 7 - 3) / 10;
        const double residual = x[0] + x[1] * t - (5 + 0.02 * t + noise);
        double slope = residual < 1 ? residual : 1;
        slope = slope > -1 ? slope : -1;
        *value += slope * (residual - slope / 2) / (double)count;
        gradient[0] += slope / (double)count;
        gradient[1] += slope * t / (double)count;
    }
    return TW_GO_ON;
}

int main(void) {
    const tw_problem problem = {.size = 2, .row_count = 100000, .batch = huber};
    const tw_minimize_options options = {.method = TW_METHOD_SGD,
                                         .stepping = {.batch_size = 16, .epochs = 5}};
    tw_minimize_result result;
    tw_error error;
    const bool ran = tw_minimize(&problem, &options, &result, &error) == TW_OK;
    if (ran) {
        printf("%s at y = %.3f + %.5f t: %s\n", tw_status_name(result.status), result.x[0], result.x[1],
               result.reason);
    } else {
        fprintf(stderr, "%s\n", error.message);
    }
    const bool trained = ran && result.status == TW_TRAINED;
    tw_minimize_result_free(&result);
    return trained ? 0 : 1;
}
