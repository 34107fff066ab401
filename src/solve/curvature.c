#include "solve/curvature.h"

#include "base/random.h"
#include "linalg/sparse.h"
#include "linalg/vectors.h"

#include <math.h>

static const double LEAST_SHIFT = 1e-12, MOST_SHIFT = 1e4;
static const double DUAL_SHIFT = 1e-12; /* for constraints that depend on each other */
static const double SAME_UNITS = 1e-3;

bool tw_curvature_open(tw_curvature *curvature, tw_gate *gate, bool entries) {
    const int64_t order = gate->size + gate->constraint_count;
    *curvature = (tw_curvature){.gate = gate, .most_products = 2 * gate->size + 10, .accuracy = 1e-6};
    curvature->hessian = entries && gate->has_hessian ? tw_take(gate->workspace, gate->hessian.count) : NULL;
    curvature->metric = tw_take(gate->workspace, order);
    curvature->diagonal = tw_take(gate->workspace, order);
    return !gate->workspace->failed;
}

bool tw_curvature_move(tw_curvature *curvature, tw_lagrangian at) {
    curvature->at = at;
    return !curvature->hessian || tw_gate_hessian(curvature->gate, at, curvature->hessian);
}

bool tw_curvature_multiply(const tw_curvature *curvature, const double *vector, double *product) {
    tw_gate *gate = curvature->gate;
    if (!curvature->hessian) {
        return tw_gate_hessian_product(gate, curvature->at, vector, product);
    }
    tw_zero(gate->size, product);
    tw_add_symmetric_product(gate->hessian, curvature->hessian, vector, product);
    return true;
}

static void add_estimated_terms(const tw_curvature *curvature, const double *sizes, double *terms) {
    tw_gate *gate = curvature->gate;
    const int64_t mark = gate->workspace->taken;
    double *probe = tw_take(gate->workspace, gate->size);
    double *product = tw_take(gate->workspace, gate->size);
    for (int64_t j = 0; probe && j < gate->size; j++) {
        const double random = tw_random_signed(0, (uint64_t)j);
        probe[j] = sizes[j] * (random + copysign(1, random)) / 2;
    }
    if (probe && product && tw_curvature_multiply(curvature, probe, product)) {
        for (int64_t j = 0; j < gate->size; j++) {
            terms[j] += fabs(product[j]);
        }
    }
    gate->workspace->taken = mark;
}

void tw_curvature_add_terms(const tw_curvature *curvature, const double *sizes, double *terms) {
    if (!curvature->hessian) {
        if (curvature->most_products > 1) {
            add_estimated_terms(curvature, sizes, terms);
        }
        return;
    }
    tw_add_symmetric(curvature->gate->hessian, curvature->hessian, true, sizes, terms);
}

/* A linear row whose unknowns are all near 0 has hardly any terms, but its slopes hold a whole size away. By
 * its terms alone it would yield so little that a rounding error in its limit would throw its multiplier. */
static void set_row_metric(tw_curvature *curvature, const double *sizes, const double *terms, double energy) {
    const tw_gate *gate = curvature->gate;
    const bool *linear = gate->problem->linear_constraints;
    double *rows = curvature->metric + gate->size;
    tw_zero(gate->constraint_count, rows);
    for (int64_t k = 0; linear && k < gate->jacobian.count; k++) {
        const int64_t i = gate->jacobian.rows[k];
        rows[i] += linear[i] ? fabs(curvature->jacobian[k]) * sizes[gate->jacobian.columns[k]] : 0;
    }
    for (int64_t i = 0; i < gate->constraint_count; i++) {
        const double span = fmax(rows[i], terms[gate->size + i]);
        rows[i] = span > 0 ? span / energy * span : 1 / energy;
    }
}

/* For conjugate gradients D is also the preconditioner. Rough terms would scatter the eigenvalues, so it is
 * made from the sizes alone, and only from those that are in plainly other units. */
