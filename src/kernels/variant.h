/* The kernels of the instruction set that is being built, each under a name of its own. */
#ifndef TW_KERNELS_VARIANT_H
#define TW_KERNELS_VARIANT_H

#include "kernels/kernels.h"

#define TW_JOIN_NOW(name, isa) name##_##isa
#define TW_JOIN(name, isa) TW_JOIN_NOW(name, isa)
#define TW_VARIANT(name) TW_JOIN(name, TW_ISA)

void TW_VARIANT(tw_predict)(const tw_block *block, const double *centre, const double *coefficients,
                            double *eta);
void TW_VARIANT(tw_accumulate)(const tw_block *block, const double *centre, const double *factors,
                               double *sums);
void TW_VARIANT(tw_accumulate_squares)(const tw_block *block, const double *centre, const double *factors,
                                       double *sums);
void TW_VARIANT(tw_predict_precisely)(const tw_precise_column *column, double coefficient, double *high,
                                      double *low);
void TW_VARIANT(tw_accumulate_precisely)(const tw_precise_column *column, const double *high,
                                         const double *low, tw_twofold *total);
void TW_VARIANT(tw_add_to_panel)(const tw_block *block, const tw_standard *standard, const double *factors,
                                 const tw_panel *panel);
void TW_VARIANT(tw_gram)(const tw_strips *strips, double *gram, int64_t gram_stride);
double TW_VARIANT(tw_loss)(tw_loss loss, const tw_loss_rows *rows);
double TW_VARIANT(tw_softmax)(const tw_softmax_rows *rows);
void TW_VARIANT(tw_multiply_many)(const tw_block *block, bool transposed, tw_vectors in, tw_vectors out);
void TW_VARIANT(tw_add_to_front)(const tw_front *front, const double *cells, int64_t stride, int64_t count,
                                 const int32_t *places);
bool TW_VARIANT(tw_choose_pivots)(tw_front *front);
void TW_VARIANT(tw_update_front)(const tw_front *shared, int64_t first, int64_t end);
void TW_VARIANT(tw_substitute_forward)(tw_trapezoid lower, double *x);
void TW_VARIANT(tw_substitute_backward)(tw_trapezoid lower, double *x);

#endif
