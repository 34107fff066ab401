#include "interior/progress.h"

/* The largest unknown among those that no bound holds back. */
static double farthest_unknown(const tw_interior *ip) {
    double farthest = 0;
    for (int64_t j = 0; j < ip->n; j++) {
        const double x = ip->now.v[j];
        if (fabs(x) > farthest) {
            const tw_limits limits = tw_interior_limits(ip, j);
            farthest = isinf(x > 0 ? limits.upper : limits.lower) ? fabs(x) : farthest;
        }
    }
    return farthest;
}

tw_progress_log tw_progress_open(const tw_interior *ip) {
    double size = 1;
    for (int64_t j = 0; j < ip->n; j++) {
        size = tw_larger(size, fabs(ip->now.v[j]));
    }
    return (tw_progress_log){
        .least_error = INFINITY, .milestone = INFINITY, .patience = 50, .horizon = 1e10 * size};
}

/* Far out, a residual is slight if it is small beside the unknowns. */
static void note_escape(tw_progress_log *log, const tw_interior *ip) {
    if (ip->now.merit.objective < ip->trial.merit.objective) {
        const double farthest = farthest_unknown(ip);
        if (farthest > log->horizon && ip->error.primal <= 1e-12 * farthest + TW_INTERIOR_FEASIBLE) {
            log->horizon = 1.2 * farthest;
            log->escapes++;
        }
    }
}

void tw_progress_note(tw_progress_log *log, const tw_interior *ip) {
    const tw_merit before = ip->trial.merit, after = ip->now.merit;
    const double error = tw_interior_error(ip, 0);
    const bool level = tw_merit_rise(after, before, ip->mu) <= 0 && tw_merit_rise(before, after, ip->mu) <= 0;
    const bool no_closer = ip->error.primal < 1e-9 || after.infeasibility > (1 - 1e-6) * before.infeasibility;
    const bool idle = error > 0.9 * log->least_error && (level || ip->cuts > 20) && no_closer;
    log->idle = idle ? log->idle + 1 : 0;
    log->least_error = tw_smaller(log->least_error, error);
    log->slow++;
    if (error < log->milestone / 2) {
        log->milestone = error;
        log->slow = 0;
    }
    note_escape(log, ip);
}
