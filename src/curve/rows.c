/* The rows of a formula's fit: which they are, what is wrong with one, and how their kinks are rounded. */
#include "base/error.h"
#include "base/threads.h"
#include "curve/curve.h"
#include "curve/passes.h"
#include "curve/sampler.h"
#include "linalg/vectors.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

double tw_passes_sample(const tw_passes *passes, const double *x, tw_row_order order) {
    static const double CALL_WORK = 1e5; /* operations of a formula that a call is taken to be worth */
    return passes->sampler ? CALL_WORK * (double)tw_sampler_move(passes->sampler, x, order) : 0;
}

int64_t tw_passes_run_block(const tw_passes *passes, const tw_worker *worker, int64_t first,
                            tw_row_order order) {
    const tw_row_block block = {first, tw_min(TW_BLOCK, passes->rows.count - first), passes->rows.picks};
    tw_row_machine_run(&worker->machine, block, order);
    if (passes->weights) {
        tw_row_block_load(passes->weights, block, worker->weights);
    }
    return block.count;
}

typedef struct fault {
    int64_t place;
    char text[TW_MESSAGE_SIZE];
} fault;

static fault find_own_fault(const tw_passes *passes, const double *x) {
    const tw_worker *worker = passes->workers;
    fault found = {.place = -1};
    char why[TW_MESSAGE_SIZE];
    tw_passes_sample(passes, x, TW_ROW_CURVATURES);
    tw_row_machine_set(&worker->machine, x);
    for (int64_t first = 0; first < passes->rows.count; first += TW_BLOCK) {
        const int64_t count = tw_passes_run_block(passes, worker, first, TW_ROW_CURVATURES);
        for (int64_t i = 0; i < count; i++) {
            if (tw_row_machine_explain(&worker->machine, i, TW_ROW_CURVATURES, why)) {
                found.place = passes->design.first_row + first + i;
                snprintf(found.text, sizeof found.text, "in data row %" PRId64 ", %.900s",
                         tw_design_data_row(&passes->design, first + i) + 1, why);
                return found;
            }
        }
    }
    return found;
}

static void keep_first_fault(const void *context, void *state, void *later) {
    (void)context;
    if (((fault *)state)->place < 0) {
        *(fault *)state = *(fault *)later;
    }
}

int64_t tw_passes_find_fault(const tw_passes *passes, const double *x, char text[TW_MESSAGE_SIZE]) {
    fault found = find_own_fault(passes, x);
    tw_team_merge(passes->design.team, &found, sizeof found, keep_first_fault, NULL, NULL);
    if (found.place >= 0) {
        memcpy(text, found.text, sizeof found.text);
    }
    return found.place;
}

/* The columns are checked here, since no choice of parameters mends a bad cell. */
static tw_code check_cells(const tw_passes *passes, const tw_column *column, tw_error *error) {
    double cells[TW_BLOCK];
    for (int64_t first = 0; first < passes->rows.count; first += TW_BLOCK) {
        const tw_row_block block = {first, tw_min(TW_BLOCK, passes->rows.count - first), passes->rows.picks};
        tw_row_block_load(column, block, cells);
        const bool finite = isfinite(passes->formula->kernels->sum(block.count, cells));
        for (int64_t i = 0; !finite && i < block.count; i++) {
            if (!isfinite(cells[i])) {
                return tw_design_reject_cell(&passes->design, column, first + i, error);
            }
        }
    }
    return TW_OK;
}

/* Of the left side, in some rows. */
typedef struct moments {
    double weight, mean, spread, log_weights;
} moments;

/* Chan, Golub and LeVeque (1983). */
static void merge_moments(const void *context, void *state, void *later) {
    (void)context;
    moments *total = state;
    const moments *part = later;
    const double shift = part->mean - total->mean;
    const double share = part->weight > 0 ? part->weight / (total->weight + part->weight) : 0;
    total->spread +=
        part->spread + (share > 0 && total->weight > 0 ? shift * shift * total->weight * share : 0);
    total->weight += part->weight;
    total->mean += shift * share;
    total->log_weights += part->log_weights;
}

