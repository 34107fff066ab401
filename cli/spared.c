#include "spared.h"

#include "memory.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static name_list paths, roles;

void spare_input(const char *path) {
    if (path != NULL && access(path, F_OK) == 0) {
        spare_file(path, "the input");
    }
}

void spare_inputs(const name_list *inputs) {
    for (size_t i = 0; i < inputs->count; i++) {
        spare_input(inputs->names[i]);
    }
}

void spare_file(const char *path, const char *role) {
    parse_another(path, &paths);
    parse_another(role, &roles);
}

static bool exist_as_one(const char *a, const char *b) {
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && is_same_file(&first, &second);
}

static const char *last_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash != NULL ? slash + 1 : path;
}

static bool share_a_folder(const char *a, const char *b) {
    char *first = allocated(strdup(a));
    char *second = allocated(strdup(b));
    const bool shared = exist_as_one(dirname(first), dirname(second));
    free(first);
    free(second);
    return shared;
}

const char *spared_role(const char *path) {
    for (size_t i = 0; i < paths.count; i++) {
        const char *other = paths.names[i];
        if (exist_as_one(path, other) ||
            (strcmp(last_name(path), last_name(other)) == 0 && share_a_folder(path, other))) {
            return roles.names[i];
        }
    }
    return NULL;
}
