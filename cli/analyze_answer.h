/* What `analyze` prints. */
#ifndef CLI_ANALYZE_ANSWER_H
#define CLI_ANALYZE_ANSWER_H

#include <thalweg/analyze.h>

typedef struct analyze_answer {
    const tw_problem *problem;
    const tw_analysis *analysis;
    double seconds;
} analyze_answer;

/* As the JSON spells them. A moot verdict is NULL. */
const char *convexity_name(const tw_analysis *analysis);
const char *verdict_name(tw_verdict verdict);

void print_analyze_json(const analyze_answer *answer);
void print_analyze_report(const analyze_answer *answer, bool list_all);

#endif
