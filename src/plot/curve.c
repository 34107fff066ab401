/* A scene along a line: the graph of a function of one unknown, or of any function along a chord. */
#include "base/integers.h"
#include "linalg/vectors.h"
#include "plot/contour.h"
#include "plot/scene.h"

enum {
    MOST_SAMPLES = 801,
    FEWEST_SAMPLES = 25,
    BISECTIONS = 30,
    MOST_JUMPS = 40,
    PARABOLAS = 4,
    PARABOLA_POINTS = 61,
    NUMBERED_ITERATES = 6,
};

static const double VISIBLE_GAP = 0.08; /* between a chord and the graph, as a share of the height shown */
static const tw_style GRAPH_STYLE = {.colour = TW_INK, .width = 1.6};

typedef struct graph {
    int64_t count;
    double x[MOST_SAMPLES], y[MOST_SAMPLES];
    double excess[MOST_SAMPLES];
} graph;

static double value_at(tw_scene *scene, double x) {
    return tw_scene_value(scene, (tw_xy){x, 0});
}

static void sample(tw_scene *scene, tw_range range, graph *graph) {
    graph->count = (int64_t)fmin(fmax(scene->affordable, FEWEST_SAMPLES), MOST_SAMPLES);
    for (int64_t i = 0; i < graph->count; i++) {
        graph->x[i] = tw_range_at(range, (double)i / (double)(graph->count - 1));
        graph->y[i] = value_at(scene, graph->x[i]);
        graph->excess[i] = tw_scene_excess(scene);
    }
}

/* The range of the values, less the part of a pole or a steep wall that would flatten all the rest. */
static tw_range usual_heights(const graph *graph) {
    double sorted[MOST_SAMPLES];
    tw_copy(graph->count, graph->y, sorted);
    const int64_t count = tw_sort_finite(sorted, graph->count);
    if (count == 0) {
        return TW_EMPTY_RANGE;
    }
    const tw_range bulk = {tw_quantile(sorted, count, 0.1), tw_quantile(sorted, count, 0.88)};
    const double span = bulk.high - bulk.low;
    const double low = sorted[0], high = sorted[count - 1];
    return (tw_range){span > 0 && low < bulk.low - 4 * span ? bulk.low - span : low,
                      span > 0 && high > bulk.high + 2 * span ? bulk.high + 0.7 * span : high};
}

/* Whether the rise between two samples stays as they close in on it, as at a step or a pole. */
static bool jumps(tw_scene *scene, tw_xy a, tw_xy b) {
    const double rise = fabs(b.y - a.y);
    for (int k = 0; k < BISECTIONS && fabs(b.y - a.y) > rise / 4; k++) {
        const tw_xy middle = {a.x / 2 + b.x / 2, value_at(scene, a.x / 2 + b.x / 2)};
        *(fabs(middle.y - a.y) > fabs(middle.y - b.y) ? &b : &a) = middle;
    }
    return !(fabs(b.y - a.y) <= rise / 4);
}

/* In pieces, so that no line joins the two sides of a jump. */
static void add_graph(tw_scene *scene, tw_plot_panel *panel, const graph *graph, tw_range heights) {
    const double steep = (heights.high - heights.low) / 40;
    int64_t first = 0;
    for (int64_t i = 1, tests = 0; i < graph->count && graph->count == MOST_SAMPLES && tests < MOST_JUMPS;
         i++) {
        const double *y = graph->y + i;
        const double rise = fabs(y[0] - y[-1]);
        const bool stands_out =
            !(i > 1 && rise < fabs(y[-1] - y[-2])) && !(i + 1 < graph->count && rise < fabs(y[1] - y[0]));
        if (rise > steep && stands_out && ++tests &&
            jumps(scene, (tw_xy){graph->x[i - 1], y[-1]}, (tw_xy){graph->x[i], y[0]})) {
            tw_add_line(panel, graph->x + first, graph->y + first, i - first, GRAPH_STYLE);
            first = i;
        }
    }
    tw_add_line(panel, graph->x + first, graph->y + first, graph->count - first, GRAPH_STYLE);
}

