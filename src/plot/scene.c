#include "plot/scene.h"

#include "base/error.h"
#include "linalg/vectors.h"

static const double SAMPLING_SECONDS = 0.06;
static const double IN_PLANE =
    1e-6; /* a landmark's distance from the plane, relative to that from the origin */

const tw_style TW_INFEASIBLE_STYLE = {"infeasible", 0x555555, .opacity = 0.15, .dashed = true, .loose = true};
const tw_style TW_UNDEFINED_STYLE = {"undefined", 0xCFCFCF, .opacity = 1, .loose = true};

tw_style tw_chord_style(const tw_scene *scene) {
    return (tw_style){scene->routes.maximize ? "a chord that shows it is not concave"
                                             : "a chord that shows it is not convex",
                      TW_PURPLE, .width = 1.8, .mark = TW_MARK_CIRCLE};
}

double tw_scene_value(tw_scene *scene, tw_xy at) {
    for (int64_t j = 0; j < scene->gate.size; j++) {
        scene->x[j] = scene->origin[j] + at.x * scene->direction[0][j] + at.y * scene->direction[1][j];
    }
    tw_gate_project(&scene->gate, scene->x);
    double value = NAN;
    if (!tw_gate_value(&scene->gate, scene->x, &value)) {
        return NAN;
    }
    return scene->gate.problem->maximize ? -value : value;
}

double tw_scene_excess(tw_scene *scene) {
    tw_gate *gate = &scene->gate;
    const bool defined =
        gate->constraint_count > 0 && tw_gate_constraints(gate, scene->x, scene->constraints);
    double excess = NAN;
    for (int64_t i = 0; i < gate->constraint_count; i++) {
        const double value = scene->constraints[i] = defined ? scene->constraints[i] : NAN;
        if (!defined) {
            excess = 1;
        } else if (!tw_scene_is_equality(scene, i)) {
            excess = fmax(excess, fmax(gate->constraint_lower[i] - value, value - gate->constraint_upper[i]));
        }
    }
    return excess;
}

tw_xy tw_scene_project(const tw_scene *scene, const double *x) {
    if (scene->free_count <= 2) {
        return (tw_xy){x[scene->axes[0]], scene->free_count == 2 ? x[scene->axes[1]] : 0};
    }
    tw_xy at = {0};
    for (int64_t j = 0; j < scene->gate.size; j++) {
        at.x += (x[j] - scene->origin[j]) * scene->direction[0][j];
        at.y += (x[j] - scene->origin[j]) * scene->direction[1][j];
    }
    return at;
}

tw_range tw_scene_bounds(const tw_scene *scene, int axis) {
    if (scene->free_count > 2 || !scene->gate.bounded) {
        return (tw_range){-INFINITY, INFINITY};
    }
    return (tw_range){scene->gate.lower[scene->axes[axis]], scene->gate.upper[scene->axes[axis]]};
}

/* Where a point is drawn: on a curve, at its height. */
static tw_xy place(tw_scene *scene, const double *x) {
    const tw_xy at = tw_scene_project(scene, x);
    return scene->free_count >= 2 ? at : (tw_xy){at.x, tw_scene_value(scene, at)};
}

/* A path that runs away ends where it leaves the view, which its ever wider swings would else cover. */
static void add_path(tw_scene *scene, tw_plot_panel *panel, const tw_route *route) {
    const int64_t count = route->points.count;
    double *steps = tw_take(&scene->figure->memory, 3 * count + 1);
    if (!steps) {
        return;
    }
    double *x = steps + count, *y = x + count;
    int64_t row = 0;
    for (bool goes_on = true; goes_on && row < count; row++) {
        const tw_xy at = tw_scene_project(scene, tw_route_x(route, row));
        steps[row] = tw_series_row(&route->points, row)[TW_AT_ITERATION];
        x[row] = at.x;
        y[row] = scene->free_count >= 2 ? at.y : tw_series_row(&route->points, row)[TW_AT_OBJECTIVE];
        goes_on = !tw_runs_away(&scene->routes, route) ||
                  (tw_range_holds(panel->x.range, x[row]) && tw_range_holds(panel->y.range, y[row]));
    }
    tw_style style = route->style;
    style.width = style.width == 0 && scene->free_count < 2 ? 0.9 : style.width;
    style.radius = row <= 30 ? 2.5 : 1.9;
    if (row > 1) {
        tw_add_track(panel, x, y, steps, row, style);
    }
}

void tw_add_paths(tw_scene *scene, tw_plot_panel *panel) {
    const tw_route *first = scene->routes.each, *end = first + scene->routes.count;
    for (int64_t k = 0; k < scene->routes.count; k++) {
        add_path(scene, panel, tw_route_to_draw(&scene->routes, k));
    }
    for (const tw_route *route = first; route < end; route++) {
        if (route->points.count > 0) {
            tw_add_mark(panel, place(scene, tw_route_x(route, 0)),
                        (tw_style){"start", TW_INK, .radius = 3.8, .hollow = true});
        }
    }
}

