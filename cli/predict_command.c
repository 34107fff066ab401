#include "commands.h"
#include "exit.h"
#include "paths.h"
#include "predict_sheet.h"
#include "spared.h"
#include "table_input.h"
#include "text.h"
#include "whole_file.h"

#include <stdlib.h>

/* Everything on the command line. All zeros are the defaults. */
typedef struct predict_request {
    const char *paths[2]; /* the model's and the table's */
    const char *output_path;
    const char *offset_path;
    name_list offsets; /* the files that it names */
    sheet_extras extras;
    tw_predict_options predict;
    bool quiet;
    table_options table;
} predict_request;

/* A run through the table. */
typedef struct predict_run {
    const predict_request *request;
    const tw_predictor *predictor;
    prediction_sheet sheet;
    FILE *stream;
    bool has_header;
    int64_t rows, empty, bare; /* so far; those without a prediction; and without a standard error */
} predict_run;

static const char *parse_interval(const char *text, void *field) {
    sheet_extras *extras = field;
    int choice = find_choice(text, (const char *[]){"confidence", "prediction", NULL});
    extras->confidence |= choice == 0;
    extras->prediction |= choice == 1;
    return choice >= 0 ? NULL : "confidence or prediction";
}

static const option_spec SPECS[] = {
    {"output", "FILE", parse_text, offsetof(predict_request, output_path),
     "write there, whole or not at all (default: standard output)"},
    {"std-errors", NULL, parse_flag, offsetof(predict_request, extras.std_error),
     "add the standard error of each mean or probability"},
    {"interval", "KIND", parse_interval, offsetof(predict_request, extras),
     "add intervals: confidence (of the mean) or prediction (of a new observation); may repeat"},
    {"level", "P", parse_fraction, offsetof(predict_request, predict.level),
     "of the intervals (default 0.95)"},
    {"link", NULL, parse_flag, offsetof(predict_request, extras.link),
     "add the log-odds, or the log of a Poisson mean"},
    {"skip-unseen", NULL, parse_flag, offsetof(predict_request, predict.skip_unseen),
     "leave a row empty if it has a level that the fit never saw (default: stop)"},
    {"offset", "FILE.npy", parse_text, offsetof(predict_request, offset_path),
     "the offsets of a .npy table's rows, if the fit took its own from a file"},
    {"threads", "N", parse_count, offsetof(predict_request, predict.threads),
     "default: all cores; the answer is the same for any number"},
    {"quiet", NULL, parse_flag, offsetof(predict_request, quiet), "no notes on standard error"},
    {0},
};

static parse_outcome parse_request(int argc, char **argv, predict_request *request) {
    const option_group groups[] = {{"Predicting", SPECS, request}, table_option_group(&request->table), {0}};
    const command_syntax syntax = {
        .name = "predict",
        .operand = "MODEL TABLE...",
        .last_operands = &request->table.operands,
        .description = "Writes CSV with a row for each of the table's: the mean, or the likeliest class and "
                       "the probability of each. MODEL comes from `thalweg fit --save`. TABLE is any table "
                       "that fit reads, with the model's columns in any order, or - for standard input. "
                       "Several are taken one after another.",
        .examples =
            "  thalweg predict model.json new.csv\n"
            "  thalweg predict model.json new.csv --interval prediction --level 0.9 --output out.csv\n",
        .groups = groups,
    };
    parse_outcome outcome = parse_command(&syntax, argc, argv, request->paths);
    if (outcome == PARSE_RUN && request->predict.level > 0 &&
        !(request->extras.confidence || request->extras.prediction)) {
        complain("--level is that of an interval; add --interval confidence or --interval prediction");
        return PARSE_REFUSED;
    }
    if (outcome == PARSE_RUN && request->table.lbfgs_steps > 0) {
        complain("--memory must be a size such as 512M or 8G");
        return PARSE_REFUSED;
    }
    return outcome;
}

static tw_code predict_piece(predict_run *run, const tw_table *piece, tw_error *error) {
    for (int64_t i = 0; !run->request->quiet && tw_table_note(piece, i) != NULL; i++) {
        complain("note: %s", tw_table_note(piece, i));
    }
    const int64_t rows = tw_table_rows(piece);
    tw_predict_options options = run->request->predict;
    options.rows_before = run->rows;
    do { /* a table without rows still has its columns checked, and gets a header */
        const int64_t left = rows - options.first_row;
        options.row_count = left < run->sheet.rows ? left : run->sheet.rows;
        tw_code code = tw_predict(run->predictor, piece, &options, &run->sheet.numbers, error);
        if (code != TW_OK) {
            return code;
        }
        if (!run->has_header) {
            sheet_write_header(&run->sheet, run->stream);
            run->has_header = true;
        }
        sheet_write_rows(&run->sheet, options.row_count, options.threads, run->stream);
        sheet_count_gaps(&run->sheet, options.row_count, &run->empty, &run->bare);
        options.first_row += options.row_count;
    } while (options.first_row < rows && !ferror(run->stream));
    run->rows += rows;
    return TW_OK;
}

