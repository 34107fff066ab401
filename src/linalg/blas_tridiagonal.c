/* LAPACK's reduction, a panel at a time, so that it can be stopped and threads can share Q. */
#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/threads.h"
#include "linalg/tridiagonal.h"

#include <cblas.h>
#include <lapacke.h>
#include <stdlib.h>

enum {
    PANEL = 16, /* reflections */
    BAND = 104  /* rows of X in a task */
};

/* LAPACKE has no wrapper for it. The last argument is the length of the first, as Fortran passes it. */
void LAPACK_GLOBAL(dlatrd, DLATRD)(const char *triangle, const int *size, const int *count, double *a,
                                   const int *a_stride, double *beside, double *factors, double *w,
                                   const int *w_stride, size_t length);

typedef struct reduction {
    tw_tridiagonalisation job;
    double *triangles; /* for each panel, PANEL columns of the S that makes its reflections I - V S V' */
    double *work;      /* PANEL columns as long as A's, or for each thread as a band's */
} reduction;

static int panel_width(int64_t size, int64_t first) {
    return (int)tw_min(PANEL, size - 1 - first);
}

static void reduce_panel(const reduction *self, int64_t first) {
    const tw_matrix a = self->job.a;
    const int rest = (int)(a.rows - first), width = panel_width(a.rows, first), stride = (int)a.stride;
    double *corner = tw_cell(a, first, first), factors[PANEL];
    LAPACK_GLOBAL(dlatrd, DLATRD)
    ("L", &rest, &width, corner, &stride, self->job.t.beside + first, factors, self->work, &rest, 1);
    cblas_dsyr2k(CblasColMajor, CblasLower, CblasNoTrans, rest - width, width, -1, corner + width, stride,
                 self->work + width, rest, 1, tw_cell(a, first + width, first + width), stride);
    LAPACKE_dlarft_work(LAPACK_COL_MAJOR, 'F', 'C', rest - 1, width, corner + 1, stride, factors,
                        self->triangles + first * PANEL, PANEL);
}

static void reduce(void *context, int64_t task, int thread) {
    (void)task;
    const reduction *self = context;
    const tw_matrix a = self->job.a;
    for (int64_t j = 0; j < a.rows; j++) {
        for (int64_t i = 0; i < j; i++) {
            *tw_cell(a, j, i) = *tw_cell(a, i, j);
        }
    }
    for (int64_t first = 0;
         first < a.rows - 1 && !tw_watch_poll(self->job.watch, thread, (double)first / (double)a.rows);
         first += PANEL) {
        reduce_panel(self, first);
    }
    for (int64_t k = 0; k < a.rows; k++) {
        self->job.t.diagonal[k] = *tw_cell(a, k, k);
    }
    self->job.t.beside[a.rows - 1] = 0;
}

static void reflect_band(void *context, int64_t band, int thread) {
    const reduction *self = context;
    const tw_matrix a = self->job.a, x = self->job.x;
    const int height = (int)tw_min(BAND, x.rows - band * BAND);
    for (int64_t first = 0; first < a.rows - 1 && !tw_watch_says_stop(self->job.watch); first += PANEL) {
        LAPACKE_dlarfb_work(LAPACK_COL_MAJOR, 'R', 'N', 'F', 'C', height, (int)(a.rows - first - 1),
                            panel_width(a.rows, first), tw_cell(a, first + 1, first), (int)a.stride,
                            self->triangles + first * PANEL, PANEL, tw_cell(x, band * BAND, first + 1),
                            (int)x.stride, self->work + (int64_t)thread * BAND * PANEL, BAND);
    }
}

tw_code tw_tridiagonalise(const tw_tridiagonalisation *job, tw_error *error) {
    const int64_t size = tw_round_up(job->a.rows, PANEL);
    double *storage =
        tw_allocate((size + tw_max(size, (int64_t)job->threads * BAND)) * PANEL, sizeof *storage);
    if (!storage) {
        return tw_out_of_memory(error);
    }
    reduction self = {*job, storage, storage + size * PANEL};
    tw_parallel(1, 1, reduce, &self);
    tw_parallel(job->threads, tw_divide_up(job->x.rows, BAND), reflect_band, &self);
    free(storage);
    return job->watch->stopped ? TW_STOPPED : TW_OK;
}
