/* Draws the layers that are made of a field. All are outlines, so they stay sharp at any size. */
#include "plot/contour.h"
#include "plot/painter.h"

#include <stdlib.h>

enum {
    DENSITY_SHADES = 9,
    LOWEST_GROUND = 0xC3D6E8,
    HIGHEST_GROUND = 0xFBFCFD,
    CONTOUR_COLOUR = 0x6A8299,
    LABEL_COLOUR = 0x34495E,
    LABELS_PER_LEVEL = 3,
};

static const double LABEL_SIZE = 8;
static const double LABEL_SPACING = 190; /* between the labels of one level */
static const double HATCH_SPACING = 6;

/* With its points on the page. It is empty if there is no memory. */
static tw_contour trace(tw_painter *painter, const tw_field *field, double level) {
    tw_contour contour;
    if (!tw_trace_contour(field, level, &contour)) {
        painter->failed = true;
        contour.count = 0;
    }
    for (int64_t i = 0; i < contour.count; i++) {
        contour.points[i].at = tw_place(painter, contour.points[i].at);
    }
    return contour;
}

/* Whether a line from `from` to `to` passes so near a point that it can be left out, which keeps files small.
 */
static bool is_on_the_way(tw_xy from, tw_xy point, tw_xy to) {
    const double length = tw_xy_distance(from, to);
    const double area = (point.x - from.x) * (to.y - from.y) - (point.y - from.y) * (to.x - from.x);
    return length < 16 && tw_xy_distance(from, point) <= length && fabs(area) <= 0.03 * length;
}

/* As whole loops to fill, or else as lines, which break at the rim. */
static void outline(const tw_painter *painter, const tw_contour *contour, bool as_loops) {
    tw_xy pen_at = {0};
    for (int64_t i = 0; i < contour->count; i++) {
        const tw_contour_point *point = &contour->points[i];
        if (point->on_rim && !as_loops) {
            continue;
        }
        const bool is_last = i + 1 == contour->count || point[1].starts || (point[1].on_rim && !as_loops);
        if (point->starts || (point[-1].on_rim && !as_loops)) {
            painter->calls->move(painter->canvas, pen_at = point->at);
        } else if (is_last || !is_on_the_way(pen_at, point->at, point[1].at)) {
            painter->calls->line(painter->canvas, pen_at = point->at);
        }
    }
}

void tw_shade(const tw_painter *painter, const tw_style *style, tw_xy corner, tw_xy size) {
    if (!style->dashed) {
        painter->calls->fill(painter->canvas, style->colour, style->opacity);
        return;
    }
    painter->calls->clip(painter->canvas);
    tw_outline_box(painter, corner, size);
    painter->calls->fill(painter->canvas, style->colour, style->opacity);
    for (int k = 0; k * HATCH_SPACING < size.x + size.y; k++) {
        painter->calls->move(painter->canvas, (tw_xy){corner.x + k * HATCH_SPACING, corner.y});
        painter->calls->line(painter->canvas,
                             (tw_xy){corner.x + k * HATCH_SPACING - size.y, corner.y + size.y});
    }
    painter->calls->stroke(painter->canvas, &(tw_pen){style->colour, .opacity = 0.4, .width = 0.4});
    painter->calls->unclip(painter->canvas);
}

void tw_draw_region(tw_painter *painter, const tw_plot_layer *layer) {
    const tw_contour contour = trace(painter, &layer->field, layer->level);
    outline(painter, &contour, true);
    tw_shade(painter, &layer->style, painter->corner, painter->size);
    free(contour.points);
}

void tw_draw_level(tw_painter *painter, const tw_plot_layer *layer) {
    const tw_contour contour = trace(painter, &layer->field, layer->level);
    const tw_pen pen = tw_pen_of(&layer->style);
    outline(painter, &contour, false);
    painter->calls->stroke(painter->canvas, &pen);
    free(contour.points);
}

