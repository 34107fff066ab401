/* The kernels of every instruction set that this machine runs, against plain loops. */
#include "numerics.h"

#include "base/integers.h"
#include "kernels/kernels.h"

#include <stdio.h>

/* On both sides of every vector width, group of lines and cache line. */
static const int64_t LENGTHS[] = {1, 2, 3, 4, 7, 8, 9, 16, 17, 33, 70};

/* Sums of up to 70 terms of a size up to 4, in any order. */
static const double ROUNDING = 70 * 4 * DBL_EPSILON;
static const double ROUNDING32 = 70 * FLT_EPSILON;

static double read_cell(const void *cells, int64_t index, bool single) {
    return single ? ((const float *)cells)[index] : ((const double *)cells)[index];
}

static void write_cell(void *cells, int64_t index, bool single, double value) {
    if (single) {
        ((float *)cells)[index] = (float)value;
    } else {
        ((double *)cells)[index] = value;
    }
}

static size_t cell_bytes(bool single) {
    return single ? sizeof(float) : sizeof(double);
}

static double block_cell(const tw_block *block, int64_t i, int64_t j) {
    return read_cell(block->cells, block->by_columns ? j * block->stride + i : i * block->stride + j,
                     block->single);
}

typedef void (*block_check)(const tw_kernels *kernels, const tw_block *block, dice *from);

/* The block starts off a vector's alignment, ends with its memory, and has NaN between its lines. */
static void check_block(const tw_kernels *kernels, tw_block block, block_check check) {
    dice from = {.seed = (uint64_t)(100 * block.rows + block.columns)};
    const int64_t length = block.by_columns ? block.rows : block.columns;
    const int64_t lines = block.by_columns ? block.columns : block.rows;
    block.stride = length + lines % 2 * 3;
    const int64_t count = (lines - 1) * block.stride + length;
    char *memory = zeros(1 + count, cell_bytes(block.single));
    char *cells = memory + cell_bytes(block.single);
    for (int64_t k = 0; k < count; k++) {
        write_cell(cells, k, block.single, k % block.stride < length ? roll(&from) : NAN);
    }
    block.cells = cells;
    check(kernels, &block, &from);
    free(memory);
}

static void check_every_block(const tw_kernels *kernels, block_check check) {
    for (int form = 0; form < 4; form++) {
        for (int i = 0; i < COUNT_OF(LENGTHS); i++) {
            for (int j = 0; j < COUNT_OF(LENGTHS); j++) {
                const tw_block block = {
                    .rows = LENGTHS[i], .columns = LENGTHS[j], .by_columns = form & 1, .single = form & 2};
                check_block(kernels, block, check);
            }
        }
    }
}

static void check_products_about(const tw_kernels *kernels, const tw_block *block, const double *centre,
                                 dice *from) {
    double *coefficients = roll_many(from, block->columns);
    double *factors = roll_many(from, block->rows);
    dice same = *from;
    double *got[] = {roll_many(from, block->rows), roll_many(from, block->columns),
                     roll_many(from, block->columns)};
    double *want[] = {roll_many(&same, block->rows), roll_many(&same, block->columns),
                      roll_many(&same, block->columns)};
    kernels->predict(block, centre, coefficients, got[0]);
    kernels->accumulate(block, centre, factors, got[1]);
    kernels->accumulate_squares(block, centre, factors, got[2]);
    for (int64_t i = 0; i < block->rows; i++) {
        for (int64_t j = 0; j < block->columns; j++) {
            const double x = block_cell(block, i, j) - (centre ? centre[j] : 0);
            want[0][i] += x * coefficients[j];
            want[1][j] += x * factors[i];
            want[2][j] += x * x * factors[i];
        }
    }
    for (int product = 0; product < 3; product++) {
        for (int64_t k = 0; k < (product == 0 ? block->rows : block->columns); k++) {
            assert_within(got[product][k], want[product][k], ROUNDING);
        }
        free(got[product]);
        free(want[product]);
    }
    free(coefficients);
    free(factors);
}

