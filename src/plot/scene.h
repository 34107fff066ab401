/* A function with the paths and the points that are to be shown on it. It is seen along a line or in a plane,
 * whose coordinates are its own unknowns if no more than two of them are free. */
#ifndef TW_PLOT_SCENE_H
#define TW_PLOT_SCENE_H

#include "plot/route.h"
#include "problem/gate.h"

typedef struct tw_landmark {
    const double *x;
    tw_style style;
    bool with_gradient; /* an arrow, and the contour through the point */
} tw_landmark;

enum {
    TW_MOST_LANDMARKS = 200
};

/* Fill in the first group, and leave the rest zero. */
typedef struct tw_scene {
    tw_routes routes;
    tw_landmark landmarks[TW_MOST_LANDMARKS]; /* the most important first */
    int64_t landmark_count;
    const double *chord[2]; /* the ends of one that shows the function not to be convex, or NULL */
    double chord_share;     /* how far from the first end it passes on the wrong side */
    bool whole_box;         /* show all that the bounds allow */

    tw_figure *figure;
    tw_watch watch;
    tw_gate gate;
    int64_t free_count;
    int64_t axes[2];               /* the first free unknowns; of no use if there are over two */
    double *origin, *direction[2]; /* the point (s, t) is origin + s direction[0] + t direction[1] */
    double *x, *constraints;       /* at the last point evaluated */
    double affordable;             /* evaluations */
} tw_scene;

static inline void tw_add_landmark(tw_scene *scene, tw_landmark landmark) {
    if (scene->landmark_count < TW_MOST_LANDMARKS) {
        scene->landmarks[scene->landmark_count++] = landmark;
    }
}

/* The mark of a checked answer, or without a name that of the best point of a run that found none. */
static inline tw_style tw_answer_style(const char *name) {
    return name ? (tw_style){name, TW_INK, .mark = TW_MARK_STAR, .radius = 4.2}
                : (tw_style){"best point reached", TW_INK, .mark = TW_MARK_CROSS, .radius = 3.2};
}

/* Adds the scene's panels to a figure: the function, and then the chord or the convergence. */
tw_code tw_add_scene(tw_figure *figure, tw_scene *scene, const tw_problem *problem, tw_error *error);

/* The rest is shared by those panels. */

/* The objective as written, at the nearest point within the bounds, which it leaves in scene->x. NaN if it is
 * undefined. */
double tw_scene_value(tw_scene *scene, tw_xy at);

/* After that: by how much the inequalities are broken, or NaN if there are none. It is negative where all
 * hold. */
double tw_scene_excess(tw_scene *scene);

/* The nearest point of the line or the plane. */
tw_xy tw_scene_project(const tw_scene *scene, const double *x);

/* The bounds on a coordinate, which are infinite unless it is an unknown. */
tw_range tw_scene_bounds(const tw_scene *scene, int axis);

static inline bool tw_scene_is_equality(const tw_scene *scene, int64_t constraint) {
    return scene->gate.constraint_lower[constraint] == scene->gate.constraint_upper[constraint];
}

static inline const double *tw_route_x(const tw_route *route, int64_t row) {
    return tw_series_row(&route->points, row) + TW_AT_X;
}

/* view.c */

/* Whether a route with points diverges, or follows a descent without end. */
bool tw_runs_away(const tw_routes *routes, const tw_route *route);

/* How many of a route's points come before it runs away, if it does. */
int64_t tw_tame_points(const tw_scene *scene, const tw_route *route);

/* Sets the scene's directions to those in which its points spread most about its origin. */
void tw_find_main_directions(tw_scene *scene);

/* Sets the range of a panel's x axis, and in a plane also its y axis and its shape. True if the scales are
 * equal. */
bool tw_choose_view(tw_scene *scene, tw_plot_panel *panel);

/* curve.c and plane.c */

void tw_add_curve(tw_scene *scene);
void tw_add_chord(tw_scene *scene);
void tw_add_plane(tw_scene *scene);

/* scene.c: the paths and the landmarks, on a curve or in a plane. */
void tw_add_paths(tw_scene *scene, tw_plot_panel *panel);
void tw_add_landmarks(tw_scene *scene, tw_plot_panel *panel);

extern const tw_style TW_INFEASIBLE_STYLE, TW_UNDEFINED_STYLE;
tw_style tw_chord_style(const tw_scene *scene);

#endif
