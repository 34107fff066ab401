#include "fit/folds.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/text.h"
#include "table/ranks.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    DEFAULT_FOLDS = 10,
    MOST_SHUFFLED = 1 << 19
};

/* Lists the levels that are new in `found`, and numbers them from 1 as they come. Returns how many. */
static int64_t list_new_levels(const int32_t *levels, int64_t count, int32_t *numbers, int32_t *found) {
    int32_t known = 0;
    for (int64_t i = 0; i < count; i++) {
        if (!numbers[levels[i]]) {
            found[known] = levels[i];
            numbers[levels[i]] = ++known;
        }
    }
    return known;
}

/* From levels to groups, in the order in which the rows of all the ranks have them. */
static tw_code number_groups(tw_team *team, int64_t level_count, int64_t rows, tw_partition *groups,
                             tw_error *error) {
    int32_t *numbers = tw_allocate_zeros(2 * level_count, sizeof *numbers);
    if (!numbers) {
        return tw_out_of_memory(error);
    }
    int32_t *found = numbers + level_count;
    int64_t size = list_new_levels(groups->of_row, rows, numbers, found) * (int64_t)sizeof *found;
    void *by_all = NULL;
    const tw_code code = tw_team_gather(team, found, &size, &by_all, error);
    if (code == TW_OK) {
        memset(numbers, 0, (size_t)level_count * sizeof *numbers);
        groups->count = list_new_levels(by_all, size / (int64_t)sizeof *found, numbers, found);
        for (int64_t i = 0; i < rows; i++) {
            groups->of_row[i] = numbers[groups->of_row[i]] - 1;
        }
    }
    free(by_all);
    free(numbers);
    return code;
}

static tw_code group_by_level(const tw_table *table, const tw_column *column, tw_used_rows rows,
                              tw_partition *groups, tw_error *error) {
    groups->pager = table->pager;
    groups->of_row = tw_pager_allocate(table->pager, rows.count, sizeof *groups->of_row);
    if (!groups->of_row) {
        return tw_out_of_memory(error);
    }
    for (int64_t i = 0; i < rows.count; i++) {
        const int64_t row = rows.picks ? rows.picks[i] : i;
        groups->of_row[i] = ((const int32_t *)column->cells)[row];
        if (groups->of_row[i] == TW_MISSING_LEVEL) {
            return TW_FAIL(error, TW_ERROR_INPUT,
                           "data row %" PRId64 ", column '%s': the cluster is NaN; replace it, or remove "
                           "the row",
                           table->share.first + row + 1, tw_excerpt_of_name(column->name).text);
        }
    }
    return number_groups(table->team, column->level_count, rows.count, groups, error);
}

static tw_code group_by(const tw_table *table, const char *name, tw_used_rows rows, tw_partition *groups,
                        tw_error *error) {
    const tw_column *column = NULL;
    TW_TRY(tw_table_find(table, name, &column, error));
    if (column->fault) {
        return TW_FAIL(error, TW_ERROR_INPUT, "%s", column->fault);
    }
    if (column->levels && !table->team) {
        return group_by_level(table, column, rows, groups, error);
    }
    tw_column categories;
    TW_TRY(tw_table_categories(table, column, &categories, error));
    const tw_code code = group_by_level(table, &categories, rows, groups, error);
    tw_categories_free(&categories);
    return code;
}

tw_code tw_clusters_find(const tw_table *table, const tw_fit_options *options, tw_used_rows rows,
                         tw_partition *clusters, tw_error *error) {
    const char *name = options->inference.cluster;
    *clusters = (tw_partition){0};
    if (!name) {
        return TW_OK;
    }
    TW_TRY(group_by(table, name, rows, clusters, error));
    if (clusters->count < 2) {
        return TW_FAIL(error, TW_ERROR_INPUT, "--cluster needs two clusters or more, but '%s' has one value",
                       tw_excerpt_of_name(name).text);
    }
    return TW_OK;
}

/* What is dealt: rows, or whole clusters. */
typedef struct deck {
    int64_t cards;
    const int32_t *strata; /* of each card; NULL if there is one stratum */
    int64_t stratum_count;
} deck;

