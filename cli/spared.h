/* The files that no output may replace: those that the command reads, and its other outputs. */
#ifndef CLI_SPARED_H
#define CLI_SPARED_H

#include "values.h"

#include <stdbool.h>
#include <sys/stat.h>

/* Does nothing for NULL, or if there is no such file. */
void spare_input(const char *path);
void spare_inputs(const name_list *inputs);

/* The file need not exist yet. `role` names it in a message, as in "the checkpoint". */
void spare_file(const char *path, const char *role);

/* The role of the spared file that the path leads to, or NULL. */
const char *spared_role(const char *path);

static inline bool is_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

#endif