static tw_code predict_shard(predict_run *run, size_t shard, tw_error *error) {
    const predict_request *request = run->request;
    tw_read_options options = request->table.read;
    options.threads = request->predict.threads;
    options.may_be_empty = request->table.paths.count > 1;
    tw_reader *reader = NULL;
    tw_code code =
        tw_reader_open(run->predictor, request->table.paths.names[shard], &options, &reader, error);
    while (code == TW_OK && !ferror(run->stream)) {
        tw_table *piece = NULL;
        code = tw_reader_next(reader, &piece, error);
        if (piece == NULL) {
            break;
        }
        if (request->offset_path != NULL) {
            code =
                tw_table_read_column(piece, run->sheet.model->offset, request->offsets.names[shard], error);
        }
        code = code == TW_OK ? predict_piece(run, piece, error) : code;
    }
    tw_reader_close(reader);
    return code;
}

static tw_code predict_table(predict_run *run, tw_error *error) {
    tw_code code = TW_OK;
    for (size_t shard = 0; code == TW_OK && shard < run->request->table.paths.count; shard++) {
        code = predict_shard(run, shard, error);
    }
    return code;
}

static void print_notes(const predict_run *run) {
    const tw_predictor_summary *model = run->sheet.model;
    if (model->model == TW_LIKELIHOOD) {
        complain("note: each prediction is the log-likelihood of its row");
    } else if (model->target_is_formula && model->class_count == 0) {
        complain("note: the predictions are of %s, and are not transformed back", model->target);
    }
    if (model->collinear_terms > 0) {
        complain("note: %s collinear term%s counted as 0, which is right only for rows that are collinear in "
                 "the same way as the fit's",
                 grouped(model->collinear_terms).text, plural(model->collinear_terms));
    }
    if (run->empty > 0) {
        complain("note: %s of %s rows have no prediction, for a missing cell%s", grouped(run->empty).text,
                 grouped(run->rows).text, run->request->predict.skip_unseen ? " or an unseen level" : "");
    }
    if (run->bare > 0) {
        complain(
            "note: %s of %s rows have no standard error: the fit has none for a term, or rounding swamps "
            "it, which centring the columns cures",
            grouped(run->bare).text, grouped(run->rows).text);
    }
}

static int write_predictions(const predict_request *request, const tw_predictor *predictor) {
    const tw_predictor_summary *model = tw_predictor_describe(predictor);
    const char *path = request->output_path;
    if (request->offset_path != NULL && model->offset == NULL) {
        complain("the model has no offset, or computes it from the table; leave out --offset");
        return EXIT_BAD_INPUT;
    }
    if (request->offset_path != NULL && request->offsets.count != request->table.paths.count) {
        complain("--offset needs as many files as there are tables, one for each");
        return EXIT_BAD_INPUT;
    }
    spare_input(request->paths[0]);
    spare_inputs(&request->offsets);
    if (!reserve_output(path)) {
        return EXIT_BAD_INPUT;
    }
    predict_run run = {request, predictor, .stream = path != NULL ? start_whole_file(path) : stdout};
    if (run.stream == NULL) {
        return EXIT_BAD_INPUT;
    }
    sheet_open(&run.sheet, model, request->extras);
    tw_error error;
    int exit_code = predict_table(&run, &error) == TW_OK ? EXIT_SUCCESS : refuse_with_place(&error);
    if (path != NULL && exit_code != EXIT_SUCCESS) {
        drop_whole_file(run.stream);
    } else if (path != NULL && !finish_whole_file(run.stream, path)) {
        exit_code = EXIT_BAD_INPUT;
    }
    if (exit_code == EXIT_SUCCESS && !request->quiet) {
        print_notes(&run);
    }
    if (exit_code == EXIT_SUCCESS && !tw_status_is_success(model->status)) {
        complain("these predictions come from a fit that did not converge, but ended as %s: %s",
                 tw_status_name(model->status), model->reason);
        exit_code = EXIT_NOT_SOLVED;
    }
    sheet_close(&run.sheet);
    return exit_code;
}

static int run_request(predict_request *request) {
    const sheet_extras *extras = &request->extras;
    const bool with_covariance = extras->std_error || extras->confidence || extras->prediction;
    tw_predictor *predictor = NULL;
    tw_error error;
    if (find_tables(&request->table, &error) != TW_OK ||
        expand_paths((const char *const[]){request->offset_path, NULL}, &request->offsets, &error) != TW_OK) {
        return refuse_with_place(&error);
    }
    int exit_code = tw_predictor_load(request->paths[0], with_covariance, &predictor, &error) == TW_OK
                        ? write_predictions(request, predictor)
                        : refuse_with_place(&error);
    tw_predictor_free(predictor);
    return exit_code;
}

int predict_command(int argc, char **argv) {
    predict_request request = {0};
    parse_outcome outcome = parse_request(argc, argv, &request);
    int exit_code = outcome == PARSE_REFUSED ? EXIT_BAD_INPUT : EXIT_SUCCESS;
    if (outcome == PARSE_RUN) {
        exit_code = run_request(&request);
    }
    table_options_free(&request.table);
    name_list_free(&request.offsets);
    return exit_code;
}
