#include "plot/observed.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/threads.h"
#include "predict/inputs.h"
#include "terms/formula_column.h"

#include <stdlib.h>

enum {
    BLOCK = 4096,
    MOST_BLOCKS = 512,    /* a longer table gives this many, evenly spread */
    ROW_BYTES = 160,      /* at most, in all the arrays of the panels */
    MOST_REFUSALS = 1000, /* after which a block that is refused is not searched for its good rows */
    MOST_REMEMBERED = 1024
};

typedef struct forecast {
    const tw_predictor *predictor;
    const tw_table *table;
    tw_error *error;
    double level; /* of the intervals */
    int refusals;
} forecast;

static double *from(double *array, int64_t first) {
    return array ? array + first : NULL;
}

static tw_predictions rows_from(const forecast *job, tw_predictions out, int64_t first) {
    return (tw_predictions){.mean = from(out.mean, first),
                            .likeliest = out.likeliest ? out.likeliest + first : NULL,
                            .probabilities =
                                from(out.probabilities, first * job->predictor->summary.class_count),
                            .lower = from(out.lower, first),
                            .upper = from(out.upper, first),
                            .prediction_lower = from(out.prediction_lower, first),
                            .prediction_upper = from(out.prediction_upper, first)};
}

static void leave_empty(const forecast *job, tw_predictions out, int64_t count) {
    double *const arrays[] = {out.mean, out.lower, out.upper, out.prediction_lower, out.prediction_upper};
    for (size_t k = 0; k < sizeof arrays / sizeof *arrays; k++) {
        for (int64_t i = 0; arrays[k] && i < count; i++) {
            arrays[k][i] = NAN;
        }
    }
    for (int64_t i = 0; out.probabilities && i < count * job->predictor->summary.class_count; i++) {
        out.probabilities[i] = NAN;
    }
}

/* A model may be undefined on rows that the fit did not use, or overflow if the fit failed. A stretch that is
 * refused is halved, and one that succeeds is doubled. */
static tw_code predict_leniently(forecast *job, tw_row_range rows, tw_predictions out) {
    for (int64_t done = 0, count = rows.count; done < rows.count;) {
        count = tw_min(count, rows.count - done);
        const tw_predict_options options = {
            .first_row = rows.first + done, .row_count = count, .skip_unseen = true, .level = job->level};
        const tw_predictions rest = rows_from(job, out, done);
        const tw_code code = tw_predict(job->predictor, job->table, &options, &rest, job->error);
        if (code == TW_ERROR_INPUT && count > 1 && job->refusals++ < MOST_REFUSALS) {
            count /= 2;
            continue;
        }
        if (code == TW_ERROR_INPUT) {
            leave_empty(job, rest, count);
        } else {
            TW_TRY(code);
        }
        done += count;
        count *= 2;
    }
    return TW_OK;
}

static tw_code add_level(const tw_observed *seen, int64_t level, tw_table *table, tw_error *error) {
    const tw_recipe *recipe = &seen->predictor->recipe;
    const char **texts = (const char **)calloc((size_t)table->rows, sizeof *texts);
    for (int64_t i = 0; texts && i < table->rows; i++) {
        texts[i] = tw_dictionary_key(&recipe->variables[seen->axes.category].levels, level).begin;
    }
    const tw_code code =
        texts ? tw_table_add_text(table, tw_variable_name(recipe, seen->axes.category), texts, error)
              : tw_out_of_memory(error);
    free((void *)texts);
    return code;
}

tw_code tw_predict_on_axes(const tw_observed *seen, double *const x[2], int64_t level, int64_t rows,
                           tw_predictions out, tw_error *error) {
    tw_table *table = NULL;
    tw_code code = tw_table_create(rows, &table, error);
    for (int axis = 0; code == TW_OK && axis < seen->axes.count; axis++) {
        code = tw_table_add_numbers(table, tw_axis_name(seen, axis), x[axis], error);
    }
    code = code == TW_OK && seen->axes.category >= 0 ? add_level(seen, level, table, error) : code;
    forecast job = {seen->predictor, table, error, .level = seen->result->inference.level};
    code = code == TW_OK ? predict_leniently(&job, (tw_row_range){0, rows}, out) : code;
    tw_table_free(table);
    return code;
}

