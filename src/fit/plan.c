#include "fit/plan.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Costs are in float32 operations. The Gram kernel does about this many in the time that a pass takes over
 * one byte: 8.5 with AVX-512 on Zen 5, and half of that with AVX2. */
static const double OPERATIONS_PER_BYTE = 7;

/* A pass from a fast disk takes as long as this many from memory. */
static const double DISK_SLOWNESS = 12;

/* Likewise for a byte through a network of 10 Gbit/s. */
static const double NETWORK_SLOWNESS = 20;
static const double SMALL_SKETCH_BYTES = 1 << 28;

/* A sketch reads a stretch of the table for each row that meets in a bucket, all side by side. From a disk,
 * each needs this much memory for what is on its way. */
static const double STRETCH_BYTES = 1 << 24;

static const double SMALL_CELLS = 1e5;
static const double CHEAP_CELLS = 4e6;
static const double CHEAP_GRAM = 2e9;       /* operations */
static const double AFFORDABLE_GRAM = 5e11; /* a few seconds */
static const double SPARSE_GRAM = 2e10;    /* beyond which a prior on sparse rows is far quicker without it */
static const double USUAL_PASSES = 15;     /* of a fit without it */
static const double ROW_OVERHEAD = 2000;   /* of any summary, which counts where there are many */
static const double ORDERS_TO_GAIN = 23.2; /* log(1e10), and a little */

enum {
    LEAST_BUCKETS = 2048, /* so that rows which carry a column alone seldom meet */
    STACKED_COPIES = 4,
    MOST_TERMS_BEYOND_ROWS = 2000,
    MOST_TERMS_UNDER_PRIOR = 8192,
    MOST_SPARSE_TERMS = 12000, /* whose factor is affordable */
    FEW_SPARSE_TERMS = 1024,
    LEAST_TERMS_FOR_DUAL = 600,
    MOST_ROWS_FOR_DUAL = 8192,
    MOST_TERMS = 46000 /* LAPACK indexes a matrix with 32 bits */
};

static const tw_summary EXACT_GRAM = {TW_GRAM64, 0, 1};
static const tw_summary EXACT_QR = {TW_QR, 0, 1};

bool tw_summary_is_exact(tw_summary summary) {
    return summary.buckets == 0 && summary.reduction != TW_GRAM32;
}

double tw_summary_crowding(tw_summary summary, const tw_design *design) {
    return summary.buckets ? (double)design->size / (double)(summary.buckets * summary.copies) : 0;
}

static int64_t least_buckets(const tw_design *design, int64_t for_each_term) {
    const int64_t buckets = tw_max(for_each_term * design->size, LEAST_BUCKETS);
    if (!design->on_disk) {
        return buckets;
    }
    double runs = 0; /* of memory, in one stretch */
    for (const tw_part *part = design->parts; part < design->parts + design->part_count; part++) {
        runs += part->layout == TW_BY_COLUMNS ? (double)part->terms : 1;
    }
    const double stretches = fmax(1, tw_pager_limit(design->pager) / STRETCH_BYTES / runs);
    double needed = (double)design->rows / stretches;
    tw_team_greatest(design->team, &needed, 1, NULL);
    return tw_max(buckets, (int64_t)needed);
}

tw_summary tw_summary_for_checking(tw_summary summary, const tw_design *design) {
    const int64_t buckets = least_buckets(design, 2);
    if (summary.reduction == TW_GRAM32 && 2 * buckets < design->all_rows) {
        summary.buckets = buckets;
    }
    return summary;
}

bool tw_summary_strengthen(tw_summary *summary, tw_method method, const tw_design *design) {
    if (method == TW_METHOD_NORMAL || (summary->reduction == TW_QR && summary->buckets == 0)) {
        return false;
    }
    if (summary->reduction == TW_GRAM32) {
        /* Two rows that meet in one copy of the sketch will not meet in all of them. */
        const int64_t buckets = tw_max(summary->buckets / STACKED_COPIES, 2 * design->size);
        const bool pays =
            summary->buckets > 0 && !design->on_disk && 2 * STACKED_COPIES * buckets < design->all_rows;
        *summary = pays ? (tw_summary){TW_GRAM64, buckets, STACKED_COPIES} : EXACT_GRAM;
    } else if (summary->reduction == TW_GRAM64) {
        summary->reduction = TW_QR;
    } else {
        *summary = EXACT_QR;
    }
    return true;
}

