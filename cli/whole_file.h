/* Writing a file whole or not at all: to a draft beside it, which then takes its place. One at a time. */
#ifndef CLI_WHOLE_FILE_H
#define CLI_WHOLE_FILE_H

#include <stdbool.h>
#include <stdio.h>

/* Each of these says why it failed, on standard error. */

/* Finds out, before a long run, whether the file can be written. It must not be `input`, which may be NULL.
 */
bool can_write_whole_file(const char *path, const char *input);

FILE *start_whole_file(const char *path);
bool finish_whole_file(FILE *stream, const char *path);

/* Deletes the draft, if there is one. Safe in a signal handler. */
void abandon_whole_file(void);

#endif
