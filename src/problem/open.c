/* Checking a problem as it is given, and filling in what it leaves out. */
#include "base/error.h"
#include "problem/gate.h"

#include <inttypes.h>
#include <math.h>

enum {
    MOST_DENSE_UNKNOWNS = 200, /* for a Hessian that takes an evaluation or two for each column */
    MOST_DENSE_BY_VALUES = 500 /* by values a column takes an eighth of a product's calls */
};
static const double MOST_ENTRIES = 2e9;

static const char *fault_in(const tw_problem *problem) {
    if (problem->size < 0 || problem->constraint_count < 0) {
        return "the numbers of unknowns and constraints cannot be negative";
    }
    if (!problem->value && !tw_problem_has_gradient(problem)) {
        return "the problem needs a `value` or a `gradient` callback, or `batch`";
    }
    if (problem->batch ? problem->row_count <= 0 : problem->row_count != 0) {
        return "`batch` and a positive `row_count` go together";
    }
    if (problem->constraint_count > 0 && !problem->constraints) {
        return "the problem has constraints, so it needs a `constraints` callback";
    }
    if (problem->constraint_count > 0 && !problem->constraint_lower && !problem->constraint_upper) {
        return "the problem has constraints, so it needs `constraint_lower` or `constraint_upper`";
    }
    return NULL;
}

typedef struct matrix_kind {
    const char *name;
    int64_t height;
    bool triangle;
} matrix_kind;

static tw_code check_pattern(const tw_gate *gate, tw_pattern given, matrix_kind kind, tw_error *error) {
    if (given.count < 0 || !given.columns) {
        return TW_FAIL(error, TW_ERROR_INPUT, "%s_pattern needs a count, and columns beside its rows",
                       kind.name);
    }
    for (int64_t k = 0; k < given.count; k++) {
        const int64_t row = given.rows[k], column = given.columns[k];
        if (row < 0 || row >= kind.height || column < 0 || column >= (kind.triangle ? row + 1 : gate->size)) {
            return TW_FAIL(error, TW_ERROR_INPUT,
                           "entry %" PRId64 " of %s_pattern, at row %" PRId64 " and column %" PRId64
                           ", is outside the %s",
                           k, kind.name, row, column, kind.triangle ? "lower triangle" : "matrix");
        }
    }
    return TW_OK;
}

static tw_code list_entries(tw_gate *gate, tw_pattern given, matrix_kind kind, tw_pattern *listed,
                            tw_error *error) {
    if (given.rows) {
        *listed = given;
        return check_pattern(gate, given, kind, error);
    }
    const double count = (double)kind.height * (kind.triangle ? (double)(kind.height + 1) / 2 : gate->size);
    if (count > MOST_ENTRIES) {
        return TW_FAIL(error, TW_ERROR_MEMORY, "a dense %s would have %.3g entries; give its pattern",
                       kind.name, count);
    }
    int64_t *rows = tw_take_items(gate->workspace, 2 * (int64_t)count, sizeof *rows);
    if (!rows) {
        return tw_out_of_memory(error);
    }
    int64_t *columns = rows + (int64_t)count;
    *listed = (tw_pattern){(int64_t)count, rows, columns};
    for (int64_t row = 0; row < kind.height; row++) {
        for (int64_t column = 0; column < (kind.triangle ? row + 1 : gate->size); column++) {
            *rows++ = row;
            *columns++ = column;
        }
    }
    return TW_OK;
}

static tw_code open_patterns(tw_gate *gate, tw_error *error) {
    const tw_problem *problem = gate->problem;
    const bool first_exact =
        tw_problem_has_gradient(problem) && (problem->jacobian || gate->constraint_count == 0);
    gate->differences = first_exact ? !problem->hessian && !problem->hessian_product : 2;
    const int64_t most = tw_problem_has_gradient(problem) ? MOST_DENSE_UNKNOWNS : MOST_DENSE_BY_VALUES;
    gate->has_hessian = !gate->by_products && (problem->hessian || gate->size <= most);
    const matrix_kind jacobian = {"jacobian", gate->constraint_count, false};
    const matrix_kind hessian = {"hessian", gate->has_hessian ? gate->size : 0, true};
    TW_TRY(list_entries(gate, problem->jacobian_pattern, jacobian, &gate->jacobian, error));
    const tw_pattern given =
        gate->has_hessian && problem->hessian ? problem->hessian_pattern : (tw_pattern){0};
    return list_entries(gate, given, hessian, &gate->hessian, error);
}

