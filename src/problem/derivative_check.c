/* tw_check_derivatives: which matrices are audited, at which points, and how a fault is told. Each order of
 * derivative is compared with differences of the order below, so the first fault found is the cause. */
#include "base/error.h"
#include "base/random.h"
#include "linalg/sparse.h"
#include "linalg/vectors.h"
#include "problem/audit.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    NUDGE_ATTEMPTS = 8
};
static const double TOLERANCE = 1e-6;       /* lets derivatives in single precision pass */
static const double LOOSE_TOLERANCE = 1e-2; /* where one side of the comparison is from fixed differences */
static const double NUDGE = 0.1;            /* in strides; a round start hides many mistakes */

typedef struct checker {
    tw_gate gate;
    tw_point point;
    double *jacobian, *hessian, *multipliers;
    tw_lagrangian lagrangian;
    bool point_is_chosen; /* by the caller */
    bool was_defined;     /* at some point that was tried */
    tw_derivative_report *report;
} checker;

typedef bool (*evaluator)(tw_gate *gate, const void *context, const double *x, double *outputs);

typedef struct subject {
    const char *callback;
    evaluator differentiated, multiply; /* their context is the checker */
    int64_t rows;
    bool exact;
    bool symmetric;
    tw_pattern pattern; /* with NULL `rows` if every entry has a place */
    const char *remark; /* on which function it is */
} subject;

static bool objective(tw_gate *gate, const void *context, const double *x, double *value) {
    (void)context;
    return tw_gate_value(gate, x, value);
}

static bool constraints(tw_gate *gate, const void *context, const double *x, double *values) {
    (void)context;
    return tw_gate_constraints(gate, x, values);
}

static bool lagrangian_gradient(tw_gate *gate, const void *context, const double *x, double *gradient) {
    tw_lagrangian at = ((const checker *)context)->lagrangian;
    at.x = x;
    return tw_gate_lagrangian_gradient(gate, at, gradient);
}

static bool times_gradient(tw_gate *gate, const void *context, const double *vector, double *product) {
    *product = tw_dot(gate->size, ((const checker *)context)->point.gradient, vector);
    return true;
}

static bool times_jacobian(tw_gate *gate, const void *context, const double *vector, double *product) {
    tw_zero(gate->constraint_count, product);
    tw_add_product(gate->jacobian, ((const checker *)context)->jacobian, vector, product);
    return true;
}

static bool times_hessian(tw_gate *gate, const void *context, const double *vector, double *product) {
    tw_zero(gate->size, product);
    tw_add_symmetric_product(gate->hessian, ((const checker *)context)->hessian, vector, product);
    return true;
}

static bool by_hessian_product(tw_gate *gate, const void *context, const double *vector, double *product) {
    return tw_gate_hessian_product(gate, ((const checker *)context)->lagrangian, vector, product);
}

static bool has_place(tw_pattern pattern, int64_t row, int64_t column) {
    for (int64_t k = 0; pattern.rows && k < pattern.count; k++) {
        if (pattern.rows[k] == row && pattern.columns[k] == column) {
            return true;
        }
    }
    return !pattern.rows;
}

static void report_entry(const checker *check, const subject *tested, tw_wrong_entry wrong) {
    const bool above_diagonal = tested->symmetric && wrong.row < wrong.column;
    tw_derivative_report *report = check->report;
    *report = (tw_derivative_report){
        .callback = tested->callback,
        .row = above_diagonal ? wrong.column : wrong.row,
        .column = above_diagonal ? wrong.row : wrong.column,
        .given = wrong.given,
        .estimated = wrong.estimated,
    };
    char claim[64];
    snprintf(claim, sizeof claim, "gives %.9g at", wrong.given);
    const bool placed = has_place(tested->pattern, report->row, report->column);
    snprintf(report->summary, sizeof report->summary,
             "%s%s %s row %" PRId64 ", column %" PRId64 "%s, but differences give %.9g where %s = %.9g",
             tested->callback, placed ? "" : "_pattern", placed ? claim : "lacks", report->row,
             report->column, tested->remark, wrong.estimated,
             tw_gate_name(&check->gate, TW_UNKNOWN, report->column).text, check->point.x[report->column]);
}

/* Each check_ function returns whether all agrees so far. */
static bool check_subject(checker *check, subject tested) {
    const tw_audited audited = {
        .mapping = {.evaluate = tested.differentiated, .context = check, .count = tested.rows},
        .x = check->point.x,
        .multiply = tested.multiply,
        .matrix = check,
        .tolerance = tested.exact ? TOLERANCE : LOOSE_TOLERANCE,
        .spare_bounds = !check->point_is_chosen,
    };
    const tw_wrong_entry wrong = tw_audit(&check->gate, &audited);
    if (wrong.error > 0) {
        report_entry(check, &tested, wrong);
    }
    return check->report->agree;
}

static bool check_lagrangian(checker *check, double weight, const char *remark) {
    tw_gate *gate = &check->gate;
    check->lagrangian = (tw_lagrangian){check->point.x, weight, check->multipliers};
    const subject product = {.callback = "hessian_product",
                             .differentiated = lagrangian_gradient,
                             .multiply = by_hessian_product,
                             .rows = gate->size,
                             .exact = gate->differences < 2,
                             .remark = remark};
    subject matrix = product;
    matrix.callback = "hessian";
    matrix.multiply = times_hessian;
    matrix.symmetric = true;
    matrix.pattern = gate->hessian;
    const bool has_matrix =
        gate->problem->hessian && tw_gate_hessian(gate, check->lagrangian, check->hessian);
    return (!has_matrix || check_subject(check, matrix)) &&
           (!gate->problem->hessian_product || check_subject(check, product));
}

