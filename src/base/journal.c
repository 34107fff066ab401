/* The file is a head, then each record's key, size and bytes, and last the hash of all that. Its numbers are
 * in the machine's byte order. */
#include "base/journal.h"

#include "base/dictionary.h"
#include "base/error.h"
#include "base/growth.h"
#include "base/hash.h"
#include "base/random.h"

#include <assert.h>
#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <sys/stat.h>
#include <thalweg/draft.h>
#include <unistd.h>

static const char MAGIC[24] = "thalweg checkpoint 1\n";
static const double LEAST_SECONDS = 0.1; /* between two writes */
static const double RUN_TO_WRITING = 20; /* the least ratio of their times */
static const double MEMORY_SHARE = 0.25;
static const int64_t RECORD_OVERHEAD = 96;

typedef struct head {
    char magic[sizeof MAGIC];
    uint64_t options, data;
    int64_t count;
} head;

typedef struct label {
    uint64_t key;
    int64_t size;
} label;

typedef struct record {
    label label;
    char *bytes;
    bool is_loaded; /* only these are recalled, since all ranks have them */
} record;

struct tw_journal {
    tw_journal_owner owner;
    pthread_mutex_t lock;
    tw_dictionary keys; /* numbered as the records are */
    record *records;
    int64_t capacity, bytes;
    _Atomic uint64_t parts;
    _Atomic int64_t recalled;
    _Atomic double due; /* on tw_seconds */
    bool has_news;
    tw_error failure;
};

static record *find(const tw_journal *journal, const uint64_t *key) {
    const int32_t index =
        tw_dictionary_find(&journal->keys, (tw_span){(const char *)key, (const char *)(key + 1)});
    return index >= 0 ? &journal->records[index] : NULL;
}

/* A record whose bytes are yet to be filled in. NULL if there is no memory. */
static record *add(tw_journal *journal, label own) {
    const int64_t count = journal->keys.count;
    record *records = tw_grow(journal->records, &journal->capacity, count + 1, sizeof *records);
    journal->records = records ? records : journal->records;
    char *bytes = records ? tw_pager_allocate(journal->owner.pager, own.size, 1) : NULL;
    const tw_span key = {(const char *)&own.key, (const char *)(&own.key + 1)};
    if (!bytes || tw_dictionary_add(&journal->keys, key) != count) {
        tw_pager_free(journal->owner.pager, bytes);
        return NULL;
    }
    journal->bytes += own.size + RECORD_OVERHEAD;
    records[count] = (record){own, bytes, false};
    return &records[count];
}

static void put(FILE *stream, uint64_t *hash, const void *bytes, int64_t size) {
    *hash = tw_hash(*hash, bytes, size);
    fwrite(bytes, 1, (size_t)size, stream);
}

static tw_code save(tw_journal *journal, tw_error *error) {
    const double began = tw_seconds();
    tw_draft draft;
    TW_TRY(tw_draft_open(journal->owner.path, &draft, error));
    head top = {.options = journal->owner.options, .data = journal->owner.data, .count = journal->keys.count};
    memcpy(top.magic, MAGIC, sizeof MAGIC);
    uint64_t hash = 0;
    put(draft.stream, &hash, &top, sizeof top);
    for (int64_t k = 0; k < top.count; k++) {
        put(draft.stream, &hash, &journal->records[k].label, sizeof(label));
        put(draft.stream, &hash, journal->records[k].bytes, journal->records[k].label.size);
    }
    fwrite(&hash, sizeof hash, 1, draft.stream);
    if (fflush(draft.stream) == 0) {
        fdatasync(fileno(draft.stream)); /* so that it survives the machine too */
    }
    TW_TRY(tw_draft_finish(&draft, error));
    const double now = tw_seconds();
    journal->due = now + fmax(LEAST_SECONDS, RUN_TO_WRITING * (now - began));
    journal->has_news = false;
    return TW_OK;
}

/* The file while it is read. Only the first rank has its stream, and passes on what it reads. */
typedef struct loading {
    const tw_journal_owner *owner;
    FILE *stream;
    int64_t left; /* bytes; -1 if there is no file */
    uint64_t hash;
    tw_error *error;
} loading;

