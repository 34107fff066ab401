/* --report: what the page holds, and how it looks. */
#ifndef CLI_REPORT_PAGE_H
#define CLI_REPORT_PAGE_H

#include "pictures.h"

#include <stdio.h>

/* `words` are the command line from the command's name on. `picture` is a figure as TW_PICTURE_HTML. */
void write_report_page(FILE *stream, char *const *words, const showing *show, const char *picture);

#endif
