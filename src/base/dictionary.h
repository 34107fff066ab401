/* Numbering distinct strings of bytes from 0, in the order in which they first come. */
#ifndef TW_BASE_DICTIONARY_H
#define TW_BASE_DICTIONARY_H

#include "base/text.h"

typedef struct tw_dictionary_slot {
    uint32_t hash;
    int32_t index_plus_one; /* 0 in a free slot */
} tw_dictionary_slot;

/* All zeros is an empty dictionary. */
typedef struct tw_dictionary {
    int64_t count;
    char *bytes; /* copies of the keys, one after another, each followed by a zero */
    int64_t byte_count, byte_capacity;
    int64_t *starts; /* of each key in `bytes`, and of the next to come */
    int64_t start_capacity;
    tw_dictionary_slot *slots;
    int64_t slot_count; /* a power of two, at least twice `count` */
} tw_dictionary;

/* The key's number, which is new if the key is. -1 if there is no memory. */
int32_t tw_dictionary_add(tw_dictionary *dictionary, tw_span key);

/* The key's number, or -1. */
int32_t tw_dictionary_find(const tw_dictionary *dictionary, tw_span key);

/* Starts fetching what adding or finding the key will look at. */
void tw_dictionary_prefetch(const tw_dictionary *dictionary, tw_span key);

/* Adding and finding the key whatever its letter case and its Unicode form (NFKC). */
int32_t tw_dictionary_add_folded(tw_dictionary *dictionary, tw_span key);
int32_t tw_dictionary_find_folded(const tw_dictionary *dictionary, tw_span key);

/* Whether the key is ASCII that folding leaves as it is. */
bool tw_is_folded_ascii(tw_span key);

/* Valid until the next key is added. */
static inline tw_span tw_dictionary_key(const tw_dictionary *dictionary, int64_t index) {
    return (tw_span){dictionary->bytes + dictionary->starts[index],
                     dictionary->bytes + dictionary->starts[index + 1] - 1};
}

void tw_dictionary_free(tw_dictionary *dictionary);

#endif
