/* What the figures of problems and of descents hold, before any of it is drawn. */
#include "plot/route.h"

#include "numerics.h"

#include <string.h>
#include <thalweg/analyze.h>

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The first with this label, or for NULL the contours. */
static const tw_plot_layer *find_layer(const tw_plot_panel *panel, const char *label) {
    for (const tw_plot_layer *layer = panel->first; layer; layer = layer->next) {
        if (label ? layer->style.label && strcmp(layer->style.label, label) == 0
                  : layer->kind == TW_LAYER_CONTOURS) {
            return layer;
        }
    }
    fail_msg("there is no layer \"%s\"", label ? label : "of contours");
    return panel->first;
}

static tw_code plot_problem(const tw_problem *problem, tw_minimize_options options, tw_figure **figure) {
    tw_history *history = NULL;
    tw_minimize_result result;
    assert_int_equal(tw_history_create(&history, NULL), TW_OK);
    options.stepping.observe = tw_history_add;
    options.user = history;
    assert_int_equal(tw_minimize(problem, &options, &result, NULL), TW_OK);
    const tw_code code =
        tw_plot_minimize(problem, &(tw_minimize_run){"path", history, &result}, 1, NULL, figure, NULL);
    tw_minimize_result_free(&result);
    tw_history_free(history);
    return code;
}

static tw_figure *plot_formula(const char *text, tw_formula_options reading, tw_minimize_options options) {
    tw_formula *formula = NULL;
    tw_figure *figure = NULL;
    assert_int_equal(tw_formula_parse(text, &reading, &formula, NULL), TW_OK);
    assert_int_equal(plot_problem(tw_formula_problem(formula), options, &figure), TW_OK);
    tw_formula_free(formula);
    return figure;
}

/* Of a unit of x over a unit of y. */
static double scale_ratio(const tw_plot_panel *panel) {
    return panel->size.x / (panel->x.range.high - panel->x.range.low) *
           (panel->y.range.high - panel->y.range.low) / panel->size.y;
}

/* The largest difference between a field and a function, relative to the function. */
static double field_error(const tw_field *field, double (*function)(tw_xy)) {
    double worst = 0;
    for (int64_t row = 0; row < field->rows; row++) {
        for (int64_t column = 0; column < field->columns; column++) {
            const double truth = function(tw_field_node(field, (double)column, (double)row));
            const double error =
                fabs(field->values[row * field->columns + column] - truth) / (1 + fabs(truth));
            worst = error <= worst ? worst : error;
        }
    }
    return worst;
}

static void scales_are_equal_where_the_units_allow(void **state) {
    (void)state;
    const tw_minimize_options exact = {.method = TW_METHOD_GD, .stepping.line_search = TW_LINE_SEARCH_EXACT};
    tw_figure *figure =
        plot_formula("5*y^2/2 + x^2/2", (tw_formula_options){.start = LIST("x=5,y=1")}, exact);
    const tw_xy *path = find_layer(figure->panels, "path")->points;
    assert_string_equal(figure->panels[0].x.title, "x");
    assert_true(fabs(scale_ratio(figure->panels) - 1) < 1e-12);
    assert_true(fabs(path[1].x - 10.0 / 3) < 1e-9 && fabs(path[1].y + 2.0 / 3) < 1e-9);
    tw_figure_free(figure);

    figure = plot_formula("x^2 + y^2", (tw_formula_options){.start = LIST("x=5,y=1e-6")}, exact);
    assert_true(fabs(scale_ratio(figure->panels) - 1) < 1e-12);
    tw_figure_free(figure);

    figure = plot_formula("(x/1e6)^2 + y^2", (tw_formula_options){.start = LIST("x=5e6,y=1")},
                          (tw_minimize_options){0});
    assert_true(scale_ratio(figure->panels) < 1e-5);
    assert_non_null(strstr(figure->caption, "different scales"));
    tw_figure_free(figure);
}

static void a_run_that_diverges_does_not_take_the_view_with_it(void **state) {
    (void)state;
    tw_figure *figure = plot_formula("x^4 + y^4", (tw_formula_options){.start = LIST("x=2,y=1")},
                                     (tw_minimize_options){.stepping.learning_rate = 0.3});
    assert_true(figure->panels[0].x.range.high - figure->panels[0].x.range.low < 20);
    assert_int_equal(find_layer(figure->panels, "path (stalled)")->count, 3); /* 2, -7.6, 519 */
    assert_int_equal(figure->panels[1].y.kind, TW_AXIS_LOG);
    tw_figure_free(figure);
}

