/* Predictors: a fit's, or one that was loaded. */
#include "fit.h"

#include "arrays.h"
#include "fields.h"
#include "run.h"
#include "table.h"

#include <stdlib.h>
#include <string.h>

static const char PREDICTOR[] = "thalweg.predictor", READER[] = "thalweg.reader";

static const field SUMMARY[] = {
    {"model", FIELD_INT, offsetof(tw_predictor_summary, model)},
    {"status", FIELD_STATUS, offsetof(tw_predictor_summary, status)},
    {"reason", FIELD_TEXT, offsetof(tw_predictor_summary, reason)},
    {"target", FIELD_TEXT, offsetof(tw_predictor_summary, target)},
    {0},
};

static const field OPTIONS[] = {
    {"skip_unseen", FIELD_FLAG, offsetof(tw_predict_options, skip_unseen)},
    {"rows_before", FIELD_COUNT, offsetof(tw_predict_options, rows_before)},
    {"level", FIELD_NUMBER, offsetof(tw_predict_options, level)},
    {"threads", FIELD_INT, offsetof(tw_predict_options, threads)},
    {0},
};

/* A converter for PyArg_ParseTuple. */
static int to_predictor(PyObject *capsule, void *place) {
    const tw_predictor **predictor = place;
    if (PyCapsule_IsValid(capsule, PREDICTOR)) {
        *predictor = PyCapsule_GetPointer(capsule, PREDICTOR);
        return true;
    }
    const tw_fit_result *result = capsule == Py_None ? NULL : fit_result_of(capsule);
    *predictor = result ? result->predictor : NULL;
    if (!*predictor) {
        PyErr_SetString(PyExc_TypeError,
                        "a curve that was a Python function leaves no model to predict with or "
                        "to save; call the function, or fit a formula");
    }
    return *predictor != NULL;
}

static void free_predictor(PyObject *capsule) {
    tw_predictor_free(PyCapsule_GetPointer(capsule, PREDICTOR));
}

static PyObject *end_loading(library_run *run, tw_code code, const tw_error *error, tw_predictor *predictor) {
    PyObject *capsule =
        end_run(run, code, error) ? PyCapsule_New(predictor, PREDICTOR, free_predictor) : NULL;
    if (!capsule) {
        tw_predictor_free(predictor);
    }
    return capsule;
}

static PyObject *load_predictor(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *path = NULL;
    if (!PyArg_ParseTuple(arguments, "y", &path)) {
        return NULL;
    }
    tw_predictor *predictor = NULL;
    tw_error error;
    library_run run = begin_run();
    const tw_code code = tw_predictor_load(path, true, &predictor, &error);
    return end_loading(&run, code, &error, predictor);
}

static PyObject *parse_predictor(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *text = NULL;
    if (!PyArg_ParseTuple(arguments, "y", &text)) {
        return NULL;
    }
    tw_predictor *predictor = NULL;
    tw_error error;
    library_run run = begin_run();
    const tw_code code = tw_predictor_parse(text, &predictor, &error);
    return end_loading(&run, code, &error, predictor);
}

