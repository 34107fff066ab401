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
    tw_row_space_close(&walk->space);
    tw_workspace_free(&walk->memory);
    free(walk->stations);
}

void tw_walk_restart(tw_walk *walk) {
    tw_row_space_close(&walk->space);
    walk->space.rows = NULL;
    walk->blurred = false;
    walk->count = 0;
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

/* The rows' space has no slopes, but their norm is the strength times that of the coefficients. */
static bool may_wake(const tw_walk *walk, const tw_station *last, double least_gain) {
    const tw_rows *rows = walk->descent.rows;
    double shortest = INFINITY;
    for (int64_t j = 1; j < rows->design->size; j++) {
        shortest = walk->spreads[j] > 0 ? fmin(shortest, walk->spreads[j] / rows->frame.scale[j]) : shortest;
    }
    return last->strength * (last->objective - last->loss) > least_gain * shortest * shortest;
}

/* Whether the rows are fitted all but exactly, so that a wider prior has nothing to add. */
static bool is_saturated(const tw_walk *walk, const tw_station *last) {
    const tw_descent *descent = &walk->descent;
    const tw_design *design = descent->rows->design;
    if (!tw_descent_is_quadratic(descent)) {
        return last->loss <= 1e-3 * fmin(descent->first_loss, walk->dispersion * (double)design->all_rows);
    }
    const int64_t terms = last->nonzeros + design->intercept;
    return last->loss <= 1e-12 * descent->first_loss ||
           (descent->prior == TW_PRIOR_LAPLACE && terms >= design->all_rows);
}

/* Columns in very different units wake at very different strengths, so the walk skips a stretch in which
 * nothing happens. It ends, with a strength of 0, when nothing more will. */
static double next_strength(const tw_walk *walk) {
    const tw_descent *descent = &walk->descent;
    const tw_station *last = &walk->stations[walk->count - 1];
    if (walk->past_the_best || is_saturated(walk, last) || walk->count == MOST_STATIONS) {
        return 0;
    }
    const double step = descent->prior == TW_PRIOR_LAPLACE ? LAPLACE_STEP : NORMAL_STEP;
    const double next = last->strength * pow(10, -step);
    const double spread = 2 * last->loss / (double)descent->rows->design->all_rows;
    const double unit = walk->dispersion > 0 ? fmin(walk->dispersion, spread) : spread;
    if (walk->count == 1 || last[-1].loss - last->loss > SLIGHT_FALL * unit) {
        return next;
    }
    if (walk->space.rows) {
        return may_wake(walk, last, SLIGHT_PULL * unit) ? next : 0;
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

static double count_intercepts(const tw_rows *rows) {
    return rows->design->intercept ? (double)rows->outputs : 0;
}

/* Laplace's approximation, which is exact for a linear model; an intercept has a prior density of 1. A
 * dispersion that is not known takes the value that maximises it. */
static double normal_evidence(const tw_walk *walk, double objective, double log_determinant) {
    const tw_design *design = walk->descent.rows->design;
    const double intercepts = count_intercepts(walk->descent.rows);
    const double dispersion =
        walk->dispersion > 0 ? walk->dispersion : 2 * objective / ((double)design->all_rows - intercepts);
    return log_density(&walk->descent, objective, dispersion) - log_determinant / 2 +
           intercepts * (log(2 * M_PI * dispersion) / 2 - log(design->response.scale));
}

/* A Laplace prior has no curvature at its kinks, so this is Schwarz's, for the terms that are not zero. */
static double laplace_evidence(const tw_walk *walk, const tw_station *station) {
    const tw_design *design = walk->descent.rows->design;
    const double rows = (double)design->all_rows;
    const double dispersion = walk->dispersion > 0 ? walk->dispersion : 2 * station->loss / rows;
    return log_density(&walk->descent, station->loss + design->response.saturated, dispersion) -
           ((double)station->nonzeros + count_intercepts(walk->descent.rows)) * log(rows) / 2;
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

static tw_code fit_by_descent(tw_walk *walk, tw_station *station) {
    tw_descent *descent = &walk->descent;
    tw_descent_set_strength(descent, station->strength);
    TW_TRY(tw_descent_solve(descent, tw_walk_aim(walk), true));
    station->loss = descent->loss;
    station->objective = tw_descent_objective(descent);
    station->nonzeros = tw_descent_nonzeros(descent);
    if (walk->by_evidence && descent->prior == TW_PRIOR_LAPLACE) {
        station->score = laplace_evidence(walk, station);
    } else if (walk->by_evidence) {
        TW_TRY(descent->fresh ? TW_OK : tw_descent_look(descent));
        station->score =
            normal_evidence(walk, station->objective, tw_normal_log_determinant(&descent->model));
    }
    if (descent->prior == TW_PRIOR_LAPLACE && (station->x = tw_take(&walk->memory, descent->size))) {
        tw_copy(descent->size, descent->x, station->x);
    }
    return descent->iterative ? watch_for_noise(walk, station) : TW_OK;
}

static tw_code fit_in_row_space(tw_walk *walk, tw_station *station) {
    tw_ridge_fit fit = {0};
    walk->blurred = !tw_row_space_fit(&walk->space, station->strength, &fit);
    station->loss = fit.loss;
    station->objective = fit.objective;
    station->score = walk->by_evidence ? normal_evidence(walk, fit.objective, fit.log_determinant) : NAN;
    return walk->blurred ? TW_STOPPED : TW_OK;
}

/* Fits a station, and puts it in its place among the others. */
static tw_code visit(tw_walk *walk, double strength) {
    const tw_descent *descent = &walk->descent;
    tw_watch *watch = descent->rows->watch;
    snprintf(watch->stage, sizeof watch->stage, "trying the prior's scales, number %" PRId64,
             walk->count + 1);
    tw_station station = {.strength = strength, .score = NAN, .std_error = NAN};
    TW_TRY(walk->space.rows ? fit_in_row_space(walk, &station) : fit_by_descent(walk, &station));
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
tw_code tw_walk_measure_spreads(tw_walk *walk) {
    const tw_rows *rows = walk->descent.rows;
    const double *sums = walk->descent.scratch, *squares = walk->descent.trial;
    walk->spreads = tw_take(&walk->memory, rows->design->size);
    TW_TRY(walk->spreads ? TW_OK : tw_out_of_memory(rows->error));
    for (int64_t j = 0; j < rows->design->size; j++) {
        const double mean = rows->design->intercept ? sums[j] / sums[0] : 0;
        walk->spreads[j] = sqrt(fmax(0, squares[j] - mean * sums[j])) / (rows->outputs > 1 ? 2 : 1);
    }
    return TW_OK;
}

tw_code tw_walk_along(tw_walk *walk) {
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
