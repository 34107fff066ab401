#include "prior/paraboloid.h"

#include "linalg/vectors.h"

tw_paraboloid tw_paraboloid_take(tw_workspace *workspace, tw_matrix hessian) {
    double *x = tw_take(workspace, hessian.rows);
    return (tw_paraboloid){hessian, x, tw_take(workspace, hessian.rows), 0};
}

/* One coordinate at a time, so that those which stay cost nothing. */
void tw_paraboloid_move(tw_paraboloid *function, const double *to) {
    const tw_matrix hessian = function->hessian;
    double change = 0;
    for (int64_t j = 0; j < hessian.rows; j++) {
        const double step = to[j] - function->x[j];
        if (step != 0) {
            change += step * (function->gradient[j] + step * *tw_cell(hessian, j, j) / 2);
            tw_add_multiple(hessian.rows, step, tw_cell(hessian, 0, j), function->gradient);
            function->x[j] = to[j];
        }
    }
    function->value += change;
}
