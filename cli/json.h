/* Printing one JSON object as it is made. A tree of a million numbers would cost seconds and 200 MB. */
#ifndef CLI_JSON_H
#define CLI_JSON_H

#include <stdbool.h>
#include <stdint.h>

/* The object itself, on one line of standard output. */
void start_answer(void);
void end_answer(void);

/* Each of these adds a member. Within a list, `key` is NULL. */
void put_number(const char *key, double value); /* it round-trips, or is null if it is not finite */
void put_count(const char *key, int64_t count);
void put_flag(const char *key, bool flag);
void put_null(const char *key);
void put_text(const char *key,
              const char *text); /* null for NULL; bytes that are not UTF-8 are spelled out */

void start_object(const char *key);
void end_object(void);
void start_list(const char *key);
void end_list(void);

#endif
