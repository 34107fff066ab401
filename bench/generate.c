/* Writes a random regression table, the same one every time: X.npy, y_linear.npy and y_logistic.npy, or
 * for the format csv, table.csv with the linear target as its column y. */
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

typedef struct output {
    format form;
    FILE *cells;
    FILE *linear, *logistic; /* NULL for CSV */
} output;

/* Some rows, ready to write. */
typedef struct block {
    int64_t rows;
    void *bytes;
    size_t size;
    double *linear, *logistic;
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
        return (output){form, create_npy("X.npy", form, rows, columns),
                        create_npy("y_linear.npy", FLOAT64, rows, 0),
                        create_npy("y_logistic.npy", FLOAT64, rows, 0)};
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
    require(files->form == CSV || (fclose(files->linear) == 0 && fclose(files->logistic) == 0), "writing");
}

static void encode_as_text(block *part, const float *cells, int64_t columns) {
    char *text = zeros(part->rows * (columns + 1), WIDEST_CELL);
    char *end = text;
    for (int64_t i = 0; i < part->rows; i++) {
        for (int64_t j = 0; j < columns; j++) {
            end += sprintf(end, "%.7g,", cells[i * columns + j]);
        }
        end += sprintf(end, "%.7g\n", part->linear[i]);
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

static block draw_block(const recipe *table, format form, stream source, int64_t rows) {
    int64_t count = rows * table->columns;
    float *cells = zeros(count, sizeof *cells);
    block part = {rows, cells, count * sizeof *cells, zeros(rows, sizeof(double)),
                  zeros(rows, sizeof(double))};
    draw_rows(table, &source, rows, cells);
    for (int64_t i = 0; i < rows; i++) {
        double signal = signal_of(table, cells + i * table->columns);
        part.linear[i] = signal + draw_normal(&source);
        part.logistic[i] = draw_logistic(&source) < signal;
    }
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
    if (files->form != CSV) {
        put(files->linear, part->linear, part->rows * sizeof(double));
        put(files->logistic, part->logistic, part->rows * sizeof(double));
    }
    free(part->bytes);
    free(part->linear);
    free(part->logistic);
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
