/* The shapes in which text tables are saved: separators, quotes, titles, headers and footers. */
#include "files.h"

static const char flats[] =
    "area: 111.9 53.1 40 | town: <Nice> <Le Mans> <Nice> | price: 4090.15 2530 2218.5";
static const char pairs[] = "x: 1 3 | y: 2 4.5";

static void separators_and_line_ends(void **state) {
    (void)state;
    static const char *const forms[] = {
        "area,town,price\n111.9,Nice,4090.15\n53.1,Le Mans,2530\n40,Nice,2218.5\n",
        "\uFEFFarea,town,price\r\n111.9,Nice,4090.15\r\n53.1,Le Mans,2530\r\n40,Nice,2218.5\r\n\x1A",
        "area,town,price\r111.9,Nice,4090.15\r53.1,Le Mans,2530\r40,Nice,2218.5",
        "area;town;price\n111,9;Nice;4.090,15\n53,1;Le Mans;2.530\n40;Nice;2.218,5\n",
        "sep=;\narea;town;price\n111.9;Nice;4090.15\n53.1;Le Mans;2530\n40;Nice;2218.5\n",
        "area\ttown\tprice\n111,9\tNice\t4090,15\n53,1\tLe Mans\t2530\n40\tNice\t2218,5\n",
        "|area|town|price|\n|---|---|--:|\n| 111.9 | Nice | 4090.15 |\n|53.1|Le "
        "Mans|2530|\n|40|Nice|2218.5|\n",
        "  area      town    price\n 111.9      Nice  4090.15 \n  53.1 \"Le Mans\"     2530\n    40\tNice "
        "2218.5\n",
        "area , town , price\n111.9 ,\u00A0Nice , 4090.15\n53.1, \"Le\u00A0Mans\" , 2530\n+40,Nice,2218.5\n",
        "\"area\",\"town\",\"price\"\n\"111.9\",\"Nice\",\"4,090.15\"\n\"53.1\",\"Le "
        "Mans\",\"2,530\"\n\"40\",\"Nice\",\"2,218.5\"\n",
        "area,town,price,\n111.9,Nice,4090.15,\n53.1,Le Mans,2530\n40,Nice,2218.5,,\n",
        "area,town,price\n111.9,Nice,4090.15,\n53.1,Le Mans,2530,\n40,Nice,2218.5,\n",
        "\narea,town,price\n\n111.9,Nice,4090.15\n,,\n  \n53.1,Le Mans,2530\n# "
        "checked\n40,Nice,2218.5\n,,\n\n",
        "area,town,price\n111.9,Nice,4090.15\n\uFEFFarea,town,price\n53.1,Le Mans,2530\n40,Nice,2218.5\n",
    };
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        assert_read(forms[i], flats);
    }
    assert_read("x\n12,5\n13,25\n", "x: 12.5 13.25");
    char remarks[1000];
    char *end = stpcpy(remarks, "note\tx\ty\n");
    for (int row = 0; row < 40; row++) {
        end = stpcpy(end, "so far, so good\t1\t2\n");
    }
    tw_table *table = read_bytes(remarks, (size_t)(end - remarks), NULL);
    assert_int_equal(tw_table_rows(table), 40);
    tw_table_free(table);
    assert_read("a;b,c\nx;y,1\nz;w,2\nv,3\n", "a;b: <x;y> <z;w> <v> | c: 1 2 3");
    assert_read_with("x:y\n1:2\n3:4.5\n", (tw_read_options){.separator = ':'}, pairs);
    assert_bytes_refused("x", 1, &(tw_read_options){.separator = '"'}, "--separator");
}

static void quotes(void **state) {
    (void)state;
    assert_read("n,t\n1,\"a,b\"\n2,\"say \"\"hi\"\"\"\n3,\"\"\n4,\"two\r\nlines\"\n",
                "n: 1 2 3 4 | t: <a,b> <say \"hi\"> ? <two\nlines>");
    assert_read("t,u,n\n5\" disk,x,1\n\"Big\" house,\"y\",2\n\"a \"b\" c\",z,3\n",
                "t: <5\" disk> <\"Big\" house> <a \"b\" c> | u: <x> <y> <z> | n: 1 2 3");
    assert_read("\"net\nprice\",y\n1,2\n", "net price: 1 | y: 2");
}

static void lines_above_the_rows(void **state) {
    (void)state;
    assert_noted("Sales 2026,\n,\nx,y\n1,2\n3,4.5\n", pairs, "Line 1 ('Sales 2026') was skipped");
    assert_noted("Sales, by month, in euros\nDate:,2024-01-01\nRows:,2\n\nx,y\n1,2\n3,4.5\n", pairs,
                 "Lines 1 to 3");
    assert_noted("# made today, by hand\n# x,y\n1,2\n3,4.5\n", pairs, "Line 1");
    assert_read("# x y\n1.0e+00 2.0e+00\n3.0e+00 4.5e+00\n", pairs);
    assert_noted("x,y\nm,kg\n1,2\n3,4.5\n", pairs, "Line 2 ('m,kg') was skipped as part of the header");
    assert_noted("x,y\n-,\n1,2\n3,4.5\n", pairs, "part of the header");
    assert_noted("Size,,Cost\nx,t,y\n1,a,2\n3,b,4.5\n", "x: 1 3 | t: <a> <b> | y: 2 4.5", "Line 1");
    assert_fault("x,t\noops,a\n1.5,b\n2.5,a\n3.5,b\n", "line 2");
}