static tw_code refuse(const loading *job, const char *what) {
    return TW_FAIL(job->error, TW_ERROR_INPUT,
                   "%s %s; name another file for --checkpoint, or delete it to start afresh",
                   job->owner->path, what);
}

static tw_code take(loading *job, void *bytes, int64_t size) {
    if (size > job->left || (job->stream && fread(bytes, 1, (size_t)size, job->stream) != (size_t)size)) {
        return refuse(job, "is a checkpoint that is damaged");
    }
    TW_TRY(tw_team_broadcast(job->owner->team, bytes, size, 0, job->error));
    job->left -= size;
    job->hash = tw_hash(job->hash, bytes, size);
    return TW_OK;
}

static tw_code load_records(tw_journal *journal, loading *job, int64_t count) {
    for (int64_t k = 0; k < count; k++) {
        label own;
        TW_TRY(take(job, &own, sizeof own));
        if (own.size < 0 || own.size > job->left || find(journal, &own.key)) {
            return refuse(job, "is a checkpoint that is damaged");
        }
        record *added = add(journal, own);
        TW_TRY(added ? take(job, added->bytes, own.size) : tw_out_of_memory(job->error));
        added->is_loaded = true;
    }
    const uint64_t expected = job->hash;
    uint64_t hash = 0;
    TW_TRY(take(job, &hash, sizeof hash));
    return hash == expected && job->left == 0 ? TW_OK : refuse(job, "is a checkpoint that is damaged");
}

static tw_code load(tw_journal *journal, loading *job) {
    head top = {0};
    TW_TRY(job->left >= (int64_t)sizeof top ? take(job, &top, sizeof top) : TW_OK);
    if (memcmp(top.magic, MAGIC, sizeof MAGIC) != 0) {
        return TW_FAIL(job->error, TW_ERROR_INPUT,
                       "%s is not a checkpoint, or is damaged, and was left as it is; name another file for "
                       "--checkpoint",
                       job->owner->path);
    }
    TW_TRY(load_records(journal, job, top.count));
    if (top.options != job->owner->options) {
        return refuse(job, "is the checkpoint of other options, or of another version of thalweg");
    }
    return top.data == job->owner->data ? TW_OK
                                        : refuse(job, "is the checkpoint of other data, or of data that were "
                                                      "split or read in another way");
}

static tw_code open_file(loading *job) {
    const char *path = job->owner->path;
    struct stat status;
    if (stat(path, &status) != 0) {
        return TW_OK; /* any other cause than its absence shows when it is written */
    }
    job->left = S_ISREG(status.st_mode) ? status.st_size : 0;
    job->stream = job->left > 0 ? fopen(path, "rbe") : NULL;
    return job->stream || job->left == 0
               ? TW_OK
               : TW_FAIL(job->error, TW_ERROR_FILE, "cannot open %s: %s", path, strerror(errno));
}

static bool is_keeper(const tw_journal *journal) {
    return tw_team_rank(journal->owner.team) == 0;
}

tw_code tw_journal_open(tw_journal_owner owner, tw_journal **journal, tw_error *error) {
    tw_journal *own = *journal = calloc(1, sizeof *own);
    if (!own) {
        return tw_out_of_memory(error);
    }
    own->owner = owner;
    pthread_mutex_init(&own->lock, NULL);
    loading job = {.owner = &owner, .left = -1, .error = error};
    tw_code code = is_keeper(own) ? open_file(&job) : TW_OK;
    code = code == TW_OK ? tw_team_broadcast(owner.team, &job.left, sizeof job.left, 0, error) : code;
    if (code == TW_OK && job.left >= 0) {
        code = load(own, &job);
    } else if (code == TW_OK && is_keeper(own)) {
        code = save(own, error);
    }
    if (job.stream) {
        fclose(job.stream);
    }
    return code;
}

