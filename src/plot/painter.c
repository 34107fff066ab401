#include "plot/painter.h"

static const double MARGIN =
    8; /* lines are cut this far outside the panel, where the clip hides their ends */
static const double FAR = 1e12;

tw_xy tw_place(const tw_painter *painter, tw_xy data) {
    const tw_xy share = {tw_axis_share(&painter->x, data.x), tw_axis_share(&painter->y, data.y)};
    if (!tw_xy_is_finite(data) || isnan(share.x) || isnan(share.y)) {
        return (tw_xy){NAN, NAN};
    }
    return (tw_xy){painter->corner.x + painter->size.x * fmin(fmax(share.x, -FAR), FAR),
                   painter->corner.y + painter->size.y * (1 - fmin(fmax(share.y, -FAR), FAR))};
}

bool tw_is_in_panel(const tw_painter *painter, tw_xy point, double margin) {
    const tw_xy within = {point.x - painter->corner.x, point.y - painter->corner.y};
    return within.x >= -margin && within.x <= painter->size.x + margin && within.y >= -margin &&
           within.y <= painter->size.y + margin;
}

/* Narrows the shares of a segment to those at which one coordinate is in a range (Liang and Barsky). */
static void cut_shares(tw_range *shares, double from, double to, double corner, double size) {
    const double enters = (corner - MARGIN - from) / (to - from);
    const double leaves = (corner + size + MARGIN - from) / (to - from);
    shares->low = fmax(shares->low, fmin(enters, leaves));
    shares->high = fmin(shares->high, fmax(enters, leaves));
}

bool tw_cut_segment(const tw_painter *painter, tw_xy *from, tw_xy *to) {
    const tw_xy a = *from;
    const tw_xy b = *to;
    tw_range shares = {0, 1};
    cut_shares(&shares, a.x, b.x, painter->corner.x, painter->size.x);
    cut_shares(&shares, a.y, b.y, painter->corner.y, painter->size.y);
    if (!tw_xy_is_finite(a) || !tw_xy_is_finite(b) || shares.low > shares.high) {
        return false;
    }
    *from = tw_xy_between(a, b, shares.low);
    *to = shares.high < 1 ? tw_xy_between(a, b, shares.high) : b;
    return true;
}

tw_xy tw_plate_point(const tw_plate *plate, double along, double across) {
    const tw_xy reach = {along * plate->size.x / 2, across * plate->size.y / 2};
    const tw_xy turn = {cos(plate->angle), sin(plate->angle)};
    return (tw_xy){plate->centre.x + turn.x * reach.x - turn.y * reach.y,
                   plate->centre.y + turn.y * reach.x + turn.x * reach.y};
}

void tw_outline_plate(const tw_painter *painter, const tw_plate *plate) {
    painter->calls->move(painter->canvas, tw_plate_point(plate, -1, -1));
    painter->calls->line(painter->canvas, tw_plate_point(plate, 1, -1));
    painter->calls->line(painter->canvas, tw_plate_point(plate, 1, 1));
    painter->calls->line(painter->canvas, tw_plate_point(plate, -1, 1));
    painter->calls->join(painter->canvas);
}

void tw_outline_box(const tw_painter *painter, tw_xy corner, tw_xy size) {
    tw_outline_plate(painter, &(tw_plate){{corner.x + size.x / 2, corner.y + size.y / 2}, size, 0});
}

void tw_stroke_segment(const tw_painter *painter, tw_xy from, tw_xy to, const tw_pen *pen) {
    painter->calls->move(painter->canvas, from);
    painter->calls->line(painter->canvas, to);
    painter->calls->stroke(painter->canvas, pen);
}

tw_pen tw_pen_of(const tw_style *style) {
    return (tw_pen){style->colour, style->opacity, style->width, style->dashed ? 4.5 : 0, 2.5};
}

tw_colour tw_blend(tw_colour from, tw_colour to, double share) {
    tw_colour blend = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        blend |= (tw_colour)lround((1 - share) * (from >> shift & 255) + share * (to >> shift & 255))
                 << shift;
    }
    return blend;
}

