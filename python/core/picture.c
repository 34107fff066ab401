#include "picture.h"

#include <stdlib.h>

static const char FIGURE[] = "thalweg.figure";

static void free_figure(PyObject *capsule) {
    tw_figure_free(PyCapsule_GetPointer(capsule, FIGURE));
}

PyObject *end_plotting(library_run *run, tw_code code, const tw_error *error, tw_figure *figure) {
    PyObject *capsule = end_run(run, code, error) ? PyCapsule_New(figure, FIGURE, free_figure) : NULL;
    if (!capsule) {
        tw_figure_free(figure);
    }
    return capsule;
}

static PyObject *render_figure(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule = NULL;
    int format = 0;
    const tw_figure *figure =
        PyArg_ParseTuple(arguments, "Oi", &capsule, &format) ? PyCapsule_GetPointer(capsule, FIGURE) : NULL;
    if (!figure) {
        return NULL;
    }
    char *bytes = NULL;
    size_t size = 0;
    tw_error error;
    library_run run = begin_run();
    const bool done = end_run(&run, tw_figure_render(figure, format, &bytes, &size, &error), &error);
    PyObject *picture = done ? PyBytes_FromStringAndSize(bytes, (Py_ssize_t)size) : NULL;
    free(bytes);
    return picture;
}

PyMethodDef PICTURE_FUNCTIONS[] = {
    {"render_figure", render_figure, METH_VARARGS, NULL},
    {0},
};
