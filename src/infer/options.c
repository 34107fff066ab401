/* Options that mean nothing together. */
#include "base/error.h"
#include "infer/infer.h"
#include "network/settings.h"
#include "solve/methods.h"

static const char *fault_in_model(const tw_fit_options *options) {
    const tw_curve_options *curve = &options->curve;
    if (options->model != TW_LOGISTIC && options->model != TW_MLP &&
        (options->trials || options->positive_class)) {
        return "--trials and --positive describe the target of --model logistic, and mean nothing without it";
    }
    if (options->trials && options->positive_class) {
        return "with --trials the target counts successes, so it has no class for --positive to name";
    }
    if (!tw_model_is_formula(options->model)) {
        return curve->formula || curve->start || curve->bounds || curve->subject_to
                   ? "--start, --bounds and --subject-to are for the parameters of --curve or --loglik"
                   : NULL;
    }
    if (options->target || options->features || options->exclude || options->offset || options->baselines ||
        options->no_intercept) {
        return "the formula of --curve or --loglik is the whole model, so --target, --features, --exclude, "
               "--offset, --baseline and --no-intercept do not apply";
    }
    return NULL;
}

static const char *fault_in_prior(const tw_fit_options *options) {
    const bool has_noise = tw_is_least_squares(options) || options->model == TW_MLP;
    if (options->noise_sd != 0 && (!has_noise || options->prior == TW_PRIOR_NONE)) {
        return "--noise-sd weighs the data of a linear model or a curve against its --prior, and means "
               "nothing without both";
    }
    if (tw_model_is_formula(options->model) && options->scale_choice != TW_SCALE_GIVEN) {
        return "a prior's scale is chosen only for the built-in models; give it, as in --prior normal:1";
    }
    if (options->folds != 0 && !options->inference.cross_validate &&
        options->scale_choice != TW_SCALE_BY_CROSS_VALIDATION) {
        return "--folds is for --cross-validate, or for a prior such as laplace:cv";
    }
    return NULL;
}

static const char *fault_in_inference(const tw_fit_options *options) {
    const tw_inference_options *asked = &options->inference;
    const bool sandwich = asked->robust || asked->cluster;
    const bool folds = asked->cross_validate || options->scale_choice == TW_SCALE_BY_CROSS_VALIDATION;
    const bool only_for_folds = !asked->robust && folds;
    if (!(asked->level >= 0 && asked->level < 1)) {
        return "the intervals' level must be between 0 and 1";
    }
    if (options->prior != TW_PRIOR_NONE && (asked->profile || asked->test)) {
        return "--profile and --test compare maximum likelihoods, which a fit under a prior does not find";
    }
    if (options->prior != TW_PRIOR_NONE && sandwich && !only_for_folds) {
        return "--robust and --cluster are for estimates without a prior; under one, --cluster only keeps "
               "clusters together in cross-validation";
    }
    if (options->std_errors == TW_OFF && (asked->profile || (sandwich && (asked->test || !only_for_folds)))) {
        return "--robust, --cluster and --profile need the standard errors that --no-std-errors switches off";
    }
    if (sandwich && asked->profile) {
        return "--profile trusts the likelihood, which --robust and --cluster doubt; choose one";
    }
    return NULL;
}

static const char *fault_in_training(const tw_fit_options *options) {
    const tw_inference_options *asked = &options->inference;
    if (options->model == TW_MLP || !tw_asks_for_training(options->method, &options->stepping)) {
        return NULL;
    }
    if (options->prior == TW_PRIOR_FORMULA && !tw_model_is_formula(options->model)) {
        return "sgd and adam take --logprior only with --curve or --loglik; write the model as a formula, or "
               "use --prior";
    }
    const bool clustered = asked->cluster && options->scale_choice != TW_SCALE_BY_CROSS_VALIDATION;
    if (options->std_errors == TW_ON || asked->robust || clustered || asked->profile || asked->test ||
        asked->cross_validate || asked->level > 0) {
        return "standard errors, intervals, tests and --cross-validate need the optimum, which sgd and adam "
               "only "
               "approach; use --method auto";
    }
    return NULL;
}

tw_code tw_fit_check_options(const tw_fit_options *options, tw_error *error) {
    TW_TRY(tw_network_check_options(options, error));
    const char *fault = fault_in_model(options);
    fault = fault ? fault : fault_in_prior(options);
    fault = fault ? fault : fault_in_inference(options);
    fault = fault ? fault : fault_in_training(options);
    return fault ? TW_FAIL(error, TW_ERROR_INPUT, "%s", fault) : TW_OK;
}
