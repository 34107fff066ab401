/* What a fit says of its parameters apart from the rows: a prior, a start, bounds and constraints. */
#ifndef TW_LANG_PARAMETERS_H
#define TW_LANG_PARAMETERS_H

#include <thalweg/formula.h>

/* A problem whose objective is the log-prior, and whose unknowns are the parameters in this order. Their
 * names end with NULL, and must outlive it. A start that the options do not give is NaN. */
tw_code tw_formula_of_parameters(const char *const *parameters, const char *log_prior,
                                 const tw_formula_options *options, tw_formula **formula, tw_error *error);

#endif
