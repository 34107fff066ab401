/* For any matrix F and vector z, d'F F'd >= 2 z'F'd - z'z. What is left of H after F F' is bounded by a
 * diagonal matrix, as in Gershgorin's theorem, and then the unknowns separate. F and z are found in doubles:
 * they decide how good the bound is, and not whether it holds. */
#include "global/taylor.h"

#include "linalg/vectors.h"

#include <float.h>

enum {
    SWEEPS = 10
};

static const double MARGIN = 1e-11; /* a share of the diagonal that outweighs the factorisation's rounding */

void tw_taylor_open(tw_taylor *taylor, int64_t size, bool curved, tw_workspace *memory) {
    *taylor = (tw_taylor){.size = size};
    taylor->centre = tw_take(memory, size);
    taylor->gradient = tw_take_items(memory, size, sizeof(tw_interval));
    taylor->hessian = tw_take_items(memory, curved ? size * size : 0, sizeof(tw_interval));
    taylor->steps = tw_take_items(memory, size, sizeof(tw_interval));
    taylor->scales = tw_take(memory, size);
    taylor->factor = tw_take(memory, curved ? size * size : 0);
    taylor->shifts = tw_take(memory, size);
    taylor->d = tw_take(memory, size);
    taylor->z = tw_take(memory, size);
}

static void add_multiple(tw_interval *sum, double factor, tw_interval term) {
    *sum = tw_interval_add(*sum, factor == 1 ? term : tw_interval_scale(factor, term));
}

void tw_expand(tw_taylor *taylor, const tw_flat *flat, const double *multipliers,
               const tw_interval *at_centre, const tw_interval *on_box) {
    const int64_t size = taylor->size;
    memset(taylor->gradient, 0, (size_t)size * sizeof *taylor->gradient);
    memset(taylor->hessian, 0, (size_t)(on_box ? size * size : 0) * sizeof *taylor->hessian);
    taylor->value = tw_exactly(0);
    for (int64_t i = 0; i < flat->function_count; i++) {
        const tw_flat_function *function = &flat->functions[i];
        const double multiplier = i == 0 ? 1 : multipliers[i];
        const double limit = i == 0 ? 0 : (multiplier > 0 ? function->limits.high : function->limits.low);
        if (multiplier == 0 || !isfinite(multiplier + limit)) {
            continue;
        }
        add_multiple(&taylor->value, multiplier,
                     tw_interval_subtract(at_centre[function->value], tw_exactly(limit)));
        for (int64_t k = 0; k < function->slope_count; k++) {
            add_multiple(&taylor->gradient[function->slopes[k].by], multiplier,
                         at_centre[function->slopes[k].node]);
        }
        for (int64_t k = 0; k < function->curvature_count && on_box; k++) {
            const tw_flat_derivative own = function->curvatures[k];
            add_multiple(&taylor->hessian[own.by * size + own.and_by], multiplier, on_box[own.node]);
            taylor->hessian[own.and_by * size + own.by] = taylor->hessian[own.by * size + own.and_by];
        }
    }
}

double tw_tangent_bound(const tw_taylor *taylor, const tw_interval *box) {
    tw_interval plane = taylor->value;
    for (int64_t j = 0; j < taylor->size; j++) {
        plane = tw_interval_add(
            plane, tw_interval_multiply(taylor->gradient[j],
                                        tw_interval_subtract(box[j], tw_exactly(taylor->centre[j]))));
    }
    return tw_is_empty(plane) ? -INFINITY : plane.low;
}

/* The least diagonal entry j that the others' uncertainty leaves. */
static double firm_diagonal(const tw_taylor *self, int64_t j) {
    const tw_interval *row = self->hessian + j * self->size;
    double doubt = 0;
    for (int64_t k = 0; k < self->size; k++) {
        doubt += k != j && self->scales[k] > 0 ? (row[k].high - row[k].low) / 2 * self->scales[k] : 0;
    }
    return row[j].low - doubt / self->scales[j];
}

