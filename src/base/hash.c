#include "base/hash.h"

#include "base/random.h"

#include <string.h>

enum {
    LANES = 8, /* so that the multiplications do not wait for each other */
    ROUND_BYTES = LANES * sizeof(uint64_t)
};

/* Each step is one to one in the lane and in the word, so a single changed word always shows. */
static inline void absorb(uint64_t *lanes, const char *bytes) {
    for (int k = 0; k < LANES; k++) {
        uint64_t word = 0;
        memcpy(&word, bytes + k * sizeof word, sizeof word);
        word = (lanes[k] ^ word) * 0x9E3779B97F4A7C15U;
        lanes[k] = word ^ word >> 29;
    }
}

uint64_t tw_hash(uint64_t before, const void *bytes, int64_t size) {
    uint64_t lanes[LANES] = {0};
    const char *at = bytes;
    int64_t left = size;
    for (; left >= ROUND_BYTES; left -= ROUND_BYTES, at += ROUND_BYTES) {
        absorb(lanes, at);
    }
    if (left > 0) {
        char rest[ROUND_BYTES] = {0};
        absorb(lanes, memcpy(rest, at, (size_t)left));
    }
    uint64_t hash = tw_random_bits(before, (uint64_t)size);
    for (int k = 0; k < LANES; k++) {
        hash = tw_random_bits(hash, lanes[k]);
    }
    return hash;
}

uint64_t tw_hash_numbers(uint64_t before, const double *numbers, int64_t count) {
    return tw_hash(before, numbers, numbers ? count * (int64_t)sizeof *numbers : 0);
}

uint64_t tw_hash_text(uint64_t before, const char *text) {
    return tw_hash(before, text, text ? (int64_t)strlen(text) + 1 : 0);
}

uint64_t tw_hash_list(uint64_t before, const char *const *texts) {
    uint64_t hash = tw_random_bits(before, texts != NULL);
    for (; texts && *texts; texts++) {
        hash = tw_hash_text(hash, *texts);
    }
    return hash;
}
