/* Fits a .npy table of 1.5 times the allowed memory, and prints the bytes that came from the disk and the
 * seconds of each pass. What a pass has read is dropped from the page cache behind it, as it would be on a
 * machine that small. */
#include "require.h"

#include <fcntl.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <thalweg/thalweg.h>

enum {
    BLOCK_BYTES = 512, /* of ru_inblock */
    DROPS_IN_PASS = 32
};

typedef struct stopwatch {
    int file;
    double size;
    double fraction, dropped_at; /* of the present pass */
    double began, bytes_before;
} stopwatch;

static double bytes_read(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_inblock * BLOCK_BYTES;
}

/* The progress of a small step, such as a factorisation, is no pass. */
static void end_pass(stopwatch *watch) {
    const double now = omp_get_wtime(), bytes = bytes_read();
    if (bytes - watch->bytes_before > watch->size / 2) {
        printf("%.0f %.6f\n", bytes - watch->bytes_before, now - watch->began);
    }
    watch->began = now;
    watch->bytes_before = bytes;
    watch->dropped_at = 0;
}

static void drop(const stopwatch *watch, double from, double to) {
    if (from < to) {
        posix_fadvise(watch->file, (off_t)(from * watch->size), (off_t)((to - from) * watch->size),
                      POSIX_FADV_DONTNEED);
    }
}

/* It spares the part that the threads are in. Pages that are mapped stay, and go at a later call. */
static void follow(void *user, const char *stage, double fraction) {
    (void)stage;
    stopwatch *watch = user;
    if (fraction < watch->fraction) {
        end_pass(watch);
    }
    watch->fraction = fraction;
    if (fraction >= watch->dropped_at + 1.0 / DROPS_IN_PASS && fraction < 1) {
        watch->dropped_at = fraction;
        drop(watch, 0, fraction - 0.1);
        drop(watch, fraction + 0.1, 1);
    }
}

int main(int argc, char **argv) {
    if (argc != 4) {
        errx(EXIT_FAILURE, "usage: disk_passes X.npy y.npy linear|logistic");
    }
    stopwatch watch = {.file = open(argv[1], O_RDONLY)};
    struct stat status;
    require(watch.file >= 0 && fstat(watch.file, &status) == 0, argv[1]);
    watch.size = (double)status.st_size;
    drop(&watch, 0, 1);

    const tw_fit_options options = {.target = "y",
                                    .model = strcmp(argv[3], "logistic") == 0 ? TW_LOGISTIC : TW_LINEAR,
                                    .progress = follow,
                                    .user = &watch};
    tw_table *table = NULL;
    tw_fit_result result;
    tw_error error;
    if (tw_table_read(argv[1], &(tw_read_options){.memory = (int64_t)(watch.size / 1.5)}, &table, &error) !=
            TW_OK ||
        tw_table_read_column(table, "y", argv[2], &error) != TW_OK) {
        errx(EXIT_FAILURE, "%s", error.message);
    }
    end_pass(&watch);
    if (tw_fit(table, &options, &result, &error) != TW_OK || result.status != TW_CONVERGED) {
        errx(EXIT_FAILURE, "the fit failed");
    }
    end_pass(&watch);
    tw_fit_result_free(&result);
    tw_table_free(table);
    return EXIT_SUCCESS;
}
