#include "table/cells.h"

#define LOAD_AS(stored)                                                                                      \
    if (!picks && stride == 1) {                                                                             \
        for (int64_t i = 0; i < count; i++) {                                                                \
            out[i] = (double)((const stored *)cells)[i];                                                     \
        }                                                                                                    \
        break;                                                                                               \
    }                                                                                                        \
    for (int64_t i = 0; i < count; i++) {                                                                    \
        out[i] = (double)((const stored *)cells)[(picks ? picks[i] : i) * stride];                           \
    }                                                                                                        \
    break

void tw_cells_load(const void *cells, tw_type type, int64_t stride, const int64_t *picks, int64_t count,
                   double *out) {
    switch (type) {
    case TW_FLOAT64:
        LOAD_AS(double);
    case TW_FLOAT32:
        LOAD_AS(float);
    case TW_INT8:
        LOAD_AS(int8_t);
    case TW_INT16:
        LOAD_AS(int16_t);
    case TW_INT32:
        LOAD_AS(int32_t);
    case TW_INT64:
        LOAD_AS(int64_t);
    case TW_UINT8:
        LOAD_AS(uint8_t);
    case TW_UINT16:
        LOAD_AS(uint16_t);
    case TW_UINT32:
        LOAD_AS(uint32_t);
    case TW_UINT64:
        LOAD_AS(uint64_t);
    }
}