static moments measure_block(const tw_passes *passes, int64_t count, const double *left) {
    const tw_worker *worker = passes->workers;
    const tw_operator_kernels *kernels = passes->formula->kernels;
    moments block = {.weight = kernels->sum(count, worker->weights)};
    block.mean = kernels->dot(count, worker->weights, left) / block.weight;
    for (int64_t i = 0; i < count; i++) {
        worker->pulls[i] = (left[i] - block.mean) * (left[i] - block.mean);
    }
    for (int64_t i = 0; passes->weights && i < count; i++) {
        block.log_weights += log(worker->weights[i]);
    }
    block.spread = kernels->dot(count, worker->weights, worker->pulls);
    return block;
}

static tw_code survey(tw_passes *passes, tw_error *error) {
    const tw_worker *worker = passes->workers;
    const double *left = tw_row_register(&worker->machine, passes->formula->left);
    moments total = {0};
    for (int64_t first = 0; first < passes->rows.count; first += TW_BLOCK) {
        const int64_t count = tw_passes_run_block(passes, worker, first, TW_ROW_LEFT);
        moments block = measure_block(passes, count, left);
        merge_moments(NULL, &total, &block);
        for (int64_t i = 0; !isfinite(total.mean) && i < count; i++) {
            char why[TW_MESSAGE_SIZE];
            if (tw_row_machine_explain(&worker->machine, i, TW_ROW_LEFT, why)) {
                return TW_FAIL(error, TW_ERROR_INPUT, "in data row %" PRId64 ", %s",
                               tw_design_data_row(&passes->design, first + i) + 1, why);
            }
        }
    }
    TW_TRY(tw_team_merge(passes->design.team, &total, sizeof total, merge_moments, NULL, error));
    passes->total_weight = total.weight;
    passes->sum_of_log_weights = total.log_weights;
    passes->left_spread = total.spread;
    passes->left_squares = total.spread + total.mean * total.mean * total.weight;
    return isfinite(passes->left_squares + passes->total_weight)
               ? TW_OK
               : TW_FAIL(error, TW_ERROR_INPUT, "the target's squares or the weights overflow; rescale them");
}

static tw_code pick_rows(tw_passes *passes, const tw_table *table, const tw_fit_options *options,
                         tw_error *error) {
    const tw_row_formula *formula = passes->formula;
    tw_selection *selection = &passes->design.selection;
    *selection = (tw_selection){.target = formula->columns[0],
                                .features = formula->columns + 1,
                                .feature_count = formula->column_count - 1};
    TW_TRY(tw_design_select_units(table, options, selection, error));
    TW_TRY(tw_design_pick_rows(&passes->design, table, passes->threads, error));
    passes->weights = selection->weights;
    tw_passes_use_all(passes);
    for (int64_t k = 0; k < (passes->sampler ? 1 : formula->column_count); k++) {
        TW_TRY(check_cells(passes, formula->columns[k], error));
    }
    return TW_OK;
}

tw_code tw_row_formula_of_fit(const tw_table *table, const tw_fit_options *options, tw_row_formula **formula,
                              tw_error *error) {
    const bool is_curve = options->model == TW_CURVE;
    const tw_sampler *sampler = options->curve.sampler;
    const tw_row_source source = {options->curve.formula, is_curve ? "--curve" : "--loglik", is_curve,
                                  sampler ? sampler->function->parameters : NULL, options->kernels};
    if (!source.text) {
        return TW_FAIL(error, TW_ERROR_INPUT, "a curve or a likelihood needs its formula");
    }
    return (sampler ? tw_row_formula_of_samples : tw_row_formula_create)(table, &source, formula, error);
}

tw_code tw_passes_open(tw_passes *passes, const tw_table *table, const tw_fit_options *options,
                       tw_workspace *workspace, tw_error *error) {
    *passes = (tw_passes){.sampler = options->curve.sampler,
                          .is_curve = options->model == TW_CURVE,
                          .threads = tw_thread_count(options->threads)};
    TW_TRY(tw_row_formula_of_fit(table, options, &passes->formula, error));
    const char *option = passes->is_curve ? "--curve" : "--loglik";
    passes->size = passes->formula->parameter_count;
    if (passes->size == 0) {
        return TW_FAIL(error, TW_ERROR_INPUT, "%s has no parameter to fit: each of its names is a column",
                       option);
    }
    if (passes->formula->column_count == 0) {
        return TW_FAIL(error, TW_ERROR_INPUT, "%s uses no column of the table; names are case-sensitive",
                       option);
    }
    TW_TRY(pick_rows(passes, table, options, error));
    TW_TRY(tw_passes_allocate(passes, workspace, error));
    for (int i = 0; i < passes->threads * TW_BLOCK; i++) {
        passes->workers[i / TW_BLOCK].weights[i % TW_BLOCK] = 1;
    }
    return survey(passes, error);
}

