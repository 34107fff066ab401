#include "predict/json.h"

#include "base/growth.h"
#include "base/rounding.h"

#include <utf8proc.h>

enum {
    DEEPEST = 32
};

typedef struct collector {
    tw_json *values;
    int64_t count, capacity;
    int64_t open[DEEPEST]; /* the lists and objects that have not ended */
    int depth;
    const char *fault;
    bool lacks_memory;
} collector;

bool tw_is_utf8(tw_span text) {
    for (int64_t length = 1; text.begin < text.end && length > 0; text.begin += tw_max(length, 0)) {
        int32_t code = 0;
        length = *text.begin & 0x80
                     ? utf8proc_iterate((const uint8_t *)text.begin, tw_span_length(text), &code)
                     : 1;
    }
    return text.begin == text.end;
}

/* Returns the fault, or NULL. */
static const char *fill_in(collector *all, tw_json *value, const char *text, size_t length) {
    if (value->kind == TW_JSON_TEXT) {
        value->text = text;
        return strlen(text) == length && tw_is_utf8((tw_span){text, text + length}) ? NULL
                                                                                    : "A text is not UTF-8.";
    }
    if (value->kind == TW_JSON_NUMBER) {
        tw_round_decimal(text, text + length, '.', &value->number);
        return isfinite(value->number) ? NULL : "A number is too large.";
    }
    if (value->kind >= TW_JSON_LIST && all->depth == DEEPEST) {
        return "It is nested too deeply.";
    }
    if (value->kind >= TW_JSON_LIST) {
        all->open[all->depth++] = all->count;
    }
    return NULL;
}

static bool collect(void *context, tw_json_kind kind, const char *text, size_t length) {
    collector *all = context;
    if (kind == TW_JSON_END) {
        const int64_t start = all->open[--all->depth];
        all->values[start].extent = all->count - start - 1;
        return true;
    }
    tw_json *values =
        all->count < INT32_MAX ? tw_grow(all->values, &all->capacity, all->count + 1, sizeof *values) : NULL;
    if (!values) {
        all->lacks_memory = true;
        return false;
    }
    all->values = values;
    if (all->depth > 0) {
        values[all->open[all->depth - 1]].count++;
    }
    values[all->count] = (tw_json){.kind = kind};
    all->fault = fill_in(all, &values[all->count], text, length);
    all->count++;
    return !all->fault;
}

tw_json *tw_json_parse(char *text, int64_t length, tw_json_fault *fault) {
    collector all = {0};
    size_t offset = 0;
    const char *why = tw_json_scan(text, collect, &all, &offset);
    why = why || (int64_t)offset == length ? why : "It has a zero byte.";
    if (!why) {
        return all.values;
    }
    *fault = (tw_json_fault){all.lacks_memory ? NULL : why, (int64_t)offset};
    fault->why = all.fault ? all.fault : fault->why;
    free(all.values);
    return NULL;
}

const tw_json *tw_json_get(const tw_json *object, const char *key) {
    const tw_json *found = NULL;
    int times = 0;
    const int64_t members = tw_json_is(object, TW_JSON_OBJECT) ? object->count / 2 : 0;
    const tw_json *name = members > 0 ? object + 1 : NULL;
    for (int64_t k = 0; k < members; k++, name = tw_json_next(name + 1)) {
        if (*name->text == *key && strcmp(name->text, key) == 0) {
            found = name + 1;
            times++;
        }
    }
    return times == 1 ? found : NULL;
}
