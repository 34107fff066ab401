/* Parsing a command's words from tables of options, which also give its help. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "values.h"

#include <stdbool.h>
#include <stddef.h>

/* Stores an option's value in `field`. Returns NULL, or what the text should have been: "a number". */
typedef const char *(*value_parser)(const char *text, void *field);

typedef struct option_spec {
    const char *name;  /* without the dashes */
    const char *value; /* what the help calls it; NULL if it takes none */
    value_parser parse;
    size_t offset; /* of its field in the group's struct */
    const char *help;
} option_spec;

/* Options that fill one struct. Commands share a group by listing it. */
typedef struct option_group {
    const char *title;
    const option_spec *specs; /* ends with a zeroed one */
    void *fields;
} option_group;

typedef struct command_syntax {
    const char *name;
    const char *operand;         /* what the help calls the word that is not an option, or the two words */
    bool operand_may_be_negated; /* it is a formula, so it may begin with a minus sign */
    name_list *last_operands;    /* if the last may repeat, gets each of them; else NULL */
    const char *description;     /* the help above the options */
    const char *examples;        /* the help below them */
    const option_group *groups;  /* ends with a zeroed one */
} command_syntax;

typedef enum parse_outcome {
    PARSE_RUN,
    PARSE_ANSWERED, /* the help or the version was printed */
    PARSE_REFUSED,  /* a message was printed */
} parse_outcome;

/* argv[0] is the command's name. `operand` has a place for each. */
parse_outcome parse_command(const command_syntax *syntax, int argc, char **argv, const char **operand);

void print_version(void);

#endif
