/* The compact form of L-BFGS (Byrd, Nocedal and Schnabel, 1994), which needs only inner products of the steps
 * S, the changes Y in the gradient over them, and Z = P Y for the preconditioner P. With R for the triangle
 * of S'Y that pairs each y with its own and earlier steps, and D for its diagonal, the direction is
 *
 *     -scale P g + scale Z a + S b,   where   R a = S'g   and   R'b = scale (Z'g - Z'Y a) - D a.
 *
 * Pairs keep their slots, so R is a triangle with its rows and columns permuted. Its inverse is kept: the
 * oldest pair takes only its own row and column away, and a new one adds only its own. */
#ifndef TW_SOLVE_COMPACT_H
#define TW_SOLVE_COMPACT_H

#include "base/workspace.h"
#include "kernels/history.h"

/* Of one pair with the gradient g and the newest y. */
typedef struct tw_pair_products {
    double sg, sy, zg, zy;
} tw_pair_products;

typedef struct tw_compact {
    const tw_history_kernels *kernels;
    int memory;
    int count;    /* slots in use */
    int next;     /* the slot for the next pair */
    double scale; /* of P, from the newest pair; 0 if there is none */

    int width;              /* from one line of these matrices to the next */
    double *rows, *columns; /* of the inverse of R */
    double *zy;
    double *diagonal, *a, *b, *work;
} tw_compact;

/* False if there is no room. */
bool tw_compact_open(tw_compact *form, int memory, const char *kernels, tw_workspace *workspace);

void tw_compact_forget(tw_compact *form);

/* Whether it has taken in any pair. */
static inline bool tw_compact_is_informed(const tw_compact *form) {
    return form->scale > 0;
}

static inline double tw_compact_scale(const tw_compact *form) {
    return tw_compact_is_informed(form) ? form->scale : 1;
}

/* The slots that will be in use once the next is filled. */
static inline int tw_compact_next_count(const tw_compact *form) {
    return form->count + (form->next == form->count);
}

/* Takes in the pair in the next slot, given the products of all those slots. A pair through which no convex
 * model passes gets no weight, and is overwritten by the one after it. */
void tw_compact_add(tw_compact *form, const tw_pair_products *products);

/* The direction's weights for s and z of each slot. */
void tw_compact_weigh(const tw_compact *form, const tw_pair_products *products, double *weights);

#endif
