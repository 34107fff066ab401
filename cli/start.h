/* What thalweg and thalweg-mpi do before they read their words. */
#ifndef CLI_START_H
#define CLI_START_H

void start_program(void);

#endif
