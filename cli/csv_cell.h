/* The cells of the CSV files that the program writes. */
#ifndef CLI_CSV_CELL_H
#define CLI_CSV_CELL_H

#include <thalweg/number.h>

/* A text may come from a table, so its cell is made harmless to a spreadsheet. The caller frees it. */
char *text_cell(const char *text);

/* Puts a number's cell, which is empty for NaN, in a room of TW_NUMBER_ROOM bytes. Returns where it ends. */
char *put_number_cell(double value, char *room);

#endif
