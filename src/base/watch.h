/* The clock, the cancel flag and the progress callback of one run. */
#ifndef TW_BASE_WATCH_H
#define TW_BASE_WATCH_H

#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <thalweg/common.h>

/* Unwinds a stopped run the way an error would. It never leaves the library. */
#define TW_STOPPED ((tw_code)0x7f)

/* A value of the cancel flag that stands for the limit on time, where a team of ranks keeps the clock. */
#define TW_OUT_OF_TIME SIG_ATOMIC_MIN

typedef struct tw_watch {
    const volatile sig_atomic_t *cancel;
    double deadline; /* on tw_seconds; 0 is none */
    tw_progress progress;
    void *user;
    char stage[64];
    atomic_bool stopped; /* once set, it stays set */
} tw_watch;

/* Seconds on a clock that never goes back. */
double tw_seconds(void);

/* Of a run that `began` with a limit of `max_seconds`, where 0 is none. */
static inline double tw_deadline(double began, double max_seconds) {
    return max_seconds > 0 ? began + max_seconds : 0;
}

/* The max_seconds of a run within this one: 0 if there is no limit, and above 0 even if no time is left. */
double tw_watch_seconds_left(const tw_watch *watch);

/* Whether the run must stop. Any thread may ask; thread 0 also reports how far the stage is. */
bool tw_watch_poll(tw_watch *watch, int thread, double fraction);

/* The same for work that has no progress to report, and perhaps no watch. */
static inline bool tw_watch_says_stop(tw_watch *watch) {
    return watch && tw_watch_poll(watch, -1, 0);
}

static inline bool tw_watch_cancelled(const tw_watch *watch) {
    return watch->cancel && *watch->cancel && *watch->cancel != TW_OUT_OF_TIME;
}

/* How a stopped run ends. `halted` says that a callback stopped it. */
static inline tw_status tw_watch_status(const tw_watch *watch, bool halted) {
    return halted || tw_watch_cancelled(watch) ? TW_INTERRUPTED : TW_LIMIT;
}

static inline bool tw_watch_is_late(const tw_watch *watch) {
    return (watch->cancel && *watch->cancel == TW_OUT_OF_TIME) ||
           (watch->deadline > 0 && tw_seconds() > watch->deadline);
}

#endif
