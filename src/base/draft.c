#include <thalweg/draft.h>

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

_Static_assert(TW_PATH_SIZE >= PATH_MAX, "realpath fills in the target");

static const char OPEN_FILES[] = "/proc/self/fd";

static tw_code fail(const tw_draft *draft, int cause, tw_error *error) {
    return TW_FAIL(error, cause == ENOMEM ? TW_ERROR_MEMORY : TW_ERROR_FILE, "cannot write %s: %s",
                   draft->path, strerror(cause));
}

/* The draft's address tells this process's threads apart. */
static const char *give_name(tw_draft *draft) {
    snprintf(draft->name, sizeof draft->name, "%s.%d-%" PRIxPTR ".draft", draft->target, (int)getpid(),
             (uintptr_t)draft);
    return draft->name;
}

static int create(tw_draft *draft) {
    char folder[TW_PATH_SIZE];
    memcpy(folder, draft->target, sizeof folder);
    const int file = access(OPEN_FILES, X_OK) == 0
                         ? open(dirname(folder), O_TMPFILE | O_WRONLY | O_CLOEXEC, DEFFILEMODE)
                         : -1;
    return file >= 0 ? file : open(give_name(draft), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, DEFFILEMODE);
}

tw_code tw_draft_open(const char *path, tw_draft *draft, tw_error *error) {
    *draft = (tw_draft){.path = path};
    struct stat old;
    const bool replaces = stat(path, &old) == 0;
    if (replaces && S_ISDIR(old.st_mode)) {
        return fail(draft, EISDIR, error);
    }
    if (replaces && !S_ISREG(old.st_mode)) {
        return TW_FAIL(error, TW_ERROR_FILE, "cannot replace %s, which is not an ordinary file", path);
    }
    if (replaces ? access(path, W_OK) != 0 || !realpath(path, draft->target) : errno != ENOENT) {
        return fail(draft, errno, error);
    }
    if (!replaces) {
        snprintf(draft->target, sizeof draft->target, "%s", path);
    }
    const int file = create(draft);
    draft->stream = file >= 0 ? fdopen(file, "w") : NULL;
    if (!draft->stream) {
        const int cause = errno;
        close(file);
        tw_draft_abandon(draft);
        return fail(draft, cause, error);
    }
    if (replaces) {
        fchmod(file, old.st_mode & ACCESSPERMS);
    }
    return TW_OK;
}

/* A link cannot replace a file, so the draft gets a name of its own first. */
static bool link_to_name(tw_draft *draft) {
    char open_file[sizeof OPEN_FILES + 16];
    snprintf(open_file, sizeof open_file, "%s/%d", OPEN_FILES, fileno(draft->stream));
    return linkat(AT_FDCWD, open_file, AT_FDCWD, give_name(draft), AT_SYMLINK_FOLLOW) == 0;
}

tw_code tw_draft_finish(tw_draft *draft, tw_error *error) {
    bool done = fflush(draft->stream) == 0 && !ferror(draft->stream) && (*draft->name || link_to_name(draft));
    if (done) {
        done = fclose(draft->stream) == 0 && rename(draft->name, draft->target) == 0;
        draft->stream = NULL;
    }
    if (done) {
        *draft->name = '\0';
        return TW_OK;
    }
    const int cause = errno;
    tw_draft_abandon(draft);
    return fail(draft, cause, error);
}

void tw_draft_abandon(tw_draft *draft) {
    if (draft->stream) {
        fclose(draft->stream);
        draft->stream = NULL;
    }
    if (*draft->name) {
        unlink(draft->name);
        *draft->name = '\0';
    }
}
