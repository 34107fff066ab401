/* The JSON of a model's file. A tree with an allocation for each value takes longer to build than all the
 * rest of predicting with a wide model. So the values that RapidJSON reads lie in one array, and none is kept
 * to write. */
#ifndef TW_PREDICT_JSON_H
#define TW_PREDICT_JSON_H

#include "base/text.h"
#include "predict/json_library.h"

#include <math.h>

/* A list is followed by its items, and an object by its keys and values in turn. */
typedef struct tw_json {
    tw_json_kind kind;
    int32_t count; /* of those */
    union {
        const char *text;
        double number;
        int64_t extent; /* of those, with all that lies within them */
    };
} tw_json;

typedef struct tw_json_fault {
    const char *why; /* NULL for a lack of memory */
    int64_t offset;
} tw_json_fault;

/* The outermost value, to be freed; or NULL. `text` has a zero after it, is changed, and must outlive that.
 */
tw_json *tw_json_parse(char *text, int64_t length, tw_json_fault *fault);

/* The member, or NULL unless it is there exactly once. These all take NULL for a value that is absent. */
const tw_json *tw_json_get(const tw_json *object, const char *key);

static inline bool tw_json_is(const tw_json *value, tw_json_kind kind) {
    return value && value->kind == kind;
}

static inline bool tw_json_is_flag(const tw_json *value) {
    return tw_json_is(value, TW_JSON_TRUE) || tw_json_is(value, TW_JSON_FALSE);
}

static inline bool tw_json_has_members(const tw_json *object, int count) {
    return tw_json_is(object, TW_JSON_OBJECT) && object->count == 2 * count;
}

static inline double tw_json_number(const tw_json *value) {
    return tw_json_is(value, TW_JSON_NUMBER) ? value->number : NAN;
}

static inline const char *tw_json_text(const tw_json *value) {
    return tw_json_is(value, TW_JSON_TEXT) ? value->text : NULL;
}

static inline int64_t tw_json_items(const tw_json *list) {
    return tw_json_is(list, TW_JSON_LIST) ? list->count : 0;
}

static inline const tw_json *tw_json_first(const tw_json *list) {
    return list ? list + 1 : NULL;
}

/* The item after one that is there. */
static inline const tw_json *tw_json_next(const tw_json *item) {
    return item + 1 + (item->kind >= TW_JSON_LIST ? item->extent : 0);
}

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
