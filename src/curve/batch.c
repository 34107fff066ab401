/* A formula's loss on a few of its rows, for stochastic descent.
 *
 * A step is far shorter than a meeting of the ranks. So if they have the room, each takes a copy of the few
 * columns that the formula reads, with the rows of all, and makes every step itself. */
#include "curve/passes.h"

#include "base/integers.h"
#include "base/memory.h"
#include "linalg/vectors.h"

#include <stdlib.h>

enum {
    ROWS_BETWEEN_MEETINGS = 4096 /* at which the ranks hear of a stop */
};

/* Each rank's cells, with zeros for the others', add up to the whole. */
static void copy_columns(const tw_passes *passes, tw_replica *replica, int64_t count) {
    const tw_design *design = &passes->design;
    tw_zero(count * design->all_rows, replica->cells);
    for (int64_t k = 0; k < count; k++) {
        const bool is_weights = k == passes->formula->column_count;
        double *cells = replica->cells + k * design->all_rows;
        tw_design_load(design, is_weights ? design->selection.weights : passes->formula->columns[k], 0,
                       design->rows, cells + design->first_row);
        replica->copies[k] = (tw_column){.cells = cells, .type = TW_FLOAT64, .stride = 1};
        replica->formula.columns[k] = &replica->copies[k];
    }
    replica->weights = design->selection.weights ? &replica->copies[count - 1] : NULL;
    tw_team_sum(design->team, replica->cells, count * design->all_rows, NULL);
}

/* A team that breaks has stopped the run. */
static void replicate(tw_passes *passes) {
    const tw_design *design = &passes->design;
    tw_replica *replica = &passes->replica;
    const int64_t count = passes->formula->column_count + (design->selection.weights != NULL);
    const bool has_room =
        tw_pager_fits(design->pager, (double)count * (double)design->all_rows * sizeof(double), 0.25);
    replica->formula = *passes->formula;
    replica->formula.columns = (const tw_column **)tw_allocate(count, sizeof(tw_column *));
    replica->copies = tw_allocate(count, sizeof *replica->copies);
    replica->cells =
        has_room ? tw_pager_allocate(design->pager, count * design->all_rows, sizeof(double)) : NULL;
    const bool allocated = replica->formula.columns && replica->copies && replica->cells;
    bool lacking = !allocated;
    replica->state =
        tw_team_any(design->team, &lacking, 1, NULL) == TW_OK && allocated && !lacking ? TW_ON : TW_OFF;
    if (replica->state == TW_ON) {
        copy_columns(passes, replica, count);
    }
}

void tw_passes_free_replica(const tw_passes *passes) {
    free((void *)passes->replica.formula.columns);
    free(passes->replica.copies);
    tw_pager_free(passes->design.pager, passes->replica.cells);
}

/* The table's rows for those of a block that this rank has. */
static tw_row_block pick_own(const tw_design *design, tw_row_block wanted, int64_t *picks) {
    tw_row_block block = {.picks = picks};
    for (int64_t i = wanted.first; i < wanted.first + wanted.count; i++) {
        const int64_t row = tw_design_own_row(design, wanted.picks[i]);
        if (row >= 0) {
            tw_design_touch_pick(design, row);
            picks[block.count++] = tw_design_table_row(design, row);
        }
    }
    return block;
}

/* Returns the block's loss. */
static double add_block(const tw_passes *passes, tw_row_block block, double *gradient) {
    const bool replicated = passes->replica.state == TW_ON;
    const tw_row_formula *formula = replicated ? &passes->replica.formula : passes->formula;
    const tw_column *weights = replicated ? passes->replica.weights : passes->design.selection.weights;
    const tw_worker *worker = passes->workers;
    const tw_row_machine machine = {formula, worker->machine.registers};
    const double *left = tw_row_register(&machine, formula->left),
                 *right = tw_row_register(&machine, formula->value);
    double loss = 0;
    tw_row_machine_run(&machine, block, TW_ROW_SLOPES);
    if (weights) {
        tw_row_block_load(weights, block, worker->weights);
    }
    for (int64_t i = 0; i < block.count; i++) {
        worker->pulls[i] = worker->weights[i] * (passes->is_curve ? right[i] - left[i] : -1);
        loss += worker->pulls[i] * (passes->is_curve ? (right[i] - left[i]) / 2 : right[i]);
    }
    for (int64_t j = 0; j < passes->size; j++) {
        gradient[j] += tw_dot(block.count, worker->pulls, tw_row_register(&machine, formula->slopes[j]));
    }
    return loss;
}

double tw_passes_batch(void *context, const double *x, tw_row_list rows, double *gradient) {
    tw_passes *passes = context;
    tw_replica *replica = &passes->replica;
    tw_team *team = passes->design.team;
    if (team && replica->state == TW_AUTO) {
        replicate(passes);
    }
    double loss = 0;
    tw_zero(passes->size, gradient);
    tw_row_machine_set(&passes->workers->machine, x);
    for (int64_t first = 0; first < rows.count; first += TW_BLOCK) {
        int64_t picks[TW_BLOCK];
        tw_row_block block = {first, tw_min(TW_BLOCK, rows.count - first), rows.rows};
        block = replica->state == TW_ON ? block : pick_own(&passes->design, block, picks);
        loss += block.count > 0 ? add_block(passes, block, gradient) : 0;
    }
    replica->unheard += rows.count;
    if (replica->state != TW_ON) {
        tw_team_sum(team, gradient, passes->size, NULL);
        tw_team_sum(team, &loss, 1, NULL);
    } else if (replica->unheard >= ROWS_BETWEEN_MEETINGS) {
        replica->unheard = 0;
        tw_team_compare(team, 0, NULL);
    }
    return loss;
}
