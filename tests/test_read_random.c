/* Properties of the text reader, on seeded random files. */
#include "files.h"

#include <thalweg/fit.h>

typedef struct draft {
    FILE *out;
    char *text;
    size_t size;
    unsigned short seed[3];
} draft;

static int draw(draft *file, int choices) {
    return (int)(nrand48(file->seed) / 16 % choices);
}

static void begin(draft *file, int seed) {
    *file = (draft){.seed = {0x330E, (unsigned short)seed, 7}};
    file->out = open_memstream(&file->text, &file->size);
    assert_non_null(file->out);
}

static void end(draft *file) {
    fclose(file->out);
    free(file->text);
}

static tw_table *read_draft(draft *file, int threads) {
    fflush(file->out);
    return read_bytes(file->text, file->size, &(tw_read_options){.threads = threads});
}

/* strtod is correctly rounded, and shares no code with the reader. */
static void numbers_are_correctly_rounded(void **state) {
    (void)state;
    enum {
        ROWS = 100000
    };
    static double expected[ROWS];
    draft file;
    begin(&file, 1);
    fputs("x,y\n", file.out);
    for (int row = 0; row < ROWS; row++) {
        char text[64] = "-";
        int length = draw(&file, 2);
        const int digits = 1 + draw(&file, 24);
        const int point = draw(&file, digits + 2);
        for (int i = 0; i < digits; i++) {
            length +=
                snprintf(text + length, 3, i == point ? ".%d" : "%d", draw(&file, 3) ? draw(&file, 10) : 0);
        }
        if (draw(&file, 3) == 0) {
            snprintf(text + length, 8, "e%+d",
                     draw(&file, 2) ? draw(&file, 630) - 350 : draw(&file, 60) - 30);
        }
        expected[row] = strtod(text, NULL);
        fprintf(file.out, "%s,%s%s\n", text, *text == '-' ? "" : "$", text); /* y takes the slower path */
    }
    tw_table *table = read_draft(&file, 0);
    assert_int_equal(table->rows, ROWS);
    assert_memory_equal(table->columns[0].cells, expected, sizeof expected);
    assert_memory_equal(table->columns[1].cells, expected, sizeof expected);
    tw_table_free(table);
    end(&file);
}

enum {
    WIDTH = 4,
    MOST_ROWS = 40000,
    MISSING = -1
};

/* Some look like rows themselves, to mislead a thread that starts inside them. */
static const char *const labels[] = {
    "Nice",   "Le Mans", "Nîmes", "a,b;c|d", "5\" disk", "two\nlines", "x\n1,2,y,3\n1;2;y;3\n1\t2\ty\t3\nz",
    "\"\n\"q"};

typedef struct dialect {
    char separator, mark;
    const char *line_end;
    bool quote_all, padded, trailing_separator, titled, gappy;
} dialect;

static void write_cell(draft *file, const dialect *form, const char *text, int column) {
    const bool quoted = form->quote_all || strpbrk(text, "\"\n") || strchr(text, form->separator);
    fputs(form->padded ? " " : "", file->out);
    fputs(quoted ? "\"" : "", file->out);
    for (; *text; text++) {
        fprintf(file->out, *text == '"' ? "\"%c" : "%c", *text);
    }
    fputs(quoted ? "\"" : "", file->out);
    if (column + 1 < WIDTH || form->trailing_separator) {
        fputc(form->separator, file->out);
    }
    fputs(column + 1 == WIDTH ? form->line_end : "", file->out);
}

/* Column 2 holds labels, and the others hundredths. */
static void write_row(draft *file, const dialect *form, int *cells, bool complete) {
    for (int j = 0; j < WIDTH; j++) {
        cells[j] = draw(file, j == 2 ? (int)(sizeof labels / sizeof *labels) : 1000000);
        char number[32];
        snprintf(number, sizeof number, "%d%c%02d", cells[j] / 100, form->mark, cells[j] % 100);
        const char *text = j == 2 ? labels[cells[j]] : number;
        if (!complete && j > 0 && draw(file, 20) == 0) {
            cells[j] = MISSING;
            text = form->separator == ' ' || draw(file, 2) ? "NA" : "";
        }
        write_cell(file, form, text, j);
    }
    fputs(form->gappy && draw(file, 50) == 0 ? form->line_end : "", file->out);
}

static void write_table(draft *file, int (*cells)[WIDTH], int rows) {
    static const char *const line_ends[] = {"\n", "\r\n", "\r"};
    dialect form = {.separator = ",;\t| "[draw(file, 5)]};
    form.mark = ".,"[draw(file, 2)];
    form.line_end = line_ends[draw(file, 3)];
    bool *const switches[] = {&form.quote_all, &form.padded, &form.trailing_separator, &form.titled,
                              &form.gappy};
    for (int i = 0; i < 5; i++) {
        *switches[i] = draw(file, 3) == 0;
    }
    if (form.titled) {
        fprintf(file->out, "Quarterly report%s%s", form.line_end, form.line_end);
    }
    for (int j = 0; j < WIDTH; j++) {
        write_cell(file, &form, (const char *[]){"a", "b", "c", "d"}[j], j);
    }
    for (int row = 0; row < rows; row++) {
        write_row(file, &form, cells[row], row == 0);
    }
}

static void assert_same_cell(const tw_column *column, int64_t row, int expected) {
    const double value = cell_value(column, row);
    if (expected == MISSING) {
        assert_true(column->has_missing && (column->levels ? value == TW_MISSING_LEVEL : isnan(value)));
    } else if (column->levels) {
        assert_string_equal(column->levels[(int)value], labels[expected]);
    } else {
        assert_true(value == expected / 100.0);
    }
}

