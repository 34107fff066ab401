/* Formulas of columns, interactions and baselines. The names are those of R's model.matrix. */
#include "fits.h"

#include "base/sentence.h"
#include "terms/terms.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

static tw_fit_result fit_train(tw_fit_options options) {
    return fit_table(read_data("predict/train.csv"), options);
}

static void assert_terms(tw_fit_result result, const char *expected) {
    char names[TW_MESSAGE_SIZE] = "";
    for (int64_t j = 0; j < result.term_count; j++) {
        tw_append(names, sizeof names, "%s%s%s", j ? " " : "", result.terms[j].name,
                  result.terms[j].collinear ? "?" : "");
    }
    assert_string_equal(names, expected);
    tw_fit_result_free(&result);
}

static void assert_coded(const char *const *features, bool no_intercept, const char *expected) {
    assert_terms(fit_train((tw_fit_options){.features = features, .no_intercept = no_intercept}), expected);
}

static void a_category_loses_its_baseline_beside_its_margin(void **state) {
    (void)state;
    assert_coded(LIST("x:g", "x", "g"), false, "intercept x g[b] g[c] x:g[b] x:g[c]");
    assert_coded(LIST("x:g"), false, "intercept x:g[a] x:g[b] x:g[c]");
    assert_coded(LIST("x:g", "x:won"), false, "intercept x:g[a] x:g[b] x:g[c] x:won[yes]");
    assert_coded(LIST("won", "won:g"), false,
                 "intercept won[yes] won[no]:g[b] won[yes]:g[b] won[no]:g[c] won[yes]:g[c]");
    assert_coded(
        LIST("won:g"), false,
        "intercept won[no]:g[a] won[yes]:g[a] won[no]:g[b] won[yes]:g[b] won[no]:g[c] won[yes]:g[c]?");
    assert_coded(LIST("won", "g", "won:g"), true, "won[no] won[yes] g[b] g[c] won[yes]:g[b] won[yes]:g[c]");
    assert_coded(LIST("x:z:won", "z : x", "x:z", "x:x"), false, "intercept x z:x x:z:won[yes]");
    assert_coded(LIST("x:z", "log(x):won"), false, "intercept x:z log(x):won[no] log(x):won[yes]");
}

static void a_baseline_changes_the_terms_and_not_the_fit(void **state) {
    (void)state;
    tw_fit_options options = {.features = LIST("g", "h", "g:h"), .categorical = LIST("n")};
    tw_fit_result first = fit_train(options);
    options.baselines = LIST("G=c");
    tw_fit_result chosen = fit_train(options);
    assert_relative(chosen.deviance, first.deviance, 1e-12);
    assert_relative(chosen.terms[1].estimate, -first.terms[2].estimate, 1e-12);
    assert_string_equal(chosen.terms[1].name, "g[a]");
    tw_fit_result_free(&first);
    tw_fit_result_free(&chosen);

    const char *text = "g,x,y\na,1,1\na,2,3\nb,1,2\nb,2,5\nc,1,\n";
    assert_terms(fit_text(text, (tw_fit_options){.categorical = LIST("x"), .baselines = LIST("x=2")}),
                 "intercept g[b] x[1]");
    assert_terms(fit_text(text, (tw_fit_options){.features = LIST("x:g")}), "intercept x:g[a] x:g[b]");
    assert_fit_refused(text, (tw_fit_options){.baselines = LIST("g=d")}, "'a', 'b', 'c'");
    assert_fit_refused(text, (tw_fit_options){.baselines = LIST("g=c")}, "rows that are dropped");
    assert_fit_refused(text, (tw_fit_options){.baselines = LIST("x=1")}, "--categorical");
    assert_fit_refused(text, (tw_fit_options){.baselines = LIST("g")}, "COLUMN=LEVEL");
    assert_fit_refused(text, (tw_fit_options){.baselines = LIST("g=a", "g=b")}, "two baselines");
}

