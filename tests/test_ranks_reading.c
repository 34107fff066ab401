/* The parts that ranks read of a table, one below another, are the table that one process reads: with the
 * same kinds of column, the same cells, the same faults and the same notes. */
#include "files.h"
#include "numerics.h"
#include "ranks.h"

#include <glob.h>
#include <thalweg/fit.h>

enum {
    ROWS = 9000, /* of some 30 bytes, which is enough to be cut */
    MOST_SHARDS = 6
};

typedef struct shared_read {
    const char *const *paths;
    const char *column; /* a .npy file to add, or NULL */
    tw_table *tables[MOST_RANKS + 1];
    tw_error errors[MOST_RANKS + 1];
} shared_read;

/* One process alone takes the place after the ranks'. */
static void read_on_rank(void *context, const tw_communicator *communicator) {
    shared_read *job = context;
    const int rank = communicator ? communicator->rank : MOST_RANKS;
    const tw_read_options options = {.threads = 1, .communicator = communicator};
    if (tw_table_read_shards(job->paths, &options, &job->tables[rank], &job->errors[rank]) == TW_OK &&
        job->column) {
        tw_table_read_column(job->tables[rank], "added", job->column, NULL);
    }
}

static void compare_cells(const tw_column *part, const tw_column *whole, int64_t first, int64_t rows) {
    assert_string_equal(part->name, whole->name);
    assert_string_equal(part->fault ? part->fault : "", whole->fault ? whole->fault : "");
    assert_int_equal(part->is_row_label, whole->is_row_label);
    assert_int_equal(!part->levels, !whole->levels);
    for (int64_t row = 0; !whole->fault && row < rows; row++) {
        double got = 0, want = 0;
        tw_column_read(part, NULL, row, 1, &got);
        tw_column_read(whole, NULL, first + row, 1, &want);
        if (whole->levels && want >= 0 && got >= 0) {
            assert_string_equal(part->levels[(int64_t)got], whole->levels[(int64_t)want]);
        } else {
            assert_true(got == want ||
                        (isnan(got) && isnan(want) && (part->has_missing || !whole->has_missing)));
        }
    }
}

static void compare_tables(const tw_table *part, const tw_table *whole, int64_t first) {
    assert_int_equal(part->column_count, whole->column_count);
    assert_true(first + part->rows <= whole->rows);
    for (int64_t j = 0; j < whole->column_count; j++) {
        compare_cells(&part->columns[j], &whole->columns[j], first, part->rows);
    }
    assert_int_equal(part->notes.count, whole->notes.count);
    for (int64_t i = 0; i < whole->notes.count; i++) {
        if (!strstr(tw_table_note(whole, i), "sum of the rows")) { /* which a pile says without its line */
            assert_string_equal(tw_table_note(part, i), tw_table_note(whole, i));
        }
    }
}

/* Returns the number of ranks that have rows. */
static int compare_reads(const char *const *paths, const char *column, int ranks) {
    shared_read job = {paths, .column = column};
    read_on_rank(&job, NULL);
    run_world(&(world){ranks, read_on_rank, .context = &job});
    const tw_table *whole = job.tables[MOST_RANKS];
    int64_t first = 0;
    int busy = 0;
    for (int rank = 0; rank < ranks; rank++) {
        assert_string_equal(job.tables[rank] ? "" : job.errors[rank].message,
                            whole ? "" : job.errors[MOST_RANKS].message);
        if (whole) {
            compare_tables(job.tables[rank], whole, first);
            first += job.tables[rank]->rows;
            busy += job.tables[rank]->rows > 0;
        }
        tw_table_free(job.tables[rank]);
    }
    assert_int_equal(first, whole ? whole->rows : 0);
    tw_table_free(job.tables[MOST_RANKS]);
    return busy;
}

