/* All that a picture asks of cairo and pango. They take long to load, so cairo.c is a shared library of its
 * own, which exports one table of calls. Lengths are in points, and y grows downwards. */
#ifndef TW_CANVAS_CANVAS_H
#define TW_CANVAS_CANVAS_H

#include <stdio.h>
#include <thalweg/plot.h>

typedef struct tw_canvas tw_canvas;

typedef struct tw_xy {
    double x, y;
} tw_xy;

typedef uint32_t tw_colour; /* 0xRRGGBB */

typedef struct tw_pen {
    tw_colour colour;
    double opacity, width;
    double dash, gap; /* 0 is a solid line */
} tw_pen;

/* Plain text in any script. What does not fit in `lines` lines of `room` points gives way to an ellipsis. */
typedef struct tw_lettering {
    const char *text;
    double size;
    tw_colour colour;
    double room;  /* 0 is any width */
    int lines;    /* 0 is 1 */
    double angle; /* clockwise, in radians */
    tw_xy
        anchor; /* the point of its box that is placed: (0, 0) is the top left, and (1, 1) the bottom right */
} tw_lettering;

typedef struct tw_canvas_calls {
    void (*prepare)(void); /* starts slow work in the background, which `open` would otherwise wait for */

    /* A canvas can measure text before its size is known. NULL if there is no memory. */
    tw_canvas *(*open)(void);
    tw_xy (*measure)(tw_canvas *canvas, const tw_lettering *lettering);
    void (*begin)(tw_canvas *canvas, tw_picture_format format, tw_xy size, FILE *stream);

    /* These add to the outline. */
    void (*move)(tw_canvas *canvas, tw_xy to);
    void (*line)(tw_canvas *canvas, tw_xy to);
    void (*join)(tw_canvas *canvas); /* back to the last move */
    void (*circle)(tw_canvas *canvas, tw_xy centre, double radius);

    /* These use it up. A point is inside if an odd number of loops go round it. */
    void (*stroke)(tw_canvas *canvas, const tw_pen *pen);
    void (*fill)(tw_canvas *canvas, tw_colour colour, double opacity);
    void (*clip)(tw_canvas *canvas);

    void (*unclip)(tw_canvas *canvas); /* undoes the last clip */
    void (*write)(tw_canvas *canvas, const tw_lettering *lettering, tw_xy at);

    /* Ends the picture and frees the canvas. Returns NULL, or what went wrong. */
    const char *(*close)(tw_canvas *canvas);
} tw_canvas_calls;

#endif
