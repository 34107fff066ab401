/* Substitution through the fronts. A branch adds to rows of the trunk in sums of its own, which are then
 * added in order, so that the bits do not depend on which thread had it. */
#include "base/threads.h"
#include "linalg/ldl.h"

typedef struct sweep {
    const tw_ldl *ldl;
    double *x;
} sweep;

/* Runs a kernel on the front's first `count` cells of x, followed by zeros, and puts its pivots' cells back.
 * Returns all the cells. */
static inline const double *substitute(const sweep *on, const tw_ldl_front *front, int64_t count,
                                       void (*kernel)(tw_trapezoid, double *)) {
    const tw_ldl_part *part = &on->ldl->parts[front->part];
    const int32_t *rows = tw_ldl_rows(on->ldl, front);
    const tw_trapezoid lower = {(double *)part->lower.items + front->lower, front->pivots,
                                tw_front_stride(front->size)};
    double *local = part->work.items;
    for (int64_t i = 0; i < lower.stride; i++) {
        local[i] = i < count ? on->x[rows[i]] : 0;
    }
    kernel(lower, local);
    for (int32_t i = 0; i < front->pivots; i++) {
        on->x[rows[i]] = local[i];
    }
    return local;
}

static void forward_part(void *context, int64_t index, int thread) {
    (void)thread;
    const sweep *on = context;
    const tw_ldl *ldl = on->ldl;
    const int32_t end = tw_ldl_first_row(ldl, index + 1);
    const int32_t trunk = tw_ldl_first_row(ldl, ldl->tree.branch_count);
    for (int32_t k = ldl->tree.part_starts[index]; k < ldl->tree.part_starts[index + 1]; k++) {
        const tw_ldl_front *front = &ldl->fronts[k];
        const int32_t *rows = tw_ldl_rows(ldl, front);
        const double *local = substitute(on, front, front->pivots, ldl->kernels->substitute_forward);
        for (int32_t i = front->pivots; i < front->size; i++) {
            *(rows[i] < end ? &on->x[rows[i]] : &ldl->parts[index].trunk_sums[rows[i] - trunk]) += local[i];
        }
    }
}

static void backward_part(void *context, int64_t index, int thread) {
    (void)thread;
    const sweep *on = context;
    const tw_ldl *ldl = on->ldl;
    for (int32_t k = ldl->tree.part_starts[index + 1] - 1; k >= ldl->tree.part_starts[index]; k--) {
        substitute(on, &ldl->fronts[k], ldl->fronts[k].size, ldl->kernels->substitute_backward);
    }
}

/* Clears the branches' sums, after adding them to b if there is one. They lie on the border of each root. */
static void move_trunk_sums(const tw_ldl *ldl, double *b) {
    const int32_t trunk = tw_ldl_first_row(ldl, ldl->tree.branch_count);
    for (int32_t k = 0; k < ldl->tree.branch_count; k++) {
        const tw_ldl_front *root = &ldl->fronts[ldl->tree.part_starts[k + 1] - 1];
        for (int32_t i = root->candidates; i < root->size; i++) {
            const int32_t row = tw_ldl_rows(ldl, root)[i];
            double *sum = &ldl->parts[k].trunk_sums[row - trunk];
            if (b) {
                b[row] += *sum;
            }
            *sum = 0;
        }
    }
}

void tw_ldl_forward(const tw_ldl *ldl, double *b, double *x) {
    const int32_t branches = ldl->tree.branch_count, size = tw_ldl_first_row(ldl, branches + 1);
    sweep on_b = {ldl, b};
    if (branches > 0) {
        move_trunk_sums(ldl, NULL);
        tw_parallel(ldl->threads, branches, forward_part, &on_b);
        move_trunk_sums(ldl, b);
    }
    forward_part(&on_b, branches, 0);
    for (int32_t i = 0; i < size; i++) {
        x[i] = ldl->pivots[i].inverse * b[i] + ldl->pivots[i].coupling * b[ldl->pivots[i].partner];
    }
}

void tw_ldl_backward(const tw_ldl *ldl, double *x) {
    sweep on_x = {ldl, x};
    backward_part(&on_x, ldl->tree.branch_count, 0);
    if (ldl->tree.branch_count > 0) {
        tw_parallel(ldl->threads, ldl->tree.branch_count, backward_part, &on_x);
    }
}
