/* The parts of a picture, against closed forms, and its layout on a canvas that only records. */
#include "base/random.h"
#include "plot/contour.h"
#include "plot/history.h"
#include "plot/painter.h"

#include "numerics.h"

#include <stdlib.h>
#include <string.h>

static void numbers_are_short_and_exact(void **state) {
    (void)state;
    const struct {
        double value;
        const char *text;
    } cases[] = {{0, "0"},           {-0.25, "−0.25"},   {0.1 + 0.2, "0.3"},     {120000, "120000"},
                 {1e6, "10⁶"},       {-3e-7, "−3×10⁻⁷"}, {2.5e300, "2.5×10³⁰⁰"}, {200000003.5, "200000003.5"},
                 {0.0001, "0.0001"}, {INFINITY, "∞"}};
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        assert_string_equal(tw_numeral_of(cases[k].value, 12).text, cases[k].text);
    }
    assert_true(tw_roundest((tw_range){-1, 7}) == 0);
    assert_true(tw_roundest((tw_range){93, 140}) == 100);
    assert_true(tw_roundest((tw_range){-27, -22}) == -25);
}

static void ticks_are_few_distinct_and_on_the_axis_at_any_scale(void **state) {
    (void)state;
    for (uint64_t k = 0; k < 4000; k++) {
        const double size = pow(10, 280 * tw_random_signed(1, k));
        const double length = size * pow(10, 7 * tw_random_signed(2, k) - 5);
        const bool is_log = k % 2 == 1;
        const double low = is_log ? size : size * tw_random_signed(3, k);
        const tw_axis axis = {.kind = is_log ? TW_AXIS_LOG : TW_AXIS_LINEAR,
                              .range = {low, low + length * (k % 4 == 1 ? 1e18 : 1)}};
        tw_ticks ticks;
        tw_choose_ticks(&axis, 8, &ticks);
        assert_in_range(ticks.count, 2, 10);
        for (int i = 0; i < ticks.count; i++) {
            assert_true(fabs(tw_axis_share(&axis, ticks.values[i]) - 0.5) <= 0.5 + 1e-6);
            assert_true(i == 0 || strcmp(ticks.labels[i].text, ticks.labels[i - 1].text) != 0);
            assert_true(strlen(ticks.labels[i].text) < 28);
        }
    }
}

static void dates_have_ticks_on_the_calendar(void **state) {
    (void)state;
    enum {
        NEW_YEAR_2020 = 18262
    };
    const struct {
        double days, second_tick;
        const char *label;
    } cases[] = {{3650, 731, "2022"}, {360, 91, "2020-04"}, {4, 1, "2020-01-02"}, {1, 0.25, "01-01 06:00"}};
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        const tw_axis axis = {.kind = TW_AXIS_DATES, .range = {NEW_YEAR_2020, NEW_YEAR_2020 + cases[k].days}};
        tw_ticks ticks;
        tw_choose_ticks(&axis, 5, &ticks);
        assert_true(ticks.values[0] == NEW_YEAR_2020 &&
                    ticks.values[1] == NEW_YEAR_2020 + cases[k].second_tick);
        assert_string_equal(ticks.labels[1].text, cases[k].label);
    }
}

static tw_field field_of(tw_figure *figure, double (*function)(tw_xy), int64_t side) {
    const tw_field field = tw_figure_field(figure, (tw_range){-2, 2}, (tw_range){-2, 2}, side, side);
    for (int64_t row = 0; row < side; row++) {
        for (int64_t column = 0; column < side; column++) {
            field.values[row * side + column] = function(tw_field_node(&field, (double)column, (double)row));
        }
    }
    return field;
}

static double bowl(tw_xy at) {
    return at.x * at.x + at.y * at.y;
}

static double valley(tw_xy at) {
    return 100 * pow(at.y - at.x * at.x, 2) + pow(1 - at.x, 2);
}

/* By the shoelace formula, in which holes count against. */
static double area_within(const tw_field *field, double level) {
    tw_contour contour;
    assert_true(tw_trace_contour(field, level, &contour));
    double area = 0;
    for (int64_t i = 0; i < contour.count; i++) {
        const tw_contour_point *point = &contour.points[i];
        area += point->starts ? 0 : (point[-1].at.x * point->at.y - point->at.x * point[-1].at.y) / 2;
    }
    free(contour.points);
    return fabs(area);
}

