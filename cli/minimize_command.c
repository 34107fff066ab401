#include "clock.h"
#include "commands.h"
#include "exit.h"
#include "interrupt.h"
#include "memory.h"
#include "minimize_answer.h"
#include "pictures.h"
#include "problem_input.h"
#include "progress.h"
#include "spared.h"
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
    picture_options pictures;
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
    comparison compared;
    tw_global_result found[TW_MOST_RUNS]; /* without --global, only `best` is filled in */
    int chosen;
    minimize_answer answer;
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
    {"memory", "N", parse_count, offsetof(minimize_request, method.stepping.memory),
     "the steps that lbfgs remembers"},
    {"list-all", NULL, parse_flag, offsetof(minimize_request, list_all),
     "list every unknown and constraint in the report, even if there are over 40"},
    {0},
};

static parse_outcome parse_request(int argc, char **argv, minimize_request *request) {
    const option_group groups[] = {
        problem_option_group(&request->problem), {"The answer", ANSWER_SPECS, request},
        method_option_group(&request->method),   picture_option_group(&request->pictures),
        run_option_group(&request->run),         {0},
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
                    "  thalweg minimize \"x^2 + 5*y^2\" --start x=5,y=1 --method gd,newton --plot paths.svg\n"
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
    record_iterate(&job->compared, iterate);
    return trace_add(&job->log, iterate);
}

static tw_minimize_options library_options(minimize_job *job, const variant *run) {
    const minimize_request *request = job->request;
    tw_minimize_options options = request->minimize;
    options.method = run->method;
    options.stepping = run->stepping;
    options.stepping.observe =
        job->shows_progress || job->log.path != NULL || run->history != NULL ? observe : NULL;
    options.user = job;
    options.warm_start = request->warm_start_path != NULL ? &job->earlier : NULL;
    options.max_iterations = request->run.max_iterations;
    options.max_seconds = seconds_left(&request->run);
    options.seed = request->run.seed;
    options.threads = request->run.threads;
    options.kernels = request->run.kernels;
    return options;
}

static tw_code search(minimize_job *job, const variant *run, tw_global_result *found, tw_error *error) {
    const minimize_request *request = job->request;
    tw_global_options options = {library_options(job, run), request->max_boxes,
                                 progress_bar(request->run.quiet)};
    options.minimize.cancel = interrupt_by_flag();
    if (request->global) {
        options.minimize.stepping.observe = NULL;
        return tw_minimize_globally(job->formula, &options, found, error);
    }
    const tw_code code =
        tw_minimize(tw_formula_problem(job->formula), &options.minimize, &found->best, error);
    found->proven = code == TW_OK && found->best.status == TW_CONVERGED && tw_formula_is_convex(job->formula);
    return code;
}

static tw_code search_each_way(minimize_job *job, tw_error *error) {
    for (comparison *all = &job->compared; has_runs_left(all); all->done++) {
        variant *run = &all->runs[all->done];
        const tw_code code = search(job, run, &job->found[all->done], error);
        if (code != TW_OK) {
            return code;
        }
        const tw_minimize_result *result = &job->found[all->done].best;
        run->end = (run_end){result->status,     result->reason,      result->objective,
                             result->iterations, result->evaluations, result->seconds};
    }
    return TW_OK;
}

static tw_code plot(const void *finished, tw_figure **figure, tw_error *error) {
    const minimize_job *job = finished;
    const minimize_answer *answer = &job->answer;
    tw_minimize_run runs[TW_MOST_RUNS];
    for (int k = 0; k < job->compared.done; k++) {
        const variant *run = &job->compared.runs[k];
        runs[k] = (tw_minimize_run){label_of(run), run->history, &job->found[k].best};
    }
    char *title = problem_title(answer->source, &job->request->problem);
    const tw_code code =
        answer->search != NULL
            ? tw_plot_global(answer->problem, answer->search, title, figure, error)
            : tw_plot_minimize(answer->problem, runs, job->compared.done, title, figure, error);
    free(title);
    return code;
}

static void print_report(const void *finished) {
    const minimize_job *job = finished;
    print_comparison(&job->compared, job->chosen);
    print_minimize_report(&job->answer, job->request->list_all);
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
    if (search_each_way(job, &error) != TW_OK) {
        return refuse_with_place(&error);
    }
    job->chosen = chosen_run(&job->compared, problem->maximize);
    const tw_global_result *found = &job->found[job->chosen];
    job->answer = (minimize_answer){request->source, problem,
                                    &found->best,    request->global ? found : NULL,
                                    found->proven,   clock_seconds() - job->start_seconds,
                                    &job->compared};

    progress_erase();
    bool saved = trace_save(&job->log, problem, request->run.quiet);
    saved &= save_pictures(&request->pictures, &(showing){request->source, job, plot, print_report});
    if (request->run.json) {
        print_minimize_json(&job->answer);
    } else {
        print_report(job);
    }
    int exit_code = conclude(found->best.status, found->best.reason);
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
    minimize_job job = {.request = request,
                        .shows_progress = progress_wanted(request->run.quiet),
                        .compared.evaluation_name = "evaluations"};
    spare_input(request->source);
    spare_input(request->warm_start_path);
    if (!can_save_pictures(&request->pictures) ||
        !comparison_open(&job.compared, &request->method, pictures_wanted(&request->pictures)) ||
        !trace_open(&job.log, request->method.trace_path)) {
        comparison_close(&job.compared);
        return EXIT_BAD_INPUT;
    }
    job.start_seconds = clock_seconds();
    keep_freed_memory();
    tw_error error;
    tw_code code =
        read_problem(request->source, is_file, &request->problem, &request->run, &job.formula, &error);
    int exit_code = code == TW_OK ? solve(&job) : refuse_with_place(&error);

    for (int k = 0; k < job.compared.count; k++) {
        tw_global_result_free(&job.found[k]);
    }
    comparison_close(&job.compared);
    warm_start_free(&job.earlier);
    tw_formula_free(job.formula);
    trace_close(&job.log);
    return exit_code;
}

int minimize_command(int argc, char **argv) {
    minimize_request request = {.pictures.words = argv};
    parse_outcome outcome = parse_request(argc, argv, &request);
    int exit_code = outcome == PARSE_REFUSED ? EXIT_BAD_INPUT : EXIT_SUCCESS;
    if (outcome == PARSE_RUN) {
        exit_code = run_request(&request);
    }
    problem_options_free(&request.problem);
    return exit_code;
}
