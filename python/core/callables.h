/* Python's functions as a tw_problem. thalweg/_callables.py prepares them. */
#ifndef THALWEG_PYTHON_CALLABLES_H
#define THALWEG_PYTHON_CALLABLES_H

#include "run.h"

/* A "part" is (function, rows, columns, name): what to call, and the shape of its answer. */
typedef struct callables {
    tw_problem problem;
    library_run *run;
    int64_t value_calls, gradient_calls, hessian_calls;

    PyObject *owner;
    PyObject *value, *gradient;        /* parts. Without a function for the gradient, `value` gives both */
    PyObject *constraints, *jacobians; /* tuples of parts, whose answers are joined */
    PyObject *hessian, *product;       /* parts that also take a weight, the multipliers, and a vector */
    PyObject *conform;                 /* makes an array of any answer, or raises */
    PyObject *copy_point;              /* makes a new array of what `point` holds */
    double *point;
} callables;

/* From the dict that Callables.for_core gives, which must outlast them. Close them even if this fails. */
bool open_callables(callables *self, PyObject *description, library_run *run);
void close_callables(callables *self);

#endif
