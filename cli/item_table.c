#include "item_table.h"

#include "facts.h"
#include "grid.h"
#include "text.h"

#include <math.h>
#include <stdio.h>

enum {
    MOST_ROWS = 40,    /* a longer list is cut to... */
    FIRST_ROWS = 8,    /* ...its first items, and... */
    WEIGHTY_ROWS = 8,  /* ...the later ones that matter most */
    PLAIN_COLUMNS = 2, /* the name and the value */
    ALL_COLUMNS = 6,
    ROUGH_DIGITS = 3,
};

typedef struct phrase {
    char text[96];
} phrase;

/* The distance to the nearer limit; negative beyond it. */
static double slack_of(item each) {
    return fmin(each.state.value - each.lower, each.upper - each.state.value);
}

/* At an optimum, an active one shows as its limit: what is left over is rounding, and would look like a miss.
 */
static double shown_value(item each, tw_status status) {
    const double value = each.state.value;
    if (status != TW_CONVERGED || !each.state.active) {
        return value;
    }
    return value - each.lower < each.upper - value ? each.lower : each.upper;
}

static phrase limits_text(item each) {
    phrase limits;
    if (each.lower == each.upper) {
        snprintf(limits.text, sizeof limits.text, "== %g", each.lower);
    } else if (isinf(each.lower)) {
        snprintf(limits.text, sizeof limits.text, "<= %g", each.upper);
    } else if (isinf(each.upper)) {
        snprintf(limits.text, sizeof limits.text, ">= %g", each.lower);
    } else {
        snprintf(limits.text, sizeof limits.text, "in [%g, %g]", each.lower, each.upper);
    }
    return limits;
}

/* Raising a limit by d changes what is minimised by -multiplier * d. So slack in an inequality always helps,
 * and an equality may go either way. */
static phrase price_text(const item_list *list, item each) {
    double multiplier = each.state.multiplier;
    if (!isfinite(multiplier)) {
        return (phrase){"no multiplier exists here"};
    }
    if (multiplier == 0) {
        return (phrase){"costs nothing, to first order"};
    }
    bool equality = each.lower == each.upper;
    bool improves = !equality || multiplier > 0;
    const char *added = list->kind == TW_CONSTRAINT ? "added on the right" : "added to it";
    phrase price;
    snprintf(price.text, sizeof price.text, "objective %s %s per unit %s",
             improves == list->problem->maximize ? "rises" : "falls",
             significant(fabs(multiplier), ROUGH_DIGITS).text, equality ? added : "of slack");
    return price;
}

static phrase meaning_text(const item_list *list, item each, tw_status status) {
    if (status == TW_CONVERGED && each.state.active) {
        return price_text(list, each);
    }
    double slack = slack_of(each);
    phrase meaning = {""};
    if (slack < 0) {
        snprintf(meaning.text, sizeof meaning.text, "%smissed by %s",
                 each.state.in_conflict ? "in conflict; " : "", significant(-slack, ROUGH_DIGITS).text);
    } else if (each.state.in_conflict) {
        meaning = (phrase){"in conflict"};
    } else if (slack > 0) {
        snprintf(meaning.text, sizeof meaning.text, "%s to spare", significant(slack, ROUGH_DIGITS).text);
    }
    return meaning;
}

static void add_row(grid *rows, const item_list *list, int64_t index, tw_status status) {
    const item each = item_at(list, index);
    const item_name name = name_at(list, index);
    const numeral value = significant(shown_value(each, status), DIGITS);
    if (!has_limit(each)) {
        grid_add_row(rows, (const char *[]){name.text, value.text, "", "", "", ""});
        return;
    }
    /* Away from an optimum a multiplier is only the method's working estimate. */
    const numeral multiplier = significant(status == TW_CONVERGED ? each.state.multiplier : NAN, DIGITS);
    const phrase limits = limits_text(each);
    const phrase meaning = meaning_text(list, each, status);
    grid_add_row(rows, (const char *[]){name.text, value.text, limits.text, each.state.active ? "yes" : "no",
                                        multiplier.text, meaning.text});
}

/* How much an item matters: by its multiplier at an optimum, and else by its conflict or its violation. */
static double weight_of(item each, tw_status status) {
    if (status == TW_CONVERGED) {
        return fabs(each.state.multiplier);
    }
    return each.state.in_conflict ? INFINITY : -slack_of(each);
}

/* Finds the later items of the greatest weight above 0, heaviest first, and returns how many there are. */
static int find_weighty(const item_list *list, tw_status status, int64_t indices[WEIGHTY_ROWS + 1]) {
    double weights[WEIGHTY_ROWS + 1];
    int count = 0;
    for (int64_t i = FIRST_ROWS; i < list->count; i++) {
        double weight = weight_of(item_at(list, i), status);
        if (weight > 0) {
            int place = count;
            for (; place > 0 && weights[place - 1] < weight; place--) {
                weights[place] = weights[place - 1];
                indices[place] = indices[place - 1];
            }
            weights[place] = weight;
            indices[place] = i;
            count += count < WEIGHTY_ROWS;
        }
    }
    return count;
}

void print_item_table(const item_list *list, tw_status status, bool list_all) {
    if (list->count == 0) {
        return;
    }
    bool limited = list->limits != NULL;
    bool unknowns = list->kind == TW_UNKNOWN;
    grid rows = {.columns = limited ? ALL_COLUMNS : PLAIN_COLUMNS, .ends_in_words = limited};
    grid_add_row(&rows, (const char *[]){unknowns ? "unknown" : "constraint", "value",
                                         unknowns ? "bounds" : "limits", "active", "multiplier", "meaning"});
    int64_t first = list_all || list->count <= MOST_ROWS ? list->count : FIRST_ROWS;
    for (int64_t i = 0; i < first; i++) {
        add_row(&rows, list, i, status);
    }
    int64_t indices[WEIGHTY_ROWS + 1];
    int weighty = first < list->count ? find_weighty(list, status, indices) : 0;
    if (weighty > 0) {
        const char *title = status == TW_CONVERGED ? "... costliest:" : "... worst:";
        grid_add_row(&rows, (const char *[]){title, "", "", "", "", ""});
    }
    for (int i = 0; i < weighty; i++) {
        add_row(&rows, list, indices[i], status);
    }
    grid_flush(&rows);
    if (first < list->count) {
        printf("... and %s more: --list-all or --json lists them\n",
               grouped(list->count - first - weighty).text);
    }
    putchar('\n');
}
