/* A problem in other units, from another origin or in another order has the same answer. The seeded problems
 * are strictly convex, so they have only one. */
#include "numerics.h"

#include "base/sentence.h"

#include <stdio.h>
#include <thalweg/thalweg.h>

enum {
    TRIALS = 150,
    MOST_UNKNOWNS = 5,
    MOST_CONSTRAINTS = 4,
    LENGTH = 4096
};

/* Unknown j is written as (v - origin[j]) / unit[j], and the objective as shift + factor * f. */
typedef struct guise {
    double unit[MOST_UNKNOWNS], origin[MOST_UNKNOWNS];
    double factor, shift;
    double constraint_unit[MOST_CONSTRAINTS];
    int first; /* the constraints are turned round so that this one comes first */
} guise;

static const guise PLAIN = {.unit = {1, 1, 1, 1, 1}, .factor = 1, .constraint_unit = {1, 1, 1, 1}};

typedef struct answer {
    double x[MOST_UNKNOWNS], multipliers[MOST_CONSTRAINTS];
    bool active[MOST_CONSTRAINTS];
} answer;

static int size_of(int trial) {
    return 2 + trial % (MOST_UNKNOWNS - 1);
}

static int constraints_of(int trial) {
    return trial % (MOST_CONSTRAINTS + 1);
}

/* A sum over the unknowns of `form`, which takes a random number and then the unknown. */
static void add_sum(char *text, const char *form, int size, const guise *as, dice *from) {
    for (int j = 0; j < size; j++) {
        char unknown[96];
        snprintf(unknown, sizeof unknown, "((v%d - %.17g)/%.17g)", j, as->origin[j], as->unit[j]);
        tw_append(text, LENGTH, form, roll(from), unknown);
    }
}

/* All hold at 0: a half-space, a ball, a plane, and a convex sum of exponentials. */
static void write_constraint(char *text, int i, int trial, const guise *as) {
    static const char *const forms[] = {" + %.3f*%s", " + (%.3f/4 - %s)^2", " + %.3f*%s",
                                        " + exp(%.3f*%s) - 1"};
    snprintf(text, LENGTH, "%.17g*(%s", as->constraint_unit[i], i == 2 ? "0" : "-0.4");
    add_sum(text, forms[i], size_of(trial), as, &(dice){.seed = (uint64_t)(8 * trial + i + 1)});
    tw_append(text, LENGTH, ") %s 0", i == 2 ? "==" : "<=");
}

static answer solve(int trial, const guise *as) {
    const int size = size_of(trial), count = constraints_of(trial);
    char objective[LENGTH], start[LENGTH] = "", constraints[MOST_CONSTRAINTS][LENGTH];
    const char *list[MOST_CONSTRAINTS + 1] = {0};
    dice from = {.seed = 8 * (uint64_t)trial};
    snprintf(objective, LENGTH, "%.17g + %.17g*(0", as->shift, as->factor);
    add_sum(objective, " + cosh(2*%.3f - %s)", size, as, &from);
    tw_append(objective, LENGTH, " + softplus(0");
    add_sum(objective, " + 3*%.3f*%s", size, as, &from);
    tw_append(objective, LENGTH, "))");
    for (int j = 0; j < size; j++) {
        tw_append(start, LENGTH, "%sv%d=%.17g", j ? "," : "", j,
                  as->origin[j] + 2 * roll(&from) * as->unit[j]);
    }
    for (int i = 0; i < count; i++) {
        write_constraint(constraints[i], (i + as->first) % count, trial, as);
        list[i] = constraints[i];
    }
    tw_formula *formula = NULL;
    tw_minimize_result result;
    const tw_formula_options options = {.start = (const char *[]){start, NULL}, .subject_to = list};
    assert_int_equal(tw_formula_parse(objective, &options, &formula, NULL), TW_OK);
    assert_int_equal(tw_minimize(tw_formula_problem(formula), NULL, &result, NULL), TW_OK);
    if (result.status != TW_CONVERGED) {
        fail_msg("trial %d: %s", trial, result.reason);
    }
    answer found = {0};
    for (int j = 0; j < size; j++) {
        found.x[j] = (result.x[j] - as->origin[j]) / as->unit[j];
    }
    for (int i = 0; i < count; i++) {
        const int own = (i + as->first) % count;
        found.multipliers[own] = result.constraints[i].multiplier * as->constraint_unit[own] / as->factor;
        found.active[own] = result.constraints[i].active;
    }
    tw_minimize_result_free(&result);
    tw_formula_free(formula);
    return found;
}

typedef void (*disguise)(guise *as, dice *from);

/* The tolerance is a share of an unknown's size, which an origin a million units away magnifies. */
static void changes_nothing(void **state) {
    for (int trial = 0; trial < TRIALS; trial++) {
        guise as = PLAIN;
        (*(const disguise *)*state)(&as, &(dice){.seed = ~(uint64_t)trial});
        const answer want = solve(trial, &PLAIN), got = solve(trial, &as);
        for (int j = 0; j < size_of(trial); j++) {
            assert_within(got.x[j], want.x[j], 1e-5);
        }
        for (int i = 0; i < constraints_of(trial); i++) {
            assert_within(got.multipliers[i], want.multipliers[i], 1e-4 * (1 + fabs(want.multipliers[i])));
            assert_int_equal(got.active[i], want.active[i]);
        }
    }
}

static void units_of_unknowns(guise *as, dice *from) {
    for (int j = 0; j < MOST_UNKNOWNS; j++) {
        as->unit[j] = copysign(pow(10, 12 * roll(from)), roll(from));
    }
}

static void origins(guise *as, dice *from) {
    for (int j = 0; j < MOST_UNKNOWNS; j++) {
        as->origin[j] = copysign(pow(10, 3 + 3 * roll(from)), roll(from));
    }
}

static void units_of_objective(guise *as, dice *from) {
    as->factor = pow(10, 20 * roll(from));
    as->shift = as->factor * copysign(pow(10, 4 + 4 * roll(from)), roll(from));
}

static void units_and_order_of_constraints(guise *as, dice *from) {
    as->first = (int)roll_below(from, MOST_CONSTRAINTS);
    for (int i = 0; i < MOST_CONSTRAINTS; i++) {
        as->constraint_unit[i] = pow(10, 9 * roll(from));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        {"units_of_unknowns", changes_nothing, .initial_state = &(disguise){units_of_unknowns}},
        {"origins", changes_nothing, .initial_state = &(disguise){origins}},
        {"units_of_objective", changes_nothing, .initial_state = &(disguise){units_of_objective}},
        {"units_and_order_of_constraints", changes_nothing,
         .initial_state = &(disguise){units_and_order_of_constraints}},
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
