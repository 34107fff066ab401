/* The problem's values and exact sparse derivatives, from the ASL. */
#include "model.h"

#include <float.h>
#include <math.h>

enum {
    VALUE = 1,
    GRADIENT = 2,
    CONSTRAINTS = 4,
    JACOBIAN = 8,
    EVERYTHING = VALUE | GRADIENT | CONSTRAINTS | JACOBIAN,
};

static const double LEAST_NUDGE = 1e-100; /* its power of -3/2 can still be squared */

static size_t bytes(int64_t count) {
    return (size_t)count * sizeof(double);
}

/* With a NULL `fault` the ASL prints what went wrong, and jumps to err_jmp1. */
static void compute(nl_model *model, unsigned part, fint *fault) {
    ASL *asl = model->asl;
    nl_point *at = &model->last;
    if (part == VALUE && model->objective >= 0) {
        at->value = objval(model->objective, at->x, fault);
    } else if (part == GRADIENT && model->objective >= 0) {
        objgrd(model->objective, at->x, at->gradient, fault);
    } else if (part == CONSTRAINTS && n_con > 0) {
        conval(at->x, at->constraints, fault);
    } else if (part == JACOBIAN && n_con > 0) {
        jacval(at->x, at->jacobian, fault);
    }
}

/* After a fault the ASL still believes that it has evaluated the shared expressions at that point. */
static void forget_point(nl_model *model) {
    ASL *asl = model->asl;
    x0kind = ASL_first_x;
    cv_index = 0;
    err_jmp = NULL;
    model->last.known = 0;
}

/* Derivatives must come after their values: where the ASL finds those for itself, a fault ends the program.
 */
static bool evaluate(nl_model *model, const double *x, unsigned parts) {
    nl_point *at = &model->last;
    if (memcmp(at->x, x, bytes(model->problem.size)) != 0) {
        memcpy(at->x, x, bytes(model->problem.size));
        at->known = 0;
    }
    fint fault = 0;
    for (unsigned part = VALUE; part <= JACOBIAN && !fault; part *= 2) {
        compute(model, part & parts & ~at->known, &fault);
    }
    at->known |= parts;
    if (fault) {
        forget_point(model);
    }
    return !fault;
}

/* The ASL has no derivatives for sqrt(x) or x^1.5 at 0. On a bound, their limits from inside stand in. */
static bool differentiate(nl_model *model, const double *x, unsigned parts) {
    if (evaluate(model, x, parts)) {
        return true;
    }
    const tw_problem *problem = &model->problem;
    bool moved = false;
    for (int64_t j = 0; j < problem->size; j++) {
        const int inwards = x[j] == problem->lower[j] ? 1 : -(x[j] == problem->upper[j]);
        model->inside[j] = x[j] + inwards * fmax(DBL_EPSILON * fabs(x[j]), LEAST_NUDGE);
        moved |= inwards != 0;
    }
    return moved && evaluate(model, model->inside, parts);
}

static tw_reply deliver(bool defined, int64_t count, const double *from, double *to) {
    memcpy(to, from, bytes(count));
    return defined ? TW_GO_ON : TW_UNDEFINED;
}

static tw_reply find_value(void *user, const double *x, double *value) {
    nl_model *model = user;
    return deliver(evaluate(model, x, VALUE), 1, &model->last.value, value);
}

static tw_reply find_gradient(void *user, const double *x, double *value, double *gradient) {
    nl_model *model = user;
    const bool defined = find_value(user, x, value) == TW_GO_ON && differentiate(model, x, VALUE | GRADIENT);
    return deliver(defined, model->problem.size, model->last.gradient, gradient);
}

static tw_reply find_constraints(void *user, const double *x, double *values) {
    nl_model *model = user;
    return deliver(evaluate(model, x, CONSTRAINTS), model->problem.constraint_count, model->last.constraints,
                   values);
}

static tw_reply find_jacobian(void *user, const double *x, double *entries) {
    nl_model *model = user;
    return deliver(differentiate(model, x, CONSTRAINTS | JACOBIAN), model->problem.jacobian_pattern.count,
                   model->last.jacobian, entries);
}

