#include "solve/compact.h"

#include "base/integers.h"
#include "linalg/vectors.h"

#include <math.h>

bool tw_compact_open(tw_compact *form, int memory, const char *kernels, tw_workspace *workspace) {
    const int width = (int)tw_round_up(memory, 8);
    double **lines = tw_take_items(workspace, 3 * memory, sizeof *lines);
    double *cells = tw_take(workspace, (3 * memory + 4) * width);
    if (workspace->failed) {
        return false;
    }
    tw_zero((3 * memory + 4) * width, cells);
    for (int k = 0; k < 3 * memory; k++) {
        lines[k] = cells + (4 + k) * width;
    }
    *form = (tw_compact){.kernels = tw_history_kernels_like(tw_kernels_find(kernels)),
                         .memory = memory,
                         .rows = lines,
                         .columns = lines + memory,
                         .zy = lines + 2 * memory,
                         .diagonal = cells,
                         .a = cells + width,
                         .b = cells + 2 * width,
                         .work = cells + 3 * width};
    return true;
}

void tw_compact_forget(tw_compact *form) {
    form->count = form->next = 0;
    form->scale = 0;
}

/* The sum of a matrix's lines, each times its weight. */
static void combine(const tw_compact *form, double *const *lines, const double *weights, double *sum) {
    form->kernels->combine(&(tw_bundle){lines, form->count, 0, tw_round_up(form->count, 8)}, weights, sum);
}

void tw_compact_add(tw_compact *form, const tw_pair_products *products) {
    const int new = form->next;
    const double scale = products[new].sy / products[new].zy;
    const bool convex = products[new].sy > 0 && scale > 0 && isfinite(scale + 1 / products[new].sy);
    const double inverse = convex ? 1 / products[new].sy : 0;
    for (int i = 0; i < form->count; i++) {
        form->work[i] = i == new ? 0 : -products[i].sy *inverse;
    }
    combine(form, form->columns, form->work, form->a);
    form->a[new] = inverse;
    form->count = tw_compact_next_count(form);
    for (int i = 0; i < form->count; i++) {
        form->columns[i][new] = form->rows[new][i] = 0;
        form->columns[new][i] = form->rows[i][new] = form->a[i];
        form->zy[new][i] = form->zy[i][new] = products[i].zy;
    }
    form->diagonal[new] = products[new].sy;
    if (convex) {
        form->scale = scale;
        form->next = new + 1 < form->memory ? new + 1 : 0;
    }
}

void tw_compact_weigh(const tw_compact *form, const tw_pair_products *products, double *weights) {
    const double scale = tw_compact_is_informed(form) ? form->scale : 1;
    for (int i = 0; i < form->count; i++) {
        form->work[i] = products[i].sg;
    }
    combine(form, form->columns, form->work, form->a);
    combine(form, form->zy, form->a, form->work);
    for (int i = 0; i < form->count; i++) {
        form->work[i] = scale * (products[i].zg - form->work[i]) - form->diagonal[i] * form->a[i];
    }
    combine(form, form->rows, form->work, form->b);
    weights[0] = -scale;
    for (int i = 0; i < form->count; i++) {
        weights[2 * i + 1] = form->b[i];
        weights[2 * i + 2] = scale * form->a[i];
    }
}
