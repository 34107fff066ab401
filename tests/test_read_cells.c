/* What the cells of a text table are read as. */
#include "files.h"

static void assert_value(const char *cell, const char *expected) {
    char text[128];
    char cells[64];
    snprintf(text, sizeof text, "v;w\n%s;0\n", cell);
    snprintf(cells, sizeof cells, "v: %s | w: 0", expected);
    assert_read(text, cells);
}

static void spellings_of_numbers(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"+5", "5"},
        {"-.5", "-0.5"},
        {"5.", "5"},
        {"1.5E-3", "0.0015"},
        {"1,234e2", "123.4"},
        {"2.5D+02", "250"},
        {"\u22127", "-7"},
        {"7-", "-7"},
        {"(1,234.5)", "-1234.5"},
        {"1.234,5", "1234.5"},
        {"1 234,5", "1234.5"},
        {"1\u202F234", "1234"},
        {"1'234.5", "1234.5"},
        {"1,234,567", "1234567"},
        {"12,34,567.5", "1234567.5"},
        {"0,123", "0.123"},
        {"$5", "5"},
        {"-$5.25", "-5.25"},
        {"$ (5)", "-5"},
        {"12,5 \u20AC", "12.5"},
        {"7.5%", "0.075"},
        {"12 kg", "12"},
        {"1e-999", "0"},
        {"123456789012", "123456789012"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_value(cases[i][0], cases[i][1]);
    }
}

static void the_decimal_mark_is_never_guessed_silently(void **state) {
    (void)state;
    assert_fault("a;b\n1,234;1\n2,500;2\n", "line 2, column 'a': '1,234' may have a decimal mark");
    assert_fault("a;b\n1.234;1\n2.500;2\n", "--decimal");
    assert_fault("a,b\n\"1,234\",1\n", "--decimal");
    assert_read_with("a;b\n1,234;1\n", (tw_read_options){.decimal = ','}, "a: 1.234 | b: 1");
    assert_read_with("a;b\n1,234;1\n", (tw_read_options){.decimal = '.'}, "a: 1234 | b: 1");
    assert_read("a;b\n1,234;1\n2,5;2\n", "a: 1.234 2.5 | b: 1 2");
    assert_noted("a;b\n1.234;1,5\n", "a: 1234 | b: 1.5", "decimal comma");
    assert_read("a,b\n\"1,234\",1.5\n", "a: 1234 | b: 1.5");
    assert_read("a,b\n1.234,1\n", "a: 1.234 | b: 1");
    assert_fault("a;b\n1,5;1\n2.5;2\n3,5;3\n", "line 3, column 'a': '2.5' is no number with a decimal comma");
}

static void missing_cells(void **state) {
    (void)state;
    assert_read("a,t\n1,None\n,NA\nNA,Na\nN/A,\nNaN,null\n#N/A,-\nnull,x\n",
                "a: 1 ? ? ? ? ? ? | t: <None> ? <Na> ? ? <-> <x>");
    assert_noted("a,b\n1.5,1\n?,2\nNone,3\n-,4\n", "a: 1.5 ? ? ? | b: 1 2 3 4", "'?' on line 3");
    assert_fault("a,b\n,1\nNA,2\n", "every cell is missing");
}

static void slips_among_numbers_are_faults(void **state) {
    (void)state;
    assert_fault("a,b\n1.5,1\n\n12O.5,2\n3.5,3\n", "line 4, column 'a': '12O.5' is not a number");
    assert_fault("a,b\n1,1\n1O,2\n1,3\n10,4\n", "'1O' is not a number");
    assert_fault("a,b\n1,1\nthree,2\n1,3\n2,4\n", "--categorical");
    assert_fault("\"a\",\"b\"\n\"1\",1\n\"1O\",2\n\"1\",3\n", "'1O' is not a number");
    assert_fault("a,b\n1,1\n-inf,2\n", "line 3, column 'a': '-inf' is infinite");
    assert_fault("a,b\n1,1\n1e999,2\n", "infinite");
    assert_fault("a,b\n1,1\n#DIV/0!,2\n2,3\n", "#DIV/0!");
    assert_fault("a,b\n1,1\n\x1B[31m,2\n2,3\n", "'\\x1b[31m'");
    assert_fault("a,b\n$1,1\n\u20AC2,2\n$3,3\n", "line 3");
    assert_fault("a,b\n5%,1\n0.5,2\n7%,3\n", "'0.5' differs in its unit");
    assert_read("a,b\n1.5,1\nx,2\n3.5,3\n", "a: fault | b: 1 2 3");
}

static void numbers_among_labels(void **state) {
    (void)state;
    assert_noted("\"c\",\"y\"\n\"4\",1\n\"6\",2\n\"rotary\",3\n\"4\",5\n",
                 "c: <4> <6> <rotary> <4> | y: 1 2 3 5", "'rotary' on line 4");
    assert_read("k\n0\n3+\n1\n3+\n2\n3+\n0\n", "k: <0> <3+> <1> <3+> <2> <3+> <0>");
    assert_read("m,y\nIntegra,1\n90,2\nLegend,4\n", "m: <Integra> <90> <Legend> | y: 1 2 4");
    assert_read("d,y\n4WD,1\n2WD,2\n", "d: <4WD> <2WD> | y: 1 2");
    assert_read_with("Zip,y\n01234,1\n1.0,2\n,3\n",
                     (tw_read_options){.categorical = (const char *[]){"zip", NULL}},
                     "Zip: <01234> <1.0> ? | y: 1 2 3");
}

