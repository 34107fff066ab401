#include "clock.h"
#include "commands.h"
#include "exit.h"
#include "fit_answer.h"
#include "fit_request.h"
#include "interrupt.h"
#include "memory.h"
#include "problem_input.h"
#include "progress.h"
#include "ranks.h"
#include "spared.h"
#include "trace.h"
#include "whole_file.h"

#include <stdlib.h>
#include <string.h>
#include <thalweg/predict.h>

enum {
    SPECIAL_COLUMNS = 5
};

/* The columns that may be files of their own. */
typedef struct special_columns {
    const char *names[SPECIAL_COLUMNS];
} special_columns;

static special_columns special_columns_of(const tw_fit_options *fit) {
    return (special_columns){{fit->target, fit->weights, fit->trials, fit->offset, fit->inference.cluster}};
}

static tw_code read_input(const fit_request *request, tw_table **table, tw_error *error) {
    tw_code code = read_table(&request->table, &request->run, &request->fit, table, error);
    for (int i = 0; code == TW_OK && i < SPECIAL_COLUMNS; i++) {
        code = add_column_if_file(*table, special_columns_of(&request->fit).names[i], error);
    }
    return code;
}

/* A request under way. */
typedef struct fit_job {
    const fit_request *request;
    trace log;
    comparison compared;
    tw_fit_options options[TW_MOST_RUNS];
    tw_fit_result results[TW_MOST_RUNS];
    int chosen;
    fit_answer answer;
} fit_job;

static tw_reply observe(void *user, const tw_iterate *iterate) {
    fit_job *job = user;
    record_iterate(&job->compared, iterate);
    return trace_add(&job->log, iterate);
}

static tw_fit_options library_options(fit_job *job, const variant *run) {
    const fit_request *request = job->request;
    tw_fit_options options = request->fit;
    options.method = run->method;
    options.stepping = run->stepping;
    options.stepping.observe = request->method.trace_path != NULL || run->history != NULL ? observe : NULL;
    options.user = job;
    options.max_iterations = request->run.max_iterations;
    options.max_seconds = seconds_left(&request->run);
    options.seed = request->run.seed;
    options.threads = request->run.threads;
    options.kernels = request->run.kernels;
    options.progress = progress_bar(request->run.quiet);
    options.cancel = interrupt_by_flag();
    options.communicator = ranks_communicator();
    return options;
}

static tw_code plot(const void *finished, tw_figure **figure, tw_error *error) {
    const fit_job *job = finished;
    tw_fit_run runs[TW_MOST_RUNS];
    for (int k = 0; k < job->compared.done; k++) {
        const variant *run = &job->compared.runs[k];
        runs[k] = (tw_fit_run){label_of(run), run->history, &job->results[k]};
    }
    return tw_plot_fit(job->answer.table, job->answer.options, runs, job->compared.done, NULL, figure, error);
}

static void print_report(const void *finished) {
    const fit_job *job = finished;
    print_comparison(&job->compared, job->chosen);
    print_fit_report(&job->answer);
}

static void print_answer(const fit_job *job) {
    const fit_request *request = job->request;
    const fit_answer *answer = &job->answer;
    const char *formula = request->run.quiet ? NULL : request->fit.curve.formula;
    for (int64_t j = 0; formula != NULL && j < answer->result->term_count; j++) {
        if (strcmp(answer->result->terms[j].name, "e") == 0 && raises_e(formula)) {
            note_unknown_e();
        }
    }
    if (answer->result->recalled > 0 && !request->run.quiet) {
        complain("note: the fit went on from the checkpoint %s", request->fit.checkpoint);
    }
    if (!request->run.json) {
        print_report(job);
        return;
    }
    /* JSON goes to a program, so the person who runs it would otherwise miss the notes. */
    for (int64_t i = 0; !request->run.quiet && tw_table_note(answer->table, i) != NULL; i++) {
        complain("note: %s", tw_table_note(answer->table, i));
    }
    if (answer->result->inference.note[0] != '\0') {
        complain("%s", answer->result->inference.note);
    }
    print_fit_json(answer);
}

static void name_term(void *user, tw_item item, int64_t index, char name[TW_NAME_SIZE]) {
    (void)item;
    snprintf(name, TW_NAME_SIZE, "%s", ((const tw_term *)user)[index].name);
}

/* A point that is not the answer must not replace a good model. The exit code already says so. */
static bool save_model(const tw_fit_result *result, const char *path) {
    if (!tw_status_is_success(result->status)) {
        complain("%s was not written, since the fit did not converge", path);
        return true;
    }
    FILE *stream = start_whole_file(path);
    if (stream == NULL) {
        return false;
    }
    tw_error error;
    if (tw_predictor_write(result->predictor, stream, &error) != TW_OK) {
        drop_whole_file(stream);
        complain("%s: %s", path, error.message);
        return false;
    }
    return finish_whole_file(stream, path);
}

