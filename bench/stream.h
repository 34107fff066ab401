/* Numbered streams of random numbers, so that a table does not depend on which thread drew a block. */
#ifndef BENCH_STREAM_H
#define BENCH_STREAM_H

#include <math.h>
#include <stdint.h>

typedef struct stream {
    uint64_t state;
    float spare_normal; /* NaN if there is none */
} stream;

/* SplitMix64 (Steele, Lea and Flood, 2014). */
static inline uint64_t draw_bits(stream *source) {
    uint64_t bits = source->state += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

/* Streams start a multiple of 2^32 draws apart, so they never overlap. */
static inline stream stream_numbered(uint64_t number) {
    return (stream){.state = number << 32, .spare_normal = NAN};
}

/* Strictly between the two ends. */
static inline double draw_uniform(stream *source, double low, double high) {
    return low + (high - low) * ((double)(draw_bits(source) >> 12) + 0.5) * 0x1p-52;
}

/* Box and Muller's transform, which gives two at a time. */
static inline float draw_normal(stream *source) {
    float spare = source->spare_normal;
    if (!isnan(spare)) {
        source->spare_normal = NAN;
        return spare;
    }
    float radius = sqrtf(-2 * logf((float)draw_uniform(source, 0, 1)));
    float angle = (float)draw_uniform(source, -M_PI, M_PI);
    source->spare_normal = radius * sinf(angle);
    return radius * cosf(angle);
}

static inline double draw_logistic(stream *source) {
    double chance = draw_uniform(source, 0, 1);
    return log(chance / (1 - chance));
}

/* The arrivals of a process of rate 1, up to a time. */
static inline double draw_poisson(stream *source, double mean) {
    int64_t count = -1;
    for (; mean >= 0; count++) {
        mean += log(draw_uniform(source, 0, 1));
    }
    return (double)count;
}

#endif
