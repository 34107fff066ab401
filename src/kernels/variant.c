#include "kernels/variant.h"

#define QUOTE_NOW(word) #word
#define QUOTE(word) QUOTE_NOW(word)

const tw_kernels TW_VARIANT(tw_kernels) = {
    .name = QUOTE(TW_ISA),
    .predict = TW_VARIANT(tw_predict),
    .accumulate = TW_VARIANT(tw_accumulate),
    .accumulate_squares = TW_VARIANT(tw_accumulate_squares),
    .predict_precisely = TW_VARIANT(tw_predict_precisely),
    .accumulate_precisely = TW_VARIANT(tw_accumulate_precisely),
    .add_to_panel = TW_VARIANT(tw_add_to_panel),
    .gram = TW_VARIANT(tw_gram),
    .loss = TW_VARIANT(tw_loss),
    .softmax = TW_VARIANT(tw_softmax),
    .multiply_many = TW_VARIANT(tw_multiply_many),
    .add_to_front = TW_VARIANT(tw_add_to_front),
    .choose_pivots = TW_VARIANT(tw_choose_pivots),
    .update_front = TW_VARIANT(tw_update_front),
    .substitute_forward = TW_VARIANT(tw_substitute_forward),
    .substitute_backward = TW_VARIANT(tw_substitute_backward),
};
