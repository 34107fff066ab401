#include "trace.h"

#include "csv_cell.h"
#include "exit.h"
#include "text.h"
#include "whole_file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_UNKNOWNS = 100 /* later ones get no column */
};

static bool report_lost_rows(const trace *log) {
    complain("cannot keep the rows of %s in a temporary file: %s", log->path, strerror(errno));
    return false;
}

bool trace_open(trace *log, const char *path) {
    *log = (trace){.path = path};
    if (path == NULL) {
        return true;
    }
    if (!reserve_output(path)) {
        return false;
    }
    log->rows = tmpfile();
    return log->rows != NULL || report_lost_rows(log);
}

static void write_number_cell(double value, FILE *stream) {
    char text[1 + TW_NUMBER_ROOM] = ",";
    fwrite(text, 1, (size_t)(put_number_cell(value, text + 1) - text), stream);
}

tw_reply trace_add(void *user, const tw_iterate *iterate) {
    const trace *log = user;
    if (log->rows == NULL) {
        return TW_GO_ON;
    }
    fprintf(log->rows, "%" PRId64, iterate->iteration);
    write_number_cell(iterate->objective, log->rows);
    write_number_cell(iterate->gradient_norm, log->rows);
    write_number_cell(iterate->step, log->rows);
    if (log->constrained) {
        write_number_cell(iterate->violation, log->rows);
    }
    for (int64_t j = 0; j < iterate->size && j < MOST_UNKNOWNS; j++) {
        write_number_cell(iterate->x[j], log->rows);
    }
    putc('\n', log->rows);
    return TW_GO_ON;
}

static void write_header(const trace *log, const tw_problem *problem, FILE *stream) {
    fprintf(stream, "iteration,objective,gradient_norm,step%s", log->constrained ? ",violation" : "");
    for (int64_t j = 0; j < problem->size && j < MOST_UNKNOWNS; j++) {
        char name[TW_NAME_SIZE];
        problem->name(problem->user, TW_UNKNOWN, j, name);
        char *cell = text_cell(name);
        fprintf(stream, ",%s", cell);
        free(cell);
    }
    putc('\n', stream);
}

bool trace_save(trace *log, const tw_problem *problem, bool quiet) {
    if (log->rows == NULL) {
        return true;
    }
    if (ferror(log->rows) || fseek(log->rows, 0, SEEK_SET) != 0) {
        return report_lost_rows(log);
    }
    FILE *stream = start_whole_file(log->path);
    if (stream == NULL) {
        return false;
    }
    write_header(log, problem, stream);
    char block[BUFSIZ];
    while (!feof(log->rows) && !ferror(log->rows)) {
        fwrite(block, 1, fread(block, 1, sizeof block, log->rows), stream);
    }
    if (ferror(log->rows)) {
        report_lost_rows(log);
        drop_whole_file(stream);
        return false;
    }
    if (problem->size > MOST_UNKNOWNS && !quiet) {
        complain("note: %s has columns for the first %d of the %s unknowns", log->path, MOST_UNKNOWNS,
                 grouped(problem->size).text);
    }
    return finish_whole_file(stream, log->path);
}

void trace_close(trace *log) {
    if (log->rows != NULL) {
        fclose(log->rows);
    }
}
