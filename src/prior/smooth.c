/* The smooth part of a descent's objective, from the rows' own sums. It may have a ridge, and coefficients
 * for softmax's first class. The rows see only each class's difference from those. */
#include "linalg/vectors.h"
#include "prior/descent.h"

static double precision_of(const tw_descent *descent, int64_t coefficient) {
    const int64_t term = tw_descent_term(descent, coefficient);
    const double scale = descent->rows->frame.scale[term];
    return term > 0 && descent->ridge > 0 ? descent->ridge * scale * scale : 0;
}

const double *tw_descent_theta(const tw_descent *descent, const double *x, int64_t terms) {
    if (!descent->symmetric) {
        return x;
    }
    const int64_t first_class = descent->rows->outputs * terms;
    for (int64_t place = 0; place < first_class; place += terms) {
        tw_subtract(terms, x + place, x + first_class, descent->differences + place);
    }
    return descent->differences;
}

double tw_descent_ridge_value(const tw_descent *descent, const double *x) {
    double value = 0;
    for (int64_t k = 0; descent->ridge > 0 && k < descent->size; k++) {
        value += precision_of(descent, k) * x[k] * x[k] / 2;
    }
    return value;
}

void tw_descent_complete_sums(const tw_descent *descent, const double *x, tw_request *request) {
    const int64_t terms = descent->rows->design->size, first_class = tw_rows_unknowns(descent->rows);
    double *gradient = request->gradient;
    if (descent->symmetric) {
        tw_zero(terms, gradient + first_class);
        for (int64_t place = 0; place < first_class; place += terms) {
            tw_add_multiple(terms - 1, -1, gradient + place + 1, gradient + first_class + 1);
        }
    }
    for (int64_t k = 0; descent->ridge > 0 && k < descent->size; k++) {
        gradient[k] += precision_of(descent, k) * x[k];
    }
    request->value += tw_descent_ridge_value(descent, x);
}

/* Moving a term alike in every class changes nothing, so each row of the Hessian sums to zero over the
 * classes. The first class's intercept is held at zero. */
static void add_first_class(tw_matrix hessian, int64_t terms) {
    const int64_t first_class = hessian.columns - terms;
    for (int64_t j = 0; j < terms; j++) {
        for (int64_t i = 0; i <= first_class + j; i++) {
            double sum = 0;
            for (int64_t k = j; j > 0 && i != first_class && k < first_class; k += terms) {
                sum += i <= k ? *tw_cell(hessian, i, k) : *tw_cell(hessian, k, i);
            }
            *tw_cell(hessian, i, first_class + j) = -sum;
        }
    }
}

void tw_descent_complete_hessian(const tw_descent *descent) {
    const tw_matrix hessian = descent->model.at.hessian;
    if (descent->symmetric) {
        add_first_class(hessian, tw_descent_model_terms(descent));
    }
    for (int64_t k = 0; descent->ridge > 0 && k < hessian.columns; k++) {
        *tw_cell(hessian, k, k) += precision_of(descent, descent->places[k]);
    }
}

double tw_descent_divide_by_diagonal(const tw_descent *descent, const tw_moments *moments, double *vector) {
    const tw_rows *rows = descent->rows;
    const int64_t terms = rows->design->size;
    double product = 0;
    for (int64_t k = 0; k < descent->size; k++) {
        const double share = rows->outputs > 1
                                 ? rows->design->response.class_shares[(k / terms + 1) % (rows->outputs + 1)]
                                 : 0;
        const double rows_part = moments->squares[k % terms] * (share > 0 ? share * (1 - share) : 1);
        const double curvature = rows_part + precision_of(descent, k), before = vector[k];
        vector[k] = moments->collinear[k] || curvature == 0 ? 0 : before / curvature;
        product += before * vector[k];
    }
    return product;
}
