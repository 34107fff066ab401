#include "model/ranks.h"

#include "base/error.h"
#include "base/hash.h"
#include "kernels/kernels.h"
#include "linalg/blas.h"
#include "table/ranks.h"

#include <stdio.h>

/* The best that every processor runs. */
static tw_code agree_on_kernels(tw_team *team, const char **kernels, tw_error *error) {
    bool lacking[] = {!tw_kernels_find("avx512"), !tw_kernels_find("avx2")};
    TW_TRY(tw_team_any(team, lacking, sizeof lacking / sizeof *lacking, error));
    if (!*kernels) {
        const char *narrower = lacking[1] ? "baseline" : "avx2";
        *kernels = lacking[0] ? narrower : "avx512";
    }
    return TW_OK;
}

/* OpenBLAS chooses its code as it is loaded, so that can only be checked. */
static tw_code compare_blas(tw_team *team, tw_error *error) {
    char theirs[32] = "";
    snprintf(theirs, sizeof theirs, "%s", tw_blas_processor());
    TW_TRY(tw_team_broadcast(team, theirs, sizeof theirs, 0, error));
    if (strcmp(theirs, tw_blas_processor()) == 0) {
        return TW_OK;
    }
    return TW_FAIL(error, TW_ERROR_INPUT,
                   "OpenBLAS runs its code for %s on rank 0 and for %s on rank %d, which round differently; "
                   "name one that all the processors run, as in mpirun -x OPENBLAS_CORETYPE=Haswell",
                   theirs, tw_blas_processor(), tw_team_rank(team));
}

tw_code tw_ranks_begin(tw_team *team, tw_table *table, tw_fit_options *options, tw_error *error) {
    if (!team) {
        return tw_table_all_rows(table) == table->rows
                   ? TW_OK
                   : TW_FAIL(error, TW_ERROR_INPUT,
                             "the table has only one rank's rows; fit it with the communicator that read it");
    }
    options->threads = tw_team_threads(team, options->threads);
    options->cancel = &team->stop;
    options->max_seconds = options->max_seconds > 0 ? 0 : options->max_seconds;
    TW_TRY(agree_on_kernels(team, &options->kernels, error));
    TW_TRY(compare_blas(team, error));
    return tw_table_join(table, team, error);
}

tw_code tw_ranks_compare(tw_team *team, const tw_fit_result *result, tw_error *error) {
    uint64_t hash = result->status;
    for (int64_t j = 0; team && j < result->term_count; j++) {
        hash = tw_hash_numbers(hash, &result->terms[j].estimate, 1);
    }
    return tw_team_compare(team, hash, error);
}
