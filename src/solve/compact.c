#include "solve/compact.h"

#include "base/integers.h"
#include "linalg/vectors.h"

#include <math.h>

bool tw_compact_open(tw_compact *form, int memory, const char *kernels, tw_workspace *workspace) {
    const int width = (int)tw_round_up(memory, 8);
    double *cells = tw_take(workspace, (3 * memory + 4) * width);
    if (workspace->failed) {
        return false;
    }
    tw_zero((3 * memory + 4) * width, cells);
    *form = (tw_compact){.kernels = tw_history_kernels_like(tw_kernels_find(kernels)),
                         .memory = memory,
                         .width = width,
                         .rows = cells + 4 * width,
                         .columns = cells + (4 + memory) * width,
                         .zy = cells + (4 + 2 * memory) * width,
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
static void combine(const tw_compact *form, const double *lines, const double *weights, double *sum) {
    form->kernels->combine(&(tw_bundle){lines, form->width, tw_round_up(form->count, 8), form->count, false},
                           weights, sum);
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
        const int across = new * form->width + i;
        const int down = i * form->width + new;
        form->columns[down] = form->rows[across] = 0;
        form->columns[across] = form->rows[down] = form->a[i];
        form->zy[across] = form->zy[down] = products[i].zy;
    }
    form->diagonal[new] = products[new].sy;
    if (convex) {
        form->scale = scale;
        form->next = new + 1 < form->memory ? new + 1 : 0;
    }
}

void tw_compact_weigh(const tw_compact *form, const tw_pair_products *products, double *weights) {
    const double scale = tw_compact_scale(form);
    for (int i = 0; i < form->count; i++) {
        form->work[i] = products[i].sg;
    }
    combine(form, form->columns, form->work, form->a);
    combine(form, form->zy, form->a, form->work);
    for (int i = 0; i < form->count; i++) {
        form->work[i] = scale * (products[i].zg - form->work[i]) - form->diagonal[i] * form->a[i];
    }
    combine(form, form->rows, form->work, form->b);
    for (int i = 0; i < form->count; i++) {
        weights[2 * i] = form->b[i];
        weights[2 * i + 1] = scale * form->a[i];
    }
}
