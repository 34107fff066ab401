/* The runs that a command line asks for: one, or one for each combination of the methods, line searches and
 * learning rates that it lists. */
#ifndef CLI_COMPARISON_H
#define CLI_COMPARISON_H

#include "method_options.h"

typedef struct run_end {
    tw_status status;
    const char *reason;
    double objective;
    int64_t iterations, evaluations;
    double seconds;
} run_end;

typedef struct variant {
    tw_method method;
    tw_stepping stepping;
    char label[96];      /* empty for a lone run that leaves the method open */
    tw_history *history; /* NULL unless it is to be drawn */
    run_end end;
} variant;

typedef struct comparison {
    variant runs[TW_MOST_RUNS];
    int count;
    int done;                    /* fewer, after Ctrl-C */
    const char *evaluation_name; /* "evaluations", or a fit's "passes" */
    bool of_networks;            /* whose methods take other settings */
} comparison;

/* False after a message. Close it either way. */
bool comparison_open(comparison *all, const method_options *options, bool with_histories);
void comparison_close(comparison *all);

static inline bool has_runs_left(const comparison *all) {
    return all->done < all->count &&
           (all->done == 0 || all->runs[all->done - 1].end.status != TW_INTERRUPTED);
}

static inline const char *label_of(const variant *run) {
    return run->label[0] != '\0' ? run->label : NULL;
}

/* Adds to the history of the run under way, if it has one. */
void record_iterate(const comparison *all, const tw_iterate *iterate);

/* The run whose answer is the command's: the one that was interrupted, or else the best. */
int chosen_run(const comparison *all, bool maximize);

/* The table, and the JSON's list "runs". A lone run has neither. */
void print_comparison(const comparison *all, int chosen);
void put_comparison(const comparison *all);

#endif
