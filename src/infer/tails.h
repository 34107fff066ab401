/* The p-value of a test of several parameters. */
#ifndef TW_INFER_TAILS_H
#define TW_INFER_TAILS_H

#include <thalweg/inference.h>

/* The test whose statistic, times `df`, is `squares`: F, or chi-squared for an infinite `residual_df`. */
tw_test tw_test_of(double squares, int64_t df, double residual_df);

#endif