/* Networks are compared on the rows that they were not trained on, if there are any. */
static double objective_to_compare(const tw_fit_result *result) {
    const tw_network_result *network = &result->network;
    if (network->model == NULL) {
        return result->objective;
    }
    return network->validation_rows > 0 ? network->validation.loss : network->training.loss;
}

static tw_code fit_each_way(fit_job *job, const tw_table *table, tw_error *error) {
    for (comparison *all = &job->compared; has_runs_left(all); all->done++) {
        variant *run = &all->runs[all->done];
        tw_fit_result *result = &job->results[all->done];
        job->options[all->done] = library_options(job, run);
        const tw_code code = tw_fit(table, &job->options[all->done], result, error);
        if (code != TW_OK) {
            return code;
        }
        run->end = (run_end){result->status,     result->reason, objective_to_compare(result),
                             result->iterations, result->passes, result->seconds};
    }
    return TW_OK;
}

static int fit_table(fit_job *job, const tw_table *table) {
    const fit_request *request = job->request;
    double read_seconds = clock_seconds();
    if (request->table.read.memory == 0) { /* under a limit, what is freed must be given back */
        keep_freed_memory();
    }
    tw_error error;
    if (fit_each_way(job, table, &error) != TW_OK) {
        return refuse_with_place(&error);
    }
    if (!is_first_rank()) {
        return EXIT_SUCCESS;
    }
    progress_erase();
    job->chosen = chosen_run(&job->compared, false);
    const tw_fit_result *result = &job->results[job->chosen];
    job->answer = (fit_answer){table,
                               &job->options[job->chosen],
                               result,
                               read_seconds,
                               clock_seconds(),
                               request->all_terms,
                               request->covariance,
                               &job->compared};
    const tw_problem terms = {.size = result->term_count, .user = result->terms, .name = name_term};
    bool saved = trace_save(&job->log, &terms, request->run.quiet);
    saved &= request->save_path == NULL || save_model(result, request->save_path);
    saved &= save_pictures(&request->pictures, &(showing){NULL, job, plot, print_report});
    print_answer(job);
    int exit_code = conclude(result->status, result->reason);
    return saved ? exit_code : EXIT_BAD_INPUT;
}

static bool open_outputs(fit_job *job) {
    const fit_request *request = job->request;
    for (int i = 0; i < SPECIAL_COLUMNS; i++) {
        spare_column_if_file(special_columns_of(&request->fit).names[i]);
    }
    if (request->fit.checkpoint != NULL) {
        spare_file(request->fit.checkpoint, "the checkpoint");
    }
    return reserve_output(request->save_path) && can_save_pictures(&request->pictures) &&
           trace_open(&job->log, request->method.trace_path);
}

/* Complains unless `code` is TW_OK. */
static bool all_went_well(tw_code code, const tw_error *error) {
    if (code != TW_OK) {
        complain("%s", error->message);
    }
    return all_ranks_ready(code == TW_OK);
}

static int run_request(const fit_request *request) {
    fit_job job = {.request = request,
                   .compared = {.evaluation_name = "passes", .of_networks = request->fit.model == TW_MLP}};
    tw_table *table = NULL;
    int exit_code = EXIT_BAD_INPUT;
    tw_error error;
    if (all_ranks_ready(
            comparison_open(&job.compared, &request->method, pictures_wanted(&request->pictures)) &&
            (!is_first_rank() || open_outputs(&job))) &&
        all_went_well(read_input(request, &table, &error), &error)) {
        exit_code = fit_table(&job, table);
    }
    for (int k = 0; k < job.compared.count; k++) {
        tw_fit_result_free(&job.results[k]);
    }
    comparison_close(&job.compared);
    tw_table_free(table);
    trace_close(&job.log);
    return exit_code;
}

int fit_command(int argc, char **argv) {
    fit_request request = {.pictures.words = argv};
    parse_outcome outcome = parse_fit_request(argc, argv, &request);
    int exit_code = outcome == PARSE_ANSWERED ? EXIT_SUCCESS : EXIT_BAD_INPUT;
    if (all_ranks_ready(outcome == PARSE_RUN)) {
        tw_error error;
        exit_code = all_went_well(find_tables(&request.table, &error), &error) ? run_request(&request)
                                                                               : EXIT_BAD_INPUT;
    }
    fit_request_free(&request);
    return exit_code;
}
