/* Scans of the target, the weights, the trials and the offsets, on all threads and in a fixed order. */
#ifndef TW_TABLE_SCAN_H
#define TW_TABLE_SCAN_H

#include "table/design.h"

enum {
    TW_SCAN_BATCH = 512 /* rows at a time */
};

/* What a scan has seen, on all ranks. Each kind of scan fills in a few of the fields. */
typedef struct tw_seen {
    double low, high;
    double weight, sum, other_weight, squares, logs;
    int64_t odd_row; /* the first that the scan objects to on this rank; -1 if none */
} tw_seen;

typedef void (*tw_scanner)(const tw_design *design, const void *context, int64_t first, int64_t count,
                           tw_seen *seen);

tw_seen tw_scan(const tw_design *design, int threads, tw_scanner visit, const void *context);

/* The least and the greatest cell of a column. One that is not finite is an error. */
tw_code tw_scan_range(const tw_design *design, int threads, const tw_column *column, tw_seen *range,
                      tw_error *error);

/* The steps of tw_design_describe_response that belong to one kind of target, whose range is given. */
tw_code tw_describe_classes(tw_design *design, const tw_fit_options *options, int threads,
                            const tw_seen *range, tw_error *error);
tw_code tw_describe_counts(tw_design *design, int threads, const tw_seen *range, tw_error *error);

#endif
