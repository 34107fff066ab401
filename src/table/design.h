/* The design of a model: which rows and columns of a table it uses, and the terms that they become.
 * Nothing is copied or expanded. Term 0 is the intercept's place, even in a model without one. */
#ifndef TW_TABLE_DESIGN_H
#define TW_TABLE_DESIGN_H

#include "table/table.h"

#include <thalweg/fit.h>

typedef enum tw_layout {
    TW_BY_ROWS,    /* numbers, with a row's cells together */
    TW_BY_COLUMNS, /* numbers, with a column's cells together */
    TW_BY_LEVELS,  /* one categorical column */
} tw_layout;

/* Consecutive terms whose cells lie in memory in a regular way. */
typedef struct tw_part {
    tw_layout layout;
    int64_t first_term, terms;
    const tw_column *column; /* the first */
    int64_t stride;          /* cells from one row to the next, or from one column to the next */
    int64_t *level_terms;    /* each level's term; the design's size for a level that has none */
} tw_part;

typedef struct tw_design_term {
    const tw_column *column; /* NULL for the intercept */
    const char *level;       /* NULL for a number */
} tw_design_term;

/* The columns that the options name. */
typedef struct tw_selection {
    const tw_column *target, *weights;
    const tw_column **features;
    int64_t feature_count;
    tw_column *categories; /* made here, from columns of numbers */
    int64_t category_count;
} tw_selection;

/* The target and the weights. Passes see (y - centre) * scale, or 0 and 1 for two classes, and
 * weight * weight_scale. The scales are powers of two. Sums are in those units. */
typedef struct tw_response {
    bool two_classes;
    double positive; /* the stored value that counts as 1 */
    double centre, scale, weight_scale;
    double total_weight;
    double mean, other_share;  /* weighted; the share of class 0 is kept apart because 1 - mean can round */
    double sum_of_squares;     /* about the mean if there is an intercept, else about zero */
    double sum_of_log_weights; /* of the weights as given */
} tw_response;

typedef struct tw_design {
    tw_selection selection;
    int64_t rows;
    int64_t *picks; /* the table's row for each row that is used; NULL if all are */
    bool intercept;
    int64_t size; /* terms, with the intercept's place */
    tw_design_term *terms;
    tw_part *parts;
    int64_t part_count;
    tw_response response;
} tw_design;

/* Free the design whether this fails or not. */
tw_code tw_design_create(const tw_table *table, const tw_fit_options *options, int threads, tw_design *design,
                         tw_error *error);
void tw_design_free(tw_design *design);

/* The term's name, to be freed. NULL if memory runs out. */
char *tw_design_term_name(const tw_design *design, int64_t term);

/* One column's cells in `count` used rows, as doubles. */
void tw_design_load(const tw_design *design, const tw_column *column, int64_t first, int64_t count,
                    double *out);

/* The target and the weights as passes see them. `weights` is not written if there are none. */
void tw_design_load_response(const tw_design *design, int64_t first, int64_t count, double *y,
                             double *weights);

/* The error for a cell, in a used row, that is NaN or infinite. */
tw_code tw_design_reject_cell(const tw_design *design, const tw_column *column, int64_t row, tw_error *error);

/* The steps of tw_design_create, in order. */
tw_code tw_design_select(const tw_table *table, const tw_fit_options *options, tw_selection *selection,
                         tw_error *error);
tw_code tw_design_pick_rows(tw_design *design, int64_t table_rows, int threads, tw_error *error);
tw_code tw_design_lay_out(tw_design *design, tw_error *error);
tw_code tw_design_describe_response(tw_design *design, tw_model model, int threads, tw_error *error);

/* The power of two that brings a magnitude to between 1 and 2; 1 for a magnitude of zero. */
double tw_unit_scale(double magnitude);

#endif
