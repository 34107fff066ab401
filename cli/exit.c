#include "exit.h"

#include "progress.h"
#include "text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void complain(const char *format, ...) {
    char message[2 * TW_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    progress_erase();
    char *line = printable_copy(message);
    fprintf(stderr, "thalweg: %s\n", line);
    free(line);
}

int refuse_with_place(const tw_error *error) {
    tw_error copy = *error;
    char *rest = copy.message;
    complain("%s", strsep(&rest, "\n"));
    while (rest != NULL) {
        char *line = printable_copy(strsep(&rest, "\n"));
        fprintf(stderr, "%s\n", line);
        free(line);
    }
    return EXIT_BAD_INPUT;
}

int conclude(tw_status status, const char *reason) {
    if (tw_status_is_success(status)) {
        return EXIT_SUCCESS;
    }
    fflush(stdout); /* so that the reason is the last thing on a screen or in a log */
    complain("%s: %s", tw_status_name(status), reason);
    return status == TW_INTERRUPTED ? EXIT_INTERRUPTED : EXIT_NOT_SOLVED;
}

int close_output(int code) {
    bool failed_earlier = ferror(stdout);
    if (fclose(stdout) == 0 && !failed_earlier) {
        return code;
    }
    complain("cannot write to standard output: %s", strerror(errno));
    return EXIT_BAD_INPUT;
}
