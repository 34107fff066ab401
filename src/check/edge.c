/* Where a descent ends because the objective does: in a pole, or at the edge of its domain. Steepest descent
 * by bisection closes in on either, however steep it gets. Lengths are shares of the unknowns' sizes. */
#include "check/check.h"
#include "linalg/vectors.h"

#include <float.h>
#include <math.h>

static const double REACH = 1e-3, NEAREST = 1e-30;
static const double SPACING = 1e3;

enum {
    MOST_ROUNDS = 60,
    HALVINGS = 10
};

typedef struct approach {
    const tw_site *site;
    tw_point *trial;
    double *base, *direction;
    double value;     /* at the base */
    int64_t steepest; /* unknown */
} approach;

static void place(const approach *line, double length) {
    tw_copy(line->site->gate->size, line->base, line->trial->x);
    tw_add_multiple(line->site->gate->size, length, line->direction, line->trial->x);
    tw_gate_project(line->site->gate, line->trial->x);
}

static double value_at(const approach *line, double length) {
    double value = INFINITY;
    place(line, length);
    tw_gate_value(line->site->gate, line->trial->x, &value);
    return value;
}

static bool falls_at(const approach *line, double length) {
    place(line, length);
    const bool defined = tw_gate_gradient(line->site->gate, line->trial);
    const double slope =
        defined ? tw_dot(line->site->gate->size, line->trial->gradient, line->direction) : NAN;
    return line->trial->value <= line->value && slope < 0 && isfinite(slope);
}

/* Moves the base, and turns down the gradient there. False if there is no way down. */
static bool advance(approach *line, double length) {
    const tw_site *site = line->site;
    place(line, length);
    if (!tw_gate_gradient(site->gate, line->trial)) {
        return false;
    }
    double most = 0;
    for (int64_t j = 0; j < site->gate->size; j++) {
        const double x = line->trial->x[j], slope = line->trial->gradient[j];
        const double size = fmax(fabs(x), site->typical[j]);
        const double change = x == tw_site_limit(site, j, slope > 0 ? -1 : 1) ? 0 : -slope * size;
        line->base[j] = x;
        line->direction[j] = change * size;
        line->steepest = fabs(change) > most ? j : line->steepest;
        most = fmax(most, fabs(change));
    }
    line->value = line->trial->value;
    tw_scale(site->gate->size, 1 / most, line->direction);
    return isnormal(most);
}

static double resolution(const approach *line) {
    return NEAREST + DBL_EPSILON * fabs(line->base[line->steepest] / line->direction[line->steepest]);
}

/* Returns the length within which the descent ends, or infinity if it goes on. */
static double close_in(approach *line, double reach) {
    double span = reach;
    for (int round = 0; round < MOST_ROUNDS && span <= reach; round++) {
        double inside = falls_at(line, span) ? span : 0, outside = span;
        for (int count = 0; count < HALVINGS && inside < span; count++) {
            const double middle = (inside + outside) / 2;
            *(falls_at(line, middle) ? &inside : &outside) = middle;
        }
        if (!advance(line, inside)) {
            break;
        }
        span = inside == span ? 4 * span : fmax(outside - inside, inside / 4);
        if (span <= 4 * resolution(line)) {
            return 4 * resolution(line);
        }
    }
    return INFINITY;
}

/* Each step a thousand times nearer to a pole gains at least as much as the last. */
static bool is_pole(const approach *line, double span) {
    const double near = value_at(line, -100 * span);
    const double middle = value_at(line, -100 * span * SPACING);
    const double far = value_at(line, -100 * span * SPACING * SPACING);
    return middle - near > 1e-10 * fabs(near) && near - line->value >= 0.3 * (middle - near) &&
           middle - near >= 0.9 * (far - middle) && far >= middle && isfinite(far);
}

static tw_finding examine(approach *line) {
    const tw_site *site = line->site;
    tw_copy(site->gate->size, site->point.x, line->base);
    tw_zero(site->gate->size, line->direction);
    const double reach = site->gate->constraint_count > 0 ? site->tolerance : REACH;
    const double span = advance(line, 0) ? close_in(line, reach) : INFINITY;
    const double end = line->base[line->steepest];
    tw_finding finding = {TW_FOUND_NOTHING, line->steepest, end};
    if (isfinite(span) && is_pole(line, span)) {
        finding.kind = TW_FOUND_NO_FLOOR;
        finding.goal = fabs(end) <= 1e3 * NEAREST * site->typical[line->steepest] ? 0 : end;
    } else if (isfinite(span) && !isfinite(value_at(line, 4 * span))) {
        finding.kind = TW_FOUND_EDGE;
    }
    return finding;
}

/* Only the objective is followed, so under constraints the whole way must be too short to matter. */
tw_finding tw_check_approach_edge(tw_check *check) {
    const tw_site *site = &check->site;
    tw_workspace *workspace = site->gate->workspace;
    tw_finding finding = {TW_FOUND_NOTHING, 0, 0};
    if (site->gate->size == 0 || (site->gate->constraint_count > 0 && !tw_site_is_feasible(site)) ||
        !tw_check_scout(check)) {
        return finding;
    }
    const int64_t mark = workspace->taken;
    double *memory = tw_take(workspace, 2 * site->gate->size);
    if (memory) {
        finding = examine(&(approach){site, &check->scout.point, memory, memory + site->gate->size, 0, 0});
    }
    if (finding.kind == TW_FOUND_EDGE) {
        tw_gate_explain(site->gate, check->scout.point.x, check->undefined);
    }
    workspace->taken = mark;
    return finding;
}
