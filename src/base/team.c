#include "base/team.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/threads.h"
#include "base/watch.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_IN_MESSAGE = 1 << 26, /* items, which a communicator counts in an int */
    FLAGS_IN_MESSAGE = 1024,
    PIECE_BYTES = 1 << 19 /* stays in cache until it is added */
};

/* What a rank comes to a roll call for, after the values of tw_combining. */
enum {
    TO_BROADCAST = TW_GREATEST_OF_DOUBLES + 1,
    TO_COMPARE,
    TO_GO_ON,
    TO_LEAVE
};

static int64_t item_size(tw_combining how) {
    return how == TW_SUM_OF_FLOATS ? sizeof(float) : sizeof(double);
}

static void reduce(tw_team *team, void *values, int64_t count, tw_combining how, int root) {
    const int64_t size = item_size(how);
    for (int64_t done = 0; done < count && !team->cut_off; done += MOST_IN_MESSAGE) {
        team->cut_off = !team->link.reduce(team->link.context, (char *)values + done * size,
                                           (int)tw_min(count - done, MOST_IN_MESSAGE), how, root);
    }
}

static void broadcast(tw_team *team, void *bytes, int64_t size, int root) {
    for (int64_t done = 0; done < size && !team->cut_off; done += MOST_IN_MESSAGE) {
        team->cut_off = !team->link.broadcast(team->link.context, (char *)bytes + done,
                                              (int)tw_min(size - done, MOST_IN_MESSAGE), root);
    }
}

/* One rank combines and tells the others, so that no order of additions can give them different bits. */
static void combine(tw_team *team, void *values, int64_t count, tw_combining how) {
    reduce(team, values, count, how, 0);
    broadcast(team, values, count * item_size(how), 0);
}

static tw_code standing(tw_team *team, tw_error *error) {
    if (!team->broken && !team->cut_off) {
        return TW_OK;
    }
    team->broken = true;
    team->stop = 1; /* which ends any loop that hears no errors */
    return TW_FAIL(error, TW_ERROR_FILE, "%s",
                   team->cut_off ? "the ranks cannot reach each other"
                                 : "the ranks fell out of step; give them all the same options, and the same "
                                   "build of thalweg and of its libraries");
}

/* The words are all the same if their greatest is their least. */
static tw_code call_roll(tw_team *team, int purpose, uint64_t detail, tw_error *error) {
    if (team->broken) {
        return standing(team, error);
    }
    const double word = (double)(tw_random_bits(tw_random_bits(0, (uint64_t)purpose), detail) >> 12);
    const bool late = team->deadline > 0 && tw_seconds() > team->deadline;
    double answers[] = {word, -word, team->cancel && *team->cancel, late};
    combine(team, answers, sizeof answers / sizeof *answers, TW_GREATEST_OF_DOUBLES);
    team->broken = answers[0] != -answers[1];
    if (!team->stop && answers[2] + answers[3] > 0) {
        team->stop = answers[2] > 0 ? 1 : TW_OUT_OF_TIME;
    }
    return standing(team, error);
}

/* Breaks the team at once, since the caller may have no way to pass an error on. */
static tw_code starve(tw_team *team, tw_error *error) {
    team->starved = !team->broken;
    call_roll(team, TO_LEAVE, 0, NULL);
    team->broken = true;
    standing(team, NULL);
    return tw_out_of_memory(error);
}

tw_team *tw_team_join(tw_team *team, const tw_communicator *link) {
    if (!link || link->size < 2) {
        return NULL;
    }
    team->link = *link;
    return team;
}

/* A rank that fails after the team has broken only echoes another's failure. */
tw_code tw_team_leave(tw_team *team, tw_code code, tw_error *error) {
    if (!team) {
        return code;
    }
    const bool first_hand = team->starved || (code != TW_OK && (!team->broken || team->failed_alone));
    tw_error cause = first_hand && error ? *error : (tw_error){0};
    cause.code = team->starved ? tw_out_of_memory(&cause) : code;
    call_roll(team, TO_LEAVE, 0, NULL);
    double earliness = first_hand ? team->link.size - team->link.rank : 0;
    combine(team, &earliness, 1, TW_GREATEST_OF_DOUBLES);
    if (earliness > 0) {
        broadcast(team, &cause, sizeof cause, team->link.size - (int)earliness);
    }
    return earliness > 0 && !team->cut_off ? TW_FAIL(error, cause.code, "%s", cause.message)
                                           : standing(team, error);
}

