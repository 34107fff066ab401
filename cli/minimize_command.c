#include "clock.h"
#include "commands.h"
#include "exit.h"
#include "interrupt.h"
#include "method_options.h"
#include "minimize_answer.h"
#include "problem_input.h"
#include "progress.h"
#include "trace.h"
#include "warm_start.h"

#include <stdlib.h>
#include <thalweg/analyze.h>

/* Everything on the command line. All zeros are the defaults. */
typedef struct minimize_request {
    const char *source;
    tw_minimize_options minimize; /* the fields that an option fills as it stands */
    const char *warm_start_path;
    bool list_all, global;
    int max_boxes;
    problem_options problem;
    method_options method;
    run_options run;
} minimize_request;

/* A request under way. */
typedef struct minimize_job {
    const minimize_request *request;
    bool shows_progress;
    trace log;
    double start_seconds;
    tw_formula *formula;
    tw_minimize_result earlier;
    tw_global_result found; /* without --global, only `best` is filled in */
} minimize_job;

static const option_spec ANSWER_SPECS[] = {
    {"global", NULL, parse_flag, offsetof(minimize_request, global),
     "look for the global minimum, and prove it"},
    {"max-boxes", "N", parse_count, offsetof(minimize_request, max_boxes),
     "with --global: stop the proof after about this many boxes"},
    {"warm-start", "FILE", parse_text, offsetof(minimize_request, warm_start_path),
     "go on from the point and the multipliers of an earlier --json answer"},
    {"tol", "DISTANCE", parse_fraction, offsetof(minimize_request, minimize.tolerance),
     "the relative distance to a minimum that counts as converged (default 1e-6)"},
    {"skip-curvature", NULL, parse_flag, offsetof(minimize_request, minimize.skip_curvature),
     "leave out the second-order test, so that a saddle may pass"},
    {"list-all", NULL, parse_flag, offsetof(minimize_request, list_all),
     "list every unknown and constraint in the report, even if there are over 40"},
    {0},
};

static parse_outcome parse_request(int argc, char **argv, minimize_request *request) {
    const option_group groups[] = {
        problem_option_group(&request->problem),
        {"The answer", ANSWER_SPECS, request},
        method_option_group(&request->method),
        run_option_group(&request->run),
        {0},
    };
    const command_syntax syntax = {
        .name = "minimize",
        .operand = "FORMULA|FILE",
        .operand_may_be_negated = true,
        .description =
            "Finds a local minimum, and checks it. Every free name in a FORMULA is an unknown. FILE "
            "is a .opt file, or - for standard input.",
        .examples = "  thalweg minimize \"100*(y - x^2)^2 + (1 - x)^2\"\n"
                    "  thalweg minimize \"-x*y\" --subject-to \"2*x + y <= 100\" --bounds x=0:inf,y=0:inf\n"
                    "  thalweg minimize \"x^2 + 5*y^2\" --start x=5,y=1 --method gd --trace path.csv\n"
                    "  thalweg minimize \"x*sin(x)\" --bounds x=0:20 --global\n"
                    "  thalweg minimize can.opt --set volume=330 --json\n",
        .groups = groups,
    };
    return parse_command(&syntax, argc, argv, &request->source);
}

static tw_reply observe(void *user, const tw_iterate *iterate) {
    minimize_job *job = user;
    if (job->shows_progress) {
        progress_show_iterate(iterate);
    }
    return trace_add(&job->log, iterate);
}

static tw_minimize_options library_options(minimize_job *job) {
    const minimize_request *request = job->request;
    tw_minimize_options options = request->minimize;
    options.method = request->method.method;
    options.stepping = request->method.stepping;
    options.stepping.observe = job->shows_progress || job->log.path != NULL ? observe : NULL;
    options.user = job;
    options.warm_start = request->warm_start_path != NULL ? &job->earlier : NULL;
    options.max_iterations = request->run.max_iterations;
    options.max_seconds = seconds_left(&request->run);
    options.seed = request->run.seed;
    options.threads = request->run.threads;
    options.kernels = request->run.kernels;
    return options;
}

static tw_code search(minimize_job *job, tw_error *error) {
    const minimize_request *request = job->request;
    tw_global_options options = {library_options(job), request->max_boxes, progress_bar(request->run.quiet)};
    options.minimize.cancel = interrupt_by_flag();
    tw_global_result *found = &job->found;
    if (request->global) {
        options.minimize.stepping.observe = NULL;
        return tw_minimize_globally(job->formula, &options, found, error);
    }
    const tw_code code =
        tw_minimize(tw_formula_problem(job->formula), &options.minimize, &found->best, error);
    found->proven = code == TW_OK && found->best.status == TW_CONVERGED && tw_formula_is_convex(job->formula);
    return code;
}

static int solve(minimize_job *job) {
    const minimize_request *request = job->request;
    const tw_problem *problem = tw_formula_problem(job->formula);
    if (request->warm_start_path != NULL &&
        !read_warm_start(request->warm_start_path, problem, &job->earlier)) {
        return EXIT_BAD_INPUT;
    }
    job->log.constrained = problem->constraint_count > 0;
    tw_error error;
    if (search(job, &error) != TW_OK) {
        return refuse_with_place(&error);
    }
    const minimize_answer answer = {request->source,   problem,
                                    &job->found.best,  request->global ? &job->found : NULL,
                                    job->found.proven, clock_seconds() - job->start_seconds};

    progress_erase();
    bool saved = trace_save(&job->log, problem, request->run.quiet);
    if (request->run.json) {
        print_minimize_json(&answer);
    } else {
        print_minimize_report(&answer, request->list_all);
    }
    int exit_code = conclude(job->found.best.status, job->found.best.reason);
    return saved ? exit_code : EXIT_BAD_INPUT;
}

static int run_request(const minimize_request *request) {
    if (request->global ? request->method.trace_path != NULL : request->max_boxes > 0) {
        complain(request->global
                     ? "--trace follows one descent, and --global makes many; leave one of them out"
                     : "--max-boxes needs --global");
        return EXIT_BAD_INPUT;
    }
    bool is_file = names_a_file(request->source);
    minimize_job job = {.request = request, .shows_progress = progress_wanted(request->run.quiet)};
    if (!trace_open(&job.log, request->method.trace_path, request->source)) {
        return EXIT_BAD_INPUT;
    }
    job.start_seconds = clock_seconds();
    tw_error error;
    tw_code code =
        read_problem(request->source, is_file, &request->problem, &request->run, &job.formula, &error);
    int exit_code = code == TW_OK ? solve(&job) : refuse_with_place(&error);

    tw_global_result_free(&job.found);
    warm_start_free(&job.earlier);
    tw_formula_free(job.formula);
    trace_close(&job.log);
    return exit_code;
}

int minimize_command(int argc, char **argv) {
    minimize_request request = {0};
    parse_outcome outcome = parse_request(argc, argv, &request);
    int exit_code = outcome == PARSE_REFUSED ? EXIT_BAD_INPUT : EXIT_SUCCESS;
    if (outcome == PARSE_RUN) {
        exit_code = run_request(&request);
    }
    problem_options_free(&request.problem);
    return exit_code;
}