static bool is_in_plane(const tw_scene *scene, const double *x) {
    const tw_xy at = tw_scene_project(scene, x);
    return scene->free_count <= 2 ||
           hypot(at.x, at.y) >= (1 - IN_PLANE) * tw_distance(scene->gate.size, x, scene->origin);
}

void tw_add_landmarks(tw_scene *scene, tw_plot_panel *panel) {
    for (int64_t k = scene->landmark_count - 1; k >= 0; k--) {
        const tw_landmark *landmark = &scene->landmarks[k];
        if (is_in_plane(scene, landmark->x)) {
            tw_add_mark(panel, place(scene, landmark->x), landmark->style);
        }
    }
}

/* Unknowns come in the order of their first use, but x goes across and y up, and likewise x1 and x2. */
static void order_axes(tw_scene *scene) {
    const tw_name first = tw_gate_name(&scene->gate, TW_UNKNOWN, scene->axes[0]);
    const tw_name second = tw_gate_name(&scene->gate, TW_UNKNOWN, scene->axes[1]);
    const size_t last = strlen(first.text) - 1;
    const bool in_series = first.text[0] != '\0' && strlen(second.text) == last + 1 &&
                           strncmp(first.text, second.text, last) == 0;
    if (scene->free_count == 2 && in_series && first.text[last] == second.text[last] + 1) {
        const int64_t across = scene->axes[1];
        scene->axes[1] = scene->axes[0];
        scene->axes[0] = across;
    }
}

/* The origin is the foremost landmark, or else the start. */
static void lay_plane(tw_scene *scene) {
    const tw_gate *gate = &scene->gate;
    const double *origin = scene->landmark_count > 0 ? scene->landmarks[0].x : gate->problem->start;
    origin = scene->landmark_count == 0 && scene->chord[0] ? scene->chord[0] : origin;
    for (int64_t j = 0; j < gate->size; j++) {
        scene->origin[j] = origin && isfinite(origin[j]) ? origin[j] : 0;
        scene->direction[0][j] = scene->direction[1][j] = 0;
        if ((!gate->bounded || gate->lower[j] < gate->upper[j]) && scene->free_count++ < 2) {
            scene->axes[scene->free_count - 1] = j;
        }
    }
    tw_gate_project(gate, scene->origin);
    if (scene->free_count > 2) {
        tw_find_main_directions(scene);
        return;
    }
    order_axes(scene);
    for (int axis = 0; axis < (scene->free_count == 2 ? 2 : 1); axis++) {
        scene->origin[scene->axes[axis]] = 0;
        scene->direction[axis][scene->axes[axis]] = 1;
    }
}

/* By the fastest of a few evaluations, which other work on the machine hardly slows. */
static void count_affordable(tw_scene *scene) {
    const tw_xy at = scene->landmark_count > 0 ? tw_scene_project(scene, scene->landmarks[0].x) : (tw_xy){0};
    double fastest = INFINITY;
    for (int k = 0; k < 8; k++) {
        const double began = tw_seconds();
        tw_scene_value(scene,
                       (tw_xy){at.x * (1 + k * 1e-9) + k * 1e-300, at.y}); /* a new point defeats a cache */
        tw_scene_excess(scene);
        fastest = fmin(fastest, tw_seconds() - began);
    }
    scene->affordable = SAMPLING_SECONDS / fastest;
}

static tw_code add_panels(tw_scene *scene, tw_error *error) {
    const int64_t size = scene->gate.size;
    for (const tw_route *route = scene->routes.each; route < scene->routes.each + scene->routes.count;
         route++) {
        if (route->points.count > 0 && route->points.width != TW_AT_X + size) {
            return TW_FAIL(error, TW_ERROR_INPUT, "a history is of a problem of another size");
        }
    }
    scene->origin = tw_take(scene->gate.workspace, 4 * size + scene->gate.constraint_count);
    if (!scene->origin) {
        return tw_out_of_memory(error);
    }
    scene->direction[0] = scene->origin + size;
    scene->direction[1] = scene->origin + 2 * size;
    scene->x = scene->origin + 3 * size;
    scene->constraints = scene->origin + 4 * size;
    lay_plane(scene);
    count_affordable(scene);
    if (scene->free_count >= 2) {
        tw_add_plane(scene);
    } else {
        tw_add_curve(scene);
    }
    if (scene->chord[0] && scene->free_count >= 2) {
        tw_add_chord(scene);
    }
    tw_add_convergence(scene->figure, &scene->routes);
    return scene->watch.stopped ? TW_FAIL(error, TW_ERROR_INPUT, "a callback asked to stop") : TW_OK;
}

tw_code tw_add_scene(tw_figure *figure, tw_scene *scene, const tw_problem *problem, tw_error *error) {
    tw_workspace workspace = {0};
    scene->figure = figure;
    scene->routes.maximize = problem->maximize;
    scene->routes.constrained = problem->constraint_count > 0;
    scene->gate =
        (tw_gate){.problem = problem, .watch = &scene->watch, .workspace = &workspace, .threads = 1};
    tw_code code = tw_gate_open(&scene->gate, error);
    code = code == TW_OK ? add_panels(scene, error) : code;
    tw_gate_close(&scene->gate);
    tw_workspace_free(&workspace);
    scene->gate = (tw_gate){0};
    return code;
}
