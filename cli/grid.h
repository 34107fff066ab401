/* Printing cells in aligned columns: the first to the left, the others to the right. */
#ifndef CLI_GRID_H
#define CLI_GRID_H

#include <stdbool.h>
#include <stddef.h>

/* Start from {.columns = N}. */
typedef struct grid {
    size_t columns;
    bool ends_in_words; /* the last column is to the left too */
    char **cells;       /* row by row */
    size_t count;
} grid;

/* Adds a printable copy of the first `columns` of these cells. */
void grid_add_row(grid *rows, const char *const *cells);

/* Prints the rows and frees them. */
void grid_flush(grid *rows);

#endif
