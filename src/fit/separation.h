/* Whether a likelihood has a maximum. It has none exactly when some direction v raises no row's loss and
 * lowers some row's for ever: it separates the classes, or it singles out rows whose counts are all zero.
 * Both answers rest on evidence from the real rows. */
#ifndef TW_FIT_SEPARATION_H
#define TW_FIT_SEPARATION_H

#include "fit/metric.h"

typedef enum tw_separated {
    TW_NOT_SEEN = 0,
    TW_BY_COLUMNS_ALONE, /* each of the terms does it by itself */
    TW_COMPLETELY,       /* a combination puts every row on its own side */
    TW_IN_PART,          /* a combination puts some rows on their own side, and the rest on the boundary */
} tw_separated;

typedef struct tw_separation {
    tw_separated kind;
    double *shares; /* for each term of the design, its part in the separation relative to the largest; 0 for
                       none */
    int64_t rows;   /* that it predicts perfectly, if it is a combination */
} tw_separation;

/* Goes through the terms that take part, largest share first. 0 stands before the first and after the last.
 */
int64_t tw_separation_next_term(const tw_separation *found, int64_t size, int64_t previous);

/* The point that is being judged. */
typedef struct tw_evidence {
    tw_objective *objective;
    const bool *collinear;
    const double *theta;
    const double *eta; /* at theta */
    double decrement;  /* g' inverse(H) g there, from above */
} tw_evidence;

/* Whether eta alone puts every row on its own side. It costs no pass. */
bool tw_separation_is_complete(const tw_evidence *at);

/* Looks for single columns that separate, and then at theta itself. It costs one survey. */
tw_code tw_separation_glance(const tw_evidence *at, tw_separation *found);

/* Looks for a direction that leaves alone all rows but those which are already fitted almost perfectly. */
tw_code tw_separation_search(const tw_evidence *at, const tw_metric *metric, tw_separation *found);

/* Whether Newton's step changes no row's eta by much. If so a minimum exists, and it is near: the step
 * turns the residuals into ones that sum the rows to zero and keep their signs, which no separated table
 * allows (Stiemke's lemma). */
tw_code tw_separation_rule_out(const tw_evidence *at, const double *newton_step, bool *ruled_out);

#endif
