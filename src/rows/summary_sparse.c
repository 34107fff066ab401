/* The Gram matrix of rows whose terms are mostly levels. A row has one level of each categorical column, so
 * its products are few, however many levels there are. The sums are float64. */
#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "linalg/vectors.h"
#include "rows/summary.h"

#include <math.h>
#include <stdlib.h>

enum {
    SCATTER_COST = 40, /* of adding to a sum in memory, in the Gram kernel's operations */
    BLOCK_COST = 3,    /* of a product of numbers, since blocks can be too low for that kernel's full speed */
    MOST_LANES = 32,
    MOST_CELLS = 1 << 22 /* in the lanes together, unless two lanes need more */
};

/* The terms are put in slots: the intercept, the other numbers, and then the levels. Each term has a line of
 * sums, its products with the slots before `length`. A level's line stops short of its own column, whose
 * other levels it never meets, and is followed by its square. */
typedef struct line {
    int64_t slot, start, length;
} line;

typedef struct sparse_job {
    tw_tally tally;
    line *lines;    /* for each term */
    int64_t *terms; /* for each slot */
    int64_t numbers, stride, lane_cells;
    double *sums;   /* for each lane */
    double *panels; /* for each thread: a block's numbers */
} sparse_job;

static int64_t count_numbers(const tw_design *design) {
    int64_t count = 1;
    for (int64_t j = 1; j < design->size; j++) {
        count += !design->terms[j].level;
    }
    return count;
}

double tw_rows_gram_cost(const tw_design *design) {
    const double numbers = (double)count_numbers(design);
    double cost = BLOCK_COST * numbers * numbers;
    double cells = numbers;
    for (int64_t k = 0; k < design->part_count; k++) {
        if (design->parts[k].layout == TW_BY_LEVELS) {
            cells++;
            cost += SCATTER_COST * cells;
        }
    }
    return fmin(cost, (double)design->size * (double)design->size);
}

bool tw_rows_are_sparse(const tw_design *design) {
    return tw_rows_gram_cost(design) < (double)design->size * (double)design->size;
}

static void lay_out(sparse_job *job, const tw_design *design) {
    int64_t slot = 0;
    for (int64_t j = 0; j < design->size; j++) {
        if (!design->terms[j].level) {
            job->lines[j] = (line){slot, slot * job->stride, slot + 1};
            job->terms[slot++] = j;
        }
    }
    int64_t start = job->numbers * job->stride;
    for (const tw_part *part = design->parts; part < design->parts + design->part_count; part++) {
        const int64_t length = slot;
        for (int64_t k = 0; part->layout == TW_BY_LEVELS && k < part->terms; k++, start += length + 1) {
            job->lines[part->first_term + k] = (line){slot, start, length};
            job->terms[slot++] = part->first_term + k;
        }
    }
    job->lane_cells = tw_round_up(start, 8);
}

static void fill_panel(const sparse_job *job, const tw_cursor *cursor, double *panel) {
    const tw_design *design = cursor->rows->design;
    tw_zero(cursor->count * job->stride, panel);
    for (int64_t i = 0; i < cursor->count; i++) {
        cursor->factors[i] = sqrt(cursor->curvature[i]);
        panel[i * job->stride] = design->intercept * cursor->factors[i];
    }
    for (int64_t k = 0; k < design->part_count; k++) {
        if (design->parts[k].layout != TW_BY_LEVELS) {
            double *own = panel + job->lines[design->parts[k].first_term].slot;
            tw_cursor_add_numbers(cursor, k, (tw_panel){.cells = own, .stride = job->stride, .wrap = -1});
        }
    }
}

