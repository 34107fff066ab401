/* The sums over the rows. */
#include "curve/passes.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/threads.h"
#include "base/twofold.h"
#include "linalg/vectors.h"

#include <float.h>
#include <stdlib.h>

enum {
    LEAST_LANE_ROWS = 32 * TW_BLOCK,
    MOST_LANES = 64,
    MOST_LANE_CELLS = 1 << 22 /* in all */
};

/* A lane's sums lie together: the value, the gradient with its low parts, the triangle and the bends. */
typedef struct lane {
    double *value, *gradient, *low;
    tw_matrix r, bends;
} lane;

static int64_t lane_cells(int64_t size) {
    return tw_round_up(1 + 2 * size + (size + 1) * (size + 1) + size * size, 8);
}

static int64_t lane_count(int64_t size, int64_t rows) {
    return tw_clamp(tw_min(rows / LEAST_LANE_ROWS, MOST_LANE_CELLS / lane_cells(size)), 1, MOST_LANES);
}

static double *lane_start(const tw_passes *passes, int64_t index) {
    return passes->lanes + index * lane_cells(passes->size);
}

static lane lane_in(const tw_passes *passes, double *cells) {
    const int64_t size = passes->size, wider = size + 1;
    double *r = cells + 1 + 2 * size;
    return (lane){
        cells, cells + 1, cells + 1 + size, {r, wider, wider, wider}, {r + wider * wider, size, size, size}};
}

tw_code tw_passes_allocate(tw_passes *passes, tw_workspace *workspace, tw_error *error) {
    const int64_t size = passes->size, lanes = lane_count(size, passes->design.all_rows);
    passes->lanes = tw_take(workspace, lanes * lane_cells(size));
    for (tw_sums *sums = passes->kept; sums < passes->kept + TW_KEPT_SUMS; sums++) {
        sums->x = tw_take(workspace, size);
        sums->loss.gradient = tw_take(workspace, size);
        sums->loss.hessian = tw_take_square(workspace, size);
        sums->r = tw_take_square(workspace, size + 1);
        sums->bends = tw_take_square(workspace, size);
    }
    passes->threads = (int)tw_min(passes->threads, lanes);
    passes->workers = calloc((size_t)passes->threads, sizeof *passes->workers);
    for (int thread = 0; passes->workers && thread < passes->threads; thread++) {
        tw_worker *own = &passes->workers[thread];
        own->panel = (tw_matrix){tw_take(workspace, (size + 1) * TW_BLOCK), TW_BLOCK, size + 1, TW_BLOCK};
        own->weights = tw_take(workspace, TW_BLOCK);
        own->roots = tw_take(workspace, TW_BLOCK);
        own->pulls = tw_take(workspace, TW_BLOCK);
        own->remainders = tw_take(workspace, passes->formula->node_count);
        TW_TRY(tw_row_machine_open(passes->formula, &own->machine, error));
    }
    return passes->workers && !workspace->failed ? TW_OK : tw_out_of_memory(error);
}

static void apply(const tw_passes *passes, tw_op op, int64_t count, double *out, const double *a,
                  const double *b) {
    passes->formula->kernels->apply(op, tw_round_up(count, TW_MOST_LANES), out, a, b, b);
}

/* Takes the formula's rounding out of the residuals, and sums the gradient without any of its own. Where
 * the columns are nearly dependent, those decide the last digits. */
static void refine(const tw_passes *passes, const tw_worker *worker, int64_t count, tw_row_order order,
                   const lane *sums) {
    const tw_row_machine *machine = &worker->machine;
    const tw_row_formula *formula = passes->formula;
    for (int64_t i = 0; i < count; i++) {
        tw_twofold residual = tw_exact_sum(tw_row_register(machine, formula->left)[i],
                                           -tw_row_register(machine, formula->value)[i]);
        residual.low -= tw_row_machine_remainder(machine, i, worker->remainders);
        worker->pulls[i] = tw_rounded(residual);
        tw_twofold pull = {0};
        tw_add_product(&pull, residual, tw_widened(-worker->weights[i]));
        for (int64_t j = 0; order >= TW_ROW_SLOPES && j < passes->size; j++) {
            tw_twofold sum = {sums->gradient[j], sums->low[j]};
            tw_add_product(&sum, pull, tw_widened(tw_row_register(machine, formula->slopes[j])[i]));
            sums->gradient[j] = sum.high;
            sums->low[j] = sum.low;
        }
    }
}

static void add_bends(const tw_passes *passes, const tw_worker *worker, int64_t count, const double *pulls,
                      const lane *sums) {
    const tw_row_formula *formula = passes->formula;
    for (int64_t k = 0; k < formula->curvature_count; k++) {
        const tw_row_curvature own = formula->curvatures[k];
        *tw_cell(sums->bends, own.k, own.j) -=
            formula->kernels->dot(count, pulls, tw_row_register(&worker->machine, own.at));
    }
}

