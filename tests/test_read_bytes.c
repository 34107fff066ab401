/* Getting at the text: paths, pipes, compression, encodings, and files of other kinds. */
#include "files.h"

#include <libdeflate.h>
#include <zstd.h>

static const char top[] = "x,t\n1,a\n";
static const char bottom[] = "2.5,b\n";
static const char whole[] = "x: 1 2.5 | t: <a> <b>";

typedef struct packed {
    char bytes[512];
    size_t size;
} packed;

static void append_gzip(packed *file, const void *bytes, size_t size) {
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(6);
    const size_t added = libdeflate_gzip_compress(compressor, bytes, size, file->bytes + file->size, 256);
    assert_true(added > 0);
    file->size += added;
    libdeflate_free_compressor(compressor);
}

static void append_zstd(packed *file, const void *bytes, size_t size) {
    const size_t added = ZSTD_compress(file->bytes + file->size, 256, bytes, size, 3);
    assert_false(ZSTD_isError(added));
    file->size += added;
}

static void check_compression(void (*append)(packed *, const void *, size_t)) {
    packed file = {0};
    append(&file, top, strlen(top));
    const size_t first_size = file.size;
    append(&file, bottom, strlen(bottom));
    assert_bytes_read(file.bytes, file.size, NULL, whole);
    for (size_t size = 4; size < file.size; size++) {
        if (size != first_size) {
            assert_bytes_refused(file.bytes, size, NULL, "truncated or damaged");
        }
    }
    char blank_rows[20000]; /* far more than the last member states */
    file.size = first_size;
    append(&file, memset(blank_rows, '\n', sizeof blank_rows), sizeof blank_rows);
    append(&file, bottom, strlen(bottom));
    assert_bytes_read(file.bytes, file.size, NULL, whole);
    const char array[] = "\x93NUMPY\1\0\x36\0{'descr':'|i1','fortran_order':False,'shape':(2,)}   \n\7\xFF";
    file.size = 0;
    append(&file, array, sizeof array - 1);
    assert_bytes_read(file.bytes, file.size, NULL, "x1: 7 -1");
}

static void gzip_and_zstd(void **state) {
    (void)state;
    check_compression(append_gzip);
    check_compression(append_zstd);
    const char petabyte[] =
        "\x28\xB5\x2F\xFD\xC0\0\0\0\0\0\0\0\4\0"; /* a frame header that gives 2^50 bytes */
    assert_bytes_refused(petabyte, sizeof petabyte, NULL, "truncated or damaged");
}

static void a_pipe_on_standard_input(void **state) {
    (void)state;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_true(dprintf(ends[1], "%s%s", top, bottom) > 0);
    close(ends[1]);
    assert_int_equal(dup2(ends[0], STDIN_FILENO), STDIN_FILENO);
    tw_table *table = NULL;
    assert_int_equal(tw_table_read("-", NULL, &table, NULL), TW_OK);
    assert_cells(table, whole);
    assert_string_equal(table->columns[0].source, "standard input");
    tw_table_free(table);
}

static void paths_that_are_no_file(void **state) {
    (void)state;
    tw_table *table = NULL;
    tw_error error;
    assert_int_equal(tw_table_read("absent/table.csv", NULL, &table, &error), TW_ERROR_FILE);
    assert_says(error.message, "cannot open absent/table.csv");
    assert_int_equal(tw_table_read(".", NULL, &table, &error), TW_ERROR_FILE);
    assert_says(error.message, "directory");
}

/* The parser reads ahead, which must be safe where the file ends with its page. */
static void a_file_of_whole_pages(void **state) {
    (void)state;
    enum {
        SIZE = 1 << 16
    };
    static char text[SIZE] = "xy\n";
    for (int i = 3; i < SIZE; i++) {
        text[i] = i % 2 ? '7' : '\n';
    }
    tw_table *table = read_bytes(text, SIZE, NULL);
    assert_int_equal(table->rows, SIZE / 2 - 1);
    assert_true(cell_value(table->columns, table->rows - 1) == 7);
    tw_table_free(table);
}

static void encodings(void **state) {
    (void)state;
    const char western[] = "x,t\n1,a\n2,N\xEEmes\n";
    const char wide[] = "\xFF\xFEx\0\n\0\x37\0\n\0";
    assert_read_with(western, (tw_read_options){.encoding = "windows-1252"}, "x: 1 2 | t: <a> <Nîmes>");
    assert_bytes_read(wide, sizeof wide - 1, &(tw_read_options){.encoding = "utf-16"}, "x: 7");
    assert_refused(western, "line 3: the bytes are not UTF-8");
    assert_refused("x\n\xC3", "--encoding");
    assert_bytes_refused(wide, sizeof wide - 1, NULL, "--encoding");
    assert_bytes_refused(wide + 2, sizeof wide - 3, NULL, "--encoding");
    assert_bytes_refused(western, strlen(western), &(tw_read_options){.encoding = "ascii"}, "line 3");
    assert_bytes_refused(western, strlen(western), &(tw_read_options){.encoding = "klingon"}, "not known");
}

static void other_formats_are_named(void **state) {
    (void)state;
    assert_refused("PK\3\4....xl/workbook.xml", "an Excel workbook");
    assert_refused("PK\3\4....mimetypeapplication/vnd.oasis.opendocument.spreadsheet", "OpenDocument");
    assert_refused("PK\3\4....arr_0.npy", ".npz");
    assert_refused("PK\3\4....table.csv", "unzip");
    assert_refused("\xD0\xCF\x11\xE0\xA1\xB1", "Excel");
    assert_refused("PAR1\x15\4", "read_parquet");
    assert_refused("ARROW1", "Feather");
    assert_refused("BZh91AY&SY", "bzcat");
    assert_refused("[{\"x\": 1}]", "JSON");
    assert_read("PAR1,BZh\n1,2\n", "PAR1: 1 | BZh: 2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gzip_and_zstd),
        cmocka_unit_test(a_pipe_on_standard_input),
        cmocka_unit_test(paths_that_are_no_file),
        cmocka_unit_test(a_file_of_whole_pages),
        cmocka_unit_test(encodings),
        cmocka_unit_test(other_formats_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