static PyObject *save_predictor(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const tw_predictor *predictor = NULL;
    const char *path = NULL;
    if (!PyArg_ParseTuple(arguments, "O&y", to_predictor, &predictor, &path)) {
        return NULL;
    }
    tw_error error;
    library_run run = begin_run();
    return end_run(&run, tw_predictor_save(predictor, path, &error), &error) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *write_predictor(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const tw_predictor *predictor = NULL;
    if (!to_predictor(capsule, (void *)&predictor)) {
        return NULL;
    }
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (!stream) {
        return PyErr_NoMemory();
    }
    tw_error error;
    library_run run = begin_run();
    const bool done = end_run(&run, tw_predictor_write(predictor, stream, &error), &error);
    const bool closed = fclose(stream) == 0 && text;
    PyObject *bytes = NULL;
    if (done) {
        bytes = closed ? PyBytes_FromStringAndSize(text, (Py_ssize_t)size) : PyErr_NoMemory();
    }
    free(text);
    return bytes;
}

static PyObject *describe_predictor(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const tw_predictor *predictor = NULL;
    if (!to_predictor(capsule, (void *)&predictor)) {
        return NULL;
    }
    const tw_predictor_summary *summary = tw_predictor_describe(predictor);
    PyObject *record = new_record(SUMMARY, summary);
    put_new(&record, "classes", new_texts(summary->classes, summary->class_count));
    return record;
}

static PyObject *network_weights(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const tw_predictor *predictor = NULL;
    if (!to_predictor(capsule, (void *)&predictor)) {
        return NULL;
    }
    const tw_network *network = tw_predictor_describe(predictor)->network;
    if (!network) {
        return PyErr_Format(PyExc_TypeError, "the model is no network");
    }
    PyObject *layers = PyList_New(0);
    for (const tw_layer *layer = network->layers; layer < network->layers + network->layer_count; layer++) {
        const Py_ssize_t bytes = layer->outputs * (Py_ssize_t)sizeof(float);
        append_new(&layers,
                   Py_BuildValue("y#y#", layer->biases, bytes, layer->weights, layer->inputs * bytes));
    }
    const int64_t inputs = network->layers[0].inputs;
    return Py_BuildValue("NNNdd", layers, new_doubles(network->centres, inputs),
                         new_doubles(network->scales, inputs), network->target_centre, network->target_scale);
}

/* Points the predictions at those of the dict's arrays that are there. */
static bool borrow_outputs(PyObject *dict, int64_t rows, int64_t classes, PyObject *owner,
                           tw_predictions *into) {
    const struct {
        const char *name;
        void *pointer;
        int64_t row_bytes;
    } outputs[] = {
        {"mean", &into->mean, sizeof(double)},
        {"link", &into->link, sizeof(double)},
        {"likeliest", &into->likeliest, sizeof(int32_t)},
        {"probabilities", &into->probabilities, classes * (int64_t)sizeof(double)},
        {"logits", &into->logits, classes * (int64_t)sizeof(double)},
        {"std_error", &into->std_error, sizeof(double)},
        {"confidence_lower", &into->lower, sizeof(double)},
        {"confidence_upper", &into->upper, sizeof(double)},
        {"prediction_lower", &into->prediction_lower, sizeof(double)},
        {"prediction_upper", &into->prediction_upper, sizeof(double)},
    };
    for (size_t k = 0; k < sizeof outputs / sizeof *outputs; k++) {
        PyObject *array = PyDict_GetItemString(dict, outputs[k].name);
        void *cells = NULL;
        if (array && !borrow_cells(array, rows * outputs[k].row_bytes, owner, &cells)) {
            return false;
        }
        memcpy(outputs[k].pointer, (const void *)&cells, sizeof cells);
    }
    return true;
}

static PyObject *predict(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const tw_predictor *predictor = NULL;
    tw_table *table = NULL;
    PyObject *dict = NULL, *arrays = NULL, *estimates = Py_None;
    if (!PyArg_ParseTuple(arguments, "O&O&O!O!|O", to_predictor, &predictor, to_table, &table, &PyDict_Type,
                          &dict, &PyDict_Type, &arrays, &estimates)) {
        return NULL;
    }
    tw_predict_options options = {0};
    tw_predictions predictions = {0};
    PyObject *owner = read_fields(dict, OPTIONS, &options);
    const tw_predictor_summary *summary = tw_predictor_describe(predictor);
    bool done = owner &&
                borrow_outputs(arrays, tw_table_rows(table), summary->class_count, owner, &predictions) &&
                borrow_cells(estimates, summary->estimate_count * (int64_t)sizeof(double), owner,
                             (void **)&options.estimates);
    if (done) {
        tw_error error;
        library_run run = begin_run();
        done = end_run(&run, tw_predict(predictor, table, &options, &predictions, &error), &error);
    }
    Py_XDECREF(owner);
    return done ? Py_NewRef(Py_None) : NULL;
}

static void close_reader(PyObject *capsule) {
    tw_reader_close(PyCapsule_GetPointer(capsule, READER));
}

static PyObject *open_reader(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const tw_predictor *predictor = NULL;
    const char *path = NULL;
    if (!PyArg_ParseTuple(arguments, "O&y", to_predictor, &predictor, &path)) {
        return NULL;
    }
    tw_reader *reader = NULL;
    tw_error error;
    library_run run = begin_run();
    const bool done = end_run(&run, tw_reader_open(predictor, path, NULL, &reader, &error), &error);
    PyObject *capsule = done ? PyCapsule_New(reader, READER, close_reader) : NULL;
    if (!capsule) {
        tw_reader_close(reader);
    }
    return capsule;
}

static PyObject *read_piece(PyObject *Py_UNUSED(module), PyObject *capsule) {
    tw_reader *reader = PyCapsule_GetPointer(capsule, READER);
    if (!reader) {
        return NULL;
    }
    tw_table *piece = NULL;
    tw_error error;
    library_run run = begin_run();
    if (!end_run(&run, tw_reader_next(reader, &piece, &error), &error)) {
        return NULL;
    }
    return piece ? Py_BuildValue("NL", new_borrowed_table(piece), (long long)tw_table_rows(piece))
                 : Py_NewRef(Py_None);
}

PyMethodDef PREDICT_FUNCTIONS[] = {
    {"load_predictor", load_predictor, METH_VARARGS, NULL},
    {"parse_predictor", parse_predictor, METH_VARARGS, NULL},
    {"save_predictor", save_predictor, METH_VARARGS, NULL},
    {"write_predictor", write_predictor, METH_O, NULL},
    {"describe_predictor", describe_predictor, METH_O, NULL},
    {"network_weights", network_weights, METH_O, NULL},
    {"open_reader", open_reader, METH_VARARGS, NULL},
    {"read_piece", read_piece, METH_O, NULL},
    {"predict", predict, METH_VARARGS, NULL},
    {0},
};
