#include "analyze_answer.h"
#include "facts.h"
#include "grid.h"
#include "items.h"
#include "text.h"

#include <stdio.h>

enum {
    MOST_LISTED = 20,
    MOST_SHOWN = 8 /* unknowns, as columns; --json has them all */
};

/* The first unknowns' names or numbers, with a cell on each side. */
typedef struct row {
    const char *cells[MOST_SHOWN + 2];
    item_name names[MOST_SHOWN];
    numeral numbers[MOST_SHOWN];
} row;

static int64_t shown_count(const tw_problem *problem) {
    return problem->size < MOST_SHOWN ? problem->size : MOST_SHOWN;
}

/* With NULL `values`, the unknowns' names. `last` is left out if the grid has no room for it. */
static void add_row(grid *rows, const tw_problem *problem, const char *first, const double *values,
                    const char *last) {
    const item_list unknowns = {.problem = problem, .kind = TW_UNKNOWN};
    row own = {.cells = {first}};
    for (int64_t j = 0; j < shown_count(problem); j++) {
        own.names[j] = name_at(&unknowns, j);
        own.numbers[j] = significant(values != NULL ? values[j] : 0, DIGITS);
        own.cells[j + 1] = values != NULL ? own.numbers[j].text : own.names[j].text;
    }
    own.cells[shown_count(problem) + 1] = last;
    grid_add_row(rows, own.cells);
}

static void print_claim(const char *label, const char *verdict, const tw_claim *claim) {
    if (verdict != NULL) {
        print_fact(label, "%s: %s.", verdict, claim->reason);
    }
}

static void print_critical_points(const analyze_answer *answer, bool list_all) {
    const tw_analysis *analysis = answer->analysis;
    const int64_t count = analysis->critical_count;
    const int64_t listed = list_all || count < MOST_LISTED ? count : MOST_LISTED;
    const bool complete = analysis->complete.verdict == TW_YES;
    print_fact("Critical points", "%s%s: %s.", count > 0 ? grouped(count).text : "none",
               complete ? (count > 0 ? ", and no others" : "") : " found, but there may be more",
               analysis->complete.reason);
    if (count == 0) {
        return;
    }
    putchar('\n');
    grid rows = {.columns = (size_t)shown_count(answer->problem) + 2};
    add_row(&rows, answer->problem, "Kind", NULL, "Objective");
    for (const tw_critical_point *point = analysis->critical_points;
         point < analysis->critical_points + listed; point++) {
        add_row(&rows, answer->problem, tw_point_kind_name(point->kind), point->x,
                significant(point->objective, DIGITS).text);
    }
    grid_flush(&rows);
    if (listed < count) {
        printf("and %s more; --list-all lists them\n", grouped(count - listed).text);
    }
}

static const char *explanation_of(tw_point_kind kind) {
    static const char *const texts[] = {
        [TW_POINT_UNCHECKED] = "the functions are not smooth here, or the equalities are not independent",
        [TW_POINT_MINIMUM] = "it is critical, and curves up in every direction that is open to it",
        [TW_POINT_MAXIMUM] = "it is critical, and curves down in every direction that is open to it",
        [TW_POINT_SADDLE] = "it is critical, and curves up in one direction and down in another",
        [TW_POINT_DEGENERATE] = "it has no slope, but is flat in some direction, so the Hessian cannot tell",
        [TW_POINT_NOT_CRITICAL] = "it has a slope, or breaks a constraint",
    };
    return texts[kind];
}

static void print_point(const tw_problem *problem, const tw_point_report *at) {
    const item_list unknowns = {.problem = problem, .kind = TW_UNKNOWN};
    grid rows = {.columns = (size_t)shown_count(problem) + 1};
    putchar('\n');
    add_row(&rows, problem, "", NULL, NULL);
    add_row(&rows, problem, "Point", at->x, NULL);
    add_row(&rows, problem, "Gradient", at->gradient, NULL);
    for (int64_t j = 0; j < shown_count(problem); j++) {
        char label[TW_NAME_SIZE + 16];
        snprintf(label, sizeof label, "Hessian, %s", name_at(&unknowns, j).text);
        add_row(&rows, problem, label, at->hessian + j * problem->size, NULL);
    }
    add_row(&rows, problem, "Eigenvalues", at->eigenvalues, NULL);
    grid_flush(&rows);
    putchar('\n');
    print_fact("Objective", "%s", significant(at->objective, DIGITS).text);
    print_fact("Kind", "%s: %s.", tw_point_kind_name(at->kind), explanation_of(at->kind));
}

void print_analyze_report(const analyze_answer *answer, bool list_all) {
    const tw_analysis *analysis = answer->analysis;
    if (answer->problem->maximize) {
        print_fact("Maximize", "what follows is about minus the objective, whose minimum is your maximum. "
                               "The tables have the objective as written.");
    }
    print_claim("Convexity", convexity_name(analysis), &analysis->convex);
    print_claim("Coercive", verdict_name(analysis->coercive.verdict), &analysis->coercive);
    print_claim("Minimum exists", verdict_name(analysis->minimum_exists.verdict), &analysis->minimum_exists);
    if (analysis->minimum_exists.verdict == TW_YES) {
        print_claim("Only one", verdict_name(analysis->minimum_unique.verdict), &analysis->minimum_unique);
    }
    print_critical_points(answer, list_all);
    if (analysis->at.x != NULL) {
        print_point(answer->problem, &analysis->at);
    }
    if (answer->problem->size > MOST_SHOWN && (analysis->critical_count > 0 || analysis->at.x != NULL)) {
        printf("The tables have the first %d unknowns; --json has them all.\n", MOST_SHOWN);
    }
}
