/* The design of a model: which rows and columns of a table it uses, and the terms that they become.
 * Nothing is copied or expanded. Term 0 is the intercept's place, even in a model without one. */
#ifndef TW_TABLE_DESIGN_H
#define TW_TABLE_DESIGN_H

#include "table/sparse.h"

#include <thalweg/fit.h>

typedef enum tw_layout {
    TW_BY_ROWS,    /* numbers, with a row's cells together */
    TW_BY_COLUMNS, /* numbers, with a column's cells together */
    TW_BY_LEVELS,  /* one categorical column */
    TW_BY_ENTRIES, /* columns of one sparse matrix, in any order */
} tw_layout;

/* Consecutive terms whose cells lie in memory in a regular way. */
typedef struct tw_part {
    tw_layout layout;
    int64_t first_term, terms;
    const tw_column *column; /* the first */
    int64_t stride;          /* cells from one row to the next, or from one column to the next */
    int64_t *level_terms;    /* each level's term; the design's size for a level that has none */

    /* For each column of a sparse matrix, its term less `first_term`, or TW_NO_PLACE. NULL if the part is the
     * whole matrix, in order. */
    int32_t *places;
    double row_length; /* the part's entries in a row, as a root mean square over a few rows */
} tw_part;

static inline bool tw_part_is_dense(const tw_part *part) {
    return part->layout == TW_BY_ROWS || part->layout == TW_BY_COLUMNS;
}

/* The term, less `first_term`, of entry k of a sparse part's matrix; or TW_NO_PLACE. */
static inline int64_t tw_part_place(const tw_part *part, int64_t k) {
    const int64_t index = tw_entry_index(part->column->matrix->entries, k);
    return part->places ? part->places[index] : index;
}

typedef struct tw_design_term {
    const tw_column *column; /* NULL for the intercept */
    const char *level;       /* NULL for a number */
} tw_design_term;

/* Whether the term is a level or a sparse column, whose zeros no pass visits. */
static inline bool tw_term_is_scattered(const tw_design_term *term) {
    return term->level || (term->column && term->column->matrix);
}

/* The columns that the options name. */
typedef struct tw_selection {
    const tw_column *target, *weights, *trials, *offset, *cluster;
    bool target_is_categorical; /* the options say so, though it may be numbers */
    const tw_column **features;
    int64_t feature_count;
} tw_selection;

/* The distribution of the target, and what passes see of it. */
typedef enum tw_family {
    TW_GAUSSIAN,    /* (y - offset - centre) * scale */
    TW_BERNOULLI,   /* 0 or 1 */
    TW_BINOMIAL,    /* the share of successes; the weight is multiplied by the trials */
    TW_COUNTS,      /* Poisson's, as they are */
    TW_MULTINOMIAL, /* the class's number, from 0 */
} tw_family;

/* The target, the weights and the offsets. Passes see weight * weight_scale. The scales are powers of two.
 * Sums are in the passes' units. */
typedef struct tw_response {
    tw_family family;
    bool fractional;                     /* counts need not be whole */
    int64_t classes;                     /* 0 for a target of numbers */
    double positive;                     /* of two classes, the stored value that counts as 1 */
    double *class_values, *class_shares; /* of more: as stored, rising; and the null model's chances */
    double least_offset, greatest_offset;
    double saturated; /* the negative log-likelihood of counts if each has itself as its mean */
    double centre, scale, weight_scale;
    double total_weight;
    double mean, other_share;  /* weighted; the share of class 0 is kept apart because 1 - mean can round */
    double sum_of_squares;     /* about the mean if there is an intercept, else about zero */
    double sum_of_log_weights; /* of the weights as given */
} tw_response;

typedef struct tw_design {
    tw_pager *pager; /* the table's, for arrays that grow with the rows */
    bool on_disk;    /* a pass waits for the disk */
    tw_journal *journal;
    uint64_t key; /* among the designs of the run; a copy that is changed needs its own */
    tw_selection selection;
    int64_t rows;   /* on this rank, which may have none */
    int64_t *picks; /* the table's row for each row that is used; NULL if all are */
    tw_team *team;
    int64_t first_row, all_rows; /* the used rows of the earlier ranks, and of all. Choices go by the last */
    int64_t first_table_row;     /* likewise */
    bool intercept;
    int64_t size; /* terms, with the intercept's place */
    tw_design_term *terms;
    tw_part *parts;
    int64_t part_count;
    tw_response response;
} tw_design;

