/* A problem given by callbacks that keep a diary, for the tests of the C interface. */
#ifndef TW_TESTS_USER_PROBLEMS_H
#define TW_TESTS_USER_PROBLEMS_H

#include "numerics.h"

#include <thalweg/thalweg.h>

/* f = the sum of cosh(x[j] - 1) + the sum of (x[j+1] - x[j])^2, which is convex, and least where all are 1.
 * The one constraint, if it is used, is c = the sum of x[j]^2. The size is at most MOST_UNKNOWNS. */
enum {
    MOST_UNKNOWNS = 300
};

typedef struct bowl {
    tw_problem problem;
    double start[MOST_UNKNOWNS], lower[MOST_UNKNOWNS], upper[MOST_UNKNOWNS];
    int64_t rows[2 * MOST_UNKNOWNS], columns[2 * MOST_UNKNOWNS];
    double limit;           /* of the constraint */
    double undefined_above; /* for x[0] */
    bool says_nan;          /* there, in place of TW_UNDEFINED */
    int64_t stop_at;        /* the call that answers TW_STOP; 0 is none */
    int64_t calls, second_order_calls, undefined_calls, calls_out_of_bounds;
} bowl;

static inline tw_reply enter(bowl *model, const double *x) {
    for (int64_t j = 0; j < model->problem.size; j++) {
        model->calls_out_of_bounds += !(x[j] >= model->lower[j] && x[j] <= model->upper[j]);
    }
    if (++model->calls == model->stop_at) {
        return TW_STOP;
    }
    model->undefined_calls += x[0] > model->undefined_above;
    return x[0] > model->undefined_above && !model->says_nan ? TW_UNDEFINED : TW_GO_ON;
}

static inline double bowl_height(int64_t size, const double *x) {
    double sum = 0;
    for (int64_t j = 0; j < size; j++) {
        sum += cosh(x[j] - 1) + (j > 0 ? (x[j] - x[j - 1]) * (x[j] - x[j - 1]) : 0);
    }
    return sum;
}

/* The product of the coupling terms' Hessian with v, which is also their gradient at v. */
static inline double coupling(int64_t size, const double *v, int64_t j) {
    return 2 * ((j > 0 ? v[j] - v[j - 1] : 0) + (j + 1 < size ? v[j] - v[j + 1] : 0));
}

static inline tw_reply bowl_value(void *user, const double *x, double *value) {
    bowl *model = user;
    const tw_reply reply = enter(model, x);
    const double misleading = model->says_nan ? NAN : -1e9; /* it must not be used */
    *value =
        x[0] > model->undefined_above || reply == TW_STOP ? misleading : bowl_height(model->problem.size, x);
    return reply;
}

static inline tw_reply bowl_gradient(void *user, const double *x, double *value, double *gradient) {
    const int64_t size = ((bowl *)user)->problem.size;
    for (int64_t j = 0; j < size; j++) {
        gradient[j] = sinh(x[j] - 1) + coupling(size, x, j);
    }
    return bowl_value(user, x, value);
}

static inline double bowl_diagonal(const bowl *model, double x, double weight, const double *multipliers) {
    return weight * cosh(x - 1) + (model->problem.constraint_count > 0 ? 2 * multipliers[0] : 0);
}

static inline tw_reply bowl_hessian(void *user, const double *x, double weight, const double *multipliers,
                                    double *entries) {
    bowl *model = user;
    const int64_t size = model->problem.size;
    model->second_order_calls++;
    for (int64_t j = 0; j < size; j++) {
        entries[2 * j] =
            bowl_diagonal(model, x[j], weight, multipliers) + 2 * weight * ((j > 0) + (j + 1 < size));
        if (j + 1 < size) {
            entries[2 * j + 1] = -2 * weight;
        }
    }
    return enter(model, x);
}

static inline tw_reply bowl_product(void *user, const double *x, double weight, const double *multipliers,
                                    const double *vector, double *product) {
    bowl *model = user;
    model->second_order_calls++;
    for (int64_t j = 0; j < model->problem.size; j++) {
        product[j] = bowl_diagonal(model, x[j], weight, multipliers) * vector[j] +
                     weight * coupling(model->problem.size, vector, j);
    }
    return enter(model, x);
}

static inline tw_reply bowl_constraint(void *user, const double *x, double *values) {
    bowl *model = user;
    values[0] = 0;
    for (int64_t j = 0; j < model->problem.size; j++) {
        values[0] += x[j] * x[j];
    }
    return enter(model, x);
}

static inline tw_reply bowl_jacobian(void *user, const double *x, double *entries) {
    bowl *model = user;
    for (int64_t j = 0; j < model->problem.size; j++) {
        entries[j] = 2 * x[j];
    }
    return enter(model, x);
}

typedef enum knowledge {
    VALUE_ONLY,
    WITH_GRADIENT,
    WITH_HESSIAN,
    WITH_PRODUCT,
    KNOWLEDGE_KINDS,
} knowledge;

/* Both restrictions hold every unknown at 1/2. */
typedef enum restriction {
    UNRESTRICTED,
    BOUNDED,     /* -3 <= x[j] <= 1/2 */
    CONSTRAINED, /* c <= size/4 */
    RESTRICTION_KINDS,
} restriction;

static inline void open_bowl(bowl *model, int64_t size, knowledge known, restriction restricted) {
    *model = (bowl){.limit = (double)size / 4, .undefined_above = INFINITY};
    for (int64_t j = 0; j < size; j++) {
        model->start[j] = -2 + 1.5 * tw_random_signed(1, (uint64_t)j);
        model->lower[j] = restricted == BOUNDED ? -3 : -INFINITY;
        model->upper[j] = restricted == BOUNDED ? 0.5 : INFINITY;
    }
    for (int64_t k = 0; k < 2 * size; k++) {
        model->rows[k] = (k + 1) / 2;
        model->columns[k] = k / 2;
    }
    model->problem = (tw_problem){
        .size = size,
        .start = model->start,
        .lower = model->lower,
        .upper = model->upper,
        .user = model,
        .value = known == VALUE_ONLY ? bowl_value : NULL,
        .gradient = known == VALUE_ONLY ? NULL : bowl_gradient,
        .constraint_count = restricted == CONSTRAINED,
        .constraint_upper = &model->limit,
        .constraints = bowl_constraint,
        .jacobian = known == VALUE_ONLY ? NULL : bowl_jacobian,
        .hessian = known == WITH_HESSIAN ? bowl_hessian : NULL,
        .hessian_pattern = {2 * size - 1, model->rows, model->columns},
        .hessian_product = known == WITH_PRODUCT ? bowl_product : NULL,
    };
}

#endif
