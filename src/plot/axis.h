/* An axis's range and ticks, and numbers as a reader wants them. */
#ifndef TW_PLOT_AXIS_H
#define TW_PLOT_AXIS_H

#include "plot/figure.h"

typedef struct tw_numeral {
    char text[64];
} tw_numeral;

/* To at most this many significant digits: −0.25, 3×10⁻⁷, 10⁸. */
tw_numeral tw_numeral_of(double value, int digits);

/* A number in the range with as few digits as any, and of those the nearest to its middle. */
double tw_roundest(tw_range range);

/* The least of 1, 2 and 5 times a power of ten that is not below `least`. */
double tw_round_step(double least);

/* A round number to take off those of a range if they differ only in late digits, or else 0. */
double tw_offset_for(tw_range range);

/* What a title then ends in: " − 10⁶", or nothing. */
tw_numeral tw_less_offset(double offset);

/* The axis of a panel, with its range found if it was left open. */
tw_axis tw_axis_settled(const tw_plot_panel *panel, bool vertical);

/* How far along the axis a value lies, from 0 to 1. Not finite if it has no place. */
double tw_axis_share(const tw_axis *axis, double value);

enum {
    TW_MOST_TICKS = 64
};

typedef struct tw_ticks {
    int count;
    double values[TW_MOST_TICKS];
    tw_numeral labels[TW_MOST_TICKS];
    double offset; /* the labels give each value less this */
} tw_ticks;

/* About `wanted` ticks or fewer, at round numbers. */
void tw_choose_ticks(const tw_axis *axis, int wanted, tw_ticks *ticks);

#endif
