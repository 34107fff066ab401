/* Writes a random regression table, the same one every time: X.npy and a target y_MODEL.npy for each
 * model, or for the format csv, table.csv with the linear target as its column y. */
#include "families.h"
#include "require.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    BLOCK_CELLS = 1 << 19,
    NPY_HEADER_BYTES = 128,
    WIDEST_CELL = 16, /* in bytes, in any format */
};

static const char USAGE[] =
    "usage: generate FOLDER independent|embedding|tabular ROWS COLUMNS float32|float64|csv";

typedef enum format {
    FLOAT32,
    FLOAT64,
    CSV,
} format;

enum {
    LINEAR,
    LOGISTIC,
    POISSON,
    SOFTMAX,
    MODELS
};

static const char *const TARGET_FILES[MODELS] = {"y_linear.npy", "y_logistic.npy", "y_poisson.npy",
                                                 "y_softmax.npy"};

typedef struct output {
    format form;
    FILE *cells;
    FILE *targets[MODELS]; /* NULL for CSV */
} output;

/* Some rows, ready to write. */
typedef struct block {
    int64_t rows;
    void *bytes;
    size_t size;
    double *targets; /* `rows` for each model */
} block;

static FILE *create(const char *name) {
    FILE *file = fopen(name, "wb");
    require(file != NULL, name);
    return file;
}

static void put(FILE *file, const void *bytes, size_t size) {
    require(fwrite(bytes, 1, size, file) == size, "writing");
}

/* With no columns, it is a vector. */
static FILE *create_npy(const char *name, format form, int64_t rows, int64_t columns) {
    static const char start[10] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, NPY_HEADER_BYTES - 10, 0};
    char shape[48];
    snprintf(shape, sizeof shape, columns > 0 ? "%" PRId64 ", %" PRId64 : "%" PRId64 ",", rows, columns);
    char description[NPY_HEADER_BYTES];
    snprintf(description, sizeof description, "{'descr': '<f%d', 'fortran_order': False, 'shape': (%s), }",
             form == FLOAT32 ? 4 : 8, shape);
    FILE *file = create(name);
    put(file, start, sizeof start);
    fprintf(file, "%-*s\n", (int)(NPY_HEADER_BYTES - sizeof start - 1), description);
    return file;
}

static output create_output(format form, int64_t rows, int64_t columns) {
    if (form != CSV) {
        output files = {.form = form, .cells = create_npy("X.npy", form, rows, columns)};
        for (int model = 0; model < MODELS; model++) {
            files.targets[model] = create_npy(TARGET_FILES[model], FLOAT64, rows, 0);
        }
        return files;
    }
    FILE *file = create("table.csv");
    for (int64_t j = 1; j <= columns; j++) {
        fprintf(file, "x%" PRId64 ",", j);
    }
    fputs("y\n", file);
    return (output){.form = CSV, .cells = file};
}

static void close_output(const output *files) {
    require(fclose(files->cells) == 0, "writing");
    for (int model = 0; files->form != CSV && model < MODELS; model++) {
        require(fclose(files->targets[model]) == 0, "writing");
    }
}

static void encode_as_text(block *part, const float *cells, int64_t columns) {
    char *text = zeros(part->rows * (columns + 1), WIDEST_CELL);
    char *end = text;
    for (int64_t i = 0; i < part->rows; i++) {
        for (int64_t j = 0; j < columns; j++) {
            end += sprintf(end, "%.7g,", cells[i * columns + j]);
        }
        end += sprintf(end, "%.7g\n", part->targets[LINEAR * part->rows + i]);
    }
    part->bytes = text;
    part->size = end - text;
}

static void encode_as_float64(block *part, const float *cells, int64_t count) {
    double *wide = zeros(count, sizeof *wide);
    for (int64_t i = 0; i < count; i++) {
        wide[i] = cells[i];
    }
    part->bytes = wide;
    part->size = count * sizeof *wide;
}

/* The greatest of the signals plus Gumbel noise follows the softmax probabilities. */
static double draw_class(const recipe *table, stream *source, const float *row) {
    int best = 0;
    double greatest = -INFINITY;
    for (int signal = 0; signal < SIGNALS; signal++) {
        double value = signal_of(table, signal, row) - log(-log(draw_uniform(source, 0, 1)));
        best = value > greatest ? signal : best;
        greatest = fmax(greatest, value);
    }
    return best;
}

static void draw_targets(const recipe *table, stream *source, const float *cells, block *part) {
    const int64_t rows = part->rows;
    for (int64_t i = 0; i < rows; i++) {
        double signal = signal_of(table, 0, cells + i * table->columns);
        part->targets[LINEAR * rows + i] = signal + draw_normal(source);
        part->targets[LOGISTIC * rows + i] = draw_logistic(source) < signal;
    }
    for (int64_t i = 0; i < rows; i++) {
        const float *row = cells + i * table->columns;
        part->targets[POISSON * rows + i] = draw_poisson(source, exp(signal_of(table, 0, row) / 2));
        part->targets[SOFTMAX * rows + i] = draw_class(table, source, row);
    }
}

static block draw_block(const recipe *table, format form, stream source, int64_t rows) {
    int64_t count = rows * table->columns;
    float *cells = zeros(count, sizeof *cells);
    block part = {rows, cells, count * sizeof *cells, zeros(MODELS * rows, sizeof(double))};
    draw_rows(table, &source, rows, cells);
    draw_targets(table, &source, cells, &part);
    if (form == FLOAT32) {
        return part;
    }
    if (form == FLOAT64) {
        encode_as_float64(&part, cells, count);
    } else {
        encode_as_text(&part, cells, table->columns);
    }
    free(cells);
    return part;
}

static void write_and_free(const output *files, block *part) {
    put(files->cells, part->bytes, part->size);
    for (int model = 0; files->form != CSV && model < MODELS; model++) {
        put(files->targets[model], part->targets + model * part->rows, part->rows * sizeof(double));
    }
    free(part->bytes);
    free(part->targets);
}

static void write_table(const recipe *table, format form, int64_t rows) {
    output files = create_output(form, rows, table->columns);
    int64_t step = 1 + BLOCK_CELLS / table->columns;
#pragma omp parallel for ordered schedule(dynamic)
    for (int64_t first = 0; first < rows; first += step) {
        stream source = stream_numbered(1 + first / step);
        block part = draw_block(table, form, source, rows - first < step ? rows - first : step);
#pragma omp ordered
        write_and_free(&files, &part);
    }
    close_output(&files);
}

static int choose(const char *word, const char *const choices[3]) {
    for (int i = 0; i < 3; i++) {
        if (strcmp(word, choices[i]) == 0) {
            return i;
        }
    }
    errx(EXIT_FAILURE, USAGE);
}

static int64_t read_count(const char *word) {
    char *end = NULL;
    int64_t count = strtoll(word, &end, 10);
    if (count < 1 || count > INT32_MAX || *end != '\0') {
        errx(EXIT_FAILURE, USAGE);
    }
    return count;
}

int main(int argc, char **argv) {
    if (argc != 6) {
        errx(EXIT_FAILURE, USAGE);
    }
    family kind = choose(argv[2], (const char *[]){"independent", "embedding", "tabular"});
    int64_t rows = read_count(argv[3]);
    int64_t columns = read_count(argv[4]);
    format form = choose(argv[5], (const char *[]){"float32", "float64", "csv"});
    require(chdir(argv[1]) == 0, argv[1]);

    recipe table = recipe_create(kind, columns);
    write_table(&table, form, rows);
    recipe_free(&table);
    return EXIT_SUCCESS;
}
