/* A made-up table with every kind of column, and fits of it whose rows are cut among threads as ranks. */
#ifndef TESTS_SHARED_FITS_H
#define TESTS_SHARED_FITS_H

#include "numerics.h"
#include "ranks.h"

#include <thalweg/thalweg.h>

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define NOT_MATRIX                                                                                           \
    NAMES("x", "z", "twice", "site", "weight", "trials", "y", "ok", "hits", "count", "decay", "late",        \
          "group", "kind")

enum {
    X, /* with missing cells */
    Z,
    TWICE, /* 2 z */
    SITE,
    WEIGHT,
    TRIALS,
    Y,
    OK,
    HITS,
    COUNT,
    DECAY,
    LATE, /* 0 but in the last rows, where all are ok */
    NUMBER_COLUMNS,
    GROUP = 0, /* its last level is only in the last rows */
    KIND,
    TEXT_COLUMNS
};

typedef struct cells {
    int64_t rows, width; /* of the float32 matrix x1, x2, ... */
    bool sparse;         /* it has one cell in each row, and is stored so */
    double *numbers[NUMBER_COLUMNS];
    const char **texts[TEXT_COLUMNS];
    float *matrix;
    int64_t *starts, *indices;
} cells;

static inline double draw_matrix_row(const cells *data, dice *from, int64_t row) {
    if (data->sparse) {
        data->starts[row + 1] = row + 1;
        data->indices[row] = roll_below(from, data->width);
        data->matrix[row] = (float)(1 + roll(from));
        return data->matrix[row] * cos((double)data->indices[row]);
    }
    double sum = 0, cell = 0;
    for (int64_t j = 0; j < data->width; j++) {
        cell = roll(from) + 0.8 * cell;
        data->matrix[row * data->width + j] = (float)cell;
        sum += cell * cos((double)j) / sqrt((double)data->width);
    }
    return sum;
}

static inline void draw_row(const cells *data, dice *from, int64_t row) {
    static const char *const groups[] = {"south", "north", "east", "Alone"}, *const kinds[] = {"c", "a", "b"};
    const bool late = row >= data->rows - 12;
    const int64_t group = late ? 3 : (3 * row / data->rows + roll_below(from, 2)) % 3;
    const double x = roll(from), z = 2 + roll(from);
    const double eta = x - (z - 2) + 0.3 * (double)group + draw_matrix_row(data, from, row);
    const double values[NUMBER_COLUMNS] = {[X] = row % 17 == 3 ? NAN : x,
                                           [Z] = z,
                                           [TWICE] = 2 * z,
                                           [SITE] = (double)((row / 5 + roll_below(from, 2)) % 23),
                                           [WEIGHT] = (double)roll_below(from, 4),
                                           [TRIALS] = 4,
                                           [Y] = eta + roll(from),
                                           [OK] = late ? (double)(row % 3 > 0) : roll(from) < tanh(eta / 2),
                                           [HITS] = floor(2.5 + 2 * tanh(eta + roll(from))),
                                           [COUNT] = floor(exp(eta / 2) * z * (1 + roll(from))),
                                           [DECAY] = 3 * exp(-0.7 * z) + 0.05 * roll(from),
                                           [LATE] = late && row % 3 > 0};
    for (int j = 0; j < NUMBER_COLUMNS; j++) {
        data->numbers[j][row] = values[j];
    }
    data->texts[GROUP][row] = groups[group];
    data->texts[KIND][row] = kinds[late ? row % 3 : (int64_t)(1.5 + 1.49 * tanh(x + 2 * roll(from)))];
}

static inline cells draw_cells(int64_t rows, int64_t width, bool sparse) {
    cells data = {.rows = rows, .width = width, .sparse = sparse};
    dice from = {.seed = 10};
    for (int j = 0; j < NUMBER_COLUMNS; j++) {
        data.numbers[j] = zeros(rows, sizeof(double));
    }
    for (int j = 0; j < TEXT_COLUMNS; j++) {
        data.texts[j] = (const char **)zeros(rows, sizeof(char *));
    }
    data.matrix = zeros(sparse ? rows : rows * width, sizeof(float));
    data.starts = zeros(rows + 1, sizeof(int64_t));
    data.indices = zeros(rows, sizeof(int64_t));
    for (int64_t row = 0; row < rows; row++) {
        draw_row(&data, &from, row);
    }
    return data;
}

