/* A fit by a method of the user's choice. The method sees a problem like any other, and the fit's check is
 * its judge.
 *
 * Its unknowns u are the moves from the start. With a learning rate they are in raw coefficients, and the
 * objective is the mean cost, as in the textbooks. Without one, they are the coefficients of columns that are
 * centred and scaled alike, whatever the table's units. */
#include "base/error.h"
#include "base/sentence.h"
#include "fit/fitter.h"
#include "linalg/vectors.h"
#include "solve/methods.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

/* A unit of the unknown for term j moves theta[j] by scale[j], and its class's intercept by lean[j] more.
 * Both are zero for a term that is left out. */
typedef struct textbook {
    tw_fitter *fit;
    tw_run run;
    int64_t first; /* the term of unknown 0 */
    double *start, *scale, *lean;
    double cost; /* the method's objective over the fit's */
    tw_matrix gram;
    bool has_gram;
} textbook;

static void use_raw_units(textbook *book) {
    const tw_fitter *fit = book->fit;
    const double unit = fit->design.response.scale;
    for (int64_t j = 0; j < fit->objective.size; j++) {
        book->scale[j] = fit->collinear[j] ? 0 : 1 / tw_fit_unit(fit, j);
        book->lean[j] = fit->collinear[j] ? 0 : unit * fit->rows.frame.centre[j % fit->design.size];
    }
    book->cost = tw_fit_mean_cost(fit);
}

/* The diagonal of the shared form's first factor (rows/softmax.h). */
static double class_variance(const tw_fitter *fit, int64_t j) {
    if (fit->rows.outputs == 1) {
        return 1;
    }
    const double share = fit->design.response.class_shares[1 + j / fit->design.size];
    return share * (1 - share);
}

static int64_t intercept_of(const textbook *book, int64_t j) {
    return j - j % book->fit->design.size;
}

static tw_code use_standard_units(textbook *book) {
    tw_fitter *fit = book->fit;
    double *sums = fit->moments.sums;
    double *squares = fit->moments.squares;
    TW_TRY(
        tw_objective_evaluate(&fit->objective, &fit->point, (tw_request){.sums = sums, .squares = squares}));
    const double per_weight = fit->design.intercept ? 1 / sums[0] : 0;
    book->cost = 1 / fit->design.response.total_weight;
    for (int64_t j = 0; j < fit->objective.size; j++) {
        const int64_t term = j % fit->design.size;
        const double mean = term > 0 ? sums[term] * per_weight : 0;
        const double variation = fmax(squares[term] - mean * sums[term], DBL_EPSILON * squares[term]);
        const double curvature = variation * class_variance(fit, j) + fit->objective.precisions[j];
        book->scale[j] = fit->collinear[j] || curvature == 0 ? 0 : 1 / sqrt(book->cost * curvature);
        book->lean[j] = -mean * book->scale[j];
    }
    return TW_OK;
}

/* Sets the fit's point, without its value and gradient. */
static void place(const textbook *book, const double *u) {
    const int64_t first = book->first;
    const int64_t terms = book->fit->design.size;
    const int64_t size = book->fit->objective.size;
    double *theta = book->fit->point.x;
    for (int64_t j = first; j < size; j++) {
        theta[j] = book->start[j] + book->scale[j] * u[j - first];
    }
    for (int64_t j = 0; first == 0 && j < size; j += terms) {
        theta[j] += tw_dot(terms, book->lean + j, u + j);
    }
}

/* Sets all of the fit's point from the run's. */
static void adopt(const textbook *book) {
    const tw_point *from = &book->run.point;
    tw_point *point = &book->fit->point;
    place(book, from->x);
    point->value = from->value / book->cost;
    point->gradient[0] = 0;
    for (int64_t j = book->first; j < book->fit->objective.size; j++) {
        const double leaning =
            book->lean[j] != 0 ? book->lean[j] * point->gradient[intercept_of(book, j)] : 0;
        const double own = from->gradient[j - book->first] / book->cost - leaning;
        point->gradient[j] = book->scale[j] > 0 ? own / book->scale[j] : 0;
    }
    book->fit->iterations = book->run.iterations;
}

