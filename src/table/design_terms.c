/* From columns to terms, and to the parts in which passes read them. */
#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/text.h"
#include "table/design.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    NO_TERM = -1,
    SAMPLED_ROWS = 128
};

/* Sets level_terms to 1 for the levels that occur in the used rows, and counts them. */
static tw_code find_levels(const tw_design *design, const tw_part *part, int64_t *count, tw_error *error) {
    const int32_t *codes = part->column->cells;
    bool *occurs = tw_allocate_zeros(part->column->level_count, sizeof *occurs);
    if (!occurs) {
        return tw_out_of_memory(error);
    }
    for (int64_t row = 0; row < design->rows; row++) {
        occurs[codes[tw_design_table_row(design, row)]] = true;
    }
    const tw_code code = tw_team_any(design->team, occurs, part->column->level_count, error);
    for (int64_t level = 0; level < part->column->level_count; level++) {
        part->level_terms[level] = occurs[level];
        *count += occurs[level];
    }
    free(occurs);
    return code;
}

static tw_code add_levels(tw_design *design, const tw_column *column, bool needs_baseline, tw_error *error) {
    tw_part *part = &design->parts[design->part_count++];
    *part = (tw_part){.layout = TW_BY_LEVELS, .first_term = design->size, .column = column};
    part->level_terms = tw_allocate_zeros(column->level_count, sizeof *part->level_terms);
    if (!part->level_terms) {
        return tw_out_of_memory(error);
    }
    int64_t levels = 0;
    TW_TRY(find_levels(design, part, &levels, error));
    if (tw_is_identifier(levels, design->all_rows)) {
        return TW_FAIL(error, TW_ERROR_INPUT,
                       "column '%s' has %" PRId64 " different values in %" PRId64
                       " rows, so it is an ID and not a category; leave it out with --exclude",
                       tw_excerpt_of_name(column->name).text, levels, design->all_rows);
    }
    needs_baseline &= levels > 1; /* a lone level stays, to be reported as collinear */
    for (int64_t level = 0; level < column->level_count; level++) {
        const bool occurs = part->level_terms[level] != 0;
        part->level_terms[level] = NO_TERM;
        if (occurs && !needs_baseline) {
            part->level_terms[level] = design->size;
            design->terms[design->size++] = (tw_design_term){column, column->levels[level]};
            part->terms++;
        }
        needs_baseline &= !occurs;
    }
    return TW_OK;
}

/* Adds the column to the part if it lies where the part's next column would. */
static bool extend(tw_part *part, const tw_column *column) {
    const tw_column *first = part->column;
    if (column->matrix || first->matrix) {
        part->terms += column->matrix == first->matrix;
        return column->matrix == first->matrix;
    }
    if (part->layout == TW_BY_LEVELS || column->type != first->type || column->stride != first->stride) {
        return false;
    }
    const int64_t size = (int64_t)tw_type_size(column->type);
    const int64_t bytes = (int64_t)((uintptr_t)column->cells - (uintptr_t)first->cells);
    if (part->layout == TW_BY_COLUMNS && part->terms == 1 && bytes > 0) {
        part->stride = bytes / size;
    }
    if (bytes != part->terms * (part->layout == TW_BY_COLUMNS ? part->stride : 1) * size) {
        return false;
    }
    part->terms++;
    return true;
}

static void add_numbers(tw_design *design, const tw_column *column) {
    if (design->part_count == 0 || !extend(&design->parts[design->part_count - 1], column)) {
        const tw_layout dense = column->stride == 1 ? TW_BY_COLUMNS : TW_BY_ROWS;
        design->parts[design->part_count++] = (tw_part){.layout = column->matrix ? TW_BY_ENTRIES : dense,
                                                        .first_term = design->size,
                                                        .terms = 1,
                                                        .column = column,
                                                        .stride = column->stride};
    }
    design->terms[design->size++] = (tw_design_term){column, NULL};
}

void tw_design_place_entries(const tw_design *design, tw_part *part, int32_t *places) {
    part->places = places;
    for (int64_t j = 0; places && j < part->column->matrix->columns; j++) {
        places[j] = TW_NO_PLACE;
    }
    for (int32_t k = 0; places && k < part->terms; k++) {
        places[design->terms[part->first_term + k].column->index] = k;
    }
    const int64_t *starts = tw_column_starts(part->column);
    const int64_t count = tw_min(SAMPLED_ROWS, design->all_rows);
    double squares = 0;
    for (int64_t i = 0; i < count; i++) {
        const int64_t own = tw_design_own_row(design, design->all_rows * i / count);
        if (own < 0) {
            continue;
        }
        const int64_t row = tw_design_table_row(design, own);
        double length = 0;
        for (int64_t k = starts[row]; k < starts[row + 1]; k++) {
            length += tw_part_place(part, k) != TW_NO_PLACE;
        }
        squares += length * length;
    }
    tw_team_sum(design->team, &squares, 1, NULL); /* a broken team is found at the next meeting */
    part->row_length = sqrt(squares / (double)count);
}

static tw_code finish_sparse_part(const tw_design *design, tw_part *part, tw_error *error) {
    const int64_t columns = part->column->matrix->columns;
    bool whole = part->terms == columns;
    for (int64_t k = 0; whole && k < columns; k++) {
        whole = design->terms[part->first_term + k].column->index == k;
    }
    int32_t *places = whole ? NULL : tw_allocate(columns, sizeof *places);
    if (!whole && !places) {
        return tw_out_of_memory(error);
    }
    tw_design_place_entries(design, part, places);
    return TW_OK;
}

/* A level without a term points past the last, where passes keep a zero, so that they need no branch. */
static void point_baselines_past_the_end(const tw_design *design) {
    for (const tw_part *part = design->parts; part < design->parts + design->part_count; part++) {
        for (int64_t level = 0; part->level_terms && level < part->column->level_count; level++) {
            if (part->level_terms[level] == NO_TERM) {
                part->level_terms[level] = design->size;
            }
        }
    }
}

tw_code tw_design_lay_out(tw_design *design, tw_error *error) {
    const tw_selection *selection = &design->selection;
    if (selection->feature_count == 0 && !design->intercept) {
        return TW_FAIL(error, TW_ERROR_INPUT, "the model has no terms; give it a feature or an intercept");
    }
    int64_t most_terms = 1;
    for (int64_t j = 0; j < selection->feature_count; j++) {
        most_terms += selection->features[j]->levels ? selection->features[j]->level_count : 1;
    }
    design->terms = tw_allocate(most_terms, sizeof *design->terms);
    design->parts = tw_allocate(selection->feature_count, sizeof *design->parts);
    if (!design->terms || !design->parts) {
        return tw_out_of_memory(error);
    }
    design->terms[design->size++] = (tw_design_term){NULL, NULL};
    bool spans_constant = design->intercept; /* without an intercept, the first category keeps every level */
    for (int64_t j = 0; j < selection->feature_count; j++) {
        if (selection->features[j]->levels) {
            TW_TRY(add_levels(design, selection->features[j], spans_constant, error));
            spans_constant = true;
        } else {
            add_numbers(design, selection->features[j]);
        }
    }
    point_baselines_past_the_end(design);
    for (tw_part *part = design->parts; part < design->parts + design->part_count; part++) {
        TW_TRY(part->layout == TW_BY_ENTRIES ? finish_sparse_part(design, part, error) : TW_OK);
    }
    return TW_OK;
}
