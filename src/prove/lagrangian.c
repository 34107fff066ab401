#include "prove/lagrangian.h"

void tw_lagrangian_start(tw_lagrangian *system, tw_survey *survey, tw_arena *arena) {
    const tw_flat *flat = survey->flat;
    *system = (tw_lagrangian){.survey = survey, .unknown_count = flat->size};
    system->equalities =
        (const tw_flat_function **)tw_arena_take(arena, flat->function_count, sizeof(void *));
    for (int64_t i = 1; i < flat->function_count; i++) {
        if (tw_is_equality(&flat->functions[i])) {
            system->equalities[system->equality_count++] = &flat->functions[i];
        }
    }
    const int64_t size = system->size = flat->size + system->equality_count;
    tw_interval **vectors[] = {&system->residual, &system->box, &system->centre, &system->image,
                               &system->proof};
    for (size_t k = 0; k < sizeof vectors / sizeof *vectors; k++) {
        *vectors[k] = tw_arena_take(arena, size, sizeof(tw_interval));
    }
    system->matrix = tw_arena_take(arena, tw_packed_count(size), sizeof(tw_interval));
    for (int k = 0; k < 3; k++) {
        system->work[k] = tw_arena_take(arena, size * size, sizeof(tw_interval));
    }
    system->spectrum = tw_spectrum_make(arena, size);
}

static void add_product(tw_interval *sum, tw_interval a, tw_interval b) {
    *sum = tw_interval_add(*sum, tw_interval_multiply(a, b));
}

static void add_curvatures(const tw_lagrangian *system, const tw_flat_function *function,
                           tw_interval weight) {
    const tw_survey *survey = system->survey;
    for (int64_t k = 0; k < function->curvature_count; k++) {
        const tw_flat_derivative each = function->curvatures[k];
        if (!tw_is_fixed(survey->flat, each.by) && !tw_is_fixed(survey->flat, each.and_by)) {
            add_product(&system->matrix[tw_packed(each.by, each.and_by)], weight, survey->ranges[each.node]);
        }
    }
}

/* `row` is an equality's, or 0 for the objective. */
static void add_slopes(const tw_lagrangian *system, const tw_flat_function *function, tw_interval weight,
                       int64_t row) {
    const tw_survey *survey = system->survey;
    for (int64_t k = 0; k < function->slope_count; k++) {
        const tw_flat_derivative each = function->slopes[k];
        if (!tw_is_fixed(survey->flat, each.by)) {
            add_product(&system->residual[each.by], weight, survey->ranges[each.node]);
            if (row) {
                system->matrix[tw_packed(row, each.by)] = survey->ranges[each.node];
            }
        }
    }
}

static void clear_matrix(const tw_lagrangian *system) {
    memset(system->matrix, 0, (size_t)tw_packed_count(system->size) * sizeof *system->matrix);
    for (int64_t j = 0; j < system->unknown_count; j++) {
        system->matrix[tw_packed(j, j)] = tw_exactly(system->anchor || tw_is_fixed(system->survey->flat, j));
    }
    system->survey->work_left -= system->size * system->size / 4;
}

void tw_gather_hessian(const tw_lagrangian *system) {
    clear_matrix(system);
    add_curvatures(system, system->survey->flat->functions, tw_exactly(1));
}

static bool add_function(const tw_lagrangian *system, const tw_flat_function *function, tw_interval weight,
                         int64_t row, tw_derivative_order order) {
    add_slopes(system, function, weight, row);
    if (order == TW_CURVATURES) {
        add_curvatures(system, function, weight);
    }
    return tw_manner_of(system->survey, &function->nodes) == TW_DIFFERENTIABLE;
}

bool tw_assemble(tw_lagrangian *system, const tw_interval *z, tw_derivative_order order) {
    const tw_flat *flat = system->survey->flat;
    for (int64_t j = 0; j < flat->size; j++) {
        const bool fixed = tw_is_fixed(flat, j);
        system->box[j] = fixed ? flat->bounds[j] : z[j];
        system->residual[j] = tw_exactly(0);
        if (fixed || system->anchor) {
            system->residual[j] =
                tw_interval_subtract(z[j], fixed ? flat->bounds[j] : tw_exactly(system->anchor[j]));
        }
    }
    tw_survey_box(system->survey, system->box, order);
    clear_matrix(system);
    bool smooth = system->anchor || add_function(system, flat->functions, tw_exactly(1), 0, order);
    for (int64_t row = flat->size; row < system->size; row++) {
        const tw_flat_function *equality = system->equalities[row - flat->size];
        system->residual[row] =
            tw_interval_subtract(system->survey->ranges[equality->value], equality->limits);
        smooth &= add_function(system, equality, z[row], row, order);
    }
    return smooth;
}

/* C = inverse(J J') J, for the middle of the equalities' Jacobian J, row by row in work[1]. */
static bool find_left_inverse(tw_lagrangian *system) {
    const int64_t n = system->unknown_count, m = system->equality_count;
    tw_interval *gram = system->work[0], *c = system->work[1];
    for (int64_t i = 0; i < m; i++) {
        for (int64_t k = 0; k <= i; k++) {
            double sum = 0;
            for (int64_t j = 0; j < n; j++) {
                sum += tw_middle(system->matrix[tw_packed(n + i, j)]) *
                       tw_middle(system->matrix[tw_packed(n + k, j)]);
            }
            gram[tw_packed(i, k)] = tw_exactly(sum);
        }
    }
    if (!tw_decompose(&system->spectrum, m, gram)) {
        return false;
    }
    tw_invert(&system->spectrum);
    for (int64_t at = 0; at < m * n; at++) {
        double sum = 0;
        for (int64_t k = 0; k < m; k++) {
            sum +=
                system->spectrum.matrix[at / n * m + k] * tw_middle(system->matrix[tw_packed(n + k, at % n)]);
        }
        c[at] = tw_exactly(isfinite(sum) ? sum : 0);
    }
    return true;
}