void tw_curvature_set_metric(tw_curvature *curvature, const double *sizes, const double *terms) {
    const int64_t size = curvature->gate->size;
    double energy = 0, largest = 0;
    for (int64_t j = 0; j < size; j++) {
        const bool is_free = !curvature->sides || !curvature->sides[j];
        energy = is_free && terms[j] * sizes[j] > energy ? terms[j] * sizes[j] : energy;
        largest = sizes[j] > largest ? sizes[j] : largest;
    }
    energy = energy > 1e-280 ? energy : 1;
    for (int64_t j = 0; j < size; j++) {
        const double unit = !curvature->hessian && sizes[j] > SAME_UNITS * largest ? largest : sizes[j];
        const double own = curvature->hessian ? terms[j] / sizes[j] : 0;
        curvature->metric[j] = own > 1e-280 ? own : energy / unit / unit;
    }
    set_row_metric(curvature, sizes, terms, energy);
}

/* Without entries it factors the preconditioner, which has D in place of H and keeps J as it is (Gould,
 * Hribar and Nocedal, 2001). */
static tw_inertia factor(tw_curvature *curvature, bool even_indefinite) {
    tw_gate *gate = curvature->gate;
    const signed char *sides = curvature->sides;
    const double shift = curvature->hessian ? curvature->shift : 1;
    double *diagonal = curvature->diagonal;
    for (int64_t j = 0; j < gate->size; j++) {
        diagonal[j] = sides && sides[j] ? INFINITY : shift * curvature->metric[j];
    }
    for (int64_t i = gate->size; i < gate->size + gate->constraint_count; i++) {
        diagonal[i] = sides && !sides[i] ? INFINITY : curvature->dual_shift * curvature->metric[i];
    }
    if (!curvature->hessian && gate->constraint_count == 0) {
        return TW_INERTIA_RIGHT;
    }
    tw_kkt *kkt = tw_gate_kkt(gate);
    const tw_kkt_values values = {curvature->hessian, curvature->jacobian, diagonal, diagonal + gate->size};
    const tw_inertia inertia = kkt ? tw_kkt_factor(kkt, values, !even_indefinite) : TW_INERTIA_NO_MEMORY;
    gate->workspace->failed |= inertia == TW_INERTIA_NO_MEMORY;
    gate->met_concavity |= inertia == TW_INERTIA_INDEFINITE;
    return inertia;
}

tw_inertia tw_curvature_factor(tw_curvature *curvature, double shift, bool even_indefinite) {
    curvature->shift = shift;
    const tw_inertia inertia = factor(curvature, even_indefinite);
    if (inertia != TW_INERTIA_SINGULAR || curvature->gate->constraint_count == 0 ||
        curvature->dual_shift > 0) {
        return inertia;
    }
    curvature->dual_shift = DUAL_SHIFT;
    return factor(curvature, even_indefinite);
}

/* The vectors of conjugate gradients. `steered` has the multipliers' part too. */
typedef struct descent {
    tw_curvature *curvature;
    double *solution, *residual, *steered, *direction, *product;
} descent;

/* Steers the residual, with the right-hand side of the constraints in place already. The part of the
 * residual that the constraints can bear moves into the multipliers. Returns residual . steered. */
static double steer(const descent *at) {
    const tw_curvature *curvature = at->curvature;
    const tw_gate *gate = curvature->gate;
    const int64_t size = gate->size;
    if (gate->constraint_count == 0) {
        for (int64_t j = 0; j < size; j++) {
            at->steered[j] = at->residual[j] / curvature->diagonal[j];
        }
        return tw_dot(size, at->residual, at->steered);
    }
    double *pull = at->steered + size;
    tw_copy(size, at->residual, at->steered);
    tw_kkt_solve(gate->kkt, at->steered);
    tw_add_multiple(gate->constraint_count, 1, pull, at->solution + size);
    tw_scale(gate->constraint_count, -1, pull);
    tw_add_product(tw_transposed(gate->jacobian), curvature->jacobian, pull, at->residual);
    tw_zero(gate->constraint_count, pull);
    return tw_dot(size, at->residual, at->steered);
}

