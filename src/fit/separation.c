#include "fit/separation.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "linalg/vectors.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double SMALL_CHANGE = 0.25; /* in eta; the lemma allows 1, and a sketched step is inexact */
static const double UNDERFLOW = 750;     /* a margin at which a row's slope and curvature are zero */

enum {
    BATCH = 512
};

/* Reads the target, the weights and the offsets in order. */
typedef struct row_reader {
    const tw_design *design;
    double y[BATCH], weights[BATCH], offsets[BATCH];
    double weight, offset; /* of the current row */
    double sign;           /* of the way in which eta can go for ever while its loss falls; 0 if neither */
} row_reader;

static void read_row(row_reader *reader, int64_t row) {
    const tw_design *design = reader->design;
    if (row % BATCH == 0) {
        const int64_t count = tw_min(BATCH, design->rows - row);
        tw_design_load_response(design, row, count, reader->y, reader->weights);
        if (design->selection.offset) {
            tw_design_load(design, design->selection.offset, row, count, reader->offsets);
        }
    }
    const double y = reader->y[row % BATCH];
    reader->sign = (y == 1 && design->response.family != TW_COUNTS) - (y == 0);
    reader->weight = tw_design_is_weighted(design) ? reader->weights[row % BATCH] : 1;
    reader->offset = reader->offsets[row % BATCH];
}

static void set_shares(const tw_evidence *at, const double *direction, double least, double *shares) {
    double largest = 0;
    for (int64_t j = 1; j < at->objective->size; j++) {
        largest = fmax(largest, fabs(direction[j]));
    }
    shares[0] = 0;
    for (int64_t j = 1; j < at->objective->size; j++) {
        const double share = fabs(direction[j]) / largest;
        shares[j] = share >= least ? share : 0;
    }
}

int64_t tw_separation_next_term(const tw_separation *found, int64_t size, int64_t previous) {
    const double *shares = found->shares;
    const double ceiling = previous > 0 ? shares[previous] : INFINITY;
    int64_t best = 0;
    for (int64_t j = 1; j < size; j++) {
        const bool later = shares[j] < ceiling || (shares[j] == ceiling && j > previous);
        best = later && shares[j] > shares[best] ? j : best;
    }
    return best;
}

bool tw_separation_is_complete(const tw_evidence *at) {
    const double rounding = 1e-10 * sqrt(tw_dot(at->objective->size, at->theta, at->theta));
    row_reader reader = {.design = at->objective->rows->design};
    for (int64_t row = 0; row < reader.design->rows; row++) {
        read_row(&reader, row);
        if (!(reader.sign * (at->eta[row] - reader.offset) > rounding + 1e-10 * fabs(reader.offset))) {
            return false;
        }
    }
    return true;
}

/* Whether a threshold has the class `below` at or under it and the other at or over it. Without an
 * intercept the threshold must be 0. */
static bool splits(const tw_rows *rows, int64_t j, int below) {
    const tw_survey *survey = &rows->survey;
    const double top = survey->high[below][j];
    const double bottom = survey->low[!below][j];
    if (rows->design->intercept) {
        return top <= bottom && survey->low[below][j] < survey->high[!below][j];
    }
    return top <= 0 && bottom >= 0 && survey->low[below][j] < survey->high[!below][j];
}

tw_code tw_separation_glance(const tw_evidence *at, tw_separation *found) {
    tw_rows *rows = at->objective->rows;
    TW_TRY(tw_rows_survey(rows));
    for (int64_t j = 1; j < at->objective->size; j++) {
        found->shares[j] = !at->collinear[j] && (splits(rows, j, 0) || splits(rows, j, 1));
        found->kind = found->shares[j] > 0 ? TW_BY_COLUMNS_ALONE : found->kind;
    }
    if (found->kind == TW_NOT_SEEN && tw_separation_is_complete(at)) {
        found->kind = TW_COMPLETELY;
        found->rows = rows->design->rows;
        set_shares(at, at->theta, 0.02, found->shares);
    }
    return TW_OK;
}

/* A row of curvature c moves by at most sqrt(decrement / c), so only the flattest rows need a look. Those
 * past UNDERFLOW need none, though rounding alone can move them far: the step was found without them, and
 * rows that have a minimum keep it when others are added. */
