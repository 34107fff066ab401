/* From the lowest point without limits, one violated limit after another is pushed until it is met, while the
 * active ones stay met. Any whose multiplier reaches zero on the way is let go. */
#include "sqp/qp.h"

#include "linalg/vectors.h"

static const double DEPENDENT = 1e-9; /* the sine of a normal's angle to the span of the active ones */
static const double ROUNDING = 1e-14;

enum {
    MOST_SWEEPS = 5 /* additions for each limit; more mean that rounding has led to a cycle */
};

bool tw_qp_open(tw_qp *qp, int64_t size, int64_t count, tw_workspace *workspace) {
    *qp = (tw_qp){.size = size, .count = count};
    qp->slope = tw_take(workspace, size);
    qp->normals = tw_take(workspace, count * size);
    qp->lower = tw_take(workspace, count);
    qp->upper = tw_take(workspace, count);
    qp->u = tw_take(workspace, size);
    qp->multipliers = tw_take(workspace, count);
    qp->sides = tw_take_items(workspace, count, sizeof *qp->sides);
    qp->active = tw_take_items(workspace, size, sizeof *qp->active);
    qp->basis = tw_take(workspace, (size + 1) * size); /* with a row for the normal that is entering */
    qp->triangle = tw_take(workspace, (size + 1) * size);
    qp->lengths = tw_take(workspace, count);
    qp->shares = tw_take(workspace, size);
    qp->last_sides = tw_take_items(workspace, count, sizeof *qp->last_sides);
    if (workspace->failed) {
        return false;
    }
    memset(qp->sides, 0, (size_t)count);
    tw_zero(count, qp->multipliers);
    return true;
}

static double *row_of(const tw_qp *qp, double *matrix, int64_t row) {
    return matrix + row * qp->size;
}

/* How far u is past limit k, with the sign of that side. */
static double excess(const tw_qp *qp, int64_t k) {
    const double value = tw_dot(qp->size, row_of(qp, qp->normals, k), qp->u);
    if (value > qp->upper[k]) {
        return value - qp->upper[k];
    }
    return value < qp->lower[k] ? value - qp->lower[k] : 0;
}

/* Splits a normal by Gram and Schmidt's method, a second time if most of it cancels. The next row of `basis`
 * gets what is left, and that of `triangle` what was taken. Returns the length of what is left. */
static double split_normal(tw_qp *qp, int64_t k, int side) {
    const int64_t size = qp->size, count = qp->active_count;
    double *rest = row_of(qp, qp->basis, count), *parts = row_of(qp, qp->triangle, count);
    tw_copy(size, row_of(qp, qp->normals, k), rest);
    tw_scale(size, side, rest);
    tw_zero(count, parts);
    double length = qp->lengths[k];
    for (int round = 0; round < 2 && (round == 0 || length < qp->lengths[k] / 100); round++) {
        for (int64_t i = 0; i < count; i++) {
            const double part = tw_dot(size, row_of(qp, qp->basis, i), rest);
            tw_add_multiple(size, -part, row_of(qp, qp->basis, i), rest);
            parts[i] += part;
        }
        length = tw_norm(size, rest);
    }
    tw_copy(count, parts, qp->shares);
    for (int64_t i = count - 1; i >= 0; i--) {
        const double *row = row_of(qp, qp->triangle, i);
        qp->shares[i] /= row[i];
        tw_add_multiple(i, -qp->shares[i], row, qp->shares);
    }
    return count < size && length > DEPENDENT * qp->lengths[k] ? length : 0;
}

static void rotate(double cosine, double sine, double *a, double *b) {
    const double first = *a;
    *a = cosine * first + sine * *b;
    *b = cosine * *b - sine * first;
}

