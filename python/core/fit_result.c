#include "fit.h"

#include "arrays.h"
#include "fields.h"

static const char FIT_RESULT[] = "thalweg.fit_result";

#define AT(member) offsetof(tw_fit_result, member)

static const field FIGURES[] = {
    {"status", FIELD_STATUS, AT(status)},
    {"reason", FIELD_CHARS, AT(reason)},
    {"target", FIELD_TEXT, AT(target)},
    {"positive_class", FIELD_TEXT, AT(positive_class)},
    {"std_errors_note", FIELD_TEXT, AT(std_errors_note)},
    {"posterior", FIELD_FLAG, AT(posterior)},
    {"rows_used", FIELD_COUNT, AT(rows_used)},
    {"rows_dropped", FIELD_COUNT, AT(rows_dropped)},
    {"residual_df", FIELD_COUNT, AT(residual_df)},
    {"objective", FIELD_NUMBER, AT(objective)},
    {"gap", FIELD_NUMBER, AT(gap)},
    {"log_likelihood", FIELD_NUMBER, AT(log_likelihood)},
    {"deviance", FIELD_NUMBER, AT(deviance)},
    {"null_deviance", FIELD_NUMBER, AT(null_deviance)},
    {"r_squared", FIELD_NUMBER, AT(r_squared)},
    {"adjusted_r_squared", FIELD_NUMBER, AT(adjusted_r_squared)},
    {"noise_sd", FIELD_NUMBER, AT(noise_sd)},
    {"prior_scale", FIELD_NUMBER, AT(prior_scale)},
    {"is_global", FIELD_FLAG, AT(inference.global)},
    {"level", FIELD_NUMBER, AT(inference.level)},
    {"clusters", FIELD_COUNT, AT(inference.clusters)},
    {"aic", FIELD_NUMBER, AT(inference.aic)},
    {"bic", FIELD_NUMBER, AT(inference.bic)},
    {"inference_note", FIELD_CHARS, AT(inference.note)},
    {"solver", FIELD_CHARS, AT(solver)},
    {"gradient_norm", FIELD_NUMBER, AT(gradient_norm)},
    {"threads", FIELD_INT, AT(threads)},
    {"iterations", FIELD_COUNT, AT(iterations)},
    {"passes", FIELD_COUNT, AT(passes)},
    {"seconds", FIELD_NUMBER, AT(seconds)},
    {0},
};

static const field TERM[] = {
    {"name", FIELD_TEXT, offsetof(tw_term, name)},
    {"estimate", FIELD_NUMBER, offsetof(tw_term, estimate)},
    {"std_error", FIELD_NUMBER, offsetof(tw_term, std_error)},
    {"statistic", FIELD_NUMBER, offsetof(tw_term, statistic)},
    {"p_value", FIELD_NUMBER, offsetof(tw_term, p_value)},
    {"lower", FIELD_NUMBER, offsetof(tw_term, lower)},
    {"upper", FIELD_NUMBER, offsetof(tw_term, upper)},
    {"collinear", FIELD_FLAG, offsetof(tw_term, collinear)},
    {"separates", FIELD_FLAG, offsetof(tw_term, separates)},
    {0},
};

static const field TEST[] = {
    {"statistic", FIELD_NUMBER, offsetof(tw_test, statistic)},
    {"df", FIELD_NUMBER, offsetof(tw_test, df)},
    {"residual_df", FIELD_NUMBER, offsetof(tw_test, residual_df)},
    {"p_value", FIELD_NUMBER, offsetof(tw_test, p_value)},
    {0},
};

static const field HELD_OUT[] = {
    {"folds", FIELD_COUNT, offsetof(tw_held_out, folds)},
    {"deviance", FIELD_NUMBER, offsetof(tw_held_out, deviance)},
    {"std_error", FIELD_NUMBER, offsetof(tw_held_out, std_error)},
    {"rmse", FIELD_NUMBER, offsetof(tw_held_out, rmse)},
    {"accuracy", FIELD_NUMBER, offsetof(tw_held_out, accuracy)},
    {0},
};

static const field PATH_STEP[] = {
    {"scale", FIELD_NUMBER, offsetof(tw_path_step, scale)},
    {"nonzeros", FIELD_COUNT, offsetof(tw_path_step, nonzeros)},
    {"deviance", FIELD_NUMBER, offsetof(tw_path_step, deviance)},
    {"score", FIELD_NUMBER, offsetof(tw_path_step, score)},
    {"std_error", FIELD_NUMBER, offsetof(tw_path_step, std_error)},
    {0},
};

