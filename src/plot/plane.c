/* A scene as contours in a plane, with what is infeasible or undefined shaded. */
#include "plot/axis.h"
#include "plot/scene.h"

#include <float.h>

enum {
    FINE = 257, /* nodes along a side; the coarser grids have 129, 65, ... */
    COARSEST = 9,
    MOST_OUTLINED = 8,
    VALUE = 0, /* the places of the fields; those of single constraints follow */
    EXCESS,
    FIRST_OUTLINED,
};

static const double ARROW_POINTS = 42;
static const double MOSTLY =
    0.9; /* a plane among many unknowns may miss the feasible set, and is then not shaded */
static const tw_style EDGE_STYLE = {.colour = 0x444444, .width = 1};

typedef struct survey {
    tw_field fields[FIRST_OUTLINED + MOST_OUTLINED];
    int count;
    int64_t constraints[FIRST_OUTLINED + MOST_OUTLINED]; /* the constraint of each field */
    double offset; /* taken off the values, where their labels would else differ only in late digits */
} survey;

/* The value midway between two nodes of a line, from the cubic through the nearest four where it exists. */
static double midway(const double *line, int64_t step, int64_t before, int64_t count) {
    const double *a = line + before * step;
    double cubic = NAN;
    if (before == 0) {
        cubic = (5 * a[0] + 15 * a[step] - 5 * a[2 * step] + a[3 * step]) / 16;
    } else if (before == count - 2) {
        cubic = (a[-2 * step] - 5 * a[-step] + 15 * a[0] + 5 * a[step]) / 16;
    } else {
        cubic = (9 * (a[0] + a[step]) - a[-step] - a[2 * step]) / 16;
    }
    return isfinite(cubic) ? cubic : a[0] / 2 + a[step] / 2;
}

/* Fills in a field that has values only at every `stride`th node, by halving the stride. */
static void refine(const tw_field *field, int64_t stride) {
    for (; stride > 1; stride /= 2) {
        const int64_t count = (FINE - 1) / stride + 1;
        for (int64_t row = 0; row < FINE; row += stride) {
            for (int64_t k = 0; k < count - 1; k++) {
                field->values[row * FINE + k * stride + stride / 2] =
                    midway(field->values + row * FINE, stride, k, count);
            }
        }
        for (int64_t column = 0; column < FINE; column += stride / 2) {
            for (int64_t k = 0; k < count - 1; k++) {
                field->values[(k * stride + stride / 2) * FINE + column] =
                    midway(field->values + column, stride * FINE, k, count);
            }
        }
    }
}

static tw_range within_bounds(const tw_scene *scene, tw_range view, int axis) {
    const tw_range bounds = tw_scene_bounds(scene, axis);
    return (tw_range){fmax(view.low, bounds.low), fmin(view.high, bounds.high)};
}

/* In two unknowns, constraints get lines of their own: equalities first. */
static void choose_outlined(const tw_scene *scene, survey *survey) {
    survey->count = scene->gate.constraint_count > 0 ? FIRST_OUTLINED : VALUE + 1;
    for (int pass = 0; pass < 2 && scene->free_count == 2; pass++) {
        for (int64_t i = 0; i < scene->gate.constraint_count; i++) {
            if (tw_scene_is_equality(scene, i) == (pass == 0) &&
                survey->count < FIRST_OUTLINED + MOST_OUTLINED) {
                survey->constraints[survey->count++] = i;
            }
        }
    }
}

/* False if there is no memory. */
static bool take_survey(tw_scene *scene, const tw_plot_panel *panel, survey *survey) {
    choose_outlined(scene, survey);
    for (int k = 0; k < survey->count; k++) {
        survey->fields[k] = tw_figure_field(scene->figure, within_bounds(scene, panel->x.range, 0),
                                            within_bounds(scene, panel->y.range, 1), FINE, FINE);
    }
    if (scene->figure->memory.failed) {
        return false;
    }
    int64_t stride = 1;
    while (FINE / stride > COARSEST && pow((double)FINE / (double)stride, 2) > scene->affordable) {
        stride *= 2;
    }
    for (int64_t row = 0; row < FINE; row += stride) {
        for (int64_t column = 0; column < FINE; column += stride) {
            const int64_t node = row * FINE + column;
            survey->fields[VALUE].values[node] =
                tw_scene_value(scene, tw_field_node(survey->fields, (double)column, (double)row));
            for (int k = EXCESS; k < survey->count; k++) {
                survey->fields[k].values[node] =
                    k == EXCESS ? tw_scene_excess(scene) : scene->constraints[survey->constraints[k]];
            }
        }
    }
    for (int k = 0; k < survey->count; k++) {
        refine(&survey->fields[k], stride);
    }
    return true;
}

