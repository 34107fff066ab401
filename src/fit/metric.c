#include "fit/metric.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/random.h"
#include "fit/plan.h"
#include "linalg/vectors.h"
#include "rows/softmax.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double QR_ROUNDING = 3e-14; /* of the factorisation, relative to a centred column */

/* Doubles get the error of the 15 digits that R and spreadsheets write. */
double tw_metric_rounding(const tw_column *column) {
    return column->type == TW_FLOAT32 ? 0x1.4p-24 : 4e-15;
}

static tw_code allocate(tw_metric *metric) {
    const int64_t size = metric->objective->size;
    const int64_t columns = metric->shared ? metric->objective->rows->design->size : size;
    if (metric->noise && metric->factor.r.columns == columns) {
        return TW_OK;
    }
    tw_metric_free(metric);
    metric->noise = NULL;
    metric->factor.left_out = tw_allocate(size, sizeof(bool));
    metric->factor.norms = tw_allocate(3 * size, sizeof(double));
    if (!tw_rows_allocate_matrix(columns, &metric->factor.r) || !metric->factor.left_out ||
        !metric->factor.norms) {
        return tw_out_of_memory(metric->objective->rows->error);
    }
    metric->noise = metric->factor.norms + size;
    metric->work = metric->noise + size;
    return TW_OK;
}

void tw_metric_free(tw_metric *metric) {
    tw_rows_free_matrix(metric->factor.r);
    free(metric->factor.left_out);
    free(metric->factor.norms);
}

tw_code tw_metric_copy(const tw_metric *from, tw_metric *to) {
    const tw_matrix r = from->factor.r;
    to->objective = from->objective;
    to->shared = tw_metric_is_shared(from);
    to->safe = from->safe;
    TW_TRY(allocate(to));
    tw_copy(r.stride * r.columns, r.cells, to->factor.r.cells);
    memcpy(to->factor.left_out, from->factor.left_out, (size_t)r.columns * sizeof(bool));
    return TW_OK;
}

void tw_metric_solve(const tw_metric *metric, double *vector) {
    if (tw_metric_is_shared(metric)) {
        tw_softmax_unmix(metric->objective->rows, vector);
    }
    for (int64_t place = 0; place < metric->objective->size; place += metric->factor.r.columns) {
        tw_factor_solve(&metric->factor, vector + place);
    }
}

/* The least eigenvalue, for columns of length 1, that stands well clear of a Gram matrix's rounding. In
 * float64 it leaves standard errors about seven digits. */
static double least_safe_eigenvalue(const tw_metric *metric) {
    if (metric->summary.reduction == TW_GRAM32) {
        return 2e-5;
    }
    return metric->method == TW_METHOD_NORMAL || metric->summary.buckets ? 1e-12 : 1e-8;
}

/* The length of a column before it was centred. Centring changed only its part along the intercept. */
static double stored_length(const tw_metric *metric, int64_t j) {
    const tw_frame *frame = &metric->objective->rows->frame;
    const tw_matrix r = metric->factor.r;
    const double *norms = metric->factor.norms;
    const int64_t term = j % metric->objective->rows->design->size;
    const double ones = norms[j - term]; /* the intercept's length */
    if (ones == 0) {
        return norms[j];
    }
    const double product = *tw_cell(r, 0, j) * (metric->summary.reduction == TW_QR ? *r.cells : 1);
    const double along = j == term ? product / ones : 0; /* for a later class, it is taken as centred */
    const double across = sqrt(fmax(0, norms[j] * norms[j] - along * along));
    return hypot(across, along + frame->centre[term] * frame->scale[term] * ones);
}

static void measure_columns(tw_metric *metric) {
    const tw_matrix r = metric->factor.r;
    const tw_design *design = metric->objective->rows->design;
    double *norms = metric->factor.norms;
    metric->finite = true;
    for (int64_t j = 0; j < r.columns; j++) {
        const double *column = tw_cell(r, 0, j);
        norms[j] = sqrt(metric->summary.reduction == TW_QR ? tw_dot(j + 1, column, column) : column[j]);
        metric->finite &= isfinite(norms[j]) != 0;
        metric->factor.left_out[j] = metric->collinear[j];
        metric->noise[j] = (metric->finding_rank ? QR_ROUNDING : DBL_EPSILON) * norms[j];
        const tw_design_term *term = &design->terms[j % design->size];
        if (metric->finding_rank && term->column && !term->level) {
            metric->noise[j] += tw_metric_rounding(term->column) * stored_length(metric, j);
        }
    }
}

static bool is_suspect(const tw_metric *metric, int64_t j) {
    return metric->factor.left_out[j] && !metric->collinear[j];
}

static int64_t count_suspects(const tw_metric *metric) {
    int64_t count = 0;
    for (int64_t j = 0; j < metric->factor.r.columns; j++) {
        count += is_suspect(metric, j);
    }
    return count;
}

/* Columns of zeros are common in wide tables, and one survey confirms them all. */
static tw_code confirm_constants(tw_metric *metric) {
    tw_rows *rows = metric->objective->rows;
    for (int64_t j = 0; j < metric->factor.r.columns; j++) {
        if (is_suspect(metric, j) && metric->factor.norms[j] == 0) {
            TW_TRY(tw_rows_survey(rows));
            metric->collinear[j] = rows->survey.least[j] == rows->frame.centre[j] &&
                                   rows->survey.greatest[j] == rows->frame.centre[j];
        }
    }
    return TW_OK;
}