void tw_take_level(tw_painter *painter, const tw_plot_layer *layer) {
    const tw_contour contour = trace(painter, &layer->field, layer->level);
    for (const tw_contour_point *point = contour.points; point && point < contour.points + contour.count;
         point++) {
        if (!point->starts && !point->on_rim && !point[-1].on_rim) {
            tw_take_segment(painter, point[-1].at, point->at);
        }
    }
    free(contour.points);
}

tw_colour tw_density_colour(const tw_style *style, double share) {
    return share < 0.7 ? tw_blend(TW_WHITE, style->colour, 0.25 + share * 0.75 / 0.7)
                       : tw_blend(style->colour, 0, 2 * (share - 0.7));
}

/* The cells with at least this count, joined along their rows. */
static void outline_cells(const tw_painter *painter, const tw_field *counts, double least) {
    for (int64_t row = 0; row < counts->rows; row++) {
        const double *cells = counts->values + row * counts->columns;
        for (int64_t first = 0, end = 0; first < counts->columns; first = ++end) {
            while (end < counts->columns && cells[end] >= least) {
                end++;
            }
            if (end > first) {
                const tw_xy a =
                    tw_place(painter, tw_field_node(counts, (double)first - 0.5, (double)row + 0.5));
                const tw_xy b =
                    tw_place(painter, tw_field_node(counts, (double)end - 0.5, (double)row - 0.5));
                tw_outline_box(painter, a, (tw_xy){b.x - a.x, b.y - a.y});
            }
        }
    }
}

/* Shades go by the cube root, so that single rows show and the core keeps its shape. */
void tw_draw_density(tw_painter *painter, const tw_plot_layer *layer) {
    double most = 2;
    for (int64_t i = 0; i < layer->field.columns * layer->field.rows; i++) {
        most = fmax(most, layer->field.values[i]);
    }
    for (int k = 0; k < DENSITY_SHADES; k++) {
        outline_cells(painter, &layer->field, pow(1 + (cbrt(most) - 1) * k / DENSITY_SHADES, 3));
        painter->calls->fill(painter->canvas, tw_density_colour(&layer->style, k / (DENSITY_SHADES - 1.0)),
                             layer->style.opacity);
    }
}

/* One level of a layer's contours, with its labels. */
typedef struct level_line {
    tw_contour contour;
    tw_range neighbours; /* the levels below and above */
    tw_numeral label;
    tw_plate plates[LABELS_PER_LEVEL];
    int plate_count;
} level_line;

static double value_under(const tw_painter *painter, const tw_field *field, tw_xy point) {
    const double x = tw_range_at(painter->x.range, (point.x - painter->corner.x) / painter->size.x);
    const double y = tw_range_at(painter->y.range, 1 - (point.y - painter->corner.y) / painter->size.y);
    const double column = round(tw_range_share(field->x, x) * (double)(field->columns - 1));
    const double row = round(tw_range_share(field->y, y) * (double)(field->rows - 1));
    const bool within =
        column >= 0 && column < (double)field->columns && row >= 0 && row < (double)field->rows;
    return within ? field->values[(int64_t)row * field->columns + (int64_t)column] : NAN;
}

/* Whether no other contour runs under the plate. */
static bool is_clear(const tw_painter *painter, const tw_field *field, const level_line *line,
                     const tw_plate *plate) {
    for (int along = -2; along <= 2; along++) {
        for (int across = -1; across <= 1; across += 2) {
            const double value =
                value_under(painter, field, tw_plate_point(plate, along / 2.0, 0.8 * across));
            if (!(value > line->neighbours.low && value < line->neighbours.high)) {
                return false;
            }
        }
    }
    return true;
}

/* Lays the plate along the contour from point `first`, and says how well it would read there: best where the
 * line is straight and level, away from the edges and from the level's other labels. -INFINITY if it does not
 * fit. */
