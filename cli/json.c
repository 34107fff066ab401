#include "json.h"

#include "memory.h"
#include "text.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

json_t *number_or_null(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *text_or_null(const char *text) {
    if (text == NULL) {
        return json_null();
    }
    json_t *value = json_string(text);
    if (value == NULL) {
        char *spelled_out = printable_copy(text);
        value = json_string(spelled_out);
        free(spelled_out);
    }
    return value;
}

json_t *object_of(const json_member *members) {
    json_t *object = json_object();
    for (const json_member *member = members; member->key != NULL; member++) {
        if (json_object_set_new(object, member->key, member->value) != 0) {
            out_of_memory();
        }
    }
    return object;
}

void append_json(json_t *array, json_t *value) {
    if (json_array_append_new(array, value) != 0) {
        out_of_memory();
    }
}

void print_json(json_t *value) {
    char *text = allocated(json_dumps(value, JSON_REAL_PRECISION(DBL_DECIMAL_DIG)));
    puts(text);
    free(text);
    json_decref(value);
}
