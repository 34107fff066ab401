/* Lays a figure out: its title, rows of panels with a legend under each, and its caption. A panel's box has
 * its own size, and the page grows to hold the measured text around it. */
#include "base/integers.h"
#include "plot/painter.h"

enum {
    GRID_COLOUR = 0xE6E6E6,
    FRAME_COLOUR = 0x444444,
    CAPTION_COLOUR = 0x555555,
};

static const double TITLE_SIZE = 13, PANEL_TITLE_SIZE = 11, AXIS_TITLE_SIZE = 10.5, TICK_SIZE = 9.5;
static const double CAPTION_SIZE = 9;
static const double EDGE = 12, COLUMN_GAP = 16, ROW_GAP = 10, GAP = 4, TICK_LENGTH = 3.5, LINE = 0.7;
static const double LONGEST_NAME = 170;

typedef struct ruler {
    tw_axis axis;
    tw_ticks ticks;
    char title[2 * TW_NAME_SIZE];
    tw_xy label_size; /* of the largest */
} ruler;

typedef struct frame {
    ruler x, y;
    double left, right, top, bottom; /* the margins around the box */
} frame;

typedef struct page {
    tw_painter *painter;
    const tw_figure *figure;
    int columns;
    frame frames[TW_MOST_PANELS];
    double box_left[TW_MOST_PANELS]; /* of each column */
    double width;
    bool draws; /* the first pass only measures */
} page;

static tw_xy size_of(const tw_painter *painter, const tw_lettering *lettering) {
    const bool is_empty = !lettering->text || !*lettering->text;
    return is_empty ? (tw_xy){0} : painter->calls->measure(painter->canvas, lettering);
}

/* Returns the height that it takes, with a gap. */
static double put_text(const page *page, tw_lettering lettering, tw_xy at) {
    const double height = size_of(page->painter, &lettering).y;
    if (page->draws && height > 0) {
        page->painter->calls->write(page->painter->canvas, &lettering, at);
    }
    return height > 0 ? height + GAP : 0;
}

static tw_lettering tick_label(const ruler *ruler, int k, tw_xy anchor) {
    const char *text = ruler->axis.kind == TW_AXIS_NAMES ? ruler->axis.names[k] : ruler->ticks.labels[k].text;
    return (tw_lettering){text, TICK_SIZE, TW_INK, LONGEST_NAME, .anchor = anchor};
}

static tw_lettering heading(const char *text, double size, double room, double anchor_y) {
    return (tw_lettering){text, size, TW_INK, room, 2, .anchor = {0.5, anchor_y}};
}

/* Takes fewer ticks until their labels are well apart. */
static void choose_ruler(const tw_painter *painter, const tw_plot_panel *panel, bool vertical, ruler *ruler) {
    const double length = vertical ? panel->size.y : panel->size.x;
    ruler->axis = tw_axis_settled(panel, vertical);
    bool crowded = true;
    for (int wanted = (int)fmax(length / (vertical ? 28 : 36), 4); crowded && wanted >= 2; wanted--) {
        tw_choose_ticks(&ruler->axis, wanted, &ruler->ticks);
        ruler->label_size = (tw_xy){0};
        crowded = false;
        double free_from = -INFINITY;
        for (int k = 0; k < ruler->ticks.count; k++) {
            const tw_lettering label = tick_label(ruler, k, (tw_xy){0});
            const tw_xy size = size_of(painter, &label);
            const double at = length * tw_axis_share(&ruler->axis, ruler->ticks.values[k]);
            ruler->label_size = (tw_xy){fmax(ruler->label_size.x, size.x), fmax(ruler->label_size.y, size.y)};
            crowded = crowded || (!vertical && at - size.x / 2 < free_from);
            free_from = at + size.x / 2 + 2 * GAP;
        }
    }
    snprintf(ruler->title, sizeof ruler->title, "%.*s%s", TW_NAME_SIZE + 128,
             ruler->axis.title ? ruler->axis.title : "", tw_less_offset(ruler->ticks.offset).text);
}

