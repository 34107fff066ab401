/* Problems written as text, with exact derivatives. docs/language.md describes the language. */
#ifndef THALWEG_FORMULA_H
#define THALWEG_FORMULA_H

#include <thalweg/problem.h>

typedef struct tw_formula tw_formula;

/* All zeros are the defaults. Each list ends with NULL, and its texts are as the command line takes them. */
typedef struct tw_formula_options {
    const char *const *start;      /* "x=1,y[2]=0.5" */
    const char *const *bounds;     /* "x=0:1,y=-inf:5" */
    const char *const *subject_to; /* "x + y == 1" */
    const char *const *set;        /* "n=1000", in place of a param's own value */
    int threads;                   /* 0 is all cores; results have the same bits for any number */
    const char *kernels;           /* "avx512", "avx2" or "baseline"; NULL is the best */
} tw_formula_options;

/* From one expression, whose free names are the unknowns, or from statements as in a .opt file.
 * `options` may be NULL. */
TW_API tw_code tw_formula_parse(const char *text, const tw_formula_options *options, tw_formula **formula,
                                tw_error *error);

/* From a .opt file; "-" is standard input. */
TW_API tw_code tw_formula_read(const char *path, const tw_formula_options *options, tw_formula **formula,
                               tw_error *error);

/* It belongs to the formula, and serves one thread at a time. A constraint's value is its left side less its
 * right, or the middle of LOW <= A <= HIGH. */
TW_API const tw_problem *tw_formula_problem(const tw_formula *formula);

/* Frees its problem too. Accepts NULL. */
TW_API void tw_formula_free(tw_formula *formula);

#endif
