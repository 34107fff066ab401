#include "interrupt.h"

#include "clock.h"
#include "exit.h"
#include "progress.h"
#include "ranks.h"
#include "whole_file.h"

#include <stdatomic.h>
#include <unistd.h>

/* `timeout` signals both the process and its group, and that must count as one Ctrl-C. */
static const double ECHO_SECONDS = 0.1;

static volatile sig_atomic_t cancel;
static atomic_bool solving;          /* any thread may take the signal */
static _Atomic double first_seconds; /* 0 until the first Ctrl-C */

static void exit_now(void) {
    static const char message[] = "thalweg: interrupted\n";
    progress_erase();
    abandon_whole_file();
    if (is_first_rank()) {
        (void)!write(STDERR_FILENO, message, sizeof message - 1);
    }
    _exit(EXIT_INTERRUPTED);
}

static void handle(int signal_number) {
    (void)signal_number;
    double now = clock_seconds();
    double first = 0;
    cancel = 1;
    bool again = !atomic_compare_exchange_strong(&first_seconds, &first, now) && now - first > ECHO_SECONDS;
    if (again || !solving) {
        exit_now();
    }
}

void interrupt_by_exiting(void) {
    struct sigaction action = {.sa_handler = handle, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
}

void interrupt_on_termination(void) {
    struct sigaction action = {.sa_handler = handle, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &action, NULL);
}

const volatile sig_atomic_t *interrupt_by_flag(void) {
    solving = true;
    return &cancel;
}
