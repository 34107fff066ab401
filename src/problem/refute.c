/* No one step suits every function, so we go down a ladder of them. Each rung has a one-sided difference,
 * extrapolated by Richardson's rule, whose error is judged by the rungs above and below. High rungs can
 * mislead by stepping over a feature, and low ones by drowning in noise, so rungs can overrule each other. */
#include "problem/refute.h"

#include <float.h>
#include <math.h>

enum {
    ORDER = 3 /* of the truncation error */
};
static const double RATIO = 5.3;        /* between rungs; not a round number, whose roundings would repeat */
static const double FIRST_STEP = 0.1;   /* unless nothing changes over it */
static const double VISIBLE = 1e-4;     /* a relative change that leaves many digits to compare */
static const double CONVINCING = 30;    /* the gap to the claim, in errors of the estimate */
static const double OVERWHELMING = 1e4; /* the same, beyond any coincidence in noise */

/* What one output has shown so far. */
typedef struct evidence {
    double tableau[ORDER]; /* of the latest rung: the plain difference, and its extrapolations */
    double above;          /* the estimate of the rung before that */
    double nearest;        /* the least distance from the claim within which a rung has put the truth */
    double strength;       /* of the standing refutation, as CONVINCING is measured; 0 if there is none */
    double refuting;       /* its estimate */
} evidence;

typedef struct rung {
    double estimate, error;
    bool settled; /* it is not on its way to an infinite slope */
} rung;

static void weigh(evidence *seen, rung found, double claimed, double tolerance) {
    const double gap = fabs(found.estimate - claimed);
    if (gap + found.error < fabs(seen->refuting - claimed) / 4) {
        seen->strength = 0;
        seen->refuting = NAN;
    }
    const double strength = gap / (found.error + DBL_MIN);
    const bool unopposed = seen->nearest > gap / 4 || (strength > OVERWHELMING && found.estimate != 0);
    if (found.settled && unopposed && strength > fmax(CONVINCING, seen->strength) &&
        gap > tolerance * fabs(claimed)) {
        seen->strength = strength;
        seen->refuting = found.estimate;
    }
    seen->nearest = fmin(seen->nearest, gap + found.error);
}

/* Takes in the next difference, which completes the rung before it. NaN, from a point where the function is
 * undefined, makes every comparison false until it has left the tableau. */
static rung descend(evidence *seen, double difference, double rounding) {
    const double estimate = seen->tableau[ORDER - 1], above = seen->above;
    double below = difference, power = 1;
    for (int order = 0; order < ORDER - 1; order++) {
        power *= RATIO;
        const double coarser = seen->tableau[order];
        seen->tableau[order] = below;
        below += (below - coarser) / (power - 1);
    }
    seen->tableau[ORDER - 1] = below;
    seen->above = estimate;
    const double error = fabs(estimate - above) + fabs(estimate - below) + rounding;
    return (rung){estimate, error, 10 * error < fabs(estimate) || fabs(estimate) <= fabs(above)};
}

static bool evaluate(tw_gate *gate, const tw_slope_claim *claim, double step, double *x, double *values) {
    for (int64_t j = 0; j < gate->size; j++) {
        x[j] = claim->x[j] + step * claim->direction[j];
    }
    tw_gate_project(gate, x);
    return claim->mapping.evaluate(gate, claim->mapping.context, x, values);
}

static bool has_changed(const tw_slope_claim *claim, const double *values) {
    for (int64_t i = 0; i < claim->mapping.count; i++) {
        if (fabs(values[i] - claim->values[i]) > VISIBLE * fabs(claim->values[i])) {
            return true;
        }
    }
    return false;
}

/* An unknown that is near 0 may yet be measured in billions. */
static double highest_step(tw_gate *gate, const tw_slope_claim *claim, double *x, double *values) {
    double step = fmin(FIRST_STEP, claim->longest);
    while (step < claim->longest && evaluate(gate, claim, step, x, values) && !has_changed(claim, values)) {
        step = fmin(1000 * step, claim->longest);
    }
    return step;
}

/* `x` and `values` are room for a trial point and its outputs. */
static void go_down(tw_gate *gate, const tw_slope_claim *claim, evidence *seen, double *x, double *values) {
    for (int64_t i = 0; i < claim->mapping.count; i++) {
        seen[i] = (evidence){.tableau = {NAN, NAN, NAN}, .above = NAN, .nearest = INFINITY, .refuting = NAN};
    }
    double step = highest_step(gate, claim, x, values);
    while (step > claim->shortest) {
        const bool defined = evaluate(gate, claim, step, x, values);
        for (int64_t i = 0; i < claim->mapping.count; i++) {
            const double difference = defined ? (values[i] - claim->values[i]) / step : NAN;
            const double rounding = DBL_EPSILON * claim->magnitudes[i] / step;
            weigh(&seen[i], descend(&seen[i], difference, rounding), claim->slopes[i], claim->tolerance);
        }
        step /= RATIO;
    }
}

void tw_refute_slopes(tw_gate *gate, const tw_slope_claim *claim, double *estimates) {
    const int64_t mark = gate->workspace->taken;
    double *x = tw_take(gate->workspace, gate->size);
    double *values = tw_take(gate->workspace, claim->mapping.count);
    evidence *seen = tw_take_items(gate->workspace, claim->mapping.count, sizeof *seen);
    const bool has_room = x && values && seen;
    if (has_room) {
        go_down(gate, claim, seen, x, values);
    }
    for (int64_t i = 0; i < claim->mapping.count; i++) {
        estimates[i] = has_room ? seen[i].refuting : NAN;
    }
    gate->workspace->taken = mark;
}