static void take_offset(tw_plot_panel *panel, survey *survey) {
    double *values = survey->fields[VALUE].values;
    tw_range range = TW_EMPTY_RANGE;
    for (int64_t node = 0; node < FINE * FINE; node++) {
        tw_range_hold(&range, values[node]);
    }
    const bool is_only_rounding = range.high - range.low <= 64 * DBL_EPSILON * fabs(range.low);
    survey->offset = is_only_rounding ? 0 : tw_offset_for(range);
    for (int64_t node = 0; node < FINE * FINE; node++) {
        values[node] -= survey->offset;
    }
    panel->title = tw_figure_text(panel->figure, "%s%s", panel->title, tw_less_offset(survey->offset).text);
}

/* A blurred mask has a smooth edge, where the nodes' own would be a staircase. */
static void add_undefined(tw_plot_panel *panel, const tw_field *value) {
    static const int REACH = 2;
    bool any = false;
    for (int64_t node = 0; node < FINE * FINE; node++) {
        any = any || isnan(value->values[node]);
    }
    const tw_field mask =
        any ? tw_figure_field(panel->figure, value->x, value->y, FINE, FINE) : (tw_field){0};
    for (int64_t node = 0; mask.values && node < FINE * FINE; node++) {
        for (int64_t near = 0; isnan(value->values[node]) && near < (2 * REACH + 1) * (2 * REACH + 1);
             near++) {
            const int64_t row = node / FINE + near / (2 * REACH + 1) - REACH;
            const int64_t column = node % FINE + near % (2 * REACH + 1) - REACH;
            if (row >= 0 && row < FINE && column >= 0 && column < FINE) {
                mask.values[row * FINE + column]++;
            }
        }
    }
    if (mask.values) {
        tw_add_region(panel, mask, 7.5, TW_UNDEFINED_STYLE);
    }
}

/* Returns whether anything is shaded. */
static bool add_constraints(tw_scene *scene, tw_plot_panel *panel, const survey *survey) {
    int64_t broken = 0;
    for (int64_t node = 0; survey->count > EXCESS && node < FINE * FINE; node++) {
        broken += survey->fields[EXCESS].values[node] > 0;
    }
    const bool shaded = broken > 0 && (scene->free_count == 2 || broken < MOSTLY * FINE * FINE);
    if (shaded) {
        tw_add_region(panel, survey->fields[EXCESS], 0, TW_INFEASIBLE_STYLE);
        tw_add_level(panel, survey->fields[EXCESS], 0, EDGE_STYLE);
    }
    for (int k = FIRST_OUTLINED; k < survey->count; k++) {
        const int64_t i = survey->constraints[k];
        const double limits[] = {scene->gate.constraint_lower[i], scene->gate.constraint_upper[i]};
        if (tw_scene_is_equality(scene, i)) {
            const tw_name name = tw_gate_name(&scene->gate, TW_CONSTRAINT, i);
            const tw_style style = {tw_figure_text(scene->figure, "equality “%s”", name.text), TW_INK,
                                    .width = 1.7, .dashed = (k - FIRST_OUTLINED) % 2};
            tw_add_level(panel, survey->fields[k], limits[0], style);
            continue;
        }
        for (int side = 0; side < 2; side++) {
            if (isfinite(limits[side])) {
                tw_add_level(panel, survey->fields[k], limits[side],
                             (tw_style){.colour = TW_INK, .width = 0.6});
            }
        }
    }
    return shaded;
}

static void add_bounds(tw_plot_panel *panel, const tw_field *inner) {
    const tw_range x = panel->x.range, y = panel->y.range;
    const tw_range strips[][2] = {{{x.low, inner->x.low}, y},
                                  {{inner->x.high, x.high}, y},
                                  {inner->x, {y.low, inner->y.low}},
                                  {inner->x, {inner->y.high, y.high}}};
    const tw_range edges[][2] = {{{inner->x.low, inner->x.low}, inner->y},
                                 {{inner->x.high, inner->x.high}, inner->y},
                                 {inner->x, {inner->y.low, inner->y.low}},
                                 {inner->x, {inner->y.high, inner->y.high}}};
    for (int side = 0; side < 4; side++) {
        const tw_range across = strips[side][0], up = strips[side][1];
        if (across.low < across.high && up.low < up.high) {
            tw_add_band(panel, (double[]){across.low, across.high}, (double[]){up.low, up.low},
                        (double[]){up.high, up.high}, 2, TW_INFEASIBLE_STYLE);
            tw_add_segment(panel, (tw_xy){edges[side][0].low, edges[side][1].low},
                           (tw_xy){edges[side][0].high, edges[side][1].high}, EDGE_STYLE);
        }
    }
}