static bool holds(const tw_metric *metric, const double *dependency, double length) {
    return length <= tw_factor_tolerance(&metric->factor, metric->noise, dependency);
}

/* A Gram matrix's rounding blurs column j's dependency on the earlier ones. One step of refinement on the
 * real rows sharpens it, for two passes in place of a QR factorisation. */
static tw_code refine_dependency(tw_metric *metric, const tw_request *at, int64_t j, tw_matrix dependency,
                                 double *length) {
    tw_rows *rows = metric->objective->rows;
    tw_factor earlier = metric->factor;
    earlier.r = tw_submatrix(earlier.r, 0, 0, j, j);
    TW_TRY(tw_rows_hessian_product(rows, at, dependency.cells, metric->work));
    tw_factor_solve(&earlier, metric->work);
    tw_add_multiple(j, -1, metric->work, dependency.cells);
    return tw_rows_lengths(rows, at, dependency, length);
}

/* Tries each suspected dependency on the real rows. All must hold, since later ones rest on earlier. */
static tw_code confirm_dependencies(tw_metric *metric, int64_t count, const tw_request *at, bool *confirmed) {
    tw_rows *rows = metric->objective->rows;
    const int64_t size = metric->factor.r.columns;
    const tw_matrix directions = {tw_allocate((size + 1) * count, sizeof(double)), size, count, size};
    if (!directions.cells) {
        return tw_out_of_memory(rows->error);
    }
    double *lengths = tw_cell(directions, 0, count);
    for (int64_t j = 0, k = 0; j < size; j++) {
        if (is_suspect(metric, j)) {
            tw_factor_dependency(&metric->factor, j, tw_cell(directions, 0, k++));
        }
    }
    tw_code code = tw_rows_lengths(rows, at, directions, lengths);
    *confirmed = code == TW_OK;
    for (int64_t j = 0, k = 0; j < size && *confirmed; k += is_suspect(metric, j), j++) {
        const tw_matrix dependency = tw_submatrix(directions, 0, k, size, 1);
        if (is_suspect(metric, j) && !holds(metric, dependency.cells, lengths[k])) {
            code = refine_dependency(metric, at, j, dependency, &lengths[k]);
            *confirmed = code == TW_OK && holds(metric, dependency.cells, lengths[k]);
        }
    }
    free(directions.cells);
    return code;
}

/* The passes that confirm try one class's terms. Among those of several, only QR of the real rows can. */
static tw_code settle_suspects(tw_metric *metric, const tw_request *at) {
    const int64_t columns = metric->factor.r.columns;
    const bool one_class = columns == metric->objective->rows->design->size;
    if (one_class) {
        TW_TRY(confirm_constants(metric));
    }
    const int64_t count = count_suspects(metric);
    bool confirmed = metric->summary.reduction == TW_QR && metric->summary.buckets == 0;
    if (count > 0 && !confirmed && metric->summary.reduction != TW_GRAM32 && one_class) {
        TW_TRY(confirm_dependencies(metric, count, at, &confirmed));
    }
    for (int64_t j = 0; j < metric->objective->size; j++) {
        metric->collinear[j] = (confirmed ? metric->factor.left_out : metric->collinear)[j % columns];
    }
    return TW_OK;
}

/* `distinct` says whether the columns that it kept can be told apart. */
static tw_code factor_summary(tw_metric *metric, bool *distinct) {
    const tw_rows *rows = metric->objective->rows;
    if (metric->summary.reduction == TW_QR) {
        tw_factor_prune(&metric->factor, metric->noise, metric->work);
        *distinct = true;
        return TW_OK;
    }
    const double least = least_safe_eigenvalue(metric);
    const double margin = metric->method == TW_METHOD_NORMAL ? 2 : 64;
    for (int64_t j = 0; j < metric->factor.r.columns; j++) {
        metric->work[j] = fmax(sqrt(least) * metric->factor.norms[j], margin * metric->noise[j]);
    }
    TW_TRY(tw_factor_cholesky_watched(&metric->factor, metric->work, rows->threads, rows->watch));
    *distinct = tw_factor_least_eigenvalue(&metric->factor, metric->work) >= least;
    return TW_OK;
}

tw_code tw_metric_build(tw_metric *metric, tw_point *point, tw_request request, tw_summary summary) {
    TW_TRY(allocate(metric));
    metric->summary = summary;
    metric->safe = false;
    metric->rough = request.rough;
    metric->seed = tw_random_bits(metric->seed, 0);
    TW_TRY(
        tw_objective_summarise(metric->objective, point, request, summary, metric->seed, metric->factor.r));
    measure_columns(metric);
    bool distinct = false;
    TW_TRY(metric->finite ? factor_summary(metric, &distinct) : TW_OK);
    if (!distinct) {
        return TW_OK;
    }
    if (metric->finding_rank) {
        request.theta = point->x;
        TW_TRY(settle_suspects(metric, &request));
    }
    metric->safe = count_suspects(metric) == 0;
    return TW_OK;
}

tw_code tw_metric_make_safe(tw_metric *metric, tw_point *point, tw_request request) {
    tw_summary summary = metric->summary;
    while (!metric->safe &&
           tw_summary_strengthen(&summary, metric->method, metric->objective->rows->design)) {
        TW_TRY(tw_metric_build(metric, point, request, summary));
    }
    return TW_OK;
}
