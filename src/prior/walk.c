#include "prior/walk.h"

#include "base/error.h"
#include "base/growth.h"
#include "linalg/vectors.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MOST_STATIONS = 2000,
    MOST_REFINEMENTS = 20
};

static const double LAPLACE_STEP = 0.05, NORMAL_STEP = 0.2; /* in the strength's decimal logarithm */
static const double FIRST_EFFECTIVE_TERMS = 0.01;           /* under a normal prior, at most */

static const double CLEAR_RISE = 0.02;

/* Falls in the loss that are of no account, for a dispersion of 1: by a step, and by one coefficient. */
static const double SLIGHT_FALL = 0.05, SLIGHT_PULL = 1e-3;

void tw_walk_free(tw_walk *walk) {
    tw_walk_dismiss_scout(walk);
    tw_descent_close(&walk->descent);
    tw_workspace_free(&walk->memory);
    free(walk->stations);
}

/* The strength at which the coefficients begin to move, of those that could gain more than `least_gain`.
 * 0 if there are none. */
static double waking_strength(const tw_walk *walk, double least_gain) {
    const tw_descent *descent = &walk->descent;
    const double least_slope = sqrt(2 * least_gain) + tw_descent_noise(descent);
    double strength = 0;
    for (int64_t k = 0; k < descent->size; k++) {
        const int64_t j = tw_descent_term(descent, k);
        const double slope = fabs(descent->gradient[k]),
                     length = walk->spreads ? walk->spreads[j] : descent->lengths[k];
        if (j == 0 || !(slope > length * least_slope)) {
            continue;
        }
        const double scale = descent->rows->frame.scale[j];
        strength = descent->prior == TW_PRIOR_LAPLACE
                       ? fmax(strength, slope / scale)
                       : strength + (length / scale) * (length / scale) / FIRST_EFFECTIVE_TERMS;
    }
    return strength;
}

/* Whether the rows are fitted all but exactly, so that a wider prior has nothing to add. */
static bool is_saturated(const tw_walk *walk) {
    const tw_descent *descent = &walk->descent;
    const tw_design *design = descent->rows->design;
    if (!tw_descent_is_quadratic(descent)) {
        return descent->loss <= 1e-3 * fmin(descent->first_loss, walk->dispersion * (double)design->all_rows);
    }
    const int64_t terms = walk->stations[walk->count - 1].nonzeros + design->intercept;
    return descent->loss <= 1e-12 * descent->first_loss ||
           (descent->prior == TW_PRIOR_LAPLACE && terms >= design->all_rows);
}

/* Columns in very different units wake at very different strengths, so the walk skips a stretch in which
 * nothing happens. It ends, with a strength of 0, when nothing more will. */
static double next_strength(const tw_walk *walk) {
    const tw_descent *descent = &walk->descent;
    if (walk->past_the_best || is_saturated(walk) || walk->count == MOST_STATIONS) {
        return 0;
    }
    const double step = descent->prior == TW_PRIOR_LAPLACE ? LAPLACE_STEP : NORMAL_STEP;
    const double next = descent->strength * pow(10, -step);
    const double spread = 2 * descent->loss / (double)descent->rows->design->all_rows;
    const double unit = walk->dispersion > 0 ? fmin(walk->dispersion, spread) : spread;
    if (walk->count == 1 || walk->stations[walk->count - 2].loss - descent->loss > SLIGHT_FALL * unit) {
        return next;
    }
    return fmin(next, waking_strength(walk, SLIGHT_PULL * unit));
}

/* The log-likelihood for a value of the loss. With the penalty added to it, the prior's exponent comes too.
 */
static double log_density(const tw_descent *descent, double value, double dispersion) {
    const tw_design *design = descent->rows->design;
    const tw_response *response = &design->response;
    if (!tw_descent_is_quadratic(descent)) {
        return -value / dispersion;
    }
    const double log_variance = log(dispersion / response->weight_scale) - 2 * log(response->scale);
    return (response->sum_of_log_weights - (double)design->all_rows * (log(2 * M_PI) + log_variance)) / 2 -
           value / dispersion;
}

/* Laplace's approximation, which is exact for a linear model; an intercept has a prior density of 1. A
 * Laplace prior has no curvature at its kinks, so there it is Schwarz's, for the terms that are not zero. A
 * dispersion that is not known takes the value that maximises it. */
static tw_code weigh_evidence(tw_walk *walk, tw_station *station) {
    tw_descent *descent = &walk->descent;
    const tw_design *design = descent->rows->design;
    const double rows = (double)design->all_rows;
    const int64_t intercepts = design->intercept ? descent->rows->outputs : 0;
    if (descent->prior == TW_PRIOR_LAPLACE) {
        const double dispersion = walk->dispersion > 0 ? walk->dispersion : 2 * descent->loss / rows;
        station->score = log_density(descent, descent->loss + design->response.saturated, dispersion) -
                         (double)(station->nonzeros + intercepts) * log(rows) / 2;
        return TW_OK;
    }
    if (!descent->fresh) {
        TW_TRY(tw_descent_look(descent));
    }
    const double value = tw_descent_objective(descent);
    const double dispersion =
        walk->dispersion > 0 ? walk->dispersion : 2 * value / (rows - (double)intercepts);
    station->score = log_density(descent, value, dispersion) -
                     tw_normal_log_determinant(&descent->model) / 2 +
                     (double)intercepts * (log(2 * M_PI * dispersion) / 2 - log(design->response.scale));
    return TW_OK;
}