/* The products of one part's levels, which are left unscaled, with the numbers and the earlier levels. */
static void add_levels(const sparse_job *job, const tw_cursor *cursor, int64_t part, const double *panel,
                       double *sums) {
    const tw_design *design = cursor->rows->design;
    for (int64_t i = 0; i < cursor->count; i++) {
        const int64_t term = cursor->views[part].terms[i];
        if (term == design->size) {
            continue;
        }
        double *own = sums + job->lines[term].start;
        own[job->lines[term].length] += cursor->curvature[i];
        tw_add_multiple(job->numbers, cursor->factors[i], panel + i * job->stride, own);
        for (const tw_view *earlier = cursor->views; earlier < cursor->views + part; earlier++) {
            if (earlier->terms && earlier->terms[i] < design->size) {
                own[job->lines[earlier->terms[i]].slot] += cursor->curvature[i];
            }
        }
    }
}

static void visit(void *context, tw_cursor *cursor, int64_t lane) {
    const sparse_job *job = context;
    const tw_rows *rows = cursor->rows;
    double *panel = job->panels + (cursor - rows->cursors) * rows->block_rows * job->stride;
    double *sums = job->sums + lane * job->lane_cells;
    tw_tally_add(&job->tally, cursor, lane);
    fill_panel(job, cursor, panel);
    const tw_strips whole = {panel, panel, job->numbers, job->numbers, cursor->count, job->stride, false};
    rows->kernels->gram(&whole, sums, job->stride);
    for (int64_t k = 0; k < rows->design->part_count; k++) {
        if (rows->design->parts[k].layout == TW_BY_LEVELS) {
            add_levels(job, cursor, k, panel, sums);
        }
    }
}

static void add_to_matrix(const sparse_job *job, const tw_rows *rows, tw_matrix matrix) {
    const double *scale = rows->frame.scale;
    for (int64_t j = 0; j < matrix.columns; j++) {
        const line own = job->lines[j];
        const bool is_level = own.slot >= job->numbers;
        for (int64_t slot = 0; slot < own.length; slot++) {
            const int64_t i = job->terms[slot];
            *tw_cell(matrix, tw_min(i, j), tw_max(i, j)) += job->sums[own.start + slot] *
                                                            (is_level ? scale[j] : 1) *
                                                            (slot >= job->numbers ? scale[i] : 1);
        }
        if (is_level) {
            *tw_cell(matrix, j, j) += job->sums[own.start + own.length] * scale[j] * scale[j];
        }
    }
}

static tw_code sweep(sparse_job *job, tw_rows *rows, tw_matrix matrix) {
    const int64_t lanes = tw_min(rows->lanes, tw_clamp(MOST_CELLS / job->lane_cells, 2, MOST_LANES));
    job->sums = tw_allocate_zeros(lanes * job->lane_cells, sizeof(double));
    if (!job->sums) {
        return tw_out_of_memory(rows->error);
    }
    const tw_code code = tw_rows_sweep_lanes(rows, lanes, visit, job);
    for (int64_t lane = 1; lane < lanes; lane++) {
        tw_add_multiple(job->lane_cells, 1, job->sums + lane * job->lane_cells, job->sums);
    }
    add_to_matrix(job, rows, matrix);
    free(job->sums);
    return code;
}

tw_code tw_summarise_sparse(tw_rows *rows, tw_request *request, tw_matrix matrix) {
    sparse_job job = {.tally = tw_tally_begin(rows, request), .numbers = count_numbers(rows->design)};
    job.stride = tw_round_up(job.numbers, TW_STRIP_BYTES / 4);
    job.lines = tw_allocate(matrix.columns, sizeof *job.lines);
    job.terms = tw_allocate(matrix.columns, sizeof *job.terms);
    job.panels = tw_allocate(rows->threads * rows->block_rows * job.stride, sizeof(double));
    tw_code code = TW_OK;
    if (job.lines && job.terms && job.panels) {
        lay_out(&job, rows->design);
        code = sweep(&job, rows, matrix);
        tw_tally_end(&job.tally);
    } else {
        code = tw_out_of_memory(rows->error);
    }
    free(job.lines);
    free(job.terms);
    free(job.panels);
    return code;
}
