#include "solve/methods.h"

#include "solve/descent.h"

const tw_method_traits *tw_method_find(tw_method method) {
    static const tw_method_traits methods[] = {
        [TW_METHOD_GD] = {tw_descent_run, .needs_gradient = true, .searches_lines = true},
    };
    return (size_t)method < sizeof methods / sizeof *methods && methods[method].run ? &methods[method] : NULL;
}

tw_proposal tw_method_run(tw_method method, tw_run *run) {
    const tw_method_traits *traits = tw_method_find(method);
    tw_workspace *workspace = run->gate->workspace;
    const int64_t taken = workspace->taken;
    const tw_point home = run->point;
    if (tw_run_begin(run, !traits->needs_gradient)) {
        run->proposal = traits->run(run);
    }
    tw_run_end(run, home);
    workspace->taken = taken;
    return run->proposal;
}
