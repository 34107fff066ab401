/* Domains, reductions over them, and the names of their turns. */
#include "expr/model.h"

#include "base/integers.h"

#include <stdlib.h>

enum {
    NUMBER_BYTES = 24,  /* of a subscript, with its sign and the marks around it */
    BYTES_PER_TURN = 64 /* about what the simplest loop comes to */
};

static int32_t add_domain(tw_expr_model *model, tw_domain domain) {
    model->domains = tw_arena_grow(&model->arena, model->domains, &model->domain_capacity,
                                   model->domain_count + 1, sizeof domain);
    model->domains[model->domain_count] = domain;
    return (int32_t)model->domain_count++;
}

int32_t tw_add_domain(tw_expr_model *model, int32_t parent, const int32_t *starts, const double *lows) {
    const int64_t run_count = model->domains[parent].count, count = starts[run_count];
    tw_arena_foresee(&model->arena, (double)count * BYTES_PER_TURN);
    const int32_t index = tw_add_array(model, count, TW_ZERO);
    double *values = model->arrays[index].values;
    int32_t *runs = run_count > 1 ? tw_arena_take(&model->arena, count, sizeof *runs) : NULL;
    int64_t sign = TW_POSITIVE;
    for (int32_t run = 0; run < run_count; run++) {
        sign = tw_min(sign, tw_sign_of(lows[run]));
        for (int32_t turn = starts[run]; turn < starts[run + 1]; turn++) {
            values[turn] = lows[run] + (turn - starts[run]);
            if (runs) {
                runs[turn] = run;
            }
        }
    }
    model->arrays[index].sign = (uint8_t)sign;
    return add_domain(model, (tw_domain){.count = count,
                                         .parent = parent,
                                         .depth = model->domains[parent].depth + 1,
                                         .starts = starts,
                                         .runs = runs ? tw_listed(runs) : (tw_places){0},
                                         .index = index});
}

tw_places tw_ancestry(tw_expr_model *model, int32_t domain, int32_t ancestor) {
    const tw_domain *own = &model->domains[domain];
    if (model->domains[ancestor].count == 1) {
        return (tw_places){0};
    }
    if (domain == ancestor || own->parent == ancestor) {
        return domain == ancestor ? TW_IN_ORDER : own->runs;
    }
    int32_t *turns = tw_arena_take(&model->arena, own->count, sizeof *turns);
    for (int64_t i = 0; i < own->count; i++) {
        int64_t turn = i;
        for (int32_t level = domain; level != ancestor; level = model->domains[level].parent) {
            turn = tw_place(model->domains[level].runs, turn);
        }
        turns[i] = (int32_t)turn;
    }
    return tw_listed(turns);
}

/* The first turn of `inner` that belongs to each turn of `outer`, and then their count. */
static int32_t *starts_within(tw_expr_model *model, int32_t outer, int32_t inner) {
    const int64_t count = model->domains[outer].count;
    int32_t levels[TW_MOST_INDICES];
    int depth = 0;
    for (int32_t level = inner; level != outer; level = model->domains[level].parent) {
        levels[depth++] = level;
    }
    int32_t *starts = tw_arena_take(&model->arena, count + 1, sizeof *starts);
    for (int32_t i = 0; i <= count; i++) {
        starts[i] = i;
        for (int k = depth - 1; k >= 0; k--) {
            starts[i] = model->domains[levels[k]].starts[starts[i]];
        }
    }
    return starts;
}

/* Runs of elements of one array, each of which is to be combined into one. */
typedef struct tournament {
    tw_op op;
    int32_t array;
    int64_t filled; /* elements of the array */
    int64_t run_count;
    int32_t *starts, *players;
    int32_t *left, *right;
} tournament;

/* Combines neighbours in one loop. Returns false if none were left. */
static bool play_round(tw_expr_model *model, tournament *game) {
    int32_t pairs = 0, kept = 0;
    for (int64_t run = 0; run < game->run_count; run++) {
        const int32_t first = game->starts[run], end = game->starts[run + 1];
        game->starts[run] = kept;
        for (int32_t k = first; k + 1 < end; k += 2) {
            game->left[pairs] = game->players[k];
            game->right[pairs] = game->players[k + 1];
            game->players[kept++] = (int32_t)game->filled + pairs++;
        }
        if ((end - first) % 2) {
            game->players[kept++] = game->players[end - 1];
        }
    }
    game->starts[game->run_count] = kept;
    if (pairs > 0) {
        const int32_t domain = add_domain(model, (tw_domain){.count = pairs});
        const tw_node_id a =
            tw_fetch_each(model, game->array, domain, tw_places_copy(&model->arena, game->left, pairs));
        const tw_node_id b =
            tw_fetch_each(model, game->array, domain, tw_places_copy(&model->arena, game->right, pairs));
        const tw_node_id winner = tw_combine(model, game->op, a, b);
        model->arrays[game->array].degree = model->graph.nodes[winner].degree;
        tw_assign(model, game->array, game->filled, domain, winner);
        game->filled += pairs;
    }
    return pairs > 0;
}

