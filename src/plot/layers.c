/* Draws the layers that are made of points. */
#include "plot/painter.h"

#include <string.h>

static const double NOTE_SIZE = 9;
static const double FAINT = 0.25;       /* the opacity of a track beneath its overlay */
static const double MARK_SPACING = 3.2; /* between the marks of a line, in radii */
static const double EDGE_WIDTH = 1.4;   /* on both sides together */
static const double HEAD_LENGTH = 7;

/* The ends of a rule, or else of a layer's segment that ends at point i. */
static void place_segment(const tw_painter *painter, const tw_plot_layer *layer, int64_t i, tw_xy *from,
                          tw_xy *to) {
    const tw_xy a = tw_place(painter, layer->points[i - 1]);
    const tw_xy b = tw_place(painter, layer->points[i]);
    *from = a;
    *to = b;
    if (layer->kind == TW_LAYER_RULE) {
        const double reach = tw_xy_distance(a, painter->corner) + painter->size.x + painter->size.y;
        *from = tw_xy_between(a, b, -reach / tw_xy_distance(a, b));
        *to = tw_xy_between(a, b, reach / tw_xy_distance(a, b));
    }
}

static void draw_marks(const tw_painter *painter, const tw_plot_layer *layer, const tw_style *style) {
    const double spacing = layer->kind == TW_LAYER_LINE ? MARK_SPACING * style->radius : 0;
    tw_xy last[2] = {{INFINITY, 0}, {INFINITY, 0}}; /* two, for a path that swings from side to side */
    for (int64_t i = 0; style->mark != TW_MARK_NONE && i < layer->count; i++) {
        const tw_xy at = tw_place(painter, layer->points[i]);
        if (tw_is_in_panel(painter, at, 0.5) && tw_xy_distance(at, last[0]) >= spacing &&
            tw_xy_distance(at, last[1]) >= spacing) {
            tw_draw_mark(painter, at, style);
            last[1] = last[0];
            last[0] = at;
        }
    }
}

static void outline_line(const tw_painter *painter, const tw_plot_layer *layer) {
    tw_xy pen_at = {NAN, NAN};
    for (int64_t i = 1; i < layer->count; i++) {
        tw_xy from, to;
        place_segment(painter, layer, i, &from, &to);
        if (tw_cut_segment(painter, &from, &to)) {
            if (from.x != pen_at.x || from.y != pen_at.y) {
                painter->calls->move(painter->canvas, from);
            }
            painter->calls->line(painter->canvas, to);
            pen_at = to;
        }
    }
}

static void draw_line(const tw_painter *painter, const tw_plot_layer *layer) {
    tw_style style = layer->style;
    if (layer->steps && painter->overlay) {
        tw_overlay_track(painter, layer);
        style.opacity *= FAINT;
    }
    if (painter->has_density) { /* a white edge lifts a line off the darkest shades */
        outline_line(painter, layer);
        painter->calls->stroke(painter->canvas,
                               &(tw_pen){TW_WHITE, style.opacity, .width = style.width + EDGE_WIDTH});
    }
    const tw_pen pen = tw_pen_of(&style);
    outline_line(painter, layer);
    painter->calls->stroke(painter->canvas, &pen);
    draw_marks(painter, layer, &style);
}

static void draw_arrow(const tw_painter *painter, tw_xy from, tw_xy to, const tw_style *style) {
    const double length = fmin(HEAD_LENGTH, tw_xy_distance(from, to));
    const tw_plate head = {to, {2 * length, 0.75 * length}, atan2(to.y - from.y, to.x - from.x)};
    const tw_pen pen = tw_pen_of(style);
    tw_stroke_segment(painter, from, tw_plate_point(&head, -0.9, 0), &pen);
    painter->calls->move(painter->canvas, to);
    painter->calls->line(painter->canvas, tw_plate_point(&head, -1, 1));
    painter->calls->line(painter->canvas, tw_plate_point(&head, -1, -1));
    painter->calls->fill(painter->canvas, style->colour, style->opacity);
}

static void draw_area(const tw_painter *painter, const tw_plot_layer *layer) {
    static const double REACH = 5000; /* cairo's coordinates have few bits */
    for (int64_t i = 0; i < layer->count; i++) {
        const tw_xy at = tw_place(painter, layer->points[i]);
        const tw_xy near = {fmax(fmin(at.x, REACH), -REACH), fmax(fmin(at.y, REACH), -REACH)};
        (i == 0 ? painter->calls->move : painter->calls->line)(painter->canvas, near);
    }
    tw_shade(painter, &layer->style, painter->corner, painter->size);
}

static void take_places(tw_painter *painter, const tw_plot_layer *layer) {
    const bool is_line =
        layer->kind == TW_LAYER_LINE || layer->kind == TW_LAYER_RULE || layer->kind == TW_LAYER_ARROW;
    for (int64_t i = 1; is_line && i < layer->count; i++) {
        tw_xy from, to;
        place_segment(painter, layer, i, &from, &to);
        tw_take_segment(painter, from, to);
    }
    const double side = 2.6 * layer->style.radius;
    for (int64_t i = 0; (is_line || layer->kind == TW_LAYER_MARKS) && i < layer->count; i++) {
        if (layer->style.mark != TW_MARK_NONE || layer->kind == TW_LAYER_ARROW) {
            tw_take_plate(painter, &(tw_plate){tw_place(painter, layer->points[i]), {side, side}, 0});
        }
    }
}

