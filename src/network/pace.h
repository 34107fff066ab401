/* Whether threads pay. They meet twice in every step, so on a busy machine, where one of them may wait
 * milliseconds for a core, two can be ten times slower than one. This times the steps, and goes on alone for
 * a while whenever sharing has lost more than it has won. The threads change no result, so neither does this.
 */
#ifndef TW_NETWORK_PACE_H
#define TW_NETWORK_PACE_H

#include <stdbool.h>
#include <stdint.h>

/* Start with all zeros. Times are in seconds. */
typedef struct tw_pace {
    double row_alone; /* the least that a row has taken on one thread */
    double alone;     /* still to be spent on one thread */
    double winnings;  /* of sharing, lately */
    double began;
} tw_pace;

/* Begins a step, and gives the threads to use in it. */
int tw_pace_begin(tw_pace *pace, int threads);
void tw_pace_end(tw_pace *pace, int64_t rows);

#endif
