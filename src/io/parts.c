#include "io/parts.h"

#include "base/error.h"
#include "base/integers.h"
#include "io/pieces.h"

#include <inttypes.h>
#include <stdlib.h>

static tw_code pass_content_on(tw_source *source, tw_team *team, tw_error *error) {
    tw_bytes *bytes = &source->bytes;
    TW_TRY(tw_team_rank(team) == 0 ? tw_bytes_load(source->path, source->name, bytes, error) : TW_OK);
    TW_TRY(tw_team_broadcast(team, &bytes->size, sizeof bytes->size, 0, error));
    if (tw_team_rank(team) > 0) {
        bytes->storage.memory = tw_pager_allocate_zeros(bytes->storage.pager, bytes->size + TW_PADDING, 1);
        TW_TRY(bytes->storage.memory ? TW_OK : tw_out_of_memory(error));
    }
    source->is_file = false;
    source->size = bytes->size;
    return tw_team_broadcast(team, bytes->storage.memory, bytes->size, 0, error);
}

tw_code tw_sources_compare(const tw_sources *sources, tw_team *team, tw_error *error) {
    int64_t count = sources->count;
    TW_TRY(tw_team_broadcast(team, &count, sizeof count, 0, error));
    if (count != sources->count) {
        return TW_FAIL(error, TW_ERROR_FILE,
                       "rank 0 finds %" PRId64 " files, and rank %d finds %" PRId64
                       "; every rank must see the same ones",
                       count, tw_team_rank(team), sources->count);
    }
    for (tw_source *source = sources->each; team && source < sources->each + count; source++) {
        const int64_t own = source->is_file ? source->size : -1;
        int64_t size = own;
        TW_TRY(tw_team_broadcast(team, &size, sizeof size, 0, error));
        if (size < 0) {
            TW_TRY(pass_content_on(source, team, error));
        } else if (size != own) {
            return TW_FAIL(error, TW_ERROR_FILE, "%s %s on rank %d; every rank must see the same files",
                           source->name, own < 0 ? "is absent" : "has another size", tw_team_rank(team));
        }
    }
    return TW_OK;
}

static tw_code count_lines_before(tw_source *source, tw_team *team, tw_error *error) {
    TW_TRY(tw_source_unpack(source, false, error));
    const char *text = source->bytes.storage.memory;
    int64_t lines = 0;
    for (int64_t at = source->stretch.begin; at < source->stretch.end; at += TW_GRANULE) {
        tw_pager_touch(source->bytes.storage.pager, text + at);
        lines +=
            tw_count_line_ends((tw_span){text + at, text + tw_min(at + TW_GRANULE, source->stretch.end)});
    }
    tw_share share;
    TW_TRY(tw_team_place(team, lines, &share, error));
    source->stretch.lines_before = share.first;
    return TW_OK;
}

/* Where a rank's stretch begins. The last has all that may be a footer. */
static int64_t find_cut(tw_span text, int rank, int ranks) {
    const int64_t size = tw_span_length(text);
    int64_t cut = tw_clamp(size / ranks * rank, 0, size - TW_FOOTER_BYTES);
    while (cut > 0 && text.begin[cut - 1] != '\n' &&
           (text.begin[cut - 1] != '\r' || text.begin[cut] == '\n')) {
        cut--;
    }
    return rank == ranks ? size : cut;
}

/* A file goes to the rank that its middle would. */
static void deal_whole_files(const tw_sources *sources, const tw_team *team) {
    double total = 1, before = 0;
    for (int64_t k = 0; k < sources->count; k++) {
        total += (double)sources->each[k].size;
    }
    for (tw_source *source = sources->each; source < sources->each + sources->count; source++) {
        const double middle = before + (double)source->size / 2;
        source->is_elsewhere = (int)(middle / total * tw_team_size(team)) != tw_team_rank(team);
        before += (double)source->size;
    }
}

tw_code tw_sources_deal(const tw_sources *sources, tw_team *team, bool may_cut, tw_error *error) {
    bool whole = !team || !may_cut;
    TW_TRY(tw_team_any(team, &whole, 1, error));
    if (whole) {
        deal_whole_files(sources, team);
        return TW_OK;
    }
    tw_source *source = sources->each;
    const tw_span text = tw_bytes_span(&source->bytes);
    source->is_cut = true;
    source->stretch.begin = find_cut(text, tw_team_rank(team), tw_team_size(team));
    source->stretch.end = find_cut(text, tw_team_rank(team) + 1, tw_team_size(team));
    return count_lines_before(source, team, error);
}

tw_code tw_source_mend_cuts(tw_source *source, tw_team *team, bool *moved, tw_error *error) {
    *moved = false;
    if (!source->is_cut) {
        return TW_OK;
    }
    void *ends = NULL;
    const tw_code code =
        tw_team_gather(team, &source->stretch.end, &(int64_t){sizeof(int64_t)}, &ends, error);
    if (code == TW_OK && tw_team_rank(team) > 0) {
        const int64_t begin = ((const int64_t *)ends)[tw_team_rank(team) - 1];
        *moved = begin != source->stretch.begin;
        source->stretch.begin = begin;
    }
    free(ends);
    TW_TRY(code);
    TW_TRY(tw_team_any(team, moved, 1, error));
    return *moved ? count_lines_before(source, team, error) : TW_OK;
}