static bool multiply_shifted(const descent *at) {
    const tw_curvature *curvature = at->curvature;
    const bool defined = tw_curvature_multiply(curvature, at->direction, at->product);
    for (int64_t j = 0; curvature->shift > 0 && j < curvature->gate->size; j++) {
        at->product[j] += curvature->shift * curvature->metric[j] * at->direction[j];
    }
    return defined;
}

static void advance(const descent *at, double step) {
    tw_add_multiple(at->curvature->gate->size, step, at->direction, at->solution);
    tw_add_multiple(at->curvature->gate->size, -step, at->product, at->residual);
}

/* The first step meets the constraints, and the others keep to them. */
static bool conjugate_gradients(const descent *at) {
    tw_curvature *curvature = at->curvature;
    const int64_t size = curvature->gate->size, count = curvature->gate->constraint_count;
    if (count > 0) {
        tw_zero(size, at->steered);
        tw_copy(count, at->solution + size, at->steered + size);
        tw_kkt_solve(curvature->gate->kkt, at->steered);
        tw_copy(size, at->steered, at->direction);
        tw_zero(count, at->steered + size);
    }
    tw_copy(size, at->solution, at->residual);
    tw_zero(size + count, at->solution);
    if (count > 0 && multiply_shifted(at)) {
        advance(at, 1);
    }
    double squares = steer(at);
    const double goal = squares * curvature->accuracy * curvature->accuracy;
    tw_copy(size, at->steered, at->direction);
    for (int64_t products = 0; squares > goal && products < curvature->most_products; products++) {
        const double bend = multiply_shifted(at) ? tw_dot(size, at->direction, at->product) : NAN;
        if (!(bend > 0)) {
            return false;
        }
        advance(at, squares / bend);
        const double earlier = squares;
        squares = steer(at);
        for (int64_t j = 0; j < size; j++) {
            at->direction[j] = at->steered[j] + squares / earlier * at->direction[j];
        }
    }
    curvature->accurate = squares <= goal;
    return true;
}

bool tw_curvature_solve(tw_curvature *curvature, double *vector) {
    tw_gate *gate = curvature->gate;
    curvature->accurate = curvature->hessian != NULL;
    if (curvature->hessian) {
        tw_kkt_solve(gate->kkt, vector);
        return true;
    }
    const int64_t mark = gate->workspace->taken;
    descent at = {.curvature = curvature, .solution = vector};
    at.residual = tw_take(gate->workspace, gate->size);
    at.steered = tw_take(gate->workspace, gate->size + gate->constraint_count);
    at.direction = tw_take(gate->workspace, gate->size);
    at.product = tw_take(gate->workspace, gate->size);
    const bool positive = !gate->workspace->failed && conjugate_gradients(&at);
    gate->workspace->taken = mark;
    return positive;
}

bool tw_curvature_solve_convex(tw_curvature *curvature, double least, const double *right, double *solution) {
    const tw_gate *gate = curvature->gate;
    double shift = least;
    while (shift < MOST_SHIFT && !gate->workspace->failed && !gate->watch->stopped) {
        tw_copy(gate->size + gate->constraint_count, right, solution);
        if (tw_curvature_factor(curvature, shift, false) == TW_INERTIA_RIGHT &&
            tw_curvature_solve(curvature, solution)) {
            return isfinite(tw_sum(gate->size + gate->constraint_count, solution));
        }
        shift = fmax(LEAST_SHIFT, shift * (shift < 1e-5 ? 100 : 4));
    }
    return false;
}

bool tw_curvature_weaken(tw_curvature *curvature, double *vector) {
    const int64_t size = curvature->gate->size;
    for (int round = 0; round < (curvature->hessian ? 4 : 1); round++) {
        for (int64_t j = 0; j < size; j++) {
            vector[j] *= curvature->metric[j];
        }
        tw_zero(curvature->gate->constraint_count, vector + size);
        if (!tw_curvature_solve(curvature, vector)) {
            return false;
        }
        double squares = 0;
        for (int64_t j = 0; j < size; j++) {
            squares += vector[j] * curvature->metric[j] * vector[j];
        }
        if (!isnormal(squares)) {
            return false;
        }
        tw_scale(size, 1 / sqrt(squares), vector);
    }
    return true;
}
