#include "start.h"

#include "clock.h"
#include "interrupt.h"
#include "lost_file.h"
#include "text.h"

#include <fcntl.h>
#include <unistd.h>

/* A standard stream that was closed would share its number with the next file to be opened, and messages
 * would land in that. What takes the number here fails each read and write, as the closed stream would. */
static void hold_closed_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (fcntl(stream, F_GETFD) < 0) {
            open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
        }
    }
}

void start_program(void) {
    clock_start();
    hold_closed_streams();
    text_start();
    interrupt_by_exiting();
    report_lost_files();
}
