#include "items.h"

#include <math.h>

item_list unknowns_of(const tw_problem *problem, const tw_minimize_result *result) {
    return (item_list){.problem = problem,
                       .kind = TW_UNKNOWN,
                       .count = problem->size,
                       .lower = problem->lower,
                       .upper = problem->upper,
                       .values = result->x,
                       .limits = result->bounds};
}

item_list constraints_of(const tw_problem *problem, const tw_minimize_result *result) {
    return (item_list){.problem = problem,
                       .kind = TW_CONSTRAINT,
                       .count = problem->constraint_count,
                       .lower = problem->constraint_lower,
                       .upper = problem->constraint_upper,
                       .limits = result->constraints};
}

item item_at(const item_list *list, int64_t index) {
    return (item){
        .lower = list->lower != NULL ? list->lower[index] : -INFINITY,
        .upper = list->upper != NULL ? list->upper[index] : INFINITY,
        .state = list->limits != NULL ? list->limits[index] : (tw_limit){.value = list->values[index]},
    };
}

item_name name_at(const item_list *list, int64_t index) {
    item_name name;
    list->problem->name(list->problem->user, list->kind, index, name.text);
    return name;
}

bool has_limit(item each) {
    return isfinite(each.lower) || isfinite(each.upper);
}
