#ifndef THALWEG_PYTHON_MINIMIZE_H
#define THALWEG_PYTHON_MINIMIZE_H

#include "module.h"

extern PyMethodDef MINIMIZE_FUNCTIONS[];

#endif
