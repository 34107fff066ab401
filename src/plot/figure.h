/* A figure: panels, each with two axes and layers in the data's own units. Rendering lays them out.
 *
 * Everything lives in the figure's workspace, and the calls that add a layer copy what they are given, except
 * for fields. They do nothing when memory is short, and tw_figure_finish then fails. */
#ifndef TW_PLOT_FIGURE_H
#define TW_PLOT_FIGURE_H

#include "base/workspace.h"
#include "canvas/canvas.h"

#include <math.h>

/* Okabe and Ito's colours, which the colour-blind can tell apart, and greys. */
enum {
    TW_VERMILION = 0xD55E00,
    TW_BLUE = 0x0072B2,
    TW_GREEN = 0x009E73,
    TW_PURPLE = 0xCC79A7,
    TW_ORANGE = 0xE69F00,
    TW_SKY = 0x56B4E9,
    TW_INK = 0x1A1A1A,
    TW_GREY = 0x707070,
    TW_WHITE = 0xFFFFFF,
};

typedef enum tw_mark {
    TW_MARK_NONE = 0,
    TW_MARK_CIRCLE,
    TW_MARK_SQUARE,
    TW_MARK_UP, /* a triangle */
    TW_MARK_DIAMOND,
    TW_MARK_DOWN,
    TW_MARK_CROSS,
    TW_MARK_PLUS,
    TW_MARK_STAR,
} tw_mark;

/* Zeros are the defaults. */
typedef struct tw_style {
    const char *label; /* in the legend, which lists each label once; NULL is not listed */
    tw_colour colour;
    double opacity; /* 0 is 1 */
    double width;   /* of a line, in points */
    bool dashed;
    tw_mark mark;
    double radius; /* of a mark, in points */
    bool hollow;
    bool loose; /* an axis that finds its own range does not stretch to hold this layer */
} tw_style;

/* The colour and the mark of one of several series. They repeat after TW_MOST_RUNS. */
tw_style tw_series_style(int64_t index, const char *label);

typedef struct tw_range {
    double low, high;
} tw_range;

#define TW_EMPTY_RANGE ((tw_range){INFINITY, -INFINITY})

/* Ignores a value that is not finite. */
static inline void tw_range_hold(tw_range *range, double value) {
    if (isfinite(value)) {
        *range = (tw_range){fmin(range->low, value), fmax(range->high, value)};
    }
}

static inline tw_range tw_range_of(const double *values, int64_t count) {
    tw_range range = TW_EMPTY_RANGE;
    for (int64_t i = 0; i < count; i++) {
        tw_range_hold(&range, values[i]);
    }
    return range;
}

static inline bool tw_range_holds(tw_range range, double value) {
    return value >= range.low && value <= range.high;
}

/* The value at a share of the way from low to high. */
static inline double tw_range_at(tw_range range, double share) {
    return (1 - share) * range.low + share * range.high;
}

static inline double tw_range_share(tw_range range, double value) {
    return (value / 2 - range.low / 2) / (range.high / 2 - range.low / 2); /* halves cannot overflow */
}

/* Wider at each end by a share of its length. It has a length even if `range` is one point, or empty. */
tw_range tw_range_padded(tw_range range, double share);

typedef enum tw_axis_kind {
    TW_AXIS_LINEAR = 0,
    TW_AXIS_WHOLE,     /* with ticks at whole numbers only */
    TW_AXIS_LOG,       /* a value that is not positive is left out */
    TW_AXIS_LOG_COUNT, /* log(1 + value), for counts from 0 */
    TW_AXIS_DATES,     /* days since 1970-01-01 */
    TW_AXIS_NAMES,     /* vertical only: value i is names[i], from the top down */
} tw_axis_kind;

/* Its texts must be constants, or come from tw_figure_text. */
typedef struct tw_axis {
    const char *title;
    tw_axis_kind kind;
    tw_range range; /* zeros: whatever holds the layers */
    const char *const *names;
    int64_t name_count;
} tw_axis;

/* A function's values on an even grid, whose first and last nodes are at the ends of the ranges. Rows go up
 * in y. NaN is undefined. */
typedef struct tw_field {
    tw_range x, y;
    int64_t columns, rows;
    double *values;
} tw_field;

