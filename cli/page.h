/* An HTML page in place of standard output. While one is open, all that is printed goes into it as text,
 * whatever it holds. Markup gets in only through page_markup. */
#ifndef CLI_PAGE_H
#define CLI_PAGE_H

#include <stdbool.h>
#include <stdio.h>

void page_open(FILE *stream);
void page_close(void);
bool page_is_open(void);

void page_markup(const char *markup);

/* An element that holds a text, made printable. */
void page_element(const char *tag, const char *text);

#endif