/* Each stratum's first turn, and then the number of cards. They start as zeros. */
static void find_starts(deck from, int64_t *starts) {
    for (int64_t i = 0; i < from.cards; i++) {
        starts[1 + (from.strata ? from.strata[i] : 0)]++;
    }
    for (int64_t stratum = 1; stratum <= from.stratum_count; stratum++) {
        starts[stratum] += starts[stratum - 1];
    }
}

/* The place of `index` in a random order of `count` things. A Feistel network permutes a power of four, and
 * is applied until it comes back below the count (Black and Rogaway, 2002). */
static int64_t place_at_random(uint64_t seed, int64_t count, int64_t index) {
    const int bits = (65 - __builtin_clzll((uint64_t)count)) / 2;
    const uint64_t mask = (UINT64_C(1) << bits) - 1;
    uint64_t high = (uint64_t)index >> bits, low = (uint64_t)index & mask;
    do {
        for (uint64_t round = 0; round < 4; round += 2) {
            high ^= tw_random_bits(seed + round, low) & mask;
            low ^= tw_random_bits(seed + round + 1, high) & mask;
        }
    } while ((high << bits | low) >= (uint64_t)count);
    return (int64_t)(high << bits | low);
}

/* The same deal as below without a shuffle, which would jump about in arrays that may be on disk. */
static tw_code deal_in_sequence(deck from, uint64_t seed, int64_t folds, int32_t *fold_of_card,
                                tw_error *error) {
    int64_t *starts = tw_allocate_zeros(2 * from.stratum_count + 1, sizeof *starts);
    TW_TRY(starts ? TW_OK : tw_out_of_memory(error));
    int64_t *dealt = starts + from.stratum_count + 1;
    find_starts(from, starts);
    for (int64_t i = 0; i < from.cards; i++) {
        const int64_t stratum = from.strata ? from.strata[i] : 0,
                      size = starts[stratum + 1] - starts[stratum];
        const int64_t place =
            place_at_random(tw_random_bits(seed, (uint64_t)stratum), size, dealt[stratum]++);
        fold_of_card[i] = (int32_t)((starts[stratum] + place) % folds);
    }
    free(starts);
    return TW_OK;
}

/* Deals round the folds, one stratum after another, each in a random order. */
static tw_code deal(deck from, uint64_t seed, int64_t folds, int32_t *fold_of_card, tw_error *error) {
    if (from.cards > MOST_SHUFFLED) {
        return deal_in_sequence(from, seed, folds, fold_of_card, error);
    }
    int64_t *order = tw_allocate(from.cards, sizeof *order);
    int64_t *turns = tw_allocate_zeros(from.stratum_count + 1, sizeof *turns);
    const tw_code code = order && turns ? TW_OK : tw_out_of_memory(error);
    if (code == TW_OK) {
        for (int64_t i = 0; i < from.cards; i++) {
            const int64_t other = (int64_t)(tw_random_bits(seed, (uint64_t)i) % (uint64_t)(i + 1));
            order[i] = i;
            order[i] = order[other];
            order[other] = i;
        }
        find_starts(from, turns);
        for (int64_t i = 0; i < from.cards; i++) {
            fold_of_card[order[i]] = (int32_t)(turns[from.strata ? from.strata[order[i]] : 0]++ % folds);
        }
    }
    free(order);
    free(turns);
    return code;
}

/* A cluster's stratum is its size, so that every fold gets its share of the large ones. */
static tw_code deal_clusters(tw_team *team, const tw_partition *clusters, int64_t rows, uint64_t seed,
                             tw_partition *folds, tw_error *error) {
    double *counts = tw_allocate_zeros(clusters->count, sizeof(double) + 2 * sizeof(int32_t));
    if (!counts) {
        return tw_out_of_memory(error);
    }
    int32_t *sizes = (int32_t *)(counts + clusters->count), *fold_of_cluster = sizes + clusters->count;
    for (int64_t i = 0; i < rows; i++) {
        counts[clusters->of_row[i]]++;
    }
    tw_code code = tw_team_sum(team, counts, clusters->count, error);
    deck from = {clusters->count, sizes, 1};
    for (int64_t k = 0; k < clusters->count; k++) {
        sizes[k] = (int32_t)fmin(counts[k], INT32_MAX - 1);
        from.stratum_count = tw_max(from.stratum_count, sizes[k] + 1);
    }
    code = code == TW_OK ? deal(from, seed, folds->count, fold_of_cluster, error) : code;
    for (int64_t i = 0; code == TW_OK && i < rows; i++) {
        folds->of_row[i] = fold_of_cluster[clusters->of_row[i]];
    }
    free(counts);
    return code;
}

