/* Choosing the centres and the scales of a network's inputs and of its target. */
#include "network/feed.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/text.h"
#include "linalg/vectors.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum {
    SAMPLED_ROWS = 512
};

/* The sums of each term and of its square, in the frame's units. A few rows chose those, so if a column
 * overflows, all the rows choose again. That also finds a cell that is not finite. */
static tw_code find_moments(tw_rows *rows, tw_request *request) {
    const int64_t size = rows->design->size;
    TW_TRY(tw_rows_evaluate(rows, request));
    if (!isfinite(tw_sum(size, request->squares))) {
        TW_TRY(tw_rows_survey(rows));
        tw_rows_reframe(rows);
        TW_TRY(tw_rows_evaluate(rows, request));
    }
    return isfinite(tw_sum(size, request->sums)) ? TW_OK : tw_rows_refuse_overflow(rows);
}

/* A row at random from each of equal stretches: those that this rank has. */
typedef struct sample {
    int64_t count;
    int64_t picks[SAMPLED_ROWS]; /* in the table */
    double weights[SAMPLED_ROWS];
} sample;

static sample draw_sample(const tw_feed *feed) {
    const int64_t rows = feed->design->all_rows, count = tw_min(SAMPLED_ROWS, rows);
    sample drawn = {0};
    for (int64_t i = 0; i < count; i++) {
        const int64_t first = rows * i / count, end = rows * (i + 1) / count;
        const int64_t place = first + (int64_t)(tw_random_bits(0, (uint64_t)i) % (uint64_t)(end - first));
        const int64_t row = tw_design_own_row(feed->design, place);
        if (row >= 0) {
            drawn.picks[drawn.count] = tw_design_table_row(feed->design, row);
            drawn.weights[drawn.count++] = feed->weights ? feed->weights[row] : 1;
        }
    }
    return drawn;
}

/* The share of a column's cells that are not zero. It is never 0. */
static double filled_share(tw_team *team, const sample *rows, const tw_column *column) {
    double cells[SAMPLED_ROWS], filled = 0;
    tw_column_read(column, rows->picks, 0, rows->count, cells);
    for (int64_t i = 0; i < rows->count; i++) {
        filled += cells[i] != 0 ? rows->weights[i] : 0;
    }
    double sums[] = {filled, tw_sum(rows->count, rows->weights)};
    tw_team_sum(team, sums, 2, NULL);
    return fmax(sums[0] / sums[1], 1.0 / SAMPLED_ROWS);
}

/* A dense input gets a mean of 0 and a variance of 1. That would make the other cells of a column that is
 * mostly zeros huge, so the variance is only the share of such cells. A constant column is ignored. */
static void scale_dense(tw_feed *feed, const tw_frame *frame, const tw_request *moments) {
    const double weight = moments->sums[0];
    const sample rows = draw_sample(feed);
    for (int64_t j = 1; j < feed->design->size; j++) {
        const tw_design_term *term = &feed->design->terms[j];
        if (tw_term_is_scattered(term)) {
            continue;
        }
        const double mean = moments->sums[j] / weight;
        /* Where the cells' squares leave the range of doubles, the frame's rough scale must do. */
        const bool measured = isfinite(moments->squares[j]) && frame->scale[j] < 1e140;
        const double variance = measured ? moments->squares[j] / weight - mean * mean : 1;
        feed->network->centres[j - 1] = frame->centre[j] + mean / frame->scale[j];
        if (variance > 1e-12 * mean * mean) {
            const double wanted = filled_share(feed->design->team, &rows, term->column);
            feed->network->scales[j - 1] = fmin(frame->scale[j] * sqrt(wanted / variance), DBL_MAX);
            feed->energy += wanted;
        }
    }
}

/* A sparse column keeps its zeros, and its largest cell becomes 1 or -1. */
static void scale_entries(tw_feed *feed, const tw_part *part) {
    const tw_design *design = feed->design;
    const int64_t *starts = tw_column_starts(part->column);
    const tw_entries entries = part->column->matrix->entries;
    double *scales = feed->network->scales + part->first_term - 1;
    for (int64_t i = 0; i < design->rows; i++) {
        const int64_t row = tw_design_table_row(design, i);
        for (int64_t k = starts[row]; k < starts[row + 1]; k++) {
            const int64_t place = tw_part_place(part, k);
            const double size = fabs(tw_entry_value(entries, k));
            if (place != TW_NO_PLACE && size > scales[place]) {
                scales[place] = size;
            }
        }
    }
    tw_team_greatest(design->team, scales, part->terms, NULL);
    for (int64_t j = 0; j < part->terms; j++) {
        scales[j] = scales[j] >= DBL_MIN ? 1 / scales[j] : 0;
    }
}

/* The mean square of term j, from those of its cells in the frame's units. */
static double mean_square(const tw_frame *frame, const tw_request *moments, int64_t j, double scale) {
    const double ratio = scale / frame->scale[j], centre = scale * frame->centre[j];
    return ratio * (ratio * moments->squares[j] + 2 * centre * moments->sums[j]) / moments->sums[0] +
           centre * centre;
}

static void scale_sparse(tw_feed *feed, const tw_frame *frame, const tw_request *moments) {
    double *scales = feed->network->scales;
    for (const tw_part *part = feed->design->parts; part < feed->design->parts + feed->design->part_count;
         part++) {
        if (part->layout == TW_BY_ENTRIES) {
            scale_entries(feed, part);
        }
    }
    for (int64_t j = 1; j < feed->design->size; j++) {
        const tw_design_term *term = &feed->design->terms[j];
        scales[j - 1] = term->level ? 1 : scales[j - 1];
        feed->energy +=
            tw_term_is_scattered(term) ? fmin(mean_square(frame, moments, j, scales[j - 1]), 1) : 0;
    }
}

/* A target of numbers gets a mean of 0 and a variance of 1. */
static tw_code load_targets(tw_feed *feed, tw_error *error) {
    const tw_design *design = feed->design;
    const tw_response *response = &design->response;
    tw_design_load_response(design, 0, design->rows, feed->targets, feed->weights);
    feed->network->target_scale = 1;
    if (response->classes > 0) {
        return TW_OK;
    }
    const double spread = sqrt(response->sum_of_squares / response->total_weight);
    if (!(spread > 0)) {
        return TW_FAIL(error, TW_ERROR_INPUT,
                       "the target '%s' has the same value in every row that is used, so there is nothing "
                       "to learn",
                       tw_excerpt_of_name(design->selection.target->name).text);
    }
    tw_scale(design->rows, 1 / spread, feed->targets);
    feed->network->target_centre = response->centre;
    feed->network->target_scale = response->scale / spread;
    return TW_OK;
}

tw_code tw_feed_scale(tw_feed *feed, tw_rows *rows) {
    const tw_design *design = feed->design;
    TW_TRY(load_targets(feed, rows->error));
    double *vectors = tw_allocate_zeros(3 * design->size, sizeof *vectors);
    TW_TRY(vectors ? TW_OK : tw_out_of_memory(rows->error));
    tw_request moments = {.theta = vectors,
                          .flat = true,
                          .sums = vectors + design->size,
                          .squares = vectors + 2 * design->size};
    const tw_code code = find_moments(rows, &moments);
    if (code == TW_OK) {
        scale_dense(feed, &rows->frame, &moments);
        scale_sparse(feed, &rows->frame, &moments);
    }
    free(vectors);
    return code;
}
