/* Fits a .npy table of 1.5 times the allowed memory, and prints the bytes that came from the disk and the
 * seconds of each pass. The page cache may keep only so many bytes of the table: the pieces that came first
 * are dropped, as they would be on a machine that small. */
#include "require.h"

#include <fcntl.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <thalweg/thalweg.h>

enum {
    BLOCK_BYTES = 512, /* of ru_inblock */
    PIECE_BYTES = 1 << 22
};

static const double LOOK_SECONDS = 4e-3;

typedef struct cache {
    int file;
    char *pages;
    int64_t pieces;
    double room;
    double *arrivals; /* of each piece, as the bytes that had been read by then; 0 if it is absent */
    double looked_at;
} cache;

typedef struct stopwatch {
    cache cache;
    double size;
    double fraction; /* of the present pass */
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
    if (bytes - watch->bytes_before > watch->size / 10) {
        printf("%.0f %.6f\n", bytes - watch->bytes_before, now - watch->began);
    }
    watch->began = now;
    watch->bytes_before = bytes;
}

/* Pages that are mapped stay, and go at a later call. */
static void evict(cache *own) {
    const double now = bytes_read();
    for (int64_t piece = 0; piece < own->pieces; piece++) {
        double *arrival = &own->arrivals[piece];
        unsigned char present = 0;
        if (*arrival == 0) {
            require(mincore(own->pages + piece * PIECE_BYTES, 1, &present) == 0, "mincore");
            *arrival = present & 1 ? now : 0;
        } else if (now - *arrival > own->room) {
            posix_fadvise(own->file, piece * PIECE_BYTES, PIECE_BYTES, POSIX_FADV_DONTNEED);
            *arrival = 0;
        }
    }
    own->looked_at = omp_get_wtime();
}

static void follow(void *user, const char *stage, double fraction) {
    (void)stage;
    stopwatch *watch = user;
    if (fraction < watch->fraction) {
        end_pass(watch);
    }
    watch->fraction = fraction;
    if (omp_get_wtime() > watch->cache.looked_at + LOOK_SECONDS) {
        evict(&watch->cache);
    }
}

int main(int argc, char **argv) {
    if (argc != 5) {
        errx(EXIT_FAILURE, "usage: disk_passes X.npy y.npy linear|logistic CACHED_BYTES");
    }
    const int file = open(argv[1], O_RDONLY);
    struct stat status;
    require(file >= 0 && fstat(file, &status) == 0, argv[1]);
    const int64_t pieces = (status.st_size + PIECE_BYTES - 1) / PIECE_BYTES;
    stopwatch watch = {.cache = {.file = file,
                                 .pages = mmap(NULL, status.st_size, PROT_READ, MAP_SHARED, file, 0),
                                 .pieces = pieces,
                                 .room = strtod(argv[4], NULL),
                                 .arrivals = zeros(pieces, sizeof(double))},
                       .size = (double)status.st_size};
    require(watch.cache.pages != MAP_FAILED, argv[1]);
    posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);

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
    free(watch.cache.arrivals);
    return EXIT_SUCCESS;
}
