/* Which of its kernels OpenBLAS chose when it was loaded. */
#include "linalg/blas.h"

#include "base/text.h"

#include <cblas.h>

int tw_blas_vector_bytes(void) {
    const tw_span core = tw_span_of(openblas_get_corename());
    if (tw_span_among(core, (const char *const[]){"skylakex", "cooperlake", "sapphirerapids", NULL})) {
        return 64;
    }
    return tw_span_among(core, (const char *const[]){"haswell", "zen", NULL}) ? 32 : 16;
}