static tw_reply find_hessian(void *user, const double *x, double weight, const double *multipliers,
                             double *entries) {
    nl_model *model = user;
    ASL *asl = model->asl;
    if (!differentiate(model, x, EVERYTHING)) {
        return TW_UNDEFINED;
    }
    if (model->objective >= 0) {
        model->weights[model->objective] = weight;
    }
    sphes(entries, -1, n_obj > 0 ? model->weights : NULL, n_con > 0 ? (double *)multipliers : NULL);
    return TW_GO_ON;
}

static void find_name(void *user, tw_item item, int64_t index, char name[TW_NAME_SIZE]) {
    ASL *asl = ((nl_model *)user)->asl;
    snprintf(name, TW_NAME_SIZE, "%s", item == TW_UNKNOWN ? var_name((int)index) : con_name((int)index));
}

static void print_fault(nl_model *model, FILE *stream) {
    ASL *asl = model->asl;
    Jmp_buf landing;
    Stderr = stream;
    err_jmp1 = &landing;
    if (setjmp(landing.jb) == 0) { /* NOLINT(cert-err52-cpp): the ASL's way to report a fault */
        for (unsigned part = VALUE; part <= JACOBIAN; part *= 2) {
            compute(model, part, NULL);
        }
    }
    err_jmp1 = NULL;
    Stderr = stderr;
}

/* The ASL's own words, on one line: "Error evaluating constraint c: can't evaluate log(-1)". */
static void explain(void *user, const double *x, char text[TW_MESSAGE_SIZE]) {
    nl_model *model = user;
    FILE *stream = evaluate(model, x, EVERYTHING) ? NULL : fmemopen(text, TW_MESSAGE_SIZE, "w");
    if (!stream) {
        return;
    }
    print_fault(model, stream);
    forget_point(model);
    fclose(stream);
    size_t length = strlen(text);
    while (length > 0 && strchr(".\n", text[length - 1])) {
        text[--length] = '\0';
    }
    for (char *gap = text; (gap = strpbrk(gap, "\n\t"));) {
        *gap = ' ';
    }
}

static void *take(ASL *asl, int64_t count, size_t size) {
    return M1zapalloc((size_t)(count + 1) * size);
}

static tw_pattern jacobian_pattern(ASL *asl) {
    int64_t *rows = take(asl, nzc, sizeof *rows), *columns = take(asl, nzc, sizeof *columns);
    for (int i = 0; i < n_con; i++) {
        for (const cgrad *entry = Cgrad[i]; entry; entry = entry->next) {
            rows[entry->goff] = i;
            columns[entry->goff] = entry->varno;
        }
    }
    return (tw_pattern){nzc, rows, columns};
}

/* The ASL lists the upper triangle by columns, which is the lower triangle by rows. */
static tw_pattern hessian_pattern(ASL *asl) {
    const fint count = sphsetup(-1, n_obj > 0, n_con > 0, 1);
    int64_t *rows = take(asl, count, sizeof *rows), *columns = take(asl, count, sizeof *columns);
    for (int row = 0; row < n_var; row++) {
        for (fint k = sputinfo->hcolstarts[row]; k < sputinfo->hcolstarts[row + 1]; k++) {
            rows[k] = row;
            columns[k] = sputinfo->hrownos[k];
        }
    }
    return (tw_pattern){count, rows, columns};
}

void attach_callbacks(nl_model *model) {
    ASL *asl = model->asl;
    model->last = (nl_point){.x = take(asl, n_var, sizeof(double)),
                             .gradient = take(asl, n_var, sizeof(double)),
                             .constraints = take(asl, n_con, sizeof(double)),
                             .jacobian = take(asl, nzc, sizeof(double))};
    model->inside = take(asl, n_var, sizeof(double));
    model->weights = take(asl, n_obj, sizeof(double));

    tw_problem *problem = &model->problem;
    problem->value = find_value;
    problem->gradient = find_gradient;
    problem->constraints = find_constraints;
    problem->jacobian = find_jacobian;
    problem->jacobian_pattern = jacobian_pattern(asl);
    problem->hessian = find_hessian;
    problem->hessian_pattern = hessian_pattern(asl);
    problem->name = find_name;
    problem->explain = explain;
}
