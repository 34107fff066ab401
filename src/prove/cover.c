/* Proofs by subdivision: of a box, and of the rest of space by the box's surface, scaled up without end. */
#include "prove/analyst.h"

static const double OFF_CENTRE = 0.47; /* so that round numbers are seldom on a cut */
static const double FINEST = 1e-13;    /* relative width */
static const double HOLE_RADIUS = 0.125;
static const double RADII[] = {4, 128, 0x1p14, 0x1p26};

enum {
    HIGHEST_DEGREE = 12 /* also stands for exponential growth */
};

static tw_interval *append(tw_analyst *self, tw_boxes *list, const tw_interval *box) {
    list->sides = tw_arena_grow(&self->arena, list->sides, &list->capacity, list->count + 1,
                                (size_t)self->size * sizeof *box);
    tw_interval *added = list->sides + list->count++ * self->size;
    tw_copy_box(self, box, added);
    return added;
}

/* Far from 0, lengths are measured and halved on a logarithmic scale. */
static double extent_of(tw_interval side) {
    return log1p((side.high / 2 - side.low / 2) / (1 + fabs(tw_nearest(side, 0))));
}

static double cut_of(tw_interval side) {
    if (extent_of(side) < 2) {
        return side.low * (1 - OFF_CENTRE) + side.high * OFF_CENTRE;
    }
    return sinh(asinh(side.low) * (1 - OFF_CENTRE) + asinh(side.high) * OFF_CENTRE);
}

static void split(tw_analyst *self, const tw_interval *box, const tw_interval *whole) {
    int64_t widest = -1;
    double largest = 0;
    for (int64_t j = 0; j < self->size; j++) {
        const double unit = tw_lesser(extent_of(whole[j]), 1), extent = extent_of(box[j]) / unit;
        if (extent > largest && tw_width(box[j]) > FINEST * (tw_magnitude(box[j]) + unit)) {
            largest = extent;
            widest = j;
        }
    }
    if (widest < 0) {
        append(self, &self->leftovers, box);
        return;
    }
    const double cut = tw_nearest(box[widest], cut_of(box[widest]));
    append(self, &self->queue, box)[widest].high = cut;
    append(self, &self->queue, box)[widest].low = cut;
    self->survey.work_left -= 4 * self->size;
}

bool tw_subdivide(tw_analyst *self, const tw_interval *box, tw_visitor visit, void *context) {
    tw_interval *piece = tw_new_box(self, box);
    tw_boxes *queue = &self->queue;
    queue->count = self->leftovers.count = 0;
    append(self, queue, box);
    int64_t next = 0;
    for (; next < queue->count && tw_may_go_on(self); next++) {
        tw_copy_box(self, queue->sides + next * self->size, piece);
        const tw_fate fate = visit(self, piece, context);
        if (fate == TW_HOPELESS) {
            break;
        }
        if (fate == TW_TO_SPLIT) {
            split(self, piece, box);
        }
    }
    for (; next < queue->count; next++) {
        append(self, &self->leftovers, queue->sides + next * self->size);
    }
    return self->leftovers.count == 0;
}

typedef struct attempt {
    tw_region region;
    tw_goal goal;
} attempt;

static bool holds_on(tw_analyst *self, attempt own, const tw_interval *box) {
    if (self->hole && !own.region.weights && tw_box_is_within(self, box, self->hole)) {
        return true;
    }
    own.region.box = box;
    tw_survey_region(&self->survey, own.region, own.goal.order);
    return own.goal.holds(self);
}

/* What cannot be proven at a point will not be proven around it. */
static tw_fate try_piece(tw_analyst *self, tw_interval *box, void *context) {
    const attempt *own = context;
    if (holds_on(self, *own, box)) {
        return TW_SETTLED;
    }
    tw_centre_of(self, box, self->culprit);
    const bool possible = holds_on(self, *own, self->culprit);
    self->has_culprit = !possible && !own->region.weights;
    return possible ? TW_TO_SPLIT : TW_HOPELESS;
}

bool tw_prove_within(tw_analyst *self, tw_region region, tw_goal goal) {
    return tw_subdivide(self, region.box, try_piece, &(attempt){region, goal});
}

/* The outside of a core, or with negative weights its inside, as curves from `origin` through its surface. */
typedef struct outside {
    const tw_interval *box;
    double *origin, *weights;
    tw_interval *reach; /* the core less the origin */
} outside;

static void set_radius(const tw_analyst *self, const outside *own, double radius) {
    double least = INFINITY;
    for (int64_t j = 0; j < self->size; j++) {
        least = own->weights[j] > 0 ? tw_lesser(least, own->weights[j]) : least;
    }
    for (int64_t j = 0; j < self->size; j++) {
        const double far = tw_lesser(round(pow(radius, own->weights[j] / least)), 0x1p100);
        const tw_interval side = own->box[j];
        own->reach[j] = own->weights[j] == 0
                            ? side
                            : (tw_interval){isinf(side.low) ? -far : 0, isinf(side.high) ? far : 0};
        self->core[j] = tw_interval_add(own->reach[j], tw_exactly(own->origin[j]));
    }
}

static bool prove_faces(tw_analyst *self, const outside *own, tw_goal goal) {
    tw_allow(self, 3 * TW_BRIEF_WORK);
    for (int64_t face = 0; face < 2 * self->size; face++) {
        const int64_t j = face / 2;
        const tw_interval side = own->reach[j];
        const double end = face % 2 ? side.high : side.low;
        if (own->weights[j] == 0 || end == 0) {
            continue;
        }
        own->reach[j] = tw_exactly(end);
        const tw_region region = {own->reach, own->origin, own->weights, .expanded = own->weights[j] < 0};
        const bool proven = tw_prove_within(self, region, goal);
        own->reach[j] = side;
        if (!proven) {
            return false;
        }
    }
    return true;
}

