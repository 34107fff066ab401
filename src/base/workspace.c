#include "base/workspace.h"

#include "base/growth.h"
#include "base/memory.h"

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
        free(slot->memory);
        slot->memory = tw_allocate(count, size);
        slot->bytes = (size_t)count * size;
    }
    workspace->failed |= !slot || !slot->memory;
    return slot ? slot->memory : NULL;
}

void tw_workspace_free(tw_workspace *workspace) {
    for (int64_t k = 0; k < workspace->slot_count; k++) {
        free(workspace->slots[k].memory);
    }
    free(workspace->slots);
    *workspace = (tw_workspace){0};
}
