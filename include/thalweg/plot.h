/* Pictures of descents, functions and fits. docs/pictures.md says what each shows.
 *
 * A figure is made from an answer, and then rendered in any format. Only rendering needs cairo, which is in a
 * library of its own that is loaded on first use. Names and titles are UTF-8, and are never read as markup.
 */
#ifndef THALWEG_PLOT_H
#define THALWEG_PLOT_H

#include <thalweg/fit.h>
#include <thalweg/global.h>

struct tw_analysis;

/* The iterates of one run. It has the first and the last, and thins out those between to bound its size. */
typedef struct tw_history tw_history;

/* Makes an empty one. */
TW_API tw_code tw_history_create(tw_history **history, tw_error *error);

/* An observer for tw_stepping, whose `user` is a history. It never stops a run: if it lacked memory, the
 * picture fails. */
TW_API tw_reply tw_history_add(void *history, const tw_iterate *iterate);

/* Accepts NULL. */
TW_API void tw_history_free(tw_history *history);

/* It keeps no pointer to what it was made from. */
typedef struct tw_figure tw_figure;

/* A figure overlays up to this many runs. Their labels and histories may be NULL, and so may its title. */
#define TW_MOST_RUNS 8

typedef struct tw_minimize_run {
    const char *label;
    const tw_history *history;
    const tw_minimize_result *result;
} tw_minimize_run;

typedef struct tw_fit_run {
    const char *label;
    const tw_history *history;
    const tw_fit_result *result;
} tw_fit_run;

/* The figure of some runs of tw_minimize, of tw_minimize_globally, or of tw_analyze. These call the problem's
 * functions at many points within its bounds: the slower they are, the fewer. A reply of TW_STOP makes the
 * call fail. */
TW_API tw_code tw_plot_minimize(const tw_problem *problem, const tw_minimize_run *runs, int64_t run_count,
                                const char *title, tw_figure **figure, tw_error *error);
TW_API tw_code tw_plot_global(const tw_problem *problem, const tw_global_result *result, const char *title,
                              tw_figure **figure, tw_error *error);
TW_API tw_code tw_plot_analysis(const tw_problem *problem, const struct tw_analysis *analysis,
                                const char *title, tw_figure **figure, tw_error *error);

/* The table and the options are those of the fit. Several runs, which may differ in their method and their
 * stepping, are compared. */
TW_API tw_code tw_plot_fit(const tw_table *table, const tw_fit_options *options, const tw_fit_run *runs,
                           int64_t run_count, const char *title, tw_figure **figure, tw_error *error);

/* Accepts NULL. */
TW_API void tw_figure_free(tw_figure *figure);

typedef enum tw_picture_format {
    TW_PICTURE_SVG = 0,
    TW_PICTURE_PNG,
    TW_PICTURE_PDF,
    TW_PICTURE_HTML, /* one element for a page or a notebook, with a slider that steps through any iterates */
} tw_picture_format;

/* From the ending of a file's name, in any letter case: .svg, .png or .pdf. */
TW_API tw_code tw_picture_format_of(const char *path, tw_picture_format *format, tw_error *error);

/* Finds out, before a long run, whether the library that renders can be loaded. It starts to read the fonts.
 */
TW_API tw_code tw_picture_check(tw_error *error);

/* Release `bytes` with free(). A zero byte follows them. */
TW_API tw_code tw_figure_render(const tw_figure *figure, tw_picture_format format, char **bytes, size_t *size,
                                tw_error *error);

#endif
