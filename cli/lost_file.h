/* Failures of files that the kernel reports by a signal. */
#ifndef CLI_LOST_FILE_H
#define CLI_LOST_FILE_H

/* From now on a mapped file that shrinks ends the program with one message, and a limit on the size of files
 * fails the write as a full disk would. */
void report_lost_files(void);

#endif
