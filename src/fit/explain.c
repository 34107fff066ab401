/* A fit's status and method, in words. */
#include "base/sentence.h"
#include "base/text.h"
#include "fit/fitter.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    MOST_NAMES = 8
};

static void name_separating_terms(const tw_fitter *fit, tw_fit_result *result) {
    const size_t class_part = result->classes ? strlen(result->classes[1]) + 1 : 0;
    int64_t left = 0;
    for (int64_t j = 1; j < fit->design.size; j++) {
        left += fit->separation.shares[j] > 0;
    }
    for (int64_t named = 0, j = 0; named < MOST_NAMES && left > 0; named++, left--) {
        j = tw_separation_next_term(&fit->separation, fit->design.size, j);
        const char *joint = left > 1 ? ", " : " and ";
        TW_SAY(result, "%s'%s'", named > 0 ? joint : "",
               tw_excerpt_of_name(result->terms[j - !fit->design.intercept].name + class_part).text);
    }
    if (left > 0) {
        TW_SAY(result, " and %" PRId64 " more", left);
    }
}

void tw_fit_explain_separation(const tw_fitter *fit, tw_fit_result *result) {
    const tw_separated kind = fit->separation.kind;
    const bool in_part = result->classes && kind == TW_IN_PART;
    TW_SAY(result, "%s by %s",
           fit->rows.loss == TW_LOSS_POISSON ? "rows with only zero counts are singled out"
                                             : "the classes are separated",
           kind == TW_BY_COLUMNS_ALONE ? "" : "a combination of ");
    name_separating_terms(fit, result);
    if (kind != TW_BY_COLUMNS_ALONE) {
        TW_SAY(result, ", which %s %" PRId64 " of %" PRId64 " rows%s",
               in_part ? "rules out a class in" : "predicts", fit->separation.rows, fit->design.all_rows,
               in_part ? "" : " perfectly");
    }
    TW_SAY(result,
           ". The likelihood keeps rising as the coefficients grow without end, so no estimate exists. "
           "Add a prior (--prior normal:2.5, say), or leave those columns out");
}

static void explain_stall(const tw_fitter *fit, tw_fit_result *result) {
    if (fit->verdict.close) {
        TW_SAY(result,
               "a few rows far out in a tail keep the coefficients moving, so the minimum cannot be located");
    } else if (result->gap < 1) {
        TW_SAY(result, "the search can get no closer than a relative %.2g to the least objective",
               result->gap);
    } else if (fit->plan.method == TW_METHOD_NORMAL) {
        TW_SAY(result, "the columns are too close to collinear for the normal equations");
    } else {
        TW_SAY(
            result,
            "the objective is flat to within rounding in some direction, so the minimum cannot be located");
    }
    if (fit->plan.method == TW_METHOD_NORMAL || fit->plan.method == TW_METHOD_LBFGS) {
        TW_SAY(result, "; use --method auto or qr");
    } else {
        TW_SAY(result,
               "; %s prior, or look for wild cells or weights, and for columns that nearly repeat others",
               fit->objective.ridge > 0 ? "use a narrower" : "add a");
    }
}

static void explain_status(const tw_fitter *fit, tw_fit_result *result) {
    switch (fit->status) {
    case TW_CONVERGED:
        if (result->gap > fit->tolerance || result->gap == 0) {
            TW_SAY(result, "the objective is as low as rounding allows");
        } else {
            TW_SAY(result, "the objective is within a relative %.1e of the least", result->gap);
        }
        break;
    case TW_NO_MINIMUM:
        tw_fit_explain_separation(fit, result);
        break;
    case TW_LIMIT:
        TW_SAY(result, "the limit on %s was reached first; this is the best point so far",
               fit->watch.stopped ? "time" : "iterations");
        break;
    default:
        explain_stall(fit, result);
        break;
    case TW_INTERRUPTED:
        TW_SAY(result, "the fit was interrupted; this is the best point so far");
        break;
    }
}

static void explain_solver(const tw_fitter *fit, char *text, size_t size) {
    const tw_summary summary = fit->plan.summary;
    const bool linear = fit->rows.loss == TW_LOSS_SQUARED;
    const char *exact = summary.reduction == TW_QR ? "Householder QR" : "Cholesky of the normal equations";
    if (fit->plan.dual) {
        tw_append(text, size, "L-BFGS, preconditioned by Cholesky of the dual form");
    } else if (fit->plan.by_products) {
        tw_append(text, size, "%sconjugate gradients with diagonal scaling", linear ? "" : "L-BFGS and ");
    } else if (fit->plan.diagonal) {
        tw_append(text, size, "L-BFGS with diagonal scaling");
    } else if (summary.buckets) {
        tw_append(text, size, "L-BFGS, preconditioned by %s of a sketch of %" PRId64 " rows",
                  summary.reduction == TW_QR ? "QR" : "Cholesky", summary.buckets * summary.copies);
    } else if (!tw_summary_is_exact(summary) || !(linear || fit->plan.newton)) {
        tw_append(text, size, "L-BFGS, preconditioned by %s", exact);
    } else {
        tw_append(text, size, "%s%s", linear ? "" : "Newton's method on ", exact);
    }
    if (fit->plan.shared) {
        tw_append(text, size, ", which the classes share");
    }
    if (fit->objective.precise) {
        tw_append(text, size, ", refined in twice the precision");
    }
}

void tw_fit_explain(const tw_fitter *fit, tw_fit_result *result) {
    explain_status(fit, result);
    explain_solver(fit, result->solver, sizeof result->solver);
}
