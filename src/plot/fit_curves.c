/* The data against the one column that a model reads, with what was fitted drawn through it. */
#include "base/error.h"
#include "base/integers.h"
#include "base/random.h"
#include "plot/observed.h"

static const double STRIPS = 0.14; /* their height together, in probability */

enum {
    POINTS = 301,
    MOST_BINS = 60
};

/* Densities are opaque, so where several overlap, a cell goes to the one with the most rows there. */
static void yield_cells(const tw_plot_panel *panel, const tw_field *added) {
    for (const tw_plot_layer *layer = panel->first; layer != panel->last; layer = layer->next) {
        double *earlier = layer->kind == TW_LAYER_DENSITY ? layer->field.values : NULL;
        for (int64_t cell = 0; earlier && cell < added->columns * added->rows; cell++) {
            *(earlier[cell] < added->values[cell] ? earlier + cell : added->values + cell) = 0;
        }
    }
}

void tw_scatter_group(tw_plot_panel *panel, const tw_observed *seen, const double *const xy[2],
                      const double *groups, int64_t group, tw_style style) {
    int64_t count = 0;
    for (int64_t i = 0; i < seen->count; i++) {
        seen->work[0][count] = xy[0][i];
        seen->work[1][count] = xy[1][i];
        count += !groups || groups[i] == (double)group;
    }
    tw_add_scatter(panel, seen->work[0], seen->work[1], count, style);
    if (count > TW_MOST_MARKS && !panel->figure->memory.failed) {
        yield_cells(panel, &panel->last->field);
    }
}

void tw_add_histogram(tw_plot_panel *panel, const tw_observed *seen, const double *values, tw_range range,
                      int64_t bins, int64_t group, tw_style style) {
    double weights[MOST_BINS] = {0}, x[2 * MOST_BINS], floor[2 * MOST_BINS] = {0}, top[2 * MOST_BINS],
           total = 0;
    bins = tw_clamp(bins, 1, MOST_BINS);
    for (int64_t i = 0; i < seen->count; i++) {
        const double place = fmin(fmax(tw_range_share(range, values[i]) * (double)bins, 0), (double)bins - 1);
        const double weight = seen->target[i] == (double)group ? seen->weights[i] : 0;
        weights[(int64_t)place] += weight;
        total += weight;
    }
    for (int64_t k = 0; k < 2 * bins; k++) {
        const int64_t edge = (k + 1) / 2;
        x[k] = tw_range_at(range, (double)edge / (double)bins);
        top[k] = weights[k / 2] / total * (double)bins / (range.high - range.low);
    }
    style.opacity = 0.35;
    tw_add_band(panel, x, floor, top, 2 * bins, style);
    tw_add_line(panel, x, top, 2 * bins, (tw_style){.colour = style.colour, .width = 0.9});
}

static void spread(tw_range range, int64_t count, double *x) {
    for (int64_t i = 0; i < count; i++) {
        x[i] = tw_range_at(range, (double)i / (double)tw_max(count - 1, 1));
    }
}

static const char *level_name(const tw_observed *seen, int64_t level) {
    const tw_recipe *recipe = &seen->predictor->recipe;
    return tw_figure_text(seen->figure, "%s = %s", tw_variable_name(recipe, seen->axes.category),
                          tw_dictionary_key(&recipe->variables[seen->axes.category].levels, level).begin);
}

/* A new row's interval is for a weight of 1, so it is drawn only where all have that. */
static bool has_prediction_band(const tw_observed *seen) {
    const tw_range weights = tw_range_of(seen->weights, seen->count);
    return seen->predictor->covariance && isfinite(seen->predictor->noise_sd) && !seen->level &&
           weights.low == 1 && weights.high == 1;
}

static tw_code add_mean(tw_plot_panel *panel, const tw_observed *seen, double *x, int64_t level,
                        tw_error *error) {
    double mean[POINTS], ends[4][POINTS];
    const bool sure = seen->predictor->covariance != NULL, wide = has_prediction_band(seen);
    const tw_predictions out = {.mean = mean,
                                .lower = sure ? ends[0] : NULL,
                                .upper = sure ? ends[1] : NULL,
                                .prediction_lower = wide ? ends[2] : NULL,
                                .prediction_upper = wide ? ends[3] : NULL};
    TW_TRY(tw_predict_on_axes(seen, (double *[]){x, NULL}, level, POINTS, out, error));
    const tw_colour colour = seen->level ? tw_series_style(level, NULL).colour : TW_VERMILION;
    const double percent = 100 * seen->result->inference.level;
    if (sure) {
        const char *label = seen->level ? NULL : tw_figure_text(seen->figure, "%.4g%% band", percent);
        tw_add_band(panel, x, ends[0], ends[1], POINTS, (tw_style){label, colour, .loose = true});
    }
    for (int side = 2; wide && side < 4; side++) {
        const char *label = tw_figure_text(seen->figure, "%.4g%% of new rows", percent);
        tw_add_line(panel, x, ends[side], POINTS,
                    (tw_style){label, colour, .width = 0.8, .dashed = true, .loose = true});
    }
    tw_add_line(panel, x, mean, POINTS,
                (tw_style){seen->level ? NULL : "fit", colour, .width = 1.8, .loose = true});
    return TW_OK;
}

