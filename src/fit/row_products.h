/* For more terms than rows: the rows of all the ranks as a matrix B, and their products B B'. B is in the
 * columns' own units, in which a normal prior is the same in every direction, and may be shifted if there is
 * an intercept. So it serves any frame, any point and any scale of the prior. */
#ifndef TW_FIT_ROW_PRODUCTS_H
#define TW_FIT_ROW_PRODUCTS_H

#include "rows/rows.h"

/* All zeros is one that is not yet made. */
typedef struct tw_row_products {
    double unit; /* the stored values are multiplied by it; 0 to have B made again */
    tw_block b;  /* without the intercept: in the table, or else in `copy` */
    double *copy;
    tw_matrix gram; /* B B', in the upper triangle */
    double *partial_sums;
} tw_row_products;

void tw_row_products_free(tw_row_products *products);

/* `sums` are the standardised terms' weighted sums, or NULL without an intercept. A copy is made in the
 * `unit` that is suggested. */
tw_code tw_row_products_make(tw_row_products *products, tw_rows *rows, const double *sums, double unit);

/* The upper triangle of A A', for A = diag(roots) (I - 1 shares') B. `work` has a cell for each row. */
typedef struct tw_row_weighting {
    double *roots, *shares, *work;
} tw_row_weighting;

void tw_row_products_weigh(const tw_row_products *products, tw_row_weighting by, tw_matrix weighted);

/* w = B u, and u += B'w. */
void tw_row_products_multiply(const tw_row_products *products, const tw_rows *rows, const double *u,
                              double *w);
void tw_row_products_add_back(const tw_row_products *products, const tw_rows *rows, const double *w,
                              double *u);

#endif