/* Only the check needs sums in twice the precision, which are slow. */
static tw_reply evaluate(void *user, const double *u, double *value, double *gradient) {
    const textbook *book = user;
    tw_fitter *fit = book->fit;
    const bool precise = fit->objective.precise;
    place(book, u);
    fit->objective.precise = false;
    const tw_reply reply = tw_fit_evaluate(fit, &fit->point);
    fit->objective.precise = precise;
    const double *slopes = fit->point.gradient;
    *value = book->cost * fit->point.value;
    for (int64_t j = book->first; j < fit->objective.size; j++) {
        gradient[j - book->first] =
            book->cost * (book->scale[j] * slopes[j] + book->lean[j] * slopes[intercept_of(book, j)]);
    }
    return reply;
}

static double second_derivative(const textbook *book, int64_t i, int64_t j) {
    const double *scale = book->scale;
    const double *lean = book->lean;
    const tw_matrix h = book->gram;
    if (i == j && scale[j] == 0) {
        return 1; /* nothing moves it, and the matrix stays regular */
    }
    const int64_t a = intercept_of(book, i);
    const int64_t b = intercept_of(book, j);
    const double across = i < b ? *tw_cell(h, i, b) : *tw_cell(h, b, i);
    return scale[j] * (scale[i] * *tw_cell(h, i, j) + lean[i] * *tw_cell(h, a, j)) +
           lean[j] * (scale[i] * across + lean[i] * *tw_cell(h, a, b));
}

static tw_reply hessian(void *user, const double *u, double weight, const double *multipliers,
                        double *entries) {
    (void)multipliers;
    textbook *book = user;
    tw_fitter *fit = book->fit;
    if (!book->has_gram) {
        place(book, u);
        fit->failure = tw_objective_summarise(&fit->objective, &fit->point, (tw_request){0},
                                              (tw_summary){TW_GRAM64, 0, 1}, 0, book->gram);
        book->has_gram = tw_fit_is_quadratic(fit);
    }
    for (int64_t j = book->first; fit->failure == TW_OK && j < fit->objective.size; j++) {
        for (int64_t i = book->first; i <= j; i++) {
            *entries++ = weight * book->cost * second_derivative(book, i, j);
        }
    }
    return fit->failure == TW_OK ? TW_GO_ON : TW_STOP;
}

static tw_reply observe(void *user, const tw_iterate *iterate) {
    const textbook *book = user;
    adopt(book);
    if (isnan(iterate->gradient_norm)) {
        book->fit->point.gradient[0] = NAN;
    }
    return tw_fit_show(book->fit, &book->fit->point, iterate->step) ? TW_GO_ON : TW_STOP;
}

static bool judge(void *context, tw_run *run) {
    (void)run;
    const textbook *book = context;
    tw_fitter *fit = book->fit;
    adopt(book);
    fit->failure = tw_fit_judge(fit, false);
    return fit->failure != TW_OK || fit->verdict.converged || fit->separation.kind != TW_NOT_SEEN ||
           tw_fit_is_nearly_exact(fit);
}

