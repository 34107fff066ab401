#include "fit.h"

#include "arrays.h"
#include "fields.h"
#include "picture.h"
#include "table.h"

#include <string.h>

enum {
    MOST_WATCHED_ROWS = 100000
};

#define AT(member) offsetof(tw_fit_options, member)

const field FIT_OPTIONS[] = {
    {"target", FIELD_TEXT, AT(target)},
    {"features", FIELD_TEXTS, AT(features)},
    {"exclude", FIELD_TEXTS, AT(exclude)},
    {"categorical", FIELD_TEXTS, AT(categorical)},
    {"weights", FIELD_TEXT, AT(weights)},
    {"trials", FIELD_TEXT, AT(trials)},
    {"offset", FIELD_TEXT, AT(offset)},
    {"baseline", FIELD_TEXTS, AT(baselines)},
    {"positive", FIELD_TEXT, AT(positive_class)},
    {"no_intercept", FIELD_FLAG, AT(no_intercept)},
    {"model", FIELD_INT, AT(model)},
    {"formula", FIELD_TEXT, AT(curve.formula)},
    {"start", FIELD_TEXTS, AT(curve.start)},
    {"bounds", FIELD_TEXTS, AT(curve.bounds)},
    {"subject_to", FIELD_TEXTS, AT(curve.subject_to)},
    {"known_noise", FIELD_FLAG, AT(curve.known_noise)},
    {"prior", FIELD_INT, AT(prior)},
    {"prior_scale", FIELD_NUMBER, AT(prior_scale)},
    {"scale_choice", FIELD_INT, AT(scale_choice)},
    {"logprior", FIELD_TEXT, AT(log_prior)},
    {"noise_sd", FIELD_NUMBER, AT(noise_sd)},
    {"symmetric_prior", FIELD_FLAG, AT(symmetric_prior)},
    {"normal_sd", FIELD_NUMBER, AT(normal_sd)},
    {"nonnegative", FIELD_FLAG, AT(nonnegative)},
    {"shortest", FIELD_FLAG, AT(shortest)},
    {"fractional_counts", FIELD_FLAG, AT(fractional_counts)},
    {"robust", FIELD_FLAG, AT(inference.robust)},
    {"cluster", FIELD_TEXT, AT(inference.cluster)},
    {"profile", FIELD_FLAG, AT(inference.profile)},
    {"level", FIELD_NUMBER, AT(inference.level)},
    {"test", FIELD_TEXTS, AT(inference.test)},
    {"cross_validate", FIELD_FLAG, AT(inference.cross_validate)},
    {"folds", FIELD_INT, AT(folds)},
    {"method", FIELD_INT, AT(method)},
    {"line_search", FIELD_INT, AT(stepping.line_search)},
    {"learning_rate", FIELD_NUMBER, AT(stepping.learning_rate)},
    {"momentum", FIELD_NUMBER, AT(stepping.momentum)},
    {"batch_size", FIELD_COUNT, AT(stepping.batch_size)},
    {"epochs", FIELD_COUNT, AT(stepping.epochs)},
    {"schedule", FIELD_INT, AT(stepping.schedule)},
    {"average", FIELD_INT, AT(stepping.average)},
    {"no_shuffle", FIELD_FLAG, AT(stepping.no_shuffle)},
    {"activation", FIELD_INT, AT(network.activation)},
    {"task", FIELD_INT, AT(network.task)},
    {"validate", FIELD_INT, AT(network.validate)},
    {"validation_share", FIELD_NUMBER, AT(network.validation_share)},
    {"patience", FIELD_COUNT, AT(network.patience)},
    {"hidden", FIELD_CELLS, AT(network.hidden)},
    {"std_errors", FIELD_INT, AT(std_errors)},
    {"tol", FIELD_NUMBER, AT(tolerance)},
    {"max_iter", FIELD_COUNT, AT(max_iterations)},
    {"max_time", FIELD_NUMBER, AT(max_seconds)},
    {"checkpoint", FIELD_TEXT, AT(checkpoint)},
    {"seed", FIELD_BITS, AT(seed)},
    {"threads", FIELD_INT, AT(threads)},
    {"kernels", FIELD_TEXT, AT(kernels)},
    {0},
};

typedef struct fit_call {
    library_run run;
    PyObject *function; /* of the parameters, for a curve that has no formula */
    int64_t rows, size;
} fit_call;

static bool call_function(const fit_call *call, const double *parameters, double *values) {
    PyObject *answer = PyObject_CallFunction(call->function, "N", new_doubles(parameters, call->size));
    PyObject *owner = answer ? PyList_New(0) : NULL;
    const int64_t bytes = call->rows * (int64_t)sizeof *values;
    void *cells = NULL;
    const bool done = owner && borrow_cells(answer, bytes, owner, &cells) && cells;
    if (done) {
        memcpy(values, cells, (size_t)bytes);
    }
    Py_XDECREF(owner);
    Py_XDECREF(answer);
    return done;
}

