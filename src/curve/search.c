/* The search for a start. Each round draws some points, and descends from the lowest. Rounds alternate
 * between fresh points and changes to a few parameters of the best minimum so far, which finds one peak or
 * one period after another. A parameter's size is unknown, so it is drawn on the scales that the columns
 * suggest. */
#include "base/error.h"
#include "base/random.h"
#include "curve/proposal.h"
#include "linalg/vectors.h"

static const double MOST_WORK = 2e9; /* operations of the formula, over all the passes: a second or two */

enum {
    ITERATIONS = 60, /* of one descent */
    AGREEMENTS = 6,  /* fresh descents to the same minimum that end the search, if none found another */
    PATIENCE = 16,   /* rounds without progress, for each parameter that is drawn and two more */
    MOST_ROUNDS = 400,
};

typedef struct search {
    const tw_proposer *proposer;
    const double *given;
    double *best, *origin, *drawn, *lowest;
    int64_t open_count; /* of the parameters that are drawn */
    uint64_t draws;
    bool periodic; /* the formula has a sine or a cosine */
    bool defined;  /* somewhere */
} search;

/* Uniform on [0, 1). */
static double uniform(search *self) {
    return (tw_random_signed(self->proposer->posterior->options->seed, self->draws++) + 1) / 2;
}

static int64_t below(search *self, int64_t count) {
    return (int64_t)(uniform(self) * (double)count);
}

static double draw_cell(search *self, const tw_column *column) {
    const tw_used_rows rows = self->proposer->passes->rows;
    double cells[TW_MOST_LANES];
    tw_row_block_load(column, (tw_row_block){below(self, rows.count), 1, rows.picks}, cells);
    return cells[0];
}

/* A place among a column's values, a width or a period, a rate or a frequency, or a pure number. */
static double draw_number(search *self) {
    const tw_passes *passes = self->proposer->passes;
    const tw_row_formula *formula = passes->formula;
    const int64_t targets = passes->is_curve && formula->column_count > 1 && below(self, 8) > 0;
    const tw_column *column = formula->columns[targets + below(self, formula->column_count - targets)];
    const double place = draw_cell(self, column), width = fabs(place - draw_cell(self, column));
    const double sign = below(self, 4) ? 1 : -1, spread = 2 * uniform(self) - 1;
    if (self->periodic && below(self, 2)) { /* from one cycle over the rows, to one for every two of them */
        const double cycles = pow((double)passes->rows.count / 2, uniform(self)) / (3 * width);
        return below(self, 3) ? cycles * (below(self, 2) ? 2 * M_PI : 1) : 1 / cycles;
    }
    switch (below(self, 8)) {
    case 0:
    case 1:
        return place + spread * width / 20;
    case 2:
        return sign * width * pow(10, 1.5 * spread - 0.5);
    case 3:
        return sign * pow(10, 1.5 * spread + 0.5) / width;
    case 4:
        return sign * pow(10, spread) / pow(fabs(place), (double)(1 + below(self, 3)));
    case 5:
        return sign * pow(10, 6 * spread);
    default:
        return sign * pow(10, spread);
    }
}

/* A number beyond a bound is as far inside it instead, or anywhere between two. */
static double within_bounds(search *self, int64_t j, double number) {
    const tw_problem *limits = self->proposer->posterior->prior;
    const double lower = limits->lower[j], upper = limits->upper[j];
    number = isfinite(number) ? number : 1;
    if (number >= lower && number <= upper) {
        return number;
    }
    if (isfinite(upper - lower)) {
        return lower + (upper - lower) * uniform(self);
    }
    return isfinite(lower) ? lower + fabs(number) : upper - fabs(number);
}

static bool is_open(const search *self, int64_t j) {
    return isnan(self->given[j]) && !self->proposer->linear[j];
}

/* The first two rounds try all zeros and all ones. Linear parameters start at 1, to be solved for. */
static void draw_fresh(search *self, int round) {
    for (int64_t j = 0; j < self->proposer->passes->size; j++) {
        double number = self->given[j];
        if (isnan(number)) {
            number = is_open(self, j) && round > 1 ? draw_number(self) : round > 0 || !is_open(self, j);
        }
        self->drawn[j] = within_bounds(self, j, number);
    }
}

/* A few parameters are drawn afresh. A shake also moves the others by up to a third: two peaks that overlap
 * can share their work wrongly, and then no one parameter's change helps. */
