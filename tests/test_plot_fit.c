/* What the pictures of a fit hold, against closed forms. */
#include "base/random.h"
#include "plot/figure.h"

#include "numerics.h"

#include <stdlib.h>
#include <string.h>

typedef struct drawing {
    tw_table *table;
    tw_fit_result result;
    tw_figure *figure;
} drawing;

static drawing draw(int64_t rows, const double *x, const double *y, tw_fit_options options) {
    drawing made = {0};
    assert_int_equal(tw_table_create(rows, &made.table, NULL), TW_OK);
    assert_int_equal(tw_table_add_numbers(made.table, "x", x, NULL), TW_OK);
    assert_int_equal(tw_table_add_numbers(made.table, "y", y, NULL), TW_OK);
    assert_int_equal(tw_fit(made.table, &options, &made.result, NULL), TW_OK);
    const tw_fit_run run = {.result = &made.result};
    assert_int_equal(tw_plot_fit(made.table, &options, &run, 1, NULL, &made.figure, NULL), TW_OK);
    return made;
}

static void discard(drawing *made) {
    tw_figure_free(made->figure);
    tw_fit_result_free(&made->result);
    tw_table_free(made->table);
}

/* The panel's last layer of this kind. */
static const tw_plot_layer *find(const drawing *made, const char *title, tw_layer_kind kind) {
    const tw_plot_layer *found = NULL;
    for (int p = 0; p < made->figure->panel_count; p++) {
        const tw_plot_panel *panel = &made->figure->panels[p];
        for (const tw_plot_layer *layer = panel->first; layer; layer = layer->next) {
            found = strcmp(panel->title, title) == 0 && layer->kind == kind ? layer : found;
        }
    }
    if (!found) {
        fail_msg("%s has no layer of kind %d", title, kind);
        abort(); /* not reached, which the analyser cannot see */
    }
    return found;
}

/* log(y) = 1 + 2 log(x) and residuals that are orthogonal to both terms. A row that lacks its target is
 * undefined too. */
static void a_line_has_its_rows_and_residuals(void **state) {
    (void)state;
    const double residuals[] = {1, -2, 0, 2, -1};
    double x[6] = {[5] = -1}, y[6] = {[5] = NAN};
    for (int i = 0; i < 5; i++) {
        x[i] = exp(i - 2);
        y[i] = exp(1 + 2 * (i - 2) + residuals[i]);
    }
    drawing made =
        draw(6, x, y, (tw_fit_options){.target = "log(y)", .features = (const char *[]){"log(x)", NULL}});
    const tw_plot_layer *line = find(&made, "Data and fit", TW_LAYER_LINE);
    for (const tw_xy *at = line->points; at < line->points + line->count; at++) {
        assert_true(fabs(at->y - 1 - 2 * log(at->x)) < 1e-12);
    }
    const tw_plot_layer *misses = find(&made, "Residuals", TW_LAYER_MARKS),
                        *sorted = find(&made, "Normal Q–Q", TW_LAYER_MARKS);
    assert_int_equal(misses->count, 5);
    for (int i = 0; i < 5; i++) {
        assert_true(fabs(misses->points[i].y - residuals[i]) < 1e-12 &&
                    fabs(sorted->points[i].y - (i - 2)) < 1e-12);
    }
    assert_true(fabs(sorted->points[0].x + 1.2815515655446) < 1e-9); /* the normal's first decile */
    discard(&made);
}

/* The line is y = 0, with a standard error of 1 at x = 0. Student's upper quartile on 1 degree is 1. */
static void the_band_has_the_level_that_was_asked_for(void **state) {
    (void)state;
    const double x[] = {0, 1, 2}, unit = 1 / sqrt(5), y[] = {unit, -2 * unit, unit};
    drawing made = draw(3, x, y, (tw_fit_options){.target = "y", .inference.level = 0.5});
    const tw_plot_layer *band = find(&made, "Data and fit", TW_LAYER_AREA);
    assert_string_equal(band->style.label, "50% band");
    assert_true(band->points[0].x == 0 && fabs(fabs(band->points[0].y) - 1) < 1e-9);
    discard(&made);
}

static void deviance_residuals_add_up_to_the_deviance(void **state) {
    (void)state;
    const double x[] = {0, 1, 2, 3, 4, 5}, y[] = {0, 2, 1, 6, 4, 11};
    drawing made = draw(6, x, y, (tw_fit_options){.target = "y", .model = TW_POISSON});
    const tw_plot_layer *misses = find(&made, "Residuals", TW_LAYER_MARKS);
    double squares = 0;
    for (int64_t i = 0; i < misses->count; i++) {
        squares += misses->points[i].y * misses->points[i].y;
    }
    assert_true(fabs(squares - made.result.deviance) < 1e-10);
    discard(&made);
}

/* Of the 16 pairs of unlike rows, 9 are in order and 6 are tied. The fit is saturated, so it is calibrated.
 */
static void the_area_counts_ties_as_halves(void **state) {
    (void)state;
    const double x[] = {0, 0, 0, 0, 1, 1, 1, 1}, y[] = {3, 3, 3, 7, 3, 7, 7, 7};
    drawing made = draw(8, x, y, (tw_fit_options){.target = "y", .model = TW_LOGISTIC});
    assert_string_equal(find(&made, "ROC", TW_LAYER_LINE)->style.label, "7: area 0.750");
    const tw_xy lowest = find(&made, "Calibration", TW_LAYER_MARKS)->points[0];
    assert_true(fabs(lowest.x - 0.25) < 1e-9 && lowest.y == 0.25);
    discard(&made);
}

static void many_rows_become_a_density_that_counts_them_all(void **state) {
    (void)state;
    enum {
        ROWS = 30000
    };
    static double x[ROWS], y[ROWS];
    for (uint64_t i = 0; i < ROWS; i++) {
        x[i] = tw_random_signed(1, i);
        y[i] = x[i] + tw_random_signed(2, i);
    }
    drawing made = draw(ROWS, x, y, (tw_fit_options){.model = TW_CURVE, .curve.formula = "2*y ~ a*x"});
    const tw_field counts = find(&made, "Data and fit", TW_LAYER_DENSITY)->field;
    double total = 0;
    for (int64_t cell = 0; cell < counts.columns * counts.rows; cell++) {
        total += counts.values[cell];
    }
    assert_true(total == ROWS);
    discard(&made);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_line_has_its_rows_and_residuals),
        cmocka_unit_test(the_band_has_the_level_that_was_asked_for),
        cmocka_unit_test(deviance_residuals_add_up_to_the_deviance),
        cmocka_unit_test(the_area_counts_ties_as_halves),
        cmocka_unit_test(many_rows_become_a_density_that_counts_them_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
