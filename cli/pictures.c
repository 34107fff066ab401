#include "pictures.h"

#include "exit.h"
#include "memory.h"
#include "page.h"
#include "problem_input.h"
#include "text.h"
#include "values.h"
#include "whole_file.h"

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

static const option_spec SPECS[] = {
    {"plot", "FILE", parse_text, offsetof(picture_options, plot_path),
     "draw a picture, as .svg, .png or .pdf"},
    {"report", "FILE.html", parse_text, offsetof(picture_options, report_path),
     "write the report and its pictures as one page, which needs no network"},
    {0},
};

option_group picture_option_group(picture_options *options) {
    return (option_group){"Pictures", SPECS, options};
}

static bool names_a_page(const char *path) {
    const char *ending = strrchr(path, '.');
    return ending != NULL && (strcasecmp(ending, ".html") == 0 || strcasecmp(ending, ".htm") == 0);
}

bool can_save_pictures(const picture_options *options, const char *input) {
    const char *plot = options->plot_path;
    const char *report = options->report_path;
    tw_picture_format format;
    tw_error error;
    if (plot != NULL && tw_picture_format_of(plot, &format, &error) != TW_OK) {
        complain("--plot: %s%s", error.message, names_a_page(plot) ? "; --report writes a page" : "");
        return false;
    }
    if (report != NULL && !names_a_page(report)) {
        complain("--report: a page's name must end in .html, and \"%s\" does not", report);
        return false;
    }
    if (pictures_wanted(options) && tw_picture_check(&error) != TW_OK) {
        complain("%s", error.message);
        return false;
    }
    return (plot == NULL || can_write_whole_file(plot, input)) &&
           (report == NULL || can_write_whole_file(report, input));
}

char *problem_title(const char *source, const char *const *subject_to) {
    const char *slash = names_a_file(source) ? strrchr(source, '/') : NULL;
    char *title = NULL;
    size_t size = 0;
    FILE *stream = allocated(open_memstream(&title, &size));
    fputs(strcmp(source, "-") == 0 ? "The problem" : slash != NULL ? slash + 1 : source, stream);
    for (size_t i = 0; subject_to != NULL && subject_to[i] != NULL; i++) {
        fprintf(stream, "%s%s", i == 0 ? "  subject to  " : ",  ", subject_to[i]);
    }
    fclose(stream);
    return allocated(title);
}

/* NULL after a message. */
static char *render(const tw_figure *figure, tw_picture_format format, const char *path, size_t *size) {
    char *bytes = NULL;
    tw_error error;
    if (tw_figure_render(figure, format, &bytes, size, &error) != TW_OK) {
        complain("cannot write %s: %s", path, error.message);
    }
    return bytes;
}

static bool save_plot(const tw_figure *figure, const char *path) {
    tw_picture_format format;
    tw_picture_format_of(path, &format, NULL);
    size_t size = 0;
    char *bytes = render(figure, format, path, &size);
    FILE *stream = bytes != NULL ? start_whole_file(path) : NULL;
    if (stream != NULL) {
        fwrite(bytes, 1, size, stream);
    }
    free(bytes);
    return stream != NULL && finish_whole_file(stream, path);
}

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

static void write_page(const picture_options *options, const showing *show, const char *picture) {
    char title[64];
    snprintf(title, sizeof title, "thalweg %s", options->words[0]);
    page_markup(HEAD);
    page_element("title", title);
    page_element("h1", title);
    page_markup("\n<h2>The problem</h2>\n<pre>thalweg");
    for (char *const *word = options->words; *word != NULL; word++) {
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
}

static bool save_report(const picture_options *options, const showing *show, const tw_figure *figure) {
    char *picture = render(figure, TW_PICTURE_HTML, options->report_path, &(size_t){0});
    FILE *stream = picture != NULL ? start_whole_file(options->report_path) : NULL;
    if (stream != NULL) {
        page_open(stream);
        write_page(options, show, picture);
        page_close();
    }
    free(picture);
    return stream != NULL && finish_whole_file(stream, options->report_path);
}

bool save_pictures(const picture_options *options, const showing *show) {
    if (!pictures_wanted(options)) {
        return true;
    }
    tw_figure *figure = NULL;
    tw_error error;
    if (show->plot(show->answer, &figure, &error) != TW_OK) {
        complain("no picture was drawn: %s", error.message);
        return false;
    }
    bool saved = options->plot_path == NULL || save_plot(figure, options->plot_path);
    saved &= options->report_path == NULL || save_report(options, show, figure);
    tw_figure_free(figure);
    return saved;
}
