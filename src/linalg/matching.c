/* The Hungarian method on the entries' binary exponents. Rows and columns have shifts, which keep every
 * shifted exponent at or below zero, and rows are matched to columns where it is zero. */
#include "base/integers.h"
#include "linalg/symmetric.h"

#include <math.h>

enum {
    NONE = -1,
    LEAST_DIAGONAL = -400, /* the exponent of a zero diagonal, so that a matching always exists */
    ABSENT = -1000000,     /* and of any other zero */
    VISITS_PER_ENTRY = 64  /* after so many the shifts stay as they are, which is still a scaling */
};

typedef struct matching {
    const tw_symmetric *matrix;
    tw_adjacency graph;
    int32_t *exponents; /* of the matrix's entries */
    int32_t *row_shifts, *column_shifts;
    int32_t *row_of, *column_of; /* the matching, from either side */
    /* The tree of alternating paths from an unmatched row: its rows, and for each of its columns the root
     * and the row before it. */
    int32_t *tree, *root_of, *reached_from;
    int32_t tree_size;
    int64_t visits_left;
} matching;

typedef struct edge {
    int32_t column, slack;
} edge;

/* Edges of a row run from graph.starts[row] - 1, which stands for the diagonal. */
static edge edge_at(matching *m, int32_t row, int32_t k) {
    const bool diagonal = k < m->graph.starts[row];
    const int32_t column = diagonal ? row : m->graph.neighbours[k];
    const int32_t exponent = m->exponents[diagonal ? m->matrix->starts[row] : m->graph.entries[k]];
    m->visits_left--;
    return (edge){column, -(exponent + m->row_shifts[row] + m->column_shifts[column])};
}

/* Follows edges without slack, and returns an unmatched column if it meets one. */
static int32_t grow_tree(matching *m) {
    for (int32_t t = 0; t < m->tree_size; t++) {
        const int32_t row = m->tree[t];
        for (int32_t k = m->graph.starts[row] - 1; k < m->graph.starts[row + 1]; k++) {
            const edge next = edge_at(m, row, k);
            if (next.slack == 0 && m->root_of[next.column] != m->tree[0]) {
                m->root_of[next.column] = m->tree[0];
                m->reached_from[next.column] = row;
                if (m->row_of[next.column] == NONE) {
                    return next.column;
                }
                m->tree[m->tree_size++] = m->row_of[next.column];
            }
        }
    }
    return NONE;
}

/* Raises the tree's rows and lowers its columns, until an edge that leaves it has no slack. */
static void shift_tree(matching *m) {
    int32_t least = INT32_MAX;
    for (int32_t t = 0; t < m->tree_size; t++) {
        const int32_t row = m->tree[t];
        for (int32_t k = m->graph.starts[row] - 1; k < m->graph.starts[row + 1]; k++) {
            const edge next = edge_at(m, row, k);
            least = m->root_of[next.column] != m->tree[0] && next.slack < least ? next.slack : least;
        }
    }
    m->row_shifts[m->tree[0]] += least;
    for (int32_t t = 1; t < m->tree_size; t++) {
        m->row_shifts[m->tree[t]] += least;
        m->column_shifts[m->column_of[m->tree[t]]] -= least;
    }
}

static void match_row(matching *m, int32_t root) {
    m->tree[0] = root;
    m->tree_size = 1;
    int32_t column = grow_tree(m);
    while (column == NONE && m->visits_left > 0) {
        shift_tree(m);
        column = grow_tree(m);
    }
    while (column != NONE) {
        const int32_t row = m->reached_from[column], released = m->column_of[row];
        m->row_of[column] = row;
        m->column_of[row] = column;
        column = released;
    }
}

static void start_matching(matching *m) {
    const tw_symmetric *matrix = m->matrix;
    for (int32_t k = 0; k < matrix->starts[matrix->size]; k++) {
        m->exponents[k] = matrix->values[k] == 0 ? ABSENT : ilogb(matrix->values[k]);
    }
    for (int32_t i = 0; i < matrix->size; i++) {
        int32_t *diagonal = m->exponents + matrix->starts[i];
        *diagonal = (int32_t)tw_max(*diagonal, LEAST_DIAGONAL);
        m->row_shifts[i] = m->column_shifts[i] = 0;
        m->row_of[i] = m->column_of[i] = m->root_of[i] = NONE;
    }
    for (int32_t i = 0; i < matrix->size; i++) {
        m->tree[0] = i;
        m->tree_size = 1;
        shift_tree(m);
    }
}

bool tw_symmetric_match(tw_symmetric *matrix, double *scales, tw_workspace *scratch) {
    const int64_t size = matrix->size, entries = matrix->starts[size];
    int32_t *lists = tw_take_indices(scratch, 7 * size + entries);
    double *factors = tw_take(scratch, size);
    matching m = {.matrix = matrix, .visits_left = VISITS_PER_ENTRY * (entries + 10000)};
    if (!tw_symmetric_graph(matrix, true, scratch, &m.graph)) {
        return false;
    }
    int32_t **const arrays[] = {&m.row_shifts, &m.column_shifts, &m.row_of,       &m.column_of,
                                &m.tree,       &m.root_of,       &m.reached_from, &m.exponents};
    for (int64_t k = 0; k < 8; k++) {
        *arrays[k] = lists + k * size;
    }
    start_matching(&m);
    for (int32_t i = 0; i < size && m.visits_left > 0; i++) {
        match_row(&m, i);
    }
    for (int32_t i = 0; i < size; i++) {
        factors[i] = ldexp(1, (m.row_shifts[i] + m.column_shifts[i]) / 2);
    }
    tw_symmetric_rescale(matrix, factors, scales);
    return true;
}
