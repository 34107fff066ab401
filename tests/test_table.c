/* Tables made in memory: columns, names, levels. */
#include "files.h"

static tw_table *create(int64_t rows) {
    tw_table *table = NULL;
    assert_int_equal(tw_table_create(rows, &table, NULL), TW_OK);
    return table;
}

static tw_table *table_named(const char *const *names, int64_t count) {
    static const double cells[16] = {0};
    tw_table *table = create(1);
    assert_int_equal(tw_table_add_matrix(table, cells, TW_FLOAT64, TW_ROW_ORDER, count, names, NULL), TW_OK);
    return table;
}

static void assert_not_found(const tw_table *table, const char *name, const char *part) {
    const tw_column *column = NULL;
    tw_error error;
    assert_int_equal(tw_table_find(table, name, &column, &error), TW_ERROR_INPUT);
    assert_says(error.message, part);
}

static void columns_of_every_kind(void **state) {
    (void)state;
    const double numbers[] = {1.5, NAN, 3};
    const char *const towns[] = {"nice", NULL, "Paris"};
    const int16_t cells[] = {1, 2, 3, 4, 5, 6};
    tw_table *table = create(3);
    assert_int_equal(tw_table_add_numbers(table, "a", numbers, NULL), TW_OK);
    assert_int_equal(tw_table_add_text(table, "town", towns, NULL), TW_OK);
    assert_int_equal(tw_table_add_matrix(table, cells, TW_INT16, TW_ROW_ORDER, 2, NULL, NULL), TW_OK);
    assert_int_equal(
        tw_table_add_matrix(table, cells, TW_INT16, TW_COLUMN_ORDER, 2, (const char *[]){"p", "q"}, NULL),
        TW_OK);
    assert_cells(table, "a: 1.5 ? 3 | town: <nice> ? <Paris> | x1: 1 3 5 | x2: 2 4 6 | p: 1 2 3 | q: 4 5 6");
    assert_string_equal(table->columns[1].levels[0], "Paris");
    assert_ptr_equal(table->columns[0].cells, numbers);
    assert_int_equal(tw_table_rows(table), 3);
    assert_int_equal(tw_table_columns(table), 6);
    assert_string_equal(tw_table_column_name(table, 5), "q");
    assert_null(tw_table_column_name(table, 6));
    assert_null(tw_table_note(table, 0));
    tw_table_free(table);
}

static void bad_columns_leave_the_table_as_it_was(void **state) {
    (void)state;
    const double one = 1;
    tw_table *table = table_named((const char *[]){"a"}, 1);
    tw_error error;
    assert_int_equal(tw_table_add_text(table, "a", (const char *[]){"x"}, &error), TW_ERROR_INPUT);
    assert_says(error.message, "already has a column 'a'");
    assert_int_equal(tw_table_add_numbers(table, "", &one, NULL), TW_ERROR_INPUT);
    assert_int_equal(tw_table_add_numbers(table, "b", NULL, NULL), TW_ERROR_INPUT);
    assert_int_equal(tw_table_add_matrix(table, &one, (tw_type)99, TW_ROW_ORDER, 1, NULL, NULL),
                     TW_ERROR_INPUT);
    assert_cells(table, "a: 0");
    tw_table_free(table);
    assert_int_equal(tw_table_create(-1, &table, NULL), TW_ERROR_INPUT);
}

static void names_match_exactly_or_in_one_other_case(void **state) {
    (void)state;
    tw_table *table = table_named((const char *[]){"price", "Age", "AGE", "Größe", "Цена", "area (m2)"}, 6);
    assert_int_equal(tw_table_index(table, "PRICE"), 0);
    assert_int_equal(tw_table_index(table, "AGE"), 2);
    assert_int_equal(tw_table_index(table, "GRÖßE"), 3);
    assert_int_equal(tw_table_index(table, "цена"), 4);
    assert_not_found(table, "age", "did you mean 'Age' or 'AGE'?");
    assert_not_found(table, "pirce", "did you mean 'price'?");
    assert_not_found(table, "area", "did you mean 'area (m2)'?");
    assert_not_found(table, "zz\x1B", "'zz\\x1b'; the columns are 'price', 'Age',");
    tw_table_free(table);
}

