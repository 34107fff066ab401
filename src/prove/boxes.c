/* Small jobs on boxes. */
#include "prove/analyst.h"

tw_interval *tw_new_box(tw_analyst *self, const tw_interval *box) {
    tw_interval *made =
        tw_arena_zeros(&self->arena, self->dense ? self->system.size : self->size, sizeof *made);
    if (box) {
        tw_copy_box(self, box, made);
    }
    return made;
}

void tw_copy_box(const tw_analyst *self, const tw_interval *from, tw_interval *to) {
    memmove(to, from, (size_t)self->size * sizeof *to);
}

bool tw_is_bounded_box(const tw_analyst *self, const tw_interval *box) {
    bool bounded = true;
    for (int64_t j = 0; j < self->size; j++) {
        bounded &= tw_is_bounded(box[j]);
    }
    return bounded;
}

bool tw_box_is_within(const tw_analyst *self, const tw_interval *inner, const tw_interval *outer) {
    for (int64_t j = 0; j < self->size; j++) {
        if (!tw_is_within(inner[j], outer[j])) {
            return false;
        }
    }
    return true;
}

bool tw_boxes_meet(const tw_analyst *self, const tw_interval *a, const tw_interval *b) {
    for (int64_t j = 0; j < self->size; j++) {
        if (tw_is_empty(tw_intersect(a[j], b[j]))) {
            return false;
        }
    }
    return true;
}

bool tw_is_point(const tw_analyst *self, const tw_interval *box) {
    bool point = true;
    for (int64_t j = 0; j < self->size; j++) {
        point &= box[j].low == box[j].high;
    }
    return point;
}

void tw_centre_of(const tw_analyst *self, const tw_interval *box, tw_interval *centre) {
    for (int64_t j = 0; j < self->size; j++) {
        centre[j] = tw_exactly(tw_middle(box[j]));
    }
}

tw_interval *tw_clipped(tw_analyst *self, const tw_interval *box, double distance) {
    tw_interval *part = tw_new_box(self, box);
    for (int64_t j = 0; j < self->size; j++) {
        const double near = tw_nearest(box[j], 0);
        part[j] = (tw_interval){isinf(box[j].low) ? near - distance : box[j].low,
                                isinf(box[j].high) ? near + distance : box[j].high};
    }
    return part;
}
