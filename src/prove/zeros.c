/* Finding zeros of the Lagrangian's equations, and proving them. */
#include "prove/lagrangian.h"

#include <float.h>

enum {
    MOST_NEWTON_STEPS = 100,
    MOST_INFLATIONS = 12,
    MOST_TIGHTENINGS = 30,
    MOST_DECIMALS = 8
};

static void copy(const tw_lagrangian *system, const tw_interval *from, tw_interval *to) {
    memcpy(to, from, (size_t)system->size * sizeof *to);
}

/* Leaves the inverse of the middle of the Jacobian in the spectrum's matrix. */
static bool invert_jacobian(tw_lagrangian *system, const tw_interval *z) {
    const int64_t n = system->size;
    system->survey->work_left -= n * n * n;
    if (!tw_assemble(system, z, TW_CURVATURES) || !tw_decompose(&system->spectrum, n, system->matrix)) {
        return false;
    }
    tw_invert(&system->spectrum);
    return true;
}

/* From the point z to system->image. Returns the step's length, relative to z. */
static double newton_step(const tw_lagrangian *system, const tw_interval *z) {
    const int64_t n = system->size;
    double length = 0;
    for (int64_t i = 0; i < n; i++) {
        double step = 0;
        for (int64_t j = 0; j < n; j++) {
            step -= system->spectrum.matrix[i * n + j] * tw_middle(system->residual[j]);
        }
        system->image[i] = tw_exactly(z[i].low + step);
        length += fabs(step) / (1e-3 + fabs(z[i].low));
    }
    return length;
}

void tw_seek_zero(tw_lagrangian *system, tw_interval *z) {
    const bool bounded = tw_bound_multipliers(system, z);
    for (int64_t i = system->unknown_count; i < system->size; i++) {
        z[i] = tw_exactly(bounded ? tw_middle(z[i]) : 0);
    }
    tw_interval *earlier = system->proof;
    copy(system, z, earlier);
    for (int step = 0; step < MOST_NEWTON_STEPS && system->survey->work_left > 0; step++) {
        const double length = invert_jacobian(system, z) ? newton_step(system, z) : NAN;
        if (length < 1e100) {
            copy(system, z, earlier);
            copy(system, system->image, z);
        } else { /* it left the domain, so it goes half way back */
            for (int64_t i = 0; i < system->size; i++) {
                z[i] = tw_exactly(z[i].low / 2 + earlier[i].low / 2);
            }
        }
        if (length < 1e-13 || (step == 0 && !(length < 1e100))) {
            return;
        }
    }
}

/* Krawczyk's operator, c - C F(c) + (I - C F'(z)) (z - c), into system->image. It holds every zero in z, and
 * if it lies strictly within z, there is exactly one. Returns the norm of I - C F'(z), or NaN if F is not
 * smooth. */
static double krawczyk(tw_lagrangian *system, const tw_interval *z) {
    const int64_t n = system->size;
    if (!invert_jacobian(system, z)) {
        return NAN;
    }
    const double *c = system->spectrum.matrix;
    double norm = 0;
    for (int64_t i = 0; i < n; i++) {
        system->centre[i] = tw_exactly(tw_middle(z[i]));
    }
    for (int64_t i = 0; i < n; i++) {
        tw_interval spread = tw_exactly(0);
        double row_sum = 0;
        for (int64_t j = 0; j < n; j++) {
            tw_interval entry = tw_exactly(i == j);
            for (int64_t k = 0; k < n; k++) {
                entry =
                    tw_interval_add(entry, tw_interval_scale(-c[i * n + k], system->matrix[tw_packed(k, j)]));
            }
            spread = tw_interval_add(
                spread, tw_interval_multiply(entry, tw_interval_subtract(z[j], system->centre[j])));
            row_sum += tw_magnitude(entry);
        }
        system->image[i] = spread;
        norm = tw_greater(norm, row_sum);
    }
    tw_assemble(system, system->centre, TW_SLOPES);
    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = 0; j < n; j++) {
            system->image[i] =
                tw_interval_add(system->image[i], tw_interval_scale(-c[i * n + j], system->residual[j]));
        }
        system->image[i] = tw_interval_add(system->image[i], system->centre[i]);
        norm = tw_is_bounded(system->image[i]) ? norm : NAN;
    }
    return norm;
}

static double total_width(const tw_lagrangian *system, const tw_interval *z) {
    double total = 0;
    for (int64_t i = 0; i < system->size; i++) {
        total += tw_width(z[i]);
    }
    return total;
}

static void tighten(tw_lagrangian *system, tw_interval *z) {
    double width = INFINITY;
    for (int step = 0; step < MOST_TIGHTENINGS && total_width(system, z) < 0.99 * width; step++) {
        width = total_width(system, z);
        if (!isnan(krawczyk(system, z))) {
            for (int64_t i = 0; i < system->size; i++) {
                z[i] = tw_intersect(z[i], system->image[i]);
            }
        }
    }
}

/* Each try is on a slightly larger box (Rump, 1998), so that a zero on a side of z is within it. */
tw_zeros tw_isolate_zero(tw_lagrangian *system, tw_interval *z) {
    tw_interval *proof = system->proof;
    copy(system, z, proof);
    for (int round = 0; round < MOST_INFLATIONS; round++) {
        for (int64_t i = 0; i < system->size; i++) {
            const double margin =
                0.1 * tw_width(proof[i]) + 64 * DBL_EPSILON * tw_magnitude(proof[i]) + 1e-150;
            proof[i] = tw_interval_add(proof[i], (tw_interval){-margin, margin});
        }
        const double norm = krawczyk(system, proof);
        if (isnan(norm)) {
            return TW_ZEROS_UNSETTLED;
        }
        bool within = true;
        for (int64_t i = 0; i < system->size; i++) {
            within &= proof[i].low < system->image[i].low && system->image[i].high < proof[i].high;
        }
        if (within) {
            copy(system, system->image, z);
            tighten(system, z);
            return TW_ONE_ZERO;
        }
        for (int64_t i = 0; i < system->size; i++) {
            z[i] = tw_intersect(z[i], system->image[i]);
            if (tw_is_empty(z[i])) {
                return TW_NO_ZERO;
            }
        }
        if (norm > 0.5 && total_width(system, system->image) > 0.7 * total_width(system, proof)) {
            break;
        }
        copy(system, system->image, proof);
    }
    return TW_ZEROS_UNSETTLED;
}

static bool is_exact_zero(tw_lagrangian *system, const tw_interval *z, const tw_interval *within) {
    for (int64_t i = 0; i < system->size; i++) {
        if (!tw_is_bounded(z[i]) || (within && !tw_is_within(z[i], within[i]))) {
            return false;
        }
    }
    bool zero = tw_assemble(system, z, TW_SLOPES);
    for (int64_t i = 0; i < system->size; i++) {
        zero &= tw_is_zero(system->residual[i]);
    }
    return zero;
}

bool tw_snap_to_zero(tw_lagrangian *system, tw_interval *z, const tw_interval *within) {
    double scale = 1;
    for (int decimals = 0; decimals <= MOST_DECIMALS + 1; decimals++) {
        for (int64_t i = 0; i < system->size; i++) {
            const double middle = tw_middle(z[i]);
            system->centre[i] =
                tw_exactly(decimals > MOST_DECIMALS ? middle : round(middle * scale) / scale + 0.0);
        }
        if (is_exact_zero(system, system->centre, within)) {
            copy(system, system->centre, z);
            return true;
        }
        scale *= 10;
    }
    return false;
}
