/* Telling a LIBSVM file from delimited text, and making columns of its lines. */
#include "io/libsvm.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "table/ranks.h"
#include "table/sparse.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    WORDS_TO_TELL = 256,
    /* Indices that no line has still get columns, as long as that costs little beside the file. */
    FREE_COLUMNS = 1 << 17,
    COLUMNS_FOR_AN_ENTRY = 4
};

/* Times of day have colons too, so after anything but a number only a flawless entry counts. */
static bool looks_like_entry(tw_span word, bool after_number) {
    const char *colon = word.begin + (tw_span_starts(word, "qid") ? 3 : strspn(word.begin, "0123456789"));
    const tw_span value = {colon + 1, word.end};
    double number = 0;
    if (colon == word.begin || colon >= word.end || *colon != ':') {
        return false;
    }
    return after_number ? !memchr(value.begin, ':', (size_t)tw_span_length(value))
                        : tw_libsvm_number(value, &number) == value.end;
}

/* Most words but the labels are entries, and the first line is no header. */
bool tw_is_libsvm(const tw_sheet *sheet) {
    if (sheet->options->separator || sheet->options->header != TW_HEADER_AUTO) {
        return false;
    }
    tw_span text = {sheet->text.begin, sheet->text.begin + tw_min(tw_span_length(sheet->text), 1 << 20)};
    int64_t entries = 0, others = 0;
    for (int64_t row = 0; text.begin < text.end && entries + others < WORDS_TO_TELL; row++) {
        tw_span line = tw_libsvm_take_row(&text);
        const tw_span label = tw_libsvm_take_word(&line);
        double number = 0;
        const bool numbered = label.begin < label.end && tw_libsvm_number(label, &number) == label.end;
        entries += looks_like_entry(label, false);
        for (tw_span word; tw_span_length(word = tw_libsvm_take_word(&line)) > 0;) {
            ++*(looks_like_entry(word, numbered) ? &entries : &others);
        }
        if (row == 0 && entries == 0 && !numbered) {
            return false;
        }
    }
    return entries > others;
}

static int by_value(const void *a, const void *b) {
    return (*(const uint32_t *)a > *(const uint32_t *)b) - (*(const uint32_t *)a < *(const uint32_t *)b);
}

static tw_span key_of(const uint32_t *index) {
    return (tw_span){(const char *)index, (const char *)(index + 1)};
}

/* Which index each column stands for. */
typedef struct numbering {
    int64_t columns;
    uint32_t first;
    uint32_t *listed; /* rising; NULL if they are all the numbers from `first` on */
} numbering;

static uint32_t index_of(const numbering *numbers, int64_t column) {
    return numbers->listed ? numbers->listed[column] : numbers->first + (uint32_t)column;
}

/* Turns the indices into their ranks among those that occur. */
static tw_code rank_indices(const tw_sheet *sheet, const tw_libsvm_lines *lines, tw_dictionary *seen,
                            numbering *numbers, tw_error *error) {
    for (int64_t k = 0; k < lines->count && seen->count <= TW_MOST_COLUMNS; k++) {
        const int32_t arrival = tw_dictionary_add(seen, key_of(&lines->indices[k]));
        TW_TRY(arrival >= 0 ? TW_OK : tw_out_of_memory(error));
        lines->indices[k] = (uint32_t)arrival;
    }
    if (seen->count <= TW_MOST_COLUMNS) {
        TW_TRY(tw_texts_unite(sheet->table->team, seen, (int32_t *)lines->indices, lines->count, error));
    }
    if (seen->count > TW_MOST_COLUMNS) {
        return TW_FAIL(error, TW_ERROR_INPUT,
                       "%s has more than %d different indices, which is the limit; drop the rarest, or hash "
                       "them into fewer",
                       sheet->source, TW_MOST_COLUMNS);
    }
    numbers->columns = seen->count;
    numbers->listed = tw_allocate(2 * seen->count, sizeof *numbers->listed);
    TW_TRY(numbers->listed ? TW_OK : tw_out_of_memory(error));
    uint32_t *ranks = numbers->listed + seen->count;
    for (int64_t j = 0; j < seen->count; j++) {
        memcpy(&numbers->listed[j], tw_dictionary_key(seen, j).begin, sizeof *numbers->listed);
    }
    qsort(numbers->listed, (size_t)seen->count, sizeof *numbers->listed, by_value);
    for (int64_t j = 0; j < seen->count; j++) {
        ranks[tw_dictionary_find(seen, key_of(&numbers->listed[j]))] = (uint32_t)j;
    }
    for (int64_t k = 0; k < lines->count; k++) {
        lines->indices[k] = ranks[lines->indices[k]];
    }
    return TW_OK;
}

/* Turns the indices into columns, counted from 0. */
static tw_code number_columns(const tw_sheet *sheet, tw_libsvm_lines *lines, numbering *numbers,
                              tw_error *error) {
    double extremes[] = {lines->least_index == 0, lines->greatest_index};
    int64_t entries = lines->count;
    TW_TRY(tw_team_greatest(sheet->table->team, extremes, 2, error));
    TW_TRY(tw_team_count(sheet->table->team, &entries, error));
    lines->greatest_index = (uint32_t)extremes[1];
    numbers->first = extremes[0] == 0;
    numbers->columns = (int64_t)lines->greatest_index + 1 - numbers->first;
    if (numbers->columns <= tw_clamp(COLUMNS_FOR_AN_ENTRY * entries, FREE_COLUMNS, TW_MOST_COLUMNS)) {
        for (int64_t k = 0; numbers->first && k < lines->count; k++) {
            lines->indices[k]--;
        }
        return TW_OK;
    }
    tw_dictionary seen = {0};
    const tw_code code = rank_indices(sheet, lines, &seen, numbers, error);
    tw_dictionary_free(&seen);
    return code;
}