void tw_passes_close(tw_passes *passes) {
    for (int thread = 0; passes->workers && thread < passes->threads; thread++) {
        tw_row_machine_close(&passes->workers[thread].machine);
    }
    free(passes->workers);
    free(passes->sample);
    tw_passes_free_replica(passes);
    tw_pager_free(passes->design.pager, passes->design.picks);
    tw_row_formula_free(passes->formula);
}

/* Only a kink whose argument depends on the parameters has a width of its own. */
static bool has_width(const tw_node *node) {
    return tw_is_kink(node->op) && node->c != 0;
}

/* What a kink bends at zero, on the rows of a block. */
static void load_argument(const tw_passes *passes, const double *x, tw_row_block block, const tw_node *kink,
                          double *out) {
    const tw_row_machine *machine = &passes->workers->machine;
    if (block.count > 0) {
        tw_row_machine_set(machine, x);
        tw_row_machine_run(machine, block, TW_ROW_VALUES);
    }
    for (int64_t i = 0; i < block.count; i++) {
        const double lead = tw_row_register(machine, kink->a)[i] - tw_row_register(machine, kink->b)[i];
        out[i] = kink->op == TW_LIFT ? sqrt(lead) : lead;
    }
}

/* A kink has one width on all rows: the mean change in its argument, on a block spread over them. */
static double measure_width(const tw_passes *passes, const double *x, const double *lengths,
                            const tw_node *kink) {
    const tw_design *design = &passes->design;
    const int64_t count = tw_min(TW_BLOCK, design->all_rows);
    int64_t picks[TW_BLOCK];
    tw_row_block block = {.picks = picks}; /* those of them that this rank has */
    for (int64_t i = 0; i < count; i++) {
        const int64_t row = tw_design_own_row(design, i * design->all_rows / count);
        if (row >= 0) {
            picks[block.count++] = tw_design_table_row(design, row);
        }
    }
    double here[TW_BLOCK], there[TW_BLOCK], width = 0;
    double *moved = passes->workers->panel.cells;
    tw_copy(passes->size, x, moved);
    load_argument(passes, x, block, kink, here);
    for (int64_t j = 0; j < passes->size; j++) {
        moved[j] += lengths[j];
        load_argument(passes, moved, block, kink, there);
        moved[j] = x[j];
        for (int64_t i = 0; i < block.count; i++) {
            width += isfinite(there[i] - here[i]) ? fabs(there[i] - here[i]) / (double)count : 0;
        }
    }
    tw_team_sum(design->team, &width, 1, NULL);
    return fmin(fmax(width, 1e-140), 1e140);
}

static void round_kinks(void *context, const double *x, const double *lengths) {
    tw_passes *passes = context;
    const tw_row_formula *formula = passes->formula;
    for (const tw_node *node = formula->nodes; node < formula->nodes + formula->node_count; node++) {
        if (has_width(node)) {
            formula->constants[node->c] = lengths ? measure_width(passes, x, lengths, node) : 0;
        }
    }
    tw_passes_forget(passes);
}

static const tw_loss_at *loss_at(void *context, const double *x, tw_row_order order) {
    return &tw_passes_at(context, x, order)->loss;
}

static bool explain(void *context, const double *x, char text[TW_MESSAGE_SIZE]) {
    return tw_passes_find_fault(context, x, text) >= 0;
}

tw_row_loss tw_passes_loss(tw_passes *passes) {
    bool kinked = false;
    for (int32_t at = 0; at < passes->formula->node_count; at++) {
        kinked |= has_width(&passes->formula->nodes[at]);
    }
    return (tw_row_loss){passes,
                         loss_at,
                         kinked ? round_kinks : NULL,
                         explain,
                         passes->is_curve,
                         passes->design.all_rows,
                         passes->total_weight,
                         passes->sampler ? TW_SAMPLED_SLOPE_ERROR : 0};
}