typedef enum tw_layer_kind {
    TW_LAYER_LINE,
    TW_LAYER_MARKS,
    TW_LAYER_AREA,
    TW_LAYER_RULE,
    TW_LAYER_ARROW,
    TW_LAYER_NOTE,
    TW_LAYER_DENSITY,
    TW_LAYER_CONTOURS,
    TW_LAYER_REGION,
    TW_LAYER_LEVEL,
} tw_layer_kind;

typedef struct tw_plot_layer {
    tw_layer_kind kind;
    tw_style style;
    tw_xy *points;
    int64_t count;
    double *steps; /* of a track: the iteration of each point */
    const char *text;
    tw_field field;
    double level;
    struct tw_plot_layer *next;
} tw_plot_layer;

typedef struct tw_plot_panel {
    tw_figure *figure;
    const char *title; /* a constant, or from tw_figure_text */
    tw_axis x, y;
    tw_xy size; /* of the box inside the axes, in points; margins are added to fit the text */
    tw_plot_layer *first, *last;
} tw_plot_panel;

enum {
    TW_MOST_PANELS = 12,
    TW_MOST_MARKS = 2000, /* in a scatter, before it becomes a density */
};

struct tw_figure {
    tw_workspace memory;
    const char *title;
    const char *caption;   /* small print at the foot, or NULL */
    const char *step_name; /* what the slider counts: "iteration" */
    int columns;           /* of panels; 0 chooses */
    int panel_count;
    tw_plot_panel panels[TW_MOST_PANELS];
};

tw_code tw_figure_create(const char *title, tw_figure **figure, tw_error *error);

/* Ends the making of a figure, which gave `code`. If that or an allocation failed, it frees the figure. */
tw_code tw_figure_finish(tw_figure **figure, tw_code code, tw_error *error);

/* A text that lasts as long as the figure. Never NULL. */
const char *tw_figure_text(tw_figure *figure, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Panels fill rows from the left. The three texts are copied, and may be NULL. */
tw_plot_panel *tw_add_panel(tw_figure *figure, const char *title, const char *x_title, const char *y_title);

/* Layers are drawn in the order in which they are added. A point that is not finite is left out, and breaks a
 * line. A line has marks too if its style names one, but not where they would crowd. */
void tw_add_line(tw_plot_panel *panel, const double *x, const double *y, int64_t count, tw_style style);
void tw_add_marks(tw_plot_panel *panel, const double *x, const double *y, int64_t count, tw_style style);
void tw_add_mark(tw_plot_panel *panel, tw_xy at, tw_style style);
void tw_add_segment(tw_plot_panel *panel, tw_xy from, tw_xy to, tw_style style);
void tw_add_arrow(tw_plot_panel *panel, tw_xy from, tw_xy to, tw_style style);

/* A line that the report's slider steps along. `steps` rise. */
void tw_add_track(tw_plot_panel *panel, const double *x, const double *y, const double *steps, int64_t count,
                  tw_style style);

/* The whole line through two points, on linear axes or parallel to one. */
void tw_add_rule(tw_plot_panel *panel, tw_xy through, tw_xy and_through, tw_style style);

/* The area between two curves, over the x at which both are finite. It is translucent by default. */
void tw_add_band(tw_plot_panel *panel, const double *x, const double *lower, const double *upper,
                 int64_t count, tw_style style);

/* Text beside a point, on whichever side is free. It is left out if none is. */
void tw_add_note(tw_plot_panel *panel, tw_xy at, const char *text, tw_colour colour);

/* Marks, fainter the more there are. Beyond TW_MOST_MARKS, the counts in small cells on linear axes. */
void tw_add_scatter(tw_plot_panel *panel, const double *x, const double *y, int64_t count, tw_style style);

/* A field of zeros in the figure's memory. Its `values` are NULL if there is no room. */
tw_field tw_figure_field(tw_figure *figure, tw_range x, tw_range y, int64_t columns, int64_t rows);

/* These take a field from tw_figure_field, on linear axes. */
void tw_add_contours(tw_plot_panel *panel,
                     tw_field field); /* shaded and labelled, at round levels of its own */
void tw_add_level(tw_plot_panel *panel, tw_field field, double level, tw_style style); /* one contour */

/* Fills where the field is above `level`, translucently by default. With style.dashed it is hatched. */
void tw_add_region(tw_plot_panel *panel, tw_field field, double level, tw_style style);

static inline tw_xy tw_field_node(const tw_field *field, double column, double row) {
    return (tw_xy){tw_range_at(field->x, column / (double)(field->columns - 1)),
                   tw_range_at(field->y, row / (double)(field->rows - 1))};
}

#endif
