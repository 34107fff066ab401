#include "warm_start.h"

#include "exit.h"
#include "items.h"
#include "memory.h"

#include <jansson.h>
#include <stdlib.h>

/* Returns how many of the unknowns the file has. */
static int64_t read_point(const json_t *values, const item_list *unknowns, double *x) {
    const double *start = unknowns->problem->start;
    int64_t found = 0;
    for (int64_t j = 0; j < unknowns->count; j++) {
        const json_t *value = json_object_get(values, name_at(unknowns, j).text);
        if (json_is_number(value)) {
            x[j] = json_number_value(value);
            found++;
        } else if (start != NULL) {
            x[j] = start[j];
        }
    }
    return found;
}

/* Jansson reads whatever is missing as 0 or false. */
static tw_limit *read_limits(const json_t *members, const item_list *list) {
    tw_limit *limits = allocated(calloc((size_t)list->count + 1, sizeof *limits));
    for (int64_t i = 0; i < list->count; i++) {
        const json_t *member = json_object_get(members, name_at(list, i).text);
        limits[i] = (tw_limit){
            .value = json_number_value(json_object_get(member, "value")),
            .multiplier = json_number_value(json_object_get(member, "multiplier")),
            .active = json_is_true(json_object_get(member, "active")),
        };
    }
    return limits;
}

bool read_warm_start(const char *path, const tw_problem *problem, tw_minimize_result *earlier) {
    json_error_t error;
    json_t *answer = json_load_file(path, JSON_DECODE_INT_AS_REAL, &error);
    if (answer == NULL && json_error_code(&error) == json_error_cannot_open_file) {
        complain("--warm-start: %s", error.text);
        return false;
    }
    if (answer == NULL) {
        complain("--warm-start: %s is not the output of `thalweg minimize --json`: line %d, column %d: %s",
                 path, error.line, error.column, error.text);
        return false;
    }
    const item_list unknowns = unknowns_of(problem, earlier);
    const item_list constraints = constraints_of(problem, earlier);
    double *x = allocated(calloc((size_t)problem->size + 1, sizeof *x));
    int64_t found = read_point(json_object_get(answer, "x"), &unknowns, x);
    earlier->x = x;
    earlier->bounds = read_limits(json_object_get(answer, "bounds"), &unknowns);
    earlier->constraints = read_limits(json_object_get(answer, "constraints"), &constraints);
    json_decref(answer);
    if (found == 0) {
        complain("--warm-start: the \"x\" of %s has none of this problem's unknowns", path);
    }
    return found > 0;
}

void warm_start_free(tw_minimize_result *earlier) {
    free((void *)earlier->x);
    free((void *)earlier->bounds);
    free((void *)earlier->constraints);
}
