/* From the start that was given, or none, to a proposal on all the rows. A large table is fitted on growing
 * samples first, so that few passes read the whole of it. */
#include "base/error.h"
#include "base/random.h"
#include "curve/proposal.h"
#include "linalg/vectors.h"

enum {
    SEARCH_ROWS = 1024,
    WARM_ROWS = 32768,
    WORTH_SAMPLING = 4, /* times the sample's rows */
    MOST_FAULTS = 24,   /* rows that may be added to the search's sample */
    ITERATIONS = 300
};

/* One row from each of `count` equal stretches. False if the rows are too few for that to pay, or the curve
 * is a callback, which gives all of them at once. */
static bool draw_sample(const tw_proposer *self, int64_t count, int64_t *places) {
    const int64_t rows = self->passes->design.all_rows;
    const bool pays = rows >= WORTH_SAMPLING * count && !self->passes->sampler;
    for (int64_t i = 0; pays && i < count; i++) {
        const uint64_t bits = tw_random_bits(~self->posterior->options->seed, (uint64_t)i);
        places[i] = i * rows / count + (int64_t)(bits % (uint64_t)(rows / count));
    }
    return pays;
}

/* Descends on a large sample, and then on all the rows. One iteration is kept for the check. */
static tw_code refine(tw_proposer *self, double *x, int64_t *places, tw_ending *end, tw_error *error) {
    tw_passes *passes = self->passes;
    tw_posterior *posterior = self->posterior;
    if (!posterior->options->warm_start && draw_sample(self, WARM_ROWS, places)) {
        double *warm = posterior->work + 2 * passes->size;
        tw_copy(passes->size, x, warm);
        TW_TRY(tw_passes_use_sample(passes, places, WARM_ROWS, error));
        self->near = tw_descend(self, warm, ITERATIONS).regular;
        tw_passes_use_all(passes);
        self->near = self->near && isfinite(tw_sums_for_step(self, warm)->loss.value);
        if (self->near) {
            tw_copy(passes->size, warm, x);
        }
    }
    self->watched = tw_is_loss_alone(posterior);
    *end = tw_descend(self, x, tw_min(ITERATIONS, tw_posterior_iterations_left(posterior) - 1));
    self->watched = self->near = false;
    return TW_OK;
}

/* The best point on a sample may be undefined on another row, which then joins the sample. */
static tw_code search(tw_proposer *self, const double *given, double *x, double *origin, int64_t *places,
                      tw_error *error) {
    tw_passes *passes = self->passes;
    const bool sampled = draw_sample(self, SEARCH_ROWS, places);
    int64_t count = sampled ? SEARCH_ROWS : passes->design.all_rows;
    for (int faults = 0; faults < MOST_FAULTS; faults++) {
        TW_TRY(passes->sampler ? TW_OK : tw_passes_use_sample(passes, sampled ? places : NULL, count, error));
        TW_TRY(tw_search(self, given, x, origin, error));
        const bool defined = isfinite(tw_sums_for_step(self, x)->loss.value);
        tw_passes_use_all(passes);
        if (!sampled || !defined || isfinite(tw_sums_for_step(self, x)->loss.value)) {
            break;
        }
        char why[TW_MESSAGE_SIZE];
        places[count++] = tw_max(tw_passes_find_fault(passes, x, why), 0);
    }
    return TW_OK;
}

/* Returns whether the start is whole. Linear parameters need none. */
static bool read_start(const tw_proposer *self, double *start) {
    const tw_problem *limits = self->posterior->prior;
    const double *warm = self->posterior->options->warm_start;
    bool whole = true;
    for (int64_t j = 0; j < self->passes->size; j++) {
        start[j] = warm && isfinite(warm[j]) ? warm[j] : limits->start[j];
        if (isnan(start[j]) && !self->linear[j]) {
            whole = false;
        } else {
            start[j] = fmin(fmax(isnan(start[j]) ? 0 : start[j], limits->lower[j]), limits->upper[j]);
        }
    }
    return whole;
}

/* Where a whole start has led to no regular minimum, the search may find a better end. */
static tw_code rescue(tw_proposer *self, tw_proposal_made *made, int64_t *places, tw_error *error) {
    tw_posterior *posterior = self->posterior;
    const int64_t size = posterior->size;
    double *open = tw_take(&posterior->workspace, 3 * size);
    if (!open) {
        return tw_out_of_memory(error);
    }
    double *x = open + size, *origin = x + size;
    for (int64_t j = 0; j < size; j++) {
        open[j] = NAN;
    }
    TW_TRY(search(self, open, x, origin, places, error));
    const tw_ending other = tw_descend(self, x, ITERATIONS);
    made->rescued = other.level && tw_is_better(self, other, made->end);
    if (made->rescued) {
        made->end = other;
        tw_copy(size, x, posterior->x);
        tw_copy(size, origin, made->origin);
    }
    return TW_OK;
}

tw_code tw_propose(tw_proposer *proposer, tw_proposal_made *made, tw_error *error) {
    tw_posterior *posterior = proposer->posterior;
    const int64_t size = posterior->size, rows = proposer->passes->design.all_rows;
    double *start = tw_take(&posterior->workspace, 2 * size);
    int64_t *places = tw_take_items(&posterior->workspace, tw_min(rows, WARM_ROWS), sizeof *places);
    if (!start || !places) {
        return tw_out_of_memory(error);
    }
    *made = (tw_proposal_made){.origin = start + size, .whole_start = read_start(proposer, start)};
    tw_copy(size, start, posterior->x);
    tw_copy(size, start, made->origin);
    if (!made->whole_start) {
        TW_TRY(search(proposer, start, posterior->x, made->origin, places, error));
    }
    if (!tw_chooses_method(posterior->options)) {
        return TW_OK;
    }
    TW_TRY(refine(proposer, posterior->x, places, &made->end, error));
    const bool may_go_on = tw_posterior_iterations_left(posterior) > 1 && !posterior->watch.stopped;
    const bool alone = tw_is_loss_alone(posterior);
    const bool lost = isinf(made->end.value) || (alone && !made->end.regular && !posterior->loss.round_kinks);
    return made->whole_start && lost && may_go_on && proposer->nonlinear_count > 0
               ? rescue(proposer, made, places, error)
               : TW_OK;
}