/* A tree of pairs needs no division, so a product's derivatives are right when factors are zero. The array
 * has the terms, a 1 for the empty runs, and the pairs. */
static int32_t reduce_by_pairs(tw_expr_model *model, tournament game, int32_t outer, int32_t inner,
                               tw_node_id body) {
    const int64_t count = model->domains[inner].count;
    game.array = tw_add_array(model, 2 * count + 1, body);
    game.filled = count + 1;
    game.players = tw_arena_take(&model->arena, 2 * count, sizeof *game.players);
    game.left = game.players + count;
    game.right = game.left + count / 2;
    for (int32_t i = 0; i < count; i++) {
        game.players[i] = i;
    }
    tw_assign(model, game.array, 0, inner, body);
    tw_assign(model, game.array, count, 0, TW_ONE);
    while (play_round(model, &game)) {
    }
    for (int64_t run = 0; run < game.run_count; run++) {
        const bool empty = game.starts[run] == game.starts[run + 1];
        if (empty && game.op != TW_MULTIPLY) {
            return -1;
        }
        game.starts[run] = empty ? (int32_t)count : game.players[game.starts[run]];
    }
    tw_arena_drop(&model->arena, game.players, 2 * count, sizeof *game.players);
    return tw_keep(model, outer,
                   tw_fetch(model, game.array, outer, tw_places_compact(game.starts, game.run_count)));
}

int32_t tw_reduce(tw_expr_model *model, tw_op op, int32_t outer, int32_t inner, tw_node_id body) {
    const int64_t count = model->domains[outer].count;
    int32_t *starts = starts_within(model, outer, inner);
    body = model->domains[inner].count ? body : TW_ZERO;
    if (op != TW_ADD) {
        return reduce_by_pairs(model, (tournament){.op = op, .run_count = count, .starts = starts}, outer,
                               inner, body);
    }
    const int32_t array = tw_add_array(model, count, body);
    tw_add_loop(model, (tw_loop){inner, body, array, tw_ancestry(model, inner, outer), starts});
    return array;
}

/* Writes a mark and a whole number, so that they end just before `end`, and returns their beginning. A large
 * problem's report names millions of elements, and printf would take a share of the run. */
static char *write_before(char *end, char mark, int64_t number) {
    int64_t rest = llabs(number);
    do {
        *--end = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest > 0);
    if (number < 0) {
        *--end = '-';
    }
    *--end = mark;
    return end;
}

/* Writes "name[3,4]" for a turn of a shape. */
static void element_name(const tw_expr_model *model, tw_span name, int32_t shape, int64_t turn, char *text,
                         size_t size) {
    char subscripts[TW_MOST_INDICES * NUMBER_BYTES];
    char *const end = subscripts + sizeof subscripts;
    char *begin = end;
    if (shape) {
        *--begin = ']';
    }
    for (; shape; shape = model->domains[shape].parent) {
        const char mark = model->domains[shape].parent ? ',' : '[';
        begin = write_before(begin, mark, (int64_t)tw_index_value(model, shape, turn));
        turn = tw_place(model->domains[shape].runs, turn);
    }
    const int64_t length = tw_min(tw_span_length(name), (int64_t)size - 1);
    const int64_t added = tw_min(end - begin, (int64_t)size - 1 - length);
    memcpy(text, name.begin, (size_t)length);
    memcpy(text + length, begin, (size_t)added);
    text[length + added] = '\0';
}

void tw_member_name(const tw_expr_model *model, const tw_groups *groups, int64_t index, char *text,
                    size_t size) {
    int64_t low = 0,
            high = groups->count; /* the last group that starts at or before it, so never an empty one */
    while (high - low > 1) {
        const int64_t middle = (low + high) / 2;
        *(groups->items[middle].first <= index ? &low : &high) = middle;
    }
    tw_group group = groups->items[low];
    char by_position[NUMBER_BYTES];
    if (!group.name.begin) {
        char *end = by_position + sizeof by_position;
        group.name = (tw_span){write_before(end, 'c', low + 1), end};
    }
    element_name(model, group.name, group.shape, index - group.first, text, size);
}
