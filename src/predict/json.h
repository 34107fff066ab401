/* The JSON of a model's file. A library's tree of a wide model takes ten times as long to build as all the
 * rest of predicting, so values are read where they lie in the text, and written as they come. */
#ifndef TW_PREDICT_JSON_H
#define TW_PREDICT_JSON_H

#include "base/text.h"

#include <stdio.h>

/* A value whose form has been checked. All zeros is one that is absent. */
typedef struct tw_json {
    tw_span text;
    int64_t count; /* of a list's items; else 0 */
} tw_json;

/* A member that is looked for. A list of them ends with {0}. */
typedef struct tw_json_member {
    const char *key;
    tw_json *value;  /* which is absent at first */
    bool is_trusted; /* a list that holds no text is passed over unchecked, for its reader to check */
} tw_json_member;

/* Finds the members of a text that is one object, and ignores its others. If it is none, or has one of them
 * twice, this returns false, and `text` begins at the fault. */
bool tw_json_open(tw_span *text, const tw_json_member *members);

/* The items of a list that are still to come. */
static inline tw_span tw_json_items(tw_json list) {
    return (tw_span){list.text.begin + (list.count > 0), list.text.end};
}

tw_json tw_json_next(tw_span *items);

/* False unless the next is an object that has no members but these. */
bool tw_json_next_object(tw_span *items, const tw_json_member *members);

/* Whether the value starts with this character: [ for a list, " for a text, n for null, t for true. */
static inline bool tw_json_is(tw_json value, char first) {
    return value.text.begin && *value.text.begin == first;
}

static inline bool tw_json_is_flag(tw_json value) {
    return tw_json_is(value, 't') || tw_json_is(value, 'f');
}

/* NaN if it is no number. */
double tw_json_number(tw_json value);

/* NULL if it is no text. It is copied to `room`, which moves on by less than the value's length. */
const char *tw_json_text(tw_json value, char **room);

/* Takes any spaces, and then the character if it is there. */
bool tw_json_take(tw_span *text, char wanted);

/* Writing (json_writer.c). The caller locks the stream, and asks it for errors in the end. */
typedef struct tw_json_writer {
    FILE *stream;
    bool has_bad_text; /* one that is not UTF-8 */
} tw_json_writer;

/* Each writes `before` as it is, and then the value. NULL and a number that is not finite become null. */
void tw_json_put(tw_json_writer *to, const char *before);
void tw_json_put_text(tw_json_writer *to, const char *before, const char *text);
void tw_json_put_number(tw_json_writer *to, const char *before, double number);
void tw_json_put_flag(tw_json_writer *to, const char *before, bool flag);
void tw_json_put_numbers(tw_json_writer *to, const char *before, const double *numbers, int64_t count);

/* For a list that has an item on each line: what comes before an item, and after `count` of them. */
void tw_json_put_line(tw_json_writer *to, int64_t index);
void tw_json_end_lines(tw_json_writer *to, int64_t count);

bool tw_is_utf8(tw_span text);

#endif
