/* What the system says of this process's memory. */
#include "base/memory.h"

#include "base/threads.h"

#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    THREAD_RESERVE = 137 << 20, /* with its stack */
    SPARE = 32 << 20
};

/* The first numbers of a small file; 0 for those that it lacks. */
static void read_numbers(int file, int count, double *numbers) {
    char text[128] = {0};
    char *at = text;
    (void)!pread(file, text, sizeof text - 1, 0);
    for (int k = 0; k < count; k++) {
        numbers[k] = (double)strtoull(at, &at, 10);
    }
}

/* A container often has its own group at the root, under a name that is the host's. */
static double least_on_the_way_up(const char *root, const char *group, const char *name) {
    double least = INFINITY;
    for (const char *end = strchr(group, '\0'); end; end = memrchr(group, '/', (size_t)(end - group))) {
        char path[PATH_MAX];
        const bool fits =
            snprintf(path, sizeof path, "%s%.*s/%s", root, (int)(end - group), group, name) < PATH_MAX;
        const int file = fits ? open(path, O_RDONLY | O_CLOEXEC) : -1;
        if (file >= 0) {
            double limit = 0; /* also for "max" */
            read_numbers(file, 1, &limit);
            least = limit > 0 ? fmin(least, limit) : least;
            close(file);
        }
    }
    return least;
}

double tw_cgroup_limit(const char *membership, const char *mount) {
    FILE *stream = fopen(membership, "re");
    if (!stream) {
        return INFINITY;
    }
    double least = INFINITY;
    char line[PATH_MAX], first_version[PATH_MAX];
    snprintf(first_version, sizeof first_version, "%s/memory", mount);
    while (fgets(line, sizeof line, stream)) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        const char *group = strsep(&rest, "\n");
        if (group && !*controllers) {
            least = fmin(least, least_on_the_way_up(mount, group, "memory.max"));
            least = fmin(least, least_on_the_way_up(mount, group, "memory.high"));
        } else if (group && strstr(controllers, "memory")) {
            least = fmin(least, least_on_the_way_up(first_version, group, "memory.limit_in_bytes"));
        }
    }
    fclose(stream);
    return least;
}

static double soft_limit(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY ? (double)limit.rlim_cur
                                                                               : INFINITY;
}

static double own_limit(void) {
    return fmin(soft_limit(RLIMIT_AS), soft_limit(RLIMIT_DATA));
}

/* As it is loaded, OpenBLAS reserves as much for each core as it does later for each thread. */
double tw_memory_limit(void) {
    const double physical = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    const double container = tw_cgroup_limit("/proc/self/cgroup", "/sys/fs/cgroup");
    const double unreserved = fmax(own_limit() - 2.0 * tw_thread_count(0) * THREAD_RESERVE, SPARE);
    return fmin(fmin(physical, container), unreserved);
}

int tw_threads_within_limits(int wanted) {
    for (int threads = wanted; isfinite(own_limit()); threads--) {
        const size_t bytes = (size_t)threads * THREAD_RESERVE + SPARE;
        void *trial =
            mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (threads == 0 || trial != MAP_FAILED) {
            munmap(trial, bytes);
            return threads;
        }
    }
    return wanted;
}

int tw_memory_open_meter(void) {
    return open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
}

tw_resident tw_memory_resident(int meter) {
    double pages[3]; /* mapped, resident, and resident from files */
    read_numbers(meter, 3, pages);
    const double page = (double)sysconf(_SC_PAGESIZE);
    return (tw_resident){(pages[1] - pages[2]) * page, pages[2] * page};
}