/* Every rank must have the room. The pager hears of what is granted, since it may then be taken. */
static bool grant(const tw_design *design, double bytes) {
    bool lacking = !tw_pager_has_room(design->pager, bytes);
    tw_team_any(design->team, &lacking, 1, NULL);
    tw_pager_expect(design->pager, lacking ? 0 : bytes);
    return !lacking;
}

bool tw_plan_has_room(const tw_design *design, int64_t terms) {
    return terms <= MOST_TERMS && grant(design, 20 * (double)terms * (double)terms);
}

/* Of forming the Gram matrix and factoring it. */
static double gram_cost(const tw_design *design) {
    const double terms = (double)design->size;
    return (double)design->all_rows * tw_rows_gram_cost(design) + terms * terms * terms / 3;
}

/* The summaries that make up the whole Hessian. */
static double pairs(const tw_rows *rows) {
    return (double)rows->outputs * (double)(rows->outputs + 1) / 2;
}

static double hessian_cost(const tw_rows *rows) {
    const double terms = (double)tw_rows_unknowns(rows);
    const double each_row = tw_rows_gram_cost(rows->design) + (rows->outputs > 1 ? ROW_OVERHEAD : 0);
    return pairs(rows) * (double)rows->design->all_rows * each_row + terms * terms * terms / 3;
}

static bool affords_hessian(const tw_rows *rows) {
    return hessian_cost(rows) <= AFFORDABLE_GRAM || (tw_rows_unknowns(rows) <= 256 && pairs(rows) <= 10);
}

/* Each rank sends all of a sketch. A small one is not charged for, so that its plan, and with it the last
 * digits of the answer, stay those of a single process. */
static double sending_cost(const tw_design *design, int64_t buckets) {
    const double bytes = fmax(sizeof(float) * (double)buckets * (double)design->size - SMALL_SKETCH_BYTES, 0);
    return bytes * (tw_team_size(design->team) - 1) * NETWORK_SLOWNESS * OPERATIONS_PER_BYTE;
}

static double pass_cost(const tw_rows *rows) {
    return (double)rows->design->all_rows * (double)(rows->row_bytes * rows->outputs) * OPERATIONS_PER_BYTE *
           (rows->design->on_disk ? DISK_SLOWNESS : 1);
}

double tw_plan_passes_for_factor(const tw_rows *rows) {
    return gram_cost(rows->design) / pass_cost(rows);
}

/* Newton's method takes the fewest passes, where the Hessian is formed in the time that the disk takes. A
 * whole step cannot overflow a logistic loss, as it can Poisson's. */
static bool suits_whole_steps(const tw_rows *rows, const tw_plan *plan) {
    return rows->design->on_disk && (rows->loss == TW_LOSS_LOGISTIC || rows->loss == TW_LOSS_BINOMIAL) &&
           plan->method == TW_METHOD_AUTO && tw_summary_is_exact(plan->summary) &&
           2 * gram_cost(rows->design) <= pass_cost(rows);
}

/* Any fit but a linear one takes more passes, and needs the Hessian more than once. */
static tw_summary cheapest_summary(const tw_rows *rows) {
    const bool curved = rows->loss != TW_LOSS_SQUARED;
    const double terms = (double)rows->design->size;
    const double pass = pass_cost(rows);
    const double gram = gram_cost(rows->design);
    tw_summary best = EXACT_GRAM;
    double least = curved ? 5 * gram + 9 * pass : 2 * gram + 3 * pass;
    const double rough = curved ? 1.2 * gram + 11 * pass : gram + 5 * pass;
    if (rough < least && !tw_rows_are_sparse(rows->design)) {
        best = (tw_summary){TW_GRAM32, 0, 1};
        least = rough;
    }
    for (int64_t buckets = least_buckets(rows->design, 4); 2 * buckets < rows->design->all_rows;
         buckets += buckets / (curved ? 8 : 32)) {
        const double steps = ORDERS_TO_GAIN / log((double)buckets / terms);
        const double passes = curved ? steps + 5 : ceil(steps) + 2; /* a linear fit's are known to the step */
        const double cost = ((double)buckets + terms / 3) * terms * terms + passes * pass +
                            sending_cost(rows->design, buckets);
        if (cost < least) {
            best = (tw_summary){TW_GRAM32, buckets, 1};
            least = cost;
        }
    }
    return best;
}

