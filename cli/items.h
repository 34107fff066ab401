/* A problem's unknowns and its constraints, in one form: each has a name, a value and two limits. */
#ifndef CLI_ITEMS_H
#define CLI_ITEMS_H

#include <thalweg/minimize.h>

typedef struct item_list {
    const tw_problem *problem;
    tw_item kind;
    int64_t count;
    const double *lower, *upper;
    const double *values;   /* of unknowns only */
    const tw_limit *limits; /* NULL if no unknown has a bound */
} item_list;

typedef struct item {
    double lower, upper; /* infinite where there is none */
    tw_limit state;
} item;

typedef struct item_name {
    char text[TW_NAME_SIZE];
} item_name;

item_list unknowns_of(const tw_problem *problem, const tw_minimize_result *result);
item_list constraints_of(const tw_problem *problem, const tw_minimize_result *result);

item item_at(const item_list *list, int64_t index);
item_name name_at(const item_list *list, int64_t index);

bool has_limit(item each);

#endif
