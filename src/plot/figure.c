#include "plot/figure.h"

#include "base/error.h"
#include "base/integers.h"

#include <assert.h>
#include <float.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static const tw_xy PANEL_SIZE = {300, 240};
static const double CELL_POINTS = 3.5; /* the side of a density's cell */

tw_style tw_series_style(int64_t index, const char *label) {
    static const tw_colour colours[TW_MOST_RUNS] = {TW_VERMILION, TW_BLUE,   TW_GREEN, TW_INK,
                                                    TW_PURPLE,    TW_ORANGE, TW_SKY,   TW_GREY};
    index %= TW_MOST_RUNS;
    return (tw_style){.label = label, .colour = colours[index], .mark = (tw_mark)(TW_MARK_CIRCLE + index)};
}

tw_range tw_range_padded(tw_range range, double share) {
    if (range.low > range.high) {
        return (tw_range){0, 1};
    }
    const double size = fmax(fabs(range.low), fabs(range.high));
    double margin = share * range.high - share * range.low;
    if (range.high - range.low <= fmax(64 * DBL_EPSILON * size, 1e-290)) {
        margin = size > 1e-280 ? size / 2 : 1;
    }
    return (tw_range){fmax(range.low - margin, -DBL_MAX / 2), fmin(range.high + margin, DBL_MAX / 2)};
}

const char *tw_figure_text(tw_figure *figure, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int64_t size = 1 + tw_max(vsnprintf(NULL, 0, format, arguments), 0);
    va_end(arguments);
    char *text = tw_take_items(&figure->memory, size, 1);
    if (!text) {
        return "";
    }
    va_start(arguments, format);
    vsnprintf(text, (size_t)size, format, arguments);
    va_end(arguments);
    return text;
}

static const char *copy_of(tw_figure *figure, const char *text) {
    return text ? tw_figure_text(figure, "%s", text) : NULL;
}

tw_code tw_figure_create(const char *title, tw_figure **figure, tw_error *error) {
    *figure = calloc(1, sizeof **figure);
    if (!*figure) {
        return tw_out_of_memory(error);
    }
    (*figure)->title = copy_of(*figure, title);
    (*figure)->step_name = "iteration";
    return TW_OK;
}

tw_code tw_figure_finish(tw_figure **figure, tw_code code, tw_error *error) {
    if (code == TW_OK && (*figure)->memory.failed) {
        code = tw_out_of_memory(error);
    }
    if (code != TW_OK) {
        tw_figure_free(*figure);
        *figure = NULL;
    }
    return code;
}

void tw_figure_free(tw_figure *figure) {
    if (figure) {
        tw_workspace_free(&figure->memory);
        free(figure);
    }
}

tw_plot_panel *tw_add_panel(tw_figure *figure, const char *title, const char *x_title, const char *y_title) {
    assert(figure->panel_count < TW_MOST_PANELS);
    tw_plot_panel *panel = &figure->panels[figure->panel_count++];
    *panel = (tw_plot_panel){.figure = figure,
                             .title = copy_of(figure, title),
                             .x.title = copy_of(figure, x_title),
                             .y.title = copy_of(figure, y_title),
                             .size = PANEL_SIZE};
    return panel;
}

/* With room for `count` points. NULL if there is none. */
static tw_plot_layer *add_layer(tw_plot_panel *panel, tw_layer_kind kind, int64_t count, tw_style style) {
    tw_workspace *memory = &panel->figure->memory;
    tw_plot_layer *layer = tw_take_items(memory, 1, sizeof *layer);
    tw_xy *points = tw_take_items(memory, count + 1, sizeof *points);
    if (memory->failed) {
        return NULL;
    }
    const bool is_fill = kind == TW_LAYER_AREA || kind == TW_LAYER_REGION;
    const double usual_opacity = is_fill ? 0.22 : 1;
    const double usual_radius = kind == TW_LAYER_LINE ? 2.2 : 2.8;
    style.label = copy_of(panel->figure, style.label);
    style.opacity = style.opacity > 0 ? style.opacity : usual_opacity;
    style.width = style.width > 0 ? style.width : 1.4;
    style.radius = style.radius > 0 ? style.radius : usual_radius;
    *layer = (tw_plot_layer){.kind = kind, .style = style, .points = points, .count = count};
    *(panel->last ? &panel->last->next : &panel->first) = layer;
    panel->last = layer;
    return layer;
}

static tw_plot_layer *add_points(tw_plot_panel *panel, tw_layer_kind kind, const double *x, const double *y,
                                 int64_t count, tw_style style) {
    tw_plot_layer *layer = add_layer(panel, kind, count, style);
    for (int64_t i = 0; layer && i < count; i++) {
        layer->points[i] = (tw_xy){x[i], y[i]};
    }
    return layer;
}

static void add_pair(tw_plot_panel *panel, tw_layer_kind kind, tw_xy a, tw_xy b, tw_style style) {
    add_points(panel, kind, (double[]){a.x, b.x}, (double[]){a.y, b.y}, 2, style);
}

void tw_add_line(tw_plot_panel *panel, const double *x, const double *y, int64_t count, tw_style style) {
    add_points(panel, TW_LAYER_LINE, x, y, count, style);
}

void tw_add_marks(tw_plot_panel *panel, const double *x, const double *y, int64_t count, tw_style style) {
    style.mark = style.mark != TW_MARK_NONE ? style.mark : TW_MARK_CIRCLE;
    add_points(panel, TW_LAYER_MARKS, x, y, count, style);
}

