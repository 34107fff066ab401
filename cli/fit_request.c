#include "fit_request.h"

#include "exit.h"
#include "fit_network.h"

#include <stdlib.h>
#include <string.h>

/* Curves and likelihoods have options of their own. */
static const char *parse_model(const char *text, void *field) {
    fit_request *request = field;
    request->model = text;
    for (tw_model model = TW_LINEAR; tw_model_name(model) != NULL; model++) {
        if (strcmp(text, tw_model_name(model)) == 0 && model != TW_CURVE && model != TW_LIKELIHOOD) {
            request->fit.model = model;
            return NULL;
        }
    }
    return "linear, logistic, poisson or mlp";
}

static const char *parse_formula(const char *text, void *field) {
    return parse_text(text, field) == NULL ? NULL : "a formula";
}

/* What follows `prefix` in the text, or NULL if it does not begin so. */
static const char *after(const char *prefix, const char *text) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static const char *parse_prior(const char *text, void *field) {
    static const char wanted[] = "normal:SD or laplace:SCALE with a number above 0, such as normal:1, or "
                                 "else with cv or evidence for the number";
    tw_fit_options *options = field;
    const char *normal = after("normal:", text);
    const char *scale = normal != NULL ? normal : after("laplace:", text);
    if (scale == NULL) {
        return wanted;
    }
    options->prior = normal != NULL ? TW_PRIOR_NORMAL : TW_PRIOR_LAPLACE;
    options->prior_scale = 0;
    options->scale_choice = TW_SCALE_GIVEN;
    if (strcmp(scale, "cv") == 0) {
        options->scale_choice = TW_SCALE_BY_CROSS_VALIDATION;
    } else if (strcmp(scale, "evidence") == 0) {
        options->scale_choice = TW_SCALE_BY_EVIDENCE;
    } else if (parse_positive(scale, &options->prior_scale) != NULL) {
        return wanted;
    }
    return NULL;
}

static const char *parse_level(const char *text, void *field) {
    return parse_fraction(text, field) == NULL ? NULL : "a number between 0 and 1, such as 0.99";
}

static const char *parse_folds(const char *text, void *field) {
    return parse_count(text, field) == NULL && *(int *)field >= 2 ? NULL : "a whole number, 2 or more";
}

static const option_spec MODEL_SPECS[] = {
    {"target", "COLUMN", parse_text, offsetof(fit_request, fit.target),
     "what to explain: a column, a formula such as log(price), or a .npy file with a value for each row "
     "(default: a LIBSVM file's labels)"},
    {"features", "TERMS", parse_names, offsetof(fit_request, features),
     "what to explain it by: columns, formulas such as age^2, and interactions a:b (default: every other "
     "column)"},
    {"exclude", "COLUMNS", parse_names, offsetof(fit_request, exclude), "leave these out of the features"},
    {"model", "NAME", parse_model, 0,
     "linear (the default), logistic for two or more classes, poisson for counts, or mlp for a neural "
     "network"},
    {"weights", "COLUMN", parse_text, offsetof(fit_request, fit.weights),
     "a column or .npy file: precisions (least squares) or counts of rows (other models)"},
    {"trials", "COLUMN", parse_text, offsetof(fit_request, fit.trials),
     "a logistic model's target counts the successes out of these"},
    {"offset", "COLUMN", parse_text, offsetof(fit_request, fit.offset),
     "a term whose coefficient is 1, such as log(exposure)"},
    {"baseline", "COL=LEVEL", parse_names, offsetof(fit_request, baselines),
     "the level that the others are compared with (default: the first)"},
    {"positive", "VALUE", parse_text, offsetof(fit_request, fit.positive_class),
     "the target's value that counts as 1 (default: the later)"},
    {"no-intercept", NULL, parse_flag, offsetof(fit_request, fit.no_intercept),
     "fit without a constant term"},
    {"tol", "GAP", parse_fraction, offsetof(fit_request, fit.tolerance),
     "the relative gap to the least objective to reach (default 1e-10)"},
    {0},
};

