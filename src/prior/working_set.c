/* The terms whose Hessian a descent keeps: those that are not zero, and those that are nearest to leaving it.
 * Memory and time then follow the size of the answer, not of the table. */
#include "base/error.h"
#include "base/integers.h"

#include "linalg/vectors.h"
#include "prior/descent.h"
#include "prior/subset.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    SPARE_TERMS = 64
};

static const double CHEAP_GRAM = 2e9;        /* operations */
static const double OPERATIONS_PER_BYTE = 7; /* of a Gram matrix, in the time that a pass takes */
static const double LEAST_ROUGH_PIVOT = 1e-5, LEAST_EXACT_PIVOT = 1e-14;

typedef struct candidate {
    double excess;
    int64_t term;
} candidate;

static double excess_of(const tw_descent *descent, int64_t k) {
    return tw_laplace_excess(descent->gradient[k], descent->weights[k], descent->lengths[k],
                             descent->nonnegative);
}

int64_t tw_descent_outsiders(const tw_descent *descent, double reach) {
    const double least = tw_descent_noise(descent) - reach;
    int64_t count = 0;
    for (int64_t k = 0, next = 0; k < descent->size; k++) {
        const bool inside = next < descent->model.size && descent->places[next] == k;
        next += inside;
        count += !inside && excess_of(descent, k) > least;
    }
    return count;
}

static int by_term(const void *a, const void *b) {
    const int64_t first = ((const candidate *)a)->term, second = ((const candidate *)b)->term;
    return (first > second) - (first < second);
}

static int by_excess(const void *a, const void *b) {
    const double first = ((const candidate *)a)->excess, second = ((const candidate *)b)->excess;
    return first == second ? by_term(a, b) : (first < second) - (first > second);
}

/* Returns their number. */
static int64_t choose_terms(tw_descent *descent, int64_t least, candidate *candidates) {
    const int64_t terms = descent->rows->design->size;
    int64_t used = 0;
    for (int64_t j = 0; j < terms; j++) {
        candidates[j] = (candidate){-INFINITY, j};
        for (int64_t k = j; k < descent->size; k += terms) {
            const double excess = j == 0 || descent->x[k] != 0 ? INFINITY : excess_of(descent, k);
            candidates[j].excess = fmax(candidates[j].excess, excess);
        }
        used += candidates[j].excess == INFINITY;
    }
    const int64_t count = tw_max(least, 2 * used + SPARE_TERMS);
    descent->complete |= 2 * count > terms;
    if (descent->complete) {
        return terms;
    }
    qsort(candidates, (size_t)terms, sizeof *candidates, by_excess);
    qsort(candidates, (size_t)count, sizeof *candidates, by_term);
    return count;
}

static tw_code allocate_model(tw_descent *descent, int64_t size) {
    if (!tw_plan_has_room(descent->rows->design, size)) {
        return TW_FAIL(descent->rows->error, TW_ERROR_MEMORY,
                       "the prior leaves up to %" PRId64
                       " coefficients in play, whose Hessian does not fit in "
                       "memory; give a narrower scale, or use fewer features",
                       size);
    }
    tw_workspace *memory = &descent->model_memory;
    tw_subproblem *model = &descent->model;
    tw_matrix hessian = model->at.hessian;
    if (size != model->size) {
        tw_rows_free_matrix(hessian);
        memory->failed |= !tw_rows_allocate_matrix(size, &hessian);
    }
    *model = (tw_subproblem){
        .at = tw_paraboloid_take(memory, hessian), .size = size, .nonnegative = descent->nonnegative};
    double **const vectors[] = {&model->weights, &model->lengths,  &model->signs,
                                &model->guess,   &model->residual, &model->factor.norms};
    for (size_t k = 0; k < sizeof vectors / sizeof *vectors; k++) {
        *vectors[k] = tw_take(memory, size);
    }
    model->work = tw_take(memory, 3 * size);
    model->factor.r = (tw_matrix){tw_take(memory, size * hessian.stride), size, size, hessian.stride};
    model->factor.left_out = tw_take_items(memory, size, sizeof(bool));
    model->members = tw_take_items(memory, size, sizeof(int64_t));
    descent->places = tw_take_items(memory, size, sizeof(int64_t));
    return memory->failed ? tw_out_of_memory(descent->rows->error) : TW_OK;
}