static void draw_change(search *self, bool shake) {
    const int64_t size = self->proposer->passes->size;
    const int64_t surely = below(self, self->open_count);
    for (int64_t j = 0, k = 0; j < size; j++) {
        const bool changes = is_open(self, j) && (k++ == surely || below(self, self->open_count) == 0);
        const double factor = shake && is_open(self, j) ? pow(1.5, 2 * uniform(self) - 1) : 1;
        const double kept = self->proposer->linear[j] ? 1 : factor * self->best[j];
        self->drawn[j] = within_bounds(self, j, changes ? draw_number(self) : kept);
    }
}

/* A round has 1, 4, 16 or 64 draws: the lowest of many is a good start, but is often the same one. A
 * frequency's valley is narrow, so it gets more. */
static tw_ending play(search *self, int round, bool fresh) {
    const int64_t size = self->proposer->passes->size;
    double least = INFINITY;
    const int draws = round < 2 ? 1 : (self->periodic ? 512 : 64) >> (round / 2 % 4 * 2);
    for (int draw = 0; draw < draws; draw++) {
        if (fresh) {
            draw_fresh(self, round);
        } else {
            draw_change(self, round % 6 == 5);
        }
        const double value = tw_settle_linear(self->proposer, self->drawn);
        if (value < least) {
            least = value;
            tw_copy(size, self->drawn, self->lowest);
        }
    }
    if (!self->defined) {
        self->defined = least < INFINITY;
        tw_copy(size, self->defined ? self->lowest : self->drawn, self->origin);
    }
    return least < INFINITY ? tw_descend(self->proposer, self->lowest, ITERATIONS)
                            : (tw_ending){.value = INFINITY};
}

/* Where the sign of a parameter makes no difference, as that of a width does not, it is made positive. */
static void prefer_positive(const search *self, tw_ending best) {
    const tw_proposer *proposer = self->proposer;
    const int64_t size = proposer->passes->size;
    for (int64_t j = 0; j < size; j++) {
        if (is_open(self, j) && self->best[j] < 0 && -self->best[j] <= proposer->posterior->prior->upper[j]) {
            tw_ending mirrored = best;
            tw_copy(size, self->best, self->drawn);
            self->drawn[j] *= -1;
            mirrored.value = tw_settle_linear(proposer, self->drawn);
            if (!tw_is_better(proposer, best, mirrored)) {
                tw_copy(size, self->drawn, self->best);
            }
        }
    }
}

/* Of two equal minima, such as a frequency and its alias, the less sensitive is the plainer. */
static bool outranks(const tw_proposer *proposer, tw_ending end, tw_ending than) {
    return tw_is_better(proposer, end, than) ||
           (!tw_is_better(proposer, than, end) && end.regular && end.noise < 0.9 * than.noise);
}

static void play_rounds(search *self) {
    const tw_proposer *proposer = self->proposer;
    const tw_passes *passes = proposer->passes;
    const double most_work = passes->work + MOST_WORK;
    tw_ending best = {.value = INFINITY};
    int64_t agreements = 0, last_progress = 0;
    for (int round = 0; round < (self->open_count ? MOST_ROUNDS : 1); round++) {
        const bool fresh = round < 2 || round % 2 == 0 || !isfinite(best.value);
        const tw_ending end = play(self, round, fresh);
        const bool better = outranks(proposer, end, best), worse = outranks(proposer, best, end);
        if (end.regular && best.regular && (better || worse)) {
            agreements = -MOST_ROUNDS;
        }
        agreements += fresh && end.regular && !better && !worse;
        if (better) {
            best = end;
            last_progress = round;
            tw_copy(passes->size, self->lowest, self->best);
        }
        if (agreements == AGREEMENTS || round - last_progress > PATIENCE * (self->open_count + 2) ||
            passes->work > most_work ||
            tw_watch_poll(&proposer->posterior->watch, 0, (double)round / MOST_ROUNDS)) {
            break;
        }
    }
    if (isfinite(best.value)) {
        prefer_positive(self, best);
    } else {
        tw_copy(passes->size, self->origin, self->best);
    }
}

tw_code tw_search(const tw_proposer *proposer, const double *given, double *x, double *origin,
                  tw_error *error) {
    const int64_t size = proposer->passes->size;
    search self = {.proposer = proposer, .given = given};
    self.best = x;
    self.origin = origin;
    self.drawn = tw_take(&proposer->posterior->workspace, 2 * size);
    if (!self.drawn) {
        return tw_out_of_memory(error);
    }
    self.lowest = self.drawn + size;
    for (int64_t j = 0; j < size; j++) {
        self.open_count += is_open(&self, j);
    }
    const tw_row_formula *formula = proposer->passes->formula;
    for (const tw_node *node = formula->nodes; node < formula->nodes + formula->node_count; node++) {
        self.periodic |= (node->op == TW_SIN || node->op == TW_COS) && node->degree > 0;
    }
    play_rounds(&self);
    return TW_OK;
}