static const option_spec FORMULA_SPECS[] = {
    {"curve", "FORMULA", parse_formula, offsetof(fit_request, curve),
     "least squares on a formula such as \"y ~ a*exp(-k*t)\""},
    {"loglik", "FORMULA", parse_formula, offsetof(fit_request, log_likelihood),
     "maximum likelihood, given one row's log-likelihood"},
    {"start", "a=1,k=0.1", parse_another, offsetof(fit_request, start),
     "where its parameters start (default: searched for)"},
    {"bounds", "k=0:inf", parse_another, offsetof(fit_request, bounds), "the range of a parameter"},
    {"subject-to", "RULE", parse_another, offsetof(fit_request, subject_to),
     "a constraint on the parameters, such as \"a + b <= 1\""},
    {0},
};

static const option_spec PRIOR_SPECS[] = {
    {"prior", "KIND:SCALE", parse_prior, offsetof(fit_request, fit),
     "normal:SD or laplace:SCALE, about 0, on every coefficient but the intercept; cv or evidence "
     "in place of the number chooses it"},
    {"logprior", "FORMULA", parse_formula, offsetof(fit_request, fit.log_prior),
     "the logarithm of any other prior, in the terms' names"},
    {"noise-sd", "SD", parse_positive, offsetof(fit_request, fit.noise_sd),
     "of least squares under a prior (default: estimated)"},
    {0},
};

static const option_spec INFERENCE_SPECS[] = {
    {"std-errors", NULL, switch_on, offsetof(fit_request, fit.std_errors),
     "compute standard errors even where they dominate a long run"},
    {"no-std-errors", NULL, switch_off, offsetof(fit_request, fit.std_errors), "never compute them"},
    {"robust", NULL, parse_flag, offsetof(fit_request, fit.inference.robust),
     "standard errors that hold when the model has the variance wrong"},
    {"cluster", "COLUMN", parse_text, offsetof(fit_request, fit.inference.cluster),
     "the same, for rows that are correlated within each value of this column"},
    {"level", "P", parse_level, offsetof(fit_request, fit.inference.level),
     "of the intervals (default 0.95)"},
    {"profile", NULL, parse_flag, offsetof(fit_request, fit.inference.profile),
     "take the intervals from the profile likelihood"},
    {"test", "TERMS", parse_names, offsetof(fit_request, test),
     "test by the likelihood ratio that these are all 0, or as in k=1"},
    {"cross-validate", NULL, parse_flag, offsetof(fit_request, fit.inference.cross_validate),
     "measure the error on held-out rows"},
    {"folds", "N", parse_folds, offsetof(fit_request, fit.folds), "of any cross-validation (default 10)"},
    {0},
};

static const option_spec OUTPUT_SPECS[] = {
    {"save", "FILE", parse_text, offsetof(fit_request, save_path), "write the model, for `thalweg predict`"},
    {"checkpoint", "FILE", parse_text, offsetof(fit_request, fit.checkpoint),
     "keep the work there as it is done; after a kill, the same command goes on from it"},
    {"covariance", NULL, parse_flag, offsetof(fit_request, covariance),
     "print the estimates' covariance matrix too"},
    {"all-terms", NULL, parse_flag, offsetof(fit_request, all_terms),
     "list every term in the report, even if there are over 100"},
    {0},
};

/* What the words say that the library's options cannot, or NULL. */
static const char *find_mistake(const fit_request *request) {
    const tw_fit_options *fit = &request->fit;
    if ((request->model != NULL) + (request->curve != NULL) + (request->log_likelihood != NULL) > 1) {
        return "--model, --curve and --loglik each give the model; choose one";
    }
    if (fit->log_prior != NULL && fit->prior != TW_PRIOR_NONE) {
        return "--prior and --logprior each give the prior; choose one";
    }
    const method_options *method = &request->method;
    if (fit->checkpoint != NULL &&
        (method->methods.count > 1 || method->learning_rates.count > 1 || method->line_searches.count > 1)) {
        return "a --checkpoint belongs to one run, so it cannot go with a list of runs to compare";
    }
    if (request->covariance && fit->std_errors == TW_OFF) {
        return "--covariance needs the standard errors that --no-std-errors switches off";
    }
    return NULL;
}