/* The matrix has added up the entries of some cell, which no writer of such a file means. */
static tw_code refuse_repeat(const tw_sheet *sheet, const tw_libsvm_lines *lines, const tw_compressed *matrix,
                             const numbering *numbers, tw_error *error) {
    tw_span text = sheet->text;
    tw_span line = tw_libsvm_take_row(&text);
    int64_t row = 0;
    for (; matrix->starts[row + 1] == lines->starts[row + 1]; row++) {
        line = tw_libsvm_take_row(&text);
    }
    uint32_t *columns = lines->indices + lines->starts[row];
    qsort(columns, (size_t)(lines->starts[row + 1] - lines->starts[row]), sizeof *columns, by_value);
    while (columns[0] != columns[1]) {
        columns++;
    }
    int64_t number = tw_sheet_line(sheet, line.begin);
    const char *file = tw_sheet_file(sheet, &number);
    return TW_FAIL(error, TW_ERROR_INPUT,
                   "%s, line %" PRId64 " has the index %" PRIu32
                   " more than once; keep one value, or their sum",
                   file, number, index_of(numbers, *columns));
}

static tw_code add_entries(const tw_sheet *sheet, const tw_libsvm_lines *lines, const numbering *numbers,
                           tw_error *error) {
    const tw_sparse_matrix given = {numbers->columns, lines->count, NULL,      lines->indices,
                                    lines->values,    TW_INT32,     TW_FLOAT64};
    const tw_compressed *matrix = NULL;
    TW_TRY(tw_table_keep_sparse(sheet->table, &given, lines->starts, &matrix, error));
    if (matrix->count < lines->count) {
        return refuse_repeat(sheet, lines, matrix, numbers, error);
    }
    for (int64_t j = 0; j < numbers->columns; j++) {
        tw_column column = tw_sparse_column(matrix, j);
        column.source = sheet->source;
        TW_TRY(tw_table_append_numbered(sheet->table, index_of(numbers, j), column, error));
    }
    sheet->table->unlisted = matrix;
    if (!numbers->listed || sheet->demands) {
        return TW_OK;
    }
    return tw_table_add_note(sheet->table, error,
                             "The indices reach %" PRIu32 ", and only the %" PRId64
                             " that occur have columns.",
                             lines->greatest_index, numbers->columns);
}

/* A column that is no feature unless it is asked for. */
static tw_column side_column(const tw_sheet *sheet, const double *cells, int64_t *present) {
    *present = 0;
    for (int64_t row = 0; row < sheet->rows; row++) {
        *present += !isnan(cells[row]);
    }
    return (tw_column){.source = sheet->source,
                       .cells = cells,
                       .stride = 1,
                       .has_missing = *present < sheet->rows,
                       .is_row_label = true};
}

static tw_code add_labels(const tw_sheet *sheet, const tw_libsvm_lines *lines, tw_error *error) {
    int64_t present = 0;
    tw_column labels = side_column(sheet, lines->labels, &present);
    const tw_span odd = lines->odd_label;
    if (odd.begin) {
        int64_t number = tw_sheet_line(sheet, odd.begin);
        const char *file = tw_sheet_file(sheet, &number);
        labels.fault = tw_format("%s, line %" PRId64 ": the label '%s' is not a finite number; %s", file,
                                 number, tw_excerpt_of(odd).text,
                                 memchr(odd.begin, ',', (size_t)tw_span_length(odd))
                                     ? "a line can have only one label, whose decimal mark is a point"
                                     : "give the classes numbers");
        TW_TRY(labels.fault ? TW_OK : tw_out_of_memory(error));
    }
    sheet->table->target = "label";
    TW_TRY(tw_table_append(sheet->table, sheet->table->target, labels, error));
    const tw_column queries = side_column(sheet, lines->queries, &present);
    TW_TRY(tw_team_count(sheet->table->team, &present, error));
    return present > 0 ? tw_table_append(sheet->table, "qid", queries, error) : TW_OK;
}

/* scikit-learn writes files that count from 0, while an array's first column is x1. */
static tw_code refuse_shift(const tw_sheet *sheet, tw_error *error) {
    const tw_table *wanted = sheet->demands->names;
    if (tw_table_index(sheet->table, "x0") < 0 || tw_table_index(wanted, "x0") >= 0 ||
        tw_table_index(wanted, "x1") < 0) {
        return TW_OK;
    }
    return TW_FAIL(
        error, TW_ERROR_INPUT,
        "%s has the index 0, but the model's columns begin with x1, so each may be shifted by one; "
        "write it with indices from 1 (zero_based=False in scikit-learn), or, if the fit's file counted "
        "from 0 too, without the index 0",
        sheet->source);
}

tw_code tw_libsvm_read(tw_sheet *sheet, tw_error *error) {
    tw_libsvm_lines lines;
    TW_TRY(tw_libsvm_parse(sheet, &lines, error));
    sheet->table->rows = sheet->rows = lines.rows;
    sheet->finish = sheet->text.end;
    if (sheet->rows == 0 && sheet->unfinished) {
        return TW_OK;
    }
    TW_TRY(add_labels(sheet, &lines, error));
    numbering numbers = {0};
    tw_code code = number_columns(sheet, &lines, &numbers, error);
    code = code == TW_OK ? add_entries(sheet, &lines, &numbers, error) : code;
    free(numbers.listed);
    return code == TW_OK && sheet->demands ? refuse_shift(sheet, error) : code;
}
