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

/* The number whose digits the bytes are. Neighbours are joined into pairs, fours and the eight. */
static inline uint64_t tw_join_eight_digits(uint64_t word) {
    word = (word * (10 << 8 | 1) >> 8) & 0x00FF00FF00FF00FFU;
    word = (word * (100 << 16 | 1) >> 16) & 0x0000FFFF0000FFFFU;
    return word * ((uint64_t)10000 << 32 | 1) >> 32;
}

#endif
