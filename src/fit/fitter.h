/* The state of one fit, shared by the search (search.c), the check behind its status (check.c), and the
 * result (result.c). */
#ifndef TW_FIT_FITTER_H
#define TW_FIT_FITTER_H

#include "fit/metric.h"
#include "fit/moments.h"
#include "fit/plan.h"
#include "fit/separation.h"
#include "solve/lbfgs.h"
#include "stochastic/train.h"

enum {
    TW_FIT_ITERATIONS = 10000 /* unless the options give a limit */
};

/* What the check makes of a point. */
typedef struct tw_verdict {
    double gap;      /* to the least objective, from above; infinite if it cannot be told */
    double rounding; /* the gap that rounding the coefficients may leave */
    bool close;      /* the gap is within the tolerance */
    bool converged;  /* and the minimum is known to exist nearby */
} tw_verdict;

typedef struct tw_fitter {
    const tw_fit_options *options;
    double tolerance;
    int64_t most_iterations;
    tw_method textbook; /* the method that runs as on any problem; TW_METHOD_AUTO for the fit's own search */
    tw_stepping stepping;
    const double *warm_start; /* NULL once it is known to be no better than the null model */
    double noise_sd;          /* of a linear model under a prior; else 1 */

    tw_design design;
    tw_watch watch;
    tw_rows rows;
    tw_objective objective;
    tw_plan plan;
    tw_metric metric;
    tw_metric guide; /* the metric at the start, kept to steer where the present one would do worse */
    tw_moments moments;
    tw_moments first_moments; /* of softmax without a matrix */
    tw_workspace *workspace;
    tw_lbfgs *lbfgs;
    tw_code failure; /* of an evaluation for the solver, which only hears "stop" */

    tw_point point;
    double *eta;     /* of each row at the last point checked; not for a linear model */
    double *step;    /* Newton's, from there, to be subtracted */
    bool *collinear; /* for each term; the intercept's place too, in a model without one */
    bool metric_has_steered;
    bool sketching_target; /* summaries leave the sketched problem's gradient in `step` */
    bool starting_roughly; /* summaries are of the rough Poisson loss */
    int64_t iterations;

    double *shown;        /* the coefficients that the observer sees */
    int64_t next_to_show; /* an iteration */
    bool halted;          /* by the observer */
    char advice[TW_MESSAGE_SIZE / 2];

    tw_training training; /* of a stochastic method */
    double gradient_norm; /* where that ended, on standardised columns */

    tw_verdict verdict;
    tw_separation separation;
    tw_status status;
} tw_fitter;

/* With the options' tolerance and limits, or their defaults, and no rows yet. */
tw_fitter tw_fitter_start(const tw_fit_options *options, tw_workspace *workspace, double began);

/* Frees the rows, the design and the workspace, and times the result or, on failure, releases it. */
tw_code tw_fitter_finish(tw_fitter *fit, double began, tw_code code, tw_fit_result *result);

/* Searches from the current point until the check gives a status. `first` also settles which terms are
 * collinear, and needs the null point. */
tw_code tw_fit_search(tw_fitter *fit, bool first);

/* The first steps of that (start.c). They leave the point evaluated, and a metric. */
tw_code tw_fit_start(tw_fitter *fit, bool first);

/* Evaluates the point, with one summary of its Hessian. */
tw_code tw_fit_summarise(tw_fitter *fit, tw_summary summary);

/* Climbs to a summary that is safe, and makes it the plan's. */
tw_code tw_fit_make_safe(tw_fitter *fit);

/* Both, from the plan's summary. */
tw_code tw_fit_measure_afresh(tw_fitter *fit);

/* Moves the evaluated point towards a gap of `relative_gap` times its value, by L-BFGS (steer.c). Afterwards
 * its value and gradient are only estimates. */
tw_code tw_fit_steer(tw_fitter *fit, double relative_gap, int64_t most_iterations, tw_proposal *proposal);

/* Runs fit->textbook from the evaluated point, and has its proposal judged (textbook.c). */
tw_code tw_fit_by_textbook(tw_fitter *fit, bool first);

/* Evaluates and checks a point that a method has proposed. */
tw_code tw_fit_judge(tw_fitter *fit, bool last_chance);

/* For both of those (iterates.c). Closing the gate gives the error, or TW_STOPPED, that ended the run. */
void tw_fit_name_stage(tw_fitter *fit, const char *stage);
tw_reply tw_fit_evaluate(tw_fitter *fit, tw_point *point);
tw_code tw_fit_open_gate(tw_fitter *fit, const tw_problem *problem, tw_gate *gate);
tw_code tw_fit_close_gate(tw_fitter *fit, tw_gate *gate);

/* The factor from the objective to the mean squared error, or the mean negative log-likelihood. */
double tw_fit_mean_cost(const tw_fitter *fit);

/* From estimates, as the result lists them, to theta. A collinear term or a NaN counts as zero. */
void tw_fit_from_raw(const tw_fitter *fit, const double *raw, double *theta);

