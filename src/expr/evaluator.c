/* The callbacks. The objective and the constraints are evaluated together, and what is known of the last
 * point is kept, since a solver asks for them all in turn. */
#include "expr/evaluator.h"

#include "kernels/operate.h"

static void run_loop(const tw_evaluator *evaluator, int32_t id, tw_derivative_order order) {
    const tw_compiled_loop *loop = &evaluator->loops[id];
    tw_run_program(evaluator->model, &loop->programs[order]);
    tw_finish_loop(evaluator->model, &evaluator->model->loops[id], &loop->output);
}

/* Runs the schedule's part for one order. The loops are in the first, and run up to `loop_order`. */
static void run_schedule(const tw_evaluator *evaluator, tw_derivative_order order,
                         tw_derivative_order loop_order) {
    const tw_node *nodes = evaluator->model->graph.nodes;
    const tw_array *arrays = evaluator->model->arrays;
    double *values = evaluator->values;
    const tw_node_id *end = evaluator->schedule + evaluator->schedule_starts[order + 1];
    for (const tw_node_id *id = evaluator->schedule + evaluator->schedule_starts[order]; id < end; id++) {
        const tw_node *node = &nodes[*id];
        if (tw_is_operator(node->op)) {
            values[*id] = operate(node->op, values[node->a], values[node->b], values[node->c]);
        } else if (node->op == TW_FETCH) {
            values[*id] = arrays[node->a].values[node->b];
        } else if (node->op == TW_STORE) {
            arrays[node->c].values[node->b] = values[node->a];
        } else {
            run_loop(evaluator, node->a, loop_order);
        }
    }
}

static void fill_terms(const tw_scalar_terms *terms, const double *values) {
    for (int64_t k = 0; k < terms->count; k++) {
        terms->values[k] = terms->scales[k] * values[terms->nodes[k]];
    }
}

static void find_slopes(const tw_evaluator *evaluator) {
    if (evaluator->done == TW_NOTHING) {
        run_schedule(evaluator, TW_VALUES, TW_SLOPES);
    }
    for (int32_t id = 0; id < evaluator->model->loop_count && evaluator->done == TW_VALUES; id++) {
        if (!evaluator->loops[id].fixed_slopes) {
            tw_run_program(evaluator->model, &evaluator->loops[id].programs[TW_SLOPES]);
        }
    }
    run_schedule(evaluator, TW_SLOPES, TW_SLOPES);
    fill_terms(&evaluator->slopes, evaluator->values);
}

static void find_curvatures(const tw_evaluator *evaluator) {
    for (int32_t id = 0; id < evaluator->model->loop_count; id++) {
        tw_run_program(evaluator->model, &evaluator->loops[id].programs[TW_CURVATURES]);
    }
    run_schedule(evaluator, TW_CURVATURES, TW_CURVATURES);
    fill_terms(&evaluator->squares, evaluator->values);
    fill_terms(&evaluator->crosses, evaluator->values);
}

static void copy(double *to, const double *from, int64_t count) {
    if (count > 0) {
        memcpy(to, from, (size_t)count * sizeof *to);
    }
}

static void clear(double *values, int64_t count) {
    memset(values, 0, (size_t)count * sizeof *values);
}

void tw_evaluate(tw_evaluator *evaluator, const double *x, tw_derivative_order order) {
    const tw_array *unknowns = &evaluator->model->arrays[TW_UNKNOWNS];
    if (evaluator->done == TW_NOTHING ||
        memcmp((const void *)x, unknowns->values, (size_t)unknowns->count * sizeof *x) != 0) {
        copy(unknowns->values, x, unknowns->count);
        evaluator->done = TW_NOTHING;
        evaluator->has_jacobian = false;
    }
    if (evaluator->done >= order) {
        return;
    }
    if (order == TW_VALUES) {
        run_schedule(evaluator, TW_VALUES, TW_VALUES);
    } else if (evaluator->done < TW_SLOPES) {
        find_slopes(evaluator);
    }
    if (order == TW_CURVATURES) {
        find_curvatures(evaluator);
    }
    evaluator->done = order;
}

/* Each cell's weight in the Lagrangian. */
static void weigh(const tw_evaluator *evaluator, double weight, const double *multipliers, tw_reach reach) {
    const tw_linear *linear = &evaluator->linear;
    clear(evaluator->weights, linear->cell_count);
    if (multipliers) {
        copy(evaluator->weights + tw_first_constraint_cell(linear), multipliers, linear->constraint_count);
    }
    evaluator->weights[linear->cell_count - 1] = weight;
    tw_sweep_back(linear, reach, evaluator->weights);
}

static tw_reply value(void *user, const double *x, double *result) {
    tw_evaluator *evaluator = user;
    tw_evaluate(evaluator, x, TW_VALUES);
    *result = evaluator->model->arrays[TW_OBJECTIVE].values[0];
    return TW_GO_ON;
}

static tw_reply gradient(void *user, const double *x, double *result, double *slopes) {
    tw_evaluator *evaluator = user;
    tw_evaluate(evaluator, x, TW_SLOPES);
    *result = evaluator->model->arrays[TW_OBJECTIVE].values[0];
    weigh(evaluator, 1, NULL, TW_ALL_CELLS);
    copy(slopes, evaluator->weights, evaluator->linear.unknown_count);
    return TW_GO_ON;
}

