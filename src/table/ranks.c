#include "table/ranks.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/integers.h"
#include "base/memory.h"
#include "table/levels.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* The keys of all the ranks, one after another and each with its zero. A key may hold zeros of its own. */
static tw_code add_keys(const char *bytes, const int64_t *sizes, int64_t count, tw_dictionary *all,
                        tw_error *error) {
    for (int64_t i = 0; i < count; bytes += sizes[i++]) {
        if (tw_dictionary_add(all, (tw_span){bytes, bytes + sizes[i] - 1}) < 0) {
            return tw_out_of_memory(error);
        }
    }
    return TW_OK;
}

/* `work` has a number for each of the own keys. */
static tw_code gather_keys(tw_team *team, const tw_dictionary *own, int64_t *work, tw_dictionary *all,
                           tw_error *error) {
    for (int64_t i = 0; i < own->count; i++) {
        work[i] = own->starts[i + 1] - own->starts[i];
    }
    void *sizes = NULL, *bytes = NULL;
    int64_t size = own->count * (int64_t)sizeof *work;
    tw_code code = tw_team_gather(team, work, &size, &sizes, error);
    code =
        code == TW_OK ? tw_team_gather(team, own->bytes, &(int64_t){own->byte_count}, &bytes, error) : code;
    code = code == TW_OK ? add_keys(bytes, sizes, size / (int64_t)sizeof *work, all, error) : code;
    free(sizes);
    free(bytes);
    return code;
}

tw_code tw_texts_unite(tw_team *team, tw_dictionary *texts, int32_t *codes, int64_t rows, tw_error *error) {
    if (!team) {
        return TW_OK;
    }
    tw_dictionary own = *texts;
    *texts = (tw_dictionary){0};
    int64_t *numbers = tw_allocate(own.count, sizeof *numbers);
    const tw_code code = numbers ? gather_keys(team, &own, numbers, texts, error) : tw_out_of_memory(error);
    for (int64_t i = 0; code == TW_OK && i < own.count; i++) {
        numbers[i] = tw_dictionary_find(texts, tw_dictionary_key(&own, i));
    }
    for (int64_t row = 0; code == TW_OK && row < rows; row++) {
        codes[row] = codes[row] == TW_MISSING_LEVEL ? TW_MISSING_LEVEL : (int32_t)numbers[codes[row]];
    }
    free(numbers);
    tw_dictionary_free(&own);
    return code;
}

static tw_code recode(const tw_table *table, const tw_column *own, tw_dictionary *texts, int32_t *codes,
                      tw_error *error) {
    int32_t *numbers = tw_allocate(own->level_count, sizeof *numbers);
    bool done = numbers != NULL;
    for (int64_t k = 0; done && k < own->level_count; k++) {
        numbers[k] = tw_dictionary_add(texts, tw_span_of(own->levels[k]));
        done = numbers[k] >= 0;
    }
    for (int64_t row = 0; done && row < table->rows; row++) {
        const int32_t level = ((const int32_t *)own->cells)[row];
        codes[row] = level == TW_MISSING_LEVEL ? TW_MISSING_LEVEL : numbers[level];
    }
    free(numbers);
    return done ? tw_texts_unite(table->team, texts, codes, table->rows, error) : tw_out_of_memory(error);
}

static tw_code unite_levels(const tw_table *table, const tw_column *own, tw_column *united, tw_error *error) {
    int32_t *codes = tw_pager_allocate(table->pager, table->rows, sizeof *codes);
    *united =
        (tw_column){.name = strdup(own->name), .source = own->source, .pager = table->pager, .cells = codes};
    tw_dictionary texts = {0};
    tw_code code = codes && united->name ? recode(table, own, &texts, codes, error) : tw_out_of_memory(error);
    if (code == TW_OK && !tw_levels_assign(&texts, NULL, codes, table->rows, united)) {
        code = tw_out_of_memory(error);
    }
    tw_dictionary_free(&texts);
    if (code != TW_OK) {
        tw_categories_free(united);
    }
    return code;
}

tw_code tw_table_categories(const tw_table *table, const tw_column *column, tw_column *categories,
                            tw_error *error) {
    if (column->levels) {
        return unite_levels(table, column, categories, error);
    }
    TW_TRY(tw_categories_from_numbers(column, table->rows, table->share.first, categories, error));
    if (!table->team) {
        return TW_OK;
    }
    tw_column own = *categories;
    const tw_code code = unite_levels(table, &own, categories, error);
    tw_categories_free(&own);
    return code;
}

/* All that a fit's choices depend on. Whole numbers are read as doubles, and count as those. */
typedef struct likeness {
    char text[96];
} likeness;

static likeness likeness_of(const tw_table *table, int64_t j) {
    likeness made = {"absent"};
    if (j < table->column_count) {
        const tw_column *column = &table->columns[j];
        const char *numbers = column->type == TW_FLOAT32 ? "float32 numbers" : "numbers";
        snprintf(made.text, sizeof made.text, "'%.50s' (%s%s%s)", tw_excerpt_of_name(column->name).text,
                 column->matrix ? "sparse " : "", column->levels ? "text" : numbers,
                 column->is_row_label ? ", row labels" : "");
    }
    return made;
}

enum {
    COMPARED_AT_ONCE = 256
};

static tw_code compare_columns(const tw_table *table, tw_error *error) {
    double most = (double)table->column_count;
    TW_TRY(tw_team_greatest(table->team, &most, 1, error));
    for (int64_t first = 0; first < (int64_t)most; first += COMPARED_AT_ONCE) {
        likeness theirs[COMPARED_AT_ONCE];
        const int64_t count = tw_min(COMPARED_AT_ONCE, (int64_t)most - first);
        for (int64_t k = 0; k < count; k++) {
            theirs[k] = likeness_of(table, first + k);
        }
        TW_TRY(tw_team_broadcast(table->team, theirs, count * (int64_t)sizeof *theirs, 0, error));
        for (int64_t k = 0; k < count; k++) {
            const likeness own = likeness_of(table, first + k);
            if (strcmp(own.text, theirs[k].text) != 0) {
                return TW_FAIL(error, TW_ERROR_INPUT,
                               "column %" PRId64 " is %s on rank 0, but %s on rank %d; every part of the "
                               "table needs the same columns",
                               first + k + 1, theirs[k].text, own.text, tw_team_rank(table->team));
            }
        }
    }
    return TW_OK;
}

static uint64_t hash_columns(const tw_table *table) {
    uint64_t hash = 0;
    for (const tw_column *column = table->columns; column < table->columns + table->column_count; column++) {
        const bool traits[] = {column->type == TW_FLOAT32, column->matrix, column->levels,
                               column->is_row_label};
        hash = tw_hash(tw_hash_text(hash, column->name), traits, sizeof traits);
    }
    return hash;
}

/* The columns are spelled out to each other only if their hashes differ. */
tw_code tw_table_join(tw_table *table, tw_team *team, tw_error *error) {
    table->team = team;
    TW_TRY(tw_team_place(team, table->rows, &table->share, error));
    const uint64_t own = hash_columns(table);
    uint64_t theirs = own;
    TW_TRY(tw_team_broadcast(team, &theirs, sizeof theirs, 0, error));
    bool differs = theirs != own;
    TW_TRY(tw_team_any(team, &differs, 1, error));
    TW_TRY(differs ? compare_columns(table, error) : TW_OK);
    return tw_team_compare(team, own, error);
}
