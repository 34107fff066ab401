/* Intervals from the profile likelihood (Bates and Watts, 1988, section 6.1). With one parameter held, the
 * root of the deviance's rise is nearly linear in that parameter, so secants find where it reaches the
 * critical value in a few refits. */
#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "fit/distributions.h"
#include "infer/study.h"
#include "linalg/vectors.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_TRIALS = 80,
    GROWTH = 4 /* of the distance, at most, from one trial to the next */
};

static const double ROOT_TOLERANCE = 1e-6;
static const double ENDLESS = 1e8; /* times the first distance tried */

typedef struct trial {
    double distance; /* from the estimate */
    double root;     /* of the rise; infinite where the constraints cannot be met; NaN if it is not known */
} trial;

/* The search for one end of one interval. */
typedef struct side {
    tw_study *study;
    int64_t term;
    double sign, bound, critical;
    double *held;
    double *inner_point, *point; /* the refit at `inner`, and the latest */
    trial inner, outer;          /* the farthest known to be inside, and the nearest that is not */
    trial before, last;
} side;

static double value_at(const side *at, double distance) {
    return at->study->result->terms[at->term].estimate + at->sign * distance;
}

/* A refit that did not converge gives no root. But it bounds the profile from above, so it can still show
 * that a value is inside. */
static tw_code try_distance(side *at, double distance) {
    const int64_t count = at->study->result->term_count;
    const double value = value_at(at, distance);
    tw_copy(count, at->inner_point, at->point);
    at->held[at->term] = at->sign * (value - at->bound) > 0 ? at->bound : value;
    tw_restriction refit = {.held = at->held, .point = at->point};
    TW_TRY(tw_study_restrict(at->study, &refit));
    at->held[at->term] = NAN;

    const double root = refit.status == TW_INFEASIBLE ? INFINITY : sqrt(refit.rise);
    const bool known = refit.status == TW_CONVERGED || refit.status == TW_INFEASIBLE;
    at->before = at->last;
    at->last = (trial){distance, known ? root : NAN};
    if (root < at->critical) {
        at->inner = at->last;
        tw_copy(count, at->point, at->inner_point);
    } else {
        at->outer = at->last;
    }
    return TW_OK;
}

static double secant(const side *at) {
    const double slope = (at->last.root - at->before.root) / (at->last.distance - at->before.distance);
    return isfinite(slope) ? at->last.distance + (at->critical - at->last.root) / slope : NAN;
}

static double next_distance(const side *at, int trials) {
    const double guess = secant(at);
    const double low = at->inner.distance;
    if (isinf(at->outer.distance)) {
        return guess > low && guess < GROWTH * low ? guess : GROWTH * low;
    }
    const bool slow = trials > 8 && trials % 2;
    return guess > low && guess < at->outer.distance && !slow ? guess : (low + at->outer.distance) / 2;
}

/* Where the bracket has closed. A jump there means that the refits on its two sides found different minima.
 */
static double end_in_bracket(const side *at) {
    const bool found = isinf(at->outer.root) || at->outer.root - at->inner.root < 1e-2;
    return found ? value_at(at, at->inner.distance) : NAN;
}

static tw_code find_end(side *at, double first, double *end) {
    const double room = at->sign * (at->bound - value_at(at, 0));
    double distance = first;
    *end = NAN;
    for (int trials = 0; trials < MOST_TRIALS && !at->study->beaten; trials++) {
        if (at->inner.distance >= fmin(room, ENDLESS * first)) {
            *end = at->bound;
            break;
        }
        if (at->outer.distance - at->inner.distance <= 1e-8 * fmax(first, at->inner.distance)) {
            *end = end_in_bracket(at);
            break;
        }
        TW_TRY(try_distance(at, fmin(distance, room)));
        if (fabs(at->last.root - at->critical) <= ROOT_TOLERANCE) {
            *end = value_at(at, isnan(secant(at)) ? at->last.distance : secant(at));
            break;
        }
        distance = next_distance(at, trials);
    }
    return TW_OK;
}

static tw_code profile_term(tw_study *study, int64_t j, double *work) {
    const tw_fit_result *result = study->result;
    const int64_t count = result->term_count;
    tw_term *term = &result->terms[j];
    const double critical = tw_student_critical(1 - result->inference.level, result->inference.degrees);
    const double spread = term->std_error > 0 ? term->std_error : 1e-2 * fmax(fabs(term->estimate), 1);
    for (int sign = -1; sign <= 1; sign += 2) {
        side at = {.study = study,
                   .term = j,
                   .sign = sign,
                   .bound = tw_study_bound(study, j, sign),
                   .critical = critical,
                   .held = work,
                   .inner_point = work + count,
                   .point = work + 2 * count,
                   .outer = {INFINITY, NAN}};
        for (int64_t k = 0; k < count; k++) {
            at.held[k] = NAN;
            at.inner_point[k] = result->terms[k].estimate;
        }
        TW_TRY(find_end(&at, critical * spread, sign < 0 ? &term->lower : &term->upper));
    }
    if (!study->beaten && (isnan(term->lower) || isnan(term->upper))) {
        tw_study_note(study, "the profile of '%s' lacks an end, since the refits near it did not converge",
                      tw_excerpt_of_name(term->name).text);
    }
    return TW_OK;
}

tw_code tw_infer_profiles(tw_study *study) {
    const tw_fit_result *result = study->result;
    if (study->options->model == TW_LINEAR || !(study->dispersion > 0)) {
        return TW_OK; /* a linear model's profiles give its usual intervals, and an exact fit has none */
    }
    double *work = tw_allocate(3 * result->term_count, sizeof *work);
    tw_code code = work ? TW_OK : tw_out_of_memory(study->error);
    for (int64_t j = 0; code == TW_OK && j < result->term_count; j++) {
        code = result->terms[j].collinear ? TW_OK : profile_term(study, j, work);
    }
    for (int64_t j = 0; study->beaten && j < result->term_count; j++) {
        result->terms[j].lower = result->terms[j].upper = NAN;
    }
    free(work);
    return code;
}
