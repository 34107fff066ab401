/* Proofs that a function is not convex: a chord whose middle lies below the graph. */
#include "prove/analyst.h"

enum {
    CHORDS = 1500,
    PROBES = 200,
    SHORTENINGS = 45
};

static const double CLEAR_MARGIN = 1e-13; /* relative; so that anyone's rounding shows the same gap */

typedef struct chord {
    tw_interval *a, *b, *middle;
} chord;

static chord new_chord(tw_analyst *self) {
    return (chord){tw_new_box(self, NULL), tw_new_box(self, NULL), tw_new_box(self, NULL)};
}

/* Empty unless it is proven to be defined there. */
static tw_interval value_at(tw_analyst *self, const tw_interval *point) {
    tw_survey_box(&self->survey, point, TW_VALUES);
    const bool defined = tw_box_is_within(self, point, self->flat->bounds) &&
                         tw_manner_of(&self->survey, &self->flat->functions[0].nodes) >= TW_UNBROKEN;
    return defined ? tw_objective_range(&self->survey) : TW_EMPTY;
}

static const double *numbers_of(tw_analyst *self, const tw_interval *point) {
    double *x = tw_arena_take(&self->arena, self->size, sizeof *x);
    for (int64_t j = 0; j < self->size; j++) {
        x[j] = point[j].low;
    }
    return x;
}

static bool try_chord(tw_analyst *self, chord own) {
    for (int64_t j = 0; j < self->size; j++) {
        own.middle[j] = tw_interval_scale(0.5, tw_interval_add(own.a[j], own.b[j]));
    }
    const tw_interval first = value_at(self, own.a), second = value_at(self, own.b);
    const tw_interval between = value_at(self, own.middle);
    const tw_interval mean = tw_interval_scale(0.5, tw_interval_add(first, second));
    if (!(between.low > mean.high + CLEAR_MARGIN * (tw_magnitude(first) + tw_magnitude(second))) ||
        !tw_is_bounded(between)) {
        return false;
    }
    self->analysis->witness = (tw_witness){numbers_of(self, own.a), numbers_of(self, own.b), 0.5};
    tw_conclude(&self->analysis->convex, TW_NO,
                "half way between (%s) and (%s) it is %.7g, which is %.3g above the chord between them",
                tw_point_text(self, own.a).text, tw_point_text(self, own.b).text, tw_shown(between),
                between.low - mean.high);
    return true;
}

/* Tries ever shorter chords along the direction in which the Hessian curves down most. */
static bool probe(tw_analyst *self, const tw_interval *point, chord own) {
    tw_spectrum *spectrum = &self->system.spectrum;
    tw_survey_box(&self->survey, point, TW_CURVATURES);
    tw_gather_hessian(&self->system);
    self->survey.work_left -= self->size * self->size * self->size;
    if (!tw_decompose(spectrum, self->size, self->system.matrix) || !(spectrum->values[0] < 0)) {
        return false;
    }
    double length = 1;
    for (int64_t j = 0; j < self->size; j++) {
        length = tw_greater(length, fabs(point[j].low));
    }
    for (int k = 0; k < SHORTENINGS; k++) {
        for (int64_t j = 0; j < self->size; j++) {
            const double step = ldexp(length, -k) * spectrum->vectors[j];
            own.a[j] = tw_exactly(point[j].low - step);
            own.b[j] = tw_exactly(point[j].low + step);
        }
        if (try_chord(self, own)) {
            return true;
        }
    }
    return false;
}

bool tw_find_witness_near(tw_analyst *self, const tw_interval *point) {
    return probe(self, point, new_chord(self));
}

bool tw_find_witness(tw_analyst *self) {
    const chord own = new_chord(self);
    tw_allow(self, TW_SOME_WORK);
    for (int64_t k = 0; k < CHORDS && tw_may_go_on(self); k++) {
        tw_sample(self, self->domain, k, own.a);
        tw_sample(self, self->domain, k % 2 ? k + 1 : k / 2, own.b);
        if (try_chord(self, own)) {
            return true;
        }
    }
    tw_interval *point = tw_new_box(self, NULL);
    tw_allow(self, TW_SOME_WORK);
    for (int64_t k = 0; k < PROBES && self->dense && tw_may_go_on(self); k++) {
        tw_sample(self, self->domain, k, point);
        if (probe(self, point, own)) {
            return true;
        }
    }
    return false;
}
