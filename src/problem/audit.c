#include "problem/audit.h"

#include "base/random.h"
#include "linalg/vectors.h"
#include "problem/refute.h"

#include <math.h>

enum {
    MOST_SINGLE_COLUMNS = 100,
    BLOCKS = 4, /* of a larger matrix, so that one family of unknowns does not drown the others */
    MAGNITUDE_SAMPLES = 3,
};
static const double LONGEST_STEP = 1e15;        /* in strides */
static const double SHORTEST_STEP = 1e-13;      /* a shorter one hardly moves x... */
static const double SHORTEST_FROM_ZERO = 1e-27; /* ...unless x is 0, which says nothing of its units */
static const double BLOCK_TOLERANCE_SHARE =
    1e-4; /* one entry is a small part of a slope along many columns */

typedef struct audit {
    tw_gate *gate;
    const tw_audited *audited;
    double *direction;
    double *values, *magnitudes, *slopes, *estimates; /* one for each row */
    double *forward;                                  /* the same: a column's estimates from the first side */
} audit;

/* Columns from `first` up to but not including `end`. */
typedef struct block {
    int64_t first, end;
} block;

static double room_towards(const tw_gate *gate, const double *x, int64_t j, double sign) {
    if (!gate->lower) {
        return INFINITY;
    }
    return sign > 0 ? gate->upper[j] - x[j] : x[j] - gate->lower[j];
}

double tw_audit_stride(const tw_gate *gate, const double *x, int64_t j, double wish) {
    const double size = x[j] != 0 ? fabs(x[j]) : tw_gate_typical(gate, j);
    const double wished = fmin(size, room_towards(gate, x, j, wish));
    const double other = fmin(size, room_towards(gate, x, j, -wish));
    return wished >= other / 1000 ? copysign(wished, wish) : copysign(other, -wish);
}

static bool multiply(const audit *state, const double *vector, double *product) {
    return state->audited->multiply(state->gate, state->audited->matrix, vector, product);
}

/* Tests the slopes along a random direction within a block, or its opposite if `side` is -1. A column has the
 * same weight in every block, so a block's error is the sum of its halves'. */
static void test_block(audit *state, block columns, double side) {
    tw_gate *gate = state->gate;
    const tw_audited *audited = state->audited;
    const double *x = audited->x;
    tw_slope_claim claim = {
        .mapping = audited->mapping,
        .x = x,
        .direction = state->direction,
        .longest = LONGEST_STEP,
        .shortest = SHORTEST_STEP,
        .tolerance = audited->tolerance * (columns.end - columns.first > 1 ? BLOCK_TOLERANCE_SHARE : 1),
        .values = state->values,
        .slopes = state->slopes,
        .magnitudes = state->magnitudes,
    };
    tw_zero(gate->size, state->direction);
    bool moves = false;
    for (int64_t j = columns.first; j < columns.end; j++) {
        const double draw = side * tw_random_signed(0, (uint64_t)j);
        const bool on_bound = room_towards(gate, x, j, 1) == 0 || room_towards(gate, x, j, -1) == 0;
        const double move = tw_audit_stride(gate, x, j, draw) * (1 + fabs(draw)) / 2;
        if (move != 0 && !(on_bound && audited->spare_bounds)) {
            moves = true;
            state->direction[j] = move;
            claim.longest = fmin(claim.longest, room_towards(gate, x, j, move) / fabs(move));
            claim.shortest = x[j] == 0 ? SHORTEST_FROM_ZERO : claim.shortest;
        }
    }
    if (!moves || !multiply(state, state->direction, state->slopes)) {
        claim.longest = 0;
    }
    tw_refute_slopes(gate, &claim, state->estimates);
}

static double relative_error(double given, double estimated) {
    return fabs(given - estimated) / fmax(fabs(given), fabs(estimated));
}