static void the_best_point_is_that_of_the_best_run(void **state) {
    (void)state;
    tw_formula *formula = NULL;
    assert_int_equal(tw_formula_parse("x^2", &(tw_formula_options){.start = LIST("x=8")}, &formula, NULL),
                     TW_OK);
    const tw_problem *problem = tw_formula_problem(formula);
    tw_minimize_result results[2];
    tw_minimize_run runs[2];
    for (int k = 0; k < 2; k++) {
        const tw_minimize_options options = {.stepping.learning_rate = k ? 0.25 : 0.01, .max_iterations = 2};
        assert_int_equal(tw_minimize(problem, &options, &results[k], NULL), TW_OK);
        runs[k] = (tw_minimize_run){.result = &results[k]};
    }
    tw_figure *figure = NULL;
    assert_int_equal(tw_plot_minimize(problem, runs, 2, NULL, &figure, NULL), TW_OK);
    assert_true(find_layer(figure->panels, "best point reached")->points[0].x == 2);
    tw_figure_free(figure);
    tw_minimize_result_free(&results[0]);
    tw_minimize_result_free(&results[1]);
    tw_formula_free(formula);
}

static void a_parabola_has_its_vertex_at_newtons_next_iterate(void **state) {
    (void)state;
    const tw_minimize_options newton = {.method = TW_METHOD_NEWTON,
                                        .stepping.line_search = TW_LINE_SEARCH_NONE};
    tw_figure *figure = plot_formula("exp(x) - 2*x", (tw_formula_options){.start = LIST("x=2")}, newton);
    const tw_plot_layer *parabola = find_layer(figure->panels, "Newton's parabolas");
    const tw_xy vertex = parabola->points[parabola->count / 2];
    const double slope = exp(2) - 2;
    assert_true(fabs(vertex.x - (2 - slope / exp(2))) < 1e-6);
    assert_true(fabs(vertex.y - (exp(2) - 4 - slope * slope / exp(2) / 2)) < 1e-6);
    assert_true(fabs(find_layer(figure->panels, "path")->points[1].x - vertex.x) < 1e-6);
    tw_figure_free(figure);
}

static double outside_the_disc(tw_xy at) {
    return at.x * at.x + at.y * at.y - 1;
}

static double plane_height(tw_xy at) {
    return at.x + at.y;
}

static void the_infeasible_region_and_the_gradient_are_the_problems(void **state) {
    (void)state;
    tw_figure *figure =
        plot_formula("maximize x + y", (tw_formula_options){.subject_to = LIST("x^2 + y^2 <= 1")},
                     (tw_minimize_options){0});
    assert_true(field_error(&find_layer(figure->panels, NULL)->field, plane_height) < 1e-12);
    assert_true(field_error(&find_layer(figure->panels, "infeasible")->field, outside_the_disc) < 1e-12);
    const tw_xy *arrow = find_layer(figure->panels, "gradient's direction")->points;
    assert_true(fabs(arrow[0].x - M_SQRT1_2) < 1e-6 && arrow[1].x > arrow[0].x &&
                fabs(arrow[1].y - arrow[1].x) < 1e-6);
    find_layer(figure->panels, "maximum");
    tw_figure_free(figure);
}

/* Gradient descent on these stays in the span of two vectors, so the projection keeps its lengths. */
static void the_plane_of_the_main_directions_holds_a_flat_path(void **state) {
    (void)state;
    tw_figure *figure = plot_formula("a^2 + b^2 + 4*c^2 + 4*d^2 + 4*f^2",
                                     (tw_formula_options){.start = LIST("a=3,b=4,c=1,d=2,f=2")},
                                     (tw_minimize_options){.stepping.learning_rate = 0.1});
    const tw_plot_layer *path = find_layer(figure->panels, "path");
    for (int k = 0; k < 6; k++) {
        assert_true(fabs(hypot(path->points[k].x, path->points[k].y) -
                         hypot(5 * pow(0.8, k), 3 * pow(0.2, k))) < 1e-5);
    }
    tw_figure_free(figure);
}

typedef struct counter {
    int64_t calls, most;
} counter;

static tw_reply boxed_value(void *user, const double *x, double *value) {
    counter *count = user;
    assert_true(x[0] >= 0 && x[0] <= 1 && x[1] >= 0 && x[2] >= 0);
    *value = pow(x[0] - 2, 2) + pow(x[1] + 1, 2) + pow(x[2] - x[0], 2);
    return ++count->calls > count->most ? TW_STOP : TW_GO_ON;
}

static void callbacks_stay_within_the_bounds_and_may_stop_a_picture(void **state) {
    (void)state;
    counter count = {.most = INT64_MAX};
    const tw_problem problem = {.size = 3,
                                .start = (double[]){0.2, 3, 0.5},
                                .lower = (double[]){0, 0, 0},
                                .upper = (double[]){1, INFINITY, INFINITY},
                                .user = &count,
                                .value = boxed_value};
    tw_figure *figure = NULL;
    assert_int_equal(plot_problem(&problem, (tw_minimize_options){0}, &figure), TW_OK);
    tw_figure_free(figure);

    count = (counter){.most = 20};
    const tw_minimize_result result = {.x = problem.start};
    assert_int_equal(
        tw_plot_minimize(&problem, &(tw_minimize_run){.result = &result}, 1, NULL, &figure, NULL),
        TW_ERROR_INPUT);
    assert_null(figure);
    assert_int_equal(count.calls, 21);
}

