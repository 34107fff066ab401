/* Collinear terms, without a factor.
 *
 * Taking from a random direction v the solution of H x = H v leaves its part that no row can see. If that is
 * nothing, the terms are independent, and far enough from collinear for conjugate gradients to resolve. Else
 * the last term in it follows from the earlier ones. That term is left out, and the probe is repeated. */
#include "base/error.h"
#include "base/memory.h"
#include "base/random.h"
#include "fit/conjugate.h"
#include "linalg/vectors.h"

#include <float.h>
#include <stdlib.h>

enum {
    MOST_COMBINATIONS = 100,
    MOST_REFINEMENTS = 6
};

/* For terms of length 1, and a direction whose entries started at about 1. */
static const double NOTHING_LEFT = 1e-6; /* of the direction */
static const double UNSEEN = 1e-11;      /* of its length, is what the rows may see of it */
static const double UNSEEN_IN_FLOAT32 = 1e-7;

static const double SAME_RATIO = 1e-12; /* in radians */

/* A term's three random sums, as a direction. Those of a multiple differ at most in sign. */
typedef struct fingerprint {
    double first, second; /* angles */
    double size;          /* as stored; 0 if it does not count */
    int64_t term;
} fingerprint;

static int by_first_angle(const void *a, const void *b) {
    const fingerprint *one = a, *other = b;
    const double difference =
        one->first != other->first ? one->first - other->first : (double)(one->term - other->term);
    return (difference > 0) - (difference < 0);
}

static tw_code mark_constants(const tw_moments *moments, bool *collinear) {
    tw_rows *rows = moments->objective->rows;
    for (int64_t j = 1; j < rows->design->size; j++) {
        if (tw_moments_variation(moments, j) <= 1e-9 * moments->squares[j]) {
            TW_TRY(tw_rows_survey(rows));
            const double least = rows->survey.least[j];
            collinear[j] = least == rows->survey.greatest[j] && (least == 0 || rows->design->intercept);
        }
    }
    return TW_OK;
}

/* Each run of equal fingerprints keeps its largest term, or else its earliest. Chance gives two terms one
 * fingerprint with a probability of 1e-24. */
static void mark_repeats(fingerprint *prints, int64_t count, bool *marks) {
    qsort(prints, (size_t)count, sizeof *prints, by_first_angle);
    for (int64_t k = 1, kept = 0; k < count; k++) {
        const bool same = prints[k].first - prints[kept].first <= SAME_RATIO &&
                          fabs(prints[k].second - prints[kept].second) <= SAME_RATIO;
        const double excess = prints[k].size - prints[kept].size;
        const bool wins =
            fabs(excess) > SAME_RATIO * prints[k].size ? excess > 0 : prints[k].term < prints[kept].term;
        if (same) {
            marks[prints[wins ? kept : k].term] = true;
        }
        kept = !same || wins ? k : kept;
    }
}

static fingerprint fingerprint_of(tw_vectors sums, int64_t term, double unit) {
    const double a = tw_member(sums, 0)[term], b = tw_member(sums, 1)[term], c = tw_member(sums, 2)[term];
    return (fingerprint){atan(b / a), atan(c / a), (fabs(a) + fabs(b) + fabs(c)) * unit, term};
}

tw_code tw_rank_mark_multiples(tw_rows *rows, uint64_t seed, bool by_size, bool *marks) {
    const int64_t size = rows->design->size;
    const tw_vectors sums = {tw_allocate(3 * size, sizeof(double)), 3, size};
    fingerprint *prints = tw_allocate(size, sizeof *prints);
    tw_code code = sums.cells && prints ? TW_OK : tw_out_of_memory(rows->error);
    for (int64_t k = 0; code == TW_OK && k < sums.count; k++) {
        code = tw_rows_sum_at_random(rows, tw_random_bits(seed, (uint64_t)k), true, tw_member(sums, k));
    }
    int64_t count = 0;
    for (int64_t j = 1; code == TW_OK && j < size; j++) {
        if (!marks[j] && sums.cells[j] != 0) {
            prints[count++] = fingerprint_of(sums, j, by_size ? 1 / rows->frame.scale[j] : 0);
        }
    }
    if (code == TW_OK) {
        mark_repeats(prints, count, marks);
    }
    free(sums.cells);
    free(prints);
    return code;
}

