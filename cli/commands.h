/* The commands. Each takes its own name and the words after it, and returns the exit code. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

int fit_command(int argc, char **argv);
int predict_command(int argc, char **argv);
int minimize_command(int argc, char **argv);
int analyze_command(int argc, char **argv);

#endif
