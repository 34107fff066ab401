#include "table.h"

#include "arrays.h"
#include "fields.h"
#include "fit.h"
#include "run.h"

static const char TABLE[] = "thalweg.table";

static const field READ_OPTIONS[] = {
    {"encoding", FIELD_TEXT, offsetof(tw_read_options, encoding)},
    {"categorical", FIELD_TEXTS, offsetof(tw_read_options, categorical)},
    {"threads", FIELD_INT, offsetof(tw_read_options, threads)},
    {"memory", FIELD_COUNT, offsetof(tw_read_options, memory)},
    {0},
};

int to_table(PyObject *capsule, void *table) {
    return (*(tw_table **)table = PyCapsule_GetPointer(capsule, TABLE)) != NULL;
}

/* The list that owns what the table has borrowed. */
static PyObject *owner_of(PyObject *capsule) {
    return PyCapsule_GetContext(capsule);
}

static void free_table(PyObject *capsule) {
    tw_table_free(PyCapsule_GetPointer(capsule, TABLE));
    Py_XDECREF(owner_of(capsule));
}

static PyObject *new_table(tw_table *table) {
    PyObject *owner = PyList_New(0);
    PyObject *capsule = owner ? PyCapsule_New(table, TABLE, free_table) : NULL;
    if (!capsule) {
        tw_table_free(table);
        Py_XDECREF(owner);
        return NULL;
    }
    PyCapsule_SetContext(capsule, owner);
    return capsule;
}

PyObject *new_borrowed_table(tw_table *table) {
    return PyCapsule_New(table, TABLE, NULL);
}

static PyObject *create_table(PyObject *Py_UNUSED(module), PyObject *arguments) {
    long long rows = 0;
    if (!PyArg_ParseTuple(arguments, "L", &rows)) {
        return NULL;
    }
    tw_table *table = NULL;
    tw_error error;
    return tw_table_create(rows, &table, &error) == TW_OK ? new_table(table) : raise_error(&error);
}

static PyObject *read_table(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *sequence = NULL, *dict = NULL, *fit_dict = NULL;
    tw_fit_options fit = {0};
    tw_read_options options = {.fit = &fit};
    PyObject *owner =
        PyArg_ParseTuple(arguments, "OO!O!", &sequence, &PyDict_Type, &dict, &PyDict_Type, &fit_dict)
            ? read_fields(dict, READ_OPTIONS, &options)
            : NULL;
    append_new(&owner, owner ? read_fields(fit_dict, FIT_OPTIONS, &fit) : NULL);
    const char *const *paths = owner ? read_texts(sequence, owner) : NULL;
    if (!paths) {
        Py_XDECREF(owner);
        return NULL;
    }
    tw_table *table = NULL;
    tw_error error;
    library_run run = begin_run();
    const bool done = end_run(&run, tw_table_read_shards(paths, &options, &table, &error), &error);
    Py_DECREF(owner);
    if (!done) {
        tw_table_free(table);
        return NULL;
    }
    return new_table(table);
}

static PyObject *describe_table(PyObject *Py_UNUSED(module), PyObject *capsule) {
    tw_table *table = NULL;
    if (!to_table(capsule, &table)) {
        return NULL;
    }
    PyObject *names = PyList_New(0);
    PyObject *notes = PyList_New(0);
    for (int64_t j = 0; j < tw_table_columns(table); j++) {
        append_new(&names, new_text(tw_table_column_name(table, j)));
    }
    for (int64_t i = 0; tw_table_note(table, i); i++) {
        append_new(&notes, new_text(tw_table_note(table, i)));
    }
    return Py_BuildValue("LNN", (long long)tw_table_rows(table), names, notes);
}

/* NULL for None, which stands for x1, x2, ... */
static bool read_names(PyObject *sequence, int64_t columns, PyObject *owner, const char *const **names) {
    if (sequence != Py_None && PySequence_Size(sequence) != columns) {
        PyErr_SetString(PyExc_ValueError, "there must be a name for each column");
        return false;
    }
    *names = sequence == Py_None ? NULL : read_texts(sequence, owner);
    return !PyErr_Occurred();
}

static PyObject *outcome(tw_code code, const tw_error *error) {
    return code == TW_OK ? Py_NewRef(Py_None) : raise_error(error);
}

/* In cells. That of an axis with one place means nothing, and may be anything. */
static int64_t stride_of(const Py_buffer *array, int axis) {
    return axis < array->ndim && array->shape[axis] > 1 ? array->strides[axis] / array->itemsize : 1;
}

