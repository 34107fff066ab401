#include "io/bytes.h"

#include "base/error.h"
#include "base/growth.h"
#include "base/integers.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

int64_t tw_bytes_limit(void) {
    return (int64_t)(tw_memory_limit() / 2);
}

tw_code tw_bytes_reserve(tw_bytes *bytes, int64_t size, const char *source, char **room, tw_error *error) {
    if (size > tw_bytes_limit() - bytes->size) {
        return TW_FAIL(
            error, TW_ERROR_MEMORY,
            "%s unpacks to more than %.3g GB, which is half of the memory; save it as a plain UTF-8 or "
            ".npy file, which is read in place",
            source, (double)tw_bytes_limit() / 1e9);
    }
    const int64_t needed = bytes->size + size + TW_BYTES_PADDING;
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
    memset((char *)bytes->storage.memory + bytes->size, 0, TW_BYTES_PADDING);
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

/* The kernel picks the file's address, aligned so that huge pages of the page cache can be mapped whole.
 * The padding is the rest of the file's last page, and then a page of zeros that is laid over the end. */
static tw_code map_file(int file, int64_t size, const char *source, tw_bytes *bytes, tw_error *error) {
    const size_t pages_end = (size_t)tw_round_up(size, sysconf(_SC_PAGESIZE));
    const size_t padded = pages_end + TW_BYTES_PADDING;
    char *memory = mmap(NULL, padded, PROT_READ, MAP_PRIVATE, file, 0);
    if (memory == MAP_FAILED) {
        return tw_fail_from_system("map", source, error);
    }
    *bytes = (tw_bytes){.storage = {memory, padded}, .size = size};
    const int zeros = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
    if (mmap(memory + pages_end, TW_BYTES_PADDING, PROT_READ, zeros, -1, 0) == MAP_FAILED) {
        return tw_fail_from_system("map", source, error);
    }
    return TW_OK;
}

static tw_code load_open_file(int file, const char *source, tw_bytes *bytes, tw_error *error) {
    struct stat status;
    if (fstat(file, &status) != 0) {
        return tw_fail_from_system("read", source, error);
    }
    if (S_ISREG(status.st_mode) && status.st_size > 0 && lseek(file, 0, SEEK_CUR) == 0) {
        return map_file(file, status.st_size, source, bytes, error);
    }
    return tw_bytes_read(file, source, INT64_MAX, bytes, error);
}

tw_code tw_bytes_load(const char *path, const char *source, tw_bytes *bytes, tw_error *error) {
    if (strcmp(path, "-") == 0) {
        return load_open_file(STDIN_FILENO, source, bytes, error);
    }
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return tw_fail_from_system("open", source, error);
    }
    const tw_code code = load_open_file(file, source, bytes, error);
    close(file);
    return code;
}
