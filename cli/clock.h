/* The program's stopwatch. */
#ifndef CLI_CLOCK_H
#define CLI_CLOCK_H

void clock_start(void);

/* Seconds since clock_start. Safe in a signal handler. */
double clock_seconds(void);

#endif
