#include "problem_input.h"

#include "exit.h"
#include "memory.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static const option_spec SPECS[] = {
    {"start", "x=1,y=2", parse_another, offsetof(problem_options, start), "where to start (default 0)"},
    {"bounds", "x=0:1,y=0:inf", parse_another, offsetof(problem_options, bounds),
     "the range of an unknown, which is never left"},
    {"subject-to", "RULE", parse_another, offsetof(problem_options, subject_to),
     "a constraint, such as \"x + y == 1\" or \"0 <= x*y <= 4\""},
    {"set", "NAME=VALUE", parse_another, offsetof(problem_options, set), "in place of a param's own value"},
    {0},
};

option_group problem_option_group(problem_options *options) {
    return (option_group){"The problem (each may repeat)", SPECS, options};
}

void problem_options_free(problem_options *options) {
    name_list_free(&options->start);
    name_list_free(&options->bounds);
    name_list_free(&options->subject_to);
    name_list_free(&options->set);
}

/* In a formula, the only letter that follows a point is an exponent's, as in 1.e3. */
static bool is_extension(const char *word, const char *point) {
    bool is_exponent = point > word && isdigit((unsigned char)point[-1]) && tolower(point[1]) == 'e' &&
                       !isalpha((unsigned char)point[2]);
    return isalpha((unsigned char)point[1]) && !is_exponent;
}

static bool is_in_a_folder(const char *word) {
    const char *slash = strchr(word, '/');
    if (slash == NULL) {
        return false;
    }
    char *folder = allocated(strndup(word, (size_t)(slash + 1 - word)));
    bool exists = access(folder, F_OK) == 0;
    free(folder);
    return exists;
}

bool names_a_file(const char *word) {
    const char *point = strrchr(word, '.');
    if (strcmp(word, "-") == 0 || (point != NULL && strcasecmp(point, ".opt") == 0) ||
        access(word, F_OK) == 0) {
        return true;
    }
    bool has_arithmetic = strpbrk(word, "+*^()=<>") != NULL;
    return !has_arithmetic && ((point != NULL && is_extension(word, point)) || is_in_a_folder(word));
}

char *problem_title(const char *source, const problem_options *options) {
    const char *slash = names_a_file(source) ? strrchr(source, '/') : NULL;
    char *title = NULL;
    size_t size = 0;
    FILE *stream = allocated(open_memstream(&title, &size));
    fputs(strcmp(source, "-") == 0 ? "The problem" : slash != NULL ? slash + 1 : source, stream);
    for (size_t i = 0; i < options->subject_to.count; i++) {
        fprintf(stream, "%s%s", i == 0 ? "  subject to  " : ",  ", options->subject_to.names[i]);
    }
    fclose(stream);
    return allocated(title);
}

bool raises_e(const char *formula) {
    for (const char *at = formula; (at = strchr(at, 'e')) != NULL; at++) {
        const char *next = at + 1 + strspn(at + 1, " ");
        bool stands_alone = at == formula || !(isalnum((unsigned char)at[-1]) || at[-1] == '_');
        if (stands_alone && (next[0] == '^' || strncmp(next, "**", 2) == 0)) {
            return true;
        }
    }
    return false;
}

void note_unknown_e(void) {
    complain("note: e is solved for, like any other name; the exponential function is exp(x)");
}

static bool has_unknown(const tw_problem *problem, const char *wanted) {
    char name[TW_NAME_SIZE] = "";
    for (int64_t j = 0; j < problem->size && strcmp(name, wanted) != 0; j++) {
        problem->name(problem->user, TW_UNKNOWN, j, name);
    }
    return strcmp(name, wanted) == 0;
}

tw_code read_problem(const char *word, bool is_file, const problem_options *options, const run_options *run,
                     tw_formula **formula, tw_error *error) {
    const tw_formula_options reading = {
        .start = options->start.names,
        .bounds = options->bounds.names,
        .subject_to = options->subject_to.names,
        .set = options->set.names,
        .threads = run->threads,
        .kernels = run->kernels,
    };
    if (is_file) {
        return tw_formula_read(word, &reading, formula, error);
    }
    tw_code code = tw_formula_parse(word, &reading, formula, error);
    if (code == TW_OK && !run->quiet && raises_e(word) && has_unknown(tw_formula_problem(*formula), "e")) {
        note_unknown_e();
    }
    return code;
}
