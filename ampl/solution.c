#include "solution.h"

#include <inttypes.h>
#include <math.h>

/* AMPL reads the hundreds: solved, infeasible, unbounded, limit and failure. */
static const int RESULT_NUMBERS[] = {
    [TW_CONVERGED] = 0,     [TW_INFEASIBLE] = 200, [TW_NO_MINIMUM] = 300, [TW_LIMIT] = 400,
    [TW_INTERRUPTED] = 401, [TW_TRAINED] = 402,    [TW_STALLED] = 500,
};

/* A multiplier as a dual, or a dual as a multiplier. */
static double converted(const nl_model *model, double number) {
    return model->problem.maximize ? number : 0 - number;
}

static tw_limit limit_with_dual(const nl_model *model, double dual) {
    return (tw_limit){.multiplier = converted(model, dual), .active = dual != 0};
}

tw_minimize_result given_solution(const nl_model *model) {
    ASL *asl = model->asl;
    const double *lower = suf_get(LOWER_IN, ASL_Sufkind_var)->u.r;
    const double *upper = suf_get(UPPER_IN, ASL_Sufkind_var)->u.r;
    tw_limit *limits = M1alloc((size_t)(n_var + n_con) * sizeof *limits);
    for (int j = 0; j < n_var; j++) {
        limits[j] = limit_with_dual(model, (lower ? lower[j] : 0) + (upper ? upper[j] : 0));
    }
    for (int i = 0; i < n_con; i++) {
        limits[n_var + i] = limit_with_dual(model, pi0 ? pi0[i] : 0);
    }
    return (tw_minimize_result){.x = X0, .bounds = limits, .constraints = limits + n_var};
}

static void put_bound_duals(const nl_model *model, const tw_limit *bounds) {
    ASL *asl = model->asl;
    double *lower = M1alloc(2 * (size_t)n_var * sizeof *lower), *upper = lower + n_var;
    for (int j = 0; j < n_var; j++) {
        lower[j] = converted(model, fmin(bounds[j].multiplier, 0));
        upper[j] = converted(model, fmax(bounds[j].multiplier, 0));
    }
    suf_rput(LOWER_OUT, ASL_Sufkind_var, lower);
    suf_rput(UPPER_OUT, ASL_Sufkind_var, upper);
}

static void put_conflict(ASL *asl, int kind, int count, const tw_limit *limits) {
    int *flags = M1alloc((size_t)(count + 1) * sizeof *flags);
    for (int i = 0; i < count; i++) {
        flags[i] = limits && limits[i].in_conflict;
    }
    suf_iput(IN_CONFLICT, kind, flags);
}

void write_solution(const nl_model *model, const tw_minimize_result *result, Option_Info *info) {
    ASL *asl = model->asl;
    double *duals = M1alloc((size_t)(n_con + 1) * sizeof *duals);
    for (int i = 0; i < n_con; i++) {
        duals[i] = result->constraints ? converted(model, result->constraints[i].multiplier) : 0;
    }
    if (result->bounds) {
        put_bound_duals(model, result->bounds);
    }
    if (result->status == TW_INFEASIBLE) {
        put_conflict(asl, ASL_Sufkind_var, n_var, result->bounds);
        put_conflict(asl, ASL_Sufkind_con, n_con, result->constraints);
    }
    solve_result_num = RESULT_NUMBERS[result->status];
    obj_no = model->objective < 0 ? 0 : model->objective;

    char message[2 * TW_MESSAGE_SIZE];
    snprintf(message, sizeof message, "%s: %s; %s\nobjective %.15g after %" PRId64 " iteration%s",
             info->bsname, tw_status_name(result->status), result->reason, result->objective,
             result->iterations, result->iterations == 1 ? "" : "s");
    write_sol(message, (double *)result->x, duals, info);
}
