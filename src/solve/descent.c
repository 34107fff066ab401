#include "solve/descent.h"

#include "linalg/vectors.h"

tw_proposal tw_descent_run(tw_run *run) {
    const int64_t size = run->gate->size;
    double *direction = tw_take(run->gate->workspace, size);
    if (!direction) {
        return TW_PROPOSAL_STOPPED;
    }
    const double rate = run->stepping.learning_rate;
    tw_line line = {.kind = tw_run_line_search(run, TW_LINE_SEARCH_WOLFE), .direction = direction, .step = 1};
    do {
        tw_copy(size, run->point.gradient, direction);
        tw_scale(size, -1, direction);
        line.slope = tw_dot(size, run->point.gradient, direction);
        line.step = rate > 0 ? rate : line.step;
    } while (tw_run_search(run, &line) && tw_run_goes_on(run, tw_run_measure(run, line.step)));
    return run->proposal;
}
