/* Reading a table a piece at a time. */
#ifndef TW_IO_READER_H
#define TW_IO_READER_H

#include "io/demands.h"

#include <thalweg/predict.h>

/* The reader takes the demands' names and items, even if this fails. */
tw_code tw_reader_start(const char *path, const tw_read_options *options, tw_demands demands,
                        tw_reader **reader, tw_error *error);

#endif
