#include "callables.h"

#include "arrays.h"

#include <math.h>
#include <string.h>

enum {
    FUNCTION,
    ROWS,
    COLUMNS,
};

static int64_t extent(PyObject *part, int which) {
    return PyLong_AsLongLong(PyTuple_GetItem(part, which));
}

/* True for doubles in C's order, as a matrix of that shape or as a vector where that is not ambiguous. */
static bool copy_plain(PyObject *answer, int64_t rows, int64_t columns, double *cells) {
    Py_buffer view;
    if (PyFloat_Check(answer) && rows * columns == 1) {
        *cells = PyFloat_AsDouble(answer);
        return true;
    }
    if (!PyObject_CheckBuffer(answer) ||
        PyObject_GetBuffer(answer, &view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) < 0) {
        PyErr_Clear();
        return false;
    }
    const bool plain = strcmp(view.format, "d") == 0 && view.len == rows * columns * (int64_t)sizeof *cells &&
                       (rows == 1 || columns == 1 ? view.ndim <= 1 : view.ndim == 2 && view.shape[0] == rows);
    if (plain) {
        memcpy(cells, view.buf, (size_t)view.len);
    }
    PyBuffer_Release(&view);
    return plain;
}

/* Takes over the reference to `answer`, which is NULL if the function raised. */
static bool store(const callables *self, PyObject *part, PyObject *answer, double *cells) {
    const int64_t rows = extent(part, ROWS), columns = extent(part, COLUMNS);
    bool stored = answer && copy_plain(answer, rows, columns, cells);
    if (answer && !stored) {
        PyObject *array = PyObject_CallFunctionObjArgs(self->conform, answer, part, NULL);
        stored = array && copy_plain(array, rows, columns, cells);
        Py_XDECREF(array);
    }
    Py_XDECREF(answer);
    return stored;
}

/* Each call gets an array of its own, which the function may keep or change. */
static PyObject *new_point(const callables *self, const double *x) {
    memcpy(self->point, x, (size_t)self->problem.size * sizeof *x);
    return PyObject_CallNoArgs(self->copy_point);
}

static PyObject *call(const callables *self, PyObject *part, const double *x) {
    PyObject *point = new_point(self, x);
    PyObject *answer =
        point ? PyObject_CallFunctionObjArgs(PyTuple_GetItem(part, FUNCTION), point, NULL) : NULL;
    Py_XDECREF(point);
    return answer;
}

static tw_reply reply(const callables *self, bool answered) {
    leave_python(self->run);
    return answered ? TW_GO_ON : TW_STOP;
}

static bool store_value(callables *self, const double *x, double *value) {
    self->value_calls++;
    return store(self, self->value, call(self, self->value, x), value);
}

static tw_reply find_value(void *user, const double *x, double *value) {
    callables *self = user;
    return reply(self, enter_python(self->run) && store_value(self, x, value));
}

static bool store_gradient(callables *self, const double *x, double *gradient) {
    self->gradient_calls++;
    return store(self, self->gradient, call(self, self->gradient, x), gradient);
}

static tw_reply find_gradient(void *user, const double *x, double *gradient) {
    callables *self = user;
    return reply(self, enter_python(self->run) && store_gradient(self, x, gradient));
}

/* Where there is no value, the gradient is not asked for. */
static tw_reply find_value_then_gradient(void *user, const double *x, double *value, double *gradient) {
    callables *self = user;
    return reply(self, enter_python(self->run) && store_value(self, x, value) &&
                           (!isfinite(*value) || store_gradient(self, x, gradient)));
}

static bool store_pair(callables *self, const double *x, double *value, double *gradient) {
    self->value_calls++;
    self->gradient_calls++;
    PyObject *pair = call(self, self->value, x);
    if (pair && !((PyTuple_Check(pair) || PyList_Check(pair)) && PySequence_Size(pair) == 2)) {
        raise_error(&(tw_error){TW_ERROR_INPUT, "with jac=True, fun must return (value, gradient)"});
        Py_CLEAR(pair);
    }
    const bool stored =
        pair && store(self, self->value, PySequence_GetItem(pair, 0), value) &&
        (!isfinite(*value) || store(self, self->gradient, PySequence_GetItem(pair, 1), gradient));
    Py_XDECREF(pair);
    return stored;
}

static tw_reply find_value_with_gradient(void *user, const double *x, double *value, double *gradient) {
    callables *self = user;
    return reply(self, enter_python(self->run) && store_pair(self, x, value, gradient));
}

static tw_reply join_answers(const callables *self, PyObject *parts, const double *x, double *cells) {
    bool stored = enter_python(self->run);
    for (Py_ssize_t i = 0; stored && i < PyTuple_Size(parts); i++) {
        PyObject *part = PyTuple_GetItem(parts, i);
        stored = store(self, part, call(self, part, x), cells);
        cells += extent(part, ROWS) * extent(part, COLUMNS);
    }
    return reply(self, stored);
}

