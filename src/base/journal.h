/* A checkpoint: the results of a run's costly steps, each under a key that is the hash of what it depends on.
 *
 * A run is a function of its data and its options. So after a kill it simply starts again, and takes from the
 * journal whatever it has computed before. It comes to the same bits, and no solver needs to know. A step
 * that is missing is only computed again. Any thread may recall and record. */
#ifndef TW_BASE_JOURNAL_H
#define TW_BASE_JOURNAL_H

#include "base/pager.h"
#include "base/team.h"
#include "base/watch.h"

typedef struct tw_journal tw_journal;

/* What a journal belongs to. */
typedef struct tw_journal_owner {
    const char *path;
    uint64_t options, data; /* their hashes, the same on all ranks */
    tw_pager *pager;
    tw_team *team;   /* whose first rank alone has the file */
    tw_watch *watch; /* nothing is recorded once it stops */
} tw_journal_owner;

/* Loads the file, or else creates it. One that is damaged, or is not this owner's, is refused and left as it
 * is. Close the journal whether this fails or not. */
tw_code tw_journal_open(tw_journal_owner owner, tw_journal **journal, tw_error *error);

/* Writes what is new, after a run that ended with `code`. Gives that, unless the file could not be written.
 * Accepts NULL. */
tw_code tw_journal_close(tw_journal *journal, tw_code code, tw_error *error);

/* The steps that have been recalled. */
int64_t tw_journal_recalled(const tw_journal *journal);

enum {
    TW_MOST_HELD = 20
};

/* A step: its key, and the memory that holds its result. With no journal, the calls below do nothing. */
typedef struct tw_journal_memo {
    tw_journal *journal;
    uint64_t key;
    int count;
    struct {
        void *bytes;
        int64_t size;
    } held[TW_MOST_HELD];
} tw_journal_memo;

/* A key that only the order of the calls decides, for telling apart the parts of a run. */
uint64_t tw_journal_next_key(tw_journal *journal);

/* Adds to the result. Memory that is NULL counts towards the key alone. */
void tw_journal_hold(tw_journal_memo *memo, void *bytes, int64_t size);
void tw_journal_hold_numbers(tw_journal_memo *memo, double *numbers, int64_t count);

/* Fills in the result, if an earlier run recorded it. */
bool tw_journal_recall(const tw_journal_memo *memo);

/* Takes a copy of the result, in place of any other under its key, and writes the file if that is due. */
tw_code tw_journal_record(const tw_journal_memo *memo, tw_error *error);

/* Whether it is, for a state that is worth copying only then. False for NULL. */
bool tw_journal_is_due(const tw_journal *journal);

#endif
