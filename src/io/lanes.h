/* Looking at sixteen characters at once. Callers rely on the TW_PADDING after a file's content. */
#ifndef TW_IO_LANES_H
#define TW_IO_LANES_H

#include "io/words.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    TW_LANES = 16,
    TW_WINDOW = 64 /* the characters that one word has flags for */
};

typedef unsigned char tw_lanes __attribute__((vector_size(TW_LANES)));

static inline tw_lanes tw_load_lanes(const void *at) {
    tw_lanes bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

/* All ones in the first `count` lanes, of up to 16. */
static inline tw_lanes tw_first_lanes(unsigned count) {
    static const uint64_t edge[4] = {UINT64_MAX, UINT64_MAX, 0, 0};
    return tw_load_lanes((const char *)edge + TW_LANES - count);
}

/* tw_lane_flags has a bit for each lane of a comparison. tw_join_digits is the number whose digits they are.
 */
#ifdef __SSE2__
static inline unsigned tw_lane_flags(tw_lanes truths) {
    return (unsigned)_mm_movemask_epi8((__m128i)truths);
}

static inline uint64_t tw_join_digits(tw_lanes digits) {
    const __m128i pairs = _mm_srli_epi16(_mm_mullo_epi16((__m128i)digits, _mm_set1_epi16(10 << 8 | 1)), 8);
    const __m128i fours = _mm_madd_epi16(pairs, _mm_set1_epi32(1 << 16 | 100));
    const __m128i eights = _mm_madd_epi16(_mm_packs_epi32(fours, fours), _mm_set1_epi32(1 << 16 | 10000));
    const uint64_t halves = (uint64_t)_mm_cvtsi128_si64(eights);
    return (halves & UINT32_MAX) * 100000000 + (halves >> 32);
}
#else
static inline uint64_t tw_half_of(tw_lanes lanes, int half) {
    return tw_load_word((const char *)&lanes + 8 * half);
}

static inline unsigned tw_lane_flags(tw_lanes truths) {
    const uint64_t bits = 0x8040201008040201U, sum = tw_repeat_byte(1);
    return (unsigned)((tw_half_of(truths, 0) & bits) * sum >> 56 |
                      (tw_half_of(truths, 1) & bits) * sum >> 56 << 8);
}

static inline uint64_t tw_join_digits(tw_lanes digits) {
    return tw_join_eight_digits(tw_half_of(digits, 0)) * 100000000 +
           tw_join_eight_digits(tw_half_of(digits, 1));
}
#endif

/* TW_LANES if no flag is set. */
static inline unsigned tw_first_lane(unsigned flags) {
    return (unsigned)__builtin_ctz(flags | 1U << TW_LANES);
}

/* A break is a separator, or a control character such as a tab or a line end. */
static inline unsigned tw_break_flags(const char *at, char separator) {
    const tw_lanes bytes = tw_load_lanes(at);
    return tw_lane_flags((tw_lanes)((bytes == (unsigned char)separator) | (bytes <= '\r')));
}

/* The breaks that lie ahead. Where a cell ends is thus known before it has been
 * parsed, so the processor works on several cells at once. All zeros knows of none. */
typedef struct tw_breaks {
    const char *window;
    uint64_t flags;
} tw_breaks;

/* Takes the first break from `at` on, which must follow the last that was taken. NULL if it is far away. */
static inline const char *tw_breaks_take(tw_breaks *breaks, const char *at, char separator) {
    if (!breaks->flags) {
        breaks->window = at;
        for (int k = 0; k < TW_WINDOW; k += TW_LANES) {
            breaks->flags |= (uint64_t)tw_break_flags(at + k, separator) << k;
        }
        if (!breaks->flags) {
            return NULL;
        }
    }
    const char *first = breaks->window + __builtin_ctzll(breaks->flags);
    breaks->flags &= breaks->flags - 1;
    return first;
}

#endif