tw_code tw_rank_find_repeats(const tw_hessian *hessian, uint64_t seed, bool *collinear) {
    TW_TRY(mark_constants(hessian->moments, collinear));
    return tw_rank_mark_multiples(hessian->moments->objective->rows, seed, false, collinear);
}

typedef struct probe {
    const tw_hessian *hessian;
    tw_rows *rows;
    double *lengths; /* of the terms; 0 for those that are left out */
    double *direction, *seen_part;
    double unseen; /* UNSEEN, or its like */
    double size,
        seen; /* the direction's length for terms of length 1, and that of the rows' products with it */
} probe;

static tw_code refuse(const tw_rows *rows, const char *cause) {
    return TW_FAIL(
        rows->error, TW_ERROR_INPUT,
        "%s, which a model this large cannot sort out; add a prior (--prior normal:1), or leave out "
        "columns that repeat others, such as a category whose levels are groups of another's",
        cause);
}

static tw_code measure(probe *job) {
    const int64_t size = job->rows->design->size;
    for (int64_t j = 0; j < size; j++) {
        job->seen_part[j] = job->direction[j] * job->lengths[j];
    }
    job->size = tw_norm(size, job->seen_part);
    return tw_rows_lengths(job->rows, &job->hessian->at, (tw_matrix){job->direction, size, 1, size},
                           &job->seen);
}

/* Leaves in `direction` what the rows cannot see of a random one. */
static tw_code find_unseen(probe *job, uint64_t seed) {
    const int64_t size = job->rows->design->size;
    for (int64_t j = 0; j < size; j++) {
        job->direction[j] = job->lengths[j] > 0 ? tw_random_signed(seed, (uint64_t)j) / job->lengths[j] : 0;
    }
    bool solved = true;
    for (int round = 0; solved && round < MOST_REFINEMENTS; round++) {
        TW_TRY(tw_rows_hessian_product(job->rows, &job->hessian->at, job->direction, job->seen_part));
        TW_TRY(tw_conjugate_solve(job->hessian, round == 0 ? 1e-11 : 1e-5, job->seen_part, &solved));
        tw_add_multiple(size, -1, job->seen_part, job->direction);
        TW_TRY(measure(job));
        if (job->size <= NOTHING_LEFT || job->seen <= job->unseen * job->size) {
            return TW_OK;
        }
    }
    return refuse(job->rows, "some terms nearly follow from others");
}

/* Each combination adds a third, on average, to the squared length of what is left. Entries not far above
 * what the rows still see are the solve's error. */
static tw_code probe_in_turn(probe *job, uint64_t seed, bool *collinear) {
    for (uint64_t found = 0;; found++) {
        TW_TRY(find_unseen(job, tw_random_bits(seed, found)));
        if (job->size <= NOTHING_LEFT) {
            return TW_OK;
        }
        if ((double)found + 3 * job->size * job->size > MOST_COMBINATIONS) {
            return refuse(job->rows, "about 100 terms or more follow from others");
        }
        const double least = fmax(1e3 * job->seen, 1e-8 * job->size);
        int64_t last = job->rows->design->size - 1;
        while (last > 0 && !(fabs(job->direction[last]) * job->lengths[last] > least)) {
            last--;
        }
        TW_TRY(last > 0 ? TW_OK : refuse(job->rows, "some terms nearly follow from others"));
        collinear[last] = true;
        job->lengths[last] = 0;
    }
}

tw_code tw_rank_find_combinations(const tw_hessian *hessian, uint64_t seed, bool *collinear) {
    tw_rows *rows = hessian->moments->objective->rows;
    const int64_t size = rows->design->size;
    double *work = tw_allocate(3 * size, sizeof *work);
    if (!work) {
        return tw_out_of_memory(rows->error);
    }
    probe job = {hessian, rows, work, work + size, work + 2 * size, .unseen = UNSEEN};
    for (int64_t j = 0; j < size; j++) {
        const tw_column *column = rows->design->terms[j].column;
        job.lengths[j] = collinear[j] ? 0 : sqrt(hessian->moments->squares[j]);
        job.unseen = column && column->type == TW_FLOAT32 ? UNSEEN_IN_FLOAT32 : job.unseen;
    }
    const tw_code code = probe_in_turn(&job, seed, collinear);
    free(work);
    return code;
}
