#include "ranks.h"

#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>

static const tw_communicator *ranks;
static bool speaks = true;

/* The later ranks' complaints are held back, since the first rank nearly always has the same. */
void ranks_start(const tw_communicator *communicator) {
    static char held[1 << 16];
    ranks = communicator;
    speaks = is_first_rank();
    if (!speaks) {
        setvbuf(stderr, held, _IOFBF, sizeof held);
        (void)!freopen("/dev/null", "w", stdout);
    }
}

/* mpirun ends the job at the first failing exit, so that must be the one that follows the output. */
int ranks_finish(int exit_code) {
    if (!speaks) {
        __fpurge(stderr);
    }
    fflush(stderr);
    return is_first_rank() ? exit_code : EXIT_SUCCESS;
}

const tw_communicator *ranks_communicator(void) {
    return ranks;
}

bool is_first_rank(void) {
    return ranks == NULL || ranks->rank == 0;
}

bool all_ranks_ready(bool ready) {
    if (ranks == NULL) {
        return ready;
    }
    const double own = ranks->size - ranks->rank;
    double earliest = ready ? 0 : own;
    ranks->reduce(ranks->context, &earliest, 1, TW_GREATEST_OF_DOUBLES, 0);
    ranks->broadcast(ranks->context, &earliest, sizeof earliest, 0);
    speaks |= earliest == own;
    return earliest == 0;
}