static bool can_factor(const tw_design *design) {
    return (design->size <= MOST_SPARSE_TERMS || !tw_rows_are_sparse(design)) &&
           tw_plan_has_room(design, design->size);
}

bool tw_plan_leave_dual(tw_plan *plan, const tw_design *design) {
    if (!plan->dual || design->size > MOST_TERMS_UNDER_PRIOR || !can_factor(design)) {
        return false;
    }
    plan->dual = plan->matrix_free = plan->diagonal = false;
    plan->summary = EXACT_GRAM;
    return true;
}

/* Whether the matrix would only steer: it is wanted neither for standard errors nor for the noise. */
static bool only_steers(const tw_rows *rows, const tw_fit_options *options) {
    return options->std_errors == TW_OFF && rows->outputs == 1 &&
           (rows->loss != TW_LOSS_SQUARED || options->noise_sd > 0);
}

static bool suits_no_matrix(const tw_rows *rows, const tw_fit_options *options) {
    const tw_design *design = rows->design;
    const bool sparse = tw_rows_are_sparse(design);
    if (options->prior == TW_PRIOR_NONE) {
        return sparse && rows->outputs == 1 && design->size <= design->all_rows && !can_factor(design);
    }
    const double most =
        fmin(SPARSE_GRAM, only_steers(rows, options) ? USUAL_PASSES * pass_cost(rows) : INFINITY);
    const bool costly = sparse && tw_rows_unknowns(rows) > FEW_SPARSE_TERMS && hessian_cost(rows) > most;
    return costly || design->size > MOST_TERMS_UNDER_PRIOR || !can_factor(design);
}

static const tw_part *widest_part(const tw_design *design) {
    const tw_part *widest = design->parts;
    for (const tw_part *part = design->parts; part < design->parts + design->part_count; part++) {
        widest = part->terms > widest->terms ? part : widest;
    }
    return widest;
}

static tw_code refuse(const tw_rows *rows, const tw_fit_options *options, int64_t terms) {
    const tw_design *design = rows->design;
    const tw_part *widest = widest_part(design);
    char cause[TW_MESSAGE_SIZE / 2] = "use fewer features";
    if (widest->layout == TW_BY_LEVELS && 2 * widest->terms > design->size) {
        snprintf(cause, sizeof cause,
                 "column '%s' alone gives %" PRId64 " of them, so leave it out with --exclude",
                 tw_excerpt_of_name(widest->column->name).text, widest->terms);
    }
    const bool by_choice =
        options->prior != TW_PRIOR_NONE || terms > design->size || suits_no_matrix(rows, options);
    const char *other_way = by_choice
                                ? "use --method auto, without --std-errors, --robust, --cluster or --profile"
                                : "add a prior (--prior normal:1)";
    if (options->prior == TW_PRIOR_NONE && terms == design->size && terms > design->all_rows) {
        return TW_FAIL(rows->error, TW_ERROR_INPUT,
                       "the model has %" PRId64 " terms but only %" PRId64
                       " rows, which cannot settle them; %s, or %s",
                       design->size, design->all_rows, cause, other_way);
    }
    return TW_FAIL(rows->error, TW_ERROR_MEMORY,
                   "the model has %" PRId64 " terms, and would need %.3g GB of memory beside the table and "
                   "the program, where there are %.3g in all; %s, or %s",
                   terms, 20e-9 * (double)terms * (double)terms, 1e-9 * tw_pager_limit(design->pager), cause,
                   other_way);
}

/* It copies the rows with all their zeros. */
static bool suits_dual_form(const tw_design *design) {
    const double count = (double)design->all_rows;
    if (tw_rows_are_sparse(design) && count * count * (double)design->size > SPARSE_GRAM) {
        return false;
    }
    const double bytes = 8 * (double)design->all_rows * (double)(design->size + design->all_rows);
    return design->size > tw_max(design->all_rows, LEAST_TERMS_FOR_DUAL) &&
           design->all_rows <= MOST_ROWS_FOR_DUAL && grant(design, 2.5 * bytes);
}

