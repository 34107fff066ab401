/* Looking at eight characters at once. Callers rely on the TW_PADDING after a file's content. */
#ifndef TW_IO_WORDS_H
#define TW_IO_WORDS_H

#include <stdint.h>
#include <string.h>

/* The first character is the lowest byte. */
static inline uint64_t tw_load_word(const char *at) {
    uint64_t word = 0;
    memcpy(&word, at, sizeof word);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    word = __builtin_bswap64(word);
#endif
    return word;
}

static inline uint64_t tw_repeat_byte(unsigned char byte) {
    return 0x0101010101010101U * byte;
}

/* The position of the first byte whose top bit is set; 8 if there is none. */
static inline unsigned tw_first_flagged(uint64_t word) {
    word &= tw_repeat_byte(0x80);
    return word ? (unsigned)__builtin_ctzll(word) / 8 : 8;
}

/* Flags the first byte that is less than `limit`, which is at most 128. Later flags mean nothing. */
static inline uint64_t tw_flag_below(uint64_t word, unsigned char limit) {
    return (word - tw_repeat_byte(limit)) & ~word;
}

/* The same for the first byte that equals `byte`. */
static inline uint64_t tw_flag_equal(uint64_t word, char byte) {
    return tw_flag_below(word ^ tw_repeat_byte((unsigned char)byte), 1);
}

#endif