/* The options name a target and list the features, as those of tw_terms do. Free the design whether this
 * fails or not. */
tw_code tw_design_create(const tw_table *table, const tw_fit_options *options, int threads, tw_design *design,
                         tw_error *error);
void tw_design_free(tw_design *design);

/* The start of a step that depends on the design. */
tw_journal_memo tw_design_memo(const tw_design *design);

/* The term's name, to be freed. NULL if memory runs out. */
char *tw_design_term_name(const tw_design *design, int64_t term);

static inline int64_t tw_design_table_row(const tw_design *design, int64_t row) {
    return design->picks ? design->picks[row] : row;
}

/* The same among the rows of all the ranks, for messages. */
static inline int64_t tw_design_data_row(const tw_design *design, int64_t row) {
    return design->first_table_row + tw_design_table_row(design, row);
}

/* The table's rows up to the last that is used. */
static inline int64_t tw_design_table_extent(const tw_design *design) {
    return design->rows > 0 ? tw_design_table_row(design, design->rows - 1) + 1 : 0;
}

/* The row that has this place among the used rows of all the ranks; -1 if it is another rank's. */
static inline int64_t tw_design_own_row(const tw_design *design, int64_t place) {
    const int64_t row = place - design->first_row;
    return row >= 0 && row < design->rows ? row : -1;
}

/* Sets `first_row` and `all_rows`, once the rows are picked. */
tw_code tw_design_place_rows(tw_design *design, tw_error *error);

/* For rows that come in a random order: tells the pager that the table's row is about to be looked up. */
static inline void tw_design_touch_pick(const tw_design *design, int64_t row) {
    if (design->picks) {
        tw_pager_touch(design->pager, design->picks + row);
    }
}

static inline bool tw_design_is_weighted(const tw_design *design) {
    return design->selection.weights || design->selection.trials;
}

/* The column that passes add to the linear predictor, or NULL. A linear model's comes off its target. */
static inline const tw_column *tw_design_offset(const tw_design *design) {
    return design->response.family == TW_GAUSSIAN ? NULL : design->selection.offset;
}

/* One column's cells in `count` used rows, as doubles. */
void tw_design_load(const tw_design *design, const tw_column *column, int64_t first, int64_t count,
                    double *out);

/* The target before it is centred, scaled or divided by the trials. */
void tw_design_load_target(const tw_design *design, int64_t first, int64_t count, double *y);

/* The target and the weights as passes see them. `weights` is written only if tw_design_is_weighted. */
void tw_design_load_response(const tw_design *design, int64_t first, int64_t count, double *y,
                             double *weights);

/* The error for a cell, in a used row, that is NaN or infinite. */
tw_code tw_design_reject_cell(const tw_design *design, const tw_column *column, int64_t row, tw_error *error);

/* Finishes a sparse part whose terms are in the design. `places` has room for the matrix's columns, or is
 * NULL for the whole matrix in order. */
void tw_design_place_entries(const tw_design *design, tw_part *part, int32_t *places);

/* The steps of tw_design_create, in order. */
tw_code tw_design_select(const tw_table *table, const tw_fit_options *options, tw_selection *selection,
                         tw_error *error);
tw_code tw_design_pick_rows(tw_design *design, const tw_table *table, int threads, tw_error *error);
tw_code tw_design_lay_out(tw_design *design, tw_error *error);
tw_code tw_design_describe_response(tw_design *design, const tw_fit_options *options, int threads,
                                    tw_error *error);

/* The part of tw_design_select that a formula's fit needs too: the weights and the cluster. */
tw_code tw_design_select_units(const tw_table *table, const tw_fit_options *options, tw_selection *selection,
                               tw_error *error);

/* With a few repeats, a column of names or keys is still an identifier. */
static inline bool tw_is_identifier(int64_t levels, int64_t rows) {
    return (levels == rows && rows > 2) || (rows >= 50 && levels >= rows - rows / 10);
}

/* The power of two that brings a magnitude to between 1 and 2; 1 for a magnitude of zero. */
double tw_unit_scale(double magnitude);

#endif