static tw_axes find_axes(const tw_recipe *recipe) {
    const tw_axes none = {.category = -1};
    tw_axes axes = none;
    for (int64_t v = 0; v < recipe->names.count; v++) {
        const int64_t levels = recipe->variables[v].levels.count;
        if (recipe->variables[v].is_formula) {
            continue;
        }
        if (axes.count + (axes.category >= 0) == 2 || levels > TW_MOST_SERIES ||
            (levels > 0 && axes.category >= 0)) {
            return none;
        }
        *(levels > 0 ? &axes.category : &axes.variables[axes.count++]) = v;
    }
    return axes.count > 0 ? axes : none;
}

/* The columns that the predictor does not read. One that is absent has no cells. */
typedef struct response {
    tw_table *owner; /* of a target that is a formula */
    tw_column target, weights, trials;
    double values[MOST_REMEMBERED], classes[MOST_REMEMBERED]; /* the class of each stored value met so far */
    int remembered;
} response;

static tw_code find_column(const tw_table *table, const char *name, response *own, tw_column *column,
                           tw_error *error) {
    const int64_t index = name ? tw_table_index(table, name) : -1;
    if (!name || index >= 0) {
        *column = name ? table->columns[index] : (tw_column){0};
        return TW_OK;
    }
    tw_row_formula *formula = NULL;
    TW_TRY(tw_formula_of_columns(table, name, "the model", NULL, &formula, error));
    const tw_code code = tw_formula_column(formula, tw_thread_count(0), own->owner, column, error);
    tw_row_formula_free(formula);
    return code;
}

/* Of two classes, all that is not the second is the first. */
static tw_code find_class(const tw_observed *seen, response *own, double *cell, tw_error *error) {
    for (int k = 0; k < own->remembered; k++) {
        if (own->values[k] == *cell) {
            *cell = own->classes[k];
            return TW_OK;
        }
    }
    char *name = tw_column_spell(&own->target, *cell);
    TW_TRY(name ? TW_OK : tw_out_of_memory(error));
    double found = seen->classes == 2 ? 0 : NAN;
    for (int64_t k = 0; k < seen->classes; k++) {
        found = strcmp(name, seen->predictor->summary.classes[k]) == 0 ? (double)k : found;
    }
    free(name);
    own->remembered %= MOST_REMEMBERED;
    own->values[own->remembered] = *cell;
    *cell = own->classes[own->remembered++] = found;
    return TW_OK;
}

static double cell_or(const tw_column *column, int64_t row, double otherwise) {
    if (column->cells) {
        tw_column_load(column, (tw_row_range){row, 1}, &otherwise);
    }
    return column->levels && otherwise == TW_MISSING_LEVEL ? NAN : otherwise;
}

/* The block's predictions lie after the rows so far. Those of the rows that the fit used are moved up. */
static tw_code keep_used(tw_observed *seen, response *own, const tw_inputs *inputs, tw_row_range rows,
                         tw_error *error) {
    const int64_t begin = seen->count;
    for (int64_t i = 0; i < rows.count; i++) {
        const int64_t at = seen->count;
        const double trials = cell_or(&own->trials, rows.first + i, 1);
        seen->target[at] = cell_or(&own->target, rows.first + i, 0) / trials;
        seen->weights[at] = cell_or(&own->weights, rows.first + i, 1) * trials;
        seen->mean[at] = seen->mean[begin + i];
        if (seen->classes > 0 && isfinite(seen->target[at])) {
            TW_TRY(find_class(seen, own, &seen->target[at], error));
            seen->likeliest[at] = seen->likeliest[begin + i];
        }
        if (seen->chances) {
            memmove(seen->chances + at * seen->classes, seen->chances + (begin + i) * seen->classes,
                    (size_t)seen->classes * sizeof(double));
        }
        for (int axis = 0; axis < seen->axes.count; axis++) {
            seen->x[axis][at] = tw_input_cell(&inputs->of[seen->axes.variables[axis]], i);
        }
        if (seen->level) {
            seen->level[at] = tw_input_cell(&inputs->of[seen->axes.category], i);
        }
        seen->count += isfinite(seen->target[at]) && isfinite(seen->mean[at]) && seen->weights[at] > 0;
    }
    return TW_OK;
}

