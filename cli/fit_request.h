/* The command line of `thalweg fit`. */
#ifndef CLI_FIT_REQUEST_H
#define CLI_FIT_REQUEST_H

#include "method_options.h"
#include "pictures.h"
#include "table_input.h"

#include <thalweg/fit.h>

/* All zeros are the defaults. */
typedef struct fit_request {
    const char *path;
    tw_fit_options fit; /* all but how to run it; its lists are those below */
    name_list features, exclude, baselines, start, bounds, subject_to, test;
    const char *model, *curve, *log_likelihood; /* as typed: one of them sets fit.model */
    const char *save_path;
    bool all_terms, covariance;
    table_options table;
    method_options method;
    picture_options pictures;
    run_options run;
} fit_request;

/* Free the request whatever the outcome. */
parse_outcome parse_fit_request(int argc, char **argv, fit_request *request);
void fit_request_free(fit_request *request);

#endif