static void complete_options(fit_request *request) {
    tw_fit_options *fit = &request->fit;
    request->method.stepping.memory = request->table.lbfgs_steps;
    fit->features = request->features.names;
    fit->exclude = request->exclude.names;
    fit->categorical = request->table.categorical.names;
    fit->baselines = request->baselines.names;
    fit->inference.test = request->test.names;
    fit->curve =
        (tw_curve_options){.formula = request->curve != NULL ? request->curve : request->log_likelihood,
                           .start = request->start.names,
                           .bounds = request->bounds.names,
                           .subject_to = request->subject_to.names};
    if (fit->curve.formula != NULL) {
        fit->model = request->curve != NULL ? TW_CURVE : TW_LIKELIHOOD;
    }
    if (fit->log_prior != NULL) {
        fit->prior = TW_PRIOR_FORMULA;
    }
    if (fit->std_errors == TW_AUTO && (request->covariance || fit->inference.profile || is_sandwich(fit))) {
        fit->std_errors = TW_ON;
    }
}

parse_outcome parse_fit_request(int argc, char **argv, fit_request *request) {
    const option_group groups[] = {
        {"The model", MODEL_SPECS, request},
        {"A model of your own", FORMULA_SPECS, request},
        network_option_group(&request->fit.network),
        {"A prior", PRIOR_SPECS, request},
        {"Judging the fit", INFERENCE_SPECS, request},
        {"Output", OUTPUT_SPECS, request},
        picture_option_group(&request->pictures),
        table_option_group(&request->table),
        method_option_group(&request->method),
        stochastic_option_group(&request->method),
        run_option_group(&request->run),
        {0},
    };
    const command_syntax syntax = {
        .name = "fit",
        .operand = "TABLE...",
        .last_operands = &request->table.operands,
        .description =
            "Fits a regression, a neural network, a curve or any likelihood. TABLE is a CSV, TSV or LIBSVM "
            "file "
            "(plain, gzip or zstd), "
            "a .npy matrix, or - for standard input. Several files, or a pattern in quotes, are the shards "
            "of one table. COLUMNS and TERMS are lists such as area,age; the "
            "option may repeat, and \\, is a comma within a name.",
        .examples = "  thalweg fit houses.csv --target price --exclude id --categorical postcode\n"
                    "  thalweg fit houses.csv --target 'log(price)' --features 'area,age,age^2' --robust\n"
                    "  thalweg fit claims.csv --target claims --model poisson --offset 'log(years)'\n"
                    "  thalweg fit decay.csv --curve 'y ~ a*exp(-k*t)' --profile\n"
                    "  thalweg fit digits.csv --target digit --model mlp --hidden 256,128\n"
                    "  thalweg fit X.npy --target y.npy --model logistic --prior laplace:cv --save m.json\n",
        .groups = groups,
    };
    parse_outcome outcome = parse_command(&syntax, argc, argv, &request->path);
    if (outcome != PARSE_RUN) {
        return outcome;
    }
    const char *mistake = find_mistake(request);
    complete_options(request);
    tw_error error;
    if (mistake == NULL && tw_fit_check_options(&request->fit, &error) != TW_OK) {
        mistake = error.message; /* which is worth knowing before a long read */
    }
    if (mistake != NULL) {
        complain("%s", mistake);
        return PARSE_REFUSED;
    }
    return PARSE_RUN;
}

void fit_request_free(fit_request *request) {
    name_list *const lists[] = {&request->features, &request->exclude, &request->baselines,
                                &request->start,    &request->bounds,  &request->subject_to,
                                &request->test};
    for (size_t i = 0; i < sizeof lists / sizeof(name_list *); i++) {
        name_list_free(lists[i]);
    }
    table_options_free(&request->table);
    free((void *)request->fit.network.hidden);
}
