#include "fit/moments.h"

#include "linalg/vectors.h"

#include <float.h>
#include <math.h>

void tw_moments_free(tw_moments *moments) {
    tw_dual_free(&moments->dual);
}

static double per_weight(const tw_moments *moments) {
    return moments->collinear[0] ? 0 : 1 / moments->sums[0];
}

tw_code tw_moments_build_dual(tw_moments *moments, const double *theta) {
    return tw_dual_build(&moments->dual, moments->objective, theta,
                         moments->collinear[0] ? NULL : moments->sums);
}

static double variation_of(const tw_moments *moments, int64_t term, double share) {
    const double squares = moments->squares[term], least = DBL_EPSILON * squares;
    const double variation = squares - moments->sums[term] * moments->sums[term] * share;
    return variation > least ? variation : least;
}

double tw_moments_variation(const tw_moments *moments, int64_t term) {
    return variation_of(moments, term, per_weight(moments));
}

/* Of coefficient k, whose term has this variation. */
static double inverse_curvature(const tw_moments *moments, int64_t k, double variation) {
    const double curvature = moments->objective->precisions[k] + variation;
    return moments->collinear[k] || curvature == 0 ? 0 : 1 / curvature;
}

static void divide_by_roots(const tw_moments *moments, double *vector) {
    for (int64_t j = 1; j < moments->objective->size; j++) {
        vector[j] *= sqrt(inverse_curvature(moments, j, 0));
    }
}

/* For any w, u' inverse(I + A'A) u <= |u - A'w|^2 + |w|^2. So the bound holds however inexact w is. */
static double solve_by_rows(const tw_moments *moments, double *vector) {
    divide_by_roots(moments, vector);
    double bound = tw_dual_solve(&moments->dual, vector);
    bound += tw_dot(moments->objective->size - 1, vector + 1, vector + 1);
    divide_by_roots(moments, vector);
    return bound;
}

static double solve_by_diagonal(const tw_moments *moments, bool prior_only, double *restrict vector) {
    const double share = per_weight(moments);
    double product = 0;
    for (int64_t j = 1; j < moments->objective->size; j++) {
        const double before = vector[j];
        vector[j] *= inverse_curvature(moments, j, prior_only ? 0 : variation_of(moments, j, share));
        product += before * vector[j];
    }
    return product;
}

/* One term of all the classes, whose Hessian is v (diag(s) - s s') and the prior's diagonal, less q 1 1' if
 * the prior is symmetric. The inverse is Woodbury's. */
static double solve_classes(const tw_moments *moments, int64_t term, double v, double *vector) {
    const tw_rows *rows = moments->objective->rows;
    const double *shares = rows->design->response.class_shares + 1;
    const double q = moments->objective->symmetric
                         ? moments->objective->precisions[term] / (double)(rows->outputs + 1)
                         : 0;
    double by_shares = 0, by_ones = 0, shares_left = 1, ones_left = 1, across = 0, product = 0;
    for (int64_t c = 0, k = term; c < rows->outputs; c++, k += rows->design->size) {
        const double inverse = inverse_curvature(moments, k, v * shares[c]);
        by_shares += shares[c] * inverse * vector[k];
        by_ones += inverse * vector[k];
        shares_left -= v * shares[c] * shares[c] * inverse;
        ones_left -= q * inverse;
        across += shares[c] * inverse;
    }
    const double determinant = shares_left * ones_left - v * q * across * across;
    const double along_shares = v * (ones_left * by_shares + q * across * by_ones) / determinant;
    const double along_ones = q * (shares_left * by_ones + v * across * by_shares) / determinant;
    for (int64_t c = 0, k = term; c < rows->outputs; c++, k += rows->design->size) {
        const double before = vector[k];
        vector[k] =
            (before + shares[c] * along_shares + along_ones) * inverse_curvature(moments, k, v * shares[c]);
        product += before * vector[k];
    }
    return product;
}

/* The floor limits what the formula below can cancel. */
static double inverse_about_mean(const tw_moments *moments, int64_t j) {
    const double squares = moments->squares[j], sum = moments->sums[j];
    return inverse_curvature(moments, j, fmax(squares - sum * sum / moments->total, 1e-6 * squares));
}

/* Without an intercept to take them up, the means add s s' / total to the Hessian, for the sums s. That one
 * direction can outweigh all others, so it is kept, by Sherman and Morrison's formula. */
static double solve_with_means(const tw_moments *moments, double *vector) {
    const double *sums = moments->sums;
    double along = 0, weight = moments->total, product = 0;
    for (int64_t j = 1; j < moments->objective->size; j++) {
        const double share = sums[j] * inverse_about_mean(moments, j);
        along += share * vector[j];
        weight += share * sums[j];
    }
    for (int64_t j = 1; j < moments->objective->size; j++) {
        const double before = vector[j];
        vector[j] = (before - sums[j] * (along / weight)) * inverse_about_mean(moments, j);
        product += before * vector[j];
    }
    return product;
}

static double solve_one_class(const tw_moments *moments, bool prior_only, double *vector) {
    if (moments->dual.roots) {
        return solve_by_rows(moments, vector);
    }
    const bool keeps_means = moments->collinear[0] && moments->total > 0 && !prior_only;
    return keeps_means ? solve_with_means(moments, vector) : solve_by_diagonal(moments, prior_only, vector);
}

static double solve_centred(const tw_moments *moments, bool prior_only, double *vector) {
    const tw_rows *rows = moments->objective->rows;
    if (rows->outputs == 1) {
        const double level = vector[0];
        vector[0] *= per_weight(moments);
        return level * vector[0] + solve_one_class(moments, prior_only, vector);
    }
    double product = solve_classes(moments, 0, moments->sums[0], vector);
    for (int64_t j = 1; j < rows->design->size; j++) {
        product += solve_classes(moments, j, prior_only ? 0 : tw_moments_variation(moments, j), vector);
    }
    return product;
}

static double solve(const tw_moments *moments, bool prior_only, double *vector) {
    const int64_t terms = moments->objective->rows->design->size;
    const double *end = vector + moments->objective->size;
    for (double *own = vector; own < end; own += terms) {
        tw_add_multiple(terms - 1, -own[0] * per_weight(moments), moments->sums + 1, own + 1);
    }
    const double product = solve_centred(moments, prior_only, vector);
    for (double *own = vector; own < end; own += terms) {
        own[0] -= tw_dot(terms - 1, moments->sums + 1, own + 1) * per_weight(moments);
    }
    return product;
}

double tw_moments_solve(const tw_moments *moments, double *vector) {
    return solve(moments, moments->prior_only, vector);
}

double tw_moments_bound(const tw_moments *moments, double *vector) {
    return solve(moments, true, vector);
}
