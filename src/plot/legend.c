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
    int lines = 0;
    for (int k = 0; k < count; lines++) {
        int next = k + 1;
        double used = widths[k] - ENTRY_GAP;
        while (next < count && used + widths[next] <= room) {
            used += widths[next++];
        }
        for (tw_xy at = {across.low + (room - used) / 2, top + (lines + 0.6) * LINE_HEIGHT};
             draws && k < next; at.x += widths[k++]) {
            label.text = entries[k]->style.label;
            tw_draw_key(painter, entries[k], at, KEY_WIDTH);
            painter->calls->write(painter->canvas, &label, (tw_xy){at.x + KEY_WIDTH + KEY_GAP, at.y});
        }
        k = next;
    }
    return lines * LINE_HEIGHT;
}
