/* Feasible paths along which the objective stays bounded, or falls without end. */
#include "base/random.h"
#include "prove/analyst.h"

/* An unknown moves by step * t^weight. The simplest come first. */
static const struct course {
    double step, weight;
} COURSES[] = {{0, 0}, {1, 1},  {-1, 1}, {1, -1}, {-1, -1}, {2, 1},  {-2, 1}, {3, 1},   {-3, 1},
               {1, 2}, {-1, 2}, {1, 0},  {-1, 0}, {1, 3},   {-1, 3}, {1, -2}, {-1, -2}, {1.5, 2}};

static const double LATE_START = 256; /* a second start for t, past where lower powers matter */

enum {
    COURSE_COUNT = sizeof COURSES / sizeof *COURSES,
    MOST_ORIGINS = 8,
    MOST_MIXTURES = 5000,
    POLE_SAMPLES = 100,
    LARGEST_STEP = 12 /* of a rounded eigenvector */
};

typedef struct walker {
    tw_analyst *self;
    double *origins[MOST_ORIGINS];
    int origin_count;
    tw_interval *steps, *late_steps;
    double *weights;
    double limit;
    tw_phrase *approach;
} walker;

static bool is_wanted(const walker *own) {
    const tw_analysis *analysis = own->self->analysis;
    return tw_may_go_on(own->self) &&
           (analysis->coercive.verdict == TW_UNPROVEN || analysis->minimum_exists.verdict == TW_UNPROVEN);
}

/* What the objective is at most, in the limit. */
static double limit_of(const tw_envelope *envelope) {
    double limit = 0;
    for (const tw_envelope_term *term = envelope->terms; term < envelope->terms + envelope->count; term++) {
        if (term->scale.high == INFINITY || (term->order > 0 && term->scale.high > 0)) {
            return INFINITY;
        }
        limit = term->order == 0 ? term->scale.high : limit;
    }
    return limit;
}

static void follow(walker *own, tw_region path) {
    tw_analyst *self = own->self;
    tw_analysis *analysis = self->analysis;
    tw_survey_region(&self->survey, path, TW_VALUES);
    if (!tw_box_is_within(self, self->survey.ranges + TW_FIRST_UNKNOWN, self->flat->bounds) ||
        !tw_is_feasible(&self->survey, true)) {
        return;
    }
    bool escapes = false;
    for (int64_t j = 0; j < self->size; j++) {
        escapes |= path.weights[j] > 0 && !tw_is_zero(path.box[j]);
    }
    const tw_envelope *objective = &self->survey.envelopes[self->flat->functions[0].value];
    const double most = tw_objective_range(&self->survey).high;
    path.box = own->steps; /* a later start is the same path, as t grows */
    if (escapes && analysis->coercive.verdict == TW_UNPROVEN && (most < INFINITY || objective->trend < 0)) {
        tw_conclude(&analysis->coercive, TW_NO, "it %s along %s as t grows",
                    objective->trend < 0 ? "falls" : "stays below a bound", tw_path_text(self, path).text);
    }
    if (objective->trend < 0 && analysis->minimum_exists.verdict == TW_UNPROVEN) {
        tw_conclude(&analysis->minimum_exists, TW_NO, "it falls without end along %s as t grows%s",
                    tw_path_text(self, path).text, escapes ? "" : ", towards a pole");
    }
    if (limit_of(objective) < own->limit) {
        own->limit = limit_of(objective);
        *own->approach = tw_path_text(self, path);
    }
}

static void follow_from_each_origin(walker *own) {
    for (int64_t j = 0; j < own->self->size; j++) {
        own->late_steps[j] = tw_exactly(own->steps[j].low * pow(LATE_START, own->weights[j]));
    }
    for (int k = 0; k < 2 * own->origin_count && is_wanted(own); k++) {
        follow(own, (tw_region){k % 2 ? own->late_steps : own->steps, own->origins[k / 2], own->weights,
                                .expanded = true});
    }
}

static void set_course(const walker *own, int64_t unknown, uint64_t course) {
    own->steps[unknown] = tw_exactly(COURSES[course].step);
    own->weights[unknown] = COURSES[course].weight;
}

/* One unknown at a time, and then all alike. */
static void try_axes(walker *own) {
    const int64_t size = own->self->size;
    for (int64_t k = 0; k < 4 * (size + 1) && is_wanted(own); k++) {
        for (int64_t j = 0; j < size; j++) {
            set_course(own, j, k / 4 == j || k / 4 == size ? 1 + k % 4 : 0);
        }
        follow_from_each_origin(own);
    }
}

