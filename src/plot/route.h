/* A run as the pictures see it, whether it was a minimisation or a fit. */
#ifndef TW_PLOT_ROUTE_H
#define TW_PLOT_ROUTE_H

#include "plot/figure.h"
#include "plot/history.h"

typedef struct tw_route {
    tw_style style;
    tw_series measures, points; /* empty without a history */
    tw_status status;
    bool is_newton;
    char label[TW_NAME_SIZE]; /* with the status, if it failed */
} tw_route;

typedef struct tw_routes {
    tw_route each[TW_MOST_RUNS];
    int64_t count;
    const char *value_name; /* "objective", or "mean squared error" */
    bool maximize, constrained;
    const double *optimum; /* if it is known better than from the last iterates; else NULL */
} tw_routes;

/* Adds a route, with a style of its own. It fails if there are too many, or if the history is not whole. */
tw_code tw_add_route(tw_routes *routes, const char *label, const tw_history *history, tw_status status,
                     tw_error *error);

/* The route to draw in place k. Those that jitter come first, so that they lie beneath the others. */
const tw_route *tw_route_to_draw(const tw_routes *routes, int64_t k);

/* Adds a panel of how the runs converge, unless none took a step. */
void tw_add_convergence(tw_figure *figure, const tw_routes *routes);

/* The figure of one fit or of several, as descents of the fit's mean cost (fit_descent.c). */
tw_code tw_add_fit_descents(tw_figure *figure, const tw_table *table, const tw_fit_options *options,
                            const tw_fit_run *runs, int64_t run_count, tw_error *error);

#endif
