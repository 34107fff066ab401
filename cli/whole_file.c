#include "whole_file.h"

#include "exit.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char target[PATH_MAX]; /* with its links followed, so that they stay links */
static char draft[PATH_MAX + 32];
static volatile sig_atomic_t has_draft;

static bool is_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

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

static FILE *open_draft(const char *path) {
    struct stat old;
    bool replaces = realpath(path, target) != NULL && stat(target, &old) == 0;
    if (replaces && S_ISDIR(old.st_mode)) {
        errno = EISDIR;
        return NULL;
    }
    if (replaces && access(target, W_OK) != 0) {
        return NULL;
    }
    if (!replaces) {
        snprintf(target, sizeof target, "%s", path);
    }
    snprintf(draft, sizeof draft, "%s.%d.draft", target, (int)getpid());
    FILE *stream = fopen(draft, "wx");
    has_draft = stream != NULL;
    if (has_draft && replaces) {
        fchmod(fileno(stream), old.st_mode & ACCESSPERMS);
    }
    return stream;
}

static void report_failure(const char *path) {
    complain("cannot write %s: %s", path, strerror(errno));
}

FILE *start_whole_file(const char *path) {
    FILE *stream = is_stream(path) ? fopen(path, "a") : open_draft(path);
    if (stream == NULL) {
        report_failure(path);
    }
    return stream;
}

bool finish_whole_file(FILE *stream, const char *path) {
    bool failed_earlier = ferror(stream);
    if (fclose(stream) != 0 || failed_earlier || (has_draft && rename(draft, target) != 0)) {
        report_failure(path);
        abandon_whole_file();
        return false;
    }
    has_draft = 0;
    return true;
}

void abandon_whole_file(void) {
    if (has_draft) {
        has_draft = 0;
        unlink(draft);
    }
}

bool can_write_whole_file(const char *path, const char *input) {
    if (is_stream(path)) {
        return true;
    }
    struct stat written;
    struct stat read;
    if (input != NULL && stat(path, &written) == 0 && stat(input, &read) == 0 &&
        is_same_file(&written, &read)) {
        complain("cannot write %s: it is the input; choose another name", path);
        return false;
    }
    FILE *stream = start_whole_file(path);
    if (stream == NULL) {
        return false;
    }
    fclose(stream);
    abandon_whole_file();
    return true;
}