/* Against the products with one vector. The count varies with the block, up to three groups. */
static void check_many_products(const tw_kernels *kernels, const tw_block *block, bool transposed,
                                dice *from) {
    const int64_t count = 1 + (block->rows + block->columns) % 12;
    const int64_t in_length = transposed ? block->rows : block->columns;
    const int64_t out_length = transposed ? block->columns : block->rows;
    const tw_vectors in = {roll_many(from, count * in_length), count, in_length};
    dice same = *from;
    const tw_vectors got = {roll_many(from, count * out_length), count, out_length};
    const tw_vectors want = {roll_many(&same, count * out_length), count, out_length};
    kernels->multiply_many(block, transposed, in, got);
    for (int64_t k = 0; k < count; k++) {
        (transposed ? kernels->accumulate : kernels->predict)(block, NULL, tw_member(in, k),
                                                              tw_member(want, k));
    }
    for (int64_t k = 0; k < count * out_length; k++) {
        assert_within(got.cells[k], want.cells[k], ROUNDING);
    }
    free(in.cells);
    free(got.cells);
    free(want.cells);
}

static void check_products(const tw_kernels *kernels, const tw_block *block, dice *from) {
    double *centre = roll_many(from, block->columns);
    check_products_about(kernels, block, NULL, from);
    check_products_about(kernels, block, centre, from);
    check_many_products(kernels, block, false, from);
    check_many_products(kernels, block, true, from);
    free(centre);
}

static void products_match_plain_sums(void **state) {
    check_every_block(*state, check_products);
}

/* Rows wrap around a panel of eight, whose last column must stay as it was. */
static void check_panel(const tw_kernels *kernels, const tw_block *block, const tw_standard *standard,
                        bool single, dice *from) {
    const int64_t stride = block->columns + 1;
    const tw_panel panel = {.cells = zeros(8 * stride, cell_bytes(single)),
                            .stride = stride,
                            .single = single,
                            .turn = roll_below(from, 8),
                            .wrap = 7,
                            .overwrites = roll_below(from, 2)};
    double *factors = roll_many(from, block->rows);
    double *want = roll_many(from, 8 * stride);
    for (int64_t k = 0; k < 8 * stride; k++) {
        write_cell(panel.cells, k, single, want[k]);
    }
    kernels->add_to_panel(block, standard, factors, &panel);
    for (int64_t i = 0; i < block->rows; i++) {
        for (int64_t j = 0; j < block->columns; j++) {
            double *cell = &want[(i + panel.turn) % 8 * stride + j];
            *cell = (panel.overwrites ? 0 : *cell) +
                    (block_cell(block, i, j) - standard->centre[j]) * standard->scale[j] * factors[i];
        }
    }
    for (int64_t k = 0; k < 8 * stride; k++) {
        assert_within(read_cell(panel.cells, k, single), want[k], single ? ROUNDING32 : ROUNDING);
    }
    free(panel.cells);
    free(factors);
    free(want);
}

static void check_panels(const tw_kernels *kernels, const tw_block *block, dice *from) {
    const int64_t count = block->columns;
    double *wide = zeros(2 * count, sizeof *wide);
    float *narrow = zeros(2 * count, sizeof *narrow);
    for (int64_t j = 0; j < count; j++) {
        wide[j] = narrow[j] = (float)roll(from);
        wide[count + j] = narrow[count + j] = ldexpf(2, -(int)roll_below(from, 3));
    }
    const tw_standard standard = {
        .centre = wide, .scale = wide + count, .centre32 = narrow, .scale32 = narrow + count};
    check_panel(kernels, block, &standard, false, from);
    check_panel(kernels, block, &standard, true, from);
    free(wide);
    free(narrow);
}

static void panels_take_standardised_rows(void **state) {
    check_every_block(*state, check_panels);
}

