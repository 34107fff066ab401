#include "facts.h"
#include "fit_answer.h"
#include "grid.h"
#include "memory.h"
#include "text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_TERMS = 100,     /* a longer list is cut short... */
    SHORTENED_TERMS = 12, /* ...to this many */
};

static int64_t shown_of(int64_t count, bool all_terms) {
    return all_terms || count <= MOST_TERMS ? count : SHORTENED_TERMS;
}

static void print_title(const fit_answer *answer) {
    const tw_fit_options *options = answer->options;
    char *target = printable_copy(answer->result->target);
    printf("%s regression of %s", options->model == TW_LINEAR ? "Linear" : "Logistic", target);
    free(target);
    if (options->prior == TW_PRIOR_NORMAL) {
        printf(", with a normal prior of SD %g", options->prior_scale);
    }
    printf("\n\n");
}

static numeral p_value_text(double p_value) {
    return p_value < 1e-300 ? (numeral){"<1e-300"} : significant(p_value, 3);
}

static void add_term_row(grid *rows, const tw_term *term) {
    if (term->collinear) {
        grid_add_row(rows, (const char *[]){term->name, "collinear", "", "", "", "", ""});
        return;
    }
    const numeral cells[] = {
        significant(term->estimate, DIGITS), significant(term->std_error, DIGITS),
        significant(term->statistic, 3),     p_value_text(term->p_value),
        significant(term->lower, DIGITS),    significant(term->upper, DIGITS),
    };
    grid_add_row(rows, (const char *[]){term->name, cells[0].text, cells[1].text, cells[2].text,
                                        cells[3].text, cells[4].text, cells[5].text});
}

static void print_terms(const fit_answer *answer, bool all_terms) {
    const tw_fit_result *result = answer->result;
    const char *headings[] = {
        "term",       result->status == TW_CONVERGED ? "estimate" : "best so far",
        "std. error", answer->options->model == TW_LINEAR ? "t" : "z",
        "p-value",    "95% from",
        "95% to",
    };
    grid rows = {.columns = result->std_errors_note == NULL ? sizeof headings / sizeof *headings : 2};
    grid_add_row(&rows, headings);
    int64_t shown = shown_of(result->term_count, all_terms);
    for (int64_t i = 0; i < shown; i++) {
        add_term_row(&rows, &result->terms[i]);
    }
    grid_flush(&rows);
    if (shown < result->term_count) {
        printf("... and %s more terms: --all-terms or --json lists them\n",
               grouped(result->term_count - shown).text);
    }
    putchar('\n');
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

static void print_data(const fit_answer *answer) {
    const tw_fit_result *result = answer->result;
    const char *weights = answer->options->weights;
    if (result->positive_class != NULL) {
        print_fact("Class 1", "%s = %s", result->target, result->positive_class);
    }
    if (result->rows_dropped == 0) {
        print_fact("Rows", "%s used, none dropped", grouped(result->rows_used).text);
    } else {
        print_fact("Rows", "%s used, %s dropped for a missing cell%s", grouped(result->rows_used).text,
                   grouped(result->rows_dropped).text, weights != NULL ? " or a weight of zero" : "");
    }
    if (weights != NULL) {
        print_fact("Weights", "%s", weights);
    }
}

static void print_linear_quality(const fit_answer *answer) {
    const tw_fit_result *result = answer->result;
    if (answer->options->prior != TW_PRIOR_NONE) {
        print_fact("Noise SD", "%s (%s)", significant(result->noise_sd, DIGITS).text,
                   answer->options->noise_sd > 0 ? "given" : "estimated");
    } else if (!isnan(result->noise_sd)) {
        print_fact("Residual SD", "%s on %s degree%s of freedom", significant(result->noise_sd, DIGITS).text,
                   grouped(result->residual_df).text, plural(result->residual_df));
    }
    if (isnan(result->r_squared)) {
        return;
    }
    const char *remark = answer->options->no_intercept ? " (about zero, as there is no intercept)" : "";
    if (isnan(result->adjusted_r_squared)) {
        print_fact("R-squared", "%.6f%s", result->r_squared, remark);
    } else {
        print_fact("R-squared", "%.6f, adjusted %.6f%s", result->r_squared, result->adjusted_r_squared,
                   remark);
    }
}

static void print_quality(const fit_answer *answer) {
    const tw_fit_result *result = answer->result;
    if (answer->options->model == TW_LINEAR) {
        print_linear_quality(answer);
    } else if (!isnan(result->deviance)) {
        print_fact("Deviance", "%.3f on %s degree%s of freedom; null deviance %.3f", result->deviance,
                   grouped(result->residual_df).text, plural(result->residual_df), result->null_deviance);
    }
    if (!isnan(result->log_likelihood)) {
        print_fact("Log-likelihood", "%.3f", result->log_likelihood);
    }
    if (result->std_errors_note != NULL) {
        print_fact("No std. errors", "%s", result->std_errors_note);
    }
}

static void print_run(const fit_answer *answer) {
    const tw_fit_result *result = answer->result;
    print_fact("Solved by", "%s: %s iteration%s, %s pass%s over the rows", result->solver,
               grouped(result->iterations).text, plural(result->iterations), grouped(result->passes).text,
               result->passes == 1 ? "" : "es");
    print_fact("Time", "%s s reading, %s s fitting (%s, %d thread%s)",
               significant(answer->read_seconds, 2).text, significant(result->seconds, 2).text,
               result->kernels, result->threads, plural(result->threads));
    print_status(result->status, result->reason);
}

void print_fit_report(const fit_answer *answer, bool all_terms) {
    const tw_fit_result *result = answer->result;
    print_title(answer);
    if (result->status == TW_NO_MINIMUM) {
        printf("There are no estimates: the fit keeps improving as some coefficients grow without end.\n\n");
        print_chosen_terms("Separated by", result, separates, "", all_terms);
        print_data(answer);
    } else {
        print_terms(answer, all_terms);
        print_data(answer);
        print_quality(answer);
    }
    print_chosen_terms("Collinear", result, is_collinear, " (determined by earlier terms, so left out)",
                       all_terms);
    for (int64_t i = 0; tw_table_note(answer->table, i) != NULL; i++) {
        print_fact("Note", "%s", tw_table_note(answer->table, i));
    }
    print_run(answer);
}
