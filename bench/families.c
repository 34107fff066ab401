#include "families.h"

#include "require.h"

#include <cblas.h>

enum {
    MOST_FACTORS = 128,
    PILOT_ROWS = 20000, /* drawn beforehand, to scale the true coefficients */
    COLUMN_CYCLE = 4,   /* of each four tabular columns, the first is an indicator and the second is skewed */
};

static const double SIGNAL_SD = 2;
static const double LEAST_INDICATOR_SD = 0.3; /* or a rare indicator would get a coefficient that separates */

static bool is_indicator(const recipe *table, int64_t column) {
    return table->kind == TABULAR && column % COLUMN_CYCLE == 0;
}

static void fill_normal(stream *source, int64_t count, float *values) {
    for (int64_t i = 0; i < count; i++) {
        values[i] = draw_normal(source);
    }
}

/* cells = max(0, factors * loadings + cells / 2) */
static void mix_in_factors(const recipe *table, stream *source, int64_t rows, float *cells) {
    int rank = (int)table->rank;
    int columns = (int)table->columns;
    float *factors = zeros(rows * rank, sizeof *factors);
    fill_normal(source, rows * rank, factors);
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)rows, columns, rank, 1, factors, rank,
                table->loadings, columns, 0.5F, cells, columns);
    free(factors);
    for (int64_t i = 0; i < rows * columns; i++) {
        cells[i] = cells[i] > 0 ? cells[i] : 0;
    }
}

static void put_in_raw_units(const recipe *table, stream *source, float *row) {
    for (int64_t j = 0; j < table->columns; j++) {
        if (is_indicator(table, j)) {
            row[j] = draw_uniform(source, 0, 1) < table->indicator_rate[j] ? 1 : 0;
        } else {
            float value = j % COLUMN_CYCLE == 1 ? expf(0.4F * row[j]) : row[j];
            row[j] = value * table->scale[j] + table->offset[j];
        }
    }
}

void draw_rows(const recipe *table, stream *source, int64_t rows, float *cells) {
    fill_normal(source, rows * table->columns, cells);
    if (table->kind != INDEPENDENT) {
        mix_in_factors(table, source, rows, cells);
    }
    for (int64_t i = 0; table->kind == TABULAR && i < rows; i++) {
        put_in_raw_units(table, source, cells + i * table->columns);
    }
}

double signal_of(const recipe *table, int signal, const float *row) {
    const double *truth = table->truth + signal * table->columns;
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t j = 0; j < table->columns; j++) {
        sum += truth[j] * row[j];
    }
    return sum - table->centre[signal];
}

typedef struct moments {
    double sum, squares;
} moments;

static void add_pilot_value(moments *total, double value) {
    total->sum += value;
    total->squares += value * value;
}

static double pilot_sd(moments total) {
    double mean = total.sum / PILOT_ROWS;
    return sqrt(fmax(total.squares / PILOT_ROWS - mean * mean, 0));
}

/* Gives every column a like say in the signal, whatever its units. */
static void draw_truth(recipe *table, stream *source, const float *pilot) {
    moments *columns = zeros(table->columns, sizeof *columns);
    for (int64_t i = 0; i < PILOT_ROWS; i++) {
        for (int64_t j = 0; j < table->columns; j++) {
            add_pilot_value(&columns[j], pilot[i * table->columns + j]);
        }
    }
    for (int64_t k = 0; k < SIGNALS * table->columns; k++) {
        int64_t j = k % table->columns;
        double least_sd = is_indicator(table, j) ? LEAST_INDICATOR_SD : 0;
        table->truth[k] = draw_normal(source) / fmax(pilot_sd(columns[j]), least_sd);
    }
    free(columns);
}

static void standardise_signal(recipe *table, int signal, const float *pilot) {
    moments values = {0};
    for (int64_t i = 0; i < PILOT_ROWS; i++) {
        add_pilot_value(&values, signal_of(table, signal, pilot + i * table->columns));
    }
    double factor = SIGNAL_SD / pilot_sd(values);
    for (int64_t j = 0; j < table->columns; j++) {
        table->truth[signal * table->columns + j] *= factor;
    }
    table->centre[signal] = factor * values.sum / PILOT_ROWS;
}

static void draw_column_shapes(recipe *table, stream *source) {
    for (int64_t j = 0; j < table->columns; j++) {
        for (int64_t k = 0; k < table->rank; k++) {
            table->loadings[k * table->columns + j] = draw_normal(source) / sqrtf((float)k + 1);
        }
        table->scale[j] = (float)pow(10, draw_uniform(source, -2, 3));
        table->offset[j] = table->scale[j] * (float)draw_uniform(source, 0, 5);
        table->indicator_rate[j] = (float)pow(10, draw_uniform(source, -3, -0.5));
    }
}

recipe recipe_create(family kind, int64_t columns) {
    int64_t rank = columns < MOST_FACTORS ? columns : MOST_FACTORS;
    recipe table = {
        .kind = kind,
        .columns = columns,
        .rank = rank,
        .loadings = zeros(rank * columns, sizeof(float)),
        .scale = zeros(columns, sizeof(float)),
        .offset = zeros(columns, sizeof(float)),
        .indicator_rate = zeros(columns, sizeof(float)),
        .truth = zeros(SIGNALS * columns, sizeof(double)),
    };
    stream source = stream_numbered(0);
    draw_column_shapes(&table, &source);

    float *pilot = zeros(PILOT_ROWS * columns, sizeof *pilot);
    draw_rows(&table, &source, PILOT_ROWS, pilot);
    draw_truth(&table, &source, pilot);
    for (int signal = 0; signal < SIGNALS; signal++) {
        standardise_signal(&table, signal, pilot);
    }
    free(pilot);
    return table;
}

void recipe_free(recipe *table) {
    free(table->loadings);
    free(table->scale);
    free(table->offset);
    free(table->indicator_rate);
    free(table->truth);
}
