/* Drawing within one panel. Positions are in points on the page, unless they are called data. */
#ifndef TW_PLOT_PAINTER_H
#define TW_PLOT_PAINTER_H

#include "plot/axis.h"

enum {
    TW_PLACES_ACROSS = 192
};

typedef struct tw_painter {
    const tw_canvas_calls *calls;
    tw_canvas *canvas;
    FILE *overlay;    /* if there is one, tracks are drawn faintly, and written to it as SVG for a slider */
    bool failed;      /* for want of memory */
    bool has_density; /* the panel, beneath what is drawn next */

    /* The panel that is being drawn. */
    tw_axis x, y;
    tw_xy corner, size;
    bool taken[TW_PLACES_ACROSS * TW_PLACES_ACROSS]; /* by lines, marks and text, which labels keep off */
} tw_painter;

/* A rectangle that may be turned. */
typedef struct tw_plate {
    tw_xy centre, size;
    double angle;
} tw_plate;

static inline bool tw_xy_is_finite(tw_xy point) {
    return isfinite(point.x) && isfinite(point.y);
}

static inline double tw_xy_distance(tw_xy a, tw_xy b) {
    return sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y)); /* on the page nothing overflows */
}

static inline tw_xy tw_xy_between(tw_xy a, tw_xy b, double share) {
    return (tw_xy){a.x + share * (b.x - a.x), a.y + share * (b.y - a.y)};
}

/* painter.c */

tw_xy tw_place(const tw_painter *painter, tw_xy data);
bool tw_is_in_panel(const tw_painter *painter, tw_xy point, double margin);

/* Cuts a segment to the panel and a margin around it. False if nothing is left. */
bool tw_cut_segment(const tw_painter *painter, tw_xy *from, tw_xy *to);

void tw_outline_box(const tw_painter *painter, tw_xy corner, tw_xy size);
void tw_outline_plate(const tw_painter *painter, const tw_plate *plate);
void tw_stroke_segment(const tw_painter *painter, tw_xy from, tw_xy to, const tw_pen *pen);
void tw_draw_mark(const tw_painter *painter, tw_xy at, const tw_style *style);
tw_pen tw_pen_of(const tw_style *style);
tw_colour tw_blend(tw_colour from, tw_colour to, double share);

/* The point at these shares of a plate's half width and half height from its centre. */
tw_xy tw_plate_point(const tw_plate *plate, double along, double across);

void tw_take_segment(tw_painter *painter, tw_xy from, tw_xy to);
void tw_take_plate(tw_painter *painter, const tw_plate *plate);
bool tw_plate_is_free(const tw_painter *painter, const tw_plate *plate);

/* layers.c */

void tw_draw_layers(tw_painter *painter, const tw_plot_panel *panel);

/* The sample of a layer in the legend, to the right of `at`. */
void tw_draw_key(tw_painter *painter, const tw_plot_layer *layer, tw_xy at, double width);

/* fields.c */

void tw_draw_density(tw_painter *painter, const tw_plot_layer *layer);
void tw_draw_contours(tw_painter *painter, const tw_plot_layer *layer);
void tw_draw_level(tw_painter *painter, const tw_plot_layer *layer);
void tw_take_level(tw_painter *painter, const tw_plot_layer *layer);
void tw_draw_region(tw_painter *painter, const tw_plot_layer *layer);

/* Fills the outline, which lies within this box, as a region. */
void tw_shade(const tw_painter *painter, const tw_style *style, tw_xy corner, tw_xy size);

/* The colour of a density at a share of its greatest. */
tw_colour tw_density_colour(const tw_style *style, double share);

/* legend.c */

bool tw_panels_share_labels(const tw_plot_panel *first, const tw_plot_panel *end);

/* A centred block of the labels that these panels bring in. Returns its height. */
double tw_put_legend(tw_painter *painter, const tw_plot_panel *first, const tw_plot_panel *end,
                     tw_range across, double top, bool draws);

/* layout.c */

/* Begins the canvas at the size that the figure needs, which it returns, and draws the figure. */
tw_xy tw_draw_figure(tw_painter *painter, const tw_figure *figure, tw_picture_format format, FILE *stream);

/* html.c */

/* Adds a track to the overlay. */
void tw_overlay_track(const tw_painter *painter, const tw_plot_layer *layer);

/* Writes the element that holds a figure's SVG, its overlay and their slider. */
void tw_write_element(const tw_figure *figure, const char *svg, const char *overlay, tw_xy size,
                      FILE *stream);

#endif
