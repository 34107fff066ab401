/* The covariance in a model's file: the rows of its lower triangle, as JSON lists. It goes round the JSON
 * library, which would take several times its memory and its time, whether it is needed or not. */
#ifndef TW_PREDICT_TRIANGLE_H
#define TW_PREDICT_TRIANGLE_H

#include "base/text.h"

#include <stdio.h>

/* Writes the member, with its key, in the current locale. `covariance` may be NULL. */
void tw_triangle_write(const double *covariance, int64_t size, FILE *stream);

/* The lists in a model's text; an empty span at its end if there are none. */
tw_span tw_triangle_find(tw_span text);

/* Fills in the whole matrix. False if the lists are not a triangle of that size. */
bool tw_triangle_read(tw_span lists, int64_t size, double *covariance);

#endif