static tw_code add_block(tw_observed *seen, response *own, forecast *job, tw_row_range rows) {
    const tw_predictions all = {
        .mean = seen->mean, .likeliest = seen->likeliest, .probabilities = seen->chances};
    const tw_predict_options options = {
        .first_row = rows.first, .row_count = rows.count, .skip_unseen = true, .threads = 1};
    tw_inputs inputs = {0};
    tw_code code = predict_leniently(job, rows, rows_from(job, all, seen->count));
    if (code == TW_OK && seen->axes.count > 0) {
        code = tw_inputs_bind(seen->predictor, job->table, &options, &inputs, job->error);
    }
    code = code == TW_OK ? keep_used(seen, own, &inputs, rows, job->error) : code;
    tw_inputs_free(&inputs);
    return code;
}

static bool make_room(tw_observed *seen, int64_t rows) {
    tw_workspace *memory = &seen->memory;
    double **const arrays[] = {&seen->target,  &seen->weights, &seen->mean,
                               &seen->work[0], &seen->work[1], &seen->work[2]};
    for (size_t k = 0; k < sizeof arrays / sizeof *arrays; k++) {
        *arrays[k] = tw_take(memory, rows);
    }
    for (int axis = 0; axis < seen->axes.count; axis++) {
        seen->x[axis] = tw_take(memory, rows);
    }
    seen->level = seen->axes.category >= 0 ? tw_take(memory, rows) : NULL;
    seen->likeliest = seen->classes > 0 ? tw_take_items(memory, rows, sizeof *seen->likeliest) : NULL;
    seen->chances =
        seen->classes > 0 && seen->classes <= TW_MOST_SERIES ? tw_take(memory, rows * seen->classes) : NULL;
    return !memory->failed;
}

/* The rows that are drawn may take a quarter of the limit on memory. */
static int64_t blocks_to_draw(const tw_table *table) {
    int64_t blocks = tw_min(tw_divide_up(table->rows, BLOCK), MOST_BLOCKS);
    while (blocks > 1 && !tw_pager_fits(table->pager, (double)blocks * BLOCK * ROW_BYTES, 0.25)) {
        blocks /= 2;
    }
    return blocks;
}

static tw_code add_blocks(tw_observed *seen, response *own, const tw_table *table,
                          const tw_fit_options *options, tw_error *error) {
    const char *target = options->model == TW_LIKELIHOOD ? NULL : seen->result->target;
    TW_TRY(tw_table_create_in(table->pager, table->rows, &own->owner, error));
    TW_TRY(find_column(table, target, own, &own->target, error));
    TW_TRY(find_column(table, options->weights, own, &own->weights, error));
    TW_TRY(find_column(table, options->trials, own, &own->trials, error));
    const int64_t all = tw_divide_up(table->rows, BLOCK), blocks = blocks_to_draw(table);
    TW_TRY(make_room(seen, tw_min(table->rows, blocks * BLOCK)) ? TW_OK : tw_out_of_memory(error));
    forecast job = {seen->predictor, table, .error = error};
    for (int64_t block = 0; block < blocks; block++) {
        const int64_t first = block * all / blocks * BLOCK;
        TW_TRY(add_block(seen, own, &job, (tw_row_range){first, tw_min(BLOCK, table->rows - first)}));
    }
    return TW_OK;
}

tw_code tw_observe(tw_observed *seen, const tw_table *table, const tw_fit_options *options, tw_error *error) {
    seen->predictor = seen->result->predictor;
    seen->classes = seen->predictor->summary.class_count;
    seen->has_trials = options->trials != NULL;
    seen->axes = find_axes(&seen->predictor->recipe);
    response own = {0};
    const tw_code code = add_blocks(seen, &own, table, options, error);
    tw_table_free(own.owner);
    return code;
}
