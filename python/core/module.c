#include "module.h"

#include "fields.h"
#include "fit.h"
#include "formula.h"
#include "minimize.h"
#include "picture.h"
#include "run.h"
#include "table.h"

PyObject *raise_error(const tw_error *error) {
    PyObject *errors = PyImport_ImportModule("thalweg._errors");
    if (errors) {
        /* It always raises. */
        Py_XDECREF(PyObject_CallMethod(errors, "raise_error", "iN", error->code, new_text(error->message)));
        Py_DECREF(errors);
    }
    return NULL;
}

static PyObject *method_names(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    PyObject *names = PyList_New(0);
    for (tw_method method = 0; names && tw_method_name(method); method++) {
        append_new(&names, new_text(tw_method_name(method)));
    }
    return names;
}

static PyObject *schedule_names(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    PyObject *names = PyList_New(0);
    for (tw_schedule schedule = 0; names && tw_schedule_name(schedule); schedule++) {
        append_new(&names, new_text(tw_schedule_name(schedule)));
    }
    return names;
}

static PyMethodDef MODULE_FUNCTIONS[] = {
    {"schedule_names", schedule_names, METH_NOARGS, NULL},
    {"method_names", method_names, METH_NOARGS, NULL},
    {0},
};

/* The functions of each job. */
static PyMethodDef *const FUNCTIONS[] = {
    MODULE_FUNCTIONS,     FORMULA_FUNCTIONS, MINIMIZE_FUNCTIONS,
    PICTURE_FUNCTIONS,    TABLE_FUNCTIONS,   FIT_FUNCTIONS,
    FIT_RESULT_FUNCTIONS, PREDICT_FUNCTIONS, NULL,
};

PyMODINIT_FUNC PyInit__core(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "thalweg._core", .m_size = -1};
    PyObject *module = PyModule_Create(&definition);
    bool done = module && PyModule_AddStringConstant(module, "VERSION", tw_version()) == 0;
    for (size_t i = 0; done && FUNCTIONS[i]; i++) {
        done = PyModule_AddFunctions(module, FUNCTIONS[i]) == 0;
    }
    if (!done) {
        Py_CLEAR(module);
    }
    return module;
}
