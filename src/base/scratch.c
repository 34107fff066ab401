#include "base/scratch.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

/* Many systems keep /tmp in memory, which would gain nothing. */
static const char *folder(void) {
    const char *chosen = getenv("TMPDIR");
    if (chosen && *chosen) {
        return chosen;
    }
    struct statfs system;
    return statfs("/tmp", &system) == 0 && system.f_type != TMPFS_MAGIC ? "/tmp" : "/var/tmp";
}

static tw_code fail(int cause, tw_error *error) {
    return TW_FAIL(error, TW_ERROR_FILE,
                   "cannot write a temporary file in %s: %s; set TMPDIR to a folder on a disk with room for "
                   "what does not fit in memory",
                   folder(), strerror(cause));
}

tw_code tw_scratch_open(int *file, tw_error *error) {
    *file = open(folder(), O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (*file < 0 && errno == EOPNOTSUPP) { /* as on NFS, where it has a name for a moment */
        char name[PATH_MAX];
        snprintf(name, sizeof name, "%s/thalweg-XXXXXX", folder());
        *file = mkostemp(name, O_CLOEXEC);
        if (*file >= 0) {
            unlink(name);
        }
    }
    return *file >= 0 ? TW_OK : fail(errno, error);
}

tw_code tw_scratch_write(int file, const void *bytes, int64_t size, tw_error *error) {
    for (int64_t done = 0; done < size;) {
        const ssize_t count = write(file, (const char *)bytes + done, (size_t)(size - done));
        if (count < 0 && errno != EINTR) {
            return fail(errno, error);
        }
        done += count < 0 ? 0 : count;
    }
    return TW_OK;
}

tw_code tw_scratch_map(int64_t size, void **memory, tw_error *error) {
    int file = -1;
    TW_TRY(tw_scratch_open(&file, error));
    /* Asking for more than there is would fill the disk before it failed. */
    struct statfs disk;
    const bool is_hopeless = fstatfs(file, &disk) == 0 && disk.f_blocks > 0 &&
                             (double)size > (double)disk.f_bfree * (double)disk.f_bsize;
    int cause = is_hopeless ? ENOSPC : EINTR;
    while (cause == EINTR) {
        cause = posix_fallocate(file, 0, size);
    }
    tw_code code = cause == 0 ? TW_OK : fail(cause, error);
    if (code == TW_OK) {
        *memory = mmap(NULL, (size_t)size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        code = *memory != MAP_FAILED ? TW_OK : tw_fail_to_map(NULL, size, error);
    }
    close(file);
    return code;
}

tw_code tw_fail_to_map(const char *name, int64_t size, tw_error *error) {
    name = name ? name : "a temporary file";
    if (errno == ENOMEM) {
        return TW_FAIL(error, TW_ERROR_MEMORY,
                       "cannot map %s: it needs %.3g GB of address space, though not of memory; lift "
                       "`ulimit -v`, and use --memory or `ulimit -d` in its place",
                       name, (double)size / 1e9);
    }
    return TW_FAIL(error, TW_ERROR_FILE, "cannot map %s: %s", name, strerror(errno));
}