static void check_round_trip(int seed, int rows, int threads) {
    static int cells[MOST_ROWS][WIDTH];
    draft file;
    begin(&file, seed);
    write_table(&file, cells, rows);
    tw_table *table = read_draft(&file, threads);
    assert_int_equal(table->rows, rows);
    assert_int_equal(table->column_count, WIDTH);
    for (int j = 0; j < WIDTH; j++) {
        assert_null(table->columns[j].fault);
        assert_int_equal(table->columns[j].levels != NULL, j == 2);
        for (int row = 0; row < rows; row++) {
            assert_same_cell(&table->columns[j], row, cells[row][j]);
        }
    }
    tw_table_free(table);
    end(&file);
}

static void any_dialect_reads_back(void **state) {
    (void)state;
    for (int seed = 0; seed < 1000; seed++) {
        check_round_trip(seed, 2 + seed % 40, 1);
    }
}

static void any_thread_count_reads_back(void **state) {
    (void)state;
    for (int seed = 0; seed < 12; seed++) {
        check_round_trip(seed, MOST_ROWS, 1 + seed % 4);
    }
}

static void late_surprises_keep_their_lines(void **state) {
    (void)state;
    draft file;
    begin(&file, 0);
    fputs("a,b,c,d\n", file.out);
    for (int line = 2; line <= 60000; line++) {
        fprintf(file.out, "%s,%s,%s,%d\n", line == 50000 ? "1.S" : "1.5",
                line == 59999 ? "\"1,000.5\"" : "2.5", line < 1000 ? "007" : "x", line);
    }
    tw_table *table = read_draft(&file, 3);
    assert_says(table->columns[0].fault, "line 50000, column 'a': '1.S'");
    assert_true(cell_value(&table->columns[1], 59997) == 1000.5 && cell_value(&table->columns[1], 0) == 2.5);
    assert_string_equal(table->columns[2].levels[0], "007");
    assert_true(cell_value(&table->columns[3], 59998) == 60000 && !table->columns[3].has_missing);
    tw_table_free(table);
    fputs("1,2,3\n4,5,6,7\n", file.out);
    fflush(file.out);
    assert_bytes_refused(file.text, file.size, NULL, "line 60001: 3 cells");
    end(&file);
}

/* The empty remark in the last row is all that tells one column's sum from data. */
static tw_table *read_orders(draft *file, const tw_fit_options *fit) {
    begin(file, 0);
    fputs("Remark,y\n", file->out);
    for (int row = 1; row <= 1000; row++) {
        fprintf(file->out, row == 7 ? "Total,%d\n" : "\"order, no. %d\",%d\n", row, row);
    }
    fputs(",500500\n", file->out);
    fflush(file->out);
    return read_bytes(file->text, file->size, &(tw_read_options){.fit = fit});
}

static void only_unused_text_is_passed_over(void **state) {
    (void)state;
    const char *const remark[] = {"Remark", NULL}, *const other[] = {"y^2", NULL};
    const char *const product[] = {"y", "y:REMARK", NULL};
    const tw_fit_options fits[] = {{.exclude = remark},
                                   {.features = other},
                                   {.curve.formula = "y ~ a"},
                                   {.target = "y"},
                                   {.features = product},
                                   {.features = other, .target = "remark"},
                                   {.exclude = remark, .inference.cluster = "Remark"},
                                   {.exclude = remark, .checkpoint = "kept"}};
    for (size_t k = 0; k < sizeof fits / sizeof *fits; k++) {
        draft file;
        tw_table *table = read_orders(&file, &fits[k]);
        assert_int_equal(table->rows, 1000);
        assert_says(tw_table_note(table, 1), "labelled 'Total'");
        if (k < 3) {
            assert_says(table->columns[0].fault, "not read");
        } else {
            assert_null(table->columns[0].fault);
            assert_int_equal(table->columns[0].level_count, 1000);
        }
        tw_table_free(table);
        end(&file);
    }
}

static void assert_sound(const tw_table *table) {
    assert_true(table->rows > 0);
    for (const tw_column *column = table->columns; column < table->columns + table->column_count; column++) {
        for (int64_t row = 0; !column->fault && row < table->rows; row++) {
            const double value = cell_value(column, row);
            const bool missing = column->levels ? value == TW_MISSING_LEVEL : isnan(value);
            const bool valid =
                column->levels ? value >= 0 && value < (double)column->level_count : isfinite(value);
            assert_true(missing ? column->has_missing : valid);
        }
    }
}

static void damaged_files_give_a_table_or_a_message(void **state) {
    (void)state;
    static const char noise[] = "\"\"\n\r,,;\t  |#-.:/%()e0019x$\0\xC3";
    int cells[8][WIDTH];
    for (int seed = 0; seed < 4000; seed++) {
        draft file;
        begin(&file, seed);
        write_table(&file, cells, 1 + seed % 8);
        fflush(file.out);
        for (int changes = draw(&file, seed % 2 ? 4 : 60); changes > 0; changes--) {
            const int at = draw(&file, (int)file.size);
            file.text[at] = noise[draw(&file, sizeof noise - 1)];
        }
        tw_error error = {0};
        const size_t size = seed % 3 ? file.size : (size_t)draw(&file, (int)file.size);
        tw_table *table = try_bytes(file.text, size, NULL, &error);
        if (table) {
            assert_sound(table);
        } else {
            assert_int_equal(error.code, TW_ERROR_INPUT);
            assert_says(error.message, "thalweg-");
        }
        tw_table_free(table);
        end(&file);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_correctly_rounded),
        cmocka_unit_test(any_dialect_reads_back),
        cmocka_unit_test(any_thread_count_reads_back),
        cmocka_unit_test(late_surprises_keep_their_lines),
        cmocka_unit_test(only_unused_text_is_passed_over),
        cmocka_unit_test(damaged_files_give_a_table_or_a_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
