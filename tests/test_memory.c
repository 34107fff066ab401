/* The limits of control groups, the pager's arrays, and spools. */
#include "base/memory.h"
#include "base/spool.h"
#include "numerics.h"

#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct folder {
    char path[64];
} folder;

/* Makes the folders on the way too. */
static void put(const folder *root, const char *name, const char *text) {
    char path[256];
    snprintf(path, sizeof path, "%s/%s", root->path, name);
    for (char *slash = path + strlen(root->path); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, S_IRWXU);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static double limit_in(const folder *root) {
    char membership[128];
    snprintf(membership, sizeof membership, "%s/membership", root->path);
    return tw_cgroup_limit(membership, root->path);
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void the_least_limit_of_any_ancestor_counts(void **state) {
    (void)state;
    folder root = {"/tmp/thalweg-XXXXXX"};
    assert_non_null(mkdtemp(root.path));
    assert_true(isinf(limit_in(&root)));
    put(&root, "membership", "0::/user/job\n");
    put(&root, "user/job/memory.max", "max\n");
    assert_true(isinf(limit_in(&root)));
    put(&root, "user/memory.max", "9000\n");
    assert_true(limit_in(&root) == 9000);
    put(&root, "user/job/memory.high", "8000\n");
    assert_true(limit_in(&root) == 8000);

    /* The first version, as a container sees it: its group is the root, under the host's name. */
    put(&root, "membership", "5:cpu,cpuacct:/other\n4:memory:/docker/3f2a\n0::/\n");
    put(&root, "memory/other/memory.limit_in_bytes", "1\n");
    put(&root, "memory/memory.limit_in_bytes", "7000\n");
    assert_true(limit_in(&root) == 7000);
    nftw(root.path, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

static void arrays_keep_their_cells_when_their_pages_go(void **state) {
    (void)state;
    const int64_t count = 6 << 20;
    tw_pager *pager = tw_pager_create(TW_LEAST_MEMORY);
    int64_t *cells = tw_pager_allocate_zeros(pager, count, sizeof *cells);
    assert_non_null(cells);
    assert_true(tw_pager_overflows(pager));
    int64_t wrong = 0;
    for (int64_t round = 0; round < 2; round++) {
        for (int64_t i = 0; i < count; i += 500) {
            tw_pager_touch(pager, cells + i);
            wrong += cells[i] != round * i;
            cells[i] = i;
        }
    }
    assert_int_equal(wrong, 0);
    tw_pager_free(pager, cells);
    assert_false(tw_pager_overflows(pager));
    tw_pager_close(pager);
}

/* The range starts inside a page, and runs past the array's end. */
static void letting_go_loses_nothing(void **state) {
    (void)state;
    static const int64_t limits[] = {1, 1 << 30}; /* for a file, and for the heap */
    const int64_t count = 1 << 16;
    for (size_t k = 0; k < sizeof limits / sizeof *limits; k++) {
        tw_pager *pager = tw_pager_create(limits[k]);
        int64_t *cells = tw_pager_allocate(pager, count, sizeof *cells);
        assert_non_null(cells);
        for (int64_t i = 0; i < count; i++) {
            cells[i] = i;
        }
        tw_pager_let_go(pager, cells + 1001, INT32_MAX);
        int64_t wrong = 0;
        for (int64_t i = 0; i < count; i++) {
            wrong += cells[i] != i;
        }
        assert_int_equal(wrong, 0);
        tw_pager_free(pager, cells);
        tw_pager_close(pager);
    }
}

/* The limits put the move to a file before the first piece, amid the pieces, and nowhere. */
static void a_spool_gives_back_its_bytes_wherever_they_lie(void **state) {
    (void)state;
    static const int64_t limits[] = {1, 28 << 20, 1 << 30};
    for (size_t k = 0; k < sizeof limits / sizeof *limits; k++) {
        tw_spool spool = {.pager = tw_pager_create(limits[k])};
        const int64_t count = 1 << 19;
        for (int64_t i = 0; i < count; i++) {
            assert_int_equal(tw_spool_add(&spool, &i, sizeof i, NULL), TW_OK);
        }
        void *memory = NULL;
        assert_int_equal(tw_spool_finish(&spool, &memory, NULL), TW_OK);
        int64_t wrong = 0;
        for (int64_t i = 0; i < count + TW_PADDING / 8; i++) {
            wrong += ((const int64_t *)memory)[i] != (i < count ? i : 0);
        }
        assert_int_equal(wrong, 0);
        tw_pager_free(spool.pager, memory);
        tw_pager_close(spool.pager);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_least_limit_of_any_ancestor_counts),
        cmocka_unit_test(arrays_keep_their_cells_when_their_pages_go),
        cmocka_unit_test(letting_go_loses_nothing),
        cmocka_unit_test(a_spool_gives_back_its_bytes_wherever_they_lie),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
