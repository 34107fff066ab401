#include "solve/descent.h"

#include "linalg/vectors.h"
#include "solve/rate.h"

#include <math.h>

static const double USUAL_MOMENTUM = 0.9;

/* Directions stay conjugate only if the searches are nearly exact. */
static const double CONJUGATE_FLATTENING = 0.01;

/* Inner products of the last step s, the change y in the gradient over it, and the gradients at its ends. */
typedef struct secant {
    double ss, sy, yy, gy, gg_before;
} secant;

typedef struct descent {
    tw_run *run;
    double momentum;
    bool conjugate;
    bool tunes;                /* the momentum, which is then only its limit */
    double flattest, stiffest; /* curvatures that the steps have met */
    double *direction;
    tw_line line;
    secant last; /* zeros at the start and after a restart */
} descent;

static secant measure_secant(const tw_run *run) {
    secant sums = {0};
    for (int64_t i = 0; i < run->gate->size; i++) {
        const double s = run->point.x[i] - run->spare.x[i];
        const double y = run->point.gradient[i] - run->spare.gradient[i];
        sums.ss += s * s;
        sums.sy += s * y;
        sums.yy += y * y;
        sums.gy += run->point.gradient[i] * y;
        sums.gg_before += run->spare.gradient[i] * run->spare.gradient[i];
    }
    return sums;
}

static void note_curvature(descent *d) {
    if (d->last.sy > 0) {
        d->flattest = fmin(d->flattest, d->last.sy / d->last.ss);
        d->stiffest = fmax(d->stiffest, d->last.yy / d->last.sy);
    }
}

/* Errors die no faster than the root of the momentum, so a round bowl needs little. For curvatures from m to
 * L, Nesterov's (2004) is (1 - sqrt(m / L)) / (1 + sqrt(m / L)), at the rate 1 / L. */
static double suited_momentum(const descent *d) {
    if (!d->tunes || d->stiffest == 0) {
        return d->momentum;
    }
    const double root = sqrt(d->flattest / d->stiffest);
    return fmin((1 - root) / (1 + root), d->momentum);
}

static double beta(const descent *d) {
    if (d->last.ss == 0) {
        return 0;
    }
    return d->conjugate ? fmax(0, d->last.gy / d->last.gg_before) : suited_momentum(d);
}

static void turn(descent *d, double beta) {
    const double *gradient = d->run->point.gradient;
    for (int64_t i = 0; i < d->run->gate->size; i++) {
        d->direction[i] = (beta > 0 ? beta * d->direction[i] : 0) - gradient[i];
    }
    d->line.slope = tw_dot(d->run->gate->size, gradient, d->direction);
}

/* The first step for a search to try, from the curvature along the last one. */
static double guess_step(const descent *d) {
    const secant last = d->last;
    if (last.ss == 0) {
        return tw_run_first_step(d->run, d->direction);
    }
    if (!(last.sy > 0)) {
        return 4 * d->line.step;
    }
    if (d->conjugate) {
        return -d->line.slope / tw_dot(d->run->gate->size, d->direction, d->direction) * (last.ss / last.sy);
    }
    if (suited_momentum(d) < d->momentum) {
        return 1 / d->stiffest;
    }
    if (d->momentum > 0) {
        return fmin(2 * d->line.step, sqrt(last.ss / last.yy)); /* it needs a steady rate */
    }
    /* Barzilai and Borwein's (1988) long and short steps, in turn, break the zigzag of steepest descent. */
    return d->run->iterations % 2 == 0 ? last.ss / last.sy : last.sy / last.yy;
}

static void aim(descent *d, tw_line_search kind) {
    const double rate = d->run->stepping.learning_rate;
    turn(d, beta(d));
    if (kind != TW_LINE_SEARCH_NONE && !(d->line.slope < 0)) {
        turn(d, 0);
    }
    /* Fixed steps without a learning rate keep the length that an exact search finds for the first. */
    const bool measuring = kind == TW_LINE_SEARCH_NONE && rate == 0 && d->last.ss == 0;
    d->line.kind = measuring ? TW_LINE_SEARCH_EXACT : kind;
    if (rate > 0) {
        d->line.step = rate;
    } else if (d->line.kind != TW_LINE_SEARCH_NONE) {
        d->line.step = guess_step(d);
    }
}

static void descend(descent *d, tw_line_search kind) {
    tw_run *run = d->run;
    for (;;) {
        aim(d, kind);
        if (tw_run_search(run, &d->line)) {
            d->last = measure_secant(run);
            note_curvature(d);
            if (!tw_run_goes_on(run, tw_run_measure(run, d->line.step))) {
                return;
            }
        } else if (d->last.ss > 0 && run->proposal == TW_PROPOSAL_STUCK) {
            d->last = (secant){0};
        } else {
            return;
        }
    }
}

static tw_proposal run_descent(descent d, tw_line_search own) {
    tw_run *run = d.run;
    const tw_line_search kind = tw_run_line_search(run, own);
    d.line.direction = d.direction = tw_take(run->gate->workspace, run->gate->size);
    double *start = tw_take(run->gate->workspace, run->gate->size);
    if (run->gate->workspace->failed) {
        return TW_PROPOSAL_STOPPED;
    }
    tw_copy(run->gate->size, run->point.x, start);
    descend(&d, kind);
    if (d.line.kind == TW_LINE_SEARCH_NONE) {
        tw_advise_on_rate(run, (tw_fixed_steps){d.line.step, d.momentum, start});
    }
    return run->proposal;
}

tw_proposal tw_descent_run(tw_run *run) {
    return run_descent((descent){.run = run}, TW_LINE_SEARCH_BACKTRACKING);
}

tw_proposal tw_momentum_run(tw_run *run) {
    const double momentum = run->stepping.momentum > 0 ? run->stepping.momentum : USUAL_MOMENTUM;
    run->course.patience += (int64_t)fmin(10 / (1 - momentum), 1e9); /* a swing takes this long to die */
    const bool tunes =
        run->stepping.momentum == 0 && tw_run_line_search(run, TW_LINE_SEARCH_AUTO) == TW_LINE_SEARCH_AUTO;
    return run_descent((descent){.run = run, .momentum = momentum, .tunes = tunes, .flattest = INFINITY},
                       TW_LINE_SEARCH_WOLFE);
}

tw_proposal tw_conjugate_run(tw_run *run) {
    return run_descent((descent){.run = run, .conjugate = true, .line.flattening = CONJUGATE_FLATTENING},
                       TW_LINE_SEARCH_WOLFE);
}
