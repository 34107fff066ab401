/* The library's structs as dicts: options from one, and results into one. */
#ifndef THALWEG_PYTHON_FIELDS_H
#define THALWEG_PYTHON_FIELDS_H

#include "module.h"

typedef enum field_kind {
    FIELD_FLAG,   /* bool */
    FIELD_INT,    /* int, or an enum by its number */
    FIELD_COUNT,  /* int64_t */
    FIELD_BITS,   /* uint64_t */
    FIELD_NUMBER, /* double */
    FIELD_TEXT,   /* a pointer to text; NULL is None */
    FIELD_TEXTS,  /* options only: texts that end with NULL, from a sequence of str */
    FIELD_CELLS,  /* options only: a pointer to those of an array, whose type and length the Python side sees
                     to */
    FIELD_CHARS,  /* results only: an array of char */
    FIELD_STATUS, /* results only: a tw_status, by its name */
} field_kind;

/* A list of fields ends with {0}. */
typedef struct field {
    const char *name;
    field_kind kind;
    size_t offset;
} field;

/* Sets the fields that the dict names, except to None. A key that is no field is a TypeError. The texts last
 * as long as the returned object. */
PyObject *read_fields(PyObject *dict, const field *fields, void *target);

PyObject *new_record(const field *fields, const void *source);

/* A list of the records of `count` structs of `size` bytes. */
PyObject *new_records(const field *fields, const void *sources, size_t size, int64_t count);

/* The same as a dict of columns: a bytearray of doubles for a field of numbers, and a list for any other. */
PyObject *new_columns(const field *fields, const void *sources, size_t size, int64_t count);

/* None for NULL. Bytes that are not UTF-8, as in a message that was cut short, are replaced. */
PyObject *new_text(const char *text);
PyObject *new_texts(const char *const *texts, int64_t count);

/* A sequence of str as texts that end with NULL, and last as long as the list `owner`. */
const char *const *read_texts(PyObject *sequence, PyObject *owner);

/* These take over the reference to `value`. If that or the container is NULL, or they fail, the container is
 * released and becomes NULL, so a run of them needs no check but the last. */
void append_new(PyObject **list, PyObject *value);
void put_new(PyObject **dict, const char *key, PyObject *value);

#endif
