/* A fit reads its target, weights and the like several times on their own. Where they lie inside the rows of
 * a table on disk, each time would be a whole pass, so one pass copies them out. */
#include "base/error.h"
#include "base/integers.h"
#include "terms/maker.h"

#include <stdlib.h>
#include <string.h>

typedef struct copy {
    tw_column *column;
    char *cells;
} copy;

static void copy_rows(const copy *own, int64_t first, int64_t count) {
    const size_t size = tw_type_size(own->column->type);
    const char *from = tw_column_from(own->column, first).cells;
    tw_pager_touch(own->column->pager, from);
    for (int64_t i = 0; i < count; i++) {
        memcpy(own->cells + (size_t)(first + i) * size, from + (size_t)(i * own->column->stride) * size,
               size);
    }
}

static tw_code gather(const tw_maker *maker, copy *copies) {
    const tw_table *source = maker->terms->source;
    int64_t count = 0, step = INT64_MAX;
    for (int64_t j = 0; j < source->column_count; j++) {
        if (maker->roles[j] & TW_IS_TAKEN && source->columns[j].stride > 1) {
            TW_TRY(tw_maker_need_view(maker));
            tw_table *view = maker->terms->view;
            copy *own = &copies[count++];
            *own = (copy){&view->columns[j],
                          tw_table_allocate(view, view->rows, tw_type_size(view->columns[j].type))};
            TW_TRY(own->cells ? TW_OK : tw_out_of_memory(maker->error));
            step = tw_min(step, tw_column_rows_in_granule(own->column));
        }
    }
    for (int64_t first = 0; count > 0 && first < source->rows; first += step) {
        for (const copy *own = copies; own < copies + count; own++) {
            copy_rows(own, first, tw_min(step, source->rows - first));
        }
    }
    for (const copy *own = copies; own < copies + count; own++) {
        own->column->cells = own->cells;
        own->column->stride = 1;
    }
    return TW_OK;
}

tw_code tw_maker_gather(const tw_maker *maker) {
    const tw_table *source = maker->terms->source;
    if (!tw_pager_overflows(source->pager)) {
        return TW_OK;
    }
    copy *copies = calloc((size_t)source->column_count, sizeof *copies);
    const tw_code code = copies ? gather(maker, copies) : tw_out_of_memory(maker->error);
    free(copies);
    return code;
}
