/* Races L-BFGS against libLBFGS and NLopt, and prints a Markdown table. All three get the same callback,
 * start and memory, allocate for themselves, and stop at the same gradient norm. Arguments, if any, are
 * sizes. */
#include "require.h"
#include "valleys.h"

#include <lbfgs.h>
#include <math.h>
#include <nlopt.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>
#include <thalweg/thalweg.h>

static const double GRADIENT_DROP = 1e-6; /* from the start */
static const double BATCH_SECONDS = 0.02;
static const double LONG_SECONDS = 2; /* a solve that is timed only once */

enum {
    MEMORY = 10,
    BATCHES = 3
};

typedef struct function {
    const char *name;
    double (*evaluate)(int64_t size, const double *x, double *gradient);
    double start[2]; /* in turn */
} function;

typedef struct course {
    const function *f;
    int size;
    double *start, *x, *gradient;
    double goal;
    long evaluations;
    bool reached;
    tw_problem problem;
    tw_solver *solver;
    nlopt_opt nlopt;
} course;

/* Curvatures from 1 to 100. */
static double bowl(int64_t size, const double *x, double *gradient) {
    const double rise = 99.0 / (double)(size - 1);
    double sum = 0;
    for (int i = 0; i < size; i++) {
        gradient[i] = (1 + rise * i) * x[i];
        sum += gradient[i] * x[i] / 2;
    }
    return sum;
}

/* A chain of springs, drawn towards a sawtooth by a quartic. */
static double chain(int64_t size, const double *x, double *gradient) {
    double sum = 0;
    double pull = 0; /* of the spring before */
    for (int i = 0; i < size; i++) {
        const double miss = x[i] - (i % 64) / 16.0;
        const double stretch = i + 1 < size ? x[i + 1] - x[i] : 0;
        gradient[i] = miss + miss * miss * miss + pull - 20 * stretch;
        pull = 20 * stretch;
        sum += miss * miss * (0.5 + 0.25 * miss * miss) + 10 * stretch * stretch;
    }
    return sum;
}

static double norm(int size, const double *x) {
    double squares = 0;
#pragma omp simd reduction(+ : squares)
    for (int i = 0; i < size; i++) {
        squares += x[i] * x[i];
    }
    return sqrt(squares);
}

static double evaluate(course *c, const double *x, double *gradient) {
    c->evaluations++;
    return c->f->evaluate(c->size, x, gradient);
}

static tw_reply evaluate_for_thalweg(void *user, const double *x, double *value, double *gradient) {
    *value = evaluate(user, x, gradient);
    return TW_GO_ON;
}

/* With c->solver, it allocates nothing. */
static void run_thalweg(course *c) {
    const tw_minimize_options options = {.method = TW_METHOD_LBFGS,
                                         .stepping.memory = MEMORY,
                                         .gradient_goal = c->goal,
                                         .skip_curvature = true};
    tw_minimize_result result;
    tw_error error;
    if ((c->solver ? tw_solve(c->solver, &options, &result, &error)
                   : tw_minimize(&c->problem, &options, &result, &error)) != TW_OK) {
        errx(EXIT_FAILURE, "%s", error.message);
    }
    c->reached = result.gradient_norm <= c->goal;
    if (!c->solver) {
        tw_minimize_result_free(&result);
    }
}

static double evaluate_for_liblbfgs(void *user, const double *x, double *gradient, int size, double step) {
    (void)size, (void)step;
    return evaluate(user, x, gradient);
}

static int stop_liblbfgs(void *user, const double *x, const double *gradient, double value, double x_norm,
                         double gradient_norm, double step, int size, int iteration, int trials) {
    (void)x, (void)gradient, (void)value, (void)x_norm, (void)step, (void)size, (void)iteration, (void)trials;
    course *c = user;
    return c->reached = gradient_norm <= c->goal;
}

static void run_liblbfgs(course *c) {
    lbfgs_parameter_t parameters;
    lbfgs_parameter_init(&parameters);
    parameters.m = MEMORY;
    parameters.epsilon = 0;
    memcpy(c->x, c->start, (size_t)c->size * sizeof *c->x);
    lbfgs(c->size, c->x, NULL, evaluate_for_liblbfgs, stop_liblbfgs, c, &parameters);
}

