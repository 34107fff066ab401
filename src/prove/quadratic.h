/* The quadratic terms of a sum, multiplied out and tested as a matrix. */
#ifndef TW_PROVE_QUADRATIC_H
#define TW_PROVE_QUADRATIC_H

#include "prove/shape.h"

/* For a node whose arguments have their shapes. Returns TW_CONVEX or TW_CONCAVE for the sum of its quadratic
 * terms on every turn, or both, or neither. If the form is definite, `strict` gets its unknowns. */
int tw_quadratic_curvature(tw_shaper *shaper, tw_node_id id, uint64_t *strict);

/* Whether a node of degree 2 is a sum of squares of linear functions, so that its root is a norm. */
bool tw_is_sum_of_squares(tw_shaper *shaper, tw_node_id id);

#endif
