/* What a few rows tell of the columns: where to centre them, how to scale them, and how much they are
 * correlated. Nothing here has to be accurate, so it costs no pass. */
#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/random.h"
#include "linalg/vectors.h"
#include "rows/cursor.h"

#include <math.h>
#include <stdlib.h>

enum {
    PILOT_ROWS = 128,
    PLACES_ON_DISK = 16, /* each brings in megabytes */
    BYTES_IN_PLACE = 1 << 20,
    PILOT_ROWS_IF_WIDE = 32 /* with more terms than rows, the others would be much of a pass */
};

/* Taking the centres off the sums, not the cells, multiplies rounding errors by up to this. */
static const double FAR = 64;
static const double SPARSE_FAR = 8; /* and without a centre, a Gram matrix's by the square of this */

static int64_t pilot_count(const tw_rows *rows) {
    const tw_design *design = rows->design;
    const bool is_wide = design->size > design->all_rows && !tw_rows_are_sparse(design);
    return tw_min(is_wide ? PILOT_ROWS_IF_WIDE : PILOT_ROWS, design->all_rows);
}

/* Moves to one row at random from each of equal stretches, which on disk draw together in a few places. NULL
 * if another rank has it. */
static const tw_cursor *visit_pilot(const tw_rows *rows, int64_t index) {
    const int64_t all = rows->design->all_rows, count = pilot_count(rows);
    int64_t first = all * index / count;
    int64_t length = all * (index + 1) / count - first;
    if (rows->design->on_disk) {
        const int64_t together = tw_divide_up(count, PLACES_ON_DISK), earlier = index % together;
        length = tw_clamp(BYTES_IN_PLACE / (together * rows->row_bytes), 1, all / count);
        first = all * (index - earlier) / count + earlier * length;
    }
    const int64_t place = first + (int64_t)(tw_random_bits(0, (uint64_t)index) % (uint64_t)length);
    const int64_t row = tw_design_own_row(rows->design, place);
    if (row < 0) {
        return NULL;
    }
    tw_cursor_move(rows->cursors, row, 1, row);
    return rows->cursors;
}

/* Its stored values; or NULL. */
static const double *pilot_row(const tw_rows *rows, int64_t index) {
    const tw_cursor *cursor = visit_pilot(rows, index);
    if (cursor) {
        tw_cursor_expand_row(cursor, 0);
    }
    return cursor ? cursor->line : NULL;
}

static void set_term(tw_rows *rows, int64_t j, double centre, double spread) {
    tw_frame *frame = &rows->frame;
    const bool single = rows->design->terms[j].column->type == TW_FLOAT32;
    const double scale = fmin(tw_unit_scale(spread), frame->largest_scale);
    frame->centre32[j] = single ? (float)centre : 0;
    frame->scale32[j] = (float)fmax(0x1p-120, fmin(scale, 0x1p120));
    frame->centre[j] = single ? frame->centre32[j] : centre;
    frame->scale[j] = single ? frame->scale32[j] : scale;
    frame->far_from_zero |= fabs(centre) * scale > FAR;
}

static void put_in_order(double *low, double *high) {
    const double a = *low, b = *high;
    *low = b < a ? b : a;
    *high = a > b ? a : b;
}

/* Of four values, neither the least nor the greatest can be the median of those and a fifth. */
static double median_of_five(const double *values, int64_t stride) {
    double a = values[0], b = values[stride], c = values[2 * stride], d = values[3 * stride],
           e = values[4 * stride];
    put_in_order(&a, &b);
    put_in_order(&c, &d);
    put_in_order(&a, &c);
    put_in_order(&b, &d);
    put_in_order(&b, &c);
    put_in_order(&b, &e);
    put_in_order(&c, &e);
    return c;
}

/* Sums over the pilot rows of each term's distance from a typical value. A constant column gets exactly
 * its value as its centre, and so exact zeros once it is centred. */
typedef struct distances {
    double *typical, *mean, *mean_size, *least_size; /* the least that is not zero */
    double *listed;                                  /* rows; the others have a zero */
} distances;

