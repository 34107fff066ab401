/* Fitting (fit.c), reading the result (fit_result.c), and its predictor (predict.c). */
#ifndef THALWEG_PYTHON_FIT_H
#define THALWEG_PYTHON_FIT_H

#include "fields.h"

#include <thalweg/plot.h>

extern const field FIT_OPTIONS[]; /* of a tw_fit_options */
extern PyMethodDef FIT_FUNCTIONS[], FIT_RESULT_FUNCTIONS[], PREDICT_FUNCTIONS[];

typedef struct fit_outcome {
    tw_fit_result result;
    tw_history *history; /* for its picture; or NULL */
} fit_outcome;

/* A capsule with an empty outcome, which it frees in the end. */
PyObject *new_fit_result(void);

/* What such a capsule holds. */
fit_outcome *fit_outcome_of(PyObject *capsule);
tw_fit_result *fit_result_of(PyObject *capsule);

#endif
