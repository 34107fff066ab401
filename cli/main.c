/* The thalweg program: picks a command. docs/command-line.md is its manual. */
#include "commands.h"
#include "exit.h"
#include "options.h"
#include "start.h"
#include "values.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct command {
    const char *name;
    const char *summary;
    int (*run)(int argc, char **argv);
} command;

static const command COMMANDS[] = {
    {"fit", "fit a regression, a curve or a likelihood to a table", fit_command},
    {"predict", "apply a saved model to a table", predict_command},
    {"minimize", "minimise a formula or a .opt file, under any bounds and constraints", minimize_command},
    {"analyze", "prove a formula convex or not, and find its critical points", analyze_command},
    {0},
};

static void print_usage(FILE *stream) {
    fputs("Usage: thalweg COMMAND [OPTIONS]\n\nCommands:\n", stream);
    for (const command *each = COMMANDS; each->name != NULL; each++) {
        fprintf(stream, "  %-10s%s\n", each->name, each->summary);
    }
    fputs("\nExamples:\n  thalweg fit houses.csv --target price\n"
          "  thalweg minimize \"100*(y - x^2)^2 + (1 - x)^2\"\n\n"
          "`thalweg COMMAND --help` lists a command's options, and `thalweg --version` prints the version.\n",
          stream);
}

static int dispatch(int argc, char **argv) {
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_BAD_INPUT;
    }
    if (find_choice(argv[1], (const char *[]){"--help", "-h", "help", NULL}) >= 0) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (strcmp(argv[1], "--version") == 0) {
        print_version();
        return EXIT_SUCCESS;
    }
    const char *name = strcmp(argv[1], "minimise") == 0 ? "minimize" : argv[1];
    for (const command *each = COMMANDS; each->name != NULL; each++) {
        if (strcmp(name, each->name) == 0) {
            return each->run(argc - 1, argv + 1);
        }
    }
    complain("\"%s\" is not a command; start with one, as in `thalweg fit TABLE --target COLUMN` or "
             "`thalweg minimize FORMULA`",
             name);
    return EXIT_BAD_INPUT;
}

int main(int argc, char **argv) {
    start_program();
    return close_output(dispatch(argc, argv));
}
