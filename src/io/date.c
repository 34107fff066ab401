/* Dates and times: 2024-01-31T09:30:00Z  31/01/2024  1/31/24 9:30 AM  31 Jan 2024  January 31st, 2024. */
#include "io/value.h"

#include <math.h>

enum {
    SHORTEST_DATE = 6,
    LONGEST_DATE = 64,
    SECONDS_IN_DAY = 86400,
    DAYS_BEFORE_1970 = 719468, /* from 1 March of the year 0 */
};

static const char *const months[] = {"january",  "february", "march",  "april",     "may",
                                     "june",     "july",     "august", "september", "october",
                                     "november", "december", NULL};
static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                       "friday", "saturday", "sunday",    NULL};

/* A number as written, or a month's name, which has no digits. */
typedef struct field {
    int value;
    int digits;
} field;

static bool take_number(tw_span *text, field *number) {
    *number = (field){0};
    for (; text->begin < text->end && tw_is_digit(*text->begin) && number->digits < 9; text->begin++) {
        number->value = number->value * 10 + (*text->begin - '0');
        number->digits++;
    }
    return number->digits > 0;
}

static tw_span leading_letters(tw_span text) {
    tw_span word = {text.begin, text.begin};
    while (word.end < text.end && tw_is_letter(*word.end)) {
        word.end++;
    }
    return word;
}

/* Takes one of the names, or its first three letters or more, and returns its number from 1; or 0. */
static int take_name(tw_span *text, const char *const *names) {
    const tw_span word = leading_letters(*text);
    const int64_t length = tw_span_length(word);
    for (int i = 0; length >= 3 && names[i]; i++) {
        int64_t same = 0;
        while (same < length && tw_lower(word.begin[same]) == names[i][same]) {
            same++;
        }
        if (same == length) {
            text->begin = word.end;
            return i + 1;
        }
    }
    return 0;
}

/* Takes the next word, after at most one space, if it is one of `words`. */
static bool take_word(tw_span *text, const char *const *words) {
    tw_span rest = *text;
    tw_span_take(&rest, " ");
    const tw_span word = leading_letters(rest);
    const bool found = word.begin < word.end && tw_span_among(word, words);
    text->begin = found ? word.end : text->begin;
    return found;
}

static bool take_field(tw_span *text, field *part) {
    static const char *const ordinals[] = {"st", "nd", "rd", "th", NULL};
    if (take_number(text, part)) {
        take_word(text, ordinals);
        return true;
    }
    part->value = take_name(text, months);
    return part->value > 0;
}

/* Takes what stands between two fields, and returns its first character; 0 if nothing does. */
static char take_joint(tw_span *text) {
    if (text->begin == text->end || !*text->begin || !strchr("-/., ", *text->begin)) {
        return '\0';
    }
    const char joint = *text->begin++;
    tw_span_take(text, " ");
    return joint;
}

/* NaN if there is no such day. Counting years from March puts the leap day last. */
static double day_number(field year_field, int month, int day) {
    static const int lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    int year = year_field.value;
    if (year_field.digits == 2) {
        year += year < 69 ? 2000 : 1900; /* as POSIX has it */
    } else if (year_field.digits != 4 || year == 0) {
        return NAN;
    }
    const bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    if (month < 1 || month > 12 || day < 1 || day > lengths[month - 1] + (month == 2 && leap)) {
        return NAN;
    }
    year -= month <= 2;
    const int day_of_year = (153 * ((month + 9) % 12) + 2) / 5 + day - 1;
    const int days = 365 * year + year / 4 - year / 100 + year / 400 + day_of_year;
    return days - DAYS_BEFORE_1970;
}

/* Three numbers, with `joint` between them. */
static bool order_numbers(const field *parts, char joint, double *days) {
    if (joint != '-' && joint != '/' && joint != '.') {
        return false;
    }
    if (parts[0].digits == 4) {
        days[0] = days[1] = day_number(parts[0], parts[1].value, parts[2].value);
        return true;
    }
    /* 24-01-31 may well have its year first, and 1.2.10 is a version. */
    if (parts[2].digits == 2 && (joint == '-' || (joint == '.' && parts[0].digits + parts[1].digits < 4))) {
        return false;
    }
    days[TW_BY_DAY_FIRST] = day_number(parts[2], parts[1].value, parts[0].value);
    days[TW_BY_MONTH_FIRST] = day_number(parts[2], parts[0].value, parts[1].value);
    if (joint == '.' && !isnan(days[TW_BY_DAY_FIRST])) { /* no country writes month.day.year */
        days[TW_BY_MONTH_FIRST] = days[TW_BY_DAY_FIRST];
    }
    return true;
}