/* NLopt has no setting for the gradient's norm, so it is stopped from here. */
static double evaluate_for_nlopt(unsigned size, const double *x, double *gradient, void *user) {
    course *c = user;
    const double value = evaluate(c, x, gradient);
    if (norm((int)size, gradient) <= c->goal) {
        c->reached = true;
        nlopt_force_stop(c->nlopt);
    }
    return value;
}

static void run_nlopt(course *c) {
    c->nlopt = nlopt_create(NLOPT_LD_LBFGS, (unsigned)c->size);
    require(c->nlopt != NULL, "starting NLopt");
    nlopt_set_min_objective(c->nlopt, evaluate_for_nlopt, c);
    nlopt_set_vector_storage(c->nlopt, MEMORY);
    memcpy(c->x, c->start, (size_t)c->size * sizeof *c->x);
    double value = 0;
    nlopt_optimize(c->nlopt, c->x, &value);
    nlopt_destroy(c->nlopt);
}

/* Prints and returns the seconds of one solve, in the fastest of a few batches. Infinite if it falls short.
 */
static double time_solver(course *c, void (*run)(course *)) {
    double least = INFINITY;
    for (int batch = 0; batch < BATCHES && (batch == 0 || least < LONG_SECONDS); batch++) {
        const double began = omp_get_wtime();
        int solves = 0;
        do {
            c->evaluations = 0;
            c->reached = false;
            run(c);
            solves++;
        } while (omp_get_wtime() - began < BATCH_SECONDS);
        least = fmin(least, (omp_get_wtime() - began) / solves);
    }
    printf(c->reached ? " %.4g ms (%ld) |" : " gave up after %.4g ms (%ld) |", 1e3 * least, c->evaluations);
    return c->reached ? least : INFINITY;
}

static void race(const function *f, int size) {
    course c = {.f = f, .size = size, .start = zeros(3 * (size_t)size, sizeof(double))};
    c.x = c.start + size;
    c.gradient = c.x + size;
    for (int i = 0; i < size; i++) {
        c.start[i] = f->start[i % 2];
    }
    c.problem = (tw_problem){.size = size, .start = c.start, .user = &c, .gradient = evaluate_for_thalweg};
    evaluate(&c, c.start, c.gradient);
    c.goal = GRADIENT_DROP * norm(size, c.gradient);
    printf("| %s | %d |", f->name, size);
    const double ours = time_solver(&c, run_thalweg);
    require(tw_solver_create(&c.problem, &c.solver, NULL) == TW_OK, "creating a solver");
    time_solver(&c, run_thalweg);
    tw_solver_free(c.solver);
    const double liblbfgs = time_solver(&c, run_liblbfgs);
    printf(" %.2f |\n", fmin(liblbfgs, time_solver(&c, run_nlopt)) / ours);
    fflush(stdout);
    free(c.start);
}

int main(int argc, char **argv) {
    static const function functions[] = {
        {"valleys", valleys, {-1.2, 1}}, {"bowl", bowl, {1, 1}}, {"chain", chain, {0, 0}}};
    static const char *const usual[] = {"10", "1000", "1000000"};
    puts("| Function | Unknowns | tw_minimize (evaluations) | tw_solve again | libLBFGS | NLopt | Faster "
         "peer / tw_minimize |");
    puts("|---|---|---|---|---|---|---|");
    for (int k = 0; k < (argc > 1 ? argc - 1 : 3); k++) {
        const long size = strtol(argc > 1 ? argv[k + 1] : usual[k], NULL, 10);
        if (size < 2 || size > 100000000 || size % 2 != 0) {
            errx(EXIT_FAILURE, "usage: lbfgs_race [SIZE...], with even sizes up to 100000000");
        }
        for (size_t which = 0; which < sizeof functions / sizeof *functions; which++) {
            race(&functions[which], (int)size);
        }
    }
    return EXIT_SUCCESS;
}