static void add_distance(const distances *from, int64_t j, double value, double share) {
    const double distance = value - from->typical[j];
    const double size = distance != 0 ? fabs(distance) : INFINITY;
    from->mean[j] += distance * share;
    from->mean_size[j] += fabs(distance) * share;
    from->least_size[j] = size < from->least_size[j] ? size : from->least_size[j];
}

/* The terms that come in order, as dense ones do, run in vector code. */
static void add_row(distances from, tw_listing row, double share) {
#pragma omp simd
    for (int64_t j = 1; j < row.in_order; j++) {
        add_distance(&from, j, row.values[j], share);
        from.listed[j]++;
    }
    for (int64_t e = row.in_order; e < row.count; e++) {
        add_distance(&from, row.terms[e], row.values[e], share);
        from.listed[row.terms[e]]++;
    }
}

static tw_code measure_distances(const tw_rows *rows, const distances *from) {
    const double count = (double)pilot_count(rows);
    const double share = 1 / count;
    for (int64_t i = 0; i < pilot_count(rows); i++) {
        const tw_cursor *cursor = visit_pilot(rows, i);
        const tw_listing row = cursor ? tw_cursor_list_row(cursor, 0, false) : (tw_listing){0};
        add_row(*from, row, share);
    }
    double *const sums[] = {from->mean, from->mean_size, from->listed};
    for (size_t k = 0; k < sizeof sums / sizeof *sums; k++) {
        TW_TRY(tw_team_sum(rows->design->team, sums[k] + 1, rows->design->size - 1, rows->error));
    }
    TW_TRY(tw_team_least(rows->design->team, from->least_size + 1, rows->design->size - 1, rows->error));
    for (int64_t j = 1; j < rows->design->size; j++) {
        if (from->listed[j] < count) {
            add_distance(from, j, 0, (count - from->listed[j]) * share);
        }
    }
    return TW_OK;
}

static bool is_in_every_row(const tw_design *design, const tw_column *column) {
    const tw_compressed *matrix = column->matrix;
    bool lacking = false;
    for (int64_t row = 0; !lacking && matrix->count < matrix->rows * matrix->columns && row < design->rows;
         row++) {
        lacking = tw_column_entry(column, tw_design_table_row(design, row)) == TW_NO_PLACE;
    }
    return tw_team_any(design->team, &lacking, 1, NULL) == TW_OK && !lacking;
}

/* A centre can come off a sparse column only if it has no zeros. With one, it is not all that far from zero:
 * its mean is at most the square root of the rows times its spread. */
static void set_sparse_term(tw_rows *rows, int64_t j, double centre, double spread) {
    const bool centred =
        fabs(centre) > SPARSE_FAR * spread && is_in_every_row(rows->design, rows->design->terms[j].column);
    set_term(rows, j, centred ? centre : 0, centred && spread > 0 ? spread : fmax(spread, fabs(centre)));
    rows->frame.centres_entries |= centred;
    rows->frame.far_from_zero |= centred;
}

/* `work` holds five vectors of zeros. */
static tw_code choose_frame(tw_rows *rows, double *work) {
    const tw_design *design = rows->design;
    const int64_t size = design->size;
    for (int64_t i = 0; design->intercept && i < 5; i++) {
        const double *x = pilot_row(rows, (2 * i + 1) * pilot_count(rows) / 10);
        if (x) {
            tw_copy(size, x, work + i * size);
        }
    }
    TW_TRY(tw_team_sum(design->team, work, 5 * size, rows->error));
    const distances from = {work, work + size, work + 2 * size, work + 3 * size, work + 4 * size};
    for (int64_t j = 1; j < size; j++) {
        from.typical[j] = median_of_five(work + j, size);
        from.mean[j] = from.mean_size[j] = from.listed[j] = 0;
        from.least_size[j] = INFINITY;
    }
    TW_TRY(measure_distances(rows, &from));
    rows->frame.scale[0] = 1;
    for (int64_t j = 1; j < size; j++) {
        /* A mean that one wild cell has dragged away would round off all the others. */
        const bool at_mean = design->intercept && fabs(from.mean[j]) < 0x1p20 * from.least_size[j];
        const double centre = from.typical[j] + (at_mean ? from.mean[j] : 0);
        if (design->terms[j].level) {
            set_term(rows, j, 0, 1);
        } else if (design->terms[j].column->matrix) {
            set_sparse_term(rows, j, centre, from.mean_size[j]);
        } else {
            set_term(rows, j, centre, from.mean_size[j] > 0 ? from.mean_size[j] : fabs(centre));
            rows->frame.far_from_zero |= from.mean_size[j] == 0 && centre != 0; /* its spread is unknown */
        }
    }
    return TW_OK;
}

