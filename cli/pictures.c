#include "pictures.h"

#include "exit.h"
#include "report_page.h"
#include "values.h"
#include "whole_file.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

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

bool can_save_pictures(const picture_options *options) {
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
    return reserve_output(plot) && reserve_output(report);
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

static bool save_report(const picture_options *options, const showing *show, const tw_figure *figure) {
    char *picture = render(figure, TW_PICTURE_HTML, options->report_path, &(size_t){0});
    FILE *stream = picture != NULL ? start_whole_file(options->report_path) : NULL;
    if (stream != NULL) {
        write_report_page(stream, options->words, show, picture);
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
