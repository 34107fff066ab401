#include "global/simplex.h"

#include "linalg/vectors.h"

#include <math.h>

enum {
    PIVOTS_PER_COLUMN = 8
};

static const double FEASIBLE = 1e-9, LEAST_PIVOT = 1e-9, DUAL_SLACK = 1e-11;

/* The limit that is to hold next. */
typedef struct breach {
    int64_t row; /* -1 for the bounds of `unit.column` */
    tw_entry unit;
    double amount; /* by which the row must rise */
} breach;

void tw_simplex_open(tw_simplex *simplex, int64_t size, int64_t most_rows, tw_workspace *memory) {
    *simplex = (tw_simplex){.size = size};
    simplex->cost = tw_take(memory, size);
    simplex->t = tw_take(memory, size);
    simplex->rows = tw_take_items(memory, most_rows, sizeof *simplex->rows);
    simplex->held = tw_take_items(memory, size, sizeof *simplex->held);
    simplex->sides = tw_take(memory, size);
    simplex->edges = tw_take(memory, size * size);
    simplex->duals = tw_take(memory, size);
    simplex->rates = tw_take(memory, size);
}

static double row_times(const tw_entry *entries, int64_t count, const double *vector) {
    double sum = 0;
    for (int64_t k = 0; k < count; k++) {
        sum += entries[k].value * vector[entries[k].column];
    }
    return sum;
}

static double shortfall(double value, double low, double high) {
    return value < low ? low - value : (value > high ? high - value : 0);
}

static breach worst_breach(tw_simplex *self) {
    breach worst = {0};
    for (int32_t j = 0; j < self->size; j++) {
        const double amount = shortfall(self->t[j], -1, 1);
        worst = fabs(amount) > fabs(worst.amount) ? (breach){-1, {j, 1}, amount} : worst;
    }
    for (int64_t k = 0; k < self->row_count; k++) {
        const tw_simplex_row *row = &self->rows[k];
        const double amount = shortfall(row_times(row->entries, row->count, self->t), row->low, row->high);
        worst = fabs(amount) > fabs(worst.amount) ? (breach){.row = k, .amount = amount} : worst;
        self->work += (double)row->count + 2;
    }
    return worst;
}

/* The edge that mends the breach at the least cost; of those that nearly tie, the fastest (Harris, 1973). */
static int64_t cheapest_edge(tw_simplex *self, const breach *next, double slack) {
    const tw_entry *entries = next->row < 0 ? &next->unit : self->rows[next->row].entries;
    const int64_t count = next->row < 0 ? 1 : self->rows[next->row].count;
    const double direction = copysign(1, next->amount);
    double price = INFINITY, fastest = LEAST_PIVOT;
    for (int64_t i = 0; i < self->size; i++) {
        self->rates[i] = row_times(entries, count, self->edges + i * self->size);
        const double gain = direction * self->sides[i] * self->rates[i],
                     cost = self->sides[i] * self->duals[i] + slack;
        price = gain > LEAST_PIVOT && cost < price * gain ? cost / gain : price;
    }
    int64_t chosen = -1;
    for (int64_t i = 0; i < self->size; i++) {
        const double gain = direction * self->sides[i] * self->rates[i];
        if (gain > fastest && self->sides[i] * self->duals[i] <= price * gain) {
            fastest = gain;
            chosen = i;
        }
    }
    self->work += (double)(self->size * (count + 4));
    return chosen;
}

static void pivot(tw_simplex *self, const breach *next, int64_t leaving) {
    const int64_t size = self->size;
    double *edge = self->edges + leaving * size;
    tw_scale(size, 1 / self->rates[leaving], edge);
    self->duals[leaving] /= self->rates[leaving];
    for (int64_t i = 0; i < size; i++) {
        if (i != leaving && self->rates[i] != 0) {
            tw_add_multiple(size, -self->rates[i], edge, self->edges + i * size);
            self->duals[i] -= self->rates[i] * self->duals[leaving];
            self->work += (double)size / 4;
        }
    }
    tw_add_multiple(size, next->amount, edge, self->t);
    self->held[leaving] = next->row;
    self->sides[leaving] = copysign(1, next->amount);
}

/* Starts at the best corner of the bounds. Returns the largest cost. */
static double start(tw_simplex *self) {
    double largest = 0;
    tw_zero(self->size * self->size, self->edges);
    for (int64_t j = 0; j < self->size; j++) {
        self->edges[j * self->size + j] = 1;
        self->held[j] = -1;
        self->duals[j] = self->cost[j];
        self->sides[j] = copysign(1, self->cost[j]);
        self->t[j] = -self->sides[j];
        largest = fmax(largest, fabs(self->cost[j]));
    }
    self->work += (double)(self->size * self->size) / 8;
    return largest;
}

bool tw_simplex_solve(tw_simplex *simplex, double enough) {
    const double slack = DUAL_SLACK * start(simplex);
    bool feasible = true;
    breach next = {0};
    for (int64_t turn = 0; turn < PIVOTS_PER_COLUMN * simplex->size && feasible; turn++) {
        next = worst_breach(simplex);
        if (fabs(next.amount) <= FEASIBLE || tw_dot(simplex->size, simplex->cost, simplex->t) > enough) {
            break;
        }
        const int64_t leaving = cheapest_edge(simplex, &next, slack);
        feasible = leaving >= 0;
        if (feasible) {
            pivot(simplex, &next, leaving);
        }
    }
    const double direction = feasible ? 0 : copysign(1, next.amount);
    for (int64_t k = 0; k < simplex->row_count; k++) {
        simplex->rows[k].multiplier = 0;
        simplex->rows[k].ray = k == next.row ? direction : 0;
    }
    for (int64_t i = 0; i < simplex->size; i++) {
        if (simplex->held[i] >= 0) {
            tw_simplex_row *row = &simplex->rows[simplex->held[i]];
            const double side = simplex->sides[i];
            row->multiplier = side * fmax(side * simplex->duals[i], 0);
            row->ray += feasible ? 0 : side * fmax(-side * direction * simplex->rates[i], 0);
        }
    }
    return feasible;
}
