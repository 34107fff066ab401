/* thalweg-ampl: a solver for AMPL, Pyomo and JuMP. docs/modelling-tools.md is its manual. */
#include "solution.h"

#include <inttypes.h>
#include <math.h>

enum {
    EXIT_NOT_SOLVED = 1,
    EXIT_BAD_INPUT = 2,
    EXIT_INTERRUPTED = 130,
};

/* The ASL stores the options by address. */
static struct {
    tw_minimize_options minimize;
    char *method;
    int max_iterations, seed, skip_curvature, warm_start, verbosity;
    int objective_number;
} settings = {.method = "auto", .objective_number = 1};

/* In alphabetical order, for the ASL's binary search. */
static keyword KEYWORDS[] = {
    KW("max_iter", I_val, &settings.max_iterations, "the most iterations (default 10000)"),
    KW("max_time", D_val, &settings.minimize.max_seconds, "the most seconds (default: no limit)"),
    KW("method", C_val, &settings.method, "as for thalweg minimize: auto, interior, newton, lbfgs, ..."),
    KW("objno", I_val, &settings.objective_number, "which objective to use, from 1 (the default); 0 is none"),
    KW("outlev", I_val, &settings.verbosity, "1 prints each iteration"),
    KW("seed", I_val, &settings.seed, "for the check's probes, and for other starts"),
    KW("skip_curvature", I_val, &settings.skip_curvature, "1 leaves out the test that tells a saddle"),
    KW("threads", I_val, &settings.minimize.threads, "default: all cores"),
    KW("tol", D_val, &settings.minimize.tolerance,
       "the relative distance to a minimum that counts as converged (default 1e-6)"),
    KW("version", Ver_val, NULL, "print the version"),
    KW("wantsol", WS_val, NULL, WS_desc_ASL + 5),
    KW("warm_start", I_val, &settings.warm_start, "1 goes on from the given point and duals"),
};

static volatile sig_atomic_t cancel;

static void raise_cancel(int signal_number) {
    cancel = signal_number;
}

static tw_reply print_iterate(void *user, const tw_iterate *iterate) {
    (void)user;
    if (iterate->iteration == 0) {
        printf("\n%9s %23s %10s %10s %10s\n", "iteration", "objective", "violation", "gradient", "step");
    }
    printf("%9" PRId64 " %23.15e %10.2e %10.2e %10.2e\n", iterate->iteration, iterate->objective,
           iterate->violation, iterate->gradient_norm, iterate->step);
    fflush(stdout);
    return TW_GO_ON;
}

static bool choose_options(tw_minimize_options *options, tw_error *error) {
    *options = settings.minimize;
    options->max_iterations = settings.max_iterations;
    options->seed = (uint64_t)settings.seed;
    options->skip_curvature = settings.skip_curvature != 0;
    options->stepping.observe = settings.verbosity > 0 ? print_iterate : NULL;
    options->cancel = &cancel;
    for (; tw_method_name(options->method); options->method++) {
        if (strcmp(tw_method_name(options->method), settings.method) == 0) {
            return true;
        }
    }
    snprintf(error->message, sizeof error->message, "there is no method \"%s\"", settings.method);
    return false;
}

/* The library takes limits that cross for a mistake. To a modelling tool they make a problem infeasible. */
static bool has_crossed_limits(const tw_problem *problem, tw_item item, tw_minimize_result *result) {
    const double *lower = item == TW_UNKNOWN ? problem->lower : problem->constraint_lower;
    const double *upper = item == TW_UNKNOWN ? problem->upper : problem->constraint_upper;
    for (int64_t i = 0; i < (item == TW_UNKNOWN ? problem->size : problem->constraint_count); i++) {
        if (lower[i] > upper[i]) {
            char name[TW_NAME_SIZE];
            problem->name(problem->user, item, i, name);
            *result = (tw_minimize_result){.status = TW_INFEASIBLE, .objective = NAN};
            snprintf(result->reason, sizeof result->reason,
                     "the lower limit of %s, %.15g, is above its upper limit, %.15g", name, lower[i],
                     upper[i]);
            return true;
        }
    }
    return false;
}

static bool solve(const nl_model *model, tw_minimize_options options, tw_minimize_result *result,
                  tw_error *error) {
    const tw_problem *problem = &model->problem;
    tw_minimize_result given;
    if (settings.warm_start) {
        given = given_solution(model);
        options.warm_start = &given;
    }
    sigaction(SIGINT, &(struct sigaction){.sa_handler = raise_cancel, .sa_flags = SA_RESTART}, NULL);
    return has_crossed_limits(problem, TW_UNKNOWN, result) ||
           has_crossed_limits(problem, TW_CONSTRAINT, result) ||
           tw_minimize(problem, &options, result, error) == TW_OK;
}

/* Under -AMPL the status is in the .sol file, which a modelling tool reads only after an exit code of 0. */
static int exit_code_for(const ASL *asl, tw_status status) {
    if (amplflag || status == TW_CONVERGED) {
        return EXIT_SUCCESS;
    }
    return status == TW_INTERRUPTED ? EXIT_INTERRUPTED : EXIT_NOT_SOLVED;
}

static int run(ASL *asl, const char *stub, Option_Info *info) {
    nl_model model = {.asl = asl};
    tw_minimize_options options;
    tw_minimize_result result = {0};
    tw_error error;
    int exit_code = EXIT_BAD_INPUT;
    if (choose_options(&options, &error) && read_model(&model, stub, settings.objective_number, &error) &&
        solve(&model, options, &result, &error)) {
        write_solution(&model, &result, info);
        exit_code = exit_code_for(asl, result.status);
    } else {
        fprintf(stderr, "thalweg-ampl: %s\n", error.message);
    }
    tw_minimize_result_free(&result);
    return exit_code;
}

int main(int argc, char **argv) {
    (void)argc;
    Option_Info info = {.sname = "thalweg-ampl",
                        .bsname = "thalweg " TW_VERSION,
                        .opname = "thalweg_options",
                        .keywds = KEYWORDS,
                        .n_keywds = sizeof KEYWORDS / sizeof *KEYWORDS,
                        .flags = ASL_OI_want_funcadd};
    ASL *asl = ASL_alloc(ASL_read_pfgh);
    const char *stub = getstub(&argv, &info);
    if (!stub) {
        usage_ASL(&info, EXIT_BAD_INPUT);
    }
    const int exit_code = getopts(argv, &info) == 0 ? run(asl, stub, &info) : EXIT_BAD_INPUT;
    ASL_free(&asl);
    return exit_code;
}
