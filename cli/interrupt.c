#include "interrupt.h"

#include "clock.h"
#include "exit.h"
#include "progress.h"

#include <stdatomic.h>
#include <unistd.h>

/* `timeout` signals both the process and its group, and that must count as one Ctrl-C. */
static const double ECHO_SECONDS = 0.1;

static volatile sig_atomic_t cancel;
static _Atomic double first_seconds; /* 0 until the first Ctrl-C; any thread may take the signal */

static void exit_now(int signal_number) {
    (void)signal_number;
    static const char message[] = "thalweg: interrupted\n";
    progress_erase();
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(EXIT_INTERRUPTED);
}

static void raise_flag(int signal_number) {
    double now = clock_seconds();
    double first = 0;
    cancel = 1;
    if (!atomic_compare_exchange_strong(&first_seconds, &first, now) && now - first > ECHO_SECONDS) {
        exit_now(signal_number);
    }
}

static void handle_with(void (*handler)(int)) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
}

void interrupt_by_exiting(void) {
    handle_with(exit_now);
}

const volatile sig_atomic_t *interrupt_by_flag(void) {
    handle_with(raise_flag);
    return &cancel;
}
