#include "solve/methods.h"

#include "base/error.h"
#include "solve/bfgs.h"
#include "solve/descent.h"
#include "solve/direct.h"
#include "solve/lbfgs.h"
#include "solve/newton.h"
#include "solve/trust_region.h"

#include <inttypes.h>
#include <math.h>

enum {
    MOST_DENSE = 10000 /* unknowns, for a method that keeps a square matrix: 0.8 GB */
};

const tw_method_traits *tw_method_find(tw_method method) {
    static const tw_method_traits methods[] = {
        [TW_METHOD_RANDOM] = {tw_random_search_run, "random search", .takes_bounds = true},
        [TW_METHOD_NELDER_MEAD] = {tw_nelder_mead_run, "the Nelder-Mead method", MOST_DENSE,
                                   .takes_bounds = true},
        [TW_METHOD_GD] = {tw_descent_run, "gradient descent", .needs_gradient = true, .searches_lines = true},
        [TW_METHOD_MOMENTUM] = {tw_momentum_run, "gradient descent with momentum", .needs_gradient = true,
                                .searches_lines = true},
        [TW_METHOD_CG] = {tw_conjugate_run, "the conjugate gradient method", .needs_gradient = true,
                          .searches_lines = true},
        [TW_METHOD_BFGS] = {tw_bfgs_run, "BFGS", MOST_DENSE, .needs_gradient = true, .searches_lines = true},
        [TW_METHOD_LBFGS] = {tw_lbfgs_run, "L-BFGS", .takes_bounds = true, .needs_gradient = true,
                             .searches_lines = true},
        [TW_METHOD_NEWTON] = {tw_newton_run, "Newton's method", .needs_gradient = true,
                              .searches_lines = true},
        [TW_METHOD_TRUST_REGION] = {tw_trust_region_run, "the trust-region method", .needs_gradient = true},
    };
    return (size_t)method < sizeof methods / sizeof *methods && methods[method].run ? &methods[method] : NULL;
}

static const char *fault_in(const tw_stepping *stepping) {
    if ((unsigned)stepping->line_search > TW_LINE_SEARCH_WOLFE) {
        return "the line search is not one of its enum's values";
    }
    if (!(stepping->learning_rate >= 0 && isfinite(stepping->learning_rate))) {
        return "the learning rate must be a positive number";
    }
    if (!(stepping->momentum >= 0 && stepping->momentum < 1)) {
        return "the momentum must be between 0 and 1";
    }
    if (stepping->batch_size < 0 || stepping->epochs < 0) {
        return "the batch size and the epochs cannot be negative";
    }
    if ((unsigned)stepping->schedule > TW_SCHEDULE_INVERSE_SQRT || (unsigned)stepping->average > TW_OFF) {
        return "the schedule or the averaging is not one of its enum's values";
    }
    return stepping->memory < 0 || stepping->memory > TW_MOST_MEMORY
               ? "L-BFGS can remember from 1 to 1000 steps"
               : NULL;
}

static const char *stochastic_setting(const tw_stepping *stepping) {
    if (stepping->epochs != 0 || stepping->batch_size != 0) {
        return stepping->epochs != 0 ? "epochs" : "batch size";
    }
    if (stepping->schedule != TW_SCHEDULE_AUTO) {
        return "schedule";
    }
    if (stepping->average != TW_AUTO) {
        return "averaging";
    }
    return stepping->no_shuffle ? "order of rows" : NULL;
}

bool tw_asks_for_training(tw_method method, const tw_stepping *stepping) {
    return tw_method_is_stochastic(method) || (method == TW_METHOD_AUTO && stochastic_setting(stepping));
}

static const char *unused_setting(tw_method method, const tw_stepping *stepping) {
    const tw_method_traits *traits = tw_method_find(method);
    const bool stochastic = tw_method_is_stochastic(method);
    if (!stochastic && stochastic_setting(stepping)) {
        return stochastic_setting(stepping);
    }
    if (!stochastic && !(traits && traits->searches_lines) && stepping->learning_rate > 0) {
        return "learning rate";
    }
    if (!(traits && traits->searches_lines) && stepping->line_search != TW_LINE_SEARCH_AUTO) {
        return "line search";
    }
    if (!stochastic && method != TW_METHOD_MOMENTUM && stepping->momentum > 0) {
        return "momentum";
    }
    return method != TW_METHOD_LBFGS && stepping->memory > 0 ? "memory" : NULL;
}

tw_code tw_method_check(tw_method method, const tw_stepping *stepping, int64_t unknowns, tw_error *error) {
    const char *fault = fault_in(stepping);
    if (fault) {
        return TW_FAIL(error, TW_ERROR_INPUT, "%s", fault);
    }
    const char *unused = method == TW_METHOD_AUTO ? NULL : unused_setting(method, stepping);
    if (unused) {
        return TW_FAIL(error, TW_ERROR_INPUT, "the method '%s' takes no %s", tw_method_name(method), unused);
    }
    const tw_method_traits *traits = tw_method_find(method);
    if (traits && traits->most_unknowns > 0 && unknowns > traits->most_unknowns) {
        return TW_FAIL(error, TW_ERROR_INPUT,
                       "%s takes at most %" PRId64 " unknowns, and there are %" PRId64 "; use --method lbfgs",
                       traits->title, traits->most_unknowns, unknowns);
    }
    return TW_OK;
}

/* Quasi-Newton methods under their own line search bear a rough gradient. */
static bool may_hurry(tw_method method, const tw_run *run) {
    return !tw_problem_has_gradient(run->gate->problem) && run->gradient_goal == 0 &&
           (method == TW_METHOD_BFGS || method == TW_METHOD_LBFGS) &&
           tw_run_line_search(run, TW_LINE_SEARCH_AUTO) == TW_LINE_SEARCH_AUTO;
}

tw_proposal tw_method_run(tw_method method, tw_run *run) {
    const tw_method_traits *traits = tw_method_find(method);
    tw_workspace *workspace = run->gate->workspace;
    const int64_t taken = workspace->taken;
    const tw_point home = run->point;
    if (tw_run_begin(run, !traits->needs_gradient)) {
        run->gate->hasty = may_hurry(method, run);
        run->proposal = traits->run(run);
        run->gate->hasty = false;
    }
    tw_run_end(run, home);
    workspace->taken = taken;
    return run->proposal;
}
