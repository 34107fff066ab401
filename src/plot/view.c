/* Chooses what part of a scene is shown. */
#include "base/random.h"
#include "linalg/vectors.h"
#include "plot/scene.h"

enum {
    POWER_STEPS = 16
};

static const double TAME_REACHES =
    4; /* a point farther than this from its start, in reaches, is left out of view */
static const double MARGIN = 0.16;
static const double PAST_BOUND = 0.06;    /* how much of the view may lie beyond a bound */
static const tw_range SHAPES = {1, 1.55}; /* width over height */
static const double PANEL_HEIGHT = 280;

/* Of the objective, from a route's start to one of its points. */
static double change_by(const tw_route *route, int64_t row) {
    return tw_series_row(&route->points, row)[TW_AT_OBJECTIVE] -
           tw_series_row(&route->points, 0)[TW_AT_OBJECTIVE];
}

bool tw_runs_away(const tw_routes *routes, const tw_route *route) {
    const bool gained = (routes->maximize ? 1 : -1) * change_by(route, route->points.count - 1) > 0;
    return route->status == TW_NO_MINIMUM || (route->status == TW_STALLED && !gained && !routes->constrained);
}

/* How far the runs go from their start: to their end, or if they run away, their first step within reason. */
static double find_reach(const tw_scene *scene) {
    const int64_t size = scene->gate.size;
    double arrives = 0, leaves = 0;
    for (const tw_route *route = scene->routes.each; route < scene->routes.each + scene->routes.count;
         route++) {
        if (route->points.count < 2) {
            continue;
        }
        const double *start = tw_route_x(route, 0);
        const double length = tw_distance(size, start, tw_route_x(route, route->points.count - 1));
        const double usual = tw_norm(size, start) > 0 ? 2 * tw_norm(size, start) : INFINITY;
        if (!tw_runs_away(&scene->routes, route) && isfinite(length)) {
            arrives = fmax(arrives, length);
        } else {
            leaves = fmax(leaves, fmin(tw_distance(size, start, tw_route_x(route, 1)), usual));
        }
    }
    return arrives > 0 ? arrives : leaves;
}

/* The most that a run which does not run away gains, or infinity if there is none. */
static double greatest_gain(const tw_routes *routes) {
    double gain = NAN;
    for (const tw_route *route = routes->each; route < routes->each + routes->count; route++) {
        if (route->points.count > 1 && !tw_runs_away(routes, route)) {
            gain = fmax(gain, fabs(change_by(route, route->points.count - 1)));
        }
    }
    return isnan(gain) ? INFINITY : gain;
}

int64_t tw_tame_points(const tw_scene *scene, const tw_route *route) {
    const bool leaves = route->points.count > 0 && tw_runs_away(&scene->routes, route);
    const double reach = TAME_REACHES * find_reach(scene);
    const double most_change = leaves ? greatest_gain(&scene->routes) : INFINITY;
    int64_t count = 0;
    while (count < route->points.count && !(fabs(change_by(route, count)) > most_change) &&
           tw_distance(scene->gate.size, tw_route_x(route, 0), tw_route_x(route, count)) <= reach) {
        count++;
    }
    return count;
}

typedef void (*visitor)(void *context, const tw_scene *scene, const double *x);

/* The points that should be in view. Where those are more than a plane holds, only the first landmarks count.
 */
static void visit_points(const tw_scene *scene, visitor visit, void *context) {
    for (const tw_route *route = scene->routes.each; route < scene->routes.each + scene->routes.count;
         route++) {
        const int64_t count = tw_tame_points(scene, route);
        for (int64_t row = 0; row < count; row++) {
            visit(context, scene, tw_route_x(route, row));
        }
    }
    for (int64_t k = 0; k < scene->landmark_count && (k < 3 || scene->free_count <= 2); k++) {
        visit(context, scene, scene->landmarks[k].x);
    }
    for (int end = 0; scene->chord[0] && scene->free_count <= 2 && end < 2; end++) {
        visit(context, scene, scene->chord[end]);
    }
}

/* A step of the power method: adds one point's part of the product of their scatter matrix with a direction.
 */
static void add_scatter(void *direction, const tw_scene *scene, const double *x) {
    const double *along = direction;
    double part = 0;
    for (int64_t j = 0; j < scene->gate.size; j++) {
        part += (x[j] - scene->origin[j]) * along[j];
    }
    for (int64_t j = 0; j < scene->gate.size; j++) {
        scene->x[j] += part * (x[j] - scene->origin[j]);
    }
}

/* Makes scene->x the direction of an axis, at right angles to the one before. False if too little is left of
 * it. */
static bool adopt_direction(tw_scene *scene, int axis, double least) {
    const int64_t size = scene->gate.size;
    for (int pass = 0; pass < 2 * axis; pass++) {
        tw_add_multiple(size, -tw_dot(size, scene->x, scene->direction[0]), scene->direction[0], scene->x);
    }
    const double length = tw_norm(size, scene->x);
    if (!(length > least && isnormal(length))) {
        return false;
    }
    tw_scale(size, 1 / length, scene->x);
    tw_copy(size, scene->x, scene->direction[axis]);
    return true;
}

