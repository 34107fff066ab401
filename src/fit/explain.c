/* A fit's status and method, in words. */
#include "base/text.h"
#include "fit/fitter.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_NAMES = 8
};

__attribute__((format(printf, 3, 4))) static void append(char *text, size_t size, const char *format, ...) {
    const size_t used = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + used, size - used, format, arguments);
    va_end(arguments);
}

#define SAY(result, ...) append((result)->reason, sizeof(result)->reason, __VA_ARGS__)

static void name_separating_terms(const tw_fitter *fit, tw_fit_result *result) {
    int64_t left = 0;
    for (int64_t k = 0; k < result->term_count; k++) {
        left += result->terms[k].separates;
    }
    for (int64_t named = 0, j = 0; named < MOST_NAMES && left > 0; named++, left--) {
        j = tw_separation_next_term(&fit->separation, fit->design.size, j);
        const char *joint = left > 1 ? ", " : " and ";
        SAY(result, "%s'%s'", named > 0 ? joint : "",
            tw_excerpt_of_name(result->terms[j - !fit->design.intercept].name).text);
    }
    if (left > 0) {
        SAY(result, " and %" PRId64 " more", left);
    }
}

static void explain_separation(const tw_fitter *fit, tw_fit_result *result) {
    const tw_separated kind = fit->separation.kind;
    SAY(result, "the classes are separated by %s", kind == TW_BY_COLUMNS_ALONE ? "" : "a combination of ");
    name_separating_terms(fit, result);
    if (kind != TW_BY_COLUMNS_ALONE) {
        SAY(result, ", which predicts %" PRId64 " of %" PRId64 " rows perfectly", fit->separation.rows,
            fit->design.rows);
    }
    SAY(result, ". The likelihood keeps rising as the coefficients grow without end, so no estimate exists. "
                "Add a prior (--prior normal:2.5, say), or leave those columns out");
}

static void explain_stall(const tw_fitter *fit, tw_fit_result *result) {
    if (fit->verdict.close) {
        SAY(result,
            "a few rows far out in a tail keep the coefficients moving, so the minimum cannot be located");
    } else if (result->gap < 1) {
        SAY(result, "the search can get no closer than a relative %.2g to the least objective", result->gap);
    } else if (fit->plan.method == TW_METHOD_NORMAL) {
        SAY(result, "the columns are too close to collinear for the normal equations");
    } else {
        SAY(result,
            "the objective is flat to within rounding in some direction, so the minimum cannot be located");
    }
    if (fit->plan.method == TW_METHOD_NORMAL || fit->plan.method == TW_METHOD_LBFGS) {
        SAY(result, "; use --method auto or qr");
    } else {
        SAY(result,
            "; %s prior, or look for wild cells or weights, and for columns that nearly repeat others",
            fit->objective.ridge > 0 ? "use a narrower" : "add a");
    }
}

static void explain_status(const tw_fitter *fit, tw_fit_result *result) {
    switch (fit->status) {
    case TW_CONVERGED:
        if (result->gap > fit->tolerance || result->gap == 0) {
            SAY(result, "the objective is as low as rounding allows");
        } else {
            SAY(result, "the objective is within a relative %.1e of the least", result->gap);
        }
        break;
    case TW_NO_MINIMUM:
        explain_separation(fit, result);
        break;
    case TW_LIMIT:
        SAY(result, "the limit on %s was reached first; this is the best point so far",
            fit->watch.stopped ? "time" : "iterations");
        break;
    default:
        explain_stall(fit, result);
        break;
    case TW_INTERRUPTED:
        SAY(result, "the fit was interrupted; this is the best point so far");
        break;
    }
}

static void explain_solver(const tw_fitter *fit, char *text, size_t size) {
    const tw_summary summary = fit->plan.summary;
    const bool linear = fit->rows.loss == TW_LOSS_SQUARED;
    const char *exact = summary.reduction == TW_QR ? "Householder QR" : "Cholesky of the normal equations";
    if (fit->plan.dual) {
        append(text, size, "L-BFGS, preconditioned by Cholesky of the dual form");
    } else if (fit->plan.diagonal) {
        append(text, size, "L-BFGS with diagonal scaling");
    } else if (summary.buckets) {
        append(text, size, "L-BFGS, preconditioned by %s of a sketch of %" PRId64 " rows",
               summary.reduction == TW_QR ? "QR" : "Cholesky", summary.buckets * summary.copies);
    } else if (!tw_summary_is_exact(summary) || !(linear || fit->plan.newton)) {
        append(text, size, "L-BFGS, preconditioned by %s", exact);
    } else {
        append(text, size, "%s%s", linear ? "" : "Newton's method on ", exact);
    }
    if (fit->objective.precise) {
        append(text, size, ", refined in twice the precision");
    }
}

void tw_fit_explain(const tw_fitter *fit, tw_fit_result *result) {
    explain_status(fit, result);
    explain_solver(fit, result->solver, sizeof result->solver);
}