static void every_name_of_a_wide_table_is_found(void **state) {
    (void)state;
    enum {
        COLUMNS = 100000
    };
    static const uint8_t cells[COLUMNS] = {0};
    tw_table *table = create(1);
    assert_int_equal(tw_table_add_matrix(table, cells, TW_UINT8, TW_ROW_ORDER, COLUMNS, NULL, NULL), TW_OK);
    for (int j = 0; j < COLUMNS; j++) {
        char name[16];
        snprintf(name, sizeof name, "X%d", j + 1);
        assert_int_equal(tw_table_index(table, name), j);
    }
    assert_not_found(table, "target", "the 100000 columns are 'x1', 'x2',");
    tw_table_free(table);
}

static void many_levels_sort_by_bytes(void **state) {
    (void)state;
    enum {
        ROWS = 5000,
        SIZE = 96
    };
    static char texts[ROWS][SIZE];
    static const char *values[ROWS];
    for (int i = 0; i < ROWS; i++) { /* shared starts of many lengths, and bytes beyond ASCII */
        snprintf(texts[i], SIZE, "%s%0*d", i % 3 ? "id" : "é", i % 5 * 20, i * 7919 % ROWS);
        values[i] = texts[i];
    }
    tw_table *table = create(ROWS);
    assert_int_equal(tw_table_add_text(table, "id", values, NULL), TW_OK);
    const tw_column *column = table->columns;
    assert_int_equal(column->level_count, ROWS);
    for (int i = 0; i < ROWS; i++) {
        assert_string_equal(column->levels[(int)cell_value(column, i)], texts[i]);
        assert_true(i == 0 || strcmp(column->levels[i - 1], column->levels[i]) < 0);
    }
    tw_table_free(table);
}

static void assert_categories(tw_column numbers, int64_t rows, const char *expected,
                              const char *first_level) {
    tw_column categories;
    assert_int_equal(tw_categories_from_numbers(&numbers, rows, 0, &categories, NULL), TW_OK);
    assert_cells(&(tw_table){.rows = rows, .columns = &categories, .column_count = 1}, expected);
    assert_string_equal(categories.levels[0], first_level);
    tw_categories_free(&categories);
}

static void numbers_become_categories(void **state) {
    (void)state;
    char name[] = "k";
    const double doubles[] = {6, 1935, 0.5, NAN, -0.0, 0, 10, 0.1 + 0.2, -2, 1e6, 6};
    tw_column column = {.name = name, .cells = doubles, .stride = 1, .has_missing = true};
    assert_categories(column, 11,
                      "k: <6> <1935> <0.5> ? <0> <0> <10> <0.30000000000000004> <-2> <1000000> <6>", "-2");
    const float floats[] = {9, 0, 10, 0, 2.1F, 0};
    assert_categories((tw_column){.name = name, .cells = floats, .type = TW_FLOAT32, .stride = 2}, 3,
                      "k: <9> <10> <2.1>", "10");

    column.has_missing = false;
    column.source = "k.npy";
    tw_column categories;
    tw_error error;
    assert_int_equal(tw_categories_from_numbers(&column, 11, 0, &categories, &error), TW_ERROR_INPUT);
    assert_says(error.message, "k.npy: row 4 of column 'k' is NaN");
}

static void a_missing_cell_is_found_in_any_row(void **state) {
    (void)state;
    enum {
        ROWS = 515
    };
    static double cells[2 * ROWS];
    for (int k = 0; k < 4 * ROWS; k++) {
        const int place = k / 2;
        const tw_order order = k % 2 ? TW_ROW_ORDER : TW_COLUMN_ORDER;
        const int column = order == TW_ROW_ORDER ? place % 2 : place / ROWS;
        tw_table *table = NULL;
        cells[place] = NAN;
        assert_int_equal(tw_table_create(ROWS, &table, NULL), TW_OK);
        assert_int_equal(tw_table_add_matrix(table, cells, TW_FLOAT64, order, 2, NULL, NULL), TW_OK);
        tw_table_find_missing(table, 1);
        assert_true(table->columns[column].has_missing && !table->columns[1 - column].has_missing);
        cells[place] = INFINITY;
        tw_table_free(table);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_of_every_kind),
        cmocka_unit_test(bad_columns_leave_the_table_as_it_was),
        cmocka_unit_test(names_match_exactly_or_in_one_other_case),
        cmocka_unit_test(every_name_of_a_wide_table_is_found),
        cmocka_unit_test(many_levels_sort_by_bytes),
        cmocka_unit_test(numbers_become_categories),
        cmocka_unit_test(a_missing_cell_is_found_in_any_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
