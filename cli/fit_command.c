#include "clock.h"
#include "commands.h"
#include "exit.h"
#include "fit_answer.h"
#include "interrupt.h"
#include "method_options.h"
#include "progress.h"
#include "table_input.h"
#include "trace.h"

#include <stdlib.h>
#include <string.h>

/* Everything on the command line. All zeros are the defaults. */
typedef struct fit_request {
    const char *path;
    tw_fit_options fit; /* the fields that an option fills as it stands */
    name_list features;
    name_list exclude;
    bool all_terms;
    table_options table;
    method_options method;
    run_options run;
} fit_request;

const char *const MODEL_NAMES[] = {[TW_LINEAR] = "linear", [TW_LOGISTIC] = "logistic", NULL};

static const char *parse_model(const char *text, void *field) {
    int choice = find_choice(text, MODEL_NAMES);
    if (choice < 0) {
        return "linear or logistic";
    }
    *(tw_model *)field = (tw_model)choice;
    return NULL;
}

static const char *parse_prior(const char *text, void *field) {
    static const char family[] = "normal:";
    tw_fit_options *options = field;
    options->prior = TW_PRIOR_NORMAL;
    bool valid = strncmp(text, family, strlen(family)) == 0 &&
                 parse_positive(text + strlen(family), &options->prior_scale) == NULL;
    return valid ? NULL : "normal:SD with SD above 0, such as normal:1";
}

static const char *switch_on(const char *text, void *field) {
    (void)text;
    *(tw_switch *)field = TW_ON;
    return NULL;
}

static const char *switch_off(const char *text, void *field) {
    (void)text;
    *(tw_switch *)field = TW_OFF;
    return NULL;
}

static const option_spec MODEL_SPECS[] = {
    {"target", "COLUMN", parse_text, offsetof(fit_request, fit.target),
     "what to explain: a column, or a .npy file with a value for each row"},
    {"features", "COLUMNS", parse_names, offsetof(fit_request, features),
     "what to explain it by (default: every other column)"},
    {"exclude", "COLUMNS", parse_names, offsetof(fit_request, exclude), "leave these out of the features"},
    {"weights", "COLUMN", parse_text, offsetof(fit_request, fit.weights),
     "a column or .npy file: precisions (linear) or counts of rows (logistic)"},
    {"no-intercept", NULL, parse_flag, offsetof(fit_request, fit.no_intercept),
     "fit without a constant term"},
    {"model", "NAME", parse_model, offsetof(fit_request, fit.model),
     "linear (the default), or logistic for a target with two values"},
    {"prior", "normal:SD", parse_prior, offsetof(fit_request, fit),
     "a prior with mean 0 on every coefficient but the intercept"},
    {"noise-sd", "SD", parse_positive, offsetof(fit_request, fit.noise_sd),
     "of a linear model under a prior (default: estimated)"},
    {"tol", "GAP", parse_fraction, offsetof(fit_request, fit.tolerance),
     "the relative gap to the least objective to reach (default 1e-10)"},
    {"std-errors", NULL, switch_on, offsetof(fit_request, fit.std_errors),
     "compute standard errors even where they dominate a long run"},
    {"no-std-errors", NULL, switch_off, offsetof(fit_request, fit.std_errors), "never compute them"},
    {"all-terms", NULL, parse_flag, offsetof(fit_request, all_terms),
     "list every term in the report, even if there are over 100"},
    {0},
};

/* What is wrong with the options together, or NULL. It is worth knowing before a long read. */
static const char *find_mistake(const tw_fit_options *options) {
    if (options->target == NULL) {
        return "fit needs --target COLUMN, the column to explain";
    }
    if (options->noise_sd > 0 && (options->model != TW_LINEAR || options->prior == TW_PRIOR_NONE)) {
        return "--noise-sd weighs a linear model's data against its --prior, and means nothing without both";
    }
    return NULL;
}

static parse_outcome parse_request(int argc, char **argv, fit_request *request) {
    const option_group groups[] = {
        {"The model", MODEL_SPECS, request},
        table_option_group(&request->table),
        method_option_group(&request->method),
        run_option_group(&request->run),
        {0},
    };
    const command_syntax syntax = {
        .name = "fit",
        .operand = "TABLE",
        .description =
            "Fits a linear or logistic regression. TABLE is a CSV or TSV file (plain, gzip or zstd), a "
            ".npy matrix, or - for standard input. COLUMNS is a list such as area,age; the option may "
            "repeat, and \\, is a comma within a name.",
        .examples = "  thalweg fit houses.csv --target price\n"
                    "  thalweg fit houses.csv --target price --exclude id --categorical postcode\n"
                    "  thalweg fit X.npy --target y.npy --model logistic --prior normal:1 --json\n",
        .groups = groups,
    };
    parse_outcome outcome = parse_command(&syntax, argc, argv, &request->path);
    const char *mistake = outcome == PARSE_RUN ? find_mistake(&request->fit) : NULL;
    if (mistake != NULL) {
        complain("%s", mistake);
        return PARSE_REFUSED;
    }
    return outcome;
}

static tw_code read_input(const fit_request *request, tw_table **table, tw_error *error) {
    tw_code code = read_table(request->path, &request->table, &request->run, table, error);
    if (code == TW_OK) {
        code = add_column_if_file(*table, request->fit.target, error);
    }
    if (code == TW_OK) {
        code = add_column_if_file(*table, request->fit.weights, error);
    }
    return code;
}

static tw_fit_options library_options(const fit_request *request, trace *log) {
    tw_fit_options options = request->fit;
    options.features = request->features.names;
    options.exclude = request->exclude.names;
    options.categorical = request->table.categorical.names;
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
    if (!request->run.json) {
        print_fit_report(answer, request->all_terms);
        return;
    }
    /* JSON goes to a program, so the person who runs it would otherwise miss the notes. */
    for (int64_t i = 0; !request->run.quiet && tw_table_note(answer->table, i) != NULL; i++) {
        complain("note: %s", tw_table_note(answer->table, i));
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

static int fit_table(const fit_request *request, const tw_table *table, trace *log) {
    double read_seconds = clock_seconds();
    tw_fit_options options = library_options(request, log);
    options.cancel = interrupt_by_flag();
    tw_fit_result result;
    tw_error error;
    int exit_code = 0;
    if (tw_fit(table, &options, &result, &error) == TW_OK) {
        progress_erase();
        const fit_answer answer = {table, &options, &result, read_seconds, clock_seconds()};
        const tw_problem terms = {.size = result.term_count, .user = result.terms, .name = name_term};
        bool saved = trace_save(log, &terms, request->run.quiet);
        print_answer(request, &answer);
        exit_code = conclude(result.status, result.reason);
        exit_code = saved ? exit_code : EXIT_BAD_INPUT;
    } else {
        exit_code = refuse(&error);
    }
    tw_fit_result_free(&result);
    return exit_code;
}

static int run_request(const fit_request *request) {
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
    parse_outcome outcome = parse_request(argc, argv, &request);
    int exit_code = outcome == PARSE_REFUSED ? EXIT_BAD_INPUT : EXIT_SUCCESS;
    if (outcome == PARSE_RUN) {
        exit_code = run_request(&request);
    }
    name_list_free(&request.features);
    name_list_free(&request.exclude);
    name_list_free(&request.table.categorical);
    return exit_code;
}
