/* Fitting (fit.c), reading the result (fit_result.c), and its predictor (predict.c). */
#ifndef THALWEG_PYTHON_FIT_H
#define THALWEG_PYTHON_FIT_H

#include "module.h"

extern PyMethodDef FIT_FUNCTIONS[], FIT_RESULT_FUNCTIONS[], PREDICT_FUNCTIONS[];

/* A capsule with an empty result, which it frees in the end. */
PyObject *new_fit_result(void);

/* The result in such a capsule. */
tw_fit_result *fit_result_of(PyObject *capsule);

#endif
