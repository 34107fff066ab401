/* How a model of numbers misses its rows. */
#include "base/integers.h"
#include "base/sort.h"
#include "fit/distributions.h"
#include "plot/observed.h"

#include <stdlib.h>

enum {
    MOST_QUANTILES = 400
};

static const tw_style ROWS = {.colour = TW_BLUE, .mark = TW_MARK_CIRCLE};
static const tw_style GUIDE = {.colour = TW_INK, .width = 0.8, .dashed = true};

void tw_add_observed_and_fitted(const tw_observed *seen) {
    const char *name = seen->has_trials ? "share of the trials" : seen->result->target;
    tw_plot_panel *panel =
        tw_add_panel(seen->figure, "Data and fit", tw_figure_text(seen->figure, "fitted %s", name), name);
    tw_range range = tw_range_of(seen->target, seen->count);
    const tw_range fitted = tw_range_of(seen->mean, seen->count);
    tw_range_hold(&range, fitted.low);
    tw_range_hold(&range, fitted.high);
    panel->x.range = panel->y.range = tw_range_padded(range, 0.05);
    tw_add_scatter(panel, seen->mean, seen->target, seen->count, ROWS);
    tw_add_rule(panel, (tw_xy){0, 0}, (tw_xy){1, 1}, (tw_style){"a perfect fit", TW_VERMILION, .width = 1.4});
}

static double y_log_ratio(double y, double mean) {
    return y > 0 ? y * log(y / mean) : 0;
}

/* The signed root of the row's deviance, which for least squares is the weighted residual. */
static double residual(const tw_observed *seen, int64_t i) {
    const double y = seen->target[i], mean = seen->mean[i];
    if (!seen->has_trials && seen->predictor->summary.model != TW_POISSON) {
        return sqrt(seen->weights[i]) * (y - mean);
    }
    const double rest = seen->has_trials ? y_log_ratio(1 - y, 1 - mean) : mean - y;
    const double weight = seen->has_trials ? seen->weights[i] : 1;
    return copysign(sqrt(fmax(2 * weight * (y_log_ratio(y, mean) + rest), 0)), y - mean);
}

static const char *residual_name(const tw_observed *seen) {
    const tw_range weights = tw_range_of(seen->weights, seen->count);
    if (seen->has_trials || seen->predictor->summary.model == TW_POISSON) {
        return "deviance residual";
    }
    return weights.low == 1 && weights.high == 1 ? "residual" : "weighted residual";
}

/* The normal score of the i-th of `count` sorted values. */
static double normal_score(int64_t i, int64_t count) {
    const double below = ((double)i + 0.5) / (double)count;
    return below == 0.5 ? 0
                        : copysign(tw_student_critical(2 * fmin(below, 1 - below), INFINITY), below - 0.5);
}

/* Of many rows it shows those at even steps of the normal score, which keeps both tails whole. The line goes
 * through the quartiles. */
static void add_quantiles(const tw_observed *seen, double *residuals) {
    const int64_t count = seen->count;
    double x[MOST_QUANTILES], y[MOST_QUANTILES];
    int64_t shown = 0;
    tw_sort(count, residuals);
    const double farthest = -normal_score(0, count);
    for (int64_t k = 0, last = -1; k < tw_min(count, MOST_QUANTILES); k++) {
        const double score = farthest * (2 * (double)k / (MOST_QUANTILES - 1) - 1);
        const int64_t i = count <= MOST_QUANTILES
                              ? k
                              : tw_min((int64_t)(erfc(-score * M_SQRT1_2) / 2 * (double)count), count - 1);
        if (i > last) {
            x[shown] = normal_score(i, count);
            y[shown++] = residuals[last = i];
        }
    }
    tw_plot_panel *panel = tw_add_panel(seen->figure, "Normal Q–Q", "normal quantile", residual_name(seen));
    const int64_t quarter = count / 4;
    if (count > 1) {
        tw_add_rule(panel, (tw_xy){normal_score(quarter, count), residuals[quarter]},
                    (tw_xy){-normal_score(quarter, count), residuals[count - 1 - quarter]}, GUIDE);
    }
    tw_add_scatter(panel, x, y, shown, ROWS);
}

void tw_add_residuals(const tw_observed *seen) {
    double *residuals = seen->work[0];
    for (int64_t i = 0; i < seen->count; i++) {
        residuals[i] = residual(seen, i);
    }
    const bool by_axis = seen->axes.count == 1;
    tw_plot_panel *panel = tw_add_panel(
        seen->figure, "Residuals", by_axis ? tw_axis_name(seen, 0) : "fitted value", residual_name(seen));
    const tw_range range = tw_range_of(residuals, seen->count);
    const double largest = fmax(-range.low, range.high);
    panel->x.kind = by_axis ? tw_axis_kind_of(seen, 0) : TW_AXIS_LINEAR;
    panel->y.range = tw_range_padded((tw_range){-largest, largest}, 0.05);
    tw_add_scatter(panel, by_axis ? seen->x[0] : seen->mean, residuals, seen->count, ROWS);
    tw_add_rule(panel, (tw_xy){0, 0}, (tw_xy){1, 0}, GUIDE);
    add_quantiles(seen, residuals);
}
