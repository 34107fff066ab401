/* The covariance in a model's file: the rows of its lower triangle, as JSON lists. */
#ifndef TW_PREDICT_TRIANGLE_H
#define TW_PREDICT_TRIANGLE_H

#include "predict/json.h"

/* `covariance` may be NULL. */
void tw_triangle_write(const double *covariance, int64_t size, tw_json_writer *to);

/* Fills in the whole matrix. False if the lists are not a triangle of that size. */
bool tw_triangle_read(tw_span lists, int64_t size, double *covariance);

#endif
