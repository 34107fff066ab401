/* The error for a name that tw_kernels_find does not know. */
#ifndef TW_KERNELS_REFUSAL_H
#define TW_KERNELS_REFUSAL_H

#include "base/error.h"
#include "base/text.h"
#include "kernels/kernels.h"

static inline tw_code tw_refuse_kernels(const char *name, tw_error *error) {
    return TW_FAIL(error, TW_ERROR_INPUT, "this processor cannot run the kernels '%s'; its best are '%s'",
                   tw_excerpt_of_name(name ? name : "").text, tw_kernels_find(NULL)->name);
}

#endif
