/* The rest of the check believes the derivatives that a callback gives, so a wrong one would pass for a
 * minimum where it vanishes. One more value shows whether they deserve an audit. */
#include "check/check.h"
#include "linalg/vectors.h"

#include <stdio.h>
#include <string.h>

static const double PROBE =
    3e-8; /* of the sizes, so that curvature adds only 1e-15 of each unknown's terms */

static bool value_defies_slope(tw_check *check) {
    const tw_site *site = &check->site;
    tw_gate *gate = site->gate;
    double *x = check->scout.point.x, *move = check->scout.step, there = 0;
    tw_check_draw(check, move);
    for (int64_t j = 0; j < gate->size; j++) {
        x[j] = site->point.x[j] + PROBE * move[j];
    }
    tw_gate_project(gate, x);
    double foretold = site->point.value + tw_dot(gate->constraint_count, site->multipliers, site->values);
    for (int64_t j = 0; j < gate->size; j++) {
        foretold += site->residual[j] * (x[j] - site->point.x[j]);
    }
    const double error = 1e-14 * fabs(site->point.value) + 1e-15 * (10 + (double)gate->size) * site->energy;
    const tw_lagrangian beside = {x, 1, gate->constraint_count > 0 ? site->multipliers : NULL};
    return tw_gate_lagrangian_value(gate, beside, &there) && fabs(there - foretold) > error;
}

/* A slope too slight for the values to show looks wrong too. */
static bool matters(const tw_site *site, const tw_derivative_report *report) {
    const double weight = strcmp(report->callback, "jacobian") == 0 ? site->multipliers[report->row] : 1;
    return fabs(weight * (report->given - report->estimated)) * site->sizes[report->column] >
           tw_site_plain_change(site);
}

bool tw_check_refutes_derivatives(tw_check *check) {
    const tw_site *site = &check->site;
    const tw_problem *problem = site->gate->problem;
    tw_derivative_report report;
    if (!tw_problem_has_gradient(problem) || problem->hessian || problem->hessian_product ||
        check->skips_curvature || !isfinite(site->violation) || !tw_check_scout(check) ||
        !value_defies_slope(check) || tw_check_derivatives(problem, site->point.x, &report, NULL) != TW_OK ||
        report.agree || !matters(site, &report)) {
        return false;
    }
    snprintf(check->undefined, sizeof check->undefined, "%s", report.summary);
    return true;
}