static void check_gram(const tw_kernels *kernels, tw_strips strips, bool same) {
    dice from = {.seed = (uint64_t)strips.left_columns};
    const int64_t readable = TW_STRIP_BYTES / (int64_t)cell_bytes(strips.single);
    const int64_t offset = same ? 0 : tw_round_up(strips.left_columns, readable);
    const int64_t gram_stride = tw_round_up(strips.right_columns, TW_STRIP_BYTES / 4);
    strips.stride = offset + tw_round_up(strips.right_columns, readable);
    char *cells = zeros(strips.rows * strips.stride, cell_bytes(strips.single));
    for (int64_t k = 0; k < strips.rows * strips.stride; k++) {
        write_cell(cells, k, strips.single, roll(&from));
    }
    strips.left = cells;
    strips.right = cells + (size_t)offset * cell_bytes(strips.single);
    dice again = from;
    double *gram = roll_many(&from, strips.left_columns * gram_stride);
    double *want = roll_many(&again, strips.left_columns * gram_stride);
    kernels->gram(&strips, gram, gram_stride);
    for (int64_t i = 0; i < strips.left_columns; i++) {
        for (int64_t j = 0; j < (same ? i + 1 : strips.right_columns); j++) {
            double sum = want[i * gram_stride + j];
            for (int64_t row = 0; row < strips.rows; row++) {
                sum += read_cell(strips.left, row * strips.stride + i, strips.single) *
                       read_cell(strips.right, row * strips.stride + j, strips.single);
            }
            assert_within(gram[i * gram_stride + j], sum, strips.single ? ROUNDING32 : ROUNDING);
        }
    }
    free(cells);
    free(gram);
    free(want);
}

static void gram_matches_plain_sums(void **state) {
    for (int single = 0; single < 2; single++) {
        for (int i = 0; i < COUNT_OF(LENGTHS); i++) {
            tw_strips strips = {.left_columns = LENGTHS[i], .single = single};
            for (int j = 0; j < COUNT_OF(LENGTHS); j++) {
                strips.right_columns = LENGTHS[j];
                strips.rows = LENGTHS[(i + j) % COUNT_OF(LENGTHS)];
                check_gram(*state, strips, false);
                if (i == j) {
                    check_gram(*state, strips, true);
                }
            }
        }
    }
}

typedef struct derivatives {
    double value, slope, curvature;
} derivatives;

static derivatives plain_loss(tw_loss loss, double eta, double y) {
    if (loss == TW_LOSS_SQUARED) {
        return (derivatives){(eta - y) * (eta - y) / 2, eta - y, 1};
    }
    const double one = 1 / (1 + exp(-eta));
    const double zero = 1 / (1 + exp(eta));
    return (derivatives){log1p(exp(y == 1 ? -eta : eta)), y == 1 ? -zero : one, one * zero};
}

/* Each row alone too, since a sum would hide the error of a small loss. */
static void check_loss(const tw_kernels *kernels, tw_loss loss, tw_loss_rows rows) {
    rows.slope = zeros(rows.count, sizeof(double));
    rows.curvature = zeros(rows.count, sizeof(double));
    const double total = kernels->loss(loss, &rows);
    double sum = 0;
    for (int64_t i = 0; i < rows.count; i++) {
        const derivatives want = plain_loss(loss, rows.eta[i], rows.y[i]);
        const double weight = rows.weight ? rows.weight[i] : 1;
        assert_relative(rows.slope[i], weight * want.slope, 8 * DBL_EPSILON);
        assert_relative(rows.curvature[i], weight * want.curvature, 8 * DBL_EPSILON);
        const tw_loss_rows alone = {.count = 1,
                                    .eta = rows.eta + i,
                                    .y = rows.y + i,
                                    .slope = rows.slope,
                                    .curvature = rows.curvature};
        assert_relative(kernels->loss(loss, &alone), want.value, 8 * DBL_EPSILON);
        sum += weight * want.value;
    }
    assert_relative(total, sum, 70 * DBL_EPSILON);
    free(rows.slope);
    free(rows.curvature);
}

