/* What the run is told: each iteration, the best point so far, and the proposal with its active set. */
#include "interior/state.h"
#include "linalg/vectors.h"

static tw_standing standing(const tw_interior *ip) {
    return (tw_standing){ip->error.primal > TW_INTERIOR_FEASIBLE ? ip->error.primal : 0,
                         ip->now.merit.objective};
}

static bool is_best(const tw_interior *ip) {
    const tw_standing now = standing(ip), kept = ip->kept;
    return now.infeasibility == kept.infeasibility ? now.objective <= kept.objective
                                                   : now.infeasibility < kept.infeasibility;
}

static void keep_point(tw_interior *ip) {
    tw_point *point = &ip->run->point;
    tw_copy(ip->n, ip->now.v, point->x);
    tw_copy(ip->n, ip->now.gradient, point->gradient);
    point->value = ip->now.merit.objective;
    ip->kept = standing(ip);
}

/* Counts the step that led to the present point. Returns false if the run must stop. */
bool tw_interior_record(tw_interior *ip) {
    tw_run *run = ip->run;
    if (is_best(ip)) {
        keep_point(ip);
    }
    const double violation = run->stepping.observe ? tw_gate_violation(ip->gate, ip->now.values) : NAN;
    const tw_point best = run->point;
    run->point = (tw_point){ip->now.v, ip->now.merit.objective, ip->now.gradient};
    const bool going_on = tw_run_record(run, ip->length, ip->error.gradient_norm, violation);
    run->point = best;
    return going_on;
}

/* Near a solution, an active wall's gap shrinks while its multiplier settles, and an inactive one does the
 * opposite, whatever the units (Tapia's indicators). If the last step shrank neither, their sizes must tell.
 */
static bool seems_active(const tw_interior *ip, int64_t k) {
    const double gap = ip->now.gaps[k], z = ip->now.z[k], unit = ip->units[ip->walls[k].variable];
    if (ip->has_past) {
        const double gap_ratio = gap / ip->trial.gaps[k], z_ratio = z / ip->trial.z[k];
        if (gap_ratio * z_ratio < 0.5) {
            return gap_ratio < z_ratio;
        }
    }
    return gap / unit < z * unit / tw_interior_worth(ip);
}

static void propose_multipliers(const tw_interior *ip) {
    tw_run *run = ip->run;
    for (int64_t j = 0; j < ip->n + ip->m; j++) {
        const bool fixed = tw_interior_is_fixed(ip, j);
        const signed char pressed_side = ip->slopes[j] < 0 ? 1 : -1;
        run->sides[j] = (signed char)(fixed ? pressed_side : 0);
        if (j < ip->n) {
            run->bound_multipliers[j] = fixed ? -ip->slopes[j] : 0;
        } else {
            run->multipliers[j - ip->n] = ip->now.y[j - ip->n];
        }
    }
    for (int64_t k = 0; k < ip->wall_count; k++) {
        const tw_wall wall = ip->walls[k];
        if (wall.variable < ip->n) {
            run->bound_multipliers[wall.variable] -= wall.sign * ip->now.z[k];
        }
        /* If both walls of a variable seem active, the nearer counts. The lower is listed just before. */
        if (seems_active(ip, k) && (!run->sides[wall.variable] || ip->now.gaps[k] < ip->now.gaps[k - 1])) {
            run->sides[wall.variable] = (signed char)-wall.sign;
        }
    }
}

void tw_interior_propose(tw_interior *ip) {
    keep_point(ip);
    propose_multipliers(ip);
}

/* For a run that ends on its way: the best point, with the latest multipliers. */
void tw_interior_propose_best(tw_interior *ip) {
    if (is_best(ip)) {
        keep_point(ip);
    }
    propose_multipliers(ip);
}
