/* A dense symmetric matrix whose leading rows are being eliminated: P A P' = L D L' + the Schur complement,
 * where D has blocks of one row and of two. */
#ifndef TW_KERNELS_FRONT_H
#define TW_KERNELS_FRONT_H

#include <stdint.h>

enum {
    TW_FRONT_ALIGNMENT = 8, /* strides are multiples of it, and cells past the last row are zero */
    TW_PIVOT_BLOCK = 32     /* the most pivots whose updates wait to be applied together */
};

/* A row of the inverse of D. A pivot of one row is its own partner, and a zero one has all zeros. */
typedef struct tw_pivot {
    double inverse, coupling;
    int32_t partner;
} tw_pivot;

/* A pivot is doubtful, and may be mere rounding, if it is below this share of the growth. */
#define TW_DOUBTFUL 1e-7

typedef struct tw_pivot_tally {
    int64_t negative, surely_negative, doubtful, zero;
    double growth; /* the most that one pivot has added to an entry, and at least 1 */
} tw_pivot_tally;

/* Columns of L, without their diagonal. Each is kept from the multiple of TW_FRONT_ALIGNMENT above it. */
typedef struct tw_trapezoid {
    double *cells;
    int64_t columns, stride;
} tw_trapezoid;

typedef struct tw_front {
    double *cells;      /* the lower triangle, in column order, with the stride of `lower` */
    tw_trapezoid lower; /* has a column for each row eliminated so far; it may share `cells` */
    int64_t size;
    int64_t candidates; /* the leading rows, which may be pivots */
    int64_t most_left;  /* of the candidates, at the end; the threshold gives way to keep to this */
    int32_t *rows;      /* the rows' numbers in the whole system, which move with them */
    tw_pivot *pivots;   /* by those numbers */
    tw_pivot_tally *tally;
    double threshold; /* entries of L stay below its inverse */

    int64_t applied; /* columns of L whose update `cells` has had */
    double *pending; /* L D for the others; room for TW_PIVOT_BLOCK columns, or for all candidates */

    /* The search goes over the candidates in sweeps. All zeros is its start. */
    int64_t refused, sweep_start, concessions;
} tw_front;

#endif