/* The theta whose raw coefficients are all zero. */
void tw_fit_zero_point(const tw_fitter *fit, double *theta);

/* Shows the observer the current iteration, unless it has seen it. False if the run must stop. */
bool tw_fit_show(tw_fitter *fit, const tw_point *point, double step);

/* The objective's ridge for the prior and the current noise level. */
double tw_fit_ridge(const tw_fitter *fit);

/* For a linear model under a prior, when the noise level is not given: a first guess at it, and then
 * searches from the null point that settle it along with the coefficients. */
void tw_fit_guess_noise(tw_fitter *fit);
tw_code tw_fit_search_with_noise(tw_fitter *fit);

/* Judges the point, which has just been evaluated and has an up-to-date metric. Nothing else sets the
 * verdict. `last_chance` says that the search can get no further. */
tw_code tw_fit_check(tw_fitter *fit, bool last_chance);

/* Looks for the separations that cost at most a survey to see, if the model can have any. */
tw_code tw_fit_glance(tw_fitter *fit);

/* Fails if a column was found collinear only because a wild cell drowns the rest of it (fillers.c). */
tw_code tw_fit_refuse_fillers(tw_fitter *fit);

/* A combination that separates completely gives some weight to every term. Finds fewer that suffice. */
tw_code tw_fit_narrow_separation(tw_fitter *fit);

static inline bool tw_fit_is_quadratic(const tw_fitter *fit) {
    return fit->rows.loss == TW_LOSS_SQUARED;
}

/* Where the rows fit exactly, a gap relative to the objective closes only in the last bit, which a slow
 * method cannot reach. Once it is this close, the fit's own search adds the rest. */
static inline bool tw_fit_is_nearly_exact(const tw_fitter *fit) {
    return tw_fit_is_quadratic(fit) &&
           fit->verdict.gap <= fit->tolerance * fit->tolerance * fit->design.response.sum_of_squares;
}

/* Collinear terms are sought by the weights alone if there are offsets, which can flatten any rows. */
static inline bool tw_fit_is_flat(const tw_fitter *fit) {
    return fit->metric.finding_rank && tw_design_offset(&fit->design);
}

/* There is nothing to steer by. */
static inline bool tw_fit_is_hopeless(const tw_fitter *fit) {
    return !fit->plan.matrix_free && !fit->metric.safe && !fit->guide.safe;
}

/* Leaves out nothing but the places of intercepts that are absent. */
static inline void tw_fit_admit_all_terms(const tw_fitter *fit) {
    for (int64_t j = 0; j < fit->objective.size; j++) {
        fit->collinear[j] = !fit->design.intercept && j % fit->design.size == 0;
    }
}

/* Whether the metric is the Hessian itself at the point. */
static inline bool tw_fit_has_exact_metric(const tw_fitter *fit) {
    return !fit->plan.matrix_free && fit->metric.safe && !tw_metric_is_shared(&fit->metric) &&
           tw_summary_is_exact(fit->metric.summary);
}

/* Whether the check's Newton step is exact, and the factor gives the covariance. */
static inline bool tw_fit_is_refined(const tw_fitter *fit) {
    return fit->status == TW_CONVERGED && tw_fit_has_exact_metric(fit);
}

/* The place in theta of the result's term k. The result has no term for an intercept that is absent. */
static inline int64_t tw_fit_place_of(const tw_fitter *fit, int64_t k) {
    return fit->design.intercept ? k : k + 1 + k / (fit->design.size - 1);
}

/* The raw coefficient that a unit of theta[j] stands for. */
static inline double tw_fit_unit(const tw_fitter *fit, int64_t j) {
    return fit->rows.frame.scale[j % fit->design.size] / fit->design.response.scale;
}

/* The shortest solution: from the result of the usual search (shortest.c), or where a linear model has
 * too many terms for that, by a search of its own (shortest_search.c). */
tw_code tw_fit_shorten(const tw_fitter *fit, tw_fit_result *result);
tw_code tw_fit_plan_shortest(tw_fitter *fit);
tw_code tw_fit_search_shortest(tw_fitter *fit);
void tw_fit_explain_shortest_search(tw_fit_result *result);

/* The residual sum of squares in standard units; 0 if it is only rounding. */
double tw_fit_residual_squares(const tw_fitter *fit);

/* The result's terms and figures (result.c), their uncertainty (uncertainty.c), and its words (explain.c). */
tw_code tw_fit_fill_result(tw_fitter *fit, tw_fit_result *result);
tw_code tw_fit_fill_uncertainty(const tw_fitter *fit, tw_fit_result *result);
void tw_fit_fill_term(tw_term *term, double std_error, double degrees, double critical, bool tested);
void tw_fit_explain(const tw_fitter *fit, tw_fit_result *result);
void tw_fit_explain_separation(const tw_fitter *fit, tw_fit_result *result);
void tw_fit_explain_textbook(const tw_fitter *fit, tw_fit_result *result);

#endif
