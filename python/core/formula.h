/* A tw_formula, held by a capsule. */
#ifndef THALWEG_PYTHON_FORMULA_H
#define THALWEG_PYTHON_FORMULA_H

#include "module.h"

extern PyMethodDef FORMULA_FUNCTIONS[];

/* A converter for PyArg_ParseTuple's "O&". */
int borrow_formula(PyObject *capsule, const tw_formula **formula);

#endif
