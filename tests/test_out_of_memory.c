/* Each job runs once for every allocation that it makes, with that one failing. It must end in
 * TW_ERROR_MEMORY, or else in the same answer. The sanitizers see any leak. */
#include "allocations.h"
#include "files.h"
#include "plot/figure.h"

#include <glob.h>
#include <string.h>
#include <thalweg/thalweg.h>
#include <unistd.h>

#define NAMES(...) ((const char *[]){__VA_ARGS__, NULL})

/* A job sums up its answer in one number. NaN is a proof that says it was too large, and claims nothing. */
typedef tw_code (*job)(const void *input, double *answer, tw_error *error);

/* A long job has its later allocations sampled, since they repeat the earlier ones. */
static int count_faults(job run, const void *input, const char *name) {
    double expected = 0;
    tw_error error = {0};
    countdown = -1;
    if (run(input, &expected, &error) != TW_OK) {
        fail_msg("%s: %s", name, error.message);
    }
    const int64_t allocations = -1 - countdown;
    int faults = allocations == 0 || !isfinite(expected);
    for (int64_t k = 0; k < allocations && faults < 5; k += 1 + k / 400) {
        double answer = 0;
        countdown = k;
        const tw_code code = run(input, &answer, &error);
        countdown = -1;
        if (code == TW_OK ? fabs(answer - expected) > 1e-7 * fabs(expected) : code != TW_ERROR_MEMORY) {
            print_error("%s, allocation %d: %g for %g; %s\n", name, (int)k, answer, expected,
                        code == TW_OK ? "no error" : error.message);
            faults++;
        }
    }
    return faults;
}

typedef struct fit_case {
    const char *path;
    tw_fit_options options;
} fit_case;

static double summarise_fit(const tw_fit_result *result) {
    const double parts[] = {result->term_count > 0 ? result->terms[result->term_count - 1].upper : 0,
                            result->inference.test.statistic, result->inference.held_out.deviance,
                            result->objective};
    double sum = result->status;
    for (size_t k = 0; k < sizeof parts / sizeof *parts; k++) {
        sum += isfinite(parts[k]) ? parts[k] : -1;
    }
    return sum;
}

/* A fit with a checkpoint also has its table on disk. */
static tw_code read_and_fit(const void *input, double *answer, tw_error *error) {
    const fit_case *each = input;
    tw_fit_options options = each->options;
    tw_fit_result result = {0};
    tw_table *table = NULL;
    tw_figure *figure = NULL;
    options.threads = 1;
    const char *const *shards = NAMES(each->path, strstr(each->path, "title") ? each->path : NULL);
    tw_code code = tw_table_read_shards(
        shards, &(tw_read_options){.threads = 1, .memory = options.checkpoint != NULL}, &table, error);
    code = code == TW_OK ? tw_fit(table, &options, &result, error) : code;
    code = code == TW_OK
               ? tw_plot_fit(table, &options, &(tw_fit_run){.result = &result}, 1, NULL, &figure, error)
               : code;
    *answer = code == TW_OK ? summarise_fit(&result) + figure->panel_count : 0;
    tw_figure_free(figure);
    tw_fit_result_free(&result);
    tw_table_free(table);
    return code;
}

