#include "linalg/tree.h"

#include "base/integers.h"
#include "base/memory.h"
#include "kernels/front.h"
#include "linalg/ordering.h"

#include <stdlib.h>

enum {
    FEW_CHILDREN = 4
};
static const double LEAST_BRANCH_COST = 2e4;

/* Steps of the elimination that share a front. A group is kept at its last step. */
typedef struct group {
    int32_t own, border; /* numbers of rows; the border is a bound */
    int32_t parent;
    int32_t leader;                 /* the group that this one has joined, or else itself */
    int32_t children, widest_child; /* of those that have not joined it */
    int32_t part, nodes, node;      /* `nodes` counts its subtree within its part */
    int32_t heavy_children;
    double cost; /* of its subtree */
} group;

/* Roughly the nanoseconds that a front adds to a factorisation and its solves. */
static double front_cost(int32_t own, int32_t border) {
    const double stride = (double)tw_round_up(own + border + 1, TW_FRONT_ALIGNMENT);
    return 60 + 0.5 * own * stride + 0.03 * stride * stride + 0.25 * border * border +
           tw_front_operations(own, border) / 20;
}

static bool cheaper_together(const group *a, const group *b, int32_t border) {
    return front_cost(a->own + b->own, border) <=
           front_cost(a->own, a->border) + front_cost(b->own, b->border);
}

static void join(group *groups, int32_t member, int32_t leader) {
    groups[member].leader = leader;
    groups[leader].own += groups[member].own;
}

/* A child joins its parent or a sibling if the zeros that this adds cost less than a front of its own.
 * Many siblings with much the same border are put in a chain, so that their updates, and the rows that
 * they leave, do not pile up at the parent. */
static void place_child(group *groups, int32_t k, int32_t parent_rows, bool is_root) {
    group *child = &groups[k], *parent = &groups[child->parent];
    if (!is_root && cheaper_together(child, parent, parent->border)) {
        join(groups, k, child->parent);
        return;
    }
    if (parent->children++ > 0) {
        group *sibling = &groups[parent->widest_child];
        const int32_t border = (int32_t)tw_min(parent_rows, (int64_t)child->border + sibling->border);
        if (cheaper_together(child, sibling, border)) {
            join(groups, parent->widest_child, k);
        } else if (!is_root && parent->children > FEW_CHILDREN && border <= 2 * child->border + 8) {
            sibling->parent = k;
        } else {
            parent->widest_child = child->border >= sibling->border ? k : parent->widest_child;
            return;
        }
        child->border = border;
    }
    parent->widest_child = k;
}

/* Group `size`, which has no rows, is the parent of the roots. Afterwards leaders and parents are final. */
static void form_groups(int32_t size, tw_ordering ordering, group *groups) {
    for (int32_t k = 0; k < size; k++) {
        groups[k] =
            (group){.own = 1, .border = ordering.borders[k], .parent = ordering.parents[k], .leader = k};
    }
    groups[size] = (group){.leader = size};
    for (int32_t k = 0; k < size; k++) {
        const int32_t parent = groups[k].parent;
        place_child(groups, k, parent == size ? 0 : ordering.borders[parent] + 1, parent == size);
    }
    for (int32_t k = size - 1; k >= 0; k--) {
        groups[k].leader = groups[groups[k].leader].leader;
        groups[k].parent = groups[groups[k].parent].leader;
    }
}

/* A subtree is heavy if it has a fair share of the cost. The trunk reaches down to every fork between heavy
 * subtrees, and the heavy ones that hang from it are the branches. Parts are numbered from the trunk's 0. */
static int32_t find_branches(int32_t size, const int32_t *leaders, int32_t count, group *groups) {
    for (int32_t k = 0; k < count; k++) {
        group *g = &groups[leaders[k]];
        g->cost += front_cost(g->own, g->border);
        groups[g->parent].cost += g->cost;
    }
    const double heavy = groups[size].cost / TW_MOST_BRANCHES + LEAST_BRANCH_COST;
    for (int32_t k = 0; k < count; k++) {
        const group *g = &groups[leaders[k]];
        groups[g->parent].heavy_children += g->heavy_children > 1 ? 2 : g->cost >= heavy;
    }
    int32_t branches = 0;
    for (int32_t k = count - 1; k >= 0; k--) {
        group *g = &groups[leaders[k]];
        const bool branch =
            groups[g->parent].heavy_children > 1 && g->heavy_children <= 1 && g->cost >= heavy;
        g->part = branch ? ++branches : groups[g->parent].part;
    }
    return branches;
}

/* Numbers the nodes part by part, and within a part each subtree in a run that ends with its root. */
static void number_nodes(const int32_t *leaders, group *groups, tw_tree *tree) {
    const int32_t trunk = tree->branch_count;
    for (int32_t k = 0; k < tree->node_count; k++) {
        group *g = &groups[leaders[k]];
        g->nodes++;
        groups[g->parent].nodes += g->part == groups[g->parent].part ? g->nodes : 0;
        tree->part_starts[(g->part ? g->part - 1 : trunk) + 1]++;
    }
    for (int32_t part = 0; part <= trunk; part++) {
        tree->part_starts[part + 1] += tree->part_starts[part];
    }
    /* From here on, `nodes` of a numbered group is where the run of its next child ends. */
    group *top = &groups[groups[leaders[tree->node_count - 1]].parent];
    top->nodes = tree->node_count;
    top->node = TW_NO_NODE;
    for (int32_t k = tree->node_count - 1; k >= 0; k--) {
        group *g = &groups[leaders[k]], *parent = &groups[g->parent];
        const bool same_part = g->part == parent->part;
        g->node = (same_part ? parent->nodes : tree->part_starts[g->part]) - 1;
        parent->nodes -= same_part ? g->nodes : 0;
        g->nodes = g->node;
        tree->nodes[g->node] = (tw_tree_node){g->own, parent->node, TW_NO_NODE, TW_NO_NODE, 0};
    }
}