tw_code tw_rows_choose_frame(tw_rows *rows) {
    double *work = tw_allocate_zeros(5 * rows->design->size, sizeof *work);
    const tw_code code = work ? choose_frame(rows, work) : tw_out_of_memory(rows->error);
    free(work);
    return code;
}

bool tw_rows_reframe(tw_rows *rows) {
    const tw_survey *survey = &rows->survey;
    bool changed = false;
    for (int64_t j = 1; j < rows->design->size; j++) {
        const double centre = rows->frame.centre[j];
        const double scale = rows->frame.scale[j];
        const double reach = fmax(centre - survey->least[j], survey->greatest[j] - centre);
        if (reach > 0 && (reach * scale < 0x1p-20 || reach * scale > 0x1p30)) {
            set_term(rows, j, centre, reach);
            changed |= rows->frame.scale[j] != scale;
        }
    }
    return changed;
}

/* Gives each column of a small matrix, in row order, a mean of 0 if there is an intercept, and length 1. */
static void normalise(const tw_design *design, double *cells, int64_t count, int64_t stride) {
    for (int64_t j = 0; j < design->size; j++) {
        double mean = 0;
        double squares = 0;
        for (int64_t i = 0; design->intercept && i < count; i++) {
            mean += cells[j * stride + i] / (double)count;
        }
        for (int64_t i = 0; i < count; i++) {
            cells[j * stride + i] -= mean;
            squares += cells[j * stride + i] * cells[j * stride + i];
        }
        tw_scale(count, squares > 1e-20 ? 1 / sqrt(squares) : 0, cells + j * stride);
    }
}

/* For such a matrix Z, the squared correlations add up to |Z'Z|^2, which is |Z Z'|^2. Chance alone gives
 * each 1 / (rows - 1). */
tw_code tw_rows_correlation(tw_rows *rows, double *spread) {
    const int64_t size = rows->design->size;
    const int64_t count = pilot_count(rows);
    double *gram = tw_allocate_zeros((PILOT_ROWS + size) * PILOT_ROWS, sizeof(double));
    if (!gram) {
        return tw_out_of_memory(rows->error);
    }
    double *cells = gram + PILOT_ROWS * PILOT_ROWS;
    for (int64_t i = 0; i < count; i++) {
        const double *x = pilot_row(rows, i);
        for (int64_t j = 0; x && j < size; j++) {
            cells[j * PILOT_ROWS + i] = (x[j] - rows->frame.centre[j]) * rows->frame.scale[j];
        }
    }
    const tw_code code = tw_team_sum(rows->design->team, cells, size * PILOT_ROWS, rows->error);
    normalise(rows->design, cells, count, PILOT_ROWS);
    rows->kernels->gram(&(tw_strips){cells, cells, count, count, size, PILOT_ROWS, false}, gram, PILOT_ROWS);
    double varying = 0; /* columns */
    double squares = 0;
    for (int64_t i = 0; i < count; i++) {
        const double *row = gram + i * PILOT_ROWS;
        varying += row[i];
        squares += row[i] * row[i] + 2 * tw_dot(i, row, row);
    }
    *spread =
        varying > 0 ? squares / varying - 1 - (varying - 1) / (double)(count - rows->design->intercept) : 0;
    free(gram);
    return code;
}
