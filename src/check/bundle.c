/* The test by subgradients, for a function whose kinks are not known. Gradients are gathered within the
 * tolerance of the point, each in the direction that the others leave open. The point is critical if some
 * mean of them vanishes (Goldstein, 1977); if not, their shortest mean is a way down. Gradients are kept
 * times the unknowns' sizes. */
#include "check/check.h"
#include "linalg/vectors.h"

#include <math.h>

enum {
    MOST_UNKNOWNS = 100,
    MOST_EXCHANGES = 20000,
    MOST_DOUBLINGS = 60
};

typedef struct bundle {
    tw_check *check;
    int64_t size, count, capacity;
    double *gradients, *products; /* count by size, and capacity by capacity */
    double *weights, *pulls;      /* of the mean, and its product with each gradient */
    double *mean;
    double longest; /* squared */
} bundle;

static double size_of(const tw_site *site, int64_t j) {
    return fmax(fabs(site->point.x[j]), site->typical[j]);
}

static void gather(bundle *set, const double *gradient) {
    const int64_t new = set->count++;
    double *own = set->gradients + new * set->size;
    for (int64_t j = 0; j < set->size; j++) {
        own[j] = gradient[j] * size_of(&set->check->site, j);
    }
    for (int64_t k = 0; k <= new; k++) {
        set->products[new * set->capacity + k] = set->products[k * set->capacity + new] =
            tw_dot(set->size, own, set->gradients + k * set->size);
    }
    set->weights[new] = new == 0;
    set->longest = fmax(set->longest, set->products[new * set->capacity + new]);
}

/* Shifts weight from the gradient that agrees most with the mean to the one that agrees least (Mitchell,
 * Demyanov and Malozemov, 1974). Returns the mean's squared length. */
static double shorten(bundle *set, double enough) {
    for (int64_t k = 0; k < set->count; k++) {
        set->pulls[k] = tw_dot(set->count, set->products + k * set->capacity, set->weights);
    }
    for (int exchanges = 0; exchanges < MOST_EXCHANGES; exchanges++) {
        int64_t from = -1, to = 0;
        for (int64_t k = 0; k < set->count; k++) {
            from = set->weights[k] > 0 && (from < 0 || set->pulls[k] > set->pulls[from]) ? k : from;
            to = set->pulls[k] < set->pulls[to] ? k : to;
        }
        const double squares = tw_dot(set->count, set->weights, set->pulls);
        if (from < 0 || squares <= enough || set->pulls[to] >= 0.9 * squares) {
            break;
        }
        const double *giver = set->products + from * set->capacity,
                     *taker = set->products + to * set->capacity;
        const double share = fmin(set->weights[from], (set->pulls[from] - set->pulls[to]) /
                                                          (giver[from] - 2 * giver[to] + taker[to]));
        set->weights[from] -= share;
        set->weights[to] += share;
        tw_add_multiple(set->count, -share, giver, set->pulls);
        tw_add_multiple(set->count, share, taker, set->pulls);
    }
    tw_zero(set->size, set->mean);
    for (int64_t k = 0; k < set->count; k++) {
        tw_add_multiple(set->size, set->weights[k], set->gradients + k * set->size, set->mean);
    }
    return tw_dot(set->size, set->mean, set->mean);
}

static bool step_down(const bundle *set, double step) {
    const tw_site *site = &set->check->site;
    tw_point *trial = &set->check->scout.point;
    for (int64_t j = 0; j < set->size; j++) {
        trial->x[j] = site->point.x[j] - step * set->mean[j] * size_of(site, j);
    }
    return tw_gate_gradient(site->gate, trial) && isfinite(tw_sum(set->size, trial->gradient));
}

static void go_as_far_as_it_falls(const bundle *set, double step) {
    const tw_point *trial = &set->check->scout.point;
    double value = trial->value;
    for (int count = 0; count < MOST_DOUBLINGS && step_down(set, 2 * step) && trial->value < value; count++) {
        value = trial->value;
        step *= 2;
    }
    step_down(set, step);
}

static tw_finding_kind search(bundle *set) {
    const tw_site *site = &set->check->site;
    const tw_point *trial = &set->check->scout.point;
    const double tolerance = site->tolerance;
    gather(set, site->point.gradient);
    while (set->count < set->capacity) {
        const double enough = 100 * tolerance * tolerance * set->longest;
        const double squares = shorten(set, enough);
        if (squares <= enough) {
            return tw_check_falls_by_values(set->check) ? TW_FOUND_LOWER : TW_FOUND_KINK;
        }
        const double step = tolerance / sqrt(squares);
        if (!isfinite(step) || !step_down(set, step)) {
            break;
        }
        if (trial->value < site->point.value - step * squares / 2) {
            go_as_far_as_it_falls(set, step);
            return TW_FOUND_LOWER;
        }
        gather(set, trial->gradient);
    }
    return TW_FOUND_NOTHING;
}

tw_finding tw_check_straddle(tw_check *check) {
    const tw_site *site = &check->site;
    tw_gate *gate = site->gate;
    tw_finding finding = {TW_FOUND_NOTHING, 0, 0};
    if (gate->lower || gate->size > MOST_UNKNOWNS || !isfinite(site->point.value) || !tw_check_scout(check)) {
        return finding;
    }
    const int64_t mark = gate->workspace->taken, capacity = 4 * gate->size + 20;
    bundle set = {.check = check, .size = gate->size, .capacity = capacity};
    set.gradients = tw_take(gate->workspace, capacity * gate->size);
    set.products = tw_take(gate->workspace, capacity * capacity);
    set.weights = tw_take(gate->workspace, capacity);
    set.pulls = tw_take(gate->workspace, capacity);
    set.mean = tw_take(gate->workspace, gate->size);
    finding.kind = gate->workspace->failed ? TW_FOUND_NOTHING : search(&set);
    gate->workspace->taken = mark;
    return finding;
}
