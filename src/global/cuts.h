/* Linear inequalities that hold between a node and its arguments, on given ranges. */
#ifndef TW_GLOBAL_CUTS_H
#define TW_GLOBAL_CUTS_H

#include "expr/flat.h"

enum {
    TW_CUT_TERMS = 3,
    TW_MOST_CUTS = 4 /* for one node */
};

/* The sum of factor * node lies within `limits`, exactly. A term that is not needed is all zeros. */
typedef struct tw_cut {
    tw_node_id nodes[TW_CUT_TERMS];
    double factors[TW_CUT_TERMS];
    tw_interval limits;
} tw_cut;

/* Whether only one of the node's arguments depends on the unknowns, and it is no min or max. */
bool tw_is_arc(const tw_graph *graph, tw_node_id id);

/* Such a node as a function of that argument. NULL if there is no memory. */
tw_flat *tw_arc_of(const tw_graph *graph, tw_node_id id);

/* For a node that is not linear, with its arc or NULL. Returns their number. Some may not be finite. */
int tw_cuts_of(const tw_graph *graph, tw_node_id id, const tw_flat *arc, const tw_interval *ranges,
               tw_cut *cuts);

#endif