static void formulas_are_columns(void **state) {
    (void)state;
    const char *text = "a,b c,a^2,y\n1,1,0,4\n2,3,1,36\n3,2,0,100\n4,,1,1\n5,1,1,676\n";
    tw_fit_result result =
        fit_text(text, (tw_fit_options){.target = "sqrt(y)", .features = LIST("a*a", "max(`b c`, 0)")});
    assert_int_equal(result.rows_dropped, 1);
    assert_string_equal(result.target, "sqrt(y)");
    assert_terms(result, "intercept a*a max(`b c`, 0)");

    result = fit_text("a,a^2,y\n1,0,1\n2,1,4\n3,0,1\n", (tw_fit_options){.features = LIST("a^2")});
    assert_within(result.terms[1].estimate, 3, 1e-14);
    tw_fit_result_free(&result);

    result = fit_text("x,y\n1,3\n2,9\n3,19\n", (tw_fit_options){.features = LIST("x^2")});
    assert_within(result.terms[0].estimate, 1, 1e-13);
    assert_within(result.terms[1].estimate, 2, 1e-14);
    tw_fit_result_free(&result);

    assert_terms(fit_text(text, (tw_fit_options){.target = "y/a", .offset = "log(`b c`)"}), "intercept a^2");
    assert_terms(fit_text(text, (tw_fit_options){.weights = "1/a", .exclude = LIST("b c")}),
                 "intercept a a^2");
    assert_terms(fit_text(text, (tw_fit_options){.inference.cluster = "a", .exclude = LIST("b c")}),
                 "intercept a^2");
}

static void an_undefined_formula_is_an_error_on_a_used_row(void **state) {
    (void)state;
    const char *text = "x,w,g,y\n1,1,a,1\n2,1,b,3\n0,0,a,2\n3,1,b,5\n-1,1,a,\n";
    assert_fit_refused(text, (tw_fit_options){.features = LIST("log(x)")}, "data row 3");
    assert_fit_refused(text, (tw_fit_options){.target = "sqrt(x)", .features = LIST("w")}, "data row 5");
    assert_fit_refused(text, (tw_fit_options){.features = LIST("log(g)")}, "holds text");
    assert_fit_refused(text, (tw_fit_options){.features = LIST("log(xx)")}, "no column 'xx'");
    assert_fit_refused(text, (tw_fit_options){.features = LIST("x:")}, "no interaction");
    assert_fit_refused("x,z,y\n1,1,1\n1e200,1e200,2\n", (tw_fit_options){.features = LIST("x:z")},
                       "data row 2");
    assert_terms(fit_text(text, (tw_fit_options){.features = LIST("log(x)"), .weights = "w"}),
                 "intercept log(x)");
}

static void the_users_cells_are_shared(void **state) {
    (void)state;
    tw_table *table = read_data("predict/train.csv");
    tw_terms terms;
    assert_int_equal(tw_terms_create(table, &(tw_fit_options){.target = "y"}, &terms, NULL), TW_OK);
    assert_ptr_equal(terms.table, table);
    tw_terms_free(&terms);
    assert_int_equal(tw_terms_create(table, &(tw_fit_options){.target = "log(y)"}, &terms, NULL), TW_OK);
    for (int64_t j = 0; j < table->column_count; j++) {
        assert_ptr_equal(terms.table->columns[j].cells, table->columns[j].cells);
    }
    tw_terms_free(&terms);
    tw_table_free(table);
}

static void a_test_takes_all_of_an_interaction(void **state) {
    (void)state;
    tw_fit_result result =
        fit_train((tw_fit_options){.features = LIST("x", "x:g"), .inference.test = LIST("x:g")});
    assert_within(result.inference.test.df, 2, 0);
    tw_fit_result_free(&result);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_category_loses_its_baseline_beside_its_margin),
        cmocka_unit_test(a_baseline_changes_the_terms_and_not_the_fit),
        cmocka_unit_test(formulas_are_columns),
        cmocka_unit_test(an_undefined_formula_is_an_error_on_a_used_row),
        cmocka_unit_test(the_users_cells_are_shared),
        cmocka_unit_test(a_test_takes_all_of_an_interaction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
