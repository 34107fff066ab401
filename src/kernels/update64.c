/* The rules of stochastic descent in float64, and a linear model's steps, which have them built in. A step
 * of one row is a few dozen cycles, so nothing is called and no gradient is stored. */
typedef double cell;

#include "kernels/update_rule.h"

#include <float.h>

enum {
    LOSS_ROWS = 256 /* whose losses are found together, once their steps are taken */
};

static void update64(const tw_parameters *parameters, const tw_step *step, const tw_stretch *stretch) {
    update_stretch(parameters, step, stretch);
}

typedef struct row {
    const double *cells;
    int64_t dense, count;
    const int32_t *places;
    const double *values;
    double y, weight, offset;
} row;

SPECIALISED row row_at(const tw_staged_rows *rows, int64_t i) {
    const int64_t first = rows->starts[i];
    return (row){rows->cells + i * rows->dense,
                 rows->dense,
                 rows->starts[i + 1] - first,
                 rows->places + first,
                 rows->values + first,
                 rows->y[i],
                 rows->weight[i],
                 rows->offset[i]};
}

/* The row's product with x. Its squared length comes free, while the sum waits for its last term. */
SPECIALISED double predict(const row *z, const double *x, double *squares) {
    vdouble sums[2] = {0}, lengths[2] = {0};
    for (int64_t j = 0; j < z->dense; j += LANES) {
        const vdouble cells = load(z->cells + j);
        const vdouble sum = sums[0] + cells * load(x + j), length = lengths[0] + cells * cells;
        sums[0] = sums[1], sums[1] = sum;
        lengths[0] = lengths[1], lengths[1] = length;
    }
    int64_t e = 0;
    for (; e + LANES <= z->count; e += LANES) {
        vdouble gathered = {0};
        UNROLLED for (int lane = 0; lane < LANES; lane++) {
            gathered[lane] = x[z->places[e + lane]];
        }
        sums[1] += load(z->values + e) * gathered;
        lengths[1] += load(z->values + e) * load(z->values + e);
    }
    double sum = z->offset, length = 0;
    for (; e < z->count; e++) {
        sum += z->values[e] * x[z->places[e]];
        length += z->values[e] * z->values[e];
    }
    *squares = length + add_lanes(lengths[0] + lengths[1]);
    return sum + add_lanes(sums[0] + sums[1]);
}

/* Turns the logits into the loss's slopes, and returns the loss. The first class's logit is 0. */
static double softmax(int64_t outputs, int64_t class, double *logits) {
    const double own = class > 0 ? logits[class - 1] : 0;
    double top = 0;
    for (int64_t k = 0; k < outputs; k++) {
        top = logits[k] > top ? logits[k] : top;
    }
    double total = exp(-top);
    for (int64_t k = 0; k < outputs; k++) {
        logits[k] = exp(logits[k] - top);
        total += logits[k];
    }
    for (int64_t k = 0; k < outputs; k++) {
        logits[k] = logits[k] / total - (k + 1 == class);
    }
    return log(total) + top - own;
}

/* A loss's slope in eta, and a curvature by which a step neither overshoots nor moves eta far. */
typedef struct bearing {
    double slope, curvature;
} bearing;

SPECIALISED bearing bearing_at(tw_loss loss, double eta, double y) {
    if (loss == TW_LOSS_SQUARED) {
        return (bearing){eta - y, 1};
    }
    if (loss == TW_LOSS_POISSON) {
        const double mean = exp(eta);
        return (bearing){mean - y, mean > y ? mean : y};
    }
    const double slope = 1 / (1 + exp(-eta)) - y;
    return (bearing){slope, fabs(slope) / 2};
}

/* The row's weight in its step. */
SPECIALISED double weight_in(const tw_linear_model *model, const tw_step *step, double weight, double bend) {
    const double share = weight * step->share, reach = step->rate * share * bend;
    return model->caution > 0 && reach > model->caution ? share * model->caution / reach : share;
}

/* The prior's slope, which is at most `limit` times x. */
SPECIALISED double pull(const tw_linear_model *model, int64_t place, double x, double limit) {
    if (!model->penalty) {
        return 0;
    }
    const double penalty = model->penalty[place];
    if (!model->lasso) {
        return (penalty < limit ? penalty : limit) * x;
    }
    const double capped = limit * x < penalty ? limit * x : penalty;
    return capped > -penalty ? capped : -penalty;
}

/* A rare place pays at once for all the steps that have passed it by, which must not carry it beyond zero. */
SPECIALISED double limit_of_pull(const rule *by, double share) {
    return by->kind == ADAM ? DBL_MAX : (1 - by->momentum) / (by->rate * share);
}

/* Updates the dense places of one output, by the gradient factor * cells and the prior's. */
SPECIALISED void update_dense(const tw_linear_model *model, const rule *by, int64_t first, double factor,
                              const double *cells, int64_t count) {
    for (int64_t j = 0; j < count; j += LANES) {
#pragma omp simd
        for (int64_t k = j; k < j + LANES; k++) {
            update(by, first + k, factor * cells[k] + pull(model, k, by->x[first + k], DBL_MAX));
        }
    }
}

SPECIALISED void step_by_row(const tw_linear_model *model, const rule *by, int64_t first, double slope,
                             const row *z) {
    update_dense(model, by, first, slope, z->cells, z->dense);
    for (int64_t e = 0; e < z->count; e++) {
        const int64_t place = z->places[e];
        update(by, first + place,
               slope * z->values[e] + pull(model, place, by->x[first + place], limit_of_pull(by, 1)));
    }
}

