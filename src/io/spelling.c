#include "io/spelling.h"

#include "base/memory.h"

#include <stdlib.h>

enum {
    SHORTEST_MERGED = 3 /* AA, Aa and aa are genotypes */
};

tw_span tw_stem_of(tw_span text) {
    if (tw_span_length(text) > 1 && tw_is_letter(text.end[-2])) {
        tw_span_take_last(&text, ".");
    }
    return text;
}

bool tw_has_ordinary_case(tw_span text) {
    bool any_lower = false;
    bool inner_capital = false;
    for (const char *at = text.begin; at < text.end; at++) {
        any_lower |= tw_is_letter(*at) && !tw_is_upper(*at);
        inner_capital |= at > text.begin && tw_is_upper(*at) && tw_is_letter(at[-1]);
    }
    return !(any_lower && inner_capital) && (tw_span_length(text) >= SHORTEST_MERGED ||
                                             tw_span_among(text, (const char *const[]){"no", "ok", NULL}));
}

/* pandas writes whole numbers with ".0" as soon as one of their column is missing. */
static tw_span bare(tw_span text) {
    const char *at = text.begin + tw_span_starts(text, "-");
    while (at < text.end && tw_is_digit(*at)) {
        at++;
    }
    const bool is_whole = tw_span_equal((tw_span){at, text.end}, tw_span_of(".0"));
    return is_whole ? (tw_span){text.begin, at} : tw_stem_of(text);
}

static bool list_stems(tw_level_finder *finder) {
    finder->level_of = tw_allocate(finder->levels->count, sizeof *finder->level_of);
    for (int32_t level = 0; finder->level_of && level < finder->levels->count; level++) {
        const int64_t known = finder->stems.count;
        const int32_t stem =
            tw_dictionary_add_folded(&finder->stems, bare(tw_dictionary_key(finder->levels, level)));
        if (stem < 0) {
            return false;
        }
        finder->level_of[stem] = stem == known ? level : -1;
    }
    return finder->level_of != NULL;
}

int32_t tw_level_find(tw_level_finder *finder, tw_span text) {
    const int32_t exact = tw_dictionary_find(finder->levels, text);
    if (exact >= 0) {
        return exact;
    }
    finder->failed = finder->failed || (!finder->level_of && !list_stems(finder));
    const int32_t stem = finder->failed ? -1 : tw_dictionary_find_folded(&finder->stems, bare(text));
    const int32_t level = stem >= 0 ? finder->level_of[stem] : -1;
    if (level < 0) {
        return -1;
    }
    const tw_span known = tw_dictionary_key(finder->levels, level);
    const bool same =
        tw_span_equal(bare(known), bare(text)) || (tw_has_ordinary_case(known) && tw_has_ordinary_case(text));
    return same ? level : -1;
}

void tw_level_finder_free(tw_level_finder *finder) {
    tw_dictionary_free(&finder->stems);
    free(finder->level_of);
}