tw_code tw_separation_rule_out(const tw_evidence *at, const double *newton_step, bool *ruled_out) {
    tw_rows *rows = at->objective->rows;
    const int64_t count = rows->design->rows;
    bool *doubtful = tw_allocate(count, sizeof *doubtful);
    double *changes = tw_allocate(count, sizeof *changes);
    tw_code code = doubtful && changes ? TW_OK : tw_out_of_memory(rows->error);
    const double furthest =
        log(SMALL_CHANGE * SMALL_CHANGE / (4 * at->decrement + 1e-20)); /* c >= exp(-|eta|) / 4 */
    row_reader reader = {.design = rows->design};
    bool any = false;
    for (int64_t row = 0; code == TW_OK && row < count; row++) {
        read_row(&reader, row);
        const double depth = rows->loss == TW_LOSS_POISSON ? -at->eta[row] : fabs(at->eta[row]);
        doubtful[row] = depth > furthest + (reader.weight == 1 ? 0 : log(reader.weight)) &&
                        reader.sign * at->eta[row] < UNDERFLOW;
        any |= doubtful[row];
    }
    if (any) {
        code = tw_rows_predict(rows, newton_step, doubtful, changes);
    }
    *ruled_out = code == TW_OK;
    for (int64_t row = 0; any && *ruled_out && row < count; row++) {
        *ruled_out = !doubtful[row] || fabs(changes[row]) <= SMALL_CHANGE;
    }
    free(doubtful);
    free(changes);
    return code;
}

typedef struct search {
    const tw_evidence *at;
    tw_metric metric; /* of the rows that are not set aside */
    tw_point point;
    double *weights; /* of the rows, with 0 for those set aside */
    double *margins;
    double *direction;
} search;

/* Separated rows have residuals no larger than about the decrement. */
static bool set_aside_fitted_rows(const search *job) {
    const double least_margin = -log(fmin(fmax(100 * job->at->decrement, 1e-8), 1e-3));
    row_reader reader = {.design = job->at->objective->rows->design};
    bool any = false;
    for (int64_t row = 0; row < reader.design->rows; row++) {
        read_row(&reader, row);
        job->weights[row] = reader.sign * job->at->eta[row] > least_margin ? 0 : reader.weight;
        any |= job->weights[row] == 0;
    }
    return any;
}

/* The part of theta that the remaining rows cannot see. */
static bool find_direction(const search *job) {
    const int64_t size = job->at->objective->size;
    bool any = false;
    tw_zero(size, job->direction);
    for (int64_t j = 0; j < size; j++) {
        if (job->metric.collinear[j] && !job->at->collinear[j]) {
            tw_factor_dependency(&job->metric.factor, j, job->metric.work);
            tw_add_multiple(size, job->at->theta[j], job->metric.work, job->direction);
            any = true;
        }
    }
    return any;
}

/* The direction is on theta's scale, where a separated row's margin is well above 1. */
static void judge_direction(const search *job, tw_separation *found) {
    row_reader reader = {.design = job->at->objective->rows->design};
    int64_t gaining = 0;
    for (int64_t row = 0; row < reader.design->rows; row++) {
        read_row(&reader, row);
        const double margin = reader.sign * job->margins[row];
        if (job->weights[row] == 0 && !(margin >= -1e-6)) {
            return;
        }
        gaining += job->weights[row] == 0 && margin > 1;
    }
    if (gaining > 0) {
        found->kind = TW_IN_PART;
        found->rows = gaining;
        set_shares(job->at, job->direction, 1e-5, found->shares);
    }
}

static tw_code run_search(search *job, tw_summary summary, tw_separation *found) {
    const tw_request request = {.curvatures = job->weights};
    if (!set_aside_fitted_rows(job)) {
        return TW_OK;
    }
    TW_TRY(tw_metric_allocate(&job->metric));
    TW_TRY(tw_metric_build(&job->metric, &job->point, request, summary));
    TW_TRY(tw_metric_make_safe(&job->metric, &job->point, request));
    if (job->metric.safe && find_direction(job)) {
        TW_TRY(tw_rows_predict(job->at->objective->rows, job->direction, NULL, job->margins));
        judge_direction(job, found);
    }
    return TW_OK;
}

tw_code tw_separation_search(const tw_evidence *at, const tw_metric *metric, tw_separation *found) {
    const int64_t size = at->objective->size;
    const int64_t count = at->objective->rows->design->rows;
    tw_objective plain = *at->objective;
    plain.precise = false;
    double *storage = tw_allocate_zeros(2 * count + 3 * size, sizeof *storage);
    bool *collinear = tw_allocate(size, sizeof *collinear);
    search job = {
        .at = at,
        .metric = {.objective = &plain, .seed = metric->seed, .finding_rank = true, .collinear = collinear}};
    tw_code code = storage && collinear ? TW_OK : tw_out_of_memory(plain.rows->error);
    if (code == TW_OK) {
        memcpy(collinear, at->collinear, (size_t)size * sizeof *collinear);
        job.point = (tw_point){.x = storage, .gradient = storage + size};
        job.direction = storage + 2 * size;
        job.weights = storage + 3 * size;
        job.margins = job.weights + count;
        code = run_search(&job, metric->summary, found);
    }
    tw_metric_free(&job.metric);
    free(storage);
    free(collinear);
    return code;
}