/* A launcher may have bound each rank to cores of its own, or left them all to every rank of the machine. */
int tw_team_threads(const tw_team *team, int requested) {
    if (requested != 0 || !team || team->link.neighbours < 2) {
        return requested;
    }
    return (int)tw_clamp(sysconf(_SC_NPROCESSORS_ONLN) / team->link.neighbours, 1, tw_thread_count(0));
}

tw_code tw_team_compare(tw_team *team, uint64_t word, tw_error *error) {
    return team ? call_roll(team, TO_COMPARE, word, error) : TW_OK;
}

bool tw_team_all_fail(tw_team *team) {
    if (team && !team->broken) {
        team->failed_alone = call_roll(team, TO_GO_ON, 0, NULL) != TW_OK;
    }
    return !team || !team->broken;
}

int tw_team_addressee(const tw_team *team, int turn) {
    return team->link.shift ? (team->link.rank + turn) % team->link.size : turn;
}

static void add_piece(tw_parts parts, int64_t first, int64_t count, const void *piece) {
    for (int64_t i = 0; parts.how == TW_SUM_OF_FLOATS && i < count; i++) {
        ((float *)parts.total)[first + i] += ((const float *)piece)[i];
    }
    for (int64_t i = 0; parts.how == TW_SUM_OF_DOUBLES && i < count; i++) {
        ((double *)parts.total)[first + i] += ((const double *)piece)[i];
    }
}

tw_code tw_team_hand_over(tw_team *team, int turn, tw_parts parts, tw_error *error) {
    const bool shifts = team->link.shift != NULL;
    if (parts.count == 0 || (shifts && turn == 0)) {
        return TW_OK;
    }
    const int64_t size = item_size(parts.how), most = shifts ? tw_min(parts.count, PIECE_BYTES / size) : 0;
    void *piece = tw_allocate(most, (size_t)size);
    const uint64_t detail = tw_random_bits((uint64_t)parts.count, 2 * (uint64_t)turn + shifts);
    const tw_code code = piece ? call_roll(team, (int)parts.how, detail, error) : starve(team, error);
    if (code == TW_OK && !shifts) {
        reduce(team, parts.part, parts.count, parts.how, turn);
    }
    for (int64_t done = 0; code == TW_OK && shifts && done < parts.count && !team->cut_off; done += most) {
        const int64_t count = tw_min(most, parts.count - done);
        team->cut_off = !team->link.shift(team->link.context, (const char *)parts.part + done * size, piece,
                                          (int)(count * size), turn);
        add_piece(parts, done, team->cut_off ? 0 : count, piece);
    }
    free(piece);
    return code == TW_OK ? standing(team, error) : code;
}

tw_code tw_team_broadcast(tw_team *team, void *bytes, int64_t size, int root, tw_error *error) {
    if (!team) {
        return TW_OK;
    }
    TW_TRY(call_roll(team, TO_BROADCAST, tw_random_bits((uint64_t)size, (uint64_t)root), error));
    broadcast(team, bytes, size, root);
    return standing(team, error);
}

static tw_code combine_on_all(tw_team *team, void *values, int64_t count, tw_combining how, tw_error *error) {
    if (!team) {
        return TW_OK;
    }
    TW_TRY(call_roll(team, (int)how, (uint64_t)count, error));
    combine(team, values, count, how);
    return standing(team, error);
}

tw_code tw_team_sum(tw_team *team, double *values, int64_t count, tw_error *error) {
    return combine_on_all(team, values, count, TW_SUM_OF_DOUBLES, error);
}

tw_code tw_team_sum_floats(tw_team *team, float *values, int64_t count, tw_error *error) {
    return combine_on_all(team, values, count, TW_SUM_OF_FLOATS, error);
}

tw_code tw_team_greatest(tw_team *team, double *values, int64_t count, tw_error *error) {
    return combine_on_all(team, values, count, TW_GREATEST_OF_DOUBLES, error);
}

static void negate(double *values, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        values[i] = -values[i];
    }
}

tw_code tw_team_least(tw_team *team, double *values, int64_t count, tw_error *error) {
    negate(values, team ? count : 0);
    const tw_code code = tw_team_greatest(team, values, count, error);
    negate(values, team ? count : 0);
    return code;
}

