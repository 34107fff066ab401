/* Taking a pass's result from the checkpoint, or else running it and recording that. What has a number for
 * each row is too large to keep, so a pass that reads or only writes such an array is always run. */
#include "rows/replay.h"

#include "base/error.h"
#include "base/hash.h"

/* `kind` tells the passes apart, with whatever else they depend on. */
static tw_journal_memo memo_of(const tw_rows *rows, const tw_request *at, uint64_t kind) {
    const tw_design *design = rows->design;
    if (!design->journal || at->curvatures) {
        return (tw_journal_memo){0};
    }
    tw_journal_memo memo = tw_design_memo(design);
    const uint64_t settings[] = {kind, rows->loss, rows->frame.far_from_zero, at->flat, at->rough};
    memo.key = tw_hash(tw_hash_text(memo.key, rows->kernels->name), settings, sizeof settings);
    memo.key = tw_hash_numbers(memo.key, rows->frame.centre, design->size);
    memo.key = tw_hash_numbers(memo.key, rows->frame.scale, design->size);
    memo.key = tw_hash_numbers(memo.key, at->theta, tw_rows_unknowns(rows));
    return memo;
}

static void hold_sums(tw_journal_memo *memo, const tw_rows *rows, tw_request *request) {
    const int64_t size = rows->design->size;
    tw_journal_hold_numbers(memo, &request->value, 1);
    tw_journal_hold_numbers(memo, request->gradient, tw_rows_unknowns(rows));
    tw_journal_hold_numbers(memo, request->sketched_gradient, size);
    tw_journal_hold_numbers(memo, request->sums, size);
    tw_journal_hold_numbers(memo, request->squares, size);
    tw_journal_hold_numbers(memo, request->total, 1);
}

static tw_code count_recalled(tw_rows *rows, int64_t passes) {
    rows->passes += passes;
    return tw_watch_poll(rows->watch, 0, 1) ? TW_STOPPED : TW_OK;
}

tw_code tw_rows_evaluate(tw_rows *rows, tw_request *request) {
    if (!rows->design->journal || request->eta || request->chances) {
        return tw_rows_run_evaluation(rows, request);
    }
    tw_journal_memo memo = memo_of(rows, request, 0);
    hold_sums(&memo, rows, request);
    if (tw_journal_recall(&memo)) {
        return count_recalled(rows, 1);
    }
    TW_TRY(tw_rows_run_evaluation(rows, request));
    return tw_journal_record(&memo, rows->error);
}

tw_code tw_rows_hessian_product(tw_rows *rows, const tw_request *at, const double *direction,
                                double *product) {
    const int64_t size = rows->design->size;
    tw_journal_memo memo = memo_of(rows, at, rows->design->journal ? tw_hash_numbers(1, direction, size) : 0);
    tw_journal_hold_numbers(&memo, product, size);
    if (tw_journal_recall(&memo)) {
        return count_recalled(rows, 1);
    }
    TW_TRY(tw_rows_run_product(rows, at, direction, product));
    return tw_journal_record(&memo, rows->error);
}

tw_code tw_rows_summarise(tw_rows *rows, tw_request *request, tw_summary summary, uint64_t seed,
                          tw_matrix matrix) {
    if (!rows->design->journal) {
        return tw_rows_run_summary(rows, request, summary, seed, matrix);
    }
    const int64_t shape[] = {summary.reduction, summary.buckets, summary.copies, matrix.columns};
    tw_journal_memo memo =
        memo_of(rows, request,
                tw_hash_numbers(tw_hash(seed, shape, sizeof shape), request->diagonal, matrix.columns));
    const int64_t before = rows->passes;
    int64_t passes = 0;
    hold_sums(&memo, rows, request);
    tw_journal_hold_numbers(&memo, matrix.cells, matrix.stride * matrix.columns);
    tw_journal_hold(&memo, &passes, sizeof passes);
    if (tw_journal_recall(&memo)) {
        tw_request each_row = {.theta = request->theta, .eta = request->eta, .chances = request->chances};
        TW_TRY(each_row.eta || each_row.chances ? tw_rows_run_evaluation(rows, &each_row) : TW_OK);
        rows->passes = before;
        return count_recalled(rows, passes);
    }
    TW_TRY(tw_rows_run_summary(rows, request, summary, seed, matrix));
    passes = rows->passes - before;
    return tw_journal_record(&memo, rows->error);
}

tw_code tw_rows_evaluate_precisely(tw_rows *rows, tw_request *request) {
    tw_journal_memo memo = memo_of(rows, &(tw_request){.theta = request->theta}, 2);
    tw_journal_hold_numbers(&memo, &request->value, 1);
    tw_journal_hold_numbers(&memo, request->gradient, rows->design->size);
    if (tw_journal_recall(&memo)) {
        return count_recalled(rows, 1);
    }
    TW_TRY(tw_rows_run_precisely(rows, request));
    return tw_journal_record(&memo, rows->error);
}
