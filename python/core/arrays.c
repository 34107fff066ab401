#include "arrays.h"

bool borrow_cells(PyObject *array, int64_t bytes, PyObject *owner, void **cells) {
    *cells = NULL;
    if (array == Py_None) {
        return true;
    }
    PyObject *view = PyMemoryView_FromObject(array); /* while it lasts, the array cannot be resized */
    Py_buffer buffer;
    const bool held = view && PyList_Append(owner, view) == 0 &&
                      PyObject_GetBuffer(view, &buffer, PyBUF_ANY_CONTIGUOUS) == 0;
    Py_XDECREF(view);
    if (!held) {
        return false;
    }
    if (buffer.len == bytes) {
        *cells = buffer.buf;
    } else {
        PyErr_Format(PyExc_ValueError, "an array has %zd bytes in place of %lld", buffer.len,
                     (long long)bytes);
    }
    PyBuffer_Release(&buffer);
    return !PyErr_Occurred();
}

PyObject *new_doubles(const double *values, int64_t count) {
    return values ? PyByteArray_FromStringAndSize((const char *)values, count * (Py_ssize_t)sizeof *values)
                  : Py_NewRef(Py_None);
}
