#include "grid.h"

#include "memory.h"
#include "page.h"
#include "text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    COLUMN_GAP = 2,
    WIDEST_COLUMN = 48, /* a wider cell gets a line of its own, so that it does not push every row aside */
};

void grid_add_row(grid *rows, const char *const *cells) {
    rows->cells = allocated(realloc(rows->cells, (rows->count + rows->columns) * sizeof *rows->cells));
    for (size_t column = 0; column < rows->columns; column++) {
        rows->cells[rows->count++] = printable_copy(cells[column]);
    }
}

static int cell_width(const char *cell) {
    return display_width(cell, strlen(cell));
}

static void print_row(const grid *rows, char *const *cells, const int *widths) {
    fputs(cells[0], stdout);
    int padding = widths[0] - cell_width(cells[0]);
    if (padding < 0) {
        putchar('\n');
        padding = widths[0];
    }
    for (size_t column = 1; column < rows->columns; column++) {
        bool to_the_left = rows->ends_in_words && column == rows->columns - 1;
        padding += COLUMN_GAP + (to_the_left ? 0 : widths[column] - cell_width(cells[column]));
        if (*cells[column] != '\0') { /* no line ends in spaces */
            printf("%*s%s", padding, "", cells[column]);
            padding = 0;
        }
    }
    putchar('\n');
}

static void print_as_table(const grid *rows) {
    page_markup(rows->ends_in_words ? "<table class='words'>" : "<table>");
    for (size_t i = 0; i < rows->count; i++) {
        page_markup(i % rows->columns == 0 ? "\n<tr>" : "");
        page_element(i < rows->columns ? "th" : "td", rows->cells[i]);
    }
    page_markup("</table>\n");
}

static void print_aligned(const grid *rows) {
    int *widths = allocated(calloc(rows->columns, sizeof *widths));
    for (size_t i = 0; i < rows->count; i++) {
        int width = cell_width(rows->cells[i]);
        if (width > widths[i % rows->columns] && width <= WIDEST_COLUMN) {
            widths[i % rows->columns] = width;
        }
    }
    for (size_t first = 0; first < rows->count; first += rows->columns) {
        print_row(rows, rows->cells + first, widths);
    }
    free(widths);
}

void grid_flush(grid *rows) {
    if (page_is_open()) {
        print_as_table(rows);
    } else {
        print_aligned(rows);
    }
    for (size_t i = 0; i < rows->count; i++) {
        free(rows->cells[i]);
    }
    free(rows->cells);
    rows->cells = NULL;
    rows->count = 0;
}