static void add_strip(tw_plot_panel *panel, tw_range x, tw_style style) {
    const tw_range y = panel->y.range;
    if (x.low < x.high) {
        tw_add_band(panel, (double[]){x.low, x.high}, (double[]){y.low, y.low}, (double[]){y.high, y.high}, 2,
                    style);
    }
}

/* Shades the runs of samples that are undefined, or else those that are infeasible. */
static void add_strips(tw_plot_panel *panel, const graph *graph, bool undefined) {
    const double half = (graph->x[1] - graph->x[0]) / 2;
    tw_style style = undefined ? TW_UNDEFINED_STYLE : TW_INFEASIBLE_STYLE;
    style.opacity *= undefined ? 0.6 : 1;
    for (int64_t first = 0, end = 0; first < graph->count; first = ++end) {
        while (end < graph->count && (undefined ? isnan(graph->y[end]) : graph->excess[end] > 0)) {
            end++;
        }
        if (end > first + 1) {
            add_strip(panel, (tw_range){graph->x[first] - half, graph->x[end - 1] + half}, style);
        }
    }
}

/* The function's value, slope and curvature at x, by differences. */
typedef struct taylor {
    double x, value, slope, curvature;
} taylor;

static taylor taylor_at(tw_scene *scene, double x, double step) {
    const double before = value_at(scene, x - step), value = value_at(scene, x),
                 after = value_at(scene, x + step);
    return (taylor){x, value, (after - before) / (2 * step),
                    (after - value + (before - value)) / step / step};
}

static double taylor_value(taylor model, double x) {
    return model.value + (x - model.x) * (model.slope + (x - model.x) * model.curvature / 2);
}

/* The parabola that touches the graph at each early iterate, and the line from its vertex back to the graph.
 */
static void add_parabolas(tw_scene *scene, tw_plot_panel *panel, const tw_route *route, tw_range *heights) {
    const double width = panel->x.range.high - panel->x.range.low;
    const tw_colour colour = scene->routes.count > 1 ? route->style.colour : TW_BLUE;
    for (int64_t row = 0;
         row < tw_min(tw_min(route->points.count - 1, PARABOLAS), tw_tame_points(scene, route)); row++) {
        const taylor model =
            taylor_at(scene, tw_scene_project(scene, tw_route_x(route, row)).x, 1e-4 * width);
        const double vertex = model.x - model.slope / model.curvature;
        const double reach = fmin(1.5 * fabs(vertex - model.x) + 0.04 * width, 2 * width);
        if (!isfinite(vertex) || (row > 0 && fabs(vertex - model.x) < 0.025 * width)) {
            continue;
        }
        double x[PARABOLA_POINTS], y[PARABOLA_POINTS];
        const double middle = fabs(vertex - model.x) < width ? vertex : model.x;
        for (int k = 0; k < PARABOLA_POINTS; k++) {
            x[k] = middle + reach * (2.0 * k / (PARABOLA_POINTS - 1) - 1);
            y[k] = taylor_value(model, x[k]);
        }
        tw_add_line(panel, x, y, PARABOLA_POINTS,
                    (tw_style){"Newton's parabolas", colour, .width = 1, .dashed = true});
        const tw_xy bottom = {vertex, taylor_value(model, vertex)};
        tw_add_segment(panel, bottom, (tw_xy){vertex, value_at(scene, vertex)},
                       (tw_style){.colour = colour, .width = 0.6});
        tw_add_mark(panel, bottom, (tw_style){.colour = colour, .radius = 2, .hollow = true});
        const double share = tw_range_share(panel->x.range, vertex);
        tw_range_hold(heights, share > 0 && share < 1 && fabs(tw_range_share(*heights, bottom.y) - 0.5) < 1.5
                                   ? bottom.y
                                   : NAN);
    }
}

