/* Where a descent ends because the objective does: in a pole, or at the edge of its domain. */
#include "check/check.h"

#include <float.h>
#include <math.h>

static const double REACH = 1e-3; /* of the unknown's size */
static const double SPACING = 1e3;

enum {
    MOST_HALVINGS = 200
};

typedef struct approach {
    tw_site *scout;
    int64_t unknown;
    int sign; /* downhill */
} approach;

static double value_at(const approach *line, double place) {
    double value = INFINITY;
    line->scout->point.x[line->unknown] = place;
    tw_gate_project(line->scout->gate, line->scout->point.x);
    tw_gate_value(line->scout->gate, line->scout->point.x, &value);
    return value;
}

static bool falls_at(const approach *line, double place, double above) {
    tw_point *point = &line->scout->point;
    point->x[line->unknown] = place;
    return tw_gate_gradient(line->scout->gate, point) && point->value <= above &&
           line->sign * point->gradient[line->unknown] < 0;
}

/* Each step a thousand times nearer to a pole gains at least as much as the last. */
static bool is_pole(const approach *line, double place, double span) {
    const double near = value_at(line, place - line->sign * span);
    const double middle = value_at(line, place - line->sign * span * SPACING);
    const double far = value_at(line, place - line->sign * span * SPACING * SPACING);
    return middle - near > 1e-10 * fabs(near) && middle - near >= 0.9 * (far - middle) && isfinite(far);
}

static int64_t steepest_unknown(const tw_site *site) {
    int64_t steepest = -1;
    double most = 0;
    for (int64_t j = 0; j < site->gate->size; j++) {
        const double slope = site->point.gradient[j];
        const bool can_fall = site->point.x[j] != tw_site_limit(site, j, slope > 0 ? -1 : 1);
        const double size = fmax(fabs(site->point.x[j]), site->typical[j]);
        if (can_fall && fabs(slope) * size > most) {
            most = fabs(slope) * size;
            steepest = j;
        }
    }
    return steepest;
}

/* Only the objective is followed, so under constraints the whole way must be too short to matter. */
tw_finding tw_check_approach_edge(tw_check *check) {
    const tw_site *site = &check->site;
    const int64_t j = isfinite(site->point.value) ? steepest_unknown(site) : -1;
    tw_finding finding = {TW_FOUND_NOTHING, j, 0};
    if (j < 0 || (site->gate->constraint_count > 0 && !tw_site_is_feasible(site)) || !tw_check_scout(check)) {
        return finding;
    }
    const approach line = {&check->scout, j, site->point.gradient[j] > 0 ? -1 : 1};
    const double size = fmax(fabs(site->point.x[j]), site->typical[j]);
    const double reach = (site->gate->constraint_count > 0 ? site->tolerance : REACH) * size;
    double inside = site->point.x[j], value = site->point.value;
    double outside = inside + line.sign * fmin(reach, fabs(tw_site_limit(site, j, line.sign) - inside));
    outside = fmin(fmax(outside, tw_site_limit(site, j, -1)), tw_site_limit(site, j, 1));
    if (falls_at(&line, outside, value)) {
        return finding;
    }
    for (int count = 0;
         count < MOST_HALVINGS && fabs(outside - inside) > 2 * DBL_EPSILON * fabs(inside) + 1e-30 * size;
         count++) {
        const double middle = (inside + outside) / 2;
        const bool falls = falls_at(&line, middle, value);
        *(falls ? &inside : &outside) = middle;
        value = falls ? check->scout.point.value : value;
    }
    finding.goal = fabs(inside) <= 1e-25 * size ? 0 : inside;
    if (is_pole(&line, inside, 100 * fabs(outside - inside))) {
        finding.kind = TW_FOUND_NO_FLOOR;
    } else if (!isfinite(value_at(&line, outside))) {
        finding.kind = TW_FOUND_EDGE;
    }
    return finding;
}