/* The objective's degree in one unknown, with the others held. */
static int degree_in(tw_analyst *self, const outside *own, int64_t j, double *unit) {
    for (int64_t i = 0; i < self->size; i++) {
        const tw_interval ahead = isinf(own->box[i].high) ? (tw_interval){1, 2} : (tw_interval){-2, -1};
        own->reach[i] = own->weights[i] == 0 ? own->box[i] : ahead;
        unit[i] = i == j;
    }
    tw_survey_region(&self->survey, (tw_region){own->reach, own->origin, .weights = unit}, TW_VALUES);
    const tw_envelope *objective = &self->survey.envelopes[self->flat->functions[0].value];
    const tw_monomial size = tw_band_abs(tw_band_of(objective, TW_REALS)).high;
    return isinf(size.scale) ? HIGHEST_DEGREE
                             : (int)tw_nearest((tw_interval){1, HIGHEST_DEGREE}, ceil(size.order));
}

/* Weighs each unknown so that all their highest powers grow alike, as x^4 and y^2 do along (s, s^2). False if
 * they did already. */
static bool balance_weights(tw_analyst *self, const outside *own) {
    double *unit = tw_arena_take(&self->arena, self->size, sizeof *unit);
    int multiple = 1;
    for (int64_t j = 0; j < self->size; j++) {
        if (own->weights[j] > 0) {
            const int degree = degree_in(self, own, j, unit), step = multiple;
            own->weights[j] = degree;
            while (multiple % degree) {
                multiple += step;
            }
        }
    }
    bool changed = false;
    for (int64_t j = 0; j < self->size; j++) {
        own->weights[j] = own->weights[j] > 0 ? multiple / own->weights[j] : 0;
        changed |= own->weights[j] > 1;
    }
    return changed;
}

static bool prove_at_some_radius(tw_analyst *self, const outside *own, tw_goal goal) {
    for (size_t k = 0; k < sizeof RADII / sizeof *RADII; k++) {
        set_radius(self, own, RADII[k]);
        if (prove_faces(self, own, goal)) {
            return true;
        }
    }
    return false;
}

bool tw_prove_far_out(tw_analyst *self, const tw_interval *box, tw_goal goal) {
    double *numbers = tw_arena_zeros(&self->arena, 2 * self->size, sizeof *numbers);
    const outside own = {box, numbers, numbers + self->size, tw_new_box(self, NULL)};
    for (int64_t j = 0; j < self->size; j++) {
        own.weights[j] = !tw_is_bounded(box[j]);
        if ((box[j].low == -INFINITY) != (box[j].high == INFINITY)) {
            own.origin[j] = isinf(box[j].low) ? box[j].high : box[j].low;
        }
    }
    return prove_at_some_radius(self, &own, goal) ||
           (self->dense && balance_weights(self, &own) && prove_at_some_radius(self, &own, goal));
}

void tw_cut_off_slabs(tw_analyst *self, tw_interval *box, tw_goal goal) {
    double *numbers = tw_arena_zeros(&self->arena, 2 * self->size, sizeof *numbers),
           *weights = numbers + self->size;
    const attempt own = {{.origin = numbers, .weights = weights}, goal};
    for (int64_t face = 0; face < 2 * self->size && tw_may_go_on(self); face++) {
        const int64_t j = face / 2;
        const tw_interval side = box[j];
        const double cut = face % 2 ? RADII[1] : -RADII[1];
        if (isinf(face % 2 ? side.high : side.low) && tw_holds(side, cut)) {
            box[j] = tw_exactly(cut);
            weights[j] = 1;
            const bool holds = holds_on(self, own, box);
            weights[j] = 0;
            box[j] = side;
            if (holds) {
                *(face % 2 ? &box[j].high : &box[j].low) = cut;
            }
        }
    }
}

const tw_interval *tw_prove_around(tw_analyst *self, const tw_interval *point, tw_goal goal) {
    double *numbers = tw_arena_zeros(&self->arena, 2 * self->size, sizeof *numbers);
    const outside own = {self->domain, numbers, numbers + self->size, tw_new_box(self, NULL)};
    tw_interval *hole = tw_new_box(self, NULL);
    for (int64_t j = 0; j < self->size; j++) {
        const double x = own.origin[j] = point[j].low;
        own.weights[j] = -1;
        own.reach[j] =
            (tw_interval){own.box[j].low < x ? -HOLE_RADIUS : 0, own.box[j].high > x ? HOLE_RADIUS : 0};
        hole[j] = (tw_interval){tw_add_up(x, own.reach[j].low), tw_add_down(x, own.reach[j].high)};
    }
    return prove_faces(self, &own, goal) ? hole : NULL;
}

bool tw_prove_everywhere(tw_analyst *self, const tw_interval *box, tw_goal goal) {
    self->has_culprit = false;
    if (holds_on(self, (attempt){.goal = goal}, box)) {
        return true;
    }
    const bool far_out = tw_prove_far_out(self, box, goal);
    tw_allow(self, far_out ? TW_SOME_WORK : TW_BRIEF_WORK); /* a failure is worth finding, for its culprit */
    return tw_prove_within(self, (tw_region){.box = tw_new_box(self, self->core)}, goal) && far_out;
}

static bool is_barred(tw_analyst *self) {
    return tw_is_barred(&self->survey);
}

bool tw_prove_bounded(tw_analyst *self, const tw_interval *box) {
    return tw_prove_far_out(self, box, (tw_goal){TW_VALUES, is_barred});
}
