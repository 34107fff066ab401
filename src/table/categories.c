/* Treating a column of numbers as categories. */
#include "table/table.h"

#include "base/error.h"
#include "base/integers.h"
#include "table/levels.h"

#include <float.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    BLOCK_ROWS = 512,
    MOST_SMALL_WHOLES = 1 << 18,
    SPELLING_SIZE = 32,
};

typedef struct coder {
    int64_t rows_before;
    tw_dictionary values; /* keyed by the bytes of a double */
    int64_t small_wholes;
    int32_t *small_codes; /* one more than the code of each small whole number met so far */
} coder;

/* -1 if there is no memory. */
static int32_t code_of(coder *known, double value) {
    const bool small = value >= 0 && value < (double)known->small_wholes && value == (int)value;
    if (small && known->small_codes[(int)value]) {
        return known->small_codes[(int)value] - 1;
    }
    const double key = value + 0.0; /* -0 becomes 0 */
    const int32_t code =
        tw_dictionary_add(&known->values, (tw_span){(const char *)&key, (const char *)(&key + 1)});
    if (small) {
        known->small_codes[(int)value] = code + 1;
    }
    return code;
}

static tw_code refuse_cell(const tw_column *numbers, int64_t row, double value, tw_error *error) {
    const char *source = tw_column_source(numbers, &row);
    return TW_FAIL(error, TW_ERROR_INPUT,
                   "%s%srow %" PRId64
                   " of column '%s' is %s, which cannot be a category; correct or remove that row",
                   source ? source : "", source ? ": " : "", row + 1, tw_excerpt_of_name(numbers->name).text,
                   isnan(value) ? "NaN" : "infinite");
}

static tw_code code_numbers(const tw_column *numbers, int64_t rows, coder *known, int32_t *codes,
                            tw_error *error) {
    double block[BLOCK_ROWS];
    for (int64_t row = 0; row < rows; row++) {
        if (row % BLOCK_ROWS == 0) {
            tw_column_read(numbers, NULL, row, tw_min(BLOCK_ROWS, rows - row), block);
        }
        const double value = block[row % BLOCK_ROWS];
        if (isnan(value) && numbers->has_missing) {
            codes[row] = TW_MISSING_LEVEL;
            continue;
        }
        if (!isfinite(value)) {
            return refuse_cell(numbers, numbers->source ? row : known->rows_before + row, value, error);
        }
        codes[row] = code_of(known, value);
        if (codes[row] < 0) {
            return tw_out_of_memory(error);
        }
    }
    return TW_OK;
}

static void spell(double value, bool single, char *text) {
    if (fabs(value) < 1e18 && value == trunc(value)) {
        snprintf(text, SPELLING_SIZE, "%" PRId64, (int64_t)value);
        return;
    }
    /* %g drops trailing zeros, so the first try also finds every shorter spelling. */
    for (int digits = single ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, SPELLING_SIZE, "%.*g", digits, value);
        if ((single ? strtof(text, NULL) : strtod(text, NULL)) == value) {
            return;
        }
    }
}

static char *spell_number(double value, bool single) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) {
        return NULL;
    }
    locale_t callers = uselocale(plain);
    char text[SPELLING_SIZE];
    spell(value, single, text);
    uselocale(callers);
    freelocale(plain);
    return strdup(text);
}

/* Distinct values have distinct spellings, so `texts` is numbered as `values` is. */
static bool spell_all(const tw_dictionary *values, bool single, tw_dictionary *texts) {
    bool done = true;
    for (int64_t i = 0; done && i < values->count; i++) {
        double value = 0;
        memcpy(&value, tw_dictionary_key(values, i).begin, sizeof value);
        char *text = spell_number(value, single);
        done = text && tw_dictionary_add(texts, tw_span_of(text)) >= 0;
        free(text);
    }
    return done;
}

tw_code tw_categories_from_numbers(const tw_column *numbers, int64_t rows, int64_t rows_before,
                                   tw_column *categories, tw_error *error) {
    int32_t *codes = tw_pager_allocate(numbers->pager, rows, sizeof *codes);
    *categories = (tw_column){
        .name = strdup(numbers->name), .source = numbers->source, .pager = numbers->pager, .cells = codes};
    coder known = {.rows_before = rows_before, .small_wholes = tw_min(rows + 1, MOST_SMALL_WHOLES)};
    known.small_codes = calloc((size_t)known.small_wholes, sizeof *known.small_codes);
    tw_dictionary texts = {0};
    tw_code code = codes && categories->name && known.small_codes
                       ? code_numbers(numbers, rows, &known, codes, error)
                       : tw_out_of_memory(error);
    if (code == TW_OK && !(spell_all(&known.values, numbers->type == TW_FLOAT32, &texts) &&
                           tw_levels_assign(&texts, NULL, codes, rows, categories))) {
        code = tw_out_of_memory(error);
    }
    free(known.small_codes);
    tw_dictionary_free(&known.values);
    tw_dictionary_free(&texts);
    if (code != TW_OK) {
        tw_categories_free(categories);
    }
    return code;
}

void tw_categories_free(tw_column *categories) {
    free(categories->name);
    tw_pager_free(categories->pager, categories->cells);
    free((void *)categories->levels);
    *categories = (tw_column){0};
}

char *tw_column_spell(const tw_column *column, double value) {
    return column->levels ? strdup(column->levels[(int64_t)value])
                          : spell_number(value + 0.0, column->type == TW_FLOAT32);
}
