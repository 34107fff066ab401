/* Building a message a piece at a time. */
#ifndef TW_BASE_SENTENCE_H
#define TW_BASE_SENTENCE_H

#include <stddef.h>

/* Adds to the text in a buffer of this size, as far as there is room. */
void tw_append(char *text, size_t size, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* Adds to a result's reason. */
#define TW_SAY(result, ...) tw_append((result)->reason, sizeof(result)->reason, __VA_ARGS__)

#endif