/* Takes a row out of the triangle, and rotates the later ones back into shape. */
static void let_go(tw_qp *qp, int64_t place) {
    qp->sides[qp->active[place]] = 0;
    qp->multipliers[qp->active[place]] = 0;
    const int64_t count = --qp->active_count;
    for (int64_t i = place; i < count; i++) {
        qp->active[i] = qp->active[i + 1];
        tw_copy(i + 2, row_of(qp, qp->triangle, i + 1), row_of(qp, qp->triangle, i));
    }
    for (int64_t i = place; i < count; i++) {
        const double *pair = row_of(qp, qp->triangle, i) + i;
        const double length = tw_norm(2, pair), cosine = pair[0] / length, sine = pair[1] / length;
        for (int64_t later = i; later < count; later++) {
            double *row = row_of(qp, qp->triangle, later);
            rotate(cosine, sine, row + i, row + i + 1);
        }
        for (int64_t j = 0; j < qp->size; j++) {
            rotate(cosine, sine, row_of(qp, qp->basis, i) + j, row_of(qp, qp->basis, i + 1) + j);
        }
    }
}

/* The place of the active inequality whose multiplier reaches zero first, within a push that this cuts
 * short; or -1. */
static int64_t find_yielding(const tw_qp *qp, double *push) {
    int64_t first = -1;
    for (int64_t i = 0; i < qp->active_count; i++) {
        const int64_t k = qp->active[i];
        const double strength = fabs(qp->multipliers[k]);
        if (qp->lower[k] < qp->upper[k] && qp->shares[i] > 0 && strength < *push * qp->shares[i]) {
            *push = strength / qp->shares[i];
            first = i;
        }
    }
    return first;
}

/* False if the active limits rule this one out. */
static bool enforce(tw_qp *qp, int64_t k, double past) {
    const signed char side = past > 0 ? 1 : -1;
    for (double gap = fabs(past);;) {
        const double length = split_normal(qp, k, side);
        double push = length > 0 ? gap / length / length : INFINITY;
        const int64_t yielding = find_yielding(qp, &push), count = qp->active_count;
        if (!isfinite(push)) {
            return false;
        }
        tw_add_multiple(qp->size, length > 0 ? -push : 0, row_of(qp, qp->basis, count), qp->u);
        gap -= push * length * length;
        qp->multipliers[k] += side * push;
        for (int64_t i = 0; i < count; i++) {
            qp->multipliers[qp->active[i]] -= qp->sides[qp->active[i]] * push * qp->shares[i];
        }
        if (yielding < 0) {
            tw_scale(qp->size, 1 / length, row_of(qp, qp->basis, count));
            row_of(qp, qp->triangle, count)[count] = length;
            qp->active[qp->active_count++] = k;
            qp->sides[k] = side;
            return true;
        }
        let_go(qp, yielding);
    }
}

/* The limit that u is farthest from meeting, if that is more than `least`; or -1. */
static int64_t find_most_violated(const tw_qp *qp, double least) {
    int64_t worst = -1;
    for (int64_t k = 0; k < qp->count; k++) {
        const double distance =
            qp->sides[k] || isinf(qp->lengths[k]) ? 0 : fabs(excess(qp, k)) / qp->lengths[k];
        if (distance > least) {
            least = distance;
            worst = k;
        }
    }
    return worst;
}

bool tw_qp_solve(tw_qp *qp) {
    const double steepness = tw_norm(qp->size, qp->slope);
    tw_copy(qp->size, qp->slope, qp->u);
    tw_scale(qp->size, -1, qp->u);
    tw_zero(qp->count, qp->multipliers);
    qp->active_count = 0;
    for (int64_t k = 0; k < qp->count; k++) {
        const bool limited = qp->lower[k] > -INFINITY || qp->upper[k] < INFINITY;
        qp->lengths[k] = limited ? tw_norm(qp->size, row_of(qp, qp->normals, k)) : INFINITY;
        qp->last_sides[k] = qp->sides[k];
        qp->sides[k] = 0;
    }
    for (int64_t k = qp->count - 1; k >= 0; k--) {
        const double past = qp->last_sides[k] ? excess(qp, k) : 0;
        if (fabs(past) > ROUNDING * steepness * qp->lengths[k] && !enforce(qp, k, past)) {
            return false;
        }
    }
    for (int64_t added = 0; added <= MOST_SWEEPS * qp->count; added++) {
        const int64_t k = find_most_violated(qp, ROUNDING * (steepness + tw_norm(qp->size, qp->u)));
        if (k < 0 || !enforce(qp, k, excess(qp, k))) {
            return k < 0;
        }
    }
    return false;
}