static void losses_keep_their_digits_in_both_tails(void **state) {
    for (int k = 0; k < COUNT_OF(LENGTHS); k++) {
        dice from = {.seed = (uint64_t)k};
        const int64_t count = LENGTHS[k];
        double *eta = roll_many(&from, count);
        double *y = roll_many(&from, count);
        double *weight = roll_many(&from, count);
        for (int64_t i = 0; i < count; i++) {
            eta[i] = copysign(exp(6.5 - 12 * eta[i] * eta[i]), eta[i]); /* from 0.004 to 665 in size */
            y[i] = y[i] > 0;
            weight[i] += 1;
        }
        for (tw_loss loss = TW_LOSS_SQUARED; loss <= TW_LOSS_LOGISTIC; loss++) {
            check_loss(*state, loss, (tw_loss_rows){.count = count, .eta = eta, .y = y});
            check_loss(*state, loss, (tw_loss_rows){.count = count, .eta = eta, .y = y, .weight = weight});
        }
        free(eta);
        free(y);
        free(weight);
    }
}

static void the_logistic_loss_never_overflows(void **state) {
    const tw_kernels *kernels = *state;
    const double eta[] = {1e300, -1e300, 800, -1e300, 0};
    const double y[] = {1, 0, 0, 1, 1};
    const double want_slope[] = {0, 0, 1, -1, -0.5};
    double slope[5], curvature[5];
    const tw_loss_rows rows = {.count = 5, .eta = eta, .y = y, .slope = slope, .curvature = curvature};
    assert_relative(kernels->loss(TW_LOSS_LOGISTIC, &rows), 1e300, 0);
    for (int i = 0; i < 5; i++) {
        assert_within(slope[i], want_slope[i], DBL_MIN);
        assert_within(curvature[i], i == 4 ? 0.25 : 0, DBL_MIN);
    }
}

/* With two classes, softmax is the logistic loss, and it must be as accurate in the tails. */
static void softmax_keeps_its_digits_in_both_tails(void **state) {
    const tw_kernels *kernels = *state;
    static const double logits[] = {-600, -40, -1, 0, 0.5, 45, 600};
    for (int k = 0; k < 2 * COUNT_OF(logits); k++) {
        double cells[2][8] = {{0}, {logits[k / 2], NAN}}, y[8] = {k % 2}, slopes[2][8], chances[2][8],
               least[8];
        const tw_softmax_rows rows = {1,
                                      {(double *)cells, 2, 8},
                                      y,
                                      NULL,
                                      (const double[]){0.5, 0.5},
                                      (double *)slopes,
                                      (double *)chances,
                                      least};
        const derivatives want = plain_loss(TW_LOSS_LOGISTIC, logits[k / 2], y[0]);
        assert_relative(kernels->softmax(&rows), want.value, 8 * DBL_EPSILON);
        assert_relative(slopes[1][0], want.slope, 8 * DBL_EPSILON);
        assert_relative(chances[0][0] * chances[1][0], want.curvature, 8 * DBL_EPSILON);
        assert_relative(least[0], 2 * fmin(chances[0][0], chances[1][0]), 8 * DBL_EPSILON);
    }
}

int main(void) {
    static const char *const names[] = {"baseline", "avx2", "avx512"};
    const tw_kernels *last = NULL;
    int failures = 0;
    for (int k = 0; k < COUNT_OF(names) && tw_kernels_find(names[k]); k++) {
        last = tw_kernels_find(names[k]);
        const struct CMUnitTest tests[] = {
            cmocka_unit_test_prestate(products_match_plain_sums, (void *)last),
            cmocka_unit_test_prestate(panels_take_standardised_rows, (void *)last),
            cmocka_unit_test_prestate(gram_matches_plain_sums, (void *)last),
            cmocka_unit_test_prestate(losses_keep_their_digits_in_both_tails, (void *)last),
            cmocka_unit_test_prestate(softmax_keeps_its_digits_in_both_tails, (void *)last),
            cmocka_unit_test_prestate(the_logistic_loss_never_overflows, (void *)last),
        };
        printf("%s\n", last->name);
        failures += cmocka_run_group_tests_name(last->name, tests, NULL, NULL);
    }
    return failures > 0 || !last || last != tw_kernels_find(NULL); /* the default is among those tested */
}
