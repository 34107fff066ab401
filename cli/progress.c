#include "progress.h"

#include "clock.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    BAR_WIDTH = 24,
    USUAL_SCREEN_WIDTH = 80,
};

static const double FIRST_DRAW_SECONDS = 0.5; /* a shorter run would only flicker */
static const double REDRAW_SECONDS = 0.1;
static const char ERASE_LINE[] = "\r\033[K";

static volatile sig_atomic_t on_screen;
static double last_draw_seconds;

static int screen_width(void) {
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    return size.ws_col > 0 ? size.ws_col : USUAL_SCREEN_WIDTH;
}

static void draw(void *user, const char *stage, double fraction) {
    (void)user;
    double now = clock_seconds();
    if (now < FIRST_DRAW_SECONDS || now < last_draw_seconds + REDRAW_SECONDS) {
        return;
    }
    last_draw_seconds = now;

    fraction = fmin(fmax(fraction, 0), 1);
    char bar[BAR_WIDTH + 1] = {0};
    memset(bar, '.', BAR_WIDTH);
    memset(bar, '#', (size_t)(fraction * BAR_WIDTH));
    char line[256];
    snprintf(line, sizeof line, "[%s] %3.0f%% %4.0f s  %s", bar, floor(100 * fraction), now, stage);

    on_screen = 1;
    fprintf(stderr, "%s%.*s", ERASE_LINE, screen_width() - 1, line); /* a wrapped line cannot be erased */
}

tw_progress progress_bar(bool quiet) {
    const char *terminal = getenv("TERM");
    bool dumb = terminal != NULL && strcmp(terminal, "dumb") == 0;
    return quiet || dumb || !isatty(STDERR_FILENO) ? NULL : draw;
}

void progress_erase(void) {
    if (on_screen) {
        on_screen = 0;
        (void)!write(STDERR_FILENO, ERASE_LINE, sizeof ERASE_LINE - 1);
    }
}