static void outline_mark(const tw_painter *painter, tw_xy at, tw_mark mark, double radius) {
    /* Polygons of about the circle's area. The first corner is `turn` of a circle from the top. */
    static const struct {
        int corners;
        double turn, outer, inner; /* the corners' radii take turns */
    } shapes[] = {
        [TW_MARK_SQUARE] = {4, 0.125, 1.25, 1.25}, [TW_MARK_UP] = {3, 0, 1.45, 1.45},
        [TW_MARK_DIAMOND] = {4, 0, 1.3, 1.3},      [TW_MARK_DOWN] = {3, 0.5, 1.45, 1.45},
        [TW_MARK_CROSS] = {8, 0.125, 1.7, 0.55},   [TW_MARK_PLUS] = {8, 0, 1.7, 0.55},
        [TW_MARK_STAR] = {10, 0, 1.6, 0.68},
    };
    if (mark == TW_MARK_CIRCLE) {
        painter->calls->circle(painter->canvas, at, radius);
        return;
    }
    for (int k = 0; k < shapes[mark].corners; k++) {
        const double angle = 2 * M_PI * (shapes[mark].turn + (double)k / shapes[mark].corners);
        const double reach = radius * (k % 2 == 0 ? shapes[mark].outer : shapes[mark].inner);
        const tw_xy corner = {at.x + reach * sin(angle), at.y - reach * cos(angle)};
        (k == 0 ? painter->calls->move : painter->calls->line)(painter->canvas, corner);
    }
    painter->calls->join(painter->canvas);
}

void tw_draw_mark(const tw_painter *painter, tw_xy at, const tw_style *style) {
    if (style->radius > 3 && !style->hollow) { /* a white edge lifts a large mark off what it covers */
        outline_mark(painter, at, style->mark, style->radius);
        painter->calls->stroke(painter->canvas, &(tw_pen){.colour = TW_WHITE, .opacity = 1, .width = 1.6});
    }
    outline_mark(painter, at, style->mark, style->radius);
    painter->calls->fill(painter->canvas, style->hollow ? TW_WHITE : style->colour, style->opacity);
    if (style->hollow) {
        outline_mark(painter, at, style->mark, style->radius);
        painter->calls->stroke(painter->canvas, &(tw_pen){style->colour, style->opacity, .width = 1.1});
    }
}

/* The index of a point's place in `taken`, or -1 outside the panel. */
static int64_t place_of(const tw_painter *painter, tw_xy point) {
    if (!tw_is_in_panel(painter, point, -0.5)) {
        return -1;
    }
    return (int64_t)((point.y - painter->corner.y) / painter->size.y * TW_PLACES_ACROSS) * TW_PLACES_ACROSS +
           (int64_t)((point.x - painter->corner.x) / painter->size.x * TW_PLACES_ACROSS);
}

/* How many steps along a length miss no place. */
static int steps_over(const tw_painter *painter, double length) {
    return 1 + (int)(length * TW_PLACES_ACROSS / fmin(painter->size.x, painter->size.y));
}

void tw_take_segment(tw_painter *painter, tw_xy from, tw_xy to) {
    const int steps =
        tw_cut_segment(painter, &from, &to) ? steps_over(painter, tw_xy_distance(from, to)) : -1;
    for (int k = 0; k <= steps; k++) {
        const int64_t place = place_of(painter, tw_xy_between(from, to, (double)k / steps));
        if (place >= 0) {
            painter->taken[place] = true;
        }
    }
}

void tw_take_plate(tw_painter *painter, const tw_plate *plate) {
    const int steps = steps_over(painter, plate->size.y);
    for (int k = 0; k <= steps; k++) {
        const double across = 2.0 * k / steps - 1;
        tw_take_segment(painter, tw_plate_point(plate, -1, across), tw_plate_point(plate, 1, across));
    }
}

bool tw_plate_is_free(const tw_painter *painter, const tw_plate *plate) {
    const int rows = steps_over(painter, plate->size.y);
    const int columns = steps_over(painter, plate->size.x);
    for (int row = 0; row <= rows; row++) {
        const tw_xy from = tw_plate_point(plate, -1, 2.0 * row / rows - 1);
        const tw_xy to = tw_plate_point(plate, 1, 2.0 * row / rows - 1);
        for (int column = 0; column <= columns; column++) {
            const int64_t place = place_of(painter, tw_xy_between(from, to, (double)column / columns));
            if (place < 0 || painter->taken[place]) {
                return false;
            }
        }
    }
    return true;
}