static void contours_enclose_the_right_area(void **state) {
    (void)state;
    tw_figure *figure = NULL;
    assert_int_equal(tw_figure_create(NULL, &figure, NULL), TW_OK);
    const tw_field field = field_of(figure, bowl, 201);
    assert_true(fabs(area_within(&field, 1) - (16 - M_PI)) < 1e-3); /* the error goes as a cell's area */
    assert_true(fabs(area_within(&field, -1) - 16) < 1e-12);
    assert_true(area_within(&field, 9) == 0);

    /* Noise has every kind of cell, and holes. Its loops close, and the sets are nested. */
    for (int64_t node = 0; node < 201 * 201; node++) {
        field.values[node] = node % 37 == 0 ? NAN : tw_random_signed(4, (uint64_t)node);
    }
    assert_true(area_within(&field, -0.5) > area_within(&field, 0));
    assert_true(area_within(&field, 0) > area_within(&field, 0.5));
    tw_figure_free(figure);
}

static void levels_leave_no_large_part_bare_even_in_a_narrow_valley(void **state) {
    (void)state;
    tw_figure *figure = NULL;
    assert_int_equal(tw_figure_create(NULL, &figure, NULL), TW_OK);
    for (int k = 0; k < 2; k++) {
        const tw_field field = field_of(figure, k == 0 ? bowl : valley, 129);
        double levels[TW_MOST_LEVELS];
        const int count = tw_choose_levels(&field, levels);
        assert_in_range(count, 7, TW_MOST_LEVELS);
        double above = 16;
        for (int i = 0; i < count; i++) {
            const double area = area_within(&field, levels[i]);
            assert_true(area < above && above - area < 0.3 * 16);
            assert_true(strlen(tw_numeral_of(levels[i], 15).text) <= 4);
            above = area;
        }
    }
    tw_figure_free(figure);
}

static void a_history_is_bounded_and_keeps_both_ends(void **state) {
    (void)state;
    const int64_t sizes[] = {2, 50000}, lengths[] = {1000003, 701};
    for (int k = 0; k < 2; k++) {
        double *x = calloc((size_t)sizes[k], sizeof *x);
        tw_history *history = NULL;
        assert_int_equal(tw_history_create(&history, NULL), TW_OK);
        for (int64_t i = 0; i < lengths[k]; i++) {
            x[1] = (double)-i;
            tw_history_add(history, &(tw_iterate){.iteration = i, .size = sizes[k], .x = x});
        }
        const tw_series *points = &history->points;
        assert_true(points->count <= 1024 && points->count * sizes[k] <= 1 << 22);
        for (int64_t row = 0; row < points->count; row++) {
            const double *own = tw_series_row(points, row);
            assert_true(own[TW_AT_X + 1] == -own[TW_AT_ITERATION]);
            assert_true(row < 8 ? own[TW_AT_ITERATION] == (double)row
                                : own[TW_AT_ITERATION] <= 1.25 * own[TW_AT_ITERATION - points->width]);
        }
        assert_true(tw_series_row(points, points->count - 1)[TW_AT_ITERATION] == (double)(lengths[k] - 1));
        tw_history_free(history);
        free(x);
    }
}

/* A canvas whose letters are all alike, and which keeps the place of each text. */
struct tw_canvas {
    tw_xy size;
    tw_plate texts[512];
    int count;
    int white_strokes;
    double farthest; /* of any coordinate */
};

static tw_xy measure(tw_canvas *canvas, const tw_lettering *lettering) {
    (void)canvas;
    const double width = 0.55 * lettering->size * (double)strlen(lettering->text);
    const double lines =
        lettering->room > 0 ? fmin(ceil(width / lettering->room), fmax(lettering->lines, 1)) : 1;
    return (tw_xy){lettering->room > 0 ? fmin(width, lettering->room) : width, lines * lettering->size};
}

static void write_text(tw_canvas *canvas, const tw_lettering *lettering, tw_xy at) {
    tw_plate plate = {at, measure(canvas, lettering), lettering->angle};
    plate.centre = tw_plate_point(&plate, 1 - 2 * lettering->anchor.x, 1 - 2 * lettering->anchor.y);
    canvas->texts[canvas->count++] = plate;
}

static void begin(tw_canvas *canvas, tw_picture_format format, tw_xy size, FILE *stream) {
    (void)format;
    (void)stream;
    canvas->size = size;
}

static void visit(tw_canvas *canvas, tw_xy at) {
    assert_true(tw_xy_is_finite(at));
    canvas->farthest = fmax(canvas->farthest, fmax(fabs(at.x), fabs(at.y)));
}

static void circle(tw_canvas *canvas, tw_xy centre, double radius) {
    visit(canvas, (tw_xy){centre.x + radius, centre.y});
}

static void stroke(tw_canvas *canvas, const tw_pen *pen) {
    canvas->white_strokes += pen->colour == TW_WHITE;
    assert_true(pen->width > 0 && pen->opacity > 0);
}

static void fill(tw_canvas *canvas, tw_colour colour, double opacity) {
    (void)canvas;
    assert_true(colour <= TW_WHITE && opacity > 0);
}

static void ignore(tw_canvas *canvas) {
    (void)canvas;
}

