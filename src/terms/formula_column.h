/* A formula of columns, as a column. */
#ifndef TW_TERMS_FORMULA_COLUMN_H
#define TW_TERMS_FORMULA_COLUMN_H

#include "curve/row_formula.h"

/* Compiles a formula that has no parameters. `option` names its source in messages. */
tw_code tw_formula_of_columns(const tw_table *table, const char *text, const char *option,
                              const char *kernels, tw_row_formula **formula, tw_error *error);

/* Computes the formula on the rows of `owner`, which keeps the cells. A row that lacks a cell is missing.
 * One on which the formula is undefined is infinite, since it is an error only if the row is used. */
tw_code tw_formula_column(const tw_row_formula *formula, int threads, tw_table *owner, tw_column *column,
                          tw_error *error);

/* The error for a row on which the formula has no finite value. `parameters` may be NULL if it has none. The
 * message counts `rows_before` more rows above it. */
tw_code tw_formula_refuse_row(const tw_row_formula *formula, const double *parameters, int64_t row,
                              int64_t rows_before, tw_error *error);

/* The same for the text of a formula of the table's columns. */
tw_code tw_formula_refuse_text(const tw_table *table, const char *text, int64_t row, int64_t rows_before,
                               tw_error *error);

#endif
