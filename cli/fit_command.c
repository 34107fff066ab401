#include "clock.h"
#include "commands.h"
#include "exit.h"
#include "fit_answer.h"
#include "fit_request.h"
#include "interrupt.h"
#include "problem_input.h"
#include "progress.h"
#include "trace.h"
#include "whole_file.h"

#include <stdlib.h>
#include <string.h>
#include <thalweg/predict.h>

static tw_code read_input(const fit_request *request, tw_table **table, tw_error *error) {
    tw_code code = read_table(request->path, &request->table, &request->run, table, error);
    const tw_fit_options *fit = &request->fit;
    const char *const columns[] = {fit->target, fit->weights, fit->trials, fit->offset,
                                   fit->inference.cluster};
    for (size_t i = 0; code == TW_OK && i < sizeof columns / sizeof *columns; i++) {
        code = add_column_if_file(*table, columns[i], error);
    }
    return code;
}

static tw_fit_options library_options(const fit_request *request, trace *log) {
    tw_fit_options options = request->fit;
    options.method = request->method.method;
    options.stepping = request->method.stepping;
    options.stepping.observe = log->path != NULL ? trace_add : NULL;
    options.user = log;
    options.max_iterations = request->run.max_iterations;
    options.max_seconds = seconds_left(&request->run);
    options.seed = request->run.seed;
    options.threads = request->run.threads;
    options.kernels = request->run.kernels;
    options.progress = progress_bar(request->run.quiet);
    return options;
}

static void print_answer(const fit_request *request, const fit_answer *answer) {
    const char *formula = request->run.quiet ? NULL : request->fit.curve.formula;
    for (int64_t j = 0; formula != NULL && j < answer->result->term_count; j++) {
        if (strcmp(answer->result->terms[j].name, "e") == 0 && raises_e(formula)) {
            note_unknown_e();
        }
    }
    if (!request->run.json) {
        print_fit_report(answer);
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

static int refuse(const tw_error *error) {
    complain("%s", error->message);
    return EXIT_BAD_INPUT;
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
        fclose(stream);
        abandon_whole_file();
        complain("%s: %s", path, error.message);
        return false;
    }
    return finish_whole_file(stream, path);
}

static int fit_table(const fit_request *request, const tw_table *table, trace *log) {
    double read_seconds = clock_seconds();
    tw_fit_options options = library_options(request, log);
    options.cancel = interrupt_by_flag();
    tw_fit_result result;
    tw_error error;
    int exit_code = 0;
    if (tw_fit(table, &options, &result, &error) == TW_OK) {
        progress_erase();
        const fit_answer answer = {
            table, &options, &result, read_seconds, clock_seconds(), request->all_terms, request->covariance};
        const tw_problem terms = {.size = result.term_count, .user = result.terms, .name = name_term};
        bool saved = trace_save(log, &terms, request->run.quiet);
        saved &= request->save_path == NULL || save_model(&result, request->save_path);
        print_answer(request, &answer);
        exit_code = conclude(result.status, result.reason);
        exit_code = saved ? exit_code : EXIT_BAD_INPUT;
    } else {
        exit_code = refuse_with_place(&error);
    }
    tw_fit_result_free(&result);
    return exit_code;
}

static int run_request(const fit_request *request) {
    if (request->save_path != NULL && !can_write_whole_file(request->save_path, request->path)) {
        return EXIT_BAD_INPUT;
    }
    trace log;
    if (!trace_open(&log, request->method.trace_path, request->path)) {
        return EXIT_BAD_INPUT;
    }
    tw_table *table = NULL;
    tw_error error;
    int exit_code =
        read_input(request, &table, &error) == TW_OK ? fit_table(request, table, &log) : refuse(&error);
    tw_table_free(table);
    trace_close(&log);
    return exit_code;
}

int fit_command(int argc, char **argv) {
    fit_request request = {0};
    parse_outcome outcome = parse_fit_request(argc, argv, &request);
    int exit_code = outcome == PARSE_REFUSED ? EXIT_BAD_INPUT : EXIT_SUCCESS;
    if (outcome == PARSE_RUN) {
        exit_code = run_request(&request);
    }
    fit_request_free(&request);
    return exit_code;
}
