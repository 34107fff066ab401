/* Giving every field a name of its own. */
#include "io/sample.h"

#include "base/error.h"

#include <inttypes.h>
#include <stdlib.h>

/* The cell on one line. NULL if there is no memory. */
static char *name_from(tw_span text) {
    char *name = malloc((size_t)tw_span_length(text) + 1);
    if (!name) {
        return NULL;
    }
    const tw_span clean = tw_token_clean(text, name);
    for (int64_t i = 0; i < tw_span_length(clean); i++) {
        name[i] = (char)(clean.begin[i] == '\n' || clean.begin[i] == '\t' ? ' ' : clean.begin[i]);
    }
    name[tw_span_length(clean)] = '\0';
    return name;
}

/* Copies the header's names, and marks in `repeated` those that an earlier field has. */
static bool copy_names(tw_sheet *sheet, const tw_record *header, int64_t first, tw_dictionary *taken,
                       bool *repeated) {
    for (int64_t j = 0; j < sheet->width; j++) {
        tw_field *field = &sheet->fields[j];
        const bool in_header = header && j >= first && j - first < header->count;
        tw_span text = in_header ? header->cells[j - first].text : tw_span_of("");
        if (j == 0 && tw_span_take(&text, "# ")) { /* as numpy.savetxt writes a header */
            text = tw_trim(text);
        }
        field->unnamed = text.begin == text.end;
        field->column.is_row_label =
            header && j == 0 && (field->unnamed || tw_span_starts(text, "Unnamed: 0"));
        if (field->unnamed) {
            continue;
        }
        const int64_t known = taken->count;
        field->name = name_from(text);
        if (!field->name || tw_dictionary_add(taken, tw_span_of(field->name)) < 0) {
            return false;
        }
        repeated[j] = taken->count == known;
    }
    return true;
}

/* Names the field by its position, and lengthens that name until no other field has it. */
static bool make_up_name(tw_field *field, int64_t position, tw_dictionary *taken) {
    char *name = NULL;
    if (!field->unnamed) {
        name = tw_format("%s.%" PRId64, field->name, position);
    } else {
        name = field->column.is_row_label ? strdup("index") : tw_format("x%" PRId64, position);
    }
    while (name && tw_dictionary_find(taken, tw_span_of(name)) >= 0) {
        char *longer = tw_format("%s_", name);
        free(name);
        name = longer;
    }
    free(field->name);
    field->name = name;
    return name && tw_dictionary_add(taken, tw_span_of(name)) >= 0;
}

static bool make_up_names(tw_sheet *sheet, bool has_header, tw_dictionary *taken, const bool *repeated) {
    for (int64_t j = 0; j < sheet->width; j++) {
        tw_field *field = &sheet->fields[j];
        if (!field->unnamed && !repeated[j]) {
            continue;
        }
        if (!make_up_name(field, j + 1, taken)) {
            return false;
        }
        if (has_header && !field->column.is_row_label) {
            field->name_note =
                tw_format("Column %" PRId64 " %s, so it is named '%s'.", j + 1,
                          repeated[j] ? "repeats an earlier name" : "has no name in the header",
                          tw_excerpt_of_name(field->name).text);
            if (!field->name_note) {
                return false;
            }
        }
    }
    return true;
}

/* Matches names as tw_table_find does, except that one in another letter case may match several. */
static bool mark_categorical(tw_sheet *sheet, const tw_dictionary *taken) {
    tw_dictionary exact = {0};
    tw_dictionary folded = {0};
    bool done = true;
    for (const char *const *name = sheet->options->categorical; done && name && *name; name++) {
        const tw_span key = tw_span_of(*name);
        done = (tw_dictionary_find(taken, key) >= 0 ? tw_dictionary_add(&exact, key)
                                                    : tw_dictionary_add_folded(&folded, key)) >= 0;
    }
    for (int64_t j = 0; done && exact.count + folded.count > 0 && j < sheet->width; j++) {
        const tw_span name = tw_span_of(sheet->fields[j].name);
        sheet->fields[j].keep_text =
            tw_dictionary_find(&exact, name) >= 0 || tw_dictionary_find_folded(&folded, name) >= 0;
    }
    tw_dictionary_free(&exact);
    tw_dictionary_free(&folded);
    return done;
}

tw_code tw_sheet_name_fields(tw_sheet *sheet, const tw_record *header, int64_t first, tw_error *error) {
    tw_dictionary taken = {0};
    bool *repeated = calloc((size_t)sheet->width, sizeof *repeated);
    const bool done = repeated && copy_names(sheet, header, first, &taken, repeated) &&
                      make_up_names(sheet, header != NULL, &taken, repeated) &&
                      mark_categorical(sheet, &taken);
    free(repeated);
    tw_dictionary_free(&taken);
    return done ? TW_OK : tw_out_of_memory(error);
}
