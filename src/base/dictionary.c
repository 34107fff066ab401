#include "base/dictionary.h"

#include "base/growth.h"
#include "base/memory.h"

#include <utf8proc.h>

enum {
    CACHED_KEYS = 1 << 14,   /* so few stay in the cache by themselves */
    LONGEST_FOLDED = 1 << 10 /* sorting a run of accents takes quadratic time */
};

static uint64_t mix(uint64_t state) {
    state *= 0x9E3779B97F4A7C15U;
    return state ^ state >> 32;
}

static uint32_t hash_of(tw_span key) {
    uint64_t state = (uint64_t)tw_span_length(key);
    uint64_t word = 0;
    for (; tw_span_length(key) >= 8; key.begin += 8) {
        memcpy(&word, key.begin, 8);
        state = mix(state ^ word);
    }
    for (word = 0; key.begin < key.end; key.begin++) {
        word = word << 8 | (unsigned char)*key.begin;
    }
    return (uint32_t)mix(mix(state ^ word << 3));
}

/* The slot that holds the key, or the free one where it belongs. */
static tw_dictionary_slot *slot_for(const tw_dictionary *dictionary, tw_span key, uint32_t hash) {
    const int64_t mask = dictionary->slot_count - 1;
    for (int64_t at = hash & mask;; at = (at + 1) & mask) {
        tw_dictionary_slot *slot = &dictionary->slots[at];
        if (!slot->index_plus_one ||
            (slot->hash == hash &&
             tw_span_equal(key, tw_dictionary_key(dictionary, slot->index_plus_one - 1)))) {
            return slot;
        }
    }
}

static bool add_slots(tw_dictionary *dictionary) {
    const int64_t count = tw_max(16, 2 * dictionary->slot_count);
    tw_dictionary_slot *slots = count <= INT32_MAX ? tw_allocate_zeros(count, sizeof *slots) : NULL;
    if (!slots) {
        return false;
    }
    for (int64_t i = 0; i < dictionary->slot_count; i++) {
        if (dictionary->slots[i].index_plus_one) {
            int64_t at = dictionary->slots[i].hash & (count - 1);
            while (slots[at].index_plus_one) {
                at = (at + 1) & (count - 1);
            }
            slots[at] = dictionary->slots[i];
        }
    }
    free(dictionary->slots);
    dictionary->slots = slots;
    dictionary->slot_count = count;
    return true;
}

static bool append_key(tw_dictionary *dictionary, tw_span key) {
    const int64_t start = dictionary->byte_count;
    const int64_t next = start + tw_span_length(key) + 1;
    char *bytes = tw_grow(dictionary->bytes, &dictionary->byte_capacity, next, 1);
    if (!bytes) {
        return false;
    }
    dictionary->bytes = bytes;
    int64_t *starts =
        tw_grow(dictionary->starts, &dictionary->start_capacity, dictionary->count + 2, sizeof *starts);
    if (!starts) {
        return false;
    }
    dictionary->starts = starts;
    memcpy(bytes + start, key.begin, (size_t)tw_span_length(key));
    bytes[next - 1] = '\0';
    starts[dictionary->count] = start;
    starts[++dictionary->count] = next;
    dictionary->byte_count = next;
    return true;
}

int32_t tw_dictionary_add(tw_dictionary *dictionary, tw_span key) {
    if (2 * dictionary->count >= dictionary->slot_count && !add_slots(dictionary)) {
        return -1;
    }
    const uint32_t hash = hash_of(key);
    tw_dictionary_slot *slot = slot_for(dictionary, key, hash);
    if (!slot->index_plus_one && append_key(dictionary, key)) {
        *slot = (tw_dictionary_slot){hash, (int32_t)dictionary->count};
    }
    return slot->index_plus_one - 1;
}

int32_t tw_dictionary_find(const tw_dictionary *dictionary, tw_span key) {
    return dictionary->count ? slot_for(dictionary, key, hash_of(key))->index_plus_one - 1 : -1;
}

void tw_dictionary_prefetch(const tw_dictionary *dictionary, tw_span key) {
    if (dictionary->count > CACHED_KEYS) {
        __builtin_prefetch(&dictionary->slots[hash_of(key) & (dictionary->slot_count - 1)]);
    }
}

bool tw_is_folded_ascii(tw_span key) {
    while (key.begin < key.end && *key.begin >= ' ' && *key.begin <= '~' && !tw_is_upper(*key.begin)) {
        key.begin++;
    }
    return key.begin == key.end;
}

/* Points `key` at its folded form, and returns that to be freed. A key that is too long or no UTF-8 stays. */
static void *fold(tw_span *key) {
    utf8proc_uint8_t *folded = NULL;
    if (tw_span_length(*key) <= LONGEST_FOLDED && !tw_is_folded_ascii(*key)) {
        const utf8proc_ssize_t length =
            utf8proc_map((const utf8proc_uint8_t *)key->begin, tw_span_length(*key), &folded,
                         UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE);
        if (length >= 0) {
            *key = (tw_span){(const char *)folded, (const char *)folded + length};
        }
    }
    return folded;
}

int32_t tw_dictionary_add_folded(tw_dictionary *dictionary, tw_span key) {
    void *folded = fold(&key);
    const int32_t index = tw_dictionary_add(dictionary, key);
    free(folded);
    return index;
}

int32_t tw_dictionary_find_folded(const tw_dictionary *dictionary, tw_span key) {
    void *folded = fold(&key);
    const int32_t index = tw_dictionary_find(dictionary, key);
    free(folded);
    return index;
}

void tw_dictionary_free(tw_dictionary *dictionary) {
    free(dictionary->bytes);
    free(dictionary->starts);
    free(dictionary->slots);
    *dictionary = (tw_dictionary){0};
}
