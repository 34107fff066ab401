/* The objective by iteration: as its gap to the optimum on a log scale, if some run found one. */
#include "base/error.h"
#include "plot/route.h"

#include <float.h>

enum {
    FEW_ITERATES = 60 /* so that each has a mark */
};

static const double HEADROOM = 1e4;   /* above the start, for a run that diverges beside one that does not */
static const double UNEVEN_RUNS = 25; /* a ratio of their lengths that calls for a log scale of iterations */

tw_code tw_add_route(tw_routes *routes, const char *label, const tw_history *history, tw_status status,
                     tw_error *error) {
    if (routes->count == TW_MOST_RUNS) {
        return TW_FAIL(error, TW_ERROR_INPUT, "a picture holds at most %d runs", TW_MOST_RUNS);
    }
    if (history && history->failed) {
        return TW_FAIL(error, TW_ERROR_MEMORY,
                       "the iterates were lost: memory ran out, or they differ in size");
    }
    tw_route *route = &routes->each[routes->count];
    *route = (tw_route){tw_series_style(routes->count++, route->label), .status = status};
    snprintf(route->label, sizeof route->label, tw_status_is_success(status) ? "%.200s" : "%.200s (%s)",
             label ? label : "path", tw_status_name(status));
    if (history) {
        route->measures = history->measures;
        route->points = history->points;
    }
    if (status == TW_TRAINED &&
        route->measures.count > FEW_ITERATES) { /* its jitter must not hide the others */
        route->style.width = 0.6;
        route->style.mark = TW_MARK_NONE;
    }
    return TW_OK;
}

const tw_route *tw_route_to_draw(const tw_routes *routes, int64_t k) {
    for (int64_t i = 0;; i++) {
        const tw_route *route = &routes->each[i % routes->count];
        if ((route->status == TW_TRAINED) == (i < routes->count) && k-- == 0) {
            return route;
        }
    }
}

static double last_of(const tw_series *series, int column) {
    return series->count > 0 ? tw_series_row(series, series->count - 1)[column] : NAN;
}

/* The best objective at which a run converged, or NaN. */
static double find_optimum(const tw_routes *routes) {
    double optimum = routes->optimum ? *routes->optimum : NAN;
    for (const tw_route *route = routes->each; route < routes->each + routes->count; route++) {
        if (route->status == TW_CONVERGED) {
            optimum = (routes->maximize ? fmax : fmin)(optimum, last_of(&route->measures, TW_AT_OBJECTIVE));
        }
    }
    return optimum;
}

/* What a line shows of a run's measures: one column, as it is or as its distance from a base. */
typedef struct reading {
    int column;
    double base;     /* or NaN */
    double rounding; /* of a distance */
} reading;

static double distance_at(const tw_series *measures, int64_t row, reading reading) {
    return fabs(tw_series_row(measures, row)[reading.column] - reading.base);
}

/* A log scale has no place for 0. A fall to it is drawn as one to the level of rounding, and the line ends
 * there. */
static double read_row(const tw_series *measures, int64_t row, reading reading) {
    if (isnan(reading.base)) {
        return tw_series_row(measures, row)[reading.column];
    }
    const double distance = distance_at(measures, row, reading);
    if (!(distance <= DBL_EPSILON * reading.rounding)) {
        return distance;
    }
    return row > 0 && distance_at(measures, row - 1, reading) > 10 * reading.rounding ? reading.rounding
                                                                                      : NAN;
}

static tw_range range_of(const tw_routes *routes, reading reading, bool positive) {
    tw_range range = TW_EMPTY_RANGE;
    for (const tw_route *route = routes->each; route < routes->each + routes->count; route++) {
        for (int64_t row = 0; row < route->measures.count; row++) {
            const double value = read_row(&route->measures, row, reading);
            tw_range_hold(&range, positive && value <= 0 ? NAN : value);
        }
    }
    return range;
}

/* The largest reading of a run that converged, or at the start of any. */
static double usual_top(const tw_routes *routes, reading reading) {
    tw_range range = TW_EMPTY_RANGE;
    for (const tw_route *route = routes->each; route < routes->each + routes->count; route++) {
        for (int64_t row = 0; row < route->measures.count && (row == 0 || route->status == TW_CONVERGED);
             row++) {
            tw_range_hold(&range, read_row(&route->measures, row, reading));
        }
    }
    return range.high;
}

static reading gap_reading(const tw_routes *routes, int column, double base) {
    reading gap = {column, base, 0};
    gap.rounding = DBL_EPSILON * fmax(fabs(base), usual_top(routes, gap));
    return gap;
}