static PyObject *add_array(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule = NULL, *object = NULL, *sequence = NULL;
    tw_table *table = NULL;
    tw_strided matrix = {0};
    int dates = 0;
    Py_buffer array;
    if (!PyArg_ParseTuple(arguments, "OOipO", &capsule, &object, &matrix.type, &dates, &sequence) ||
        !to_table(capsule, &table) || !borrow_array(object, PyBUF_STRIDES, owner_of(capsule), &array)) {
        return NULL;
    }
    if (array.ndim < 1 || array.ndim > 2 || array.shape[0] != tw_table_rows(table)) {
        PyErr_SetString(PyExc_ValueError, "the array is not of the table's length");
        return NULL;
    }
    matrix.dates = dates;
    matrix.cells = array.buf;
    matrix.columns = array.ndim == 2 ? array.shape[1] : 1;
    matrix.row_stride = stride_of(&array, 0);
    matrix.column_stride = stride_of(&array, 1);
    const char *const *names = NULL;
    tw_error error;
    return read_names(sequence, matrix.columns, owner_of(capsule), &names)
               ? outcome(tw_table_add_strided(table, &matrix, names, &error), &error)
               : NULL;
}

static PyObject *add_sparse(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule = NULL, *objects[3] = {0}, *sequence = NULL;
    tw_table *table = NULL;
    tw_sparse_matrix matrix = {0};
    if (!PyArg_ParseTuple(arguments, "OLOOOiiO", &capsule, &matrix.columns, &objects[0], &objects[1],
                          &objects[2], &matrix.index_type, &matrix.type, &sequence) ||
        !to_table(capsule, &table)) {
        return NULL;
    }
    Py_buffer starts, indices, values;
    const char *const *names = NULL;
    PyObject *owner = owner_of(capsule);
    if (!borrow_array(objects[0], PyBUF_C_CONTIGUOUS, owner, &starts) ||
        !borrow_array(objects[1], PyBUF_C_CONTIGUOUS, owner, &indices) ||
        !borrow_array(objects[2], PyBUF_C_CONTIGUOUS, owner, &values) ||
        !read_names(sequence, matrix.columns, owner, &names)) {
        return NULL;
    }
    matrix.count = values.len / values.itemsize;
    if (starts.len != (tw_table_rows(table) + 1) * indices.itemsize ||
        indices.len != matrix.count * indices.itemsize) {
        PyErr_SetString(PyExc_ValueError, "the lengths of the sparse matrix's arrays do not agree");
        return NULL;
    }
    matrix.starts = starts.buf;
    matrix.indices = indices.buf;
    matrix.values = values.buf;
    tw_error error;
    library_run run = begin_run();
    return end_run(&run, tw_table_add_sparse(table, &matrix, names, &error), &error) ? Py_NewRef(Py_None)
                                                                                     : NULL;
}

static PyObject *add_codes(PyObject *Py_UNUSED(module), PyObject *arguments) {
    tw_table *table = NULL;
    const char *name = NULL;
    PyObject *array = NULL, *sequence = NULL;
    PyObject *owner = PyArg_ParseTuple(arguments, "O&sOO", to_table, &table, &name, &array, &sequence)
                          ? PyList_New(0)
                          : NULL;
    void *codes = NULL;
    const char *const *levels =
        owner && borrow_cells(array, tw_table_rows(table) * (int64_t)sizeof(int32_t), owner, &codes)
            ? read_texts(sequence, owner)
            : NULL;
    tw_error error;
    PyObject *result =
        levels ? outcome(tw_table_add_codes(table, name, codes, levels, PySequence_Size(sequence), &error),
                         &error)
               : NULL;
    Py_XDECREF(owner);
    return result;
}

static PyObject *find_missing(PyObject *Py_UNUSED(module), PyObject *arguments) {
    tw_table *table = NULL;
    int threads = 0;
    if (!PyArg_ParseTuple(arguments, "O&i", to_table, &table, &threads)) {
        return NULL;
    }
    library_run run = begin_run();
    tw_table_find_missing(table, threads);
    return end_run(&run, TW_OK, NULL) ? Py_NewRef(Py_None) : NULL;
}

PyMethodDef TABLE_FUNCTIONS[] = {
    {"create_table", create_table, METH_VARARGS, NULL}, {"read_table", read_table, METH_VARARGS, NULL},
    {"describe_table", describe_table, METH_O, NULL},   {"add_array", add_array, METH_VARARGS, NULL},
    {"add_sparse", add_sparse, METH_VARARGS, NULL},     {"add_codes", add_codes, METH_VARARGS, NULL},
    {"find_missing", find_missing, METH_VARARGS, NULL}, {0},
};
