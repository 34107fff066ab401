#include "linalg/kkt_matrix.h"

#include "linalg/vectors.h"

#include <float.h>
#include <math.h>

enum {
    MOST_ENTRIES = INT32_MAX / 5 /* so that the ordering's lists can be counted in 32 bits too */
};

bool tw_kkt_matrix_create(tw_kkt_shape shape, tw_workspace *memory, tw_kkt_matrix *matrix) {
    const int64_t size = shape.unknowns + shape.constraints,
                  given = shape.hessian.count + shape.jacobian.count;
    if (size + given > MOST_ENTRIES) {
        return false;
    }
    int32_t *indices = tw_take_indices(memory, 3 * size + 2 * given + 1);
    double *numbers = tw_take(memory, 2 * size + given);
    if (memory->failed) {
        return false;
    }
    *matrix =
        (tw_kkt_matrix){.shape = shape, .positions = indices, .slots = indices + size, .scales = numbers};
    int32_t *starts = matrix->slots + given;
    matrix->merged = (tw_symmetric){(int32_t)size, starts, starts + size + 1, numbers + size};
    for (int32_t i = 0; i < size; i++) {
        matrix->positions[i] = i;
    }
    return true;
}

/* Counts each entry in `ends` of its column. With `slots`, it also takes the place that is so counted. */
static void deal_entries(const tw_kkt_matrix *matrix, tw_pattern pattern, int64_t first_row, int32_t *slots) {
    int32_t *ends = matrix->merged.starts + 1;
    for (int64_t k = 0; k < pattern.count; k++) {
        const int32_t a = matrix->positions[first_row + pattern.rows[k]],
                      b = matrix->positions[pattern.columns[k]];
        const int32_t place = ends[a < b ? a : b]++;
        if (slots) {
            matrix->merged.rows[place] = a < b ? b : a;
            slots[k] = place;
        }
    }
}

/* Closes up the entries that repeat a row of their column. moved_to[k] is where entry k has gone. */
static void merge_repeats(tw_symmetric *merged, int32_t *slot_of_row, int32_t *moved_to) {
    tw_fill_indices(merged->size, -1, slot_of_row);
    for (int32_t j = 0, k = 0, count = 0; j < merged->size; j++) {
        for (; k < merged->starts[j + 1]; k++) {
            const int32_t row = merged->rows[k];
            if (slot_of_row[row] < merged->starts[j]) {
                slot_of_row[row] = count;
                merged->rows[count++] = row;
            }
            moved_to[k] = slot_of_row[row];
        }
        merged->starts[j + 1] = count;
    }
}

void tw_kkt_matrix_lay_out(tw_kkt_matrix *matrix) {
    const tw_kkt_shape shape = matrix->shape;
    tw_symmetric *merged = &matrix->merged;
    tw_fill_indices(merged->size + 1, 0, merged->starts);
    deal_entries(matrix, shape.hessian, 0, NULL);
    deal_entries(matrix, shape.jacobian, shape.unknowns, NULL);
    for (int32_t j = 0, start = 0; j < merged->size; j++) {
        const int32_t count = merged->starts[j + 1];
        merged->rows[start] = j;
        merged->starts[j + 1] = start + 1;
        start += count + 1;
    }
    deal_entries(matrix, shape.hessian, 0, matrix->slots);
    deal_entries(matrix, shape.jacobian, shape.unknowns, matrix->slots + shape.hessian.count);

    int32_t *moved_to = (int32_t *)merged->values; /* there are no values or scales yet */
    merge_repeats(merged, (int32_t *)matrix->scales, moved_to);
    for (int64_t k = 0; k < shape.hessian.count + shape.jacobian.count; k++) {
        matrix->slots[k] = moved_to[matrix->slots[k]];
    }
}

/* A sum that cancels to the last bits of its terms is zero. */
static double add(double sum, double term) {
    sum += term;
    return fabs(sum) < 2 * DBL_EPSILON * fabs(term) ? 0 : sum;
}

static void add_entries(int64_t count, const double *entries, const int32_t *slots, double *values) {
    for (int64_t k = 0; entries && k < count; k++) {
        values[slots[k]] = add(values[slots[k]], entries[k]);
    }
}

/* Returns how many of these rows are not taken out. */
static int64_t add_diagonal(tw_kkt_matrix *matrix, int64_t first, int64_t count, const double *shifts,
                            double sign) {
    int64_t present = 0;
    for (int64_t i = 0; i < count; i++) {
        const int32_t row = matrix->positions[first + i];
        const double shift = shifts ? shifts[i] : 0;
        double *diagonal = &matrix->merged.values[matrix->merged.starts[row]];
        *diagonal = add(*diagonal, sign * shift);
        matrix->scales[row] = shift != INFINITY;
        present += shift != INFINITY;
    }
    return present;
}

