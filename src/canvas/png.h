/* Writing PNG. cairo's own writer tries every filter on every row, and then takes longer than the drawing. */
#ifndef TW_CANVAS_PNG_H
#define TW_CANVAS_PNG_H

#include <cairo.h>
#include <stdio.h>

/* `image` is in CAIRO_FORMAT_RGB24, and is spoilt. */
cairo_status_t tw_write_png(cairo_surface_t *image, FILE *stream);

#endif
