/* What a model's demands settle of a text table's layout. */
#include "io/sample.h"

#include "base/integers.h"

static const tw_demand *demand_named(const tw_demands *demands, tw_span name) {
    const int64_t index = tw_table_index_of(demands->names, name);
    return index >= 0 ? &demands->items[index] : NULL;
}

static bool names_most(const tw_demands *demands, const tw_record *record) {
    int64_t named = 0;
    for (int64_t j = 0; j < record->count; j++) {
        named += demand_named(demands, record->cells[j].text) != NULL;
    }
    return 2 * named > demands->names->column_count;
}

static bool has_word_for_number(const tw_demands *demands, const tw_record *header, const tw_record *record) {
    for (int64_t j = 0; j < tw_min(header->count, record->count); j++) {
        const tw_demand *demand = demand_named(demands, header->cells[j].text);
        if (demand && !demand->levels && record->cells[j].kind == TW_KIND_WORD) {
            return true;
        }
    }
    return false;
}

void tw_heading_meet(const tw_sample *sample, const tw_demands *demands, tw_heading *heading) {
    for (int64_t i = 0; i < sample->count; i++) {
        const tw_record *header = &sample->records[i];
        if (names_most(demands, header) && (i == heading->header || header->extent >= sample->width - 1)) {
            const int64_t units_end = i == heading->header ? heading->first_row : 0;
            *heading = (tw_heading){.header = i, .first_row = i + 1};
            while (heading->first_row < units_end &&
                   has_word_for_number(demands, header, &sample->records[heading->first_row])) {
                heading->first_row++;
            }
            return;
        }
    }
}

void tw_sheet_assign_demands(const tw_sheet *sheet) {
    for (tw_field *field = sheet->fields; field < sheet->fields + sheet->width; field++) {
        const tw_demand *demand = field->demand = demand_named(sheet->demands, tw_span_of(field->name));
        field->keep_text = demand && demand->levels;
    }
}
