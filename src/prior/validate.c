/* Cross-validation: each fold's other rows walk through the same strengths, in the same standard units. For a
 * linear model the fold's own Hessian does two jobs. Taken from the whole's it gives that of the others, and
 * it gives the held-out loss at every station without a pass. */
#include "base/error.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/threads.h"
#include "linalg/vectors.h"
#include "prior/subset.h"
#include "prior/walk.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_SIDE_BY_SIDE = 2048 /* coefficients in a Hessian, for each thread to have its own */
};

/* What a fold hands back. */
typedef struct outcome {
    tw_code code;
    tw_error error;
    double units; /* held out: rows, or what their counts stand for */
    int64_t passes, unsettled;
} outcome;

typedef struct validation {
    const tw_walk *walk;
    double *strengths; /* of the stations */
    int threads_in_fold;
    tw_matrix losses; /* held out: a column for each fold */
    outcome *outcomes;
} validation;

typedef struct side {
    tw_subset subset;
    tw_descent descent;
    double units;
} side;

typedef struct tw_trial {
    int32_t fold;
    int thread;
    tw_rows rows; /* the whole's, with this fold's own watch, error and threads */
    side training, held_out;
    tw_workspace memory;
} trial;

static tw_code open_side(const tw_walk *walk, trial *own, side *part) {
    const tw_descent *whole = &walk->descent;
    const bool held_out = part == &own->held_out;
    const tw_fold_side which = {walk->folds, own->fold, held_out, walk->splits_rows};
    TW_TRY(tw_subset_of_rows(&own->rows, which, &own->memory, &part->subset, &part->units));
    part->descent = (tw_descent){.rows = &part->subset.rows,
                                 .prior = held_out ? TW_PRIOR_NONE : whole->prior,
                                 .most_iterations = whole->most_iterations,
                                 .complete = whole->complete,
                                 .exact = whole->exact,
                                 .iterative = whole->iterative};
    return tw_descent_open(&part->descent, walk->start);
}

static tw_code find_held_out_loss(tw_descent *held_out, const double *x, double *loss) {
    tw_request request = {.theta = x};
    if (held_out->places) {
        tw_paraboloid_move(&held_out->model.at, x);
        request.value = held_out->model.at.value;
    } else {
        TW_TRY(tw_rows_evaluate(held_out->rows, &request));
    }
    *loss = isnan(request.value) ? INFINITY : fmax(0, request.value);
    return TW_OK;
}

static tw_code try_strength(const tw_walk *walk, trial *own, double strength, double *loss) {
    tw_descent *training = &own->training.descent;
    tw_descent_set_strength(training, strength);
    TW_TRY(tw_descent_solve(training, tw_walk_aim(walk), true));
    return find_held_out_loss(&own->held_out.descent, training->x, loss);
}

static void close_trial(trial *own) {
    tw_descent_close(&own->training.descent);
    tw_descent_close(&own->held_out.descent);
    tw_rows_close(&own->training.subset.rows);
    tw_rows_close(&own->held_out.subset.rows);
    tw_workspace_free(&own->memory);
}

