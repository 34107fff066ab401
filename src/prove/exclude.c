/* Proofs that a region has no critical point. */
#include "prove/analyst.h"

static tw_envelope slope_of(const tw_analyst *self, const tw_flat_function *function, int64_t unknown) {
    return tw_envelope_at(&self->survey, tw_slope_node(function, unknown));
}

/* With one equality c, the gradients of f and c are parallel at a critical point: f_i c_j - f_j c_i = 0. */
static bool has_nonzero_minor(tw_analyst *self, int64_t i, int64_t j) {
    const tw_flat_function *f = self->flat->functions, *c = self->system.equalities[0];
    const tw_envelope slopes[] = {slope_of(self, f, i), slope_of(self, c, j), slope_of(self, f, j),
                                  slope_of(self, c, i)};
    tw_envelope minor = tw_envelope_product(&slopes[0], &slopes[1]);
    const tw_envelope other = tw_envelope_product(&slopes[2], &slopes[3]);
    tw_add_envelope(&minor, tw_exactly(-1), &other);
    self->survey.work_left -= 8 + self->size;
    const tw_band band = tw_band_of(&minor, TW_REALS);
    return !tw_is_fixed(self->flat, i) && !tw_is_fixed(self->flat, j) &&
           (band.low.scale > 0 || band.high.scale < 0);
}

static bool has_defined_slopes(const tw_analyst *self, const tw_flat_function *function) {
    bool defined = true;
    for (int64_t k = 0; k < function->slope_count; k++) {
        defined &= !tw_is_empty(self->survey.ranges[function->slopes[k].node]);
    }
    return defined;
}

bool tw_has_no_critical_point(tw_analyst *self) {
    const tw_flat_function *objective = self->flat->functions;
    const int64_t equalities = self->system.equality_count;
    if (tw_is_barred(&self->survey)) {
        return true;
    }
    if (equalities > 1 || !has_defined_slopes(self, objective) ||
        (equalities == 1 && !has_defined_slopes(self, self->system.equalities[0]))) {
        return false;
    }
    for (int64_t k = 0; k < objective->slope_count && equalities == 0; k++) {
        if (self->survey.nonzero[objective->slopes[k].node] &&
            !tw_is_fixed(self->flat, objective->slopes[k].by)) {
            return true;
        }
    }
    for (int64_t pair = 0; pair < self->size * self->size && equalities == 1; pair++) {
        if (pair / self->size < pair % self->size &&
            has_nonzero_minor(self, pair / self->size, pair % self->size)) {
            return true;
        }
    }
    return false;
}

bool tw_is_ruled_out(tw_analyst *self, tw_interval *z, bool *bounded) {
    tw_lagrangian *system = &self->system;
    tw_survey_box(&self->survey, z, TW_SLOPES);
    if (tw_has_no_critical_point(self)) {
        return true;
    }
    *bounded = tw_bound_multipliers(system, z);
    const bool assembled = *bounded && system->equality_count > 0 && tw_assemble(system, z, TW_SLOPES);
    for (int64_t i = 0; i < system->size && assembled; i++) {
        if (!tw_holds(system->residual[i], 0)) {
            return true;
        }
    }
    return false;
}
