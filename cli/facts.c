#include "facts.h"

#include "memory.h"
#include "page.h"
#include "text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    LABEL_WIDTH = 17
};

void print_fact(const char *label, const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        out_of_memory();
    }
    if (page_is_open()) {
        page_markup("<dl>");
        page_element("dt", label);
        page_element("dd", text);
        page_markup("</dl>\n");
    } else {
        printf("%-*s", LABEL_WIDTH, label);
        print_wrapped(text, LABEL_WIDTH);
    }
    free(text);
}

void print_status(tw_status status, const char *reason) {
    bool reason_follows_on_screen =
        !tw_status_is_success(status) && !page_is_open() && isatty(STDOUT_FILENO) && isatty(STDERR_FILENO);
    if (reason_follows_on_screen) {
        putchar('\n');
    } else {
        print_fact("Status", "%s: %s", tw_status_name(status), reason);
    }
}
