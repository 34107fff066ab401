#include "progress.h"

#include "clock.h"
#include "text.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    BAR_WIDTH = 24,
    LONGEST_LINE = 256,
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

static bool is_due(void) {
    double now = clock_seconds();
    if (now < FIRST_DRAW_SECONDS || now < last_draw_seconds + REDRAW_SECONDS) {
        return false;
    }
    last_draw_seconds = now;
    return true;
}

static void show(const char *line) {
    on_screen = 1;
    fprintf(stderr, "%s%.*s", ERASE_LINE, screen_width() - 1, line); /* a wrapped line cannot be erased */
}

static void draw_bar(void *user, const char *stage, double fraction) {
    (void)user;
    if (!is_due()) {
        return;
    }
    fraction = fmin(fmax(fraction, 0), 1);
    char bar[BAR_WIDTH + 1] = {0};
    memset(bar, '.', BAR_WIDTH);
    memset(bar, '#', (size_t)(fraction * BAR_WIDTH));
    char line[LONGEST_LINE];
    snprintf(line, sizeof line, "[%s] %3.0f%% %4.0f s  %s", bar, floor(100 * fraction), last_draw_seconds,
             stage);
    show(line);
}

void progress_show_iterate(const tw_iterate *iterate) {
    if (!is_due()) {
        return;
    }
    char line[LONGEST_LINE];
    int length = snprintf(line, sizeof line, "%.0f s  iteration %s  objective %.8g", last_draw_seconds,
                          grouped(iterate->iteration).text, iterate->objective);
    if (iterate->violation > 0) {
        length +=
            snprintf(line + length, sizeof line - (size_t)length, "  violation %.1e", iterate->violation);
    }
    if (!isnan(iterate->gradient_norm)) {
        snprintf(line + length, sizeof line - (size_t)length, "  gradient %.1e", iterate->gradient_norm);
    }
    show(line);
}

bool progress_wanted(bool quiet) {
    const char *terminal = getenv("TERM");
    bool dumb = terminal != NULL && strcmp(terminal, "dumb") == 0;
    return !quiet && !dumb && isatty(STDERR_FILENO);
}

tw_progress progress_bar(bool quiet) {
    return progress_wanted(quiet) ? draw_bar : NULL;
}

void progress_erase(void) {
    if (on_screen) {
        on_screen = 0;
        (void)!write(STDERR_FILENO, ERASE_LINE, sizeof ERASE_LINE - 1);
    }
}
