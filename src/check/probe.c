/* Probing a critical point: step a little way off, and go downhill from there. The steps find the floor of
 * any valley, so a way down is seen even where it is curved, as that of (y - x^2) (y - 2 x^2) is. */
#include "base/random.h"
#include "check/check.h"
#include "linalg/vectors.h"

#include <math.h>

enum {
    DIRECTIONS = 2,
    NEWTON_STEPS = 12
};

bool tw_check_weaken(tw_check *check, double *direction) {
    tw_site *site = &check->site;
    double *right = check->scout.step;
    tw_zero(site->order, right);
    for (int64_t j = 0; j < site->gate->size; j++) {
        right[j] = direction[j] * site->curvature.metric[j];
    }
    return tw_curvature_solve_convex(&site->curvature, 1e-10, right, direction) &&
           tw_curvature_weaken(&site->curvature, direction);
}

/* The first direction is that of least curvature. Curvature that vanishes along one unknown, as that of x^3
 * does, is not small beside that unknown's own terms, so the others are left as drawn. */
static void choose_direction(tw_check *check, int number, double *direction) {
    const tw_site *site = &check->site;
    const uint64_t seed = tw_random_bits(check->seed, (uint64_t)number);
    for (int attempt = 0; attempt < 2; attempt++) {
        for (int64_t j = 0; j < site->gate->size; j++) {
            const double random = tw_random_signed(seed, (uint64_t)j);
            direction[j] = site->sides[j] ? 0 : site->sizes[j] * (random + copysign(0.3, random));
        }
        if (number > 0 || attempt > 0 || tw_check_weaken(check, direction)) {
            return;
        }
    }
}

static bool place_scout(tw_check *check, const double *direction, double radius) {
    const tw_site *site = &check->site;
    tw_site *scout = tw_check_scout(check);
    double most = 0;
    tw_zero(site->order, scout->step);
    for (int64_t j = 0; j < site->gate->size; j++) {
        most = fmax(most, fabs(direction[j]) / site->sizes[j]);
        scout->step[j] = direction[j];
    }
    if (most > 0) {
        tw_site_move(scout, radius / most);
        tw_zero(site->order, scout->step);
    }
    return most > 0;
}

static bool finds_lower(tw_check *check, const double *direction, double level) {
    for (int sign = 1; sign >= -1; sign -= 2) {
        if (place_scout(check, direction, sign * TW_PROBE_RADIUS) &&
            tw_check_send_scout(check, level, false) == TW_WENT_LOWER) {
            return true;
        }
    }
    return false;
}

tw_finding tw_check_probe(tw_check *check, tw_point_kind kind) {
    tw_site *site = &check->site;
    tw_workspace *workspace = site->gate->workspace;
    const bool ready = tw_check_scout(check) != NULL;
    const int64_t mark = workspace->taken;
    double *direction = tw_take(workspace, site->order);
    const double gap = fabs(tw_dot(site->order, site->step, site->residual));
    const double level = site->point.value - tw_site_value_noise(site) - 10 * gap;
    bool lower = ready && site->gate->differences > 0 && tw_check_falls_by_values(check);
    for (int number = 0; ready && direction && !lower && number < DIRECTIONS; number++) {
        choose_direction(check, number, direction);
        lower = finds_lower(check, direction, level) ||
                (kind != TW_POINT_DEGENERATE && place_scout(check, direction, TW_PROBE_RADIUS));
    }
    workspace->taken = mark;
    return (tw_finding){lower ? TW_FOUND_LOWER : TW_FOUND_NOTHING, 0, 0};
}

bool tw_check_falls_along_its_step(tw_check *check) {
    const tw_site *site = &check->site;
    tw_workspace *workspace = site->gate->workspace;
    if (site->gate->constraint_count > 0 || !tw_check_scout(check)) {
        return false;
    }
    const int64_t size = site->gate->size, mark = workspace->taken;
    const double level =
        site->point.value - 100 * tw_check_scatter(check, -1, 1e-14) - 1e-9 * fabs(site->point.value);
    double *lowest = tw_take(workspace, size), least = level;
    tw_site *scout = tw_check_scout(check);
    for (int steps = 0; lowest && steps < NEWTON_STEPS && tw_site_evaluate(scout, true); steps++) {
        if (scout->point.value < least) {
            least = scout->point.value;
            tw_copy(size, scout->point.x, lowest);
        }
        if (!tw_site_find_step(scout, TW_DOWNHILL) || scout->distance <= site->tolerance * site->tolerance) {
            break;
        }
        tw_site_move(scout, fmin(1, 1 / scout->distance));
    }
    if (lowest && least < level) {
        tw_copy(size, lowest, scout->point.x);
    }
    workspace->taken = mark;
    return least < level;
}
