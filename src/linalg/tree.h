/* The plan of a multifrontal factorisation (Duff and Reid, 1983): a tree of dense fronts, each of which
 * eliminates some rows, and hands its parent the update to the rows of its border. */
#ifndef TW_LINALG_TREE_H
#define TW_LINALG_TREE_H

#include "linalg/symmetric.h"

enum {
    TW_NO_NODE = -1,
    TW_MOST_BRANCHES = 8
};

/* A node's own rows, and its border in `borders`, end where those of the next node begin. */
typedef struct tw_tree_node {
    int32_t first_row;
    int32_t parent, first_child, next_sibling;
    int64_t first_border;
} tw_tree_node;

/* Children come before their parents. The nodes are cut into parts: branches, which are whole subtrees that
 * can be worked on side by side, and last the trunk, which has the rest. */
typedef struct tw_tree {
    int32_t node_count, branch_count;
    tw_tree_node *nodes; /* and one more, to mark the ends */
    int32_t *borders;    /* each in ascending order */
    int32_t part_starts[TW_MOST_BRANCHES + 2];
    double operations; /* of a factorisation, if every front finds its pivots */
} tw_tree;

/* Plans for the matrix's pattern, keeping partners together as tw_order does. Row i is to be renumbered as
 * positions[i]. False if there is no room. */
bool tw_tree_plan(const tw_symmetric *matrix, const int32_t *partners, int32_t *positions, tw_tree *tree);

/* The plan with one front, and the rows as they are. */
bool tw_tree_single(int32_t size, tw_tree *tree);

void tw_tree_free(tw_tree *tree);

/* The multiplications that eliminate `own` rows of a front. */
static inline double tw_front_operations(double own, double border) {
    return own * (own * own / 3 + border * (own + border)) / 2;
}

#endif
