#include "run.h"

#include <unistd.h>

/* Python only notes a signal, and acts on it when its main thread next runs. So while that thread is in the
 * library, our handler stands in front of Python's. */
static struct sigaction pythons_action;
static volatile sig_atomic_t interrupted;

static void cancel_run(int signal_number, siginfo_t *about, void *context) {
    interrupted = 1;
    if (pythons_action.sa_flags & SA_SIGINFO) {
        pythons_action.sa_sigaction(signal_number, about,
                                    context); /* as that of polars is, before Python's */
    } else {
        pythons_action.sa_handler(signal_number);
    }
}

static bool catch_interrupt(void) {
    struct sigaction action;
    sigaction(SIGINT, NULL, &action);
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN || action.sa_sigaction == cancel_run) {
        return false;
    }
    pythons_action = action;
    action.sa_sigaction = cancel_run;
    action.sa_flags |= SA_SIGINFO;
    sigaction(SIGINT, &action, NULL);
    return true;
}

library_run begin_run(void) {
    const bool main_thread = gettid() == getpid();
    return (library_run){.cancel = main_thread ? &interrupted : NULL,
                         .catches_interrupt = main_thread && catch_interrupt(),
                         .python = PyEval_SaveThread()};
}

bool enter_python(library_run *run) {
    PyEval_RestoreThread(run->python);
    return !PyErr_Occurred();
}

void leave_python(library_run *run) {
    run->python = PyEval_SaveThread();
}

bool end_run(library_run *run, tw_code code, const tw_error *error) {
    if (run->catches_interrupt) {
        sigaction(SIGINT, &pythons_action, NULL);
        interrupted = 0;
    }
    if (!enter_python(run) || PyErr_CheckSignals() < 0) {
        return false;
    }
    if (code != TW_OK) {
        raise_error(error);
    }
    return code == TW_OK;
}
