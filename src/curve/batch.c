/* A formula's loss on a few of its rows, for stochastic descent. */
#include "curve/passes.h"

#include "linalg/vectors.h"

double tw_passes_batch(void *context, const double *x, tw_row_list rows, double *gradient) {
    const tw_passes *passes = context;
    const tw_row_formula *formula = passes->formula;
    const tw_worker *worker = passes->workers;
    const tw_row_machine *machine = &worker->machine;
    const double *left = tw_row_register(machine, formula->left),
                 *right = tw_row_register(machine, formula->value);
    double loss = 0;
    tw_zero(passes->size, gradient);
    tw_row_machine_set(machine, x);
    for (int64_t first = 0; first < rows.count; first += TW_BLOCK) {
        int64_t picks[TW_BLOCK];
        tw_row_block block = {.picks = picks};
        for (int64_t i = first; i < tw_min(first + TW_BLOCK, rows.count); i++) {
            const int64_t row = tw_design_own_row(&passes->design, rows.rows[i]);
            if (row >= 0) {
                tw_design_touch_pick(&passes->design, row);
                picks[block.count++] = tw_design_table_row(&passes->design, row);
            }
        }
        if (block.count == 0) {
            continue;
        }
        tw_row_machine_run(machine, block, TW_ROW_SLOPES);
        if (passes->design.selection.weights) {
            tw_row_block_load(passes->design.selection.weights, block, worker->weights);
        }
        for (int64_t i = 0; i < block.count; i++) {
            worker->pulls[i] = worker->weights[i] * (passes->is_curve ? right[i] - left[i] : -1);
            loss += worker->pulls[i] * (passes->is_curve ? (right[i] - left[i]) / 2 : right[i]);
        }
        for (int64_t j = 0; j < passes->size; j++) {
            gradient[j] += tw_dot(block.count, worker->pulls, tw_row_register(machine, formula->slopes[j]));
        }
    }
    tw_team_sum(passes->design.team, gradient, passes->size,
                NULL); /* a team that breaks has stopped the run */
    tw_team_sum(passes->design.team, &loss, 1, NULL);
    return loss;
}
