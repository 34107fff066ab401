#include "options.h"

#include "exit.h"
#include "text.h"

#include <assert.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_OPTIONS = 96,
    HELP_INDENT = 26,
    /* What getopt_long returns. Each option has its own code, or it would not notice an ambiguous prefix. */
    CODE_OPERAND = 1,
    CODE_HELP = 256,
    CODE_VERSION,
    CODE_FIRST_SPEC,
};

/* A command's groups laid end to end, in the form that getopt_long reads. */
typedef struct option_index {
    struct option longs[MOST_OPTIONS + 3];
    const option_spec *specs[MOST_OPTIONS];
    void *fields[MOST_OPTIONS];
} option_index;

void print_version(void) {
    printf("thalweg %s\n", tw_version());
}

static void print_option(const char *name, const char *value, const char *help) {
    int used = printf("  --%s %s", name, value != NULL ? value : "");
    printf("%*s", HELP_INDENT - used, "");
    print_wrapped(help, HELP_INDENT);
}

static void print_help(const command_syntax *syntax) {
    printf("Usage: thalweg %s %s [OPTIONS]\n\n", syntax->name, syntax->operand);
    print_wrapped(syntax->description, 0);
    for (const option_group *group = syntax->groups; group->specs != NULL; group++) {
        printf("\n%s:\n", group->title);
        for (const option_spec *spec = group->specs; spec->name != NULL; spec++) {
            print_option(spec->name, spec->value, spec->help);
        }
    }
    print_option("help", NULL, "print this help");
    print_option("version", NULL, "print the version");
    printf("\nExamples:\n%s", syntax->examples);
}

static void index_options(const command_syntax *syntax, option_index *index) {
    int count = 0;
    for (const option_group *group = syntax->groups; group->specs != NULL; group++) {
        for (const option_spec *spec = group->specs; spec->name != NULL; spec++, count++) {
            assert(count < MOST_OPTIONS);
            int argument = spec->value != NULL ? required_argument : no_argument;
            index->longs[count] = (struct option){spec->name, argument, NULL, CODE_FIRST_SPEC + count};
            index->specs[count] = spec;
            index->fields[count] = (char *)group->fields + spec->offset;
        }
    }
    index->longs[count] = (struct option){"help", no_argument, NULL, CODE_HELP};
    index->longs[count + 1] = (struct option){"version", no_argument, NULL, CODE_VERSION};
}

/* How many letters two words share at their start and at their end: nearly all, after one slip. */
static size_t shared_ends(const char *typed, size_t typed_length, const char *name) {
    size_t name_length = strlen(name);
    size_t most = typed_length < name_length ? typed_length : name_length;
    size_t start = 0;
    while (start < most && typed[start] == name[start]) {
        start++;
    }
    size_t end = 0;
    while (start + end < most && typed[typed_length - 1 - end] == name[name_length - 1 - end]) {
        end++;
    }
    return start + end;
}

/* NULL if no option shares more than half of the typed name. */
static const char *nearest_option(const option_index *index, const char *word) {
    const char *typed = word + strspn(word, "-");
    size_t length = strcspn(typed, "=");
    const char *nearest = NULL;
    size_t best = length / 2;
    for (const struct option *option = index->longs; option->name != NULL; option++) {
        size_t shared = shared_ends(typed, length, option->name);
        if (shared > best) {
            best = shared;
            nearest = option->name;
        }
    }
    return nearest;
}

static void refuse_option(const command_syntax *syntax, const option_index *index, const char *word) {
    int length = (int)strcspn(word, "=");
    const char *nearest = nearest_option(index, word);
    if (optopt >= CODE_HELP) {
        complain("%.*s takes no value", length, word);
    } else if (nearest != NULL) {
        complain("unknown option %.*s; did you mean --%s?", length, word, nearest);
    } else {
        complain("unknown option %.*s; `thalweg %s --help` lists the options", length, word, syntax->name);
    }
}

static void refuse_missing_value(const option_spec *spec) {
    complain("--%s needs a value: --%s %s", spec->name, spec->name, spec->value);
}

/* Whether a word is "--name" or "--name=VALUE", with any number of dashes. */
static bool is_spelled_as_option(const char *word) {
    char next = word[strspn(word, "-abcdefghijklmnopqrstuvwxyz")];
    return word[0] == '-' && (next == '\0' || next == '=');
}

