/* Which part of a table's files each rank reads. Every rank can open them all. Without a team, these calls
 * leave the whole to the one process. */
#ifndef TW_IO_PARTS_H
#define TW_IO_PARTS_H

#include "io/source.h"

/* Checks that the ranks see the same files. What is no file, such as standard input, reaches only the first
 * rank, which passes its content on. */
tw_code tw_sources_compare(const tw_sources *sources, tw_team *team, tw_error *error);

/* For text: cuts a single file into stretches, if `may_cut` on every rank, or else deals whole files out by
 * their sizes. A single file is open. */
tw_code tw_sources_deal(const tw_sources *sources, tw_team *team, bool may_cut, tw_error *error);

/* A cut is at a line's end, which may lie inside a quoted cell. The rank before it finds that out, and ends
 * its stretch at the start of that row. This moves the next rank's start there too. */
tw_code tw_source_mend_cuts(tw_source *source, tw_team *team, bool *moved, tw_error *error);

#endif