/* Three points of the graph: the ends of a chord, and one between them that is on its wrong side. */
typedef struct chord {
    tw_xy from, to, probe;
} chord;

static chord chord_of(tw_scene *scene, double from, double to, double share) {
    const double between = tw_range_at((tw_range){from, to}, share);
    return (chord){
        {from, value_at(scene, from)}, {to, value_at(scene, to)}, {between, value_at(scene, between)}};
}

static double gap_of(chord chord) {
    return chord.probe.y - tw_range_at((tw_range){chord.from.y, chord.to.y},
                                       tw_range_share((tw_range){chord.from.x, chord.to.x}, chord.probe.x));
}

/* The proof's chord may be too short to see, or span a pole. This is the one between samples with the widest
 * gap at its middle, along which the graph stays in view and on one side; or the proof's if no gap is
 * visible. */
static chord plainest_chord(const graph *graph, tw_range heights, chord best) {
    double widest = VISIBLE_GAP / 2 * (heights.high - heights.low);
    const int64_t stride = 2 * tw_max(graph->count / 160, 1);
    const double side = copysign(1, gap_of(best));
    for (int64_t first = 0; first < graph->count; first += stride) {
        for (int64_t last = first + stride; last < graph->count; last += stride) {
            const int64_t middle = (first + last) / 2;
            chord trial = {{graph->x[first], graph->y[first]},
                           {graph->x[last], graph->y[last]},
                           {graph->x[middle], graph->y[middle]}};
            bool plain = side * gap_of(trial) > widest;
            for (int64_t i = first; plain && i <= last; i++) {
                const chord at = {trial.from, trial.to, {graph->x[i], graph->y[i]}};
                plain = tw_range_holds(heights, graph->y[i]) &&
                        (side * gap_of(at) >= 0 || i == first || i == last);
            }
            best = plain ? trial : best;
            widest = plain ? side * gap_of(trial) : widest;
        }
    }
    return best;
}

static void add_witness(const tw_scene *scene, tw_plot_panel *panel, chord chord) {
    tw_add_segment(panel, chord.from, chord.to, tw_chord_style(scene));
    tw_add_segment(panel, (tw_xy){chord.probe.x, chord.probe.y - gap_of(chord)}, chord.probe,
                   (tw_style){.colour = TW_PURPLE, .width = 1, .dashed = true});
}

/* The heights of all that must be in view. */
static tw_range find_heights(tw_scene *scene, const graph *graph) {
    tw_range heights = usual_heights(graph);
    for (const tw_route *route = scene->routes.each; route < scene->routes.each + scene->routes.count;
         route++) {
        if (route->points.count > 0) {
            tw_range_hold(&heights, tw_series_row(&route->points, 0)[TW_AT_OBJECTIVE]);
        }
    }
    for (int64_t k = 0; k < scene->landmark_count; k++) {
        tw_range_hold(&heights, value_at(scene, tw_scene_project(scene, scene->landmarks[k].x).x));
    }
    for (int end = 0; scene->chord[0] && end < 2; end++) {
        tw_range_hold(&heights, value_at(scene, tw_scene_project(scene, scene->chord[end]).x));
    }
    return heights;
}

static void number_iterates(tw_scene *scene, tw_plot_panel *panel, const tw_route *route) {
    double last = INFINITY;
    for (int64_t row = 0; row < tw_min(route->points.count, NUMBERED_ITERATES); row++) {
        const double *numbers = tw_series_row(&route->points, row);
        const tw_xy at = {tw_scene_project(scene, tw_route_x(route, row)).x, numbers[TW_AT_OBJECTIVE]};
        if (fabs(at.x - last) > 0.03 * (panel->x.range.high - panel->x.range.low)) {
            tw_add_note(panel, at, tw_figure_text(scene->figure, "%.0f", numbers[TW_AT_ITERATION]),
                        route->style.colour);
        }
        last = at.x;
    }
}