static inline void free_cells(const cells *data) {
    for (int j = 0; j < NUMBER_COLUMNS; j++) {
        free(data->numbers[j]);
    }
    for (int j = 0; j < TEXT_COLUMNS; j++) {
        free((void *)data->texts[j]);
    }
    free(data->matrix);
    free(data->starts);
    free(data->indices);
}

/* The rows from `first` to before `end`. */
static inline tw_table *table_of(const cells *data, int64_t first, int64_t end) {
    static const char *const names[] = {"x", "z",  "twice", "site",  "weight", "trials",
                                        "y", "ok", "hits",  "count", "decay",  "late"};
    const tw_sparse_matrix sparse = {data->width,          end - first, data->starts, data->indices + first,
                                     data->matrix + first, TW_INT64,    TW_FLOAT32};
    tw_table *table = NULL;
    bool made = tw_table_create(end - first, &table, NULL) == TW_OK &&
                (data->sparse ? tw_table_add_sparse(table, &sparse, NULL, NULL)
                              : tw_table_add_matrix(table, data->matrix + first * data->width, TW_FLOAT32,
                                                    TW_ROW_ORDER, data->width, NULL, NULL)) == TW_OK;
    for (int j = 0; made && j < NUMBER_COLUMNS; j++) {
        made = tw_table_add_numbers(table, names[j], data->numbers[j] + first, NULL) == TW_OK;
    }
    for (int j = 0; made && j < TEXT_COLUMNS; j++) {
        made = tw_table_add_text(table, j == GROUP ? "group" : "kind", data->texts[j] + first, NULL) == TW_OK;
    }
    if (!made) {
        abort();
    }
    return table;
}

/* Where each rank's rows end, as shares of the table. */
typedef struct cut {
    int ranks;
    double ends[MOST_RANKS];
} cut;

typedef struct outcome {
    tw_code code;
    tw_error error;
    tw_fit_result result;
} outcome;

typedef struct shared_fit {
    world all;
    tw_table *tables[MOST_RANKS];
    tw_fit_options options[MOST_RANKS];
    outcome outcomes[MOST_RANKS];
} shared_fit;

static inline void fit_on_rank(void *context, const tw_communicator *communicator) {
    shared_fit *job = context;
    outcome *own = &job->outcomes[communicator->rank];
    tw_fit_options options = job->options[communicator->rank];
    options.communicator = communicator;
    tw_fit_result_free(&own->result);
    own->code = tw_fit(job->tables[communicator->rank], &options, &own->result, &own->error);
}

/* Makes the job ready for run_world. */
static inline void share_out(shared_fit *job, const cells *data, cut where, tw_fit_options options) {
    *job = (shared_fit){.all = {.size = where.ranks, .run = fit_on_rank, .context = job}};
    options.threads = 1;
    for (int rank = 0; rank < where.ranks; rank++) {
        const double rows = (double)data->rows;
        job->tables[rank] = table_of(data, rank ? (int64_t)(rows * where.ends[rank - 1]) : 0,
                                     (int64_t)(rows * where.ends[rank]));
        job->options[rank] = options;
    }
}

static inline void free_shared_fit(shared_fit *job) {
    for (int rank = 0; rank < job->all.size; rank++) {
        tw_fit_result_free(&job->outcomes[rank].result);
        tw_table_free(job->tables[rank]);
    }
}

static inline outcome fit_alone(const cells *data, tw_fit_options options) {
    outcome made = {0};
    tw_table *table = table_of(data, 0, data->rows);
    options.threads = 1;
    made.code = tw_fit(table, &options, &made.result, &made.error);
    tw_table_free(table);
    return made;
}

/* Every rank has the first one's code, and its message or its status. */
static inline void assert_one_outcome(const shared_fit *job) {
    const outcome *first = job->outcomes;
    for (const outcome *other = first + 1; other < first + job->all.size; other++) {
        assert_int_equal(other->code, first->code);
        assert_string_equal(first->code == TW_OK ? other->result.reason : other->error.message,
                            first->code == TW_OK ? first->result.reason : first->error.message);
        assert_int_equal(other->result.status, first->result.status);
    }
}

#endif
