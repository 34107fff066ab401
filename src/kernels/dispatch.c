#include "kernels/kernels.h"
#include "kernels/operators.h"

#include <string.h>

extern const tw_kernels tw_kernels_baseline, tw_kernels_avx2, tw_kernels_avx512;
extern const tw_operator_kernels tw_operator_kernels_baseline, tw_operator_kernels_avx2,
    tw_operator_kernels_avx512;

const tw_kernels *tw_kernels_find(const char *name) {
    const tw_kernels *usable[3] = {&tw_kernels_baseline};
    int count = 1;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        usable[count++] = &tw_kernels_avx2;
        if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
            __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw")) {
            usable[count++] = &tw_kernels_avx512;
        }
    }
#endif
    for (int i = count - 1; i >= 0; i--) {
        if (!name || strcmp(name, usable[i]->name) == 0) {
            return usable[i];
        }
    }
    return NULL;
}

const tw_operator_kernels *tw_operator_kernels_find(const char *name) {
    const tw_kernels *found = tw_kernels_find(name);
#ifdef __x86_64__
    if (found == &tw_kernels_avx512) {
        return &tw_operator_kernels_avx512;
    }
    if (found == &tw_kernels_avx2) {
        return &tw_operator_kernels_avx2;
    }
#endif
    return found ? &tw_operator_kernels_baseline : NULL;
}
