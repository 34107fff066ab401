#include "base/spool.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/scratch.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LEAST_WRITE = 1 << 21
};

static void free_memory(tw_spool *spool) {
    tw_pager_count_heap(spool->pager, spool->has_file ? 0 : -spool->held);
    free(spool->memory);
    spool->memory = NULL;
    spool->held = spool->capacity = 0;
}

static tw_code flush(tw_spool *spool, tw_error *error) {
    const int64_t held = spool->held;
    spool->held = 0;
    return tw_scratch_write(spool->file, spool->memory, held, error);
}

static tw_code move_to_file(tw_spool *spool, tw_error *error) {
    TW_TRY(tw_scratch_open(&spool->file, error));
    const tw_code code = tw_scratch_write(spool->file, spool->memory, spool->held, error);
    free_memory(spool);
    spool->has_file = true;
    return code;
}

/* Growth is modest, since `ulimit -d` counts room that is not used, and moving large arrays copies nothing.
 */
static bool make_room(tw_spool *spool, int64_t size) {
    const int64_t needed = spool->held + size + TW_PADDING;
    if (needed > spool->capacity) {
        char *memory = realloc(spool->memory, (size_t)(needed + needed / 4));
        if (!memory) {
            return false;
        }
        spool->memory = memory;
        spool->capacity = needed + needed / 4;
    }
    return true;
}

tw_code tw_spool_extend(tw_spool *spool, int64_t size, char **room, tw_error *error) {
    if (spool->has_file && spool->held >= LEAST_WRITE) {
        TW_TRY(flush(spool, error));
    } else if (!spool->has_file && !tw_pager_count_heap(spool->pager, size)) {
        TW_TRY(move_to_file(spool, error));
    }
    if (!make_room(spool, size)) {
        tw_pager_count_heap(spool->pager, spool->has_file ? 0 : -size);
        return tw_out_of_memory(error);
    }
    *room = spool->memory + spool->held;
    spool->held += size;
    spool->size += size;
    return TW_OK;
}

tw_code tw_spool_add(tw_spool *spool, const void *bytes, int64_t size, tw_error *error) {
    for (int64_t done = 0; done < size; done += TW_GRANULE) {
        const int64_t step = tw_min(TW_GRANULE, size - done);
        char *room = NULL;
        TW_TRY(tw_spool_extend(spool, step, &room, error));
        tw_pager_touch(spool->pager, (const char *)bytes + done);
        memcpy(room, (const char *)bytes + done, (size_t)step);
    }
    return TW_OK;
}

tw_code tw_spool_finish(tw_spool *spool, void **memory, tw_error *error) {
    TW_TRY(spool->has_file ? flush(spool, error) : TW_OK);
    TW_TRY(make_room(spool, 0) ? TW_OK : tw_out_of_memory(error));
    const tw_spool done = *spool;
    *spool = (tw_spool){.pager = done.pager};
    if (done.has_file) {
        free(done.memory);
        return tw_pager_map(done.pager, done.file, &(struct stat){.st_size = done.size}, NULL, memory, error);
    }
    memset(done.memory + done.size, 0, TW_PADDING);
    *memory = tw_pager_adopt(done.pager, done.memory, done.size) ? done.memory : NULL;
    return *memory ? TW_OK : tw_out_of_memory(error);
}

void tw_spool_clear(tw_spool *spool) {
    free_memory(spool);
    if (spool->has_file) {
        close(spool->file);
    }
    *spool = (tw_spool){.pager = spool->pager};
}