static tw_code add_chances(tw_plot_panel *panel, const tw_observed *seen, double *x, tw_error *error) {
    double chances[POINTS * TW_MOST_SERIES], own[POINTS];
    TW_TRY(tw_predict_on_axes(seen, (double *[]){x, NULL}, 0, POINTS,
                              (tw_predictions){.probabilities = chances}, error));
    for (int64_t k = 0; k < seen->classes; k++) {
        for (int64_t i = 0; i < POINTS; i++) {
            own[i] = chances[i * seen->classes + k];
        }
        tw_add_line(panel, x, own, POINTS,
                    (tw_style){.colour = tw_series_style(k, NULL).colour, .width = 1.8});
    }
    return TW_OK;
}

/* Rows of classes are shaken a little, so that they do not hide each other. Those of more than two lie in
 * strips below the curves. */
static const double *heights_of(const tw_observed *seen) {
    for (int64_t i = 0; seen->classes > 0 && i < seen->count; i++) {
        const double height =
            seen->classes == 2 ? seen->target[i] : -STRIPS * (1 + seen->target[i]) / (double)seen->classes;
        seen->work[2][i] = height + STRIPS / 4 / (double)seen->classes * tw_random_signed(0, (uint64_t)i);
    }
    return seen->classes > 0 ? seen->work[2] : seen->target;
}

static const char *height_name(const tw_observed *seen) {
    if (seen->classes == 2) {
        return tw_figure_text(seen->figure, "probability of %s", seen->predictor->summary.classes[1]);
    }
    if (seen->has_trials) {
        return tw_figure_text(seen->figure, "%s, as a share of the trials", seen->result->target);
    }
    return seen->classes > 0 ? "probability" : seen->result->target;
}

tw_code tw_add_fitted_curves(const tw_observed *seen, tw_error *error) {
    tw_plot_panel *panel =
        tw_add_panel(seen->figure, "Data and fit", tw_axis_name(seen, 0), height_name(seen));
    const tw_range range = tw_range_of(seen->x[0], seen->count);
    double x[POINTS];
    const double *xy[] = {seen->x[0], heights_of(seen)};
    spread(tw_range_padded(range, 0), POINTS, x);
    panel->x.kind = tw_axis_kind_of(seen, 0);
    panel->x.range = tw_range_padded(range, 0.04);
    panel->y.range = tw_range_padded(tw_range_of(xy[1], seen->count), seen->classes > 0 ? 0.03 : 0.1);
    if (seen->classes > 2) {
        panel->y.range.high = 1.04;
        for (int64_t k = 0; k < seen->classes; k++) {
            tw_scatter_group(panel, seen, xy, seen->target, k,
                             tw_series_style(k, seen->predictor->summary.classes[k]));
        }
        return add_chances(panel, seen, x, error);
    }
    const int64_t levels =
        seen->level ? seen->predictor->recipe.variables[seen->axes.category].levels.count : 1;
    for (int64_t k = 0; k < levels; k++) {
        const tw_style plain = {"data", TW_BLUE, .mark = TW_MARK_CIRCLE};
        tw_scatter_group(panel, seen, xy, seen->level, k,
                         seen->level ? tw_series_style(k, level_name(seen, k)) : plain);
    }
    if (seen->classes == 2) {
        tw_add_rule(panel, (tw_xy){0, 0.5}, (tw_xy){1, 0.5},
                    (tw_style){"even odds", TW_GREY, .width = 0.8, .dashed = true});
    }
    for (int64_t k = 0; k < levels; k++) {
        TW_TRY(add_mean(panel, seen, x, k, error));
    }
    return TW_OK;
}

static bool is_whole(const double *values, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        if (values[i] != floor(values[i])) {
            return false;
        }
    }
    return true;
}

/* A likelihood may leave out constants, so its density is scaled to have all its mass where the data are. */
tw_code tw_add_fitted_density(const tw_observed *seen, tw_error *error) {
    const tw_range range = tw_range_padded(tw_range_of(seen->x[0], seen->count), 0);
    const bool counts = is_whole(seen->x[0], seen->count) && range.high - range.low < MOST_BINS;
    const int64_t points = counts ? (int64_t)(range.high - range.low) + 1 : POINTS;
    tw_plot_panel *panel =
        tw_add_panel(seen->figure, "Data and fit", tw_axis_name(seen, 0), counts ? "probability" : "density");
    double x[POINTS], y[POINTS], mass = 0;
    spread(range, points, x);
    TW_TRY(tw_predict_on_axes(seen, (double *[]){x, NULL}, 0, points, (tw_predictions){.mean = y}, error));
    const double peak = tw_range_of(y, points).high;
    for (int64_t i = 0; i < points; i++) {
        y[i] = exp(y[i] - peak);
        mass += isfinite(y[i]) ? y[i] * (counts ? 1 : x[1] - x[0]) : 0;
    }
    for (int64_t i = 0; i < points; i++) {
        y[i] /= mass;
    }
    panel->x.kind = counts ? TW_AXIS_WHOLE : tw_axis_kind_of(seen, 0);
    tw_add_histogram(panel, seen, seen->x[0], counts ? (tw_range){range.low - 0.5, range.high + 0.5} : range,
                     counts ? points : lround(2 * cbrt((double)seen->count)), 0,
                     (tw_style){.label = "data", .colour = TW_BLUE});
    tw_add_line(panel, x, y, points,
                (tw_style){"exp(formula), scaled to this range", TW_VERMILION, .width = 1.8,
                           .mark = counts ? TW_MARK_CIRCLE : TW_MARK_NONE});
    return TW_OK;
}
