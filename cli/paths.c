#include "paths.h"

#include "memory.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool add_matches(const char *pattern, name_list *paths) {
    if (strpbrk(pattern, "*?[") == NULL) {
        parse_another(pattern, paths); /* the reader says if it is absent */
        return true;
    }
    glob_t found = {0};
    bool any = glob(pattern, 0, NULL, &found) == 0;
    for (size_t i = 0; any && i < found.gl_pathc; i++) {
        parse_another(found.gl_pathv[i], paths);
    }
    globfree(&found);
    return any;
}

tw_code expand_paths(const char *const *words, name_list *paths, tw_error *error) {
    error->code = TW_OK;
    for (; *words != NULL && error->code == TW_OK; words++) {
        char *copy = allocated(strdup(*words));
        if (access(copy, F_OK) == 0 || copy[0] == '\0') {
            parse_another(copy, paths);
        } else {
            for (char *rest = copy; rest != NULL && error->code == TW_OK;) {
                const char *item = strsep(&rest, ",");
                if (!add_matches(item, paths)) {
                    error->code = TW_ERROR_FILE;
                    snprintf(error->message, sizeof error->message, "no file matches %s", item);
                }
            }
        }
        free(copy);
    }
    return error->code;
}