static tw_reply constraints(void *user, const double *x, double *values) {
    tw_evaluator *evaluator = user;
    tw_evaluate(evaluator, x, TW_VALUES);
    copy(values, evaluator->model->arrays[TW_CONSTRAINTS].values, evaluator->linear.constraint_count);
    return TW_GO_ON;
}

static const double *jacobian_entries(tw_evaluator *evaluator) {
    const tw_matrices *matrices = &evaluator->matrices;
    if (!evaluator->has_jacobian) {
        tw_eliminate(matrices, &matrices->jacobian, NULL);
        evaluator->has_jacobian = true;
    }
    return matrices->values + matrices->jacobian.first_entry;
}

static tw_reply jacobian(void *user, const double *x, double *entries) {
    tw_evaluator *evaluator = user;
    tw_evaluate(evaluator, x, TW_SLOPES);
    copy(entries, jacobian_entries(evaluator), evaluator->matrices.jacobian.pattern.count);
    return TW_GO_ON;
}

static tw_reply hessian(void *user, const double *x, double weight, const double *multipliers,
                        double *entries) {
    tw_evaluator *evaluator = user;
    const tw_matrices *matrices = &evaluator->matrices;
    tw_evaluate(evaluator, x, TW_CURVATURES);
    jacobian_entries(evaluator);
    weigh(evaluator, weight, multipliers, TW_INTERMEDIATES);
    copy(entries, tw_eliminate(matrices, &matrices->hessian, evaluator->weights),
         matrices->hessian.pattern.count);
    return TW_GO_ON;
}

static tw_reply hessian_product(void *user, const double *x, double weight, const double *multipliers,
                                const double *vector, double *product) {
    tw_evaluator *evaluator = user;
    const tw_linear *linear = &evaluator->linear;
    tw_evaluate(evaluator, x, TW_CURVATURES);
    weigh(evaluator, weight, multipliers, TW_INTERMEDIATES);
    copy(evaluator->changes, vector, linear->unknown_count);
    clear(evaluator->changes + linear->unknown_count, linear->cell_count - linear->unknown_count);
    tw_sweep_forward(linear, evaluator->changes);
    clear(evaluator->sums, linear->cell_count);
    tw_add_curvature(linear, evaluator->weights, evaluator->changes, evaluator->sums);
    tw_sweep_back(linear, TW_FROM_CURVED, evaluator->sums);
    copy(product, evaluator->sums, linear->unknown_count);
    return TW_GO_ON;
}

/* A kink whose argument does not move, or moves without bound, gets the width `fallback`. */
static void set_widths(const tw_kink *kink, const double *spreads, double fallback) {
    for (int64_t i = 0; i < kink->count; i++) {
        double width = 0;
        for (int k = 0; k < kink->argument_count; k++) {
            width += spreads[tw_place(kink->cells[k], i)];
        }
        if (kink->squares.base) { /* the change in the root */
            const double squares = *tw_strand_at(kink->squares, i);
            width /= sqrt(squares + width) + sqrt(squares);
        }
        kink->widths[i] = fmin(fmax(width > 0 && isfinite(width) ? width : fallback, 1e-140), 1e140);
    }
}

static void round_kinks(void *user, const double *x, const double *lengths) {
    tw_evaluator *evaluator = user;
    for (int64_t k = 0; k < evaluator->kink_count; k++) {
        clear(evaluator->kinks[k].widths, evaluator->kinks[k].count);
    }
    evaluator->done = TW_NOTHING;
    if (!lengths) {
        return;
    }
    tw_evaluate(evaluator, x, TW_CURVATURES);
    tw_find_spreads(&evaluator->linear, lengths, evaluator->changes, evaluator->sums);
    double shortest = INFINITY;
    for (int64_t j = 0; j < evaluator->linear.unknown_count; j++) {
        shortest = lengths[j] > 0 ? fmin(shortest, lengths[j]) : shortest;
    }
    for (int64_t k = 0; k < evaluator->kink_count; k++) {
        set_widths(&evaluator->kinks[k], evaluator->sums, isfinite(shortest) ? shortest : 0);
    }
    evaluator->done = TW_NOTHING;
}

static void name(void *user, tw_item item, int64_t index, char text[TW_NAME_SIZE]) {
    const tw_expr_model *model = ((const tw_evaluator *)user)->model;
    tw_member_name(model, item == TW_UNKNOWN ? &model->unknowns : &model->constraints, index, text,
                   TW_NAME_SIZE);
}

static void explain(void *user, const double *x, char text[TW_MESSAGE_SIZE]) {
    tw_explain(user, x, text);
}

void tw_offer(tw_evaluator *evaluator, tw_problem *problem) {
    problem->user = evaluator;
    problem->size = evaluator->linear.unknown_count;
    problem->value = value;
    problem->gradient = gradient;
    problem->constraint_count = evaluator->linear.constraint_count;
    if (problem->constraint_count > 0) {
        problem->constraints = constraints;
        problem->jacobian = jacobian;
        problem->jacobian_pattern = evaluator->matrices.jacobian.pattern;
    }
    problem->hessian = evaluator->matrices.has_hessian ? hessian : NULL;
    problem->hessian_pattern = evaluator->matrices.hessian.pattern;
    problem->hessian_product = hessian_product;
    problem->round_kinks = evaluator->kink_count > 0 ? round_kinks : NULL;
    problem->name = name;
    problem->explain = explain;
}
