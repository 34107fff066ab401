#include "table/design.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/integers.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

tw_code tw_design_create(const tw_table *table, const tw_fit_options *options, int threads, tw_design *design,
                         tw_error *error) {
    *design = (tw_design){.intercept = !options->no_intercept};
    TW_TRY(tw_design_select(table, options, &design->selection, error));
    TW_TRY(tw_design_pick_rows(design, table, threads, error));
    TW_TRY(tw_design_describe_response(design, options, threads, error));
    return tw_design_lay_out(design, error);
}

void tw_design_free(tw_design *design) {
    for (int64_t i = 0; i < design->part_count; i++) {
        free(design->parts[i].level_terms);
        free(design->parts[i].places);
    }
    free((void *)design->selection.features);
    free(design->response.class_values);
    tw_pager_free(design->pager, design->picks);
    free(design->terms);
    free(design->parts);
}

/* On another processor a run may round differently, and then come to its designs in another order. */
tw_journal_memo tw_design_memo(const tw_design *design) {
    const tw_response *response = &design->response;
    const double marks[] = {(double)design->all_rows, (double)design->size,     response->total_weight,
                            response->mean,           response->sum_of_squares, response->least_offset,
                            response->greatest_offset};
    return (tw_journal_memo){.journal = design->journal,
                             .key = design->journal ? tw_hash(design->key, marks, sizeof marks) : 0};
}

char *tw_design_term_name(const tw_design *design, int64_t term) {
    const tw_design_term *own = &design->terms[term];
    if (!own->level) {
        return strdup(own->column ? own->column->name : "intercept");
    }
    return tw_format("%s[%s]", own->column->name, own->level);
}

void tw_design_load(const tw_design *design, const tw_column *column, int64_t first, int64_t count,
                    double *out) {
    tw_column_read(column, design->picks, first, count, out);
}

tw_code tw_design_reject_cell(const tw_design *design, const tw_column *column, int64_t row,
                              tw_error *error) {
    double value = 0;
    tw_design_load(design, column, row, 1, &value);
    int64_t index = column->source ? tw_design_table_row(design, row) : tw_design_data_row(design, row);
    const char *source = tw_column_source(column, &index);
    return TW_FAIL(error, TW_ERROR_INPUT,
                   "%s%srow %" PRId64 " (index %" PRId64
                   "), column '%s' is %s; replace it, or remove its row",
                   source ? source : "", source ? ": " : "", index + 1, index,
                   tw_excerpt_of_name(column->name).text, isnan(value) ? "NaN" : "infinite");
}

double tw_unit_scale(double magnitude) {
    return magnitude > 0 ? ldexp(1, -(int)tw_clamp(ilogb(magnitude), -1000, 1000)) : 1;
}
