#include "base/workspace.h"

#include "base/growth.h"
#include "base/memory.h"

/* The address sanitizer guards only arrays that are allocated apart. */
#ifdef __SANITIZE_ADDRESS__
static const size_t BLOCK_BYTES = 0;
#else
static const size_t BLOCK_BYTES = 1 << 15;
#endif

static tw_workspace_slot find_room(tw_workspace *workspace, int64_t count, size_t size) {
    const size_t left = BLOCK_BYTES - workspace->block_used;
    if ((size_t)count >= left / 4 / size) {
        return (tw_workspace_slot){tw_pager_allocate(workspace->pager, count, size), (size_t)count * size,
                                   true};
    }
    workspace->block = workspace->block ? workspace->block : tw_allocate((int64_t)BLOCK_BYTES, 1);
    const size_t bytes = (size_t)tw_round_up(count * (int64_t)size, 64);
    char *memory = workspace->block ? workspace->block + workspace->block_used : NULL;
    workspace->block_used += bytes;
    return (tw_workspace_slot){memory, bytes, false};
}

static void release(const tw_workspace *workspace, tw_workspace_slot slot) {
    if (slot.own) {
        tw_pager_free(workspace->pager, slot.memory);
    }
}

static tw_workspace_slot *next_slot(tw_workspace *workspace) {
    if (workspace->taken == workspace->slot_count) {
        tw_workspace_slot *slots = tw_grow(workspace->slots, &workspace->slot_capacity,
                                           tw_max(workspace->slot_count + 1, 64), sizeof *slots);
        if (!slots) {
            return NULL;
        }
        workspace->slots = slots;
        slots[workspace->slot_count++] = (tw_workspace_slot){0};
    }
    return &workspace->slots[workspace->taken++];
}

void *tw_take_items(tw_workspace *workspace, int64_t count, size_t size) {
    tw_workspace_slot *slot = next_slot(workspace);
    if (slot && (!slot->memory || (size_t)count > slot->bytes / size)) {
        release(workspace, *slot);
        *slot = find_room(workspace, count, size);
    }
    workspace->failed |= !slot || !slot->memory;
    return slot ? slot->memory : NULL;
}

void tw_workspace_free(tw_workspace *workspace) {
    for (int64_t k = 0; k < workspace->slot_count; k++) {
        release(workspace, workspace->slots[k]);
    }
    free(workspace->slots);
    free(workspace->block);
    *workspace = (tw_workspace){0};
}
