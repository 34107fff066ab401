/* Interval arithmetic that reaches infinity. An envelope bounds a function of s for all s >= 1 at once, by a
 * short sum of powers of s with intervals for coefficients. Orders are multiples of 1/1024, and add exactly.
 */
#ifndef TW_PROVE_ENVELOPE_H
#define TW_PROVE_ENVELOPE_H

#include "interval/interval.h"

enum {
    TW_MOST_TERMS = 7
};

typedef struct tw_envelope_term {
    tw_interval scale;
    double order;
} tw_envelope_term;

typedef struct tw_envelope {
    int count;
    int trend; /* 1 or -1 if it tends to plus or minus infinity, if only like log(s); else 0 */
    tw_envelope_term terms[TW_MOST_TERMS + 1]; /* the highest order first; the last is spare */
} tw_envelope;

/* The bound scale * s^order. With an infinite scale there is no bound. */
typedef struct tw_monomial {
    double scale, order;
} tw_monomial;

/* low <= f <= high */
typedef struct tw_band {
    tw_monomial low, high;
} tw_band;

static inline tw_monomial tw_negated(tw_monomial bound) {
    return (tw_monomial){-bound.scale, bound.order};
}

static inline tw_band tw_band_negated(tw_band band) {
    return (tw_band){tw_negated(band.high), tw_negated(band.low)};
}

/* envelope += scale * s^order */
void tw_add_term(tw_envelope *envelope, tw_interval scale, double order);

/* sum += factor * other */
void tw_add_envelope(tw_envelope *sum, tw_interval factor, const tw_envelope *other);

tw_envelope tw_envelope_product(const tw_envelope *a, const tw_envelope *b);
tw_envelope tw_envelope_of(tw_band band);

/* The strongest single terms that bound it. `range` is known to hold its values. */
tw_band tw_band_of(const tw_envelope *envelope, tw_interval range);

/* Holds f / s^order. */
tw_interval tw_scaled_range(const tw_envelope *envelope, double order);

tw_band tw_band_abs(tw_band a);
tw_band tw_band_max(tw_band a, tw_band b);
tw_band tw_band_power(tw_band a, double power);
tw_band tw_band_exp(tw_band a);
tw_envelope tw_envelope_log(tw_band a);

#endif
