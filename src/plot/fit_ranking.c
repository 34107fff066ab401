/* How well a classifier's probabilities rank the rows, and whether they come true as often as they say. */
#include "base/error.h"
#include "base/integers.h"
#include "plot/observed.h"

#include <stdlib.h>

enum {
    MOST_CORNERS = 1000,
    MOST_BINS = 10,
    ROWS_IN_BIN = 15 /* at least, while there are enough for three bins */
};

static const tw_style DIAGONAL = {.colour = TW_GREY, .width = 0.8, .dashed = true};
static const tw_range UNIT = {-0.03, 1.03};

/* That a row is in some class. */
typedef struct bet {
    double chance;
    float won, lost; /* one of them is the row's weight, over the largest */
} bet;

static int by_falling_chance(const void *a, const void *b) {
    const double first = ((const bet *)a)->chance, second = ((const bet *)b)->chance;
    return (first < second) - (first > second);
}

/* On class k, or for -1 on each row's likeliest. */
static void place_bets(const tw_observed *seen, int64_t k, bet *bets) {
    const double largest = tw_range_of(seen->weights, seen->count).high;
    for (int64_t i = 0; i < seen->count; i++) {
        const bool won = seen->target[i] == (double)(k < 0 ? seen->likeliest[i] : k);
        const float weight = (float)(seen->weights[i] / largest);
        bets[i] = (bet){k < 0 || seen->classes == 2 ? seen->mean[i] : seen->chances[i * seen->classes + k],
                        won ? weight : 0, won ? 0 : weight};
    }
    qsort(bets, (size_t)seen->count, sizeof *bets, by_falling_chance);
}

/* Rows with equal chances make one slanted step, so the area is the Mann-Whitney statistic. */
static void add_roc(tw_plot_panel *panel, const bet *bets, int64_t count, tw_style style) {
    double x[MOST_CORNERS + 2] = {0}, y[MOST_CORNERS + 2] = {0}, all_won = 0, all_lost = 0, area = 0;
    for (int64_t i = 0; i < count; i++) {
        all_won += bets[i].won;
        all_lost += bets[i].lost;
    }
    int64_t corners = 1;
    tw_xy at = {0, 0}, before = at;
    for (int64_t i = 0; i < count; i++) {
        at = (tw_xy){at.x + bets[i].lost / all_lost, at.y + bets[i].won / all_won};
        if (i + 1 < count && bets[i + 1].chance == bets[i].chance) {
            continue;
        }
        area += (at.x - before.x) * (at.y + before.y) / 2;
        before = at;
        if (at.x + at.y - x[corners - 1] - y[corners - 1] > 2.0 / MOST_CORNERS || i + 1 == count) {
            x[corners] = at.x;
            y[corners++] = at.y;
        }
    }
    if (isfinite(area)) {
        const char *label = tw_figure_text(panel->figure, "%s: area %.3f", style.label, area);
        tw_add_line(panel, x, y, corners, (tw_style){label, style.colour, .width = 1.8});
    }
}

/* Bins of about equal counts, which never part equal chances, each with Wilson's 95% interval. The view
 * closes in on the chances of a rare class. */
static void add_calibration(tw_plot_panel *panel, const bet *bets, int64_t count) {
    const int64_t size = tw_divide_up(count, tw_clamp(count / ROWS_IN_BIN, 3, MOST_BINS));
    const tw_style style = {"a bin of rows, with its 95% interval", TW_BLUE, .mark = TW_MARK_CIRCLE};
    double highest = 0;
    for (int64_t i = 0; i < count;) {
        const int64_t end = count - i < size + size / 2 ? count : i + size;
        double weight = 0, squares = 0, chance = 0, won = 0;
        for (; i < count && (i < end || weight == 0 || bets[i].chance == bets[i - 1].chance); i++) {
            const double own = bets[i].won + bets[i].lost;
            weight += own;
            squares += own * own;
            chance += own * bets[i].chance;
            won += bets[i].won;
        }
        const tw_xy at = {chance / weight, won / weight};
        const double pull = 1.96 * 1.96 * squares / (weight * weight),
                     middle = (at.y + pull / 2) / (1 + pull);
        const double half = sqrt(pull * (at.y * (1 - at.y) + pull / 4)) / (1 + pull);
        tw_add_segment(panel, (tw_xy){at.x, middle - half}, (tw_xy){at.x, middle + half},
                       (tw_style){.colour = TW_BLUE, .width = 1});
        tw_add_mark(panel, at, style);
        highest = fmax(highest, fmax(at.x, middle + half));
    }
    panel->x.range = panel->y.range = highest < 0.5 ? tw_range_padded((tw_range){0, highest}, 0.03) : UNIT;
}

static tw_plot_panel *add_square(tw_figure *figure, const char *title, const char *x_title,
                                 const char *y_title) {
    tw_plot_panel *panel = tw_add_panel(figure, title, x_title, y_title);
    panel->x.range = panel->y.range = UNIT;
    tw_add_rule(panel, (tw_xy){0, 0}, (tw_xy){1, 1}, DIAGONAL);
    return panel;
}

tw_code tw_add_roc_and_calibration(tw_observed *seen, tw_error *error) {
    const char *const *names = seen->predictor->summary.classes;
    const bool binary = seen->classes == 2;
    bet *bets = tw_take_items(&seen->memory, seen->count, sizeof *bets);
    TW_TRY(bets ? TW_OK : tw_out_of_memory(error));
    if (seen->chances) {
        tw_plot_panel *panel = add_square(seen->figure, binary ? "ROC" : "ROC, each class against the rest",
                                          "false positive rate", "true positive rate");
        for (int64_t k = binary; k < seen->classes; k++) {
            place_bets(seen, k, bets);
            add_roc(panel, bets, seen->count, tw_series_style(k, names[k]));
        }
    }
    if (!binary) {
        place_bets(seen, -1, bets);
    }
    const char *said =
        tw_figure_text(seen->figure, "fitted probability of %s", binary ? names[1] : "the likeliest class");
    add_calibration(add_square(seen->figure, "Calibration", said, "observed share"), bets, seen->count);
    return TW_OK;
}