static void measure_frame(const page *page, const tw_plot_panel *panel, frame *frame) {
    choose_ruler(page->painter, panel, false, &frame->x);
    choose_ruler(page->painter, panel, true, &frame->y);
    const tw_xy nowhere = {0};
    frame->right = frame->x.label_size.x / 2;
    frame->left =
        fmax(frame->right,
             TICK_LENGTH + 2 * GAP + frame->y.label_size.x +
                 put_text(page, heading(frame->y.title, AXIS_TITLE_SIZE, panel->size.y, 0), nowhere));
    frame->top =
        2 + fmax(GAP, put_text(page, heading(panel->title, PANEL_TITLE_SIZE, panel->size.x, 0), nowhere));
    frame->bottom = TICK_LENGTH + 1.5 * GAP + frame->x.label_size.y +
                    put_text(page, heading(frame->x.title, AXIS_TITLE_SIZE, panel->size.x, 0), nowhere);
}

static bool has_field(const tw_plot_panel *panel) {
    const tw_plot_layer *layer = panel->first;
    while (layer && layer->kind != TW_LAYER_CONTOURS && layer->kind != TW_LAYER_REGION) {
        layer = layer->next;
    }
    return layer != NULL;
}

static void draw_ticks(const page *page, const frame *frame, bool with_grid) {
    const tw_painter *painter = page->painter;
    const tw_pen grid = {GRID_COLOUR, .opacity = 1, .width = 0.5};
    const tw_pen tick = {FRAME_COLOUR, .opacity = 1, .width = LINE};
    const tw_xy near = painter->corner;
    const tw_xy far = {near.x + painter->size.x, near.y + painter->size.y};
    for (int k = 0; k < frame->x.ticks.count; k++) {
        const double x = near.x + painter->size.x * tw_axis_share(&painter->x, frame->x.ticks.values[k]);
        tw_stroke_segment(painter, (tw_xy){x, far.y}, (tw_xy){x, with_grid ? near.y : far.y}, &grid);
        tw_stroke_segment(painter, (tw_xy){x, far.y}, (tw_xy){x, far.y + TICK_LENGTH}, &tick);
        put_text(page, tick_label(&frame->x, k, (tw_xy){0.5, 0}), (tw_xy){x, far.y + TICK_LENGTH + GAP / 2});
    }
    for (int k = 0; k < frame->y.ticks.count; k++) {
        const double y = far.y - painter->size.y * tw_axis_share(&painter->y, frame->y.ticks.values[k]);
        tw_stroke_segment(painter, (tw_xy){near.x, y}, (tw_xy){with_grid ? far.x : near.x, y}, &grid);
        tw_stroke_segment(painter, (tw_xy){near.x, y}, (tw_xy){near.x - TICK_LENGTH, y}, &tick);
        put_text(page, tick_label(&frame->y, k, (tw_xy){1, 0.5}), (tw_xy){near.x - TICK_LENGTH - GAP / 2, y});
    }
}

static void draw_panel(const page *page, const tw_plot_panel *panel, const frame *frame, tw_xy corner) {
    tw_painter *painter = page->painter;
    const tw_xy size = panel->size;
    painter->x = frame->x.axis;
    painter->y = frame->y.axis;
    painter->corner = corner;
    painter->size = size;
    draw_ticks(page, frame, !has_field(panel));
    tw_outline_box(painter, (tw_xy){corner.x - LINE / 2, corner.y - LINE / 2},
                   (tw_xy){size.x + LINE, size.y + LINE});
    painter->calls->stroke(painter->canvas, &(tw_pen){FRAME_COLOUR, .opacity = 1, .width = LINE});
    tw_draw_layers(painter, panel);

    const tw_xy middle = {corner.x + size.x / 2, corner.y + size.y / 2};
    put_text(page, heading(panel->title, PANEL_TITLE_SIZE, size.x, 1), (tw_xy){middle.x, corner.y - GAP - 1});
    put_text(page, heading(frame->x.title, AXIS_TITLE_SIZE, size.x, 0),
             (tw_xy){middle.x, corner.y + size.y + TICK_LENGTH + 1.5 * GAP + frame->x.label_size.y});
    tw_lettering side = heading(frame->y.title, AXIS_TITLE_SIZE, size.y, 1);
    side.angle = -M_PI / 2;
    put_text(page, side, (tw_xy){corner.x - TICK_LENGTH - 2 * GAP - frame->y.label_size.x, middle.y});
}

