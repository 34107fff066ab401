/* The built-in models, on columns as they are, with no prior or a normal one of a given scale. */
#ifndef TW_FIT_FIT_H
#define TW_FIT_FIT_H

#include <thalweg/fit.h>

struct tw_design;
struct tw_row_products;

/* Has the signature of tw_fit, as every engine does. */
tw_code tw_fit_design(const tw_table *table, const tw_fit_options *options, tw_fit_result *result,
                      tw_error *error);

/* The same, where the products of these rows and terms may have been made already. It takes them over. */
tw_code tw_fit_design_with(const tw_table *table, const tw_fit_options *options,
                           struct tw_row_products *products, tw_fit_result *result, tw_error *error);

/* Why tw_fit_design cannot take these options, or NULL. */
const char *tw_fit_fault_in(const tw_fit_options *options);

/* Gives a result the names of the design's target and of its classes. */
tw_code tw_fit_name_target(const struct tw_design *design, tw_fit_result *result, tw_error *error);

/* Frees what an engine puts in a result, all of which comes from malloc. */
void tw_fit_release(tw_fit_result *result);

typedef tw_code (*tw_engine)(const tw_table *table, const tw_fit_options *options, tw_fit_result *result,
                             tw_error *error);

#endif
