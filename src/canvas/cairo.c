#include "canvas/canvas.h"
#include "canvas/png.h"

#include <cairo-pdf.h>
#include <cairo-svg.h>
#include <math.h>
#include <pango/pangocairo.h>
#include <stdlib.h>

enum {
    PIXELS_PER_POINT = 2,
    LONGEST_TEXT = 1024, /* bytes; no figure has room for more, and shaping takes time */
    FONT_SIZE = 16,      /* text is scaled from this, since each size would have all the fonts sorted again */
};

struct tw_canvas {
    PangoLayout *layout;
    cairo_t *cairo;
    FILE *png; /* which is written at the end; the other formats are written as they go */
};

/* pango reads the machine's fonts on a thread of its own. */
static void prepare(void) {
    pango_cairo_font_map_get_default();
}

static tw_canvas *open_canvas(void) {
    tw_canvas *canvas = calloc(1, sizeof *canvas);
    if (!canvas) {
        return NULL;
    }
    /* Without hinting, text has the same size in every format. */
    PangoContext *context = pango_font_map_create_context(pango_cairo_font_map_get_default());
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
    cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    pango_cairo_context_set_font_options(context, options);
    cairo_font_options_destroy(options);
    pango_context_set_round_glyph_positions(context, FALSE);

    canvas->layout = pango_layout_new(context);
    g_object_unref(context);
    PangoFontDescription *font = pango_font_description_from_string("DejaVu Sans,sans-serif");
    pango_font_description_set_absolute_size(font, FONT_SIZE * PANGO_SCALE);
    pango_layout_set_font_description(canvas->layout, font);
    pango_font_description_free(font);
    pango_layout_set_auto_dir(canvas->layout, FALSE); /* a right-to-left name does not turn a formula round */
    pango_layout_set_wrap(canvas->layout, PANGO_WRAP_WORD_CHAR);
    pango_layout_set_ellipsize(canvas->layout, PANGO_ELLIPSIZE_MIDDLE);
    PangoAttrList *attributes = pango_attr_list_new();
    pango_attr_list_insert(attributes,
                           pango_attr_insert_hyphens_new(FALSE)); /* they would be read as minus signs */
    pango_layout_set_attributes(canvas->layout, attributes);
    pango_attr_list_unref(attributes);
    return canvas;
}

/* The box of the text, at FONT_SIZE. */
static cairo_rectangle_t lay_out(tw_canvas *canvas, const tw_lettering *lettering) {
    char *text = g_utf8_make_valid(lettering->text, (gssize)strnlen(lettering->text, LONGEST_TEXT));
    for (char *byte = text; *byte; byte++) {
        *byte = (char)(g_ascii_iscntrl(*byte) ? ' ' : *byte);
    }
    pango_layout_set_text(canvas->layout, text, -1);
    g_free(text);

    const double room = lettering->room * FONT_SIZE / lettering->size;
    pango_layout_set_width(canvas->layout, room > 0 ? pango_units_from_double(room) : -1);
    pango_layout_set_height(canvas->layout, -MAX(lettering->lines, 1));
    pango_layout_set_alignment(canvas->layout,
                               lettering->anchor.x == 0.5 ? PANGO_ALIGN_CENTER : PANGO_ALIGN_LEFT);

    PangoRectangle box;
    pango_layout_get_extents(canvas->layout, NULL, &box);
    return (cairo_rectangle_t){pango_units_to_double(box.x), pango_units_to_double(box.y),
                               pango_units_to_double(box.width), pango_units_to_double(box.height)};
}

static tw_xy measure(tw_canvas *canvas, const tw_lettering *lettering) {
    const cairo_rectangle_t box = lay_out(canvas, lettering);
    return (tw_xy){box.width * lettering->size / FONT_SIZE, box.height * lettering->size / FONT_SIZE};
}

static cairo_status_t put_bytes(void *stream, const unsigned char *bytes, unsigned int count) {
    return fwrite(bytes, 1, count, stream) == count ? CAIRO_STATUS_SUCCESS : CAIRO_STATUS_WRITE_ERROR;
}

