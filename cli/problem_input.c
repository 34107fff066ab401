#include "problem_input.h"

#include "memory.h"

#include <ctype.h>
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
    return is_file ? tw_formula_read(word, &reading, formula, error)
                   : tw_formula_parse(word, &reading, formula, error);
}