void tw_add_mark(tw_plot_panel *panel, tw_xy at, tw_style style) {
    tw_add_marks(panel, &at.x, &at.y, 1, style);
}

void tw_add_segment(tw_plot_panel *panel, tw_xy from, tw_xy to, tw_style style) {
    add_pair(panel, TW_LAYER_LINE, from, to, style);
}

void tw_add_arrow(tw_plot_panel *panel, tw_xy from, tw_xy to, tw_style style) {
    add_pair(panel, TW_LAYER_ARROW, from, to, style);
}

void tw_add_rule(tw_plot_panel *panel, tw_xy through, tw_xy and_through, tw_style style) {
    style.loose = true;
    add_pair(panel, TW_LAYER_RULE, through, and_through, style);
}

void tw_add_track(tw_plot_panel *panel, const double *x, const double *y, const double *steps, int64_t count,
                  tw_style style) {
    double *copy = tw_take(&panel->figure->memory, count + 1);
    tw_plot_layer *layer = add_points(panel, TW_LAYER_LINE, x, y, count, style);
    if (layer) {
        layer->steps = memcpy(copy, steps, (size_t)count * sizeof *copy);
    }
}

void tw_add_band(tw_plot_panel *panel, const double *x, const double *lower, const double *upper,
                 int64_t count, tw_style style) {
    for (int64_t first = 0, end = 0; first < count; first = ++end) {
        while (end < count && isfinite(x[end]) && isfinite(lower[end]) && isfinite(upper[end])) {
            end++;
        }
        tw_plot_layer *layer = end > first ? add_layer(panel, TW_LAYER_AREA, 2 * (end - first), style) : NULL;
        for (int64_t i = first; layer && i < end; i++) {
            layer->points[i - first] = (tw_xy){x[i], lower[i]};
            layer->points[layer->count - 1 - (i - first)] = (tw_xy){x[i], upper[i]};
        }
    }
}

void tw_add_note(tw_plot_panel *panel, tw_xy at, const char *text, tw_colour colour) {
    tw_plot_layer *layer =
        add_points(panel, TW_LAYER_NOTE, &at.x, &at.y, 1, (tw_style){.colour = colour, .loose = true});
    if (layer) {
        layer->text = copy_of(panel->figure, text);
    }
}

tw_field tw_figure_field(tw_figure *figure, tw_range x, tw_range y, int64_t columns, int64_t rows) {
    double *values = tw_take(&figure->memory, columns * rows);
    if (values) {
        memset(values, 0, (size_t)(columns * rows) * sizeof *values);
    }
    return (tw_field){x, y, columns, rows, values};
}

static void add_field(tw_plot_panel *panel, tw_layer_kind kind, tw_field field, double level,
                      tw_style style) {
    tw_plot_layer *layer = add_layer(panel, kind, 2, style);
    if (layer) {
        layer->points[0] = (tw_xy){field.x.low, field.y.low};
        layer->points[1] = (tw_xy){field.x.high, field.y.high};
        layer->field = field;
        layer->level = level;
    }
}

/* A node of `counts` is a cell's centre. */
static void add_density(tw_plot_panel *panel, tw_field counts, tw_style style) {
    add_field(panel, TW_LAYER_DENSITY, counts, 0, style);
}

void tw_add_contours(tw_plot_panel *panel, tw_field field) {
    add_field(panel, TW_LAYER_CONTOURS, field, 0, (tw_style){0});
}

void tw_add_level(tw_plot_panel *panel, tw_field field, double level, tw_style style) {
    add_field(panel, TW_LAYER_LEVEL, field, level, style);
}

void tw_add_region(tw_plot_panel *panel, tw_field field, double level, tw_style style) {
    add_field(panel, TW_LAYER_REGION, field, level, style);
}

static tw_range range_to_count(const tw_axis *axis, const double *values, int64_t count) {
    return axis->range.low < axis->range.high ? axis->range : tw_range_padded(tw_range_of(values, count), 0);
}

void tw_add_scatter(tw_plot_panel *panel, const double *x, const double *y, int64_t count, tw_style style) {
    if (count <= TW_MOST_MARKS) {
        const double crowding = fmax((double)count / 60, 1);
        style.radius = style.radius > 0 ? style.radius : 2.8 * pow(crowding, -0.16);
        style.opacity = style.opacity > 0 ? style.opacity : 0.85 * pow(crowding, -0.2);
        tw_add_marks(panel, x, y, count, style);
        return;
    }
    const tw_field counts = tw_figure_field(
        panel->figure, range_to_count(&panel->x, x, count), range_to_count(&panel->y, y, count),
        lround(panel->size.x / CELL_POINTS), lround(panel->size.y / CELL_POINTS));
    for (int64_t i = 0; counts.values && i < count; i++) {
        const double column = tw_range_share(counts.x, x[i]) * (double)(counts.columns - 1) + 0.5;
        const double row = tw_range_share(counts.y, y[i]) * (double)(counts.rows - 1) + 0.5;
        if (column >= 0 && column < (double)counts.columns && row >= 0 && row < (double)counts.rows) {
            counts.values[(int64_t)row * counts.columns + (int64_t)column]++;
        }
    }
    if (style.label) {
        style.label = tw_figure_text(panel->figure, "%s (darker where denser)", style.label);
    }
    add_density(panel, counts, style);
}
