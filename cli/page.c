#include "page.h"

#include "memory.h"
#include "text.h"

#include <stdlib.h>

static FILE *page;
static FILE *terminal;

static ssize_t write_as_text(void *cookie, const char *bytes, size_t count) {
    (void)cookie;
    for (size_t i = 0; i < count; i++) {
        if (bytes[i] == '<' || bytes[i] == '>' || bytes[i] == '&') {
            fprintf(page, "&#%d;", bytes[i]);
        } else {
            putc(bytes[i], page);
        }
    }
    return (ssize_t)count;
}

void page_open(FILE *stream) {
    page = stream;
    terminal = stdout;
    stdout = allocated(fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_as_text}));
}

void page_close(void) {
    fclose(stdout);
    stdout = terminal;
    page = NULL;
}

bool page_is_open(void) {
    return page != NULL;
}

void page_markup(const char *markup) {
    fflush(stdout);
    fputs(markup, page);
}

void page_element(const char *tag, const char *text) {
    char *copy = printable_copy(text);
    fflush(stdout);
    fprintf(page, "<%s>", tag);
    fputs(copy, stdout);
    fflush(stdout);
    fprintf(page, "</%s>", tag);
    free(copy);
}
