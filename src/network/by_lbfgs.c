/* Training by L-BFGS, on all the rows at once. An iteration counts as an epoch. The method keeps its point in
 * float64, and the network sees that rounded. */
#include "network/coach.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/sentence.h"
#include "solve/lbfgs.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static void set_parameters(const tw_network *network, const double *x) {
    float *parameters = tw_network_parameters(network);
    for (int64_t k = 0; k < network->size; k++) {
        parameters[k] = (float)x[k];
    }
}

static tw_reply evaluate(void *context, const double *x, double *value, double *gradient) {
    tw_coach *coach = context;
    const tw_network *network = coach->pass->feed->network;
    tw_journal_memo memo = tw_design_memo(coach->pass->feed->design);
    memo.key = tw_hash_numbers(memo.key, x, memo.journal ? network->size : 0);
    tw_journal_hold_numbers(&memo, value, 1);
    tw_journal_hold_numbers(&memo, gradient, network->size);
    set_parameters(network, x);
    if (!tw_journal_recall(&memo) && (!tw_coach_cost(coach, coach->training, value, gradient) ||
                                      tw_journal_record(&memo, NULL) != TW_OK)) {
        return TW_STOP;
    }
    coach->result->passes++;
    return TW_GO_ON;
}

/* Takes a step, or failing that forgets the history and tries once more. False if there is no lower point. */
static bool descend(tw_lbfgs *solver, tw_run *run, tw_line *line) {
    for (bool informed = true; informed && !run->gate->watch->stopped;) {
        informed = tw_lbfgs_aim(solver, line);
        line->step = tw_run_newton_step(run, line, informed);
        if (line->slope < 0 && tw_run_search(run, line)) {
            return true;
        }
        tw_lbfgs_forget(solver);
    }
    return false;
}

static void iterate(tw_coach *coach, tw_lbfgs *solver, tw_run *run) {
    const tw_fit_options *options = coach->options;
    const tw_network *network = coach->pass->feed->network;
    tw_fit_result *result = coach->result;
    tw_line line = {.kind = tw_run_line_search(run, TW_LINE_SEARCH_WOLFE)};
    tw_lbfgs_start(solver, run);
    for (bool goes_on = true; goes_on && result->iterations < options->stepping.epochs;) {
        if (options->max_iterations > 0 && result->iterations == options->max_iterations) {
            result->status = TW_LIMIT;
            TW_SAY(result, "the limit of %" PRId64 " iterations was reached; raise --max-iter",
                   result->iterations);
            return;
        }
        if (!descend(solver, run, &line)) {
            TW_SAY(result, "after %" PRId64 " epochs L-BFGS finds no lower point in float32",
                   result->iterations);
            return;
        }
        const tw_move move = tw_lbfgs_learn(solver, line.step);
        const tw_point *point = &run->point;
        result->iterations++;
        set_parameters(network, point->x);
        const double loss = fmax(point->value - tw_coach_penalty(coach, NULL), 0);
        goes_on = tw_coach_end_epoch(coach, &(tw_epoch_end){tw_network_parameters(network), loss,
                                                            point->value, move.gradient_norm, line.step});
    }
    TW_SAY(result, "%" PRId64 " epoch%s run", result->iterations,
           result->iterations == 1 ? " was" : "s were");
}

static void run_from_start(tw_coach *coach, tw_gate *gate) {
    const tw_network *network = coach->pass->feed->network;
    const tw_stepping *stepping = &coach->options->stepping;
    tw_workspace *workspace = gate->workspace;
    tw_run run = {.gate = gate,
                  .stepping = *stepping,
                  .most_iterations = INT64_MAX,
                  .point = {.x = tw_take(workspace, gate->size), .gradient = tw_take(workspace, gate->size)}};
    tw_lbfgs *solver =
        tw_lbfgs_create(workspace, (tw_lbfgs_shape){gate->size, stepping->memory, true, gate->kernels});
    if (workspace->failed) {
        return;
    }
    for (int64_t k = 0; k < gate->size; k++) {
        run.point.x[k] = tw_network_parameters(network)[k];
    }
    if (tw_gate_gradient(gate, &run.point) && tw_run_begin(&run, false)) {
        iterate(coach, solver, &run);
    } else {
        TW_SAY(coach->result, "the loss has no slope at the start");
    }
    set_parameters(network, run.point.x);
}

tw_code tw_coach_by_lbfgs(tw_coach *coach) {
    const tw_pass *pass = coach->pass;
    const tw_problem problem = {.size = pass->feed->network->size, .user = coach, .gradient = evaluate};
    tw_gate gate = {.problem = &problem,
                    .watch = coach->watch,
                    .workspace = pass->workspace,
                    .threads = pass->threads,
                    .kernels = coach->options->kernels};
    coach->result->status = TW_TRAINED;
    snprintf(coach->result->solver, sizeof coach->result->solver, "L-BFGS");
    snprintf(coach->watch->stage, sizeof coach->watch->stage, "training");
    const tw_code code = tw_gate_open(&gate, coach->error);
    if (code == TW_OK) {
        run_from_start(coach, &gate);
    }
    tw_gate_close(&gate);
    coach->out_of_memory |= pass->workspace->failed;
    return code;
}
