/* The blocks of a Newton system, merged into one symmetric matrix. */
#ifndef TW_LINALG_KKT_MATRIX_H
#define TW_LINALG_KKT_MATRIX_H

#include "linalg/kkt.h"
#include "linalg/symmetric.h"

typedef struct tw_kkt_matrix {
    tw_kkt_shape shape;
    tw_symmetric merged;
    int32_t *positions; /* in `merged`, of the unknowns and then of the constraints */
    int32_t *slots;     /* in `merged`, of the entries of H and then of J */
    double *scales;     /* that its rows have been multiplied by; 0 for one that is taken out */
    int64_t present_constraints;
} tw_kkt_matrix;

/* Makes room, with the rows in their own order. False if there is none. */
bool tw_kkt_matrix_create(tw_kkt_shape shape, tw_workspace *memory, tw_kkt_matrix *matrix);

/* Finds the pattern of `merged`, and the slots, for the present positions. */
void tw_kkt_matrix_lay_out(tw_kkt_matrix *matrix);

/* Sets the values, unscaled. False if one is not finite. */
bool tw_kkt_matrix_set(tw_kkt_matrix *matrix, tw_kkt_values values);

/* Whether more unknowns lack any curvature than there are constraints to hold them, which makes the matrix
 * singular. `work` is as long as a row. */
bool tw_kkt_matrix_is_too_flat(const tw_kkt_matrix *matrix, double *work);

/* Sets the constraints' diagonal again, in the present scales, with `least` in place of what is positive and
 * less. Returns whether there was any such. */
bool tw_kkt_matrix_set_duals(tw_kkt_matrix *matrix, const double *dual, double least);

/* Pairs each constraint whose diagonal is below `weak` with the unknown that has its largest coefficient, in
 * the caller's units, if that is still free. All other rows of `merged` are their own partners. `work` is as
 * long as a row. */
int32_t tw_kkt_matrix_pair(const tw_kkt_matrix *matrix, double weak, int32_t *partners, double *work);

#endif