/* The signs are logarithms, of a loss or of a likelihood for each row, and the lower the better. */
static tw_code watch_for_noise(tw_walk *walk, const tw_station *station) {
    double sign = -station->score / (double)walk->descent.rows->design->all_rows;
    if (!walk->by_evidence) {
        TW_TRY(tw_walk_scout(walk, &sign));
        sign = log(sign);
    }
    walk->best_sign = fmin(walk->best_sign, sign);
    walk->past_the_best = sign > walk->best_sign + CLEAR_RISE;
    return TW_OK;
}

/* Fits a station, and puts it in its place among the others. */
static tw_code visit(tw_walk *walk, double strength) {
    tw_descent *descent = &walk->descent;
    tw_watch *watch = descent->rows->watch;
    snprintf(watch->stage, sizeof watch->stage, "trying the prior's scales, number %" PRId64,
             walk->count + 1);
    tw_descent_set_strength(descent, strength);
    TW_TRY(tw_descent_solve(descent, tw_walk_aim(walk), true));
    tw_station station = {strength, descent->loss, tw_descent_nonzeros(descent), NAN, NAN, NULL};
    if (walk->by_evidence) {
        TW_TRY(weigh_evidence(walk, &station));
    }
    TW_TRY(descent->iterative ? watch_for_noise(walk, &station) : TW_OK);
    if (descent->prior == TW_PRIOR_LAPLACE && (station.x = tw_take(&walk->memory, descent->size))) {
        tw_copy(descent->size, descent->x, station.x);
    }
    tw_station *stations = tw_grow(walk->stations, &walk->capacity, walk->count + 1, sizeof *stations);
    walk->stations = stations ? stations : walk->stations;
    if (!stations || walk->memory.failed) {
        return tw_out_of_memory(descent->rows->error);
    }
    int64_t place = walk->count++;
    for (; place > 0 && stations[place - 1].strength < strength; place--) {
        stations[place] = stations[place - 1];
    }
    stations[place] = station;
    return tw_watch_poll(watch, 0, 1) ? TW_STOPPED : TW_OK;
}

void tw_walk_choose(tw_walk *walk) {
    const double sign = walk->by_evidence ? 1 : -1;
    walk->chosen = 0;
    for (int64_t k = 1; k < walk->count; k++) {
        walk->chosen =
            sign * walk->stations[k].score > sign * walk->stations[walk->chosen].score ? k : walk->chosen;
    }
}

/* Under a normal prior the evidence is smooth, so parabolas through the best station and its neighbours close
 * in on the peak. They magnify the scores' rounding, which differs with the ranks, so the moves are coarse.
 */
static tw_code refine(tw_walk *walk) {
    const double tolerance = 100 * sqrt(tw_walk_aim(walk)), grain = tolerance / 16;
    for (int round = 0; round < MOST_REFINEMENTS && walk->chosen > 0 && walk->chosen + 1 < walk->count;
         round++) {
        const tw_station *best = &walk->stations[walk->chosen];
        const double up = log(best[-1].strength / best->strength),
                     down = log(best->strength / best[1].strength);
        const double fall_up = (best->score - best[-1].score) / up;
        const double fall_down = (best->score - best[1].score) / down;
        const double move = (up * fall_down - down * fall_up) / (2 * (fall_up + fall_down));
        if (!(fabs(move) > tolerance)) {
            break;
        }
        TW_TRY(visit(walk, best->strength * exp(grain * rint(move / grain))));
        tw_walk_choose(walk);
    }
    return TW_OK;
}

/* Softmax's are halved, as its lengths are. */
static tw_code measure_spreads(tw_walk *walk) {
    tw_rows *rows = walk->descent.rows;
    const int64_t terms = rows->design->size;
    double *sums = walk->descent.scratch, *squares = walk->spreads = tw_take(&walk->memory, terms);
    TW_TRY(squares ? TW_OK : tw_out_of_memory(rows->error));
    TW_TRY(tw_rows_evaluate(rows, &(tw_request){.theta = walk->start, .sums = sums, .squares = squares}));
    for (int64_t j = 0; j < terms; j++) {
        const double mean = rows->design->intercept ? sums[j] / sums[0] : 0;
        squares[j] = sqrt(fmax(0, squares[j] - mean * sums[j])) / (rows->outputs > 1 ? 2 : 1);
    }
    return TW_OK;
}

tw_code tw_walk_along(tw_walk *walk) {
    TW_TRY(walk->descent.prior == TW_PRIOR_NORMAL ? measure_spreads(walk) : TW_OK);
    const double first = waking_strength(walk, 0);
    walk->best_sign = INFINITY;
    TW_TRY(visit(walk, first > 0 ? first : 1));
    while (first > 0 && next_strength(walk) > 0) {
        TW_TRY(visit(walk, next_strength(walk)));
    }
    if (!walk->by_evidence) {
        return TW_OK;
    }
    tw_walk_choose(walk);
    return walk->descent.prior == TW_PRIOR_NORMAL ? refine(walk) : TW_OK;
}