static void fits_survive(void **state) {
    (void)state;
    const char *trial = TW_TEST_DATA "/inference/trial.csv";
    const char *const *terms = NAMES("x", "g", "x:g", "log(z)");
    const fit_case cases[] = {
        {TW_TEST_DATA "/worked/files/flats-compressed.csv.gz", {.target = "price"}},
        {TW_TEST_DATA "/worked/files/flats-title-above-header.csv", {.target = "price"}},
        {TW_TEST_DATA "/worked/files/flats-semicolons-decimal-commas.csv", {.target = "price"}},
        {TW_TEST_DATA "/worked/files/close32.npy", {.target = "x1"}},
        {trial, {"y", terms, .weights = "w", .inference = {.cluster = "site", .test = NAMES("g")}}},
        {trial, {"y", terms, .method = TW_METHOD_NORMAL, .inference.cross_validate = true, .folds = 2}},
        {trial, {"y", NAMES("x", "site"), .categorical = NAMES("site"), .method = TW_METHOD_BFGS}},
        {trial, {"ok", NAMES("x"), .model = TW_LOGISTIC, .inference.profile = true}},
        {trial, {"ok", NAMES("x", "2*ok"), .model = TW_LOGISTIC}},
        {trial, {"kind", terms, .model = TW_LOGISTIC, .inference.robust = true}},
        {trial, {"claims", terms, .model = TW_POISSON, .offset = "log(years)"}},
        {trial, {"y", terms, .prior = TW_PRIOR_NORMAL, .scale_choice = TW_SCALE_BY_EVIDENCE}},
        {trial,
         {"ok", terms, .model = TW_LOGISTIC, .prior = TW_PRIOR_LAPLACE,
          .scale_choice = TW_SCALE_BY_CROSS_VALIDATION, .folds = 2}},
        {trial,
         {"y", NAMES("x", "z"), .prior = TW_PRIOR_NORMAL, .scale_choice = TW_SCALE_BY_CROSS_VALIDATION,
          .folds = 2}},
        {TW_TEST_DATA "/wide.csv",
         {"y", .prior = TW_PRIOR_NORMAL, .scale_choice = TW_SCALE_BY_CROSS_VALIDATION, .folds = 2}},
        {trial, {"y", NAMES("x"), .prior = TW_PRIOR_FORMULA, .log_prior = "-x^4", .noise_sd = 1}},
        {trial, {.model = TW_CURVE, .curve = {.formula = "level ~ a*exp(-k*t)"}, .inference.robust = true}},
        {trial,
         {.model = TW_LIKELIHOOD, .curve = {"claims*log(a) - a", NAMES("a=1"), .bounds = NAMES("a=0:inf")}}},
        {trial, {"y", terms, .method = TW_METHOD_SGD, .stepping.epochs = 2}},
        {trial,
         {.model = TW_CURVE,
          .curve = {"level ~ a*exp(-k*t)", .start = NAMES("a=1,k=1")},
          .method = TW_METHOD_ADAM,
          .stepping.epochs = 2}},
        {trial,
         {"kind", NAMES("x", "z"), .model = TW_MLP, .network.hidden = (int64_t[]){3, 0},
          .stepping.epochs = 2}},
        {trial,
         {"y", terms, .model = TW_MLP, .network.hidden = (int64_t[]){3, 0}, .method = TW_METHOD_ADAM,
          .stepping.epochs = 2}},
        {TW_TEST_DATA "/../fuzz/inputs/libsvm/classes",
         {.target = "label", .model = TW_LOGISTIC, .prior = TW_PRIOR_NORMAL, .prior_scale = 1}},
    };
    int faults = 0;
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        char name[32];
        snprintf(name, sizeof name, "fit %zu", k);
        faults += count_faults(read_and_fit, &cases[k], name);
    }
    assert_int_equal(faults, 0);
}

static tw_code start_and_go_on(const void *input, double *answer, tw_error *error) {
    const fit_case *each = input;
    remove(each->options.checkpoint);
    const tw_code code = read_and_fit(input, answer, error);
    return code == TW_OK ? read_and_fit(input, answer, error) : code;
}

static void checkpoints_survive(void **state) {
    (void)state;
    char path[] = "/tmp/thalweg-XXXXXX";
    close(mkstemp(path));
    const fit_case own = {TW_TEST_DATA "/inference/trial.csv", {"y", NAMES("x", "g"), .checkpoint = path}};
    const int faults = count_faults(start_and_go_on, &own, "checkpoint");
    remove(path);
    assert_int_equal(faults, 0);
}

static tw_code predict_pieces(const tw_predictor *predictor, double *answer, tw_error *error) {
    tw_reader *reader = NULL;
    tw_table *piece = NULL;
    tw_code code = tw_reader_open(predictor, TW_TEST_DATA "/predict/new.csv",
                                  &(tw_read_options){.threads = 1}, &reader, error);
    while (code == TW_OK && (code = tw_reader_next(reader, &piece, error)) == TW_OK && piece) {
        const tw_predict_options options = {.row_count = 1, .threads = 1};
        if (tw_table_rows(piece) > 0) {
            code = tw_predict(predictor, piece, &options, &(tw_predictions){.mean = answer}, error);
        }
    }
    tw_reader_close(reader);
    return code;
}

static tw_code load_predict_and_write(const void *path, double *answer, tw_error *error) {
    tw_predictor *predictor = NULL;
    FILE *copy = tmpfile();
    tw_code code = tw_predictor_load(path, true, &predictor, error);
    code = code == TW_OK ? predict_pieces(predictor, answer, error) : code;
    code = code == TW_OK ? tw_predictor_write(predictor, copy, error) : code;
    *answer += (double)ftell(copy);
    fclose(copy);
    tw_predictor_free(predictor);
    return code;
}

static void saved_models_survive(void **state) {
    (void)state;
    glob_t models;
    int faults = 0;
    assert_int_equal(glob(TW_TEST_DATA "/predict/version-*/*.json", 0, NULL, &models), 0);
    for (size_t k = 0; k < models.gl_pathc; k++) {
        faults += count_faults(load_predict_and_write, models.gl_pathv[k], models.gl_pathv[k]);
    }
    globfree(&models);
    assert_int_equal(faults, 0);
}