SPECIALISED void add_to_batch(const tw_linear_model *model, const rule *by, int64_t first, double slope,
                              double share, const row *z) {
    double *gradient = model->gradient + first;
    for (int64_t j = 0; j < z->dense; j += LANES) {
        store(gradient + j, load(gradient + j) + slope * load(z->cells + j));
    }
    for (int64_t e = 0; e < z->count; e++) {
        const int64_t place = z->places[e];
        gradient[place] +=
            slope * z->values[e] + share * pull(model, place, by->x[first + place], limit_of_pull(by, share));
    }
}

SPECIALISED void note_places(tw_linear_model *model, const row *z) {
    for (int64_t e = 0; e < z->count; e++) {
        model->touched[model->touched_count] = z->places[e];
        model->touched_count += !model->is_touched[z->places[e]];
        model->is_touched[z->places[e]] = true;
    }
}

SPECIALISED void step_by_batch(tw_linear_model *model, const rule *by, int64_t dense) {
    for (int64_t first = 0; first < model->outputs * model->width; first += model->width) {
        update_dense(model, by, first, 1, model->gradient + first, dense);
        memset(model->gradient + first, 0, (size_t)dense * sizeof(double));
        for (int64_t k = 0; k < model->touched_count; k++) {
            update(by, first + model->touched[k], model->gradient[first + model->touched[k]]);
            model->gradient[first + model->touched[k]] = 0;
        }
    }
    for (; model->touched_count > 0; model->touched_count--) {
        model->is_touched[model->touched[model->touched_count - 1]] = false;
    }
}

typedef struct walker {
    tw_linear_model model;
    tw_parameters parameters;
    tw_staged_rows rows;
    const int64_t *order;
    const tw_step *step;
    double eta[LOSS_ROWS], y[LOSS_ROWS], weight[LOSS_ROWS];
} walker;

/* Row i's part in its step. Gives its linear predictor or, for softmax, its loss. */
SPECIALISED double take_row(walker *self, int64_t i, const row *z, rule_kind kind, bool averages) {
    tw_linear_model *model = &self->model;
    const rule by = rule_of(&self->parameters, self->step, kind, averages);
    double squares = 0, outcome = 0;
    bearing at = {.slope = 1};
    if (model->loss == TW_LOSS_SOFTMAX) {
        for (int64_t k = 0; k < model->outputs; k++) {
            model->slopes[k] = predict(z, by.x + k * model->width, &squares);
        }
        outcome = softmax(model->outputs, (int64_t)z->y, model->slopes);
        at.curvature = (1 - exp(-outcome)) / 2;
    } else {
        outcome = predict(z, by.x, &squares);
        at = bearing_at(model->loss, outcome, z->y);
    }
    const double factor = at.slope * weight_in(model, self->step, z->weight, at.curvature * squares);
    for (int64_t k = 0; k < model->outputs; k++) {
        const double slope = model->loss == TW_LOSS_SOFTMAX ? factor * model->slopes[k] : factor;
        if (self->step->share == 1) {
            step_by_row(model, &by, k * model->width, slope, z);
        } else {
            add_to_batch(model, &by, k * model->width, slope, self->step->share, z);
        }
    }
    if (self->step->share < 1) {
        note_places(model, z);
        if (i + 1 == self->step->end) {
            step_by_batch(model, &by, z->dense);
        }
    }
    self->step += i + 1 == self->step->end;
    return outcome;
}

SPECIALISED void take_rows(walker *self, int64_t first, int64_t count, rule_kind kind, bool averages) {
    for (int64_t i = 0; i < count; i++) {
        const row z = row_at(&self->rows, self->order[first + i]);
        self->eta[i] = take_row(self, first + i, &z, kind, averages);
        self->y[i] = z.y;
        self->weight[i] = z.weight;
    }
}

SPECIALISED void take_rows_by(rule_kind kind, walker *self, int64_t first, int64_t count) {
    if (self->parameters.lag) {
        take_rows(self, first, count, kind, true);
    } else {
        take_rows(self, first, count, kind, false);
    }
}

static double sum_losses(const walker *self, int64_t count) {
    if (self->model.loss != TW_LOSS_SOFTMAX) {
        double slope[LOSS_ROWS], curvature[LOSS_ROWS];
        return TW_VARIANT(tw_loss)(
            self->model.loss, &(tw_loss_rows){count, self->eta, self->y, self->weight, slope, curvature});
    }
    double sum = 0;
    for (int64_t i = 0; i < count; i++) {
        sum += self->weight[i] * self->eta[i];
    }
    return sum;
}

static double walk(tw_linear_model *model, const tw_parameters *parameters, const tw_staged_rows *rows,
                   const tw_walk_order *order) {
    walker self;
    self.model = *model;
    self.parameters = *parameters;
    self.rows = *rows;
    self.order = order->rows;
    self.step = order->steps;
    double sum = 0;
    for (int64_t first = 0; first < order->count; first += LOSS_ROWS) {
        const int64_t count = order->count - first < LOSS_ROWS ? order->count - first : LOSS_ROWS;
        switch (kind_of(parameters)) {
        case PLAIN:
            take_rows_by(PLAIN, &self, first, count);
            break;
        case MOMENTUM:
            take_rows_by(MOMENTUM, &self, first, count);
            break;
        case ADAM:
            take_rows_by(ADAM, &self, first, count);
            break;
        }
        sum += sum_losses(&self, count);
    }
    model->touched_count = self.model.touched_count;
    return sum;
}

extern const tw_kernels TW_VARIANT(tw_kernels);

const tw_update_kernels TW_VARIANT(tw_update) = {&TW_VARIANT(tw_kernels), TW_VARIANT(tw_update32), update64,
                                                 walk};
