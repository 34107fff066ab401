/* A CountSketch scatters rows into buckets, which is slow once the buckets outgrow the cache. Here the
 * buckets gather instead. The table is cut into stripes with as many rows as there are buckets. Each stripe
 * is laid over the buckets at a random offset, each of its blocks is turned by a random amount, and each row
 * gets a random sign. Two rows then share a bucket with a probability of at most 1 / buckets, as they
 * should, while a tile is the sum of one whole block from each stripe and stays in cache. */
#include "rows/tiles.h"

#include "base/integers.h"
#include "base/random.h"
#include "linalg/vectors.h"

#include <math.h>
#include <string.h>

tw_tiles tw_tiles_begin(const tw_rows *rows, tw_request *request, tw_summary summary, uint64_t seed) {
    tw_tiles tiles = {.tally = tw_tally_begin(rows, request), .summary = summary, .seed = seed};
    tiles.in_copy = tw_divide_up(summary.buckets ? summary.buckets : rows->design->rows, rows->block_rows);
    tiles.count = tiles.in_copy * summary.copies;
    tiles.single = summary.reduction == TW_GRAM32;
    tiles.stride = tw_round_up(rows->design->size, TW_STRIP_BYTES / (tiles.single ? 4 : 8));
    return tiles;
}

static void set_factors(const tw_tiles *tiles, const tw_cursor *cursor, uint64_t seed) {
    const double share = 1 / (double)tiles->summary.copies;
    for (int64_t i = 0; i < cursor->count; i++) {
        cursor->factors[i] = sqrt(cursor->curvature[i] * share);
    }
    uint64_t signs = 0;
    for (int64_t i = 0; tiles->summary.buckets && i < cursor->count; i++, signs >>= 1) {
        signs = i % 64 == 0 ? tw_random_bits(seed, (uint64_t)(cursor->first + i)) : signs;
        cursor->factors[i] *= 1 - 2 * (double)(int)(signs & 1);
    }
}

/* The first row of the block that a stripe gives to a tile. */
static int64_t first_row(const tw_tiles *tiles, uint64_t seed, int64_t stripe, int64_t tile) {
    const uint64_t offset = tiles->summary.buckets ? tw_random_bits(seed, (uint64_t)stripe) >> 1 : 0;
    const int64_t block = (int64_t)((offset + (uint64_t)tile) % (uint64_t)tiles->in_copy);
    return (stripe * tiles->in_copy + block) * tiles->tally.rows->block_rows;
}

void tw_tiles_fill(const tw_tiles *tiles, int64_t tile, tw_cursor *cursor, int64_t lane, void *cells) {
    const tw_rows *rows = tiles->tally.rows;
    const int64_t height = rows->block_rows;
    const int64_t stripes = tw_divide_up(rows->design->rows, tiles->in_copy * height);
    const uint64_t copy = (uint64_t)(tile / tiles->in_copy);
    const uint64_t offset_seed = tw_random_bits(tiles->seed, 3 * copy);
    const uint64_t turn_seed = tw_random_bits(tiles->seed, 3 * copy + 1);
    const uint64_t sign_seed = tw_random_bits(tiles->seed, 3 * copy + 2);
    const bool with_target =
        tiles->tally.request->sketched_gradient && tw_summary_sketches_target(tiles->summary);
    tw_zero(with_target ? height : 0, cursor->sketched);
    memset(cells, 0, (size_t)(height * tw_tiles_row_bytes(tiles)));
    for (int64_t stripe = 0; stripe < stripes; stripe++) {
        const int64_t first = first_row(tiles, offset_seed, stripe, tile);
        if (first >= rows->design->rows) {
            continue;
        }
        const int64_t next = stripe + 1 < stripes ? first_row(tiles, offset_seed, stripe + 1, tile)
                                                  : first_row(tiles, offset_seed, 0, tile + 1);
        tw_cursor_move(cursor, first, tw_min(height, rows->design->rows - first), next);
        if (copy == 0) {
            tw_tally_add(&tiles->tally, cursor, lane);
        } else {
            tw_tally_differentiate(&tiles->tally, cursor);
        }
        set_factors(tiles, cursor, sign_seed);
        const int64_t turn = stripe > 0 ? (int64_t)(tw_random_bits(turn_seed, (uint64_t)first) >> 32) : 0;
        tw_cursor_add_to_panel(cursor, (tw_panel){cells, tiles->stride, tiles->single, turn, height - 1},
                               tiles->summary.reduction != TW_QR);
        for (int64_t i = 0; with_target && i < cursor->count; i++) {
            const double residual = cursor->curvature[i] > 0 ? cursor->slope[i] / cursor->curvature[i] : 0;
            cursor->sketched[(i + turn) & (height - 1)] += cursor->factors[i] * residual;
        }
    }
    if (with_target) {
        const tw_block whole = {cells, height, rows->design->size, tiles->stride, .single = true};
        tw_tally_add_sketch(&tiles->tally, &whole, cursor->sketched, lane);
    }
}
