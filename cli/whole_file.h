/* Writing a file whole or not at all: by the library's drafts, or straight to a pipe or a device. One at a
 * time. */
#ifndef CLI_WHOLE_FILE_H
#define CLI_WHOLE_FILE_H

#include <stdbool.h>
#include <stdio.h>

/* Each of these says why it failed, on standard error. */

/* Finds out, before a long run, whether the file can be written and is not among those of spared.h, and then
 * adds it to them. `path` may be NULL. */
bool reserve_output(const char *path);

FILE *start_whole_file(const char *path);
bool finish_whole_file(FILE *stream, const char *path);

/* Closes the stream, and leaves the file as it was. */
void drop_whole_file(FILE *stream);

/* For a signal handler that ends the program: deletes the draft, if there is one. */
void abandon_whole_file(void);

#endif