void tw_add_curve(tw_scene *scene) {
    tw_plot_panel *panel =
        tw_add_panel(scene->figure, scene->routes.count > 0 ? "Iterates" : NULL,
                     tw_gate_name(&scene->gate, TW_UNKNOWN, scene->axes[0]).text, scene->routes.value_name);
    tw_choose_view(scene, panel);
    const tw_range view = panel->x.range, bounds = tw_scene_bounds(scene, 0);
    graph graph;
    sample(scene, (tw_range){fmax(view.low, bounds.low), fmin(view.high, bounds.high)}, &graph);
    tw_range heights = find_heights(scene, &graph);
    for (const tw_route *route = scene->routes.each; route < scene->routes.each + scene->routes.count;
         route++) {
        if (route->is_newton) {
            add_parabolas(scene, panel, route, &heights);
        }
    }
    panel->y.range = tw_range_padded(heights, 0.07);
    add_strips(panel, &graph, true);
    add_strips(panel, &graph, false);
    add_strip(panel, (tw_range){view.low, bounds.low}, TW_INFEASIBLE_STYLE);
    add_strip(panel, (tw_range){bounds.high, view.high}, TW_INFEASIBLE_STYLE);
    add_graph(scene, panel, &graph, heights);
    if (scene->chord[0]) {
        const chord proven = chord_of(scene, tw_scene_project(scene, scene->chord[0]).x,
                                      tw_scene_project(scene, scene->chord[1]).x, scene->chord_share);
        add_witness(scene, panel, plainest_chord(&graph, heights, proven));
    }
    if (scene->landmarks[0].with_gradient) {
        const double width = view.high - view.low;
        const taylor model = taylor_at(scene, tw_scene_project(scene, scene->landmarks[0].x).x, 1e-6 * width);
        tw_add_rule(panel, (tw_xy){model.x, model.value},
                    (tw_xy){model.x + width, model.value + width * model.slope},
                    (tw_style){"tangent at the given point", TW_BLUE, .width = 1, .dashed = true});
    }
    tw_add_paths(scene, panel);
    tw_add_landmarks(scene, panel);
    if (scene->routes.count == 1 && scene->routes.each[0].points.count > 1) {
        number_iterates(scene, panel, scene->routes.each);
    }
}

/* It takes the scene's plane over, so it comes after the contours. Where the graph would seem to lie on the
 * chord, it shows their difference. */
void tw_add_chord(tw_scene *scene) {
    tw_plot_panel *panel = tw_add_panel(scene->figure, "Along the chord", "share of the way from one end",
                                        scene->routes.value_name);
    panel->size.y = panel[-1].size.y;
    tw_copy(scene->gate.size, scene->chord[0], scene->origin);
    tw_subtract(scene->gate.size, scene->chord[1], scene->chord[0], scene->direction[0]);
    graph graph;
    sample(scene, (tw_range){0, 1}, &graph);
    chord witness = chord_of(scene, 0, 1, scene->chord_share);
    if (fabs(gap_of(witness)) < VISIBLE_GAP * fabs(witness.to.y - witness.from.y)) {
        for (int64_t i = 0; i < graph.count; i++) {
            graph.y[i] -= tw_range_at((tw_range){witness.from.y, witness.to.y}, graph.x[i]);
        }
        witness = (chord){{0, 0}, {1, 0}, {witness.probe.x, gap_of(witness)}};
        panel->y.title = tw_figure_text(scene->figure, "%s − chord", scene->routes.value_name);
    }
    tw_range heights = usual_heights(&graph);
    tw_range_hold(&heights, witness.from.y);
    tw_range_hold(&heights, witness.to.y);
    panel->y.range = tw_range_padded(heights, 0.07);
    add_graph(scene, panel, &graph, heights);
    add_witness(scene, panel, witness);
}