/* Random, and such that each constraint counts about equally whatever its units. */
static void choose_multipliers(checker *check) {
    const tw_gate *gate = &check->gate;
    for (int64_t k = 0; k < gate->jacobian.count; k++) {
        const double stride = tw_audit_stride(gate, check->point.x, gate->jacobian.columns[k], 1);
        check->multipliers[gate->jacobian.rows[k]] += fabs(check->jacobian[k] * stride);
    }
    for (int64_t i = 0; i < gate->constraint_count; i++) {
        const double change = isnormal(check->multipliers[i]) ? check->multipliers[i] : 1;
        check->multipliers[i] = (1.5 + tw_random_signed(0, (uint64_t)i)) / change;
    }
}

static bool check_first_order(checker *check) {
    const tw_gate *gate = &check->gate;
    const tw_problem *problem = gate->problem;
    const subject gradient = {"gradient", objective, times_gradient, .rows = 1, .exact = true, .remark = ""};
    const subject jacobian = {"jacobian",
                              constraints,
                              times_jacobian,
                              .rows = gate->constraint_count,
                              .exact = problem->jacobian != NULL,
                              .pattern = gate->jacobian,
                              .remark = ""};
    const bool claims_jacobian = jacobian.rows > 0 && (problem->jacobian || problem->jacobian_pattern.rows);
    return (!tw_problem_has_gradient(problem) || check_subject(check, gradient)) &&
           (!claims_jacobian || check_subject(check, jacobian));
}

static bool check_second_order(checker *check) {
    tw_zero(check->gate.constraint_count, check->multipliers);
    if (!check_lagrangian(check, 1, " (for weight 1 and multipliers 0)")) {
        return false;
    }
    choose_multipliers(check);
    return check_lagrangian(check, 0, " (for weight 0 and random multipliers)");
}

static bool evaluate_point(checker *check) {
    tw_gate *gate = &check->gate;
    double *values = check->multipliers; /* which are set afterwards */
    const bool defined = tw_gate_gradient(gate, &check->point) &&
                         isfinite(tw_sum(gate->size, check->point.gradient)) &&
                         tw_gate_constraints(gate, check->point.x, values) &&
                         tw_gate_jacobian(gate, check->point.x, check->jacobian);
    check->was_defined |= defined;
    return defined;
}

/* Moves to a random point nearby, and nearer if the functions are undefined there. */
static bool nudge(checker *check, const double *from) {
    double share = NUDGE;
    for (uint64_t attempt = 1; attempt <= NUDGE_ATTEMPTS; attempt++) {
        for (int64_t j = 0; j < check->gate.size; j++) {
            const double draw = tw_random_signed(attempt, (uint64_t)j);
            check->point.x[j] =
                from[j] + share * (1 + fabs(draw)) / 2 * tw_audit_stride(&check->gate, from, j, draw);
        }
        if (evaluate_point(check)) {
            return true;
        }
        share /= 100;
    }
    return false;
}

/* At the start, and unless the caller chose that, at a point nearby. */
static bool check_around(checker *check, const double *start, bool (*check_order)(checker *check)) {
    tw_copy(check->gate.size, start, check->point.x);
    return (!evaluate_point(check) || check_order(check)) &&
           (check->point_is_chosen || !nudge(check, start) || check_order(check));
}

static tw_code run_check(checker *check, const double *x, tw_error *error) {
    tw_gate *gate = &check->gate;
    TW_TRY(tw_gate_open(gate, error));
    double *start = tw_take(gate->workspace, gate->size);
    check->point.x = tw_take(gate->workspace, gate->size);
    check->point.gradient = tw_take(gate->workspace, gate->size);
    check->jacobian = tw_take(gate->workspace, gate->jacobian.count);
    check->hessian = tw_take(gate->workspace, gate->hessian.count);
    check->multipliers = tw_take(gate->workspace, gate->constraint_count);
    const double *given = x ? x : gate->problem->start;
    if (!gate->workspace->failed) {
        for (int64_t j = 0; j < gate->size; j++) {
            start[j] = given ? given[j] : 0;
        }
        tw_gate_project(gate, start);
        if (check_around(check, start, check_first_order)) {
            check_around(check, start, check_second_order);
        }
    }
    if (gate->workspace->failed) {
        return tw_out_of_memory(error);
    }
    if (gate->halted) {
        return TW_FAIL(error, TW_ERROR_INPUT, "a callback stopped the check of derivatives");
    }
    if (!check->was_defined) {
        return TW_FAIL(error, TW_ERROR_INPUT, "a function or its first derivative is undefined %s",
                       x ? "at the point to check" : "at the start and near it; give a point to check");
    }
    return TW_OK;
}

tw_code tw_check_derivatives(const tw_problem *problem, const double *x, tw_derivative_report *report,
                             tw_error *error) {
    *report = (tw_derivative_report){
        .agree = true, .given = NAN, .estimated = NAN, .summary = "the derivatives agree with differences"};
    tw_problem as_written = *problem;
    as_written.maximize = false;
    tw_watch watch = {0};
    tw_workspace workspace = {0};
    checker check = {.gate = {.problem = &as_written, .watch = &watch, .workspace = &workspace, .threads = 1},
                     .point_is_chosen = x != NULL,
                     .report = report};
    const tw_code code = run_check(&check, x, error);
    if (code != TW_OK) {
        *report = (tw_derivative_report){.given = NAN, .estimated = NAN};
    }
    tw_gate_close(&check.gate);
    tw_workspace_free(&workspace);
    return code;
}
