#include "io/bytes.h"

#include "base/error.h"
#include "base/growth.h"
#include "base/integers.h"
#include "base/memory.h"
#include "io/foreign.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

int64_t tw_bytes_limit(void) {
    return (int64_t)(tw_memory_limit() / 2);
}

tw_code tw_bytes_reserve(tw_bytes *bytes, int64_t size, const char *source, char **room, tw_error *error) {
    const bool is_modest = size <= tw_max(bytes->capacity, TW_LEAST_MEMORY / 2) - bytes->size;
    if (bytes->most ? size > bytes->most - bytes->size
                    : !is_modest && size > tw_bytes_limit() - bytes->size) {
        return TW_FAIL(error, TW_ERROR_MEMORY,
                       "%s unpacks to more than half of the memory; save it as a plain file", source);
    }
    const int64_t needed = bytes->size + size + TW_PADDING;
    char *memory = bytes->storage.memory ? tw_grow(bytes->storage.memory, &bytes->capacity, needed, 1)
                                         : tw_allocate(needed, 1); /* for its huge pages */
    if (!memory) {
        return tw_out_of_memory(error);
    }
    bytes->storage.memory = memory;
    bytes->capacity = tw_max(bytes->capacity, needed);
    *room = memory + bytes->size;
    return TW_OK;
}

void tw_bytes_extend(tw_bytes *bytes, size_t filled) {
    bytes->size += (int64_t)filled;
    memset((char *)bytes->storage.memory + bytes->size, 0, TW_PADDING);
}

void tw_bytes_drop_front(tw_bytes *bytes, int64_t size) {
    if (size > 0) {
        bytes->size -= size;
        memmove(bytes->storage.memory, (char *)bytes->storage.memory + size, (size_t)bytes->size);
        tw_bytes_extend(bytes, 0);
    }
}

void tw_bytes_replace(tw_bytes *bytes, tw_bytes replacement) {
    tw_storage_release(bytes->storage);
    *bytes = replacement;
}

tw_code tw_fail_from_system(const char *action, const char *source, tw_error *error) {
    return TW_FAIL(error, errno == ENOMEM ? TW_ERROR_MEMORY : TW_ERROR_FILE, "cannot %s %s: %s", action,
                   source, strerror(errno));
}

tw_code tw_bytes_read(int file, const char *source, int64_t size, tw_bytes *bytes, tw_error *error) {
    for (ssize_t count = 1; count != 0 && bytes->size < size;) {
        const int64_t step = tw_min(size - bytes->size, TW_BYTES_STEP);
        char *room = NULL;
        TW_TRY(tw_bytes_reserve(bytes, step, source, &room, error));
        count = read(file, room, (size_t)step);
        if (count < 0 && errno != EINTR) {
            return tw_fail_from_system("read", source, error);
        }
        tw_bytes_extend(bytes, count < 0 ? 0 : (size_t)count);
    }
    return TW_OK;
}

/* So that a long stream which is no table does not fill the disk first. */
static tw_code check_start(const tw_bytes *piece, const char *source, tw_error *error) {
    const char *bytes = piece->storage.memory;
    if (piece->size < TW_BYTES_STEP) {
        return TW_OK;
    }
    if (bytes[0] == 0 && memcmp(bytes, bytes + 1, TW_BYTES_STEP - 1) == 0) {
        return TW_FAIL(error, TW_ERROR_INPUT, "%s starts with a megabyte of zeros, so it is no table",
                       source);
    }
    return tw_refuse_foreign(tw_bytes_span(piece), source, error);
}

/* What cannot be mapped, such as a pipe. */
static tw_code spool_file(int file, const char *source, tw_bytes *bytes, tw_error *error) {
    tw_spool spool = {.pager = bytes->storage.pager};
    tw_bytes piece = {0};
    tw_code code = TW_OK;
    do {
        piece.size = 0;
        code = tw_bytes_read(file, source, TW_BYTES_STEP, &piece, error);
        code = code == TW_OK && spool.size == 0 ? check_start(&piece, source, error) : code;
        code = code == TW_OK ? tw_spool_add(&spool, piece.storage.memory, piece.size, error) : code;
    } while (code == TW_OK && piece.size == TW_BYTES_STEP);
    tw_storage_release(piece.storage);
    return tw_bytes_from_spool(&spool, code, bytes, error);
}

tw_code tw_bytes_from_spool(tw_spool *spool, tw_code code, tw_bytes *bytes, tw_error *error) {
    tw_bytes content = {.storage.pager = spool->pager, .size = spool->size};
    code = code == TW_OK ? tw_spool_finish(spool, &content.storage.memory, error) : code;
    tw_spool_clear(spool);
    if (code == TW_OK) {
        tw_bytes_replace(bytes, content);
    }
    return code;
}

tw_code tw_bytes_load(const char *path, const char *source, tw_bytes *bytes, tw_error *error) {
    const int file =
        strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return tw_fail_from_system("open", source, error);
    }
    tw_pager *pager = bytes->storage.pager;
    struct stat status;
    if (pager && fstat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0 &&
        lseek(file, 0, SEEK_CUR) == 0) {
        bytes->size = status.st_size;
        return tw_pager_map(pager, file, &status, source, &bytes->storage.memory, error);
    }
    const tw_code code =
        pager ? spool_file(file, source, bytes, error) : tw_bytes_read(file, source, INT64_MAX, bytes, error);
    close(file);
    return code;
}
