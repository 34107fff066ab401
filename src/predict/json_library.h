/* What the model's file needs of RapidJSON. */
#ifndef TW_PREDICT_JSON_LIBRARY_H
#define TW_PREDICT_JSON_LIBRARY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum tw_json_kind {
    TW_JSON_NULL,
    TW_JSON_FALSE,
    TW_JSON_TRUE,
    TW_JSON_NUMBER,
    TW_JSON_TEXT, /* or a key */
    TW_JSON_LIST,
    TW_JSON_OBJECT,
    TW_JSON_END, /* of a list or an object */
} tw_json_kind;

/* A number comes as it is written, and a text decoded, with a zero after it. False stops the parser. */
typedef bool (*tw_json_listener)(void *context, tw_json_kind kind, const char *text, size_t length);

/* Decodes the text, which ends with a zero, in place. Returns NULL, or else the fault, with its `offset`. */
const char *tw_json_scan(char *text, tw_json_listener listen, void *context, size_t *offset);

/* Writes the text in quotes, with its escapes, to a stream that is locked. */
void tw_json_quote(const char *text, FILE *stream);

#ifdef __cplusplus
}
#endif

#endif