static void begin(tw_canvas *canvas, tw_picture_format format, tw_xy size, FILE *stream) {
    cairo_surface_t *surface = NULL;
    if (format == TW_PICTURE_PNG) {
        surface = cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)ceil(size.x * PIXELS_PER_POINT),
                                             (int)ceil(size.y * PIXELS_PER_POINT));
        cairo_surface_set_device_scale(surface, PIXELS_PER_POINT, PIXELS_PER_POINT);
        canvas->png = stream;
    } else if (format == TW_PICTURE_PDF) {
        surface = cairo_pdf_surface_create_for_stream(put_bytes, stream, size.x, size.y);
    } else {
        surface = cairo_svg_surface_create_for_stream(put_bytes, stream, size.x, size.y);
        cairo_svg_surface_set_document_unit(surface, CAIRO_SVG_UNIT_PT);
    }
    canvas->cairo = cairo_create(surface);
    cairo_surface_destroy(surface);
    cairo_set_source_rgb(canvas->cairo, 1, 1, 1);
    cairo_paint(canvas->cairo);
    cairo_set_fill_rule(canvas->cairo, CAIRO_FILL_RULE_EVEN_ODD);
    cairo_set_line_join(canvas->cairo, CAIRO_LINE_JOIN_ROUND);
}

static void move(tw_canvas *canvas, tw_xy to) {
    cairo_move_to(canvas->cairo, to.x, to.y);
}

static void line(tw_canvas *canvas, tw_xy to) {
    cairo_line_to(canvas->cairo, to.x, to.y);
}

static void join(tw_canvas *canvas) {
    cairo_close_path(canvas->cairo);
}

static void circle(tw_canvas *canvas, tw_xy centre, double radius) {
    cairo_new_sub_path(canvas->cairo);
    cairo_arc(canvas->cairo, centre.x, centre.y, radius, 0, 2 * M_PI);
    cairo_close_path(canvas->cairo);
}

static void set_colour(tw_canvas *canvas, tw_colour colour, double opacity) {
    cairo_set_source_rgba(canvas->cairo, (colour >> 16) / 255.0, (colour >> 8 & 255) / 255.0,
                          (colour & 255) / 255.0, opacity);
}

static void stroke(tw_canvas *canvas, const tw_pen *pen) {
    set_colour(canvas, pen->colour, pen->opacity);
    cairo_set_line_width(canvas->cairo, pen->width);
    cairo_set_dash(canvas->cairo, (double[]){pen->dash, pen->gap}, pen->dash > 0 ? 2 : 0, 0);
    cairo_stroke(canvas->cairo);
}

static void fill(tw_canvas *canvas, tw_colour colour, double opacity) {
    set_colour(canvas, colour, opacity);
    cairo_fill(canvas->cairo);
}

static void clip(tw_canvas *canvas) {
    cairo_save(canvas->cairo);
    cairo_clip(canvas->cairo);
}

static void unclip(tw_canvas *canvas) {
    cairo_restore(canvas->cairo);
}

static void write_text(tw_canvas *canvas, const tw_lettering *lettering, tw_xy at) {
    const cairo_rectangle_t box = lay_out(canvas, lettering);
    cairo_save(canvas->cairo);
    set_colour(canvas, lettering->colour, 1);
    cairo_translate(canvas->cairo, at.x, at.y);
    cairo_rotate(canvas->cairo, lettering->angle);
    cairo_scale(canvas->cairo, lettering->size / FONT_SIZE, lettering->size / FONT_SIZE);
    cairo_move_to(canvas->cairo, -box.x - lettering->anchor.x * box.width,
                  -box.y - lettering->anchor.y * box.height);
    pango_cairo_show_layout(canvas->cairo, canvas->layout);
    cairo_new_path(canvas->cairo);
    cairo_restore(canvas->cairo);
}

static const char *close_canvas(tw_canvas *canvas) {
    cairo_surface_t *surface = cairo_get_target(canvas->cairo);
    cairo_status_t status = cairo_status(canvas->cairo);
    if (canvas->png && status == CAIRO_STATUS_SUCCESS) {
        status = tw_write_png(surface, canvas->png);
    }
    cairo_surface_finish(surface);
    status = status == CAIRO_STATUS_SUCCESS ? cairo_surface_status(surface) : status;
    cairo_destroy(canvas->cairo);
    g_object_unref(canvas->layout);
    free(canvas);
    return status == CAIRO_STATUS_SUCCESS ? NULL : cairo_status_to_string(status);
}

TW_API const tw_canvas_calls tw_cairo_canvas = {
    .prepare = prepare,
    .open = open_canvas,
    .measure = measure,
    .begin = begin,
    .move = move,
    .line = line,
    .join = join,
    .circle = circle,
    .stroke = stroke,
    .fill = fill,
    .clip = clip,
    .unclip = unclip,
    .write = write_text,
    .close = close_canvas,
};