/* Diagonal steering cuts the gap, each step, by about the spread of the correlation matrix's eigenvalues. */
static tw_code consider_diagonal(tw_rows *rows, tw_plan *plan) {
    if (plan->summary.reduction != TW_GRAM32 || rows->design->all_rows < 16 * rows->design->size) {
        return TW_OK;
    }
    for (int64_t j = 0; j < rows->design->size; j++) {
        if (abs(ilogb(rows->frame.scale[j])) > 400) {
            return TW_OK; /* the squares of its stored values are out of range */
        }
    }
    double spread = 0;
    TW_TRY(tw_rows_correlation(rows, &spread));
    plan->diagonal |= spread < fmax(tw_summary_crowding(plan->summary, rows->design), 0.04) &&
                      rows->design->size >= 256; /* below that, a good sketch costs next to nothing */
    return TW_OK;
}

/* Softmax has no dual form, and no sums in twice the precision. Its own search is L-BFGS. */
static tw_code plan_softmax(tw_rows *rows, const tw_fit_options *options, bool direct, tw_plan *plan) {
    const int64_t terms = tw_rows_unknowns(rows);
    if ((direct || options->std_errors == TW_ON) && !tw_plan_has_room(rows->design, terms)) {
        return refuse(rows, options, terms);
    }
    plan->method = options->method == TW_METHOD_LBFGS ? TW_METHOD_AUTO : options->method;
    plan->std_errors &= tw_plan_has_room(rows->design, terms);
    plan->shared = !plan->newton;
    plan->precise = plan->diagonal = false;
    if (options->method == TW_METHOD_QR) {
        plan->summary = EXACT_QR;
    } else {
        plan->summary = direct || plan->polish ? EXACT_GRAM : cheapest_summary(rows);
    }
    return TW_OK;
}

tw_code tw_plan_choose(tw_rows *rows, const tw_fit_options *options, tw_plan *plan) {
    const tw_design *design = rows->design;
    const bool prior = options->prior != TW_PRIOR_NONE;
    const bool direct = options->method == TW_METHOD_NORMAL || options->method == TW_METHOD_QR;
    const double cells = (double)design->all_rows * (double)design->size * pairs(rows);
    const double terms = (double)tw_rows_unknowns(rows);
    *plan = (tw_plan){.method = options->method, .diagonal = options->method == TW_METHOD_LBFGS};
    plan->polish = cells <= CHEAP_CELLS && cells * terms <= CHEAP_GRAM && !plan->diagonal;
    plan->precise = cells <= SMALL_CELLS && plan->polish;
    plan->newton = direct || plan->precise;
    plan->std_errors =
        options->std_errors != TW_OFF && (options->std_errors == TW_ON || direct || affords_hessian(rows));

    const bool needs_matrix = direct || options->std_errors == TW_ON;
    plan->dual = prior && !needs_matrix && rows->outputs == 1 && options->method == TW_METHOD_AUTO &&
                 suits_dual_form(design);
    plan->can_factor = !plan->dual && rows->outputs == 1 && can_factor(design);
    if (plan->dual || (!needs_matrix && suits_no_matrix(rows, options))) {
        plan->std_errors = false;
        plan->matrix_free = plan->diagonal = true;
        plan->by_products = !prior;
        plan->summary = cheapest_summary(rows);
        return TW_OK;
    }
    if (!tw_plan_has_room(design, design->size) ||
        (!prior && design->size > tw_max(design->all_rows, MOST_TERMS_BEYOND_ROWS))) {
        return refuse(rows, options, design->size);
    }
    if (rows->outputs > 1) {
        return plan_softmax(rows, options, direct, plan);
    }
    if (options->method == TW_METHOD_QR || (plan->precise && !direct)) {
        plan->summary = EXACT_QR;
    } else if (direct || plan->polish || (plan->std_errors && rows->loss == TW_LOSS_SQUARED)) {
        plan->summary = EXACT_GRAM;
    } else {
        plan->summary = cheapest_summary(rows);
    }
    plan->unsearched = suits_whole_steps(rows, plan);
    plan->newton |= plan->unsearched;
    return consider_diagonal(rows, plan);
}
