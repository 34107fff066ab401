#include "kernels/kernels.h"

#include <string.h>

extern const tw_kernels tw_kernels_baseline, tw_kernels_avx2, tw_kernels_avx512;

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
