/* The ranks of thalweg-mpi, which all run the same command. The first speaks and writes files for them all.
 * Plain thalweg starts none, and is the first. */
#ifndef CLI_RANKS_H
#define CLI_RANKS_H

#include <thalweg/communicator.h>

/* The communicator must last until ranks_finish, which gives this rank's exit code. */
void ranks_start(const tw_communicator *communicator);
int ranks_finish(int exit_code);

/* NULL if none were started. */
const tw_communicator *ranks_communicator(void);

bool is_first_rank(void);

/* Whether every rank can go on. If not, the first that cannot is the one whose complaints are heard. */
bool all_ranks_ready(bool ready);

#endif
