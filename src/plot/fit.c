/* The figure of a fit. */
#include "base/error.h"
#include "plot/route.h"

tw_code tw_plot_fit(const tw_table *table, const tw_fit_options *options, const tw_fit_run *runs,
                    int64_t run_count, const char *title, tw_figure **figure, tw_error *error) {
    TW_TRY(tw_figure_create(title, figure, error));
    return tw_figure_finish(figure, tw_add_fit_descents(*figure, table, options, runs, run_count, error),
                            error);
}
