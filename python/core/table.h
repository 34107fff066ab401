/* Tables, in capsules that keep alive the arrays which the columns point into. */
#ifndef THALWEG_PYTHON_TABLE_H
#define THALWEG_PYTHON_TABLE_H

#include "module.h"

extern PyMethodDef TABLE_FUNCTIONS[];

/* For a table that is freed by another, and gets no more columns. */
PyObject *new_borrowed_table(tw_table *table);

/* A converter for PyArg_ParseTuple, from a capsule to a tw_table pointer. */
int to_table(PyObject *capsule, void *table);

#endif