/* Whatever was given for a row that is taken out, finite or not, is dropped. */
static void clear_absent_rows(tw_kkt_matrix *matrix) {
    const tw_symmetric *merged = &matrix->merged;
    for (int32_t j = 0; j < merged->size; j++) {
        for (int32_t k = merged->starts[j]; k < merged->starts[j + 1]; k++) {
            merged->values[k] =
                matrix->scales[j] * matrix->scales[merged->rows[k]] == 0 ? 0 : merged->values[k];
        }
    }
}

bool tw_kkt_matrix_set(tw_kkt_matrix *matrix, tw_kkt_values values) {
    const tw_kkt_shape shape = matrix->shape;
    const tw_symmetric *merged = &matrix->merged;
    tw_zero(merged->starts[merged->size], merged->values);
    add_entries(shape.hessian.count, values.hessian, matrix->slots, merged->values);
    add_entries(shape.jacobian.count, values.jacobian, matrix->slots + shape.hessian.count, merged->values);
    const int64_t present_unknowns = add_diagonal(matrix, 0, shape.unknowns, values.primal, 1);
    matrix->present_constraints = add_diagonal(matrix, shape.unknowns, shape.constraints, values.dual, -1);
    if (present_unknowns + matrix->present_constraints < merged->size) {
        clear_absent_rows(matrix);
    }
    return isfinite(tw_sum(merged->starts[merged->size], merged->values));
}

bool tw_kkt_matrix_is_too_flat(const tw_kkt_matrix *matrix, double *work) {
    const tw_kkt_shape shape = matrix->shape;
    const tw_symmetric *merged = &matrix->merged;
    double *bends = work;
    int64_t flat = 0;
    for (int64_t j = 0; j < shape.unknowns; j++) {
        const int32_t row = matrix->positions[j];
        bends[j] = matrix->scales[row] == 0 ? 1 : merged->values[merged->starts[row]];
        flat += bends[j] == 0;
    }
    for (int64_t k = 0; k < shape.hessian.count && flat > matrix->present_constraints; k++) {
        const int64_t ends[] = {shape.hessian.rows[k], shape.hessian.columns[k]};
        for (int end = 0; end < 2 && merged->values[matrix->slots[k]] != 0; end++) {
            flat -= bends[ends[end]] == 0;
            bends[ends[end]] = 1;
        }
    }
    return flat > matrix->present_constraints;
}

bool tw_kkt_matrix_set_duals(tw_kkt_matrix *matrix, const double *dual, double least) {
    bool raised = false;
    for (int64_t i = 0; i < matrix->shape.constraints; i++) {
        const int32_t row = matrix->positions[matrix->shape.unknowns + i];
        if (dual[i] > 0 && dual[i] < INFINITY) {
            const double scaled = dual[i] * matrix->scales[row] * matrix->scales[row];
            matrix->merged.values[matrix->merged.starts[row]] = -fmax(scaled, least);
            raised |= scaled < least;
        }
    }
    return raised;
}

int32_t tw_kkt_matrix_pair(const tw_kkt_matrix *matrix, double weak, int32_t *partners, double *work) {
    const tw_kkt_shape shape = matrix->shape;
    const tw_symmetric *merged = &matrix->merged;
    double *largest = work;
    int32_t pairs = 0;
    for (int32_t i = 0; i < merged->size; i++) {
        partners[i] = i;
        largest[i] = 0;
    }
    /* The first pass finds each constraint's largest coefficient, and the second pairs by it. */
    for (int pass = 0; pass < 2; pass++) {
        for (int64_t k = 0; k < shape.jacobian.count; k++) {
            const int32_t row = matrix->positions[shape.unknowns + shape.jacobian.rows[k]];
            const int32_t column = matrix->positions[shape.jacobian.columns[k]];
            const double value = merged->values[matrix->slots[shape.hessian.count + k]];
            const double size = value == 0 ? 0 : fabs(value) / matrix->scales[column];
            largest[row] = fmax(largest[row], size);
            if (pass == 1 && size > 0 && size == largest[row] && partners[row] == row &&
                partners[column] == column && fabs(merged->values[merged->starts[row]]) < weak) {
                partners[row] = column;
                partners[column] = row;
                pairs++;
            }
        }
    }
    return pairs;
}
