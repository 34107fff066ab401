/* The rows of a fit beside what it predicts for them, and the panels that show the two. */
#ifndef TW_PLOT_OBSERVED_H
#define TW_PLOT_OBSERVED_H

#include "plot/figure.h"
#include "predict/predictor.h"

enum {
    TW_MOST_SERIES = TW_MOST_RUNS /* classes or levels that get colours of their own */
};

/* The columns that a model reads, if they are few enough to draw against: two of numbers, or one of numbers
 * and a category. */
typedef struct tw_axes {
    int count;            /* of those of numbers; 0 if the model does not fit that description */
    int64_t variables[2]; /* in the recipe */
    int64_t category;     /* likewise, or -1 */
} tw_axes;

/* Each array has an entry for each row that was used, or for a sample of them from a very long table. */
typedef struct tw_observed {
    tw_figure *figure;
    const tw_fit_result *result;
    const tw_predictor *predictor;
    int64_t classes; /* 0 unless it is a classifier */
    bool has_trials;
    tw_axes axes;

    int64_t count;
    double *target;  /* a class's number, or the share of the trials; 0 for a likelihood */
    double *weights; /* times the trials */
    double *mean;    /* as tw_predictions has it */
    int32_t *likeliest;
    double *chances; /* of each class, row by row; NULL if there are over TW_MOST_SERIES */
    double *x[2], *level;

    double *work[3]; /* for the panels */
    tw_workspace memory;
} tw_observed;

/* Fills in all but `figure` and `result`. Free `memory` whether this fails or not. */
tw_code tw_observe(tw_observed *seen, const tw_table *table, const tw_fit_options *options, tw_error *error);

/* As tw_predict on a table of made-up rows, but a row that has no prediction gets NaN. The rows have these
 * values on the axes, and this level of the category if there is one. */
tw_code tw_predict_on_axes(const tw_observed *seen, double *const x[2], int64_t level, int64_t rows,
                           tw_predictions out, tw_error *error);

static inline const char *tw_axis_name(const tw_observed *seen, int axis) {
    return tw_variable_name(&seen->predictor->recipe, seen->axes.variables[axis]);
}

static inline tw_axis_kind tw_axis_kind_of(const tw_observed *seen, int axis) {
    return seen->predictor->readings[seen->axes.variables[axis]].dates ? TW_AXIS_DATES : TW_AXIS_LINEAR;
}

/* Scatters the rows whose entry in `groups` is `group`, or all of them if that is NULL. The panel has both
 * its ranges. */
void tw_scatter_group(tw_plot_panel *panel, const tw_observed *seen, const double *const xy[2],
                      const double *groups, int64_t group, tw_style style);

/* A histogram of the weights of those rows, as a density over `range`. */
void tw_add_histogram(tw_plot_panel *panel, const tw_observed *seen, const double *values, tw_range range,
                      int64_t bins, int64_t group, tw_style style);

tw_code tw_add_fitted_curves(const tw_observed *seen, tw_error *error); /* against the one axis */
tw_code tw_add_fitted_density(const tw_observed *seen, tw_error *error);
void tw_add_observed_and_fitted(const tw_observed *seen);
void tw_add_residuals(const tw_observed *seen);
tw_code tw_add_decision_regions(const tw_observed *seen, tw_error *error); /* over the two axes */
void tw_add_scores(const tw_observed *seen);
void tw_add_confusion(const tw_observed *seen);
tw_code tw_add_roc_and_calibration(tw_observed *seen, tw_error *error);

/* These need no rows. Each adds nothing if the result has nothing of its kind. */
void tw_add_coefficients(tw_figure *figure, const tw_fit_result *result);
void tw_add_prior_path(tw_figure *figure, const tw_fit_result *result, tw_scale_choice choice);
void tw_add_epochs(tw_figure *figure, const tw_network_result *network);

#endif