static void add_curve_block(const tw_passes *passes, const tw_worker *worker, int64_t count,
                            tw_row_order order, const lane *sums) {
    const tw_row_machine *machine = &worker->machine;
    const tw_row_formula *formula = passes->formula;
    double *residuals = tw_cell(worker->panel, 0, passes->size);
    apply(passes, TW_SUBTRACT, count, worker->pulls, tw_row_register(machine, formula->left),
          tw_row_register(machine, formula->value));
    if (passes->precise) {
        refine(passes, worker, count, order, sums);
    }
    const double *roots = worker->weights;
    if (passes->weights) {
        apply(passes, TW_SQRT, count, worker->roots, worker->weights, worker->weights);
        roots = worker->roots;
    }
    apply(passes, TW_MULTIPLY, count, residuals, roots, worker->pulls);
    *sums->value += formula->kernels->dot(count, residuals, residuals) / 2;
    if (order == TW_ROW_CURVATURES) {
        apply(passes, TW_MULTIPLY, count, worker->pulls, roots, residuals);
        add_bends(passes, worker, count, worker->pulls, sums);
    }
    if (order >= TW_ROW_SLOPES) {
        for (int64_t j = 0; j < passes->size; j++) {
            apply(passes, TW_MULTIPLY, count, tw_cell(worker->panel, 0, j), roots,
                  tw_row_register(machine, formula->slopes[j]));
        }
        tw_triangle_stack(formula->kernels, sums->r,
                          tw_submatrix(worker->panel, 0, 0, count, passes->size + 1));
    }
}

static void add_likelihood_block(const tw_passes *passes, const tw_worker *worker, int64_t count,
                                 tw_row_order order, const lane *sums) {
    const tw_row_formula *formula = passes->formula;
    const tw_operator_kernels *kernels = formula->kernels;
    *sums->value -= kernels->dot(count, worker->weights, tw_row_register(&worker->machine, formula->value));
    for (int64_t j = 0; order >= TW_ROW_SLOPES && j < passes->size; j++) {
        sums->gradient[j] -=
            kernels->dot(count, worker->weights, tw_row_register(&worker->machine, formula->slopes[j]));
    }
    if (order == TW_ROW_CURVATURES) {
        add_bends(passes, worker, count, worker->weights, sums);
    }
}

typedef struct pass {
    const tw_passes *passes;
    const double *x;
    tw_row_order order;
    int64_t lanes;
} pass;

static void run_lane(void *context, int64_t index, int thread) {
    const pass *job = context;
    const tw_passes *passes = job->passes;
    const tw_worker *worker = &passes->workers[thread];
    const lane sums = lane_in(passes, lane_start(passes, index));
    const int64_t blocks = tw_divide_up(passes->rows.count, TW_BLOCK);
    tw_zero(lane_cells(passes->size), sums.value);
    tw_row_machine_set(&worker->machine, job->x);
    for (int64_t block = blocks * index / job->lanes;
         block < blocks * (index + 1) / job->lanes && isfinite(*sums.value); block++) {
        const int64_t count = tw_passes_run_block(passes, worker, block * TW_BLOCK, job->order);
        (passes->is_curve ? add_curve_block : add_likelihood_block)(passes, worker, count, job->order, &sums);
    }
}

static void merge_lane(const void *context, void *state, void *later) {
    const tw_passes *passes = context;
    const lane total = lane_in(passes, state), next = lane_in(passes, later);
    tw_add_multiple(1 + 2 * passes->size, 1, next.value, total.value);
    tw_add_multiple(passes->size * passes->size, 1, next.bends.cells, total.bends.cells);
    tw_triangle_stack(passes->formula->kernels, total.r, next.r);
}

static void merge_lanes(const pass *job, tw_sums *sums) {
    const tw_passes *passes = job->passes;
    const int64_t size = passes->size;
    const lane total = lane_in(passes, passes->lanes);
    for (int64_t index = 1; index < job->lanes; index++) {
        merge_lane(passes, passes->lanes, lane_start(passes, index));
    }
    if (!passes->sample) { /* a team that breaks has stopped the run */
        tw_team_merge(passes->design.team, passes->lanes, lane_cells(size) * (int64_t)sizeof(double),
                      merge_lane, passes, NULL);
    }
    tw_copy_corner(total.r, sums->r);
    tw_copy_corner(total.bends, sums->bends);
    tw_copy_corner(total.bends, sums->loss.hessian);
    for (int64_t j = 0; j < size; j++) {
        const double *column = tw_cell(total.r, 0, j);
        sums->loss.gradient[j] = passes->is_curve && !passes->precise
                                     ? -tw_dot(j + 1, column, tw_cell(total.r, 0, size))
                                     : total.gradient[j] + total.low[j];
        for (int64_t k = 0; job->order == TW_ROW_CURVATURES && k <= j; k++) {
            *tw_cell(sums->loss.hessian, k, j) += tw_dot(k + 1, tw_cell(total.r, 0, k), column);
        }
    }
    const bool defined = isfinite(tw_sum(size, sums->loss.gradient)) &&
                         isfinite(tw_sum((size + 1) * (size + 1), total.r.cells));
    sums->loss.value = defined && isfinite(*total.value) ? *total.value : NAN;
}