/* Every rank deals the rows of all, so that the folds do not depend on who holds which. */
static tw_code deal_rows(const tw_table *table, const tw_fit_options *options, tw_used_rows rows,
                         tw_share share, tw_partition *folds, tw_error *error) {
    tw_partition classes = {0};
    void *strata = NULL;
    tw_code code = TW_OK;
    if (options->model == TW_LOGISTIC && !options->trials) {
        int64_t size = rows.count * (int64_t)sizeof *classes.of_row;
        code = group_by(table, options->target, rows, &classes, error);
        code = code == TW_OK && table->team
                   ? tw_team_gather(table->team, classes.of_row, &size, &strata, error)
                   : code;
    }
    if (code == TW_OK) {
        const deck from = {share.total, table->team ? strata : classes.of_row, tw_max(classes.count, 1)};
        code = deal(from, options->seed, folds->count, folds->of_row, error);
        memmove(folds->of_row, folds->of_row + share.first, (size_t)rows.count * sizeof *folds->of_row);
    }
    tw_partition_free(&classes);
    free(strata);
    return code;
}

static tw_code make_room(const tw_fit_options *options, int64_t rows, int64_t cards, tw_partition *folds,
                         tw_error *error) {
    folds->count = options->folds != 0 ? options->folds : tw_clamp(cards, 2, DEFAULT_FOLDS);
    if (folds->count < 2) {
        return TW_FAIL(error, TW_ERROR_INPUT, "cross-validation needs two folds or more");
    }
    if (folds->count > cards) {
        return TW_FAIL(error, TW_ERROR_INPUT, "%" PRId64 " folds cannot be filled from %" PRId64 " %s%s",
                       folds->count, cards, options->inference.cluster ? "cluster" : "row",
                       cards == 1 ? "" : "s");
    }
    folds->of_row = tw_pager_allocate(folds->pager, rows, sizeof *folds->of_row);
    return folds->of_row ? TW_OK : tw_out_of_memory(error);
}

tw_code tw_folds_deal(const tw_table *table, const tw_fit_options *options, tw_used_rows rows,
                      tw_partition *folds, tw_error *error) {
    *folds = (tw_partition){.pager = table->pager};
    tw_share share;
    TW_TRY(tw_team_place(table->team, rows.count, &share, error));
    tw_partition clusters;
    tw_code code = tw_clusters_find(table, options, rows, &clusters, error);
    if (code == TW_OK) {
        code = clusters.of_row ? make_room(options, rows.count, clusters.count, folds, error)
                               : make_room(options, share.total, share.total, folds, error);
    }
    if (code == TW_OK) {
        code = clusters.of_row
                   ? deal_clusters(table->team, &clusters, rows.count, options->seed, folds, error)
                   : deal_rows(table, options, rows, share, folds, error);
    }
    tw_partition_free(&clusters);
    return code;
}

bool tw_weights_are_counts(const tw_design *design, const tw_fit_options *options) {
    bool otherwise = !design->selection.weights || options->inference.cluster ||
                     options->model == TW_LINEAR || options->model == TW_CURVE;
    for (int64_t row = 0; !otherwise && row < design->rows; row++) {
        double weight = 0;
        tw_design_load(design, design->selection.weights, row, 1, &weight);
        otherwise = weight != floor(weight);
    }
    return tw_team_any(design->team, &otherwise, 1, NULL) == TW_OK && !otherwise;
}

double tw_fold_share(const tw_partition *folds, int64_t row, int32_t fold, double count) {
    const double rounds = floor(count / (double)folds->count);
    const int64_t turn = (fold - folds->of_row[row] + folds->count) % folds->count;
    return rounds + ((double)turn < count - rounds * (double)folds->count);
}
