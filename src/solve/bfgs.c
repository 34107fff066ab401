#include "solve/bfgs.h"

#include "linalg/vectors.h"

#include <math.h>

typedef struct bfgs {
    int64_t size;
    double *inverse; /* H, row by row */
    bool informed;   /* H has been updated */
    double *s, *y, *hy;
} bfgs;

static void reset(bfgs *model, double scale) {
    tw_zero(model->size * model->size, model->inverse);
    for (int64_t i = 0; i < model->size; i++) {
        model->inverse[i * model->size + i] = scale;
    }
    model->informed = false;
}

static void multiply(const bfgs *model, double factor, const double *vector, double *product) {
    for (int64_t i = 0; i < model->size; i++) {
        product[i] = factor * tw_dot(model->size, model->inverse + i * model->size, vector);
    }
}

/* H becomes (I - s y' / s.y) H (I - y s' / s.y) + s s' / s.y. With `rescale`, the first step also sets the
 * size of the identity that it updates. */
static void update(bfgs *model, const tw_run *run, bool rescale) {
    const int64_t size = model->size;
    tw_subtract(size, run->point.x, run->spare.x, model->s);
    tw_subtract(size, run->point.gradient, run->spare.gradient, model->y);
    const double sy = tw_dot(size, model->s, model->y);
    if (!(sy > 0 && isnormal(sy))) {
        return;
    }
    if (rescale && !model->informed) {
        reset(model, sy / tw_dot(size, model->y, model->y));
    }
    multiply(model, 1 / sy, model->y, model->hy);
    const double share = (1 + tw_dot(size, model->y, model->hy)) / sy;
    for (int64_t i = 0; i < size; i++) {
        double *row = model->inverse + i * size;
        tw_add_multiple(size, share * model->s[i] - model->hy[i], model->s, row);
        tw_add_multiple(size, -model->s[i], model->hy, row);
    }
    model->informed = true;
}

tw_proposal tw_bfgs_run(tw_run *run) {
    tw_workspace *workspace = run->gate->workspace;
    const int64_t size = run->gate->size;
    bfgs model = {.size = size, .inverse = tw_take(workspace, size * size)};
    model.s = tw_take(workspace, size);
    model.y = tw_take(workspace, size);
    model.hy = tw_take(workspace, size);
    double *direction = tw_take(workspace, size);
    if (workspace->failed) {
        return TW_PROPOSAL_STOPPED;
    }
    tw_line line = {.kind = tw_run_line_search(run, TW_LINE_SEARCH_WOLFE), .direction = direction};
    reset(&model, 1);
    for (;;) {
        multiply(&model, -1, run->point.gradient, direction);
        line.slope = tw_dot(size, run->point.gradient, direction);
        line.step = tw_run_newton_step(run, &line, model.informed);
        if (tw_run_search(run, &line)) {
            update(&model, run, line.kind != TW_LINE_SEARCH_NONE);
            if (!tw_run_goes_on(run, tw_run_measure(run, line.step))) {
                return run->proposal;
            }
        } else if (model.informed && run->proposal == TW_PROPOSAL_STUCK) {
            reset(&model, 1);
        } else {
            return run->proposal;
        }
    }
}
