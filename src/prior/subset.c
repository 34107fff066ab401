#include "prior/subset.h"

#include "base/error.h"
#include "base/hash.h"

tw_code tw_subset_open(const tw_rows *like, tw_subset *subset) {
    subset->rows = (tw_rows){.design = &subset->design,
                             .kernels = like->kernels,
                             .loss = like->loss,
                             .threads = like->threads,
                             .watch = like->watch,
                             .error = like->error,
                             .frame.largest_scale = like->frame.largest_scale};
    return tw_rows_open(&subset->rows);
}

/* `terms` is NULL for all of them. */
static tw_code open_in_same_frame(const tw_rows *whole, const int64_t *terms, tw_subset *subset) {
    TW_TRY(tw_subset_open(whole, subset));
    tw_frame *frame = &subset->rows.frame;
    frame->far_from_zero = whole->frame.far_from_zero;
    frame->centres_entries = whole->frame.centres_entries;
    for (int64_t k = 1; k < subset->design.size; k++) {
        const int64_t j = terms ? terms[k] : k;
        frame->centre[k] = whole->frame.centre[j];
        frame->scale[k] = whole->frame.scale[j];
        frame->centre32[k] = whole->frame.centre32[j];
        frame->scale32[k] = whole->frame.scale32[j];
    }
    return TW_OK;
}

static double units_on_side(const tw_design *all, tw_fold_side side, int64_t row) {
    if (!side.splits_rows) {
        return (side.folds->of_row[row] == side.fold) == side.inside;
    }
    double count = 0;
    tw_design_load(all, all->selection.weights, row, 1, &count);
    const double held = tw_fold_share(side.folds, row, side.fold, count);
    return side.inside ? held : count - held;
}

tw_code tw_subset_of_rows(const tw_rows *whole, tw_fold_side side, tw_workspace *workspace, tw_subset *subset,
                          double *units) {
    const tw_design *all = whole->design;
    tw_design *design = &subset->design;
    *design = *all;
    design->key = tw_hash(all->key, (int32_t[]){side.fold, side.inside}, 2 * sizeof(int32_t));
    design->rows = 0;
    design->picks = tw_take_items(workspace, all->rows, sizeof *design->picks);
    double *shares = side.splits_rows ? tw_take(workspace, tw_design_table_extent(all)) : NULL;
    if (workspace->failed) {
        return tw_out_of_memory(whole->error);
    }
    if (shares) {
        subset->shares = (tw_column){.cells = shares, .type = TW_FLOAT64, .stride = 1};
        design->selection.weights = &subset->shares;
    }
    *units = 0;
    for (int64_t row = 0; row < all->rows; row++) {
        const double share = units_on_side(all, side, row);
        design->picks[design->rows] = tw_design_table_row(all, row);
        design->rows += share > 0; /* nothing could predict a branch */
        if (shares) {
            shares[tw_design_table_row(all, row)] = share;
        }
        *units += share;
    }
    TW_TRY(tw_team_sum(design->team, units, 1, whole->error));
    TW_TRY(tw_design_place_rows(design, whole->error));
    return open_in_same_frame(whole, NULL, subset);
}

/* Gives each level the place of its term among those kept, or else the place past the last. Levels and terms
 * both rise, so one walk does it. */
static bool renumber_levels(tw_part *part, const int64_t *terms, int64_t count, tw_workspace *workspace) {
    const int64_t *before = part->level_terms;
    part->level_terms = tw_take_items(workspace, part->column->level_count, sizeof *before);
    if (!part->level_terms) {
        return false;
    }
    for (int64_t level = 0, k = part->first_term; level < part->column->level_count; level++) {
        part->level_terms[level] = k < count && terms[k] == before[level] ? k++ : count;
    }
    return true;
}

static bool place_entries(const tw_design *design, tw_workspace *workspace) {
    for (tw_part *part = design->parts; part < design->parts + design->part_count; part++) {
        if (part->layout == TW_BY_ENTRIES) {
            int32_t *places = tw_take_items(workspace, part->column->matrix->columns, sizeof *places);
            if (!places) {
                return false;
            }
            tw_design_place_entries(design, part, places);
        }
    }
    return true;
}

tw_code tw_subset_of_terms(const tw_rows *whole, const int64_t *terms, int64_t count, tw_workspace *workspace,
                           tw_subset *subset) {
    tw_design *design = &subset->design;
    *design = *whole->design;
    design->key = tw_hash(design->key, terms, count * (int64_t)sizeof *terms);
    design->size = count;
    design->terms = tw_take_items(workspace, count, sizeof *design->terms);
    design->parts = tw_take_items(workspace, count, sizeof *design->parts);
    design->part_count = 0;
    if (!design->terms || !design->parts) {
        return tw_out_of_memory(whole->error);
    }
    design->terms[0] = whole->design->terms[0];
    const tw_part *source = whole->design->parts;
    for (int64_t k = 1; k < count; k++) {
        while (terms[k] >= source->first_term + source->terms) {
            source++;
        }
        design->terms[k] = whole->design->terms[terms[k]];
        const bool levels = source->layout == TW_BY_LEVELS;
        if (terms[k - 1] < source->first_term || (tw_part_is_dense(source) && terms[k - 1] + 1 < terms[k])) {
            tw_part *part = &design->parts[design->part_count++];
            *part = *source;
            part->first_term = k;
            part->terms = 0;
            part->column = design->terms[k].column;
            if (levels && !renumber_levels(part, terms, count, workspace)) {
                return tw_out_of_memory(whole->error);
            }
        }
        design->parts[design->part_count - 1].terms++;
    }
    return place_entries(design, workspace) ? open_in_same_frame(whole, terms, subset)
                                            : tw_out_of_memory(whole->error);
}
