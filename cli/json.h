/* What every command's JSON needs beyond Jansson's own calls. */
#ifndef CLI_JSON_H
#define CLI_JSON_H

#include <jansson.h>

/* null unless it is finite. */
json_t *number_or_null(double value);

/* null for NULL. Bytes that are not UTF-8, as in a file's name, are spelled out. */
json_t *text_or_null(const char *text);

typedef struct json_member {
    const char *key;
    json_t *value;
} json_member;

/* An object that takes over these members, which end with a zeroed one. */
json_t *object_of(const json_member *members);

/* Appends to an array, which takes over the value. */
void append_json(json_t *array, json_t *value);

/* Prints a value on one line, with numbers that round-trip, and frees it. */
void print_json(json_t *value);

#endif