static tw_code try_fold(const validation *job, trial *own) {
    const tw_walk *walk = job->walk;
    tw_descent *training = &own->training.descent, *held_out = &own->held_out.descent;
    TW_TRY(open_side(walk, own, &own->training));
    TW_TRY(open_side(walk, own, &own->held_out));
    if (walk->descent.complete && tw_descent_is_quadratic(training)) {
        tw_descent_set_strength(training, walk->stations[0].strength);
        TW_TRY(tw_descent_measure(held_out, 0));
        TW_TRY(tw_descent_subtract(training, &walk->descent, held_out));
        tw_copy(held_out->size, held_out->gradient, held_out->model.at.gradient);
        held_out->model.at.value = held_out->loss;
    }
    int64_t first = 0;
    if (training->prior == TW_PRIOR_NORMAL && training->places && training->size > 1) {
        first = walk->count;
        TW_TRY(tw_watch_poll(walk->descent.rows->watch, own->thread, own->fold / (double)walk->folds->count)
                   ? TW_STOPPED
                   : tw_descent_hold_out(training, held_out, job->strengths, &first,
                                         tw_cell(job->losses, 0, own->fold)));
    }
    for (int64_t k = first; k < walk->count; k++) {
        const double done = (own->fold + (double)k / (double)walk->count) / (double)job->walk->folds->count;
        if (tw_watch_poll(walk->descent.rows->watch, own->thread, done)) {
            return TW_STOPPED;
        }
        TW_TRY(try_strength(walk, own, walk->stations[k].strength, tw_cell(job->losses, k, own->fold)));
    }
    return TW_OK;
}

/* Most of a fold's work is not in passes, so a checkpoint keeps its outcome. */
static tw_journal_memo memo_of(const validation *job, int64_t fold) {
    const tw_walk *walk = job->walk;
    outcome *result = &job->outcomes[fold];
    tw_journal_memo memo = tw_design_memo(walk->descent.rows->design);
    memo.key = tw_hash(memo.key, &fold, sizeof fold);
    for (int64_t k = 0; k < walk->count; k++) {
        memo.key = tw_hash_numbers(memo.key, &job->strengths[k], 1);
    }
    tw_journal_hold_numbers(&memo, tw_cell(job->losses, 0, fold), walk->count);
    tw_journal_hold_numbers(&memo, &result->units, 1);
    tw_journal_hold(&memo, &result->passes, sizeof result->passes);
    tw_journal_hold(&memo, &result->unsettled, sizeof result->unsettled);
    return memo;
}

static void run_fold(void *context, int64_t fold, int thread) {
    const validation *job = context;
    const tw_rows *whole = job->walk->descent.rows;
    outcome *result = &job->outcomes[fold];
    tw_watch watch = {.cancel = whole->watch->cancel, .deadline = whole->watch->deadline};
    trial own = {
        .fold = (int32_t)fold, .thread = thread, .rows = *whole, .memory.pager = whole->design->pager};
    own.rows.watch = &watch;
    own.rows.error = &result->error;
    own.rows.threads = job->threads_in_fold;
    const tw_journal_memo memo = memo_of(job, fold);
    if (!whole->watch->stopped && tw_journal_recall(&memo)) {
        return;
    }
    result->code = whole->watch->stopped ? TW_STOPPED : try_fold(job, &own);
    result->units = own.held_out.units;
    result->passes = own.training.subset.rows.passes;
    result->unsettled = own.training.descent.unsettled;
    close_trial(&own);
    if (result->code == TW_OK) {
        result->code = tw_journal_record(&memo, &result->error);
    }
}

tw_code tw_walk_scout(tw_walk *walk, double *loss) {
    if (!walk->scout) {
        tw_rows *whole = walk->descent.rows;
        walk->scout = tw_take_items(&walk->memory, 1, sizeof *walk->scout);
        TW_TRY(walk->scout ? TW_OK : tw_out_of_memory(whole->error));
        *walk->scout = (trial){.rows = *whole, .memory.pager = whole->design->pager};
        TW_TRY(open_side(walk, walk->scout, &walk->scout->training));
        TW_TRY(open_side(walk, walk->scout, &walk->scout->held_out));
    }
    return try_strength(walk, walk->scout, walk->descent.strength, loss);
}

void tw_walk_dismiss_scout(tw_walk *walk) {
    if (walk->scout) {
        walk->descent.rows->passes += walk->scout->training.subset.rows.passes;
        close_trial(walk->scout);
    }
    walk->scout = NULL;
}

