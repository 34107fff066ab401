/* The parts of a fit's report that list its terms. */
#include "facts.h"
#include "fit_answer.h"
#include "grid.h"
#include "memory.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    COLUMNS = 7,
    MOST_TERMS = 100,     /* a longer list is cut short... */
    SHORTENED_TERMS = 12, /* ...to this many */
};

static int64_t shown_of(int64_t count, bool all_terms) {
    return all_terms || count <= MOST_TERMS ? count : SHORTENED_TERMS;
}

numeral p_value_text(double p_value) {
    return p_value < 1e-300 ? (numeral){"<1e-300"} : significant(p_value, 3);
}

static bool is_zeroed(const fit_answer *answer, const tw_term *term) {
    return answer->options->prior == TW_PRIOR_LAPLACE && term->estimate == 0;
}

/* Under a prior there are no tests, so the interval takes their place. */
static void add_row(grid *rows, const fit_answer *answer, const char *cells[COLUMNS]) {
    rows->columns = has_intervals(answer) ? COLUMNS : 2;
    if (rows->columns == COLUMNS && answer->options->prior != TW_PRIOR_NONE) {
        cells[3] = cells[5];
        cells[4] = cells[6];
        rows->columns -= 2;
    }
    grid_add_row(rows, cells);
}

static void add_term_row(grid *rows, const fit_answer *answer, const tw_term *term) {
    if (term->collinear && isnan(term->estimate)) {
        add_row(rows, answer, (const char *[]){term->name, "collinear", "", "", "", "", ""});
        return;
    }
    const numeral cells[] = {
        significant(term->estimate, DIGITS), significant(term->std_error, DIGITS),
        significant(term->statistic, 3),     p_value_text(term->p_value),
        significant(term->lower, DIGITS),    significant(term->upper, DIGITS),
    };
    add_row(rows, answer,
            (const char *[]){term->name, cells[0].text, cells[1].text, cells[2].text, cells[3].text,
                             cells[4].text, cells[5].text});
}

static void add_headings(grid *rows, const fit_answer *answer) {
    const tw_fit_result *result = answer->result;
    char from[32];
    char to[32];
    snprintf(from, sizeof from, "%.12g%% from", 100 * result->inference.level);
    snprintf(to, sizeof to, "%.12g%% to", 100 * result->inference.level);
    const char *headings[] = {
        is_formula(answer->options) ? "parameter" : "term",
        tw_status_is_success(result->status) ? "estimate" : "best so far",
        "std. error",
        isinf(result->inference.degrees) ? "z" : "t",
        "p-value",
        from,
        to,
    };
    add_row(rows, answer, headings);
}

/* A list that is too long loses its zeros first. */
void print_terms(const fit_answer *answer) {
    const tw_fit_result *result = answer->result;
    int64_t zeros = 0;
    for (int64_t i = 0; i < result->term_count; i++) {
        zeros += is_zeroed(answer, &result->terms[i]);
    }
    bool hides_zeros = shown_of(result->term_count, answer->all_terms) < result->term_count;
    int64_t shown = shown_of(result->term_count - (hides_zeros ? zeros : 0), answer->all_terms);
    grid rows = {0};
    add_headings(&rows, answer);
    for (int64_t i = 0, listed = 0; listed < shown; i++) {
        if (!hides_zeros || !is_zeroed(answer, &result->terms[i])) {
            add_term_row(&rows, answer, &result->terms[i]);
            listed++;
        }
    }
    grid_flush(&rows);
    if (shown < result->term_count) {
        printf("... and %s more terms: --all-terms or --json lists them\n",
               grouped(result->term_count - shown).text);
    }
    putchar('\n');
    if (answer->options->prior == TW_PRIOR_LAPLACE) {
        print_fact("Exact zeros", "%s of %s terms", grouped(zeros).text, grouped(result->term_count).text);
    }
}

void print_covariance(const fit_answer *answer) {
    const tw_fit_result *result = answer->result;
    int64_t shown = shown_of(result->term_count, answer->all_terms);
    const char **cells = allocated(calloc((size_t)shown + 1, sizeof *cells));
    numeral *numbers = allocated(calloc((size_t)shown, sizeof *numbers));
    grid rows = {.columns = (size_t)shown + 1};
    cells[0] = "covariance";
    for (int64_t j = 0; j < shown; j++) {
        cells[j + 1] = result->terms[j].name;
    }
    grid_add_row(&rows, cells);
    for (int64_t i = 0; i < shown; i++) {
        cells[0] = result->terms[i].name;
        for (int64_t j = 0; j < shown; j++) {
            numbers[j] = significant(covariance_of(result, i, j), DIGITS);
            cells[j + 1] = numbers[j].text;
        }
        grid_add_row(&rows, cells);
    }
    putchar('\n');
    grid_flush(&rows);
    free(cells);
    free(numbers);
}

static bool is_collinear(const tw_term *term) {
    return term->collinear;
}

static bool separates(const tw_term *term) {
    return term->separates;
}

/* Names the chosen terms, if there are any, followed by `remark`. */
static void print_chosen_terms(const char *label, const tw_fit_result *result,
                               bool (*chosen)(const tw_term *), const char *remark, bool all_terms) {
    int64_t count = 0;
    for (int64_t i = 0; i < result->term_count; i++) {
        count += chosen(&result->terms[i]);
    }
    if (count == 0) {
        return;
    }
    char *names = NULL;
    size_t size = 0;
    FILE *list = allocated(open_memstream(&names, &size));
    int64_t shown = shown_of(count, all_terms);
    for (int64_t i = 0, listed = 0; listed < shown; i++) {
        if (chosen(&result->terms[i])) {
            fprintf(list, "%s%s", listed++ > 0 ? ", " : "", result->terms[i].name);
        }
    }
    if (shown < count) {
        fprintf(list, " and %s more", grouped(count - shown).text);
    }
    fclose(list);
    print_fact(label, "%s%s", (char *)allocated(names), remark);
    free(names);
}

void print_marked_terms(const fit_answer *answer) {
    print_chosen_terms("Separated by", answer->result, separates, "", answer->all_terms);
    if (is_formula(answer->options)) {
        print_chosen_terms("Not identified", answer->result, is_collinear,
                           " (the data cannot tell these apart from other parameters)", answer->all_terms);
    } else {
        print_chosen_terms("Collinear", answer->result, is_collinear,
                           " (determined by earlier terms, so left out)", answer->all_terms);
    }
}
