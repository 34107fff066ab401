/* Softmax. Theta has a block of terms for each class but the first, whose logit is 0.
 *
 * A row with the probabilities p adds (diag(p) - p p') (x) z z' to the Hessian. The first factor is the
 * variance of a value for each class, drawn by p. That is at least c times its variance when drawn by the
 * null model's probabilities s, for c the least of the ratios p[k] / s[k]. So the Hessian is at least the
 * shared form
 *
 *     (diag(s) - s s') (x) G,  with G the sum of c z z',
 *
 * and equals it at the null model. G is a summary like that of any other model, and is a single class's size.
 * A gap that is measured by the shared form is a bound from above. */
#ifndef TW_ROWS_SOFTMAX_H
#define TW_ROWS_SOFTMAX_H

#include "rows/cursor.h"

/* Fills in the cursor's logits. `constant` says that no column of numbers has a coefficient. */
void tw_softmax_predict(const tw_cursor *cursor, tw_vectors coefficients, bool constant);

/* From those, fills in its slopes and chances, and c as its curvature. Returns the block's loss. */
double tw_softmax_differentiate(const tw_cursor *cursor);

/* Adds the rows, times each class's slopes, to that class's sums. */
void tw_softmax_accumulate(const tw_cursor *cursor, tw_vectors sums);

/* With many scattered terms, each entry of a row would miss the cache once for every class. So the
 * coefficients and the sums are woven instead: a term's lie together, class by class. */
bool tw_softmax_should_weave(const tw_rows *rows);
void tw_softmax_weave(const tw_rows *rows, tw_vectors coefficients);
void tw_softmax_unweave(const tw_rows *rows, const double *woven, double *sums);
void tw_softmax_predict_woven(const tw_cursor *cursor);
void tw_softmax_accumulate_woven(const tw_cursor *cursor, double *sums);

/* Copies the cursor's logits or chances to their place among those of all the rows, class by class. */
void tw_softmax_export(const tw_cursor *cursor, const double *cells, double *to);

/* A prior's precisions, over this, may be added to a summary of one class's size.
 *
 * For G it is the greatest s of the classes under the prior. No eigenvalue of diag(s) - s s' is greater, nor
 * its ratio to I - 1 1' / K, which is what a symmetric prior on K classes makes of their differences. That
 * matrix is also the sum over the pairs of (e[k] - e[l]) (e[k] - e[l])' / K, so for a pair it is K. */
double tw_softmax_prior_share(const tw_rows *rows, const tw_request *request);

/* Multiplies by the inverse of (diag(s) - s s') (x) I. */
void tw_softmax_unmix(const tw_rows *rows, double *vector);

#endif