/* The mean over the rows, and its standard error from the spread of the folds' means. */
static void score(const validation *job, const tw_walk *walk, int64_t k) {
    double rows = 0, mean = 0, variance = 0;
    for (int64_t fold = 0; fold < job->walk->folds->count; fold++) {
        rows += job->outcomes[fold].units;
    }
    for (int64_t fold = 0; fold < job->walk->folds->count; fold++) {
        mean += *tw_cell(job->losses, k, fold) / rows;
    }
    for (int64_t fold = 0; fold < job->walk->folds->count; fold++) {
        const double count = job->outcomes[fold].units;
        const double distance = *tw_cell(job->losses, k, fold) / count - mean;
        variance += distance * distance * count / rows / (double)(job->walk->folds->count - 1);
    }
    walk->stations[k].score = tw_walk_deviance(walk, mean);
    walk->stations[k].std_error = tw_walk_deviance(walk, sqrt(variance));
}

static tw_code run_folds(validation *job, tw_walk *walk) {
    tw_descent *whole = &walk->descent;
    tw_rows *rows = whole->rows;
    const bool by_passes = !(whole->complete && tw_descent_is_quadratic(whole)) && rows->lanes >= 64;
    const bool in_turn = rows->design->team || by_passes || tw_pager_is_paging(rows->design->pager) ||
                         whole->model.size > MOST_SIDE_BY_SIDE;
    job->threads_in_fold = in_turn ? rows->threads : 1;
    for (int64_t fold = 0; in_turn && fold < job->walk->folds->count; fold++) {
        run_fold(job, fold, 0);
        if (job->outcomes[fold].code != TW_OK) {
            break;
        }
    }
    if (!in_turn) {
        tw_parallel(rows->threads, job->walk->folds->count, run_fold, job);
    }
    tw_watch_poll(rows->watch, 0, 1);
    for (const outcome *fold = job->outcomes; fold < job->outcomes + job->walk->folds->count; fold++) {
        rows->passes += fold->passes;
        whole->unsettled += fold->unsettled;
        if (fold->code != TW_OK) {
            return fold->code == TW_STOPPED ? TW_STOPPED
                                            : TW_FAIL(rows->error, fold->code, "%s", fold->error.message);
        }
    }
    return TW_OK;
}

static tw_code hold_out_in_row_space(const validation *job, tw_walk *walk) {
    for (int64_t fold = 0; fold < walk->folds->count; fold++) {
        job->outcomes[fold].units =
            (double)(walk->space.fold_starts[fold + 1] - walk->space.fold_starts[fold]);
    }
    return tw_row_space_hold_out(&walk->space, job->strengths, job->losses);
}

static tw_code validate(validation *job, tw_walk *walk) {
    tw_watch *watch = walk->descent.rows->watch;
    job->strengths = tw_take(&walk->memory, walk->count);
    TW_TRY(job->strengths ? TW_OK : tw_out_of_memory(walk->descent.rows->error));
    for (int64_t k = 0; k < walk->count; k++) {
        job->strengths[k] = walk->stations[k].strength;
    }
    snprintf(watch->stage, sizeof watch->stage, "cross-validating");
    TW_TRY(walk->space.rows ? hold_out_in_row_space(job, walk) : run_folds(job, walk));
    for (int64_t k = 0; k < walk->count; k++) {
        score(job, walk, k);
    }
    tw_walk_choose(walk);
    return TW_OK;
}

tw_code tw_walk_validate(tw_walk *walk) {
    const tw_partition *folds = walk->folds;
    tw_walk_dismiss_scout(walk);
    validation job = {.walk = walk, .outcomes = tw_allocate_zeros(folds->count, sizeof(outcome))};
    job.losses = (tw_matrix){tw_allocate(walk->count * folds->count, sizeof(double)), walk->count,
                             folds->count, walk->count};
    const tw_code code =
        job.outcomes && job.losses.cells ? validate(&job, walk) : tw_out_of_memory(walk->descent.rows->error);
    free(job.outcomes);
    free(job.losses.cells);
    return code;
}
