/* A run's state in a checkpoint. Steps are too many to keep each, so the state is kept whole, now and then.
 */
#include "base/error.h"
#include "base/hash.h"
#include "base/random.h"
#include "stochastic/trainer.h"

/* What the observer was shown is kept too, so that a trace has the whole run. */
static tw_journal_memo showing(const tw_trainer *trainer, int64_t number, tw_checkpoint *at, void *answer) {
    tw_journal_memo memo = trainer->training->memo;
    memo.key = tw_random_bits(trainer->state.key, (uint64_t)number);
    tw_journal_hold(&memo, at, offsetof(tw_checkpoint, answer));
    tw_journal_hold(&memo, answer, (int64_t)tw_trainer_bytes(trainer));
    return memo;
}

tw_reply tw_trainer_show(tw_trainer *trainer, tw_checkpoint at) {
    if (trainer->state.journal) {
        const tw_journal_memo memo = showing(trainer, trainer->trail.shown++, &at, (void *)at.answer);
        tw_journal_record(&memo, NULL); /* the journal remembers a failure, and tw_trainer_keep meets it */
    }
    return trainer->learner->show(trainer->learner->context, &at);
}

static void hold_state(tw_trainer *trainer) {
    const tw_learner *learner = trainer->learner;
    const tw_training *training = trainer->training;
    const int64_t bytes = (int64_t)tw_trainer_bytes(trainer);
    const double settings[] = {learner->rate, learner->start_cost, (double)trainer->pool_rows,
                               learner->show != NULL};
    tw_journal_memo *state = &trainer->state;
    *state = training->memo;
    state->key = tw_hash(tw_hash(state->key, learner->x, bytes), settings, sizeof settings);
    state->key = tw_hash_text(state->key, training->kernels->name);
    tw_journal_hold(state, &trainer->trail, sizeof trainer->trail);
    void *const arrays[] = {trainer->parameters.x,
                            trainer->parameters.velocity,
                            trainer->parameters.squares,
                            trainer->lag,
                            trainer->recent,
                            trainer->safe};
    for (size_t k = 0; k < sizeof arrays / sizeof *arrays; k++) {
        tw_journal_hold(state, arrays[k], bytes);
    }
}

bool tw_trainer_resume(tw_trainer *trainer) {
    const tw_learner *learner = trainer->learner;
    if (!trainer->training->memo.journal) {
        return false;
    }
    hold_state(trainer);
    if (!tw_journal_recall(&trainer->state)) {
        return false;
    }
    for (int64_t number = 0; number < trainer->trail.shown; number++) {
        tw_checkpoint at = {.answer = trainer->recent};
        const tw_journal_memo memo = showing(trainer, number, &at, trainer->recent);
        if (tw_journal_recall(&memo) && learner->show(learner->context, &at) == TW_STOP) {
            trainer->training->watch->stopped = true;
            break;
        }
    }
    if (trainer->trail.shown > 0) {
        tw_journal_recall(&trainer->state); /* since showing has used its memory */
    }
    trainer->parameters.lag = trainer->trail.averages ? trainer->lag : NULL;
    if (learner->resumed) {
        learner->resumed(learner->context);
    }
    return true;
}

tw_reply tw_trainer_keep(tw_trainer *trainer) {
    const bool is_between_steps = trainer->trail.turn % trainer->training->stepping.batch_size == 0;
    if (!is_between_steps || !tw_journal_is_due(trainer->state.journal)) {
        return TW_GO_ON;
    }
    trainer->trail.averages = trainer->parameters.lag != NULL;
    if (tw_journal_record(&trainer->state, NULL) != TW_OK) {
        trainer->training->watch->stopped = true;
        return TW_STOP;
    }
    return TW_GO_ON;
}