/* Runs the method from u = 0, and leaves its proposal in the fit's point. */
static tw_code follow(textbook *book, tw_gate *gate) {
    tw_fitter *fit = book->fit;
    tw_run *run = &book->run;
    *run = (tw_run){.gate = gate,
                    .stepping = fit->stepping,
                    .user = book,
                    .seed = fit->options->seed,
                    .iterations = fit->iterations,
                    .most_iterations = fit->most_iterations,
                    .judge = judge,
                    .context = book};
    run->stepping.observe = fit->stepping.observe ? observe : NULL;
    run->point.x = tw_take(fit->workspace, gate->size);
    run->point.gradient = tw_take(fit->workspace, gate->size);
    if (fit->workspace->failed) {
        return TW_OK;
    }
    tw_zero(gate->size, run->point.x);
    if (!tw_gate_gradient(gate, &run->point)) {
        return fit->watch.stopped ? TW_OK
                                  : TW_FAIL(fit->rows.error, TW_ERROR_INPUT,
                                            "the cost overflows at the start; use --method auto");
    }
    if (tw_fit_show(fit, &fit->point, NAN)) {
        tw_method_run(fit->textbook, run);
    }
    adopt(book);
    snprintf(fit->advice, sizeof fit->advice, "%s", run->advice);
    return TW_OK;
}

static tw_code pose_and_follow(textbook *book) {
    tw_fitter *fit = book->fit;
    const bool second_order = fit->textbook == TW_METHOD_NEWTON || fit->textbook == TW_METHOD_TRUST_REGION;
    const tw_problem problem = {.size = fit->objective.size - book->first,
                                .user = book,
                                .gradient = evaluate,
                                .hessian = second_order && !fit->plan.matrix_free ? hessian : NULL,
                                .quadratic = tw_fit_is_quadratic(fit)};
    if (problem.hessian && !tw_rows_allocate_matrix(fit->objective.size, &book->gram)) {
        return tw_out_of_memory(fit->rows.error);
    }
    tw_gate gate;
    TW_TRY(tw_fit_open_gate(fit, &problem, &gate));
    const tw_code followed = follow(book, &gate);
    const tw_code closed = tw_fit_close_gate(fit, &gate);
    return followed != TW_OK ? followed : closed;
}

tw_code tw_fit_by_textbook(tw_fitter *fit, bool first) {
    const int64_t size = fit->objective.size;
    const int64_t taken = fit->workspace->taken;
    textbook book = {.fit = fit, .first = !fit->design.intercept, .start = tw_take(fit->workspace, 3 * size)};
    if (!book.start) {
        return tw_out_of_memory(fit->rows.error);
    }
    book.scale = book.start + size;
    book.lean = book.scale + size;
    const bool raw = fit->stepping.learning_rate > 0;
    if (raw) {
        use_raw_units(&book);
    } else {
        TW_TRY(use_standard_units(&book));
    }
    tw_copy(size, fit->point.x, book.start);
    if (first && !fit->warm_start &&
        (raw || fit->textbook == TW_METHOD_GD || fit->textbook == TW_METHOD_MOMENTUM)) {
        tw_fit_zero_point(fit, book.start);
    }
    const tw_code code = pose_and_follow(&book);
    tw_rows_free_matrix(book.gram);
    fit->workspace->taken = taken;
    TW_TRY(code);
    return book.run.proposal == TW_PROPOSAL_CLOSE ? TW_OK : tw_fit_judge(fit, true);
}

void tw_fit_explain_textbook(const tw_fitter *fit, tw_fit_result *result) {
    const char *title = tw_method_find(fit->textbook)->title;
    if (fit->stepping.learning_rate > 0) {
        snprintf(result->solver, sizeof result->solver, "%s, with a learning rate of %g", title,
                 fit->stepping.learning_rate);
    } else {
        snprintf(result->solver, sizeof result->solver, "%s, on standardised columns", title);
    }
    if (fit->advice[0] && fit->status == TW_LIMIT) {
        TW_SAY(result, ". %s", fit->advice);
    } else if (fit->advice[0] && fit->status == TW_STALLED) {
        snprintf(result->reason, sizeof result->reason, "%s did not converge; this is its best point. %s",
                 title, fit->advice);
    } else if (fit->status == TW_STALLED && !fit->verdict.close && isfinite(result->gap)) {
        snprintf(result->reason, sizeof result->reason,
                 "%s can get no closer than a relative %.2g to the least objective; use --method auto", title,
                 result->gap);
    }
}
