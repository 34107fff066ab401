/* Writing a file whole or not at all: to a draft in its folder, which then takes its place. */
#ifndef THALWEG_DRAFT_H
#define THALWEG_DRAFT_H

#include <stdio.h>
#include <thalweg/common.h>

#define TW_PATH_SIZE 4096

typedef struct tw_draft {
    FILE *stream;
    const char *path;          /* as given */
    char target[TW_PATH_SIZE]; /* with its links followed, so that they stay links */
    /* Empty while the draft has no name, which on most file systems is until it is finished. So a process
     * that is killed leaves nothing behind. Elsewhere a signal handler may unlink it. */
    char name[TW_PATH_SIZE + 48];
} tw_draft;

/* `path` must outlive the draft. If it exists it must be an ordinary file, whose permissions are kept. */
TW_API tw_code tw_draft_open(const char *path, tw_draft *draft, tw_error *error);

/* Each of these closes the stream. Finishing fails, and leaves the file as it was, if any write failed. */
TW_API tw_code tw_draft_finish(tw_draft *draft, tw_error *error);
TW_API void tw_draft_abandon(tw_draft *draft);

#endif
