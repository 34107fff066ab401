/* The cost of a network on many rows, with its whole gradient. */
#include "network/coach.h"

#include "base/integers.h"
#include "base/sentence.h"
#include "linalg/vectors.h"

#include <inttypes.h>

enum {
    LEAST_SAMPLE = 4096, /* rows */
    SAMPLE_SHARE = 50    /* one in this many of the rows that the run has been through */
};

double tw_coach_weight(const tw_coach *coach, tw_feed_rows rows) {
    const double *weights = coach->pass->feed->weights;
    double sum = 0;
    for (int64_t i = 0; i < rows.count; i++) {
        sum += weights ? weights[rows.rows[i]] : 1;
    }
    tw_team_sum(tw_coach_team(coach), &sum, 1, NULL);
    return sum;
}

static void add_piece(void *context, const tw_piece *piece) {
    double *gradient = (double *)context + piece->first;
    for (int64_t k = 0; k < piece->count; k++) {
        gradient[k] += piece->gradient[k];
    }
}

double tw_coach_penalty(const tw_coach *coach, double *gradient) {
    const tw_network *network = coach->pass->feed->network;
    double squares = 0;
    for (int64_t l = 0; coach->decay > 0 && l < network->layer_count; l++) {
        const tw_layer *layer = &network->layers[l];
        const int64_t first = tw_layer_offset(network, l) + layer->outputs;
        for (int64_t k = 0; k < layer->inputs * layer->outputs; k++) {
            squares += (double)layer->weights[k] * layer->weights[k];
            if (gradient) {
                gradient[first + k] += coach->decay * layer->weights[k];
            }
        }
    }
    return coach->decay * squares / 2;
}

bool tw_coach_cost(tw_coach *coach, tw_feed_rows rows, double *value, double *gradient) {
    const int64_t most = coach->pass->signals.capacity;
    const double factor = 1 / tw_coach_weight(coach, rows);
    const double done = (double)coach->result->network.epoch_count / (double)coach->options->stepping.epochs;
    tw_zero(coach->pass->feed->network->size, gradient);
    tw_outcome outcome = {0};
    for (int64_t first = 0;
         first < rows.count && !coach->out_of_memory && !tw_watch_poll(coach->watch, 0, done);
         first += most) {
        const tw_feed_rows batch = {rows.rows + first, tw_min(most, rows.count - first)};
        coach->out_of_memory =
            !tw_pass_learn(coach->pass, batch, factor, (tw_sink){add_piece, gradient}, &outcome);
    }
    tw_team *team = tw_coach_team(coach);
    if (coach->out_of_memory || tw_watch_poll(coach->watch, 0, done) ||
        tw_team_sum(team, gradient, coach->pass->feed->network->size, NULL) != TW_OK ||
        tw_team_sum(team, &outcome.loss, 1, NULL) != TW_OK) {
        return false;
    }
    *value = factor * outcome.loss + tw_coach_penalty(coach, gradient);
    return true;
}

/* All the rows would add an epoch to the run, so a short run on many rows makes do with a sample. */
void tw_coach_measure_gradient(tw_coach *coach) {
    tw_fit_result *result = coach->result;
    const int64_t all = coach->share.total;
    const int64_t affordable = all * result->network.epoch_count / SAMPLE_SHARE;
    const int64_t count = tw_min(all, tw_max(affordable, LEAST_SAMPLE));
    int64_t *rows = tw_take_items(coach->pass->workspace, count, sizeof *rows);
    double *gradient = tw_take(coach->pass->workspace, result->network.model->size);
    coach->out_of_memory = !rows || !gradient;
    int64_t own = 0;
    for (int64_t i = 0; rows && i < count; i++) {
        tw_coach_pick(coach, (int64_t)((double)i * ((double)all / (double)count)), rows, &own);
    }
    double value = 0;
    if (!coach->out_of_memory && tw_coach_cost(coach, (tw_feed_rows){rows, own}, &value, gradient)) {
        result->gradient_norm = tw_norm(result->network.model->size, gradient);
        TW_SAY(result, ". The gradient's norm is %.2g", result->gradient_norm);
        if (count < all) {
            TW_SAY(result, " on a sample of %" PRId64 " rows", count);
        }
    }
}