/* Every mixture of the first few courses, or as many at random if those are too many. */
static void try_mixtures(walker *own, uint64_t choices) {
    const double all = pow((double)choices, (double)own->self->size);
    for (uint64_t k = 1; (double)k < fmin(all, MOST_MIXTURES) && is_wanted(own); k++) {
        uint64_t digits = k;
        for (int64_t j = 0; j < own->self->size; j++) {
            set_course(own, j, (all <= MOST_MIXTURES ? digits : tw_random_bits(k, (uint64_t)j)) % choices);
            digits /= choices;
        }
        follow_from_each_origin(own);
    }
}

/* A vector in whole numbers up to each small size, and last in many digits. */
static void try_direction(walker *own, const double *vector) {
    double largest = 0;
    for (int64_t j = 0; j < own->self->size; j++) {
        largest = tw_greater(largest, fabs(vector[j]));
    }
    for (int k = 2; k < 2 * (LARGEST_STEP + 2); k++) {
        const int size = k / 2 > LARGEST_STEP ? 1 << 24 : k / 2;
        for (int64_t j = 0; j < own->self->size; j++) {
            own->steps[j] = tw_exactly(round(vector[j] / largest * (k % 2 ? -size : size)));
            own->weights[j] = 1;
        }
        follow_from_each_origin(own);
    }
}

/* The two directions in which the Hessian curves up least. */
static void try_eigenvectors(walker *own) {
    tw_analyst *self = own->self;
    tw_spectrum *spectrum = &self->system.spectrum;
    tw_sample(self, self->domain, 1, own->steps);
    tw_survey_box(&self->survey, own->steps, TW_CURVATURES);
    tw_gather_hessian(&self->system);
    const bool found = tw_decompose(spectrum, self->size, self->system.matrix);
    for (int64_t k = 0; k < tw_min(2, self->size) && found; k++) {
        try_direction(own, spectrum->vectors + k * self->size);
    }
}

static void add_origin(walker *own, const tw_interval *point) {
    const int64_t size = own->self->size;
    double *origin = tw_arena_take(&own->self->arena, size, sizeof *origin);
    for (int64_t j = 0; j < size; j++) {
        origin[j] = tw_middle(point[j]) + 0.0;
    }
    bool is_new = own->origin_count < MOST_ORIGINS;
    for (int k = 0; k < own->origin_count; k++) {
        is_new &= memcmp(origin, own->origins[k], (size_t)size * sizeof *origin) != 0;
    }
    if (is_new) {
        own->origins[own->origin_count++] = origin;
    }
}

/* The simplest point, the simplest that is feasible, two corners, and some poles. */
static void choose_origins(walker *own) {
    tw_analyst *self = own->self;
    tw_interval *point = own->steps;
    bool has_feasible = false;
    for (int64_t k = 0; k < POLE_SAMPLES && tw_may_go_on(self); k++) {
        tw_sample(self, self->feasible, k, point);
        tw_survey_box(&self->survey, point, TW_VALUES);
        const bool feasible = tw_is_feasible(&self->survey, true);
        const bool is_pole =
            tw_is_empty(tw_objective_range(&self->survey)) && own->origin_count < MOST_ORIGINS - 3;
        if (k == 0 || (feasible && !has_feasible) || is_pole) {
            add_origin(own, point);
        }
        has_feasible |= feasible;
    }
    for (int corner = 0; corner < 2; corner++) {
        for (int64_t j = 0; j < self->size; j++) {
            const double end = corner ? self->feasible[j].high : self->feasible[j].low;
            point[j] = tw_exactly(isinf(end) ? own->origins[0][j] : end);
        }
        add_origin(own, point);
    }
    if (!has_feasible && self->level < INFINITY) {
        add_origin(own, self->best);
    }
}

double tw_follow_paths(tw_analyst *self, tw_phrase *approach) {
    walker own = {self,
                  .steps = tw_new_box(self, NULL),
                  .late_steps = tw_new_box(self, NULL),
                  .weights = tw_arena_take(&self->arena, self->size, sizeof(double)),
                  .limit = INFINITY,
                  .approach = approach};
    tw_allow(self, 3 * TW_SOME_WORK);
    if (is_wanted(&own)) {
        choose_origins(&own);
        try_axes(&own);
    }
    if (self->dense && is_wanted(&own)) {
        try_eigenvectors(&own);
    }
    try_mixtures(&own, 3);
    try_mixtures(&own, COURSE_COUNT);
    return own.limit;
}
