/* The ranks that share one call of the library. Each runs the same code on its own rows, and they meet in
 * the calls below, which leave the same bits on all of them. So they take the same decisions.
 *
 * Every meeting starts with a roll call, in which each rank says what it has come for. A rank that fails
 * simply returns its error, as it would alone, and ends in tw_team_leave. The others find that out at their
 * next roll call, and the team is then broken: its calls fail at once and send nothing, until all have left
 * with that one error. Ranks that have fallen out of step end likewise, and never wait for each other.
 *
 * A team of NULL is a process on its own, for which these calls change nothing. Only the thread that called
 * the library may make them. */
#ifndef TW_BASE_TEAM_H
#define TW_BASE_TEAM_H

#include <signal.h>
#include <thalweg/communicator.h>

typedef struct tw_team {
    tw_communicator link;

    /* This rank's own reasons to stop, as in a tw_watch. Only the roll call looks at them. */
    const volatile sig_atomic_t *cancel;
    double deadline;

    volatile sig_atomic_t stop; /* the cancel flag of every watch: it rises on all ranks at one roll call */
    bool broken;
    bool cut_off;      /* the communicator has failed */
    bool failed_alone; /* this rank broke it, in tw_team_all_fail */
    bool starved;      /* this rank broke the team, for want of memory in one of these calls */
} tw_team;

/* Finishes a team whose `cancel` and `deadline` are filled in. Returns NULL if there are no other ranks. */
tw_team *tw_team_join(tw_team *team, const tw_communicator *link);

/* The last call of every rank, however its work ended. Returns the code, and sets the error, of the first
 * rank that failed. */
tw_code tw_team_leave(tw_team *team, tw_code code, tw_error *error);

static inline int tw_team_rank(const tw_team *team) {
    return team ? team->link.rank : 0;
}

static inline int tw_team_size(const tw_team *team) {
    return team ? team->link.size : 1;
}

/* The threads that a request for so many stands for: 0 is this rank's share of the cores. */
int tw_team_threads(const tw_team *team, int requested);

/* A roll call alone, which breaks the team unless all ranks give the same word. */
tw_code tw_team_compare(tw_team *team, uint64_t word, tw_error *error);

/* Before going on after an error: whether every rank has met one here. If not, the error must be returned. */
bool tw_team_all_fail(tw_team *team);

typedef struct tw_parts {
    void *part, *total;
    int64_t count;
    tw_combining how;
} tw_parts;

/* Every rank has a part of a sum for every rank, and they take as many turns as there are ranks. In each a
 * rank hands over its part for tw_team_addressee. Its part for itself is `total`, where its sum then ends up.
 */
int tw_team_addressee(const tw_team *team, int turn);
tw_code tw_team_hand_over(tw_team *team, int turn, tw_parts parts, tw_error *error);

tw_code tw_team_broadcast(tw_team *team, void *bytes, int64_t size, int root, tw_error *error);

tw_code tw_team_sum(tw_team *team, double *values, int64_t count, tw_error *error);
tw_code tw_team_sum_floats(tw_team *team, float *values, int64_t count, tw_error *error);
tw_code tw_team_greatest(tw_team *team, double *values, int64_t count, tw_error *error);
tw_code tw_team_least(tw_team *team, double *values, int64_t count, tw_error *error);
tw_code tw_team_count(tw_team *team, int64_t *count, tw_error *error);
tw_code tw_team_any(tw_team *team, bool *flags, int64_t count, tw_error *error);

/* Where this rank's items lie among those of all the ranks, in their order. */
typedef struct tw_share {
    int64_t first, total;
} tw_share;

tw_code tw_team_place(tw_team *team, int64_t count, tw_share *share, tw_error *error);

/* For sums that are not additions: `state` becomes the first rank's, into which those of the later ones are
 * merged in their order. A merger may spoil `later`. */
typedef void (*tw_merger)(const void *context, void *state, void *later);
tw_code tw_team_merge(tw_team *team, void *state, int64_t size, tw_merger merge, const void *context,
                      tw_error *error);

/* The bytes of all the ranks, one after another, in `*all`, which is to be freed in any case. `*size` is this
 * rank's, and becomes theirs. */
tw_code tw_team_gather(tw_team *team, const void *own, int64_t *size, void **all, tw_error *error);

/* The same in place: `bytes` begin with this rank's, and have room for them all. */
tw_code tw_team_concatenate(tw_team *team, void *bytes, int64_t size, tw_error *error);

#endif
