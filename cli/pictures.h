/* --plot and --report, in any command that has an answer to show. */
#ifndef CLI_PICTURES_H
#define CLI_PICTURES_H

#include "options.h"

#include <thalweg/plot.h>

typedef struct picture_options {
    const char *plot_path, *report_path;
    char *const *words; /* the command line from the command's name on, for the report; ends with NULL */
} picture_options;

option_group picture_option_group(picture_options *options);

static inline bool pictures_wanted(const picture_options *options) {
    return options->plot_path != NULL || options->report_path != NULL;
}

/* Finds out, before a long run, whether the files can be made. False after a message. */
bool can_save_pictures(const picture_options *options);

/* What a command has to show. */
typedef struct showing {
    const char *problem_path; /* a file whose text the report quotes, or NULL */
    const void *answer;
    tw_code (*plot)(const void *answer, tw_figure **figure, tw_error *error);
    void (*print)(const void *answer); /* the report for a person */
} showing;

/* Writes those of the files that are wanted. False after a message. */
bool save_pictures(const picture_options *options, const showing *show);

#endif
