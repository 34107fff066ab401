/* Searching one matrix of derivatives, at one point, for an entry that is wrong. */
#ifndef TW_PROBLEM_AUDIT_H
#define TW_PROBLEM_AUDIT_H

#include "problem/differences.h"

/* A matrix that claims to be the derivative of `mapping` at x. */
typedef struct tw_audited {
    tw_mapping mapping;
    const double *x;
    bool (*multiply)(tw_gate *gate, const void *matrix, const double *vector, double *product);
    const void *matrix;
    double tolerance;  /* a smaller relative error is no fault */
    bool spare_bounds; /* leave out unknowns that are on a bound, where a kink can be seen from one side only
                        */
} tw_audited;

typedef struct tw_wrong_entry {
    double error; /* relative; 0 if no entry was found wrong */
    int64_t row, column;
    double given, estimated;
} tw_wrong_entry;

/* The worst that was found. A small matrix is searched column by column, and a large one along random
 * directions, which are halved until one column is left. */
tw_wrong_entry tw_audit(tw_gate *gate, const tw_audited *audited);

/* How far unknown j may sensibly move from x: never 0 unless it is fixed, and with its sign towards a side
 * that has that much room. `wish` is the sign to prefer. */
double tw_audit_stride(const tw_gate *gate, const double *x, int64_t j, double wish);

#endif