static void tables_as_people_save_them(void **state) {
    (void)state;
    glob_t found;
    assert_int_equal(glob(TW_TEST_DATA "/worked/files/*", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *const paths[] = {found.gl_pathv[i], NULL};
        tw_table *table = NULL;
        if (tw_table_read(*paths, NULL, &table, NULL) == TW_OK) {
            compare_reads(paths, NULL, 3);
        }
        tw_table_free(table);
    }
    globfree(&found);
}

/* A column's usual cells, as formats of a small number, and one that differs in a late row. */
typedef struct surprise {
    const char *early, *late, *odd;
} surprise;

static const surprise SURPRISES[] = {
    {"%d.5", "%d.25", "oops"},
    {"%d.5", "%d.25", "inf"},
    {"%d", "%d", "n/a"},
    {"%d", "3+", NULL},
    {"", "%d", NULL},
    {"", "word%d", NULL},
    {"", "", NULL},
    {"0%d/03/2024", "0%d/04/2024", "25/04/2024"},
    {"0%d/03/2024", "0%d/04/2024", NULL},
    {"\"%d,250\"", "\"%d,500\"", "\"7,5\""},
    {"%d kg", "%d kg", "3 lb"},
    {"%d%%", "%d%%", NULL},
    {"red%d", "Red%d", NULL},
    {"text%d", "%d", NULL},
    {"\"two\nlines, %d\n\"", "\"\n\n\n%d,1,1\n\"", NULL},
    {"%d", "%d", "1,2"},
    {"%d", "%d", "\"open"},
};

static void write_rows(FILE *out, surprise column, int first, int end) {
    for (int row = first; row < end; row++) {
        fprintf(out, "%d.0625,", row % 1000);
        fprintf(out,
                row == 3 * ROWS / 5 && column.odd ? column.odd
                                                  : (row < ROWS / 3 ? column.early : column.late),
                1 + row % 7);
        fprintf(out, ",%d.000000000125\r\n", row % 10);
    }
}

static scratch_file write_table(const char *above, surprise column, int first, int end, const char *below) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    fputs(above, out);
    write_rows(out, column, first, end);
    fputs(below, out);
    fclose(out);
    const scratch_file file = write_scratch(text, size);
    free(text);
    return file;
}

static void one_file_is_cut(void **state) {
    (void)state;
    for (int k = 0; k < COUNT_OF(SURPRISES); k++) {
        const scratch_file file =
            write_table("A title\n\nx,odd,y\n", SURPRISES[k], 0, ROWS, "\nSource: a survey\n");
        for (int ranks = 2; ranks <= MOST_RANKS; ranks += 3) {
            const int busy = compare_reads((const char *const[]){file.path, NULL}, NULL, ranks);
            assert_true(busy == 0 || busy >= ranks - 1);
        }
        unlink(file.path);
    }
}

static void a_last_row_of_sums_is_seen_across_the_cuts(void **state) {
    (void)state;
    const scratch_file file =
        write_table("x,odd,y\n", (surprise){"1", "2", NULL}, 0, ROWS, "4496062.5,15000,40500\n");
    tw_table *table = NULL;
    assert_int_equal(tw_table_read(file.path, NULL, &table, NULL), TW_OK);
    assert_int_equal(table->rows, ROWS);
    tw_table_free(table);
    assert_int_equal(compare_reads((const char *const[]){file.path, NULL}, NULL, 3), 3);
    unlink(file.path);
}

/* Uneven ones, of which the first and a later one are empty, and the last has no header. */
static void shards_are_dealt_out(void **state) {
    (void)state;
    static const int ends[MOST_SHARDS + 1] = {0, 0, ROWS / 4, ROWS / 4, ROWS / 2, 2 * ROWS / 3, ROWS};
    for (int k = 0; k < COUNT_OF(SURPRISES); k++) {
        scratch_file files[MOST_SHARDS];
        const char *paths[MOST_SHARDS + 1] = {NULL};
        for (int i = 0; i < MOST_SHARDS; i++) {
            files[i] = write_table(i == 0 || i == MOST_SHARDS - 1 ? "" : "x,odd,y\n", SURPRISES[k], ends[i],
                                   ends[i + 1], "");
            paths[i] = files[i].path;
        }
        const int busy = compare_reads(paths, NULL, 2 + k % 4);
        assert_true(busy != 1);
        for (int i = 0; i < MOST_SHARDS; i++) {
            unlink(paths[i]);
        }
    }
}

/* Only the late lines have queries, and the index `late`. */
static scratch_file write_libsvm(int first, int end, const char *late) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    for (int row = first; row < end; row++) {
        fprintf(out, "%d %s%d:0.03125 %d:%d.000000125 %s\n", row % 2, row > ROWS / 2 ? "qid:7 " : "",
                1 + row % 5, 7 + row % 3, row % 10, row == 3 * ROWS / 4 ? late : "");
    }
    fclose(out);
    const scratch_file file = write_scratch(text, size - (size > 0));
    free(text);
    return file;
}