static tw_reply find_constraints(void *user, const double *x, double *values) {
    const callables *self = user;
    return join_answers(self, self->constraints, x, values);
}

static tw_reply find_jacobian(void *user, const double *x, double *entries) {
    const callables *self = user;
    return join_answers(self, self->jacobians, x, entries);
}

/* The Hessian's entries, or with a vector its product. */
static tw_reply find_curvature(void *user, const double *x, double weight, const double *multipliers,
                               const double *vector, double *cells) {
    callables *self = user;
    if (!enter_python(self->run)) {
        return reply(self, false);
    }
    self->hessian_calls++;
    PyObject *part = vector ? self->product : self->hessian;
    PyObject *answer = PyObject_CallFunction(PyTuple_GetItem(part, FUNCTION), "NdNN", new_point(self, x),
                                             weight, new_doubles(multipliers, self->problem.constraint_count),
                                             new_doubles(vector, self->problem.size));
    return reply(self, store(self, part, answer, cells));
}

static tw_reply find_hessian(void *user, const double *x, double weight, const double *multipliers,
                             double *entries) {
    return find_curvature(user, x, weight, multipliers, NULL, entries);
}

/* NULL if it is missing or None. */
static PyObject *item(PyObject *description, const char *key) {
    PyObject *found = PyDict_GetItemString(description, key);
    return found == Py_None ? NULL : found;
}

static bool borrow(const callables *self, PyObject *array, int64_t bytes, const void *place) {
    void *cells = NULL;
    const bool borrowed = borrow_cells(array ? array : Py_None, bytes, self->owner, &cells);
    memcpy((void *)place, &cells, sizeof cells);
    return borrowed;
}

/* From a pair of arrays: the rows and the columns. */
static bool borrow_pattern(const callables *self, PyObject *places, tw_pattern *pattern) {
    if (!places) {
        return true;
    }
    pattern->count = PyObject_Size(PyTuple_GetItem(places, 0));
    const int64_t bytes = pattern->count * (int64_t)sizeof(int64_t);
    return borrow(self, PyTuple_GetItem(places, 0), bytes, &pattern->rows) &&
           borrow(self, PyTuple_GetItem(places, 1), bytes, &pattern->columns);
}

static bool borrow_arrays(callables *self, PyObject *description) {
    tw_problem *problem = &self->problem;
    const int64_t unknowns = problem->size * (int64_t)sizeof(double);
    const int64_t limits = problem->constraint_count * (int64_t)sizeof(double);
    return borrow(self, item(description, "point"), unknowns, &self->point) &&
           borrow(self, item(description, "start"), unknowns, &problem->start) &&
           borrow(self, item(description, "lower"), unknowns, &problem->lower) &&
           borrow(self, item(description, "upper"), unknowns, &problem->upper) &&
           borrow(self, item(description, "constraint_lower"), limits, &problem->constraint_lower) &&
           borrow(self, item(description, "constraint_upper"), limits, &problem->constraint_upper) &&
           borrow(self, item(description, "linear"), problem->constraint_count,
                  &problem->linear_constraints) &&
           borrow_pattern(self, item(description, "jacobian_pattern"), &problem->jacobian_pattern) &&
           borrow_pattern(self, item(description, "hessian_pattern"), &problem->hessian_pattern);
}

bool open_callables(callables *self, PyObject *description, library_run *run) {
    *self = (callables){.run = run,
                        .owner = PyList_New(0),
                        .value = item(description, "value"),
                        .gradient = item(description, "gradient"),
                        .constraints = item(description, "constraints"),
                        .jacobians = item(description, "jacobians"),
                        .hessian = item(description, "hessian"),
                        .product = item(description, "product"),
                        .conform = item(description, "conform"),
                        .copy_point = PyObject_GetAttrString(item(description, "point"), "copy")};
    const bool together = self->gradient && PyTuple_GetItem(self->gradient, FUNCTION) == Py_None;
    self->problem = (tw_problem){
        .size = PyObject_Size(item(description, "point")),
        .maximize = item(description, "maximize") == Py_True,
        .user = self,
        .value = together ? NULL : find_value,
        .constraint_count = self->constraints ? PyObject_Size(item(description, "linear")) : 0,
        .constraints = find_constraints,
        .jacobian = self->jacobians ? find_jacobian : NULL,
        .hessian = self->hessian ? find_hessian : NULL,
        .hessian_product = self->product ? find_curvature : NULL,
    };
    if (self->gradient) {
        self->problem.gradient = together ? find_value_with_gradient : find_value_then_gradient;
        self->problem.gradient_alone = together ? NULL : find_gradient;
    }
    return self->owner && self->copy_point && borrow_arrays(self, description);
}

void close_callables(callables *self) {
    Py_XDECREF(self->owner);
    Py_XDECREF(self->copy_point);
}