/* From g + J' y = 0 follows y = r + E y, with r = -C g and E = I - C J'. So |y| <= |r| / (1 - |E|). */
bool tw_bound_multipliers(tw_lagrangian *system, tw_interval *z) {
    const int64_t n = system->unknown_count, m = system->equality_count;
    tw_interval *y = z + n, *e = system->work[0], *c = system->work[1], *r = system->work[2];
    memset(y, 0, (size_t)m * sizeof *y);
    system->survey->work_left -= 2 * m * m * n;
    if (m == 0 || !tw_assemble(system, z, TW_SLOPES) || !find_left_inverse(system)) {
        return m == 0;
    }
    double e_norm = 0, r_norm = 0;
    for (int64_t i = 0; i < m; i++) {
        r[i] = tw_exactly(0);
        for (int64_t j = 0; j < n; j++) {
            add_product(&r[i], tw_interval_negate(c[i * n + j]), system->residual[j]);
        }
        double row_sum = 0;
        for (int64_t k = 0; k < m; k++) {
            e[i * m + k] = tw_exactly(i == k);
            for (int64_t j = 0; j < n; j++) {
                add_product(&e[i * m + k], tw_interval_negate(c[i * n + j]),
                            system->matrix[tw_packed(n + k, j)]);
            }
            row_sum = tw_add_up(row_sum, tw_magnitude(e[i * m + k]));
        }
        if (!(row_sum < 1) || !tw_is_bounded(r[i])) {
            return false;
        }
        e_norm = tw_greater(e_norm, row_sum);
        r_norm = tw_greater(r_norm, tw_magnitude(r[i]));
    }
    const double most = tw_divide_upward(r_norm, tw_add_down(1, -e_norm));
    for (int64_t i = 0; i < m; i++) {
        y[i] = (tw_interval){-most, most};
    }
    for (int64_t step = 0; step < 3 * m; step++) {
        tw_interval sum = r[step % m];
        for (int64_t k = 0; k < m; k++) {
            add_product(&sum, e[step % m * m + k], y[k]);
        }
        y[step % m] = sum;
    }
    return true;
}

/* V' K V for the computed eigenvectors V, packed in work[1]. It is nearly diagonal, and if K is definite on
 * the span of some of them, it has at least so many eigenvalues of that sign. */
static void diagonalise(const tw_lagrangian *system) {
    const int64_t n = system->size;
    const double *vectors = system->spectrum.vectors;
    tw_interval *product = system->work[0], *result = system->work[1];
    for (int64_t a = 0; a < n; a++) {
        for (int64_t i = 0; i < n; i++) {
            product[i] = tw_exactly(0);
            for (int64_t j = 0; j < n; j++) {
                add_product(&product[i], system->matrix[tw_packed(i, j)], tw_exactly(vectors[a * n + j]));
            }
        }
        for (int64_t b = 0; b <= a; b++) {
            result[tw_packed(a, b)] = tw_exactly(0);
            for (int64_t i = 0; i < n; i++) {
                add_product(&result[tw_packed(a, b)], product[i], tw_exactly(vectors[b * n + i]));
            }
        }
    }
}

/* How many eigenvalues are proven to have this sign. The vectors are taken from that end of the spectrum. */
static int64_t count_of_sign(const tw_lagrangian *system, double sign) {
    const int64_t n = system->size;
    const tw_interval *full = system->work[1];
    tw_interval *part = system->work[0];
    int64_t count = 0;
    for (; count < n; count++) {
        const int64_t a = sign < 0 ? count : n - 1 - count;
        for (int64_t k = 0; k <= count; k++) {
            part[tw_packed(count, k)] = tw_interval_scale(sign, full[tw_packed(a, sign < 0 ? k : n - 1 - k)]);
        }
        if (!(part[tw_packed(count, count)].low > 0)) {
            break;
        }
    }
    while (count > 0 && tw_definiteness_of(count, part, system->work[2]) != TW_DEFINITE) {
        count--;
    }
    return count;
}

/* With m independent equalities, the matrix has m eigenvalues of each sign besides those of the Hessian along
 * the constraints (Gould, 1985). */
tw_point_kind tw_classify(tw_lagrangian *system, const tw_interval *z) {
    const int64_t m = system->equality_count, size = system->size;
    system->survey->work_left -= 2 * size * size * size;
    if (!tw_assemble(system, z, TW_CURVATURES) || !tw_decompose(&system->spectrum, size, system->matrix)) {
        return TW_POINT_DEGENERATE;
    }
    diagonalise(system);
    int64_t fixed = 0;
    for (int64_t j = 0; j < system->unknown_count; j++) {
        fixed += tw_is_fixed(system->survey->flat, j);
    }
    const int64_t up = count_of_sign(system, 1) - m - fixed, down = count_of_sign(system, -1) - m;
    if (up + down + fixed + 2 * m < size) {
        return m == 0 && up > 0 && down > 0 ? TW_POINT_SADDLE : TW_POINT_DEGENERATE;
    }
    if (down == 0) {
        return TW_POINT_MINIMUM;
    }
    return up == 0 ? TW_POINT_MAXIMUM : TW_POINT_SADDLE;
}
