/* The legend. A label is listed once in a figure, under the first panel that has it. */
#include "plot/painter.h"

#include <string.h>

enum {
    MOST_ENTRIES = 48
};

static const double TEXT_SIZE = 9.5, LINE_HEIGHT = 15, KEY_WIDTH = 22, KEY_GAP = 4, ENTRY_GAP = 14;

/* The first layer of the figure with the same label, and its panel. */
static const tw_plot_layer *first_like(const tw_figure *figure, const tw_plot_layer *layer,
                                       const tw_plot_panel **panel) {
    for (*panel = figure->panels;; ++*panel) {
        for (const tw_plot_layer *other = (*panel)->first; other; other = other->next) {
            if (other->style.label && strcmp(other->style.label, layer->style.label) == 0) {
                return other;
            }
        }
    }
}

bool tw_panels_share_labels(const tw_plot_panel *first, const tw_plot_panel *end) {
    for (const tw_plot_panel *panel = first; panel < end; panel++) {
        for (const tw_plot_layer *layer = panel->first; layer; layer = layer->next) {
            const tw_plot_panel *lister = panel;
            if (layer->style.label && first_like(panel->figure, layer, &lister) && lister >= first &&
                lister < panel) {
                return true;
            }
        }
    }
    return false;
}

/* Entries fill the lines from the left. Returns the width of the block. */
static double place_columns(const double *widths, int count, int columns, double *lefts) {
    lefts[0] = 0;
    for (int column = 0; column < columns; column++) {
        lefts[column + 1] = 0;
        for (int k = column; k < count; k += columns) {
            lefts[column + 1] = fmax(lefts[column + 1], lefts[column] + widths[k]);
        }
    }
    return lefts[columns] - ENTRY_GAP;
}

double tw_put_legend(tw_painter *painter, const tw_plot_panel *first, const tw_plot_panel *end,
                     tw_range across, double top, bool draws) {
    const tw_plot_layer *entries[MOST_ENTRIES];
    double widths[MOST_ENTRIES];
    int count = 0;
    const double room = across.high - across.low;
    tw_lettering label = {NULL, TEXT_SIZE, TW_INK, room - KEY_WIDTH - KEY_GAP, .anchor = {0, 0.5}};
    for (const tw_plot_panel *panel = first, *lister = NULL; panel < end; panel++) {
        for (const tw_plot_layer *layer = panel->first; layer && count < MOST_ENTRIES; layer = layer->next) {
            if (layer->style.label && first_like(panel->figure, layer, &lister) == layer) {
                label.text = layer->style.label;
                widths[count] =
                    KEY_WIDTH + KEY_GAP + painter->calls->measure(painter->canvas, &label).x + ENTRY_GAP;
                entries[count++] = layer;
            }
        }
    }
    double lefts[MOST_ENTRIES + 1];
    int columns = count;
    while (place_columns(widths, count, columns, lefts) > room && columns > 1) {
        columns--;
    }
    for (int k = 0; draws && k < count; k++) {
        const int line = k / columns;
        const tw_xy at = {across.low + (room - lefts[columns] + ENTRY_GAP) / 2 + lefts[k % columns],
                          top + (line + 0.6) * LINE_HEIGHT};
        label.text = entries[k]->style.label;
        tw_draw_key(painter, entries[k], at, KEY_WIDTH);
        painter->calls->write(painter->canvas, &label, (tw_xy){at.x + KEY_WIDTH + KEY_GAP, at.y});
    }
    return count > 0 ? ceil((double)count / columns) * LINE_HEIGHT : 0;
}
