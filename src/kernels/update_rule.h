/* The rules of stochastic descent, written once for either precision. Whoever includes this first defines
 * the type `cell`. */
#ifndef TW_KERNELS_UPDATE_RULE_H
#define TW_KERNELS_UPDATE_RULE_H

#include "kernels/update.h"
#include "kernels/variant.h"
#include "kernels/vector.h"

#include <tgmath.h>

void TW_VARIANT(tw_update32)(const tw_parameters *parameters, const tw_step *step, const tw_stretch *stretch);

typedef enum rule_kind {
    PLAIN,
    MOMENTUM,
    ADAM
} rule_kind;

typedef struct rule {
    rule_kind kind;
    bool averages;
    cell *x, *velocity, *squares, *lag;
    cell momentum, rate, correction, age;
} rule;

SPECIALISED rule_kind kind_of(const tw_parameters *parameters) {
    if (parameters->squares) {
        return ADAM;
    }
    return parameters->velocity ? MOMENTUM : PLAIN;
}

SPECIALISED rule rule_of(const tw_parameters *parameters, const tw_step *step, rule_kind kind,
                         bool averages) {
    return (rule){kind,
                  averages,
                  parameters->x,
                  parameters->velocity,
                  parameters->squares,
                  parameters->lag,
                  (cell)parameters->momentum,
                  (cell)step->rate,
                  (cell)step->correction,
                  (cell)step->age};
}

/* A moment that dies away must not become subnormal, where arithmetic can be a hundred times slower. */
SPECIALISED cell faded(cell moment) {
    return fabs(moment) < (cell)(sizeof(cell) == 4 ? 1e-30 : 1e-290) ? 0 : moment;
}

/* Polyak's heavy ball (1964), or Adam (Kingma and Ba, 2015). */
SPECIALISED void update(const rule *by, int64_t j, cell gradient) {
    cell direction = gradient;
    if (by->kind == MOMENTUM) {
        direction = by->velocity[j] = faded(by->momentum * by->velocity[j] + gradient);
    } else if (by->kind == ADAM) {
        const cell mean = faded(by->momentum * by->velocity[j] + (1 - by->momentum) * gradient);
        const cell square =
            faded((cell)TW_ADAM_MEMORY * by->squares[j] + (cell)(1 - TW_ADAM_MEMORY) * gradient * gradient);
        by->velocity[j] = mean;
        by->squares[j] = square;
        direction = mean / (sqrt(square) * by->correction + (cell)1e-8);
    }
    by->x[j] -= by->rate * direction;
    if (by->averages) {
        by->lag[j] -= by->age * by->rate * direction;
    }
}

SPECIALISED void update_each(rule by, tw_stretch stretch) {
    const cell *gradient = stretch.gradient;
    const cell decay = (cell)stretch.decay;
#pragma omp simd
    for (int64_t k = 0; k < stretch.count; k++) {
        update(&by, stretch.first + k, gradient[k] + decay * by.x[stretch.first + k]);
    }
}

SPECIALISED void update_by(rule_kind kind, const tw_parameters *parameters, const tw_step *step,
                           const tw_stretch *stretch) {
    if (parameters->lag) {
        update_each(rule_of(parameters, step, kind, true), *stretch);
    } else {
        update_each(rule_of(parameters, step, kind, false), *stretch);
    }
}

SPECIALISED void update_stretch(const tw_parameters *parameters, const tw_step *step,
                                const tw_stretch *stretch) {
    switch (kind_of(parameters)) {
    case PLAIN:
        update_by(PLAIN, parameters, step, stretch);
        break;
    case MOMENTUM:
        update_by(MOMENTUM, parameters, step, stretch);
        break;
    case ADAM:
        update_by(ADAM, parameters, step, stretch);
        break;
    }
}

#endif
