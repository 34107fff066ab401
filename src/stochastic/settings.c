/* The settings that a run chooses for itself, and all of them in words. */
#include "base/integers.h"
#include "stochastic/train.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    ADAM_BATCH = 32,
    LEAST_EPOCHS = 10,
    MOST_EPOCHS = 5000,
    RUN_CELLS = 100000000, /* a tenth of a second, or so */
    ROW_OVERHEAD = 32,
    CALL_OVERHEAD = 256 /* in cells */
};

void tw_training_settle(tw_training *training, const tw_learner *learner) {
    tw_stepping *stepping = &training->stepping;
    const bool adam = training->method == TW_METHOD_ADAM, given = stepping->learning_rate > 0;
    if (adam && stepping->momentum == 0) {
        stepping->momentum = 0.9;
    } else if (!adam && stepping->momentum <= TW_NO_MOMENTUM) {
        stepping->momentum = 0;
    }
    if (stepping->batch_size == 0) {
        stepping->batch_size = learner->batch_size > 0 ? learner->batch_size : 1 + adam * (ADAM_BATCH - 1);
    }
    stepping->batch_size = tw_min(stepping->batch_size, learner->rows);
    if (stepping->epochs == 0) {
        const int64_t overhead = learner->walk ? ROW_OVERHEAD : CALL_OVERHEAD;
        const int64_t affordable = RUN_CELLS / learner->rows / (tw_learner_row_cells(learner) + overhead);
        stepping->epochs =
            learner->epochs > 0 ? learner->epochs : tw_clamp(affordable, LEAST_EPOCHS, MOST_EPOCHS);
    }
    if (stepping->schedule == TW_SCHEDULE_AUTO) {
        const tw_schedule own = learner->schedule != TW_SCHEDULE_AUTO ? learner->schedule : TW_SCHEDULE_CUBIC;
        stepping->schedule = given ? TW_SCHEDULE_CONSTANT : own;
    }
    if (stepping->average == TW_AUTO && (given || !learner->cost)) {
        stepping->average = TW_OFF;
    }
}

/* A quarter of the greatest stable rate. Adam divides by the slope, so its steps start out no shorter. */
double tw_training_rate(const tw_training *training, double curvature, double slope) {
    return (training->method == TW_METHOD_ADAM ? slope : 1 - training->stepping.momentum) / (2 * curvature);
}

void tw_training_describe(const tw_training *training, char *text, size_t size) {
    const tw_stepping *stepping = &training->stepping;
    const char *sgd = stepping->momentum > 0 ? "SGD with momentum" : "SGD";
    snprintf(text, size, "%s in batches of %" PRId64 ", with %s rate of %.3g on the %s schedule%s",
             training->method == TW_METHOD_ADAM ? "Adam" : sgd, stepping->batch_size,
             stepping->learning_rate > 0 ? "a learning" : "its own", training->rate,
             tw_schedule_name(stepping->schedule), training->averaged ? ", averaged" : "");
}
