/* thalweg._core, which carries values between Python and the library. _core.pyi describes its functions.
 * Include this first, as Python asks. A helper that returns NULL or false has raised an exception. */
#ifndef THALWEG_PYTHON_MODULE_H
#define THALWEG_PYTHON_MODULE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <thalweg/thalweg.h>

/* Raises the exception that stands for the library's error, and returns NULL. */
PyObject *raise_error(const tw_error *error);

#endif