tw_code tw_team_count(tw_team *team, int64_t *count, tw_error *error) {
    double total = (double)*count;
    TW_TRY(tw_team_sum(team, &total, 1, error));
    *count = (int64_t)total;
    return TW_OK;
}

tw_code tw_team_any(tw_team *team, bool *flags, int64_t count, tw_error *error) {
    for (int64_t done = 0; team && done < count; done += FLAGS_IN_MESSAGE) {
        float votes[FLAGS_IN_MESSAGE];
        const int64_t length = tw_min(count - done, FLAGS_IN_MESSAGE);
        for (int64_t i = 0; i < length; i++) {
            votes[i] = flags[done + i];
        }
        TW_TRY(tw_team_sum_floats(team, votes, length, error));
        for (int64_t i = 0; i < length; i++) {
            flags[done + i] = votes[i] > 0;
        }
    }
    return TW_OK;
}

/* Where each rank's items begin, and then their total, in `*starts`, which is to be freed in any case. */
static tw_code find_starts(tw_team *team, int64_t count, double **starts, tw_error *error) {
    const int size = tw_team_size(team);
    *starts = tw_allocate(size + 1, sizeof **starts);
    if (!*starts) {
        return team ? starve(team, error) : tw_out_of_memory(error);
    }
    for (int rank = 0; rank <= size; rank++) {
        (*starts)[rank] = rank > tw_team_rank(team) ? (double)count : 0;
    }
    return tw_team_sum(team, *starts, size + 1, error);
}

tw_code tw_team_place(tw_team *team, int64_t count, tw_share *share, tw_error *error) {
    double *starts = NULL;
    const tw_code code = team ? find_starts(team, count, &starts, error) : TW_OK;
    *share = team && code == TW_OK
                 ? (tw_share){(int64_t)starts[team->link.rank], (int64_t)starts[team->link.size]}
                 : (tw_share){0, count};
    free(starts);
    return code;
}

tw_code tw_team_merge(tw_team *team, void *state, int64_t size, tw_merger merge, const void *context,
                      tw_error *error) {
    if (!team) {
        return TW_OK;
    }
    void *own = tw_allocate(size, 1), *later = tw_allocate(size, 1);
    tw_code code = own && later ? TW_OK : starve(team, error);
    if (code == TW_OK) {
        memcpy(own, state, (size_t)size);
        code = tw_team_broadcast(team, state, size, 0, error);
    }
    for (int rank = 1; code == TW_OK && rank < team->link.size; rank++) {
        void *next = rank == team->link.rank ? own : later;
        broadcast(team, next, size, rank);
        code = standing(team, error);
        if (code == TW_OK) {
            merge(context, state, next);
        }
    }
    free(own);
    free(later);
    return code;
}

static tw_code gather_at(tw_team *team, const void *own, const double *starts, char *all, tw_error *error) {
    const double *start = starts + tw_team_rank(team);
    if (start[1] > *start) {
        memmove(all + (int64_t)*start, own, (size_t)(start[1] - *start));
    }
    for (int rank = 0; team && rank < team->link.size; rank++) {
        broadcast(team, all + (int64_t)starts[rank], (int64_t)(starts[rank + 1] - starts[rank]), rank);
    }
    return team ? standing(team, error) : TW_OK;
}

tw_code tw_team_gather(tw_team *team, const void *own, int64_t *size, void **all, tw_error *error) {
    double *starts = NULL;
    *all = NULL;
    tw_code code = find_starts(team, *size, &starts, error);
    if (code == TW_OK) {
        *size = (int64_t)starts[tw_team_size(team)];
        *all = tw_allocate(*size, 1);
        code = *all ? tw_team_compare(team, 0, error) : tw_out_of_memory(error); /* that all have room */
    }
    code = code == TW_OK ? gather_at(team, own, starts, *all, error) : code;
    free(starts);
    return code;
}

tw_code tw_team_concatenate(tw_team *team, void *bytes, int64_t size, tw_error *error) {
    double *starts = NULL;
    tw_code code = find_starts(team, size, &starts, error);
    code = code == TW_OK ? gather_at(team, bytes, starts, bytes, error) : code;
    free(starts);
    return code;
}