static const field NETWORK[] = {
    {"best_epoch", FIELD_COUNT, offsetof(tw_network_result, best_epoch)},
    {"loss", FIELD_NUMBER, offsetof(tw_network_result, training.loss)},
    {"accuracy", FIELD_NUMBER, offsetof(tw_network_result, training.accuracy)},
    {"validation_rows", FIELD_COUNT, offsetof(tw_network_result, validation_rows)},
    {"validation_loss", FIELD_NUMBER, offsetof(tw_network_result, validation.loss)},
    {"validation_accuracy", FIELD_NUMBER, offsetof(tw_network_result, validation.accuracy)},
    {0},
};

static const field EPOCH[] = {
    {"loss", FIELD_NUMBER, offsetof(tw_epoch, loss)},
    {"validation_loss", FIELD_NUMBER, offsetof(tw_epoch, validation.loss)},
    {"validation_accuracy", FIELD_NUMBER, offsetof(tw_epoch, validation.accuracy)},
    {0},
};

fit_outcome *fit_outcome_of(PyObject *capsule) {
    return PyCapsule_GetPointer(capsule, FIT_RESULT);
}

tw_fit_result *fit_result_of(PyObject *capsule) {
    fit_outcome *outcome = fit_outcome_of(capsule);
    return outcome ? &outcome->result : NULL;
}

static void free_fit_result(PyObject *capsule) {
    fit_outcome *outcome = fit_outcome_of(capsule);
    tw_fit_result_free(&outcome->result);
    tw_history_free(outcome->history);
    PyMem_Free(outcome);
}

PyObject *new_fit_result(void) {
    fit_outcome *outcome = PyMem_Calloc(1, sizeof *outcome);
    PyObject *capsule = outcome ? PyCapsule_New(outcome, FIT_RESULT, free_fit_result) : PyErr_NoMemory();
    if (!capsule) {
        PyMem_Free(outcome);
    }
    return capsule;
}

static PyObject *new_network_record(const tw_network_result *network) {
    if (!network->model) {
        return Py_NewRef(Py_None);
    }
    PyObject *record = new_record(NETWORK, network);
    put_new(&record, "epochs", new_records(EPOCH, network->epochs, sizeof(tw_epoch), network->epoch_count));
    return record;
}

static PyObject *fit_figures(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const tw_fit_result *result = fit_result_of(capsule);
    if (!result) {
        return NULL;
    }
    const tw_inference *inference = &result->inference;
    PyObject *figures = new_record(FIGURES, result);
    put_new(&figures, "test",
            isnan(inference->test.p_value) ? Py_NewRef(Py_None) : new_record(TEST, &inference->test));
    put_new(&figures, "held_out",
            isnan(inference->held_out.deviance) ? Py_NewRef(Py_None)
                                                : new_record(HELD_OUT, &inference->held_out));
    put_new(&figures, "path",
            new_records(PATH_STEP, result->path.steps, sizeof(tw_path_step), result->path.count));
    put_new(&figures, "network", new_network_record(&result->network));
    return figures;
}

static PyObject *fit_terms(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const tw_fit_result *result = fit_result_of(capsule);
    return result ? new_columns(TERM, result->terms, sizeof(tw_term), result->term_count) : NULL;
}

static PyObject *fit_estimates(PyObject *Py_UNUSED(module), PyObject *capsule) {
    static const field estimate[] = {{"estimate", FIELD_NUMBER, offsetof(tw_term, estimate)}, {0}};
    const tw_fit_result *result = fit_result_of(capsule);
    return result ? new_columns(estimate, result->terms, sizeof(tw_term), result->term_count) : NULL;
}

static PyObject *fit_covariance(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const tw_fit_result *result = fit_result_of(capsule);
    return result ? new_doubles(result->covariance, result->term_count * result->term_count) : NULL;
}

PyMethodDef FIT_RESULT_FUNCTIONS[] = {
    {"fit_figures", fit_figures, METH_O, NULL},
    {"fit_terms", fit_terms, METH_O, NULL},
    {"fit_estimates", fit_estimates, METH_O, NULL},
    {"fit_covariance", fit_covariance, METH_O, NULL},
    {0},
};