static void an_analysis_marks_each_kind_and_a_chord_below_the_graph(void **state) {
    (void)state;
    tw_formula *formula = NULL;
    tw_analysis analysis;
    tw_figure *figure = NULL;
    assert_int_equal(tw_formula_parse("x^3 - 3*x + y^2", NULL, &formula, NULL), TW_OK);
    assert_int_equal(tw_analyze(formula, NULL, &analysis, NULL), TW_OK);
    assert_int_equal(tw_plot_analysis(tw_formula_problem(formula), &analysis, NULL, &figure, NULL), TW_OK);
    assert_true(fabs(find_layer(figure->panels, "minimum")->points[0].x - 1) < 1e-9);
    assert_true(fabs(find_layer(figure->panels, "saddle")->points[0].x + 1) < 1e-9);
    const tw_xy *gap = figure->panels[1].last->points;
    assert_true(gap[1].y > gap[0].y);
    tw_figure_free(figure);
    tw_analysis_free(&analysis);
    tw_formula_free(formula);
}

static const double X[] = {0, 1, 2, 3}, Y[] = {1, 2, 2, 5}, WEIGHTS[] = {1, 2, 1, 3};

static double weighted_squares(tw_xy at) {
    double sum = 0;
    for (int i = 0; i < 4; i++) {
        sum += WEIGHTS[i] * pow(at.x + at.y * X[i] - Y[i], 2) / 7;
    }
    return sum;
}

/* With a noise of SD 2 and a prior of SD 0.5 on the slope. */
static double penalised_squares(tw_xy at) {
    return weighted_squares(at) + 16 * at.y * at.y / 7;
}

static void a_fits_contours_are_its_mean_cost(void **state) {
    (void)state;
    tw_table *table = NULL;
    assert_int_equal(tw_table_create(4, &table, NULL), TW_OK);
    tw_table_add_numbers(table, "x", X, NULL);
    tw_table_add_numbers(table, "y", Y, NULL);
    tw_table_add_numbers(table, "w", WEIGHTS, NULL);
    const tw_fit_options fits[] = {
        {.target = "y"},
        {.model = TW_CURVE, .curve = {.formula = "y ~ a + b*x", .start = LIST("a=0,b=0")}},
        {.target = "y", .prior = TW_PRIOR_NORMAL, .prior_scale = 0.5, .noise_sd = 2},
        {.target = "y", .prior = TW_PRIOR_FORMULA, .log_prior = "-2*x^2", .noise_sd = 2},
    };
    for (int k = 0; k < 4; k++) {
        tw_history *history = NULL;
        assert_int_equal(tw_history_create(&history, NULL), TW_OK);
        tw_fit_options options = fits[k];
        options.weights = "w";
        options.stepping = (tw_stepping){.learning_rate = 0.05, .observe = tw_history_add};
        options.user = history;
        tw_fit_result result;
        tw_figure *figure = NULL;
        assert_int_equal(tw_fit(table, &options, &result, NULL), TW_OK);
        const tw_fit_run runs[] = {{"one", history, &result}, {"two", NULL, &result}};
        assert_int_equal(tw_plot_fit(table, &options, runs, 2, NULL, &figure, NULL), TW_OK);
        assert_true(field_error(&find_layer(figure->panels, NULL)->field,
                                k < 2 ? weighted_squares : penalised_squares) < 1e-10);
        tw_figure_free(figure);

        result.rows_used *= 2; /* as if another rank had as many rows again */
        assert_int_equal(tw_plot_fit(table, &options, runs, 2, NULL, &figure, NULL), TW_OK);
        assert_int_equal(figure->panel_count, 1);
        tw_figure_free(figure);
        tw_fit_result_free(&result);
        tw_history_free(history);
    }
    tw_table_free(table);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scales_are_equal_where_the_units_allow),
        cmocka_unit_test(a_run_that_diverges_does_not_take_the_view_with_it),
        cmocka_unit_test(the_best_point_is_that_of_the_best_run),
        cmocka_unit_test(a_parabola_has_its_vertex_at_newtons_next_iterate),
        cmocka_unit_test(the_infeasible_region_and_the_gradient_are_the_problems),
        cmocka_unit_test(the_plane_of_the_main_directions_holds_a_flat_path),
        cmocka_unit_test(callbacks_stay_within_the_bounds_and_may_stop_a_picture),
        cmocka_unit_test(an_analysis_marks_each_kind_and_a_chord_below_the_graph),
        cmocka_unit_test(a_fits_contours_are_its_mean_cost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
