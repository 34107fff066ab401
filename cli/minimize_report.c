#include "facts.h"
#include "grid.h"
#include "item_table.h"
#include "minimize_answer.h"
#include "text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    OBJECTIVE_DIGITS = 10,
    MOST_COORDINATES = 4, /* in the list of minima */
    LONGEST_TITLE = 70,   /* a longer formula is not repeated */
};

static void print_title(const minimize_answer *answer) {
    const char *goal = answer->problem->maximize ? "maximum" : "minimum";
    const char *source = strcmp(answer->source, "-") == 0 ? "the problem" : answer->source;
    char *name = printable_copy(strlen(source) > LONGEST_TITLE ? "the problem" : source);
    switch (answer->result->status) {
    case TW_CONVERGED:
        if (answer->is_global) {
            printf("A global %s of %s\n\n", goal, name);
        } else if (answer->result->point == TW_POINT_UNCHECKED) {
            printf("A critical point of %s\n\n", name);
        } else {
            printf("A local %s of %s\n\n", goal, name);
        }
        break;
    case TW_NO_MINIMUM:
        printf("No %s of %s. The search stopped here:\n\n", goal, name);
        break;
    case TW_INFEASIBLE:
        printf("No point %s the constraints. The search came nearest here:\n\n",
               answer->search != NULL && answer->result->conflict_is_global ? "meets"
                                                                            : "was found that meets");
        break;
    default:
        printf("No %s%s of %s was confirmed. The best point so far:\n\n",
               answer->search != NULL ? "global " : "", goal, name);
    }
    free(name);
}

/* The library speaks of what it minimises, and the report of the objective as it was written. */
static const char *point_text(tw_point_kind kind, bool maximize) {
    switch (kind) {
    case TW_POINT_MINIMUM:
    case TW_POINT_MAXIMUM:
        return (kind == TW_POINT_MINIMUM) != maximize ? "a minimum" : "a maximum";
    case TW_POINT_SADDLE:
        return "a saddle";
    case TW_POINT_DEGENERATE:
        return "degenerate: it is critical, and the curvature alone cannot tell its kind";
    case TW_POINT_NOT_CRITICAL:
        return "not critical";
    default:
        return "unchecked: its curvature was not tested";
    }
}

static int64_t count_active(const item_list *list) {
    int64_t count = 0;
    for (int64_t i = 0; i < list->count; i++) {
        count += item_at(list, i).state.active;
    }
    return count;
}

static void print_size(const item_list *unknowns, const item_list *constraints) {
    char on_bounds[64] = "";
    if (unknowns->limits != NULL) {
        snprintf(on_bounds, sizeof on_bounds, " (%s on a bound)", grouped(count_active(unknowns)).text);
    }
    char limited_by[128] = "";
    if (constraints->count > 0) {
        snprintf(limited_by, sizeof limited_by, ", %s constraint%s (%s active)",
                 grouped(constraints->count).text, plural(constraints->count),
                 grouped(count_active(constraints)).text);
    }
    print_fact("Size", "%s unknown%s%s%s", grouped(unknowns->count).text, plural(unknowns->count), on_bounds,
               limited_by);
}

/* Those of the measures that are known. */
static void print_evidence(const minimize_answer *answer) {
    const tw_minimize_result *result = answer->result;
    const struct {
        const char *name;
        double value;
    } measures[] = {
        {"gradient norm", result->gradient_norm},
        {"worst violation", answer->problem->constraint_count > 0 ? result->violation : NAN},
        {"relative distance to go", result->status == TW_CONVERGED ? result->distance : NAN},
    };
    char text[256];
    size_t length = 0;
    for (size_t i = 0; i < sizeof measures / sizeof *measures; i++) {
        if (isfinite(measures[i].value)) {
            length += (size_t)snprintf(text + length, sizeof text - length, "%s%s %s", length > 0 ? ", " : "",
                                       measures[i].name, significant(measures[i].value, 2).text);
        }
    }
    if (length > 0) {
        print_fact("Evidence", "%s", text);
    }
}

static void print_minima(const tw_global_result *search, const item_list *unknowns) {
    const int64_t shown = unknowns->count < MOST_COORDINATES ? unknowns->count : MOST_COORDINATES;
    grid rows = {.columns = 3 + (size_t)shown};
    item_name names[MOST_COORDINATES];
    const char *heading[3 + MOST_COORDINATES] = {unknowns->problem->maximize ? "Maxima" : "Minima",
                                                 "Objective", "Hits"};
    for (int64_t j = 0; j < shown; j++) {
        names[j] = name_at(unknowns, j);
        heading[3 + j] = names[j].text;
    }
    grid_add_row(&rows, heading);
    for (int64_t k = 0; k < search->minimum_count; k++) {
        const tw_local_minimum *own = &search->minima[k];
        numeral numbers[3 + MOST_COORDINATES] = {
            grouped(k + 1), significant(own->objective, OBJECTIVE_DIGITS), grouped(own->hits)};
        const char *cells[3 + MOST_COORDINATES];
        for (int64_t j = 0; j < 3 + shown; j++) {
            numbers[j] = j < 3 ? numbers[j] : significant(own->x[j - 3], DIGITS);
            cells[j] = numbers[j].text;
        }
        grid_add_row(&rows, cells);
    }
    grid_flush(&rows);
    putchar('\n');
}

static void print_proof(const minimize_answer *answer) {
    const tw_global_result *search = answer->search;
    if (search == NULL) {
        if (answer->is_global) {
            print_fact("Proof", "the problem is convex, so no other point is better");
        }
        return;
    }
    if (isfinite(search->bound)) {
        print_fact("Proof", "no feasible point is %s %s, a gap of %s",
                   answer->problem->maximize ? "above" : "below",
                   significant(search->bound, OBJECTIVE_DIGITS).text,
                   significant(fabs(search->best.objective - search->bound), 2).text);
    }
    print_fact("Search", "%s box%s, %s descent%s", grouped(search->boxes).text,
               search->boxes == 1 ? "" : "es", grouped(search->descents).text, plural(search->descents));
}

void print_minimize_report(const minimize_answer *answer, bool list_all) {
    const tw_minimize_result *result = answer->result;
    const item_list unknowns = unknowns_of(answer->problem, result);
    const item_list constraints = constraints_of(answer->problem, result);
    print_title(answer);
    print_item_table(&unknowns, result->status, list_all);
    print_item_table(&constraints, result->status, list_all);
    if (answer->search != NULL && !answer->is_global && answer->search->minimum_count > 1) {
        print_minima(answer->search, &unknowns);
    }

    print_fact("Objective", "%s", significant(result->objective, OBJECTIVE_DIGITS).text);
    print_fact("Point", "%s", point_text(result->point, answer->problem->maximize));
    print_evidence(answer);
    print_proof(answer);
    print_size(&unknowns, &constraints);
    print_fact("Method", "%s: %s iteration%s, %s evaluation%s, %s s", tw_method_name(result->method),
               grouped(result->iterations).text, plural(result->iterations),
               grouped(result->evaluations).text, plural(result->evaluations),
               significant(answer->seconds, 2).text);
    print_status(result->status, result->reason);
}
