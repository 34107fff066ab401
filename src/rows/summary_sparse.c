/* The Gram matrix of rows whose terms are mostly levels and sparse columns. A row has few of those, so its
 * products are few, however many terms there are. The sums are float64. */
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

/* The terms are put in slots: the intercept, the dense numbers, and then the scattered terms. Each term has a
 * line of sums, its products with the slots before `length`. A level's line stops short of its own column,
 * whose other levels it never meets. A scattered term's line is followed by its square. */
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
    for (const tw_part *part = design->parts; part < design->parts + design->part_count; part++) {
        count += tw_part_is_dense(part) ? part->terms : 0;
    }
    return count;
}

double tw_rows_gram_cost(const tw_design *design) {
    const double numbers = (double)count_numbers(design);
    double cost = BLOCK_COST * numbers * numbers;
    double cells = numbers;
    for (int64_t k = 0; k < design->part_count; k++) {
        const tw_part *part = &design->parts[k];
        const double added = part->layout == TW_BY_LEVELS ? 1 : part->row_length;
        cost += SCATTER_COST * added * (cells + (added + 1) / 2);
        cells += added;
    }
    return fmin(cost, (double)design->size * (double)design->size);
}

bool tw_rows_are_sparse(const tw_design *design) {
    return tw_rows_gram_cost(design) < (double)design->size * (double)design->size;
}

static void lay_out(sparse_job *job, const tw_design *design) {
    int64_t slot = 0;
    for (int64_t j = 0; j < design->size; j++) {
        if (!tw_term_is_scattered(&design->terms[j])) {
            job->lines[j] = (line){slot, slot * job->stride, slot + 1};
            job->terms[slot++] = j;
        }
    }
    int64_t start = job->numbers * job->stride;
    for (const tw_part *part = design->parts; part < design->parts + design->part_count; part++) {
        for (int64_t k = 0; !tw_part_is_dense(part) && k < part->terms; k++) {
            const int64_t length = part->layout == TW_BY_LEVELS ? slot - k : slot;
            job->lines[part->first_term + k] = (line){slot, start, length};
            start += length + 1;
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
        if (tw_part_is_dense(&design->parts[k])) {
            double *own = panel + job->lines[design->parts[k].first_term].slot;
            tw_cursor_add_numbers(cursor, k, (tw_panel){.cells = own, .stride = job->stride, .wrap = -1});
        }
    }
}

/* The products of one row's scattered terms with its numbers and with each other. */
static void add_scattered(const sparse_job *job, const tw_cursor *cursor, int64_t i, const double *numbers,
                          double *sums) {
    const tw_listing row = tw_cursor_list_row(cursor, i, true);
    double *z = cursor->line;
    int64_t *slots = cursor->listed;
    for (int64_t e = 0; e < row.count; e++) {
        const line *own = &job->lines[row.terms[e]];
        z[e] = tw_frame_standardise(&cursor->rows->frame, row.terms[e], row.values[e]);
        slots[e] = own->slot;
        const double weighted = cursor->curvature[i] * z[e];
        sums[own->start + own->length] += weighted * z[e];
        tw_add_multiple(job->numbers, cursor->factors[i] * z[e], numbers, sums + own->start);
        for (int64_t earlier = 0; earlier < e; earlier++) {
            const int64_t other = slots[earlier];
            const int64_t cell =
                other < own->slot ? own->start + other : job->lines[job->terms[other]].start + own->slot;
            sums[cell] += weighted * z[earlier];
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
    for (int64_t i = 0; i < cursor->count; i++) {
        add_scattered(job, cursor, i, panel + i * job->stride, sums);
    }
}

static void add_to_matrix(const sparse_job *job, tw_matrix matrix) {
    for (int64_t j = 0; j < matrix.columns; j++) {
        const line own = job->lines[j];
        for (int64_t slot = 0; slot < own.length; slot++) {
            const int64_t i = job->terms[slot];
            *tw_cell(matrix, tw_min(i, j), tw_max(i, j)) += job->sums[own.start + slot];
        }
        if (own.slot >= job->numbers) {
            *tw_cell(matrix, j, j) += job->sums[own.start + own.length];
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
    add_to_matrix(job, matrix);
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
        code = code == TW_OK ? tw_tally_end(&job.tally) : code;
    } else {
        code = tw_out_of_memory(rows->error);
    }
    free(job.lines);
    free(job.terms);
    free(job.panels);
    return code;
}