typedef struct formula_case {
    const char *text, *bounds, *subject_to;
    tw_method method;
    enum {
        LOCALLY,
        GLOBALLY,
        ANALYSIS,
        PICTURE
    } task;
} formula_case;

static tw_code solve_and_plot(const tw_problem *problem, tw_minimize_options options, tw_error *error) {
    tw_history *history = NULL;
    tw_minimize_result result = {0};
    tw_figure *figure = NULL;
    tw_code code = tw_history_create(&history, error);
    options.stepping.observe = tw_history_add;
    options.user = history;
    code = code == TW_OK ? tw_minimize(problem, &options, &result, error) : code;
    const tw_minimize_run run = {"run", history, &result};
    code = code == TW_OK ? tw_plot_minimize(problem, &run, 1, "title", &figure, error) : code;
    tw_figure_free(figure);
    tw_minimize_result_free(&result);
    tw_history_free(history);
    return code;
}

static tw_code work_on(const tw_formula *formula, const formula_case *each, double *answer, tw_error *error) {
    const tw_minimize_options options = {.method = each->method, .threads = 1, .max_iterations = 200};
    tw_code code = TW_OK;
    if (each->task == LOCALLY) {
        tw_minimize_result result;
        code = tw_minimize(tw_formula_problem(formula), &options, &result, error);
        *answer = result.status + (result.status == TW_CONVERGED ? 10 * result.point + result.objective : 0);
        tw_minimize_result_free(&result);
    } else if (each->task == PICTURE) {
        code = solve_and_plot(tw_formula_problem(formula), options, error);
    } else if (each->task == GLOBALLY) {
        tw_global_result result;
        code = tw_minimize_globally(formula, &(tw_global_options){.minimize = options}, &result, error);
        *answer = result.proven ? result.best.objective : NAN;
        tw_global_result_free(&result);
    } else {
        tw_analysis analysis;
        code = tw_analyze(formula, NULL, &analysis, error);
        *answer = analysis.complete.verdict == TW_YES ? (double)analysis.critical_count : NAN;
        tw_analysis_free(&analysis);
    }
    return code;
}

static tw_code parse_and_work(const void *input, double *answer, tw_error *error) {
    const formula_case *each = input;
    const tw_formula_options options = {
        .bounds = NAMES(each->bounds), .subject_to = NAMES(each->subject_to), .threads = 1};
    tw_formula *formula = NULL;
    tw_code code = tw_formula_parse(each->text, &options, &formula, error);
    code = code == TW_OK ? work_on(formula, each, answer, error) : code;
    tw_formula_free(formula);
    return code;
}

static void formulas_survive(void **state) {
    (void)state;
    const char *valley = "100*(y - x^2)^2 + (1 - x)^2 + 1";
    const formula_case cases[] = {
        {.text = valley},
        {.text = valley, .method = TW_METHOD_LBFGS, .bounds = "x=-1:0.5"},
        {.text = valley, .method = TW_METHOD_BFGS},
        {.text = valley, .method = TW_METHOD_TRUST_REGION},
        {.text = valley, .method = TW_METHOD_NELDER_MEAD},
        {.text = "abs(x - 1) + max(y, 2 - y)"},
        {.text = "log(1 + exp(x)) - x"},
        {.text = "x*y", .subject_to = "x^2 + y^2 <= 1"},
        {.text = "x", .bounds = "x=0:1", .subject_to = "x^2 >= 4"},
        {.text = "sum(i in 1..150, (x[i] - i)^2) + sum(i in 2..150, x[i]*x[i - 1])/2",
         .subject_to = "sum(i in 1..150, x[i]) == 1"},
        {.text = "x*sin(x) + y*x", .bounds = "x=0:9,y=0:1", .subject_to = "x*y >= 1", .task = GLOBALLY},
        {.text = "x^3 - 3*x + y^2", .bounds = "x=-3:3,y=-3:3", .task = ANALYSIS},
        {.text = "x^4 + exp(y) - y + x*y", .task = ANALYSIS},
        {.text = "x + y", .subject_to = "x^2 + y^2 == 1", .task = ANALYSIS},
        {.text = "exp(x) - 2*x", .method = TW_METHOD_NEWTON, .task = PICTURE},
        {.text = "x*y", .subject_to = "x^2 + y^2 <= 1", .task = PICTURE},
    };
    int faults = 0;
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        faults += count_faults(parse_and_work, &cases[k], cases[k].text);
    }
    assert_int_equal(faults, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fits_survive),
        cmocka_unit_test(checkpoints_survive),
        cmocka_unit_test(saved_models_survive),
        cmocka_unit_test(formulas_survive),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