/* Each panel of a row has its own, unless they share labels. Returns the height. */
static double put_legends(const page *page, int first, int end, double top) {
    const tw_plot_panel *panels = page->figure->panels;
    if (end - first == 1 || tw_panels_share_labels(panels + first, panels + end)) {
        const double right = end - first < page->columns
                                 ? page->box_left[end - first] - page->frames[first].left
                                 : page->width;
        return tw_put_legend(page->painter, panels + first, panels + end, (tw_range){EDGE, right - EDGE}, top,
                             page->draws);
    }
    double height = 0;
    for (int p = first; p < end; p++) {
        const double left = page->box_left[p - first];
        const tw_range across = {left - EDGE, left + panels[p].size.x + EDGE};
        height =
            fmax(height, tw_put_legend(page->painter, panels + p, panels + p + 1, across, top, page->draws));
    }
    return height;
}

static void place_columns(page *page) {
    double x = EDGE;
    for (int column = 0; column < page->columns; column++) {
        double left = 0, rest = 0;
        for (int p = column; p < page->figure->panel_count; p += page->columns) {
            left = fmax(left, page->frames[p].left);
            rest = fmax(rest, page->figure->panels[p].size.x + page->frames[p].right);
        }
        page->box_left[column] = x + left;
        x += left + rest + COLUMN_GAP;
    }
    page->width = ceil(x - COLUMN_GAP + EDGE);
}

/* Returns the page's height. */
static double put_rows(const page *page) {
    const tw_figure *figure = page->figure;
    const double room = page->width - 2 * EDGE;
    double y =
        EDGE + put_text(page, heading(figure->title, TITLE_SIZE, room, 0), (tw_xy){page->width / 2, EDGE});
    for (int first = 0; first < figure->panel_count; first += page->columns) {
        const int end = (int)tw_min(first + page->columns, figure->panel_count);
        double top = 0, rest = 0;
        for (int p = first; p < end; p++) {
            top = fmax(top, page->frames[p].top);
            rest = fmax(rest, figure->panels[p].size.y + page->frames[p].bottom);
        }
        y += top + (first > 0 ? ROW_GAP : GAP);
        for (int p = first; page->draws && p < end; p++) {
            draw_panel(page, &figure->panels[p], &page->frames[p], (tw_xy){page->box_left[p - first], y});
        }
        y += rest + put_legends(page, first, end, y + rest);
    }
    const tw_lettering caption = {figure->caption, CAPTION_SIZE, CAPTION_COLOUR, room, 6, .anchor = {0.5, 0}};
    return ceil(y + put_text(page, caption, (tw_xy){page->width / 2, y + GAP}) + EDGE);
}

tw_xy tw_draw_figure(tw_painter *painter, const tw_figure *figure, tw_picture_format format, FILE *stream) {
    const int count = figure->panel_count;
    const int usual_columns = count == 4 ? 2 : 3;
    page page = {painter, figure,
                 .columns = (int)tw_min(figure->columns > 0 ? figure->columns : usual_columns, count)};
    for (int p = 0; p < count; p++) {
        measure_frame(&page, &figure->panels[p], &page.frames[p]);
    }
    place_columns(&page);
    const tw_xy size = {page.width, put_rows(&page)};
    painter->calls->begin(painter->canvas, format, size, stream);
    page.draws = true;
    put_rows(&page);
    return size;
}
