/* Standardising rows and adding them to a panel. */
#include "kernels/variant.h"
#include "kernels/vector.h"

/* The constants that a loop is compiled for. */
typedef struct form {
    bool from_single, to_single;
} form;

typedef struct transfer {
    tw_block block;
    tw_standard standard;
    tw_panel panel;
    const double *factors;
} transfer;

SPECIALISED char *destination(const transfer *job, int64_t row, int64_t column, form form) {
    const int64_t slot = (row + job->panel.turn) & job->panel.wrap;
    return (char *)job->panel.cells + (slot * job->panel.stride + column) * cell_size(form.to_single);
}

SPECIALISED void add_vector(const transfer *job, int64_t row, int64_t column, vdouble x, form form) {
    x = (x - load(job->standard.centre + column)) * load(job->standard.scale + column) * job->factors[row];
    char *to = destination(job, row, column, form);
    if (form.to_single) {
        vnarrow sum;
        memcpy(&sum, to, sizeof sum);
        sum += __builtin_convertvector(x, vnarrow);
        memcpy(to, &sum, sizeof sum);
    } else {
        store(to, load(to) + x);
    }
}

/* The columns from `first` on, one cell at a time. */
SPECIALISED void add_rest(const transfer *job, int64_t first, form form) {
    const tw_block *block = &job->block;
    const int64_t row_step = block->by_columns ? 1 : block->stride;
    const int64_t column_step = block->by_columns ? block->stride : 1;
    for (int64_t column = first; column < block->columns; column++) {
        const double centre = job->standard.centre[column];
        const double scale = job->standard.scale[column];
        for (int64_t row = 0; row < block->rows; row++) {
            const double cell =
                load_cell(block->cells, row * row_step + column * column_step, form.from_single);
            const double x = (cell - centre) * scale * job->factors[row];
            void *to = destination(job, row, column, form);
            if (form.to_single) {
                *(float *)to += (float)x;
            } else {
                *(double *)to += x;
            }
        }
    }
}

/* Float32 throughout, at twice the lanes. Returns the number of columns that it did. */
SPECIALISED int64_t add_floats(const transfer *job, int64_t row, form form) {
    const float *from = (const float *)job->block.cells + row * job->block.stride;
    float *to = (float *)destination(job, row, 0, form);
    const float factor = (float)job->factors[row];
    int64_t column = 0;
    for (; column + FLOAT_LANES <= job->block.columns; column += FLOAT_LANES) {
        prefetch(from + column, job->block.ahead);
        const vfloat centred = load_floats(from + column) - load_floats(job->standard.centre32 + column);
        const vfloat x = centred * load_floats(job->standard.scale32 + column);
        store(to + column, (vdouble)(load_floats(to + column) + x * factor));
    }
    return column;
}

SPECIALISED void add_rows(const transfer *job, int64_t whole, form form) {
    for (int64_t row = 0; row < job->block.rows; row++) {
        const char *from = cell_address(job->block.cells, row * job->block.stride, form.from_single);
        int64_t column = form.from_single && form.to_single ? add_floats(job, row, form) : 0;
        for (; column < whole; column += LANES) {
            prefetch(cell_address(from, column, form.from_single), job->block.ahead);
            add_vector(job, row, column, load_cells(from, column, form.from_single), form);
        }
    }
}

SPECIALISED void add_columns(const transfer *job, int64_t whole, form form) {
    for (int64_t column = 0; column < whole; column += LANES) {
        for (int64_t row = 0; row < job->block.rows; row++) {
            vdouble x = {0};
            UNROLLED for (int lane = 0; lane < LANES; lane++) {
                x[lane] =
                    load_cell(job->block.cells, (column + lane) * job->block.stride + row, form.from_single);
            }
            add_vector(job, row, column, x, form);
        }
    }
}

SPECIALISED void add_block(const transfer *job, form form) {
    const int64_t whole = job->block.columns - job->block.columns % LANES;
    if (job->block.by_columns) {
        add_columns(job, whole, form);
    } else {
        add_rows(job, whole, form);
    }
    add_rest(job, whole, form);
}

void TW_VARIANT(tw_add_to_panel)(const tw_block *block, const tw_standard *standard, const double *factors,
                                 const tw_panel *panel) {
    const transfer job = {*block, *standard, *panel, factors};
    if (block->single && panel->single) {
        add_block(&job, (form){.from_single = true, .to_single = true});
    } else if (block->single) {
        add_block(&job, (form){.from_single = true});
    } else if (panel->single) {
        add_block(&job, (form){.to_single = true});
    } else {
        add_block(&job, (form){0});
    }
}