static double *fill_limits(tw_gate *gate, int64_t count, const double *given, double none) {
    double *limits = tw_take(gate->workspace, count);
    for (int64_t i = 0; limits && i < count; i++) {
        limits[i] = given ? given[i] : none;
    }
    return limits;
}

static tw_code check_limits(const tw_gate *gate, tw_item item, tw_error *error) {
    const double *lower = item == TW_UNKNOWN ? gate->lower : gate->constraint_lower;
    const double *upper = item == TW_UNKNOWN ? gate->upper : gate->constraint_upper;
    for (int64_t i = 0; i < (item == TW_UNKNOWN ? gate->size : gate->constraint_count); i++) {
        if (!(lower[i] <= upper[i] && lower[i] < INFINITY && upper[i] > -INFINITY)) {
            return TW_FAIL(error, TW_ERROR_INPUT, "no number lies between the limits of %s, %g and %g",
                           tw_gate_name(gate, item, i).text, lower[i], upper[i]);
        }
    }
    return TW_OK;
}

static bool has_bounds(const tw_problem *problem) {
    for (int64_t j = 0; (problem->lower || problem->upper) && j < problem->size; j++) {
        if ((problem->lower && problem->lower[j] != -INFINITY) ||
            (problem->upper && problem->upper[j] != INFINITY)) {
            return true;
        }
    }
    return false;
}

static tw_code open_limits(tw_gate *gate, tw_error *error) {
    const tw_problem *problem = gate->problem;
    gate->bounded = has_bounds(problem);
    gate->lower = gate->upper = NULL;
    if (!gate->bounded && gate->constraint_count == 0) {
        return TW_OK;
    }
    gate->lower = fill_limits(gate, gate->size, problem->lower, -INFINITY);
    gate->upper = fill_limits(gate, gate->size, problem->upper, INFINITY);
    gate->constraint_lower = fill_limits(gate, gate->constraint_count, problem->constraint_lower, -INFINITY);
    gate->constraint_upper = fill_limits(gate, gate->constraint_count, problem->constraint_upper, INFINITY);
    if (!gate->lower || !gate->upper || !gate->constraint_lower || !gate->constraint_upper) {
        return tw_out_of_memory(error);
    }
    TW_TRY(check_limits(gate, TW_UNKNOWN, error));
    return check_limits(gate, TW_CONSTRAINT, error);
}

/* Rounding a kink changes the function at the same point, so then nothing is remembered. */
static tw_memo open_memo(tw_gate *gate, bool repeats, int64_t count) {
    const bool wanted = repeats && count > 0 && !gate->problem->round_kinks;
    return (tw_memo){.x = wanted ? tw_take(gate->workspace, gate->size + count) : NULL, .count = count};
}

tw_code tw_gate_open(tw_gate *gate, tw_error *error) {
    const char *fault = fault_in(gate->problem);
    if (fault) {
        return TW_FAIL(error, TW_ERROR_INPUT, "%s", fault);
    }
    gate->size = gate->problem->size;
    gate->constraint_count = gate->problem->constraint_count;
    gate->halted = gate->met_concavity = false;
    gate->evaluations = 0;
    TW_TRY(open_patterns(gate, error)); /* first, so that they keep their place in the workspace */
    const bool thrifty = gate->thrifty && gate->differences > 0 && gate->has_hessian;
    gate->last_value = open_memo(gate, thrifty || !tw_problem_has_gradient(gate->problem), 1);
    gate->last_constraints = open_memo(gate, thrifty || !gate->problem->jacobian, gate->constraint_count);
    gate->last_gradient = open_memo(gate, thrifty, gate->size);
    gate->last_jacobian = open_memo(gate, thrifty, gate->jacobian.count);
    return open_limits(gate, error);
}

void tw_gate_close(tw_gate *gate) {
    if (gate->kkt) {
        tw_kkt_free(gate->kkt);
        gate->kkt = NULL;
    }
}

tw_kkt *tw_gate_kkt(tw_gate *gate) {
    if (!gate->kkt) {
        const tw_kkt_shape shape = {gate->size, gate->constraint_count, gate->hessian, gate->jacobian};
        gate->kkt = tw_kkt_create(shape, gate->threads, gate->kernels);
        gate->workspace->failed |= !gate->kkt;
    }
    if (gate->kkt) {
        tw_kkt_watch(gate->kkt, gate->watch);
    }
    return gate->kkt;
}
