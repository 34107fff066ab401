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
    tiles.first_row = summary.buckets ? rows->design->first_row : 0;
    tiles.count = tiles.in_copy * summary.copies;
    tiles.single = summary.reduction == TW_GRAM32;
    tiles.stride = tw_round_up(rows->design->size, TW_STRIP_BYTES / (tiles.single ? 4 : 8));
    tiles.plain = summary.buckets == 0;
    for (int64_t k = 0; k < rows->design->part_count; k++) {
        tiles.plain &= tw_part_is_dense(&rows->design->parts[k]);
    }
    return tiles;
}

static void set_factors(const tw_tiles *tiles, const tw_cursor *cursor) {
    const double share = 1 / (double)tiles->summary.copies;
    const tw_rows *rows = cursor->rows;
    if (rows->loss == TW_LOSS_SQUARED && !tw_design_is_weighted(rows->design) &&
        !tiles->tally.request->curvatures) {
        for (int64_t i = 0; i < cursor->count; i++) {
            cursor->factors[i] = sqrt(share);
        }
        return;
    }
    for (int64_t i = 0; i < cursor->count; i++) {
        cursor->factors[i] = sqrt(cursor->curvature[i] * share);
    }
}

/* `first` is the place of the cursor's first row among those that the tiles are of. */
static void give_signs(const tw_cursor *cursor, uint64_t seed, int64_t first) {
    static const double signs[] = {1, -1};
    const int64_t in_word = tw_min(64, cursor->rows->block_rows);
    for (int64_t i = 0; i < cursor->count;) {
        const int64_t bit = (first + i) & (in_word - 1), end = tw_min(cursor->count, i + in_word - bit);
        for (uint64_t word = tw_random_bits(seed, (uint64_t)(first + i - bit)) >> bit; i < end; word >>= 1) {
            cursor->factors[i++] *= signs[word & 1];
        }
    }
}

/* The first row of the block that a stripe gives to a tile. */
static int64_t first_row(const tw_tiles *tiles, uint64_t seed, int64_t stripe, int64_t tile) {
    const uint64_t offset = tiles->summary.buckets ? tw_random_bits(seed, (uint64_t)stripe) >> 1 : 0;
    const int64_t block = (int64_t)((offset + (uint64_t)tile) % (uint64_t)tiles->in_copy);
    return (stripe * tiles->in_copy + block) * tiles->tally.rows->block_rows;
}

static void sketch_residuals(const tw_cursor *cursor, int64_t turn) {
    for (int64_t i = 0; i < cursor->count; i++) {
        const double residual = cursor->curvature[i] > 0 ? cursor->slope[i] / cursor->curvature[i] : 0;
        cursor->sketched[(i + turn) & (cursor->rows->block_rows - 1)] += cursor->factors[i] * residual;
    }
}

void tw_tiles_make(const tw_tiles *tiles, int64_t tile, tw_cursor *cursor, int64_t lane, void *cells) {
    const tw_rows *rows = tiles->tally.rows;
    const int64_t height = rows->block_rows;
    const int64_t begin = tiles->first_row, end = begin + rows->design->rows;
    const int64_t first_stripe = begin / (tiles->in_copy * height);
    const int64_t stripes = tw_divide_up(end, tiles->in_copy * height);
    const uint64_t copy = (uint64_t)(tile / tiles->in_copy);
    const uint64_t offset_seed = tw_random_bits(tiles->seed, 3 * copy);
    const uint64_t turn_seed = tw_random_bits(tiles->seed, 3 * copy + 1);
    const uint64_t sign_seed = tw_random_bits(tiles->seed, 3 * copy + 2);
    tw_zero(tw_tiles_have_target(tiles) ? height : 0, cursor->sketched);
    const bool overwrites = tiles->plain && (tile % tiles->in_copy + 1) * height <= end;
    memset(cells, 0, overwrites ? 0 : (size_t)tw_tiles_bytes(tiles));
    for (int64_t stripe = first_stripe; stripe < stripes; stripe++) {
        const int64_t block = first_row(tiles, offset_seed, stripe, tile);
        const int64_t first = tw_max(block, begin), count = tw_min(block + height, end) - first;
        if (count <= 0) {
            continue;
        }
        const int64_t next = stripe + 1 < stripes ? first_row(tiles, offset_seed, stripe + 1, tile)
                                                  : first_row(tiles, offset_seed, first_stripe, tile + 1);
        tw_cursor_move(cursor, first - begin, count, tw_max(next - begin, 0));
        if (copy == 0) {
            tw_tally_add(&tiles->tally, cursor, lane);
        } else {
            tw_tally_differentiate(&tiles->tally, cursor);
        }
        set_factors(tiles, cursor);
        if (tiles->summary.buckets) {
            give_signs(cursor, sign_seed, first);
        }
        const int64_t turn =
            first - block + (stripe > 0 ? (int64_t)(tw_random_bits(turn_seed, (uint64_t)block) >> 32) : 0);
        const tw_panel panel = {cells, tiles->stride, tiles->single, turn, height - 1, overwrites};
        tw_cursor_add_to_panel(cursor, panel, tiles->summary.reduction != TW_QR);
        if (tw_tiles_have_target(tiles)) {
            sketch_residuals(cursor, turn);
        }
    }
}

void tw_tiles_fill(const tw_tiles *tiles, int64_t tile, tw_cursor *cursor, int64_t lane, void *cells) {
    const tw_rows *rows = tiles->tally.rows;
    if (tiles->made) {
        memcpy(cells, tiles->made + tile * tw_tiles_bytes(tiles), (size_t)tw_tiles_bytes(tiles));
    } else {
        tw_tiles_make(tiles, tile, cursor, lane, cells);
    }
    if (tw_tiles_have_target(tiles)) {
        const double *residuals =
            tiles->made ? tiles->made_residuals + tile * rows->block_rows : cursor->sketched;
        const tw_block whole = {cells, rows->block_rows, rows->design->size, tiles->stride, .single = true};
        tw_tally_add_sketch(&tiles->tally, &whole, residuals, lane);
    }
}
