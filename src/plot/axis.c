#include "plot/axis.h"

#include "base/sentence.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const double PADDING = 0.04;      /* around the layers, as a share of their range */
static const double NEEDS_OFFSET = 2e-5; /* a range's length, relative to its numbers */
static const double DAY = 86400;         /* seconds */
static const double MONTH = 30.436875;   /* days, on average */

static void append_power(tw_numeral *numeral, long exponent) {
    static const char *const raised[] = {"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
    char digits[24];
    snprintf(digits, sizeof digits, "%ld", exponent);
    tw_append(numeral->text, sizeof numeral->text, "10");
    for (const char *digit = digits; *digit; digit++) {
        tw_append(numeral->text, sizeof numeral->text, "%s", *digit == '-' ? "⁻" : raised[*digit - '0']);
    }
}

/* It has a power of ten if that is shorter, or else `always`. */
static tw_numeral spell(double value, int digits, bool always) {
    tw_numeral numeral = {""};
    tw_append(numeral.text, sizeof numeral.text, "%s", value < 0 ? "−" : "");
    if (!isfinite(value)) {
        tw_append(numeral.text, sizeof numeral.text, "%s", isnan(value) ? "undefined" : "∞");
        return numeral;
    }
    char mantissa[32];
    snprintf(mantissa, sizeof mantissa, "%.*e", digits - 1, fabs(value));
    char *end = strchr(mantissa, 'e');
    const long exponent = strtol(end + 1, NULL, 10);
    while (end - mantissa > 2 && end[-1] == '0') {
        end--;
    }
    const int decimals = end - mantissa > 2 ? (int)(end - mantissa) - 2 : 0;
    mantissa[decimals > 0 ? decimals + 2 : 1] = '\0';

    if (value == 0 || (!always && exponent >= -4 && (exponent < 6 || exponent - decimals < 3))) {
        tw_append(numeral.text, sizeof numeral.text, "%.*f", (int)fmax(decimals - exponent, 0), fabs(value));
        return numeral;
    }
    if (strcmp(mantissa, "1") != 0) {
        tw_append(numeral.text, sizeof numeral.text, "%s×", mantissa);
    }
    append_power(&numeral, exponent);
    return numeral;
}

tw_numeral tw_numeral_of(double value, int digits) {
    return spell(value, digits, false);
}

double tw_round_step(double least) {
    const double power = pow(10, floor(log10(least)));
    const double leading = least / power * (1 - 1e-9);
    if (leading <= 2) {
        return leading <= 1 ? power : 2 * power;
    }
    return leading <= 5 ? 5 * power : 10 * power;
}

double tw_roundest(tw_range range) {
    const double middle = tw_range_at(range, 0.5);
    if (range.low <= 0 && range.high >= 0) {
        return 0;
    }
    double unit = pow(10, fmin(ceil(log10(fabs(middle))), DBL_MAX_10_EXP));
    for (int halves = 0; halves < 2 * DBL_DIG; halves++) {
        const double rounded = round(middle / unit) * unit;
        if (rounded >= range.low && rounded <= range.high) {
            return rounded;
        }
        unit /= halves % 2 == 0 ? 2 : 5;
    }
    return middle;
}

double tw_offset_for(tw_range range) {
    const double length = range.high - range.low;
    return length < NEEDS_OFFSET * fabs(range.low) ? tw_roundest((tw_range){range.low - length, range.high})
                                                   : 0;
}

tw_numeral tw_less_offset(double offset) {
    tw_numeral ending = {""};
    if (offset != 0) {
        tw_append(ending.text, sizeof ending.text, " %s %s", offset > 0 ? "−" : "+",
                  tw_numeral_of(fabs(offset), 15).text);
    }
    return ending;
}

static double stretched(tw_axis_kind kind, double value) {
    if (kind == TW_AXIS_LOG) {
        return value > 0 ? log10(value) : NAN;
    }
    return kind == TW_AXIS_LOG_COUNT ? log10(1 + value) : value;
}

static double unstretched(tw_axis_kind kind, double value) {
    if (kind == TW_AXIS_LOG) {
        return pow(10, fmin(fmax(value, DBL_MIN_10_EXP), DBL_MAX_10_EXP));
    }
    return kind == TW_AXIS_LOG_COUNT ? pow(10, value) - 1 : value;
}

double tw_axis_share(const tw_axis *axis, double value) {
    const tw_range range = {stretched(axis->kind, axis->range.low), stretched(axis->kind, axis->range.high)};
    const double share = tw_range_share(range, stretched(axis->kind, value));
    return axis->kind == TW_AXIS_NAMES ? 1 - share : share;
}

tw_axis tw_axis_settled(const tw_plot_panel *panel, bool vertical) {
    tw_axis axis = vertical ? panel->y : panel->x;
    if (axis.kind == TW_AXIS_NAMES) {
        axis.range = (tw_range){-0.6, (double)axis.name_count - 0.4};
    }
    if (axis.range.low < axis.range.high) {
        return axis;
    }
    tw_range range = TW_EMPTY_RANGE;
    for (const tw_plot_layer *layer = panel->first; layer; layer = layer->next) {
        for (int64_t i = 0; !layer->style.loose && i < layer->count; i++) {
            tw_range_hold(&range, stretched(axis.kind, vertical ? layer->points[i].y : layer->points[i].x));
        }
    }
    if (axis.kind != TW_AXIS_LINEAR && range.high - range.low < 1e-9) {
        range.high = range.low + 1;
    }
    range = tw_range_padded(range, PADDING);
    axis.range = (tw_range){unstretched(axis.kind, range.low), unstretched(axis.kind, range.high)};
    return axis;
}

static void add_tick(const tw_axis *axis, tw_ticks *ticks, double value, tw_numeral label) {
    const double share = tw_axis_share(axis, value);
    if (ticks->count < TW_MOST_TICKS && share >= -1e-9 && share <= 1 + 1e-9) {
        ticks->values[ticks->count] = value;
        ticks->labels[ticks->count++] = label;
    }
}

static void choose_even_ticks(const tw_axis *axis, int wanted, tw_ticks *ticks) {
    const tw_range range = axis->range;
    double step = tw_round_step(range.high / wanted - range.low / wanted);
    step = axis->kind == TW_AXIS_WHOLE || axis->kind == TW_AXIS_LOG_COUNT ? fmax(step, 1) : step;
    ticks->offset = tw_offset_for(range);
    const double first = floor((range.low - ticks->offset) / step);
    const double largest = fmax(fabs(range.low - ticks->offset), fabs(range.high - ticks->offset));
    const bool with_powers =
        (largest >= 1e6 && step >= 1e4) || (largest < 1e-3 && step < 1e-4); /* all, or none */
    for (int k = 0; k <= wanted + 1; k++) {
        const double value = (first + k) * step;
        add_tick(axis, ticks, ticks->offset + value, spell(value, 12, with_powers));
    }
}

static void choose_log_ticks(const tw_axis *axis, int wanted, tw_ticks *ticks) {
    const bool counts = axis->kind == TW_AXIS_LOG_COUNT;
    const double low = counts ? 0 : log10(axis->range.low);
    const double high = log10(axis->range.high);
    if (high - low < 1) {
        choose_even_ticks(axis, wanted, ticks);
        return;
    }
    if (counts) {
        add_tick(axis, ticks, 0, tw_numeral_of(0, 1));
    }
    const bool subdivided = 3 * (high - low) <= wanted;
    const bool plain = subdivided || counts || (low > -4 && high < 5);
    const long stride = lround(fmax(tw_round_step((high - low) / wanted), 1));
    for (long exponent = stride * lround(floor(low / (double)stride)); (double)exponent <= high;
         exponent += stride) {
        const double power = pow(10, (double)exponent);
        tw_numeral label = {""};
        append_power(&label, exponent);
        if (!counts || subdivided || exponent > 0) { /* a count's 1 would crowd its 0 */
            add_tick(axis, ticks, power, plain || exponent == 0 ? tw_numeral_of(power, 1) : label);
        }
        if (subdivided) {
            add_tick(axis, ticks, 2 * power, tw_numeral_of(2 * power, 1));
            add_tick(axis, ticks, 5 * power, tw_numeral_of(5 * power, 1));
        }
    }
}

static void add_date_tick(const tw_axis *axis, tw_ticks *ticks, time_t moment, const char *format) {
    struct tm date;
    tw_numeral label = {""};
    if (gmtime_r(&moment, &date) && strftime(label.text, sizeof label.text, format, &date) > 0) {
        add_tick(axis, ticks, (double)moment / DAY, label);
    }
}

/* The first of the rising steps that is not below `least`, or 0 as they end. */
static double step_among(const double *steps, double least) {
    while (*steps > 0 && *steps < least) {
        steps++;
    }
    return *steps;
}

static void choose_month_ticks(const tw_axis *axis, int wanted, tw_ticks *ticks) {
    const double least = (axis->range.high - axis->range.low) / wanted / MONTH;
    const double step =
        least <= 12 ? step_among((const double[]){1, 2, 3, 6, 12}, least) : 12 * tw_round_step(least / 12);
    const double first = floor((1970 * 12 + axis->range.low / MONTH) / step);
    for (int k = 0; k <= wanted + 1; k++) {
        struct tm date = {.tm_year = -1900, .tm_mon = (int)((first + k) * step), .tm_mday = 1};
        add_date_tick(axis, ticks, timegm(&date), step < 12 ? "%Y-%m" : "%Y");
    }
}

/* At round times, or at the starts of days, months or years. */
static void choose_date_ticks(const tw_axis *axis, int wanted, tw_ticks *ticks) {
    static const double seconds[] = {1,     2,     5,      15,     30,     60,      120,
                                     300,   900,   1800,   3600,   7200,   10800,   21600,
                                     43200, 86400, 172800, 345600, 604800, 1209600, 0};
    const double step = step_among(seconds, (axis->range.high - axis->range.low) / wanted * DAY);
    if (step == 0) {
        choose_month_ticks(axis, wanted, ticks);
        return;
    }
    const char *time_of_day = step < 60 ? "%H:%M:%S" : "%m-%d %H:%M";
    const double first = floor(axis->range.low * DAY / step);
    for (int k = 0; k <= wanted + 1; k++) {
        add_date_tick(axis, ticks, (time_t)((first + k) * step), step < DAY ? time_of_day : "%Y-%m-%d");
    }
}

/* Shorter than a few seconds, or beyond the year 9999, it is an axis of numbers. */
static bool suits_calendar(tw_range days) {
    return (days.high - days.low) * DAY > 4 && fmax(-days.low, days.high) < 8030 * 12 * MONTH;
}

void tw_choose_ticks(const tw_axis *axis, int wanted, tw_ticks *ticks) {
    ticks->count = 0;
    ticks->offset = 0;
    if (axis->kind == TW_AXIS_NAMES) {
        for (int64_t i = 0; i < axis->name_count; i++) {
            add_tick(axis, ticks, (double)i, (tw_numeral){""});
        }
    } else if (axis->kind == TW_AXIS_LOG || axis->kind == TW_AXIS_LOG_COUNT) {
        choose_log_ticks(axis, wanted, ticks);
    } else if (axis->kind == TW_AXIS_DATES && suits_calendar(axis->range)) {
        choose_date_ticks(axis, wanted, ticks);
    } else {
        choose_even_ticks(axis, wanted, ticks);
    }
}
