#include "network/pace.h"

#include "base/watch.h"

#include <math.h>

static const double FIRST_ALONE = 0.002; /* long enough for a step that finds its memory warm */
static const double STAKE = 0.005;       /* that a try at sharing may lose, as in waking the threads */
static const double MOST_WINNINGS = 0.1;
static const double PENALTY = 10; /* times a loss is then spent alone, so that tries cost a tenth at most */

static bool is_alone(const tw_pace *pace) {
    return pace->row_alone == 0 || pace->alone > 0;
}

int tw_pace_begin(tw_pace *pace, int threads) {
    pace->began = tw_seconds();
    return is_alone(pace) ? 1 : threads;
}

void tw_pace_end(tw_pace *pace, int64_t rows) {
    const double seconds = tw_seconds() - pace->began;
    if (pace->row_alone == 0) {
        *pace = (tw_pace){.row_alone = INFINITY, .alone = FIRST_ALONE};
    }
    if (is_alone(pace)) {
        pace->row_alone = fmin(pace->row_alone, seconds / (double)rows);
        pace->alone -= seconds;
        return;
    }
    pace->winnings = fmin(pace->winnings + pace->row_alone * (double)rows - seconds, MOST_WINNINGS);
    if (pace->winnings < -STAKE) {
        pace->alone = -PENALTY * pace->winnings;
        pace->winnings = 0;
    }
}
