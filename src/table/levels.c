#include "table/levels.h"

#include "base/memory.h"

#include <stdlib.h>

enum {
    FEW_TEXTS = 64,    /* below this, counting 256 kinds of byte costs more than comparing */
    DEEPEST_BYTE = 64, /* bounds the recursion */
};

typedef struct entry {
    uint64_t window; /* the eight bytes of the text that are being sorted on, the first one highest */
    const char *text;
    int32_t index;
} entry;

static int compare_entries(const void *a, const void *b) {
    const entry *left = a;
    const entry *right = b;
    if (left->window != right->window) {
        return left->window < right->window ? -1 : 1;
    }
    return strcmp(left->text, right->text);
}

static void load_windows(entry *entries, int64_t count, int depth) {
    for (int64_t i = 0; i < count; i++) {
        const char *at = entries[i].text + depth;
        uint64_t window = 0;
        for (int k = 0; k < 8; k++) {
            window = window << 8 | (unsigned char)*at;
            at += *at != '\0';
        }
        entries[i].window = window;
    }
}

/* Radix sort of texts that agree in their first `depth` bytes. A column of identifiers has millions of
 * levels, and comparing them in pairs would take longer than reading the file. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void sort_entries(entry *entries, entry *spare, int64_t count, int depth) {
    if (depth % 8 == 0) {
        load_windows(entries, count, depth);
    }
    if (count < FEW_TEXTS || depth == DEEPEST_BYTE) {
        qsort(entries, (size_t)count, sizeof *entries, compare_entries);
        return;
    }
    const int shift = 56 - 8 * (depth % 8);
    int32_t ends[257] = {0};
    for (int64_t i = 0; i < count; i++) {
        ends[(entries[i].window >> shift & 0xFF) + 1]++;
    }
    for (int byte = 1; byte < 256; byte++) {
        ends[byte] += ends[byte - 1];
    }
    for (int64_t i = 0; i < count; i++) {
        spare[ends[entries[i].window >> shift & 0xFF]++] = entries[i];
    }
    memcpy(entries, spare, (size_t)count * sizeof *entries);
    for (int byte = 1; byte < 256; byte++) { /* a text whose byte is 0 has ended */
        if (ends[byte] - ends[byte - 1] > 1) {
            sort_entries(entries + ends[byte - 1], spare, ends[byte] - ends[byte - 1], depth + 1);
        }
    }
}

/* Fills in `levels`, which has room for a pointer to each text and then their bytes, and the rank of
 * each text. Returns the number of levels. */
static int64_t rank_texts(const tw_dictionary *texts, const int32_t *same_as, entry *entries, char **levels,
                          int32_t *ranks) {
    char *bytes = (char *)(levels + texts->count);
    if (texts->count > 0) {
        memcpy(bytes, texts->bytes, (size_t)texts->byte_count);
    }
    int64_t count = 0;
    for (int32_t i = 0; i < texts->count; i++) {
        if (!same_as || same_as[i] == i) {
            entries[count++] = (entry){.text = bytes + texts->starts[i], .index = i};
        }
    }
    sort_entries(entries, entries + count, count, 0);
    for (int32_t rank = 0; rank < count; rank++) {
        levels[rank] = bytes + (entries[rank].text - bytes);
        ranks[entries[rank].index] = rank;
    }
    for (int64_t i = 0; same_as && i < texts->count; i++) {
        ranks[i] = ranks[same_as[i]];
    }
    return count;
}

bool tw_levels_assign(const tw_dictionary *texts, const int32_t *same_as, int32_t *codes, int64_t rows,
                      tw_column *column) {
    char **levels = (char **)tw_allocate(texts->count * (int64_t)sizeof *levels + texts->byte_count, 1);
    entry *entries = tw_allocate(2 * texts->count, sizeof *entries);
    int32_t *ranks = tw_allocate(texts->count, sizeof *ranks);
    const bool allocated = levels && entries && ranks;
    if (allocated) {
        column->level_count = rank_texts(texts, same_as, entries, levels, ranks);
        column->levels = levels;
        column->cells = codes;
        column->type = TW_INT32;
        column->stride = 1;
        column->has_missing = false;
        for (int64_t row = 0; row < rows; row++) {
            if (codes[row] == TW_MISSING_LEVEL) {
                column->has_missing = true;
            } else {
                codes[row] = ranks[codes[row]];
            }
        }
    } else {
        free((void *)levels);
    }
    free(entries);
    free(ranks);
    return allocated;
}
