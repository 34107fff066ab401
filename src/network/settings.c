#include "network/settings.h"

#include "base/error.h"
#include "base/integers.h"
#include "fit/fit.h"
#include "network/pass.h"
#include "solve/methods.h"

#include <math.h>

enum {
    LEAST_ROWS_TO_VALIDATE = 50,
    SMALL_TABLE = 500,         /* rows */
    MOST_LBFGS_WORK = 1 << 24, /* rows times parameters */
    LBFGS_MEMORY = 20,
    LBFGS_EPOCHS = 500,
    USUAL_STEPS = 30000, /* of a stochastic run */
};

static bool is_set(const tw_network_options *network) {
    return network->hidden || network->activation != TW_ACTIVATION_RELU || network->task != TW_TASK_AUTO ||
           network->validate != TW_AUTO || network->validation_share != 0 || network->patience != 0;
}

static const char *fault_in_own(const tw_network_options *network) {
    for (const int64_t *units = network->hidden; units && *units != 0; units++) {
        if (*units < 0 || *units > TW_MOST_UNITS) {
            return "a hidden layer has from 1 to 1,048,576 units";
        }
    }
    if (!tw_activation_name(network->activation) || (unsigned)network->task > TW_TASK_CLASSIFICATION ||
        (unsigned)network->validate > TW_OFF) {
        return "the activation, the task or `validate` is not one of its enum's values";
    }
    if (!(network->validation_share >= 0 && network->validation_share < 1) ||
        (network->validate == TW_OFF && network->validation_share > 0)) {
        return "the validation share must be between 0 and 1, and needs validation to be on";
    }
    return network->patience < 0 ? "the patience cannot be negative" : NULL;
}

static const char *fault_in_model(const tw_fit_options *options) {
    const tw_inference_options *asked = &options->inference;
    if (options->trials || options->offset || options->no_intercept || options->warm_start) {
        return "--trials, --offset, --no-intercept and a warm start are for linear predictors, and do not "
               "apply to a network";
    }
    if (options->std_errors == TW_ON || asked->robust || asked->cluster || asked->profile || asked->test ||
        asked->level != 0) {
        return "a network's weights have no standard errors, intervals or tests, so --std-errors, "
               "--covariance, --robust, --cluster, --profile, --test and --level do not apply";
    }
    if (asked->cross_validate || options->folds != 0) {
        return "a network is not cross-validated; --validation SHARE gives its error on rows that are held "
               "back";
    }
    if (options->scale_choice != TW_SCALE_GIVEN ||
        (options->prior != TW_PRIOR_NONE && options->prior != TW_PRIOR_NORMAL)) {
        return "a network's prior is normal, with a given scale, as in --prior normal:1";
    }
    if (options->positive_class && options->network.task == TW_TASK_REGRESSION) {
        return "--positive names a class, which --task regression does not have";
    }
    return NULL;
}

static const char *fault_in_run(const tw_fit_options *options) {
    const tw_method method = options->method;
    if (method != TW_METHOD_AUTO && method != TW_METHOD_LBFGS && !tw_method_is_stochastic(method)) {
        return "a network is trained by --method adam, sgd or lbfgs";
    }
    if (options->stepping.line_search != TW_LINE_SEARCH_AUTO ||
        (method == TW_METHOD_LBFGS && options->stepping.learning_rate > 0)) {
        return "a network takes no --line-search, and with --method lbfgs no --learning-rate";
    }
    tw_fit_options plain = *options;
    plain.model = TW_LINEAR;
    plain.method = TW_METHOD_AUTO;
    return tw_fit_fault_in(&plain);
}

/* L-BFGS takes epochs here, as its iterations. */
static tw_stepping without_epochs(tw_stepping stepping) {
    stepping.epochs = tw_min(stepping.epochs, 0);
    return stepping;
}

/* A setting that belongs to a method chooses it. */
static tw_method method_asked(const tw_fit_options *options) {
    const tw_stepping stepping = without_epochs(options->stepping);
    if (options->method != TW_METHOD_AUTO) {
        return options->method;
    }
    if (tw_asks_for_training(TW_METHOD_AUTO, &stepping) || stepping.learning_rate > 0 ||
        stepping.momentum > 0) {
        return TW_METHOD_ADAM;
    }
    return stepping.memory > 0 ? TW_METHOD_LBFGS : TW_METHOD_AUTO;
}

tw_code tw_network_check_options(const tw_fit_options *options, tw_error *error) {
    if (options->model != TW_MLP) {
        return is_set(&options->network)
                   ? TW_FAIL(
                         error, TW_ERROR_INPUT,
                         "--hidden, --activation, --task, --validation and --patience are for --model mlp")
                   : TW_OK;
    }
    const char *fault = fault_in_own(&options->network);
    fault = fault ? fault : fault_in_model(options);
    fault = fault ? fault : fault_in_run(options);
    const tw_stepping stepping = without_epochs(options->stepping);
    return fault ? TW_FAIL(error, TW_ERROR_INPUT, "%s", fault)
                 : tw_method_check(method_asked(options), &stepping, 0, error);
}

const int64_t *tw_network_hidden(const tw_fit_options *options) {
    static const int64_t usual[] = {100, 0};
    return options->network.hidden ? options->network.hidden : usual;
}

static void settle_method(tw_fit_options *options, int64_t rows, double size) {
    tw_stepping *stepping = &options->stepping;
    options->method = method_asked(options);
    if (options->method == TW_METHOD_AUTO) {
        const bool small = rows < SMALL_TABLE && (double)rows * size <= MOST_LBFGS_WORK;
        options->method = small ? TW_METHOD_LBFGS : TW_METHOD_ADAM;
    }
    if (options->method == TW_METHOD_LBFGS) {
        stepping->memory = stepping->memory > 0 ? stepping->memory : LBFGS_MEMORY;
        stepping->epochs = stepping->epochs > 0 ? stepping->epochs : LBFGS_EPOCHS;
        return;
    }
    if (stepping->batch_size == 0) {
        stepping->batch_size = tw_clamp(rows / 512, 2, 8) * 16;
    }
    stepping->batch_size = tw_min(stepping->batch_size, rows);
    if (stepping->epochs == 0) {
        stepping->epochs = tw_clamp(USUAL_STEPS / tw_divide_up(rows, stepping->batch_size), 20, 300);
    }
}

void tw_network_settle(tw_fit_options *options, int64_t rows, double size) {
    tw_network_options *network = &options->network;
    if (network->validate == TW_AUTO) {
        const bool asked = network->validation_share > 0 || network->patience > 0;
        const bool wise = rows >= LEAST_ROWS_TO_VALIDATE && options->stepping.epochs == 0;
        network->validate = asked || wise ? TW_ON : TW_OFF;
    }
    settle_method(options, rows, size);
    if (network->validate == TW_ON && network->validation_share == 0) {
        network->validation_share = rows < SMALL_TABLE ? 0.2 : 0.1;
    }
    if (network->validate == TW_ON && network->patience == 0) {
        network->patience = tw_clamp(options->stepping.epochs / 10, 5, 50);
    }
}

/* Each unit has a value and a delta for each row of a batch. */
double tw_network_bytes(const tw_fit_options *options, tw_network_shape shape) {
    const int copies = options->method == TW_METHOD_LBFGS ? 2 * options->stepping.memory + 20 : 8;
    const double rows = (double)tw_max(options->stepping.batch_size, TW_LEAST_CAPACITY);
    double cells = tw_network_size(shape) * copies;
    for (const int64_t *units = shape.hidden; *units != 0; units++) {
        cells += 2 * rows * (double)*units;
    }
    return cells * sizeof(float);
}