static void libsvm_gets_the_columns_of_all_its_parts(void **state) {
    (void)state;
    static const char *const lates[] = {"12:1", "0:1", "2000000000:1", "oops", "20:1 20:2"};
    for (int k = 0; k < COUNT_OF(lates); k++) {
        const scratch_file files[] = {write_libsvm(0, ROWS, lates[k]), write_libsvm(0, ROWS / 3, ""),
                                      write_libsvm(0, 0, ""), write_libsvm(ROWS / 3, ROWS, lates[k])};
        const char *const whole[] = {files[0].path, NULL}, *const shards[] = {files[1].path, files[2].path,
                                                                              files[3].path, NULL};
        assert_int_equal(compare_reads(whole, NULL, 3), k < 3 ? 3 : 0);
        assert_int_equal(compare_reads(shards, NULL, 3), k < 3 ? 2 : 0);
        tw_table *one = NULL, *joined = NULL;
        tw_error error;
        tw_table_read(*whole, NULL, &one, NULL);
        if (tw_table_read_shards(shards, NULL, &joined, &error) == TW_OK) {
            compare_tables(joined, one, 0);
        } else {
            assert_says(error.message, files[3].path);
            assert_says(error.message, "line 3751");
        }
        tw_table_free(one);
        tw_table_free(joined);
        for (int i = 0; i < COUNT_OF(files); i++) {
            unlink(files[i].path);
        }
    }
}

static scratch_file write_array(int rows, int columns, bool by_columns, bool single) {
    char bytes[128 + 8 * 40] = "\x93NUMPY\x01\x00\x76";
    memset(bytes + 10, ' ', 118);
    sprintf(bytes + 10, "{'descr': '<f%d', 'fortran_order': %s, 'shape': (%d, %d)}", single ? 4 : 8,
            by_columns ? "True" : "False", rows, columns);
    const size_t size = single ? sizeof(float) : sizeof(double);
    for (int i = 0; i < rows * columns; i++) {
        const double cell = 100 * rows + i;
        memcpy(bytes + 128 + (size_t)i * size, single ? (const void *)&(float){(float)cell} : &cell, size);
    }
    return write_scratch(bytes, 128 + (size_t)(rows * columns) * size);
}

static void arrays_are_cut_by_rows(void **state) {
    (void)state;
    const scratch_file files[] = {write_array(11, 3, false, true),  write_array(11, 3, true, false),
                                  write_array(0, 3, false, true),   write_array(2, 3, false, true),
                                  write_array(11, 1, false, false), write_array(24, 1, false, false)};
    for (int ranks = 2; ranks <= MOST_RANKS; ranks++) {
        assert_int_equal(compare_reads((const char *const[]){files[0].path, NULL}, files[4].path, ranks),
                         ranks);
        assert_int_equal(compare_reads((const char *const[]){files[1].path, NULL}, files[4].path, ranks),
                         ranks);
        assert_int_equal(compare_reads((const char *const[]){files[3].path, NULL}, NULL, ranks), 2);
        const char *const shards[] = {files[0].path, files[2].path, files[1].path, files[3].path, NULL};
        assert_int_equal(compare_reads(shards, files[5].path, ranks), ranks);
    }
    for (int i = 0; i < COUNT_OF(files); i++) {
        unlink(files[i].path);
    }
}

static void a_part_is_not_fitted_alone(void **state) {
    (void)state;
    const scratch_file file = write_array(11, 3, false, true);
    shared_read job = {.paths = (const char *const[]){file.path, NULL}};
    run_world(&(world){2, read_on_rank, .context = &job});
    tw_fit_result result;
    assert_int_equal(tw_fit(job.tables[0], &(tw_fit_options){.target = "x1"}, &result, job.errors),
                     TW_ERROR_INPUT);
    assert_says(job.errors->message, "only one rank's rows");
    tw_table_free(job.tables[0]);
    tw_table_free(job.tables[1]);
    unlink(file.path);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tables_as_people_save_them),
        cmocka_unit_test(one_file_is_cut),
        cmocka_unit_test(a_last_row_of_sums_is_seen_across_the_cuts),
        cmocka_unit_test(shards_are_dealt_out),
        cmocka_unit_test(libsvm_gets_the_columns_of_all_its_parts),
        cmocka_unit_test(arrays_are_cut_by_rows),
        cmocka_unit_test(a_part_is_not_fitted_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
