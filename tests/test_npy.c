/* NumPy arrays, built here byte by byte as the format's description has them. */
#include "files.h"

typedef struct npy {
    char bytes[512];
    size_t size;
} npy;

static npy with_header(int version, const char *header, size_t cells_at, const void *cells, size_t size) {
    npy file = {.bytes = "\x93NUMPY", .size = cells_at + size};
    const size_t header_at = version == 1 ? 10 : 12;
    file.bytes[6] = (char)version;
    file.bytes[8] = (char)(cells_at - header_at);
    snprintf(file.bytes + header_at, cells_at, "%-*s\n", (int)(cells_at - header_at - 1), header);
    memcpy(file.bytes + cells_at, cells, size);
    return file;
}

static npy array(const char *type, const char *shape, const void *cells, size_t size) {
    char header[116];
    snprintf(header, sizeof header, "{'descr': %s, 'fortran_order': False, 'shape': %s, }", type, shape);
    return with_header(1, header, 128, cells, size);
}

static void assert_array(npy file, const char *expected) {
    assert_bytes_read(file.bytes, file.size, NULL, expected);
}

static void assert_array_refused(npy file, const char *part) {
    assert_bytes_refused(file.bytes, file.size, NULL, part);
}

static const double six[] = {1, 2, 3, 4, 5, 6.5};

static void versions_and_orders(void **state) {
    (void)state;
    assert_array(array("'<f8'", "(3, 2)", six, sizeof six), "x1: 1 3 5 | x2: 2 4 6.5");
    assert_array(array("'<f8'", "(6,)", six, sizeof six), "x1: 1 2 3 4 5 6.5");
    for (int version = 1; version <= 3; version++) {
        assert_array(with_header(version, "{\"shape\":(3L,2L),\"fortran_order\":True,\"descr\":\"<f8\"}", 80,
                                 six, sizeof six),
                     "x1: 1 2 3 | x2: 4 5 6.5");
    }
}

static void every_type(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"'|i1'", "x1: -1"},         {"'<i2'", "x1: -1"},
        {"'<i4'", "x1: -1"},         {"'<i8'", "x1: -1"},
        {"'|u1'", "x1: 255"},        {"'<u2'", "x1: 65535"},
        {"'<u4'", "x1: 4294967295"}, {"'<u8'", "x1: 1.84467440737096e+19"},
    };
    const uint64_t ones = UINT64_MAX;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_array(array(cases[i][0], "(1,)", &ones, (size_t)(cases[i][0][3] - '0')), cases[i][1]);
    }
    assert_array(array("'<f4'", "(2,)", (const float[]){0.5F, -3}, 8), "x1: 0.5 -3");
    assert_array(array("'|b1'", "(2,)", "\1\0", 2), "x1: 1 0");
}

static void what_cannot_be_mapped_is_named(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"'>f8'", "(6,)", "big-endian"},
        {"'<f2'", "(6,)", "float16"},
        {"'<f16'", "(3,)", "extended-precision"},
        {"'<c16'", "(3,)", "complex"},
        {"'|O'", "(6,)", "Python objects"},
        {"'<U2'", "(6,)", "text"},
        {"'<M8[ns]'", "(6,)", "dates"},
        {"[('a', '<f8')]", "(6,)", "structured"},
        {"'<f8'", "(1, 2, 3)", "3 dimensions"},
        {"'<f8'", "()", "0 dimensions"},
        {"'<f8'", "(0, 4)", "empty"},
        {"'<f8'", "(7,)", "truncated: its 7 by 1 cells need 56 bytes, and it has 48"},
        {"'<f8'", "(4294967296, 4294967296)", "truncated"},
        {"'<f8'", "(99999999999999999999,)", "damaged"},
        {"'<f8'", "(-1, 2)", "damaged"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_array_refused(array(cases[i][0], cases[i][1], six, sizeof six), cases[i][2]);
    }
    const char header[] = "{'descr': '<f8', 'fortran_order': False, 'shape': (6,), }";
    assert_array_refused(with_header(1, header, 100, six, sizeof six), "unaligned");
    assert_array_refused(with_header(4, header, 128, six, sizeof six), "version 4");
    const npy inner = array("'<f8'", "(6,)", six, sizeof six);
    npy twice = inner;
    memcpy(twice.bytes + inner.size, inner.bytes, inner.size);
    twice.size *= 2;
    assert_array_refused(twice, "several arrays");
}

static void a_file_cut_anywhere_is_refused(void **state) {
    (void)state;
    npy file = array("'<f8'", "(3, 2)", six, sizeof six);
    while (--file.size >= strlen("\x93NUMPY")) {
        assert_array_refused(file, "truncated");
    }
}

static tw_code add_column(tw_table *table, const char *name, npy column, tw_error *error) {
    const scratch_file file = write_scratch(column.bytes, column.size);
    const tw_code code = tw_table_read_column(table, name, file.path, error);
    unlink(file.path);
    return code;
}

static void a_column_joins_any_table(void **state) {
    (void)state;
    const char text[] = "a\n7\n8\n";
    tw_table *table = read_bytes(text, strlen(text), NULL);
    tw_error error;
    assert_int_equal(add_column(table, "y", array("'<f8'", "(2,)", six, 16), &error), TW_OK);
    assert_int_equal(add_column(table, "v", array("'<f8'", "(2, 1)", six + 2, 16), &error), TW_OK);
    assert_int_equal(add_column(table, "w", array("'<f8'", "(1, 2)", six + 4, 16), &error), TW_OK);
    assert_int_equal(add_column(table, "z", array("'<f8'", "(3,)", six, 24), &error), TW_ERROR_INPUT);
    assert_says(error.message, "has 3 values, and the table has 2 rows");
    assert_int_equal(add_column(table, "z", array("'<f8'", "(2, 2)", six, 32), &error), TW_ERROR_INPUT);
    assert_says(error.message, "matrix of 2 by 2");
    assert_int_equal(add_column(table, "z", (npy){"1\n2\n", 4}, &error), TW_ERROR_INPUT);
    assert_says(error.message, "not a .npy file");
    assert_cells(table, "a: 7 8 | y: 1 2 | v: 3 4 | w: 5 6.5");
    assert_says(table->columns[1].source, "thalweg-");
    tw_table_free(table);
}

/* A mapping shows a later change to the file, and a copy would not. */
static void cells_are_mapped(void **state) {
    (void)state;
    const npy content = array("'<f8'", "(6,)", six, sizeof six);
    const scratch_file file = write_scratch(content.bytes, content.size);
    tw_table *table = NULL;
    assert_int_equal(tw_table_read(file.path, NULL, &table, NULL), TW_OK);
    FILE *stream = fopen(file.path, "r+");
    assert_non_null(stream);
    assert_int_equal(fseek(stream, 128, SEEK_SET), 0);
    assert_int_equal(fwrite(&six[5], sizeof *six, 1, stream), 1);
    fclose(stream);
    unlink(file.path);
    assert_cells(table, "x1: 6.5 2 3 4 5 6.5");
    tw_table_free(table);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(versions_and_orders),
        cmocka_unit_test(every_type),
        cmocka_unit_test(what_cannot_be_mapped_is_named),
        cmocka_unit_test(a_file_cut_anywhere_is_refused),
        cmocka_unit_test(a_column_joins_any_table),
        cmocka_unit_test(cells_are_mapped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
