/* LAPACK's reduction, a panel at a time, so that it can be stopped and threads can share Q. */
#include "base/error.h"
#include "base/integers.h"
#include "base/threads.h"
#include "linalg/tridiagonal.h"

#include <cblas.h>
#include <lapacke.h>

enum {
    PANEL = 16, /* reflections */
    BAND = 104  /* rows of X in a task */
};

/* LAPACKE has no wrapper for it. The last argument is the length of the first, as Fortran passes it. */
void LAPACK_GLOBAL(dlatrd, DLATRD)(const char *triangle, const int *size, const int *count, double *a,
                                   const int *a_stride, double *beside, double *factors, double *w,
                                   const int *w_stride, size_t length);

static int panel_width(int64_t size, int64_t first) {
    return (int)tw_min(PANEL, size - 1 - first);
}

static void reduce_panel(const tw_reflections *q, int64_t first) {
    const tw_matrix a = q->a;
    const int rest = (int)(a.rows - first), width = panel_width(a.rows, first), stride = (int)a.stride;
    double *corner = tw_cell(a, first, first), factors[PANEL];
    LAPACK_GLOBAL(dlatrd, DLATRD)
    ("L", &rest, &width, corner, &stride, q->t.beside + first, factors, q->work, &rest, 1);
    cblas_dsyr2k(CblasColMajor, CblasLower, CblasNoTrans, rest - width, width, -1, corner + width, stride,
                 q->work + width, rest, 1, tw_cell(a, first + width, first + width), stride);
    LAPACKE_dlarft_work(LAPACK_COL_MAJOR, 'F', 'C', rest - 1, width, corner + 1, stride, factors,
                        q->triangles + first * PANEL, PANEL);
}

static void reduce(void *context, int64_t task, int thread) {
    (void)task;
    const tw_reflections *q = context;
    const tw_matrix a = q->a;
    for (int64_t j = 0; j < a.rows; j++) {
        for (int64_t i = 0; i < j; i++) {
            *tw_cell(a, j, i) = *tw_cell(a, i, j);
        }
    }
    for (int64_t first = 0;
         first < a.rows - 1 && !tw_watch_poll(q->watch, thread, (double)first / (double)a.rows);
         first += PANEL) {
        reduce_panel(q, first);
    }
    for (int64_t k = 0; k < a.rows; k++) {
        q->t.diagonal[k] = *tw_cell(a, k, k);
    }
    q->t.beside[a.rows - 1] = 0;
}

tw_code tw_tridiagonalise(tw_reflections *q, tw_workspace *workspace, tw_error *error) {
    const int64_t size = q->a.rows;
    q->t = (tw_tridiagonal){size, tw_take(workspace, size), tw_take(workspace, size)};
    q->triangles = tw_take(workspace, tw_round_up(size, PANEL) * PANEL);
    q->work = tw_take(workspace, tw_max(size, (int64_t)q->threads * BAND) * PANEL);
    if (workspace->failed) {
        return tw_out_of_memory(error);
    }
    tw_parallel(1, 1, reduce, q);
    return q->watch->stopped ? TW_STOPPED : TW_OK;
}

typedef struct reflecting {
    const tw_reflections *q;
    tw_matrix x;
    bool back;
} reflecting;

static void reflect_band(void *context, int64_t band, int thread) {
    const reflecting *job = context;
    const tw_matrix a = job->q->a, x = job->x;
    const int height = (int)tw_min(BAND, x.rows - band * BAND);
    const int64_t panels = tw_divide_up(a.rows - 1, PANEL);
    for (int64_t k = 0; k < panels && !tw_watch_says_stop(job->q->watch); k++) {
        const int64_t first = (job->back ? panels - 1 - k : k) * PANEL;
        LAPACKE_dlarfb_work(LAPACK_COL_MAJOR, 'R', job->back ? 'T' : 'N', 'F', 'C', height,
                            (int)(a.rows - first - 1), panel_width(a.rows, first),
                            tw_cell(a, first + 1, first), (int)a.stride, job->q->triangles + first * PANEL,
                            PANEL, tw_cell(x, band * BAND, first + 1), (int)x.stride,
                            job->q->work + (int64_t)thread * BAND * PANEL, BAND);
    }
}

tw_code tw_reflect(const tw_reflections *q, tw_matrix x, bool back) {
    tw_parallel(q->threads, tw_divide_up(x.rows, BAND), reflect_band, &(reflecting){q, x, back});
    return q->watch->stopped ? TW_STOPPED : TW_OK;
}
