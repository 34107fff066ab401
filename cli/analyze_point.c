#include "analyze_point.h"

#include "exit.h"
#include "items.h"
#include "memory.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <thalweg/formula.h>

/* The language reads it, as the start of an unknown. NaN if it is no number. */
static double value_of(const char *text) {
    char *source = NULL;
    if (asprintf(&source, "var _ = (%s)\nminimize _", text) < 0) {
        out_of_memory();
    }
    tw_formula *formula = NULL;
    bool parsed = tw_formula_parse(source, NULL, &formula, NULL) == TW_OK;
    double value = parsed ? tw_formula_problem(formula)->start[0] : NAN;
    tw_formula_free(formula);
    free(source);
    return value;
}

static bool read_item(char *item, const item_list *unknowns, double *x) {
    char *sign = strchr(item, '=');
    double value = sign != NULL ? value_of(sign + 1) : NAN;
    if (isnan(value)) {
        complain("--at takes names and numbers, as in x=1,y=2, not \"%s\"", item);
        return false;
    }
    size_t length = 0;
    for (const char *letter = item; letter < sign; letter++) {
        item[length] = *letter;
        length += *letter != ' ';
    }
    item[length] = '\0';
    bool found = false;
    for (int64_t j = 0; j < unknowns->count; j++) {
        item_name name = name_at(unknowns, j);
        if (strncmp(name.text, item, length) == 0 &&
            (name.text[length] == '\0' || name.text[length] == '[')) {
            x[j] = value;
            found = true;
        }
    }
    if (!found) {
        complain("--at: there is no unknown \"%s\"", item);
    }
    return found;
}

/* Up to the first comma outside brackets. */
static size_t item_length(const char *text) {
    size_t length = 0;
    for (int depth = 0; text[length] != '\0' && (text[length] != ',' || depth > 0); length++) {
        depth += (strchr("([", text[length]) != NULL) - (strchr(")]", text[length]) != NULL);
    }
    return length;
}

static bool read_items(const char *text, const item_list *unknowns, double *x) {
    bool read = true;
    do {
        size_t length = item_length(text);
        char *item = allocated(strndup(text, length));
        read = read_item(item, unknowns, x);
        free(item);
        text += length;
    } while (read && *text++ == ',');
    return read;
}

double *read_point(const char *const *texts, const tw_problem *problem) {
    const item_list unknowns = {.problem = problem, .kind = TW_UNKNOWN, .count = problem->size};
    double *x = allocated(calloc((size_t)problem->size, sizeof *x));
    for (int64_t j = 0; j < problem->size; j++) {
        x[j] = NAN;
    }
    bool read = true;
    for (; *texts != NULL && read; texts++) {
        read = read_items(*texts, &unknowns, x);
    }
    for (int64_t j = 0; j < problem->size && read; j++) {
        if (isnan(x[j])) {
            complain("--at needs a value for %s", name_at(&unknowns, j).text);
            read = false;
        }
    }
    if (!read) {
        free(x);
        return NULL;
    }
    return x;
}
