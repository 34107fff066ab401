/* Fits that are written as formulas. */
#ifndef TW_CURVE_CURVE_H
#define TW_CURVE_CURVE_H

#include "curve/row_formula.h"

#include <thalweg/fit.h>

/* TW_CURVE and TW_LIKELIHOOD, under any prior of a given scale. */
tw_code tw_fit_curve(const tw_table *table, const tw_fit_options *options, tw_fit_result *result,
                     tw_error *error);

/* A built-in model under TW_PRIOR_FORMULA. */
tw_code tw_fit_with_log_prior(const tw_table *table, const tw_fit_options *options, tw_fit_result *result,
                              tw_error *error);

/* The formula of a curve or a likelihood, from the options of its fit. */
tw_code tw_row_formula_of_fit(const tw_table *table, const tw_fit_options *options, tw_row_formula **formula,
                              tw_error *error);

#endif
