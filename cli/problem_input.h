/* The options of any command that takes a formula or a .opt file, and the reading. */
#ifndef CLI_PROBLEM_INPUT_H
#define CLI_PROBLEM_INPUT_H

#include "run_options.h"
#include "values.h"

#include <thalweg/formula.h>

/* All zeros are the defaults. */
typedef struct problem_options {
    name_list start, bounds, subject_to, set;
} problem_options;

option_group problem_option_group(problem_options *options);
void problem_options_free(problem_options *options);

/* Whether the word is a file's name, or is meant as one, and not a formula. */
bool names_a_file(const char *word);

tw_code read_problem(const char *word, bool is_file, const problem_options *options, const run_options *run,
                     tw_formula **formula, tw_error *error);

/* For a problem's pictures: its formula with any constraints, or its file's name. The caller frees it. */
char *problem_title(const char *source, const problem_options *options);

/* Whether a formula has the name e as the base of a power, and the note for when that e is an unknown. */
bool raises_e(const char *formula);
void note_unknown_e(void);

#endif
