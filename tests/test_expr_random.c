/* Seeded random problems, each written twice: with indices, and unrolled. */
#include "formulas.h"

enum {
    SIZE = 5,
    DEEPEST = 4,
    PROBLEMS = 2000
};

typedef struct writer {
    FILE *out;
    bool unrolled;
    dice dice;
    int lets; /* those that may be used */
    int depth, indices[DEEPEST + 2];
} writer;

static int draw(writer *self, int count) {
    return (int)roll_below(&self->dice, count);
}

/* With a subscript from 1 to SIZE. */
static void write_element(writer *self, const char *name) {
    const int level = draw(self, self->depth + 1), form = draw(self, 3), fixed = 1 + draw(self, SIZE);
    static const int order[SIZE] = {3, 1, 3, 5, 2};
    if (level == self->depth) {
        fprintf(self->out, self->unrolled ? "%s%d" : "%s[%d]", name, fixed);
    } else if (self->unrolled) {
        const int i = self->indices[level], subscripts[] = {i, SIZE + 1 - i, order[i - 1]};
        fprintf(self->out, "%s%d", name, subscripts[form]);
    } else {
        static const char *const before[] = {"", "n + 1 - ", "order["};
        fprintf(self->out, "%s[%si%d%s]", name, before[form], level, form == 2 ? "]" : "");
    }
}

static void write_leaf(writer *self) {
    const int kind = draw(self, 8);
    if (kind == 0) {
        fprintf(self->out, "%g", 0.25 * (1 + draw(self, 7)));
    } else if (kind == 1 && self->depth > 0) {
        const int level = draw(self, self->depth);
        fprintf(self->out, self->unrolled ? "(%d/n)" : "(i%d/n)",
                self->unrolled ? self->indices[level] : level);
    } else {
        write_element(self,
                      kind < 2 + self->lets ? (const char *[]){"p", "q"}[kind % 2 && self->lets > 1] : "x");
    }
}

/* NOLINTBEGIN(misc-no-recursion) */
static void write_expression(writer *self, int height);

/* Unrolled, it repeats the same draws for each term. An empty range draws them too, to keep in step. */
static void write_reduction(writer *self, int height) {
    const bool product = draw(self, 4) == 0, triangular = draw(self, 2) && self->depth > 0;
    const int level = self->depth++;
    if (!self->unrolled) {
        fprintf(self->out, "%s(i%d in ", product ? "prod" : "sum", level);
        fprintf(self->out, triangular ? "i%d + 1..n, " : "1..n, ", level - 1);
    } else {
        fprintf(self->out, "(%d", product);
    }
    const uint64_t draws = self->dice.thrown;
    const int low = triangular ? self->indices[level - 1] + 1 : 1;
    for (int i = self->unrolled && low <= SIZE ? low : SIZE; i <= SIZE; i++) {
        self->dice.thrown = draws;
        self->indices[level] = i;
        if (self->unrolled) {
            fputs(low > SIZE ? " + 0*" : (const char *[]){" + ", "*"}[product], self->out);
        }
        fputs(product ? "cos(" : "0.25*(", self->out);
        write_expression(self, height - 1);
        fputc(')', self->out);
    }
    fputc(')', self->out);
    self->depth--;
}

static void write_expression(writer *self, int height) {
    static const char *const forms[] = {
        "(@ + @)",
        "(@ - @)",
        "(@*@)",
        "(@ - 2*@)/3",
        "@/(2 + (@)^2)",
        "(@)^2",
        "(-@)^3/4",
        "sin(@)",
        "exp(-(@)^2)",
        "softplus(@)",
        "(1.5 + tanh(@))^sin(@)",
        "atan2(@, 2 + cos(@))",
        "abs(@ - 0.1234)",
        "max(@, @ + 0.0123)",
        "sqrt((@)^2 + (@ - 7)^2)",
        "#",
        "#",
        "#",
        "#",
    };
    if (height == 0) {
        write_leaf(self);
        return;
    }
    for (const char *at = forms[draw(self, COUNT_OF(forms))]; *at; at++) {
        if (*at == '@') {
            write_expression(self, draw(self, 3) ? height - 1 : 0);
        } else if (*at == '#') {
            write_reduction(self, height);
        } else {
            fputc(*at, self->out);
        }
    }
}
/* NOLINTEND(misc-no-recursion) */

static void write_family(writer *self, const char *head, const char *joint, const char *tail) {
    const uint64_t draws = self->dice.thrown;
    self->depth = 1;
    for (int i = self->unrolled ? 1 : SIZE; i <= SIZE; i++) {
        self->dice.thrown = draws;
        self->indices[0] = i;
        fprintf(self->out, self->unrolled ? "%s%d" : "%s[i0 in 1..%d]", head, i);
        fputs(joint, self->out);
        write_expression(self, 2);
        fputs(tail, self->out);
    }
    self->depth = 0;
}

static char *write_problem(uint64_t seed, bool unrolled) {
    char *text = NULL;
    size_t length = 0;
    writer self = {.out = open_memstream(&text, &length), .unrolled = unrolled, .dice.seed = seed};
    fputs("param n = 5\nparam order = [3, 1, 3, 5, 2]\n", self.out);
    fputs(unrolled ? "var x1; var x2; var x3; var x4; var x5\n" : "var x[1..n]\n", self.out);
    write_family(&self, "let p", " = sin(", ")\n");
    self.lets = 1;
    write_family(&self, "let q", " = tanh(", ")\n");
    self.lets = 2;
    write_family(&self, "subject to rule", ": ", " <= 1\n");
    fputs("subject to 0 == ", self.out);
    write_expression(&self, 3);
    fputs("\nminimize ", self.out);
    write_expression(&self, DEEPEST);
    fclose(self.out);
    return text;
}

static void loops_match_their_unrolled_forms_and_differences(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < PROBLEMS; seed++) {
        char *indexed = write_problem(seed, false), *unrolled = write_problem(seed, true);
        double x[SIZE];
        for (uint64_t j = 0; j < SIZE; j++) {
            x[j] = tw_random_signed(~seed, j);
        }
        tw_formula *formula = parse(indexed);
        const snapshot looped = snapshot_at(formula, x), flat = snapshot_of(unrolled, x);
        assert_same(indexed, &looped, &flat);
        assert_matches_differences(indexed, formula, x);
        tw_formula_free(formula);
        free(indexed);
        free(unrolled);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(loops_match_their_unrolled_forms_and_differences)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
