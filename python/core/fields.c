#include "fields.h"

#include "arrays.h"

#include <string.h>

void append_new(PyObject **list, PyObject *value) {
    if (*list && (!value || PyList_Append(*list, value) < 0)) {
        Py_CLEAR(*list);
    }
    Py_XDECREF(value);
}

void put_new(PyObject **dict, const char *key, PyObject *value) {
    if (*dict && (!value || PyDict_SetItemString(*dict, key, value) < 0)) {
        Py_CLEAR(*dict);
    }
    Py_XDECREF(value);
}

static const char *read_text(PyObject *text, PyObject *owner) {
    const char *characters = NULL;
    return PyArg_Parse(text, PyBytes_Check(text) ? "y" : "s", &characters) && PyList_Append(owner, text) == 0
               ? characters
               : NULL;
}

const char *const *read_texts(PyObject *sequence, PyObject *owner) {
    const Py_ssize_t count = PySequence_Size(sequence);
    PyObject *memory = count < 0 ? NULL : PyByteArray_FromStringAndSize(NULL, (count + 1) * sizeof(char *));
    bool done = memory && PyList_Append(owner, memory) == 0;
    const char **texts = done ? (const char **)PyByteArray_AsString(memory) : NULL;
    Py_XDECREF(memory);
    for (Py_ssize_t i = 0; done && i < count; i++) {
        PyObject *text = PySequence_GetItem(sequence, i);
        texts[i] = text ? read_text(text, owner) : NULL;
        done = texts[i] != NULL;
        Py_XDECREF(text);
    }
    if (!done) {
        return NULL;
    }
    texts[count] = NULL;
    return texts;
}

static void read_value(PyObject *value, field_kind kind, void *place, PyObject *owner) {
    switch (kind) {
    case FIELD_FLAG:
        *(bool *)place = PyObject_IsTrue(value) > 0;
        break;
    case FIELD_INT:
        PyArg_Parse(value, "i", place);
        break;
    case FIELD_COUNT:
        *(int64_t *)place = PyLong_AsLongLong(value);
        break;
    case FIELD_BITS:
        *(uint64_t *)place = PyLong_AsUnsignedLongLongMask(value);
        break;
    case FIELD_NUMBER:
        *(double *)place = PyFloat_AsDouble(value);
        break;
    case FIELD_TEXT:
        *(const char **)place = read_text(value, owner);
        break;
    case FIELD_TEXTS:
        *(const char *const **)place = read_texts(value, owner);
        break;
    case FIELD_CELLS: {
        Py_buffer array;
        *(const void **)place = borrow_array(value, PyBUF_C_CONTIGUOUS, owner, &array) ? array.buf : NULL;
        break;
    }
    default:
        PyErr_BadInternalCall();
    }
}

static bool read_field(PyObject *key, PyObject *value, const field *fields, char *target, PyObject *owner) {
    const char *name = PyUnicode_AsUTF8AndSize(key, NULL);
    while (name && fields->name && strcmp(fields->name, name) != 0) {
        fields++;
    }
    if (!name || !fields->name) {
        PyErr_Format(PyExc_TypeError, "there is no option %R", key);
        return false;
    }
    read_value(value, fields->kind, target + fields->offset, owner);
    if (PyErr_Occurred() && PyErr_ExceptionMatches(PyExc_TypeError)) {
        PyErr_Clear();
        PyErr_Format(PyExc_TypeError, "%U cannot be %R", key, value);
    }
    return !PyErr_Occurred();
}

PyObject *read_fields(PyObject *dict, const field *fields, void *target) {
    PyObject *owner = PyList_New(0);
    PyObject *key = NULL;
    PyObject *value = NULL;
    Py_ssize_t position = 0;
    while (owner && PyDict_Next(dict, &position, &key, &value)) {
        if (value != Py_None && !read_field(key, value, fields, target, owner)) {
            Py_CLEAR(owner);
        }
    }
    return owner;
}

PyObject *new_text(const char *text) {
    return text ? PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace") : Py_NewRef(Py_None);
}

PyObject *new_texts(const char *const *texts, int64_t count) {
    PyObject *list = PyList_New(0);
    for (int64_t i = 0; list && i < count; i++) {
        append_new(&list, new_text(texts[i]));
    }
    return list;
}

static PyObject *new_value(field_kind kind, const void *place) {
    switch (kind) {
    case FIELD_FLAG:
        return PyBool_FromLong(*(const bool *)place);
    case FIELD_INT:
        return PyLong_FromLong(*(const int *)place);
    case FIELD_COUNT:
        return PyLong_FromLongLong(*(const int64_t *)place);
    case FIELD_BITS:
        return PyLong_FromUnsignedLongLong(*(const uint64_t *)place);
    case FIELD_NUMBER:
        return PyFloat_FromDouble(*(const double *)place);
    case FIELD_TEXT:
        return new_text(*(const char *const *)place);
    case FIELD_CHARS:
        return new_text(place);
    case FIELD_STATUS:
        return new_text(tw_status_name(*(const tw_status *)place));
    default:
        PyErr_BadInternalCall();
        return NULL;
    }
}

PyObject *new_record(const field *fields, const void *source) {
    PyObject *record = PyDict_New();
    for (; record && fields->name; fields++) {
        put_new(&record, fields->name, new_value(fields->kind, (const char *)source + fields->offset));
    }
    return record;
}

PyObject *new_records(const field *fields, const void *sources, size_t size, int64_t count) {
    PyObject *list = PyList_New(0);
    for (int64_t i = 0; list && i < count; i++) {
        append_new(&list, new_record(fields, (const char *)sources + (size_t)i * size));
    }
    return list;
}

static PyObject *new_column(field_kind kind, const char *first, size_t size, int64_t count) {
    if (kind != FIELD_NUMBER) {
        PyObject *list = PyList_New(0);
        for (int64_t i = 0; list && i < count; i++) {
            append_new(&list, new_value(kind, first + (size_t)i * size));
        }
        return list;
    }
    PyObject *bytes = PyByteArray_FromStringAndSize(NULL, count * (Py_ssize_t)sizeof(double));
    char *cells = bytes ? PyByteArray_AsString(bytes) : NULL;
    for (size_t i = 0; first && cells && i < (size_t)count; i++) {
        memcpy(cells + i * sizeof(double), first + i * size, sizeof(double));
    }
    return bytes;
}

PyObject *new_columns(const field *fields, const void *sources, size_t size, int64_t count) {
    PyObject *columns = PyDict_New();
    for (; columns && fields->name; fields++) {
        const char *first = count > 0 ? (const char *)sources + fields->offset : NULL;
        put_new(&columns, fields->name, new_column(fields->kind, first, size, count));
    }
    return columns;
}
