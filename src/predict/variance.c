/* The variance g'Vg of a prediction, where g is its gradient by the estimates and V their covariance. */
#include "predict/block.h"

#include "base/integers.h"
#include "linalg/vectors.h"

#include <math.h>

enum {
    BAND = 32,      /* rows of V */
    DENSE_SHARE = 4 /* a product of matrices pays once one entry in so many is not zero */
};

/* V is known to a few units of rounding, so a smaller share of the sum's terms has under two right digits. */
static const double LEAST_SHARE = 1e-13;

static void fill_formula_gradients(const tw_forecaster *block, int64_t size) {
    for (int64_t j = 0; j < size; j++) {
        const double *slopes = tw_row_register(&block->machine, block->machine.formula->slopes[j]);
        for (int64_t i = 0; i < block->rows.count; i++) {
            block->gradients[i * size + j] = slopes[i];
        }
    }
}

/* Enters a term for each row, in every equation. */
static void enter_terms(const tw_forecaster *block, int64_t first_term, const int32_t *terms,
                        const double *values) {
    const tw_predictor *predictor = block->job->inputs.predictor;
    for (int64_t e = 0; e < predictor->equations; e++) {
        const double *slopes = block->eta + e * block->job->block_rows;
        for (int64_t i = 0; i < block->rows.count; i++) {
            const int64_t j = e * predictor->recipe.term_count + first_term + terms[i];
            block->gradients[i * predictor->size + j] = predictor->absent[j] ? 0 : slopes[i] * values[i];
        }
    }
}

static void fill_design_gradients(const tw_forecaster *block, int64_t size) {
    static const tw_feature constant = {0};
    const tw_inputs *inputs = &block->job->inputs;
    const tw_recipe *recipe = &inputs->predictor->recipe;
    memset(block->gradients, 0, (size_t)(size * block->rows.count) * sizeof *block->gradients);
    for (int64_t f = recipe->intercept ? -1 : 0; f < recipe->feature_count; f++) {
        const tw_feature *feature = f < 0 ? &constant : &recipe->features[f];
        int32_t terms[TW_FEATURE_BLOCK];
        double values[TW_FEATURE_BLOCK];
        tw_feature_load(recipe, feature, inputs->of, block->rows, terms, values);
        enter_terms(block, feature->first_term, terms, values);
    }
}

/* It reads V only where both entries of g are not zero. `places` has room for `size`. */
static double sparse_form(const double *covariance, int64_t size, const double *g, int64_t *places) {
    int64_t count = 0;
    for (int64_t j = 0; j < size; j++) {
        places[count] = j;
        count += g[j] != 0;
    }
    double sum = 0;
    for (int64_t a = 0; a < count; a++) {
        const double *column = covariance + places[a] * size;
        double product = 0;
        for (int64_t b = 0; b < a; b++) {
            product += column[places[b]] * g[places[b]];
        }
        sum += g[places[a]] * (2 * product + column[places[a]] * g[places[a]]);
    }
    return sum;
}

/* Adds one part of each band of V, times g, to the products: the square on the diagonal, or all before it. */
static void add_bands(const tw_forecaster *block, bool on_diagonal) {
    const tw_predictor *predictor = block->job->inputs.predictor;
    const int64_t size = predictor->size, rows = block->rows.count;
    for (int64_t first = 0; first < size; first += BAND) {
        const int64_t height = tw_min(BAND, size - first), left = on_diagonal ? first : 0;
        const tw_block part = {predictor->covariance + left * size + first, height,
                               on_diagonal ? height : first, size, .by_columns = true};
        block->job->kernels->multiply_many(&part, false, (tw_vectors){block->gradients + left, rows, size},
                                           (tw_vectors){block->products + first, rows, size});
    }
}

/* V is symmetric, so its lower half, doubled, gives the same form. */
static void multiply_by_half(const tw_forecaster *block) {
    const int64_t cells = block->job->inputs.predictor->size * block->rows.count;
    tw_zero(cells, block->products);
    add_bands(block, false);
    tw_scale(cells, 2, block->products);
    add_bands(block, true);
}

void tw_block_find_variance(const tw_forecaster *block) {
    const tw_forecast *job = block->job;
    const tw_predictor *predictor = job->inputs.predictor;
    const tw_recipe *recipe = &predictor->recipe;
    const int64_t size = predictor->size;
    const int64_t rows = block->rows.count;
    (predictor->formula ? fill_formula_gradients : fill_design_gradients)(block, size);
    const bool is_dense =
        !job->has_gaps && !predictor->formula && DENSE_SHARE * recipe->feature_count >= recipe->term_count;
    if (is_dense) {
        multiply_by_half(block);
    }
    for (int64_t i = 0; i < rows; i++) {
        const double *g = block->gradients + i * size;
        const double variance = is_dense ? tw_dot(size, g, block->products + i * size)
                                         : sparse_form(predictor->covariance, size, g, block->places);
        double bound = 0;
        for (int64_t j = 0; j < size; j++) {
            bound += fabs(g[j]) * job->std_errors[j];
        }
        block->variance[i] = variance >= LEAST_SHARE * bound * bound ? variance : NAN;
    }
}
