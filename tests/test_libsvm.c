/* Reading LIBSVM files, and predicting from them. */
#include "fits.h"
#include "table/sparse.h"

#include <thalweg/predict.h>
#include <zlib.h>

static const char PLAIN[] = "(label): 1 -1 | x1: 0.5 0 | x2: 0 -3 | x3: 2 0";

static void every_spelling_gives_the_same_table(void **state) {
    (void)state;
    const char *const texts[] = {
        "1 1:0.5 3:2\n-1 2:-3\n",
        "+1 1:0.5 3:2 \n-1 2:-3",
        "1.0\t1:.5\t3:+2.\r\n-1e0\t2:-3E0\r\n",
        "1 1:5e-1 3:2\r-1 2:-3\r",
        "\uFEFF# Column indices are one-based: 1:2\n#\n\n1 1:0.5 3:2 # doc:7\n \t\n  -1   2:-3#x\n\n\x1A",
        "1 3:2 01:0.5\n\uFEFF-1 3:0 2:-3\n",
    };
    for (int k = 0; k < COUNT_OF(texts); k++) {
        assert_read(texts[k], PLAIN);
    }
    const char wide[] = "1\0 \0001\0:\0002\0";
    assert_bytes_read(wide, sizeof wide - 1, &(tw_read_options){.encoding = "utf-16le"},
                      "(label): 1 | x1: 2");
}

static void a_packed_file_is_read(void **state) {
    (void)state;
    const scratch_file file = write_scratch("", 0);
    gzFile packed = gzopen(file.path, "wb");
    gzputs(packed, "1 1:0.5 3:2\n-1 2:-3\n");
    gzclose(packed);
    tw_table *table = NULL;
    assert_int_equal(tw_table_read(file.path, NULL, &table, NULL), TW_OK);
    assert_cells(table, PLAIN);
    tw_table_free(table);
    unlink(file.path);
}

static void columns_are_named_by_their_indices(void **state) {
    (void)state;
    assert_read("1 0:4 2:5\n0\n", "(label): 1 0 | x0: 4 0 | x1: 0 0 | x2: 5 0");
    assert_read("0\n0\n2 qid:7 1:4\n", "(label): 0 0 2 | (qid): ? ? 7 | x1: 0 0 4");
    assert_read("1:4 2:5\n? 1:6\n", "(label): ? ? | x1: 4 6 | x2: 5 0");
    assert_noted("1 4294967295:1 7:2\n0 3000000:5\n",
                 "(label): 1 0 | x7: 2 0 | x3000000: 0 5 | x4294967295: 1 0", "only the 3 that occur");
}

static void times_of_day_are_no_entries(void **state) {
    (void)state;
    const char *const texts[] = {"n start end\n1 12:30 13:45\n2 9:10 9:50\n", "1 12:30 4.5\n2 13:30 5.5\n",
                                 "1 12:30:05\n2 13:30:07\n", "2020-01-01 12:30,5\n2020-01-02 12:30,6\n"};
    for (int k = 0; k < COUNT_OF(texts); k++) {
        tw_table *table = read_bytes(texts[k], strlen(texts[k]), NULL);
        assert_null(table->target);
        tw_table_free(table);
    }
}

static void flaws_are_placed(void **state) {
    (void)state;
    assert_refused("1 1:2 2:3\n# note\n0 1:4 7\n", "line 3, character 7: '7' is not index:value");
    assert_refused("1 1:2 2:3\r\n0 -1:4\r\n", "line 2, character 3: '-1:4' does not start with an index");
    assert_refused("1 1:2\n0 4294967296:4\n", "beyond 4294967295");
    assert_refused("1 1:2\n0 99999999999999999999999:4\n", "beyond 4294967295");
    assert_refused("1 1:2\n0 1:4 2:", "'2:' has no value");
    assert_refused("1 1:2\n0 1:nan\n", "'1:nan' has a value that is not a finite number");
    assert_refused("1 1:2\n0 1:1e999\n", "not a finite number");
    assert_refused("1 1:0,5\n", "'1:0,5' has a value");
    assert_refused("1 5:2\n\n0 9:1 5:1 9:2\n", "line 3 has the index 9 more than once");
    assert_fault("1 1:2\n3,4 1:2\n",
                 "line 2: the label '3,4' is not a finite number; a line can have only one");
    assert_fault("spam 1:2\n", "give the classes numbers");
}