static bool covers(const tw_plate *plate, tw_xy point) {
    const tw_xy from = {point.x - plate->centre.x, point.y - plate->centre.y};
    return fabs(from.x * cos(plate->angle) + from.y * sin(plate->angle)) < plate->size.x / 2 &&
           fabs(from.y * cos(plate->angle) - from.x * sin(plate->angle)) < plate->size.y / 2;
}

static tw_canvas drawn(const tw_figure *figure) {
    static const tw_canvas_calls calls = {.measure = measure,
                                          .begin = begin,
                                          .move = visit,
                                          .line = visit,
                                          .join = ignore,
                                          .circle = circle,
                                          .stroke = stroke,
                                          .fill = fill,
                                          .clip = ignore,
                                          .unclip = ignore,
                                          .write = write_text};
    tw_canvas canvas = {0};
    tw_painter painter = {.calls = &calls, .canvas = &canvas};
    tw_draw_figure(&painter, figure, TW_PICTURE_SVG, NULL);
    return canvas;
}

static void a_line_across_a_density_has_a_white_edge(void **state) {
    (void)state;
    static double cloud[3000];
    for (uint64_t i = 0; i < 3000; i++) {
        cloud[i] = tw_random_signed(1, i);
    }
    tw_figure *figure = NULL;
    assert_int_equal(tw_figure_create("clouds", &figure, NULL), TW_OK);
    for (int64_t count = 2999; count > 0; count -= 2000) {
        tw_plot_panel *panel = tw_add_panel(figure, "rows", "x", "y");
        tw_add_scatter(panel, cloud, cloud + 1, count, (tw_style){.colour = TW_BLUE, .mark = TW_MARK_CIRCLE});
        tw_add_rule(panel, (tw_xy){0, 0}, (tw_xy){1, 0}, (tw_style){.colour = TW_INK, .dashed = true});
    }
    assert_int_equal(drawn(figure).white_strokes, 1);
    tw_figure_free(figure);
}

static void assert_texts_are_apart_and_on_the_page(const tw_figure *figure) {
    const tw_canvas canvas = drawn(figure);
    assert_true(canvas.farthest <= 5000 && canvas.count > 8);
    const tw_plate page = {{canvas.size.x / 2, canvas.size.y / 2}, canvas.size, 0};
    for (int i = 0; i < canvas.count; i++) {
        for (int k = 0; k < 18; k++) {
            const tw_xy point = tw_plate_point(&canvas.texts[i], (k % 9 - 4) / 4.1, k < 9 ? -0.9 : 0.9);
            assert_true(covers(&page, point));
            for (int j = 0; j < canvas.count; j++) {
                assert_true(j == i || !covers(&canvas.texts[j], point));
            }
        }
    }
}

static void no_text_overlaps_or_leaves_the_page(void **state) {
    (void)state;
    char words[301] = "";
    memset(words, 'w', sizeof words - 1);
    for (uint64_t seed = 0; seed < 12; seed++) {
        tw_figure *figure = NULL;
        assert_int_equal(tw_figure_create(words + 20 * seed, &figure, NULL), TW_OK);
        tw_add_contours(tw_add_panel(figure, "contours", "x", words), field_of(figure, valley, 65));
        for (uint64_t p = 0; p < seed % 6; p++) {
            const char *name = words + 280 - tw_random_bits(seed, p) % 280;
            const double size = pow(10, 200 * tw_random_signed(seed, p));
            tw_plot_panel *panel = tw_add_panel(figure, name, name, p % 2 ? name : NULL);
            panel->y.kind = p % 3 == 0 ? TW_AXIS_LOG : TW_AXIS_LINEAR;
            tw_add_line(panel, (double[]){-size, -size * (1 + 1e-9 * (double)seed), NAN},
                        (double[]){size, 1, 0}, 3, tw_series_style((int64_t)p, name));
            tw_add_segment(panel, (tw_xy){-size, size}, (tw_xy){1e308, 1e308},
                           (tw_style){"wild", .loose = true});
            tw_add_note(panel, (tw_xy){-size, size}, "note", TW_INK);
        }
        assert_texts_are_apart_and_on_the_page(figure);
        tw_figure_free(figure);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_short_and_exact),
        cmocka_unit_test(dates_have_ticks_on_the_calendar),
        cmocka_unit_test(ticks_are_few_distinct_and_on_the_axis_at_any_scale),
        cmocka_unit_test(contours_enclose_the_right_area),
        cmocka_unit_test(levels_leave_no_large_part_bare_even_in_a_narrow_valley),
        cmocka_unit_test(a_history_is_bounded_and_keeps_both_ends),
        cmocka_unit_test(a_line_across_a_density_has_a_white_edge),
        cmocka_unit_test(no_text_overlaps_or_leaves_the_page),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
