/* Arrays, through the buffer protocol, so that the module does not depend on NumPy's version. */
#ifndef THALWEG_PYTHON_ARRAYS_H
#define THALWEG_PYTHON_ARRAYS_H

#include "module.h"

/* Describes an array, as PyObject_GetBuffer does with these flags. The description and the cells stay valid
 * for as long as the list `owner` lasts. */
bool borrow_array(PyObject *array, int flags, PyObject *owner, Py_buffer *buffer);

/* Points `cells` at those of a contiguous array of exactly `bytes` bytes, or at NULL for None. They stay in
 * place for as long as the list `owner` lasts. The Python side sees to their type. */
bool borrow_cells(PyObject *array, int64_t bytes, PyObject *owner, void **cells);

/* A copy as a bytearray, for numpy.frombuffer. None for NULL. */
PyObject *new_doubles(const double *values, int64_t count);

#endif
