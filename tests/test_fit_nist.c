/* NIST's certified linear regressions. tests/data/README.md names the source. */
#include "fits.h"

enum {
    MOST_TERMS = 11
};

typedef struct certificate {
    const char *name;
    int degree; /* of a polynomial in x; 0 takes the columns as they are */
    bool no_intercept;
    int digits; /* rounding Filip's powers to doubles leaves it seven */
    double estimates[MOST_TERMS], std_errors[MOST_TERMS];
} certificate;

static const certificate CERTIFICATES[] = {
    {"Norris",
     0,
     false,
     13,
     {-0.262323073774029, 1.00211681802045},
     {0.232818234301152, 0.000429796848199937}},
    {"Pontius",
     2,
     false,
     13,
     {0.000673565789473684, 7.32059160401003e-07, -3.16081871345029e-15},
     {0.000107938612033077, 1.57817399981659e-10, 4.86652849992036e-17}},
    {"NoInt1", 0, true, 13, {2.07438016528926}, {0.0165289256198347}},
    {"NoInt2", 0, true, 13, {0.727272727272727}, {0.0420827318078432}},
    {"Filip",
     10,
     false,
     7,
     {-1467.4896142298, -2772.17959193342, -2316.37108160893, -1127.97394098372, -354.478233703349,
      -75.1242017393757, -10.8753180355343, -1.06221498588947, -0.0670191154593408, -0.00246781078275479,
      -4.02962525080404e-05},
     {298.084530995537, 559.77986547495, 466.477572127796, 227.204274477751, 71.6478660875927, 15.28971787474,
      2.23691159816033, 0.221624321934227, 0.0142363763154724, 0.000535617408889821, 8.96632837373868e-06}},
    {"Longley",
     0,
     false,
     13,
     {-3482258.63459582, 15.0618722713733, -0.035819179292591, -2.02022980381683, -1.03322686717359,
      -0.0511041056535807, 1829.15146461355},
     {890420.383607373, 84.9149257747669, 0.0334910077722432, 0.488399681651699, 0.214274163161675,
      0.22607320006937, 455.478499142212}},
    {"Wampler1", 5, false, 13, {1, 1, 1, 1, 1, 1}, {0, 0, 0, 0, 0, 0}},
    {"Wampler2", 5, false, 13, {1, 0.1, 0.01, 0.001, 0.0001, 1e-05}, {0, 0, 0, 0, 0, 0}},
    {"Wampler3",
     5,
     false,
     13,
     {1, 1, 1, 1, 1, 1},
     {2152.3262467817, 2363.55173469681, 779.343524331583, 101.47550755035, 5.64566512170752,
      0.112324854679312}},
    {"Wampler4",
     5,
     false,
     13,
     {1, 1, 1, 1, 1, 1},
     {215232.62467817, 236355.173469681, 77934.3524331583, 10147.550755035, 564.566512170752,
      11.2324854679312}},
    {"Wampler5",
     5,
     false,
     13,
     {1, 1, 1, 1, 1, 1},
     {21523262.467817, 23635517.3469681, 7793435.24331583, 1014755.0755035, 56456.6512170752,
      1123.24854679312}},
};

/* Adds the squares of x, its cubes and so on. Returns their cells, to be freed. */
static double *add_powers(tw_table *table, int degree) {
    const int64_t rows = tw_table_rows(table);
    double *powers = zeros(rows * (degree - 1), sizeof *powers);
    for (int power = 2; power <= degree; power++) {
        double *column = powers + (power - 2) * rows;
        for (int64_t i = 0; i < rows; i++) {
            column[i] = pow(cell_value(&table->columns[1], i), power);
        }
        char name[16];
        snprintf(name, sizeof name, "x^%d", power);
        assert_int_equal(tw_table_add_numbers(table, name, column, NULL), TW_OK);
    }
    return powers;
}

static void matches_its_certificate(void **state) {
    const certificate *own = *state;
    char file[64];
    snprintf(file, sizeof file, "nist/%s.csv", own->name);
    tw_table *table = read_data(file);
    double *powers = add_powers(table, own->degree);
    tw_fit_result result = fit_table(table, (tw_fit_options){.no_intercept = own->no_intercept});
    assert_status(&result, TW_CONVERGED);
    for (int64_t k = 0; k < result.term_count; k++) {
        assert_relative(result.terms[k].estimate, own->estimates[k], pow(10, -own->digits));
        assert_relative(result.terms[k].std_error, own->std_errors[k], pow(10, 1 - own->digits));
    }
    tw_fit_result_free(&result);
    free(powers);
}

int main(void) {
    struct CMUnitTest tests[COUNT_OF(CERTIFICATES)];
    for (int k = 0; k < COUNT_OF(CERTIFICATES); k++) {
        tests[k] = (struct CMUnitTest){.name = CERTIFICATES[k].name,
                                       .test_func = matches_its_certificate,
                                       .initial_state = (void *)&CERTIFICATES[k]};
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
