/* A sample of a formula's rows. Every rank gets a copy of all of it, so that the thousands of passes of a
 * search send no messages. While it is in hand, its columns stand in for the table's. */
#include "base/error.h"
#include "base/memory.h"
#include "curve/passes.h"

#include <stdlib.h>

/* The formula's columns, and then the weights, which may be NULL. */
static const tw_column **column_in_hand(tw_passes *passes, int64_t k) {
    return k < passes->formula->column_count ? &passes->formula->columns[k] : &passes->weights;
}

void tw_passes_use_all(tw_passes *passes) {
    for (int64_t k = 0; passes->sample && k <= passes->formula->column_count; k++) {
        *column_in_hand(passes, k) = passes->sample[k].original;
    }
    free(passes->sample);
    passes->sample = NULL;
    passes->rows = (tw_used_rows){passes->design.rows, passes->design.picks};
    passes->in_hand = passes->design.all_rows;
    tw_passes_forget(passes);
}

tw_code tw_passes_use_sample(tw_passes *passes, const int64_t *places, int64_t count, tw_error *error) {
    const tw_design *design = &passes->design;
    const int64_t columns = passes->formula->column_count + 1;
    tw_passes_use_all(passes);
    passes->sample = tw_allocate_zeros(columns, sizeof *passes->sample + (size_t)count * sizeof(double));
    if (!passes->sample) {
        return tw_out_of_memory(error);
    }
    double *cells = (double *)(passes->sample + columns);
    for (int64_t k = 0; k < columns; k++) {
        tw_stand_in *own = &passes->sample[k];
        own->original = *column_in_hand(passes, k);
        if (!own->original) {
            continue;
        }
        for (int64_t i = 0; i < count; i++) {
            const int64_t row = tw_design_own_row(design, places ? places[i] : i);
            if (row >= 0) {
                tw_design_load(design, own->original, row, 1, &cells[k * count + i]);
            }
        }
        own->copy = (tw_column){.name = own->original->name, .cells = cells + k * count, .stride = 1};
        *column_in_hand(passes, k) = &own->copy;
    }
    passes->rows = (tw_used_rows){count, NULL};
    passes->in_hand = count;
    return tw_team_sum(design->team, cells, columns * count, error);
}