static tw_reply evaluate(void *user, const double *parameters, double *values) {
    fit_call *call = user;
    const bool done = enter_python(&call->run) && call_function(call, parameters, values);
    leave_python(&call->run);
    return done ? TW_GO_ON : TW_STOP;
}

/* A picture shows the descent where the caller chose how it goes. On many rows, watching would slow it. */
static bool is_pictured(const tw_table *table, const tw_fit_options *options) {
    const bool chosen = options->method != TW_METHOD_AUTO || options->stepping.learning_rate > 0;
    return (chosen || options->model == TW_LIKELIHOOD) && options->model != TW_MLP &&
           tw_table_rows(table) <= MOST_WATCHED_ROWS;
}

/* Each point of a stochastic run takes a pass to show, so such a run is repeated once a picture is wanted. */
static bool is_watched_later(const tw_fit_options *options) {
    return options->method == TW_METHOD_SGD || options->method == TW_METHOD_ADAM;
}

static tw_code fit_and_watch(const tw_table *table, tw_fit_options options, bool watched,
                             fit_outcome *outcome, tw_error *error) {
    if (watched && is_pictured(table, &options)) {
        const tw_code code = tw_history_create(&outcome->history, error);
        if (code != TW_OK) {
            return code;
        }
        options.stepping.observe = tw_history_add;
        options.user = outcome->history;
    }
    return tw_fit(table, &options, &outcome->result, error);
}

/* The seed gives the same steps, and a run that was cut short is cut at the same one. */
static tw_code repeat(const tw_table *table, tw_fit_options options, const tw_fit_result *first,
                      fit_outcome *again, tw_error *error) {
    options.checkpoint = NULL;
    options.max_seconds = 0;
    if (first->status == TW_LIMIT || first->status == TW_INTERRUPTED) {
        options.max_iterations = first->iterations > 0 ? first->iterations : 1;
    }
    return fit_and_watch(table, options, true, again, error);
}

static PyObject *fit(PyObject *Py_UNUSED(module), PyObject *arguments) {
    tw_table *table = NULL;
    PyObject *dict = NULL, *parameters = NULL;
    fit_call call = {0};
    tw_fit_options options = {0};
    if (!PyArg_ParseTuple(arguments, "O&O!|(OO)", to_table, &table, &PyDict_Type, &dict, &call.function,
                          &parameters)) {
        return NULL;
    }
    PyObject *owner = read_fields(dict, FIT_OPTIONS, &options);
    tw_curve_function function = {.values = evaluate, .user = &call};
    if (owner && call.function) {
        function.parameters = read_texts(parameters, owner);
        call.size = function.parameters ? PySequence_Size(parameters) : 0;
        call.rows = tw_table_rows(table);
    }
    PyObject *capsule = PyErr_Occurred() ? NULL : new_fit_result();
    if (capsule) {
        fit_outcome *outcome = fit_outcome_of(capsule);
        tw_error error;
        call.run = begin_run();
        options.cancel = call.run.cancel;
        const tw_code code =
            call.function ? tw_fit_function(table, &function, &options, &outcome->result, &error)
                          : fit_and_watch(table, options, !is_watched_later(&options), outcome, &error);
        if (!end_run(&call.run, code, &error)) {
            Py_CLEAR(capsule);
        }
    }
    Py_XDECREF(owner);
    return capsule ? Py_BuildValue("Ns", capsule, tw_status_name(fit_result_of(capsule)->status)) : NULL;
}

static PyObject *plot_fit(PyObject *Py_UNUSED(module), PyObject *arguments) {
    tw_table *table = NULL;
    PyObject *dict = NULL, *capsule = NULL;
    tw_fit_options options = {0};
    const fit_outcome *outcome =
        PyArg_ParseTuple(arguments, "O&O!O", to_table, &table, &PyDict_Type, &dict, &capsule)
            ? fit_outcome_of(capsule)
            : NULL;
    PyObject *owner = outcome ? read_fields(dict, FIT_OPTIONS, &options) : NULL;
    if (!owner) {
        return NULL;
    }
    fit_outcome again = {0};
    tw_figure *figure = NULL;
    tw_error error;
    library_run run = begin_run();
    options.cancel = run.cancel;
    const bool repeats = is_watched_later(&options) && is_pictured(table, &options);
    tw_code code = repeats ? repeat(table, options, &outcome->result, &again, &error) : TW_OK;
    const tw_fit_run shown = {.history = repeats ? again.history : outcome->history,
                              .result = &outcome->result};
    code = code == TW_OK ? tw_plot_fit(table, &options, &shown, 1, NULL, &figure, &error) : code;
    tw_fit_result_free(&again.result);
    tw_history_free(again.history);
    PyObject *picture = end_plotting(&run, code, &error, figure);
    Py_DECREF(owner);
    return picture;
}

PyMethodDef FIT_FUNCTIONS[] = {
    {"plot_fit", plot_fit, METH_VARARGS, NULL},
    {"fit", fit, METH_VARARGS, NULL},
    {0},
};
