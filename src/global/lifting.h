/* A problem made linear by giving a column to each unknown and to each node that is not linear. */
#ifndef TW_GLOBAL_LIFTING_H
#define TW_GLOBAL_LIFTING_H

#include "global/cuts.h"
#include "global/simplex.h"

/* A node in terms of the columns, rounded. */
typedef struct tw_form {
    const tw_entry *entries;
    int64_t count;
    double constant;
} tw_form;

typedef struct tw_column {
    tw_node_id node;
    tw_flat *arc; /* or NULL; columns with the same function share it */
    bool owns_arc;
} tw_column;

typedef struct tw_lifting {
    const tw_flat *flat;
    int64_t column_count; /* 0 if the problem is too large for this */
    tw_column *columns;   /* the unknowns come first */
    tw_form *forms;       /* by node, for the functions, the columns and their arguments */
    int64_t most_rows, most_entries;
} tw_lifting;

/* Check memory->failed. */
void tw_lifting_open(tw_lifting *lifting, const tw_flat *flat, tw_workspace *memory);
void tw_lifting_close(tw_lifting *lifting);

/* Moves the weight of each linear node to its arguments, which keeps the sum of weight * node. */
void tw_spread_weights(const tw_flat *flat, tw_interval *weights);

#endif
