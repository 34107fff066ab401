/* The rules of stochastic descent in float32. */
typedef float cell;

#include "kernels/update_rule.h"

void TW_VARIANT(tw_update32)(const tw_parameters *parameters, const tw_step *step,
                             const tw_stretch *stretch) {
    update_stretch(parameters, step, stretch);
}
