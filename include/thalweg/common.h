/* Errors, statuses and progress reports, shared by every part of the library. */
#ifndef THALWEG_COMMON_H
#define THALWEG_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define TW_API extern "C" __attribute__((visibility("default")))
#else
#define TW_API __attribute__((visibility("default")))
#endif

#define TW_VERSION "0.1.0"
#define TW_MESSAGE_SIZE 1024

/* Whether a call could do its work. "There is no minimum" is an answer, so it is a tw_status. */
typedef enum tw_code {
    TW_OK = 0,
    TW_ERROR_INPUT,  /* bad data or options */
    TW_ERROR_FILE,   /* a file could not be opened or read */
    TW_ERROR_MEMORY, /* the job does not fit in memory */
} tw_code;

/* Filled in by a call that fails. Any call accepts NULL in its place. */
typedef struct tw_error {
    tw_code code;
    char message[TW_MESSAGE_SIZE]; /* the cause, the place and what to do */
} tw_error;

/* How a run ended. */
typedef enum tw_status {
    TW_CONVERGED = 0, /* the optimality conditions were checked and hold */
    TW_NO_MINIMUM,    /* the objective falls without end, or its infimum is not attained */
    TW_INFEASIBLE,    /* the search ended where the constraints' violation cannot be reduced */
    TW_LIMIT,         /* the limit on iterations or time was reached */
    TW_STALLED,       /* no progress is possible, and the conditions do not hold */
    TW_INTERRUPTED,   /* the cancel flag was raised, or a callback asked to stop */
    TW_TRAINED,       /* a stochastic method or a network ran as asked; no optimum is claimed */
} tw_status;

/* Whether the run ended as it was meant to, so that its point is fit for use. */
static inline bool tw_status_is_success(tw_status status) {
    return status == TW_CONVERGED || status == TW_TRAINED;
}

typedef enum tw_switch {
    TW_AUTO = 0,
    TW_ON,
    TW_OFF,
} tw_switch;

/* Told how far a long job is: `fraction` of `stage`, from 0 to 1. It is called on the thread that
 * called the library, possibly very often. */
typedef void (*tw_progress)(void *user, const char *stage, double fraction);

/* The status as the command line spells it: "converged", "no-minimum", ... */
TW_API const char *tw_status_name(tw_status status);

/* The version of the library that is linked. */
TW_API const char *tw_version(void);

#endif