/* Cholesky's factor, lower and by rows, of the firm part of H with its diagonal stretched. With `raise`, a
 * pivot is lifted to outweigh its column, so that it cannot fail. Fixed unknowns get zeros. */
static bool factorise(const tw_taylor *self, double stretch, bool raise) {
    const int64_t size = self->size;
    double *factor = self->factor;
    tw_zero(size * size, factor);
    for (int64_t j = 0; j < size; j++) {
        if (self->scales[j] == 0) {
            continue;
        }
        double pivot = stretch * firm_diagonal(self, j) - tw_dot(j, factor + j * size, factor + j * size),
               column = 0;
        for (int64_t i = j + 1; i < size; i++) {
            if (self->scales[i] > 0) {
                factor[i * size + j] =
                    tw_middle(self->hessian[i * size + j]) - tw_dot(j, factor + i * size, factor + j * size);
                column += fabs(factor[i * size + j]) * self->scales[i] / self->scales[j];
            }
        }
        pivot = raise ? tw_greater(pivot, column) : pivot;
        if (!isfinite(pivot) || pivot < 0 || (pivot == 0 && column > 0)) {
            return false;
        }
        factor[j * size + j] = sqrt(pivot);
        for (int64_t i = j + 1; i < size && pivot > 0; i++) {
            factor[i * size + j] /= factor[j * size + j];
        }
    }
    return true;
}

/* Entry (i, j) of H - F F', for j <= i. The rounding of a dot product is bounded as in Higham (2002), 3.1. */
static tw_interval left_over(const tw_taylor *self, int64_t i, int64_t j) {
    const double *one = self->factor + i * self->size, *other = self->factor + j * self->size;
    double product = 0, terms = 0;
    bool any = false;
    for (int64_t k = 0; k <= j; k++) {
        product += one[k] * other[k];
        terms += fabs(one[k] * other[k]);
        any |= one[k] != 0 && other[k] != 0;
    }
    const double error = any ? (double)(j + 2) * DBL_EPSILON * terms + TW_TINY : 0;
    return tw_interval_add(tw_interval_subtract(self->hessian[i * self->size + j], tw_exactly(product)),
                           (tw_interval){-error, error});
}

/* d'(H - F F')d >= the sum of shift * d^2, since 2 |d_i d_j| <= d_i^2 s_j / s_i + d_j^2 s_i / s_j. */
static void find_shifts(const tw_taylor *self) {
    double *sums = self->shifts;
    tw_zero(self->size, sums);
    for (int64_t i = 0; i < self->size; i++) {
        for (int64_t j = 0; j < i && self->scales[i] > 0; j++) {
            const double size = self->scales[j] > 0 ? tw_magnitude(left_over(self, i, j)) : 0;
            sums[i] = tw_add_up(sums[i], tw_multiply_up(size, self->scales[j]));
            sums[j] = tw_add_up(sums[j], tw_multiply_up(size, self->scales[i]));
        }
    }
    for (int64_t j = 0; j < self->size; j++) {
        self->shifts[j] = self->scales[j] > 0 ? tw_add_down(left_over(self, j, j).low,
                                                            -tw_divide_upward(sums[j], self->scales[j]))
                                              : 0;
    }
}

/* The slope in d_j of the convex function below the model: a chord stands for a concave shift * d^2 / 2. */
static double relaxed_slope(const tw_taylor *self, int64_t j) {
    return tw_middle(self->gradient[j]) + tw_lesser(self->shifts[j], 0) * tw_middle(self->steps[j]);
}

/* Solves F z = -slope and F'd = z. False if that leaves the box. */
static bool newton_step(const tw_taylor *self) {
    const int64_t size = self->size;
    for (int64_t j = 0; j < size; j++) {
        const double *row = self->factor + j * size;
        self->z[j] = row[j] > 0 ? -(relaxed_slope(self, j) + tw_dot(j, row, self->z)) / row[j] : 0;
    }
    tw_copy(size, self->z, self->d);
    for (int64_t j = size - 1; j >= 0; j--) {
        const double *row = self->factor + j * size;
        self->d[j] = row[j] > 0 ? self->d[j] / row[j] : 0;
        if (!isfinite(self->d[j]) || !tw_holds(self->steps[j], self->d[j])) {
            return false;
        }
        tw_add_multiple(j, -self->d[j], row, self->d);
    }
    return true;
}

