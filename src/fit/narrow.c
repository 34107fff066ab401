/* Naming as few separating terms as a few more fits can find: the two largest, then three, and so on. */
#include "base/error.h"
#include "base/memory.h"
#include "fit/fitter.h"
#include "linalg/vectors.h"

#include <stdlib.h>

enum {
    MOST_TERMS = 8 /* a longer list helps nobody */
};

static void admit(const tw_fitter *trial, int64_t term) {
    for (int64_t j = term; j < trial->objective.size; j += trial->design.size) {
        trial->collinear[j] = false;
    }
}

/* `trial` shares the fit's rows and workspaces. It has its own point, and leaves out terms of its own. */
static tw_code try_largest_terms(tw_fitter *fit, tw_fitter *trial) {
    const int64_t size = fit->design.size;
    for (int64_t j = 0; j < fit->objective.size; j++) {
        trial->collinear[j] = j % size > 0 || fit->collinear[j];
    }
    int64_t term = tw_separation_next_term(&fit->separation, size, 0);
    admit(trial, term);
    for (int count = 2; count <= MOST_TERMS && (term = tw_separation_next_term(&fit->separation, size, term));
         count++) {
        admit(trial, term);
        trial->separation.kind = TW_NOT_SEEN;
        trial->iterations = 0;
        trial->most_iterations = 100;
        tw_objective_null_point(&trial->objective, &trial->point);
        TW_TRY(tw_fit_search(trial, false));
        if (trial->separation.kind == TW_COMPLETELY) {
            tw_copy(size, trial->separation.shares, fit->separation.shares);
            break;
        }
    }
    return TW_OK;
}

tw_code tw_fit_narrow_separation(tw_fitter *fit) {
    const int64_t size = fit->objective.size;
    double *vectors = tw_allocate_zeros(3 * size, sizeof *vectors);
    tw_fitter trial = *fit;
    trial.collinear = tw_allocate(size, sizeof *trial.collinear);
    trial.metric = (tw_metric){.objective = &trial.objective,
                               .method = fit->metric.method,
                               .seed = fit->metric.seed,
                               .collinear = trial.collinear};
    trial.guide = (tw_metric){0};
    trial.plan.polish = trial.plan.shared = trial.plan.std_errors = trial.objective.precise = false;
    tw_code code = vectors && trial.collinear ? TW_OK : tw_out_of_memory(fit->rows.error);
    if (code == TW_OK) {
        trial.point = (tw_point){.x = vectors, .gradient = vectors + size};
        trial.separation.shares = vectors + 2 * size;
        code = try_largest_terms(fit, &trial);
    }
    tw_metric_free(&trial.metric);
    tw_metric_free(&trial.guide);
    free(vectors);
    free(trial.collinear);
    return code == TW_STOPPED ? TW_OK : code; /* the separation is proven already */
}
