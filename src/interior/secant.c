#include "interior/secant.h"

#include "interior/scalars.h"
#include "linalg/vectors.h"

/* One pair more than the memory, in which the next is put together. */
void tw_secant_allocate(tw_secant *secant, tw_workspace *workspace) {
    secant->pairs = tw_take_items(workspace, secant->memory + 1, sizeof *secant->pairs);
    for (int k = 0; secant->pairs && k <= secant->memory; k++) {
        tw_secant_pair *pair = &secant->pairs[k];
        pair->step = tw_take(workspace, secant->unknowns);
        pair->gain.vector = tw_take(workspace, secant->unknowns);
        pair->loss.vector = tw_take(workspace, secant->unknowns);
        pair->gain.solved = tw_take(workspace, secant->system_size);
        pair->loss.solved = tw_take(workspace, secant->system_size);
    }
}

void tw_secant_reset(tw_secant *secant, double curvature) {
    secant->count = 0;
    secant->curvature = secant->memory > 0 ? curvature : 0;
}

/* Sets a pair's loss to B s, for its step s and the model B of the pairs before it. Returns s . B s. */
static double predict_change(const tw_secant *secant, int index) {
    const int64_t n = secant->unknowns;
    const double *step = secant->pairs[index].step;
    double *product = secant->pairs[index].loss.vector;
    for (int64_t j = 0; j < n; j++) {
        product[j] = secant->curvature * step[j] / (secant->units[j] * secant->units[j]);
    }
    for (int k = 0; k < index; k++) {
        const double *gain = secant->pairs[k].gain.vector, *loss = secant->pairs[k].loss.vector;
        tw_add_multiple(n, tw_dot(n, gain, step), gain, product);
        tw_add_multiple(n, -tw_dot(n, loss, step), loss, product);
    }
    return tw_dot(n, step, product);
}

static void forget_oldest(tw_secant *secant) {
    const tw_secant_pair oldest = secant->pairs[0];
    memmove(secant->pairs, secant->pairs + 1, (size_t)secant->memory * sizeof oldest);
    secant->pairs[secant->memory] = oldest;
    secant->count--;
}

void tw_secant_update(tw_secant *secant, const double *from, const double *to, const double *change) {
    const int64_t n = secant->unknowns;
    const tw_secant_pair *pair = &secant->pairs[secant->count];
    double squared_length = 0;
    for (int64_t j = 0; j < n; j++) {
        pair->step[j] = to[j] - from[j];
        squared_length += (pair->step[j] / secant->units[j]) * (pair->step[j] / secant->units[j]);
    }
    const double seen = tw_dot(n, pair->step, change);
    if (secant->count == 0 && isnormal(seen / squared_length)) {
        secant->curvature = fabs(seen) / squared_length;
    }
    const double expected = predict_change(secant, secant->count);
    const double least = 0.2 * expected;
    const double trust = seen >= least ? 1 : (expected - least) / (expected - seen);
    const double curvature = tw_larger(seen, least);
    if (!(expected > 0 && isnormal(curvature / squared_length) && isfinite(seen))) {
        return;
    }
    const double factor = 1 / sqrt(curvature);
    for (int64_t j = 0; j < n; j++) {
        pair->gain.vector[j] = factor * (trust * change[j] + (1 - trust) * pair->loss.vector[j]);
    }
    secant->curvature = curvature / squared_length;
    if (++secant->count > secant->memory) {
        forget_oldest(secant);
    }
}

static void apply_term(const tw_secant *secant, const tw_secant_term *term, double *solution) {
    const double share = tw_dot(secant->unknowns, term->vector, solution) / term->pivot;
    tw_add_multiple(secant->system_size, -share, term->solved, solution);
}

static void apply_pairs(const tw_secant *secant, int count, double *solution) {
    for (int k = 0; k < count; k++) {
        apply_term(secant, &secant->pairs[k].gain, solution);
        apply_term(secant, &secant->pairs[k].loss, solution);
    }
}

static void solve_term(const tw_secant *secant, tw_kkt *kkt, int earlier_pairs, const tw_secant_term *term) {
    tw_copy(secant->unknowns, term->vector, term->solved);
    tw_zero(secant->system_size - secant->unknowns, term->solved + secant->unknowns);
    tw_kkt_solve(kkt, term->solved);
    apply_pairs(secant, earlier_pairs, term->solved);
}

/* Returns false if rounding has made the model indefinite. */
static bool prepare_pair(const tw_secant *secant, tw_kkt *kkt, int index) {
    const int64_t n = secant->unknowns;
    tw_secant_term *gain = &secant->pairs[index].gain, *loss = &secant->pairs[index].loss;
    tw_scale(n, 1 / sqrt(predict_change(secant, index)), loss->vector);
    solve_term(secant, kkt, index, gain);
    gain->pivot = tw_dot(n, gain->vector, gain->solved) + 1;
    solve_term(secant, kkt, index, loss);
    apply_term(secant, gain, loss->solved);
    loss->pivot = tw_dot(n, loss->vector, loss->solved) - 1;
    return gain->pivot > 0 && loss->pivot < -1e-14;
}

void tw_secant_prepare(tw_secant *secant, tw_kkt *kkt) {
    for (int k = 0; k < secant->count;) {
        if (prepare_pair(secant, kkt, k)) {
            k++;
        } else {
            forget_oldest(secant);
            k = 0;
        }
    }
}

void tw_secant_correct(const tw_secant *secant, double *solution) {
    apply_pairs(secant, secant->count, solution);
}
