#include "report_page.h"

#include "page.h"
#include "text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MOST_QUOTED_LINES = 200,
    LONGEST_QUOTED_LINE = 2000,
};

static const char HEAD[] =
    "<!DOCTYPE html>\n<html lang='en'><meta charset='utf-8'><meta name='viewport' "
    "content='width=device-width'>\n"
    "<link rel='icon' href='data:,'><style>\n"
    "body { font: 15px/1.45 system-ui, sans-serif; color: #1a1a1a; background: #fff; }\n"
    "body { max-width: 1040px; margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere; }\n"
    "h1 { font-size: 1.5em; }\n"
    "h2 { font-size: 1.15em; margin-top: 1.6em; border-bottom: 1px solid #ddd; }\n"
    "pre { background: #f4f6f8; padding: .7em 1em; white-space: pre-wrap; max-height: 24em; overflow: auto; "
    "}\n"
    "table { display: block; overflow: auto; border-collapse: collapse; margin: 1em 0; overflow-wrap: "
    "normal; }\n"
    "th, td { padding: .2em .8em; text-align: right; font-variant-numeric: tabular-nums; unicode-bidi: "
    "isolate; }\n"
    "th { border-bottom: 1px solid #888; }\n"
    "tr:nth-child(odd) td { background: #f4f6f8; }\n"
    "tr > :first-child, .words tr > :last-child { text-align: left; }\n"
    "dl { display: grid; grid-template-columns: 10em 1fr; margin: .3em 0; }\n"
    "dt { font-weight: 600; }\n"
    "dd { margin: 0; }\n"
    "footer { margin-top: 2em; color: #707070; font-size: .85em; }\n"
    "</style>\n";

static void print_printable(const char *text) {
    char *copy = printable_copy(text);
    fputs(copy, stdout);
    free(copy);
}

/* So that a shell reads it back as one word. */
static void print_word(char *word) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_=+.,:/";
    const char *quote = *word != '\0' && word[strspn(word, plain)] == '\0' ? "" : "'";
    char *copy = printable_copy(word);
    printf(" %s", quote);
    for (const char *byte = copy; *byte != '\0'; byte++) {
        fputs(*byte == '\'' ? "'\\''" : (char[]){*byte, '\0'}, stdout);
    }
    fputs(quote, stdout);
    free(copy);
}

/* A pipe has been read already. */
static void quote_file(const char *path) {
    struct stat status;
    FILE *file =
        path != NULL && stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "r") : NULL;
    if (file == NULL) {
        return;
    }
    page_markup("<pre>");
    char line[LONGEST_QUOTED_LINE];
    for (int count = 0; fgets(line, sizeof line, file) != NULL; count++) {
        if (count == MOST_QUOTED_LINES) {
            puts("...");
            break;
        }
        line[strcspn(line, "\r\n")] = '\0';
        for (char *tab = line; (tab = strchr(tab, '\t')) != NULL;) {
            *tab = ' ';
        }
        print_printable(line);
        putchar('\n');
    }
    page_markup("</pre>\n");
    fclose(file);
}

void write_report_page(FILE *stream, char *const *words, const showing *show, const char *picture) {
    char title[64];
    snprintf(title, sizeof title, "thalweg %s", words[0]);
    page_open(stream);
    page_markup(HEAD);
    page_element("title", title);
    page_element("h1", title);
    page_markup("\n<h2>The problem</h2>\n<pre>thalweg");
    for (char *const *word = words; *word != NULL; word++) {
        print_word(*word);
    }
    page_markup("</pre>\n");
    quote_file(show->problem_path);
    page_markup("<h2>The answer</h2>\n");
    show->print(show->answer);
    page_markup("<h2>Pictures</h2>\n");
    page_markup(picture);
    page_element("footer", "thalweg " TW_VERSION);
    page_markup("\n</html>\n");
    page_close();
}
