/* One of the files that a table is read from. It can be read more than once, even if it is a pipe. */
#ifndef TW_IO_SOURCE_H
#define TW_IO_SOURCE_H

#include "io/bytes.h"
#include "io/reading.h"

/* Reading text at once takes several times its size, so that is done only within this share of the memory. */
static const double TW_AT_ONCE_SHARE = 0.1;

/* A rank's lines of a file, in bytes from its start. */
typedef struct tw_stretch {
    int64_t begin, end, lines_before;
} tw_stretch;

typedef struct tw_source {
    const char *path, *name; /* the table keeps the name */
    tw_bytes bytes;          /* while it is open; they always name the pager */
    bool is_file;            /* so it can be opened again */
    int64_t rows;            /* once it has been read */
    bool ends_in_sums;

    /* Which of its text this rank reads (parts.h): all, none, or a stretch. */
    int64_t size; /* of a file, as it is stored */
    bool is_elsewhere, is_cut;
    tw_stretch stretch;
} tw_source;

typedef struct tw_sources {
    tw_source *each;
    int64_t count;
    const char *name; /* of them all */
} tw_sources;

/* `origin` is that of the paths. The table keeps the names. Free the sources whether this fails or not. */
tw_code tw_sources_create(tw_table *table, const char *const *paths, const tw_origin *origin,
                          tw_sources *sources, tw_error *error);
void tw_sources_free(tw_sources *sources);

/* The list that the columns of several sources have, which the table keeps; NULL for one whole source. The
 * table begins after `skipped` of their rows. */
tw_code tw_sources_list(const tw_sources *sources, int64_t skipped, tw_table *table, const tw_shard **shards,
                        tw_error *error);

/* The start of the content, at least, which lies in `room` or in the source. Formats that are not read are
 * refused. Release `room` whether this fails or not. */
tw_code tw_source_peek(tw_source *source, tw_bytes *room, tw_span *start, tw_error *error);

/* Opens the source and makes its bytes the content: at any size, or else only if that is quick. */
tw_code tw_source_unpack(tw_source *source, bool at_any_size, tw_error *error);

/* Closes a source that can be opened again, after work that ended with `code`. Gives that, or else the error
 * for a file that changed meanwhile. */
tw_code tw_source_rest(tw_source *source, tw_code code, tw_error *error);

#endif
