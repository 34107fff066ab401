#include "arrays.h"

bool borrow_array(PyObject *array, int flags, PyObject *owner, Py_buffer *buffer) {
    PyObject *view = PyMemoryView_FromObject(array); /* while it lasts, the array cannot be resized */
    const bool held = view && PyList_Append(owner, view) == 0 && PyObject_GetBuffer(view, buffer, flags) == 0;
    if (held) {
        Py_buffer lent = *buffer; /* whose shape and strides are the view's own */
        PyBuffer_Release(&lent);
    }
    Py_XDECREF(view);
    return held;
}

bool borrow_cells(PyObject *array, int64_t bytes, PyObject *owner, void **cells) {
    Py_buffer buffer = {.len = bytes};
    if (array != Py_None && !borrow_array(array, PyBUF_ANY_CONTIGUOUS, owner, &buffer)) {
        return false;
    }
    if (buffer.len != bytes) {
        PyErr_Format(PyExc_ValueError, "an array has %zd bytes in place of %lld", buffer.len,
                     (long long)bytes);
        return false;
    }
    *cells = buffer.buf;
    return true;
}

PyObject *new_doubles(const double *values, int64_t count) {
    return values ? PyByteArray_FromStringAndSize((const char *)values, count * (Py_ssize_t)sizeof *values)
                  : Py_NewRef(Py_None);
}