/* Turns each node's count of rows into its first row, gives the rows their positions, and links children. */
static void number_rows(int32_t size, const int32_t *rows, const group *groups, int32_t *positions,
                        tw_tree *tree) {
    tw_tree_node *nodes = tree->nodes;
    for (int32_t node = 1; node < tree->node_count; node++) {
        nodes[node].first_row += nodes[node - 1].first_row;
    }
    nodes[tree->node_count] = (tw_tree_node){.first_row = size};
    for (int32_t k = size - 1; k >= 0; k--) {
        positions[rows[k]] = --nodes[groups[groups[k].leader].node].first_row;
    }
    for (int32_t node = tree->node_count - 1; node >= 0; node--) {
        if (nodes[node].parent != TW_NO_NODE) {
            nodes[node].next_sibling = nodes[nodes[node].parent].first_child;
            nodes[nodes[node].parent].first_child = node;
        }
    }
}

typedef struct border_search {
    const tw_adjacency *graph;
    int32_t *row_at;  /* by position */
    int32_t *node_of; /* by row */
    int32_t *seen_by; /* by node */
} border_search;

/* A row is in the border of each node on the paths from its neighbours up to its own node. Counts them in
 * `first_border`, or if `borders` exists, fills each border backwards from there. */
static void trace_borders(border_search search, tw_tree *tree) {
    const tw_adjacency *graph = search.graph;
    tw_fill_indices(tree->node_count, -1, search.seen_by);
    for (int32_t position = graph->size - 1; position >= 0; position--) {
        const int32_t row = search.row_at[position], home = search.node_of[row];
        for (int32_t link = graph->starts[row]; link < graph->starts[row + 1]; link++) {
            int32_t node = search.node_of[graph->neighbours[link]];
            for (; node < home && search.seen_by[node] != position; node = tree->nodes[node].parent) {
                search.seen_by[node] = position;
                if (tree->borders) {
                    tree->borders[--tree->nodes[node].first_border] = position;
                } else {
                    tree->nodes[node].first_border++;
                }
            }
        }
    }
}

static bool find_borders(border_search search, tw_tree *tree) {
    trace_borders(search, tree);
    for (int32_t node = 1; node <= tree->node_count; node++) {
        tree->nodes[node].first_border += tree->nodes[node - 1].first_border;
    }
    tree->borders = tw_allocate(tree->nodes[tree->node_count].first_border, sizeof *tree->borders);
    if (tree->borders) {
        trace_borders(search, tree);
    }
    return tree->borders != NULL;
}

static void count_work(tw_tree *tree) {
    for (const tw_tree_node *node = tree->nodes; node < tree->nodes + tree->node_count; node++) {
        const double own = node[1].first_row - node->first_row;
        const double border = (double)(node[1].first_border - node->first_border);
        tree->operations += tw_front_operations(own, border);
    }
}

static bool plan(const tw_adjacency *graph, tw_ordering ordering, group *groups, int32_t *positions,
                 tw_tree *tree) {
    const int32_t size = graph->size;
    form_groups(size, ordering, groups);
    int32_t *leaders = ordering.parents;
    for (int32_t k = 0; k < size; k++) {
        leaders[tree->node_count] = k;
        tree->node_count += groups[k].leader == k;
    }
    tree->nodes = tw_allocate(tree->node_count + 1, sizeof *tree->nodes);
    if (!tree->nodes) {
        return false;
    }
    tree->branch_count = find_branches(size, leaders, tree->node_count, groups);
    number_nodes(leaders, groups, tree);
    number_rows(size, ordering.rows, groups, positions, tree);

    const border_search search = {graph, ordering.parents, ordering.borders, ordering.rows};
    for (int32_t k = 0; k < size; k++) {
        search.row_at[positions[ordering.rows[k]]] = ordering.rows[k];
        search.node_of[ordering.rows[k]] = groups[groups[k].leader].node;
    }
    return find_borders(search, tree);
}

bool tw_tree_plan(const tw_symmetric *matrix, const int32_t *partners, int32_t *positions, tw_tree *tree) {
    tw_workspace scratch = {0};
    tw_adjacency graph;
    tw_ordering ordering;
    *tree = (tw_tree){0};
    const bool ordered = tw_symmetric_graph(matrix, false, &scratch, &graph) &&
                         tw_order(&graph, partners, &scratch, &ordering);
    group *groups = ordered ? tw_take_items(&scratch, matrix->size + 1, sizeof *groups) : NULL;
    const bool planned = groups && plan(&graph, ordering, groups, positions, tree);
    if (planned) {
        count_work(tree);
    }
    tw_workspace_free(&scratch);
    return planned;
}

bool tw_tree_single(int32_t size, tw_tree *tree) {
    *tree = (tw_tree){.node_count = 1, .nodes = malloc(2 * sizeof *tree->nodes), .part_starts = {0, 1}};
    if (tree->nodes) {
        tree->nodes[0] = (tw_tree_node){0, TW_NO_NODE, TW_NO_NODE, TW_NO_NODE, 0};
        tree->nodes[1] = (tw_tree_node){.first_row = size};
        count_work(tree);
    }
    return tree->nodes != NULL;
}

void tw_tree_free(tw_tree *tree) {
    free(tree->nodes);
    free(tree->borders);
}