static double lay_plate(const tw_painter *painter, const level_line *line, int64_t first, tw_plate *plate) {
    const tw_contour_point *points = line->contour.points;
    int64_t last = first;
    while (tw_xy_distance(points[first].at, points[last].at) < plate->size.x) {
        if (points[last].on_rim || ++last == line->contour.count || points[last].starts) {
            return -INFINITY;
        }
    }
    const tw_xy from = points[first].at;
    const tw_xy to = points[last].at;
    plate->centre = tw_xy_between(from, to, 0.5);
    plate->angle = atan((to.y - from.y) / (to.x - from.x));
    const double bend = tw_xy_distance(plate->centre, points[(first + last) / 2].at);
    for (int k = 0; k < line->plate_count; k++) {
        if (tw_xy_distance(plate->centre, line->plates[k].centre) < LABEL_SPACING) {
            return -INFINITY;
        }
    }
    const double edge = tw_is_in_panel(painter, plate->centre, -plate->size.x / 2 - 10) ? 0 : 2;
    return bend > 3.5 ? -INFINITY : -0.3 * bend - fabs(plate->angle) - edge;
}

static bool place_label(tw_painter *painter, const tw_field *field, level_line *line, tw_xy size) {
    double best = -INFINITY;
    for (int64_t first = 0; first < line->contour.count; first += 3 + line->contour.count / 1000) {
        tw_plate plate = {.size = size};
        const double merit = lay_plate(painter, line, first, &plate);
        const tw_plate roomy = {plate.centre, {size.x + 6, size.y + 5}, plate.angle};
        if (merit > best && is_clear(painter, field, line, &plate) && tw_plate_is_free(painter, &roomy)) {
            best = merit;
            line->plates[line->plate_count] = plate;
        }
    }
    if (isfinite(best)) {
        tw_take_plate(painter, &line->plates[line->plate_count++]);
    }
    return isfinite(best);
}

static void draw_level_line(tw_painter *painter, const tw_field *field, level_line *line) {
    tw_lettering label = {line->label.text, LABEL_SIZE, LABEL_COLOUR, .anchor = {0.5, 0.5}};
    const tw_xy size = {painter->calls->measure(painter->canvas, &label).x + 4, LABEL_SIZE};
    while (line->plate_count < LABELS_PER_LEVEL && place_label(painter, field, line, size)) {
    }
    tw_outline_box(painter, painter->corner, painter->size);
    for (int k = 0; k < line->plate_count; k++) {
        tw_outline_plate(painter, &line->plates[k]);
    }
    painter->calls->clip(painter->canvas); /* so the line has gaps for its labels */
    outline(painter, &line->contour, false);
    painter->calls->stroke(painter->canvas, &(tw_pen){CONTOUR_COLOUR, .opacity = 1, .width = 0.55});
    painter->calls->unclip(painter->canvas);
    for (int k = 0; k < line->plate_count; k++) {
        label.angle = line->plates[k].angle;
        painter->calls->write(painter->canvas, &label, line->plates[k].centre);
    }
}

void tw_draw_contours(tw_painter *painter, const tw_plot_layer *layer) {
    const tw_field *field = &layer->field;
    double levels[TW_MOST_LEVELS];
    const int count = tw_choose_levels(field, levels);
    level_line lines[TW_MOST_LEVELS];

    const tw_contour ground = trace(painter, field, -INFINITY);
    outline(painter, &ground, true);
    painter->calls->fill(painter->canvas, LOWEST_GROUND, 1);
    free(ground.points);
    for (int k = 0; k < count; k++) {
        lines[k] = (level_line){trace(painter, field, levels[k]),
                                {k > 0 ? levels[k - 1] : -INFINITY, k + 1 < count ? levels[k + 1] : INFINITY},
                                .label = tw_numeral_of(levels[k], 15)};
        outline(painter, &lines[k].contour, true);
        painter->calls->fill(painter->canvas, tw_blend(LOWEST_GROUND, HIGHEST_GROUND, (k + 1.0) / count), 1);
    }
    for (int k = 0; k < count; k++) {
        draw_level_line(painter, field, &lines[k]);
        free(lines[k].contour.points);
    }
}
