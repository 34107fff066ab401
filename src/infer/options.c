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

static const char *fault_in_conventions(const tw_fit_options *options) {
    const tw_inference_options *asked = &options->inference;
    const bool judged = asked->profile || asked->test || asked->cross_validate;
    const bool own_method = options->method == TW_METHOD_AUTO;
    const bool scaled = options->model <= TW_POISSON && options->scale_choice == TW_SCALE_GIVEN &&
                        (options->prior == TW_PRIOR_NORMAL || options->prior == TW_PRIOR_LAPLACE);
    if (options->shortest && (options->model > TW_POISSON || options->prior != TW_PRIOR_NONE || !own_method ||
                              judged || tw_wants_sandwich(options))) {
        return "the shortest solution is of a built-in model, with no prior, method or further inference";
    }
    if (options->fractional_counts && options->model != TW_POISSON) {
        return "fractional counts are for a Poisson model";
    }
    if (options->symmetric_prior && (options->model != TW_LOGISTIC || !scaled || !own_method)) {
        return "a symmetric prior is a normal or a Laplace one of a given scale, for a logistic model's own "
               "method";
    }
    if ((options->nonnegative || options->normal_sd != 0) &&
        (!scaled || !own_method || options->prior != TW_PRIOR_LAPLACE ||
         (options->model == TW_LINEAR && options->noise_sd == 0))) {
        return "nonnegative and normal_sd change a Laplace prior of a given scale and noise level, for its "
               "own method";
    }
    if (options->normal_sd != 0 && !(options->normal_sd >= 1e-70 && options->normal_sd <= 1e70)) {
        return "normal_sd must be between 1e-70 and 1e70";
    }
    if (options->curve.known_noise &&
        (options->model != TW_CURVE || options->prior != TW_PRIOR_NONE || judged)) {
        return "a known noise level is for a curve, with no prior, --profile, --test or --cross-validate";
    }
    return NULL;
}

tw_code tw_fit_check_options(const tw_fit_options *options, tw_error *error) {
    TW_TRY(tw_network_check_options(options, error));
    const char *fault = fault_in_model(options);
    fault = fault ? fault : fault_in_prior(options);
    fault = fault ? fault : fault_in_inference(options);
    fault = fault ? fault : fault_in_conventions(options);
    fault = fault ? fault : fault_in_training(options);
    return fault ? TW_FAIL(error, TW_ERROR_INPUT, "%s", fault) : TW_OK;
}
