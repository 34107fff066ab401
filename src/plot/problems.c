/* The figures of a problem: its descents, a global search, and an analysis. */
#include "base/error.h"
#include "plot/scene.h"

#include <thalweg/analyze.h>

/* As the objective is written, where the library speaks of its negation under `maximize`. */
static tw_style style_of(tw_point_kind kind, bool maximize) {
    if (kind == TW_POINT_MINIMUM || kind == TW_POINT_MAXIMUM) {
        return (kind == TW_POINT_MINIMUM) != maximize
                   ? (tw_style){"minimum", TW_BLUE, .mark = TW_MARK_DOWN, .radius = 4.2}
                   : (tw_style){"maximum", TW_VERMILION, .mark = TW_MARK_UP, .radius = 4.2};
    }
    if (kind == TW_POINT_SADDLE) {
        return (tw_style){"saddle", TW_GREEN, .mark = TW_MARK_CROSS, .radius = 4.2};
    }
    return (tw_style){"critical, of unknown kind", TW_ORANGE, .mark = TW_MARK_DIAMOND, .radius = 4};
}

static bool has_active_limit(const tw_limit *limits, int64_t count) {
    for (int64_t i = 0; limits && i < count; i++) {
        if (limits[i].multiplier != 0) {
            return true;
        }
    }
    return false;
}

/* Where a constraint holds the answer back, the gradient shows what it pushes against. */
static tw_landmark answer_of(const tw_problem *problem, const tw_minimize_result *result) {
    if (result->status == TW_CONVERGED) {
        tw_style style = tw_answer_style(problem->maximize ? "maximum" : "minimum");
        style.label = result->point == TW_POINT_UNCHECKED ? "critical point" : style.label;
        return (tw_landmark){result->x, style,
                             problem->size > 1 &&
                                 has_active_limit(result->constraints, problem->constraint_count)};
    }
    const bool is_critical = result->point == TW_POINT_SADDLE || result->point == TW_POINT_MAXIMUM;
    return (tw_landmark){
        result->x, is_critical ? style_of(result->point, problem->maximize) : tw_answer_style(NULL), false};
}

static tw_code make_figure(const tw_problem *problem, tw_scene *scene, const char *title, tw_figure **figure,
                           tw_error *error) {
    scene->routes.value_name = "objective";
    TW_TRY(tw_figure_create(title, figure, error));
    return tw_figure_finish(figure, tw_add_scene(*figure, scene, problem, error), error);
}

/* The point at which a search for a minimum gave up may be anywhere, so it does not count. */
static const tw_minimize_result *best_of(const tw_minimize_run *runs, int64_t count, bool maximize) {
    const tw_minimize_result *best = NULL;
    for (int64_t k = 0; k < count; k++) {
        const tw_minimize_result *result = runs[k].result;
        const bool leads = !best || (maximize ? -1 : 1) * (best->objective - result->objective) > 0;
        best = leads && result->status != TW_NO_MINIMUM ? result : best;
    }
    return best;
}

tw_code tw_plot_minimize(const tw_problem *problem, const tw_minimize_run *runs, int64_t run_count,
                         const char *title, tw_figure **figure, tw_error *error) {
    tw_scene scene = {0};
    *figure = NULL;
    for (int64_t k = 0; k < run_count; k++) {
        const tw_minimize_result *result = runs[k].result;
        TW_TRY(tw_add_route(&scene.routes, runs[k].label ? runs[k].label : tw_method_name(result->method),
                            runs[k].history, result->status, error));
        scene.routes.each[k].is_newton = result->method == TW_METHOD_NEWTON;
    }
    for (int64_t k = 0; k < run_count; k++) {
        if (runs[k].result->status == TW_CONVERGED) {
            tw_add_landmark(&scene, answer_of(problem, runs[k].result));
        }
    }
    const tw_minimize_result *best = best_of(runs, run_count, problem->maximize);
    if (best && scene.landmark_count == 0) {
        tw_add_landmark(&scene, answer_of(problem, best));
    }
    return make_figure(problem, &scene, title, figure, error);
}

tw_code tw_plot_global(const tw_problem *problem, const tw_global_result *result, const char *title,
                       tw_figure **figure, tw_error *error) {
    tw_scene scene = {.whole_box = true};
    tw_landmark best = answer_of(problem, &result->best);
    if (result->proven) {
        best.style.label = problem->maximize ? "global maximum" : "global minimum";
    } else if (result->checked) {
        best.style = tw_answer_style("best point found");
    }
    if (result->best.status != TW_NO_MINIMUM) {
        tw_add_landmark(&scene, best);
    }
    for (int64_t k = result->checked; k < result->minimum_count; k++) {
        tw_style style = style_of(TW_POINT_MINIMUM, problem->maximize);
        style.label = problem->maximize ? "other maxima that were met" : "other minima that were met";
        style.radius = 3.2;
        tw_add_landmark(&scene, (tw_landmark){result->minima[k].x, style, false});
    }
    return make_figure(problem, &scene, title, figure, error);
}

tw_code tw_plot_analysis(const tw_problem *problem, const tw_analysis *analysis, const char *title,
                         tw_figure **figure, tw_error *error) {
    tw_scene scene = {.whole_box = true};
    if (analysis->at.x) {
        const tw_style style = {"given point", TW_INK, .radius = 3.4};
        tw_add_landmark(&scene,
                        (tw_landmark){analysis->at.x, style, analysis->at.kind == TW_POINT_NOT_CRITICAL});
    }
    for (int64_t k = 0; k < analysis->critical_count; k++) {
        const tw_critical_point *point = &analysis->critical_points[k];
        tw_style style = style_of(point->kind, problem->maximize);
        style.radius *= analysis->critical_count > 30 ? 0.75 : 1;
        tw_add_landmark(&scene, (tw_landmark){point->x, style, false});
    }
    if (analysis->convex.verdict == TW_NO && analysis->witness.a) {
        scene.chord[0] = analysis->witness.a;
        scene.chord[1] = analysis->witness.b;
        scene.chord_share = 1 - analysis->witness.alpha;
    }
    return make_figure(problem, &scene, title, figure, error);
}
