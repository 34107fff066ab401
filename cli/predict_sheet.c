#include "predict_sheet.h"

#include "csv_cell.h"
#include "memory.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <thalweg/threads.h>

enum {
    TEXT_BYTES = 1 << 21,
    BYTES_FOR_ESTIMATE = 64,
    LEAST_SHARED_BYTES = 1 << 16,
    PIPE_BYTES = 1 << 20,
    PARTS = 32 /* of the rows, for the threads to share */
};

static double *take_column(const prediction_sheet *sheet, int64_t width) {
    return allocated(calloc((size_t)(sheet->rows * width), sizeof(double)));
}

static double *add_extra(prediction_sheet *sheet, bool wanted, const char *name) {
    if (!wanted) {
        return NULL;
    }
    sheet->extra_names[sheet->extra_count] = name;
    return sheet->extras[sheet->extra_count++] = take_column(sheet, 1);
}

void sheet_open(prediction_sheet *sheet, const tw_predictor_summary *model, sheet_extras extras) {
    *sheet = (prediction_sheet){.model = model};
    sheet->class_cells = (char **)allocated(calloc((size_t)model->class_count + 1, sizeof(char *)));
    size_t first_size = TW_NUMBER_ROOM;
    for (int64_t k = 0; k < model->class_count; k++) {
        sheet->class_cells[k] = text_cell(model->classes[k]);
        first_size = strlen(sheet->class_cells[k]) > first_size ? strlen(sheet->class_cells[k]) : first_size;
    }
    const int numbers = extras.link + extras.std_error + 2 * (extras.confidence + extras.prediction);
    sheet->row_size = (int64_t)first_size + 1 + (model->class_count + numbers) * (TW_NUMBER_ROOM + 1);
    /* Each call of tw_predict finds all the model's columns, so a wide model takes more rows at a time. */
    const int64_t bytes = TEXT_BYTES + BYTES_FOR_ESTIMATE * model->estimate_count;
    sheet->rows = 1 + bytes / sheet->row_size;
    sheet->text = allocated(malloc((size_t)(sheet->rows * sheet->row_size)));

    tw_predictions *out = &sheet->numbers;
    if (model->class_count > 0) {
        out->likeliest = allocated(calloc((size_t)sheet->rows, sizeof *out->likeliest));
        out->probabilities = take_column(sheet, model->class_count);
    } else {
        out->mean = take_column(sheet, 1);
    }
    out->link = add_extra(sheet, extras.link, "link");
    out->std_error = add_extra(sheet, extras.std_error, "std_error");
    out->lower = add_extra(sheet, extras.confidence, "confidence_lower");
    out->upper = add_extra(sheet, extras.confidence, "confidence_upper");
    out->prediction_lower = add_extra(sheet, extras.prediction, "prediction_lower");
    out->prediction_upper = add_extra(sheet, extras.prediction, "prediction_upper");
}

void sheet_close(prediction_sheet *sheet) {
    for (int j = 0; j < sheet->extra_count; j++) {
        free(sheet->extras[j]);
    }
    for (int64_t k = 0; k < sheet->model->class_count; k++) {
        free(sheet->class_cells[k]);
    }
    free((void *)sheet->class_cells);
    free(sheet->numbers.mean);
    free(sheet->numbers.likeliest);
    free(sheet->numbers.probabilities);
    free(sheet->text);
}

void sheet_write_header(const prediction_sheet *sheet, FILE *stream) {
    fputs("prediction", stream);
    for (int64_t k = 0; k < sheet->model->class_count; k++) {
        char *name = NULL;
        if (asprintf(&name, "probability[%s]", sheet->model->classes[k]) < 0) {
            out_of_memory();
        }
        char *cell = text_cell(name);
        fprintf(stream, ",%s", cell);
        free(cell);
        free(name);
    }
    for (int j = 0; j < sheet->extra_count; j++) {
        fprintf(stream, ",%s", sheet->extra_names[j]);
    }
    putc('\n', stream);
}

static char *put_row(const prediction_sheet *sheet, int64_t row, char *room) {
    const tw_predictions *numbers = &sheet->numbers;
    const int64_t classes = sheet->model->class_count;
    char *end = room;
    if (classes == 0) {
        end = put_number_cell(numbers->mean[row], end);
    } else if (numbers->likeliest[row] >= 0) {
        end = stpcpy(end, sheet->class_cells[numbers->likeliest[row]]);
    }
    for (int64_t j = 0; j < classes + sheet->extra_count; j++) {
        *end++ = ',';
        end = put_number_cell(
            j < classes ? numbers->probabilities[row * classes + j] : sheet->extras[j - classes][row], end);
    }
    if (end == room) {
        end = stpcpy(end, "\"\""); /* most readers would skip an empty line */
    }
    *end++ = '\n';
    return end;
}

typedef struct sheet_parts {
    const prediction_sheet *sheet;
    int64_t rows;
    FILE *stream;
    int written;
    char *_Atomic ends[PARTS]; /* NULL until the part is ready */
} sheet_parts;

static int64_t first_row_of(const sheet_parts *parts, int64_t part) {
    return parts->rows * part / PARTS;
}

static char *text_of(const sheet_parts *parts, int64_t part) {
    return parts->sheet->text + first_row_of(parts, part) * parts->sheet->row_size;
}

static void write_ready_parts(sheet_parts *parts) {
    for (; parts->written < PARTS && parts->ends[parts->written] != NULL; parts->written++) {
        const char *text = text_of(parts, parts->written);
        fwrite(text, 1, (size_t)(parts->ends[parts->written] - text), parts->stream);
    }
}

/* The first thread writes while the others go on. */
static void put_part(void *context, int64_t part, int thread) {
    sheet_parts *parts = context;
    char *end = text_of(parts, part);
    for (int64_t row = first_row_of(parts, part), last = first_row_of(parts, part + 1); row < last; row++) {
        end = put_row(parts->sheet, row, end);
    }
    parts->ends[part] = end;
    if (thread == 0) {
        write_ready_parts(parts);
    }
}

void sheet_write_rows(const prediction_sheet *sheet, int64_t rows, int threads, FILE *stream) {
    sheet_parts parts = {.sheet = sheet, .rows = rows, .stream = stream};
    const bool is_short = rows * sheet->row_size < LEAST_SHARED_BYTES;
    if (!is_short) {
        fcntl(fileno(stream), F_SETPIPE_SZ, PIPE_BYTES); /* so a pipe's two ends seldom wait for each other */
    }
    tw_parallel(is_short ? 1 : threads, PARTS, put_part, &parts);
    write_ready_parts(&parts);
}

void sheet_count_gaps(const prediction_sheet *sheet, int64_t rows, int64_t *empty, int64_t *bare) {
    const tw_predictions *numbers = &sheet->numbers;
    for (int64_t row = 0; row < rows; row++) {
        const bool is_empty = numbers->mean != NULL ? isnan(numbers->mean[row]) : numbers->likeliest[row] < 0;
        *empty += is_empty;
        *bare += !is_empty && sheet->extra_count > 0 && isnan(sheet->extras[sheet->extra_count - 1][row]);
    }
}
