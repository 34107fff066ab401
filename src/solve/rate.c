/* Along a direction of curvature c, a step of rate a multiplies the error by 1 - a c. So the steps are stable
 * while a c < 2 for the greatest c, or 2 (1 + momentum), and they crawl where a c is small. */
#include "solve/rate.h"

#include "base/random.h"
#include "linalg/vectors.h"

#include <math.h>
#include <stdio.h>

static const double CRAWL = 0.01; /* the share of the error that a step removes */

enum {
    POWER_ITERATIONS = 8
};

/* Replaces a vector v by H v / |v|, and returns the norm of that; 0 where it is not known. */
static double stretch(tw_gate *gate, const double *x, double *vector, double *product) {
    const double length = tw_norm(gate->size, vector);
    if (!isnormal(length)) {
        return 0;
    }
    tw_scale(gate->size, 1 / length, vector);
    if (!tw_gate_hessian_product(gate, (tw_lagrangian){.x = x, .weight = 1}, vector, product)) {
        return 0;
    }
    tw_copy(gate->size, product, vector);
    return tw_norm(gate->size, vector);
}

static double greatest_curvature(tw_gate *gate, const double *x, double *vector, double *product) {
    for (int64_t i = 0; i < gate->size; i++) {
        vector[i] = tw_random_signed(0, (uint64_t)i);
    }
    double greatest = 0;
    for (int count = 0; count < POWER_ITERATIONS; count++) {
        greatest = fmax(greatest, stretch(gate, x, vector, product));
    }
    return greatest;
}

static const char *symptom(const tw_run *run) {
    if (!isfinite(run->spare.value)) {
        return "the steps reach points where the objective overflows or is undefined";
    }
    const double first = run->course.first_value;
    const bool far_up = run->point.value - first > first - run->course.least_value;
    return far_up ? "the steps diverge" : "the steps oscillate";
}

static void advise_lower(tw_run *run, double rate, double greatest) {
    snprintf(run->advice, sizeof run->advice,
             "The learning rate %g is too high: %s. Try %.2g, or leave it out for a line search", rate,
             symptom(run), fmin(1 / greatest, rate / 2));
}

static void advise_on_crawl(tw_run *run, double rate, double along, double greatest) {
    if (rate * greatest > 0.25) {
        snprintf(run->advice, sizeof run->advice,
                 "The steps crawl along a narrow valley, whose curvature runs from %.2g to %.2g, so no fixed "
                 "learning rate does much better than %g. Rescale the problem, or try --method lbfgs",
                 along, greatest, rate);
    } else {
        snprintf(
            run->advice, sizeof run->advice,
            "The learning rate %g is too low: the steps crawl. Try %.2g, or leave it out for a line search",
            rate, 1 / greatest);
    }
}

void tw_advise_on_rate(tw_run *run, tw_fixed_steps steps) {
    const tw_proposal proposal = run->proposal;
    if (proposal != TW_PROPOSAL_UNSTABLE && proposal != TW_PROPOSAL_UNFINISHED &&
        proposal != TW_PROPOSAL_STUCK) {
        return;
    }
    tw_gate *gate = run->gate;
    double *vector = tw_take(gate->workspace, gate->size);
    double *product = tw_take(gate->workspace, gate->size);
    if (gate->workspace->failed) {
        return;
    }
    const tw_point *lowest = run->course.best.value < run->point.value ? &run->course.best : &run->point;
    tw_copy(gate->size, lowest->gradient, vector);
    const double along = stretch(gate, lowest->x, vector, product);
    const double most_stable = (2 - 10 * CRAWL) * (1 + steps.momentum) / steps.rate; /* curvature */
    const bool crawls = along > 0 && steps.rate * along < CRAWL * (1 - steps.momentum);
    if (proposal != TW_PROPOSAL_UNSTABLE && run->course.descending && !crawls && along <= most_stable) {
        return;
    }
    const double here = greatest_curvature(gate, lowest->x, vector, product);
    const double greatest = fmax(here, greatest_curvature(gate, steps.start, vector, product));
    if (proposal == TW_PROPOSAL_UNSTABLE || (proposal == TW_PROPOSAL_UNFINISHED && here > most_stable)) {
        advise_lower(run, steps.rate, greatest);
    } else if (crawls) {
        advise_on_crawl(run, steps.rate, along, fmax(along, greatest));
    }
}