static bool names_option(const option_index *index, const char *word) {
    if (strncmp(word, "--", 2) != 0) {
        return strcmp(word, "-h") == 0;
    }
    const struct option *option = index->longs;
    while (option->name != NULL && strncmp(option->name, word + 2, strcspn(word + 2, "=")) != 0) {
        option++;
    }
    return option->name != NULL;
}

/* Whether a word that getopt_long would take for options is a formula. "-x^2" is. "-x" and "--x" are if
 * there is no formula yet, but "--jsn" is a slip. */
static bool is_negated_formula(const option_index *index, const char *word, const char *operand) {
    if (word == NULL || word[0] != '-' || names_option(index, word)) {
        return false;
    }
    bool is_slip = word[1] == '-' && strlen(word) > strlen("--xy") && nearest_option(index, word) != NULL;
    return !is_spelled_as_option(word) || (operand == NULL && !is_slip);
}

/* `word` is the option as it was typed. */
static bool take_option(const option_spec *spec, void *field, const char *word) {
    bool took_next_option = optarg != NULL && strchr(word, '=') == NULL && strncmp(optarg, "--", 2) == 0 &&
                            is_spelled_as_option(optarg);
    if (took_next_option) {
        refuse_missing_value(spec);
        return false;
    }
    const char *wanted = spec->parse(optarg, field);
    if (wanted != NULL) {
        complain("--%s must be %s, not \"%s\"", spec->name, wanted, optarg);
    }
    return wanted == NULL;
}

static int last_operand(const command_syntax *syntax) {
    return strchr(syntax->operand, ' ') != NULL;
}

static bool take_operand(const command_syntax *syntax, const char *word, const char **operand) {
    const int place = *operand != NULL ? last_operand(syntax) : 0;
    operand += place;
    if (syntax->last_operands != NULL && place == last_operand(syntax)) {
        parse_another(word, syntax->last_operands);
        *operand = syntax->last_operands->names[0];
        return true;
    }
    if (*operand != NULL) {
        complain("%s takes one %s, but got \"%s\" and \"%s\"; put quotes around anything with spaces, and "
                 "join a list with commas",
                 syntax->name, syntax->operand, *operand, word);
        return false;
    }
    *operand = word;
    return true;
}

static parse_outcome take_word(const command_syntax *syntax, const option_index *index, int code,
                               const char *word, const char **operand) {
    switch (code) {
    case 'h':
    case CODE_HELP:
        print_help(syntax);
        return PARSE_ANSWERED;
    case CODE_VERSION:
        print_version();
        return PARSE_ANSWERED;
    case '?':
        refuse_option(syntax, index, word);
        return PARSE_REFUSED;
    case ':':
        refuse_missing_value(index->specs[optopt - CODE_FIRST_SPEC]);
        return PARSE_REFUSED;
    case CODE_OPERAND:
        return take_operand(syntax, word, operand) ? PARSE_RUN : PARSE_REFUSED;
    default:
        code -= CODE_FIRST_SPEC;
        return take_option(index->specs[code], index->fields[code], word) ? PARSE_RUN : PARSE_REFUSED;
    }
}

parse_outcome parse_command(const command_syntax *syntax, int argc, char **argv, const char **operand) {
    option_index index = {0};
    index_options(syntax, &index);
    operand[0] = operand[last_operand(syntax)] = NULL;

    for (;;) {
        const char *word = argv[optind];
        int code = CODE_OPERAND;
        if (syntax->operand_may_be_negated && is_negated_formula(&index, word, *operand)) {
            optind++;
        } else {
            code = getopt_long(argc, argv, "-:h", index.longs, NULL); /* in order, and without messages */
        }
        if (code == -1) {
            break;
        }
        parse_outcome outcome = take_word(syntax, &index, code, word, operand);
        if (outcome != PARSE_RUN) {
            return outcome;
        }
    }
    for (int after_dashes = optind; after_dashes < argc; after_dashes++) {
        if (!take_operand(syntax, argv[after_dashes], operand)) {
            return PARSE_REFUSED;
        }
    }
    if (operand[last_operand(syntax)] == NULL) {
        complain("%s needs %s%s; `thalweg %s --help` has examples", syntax->name,
                 last_operand(syntax) ? "" : "a ", syntax->operand, syntax->name);
        return PARSE_REFUSED;
    }
    return PARSE_RUN;
}