/* Only on equal scales does the arrow cross the contour at a right angle. */
static void add_gradient(tw_scene *scene, tw_plot_panel *panel, const survey *survey, bool equal_scales) {
    const tw_field *value = &survey->fields[VALUE];
    const tw_xy at = tw_scene_project(scene, scene->landmarks[0].x);
    const char *place = scene->landmarks[0].style.label;
    tw_add_level(panel, *value, tw_scene_value(scene, at) - survey->offset,
                 (tw_style){tw_figure_text(scene->figure, "contour at the %s", place), TW_BLUE, .width = 1.1,
                            .dashed = true});
    const double length = ARROW_POINTS * (panel->x.range.high - panel->x.range.low) / panel->size.x;
    const double step = 1e-6 * length;
    const tw_xy low = {fmax(at.x - step, value->x.low), fmax(at.y - step, value->y.low)};
    const tw_xy high = {fmin(at.x + step, value->x.high), fmin(at.y + step, value->y.high)};
    const tw_xy slope = {
        (tw_scene_value(scene, (tw_xy){high.x, at.y}) - tw_scene_value(scene, (tw_xy){low.x, at.y})) /
            (high.x - low.x),
        (tw_scene_value(scene, (tw_xy){at.x, high.y}) - tw_scene_value(scene, (tw_xy){at.x, low.y})) /
            (high.y - low.y)};
    const double scale = length / hypot(slope.x, slope.y);
    if (equal_scales && isfinite(scale)) {
        tw_add_arrow(panel, at, (tw_xy){at.x + scale * slope.x, at.y + scale * slope.y},
                     (tw_style){"gradient's direction", TW_BLUE, .width = 1.6});
    }
}

static tw_plot_panel *add_titled_panel(tw_scene *scene) {
    tw_figure *figure = scene->figure;
    const char *title = tw_figure_text(figure, "Contours of the %s", scene->routes.value_name);
    if (scene->free_count == 2) {
        return tw_add_panel(figure, title, tw_gate_name(&scene->gate, TW_UNKNOWN, scene->axes[0]).text,
                            tw_gate_name(&scene->gate, TW_UNKNOWN, scene->axes[1]).text);
    }
    const bool has_path = scene->routes.each[0].points.count > 1;
    return tw_add_panel(figure, title, has_path ? "main direction of the path" : "first direction",
                        "second direction");
}

/* What a reader could otherwise get wrong. */
static void write_caption(const tw_scene *scene, bool shaded, bool equal_scales) {
    const char *scales =
        equal_scales ? "" : "The axes of the contours have different scales, so angles are not true.";
    const char *left_out = "";
    for (int64_t i = 0; i < scene->gate.constraint_count; i++) {
        if (!shaded || tw_scene_is_equality(scene, i)) {
            left_out = shaded ? "Equality constraints are not shown. " : "The constraints are not shown. ";
        }
    }

    if (scene->free_count == 2) {
        scene->figure->caption = scales;
        return;
    }
    scene->figure->caption = tw_figure_text(
        scene->figure, "The contours are in one plane of the %lld dimensions. %s%s%s%s",
        (long long)scene->free_count,
        scene->routes.each[0].points.count > 1 ? "The path is projected onto it. "
                                               : "Only the points that lie in it are marked. ",
        scene->gate.bounded ? "An unknown that would pass a bound is held there. " : "", left_out, scales);
}

void tw_add_plane(tw_scene *scene) {
    tw_plot_panel *panel = add_titled_panel(scene);
    const bool equal_scales = tw_choose_view(scene, panel);
    survey survey = {0};
    if (!take_survey(scene, panel, &survey)) {
        return;
    }
    take_offset(panel, &survey);
    tw_add_contours(panel, survey.fields[VALUE]);
    add_undefined(panel, &survey.fields[VALUE]);
    write_caption(scene, add_constraints(scene, panel, &survey), equal_scales);
    add_bounds(panel, &survey.fields[VALUE]);
    if (scene->free_count == 2 && scene->chord[0]) {
        tw_add_segment(panel, tw_scene_project(scene, scene->chord[0]),
                       tw_scene_project(scene, scene->chord[1]), tw_chord_style(scene));
    }
    tw_add_paths(scene, panel);
    if (scene->free_count == 2 && scene->landmarks[0].with_gradient) {
        add_gradient(scene, panel, &survey, equal_scales);
    }
    tw_add_landmarks(scene, panel);
}