/* Row i has the label i, and i + 0.5 at the index 1 + i % 50. A comment with colons follows every tenth. */
static char *long_text(int rows, size_t *size) {
    char *text = NULL;
    FILE *out = open_memstream(&text, size);
    for (int i = 0; i < rows; i++) {
        fprintf(out, "%d qid:%d %d:%d.5\n%s", i, i / 7, 1 + i % 50, i, i % 10 ? "" : "# 1:2 3:4\n\n");
    }
    fclose(out);
    return text;
}

static void chunks_join_up(void **state) {
    (void)state;
    size_t size = 0;
    char *text = long_text(60000, &size);
    tw_table *table = read_bytes(text, size, &(tw_read_options){.threads = 3});
    assert_int_equal(table->rows, 60000);
    assert_int_equal(table->unlisted->count, 60000);
    for (int i = 0; i < 60000; i++) {
        assert_within(cell_value(&table->columns[0], i), i, 0);
        assert_within(cell_value(&table->columns[2 + i % 50], i), i + 0.5, 0);
    }
    tw_table_free(table);
    memcpy(text + size - 3, "x", 2);
    assert_bytes_refused(text, size - 2, NULL, "line 72000, character 16");
    free(text);
}

/* Returns the sum of the predictions. */
static double predict_in_pieces(const tw_predictor *predictor, const char *text, size_t size, int *pieces) {
    const scratch_file file = write_scratch(text, size);
    tw_reader *reader = NULL;
    assert_int_equal(tw_reader_open(predictor, file.path, NULL, &reader, NULL), TW_OK);
    double sum = 0;
    for (*pieces = 0;; ++*pieces) {
        tw_table *piece = NULL;
        assert_int_equal(tw_reader_next(reader, &piece, NULL), TW_OK);
        if (!piece) {
            break;
        }
        double *means = zeros(piece->rows, sizeof *means);
        assert_int_equal(tw_predict(predictor, piece, NULL, &(tw_predictions){.mean = means}, NULL), TW_OK);
        for (int64_t i = 0; i < piece->rows; i++) {
            sum += means[i];
        }
        free(means);
    }
    tw_reader_close(reader);
    unlink(file.path);
    return sum;
}

/* The label is 1 + 2 x1 + 3 x3 + 4 x60. */
static void a_model_predicts_other_columns(void **state) {
    (void)state;
    const char rows[] = "1\n3 1:1\n4 3:1\n5 60:1\n10 1:1 3:1 60:1\n";
    tw_table *table = read_bytes(rows, strlen(rows), NULL);
    tw_fit_result fit;
    assert_int_equal(tw_fit(table, &(tw_fit_options){0}, &fit, NULL), TW_OK);
    tw_table_free(table);
    assert_string_equal(fit.target, "label");
    assert_int_equal(fit.term_count, 61);

    int pieces = 0;
    const char *const texts[] = {"0 1:10\n", "0 1:10 61:9\n", "spam 1:10 4000000000:9\n", "60:5\n"};
    for (int k = 0; k < COUNT_OF(texts); k++) {
        assert_within(predict_in_pieces(fit.predictor, texts[k], strlen(texts[k]), &pieces), 21, 1e-12);
    }
    size_t size = 0;
    char *text = long_text(200000, &size);
    double sum = 0;
    for (int i = 0; i < 200000; i++) {
        sum += 1 + (i + 0.5) * (2 * (i % 50 == 0) + 3 * (i % 50 == 2));
    }
    assert_relative(predict_in_pieces(fit.predictor, text, size, &pieces), sum, 1e-12);
    assert_true(pieces > 1);
    free(text);
    tw_fit_result_free(&fit);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_gives_the_same_table),
        cmocka_unit_test(a_packed_file_is_read),
        cmocka_unit_test(columns_are_named_by_their_indices),
        cmocka_unit_test(times_of_day_are_no_entries),
        cmocka_unit_test(flaws_are_placed),
        cmocka_unit_test(chunks_join_up),
        cmocka_unit_test(a_model_predicts_other_columns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