void tw_find_main_directions(tw_scene *scene) {
    const tw_gate *gate = &scene->gate;
    for (int axis = 0; axis < 2; axis++) {
        /* Where the points do not spread, the direction stays near that of an unknown. */
        for (int64_t j = 0; j < gate->size; j++) {
            const bool is_free = !gate->bounded || gate->lower[j] < gate->upper[j];
            scene->x[j] =
                (j == scene->axes[axis]) + is_free * 1e-6 * tw_random_signed((uint64_t)axis, (uint64_t)j);
        }
        adopt_direction(scene, axis, 0);
        bool spreads = true;
        for (int step = 0; spreads && step < POWER_STEPS; step++) {
            tw_zero(gate->size, scene->x);
            visit_points(scene, add_scatter, scene->direction[axis]);
            spreads = adopt_direction(scene, axis, 1e-8 * tw_norm(gate->size, scene->x));
        }
    }
}

static void hold_point(void *ranges, const tw_scene *scene, const double *x) {
    const tw_xy at = tw_scene_project(scene, x);
    tw_range_hold((tw_range *)ranges, at.x);
    tw_range_hold((tw_range *)ranges + 1, at.y);
}

static double length_of(tw_range range) {
    return range.high - range.low;
}

/* A view of this length around a range, moved off a bound so that it wastes little room. */
static tw_range stretched_to(tw_range range, double length, tw_range bounds) {
    const double middle = tw_range_at(range, 0.5);
    const double lowest = bounds.low + (0.5 - PAST_BOUND) * length;
    const double highest = bounds.high - (0.5 - PAST_BOUND) * length;
    const double centre = lowest <= highest ? fmin(fmax(middle, lowest), highest) : tw_range_at(bounds, 0.5);
    return (tw_range){centre - length / 2, centre + length / 2};
}

/* The view along one axis, for the range of the points. It takes in bounds that are near. */
static tw_range view_of(const tw_scene *scene, tw_range held, int axis) {
    const tw_range bounds = tw_scene_bounds(scene, axis);
    const bool curved = scene->free_count == 2 && tw_gate_has_curved_constraint(&scene->gate);
    const tw_range view = tw_range_padded(held, scene->routes.count > 0 && !curved ? MARGIN : 3 * MARGIN);
    if (isfinite(length_of(bounds)) && (scene->whole_box || length_of(bounds) < 2 * length_of(view))) {
        return tw_range_padded(bounds, scene->whole_box && scene->free_count == 2 ? 0 : PAST_BOUND / 2);
    }
    const double past = PAST_BOUND * length_of(view);
    return (tw_range){fmax(view.low, bounds.low - past), fmin(view.high, bounds.high + past)};
}

/* How much the function changes along one axis of a view, through its middle and along its edges. */
static double variation(tw_scene *scene, const tw_range views[2], int axis) {
    double most = 0;
    for (int line = 0; line <= 2; line++) {
        tw_range values = TW_EMPTY_RANGE;
        for (int k = 0; k <= 2; k++) {
            const tw_xy shares = axis == 0 ? (tw_xy){k / 2.0, line / 2.0} : (tw_xy){line / 2.0, k / 2.0};
            tw_range_hold(&values, tw_scene_value(scene, (tw_xy){tw_range_at(views[0], shares.x),
                                                                 tw_range_at(views[1], shares.y)}));
        }
        most = fmax(most, length_of(values));
    }
    return most;
}

/* Units allow equal scales if the views are about as long, or if widening the shorter one does not make the
 * function change far more along it than along the other, nor go far past its bounds. */
static bool make_scales_equal(tw_scene *scene, tw_range views[2], double *shape) {
    const double ratio = length_of(views[0]) / length_of(views[1]);
    const double near =
        scene->whole_box && ratio > 0.6 && ratio < 2 ? ratio : fmin(fmax(ratio, SHAPES.low), SHAPES.high);
    const int shorter = ratio > near;
    const double length = shorter == 1 ? length_of(views[0]) / near : length_of(views[1]) * near;
    const tw_range bounds = tw_scene_bounds(scene, shorter);
    tw_range equal[2] = {views[0], views[1]};
    equal[shorter] = stretched_to(views[shorter], length, bounds);
    const bool alike = length < 4 * length_of(views[shorter]);
    if (!isfinite(length) || length > 1.7 * length_of(bounds) ||
        (!alike && variation(scene, equal, shorter) > 300 * variation(scene, views, !shorter))) {
        return false;
    }
    views[shorter] = equal[shorter];
    *shape = near;
    return true;
}

bool tw_choose_view(tw_scene *scene, tw_plot_panel *panel) {
    tw_range held[2] = {TW_EMPTY_RANGE, TW_EMPTY_RANGE};
    visit_points(scene, hold_point, held);
    if (held[0].low > held[0].high) {
        hold_point(held, scene, scene->gate.problem->start ? scene->gate.problem->start : scene->origin);
    }
    /* Some of what lies past the answer shows that it is one. */
    const tw_route *route = scene->routes.each;
    if (scene->landmark_count > 0 && scene->routes.count > 0 && route->points.count > 0) {
        const tw_xy start = tw_scene_project(scene, tw_route_x(route, 0));
        const tw_xy end = tw_scene_project(scene, scene->landmarks[0].x);
        tw_range_hold(&held[0], end.x + 0.25 * (end.x - start.x));
        tw_range_hold(&held[1], end.y + 0.25 * (end.y - start.y));
    }
    tw_range views[2] = {view_of(scene, held[0], 0), view_of(scene, held[1], 1)};
    double shape = 1.25;
    const bool equal = scene->free_count >= 2 && make_scales_equal(scene, views, &shape);
    panel->size = (tw_xy){shape * PANEL_HEIGHT, PANEL_HEIGHT};
    panel->x.range = views[0];
    panel->y.range = views[1];
    return equal;
}