void tw_passes_forget(tw_passes *passes) {
    passes->changes++;
    for (int k = 0; k < TW_KEPT_SUMS; k++) {
        passes->kept[k].order = -1;
    }
}

/* A sample's sums are quick, so a checkpoint keeps only those of all the rows. */
static tw_journal_memo memo_of(const tw_passes *passes, tw_sums *sums) {
    if (!passes->design.journal || passes->sample) {
        return (tw_journal_memo){0};
    }
    const int64_t size = passes->size,
                  settings[] = {sums->order, passes->precise, passes->in_hand, passes->changes};
    tw_journal_memo memo = tw_design_memo(&passes->design);
    memo.key = tw_hash_numbers(tw_hash(memo.key, settings, sizeof settings), sums->x, size);
    tw_journal_hold_numbers(&memo, &sums->loss.value, 1);
    tw_journal_hold_numbers(&memo, sums->loss.gradient, size);
    tw_journal_hold_numbers(&memo, sums->loss.hessian.cells, size * size);
    tw_journal_hold_numbers(&memo, sums->bends.cells, size * size);
    tw_journal_hold_numbers(&memo, sums->r.cells, (size + 1) * (size + 1));
    return memo;
}

static void sum_or_recall(const tw_passes *passes, tw_sums *sums, tw_row_order order) {
    const tw_journal_memo memo = memo_of(passes, sums);
    if (tw_journal_recall(&memo)) {
        return;
    }
    pass job = {passes, sums->x, order, lane_count(passes->size, passes->rows.count)};
    if (job.lanes > 1) {
        tw_parallel(passes->threads, job.lanes, run_lane, &job);
    } else {
        run_lane(&job, 0, 0);
    }
    merge_lanes(&job, sums);
    tw_journal_record(&memo, NULL); /* the journal reports a failure when it is closed */
}

const tw_sums *tw_passes_at(tw_passes *passes, const double *x, tw_row_order order) {
    const size_t bytes = (size_t)passes->size * sizeof *x;
    tw_sums *sums = passes->kept;
    bool known = false;
    for (tw_sums *other = passes->kept; other < passes->kept + TW_KEPT_SUMS && !known; other++) {
        known = other->order >= 0 && memcmp((const void *)other->x, x, bytes) == 0;
        sums = known || other->last_use < sums->last_use ? other : sums;
    }
    sums->last_use = ++passes->uses;
    if (known && sums->order >= (int)order && (sums->order == (int)order || isfinite(sums->loss.value))) {
        return sums;
    }
    memmove(sums->x, x, bytes);
    sums->order = (int)order;
    passes->work += tw_passes_sample(passes, sums->x, order);
    sum_or_recall(passes, sums, order);
    passes->work +=
        (double)(passes->in_hand * (passes->formula->ends[1 + order] + passes->size * passes->size));
    passes->count += passes->in_hand == passes->design.all_rows;
    return sums;
}

/* The left side is rounded, and so is each parameter. */
double tw_passes_noise(const tw_passes *passes, const tw_sums *sums) {
    double length = sqrt(passes->left_squares * (double)passes->in_hand / (double)passes->design.all_rows);
    for (int64_t j = 0; j < passes->size; j++) {
        length = hypot(length, sums->x[j] * tw_triangle_norm(sums->r, j));
    }
    return DBL_EPSILON * length;
}

void tw_passes_score(const tw_passes *passes, const double *x, const tw_sandwich *sandwich) {
    const tw_worker *worker = passes->workers;
    const tw_row_machine *machine = &worker->machine;
    const tw_row_formula *formula = passes->formula;
    tw_passes_sample(passes, x, TW_ROW_SLOPES);
    tw_row_machine_set(machine, x);
    for (int64_t first = 0; first < passes->rows.count; first += TW_BLOCK) {
        const int64_t count = tw_passes_run_block(passes, worker, first, TW_ROW_SLOPES);
        for (int64_t i = 0; i < count; i++) {
            const double residual =
                tw_row_register(machine, formula->left)[i] - tw_row_register(machine, formula->value)[i];
            const double pull = worker->weights[i] * (passes->is_curve ? residual : 1);
            for (int64_t j = 0; j < passes->size; j++) {
                *tw_cell(worker->panel, i, j) = pull * tw_row_register(machine, formula->slopes[j])[i];
            }
        }
        tw_sandwich_add(sandwich, first, tw_submatrix(worker->panel, 0, 0, count, passes->size));
    }
}
