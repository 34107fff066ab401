#include "base/watch.h"

#include <math.h>
#include <time.h>

double tw_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

double tw_watch_seconds_left(const tw_watch *watch) {
    return watch->deadline > 0 ? fmax(watch->deadline - tw_seconds(), 1e-9) : 0;
}

bool tw_watch_poll(tw_watch *watch, int thread, double fraction) {
    if (thread == 0 && watch->progress) {
        watch->progress(watch->user, watch->stage, fraction);
    }
    if (tw_watch_cancelled(watch) || tw_watch_is_late(watch)) {
        watch->stopped = true;
    }
    return watch->stopped;
}
