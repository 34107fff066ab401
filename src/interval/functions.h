/* What the files of this folder share. */
#ifndef TW_INTERVAL_FUNCTIONS_H
#define TW_INTERVAL_FUNCTIONS_H

#include "interval/interval.h"

/* The exact value of a function of the C library that returned this. A 0 is taken as exact. */
tw_interval tw_around(double value);

/* Whether a is one whole number, small enough for tw_interval_whole_power. */
static inline bool tw_is_whole(tw_interval a) {
    return a.low == a.high && fabs(a.low) < 0x1p53 && a.low == (double)(int64_t)a.low;
}

tw_interval tw_interval_sine(tw_op op, tw_interval a);

/* TW_LGAMMA, TW_DIGAMMA or TW_TRIGAMMA. */
tw_interval tw_interval_gamma(tw_op op, tw_interval a);
bool tw_holds_gamma_pole(tw_interval a);

#endif