/* Minimises the convex function, with z = F'd, one unknown at a time. */
static void find_step(const tw_taylor *self) {
    if (!newton_step(self)) {
        tw_zero(self->size, self->d);
        tw_zero(self->size, self->z);
    }
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        for (int64_t j = 0; j < self->size; j++) {
            const double *row = self->factor + j * self->size;
            const double slope = relaxed_slope(self, j) + tw_dot(j + 1, row, self->z);
            const double next = tw_nearest(self->steps[j], self->d[j] - slope / tw_dot(j + 1, row, row));
            if (slope != 0 && isfinite(next)) {
                tw_add_multiple(j + 1, next - self->d[j], row, self->z);
                self->d[j] = next;
            }
        }
    }
}

/* Of slope * d + curvature * d^2 / 2, for d from 0 to `reach`. */
static double least_on_ray(double slope, double curvature, double reach) {
    if (slope < 0 && -slope <= tw_multiply_up(curvature, reach)) {
        return tw_multiply_down(-0.5, tw_divide_upward(tw_multiply_up(slope, slope), curvature));
    }
    const double mean_slope = tw_add_down(slope, tw_multiply_down(tw_multiply_down(0.5, curvature), reach));
    return tw_lesser(0, tw_multiply_down(mean_slope, reach));
}

double tw_taylor_bound(tw_taylor *taylor, const tw_interval *box) {
    const int64_t size = taylor->size;
    for (int64_t j = 0; j < size; j++) {
        taylor->steps[j] = tw_interval_subtract(box[j], tw_exactly(taylor->centre[j]));
        const double width = tw_width(taylor->steps[j]);
        taylor->scales[j] = isfinite(width) ? width : 1;
        taylor->d[j] = 0;
    }
    if (!factorise(taylor, 1 - MARGIN, false) && !factorise(taylor, 1 + MARGIN, false) &&
        !factorise(taylor, 1, true)) {
        return -INFINITY;
    }
    find_shifts(taylor);
    find_step(taylor);
    double bound = taylor->value.low;
    for (int64_t j = 0; j < size; j++) {
        const double z = taylor->z[j];
        tw_interval slope = taylor->gradient[j];
        for (int64_t k = 0; k <= j; k++) {
            add_multiple(&slope, taylor->factor[j * size + k], tw_exactly(taylor->z[k]));
        }
        bound = tw_add_down(bound, tw_multiply_down(-0.5, tw_multiply_up(z, z)));
        bound = tw_add_down(bound,
                            tw_lesser(least_on_ray(slope.low, taylor->shifts[j], taylor->steps[j].high),
                                      least_on_ray(-slope.high, taylor->shifts[j], -taylor->steps[j].low)));
        if (isnan(bound + taylor->shifts[j]) || !tw_is_bounded(slope)) {
            return -INFINITY;
        }
    }
    return bound;
}

tw_interval tw_stationary_side(const tw_taylor *taylor, const tw_interval *box, int64_t j) {
    const tw_interval *row = taylor->hessian + j * taylor->size, centre = tw_exactly(taylor->centre[j]);
    if (row[j].high < 0) {
        return TW_EMPTY;
    }
    tw_interval others = taylor->gradient[j];
    for (int64_t k = 0; k < taylor->size; k++) {
        if (k != j && !tw_is_zero(row[k])) {
            others = tw_interval_add(
                others,
                tw_interval_multiply(row[k], tw_interval_subtract(box[k], tw_exactly(taylor->centre[k]))));
        }
    }
    if (tw_is_empty(others) || tw_is_empty(row[j])) {
        return box[j];
    }
    const tw_interval step =
        tw_narrow_factor(tw_interval_negate(others), tw_interval_subtract(box[j], centre), row[j]);
    return tw_intersect(box[j], tw_interval_add(centre, step));
}
