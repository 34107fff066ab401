/* Files that people may take for tables, and that are not read. */
#ifndef TW_IO_FOREIGN_H
#define TW_IO_FOREIGN_H

#include "base/text.h"

#include <thalweg/common.h>

/* Fails if the content is of such a kind, naming it and the way to bring it in. */
tw_code tw_refuse_foreign(tw_span content, const char *source, tw_error *error);

#endif