static bool take_day(tw_span *text, double *days) {
    if (take_name(text, weekdays)) {
        take_joint(text);
    }
    field parts[3];
    char joints[2];
    for (int i = 0; i < 3; i++) {
        if (!take_field(text, &parts[i])) {
            return false;
        }
        if (i < 2) {
            joints[i] = take_joint(text);
        }
    }
    if (parts[0].digits && parts[1].digits) {
        return parts[2].digits && joints[0] == joints[1] && order_numbers(parts, joints[0], days);
    }
    const int named = parts[0].digits ? 1 : 0;
    const bool year_first = parts[0].digits == 4;
    days[0] = days[1] =
        day_number(parts[year_first ? 0 : 2], parts[named].value, parts[year_first ? 2 : 1 - named].value);
    return parts[1 - named].digits && parts[2].digits;
}

static bool take_sixtieths(tw_span *text, int *value) {
    field number;
    const bool found = take_number(text, &number) && number.digits == 2 && number.value <= 60;
    *value = number.value;
    return found;
}

static double take_fraction(tw_span *text) {
    static const double tens[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};
    field digits;
    if (!(tw_span_take(text, ".") || tw_span_take(text, ",")) || !take_number(text, &digits)) {
        return 0;
    }
    return digits.value / tens[digits.digits];
}

static bool take_clock(tw_span *text, double *seconds) {
    static const char *const morning[] = {"am", NULL};
    static const char *const afternoon[] = {"pm", NULL};
    field hour;
    int minute = 0;
    int second = 0;
    if (!take_number(text, &hour) || hour.value > 24 || !tw_span_take(text, ":") ||
        !take_sixtieths(text, &minute) || (tw_span_take(text, ":") && !take_sixtieths(text, &second))) {
        return false;
    }
    const double fraction = take_fraction(text);
    tw_span_take(text, "\u202F");
    if (take_word(text, morning)) {
        hour.value %= 12;
    } else if (take_word(text, afternoon)) {
        hour.value = hour.value % 12 + 12;
    }
    *seconds = hour.value * 3600 + minute * 60 + second + fraction;
    return true;
}

/* Takes the zone, if there is one, and moves `seconds` to UTC. */
static bool take_zone(tw_span *text, double *seconds) {
    static const char *const universal[] = {"z", "utc", "gmt", NULL};
    take_word(text, universal);
    tw_span_take(text, " ");
    const bool behind = tw_span_take(text, "-");
    if (!behind && !tw_span_take(text, "+")) {
        return true;
    }
    field offset;
    if (!take_number(text, &offset) || offset.digits > 4) {
        return false;
    }
    const int hours = offset.digits > 2 ? offset.value / 100 : offset.value;
    int minutes = offset.digits > 2 ? offset.value % 100 : 0;
    if (tw_span_take(text, ":") && !take_sixtieths(text, &minutes)) {
        return false;
    }
    *seconds += (behind ? 60 : -60) * (hours * 60 + minutes);
    return hours <= 24;
}

bool tw_date_parse(tw_span text, tw_value *value) {
    double days[2];
    if (tw_span_length(text) < SHORTEST_DATE || tw_span_length(text) > LONGEST_DATE ||
        !take_day(&text, days)) {
        return false;
    }
    double seconds = 0;
    if (text.begin < text.end &&
        !((tw_span_take(&text, "T") || take_joint(&text)) && take_clock(&text, &seconds) &&
          take_zone(&text, &seconds) && text.begin == text.end)) {
        return false;
    }
    const double fraction = seconds / SECONDS_IN_DAY;
    *value = (tw_value){
        .kind = TW_KIND_DATE, .by = {days[0] + fraction, days[1] + fraction}, .unit = {text.end, text.end}};
    return !isnan(days[0]) || !isnan(days[1]);
}
