/* Taking in the text of a problem. */
#include "lang/lexer.h"

#include "base/integers.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LONGEST_TEXT = 256 << 20
};

static void check_length(tw_arena *arena, const char *source_name, int64_t length) {
    if (length > LONGEST_TEXT) {
        tw_arena_fail(arena, TW_ERROR_INPUT,
                      "%.256s is too large: the limit is %d MiB; write the problem with indexed sums",
                      source_name, LONGEST_TEXT >> 20);
    }
}

tw_lexer tw_lexer_of_copy(tw_arena *arena, const char *source_name, const char *text, bool one_expression) {
    const size_t length = strnlen(text, LONGEST_TEXT + 1);
    check_length(arena, source_name, (int64_t)length);
    const char *copy = memcpy(tw_arena_take(arena, (int64_t)length + 1, 1), text, length + 1);
    return tw_lexer_start(arena, source_name, (tw_span){copy, copy + length}, one_expression);
}

_Noreturn static void refuse_file(tw_arena *arena, const char *name) {
    char reason[128];
    tw_arena_fail(arena, TW_ERROR_FILE, "cannot read %.256s: %s", name,
                  strerror_r(errno, reason, sizeof reason));
}

/* `size` is that of a regular file, or 0 for what must be read to its end. */
static tw_span read_all(tw_arena *arena, int file, const char *name, int64_t size) {
    check_length(arena, name, size);
    char *text = NULL;
    int64_t length = 0, capacity = 0;
    for (ssize_t got = -1; got != 0 && !(size > 0 && length == size);) {
        text = tw_arena_grow(arena, text, &capacity, tw_max(size, length) + (size > 0 ? 2 : 4096), 1);
        got = read(file, text + length, (size_t)(capacity - length - 1));
        if (got < 0 && errno != EINTR) {
            refuse_file(arena, name);
        }
        length += tw_max(got, 0);
        check_length(arena, name, length);
    }
    text[length] = '\0';
    return (tw_span){text, text + length};
}

tw_lexer tw_lexer_of_file(tw_arena *arena, const char *path, int *opened) {
    const bool piped = path[0] == '-' && !path[1];
    const char *name = piped ? "standard input" : path;
    *opened = piped ? -1 : open(path, O_RDONLY | O_CLOEXEC);
    const int file = piped ? STDIN_FILENO : *opened;
    struct stat facts;
    if (file < 0 || fstat(file, &facts) != 0) {
        refuse_file(arena, name);
    }
    return tw_lexer_start(arena, name,
                          read_all(arena, file, name, S_ISREG(facts.st_mode) ? facts.st_size : 0), false);
}
