/* Where a classifier draws its boundaries. */
#include "base/error.h"
#include "base/integers.h"
#include "plot/observed.h"

enum {
    COLUMNS = 101,
    ROWS = 81,
    MOST_NAMED = 25
};

static const double LARGEST_LOG_ODDS = 36; /* beyond which a probability rounds to 1 */

static const char *class_name(const tw_observed *seen, int64_t k) {
    return seen->predictor->summary.classes[k];
}

/* The logarithm of how much likelier the class is than the best of the others. */
static double margin(const double *chances, int64_t classes, int64_t k) {
    double rival = 0;
    for (int64_t other = 0; other < classes; other++) {
        rival = other == k ? rival : fmax(rival, chances[other]);
    }
    const double odds = log(chances[k]) - log(rival);
    return isnan(odds) ? odds : fmin(fmax(odds, -LARGEST_LOG_ODDS), LARGEST_LOG_ODDS);
}

static void add_regions(tw_plot_panel *panel, const tw_observed *seen, const double *chances) {
    for (int64_t k = 0; k < seen->classes; k++) {
        const tw_field lead = tw_figure_field(seen->figure, panel->x.range, panel->y.range, COLUMNS, ROWS);
        for (int64_t node = 0; lead.values && node < (int64_t)COLUMNS * ROWS; node++) {
            lead.values[node] = margin(chances + node * seen->classes, seen->classes, k);
        }
        tw_add_region(panel, lead, 0, (tw_style){.colour = tw_series_style(k, NULL).colour, .opacity = 0.12});
        tw_add_level(panel, lead, 0, (tw_style){"decision boundary", TW_INK, .width = 1.3});
        if (seen->classes == 2) {
            tw_add_level(panel, lead, log(9), (tw_style){"90% sure", TW_GREY, .width = 0.8, .dashed = true});
        }
    }
}

tw_code tw_add_decision_regions(const tw_observed *seen, tw_error *error) {
    tw_plot_panel *panel =
        tw_add_panel(seen->figure, "Decision boundary", tw_axis_name(seen, 0), tw_axis_name(seen, 1));
    panel->x.range = tw_range_padded(tw_range_of(seen->x[0], seen->count), 0.05);
    panel->y.range = tw_range_padded(tw_range_of(seen->x[1], seen->count), 0.05);
    panel->x.kind = tw_axis_kind_of(seen, 0);
    panel->y.kind = tw_axis_kind_of(seen, 1);
    const int64_t nodes = (int64_t)COLUMNS * ROWS;
    double *x = tw_take(&seen->figure->memory, (2 + seen->classes) * nodes);
    TW_TRY(x ? TW_OK : tw_out_of_memory(error));
    double *y = x + nodes, *chances = y + nodes;
    for (int64_t node = 0; node < nodes; node++) {
        const int64_t row = node / COLUMNS;
        x[node] = tw_range_at(panel->x.range, (double)(node % COLUMNS) / (COLUMNS - 1));
        y[node] = tw_range_at(panel->y.range, (double)row / (ROWS - 1));
    }
    TW_TRY(tw_predict_on_axes(seen, (double *[]){x, y}, 0, nodes, (tw_predictions){.probabilities = chances},
                              error));
    for (int64_t k = 0; k < seen->classes; k++) {
        tw_scatter_group(panel, seen, (const double *[]){seen->x[0], seen->x[1]}, seen->target, k,
                         tw_series_style(k, class_name(seen, k)));
    }
    add_regions(panel, seen, chances);
    return TW_OK;
}

/* With more columns, two classes are seen along the direction that tells them apart. */
void tw_add_scores(const tw_observed *seen) {
    double *scores = seen->work[0];
    for (int64_t i = 0; i < seen->count; i++) {
        scores[i] = margin(seen->chances + 2 * i, 2, 1);
    }
    tw_plot_panel *panel =
        tw_add_panel(seen->figure, "Decision boundary",
                     tw_figure_text(seen->figure, "fitted log-odds of %s", class_name(seen, 1)),
                     "density within each class");
    tw_range range = tw_range_of(scores, seen->count);
    tw_range_hold(&range, 0);
    for (int64_t k = 0; k < 2; k++) {
        tw_add_histogram(panel, seen, scores, tw_range_padded(range, 0.01),
                         lround(3 * cbrt((double)seen->count)), k,
                         (tw_style){.label = class_name(seen, k), .colour = tw_series_style(k, NULL).colour});
    }
    tw_add_rule(panel, (tw_xy){0, 0}, (tw_xy){0, 1}, (tw_style){"decision boundary", TW_INK, .width = 1.3});
}

/* For each class, the shares of its rows that the model gives to it, and to its commonest rival. */
void tw_add_confusion(const tw_observed *seen) {
    const int64_t classes = seen->classes, shown = tw_min(classes, MOST_NAMED);
    tw_figure *figure = seen->figure;
    double *counts = tw_take(&figure->memory, shown * classes);
    const char **names = (const char **)tw_take_items(&figure->memory, shown, sizeof *names);
    if (!counts || !names) {
        return;
    }
    memset(counts, 0, (size_t)(shown * classes) * sizeof *counts);
    for (int64_t i = 0; i < seen->count; i++) {
        if (seen->target[i] < (double)shown) {
            counts[(int64_t)seen->target[i] * classes + seen->likeliest[i]] += seen->weights[i];
        }
    }
    tw_plot_panel *panel =
        tw_add_panel(figure, shown < classes ? "Decisions, for the first classes" : "Decisions",
                     "share of the class's rows", seen->result->target);
    panel->y = (tw_axis){panel->y.title, TW_AXIS_NAMES, .names = names, .name_count = shown};
    panel->x.range = (tw_range){-0.04, 1.04};
    for (int64_t k = 0; k < shown; k++) {
        const double *own = counts + k * classes;
        double total = 0;
        int64_t rival = k == 0;
        for (int64_t other = 0; other < classes; other++) {
            total += own[other];
            rival = other != k && own[other] > own[rival] ? other : rival;
        }
        names[k] = tw_figure_text(figure, "%s", class_name(seen, k));
        tw_add_mark(panel, (tw_xy){own[k] / total, (double)k}, tw_series_style(1, "classed rightly"));
        if (own[rival] > 0) {
            const tw_xy at = {own[rival] / total, (double)k};
            tw_add_mark(panel, at, tw_series_style(0, "the commonest mistake"));
            tw_add_note(panel, at, class_name(seen, rival), TW_VERMILION);
        }
    }
}
