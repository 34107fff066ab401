#include "commands.h"
#include "exit.h"

int predict_command(int argc, char **argv) {
    (void)argc;
    complain("%s is not built yet", argv[0]);
    return EXIT_BAD_INPUT;
}
