/* Spellings of a level that differ only by accident. */
#ifndef TW_IO_SPELLING_H
#define TW_IO_SPELLING_H

#include "base/dictionary.h"

/* The text without a final period, which some type and some do not. */
tw_span tw_stem_of(tw_span text);

/* Whether the letter case is one that people type for an ordinary word: paris, Paris or PARIS. */
bool tw_has_ordinary_case(tw_span text);

/* Finds known levels by any such spelling. Set `levels`, and leave the rest zero. */
typedef struct tw_level_finder {
    const tw_dictionary *levels;
    tw_dictionary stems; /* in lower case; made when a text is first not found as it is */
    int32_t *level_of;   /* for each stem, or -1 if it has several */
    bool failed;         /* for want of memory */
} tw_level_finder;

/* The level that is spelled so, or else the only one that it may stand for; or -1. 2.0 stands for 2. */
int32_t tw_level_find(tw_level_finder *finder, tw_span text);
void tw_level_finder_free(tw_level_finder *finder);

#endif
