#include "whole_file.h"

#include "exit.h"
#include "spared.h"

#include <errno.h>
#include <string.h>
#include <thalweg/draft.h>
#include <unistd.h>

static tw_draft draft;

/* A pipe, a device and the program's own output cannot be replaced, so they are added to. */
static bool is_stream(const char *path) {
    struct stat file;
    struct stat output;
    if (stat(path, &file) != 0 || S_ISDIR(file.st_mode)) {
        return false;
    }
    return !S_ISREG(file.st_mode) || (fstat(STDOUT_FILENO, &output) == 0 && is_same_file(&file, &output)) ||
           (fstat(STDERR_FILENO, &output) == 0 && is_same_file(&file, &output));
}

FILE *start_whole_file(const char *path) {
    tw_error error;
    if (!is_stream(path)) {
        if (tw_draft_open(path, &draft, &error) != TW_OK) {
            complain("%s", error.message);
        }
        return draft.stream;
    }
    FILE *stream = fopen(path, "a");
    if (stream == NULL) {
        complain("cannot write %s: %s", path, strerror(errno));
    }
    return stream;
}

bool finish_whole_file(FILE *stream, const char *path) {
    tw_error error;
    if (stream == draft.stream) {
        bool done = tw_draft_finish(&draft, &error) == TW_OK;
        if (!done) {
            complain("%s", error.message);
        }
        return done;
    }
    bool failed_earlier = ferror(stream);
    if (fclose(stream) != 0 || failed_earlier) {
        complain("cannot write %s: %s", path, strerror(errno));
        return false;
    }
    return true;
}

void drop_whole_file(FILE *stream) {
    if (stream == draft.stream) {
        tw_draft_abandon(&draft);
    } else {
        fclose(stream);
    }
}

void abandon_whole_file(void) {
    unlink(draft.name);
}

bool reserve_output(const char *path) {
    if (path == NULL || is_stream(path)) {
        return true;
    }
    const char *role = spared_role(path);
    if (role != NULL) {
        complain("cannot write %s: it is %s; choose another name", path, role);
        return false;
    }
    spare_file(path, "named for two outputs");
    FILE *stream = start_whole_file(path);
    if (stream == NULL) {
        return false;
    }
    drop_whole_file(stream);
    return true;
}