static void draw_note(tw_painter *painter, const tw_plot_layer *layer) {
    static const tw_xy sides[] = {{1, -1}, {-1, -1}, {1, 1}, {-1, 1}, {1, 0}, {-1, 0}, {0, -1}, {0, 1}};
    const tw_lettering note = {layer->text, NOTE_SIZE, layer->style.colour, 0.8 * painter->size.x,
                               .anchor = {0.5, 0.5}};
    const tw_xy size = painter->calls->measure(painter->canvas, &note);
    const tw_xy at = tw_place(painter, layer->points[0]);
    for (int gap = 5; gap <= 13; gap += 4) {
        for (size_t k = 0; k < sizeof sides / sizeof *sides; k++) {
            const tw_plate plate = {
                {at.x + sides[k].x * (size.x / 2 + gap), at.y + sides[k].y * (size.y / 2 + gap)}, size, 0};
            if (tw_plate_is_free(painter, &plate)) {
                tw_take_plate(painter, &plate);
                tw_outline_plate(painter, &plate);
                painter->calls->fill(painter->canvas, TW_WHITE, 0.7);
                painter->calls->write(painter->canvas, &note, plate.centre);
                return;
            }
        }
    }
}

static void draw_layer(tw_painter *painter, const tw_plot_layer *layer) {
    tw_xy from, to;
    switch (layer->kind) {
    case TW_LAYER_LINE:
    case TW_LAYER_RULE:
        draw_line(painter, layer);
        break;
    case TW_LAYER_MARKS:
        draw_marks(painter, layer, &layer->style);
        break;
    case TW_LAYER_AREA:
        draw_area(painter, layer);
        break;
    case TW_LAYER_ARROW:
        place_segment(painter, layer, 1, &from, &to);
        if (tw_cut_segment(painter, &from, &to)) {
            draw_arrow(painter, from, to, &layer->style);
        }
        break;
    case TW_LAYER_NOTE:
        draw_note(painter, layer);
        break;
    case TW_LAYER_DENSITY:
        tw_draw_density(painter, layer);
        painter->has_density = true;
        break;
    case TW_LAYER_CONTOURS:
        tw_draw_contours(painter, layer);
        break;
    case TW_LAYER_REGION:
        tw_draw_region(painter, layer);
        break;
    case TW_LAYER_LEVEL:
        tw_draw_level(painter, layer);
        break;
    }
}

void tw_draw_layers(tw_painter *painter, const tw_plot_panel *panel) {
    painter->has_density = false;
    memset(painter->taken, 0, sizeof painter->taken);
    for (const tw_plot_layer *layer = panel->first; layer; layer = layer->next) {
        take_places(painter, layer);
        if (layer->kind == TW_LAYER_LEVEL) {
            tw_take_level(painter, layer);
        }
    }
    for (const tw_plot_layer *layer = panel->first; layer; layer = layer->next) {
        const double spill =
            layer->kind == TW_LAYER_MARKS ? 2 * layer->style.radius : 0; /* a mark on the edge is whole */
        tw_outline_box(painter, (tw_xy){painter->corner.x - spill, painter->corner.y - spill},
                       (tw_xy){painter->size.x + 2 * spill, painter->size.y + 2 * spill});
        painter->calls->clip(painter->canvas);
        draw_layer(painter, layer);
        painter->calls->unclip(painter->canvas);
    }
}

void tw_draw_key(tw_painter *painter, const tw_plot_layer *layer, tw_xy at, double width) {
    static const int SHADES = 5;
    const tw_xy end = {at.x + width, at.y};
    const tw_xy corner = {at.x, at.y - 4.5};
    const tw_xy size = {width, 9};
    tw_style style = layer->style;
    const tw_pen pen = tw_pen_of(&style);
    if (layer->kind == TW_LAYER_AREA || layer->kind == TW_LAYER_REGION) {
        tw_outline_box(painter, corner, size);
        tw_shade(painter, &style, corner, size);
    } else if (layer->kind == TW_LAYER_DENSITY) {
        for (int k = 0; k < SHADES; k++) {
            const double left = width * k / SHADES;
            tw_outline_box(painter, (tw_xy){corner.x + left, corner.y}, (tw_xy){width - left, size.y});
            painter->calls->fill(painter->canvas, tw_density_colour(&style, k / (SHADES - 1.0)), 1);
        }
    } else if (layer->kind == TW_LAYER_ARROW) {
        draw_arrow(painter, at, end, &style);
    } else if (layer->kind != TW_LAYER_MARKS) {
        tw_stroke_segment(painter, at, end, &pen);
    }
    if (style.mark != TW_MARK_NONE && (layer->kind == TW_LAYER_MARKS || layer->kind == TW_LAYER_LINE)) {
        style.radius = fmax(style.radius, 2.6);
        style.opacity = fmax(style.opacity, 0.85);
        tw_draw_mark(painter, tw_xy_between(at, end, 0.5), &style);
    }
}