/* An entry is wrong only if both sides give the same other slope: at a kink, they differ. */
static void test_column(audit *state, int64_t column, tw_wrong_entry *worst) {
    const int64_t rows = state->audited->mapping.count;
    test_block(state, (block){column, column + 1}, 1);
    bool suspect = false;
    for (int64_t i = 0; i < rows; i++) {
        state->forward[i] = state->estimates[i] / state->direction[column];
        suspect |= !isnan(state->forward[i]);
    }
    if (!suspect) {
        return;
    }
    test_block(state, (block){column, column + 1}, -1);
    for (int64_t i = 0; i < rows; i++) {
        const double given = state->slopes[i] / state->direction[column];
        const double estimated = state->estimates[i] / state->direction[column];
        const bool confirmed = fabs(estimated - state->forward[i]) < fabs(estimated - given) / 4;
        if (confirmed && relative_error(given, estimated) > worst->error) {
            *worst = (tw_wrong_entry){relative_error(given, estimated), i, column, given, estimated};
        }
    }
}

/* The block's column that most likely holds a wrong entry, or -1. */
static int64_t find_suspect(audit *state, block columns) {
    test_block(state, columns, 1);
    int64_t row = -1;
    double worst = 0;
    for (int64_t i = 0; i < state->audited->mapping.count; i++) {
        if (relative_error(state->slopes[i], state->estimates[i]) > worst) {
            worst = relative_error(state->slopes[i], state->estimates[i]);
            row = i;
        }
    }
    if (row < 0) {
        return -1;
    }
    double gap = state->estimates[row] - state->slopes[row];
    while (columns.end - columns.first > 1) {
        const block left = {columns.first, (columns.first + columns.end) / 2};
        test_block(state, left, 1);
        const double left_gap = isnan(state->estimates[row]) ? 0 : state->estimates[row] - state->slopes[row];
        const bool go_left = fabs(left_gap) > fabs(gap - left_gap);
        gap = go_left ? left_gap : gap - left_gap;
        columns = go_left ? left : (block){left.end, columns.end};
    }
    return columns.first;
}

/* Rounding x by a relative epsilon changes an output by about the matrix's product with x under random signs,
 * times epsilon. So that is as much a part of its rounding as its own size. */
static void measure_magnitudes(audit *state) {
    const int64_t rows = state->audited->mapping.count;
    for (int64_t i = 0; i < rows; i++) {
        state->magnitudes[i] = fabs(state->values[i]);
    }
    for (uint64_t sample = 1; sample <= MAGNITUDE_SAMPLES; sample++) {
        for (int64_t j = 0; j < state->gate->size; j++) {
            state->direction[j] = state->audited->x[j] * tw_random_signed(sample, (uint64_t)j);
        }
        const bool defined = multiply(state, state->direction, state->slopes);
        for (int64_t i = 0; defined && i < rows; i++) {
            state->magnitudes[i] += fabs(state->slopes[i]);
        }
    }
}

tw_wrong_entry tw_audit(tw_gate *gate, const tw_audited *audited) {
    tw_workspace *workspace = gate->workspace;
    const int64_t mark = workspace->taken, size = gate->size, rows = audited->mapping.count;
    audit state = {.gate = gate, .audited = audited, .direction = tw_take(workspace, size)};
    state.values = tw_take(workspace, rows);
    state.magnitudes = tw_take(workspace, rows);
    state.slopes = tw_take(workspace, rows);
    state.estimates = tw_take(workspace, rows);
    state.forward = tw_take(workspace, rows);
    tw_wrong_entry worst = {0};
    if (!workspace->failed &&
        audited->mapping.evaluate(gate, audited->mapping.context, audited->x, state.values)) {
        measure_magnitudes(&state);
        const int64_t blocks = size <= MOST_SINGLE_COLUMNS ? size : BLOCKS;
        for (int64_t k = 0; k < blocks; k++) {
            const block columns = {k * size / blocks, (k + 1) * size / blocks};
            const int64_t suspect = blocks == size ? k : find_suspect(&state, columns);
            if (suspect >= 0) {
                test_column(&state, suspect, &worst);
            }
        }
    }
    workspace->taken = mark;
    return worst;
}