/* A column of sixteen codes, with `word` on line 17. */
static bool is_categorical_with(const char *word) {
    char text[128];
    snprintf(text, sizeof text, "c\n4\n6\n8\n4\n4\n6\n8\n4\n6\n4\n4\n6\n8\n6\n4\n%s\n4\n", word);
    tw_table *table = read_bytes(text, strlen(text), NULL);
    const bool categorical = table->columns[0].levels != NULL;
    assert_says(categorical ? tw_table_note(table, 0) : table->columns[0].fault, "line 17");
    tw_table_free(table);
    return categorical;
}

static void a_lone_word_among_codes(void **state) {
    (void)state;
    static const char *const slips[] = {"Six", "l", "6o", "unknown", "not known", "??", "#REF!"};
    assert_true(is_categorical_with("rotary"));
    for (size_t k = 0; k < sizeof slips / sizeof *slips; k++) {
        assert_false(is_categorical_with(slips[k]));
    }
}

static void thousands_beside_small_whole_numbers(void **state) {
    (void)state;
    assert_noted("n,y\n190,1\n\"2,800\",2\n\"1,234\",4\n", "n: 190 2800 1234 | y: 1 2 4", "decimal point");
    assert_noted("n;y\n190;1\n2.800;2\n", "n: 190 2800 | y: 1 2", "decimal comma");
    assert_fault("n,y\n190,1\n\"2,801\",2\n", "--decimal");
    assert_fault("n,y\n0,1\n\"2,800\",2\n", "--decimal");
}

static void letter_case_of_levels(void **state) {
    (void)state;
    static const char towns[] = "t,y\nNîmes,1\nNÎMES ,2\nNîmes,4\nnîmes.,8\n";
    assert_noted(towns, "t: <Nîmes> <Nîmes> <Nîmes> <Nîmes> | y: 1 2 4 8", "merged");
    assert_read_with(towns, (tw_read_options){.categorical = (const char *[]){"t", NULL}},
                     "t: <Nîmes> <NÎMES> <Nîmes> <nîmes.> | y: 1 2 4 8");
    assert_noted("t,y\nN\u00EEmes,1\nNi\u0302mes,2\nN\u00EEmes,4\n\uFF2E\u00EEmes,8\n",
                 "t: <Nîmes> <Nîmes> <Nîmes> <Nîmes> | y: 1 2 4 8", "Unicode form");
    assert_noted("g,y\nAA,1\nAa,2\naa,3\n", "g: <AA> <Aa> <aa> | y: 1 2 3", "kept apart");
    assert_read("b,y\ntrue,1\nFalse,2\nTRUE,3\n", "b: <TRUE> <FALSE> <TRUE> | y: 1 2 3");
}

/* 31 January 2024 is day 19753: 54 years with 13 leap days, and 30 days. */
static void spellings_of_dates(void **state) {
    (void)state;
    static const char *const days[] = {
        "2024-01-31", "2024/1/31",   "31/01/2024", "1/31/24",   "31.01.2024",
        "31-01-2024", "31 Jan 2024", "31-JAN-24",  "31JAN2024", "Wednesday, January 31st, 2024"};
    static const char *const evenings[] = {"2024-01-31T18:00:00",       "2024-01-31 18:00",
                                           "1/31/2024 6:00 PM",         "2024-01-31T18:00:00.000Z",
                                           "2024-02-01T03:30:00+09:30", "Wed, 31 Jan 2024 13:00:00 -0500"};
    for (size_t i = 0; i < sizeof days / sizeof *days; i++) {
        assert_value(days[i], "19753");
    }
    for (size_t i = 0; i < sizeof evenings / sizeof *evenings; i++) {
        assert_value(evenings[i], "19753.75");
    }
    assert_value("1969-12-31", "-1");
    assert_value("2000-02-29 12:00 AM", "11016");
    assert_value("1900-02-29", "<1900-02-29>");
    assert_value("1.2.10", "<1.2.10>");
}

static void the_order_of_day_and_month(void **state) {
    (void)state;
    static const char unsettled[] = "d,y\n01/02/1970,1\n03/01/1970,2\n";
    assert_noted("d,y\n01/02/1970,1\n13/01/1970,2\n", "d: 31 12 | y: 1 2", "days since 1970-01-01");
    assert_read("d,y\n01/02/1970,1\n01/13/1970,2\n,3\n", "d: 1 12 ? | y: 1 2 3");
    assert_fault(unsettled, "line 2, column 'd': '01/02/1970' may have its day or its month first");
    assert_read_with(unsettled, (tw_read_options){.date_order = TW_DAY_FIRST}, "d: 31 2 | y: 1 2");
    assert_read_with(unsettled, (tw_read_options){.date_order = TW_MONTH_FIRST}, "d: 1 59 | y: 1 2");
    assert_fault("d,y\n13/01/1970,1\n14/01/1970,2\n01/15/1970,3\n", "line 4");
    assert_fault("d,y\n2023-02-27,1\n2023-02-29,2\n2023-03-01,3\n", "'2023-02-29' is not a date");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_of_numbers),
        cmocka_unit_test(the_decimal_mark_is_never_guessed_silently),
        cmocka_unit_test(missing_cells),
        cmocka_unit_test(slips_among_numbers_are_faults),
        cmocka_unit_test(numbers_among_labels),
        cmocka_unit_test(a_lone_word_among_codes),
        cmocka_unit_test(thousands_beside_small_whole_numbers),
        cmocka_unit_test(letter_case_of_levels),
        cmocka_unit_test(spellings_of_dates),
        cmocka_unit_test(the_order_of_day_and_month),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