/* `count` gets the number of terms in the model, which are the first of its places. */
static tw_code lay_out(tw_descent *descent, int64_t least, int64_t *count) {
    const int64_t terms = descent->rows->design->size;
    descent->model_memory.taken = 0;
    candidate *candidates = tw_take_items(&descent->model_memory, terms, sizeof *candidates);
    if (!candidates) {
        return tw_out_of_memory(descent->rows->error);
    }
    *count = choose_terms(descent, least, candidates);
    TW_TRY(allocate_model(descent, *count * tw_descent_classes(descent)));
    for (int64_t k = 0; k < descent->model.size; k++) {
        descent->places[k] = k < *count ? candidates[k].term : descent->places[k - *count] + terms;
        descent->model.at.x[k] = descent->x[descent->places[k]];
        descent->model.weights[k] = descent->weights[descent->places[k]];
        descent->model.factor.left_out[k] = false;
    }
    return TW_OK;
}

/* Once the upper triangle of the Hessian is there. */
static tw_code adopt(tw_descent *descent) {
    tw_subproblem *model = &descent->model;
    const tw_matrix hessian = model->at.hessian;
    for (int64_t j = 0; j < model->size; j++) {
        model->lengths[j] = sqrt(*tw_cell(hessian, j, j));
        if (descent->rows->outputs == 1) {
            descent->lengths[descent->places[j]] = model->lengths[j];
        }
        for (int64_t i = 0; i < j; i++) {
            *tw_cell(hessian, j, i) = *tw_cell(hessian, i, j);
        }
    }
    model->least_pivot = descent->rough ? LEAST_ROUGH_PIVOT : LEAST_EXACT_PIVOT;
    descent->fresh = true;
    return descent->prior == TW_PRIOR_LAPLACE ? tw_laplace_restart(model, descent->rows->watch) : TW_OK;
}

static bool suits_float32(const tw_descent *descent) {
    for (int64_t k = 0; k < descent->size; k++) {
        if (descent->lengths[k] != 0 && !(descent->lengths[k] > 1e-10 && descent->lengths[k] < 1e15)) {
            return false;
        }
    }
    return !tw_rows_are_sparse(descent->rows->design);
}

static tw_code summarise(tw_descent *descent, tw_rows *rows) {
    const double pairs = (double)rows->outputs * (double)(rows->outputs + 1) / 2;
    const double cost = pairs * tw_rows_gram_cost(rows->design); /* of a row */
    const double pass = OPERATIONS_PER_BYTE * (double)(descent->rows->row_bytes * rows->outputs);
    descent->rough =
        !descent->exact && cost * (double)rows->design->all_rows > CHEAP_GRAM && suits_float32(descent);
    descent->credit = (descent->rough ? 1 : 2) * cost / pass + pairs;
    const tw_summary summary = {descent->rough ? TW_GRAM32 : TW_GRAM64, 0, 1};
    const int64_t size = tw_rows_unknowns(rows);
    tw_request request = {.theta = tw_descent_theta(descent, descent->model.at.x, rows->design->size)};
    TW_TRY(tw_rows_summarise(rows, &request, summary, 0,
                             tw_submatrix(descent->model.at.hessian, 0, 0, size, size)));
    tw_descent_complete_hessian(descent);
    return TW_OK;
}

tw_code tw_descent_measure(tw_descent *descent, int64_t least) {
    int64_t count = 0;
    TW_TRY(lay_out(descent, least, &count));
    if (descent->complete) {
        TW_TRY(summarise(descent, descent->rows));
        return adopt(descent);
    }
    tw_subset subset = {0};
    tw_code code = tw_subset_of_terms(descent->rows, descent->places, count, &descent->model_memory, &subset);
    code = code == TW_OK ? summarise(descent, &subset.rows) : code;
    descent->rows->passes += subset.rows.passes;
    tw_rows_close(&subset.rows);
    return code == TW_OK ? adopt(descent) : code;
}

tw_code tw_descent_subtract(tw_descent *descent, const tw_descent *whole, const tw_descent *part) {
    const double *lengths = descent->lengths;
    for (int64_t j = 0; j < descent->size; j++) {
        if (lengths[j] > 0 && lengths[j] < 1e-2 * whole->model.lengths[j]) {
            return TW_OK;
        }
    }
    int64_t count = 0;
    descent->complete = true;
    TW_TRY(lay_out(descent, 0, &count));
    for (int64_t j = 0; j < count; j++) {
        for (int64_t i = 0; i <= j; i++) {
            const double rest =
                *tw_cell(whole->model.at.hessian, i, j) - *tw_cell(part->model.at.hessian, i, j);
            *tw_cell(descent->model.at.hessian, i, j) = lengths[i] > 0 && lengths[j] > 0 ? rest : 0;
        }
    }
    return adopt(descent);
}
