/* Opening a table for a model: what the reader is told of the columns. */
#include "predict/predictor.h"

#include "base/error.h"
#include "base/memory.h"
#include "io/reader.h"

#include <stdlib.h>

static tw_code list_demands(const tw_predictor *predictor, tw_demands *demands, tw_error *error) {
    const tw_recipe *recipe = &predictor->recipe;
    demands->items = tw_allocate(recipe->names.count, sizeof *demands->items);
    TW_TRY(demands->items ? tw_table_create(0, &demands->names, error) : tw_out_of_memory(error));
    for (int64_t v = 0; v < recipe->names.count; v++) {
        const tw_variable *variable = &recipe->variables[v];
        if (!variable->is_formula) {
            demands->items[demands->names->column_count] =
                (tw_demand){variable->levels.count > 0 ? &variable->levels : NULL, &predictor->readings[v]};
            TW_TRY(tw_table_append(demands->names, tw_variable_name(recipe, v), (tw_column){0}, error));
        }
    }
    return TW_OK;
}

tw_code tw_reader_open(const tw_predictor *predictor, const char *path, const tw_read_options *options,
                       tw_reader **reader, tw_error *error) {
    tw_demands demands = {0};
    *reader = NULL;
    const tw_code code = list_demands(predictor, &demands, error);
    if (code == TW_OK) {
        return tw_reader_start(path, options, demands, reader, error);
    }
    tw_table_free(demands.names);
    free(demands.items);
    return code;
}