tw_code tw_journal_close(tw_journal *journal, tw_code code, tw_error *error) {
    if (!journal) {
        return code;
    }
    if (journal->failure.code != TW_OK) {
        code = TW_FAIL(error, journal->failure.code, "%s", journal->failure.message);
    } else if (code == TW_OK && journal->has_news) {
        code = save(journal, error);
    }
    for (int64_t k = journal->keys.count - 1; k >= 0; k--) {
        tw_pager_free(journal->owner.pager, journal->records[k].bytes);
    }
    pthread_mutex_destroy(&journal->lock);
    tw_dictionary_free(&journal->keys);
    free(journal->records);
    free(journal);
    return code;
}

int64_t tw_journal_recalled(const tw_journal *journal) {
    return journal ? journal->recalled : 0;
}

uint64_t tw_journal_next_key(tw_journal *journal) {
    return journal ? tw_random_bits(journal->owner.options, journal->parts++) : 0;
}

bool tw_journal_is_due(const tw_journal *journal) {
    return journal && is_keeper(journal) && tw_seconds() >= journal->due;
}

void tw_journal_hold(tw_journal_memo *memo, void *bytes, int64_t size) {
    assert(memo->count < TW_MOST_HELD);
    memo->key = tw_random_bits(memo->key, bytes ? (uint64_t)size : 0);
    if (bytes) {
        memo->held[memo->count].bytes = bytes;
        memo->held[memo->count++].size = size;
    }
}

void tw_journal_hold_numbers(tw_journal_memo *memo, double *numbers, int64_t count) {
    tw_journal_hold(memo, numbers, count * (int64_t)sizeof *numbers);
}

static int64_t size_of(const tw_journal_memo *memo) {
    int64_t size = 0;
    for (int k = 0; k < memo->count; k++) {
        size += memo->held[k].size;
    }
    return size;
}

bool tw_journal_recall(const tw_journal_memo *memo) {
    tw_journal *journal = memo->journal;
    if (!journal) {
        return false;
    }
    pthread_mutex_lock(&journal->lock);
    const record *own = find(journal, &memo->key);
    const bool is_known = own && own->is_loaded && own->label.size == size_of(memo);
    for (int64_t k = 0, done = 0; is_known && k < memo->count; done += memo->held[k++].size) {
        memcpy(memo->held[k].bytes, own->bytes + done, (size_t)memo->held[k].size);
    }
    pthread_mutex_unlock(&journal->lock);
    journal->recalled += is_known;
    return is_known;
}

/* What has no room is left out. So is all that may come from a file that has changed since its hash. */
static tw_code keep(tw_journal *journal, const tw_journal_memo *memo, tw_error *error) {
    const label wanted = {memo->key, size_of(memo)};
    record *own = find(journal, &wanted.key);
    if (!own && (double)journal->bytes <= MEMORY_SHARE * tw_pager_limit(journal->owner.pager)) {
        own = add(journal, wanted);
        TW_TRY(own ? TW_OK : tw_out_of_memory(error));
    }
    if (!own || own->label.size != wanted.size) {
        return TW_OK;
    }
    for (int64_t k = 0, done = 0; k < memo->count; done += memo->held[k++].size) {
        memcpy(own->bytes + done, memo->held[k].bytes, (size_t)memo->held[k].size);
    }
    journal->has_news = true;
    if (!tw_journal_is_due(journal)) {
        return TW_OK;
    }
    TW_TRY(tw_pager_conclude(journal->owner.pager, TW_OK, error));
    return save(journal, error);
}

/* A run that is ending takes other turns, and a broken team's sums are unfinished. */
static bool has_ended(const tw_journal *journal) {
    return tw_watch_says_stop(journal->owner.watch) || (journal->owner.team && journal->owner.team->broken);
}

tw_code tw_journal_record(const tw_journal_memo *memo, tw_error *error) {
    tw_journal *journal = memo->journal;
    if (!journal || !is_keeper(journal) || has_ended(journal)) {
        return TW_OK;
    }
    pthread_mutex_lock(&journal->lock);
    const tw_code code =
        journal->failure.code != TW_OK ? journal->failure.code : keep(journal, memo, &journal->failure);
    if (code != TW_OK) {
        tw_error_set(error, code, "%s", journal->failure.message);
    }
    pthread_mutex_unlock(&journal->lock);
    return code;
}