static void headers(void **state) {
    (void)state;
    assert_noted("1,2\n3,4.5\n", "x1: 1 3 | x2: 2 4.5", "named x1, x2");
    assert_read("5.1,3.5,a\n4.9,3,b\n", "x1: 5.1 4.9 | x2: 3.5 3 | x3: <a> <b>");
    assert_noted("land,2019,2020\nFR,1.5,2\nDE,2,3\n", "land: <FR> <DE> | 2019: 1.5 2 | 2020: 2 3",
                 "--no-header");
    assert_read("0,1\n0.5,2\n", "0: 0.5 | 1: 2");
    assert_read("#,name\n1,a\n2,b\n", "#: 1 2 | name: <a> <b>");
    assert_read("#c,n\n#ff0,2\n#aaa,3\n", "#c: <#ff0> <#aaa> | n: 2 3");
    assert_read("a,b\nx,y\n", "a: <x> | b: <y>");
    assert_read_with("7,5\n1,2\n", (tw_read_options){.header = TW_HEADER_PRESENT}, "7: 1 | 5: 2");
    assert_read_with("a,b\nx,y\n", (tw_read_options){.header = TW_HEADER_ABSENT},
                     "x1: <a> <x> | x2: <b> <y>");
    assert_noted("x,x,,x.2\n1,2,3,4\n", "x: 1 | x.2_: 2 | x3: 3 | x.2: 4",
                 "Column 2 repeats an earlier name");
}

static void row_labels(void **state) {
    (void)state;
    assert_noted(",x,y\n0,1,2\n1,3,4.5\n", "(index): 0 1 | x: 1 3 | y: 2 4.5", "labels the rows");
    assert_read("\"\",\"t\"\n\"1\",\"a\"\n\"2\",\"b\"\n", "(index): 1 2 | t: <a> <b>");
    assert_read("Unnamed: 0,x\n0,1\n1,3\n", "(Unnamed: 0): 0 1 | x: 1 3");
    assert_read("\"x\" \"y\"\n\"Fiat 128\" 1 2\n\"Volvo\" 3 4.5\n",
                "(index): <Fiat 128> <Volvo> | x: 1 3 | y: 2 4.5");
    assert_refused("x,y\n1.5,1,2\n2.5,3,4\n", "line 2: 3 cells where the table has 2 columns");
}

static void footers(void **state) {
    (void)state;
    static const char named[] = "t: <a> <b> <c> <d> | y: 1 2 3 5";
    assert_noted("x,y\n1,2\n3,4.5\nTotal,6.5\n", pairs, "Line 4 ('Total,6.5') was skipped");
    assert_noted("x,y\n1,2\n3,4.5\n\n(2 rows)\nPrinted today,\n", pairs, "Lines 5 to 6");
    assert_noted("t,y\na,1\nb,2\nc,3\nd,5\nGrand Total,11\nSource: INSEE, 2024", named, "Lines 6 to 7");
    assert_noted("t,y\na,1\nb,2\nc,3\nd,5\n,11\n", named, "the sum of the rows above");
    assert_noted("t,y,z\na,1,2\nb,2,2\nc,3,1\nd,5,4\nYhteensä,11,9\n",
                 "t: <a> <b> <c> <d> | y: 1 2 3 5 | z: 2 2 1 4", "Line 6");
    assert_read("x,y\n1,2\n2,4\n3,6\n4,8\n10,20\n", "x: 1 2 3 4 10 | y: 2 4 6 8 20");
    assert_read("t,y\nUp,1\nTotal Recall,2\n", "t: <Up> <Total Recall> | y: 1 2");
    assert_read("t,y\nAverage,1\nGood,2\nAverage,4\n", "t: <Average> <Good> <Average> | y: 1 2 4");
    assert_noted("t,y\na,1\nTotal,1\nb,2\nTotal,2\n", "t: <a> <Total> <b> <Total> | y: 1 1 2 2",
                 "rows labelled 'Total'");
}

static void broken_files(void **state) {
    (void)state;
    assert_refused("", "is empty");
    assert_refused("\n\r\n \n", "is empty");
    assert_refused("x,y\n\n", "no rows");
    assert_refused("x,y\n1,\"a\nb\"\n3,c\n4,d,e\n5,f\n",
                   "line 5: 3 cells where the table has 2 columns, in '4,d,e'");
    assert_refused("x,y,z\r\n1,2,3\r\n4,5\r\n6,7,8\r\n", "line 3: 2 cells");
    assert_refused("x,y,z\n1,2\n4,5\n", "line 2: 2 cells");
    assert_refused("x y z\n1 2 3\n4 5 \n6 7 8\n", "line 3: 2 cells");
    assert_refused("x,y,z\n1,2,3\n4,5,6\n7,8", "truncated");
    assert_refused("t,y\nNice,1\nLyon,2\nPar", "truncated");
    assert_refused("x,t\n1,\"a\"\n2,\"b\n", "line 3: a quote opens");
}

static void cells_have_a_longest_length(void **state) {
    (void)state;
    enum {
        SIZE = (1 << 20) + 16
    };
    static char text[SIZE] = "x,t\n1,";
    memset(text + strlen(text), 'a', SIZE - strlen(text));
    assert_bytes_refused(text, SIZE, NULL, "line 2: a cell is longer than 1 MiB");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(separators_and_line_ends),
        cmocka_unit_test(quotes),
        cmocka_unit_test(lines_above_the_rows),
        cmocka_unit_test(headers),
        cmocka_unit_test(row_labels),
        cmocka_unit_test(footers),
        cmocka_unit_test(broken_files),
        cmocka_unit_test(cells_have_a_longest_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
