#include "lost_file.h"

#include "exit.h"
#include "whole_file.h"

#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The file that is mapped at this address, in `line`; or NULL. */
static const char *file_at(uintptr_t address, char *line, int size) {
    FILE *maps = fopen("/proc/self/maps", "re");
    while (maps != NULL && fgets(line, size, maps) != NULL) {
        char *rest = NULL;
        uintptr_t begin = strtoull(line, &rest, 16);
        if (begin <= address && address < strtoull(rest + 1, NULL, 16)) {
            line[strcspn(line, "\n")] = '\0';
            return strchr(line, '/');
        }
    }
    return NULL;
}

/* The signal comes from reading a table's cells, so this thread is in no call that the handler makes. Other
 * threads may meet it too. */
static void handle(int signal_number, siginfo_t *cause, void *context) {
    (void)signal_number;
    (void)context;
    static atomic_flag taken = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&taken)) {
        pause();
    }
    static char line[PATH_MAX + 128];
    const char *name = file_at((uintptr_t)cause->si_addr, line, sizeof line);
    abandon_whole_file();
    complain("%s shrank while it was being read, or its disk failed or is full; run again when nothing "
             "writes to it",
             name != NULL ? name : "a file");
    _exit(EXIT_BAD_INPUT);
}

void report_lost_files(void) {
    struct sigaction action = {.sa_sigaction = handle, .sa_flags = SA_SIGINFO};
    sigaction(SIGBUS, &action, NULL);
    signal(SIGXFSZ, SIG_IGN);
}
