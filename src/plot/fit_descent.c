/* Fits as descents of their mean cost. */
#include "base/error.h"
#include "plot/scene.h"

tw_code tw_add_fit_descents(tw_figure *figure, const tw_table *table, const tw_fit_options *options,
                            const tw_fit_run *runs, int64_t run_count, tw_error *error) {
    (void)table;
    (void)options;
    tw_routes routes = {.value_name = "mean cost"};
    for (int64_t k = 0; k < run_count; k++) {
        TW_TRY(tw_add_route(&routes, runs[k].label, runs[k].history, runs[k].result->status, error));
    }
    tw_add_convergence(figure, &routes);
    return TW_OK;
}
