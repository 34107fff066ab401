/* A converged fit while it is being judged, and the ways of fitting it again. */
#ifndef TW_INFER_STUDY_H
#define TW_INFER_STUDY_H

#include "curve/row_formula.h"
#include "fit/folds.h"
#include "infer/infer.h"
#include "infer/surface.h"

#include <math.h>
#include <thalweg/formula.h>

typedef struct tw_study {
    const tw_table *table;
    const tw_fit_options *options;
    tw_engine engine;
    tw_fit_result *result;
    tw_error *error;
    tw_watch watch;
    int threads;

    tw_design design;        /* of a formula: only its columns, its weights and its rows */
    tw_row_formula *formula; /* NULL for a built-in model */
    tw_surface surface;      /* of a built-in model, after tw_study_need_surface */
    tw_switch factored;      /* whether its Hessian has a safe factor; TW_AUTO until that is tried */
    tw_formula *limits;      /* a problem that has a formula's bounds */
    double dispersion;       /* the variance of the noise in least squares; else 1 */
    bool beaten;             /* a refit with less freedom fits better */
    tw_workspace workspace;
} tw_study;

/* Finds the rows that the fit used. The fields up to `threads` are filled in, and the rest zero. Close the
 * study whether this fails or not. */
tw_code tw_study_open(tw_study *study);
void tw_study_close(tw_study *study);

tw_code tw_study_need_surface(tw_study *study);

/* The surface with its Hessian's factor. Afterwards study->factored says whether that could be had. */
tw_code tw_study_need_factor(tw_study *study);

static inline tw_used_rows tw_study_rows(const tw_study *study) {
    return (tw_used_rows){study->design.rows, study->design.picks};
}

/* Adds a clause to the result's note. */
void tw_study_note(const tw_study *study, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The fit's options, for a refit that needs only its estimates. */
tw_fit_options tw_study_plain_options(const tw_study *study);

/* Fits again, on the used rows alone. `weights`, unless it is NULL, replaces theirs; it holds only 0 and 1 if
 * they have none. Options that the engine refuses for these rows give TW_STALLED, with the message as the
 * reason. Release the refit in any case. */
tw_code tw_study_refit(tw_study *study, const tw_fit_options *options, const double *weights,
                       tw_fit_result *refit);

/* The best fit with some terms held at given values (restrict.c). */
typedef struct tw_restriction {
    const double *held; /* for each term; NaN where it is free */
    double *point;      /* a formula's parameters: where to start, and then where that led */
    tw_status status;
    double rise;  /* of the deviance, over the dispersion; NaN if no point was found */
    int64_t lost; /* the free parameters of a formula that could be told apart before, and now cannot */
} tw_restriction;

tw_code tw_study_restrict(tw_study *study, tw_restriction *restriction);

/* The rise for an objective that is greater by this much. A real fall is noted, and gives NaN. */
double tw_study_rise(tw_study *study, double increase);

/* A term's lower bound for a negative sign, and otherwise its upper. */
double tw_study_bound(const tw_study *study, int64_t term, double sign);

/* What can be asked for. Each fills in its part of the result, or says in the note why it could not. */
tw_code tw_infer_sandwich(tw_study *study, const tw_partition *clusters);
tw_code tw_infer_profiles(tw_study *study);
tw_code tw_infer_test(tw_study *study);
tw_code tw_infer_held_out(tw_study *study);

#endif