static void add_reading(tw_plot_panel *panel, const tw_series *measures, reading reading, tw_style style) {
    double *steps = tw_take(&panel->figure->memory, 2 * measures->count + 1);
    if (!steps) {
        return;
    }
    double *values = steps + measures->count;
    bool shows = false;
    for (int64_t row = 0; row < measures->count; row++) {
        steps[row] = tw_series_row(measures, row)[TW_AT_ITERATION];
        values[row] = read_row(measures, row, reading);
        shows = shows || values[row] > 0 || panel->y.kind != TW_AXIS_LOG;
    }
    style.mark = measures->count <= FEW_ITERATES ? style.mark : TW_MARK_NONE;
    if (shows) {
        tw_add_track(panel, steps, values, steps, measures->count, style);
    }
}

static void add_each(tw_plot_panel *panel, const tw_routes *routes, reading reading) {
    for (int64_t k = 0; k < routes->count; k++) {
        const tw_route *route = tw_route_to_draw(routes, k);
        add_reading(panel, &route->measures, reading, route->style);
    }
}

/* One run has room for its other measures. */
static void add_lone_run(tw_plot_panel *panel, const tw_routes *routes, reading gap) {
    const tw_route *route = routes->each;
    tw_style style = route->style;
    style.label = panel->y.title;
    panel->y.title = "error";
    add_reading(panel, &route->measures, gap, style);
    style = tw_series_style(1, "gradient norm");
    style.dashed = true;
    add_reading(panel, &route->measures, gap_reading(routes, TW_AT_GRADIENT_NORM, 0), style);
    const reading violation = {TW_AT_VIOLATION, NAN, NAN};
    if (routes->constrained) {
        add_reading(panel, &route->measures, violation, tw_series_style(2, "constraint violation"));
    }
}

static void add_gaps(tw_plot_panel *panel, const tw_routes *routes, double optimum) {
    const reading gap = gap_reading(routes, TW_AT_OBJECTIVE, optimum);
    panel->y.kind = TW_AXIS_LOG;
    panel->y.title = tw_figure_text(panel->figure, "|%s − %s|", routes->value_name,
                                    routes->maximize ? "maximum" : "minimum");
    if (routes->count == 1) {
        add_lone_run(panel, routes, gap);
        return;
    }
    add_each(panel, routes, gap);
    const tw_range range = range_of(routes, gap, true);
    const double top = HEADROOM * usual_top(routes, gap);
    if (range.high > top) {
        panel->y.range = (tw_range){range.low / 3, top};
    }
}

/* Without an optimum there are only the values, or how far they have gone if they run off. */
static void add_values(tw_plot_panel *panel, const tw_routes *routes) {
    const bool infeasible = routes->each[0].status == TW_INFEASIBLE;
    reading value = {infeasible ? TW_AT_VIOLATION : TW_AT_OBJECTIVE, NAN, NAN};
    panel->y.title = infeasible ? "constraint violation" : panel->y.title;
    const tw_range range = range_of(routes, value, false);
    panel->y.kind = range.low > 0 && range.high > 20 * range.low ? TW_AXIS_LOG : TW_AXIS_LINEAR;
    const double start = routes->each[0].measures.count > 0
                             ? tw_series_row(&routes->each[0].measures, 0)[TW_AT_OBJECTIVE]
                             : NAN;
    if (!infeasible && panel->y.kind == TW_AXIS_LINEAR &&
        range.high - range.low > HEADROOM * fmax(fabs(start), 1)) {
        value = (reading){TW_AT_OBJECTIVE, start, 0};
        panel->y.kind = TW_AXIS_LOG;
        panel->y.title = tw_figure_text(panel->figure, "|%s − its first value|", routes->value_name);
    }
    add_each(panel, routes, value);
}

void tw_add_convergence(tw_figure *figure, const tw_routes *routes) {
    tw_range lengths = TW_EMPTY_RANGE;
    for (const tw_route *route = routes->each; route < routes->each + routes->count; route++) {
        tw_range_hold(&lengths, route->measures.count > 1 ? last_of(&route->measures, TW_AT_ITERATION) : NAN);
    }
    if (lengths.low > lengths.high) {
        return;
    }
    const double optimum = find_optimum(routes);
    tw_plot_panel *panel = tw_add_panel(figure, isnan(optimum) ? "Progress" : "Convergence",
                                        figure->step_name, routes->value_name);
    panel->size.y = figure->panel_count > 1 ? panel[-1].size.y : panel->size.y;
    panel->x.kind =
        lengths.high > 100 && lengths.high > UNEVEN_RUNS * lengths.low ? TW_AXIS_LOG_COUNT : TW_AXIS_WHOLE;
    if (isnan(optimum)) {
        add_values(panel, routes);
    } else {
        add_gaps(panel, routes, optimum);
    }
}
