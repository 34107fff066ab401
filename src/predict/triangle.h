/* The covariance in a model's file: the rows of its lower triangle, as JSON lists. It is most of a wide
 * model's file and is often not wanted, so it is kept from the parser. */
#ifndef TW_PREDICT_TRIANGLE_H
#define TW_PREDICT_TRIANGLE_H

#include "predict/json.h"

/* `covariance` may be NULL. */
void tw_triangle_write(const double *covariance, int64_t size, tw_json_writer *to);

/* The lists in a model's text; an empty span at its end if there are none. */
tw_span tw_triangle_find(tw_span text);

/* Fills in the whole matrix. False if the lists are not a triangle of that size. */
bool tw_triangle_read(tw_span lists, int64_t size, double *covariance);

#endif
