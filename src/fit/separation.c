#include "fit/separation.h"

#include "base/error.h"
#include "base/memory.h"
#include "fit/contests.h"
#include "fit/plan.h"
#include "linalg/vectors.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double SMALL_CHANGE = 0.25; /* in eta; the lemma allows 1, and a sketched step is inexact */
static const double UNDERFLOW = 750;     /* a margin at which a row's slope and curvature are zero */

/* A term's part is the largest that it has in any class. */
static void set_shares(const tw_evidence *at, const double *direction, double least, double *shares) {
    const int64_t size = at->objective->rows->design->size;
    double largest = 0;
    tw_zero(size, shares);
    for (int64_t j = 0; j < at->objective->size; j++) {
        shares[j % size] = j % size > 0 ? fmax(shares[j % size], fabs(direction[j])) : 0;
        largest = fmax(largest, shares[j % size]);
    }
    for (int64_t j = 1; j < size; j++) {
        shares[j] = shares[j] / largest >= least ? shares[j] / largest : 0;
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

/* Whether it holds on any rank. A broken team has stopped the run, so the answer then matters no more. */
static bool anywhere(const tw_rows *rows, bool here) {
    tw_team_any(rows->design->team, &here, 1, NULL);
    return here;
}

static bool is_complete_here(const tw_evidence *at) {
    const double rounding = 1e-10 * sqrt(tw_dot(at->objective->size, at->theta, at->theta));
    row_reader reader = {.rows = at->objective->rows};
    for (int64_t row = 0; row < reader.rows->design->rows; row++) {
        read_row(&reader, row);
        for (int64_t contest = 0; contest < reader.rows->outputs; contest++) {
            const double margin = reader.sign * (lead(&reader, at->eta, contest) - reader.offset);
            if (!(margin > rounding + 1e-10 * fabs(reader.offset))) {
                return false;
            }
        }
    }
    return true;
}

bool tw_separation_is_complete(const tw_evidence *at) {
    return !anywhere(at->objective->rows, !is_complete_here(at));
}

/* Whether a threshold has the class `below` at or under it, another class at or over it, and no class on both
 * sides. Without an intercept the threshold must be 0. */
static bool splits(const tw_rows *rows, int64_t j, int64_t below) {
    const tw_survey *survey = &rows->survey;
    const double top = tw_member(survey->high, below)[j];
    const double threshold = rows->design->intercept ? top : 0;
    bool any_above = false;
    for (int64_t k = 0; k < survey->low.count; k++) {
        const bool above = tw_member(survey->low, k)[j] >= threshold;
        if (!above && tw_member(survey->high, k)[j] > threshold) {
            return false;
        }
        any_above |= above && k != below;
    }
    return any_above && top <= threshold && survey->least[j] < survey->greatest[j];
}

tw_code tw_separation_glance(const tw_evidence *at, tw_separation *found) {
    tw_rows *rows = at->objective->rows;
    TW_TRY(tw_rows_survey(rows));
    for (int64_t j = 1; j < rows->design->size; j++) {
        found->shares[j] = 0;
        for (int64_t k = 0; !at->collinear[j] && found->shares[j] == 0 && k < rows->survey.low.count; k++) {
            found->shares[j] = splits(rows, j, k);
        }
        found->kind = found->shares[j] > 0 ? TW_BY_COLUMNS_ALONE : found->kind;
    }
    if (found->kind == TW_NOT_SEEN && tw_separation_is_complete(at)) {
        found->kind = TW_COMPLETELY;
        found->rows = rows->design->all_rows;
        set_shares(at, at->theta, 0.02, found->shares);
    }
    return TW_OK;
}

/* A row of curvature c moves by at most sqrt(decrement / c), so only the flattest rows need a look; softmax,
 * whose step may be the shared form's, has all looked at. Those past UNDERFLOW need none, though rounding
 * alone can move them far: the step was found without them, and rows that have a minimum keep it when others
 * are added. */
static inline bool is_doubtful(const tw_evidence *at, const row_reader *reader, int64_t contest,
                               double furthest) {
    const double eta = lead(reader, at->eta, contest);
    const double depth = reader->rows->loss == TW_LOSS_POISSON ? -eta : fabs(eta); /* c >= exp(-depth) / 4 */
    const bool flat = depth > furthest + (reader->weight == 1 ? 0 : log(reader->weight));
    return (flat || reader->rows->loss == TW_LOSS_SOFTMAX) && reader->sign * eta < UNDERFLOW;
}

typedef struct step_trial {
    const tw_evidence *at;
    double furthest;
    bool *doubtful;
    double *changes;
} step_trial;

/* Both scans count the rows that they find in `sum`. */
static void mark_doubtful(const tw_design *design, const void *context, int64_t first, int64_t count,
                          tw_seen *seen) {
    (void)design;
    const step_trial job = *(const step_trial *)context;
    row_reader reader = {.rows = job.at->objective->rows};
    int64_t found = 0;
    for (int64_t row = first; row < first + count; row++) {
        bool doubtful = false;
        read_row(&reader, row);
        for (int64_t contest = 0; !doubtful && contest < reader.rows->outputs; contest++) {
            doubtful = is_doubtful(job.at, &reader, contest, job.furthest);
        }
        job.doubtful[row] = doubtful;
        found += doubtful;
    }
    seen->sum += (double)found;
}

static void find_large_changes(const tw_design *design, const void *context, int64_t first, int64_t count,
                               tw_seen *seen) {
    (void)design;
    const step_trial *job = context;
    row_reader reader = {.rows = job->at->objective->rows};
    for (int64_t row = first; row < first + count; row++) {
        for (int64_t contest = 0; job->doubtful[row] && contest < reader.rows->outputs; contest++) {
            read_row(&reader, row);
            seen->sum += !(fabs(lead(&reader, job->changes, contest)) <= SMALL_CHANGE) &&
                         is_doubtful(job->at, &reader, contest, job->furthest);
        }
    }
}

static tw_code try_step(const tw_evidence *at, const double *step, bool *doubtful, double *changes,
                        bool *small) {
    tw_rows *rows = at->objective->rows;
    const step_trial job = {at, log(SMALL_CHANGE * SMALL_CHANGE / (4 * at->decrement + 1e-20)), doubtful,
                            changes};
    const bool any = tw_scan(rows->design, rows->threads, mark_doubtful, &job).sum > 0;
    TW_TRY(any ? tw_rows_predict(rows, step, doubtful, changes) : TW_OK);
    *small = !any || tw_scan(rows->design, rows->threads, find_large_changes, &job).sum == 0;
    return TW_OK;
}

tw_code tw_separation_rule_out(const tw_evidence *at, const double *newton_step, bool *ruled_out) {
    const tw_rows *rows = at->objective->rows;
    tw_pager *pager = rows->design->pager;
    bool *doubtful = tw_pager_allocate(pager, rows->design->rows, sizeof *doubtful);
    double *changes = tw_pager_allocate(pager, rows->design->rows * tw_rows_logits(rows), sizeof *changes);
    *ruled_out = false;
    const tw_code code = doubtful && changes ? try_step(at, newton_step, doubtful, changes, ruled_out)
                                             : tw_out_of_memory(rows->error);
    tw_pager_free(pager, doubtful);
    tw_pager_free(pager, changes);
    return code;
}

typedef struct search {
    const tw_evidence *at;
    tw_metric metric; /* of the rows that are not set aside */
    tw_point point;
    double *weights; /* in place of the curvatures or the chances, with 0 for contests that are set aside */
    double *margins;
    double *direction;
} search;

/* Separated rows have residuals no larger than about the decrement. */
static bool set_aside_fitted_rows(const search *job) {
    const double least_margin = -log(fmin(fmax(100 * job->at->decrement, 1e-8), 1e-3));
    row_reader reader = {.rows = job->at->objective->rows};
    const int64_t count = reader.rows->design->rows;
    const bool softmax = reader.rows->loss == TW_LOSS_SOFTMAX;
    bool any = false;
    for (int64_t row = 0; row < count; row++) {
        read_row(&reader, row);
        const double weight = softmax ? sqrt(reader.weight) : reader.weight;
        job->weights[softmax ? reader.own_class * count + row : row] = weight;
        for (int64_t contest = 0; contest < reader.rows->outputs; contest++) {
            const bool won = reader.sign * lead(&reader, job->at->eta, contest) > least_margin;
            job->weights[place_of(&reader, contest)] = won ? 0 : weight;
            any |= won;
        }
    }
    return anywhere(reader.rows, any);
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
static tw_code judge_direction(const search *job, tw_separation *found) {
    row_reader reader = {.rows = job->at->objective->rows};
    int64_t gaining = 0;
    bool losing = false;
    for (int64_t row = 0; !losing && row < reader.rows->design->rows; row++) {
        read_row(&reader, row);
        bool gains = false;
        for (int64_t contest = 0; contest < reader.rows->outputs; contest++) {
            const double margin = reader.sign * lead(&reader, job->margins, contest);
            const bool set_aside = job->weights[place_of(&reader, contest)] == 0;
            losing |= set_aside && !(margin >= -1e-6);
            gains |= set_aside && margin > 1;
        }
        gaining += gains;
    }
    TW_TRY(tw_team_count(reader.rows->design->team, &gaining, reader.rows->error));
    if (!anywhere(reader.rows, losing) && gaining > 0) {
        found->kind = TW_IN_PART;
        found->rows = gaining;
        set_shares(job->at, job->direction, 1e-5, found->shares);
    }
    return TW_OK;
}

static tw_code run_search(search *job, tw_summary summary, tw_separation *found) {
    const tw_request request = {.curvatures = job->weights};
    if (!tw_plan_has_room(job->at->objective->rows->design, job->at->objective->size) ||
        !set_aside_fitted_rows(job)) {
        return TW_OK;
    }
    TW_TRY(tw_metric_build(&job->metric, &job->point, request, summary));
    TW_TRY(tw_metric_make_safe(&job->metric, &job->point, request));
    if (job->metric.safe && find_direction(job)) {
        TW_TRY(tw_rows_predict(job->at->objective->rows, job->direction, NULL, job->margins));
        return judge_direction(job, found);
    }
    return TW_OK;
}

tw_code tw_separation_search(const tw_evidence *at, const tw_metric *metric, tw_separation *found) {
    const int64_t size = at->objective->size;
    const int64_t count = at->objective->rows->design->rows * tw_rows_logits(at->objective->rows);
    tw_objective plain = *at->objective;
    plain.precise = false;
    double *storage =
        tw_pager_allocate_zeros(plain.rows->design->pager, 2 * count + 3 * size, sizeof *storage);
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
    tw_pager_free(plain.rows->design->pager, storage);
    free(collinear);
    return code;
}
