/* Figures, in capsules that _pictures.Picture renders. */
#ifndef THALWEG_PYTHON_PICTURE_H
#define THALWEG_PYTHON_PICTURE_H

#include "run.h"

#include <thalweg/plot.h>

extern PyMethodDef PICTURE_FUNCTIONS[];

/* Ends the run that made the figure, as end_run does, and takes the figure over. */
PyObject *end_plotting(library_run *run, tw_code code, const tw_error *error, tw_figure *figure);

#endif
