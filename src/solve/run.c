#include "solve/run.h"

bool tw_run_record(tw_run *run, double step, double gradient_norm, double violation) {
    tw_gate *gate = run->gate;
    run->iterations++;
    if (run->stepping.observe) {
        const double objective = gate->problem->maximize ? -run->point.value : run->point.value;
        const tw_iterate iterate = {run->iterations, gate->size, run->point.x, objective,
                                    gradient_norm,   step,       violation};
        if (run->stepping.observe(run->user, &iterate) == TW_STOP) {
            gate->halted = gate->watch->stopped = true;
        }
    }
    return !gate->watch->stopped;
}
