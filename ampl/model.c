/* Reading a .nl file, and refusing what is not a continuous problem. */
#include "model.h"

enum {
    MOST_NAMES = 6
};

static SufDecl SUFFIXES[] = {
    {"sosno", NULL, ASL_Sufkind_var | ASL_Sufkind_real, 0},
    {LOWER_IN, NULL, ASL_Sufkind_var | ASL_Sufkind_real, 0},
    {UPPER_IN, NULL, ASL_Sufkind_var | ASL_Sufkind_real, 0},
    {LOWER_OUT, NULL, ASL_Sufkind_var | ASL_Sufkind_real | ASL_Sufkind_outonly, 0},
    {UPPER_OUT, NULL, ASL_Sufkind_var | ASL_Sufkind_real | ASL_Sufkind_outonly, 0},
    {IN_CONFLICT, NULL, ASL_Sufkind_var | ASL_Sufkind_outonly, 0},
    {IN_CONFLICT, NULL, ASL_Sufkind_con | ASL_Sufkind_outonly, 0},
};

/* Adds to the message, and returns false. */
__attribute__((format(printf, 2, 3))) static bool complain(tw_error *error, const char *format, ...) {
    const size_t length = strlen(error->message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message + length, sizeof error->message - length, format, arguments);
    va_end(arguments);
    return false;
}

/* A kind of thing that cannot be solved, and how to find it among `count` variables or constraints. */
typedef struct unsupported {
    const char *kind;
    int count;
    bool (*holds)(ASL *asl, int index); /* NULL is all of them */
    char *(*name)(ASL *asl, int index);
} unsupported;

static bool is_free_of(ASL *asl, unsupported what, tw_error *error) {
    int found = 0;
    for (int i = 0; i < what.count; i++) {
        if ((what.holds && !what.holds(asl, i)) || found++ >= MOST_NAMES) {
            continue;
        }
        if (found == 1) {
            complain(error, "only continuous problems can be solved, and this one has %s: ", what.kind);
        }
        complain(error, "%s%.100s", found > 1 ? ", " : "", what.name(asl, i));
    }
    if (found > MOST_NAMES) {
        complain(error, " and %d more", found - MOST_NAMES);
    }
    if (found > 0 && maxcolnamelen == 0) {
        complain(error, ". For their own names, use symbolic_solver_labels=True in Pyomo, or "
                        "\"option auxfiles rc;\" in AMPL");
    }
    return found == 0;
}

static bool is_among_last(int index, int count, int end) {
    return end - count <= index && index < end;
}

/* The variables come in four groups: nonlinear in both the objectives and the constraints, in the constraints
 * alone, in the objectives alone, and linear. Each ends with its integers. */
static bool is_integer(ASL *asl, int j) {
    return is_among_last(j, nlvbi, nlvb) || is_among_last(j, nlvci, nlvc) || is_among_last(j, nlvoi, nlvo) ||
           is_among_last(j, nbv + niv, n_var);
}

static bool is_in_ordered_set(ASL *asl, int j) {
    const double *set_numbers = suf_get("sosno", ASL_Sufkind_var)->u.r;
    return set_numbers && set_numbers[j] != 0;
}

static bool is_complementarity(ASL *asl, int i) {
    return cvar && cvar[i] > 0;
}

/* The reader takes a file that ends between two of its sections for a whole one. */
static bool is_whole(ASL *asl) {
    size_t entries = 0;
    for (int i = 0; Cgrad && i < n_con; i++) {
        for (const cgrad *entry = Cgrad[i]; entry; entry = entry->next) {
            entries++;
        }
    }
    for (int i = 0; i < n_obj; i++) {
        for (const ograd *entry = Ograd[i]; entry; entry = entry->next) {
            entries++;
        }
    }
    return entries == nZc + nZo;
}

static FILE *open_file(ASL *asl, const char *stub, tw_error *error) {
    suf_declare(SUFFIXES, sizeof SUFFIXES / sizeof *SUFFIXES);
    return_nofile = true;
    FILE *file = jac0dim(stub, (ftnlen)strlen(stub));
    if (!file) {
        complain(error, "cannot read %s: %s", filename, strerror(errno));
    }
    return file;
}

static bool refuse_damaged(const char *stub, tw_error *error) {
    return complain(error, "cannot read %s.nl: it is damaged, or calls a function that is missing", stub);
}

static bool is_solvable(ASL *asl, const char *stub, tw_error *error) {
    FILE *file = open_file(asl, stub, error);
    if (!file) {
        return false;
    }
    if (!is_free_of(asl, (unsupported){"integer variables", n_var, is_integer, var_name_ASL}, error) ||
        !is_free_of(asl, (unsupported){"logical constraints", n_lcon, NULL, lcon_name_ASL}, error)) {
        fclose(file);
        return false;
    }
    if (qp_read_ASL(asl, file, ASL_return_read_err) != ASL_readerr_none || !is_whole(asl)) {
        return refuse_damaged(stub, error);
    }
    const unsupported sets = {"variables in special ordered sets", n_var, is_in_ordered_set, var_name_ASL};
    const unsupported pairs = {"complementarity constraints", n_con, is_complementarity, con_name_ASL};
    return is_free_of(asl, sets, error) && is_free_of(asl, pairs, error);
}

/* The reader that prepares Hessians crashes on a file that is cut short, and cannot tell a quadratic. So a
 * plain one goes first. */
static bool inspect(nl_model *model, const char *stub, int objective_number, tw_error *error) {
    ASL *asl = ASL_alloc(ASL_read_fg);
    bool fit = is_solvable(asl, stub, error);
    if (fit && (objective_number < 0 || (objective_number > n_obj && objective_number > 1))) {
        fit = complain(error, "objno must be between 0 and %d, the number of objectives", n_obj);
    }
    if (fit) {
        model->objective = n_obj > 0 ? objective_number - 1 : -1;
        model->problem.quadratic = model->objective < 0 || degree_ASL(asl, model->objective, NULL) <= 2;
    }
    ASL_free(&asl);
    return fit;
}

bool read_model(nl_model *model, const char *stub, int objective_number, tw_error *error) {
    ASL *asl = model->asl;
    *error = (tw_error){.code = TW_ERROR_INPUT};
    FILE *file = inspect(model, stub, objective_number, error) ? open_file(asl, stub, error) : NULL;
    if (!file) {
        return false;
    }
    want_xpi0 = 3; /* the starts of both the unknowns and the duals */
    if (pfgh_read(file, ASL_return_read_err | ASL_findgroups | ASL_sep_U_arrays) != ASL_readerr_none) {
        return refuse_damaged(stub, error);
    }

    bool *linear = M1alloc((size_t)n_con + 1);
    for (int i = 0; i < n_con; i++) {
        linear[i] = i >= nlc; /* the nonlinear ones come first */
    }
    model->problem = (tw_problem){.size = n_var,
                                  .start = X0,
                                  .lower = LUv,
                                  .upper = Uvx,
                                  .maximize = model->objective >= 0 && objtype[model->objective],
                                  .user = model,
                                  .constraint_count = n_con,
                                  .constraint_lower = LUrhs,
                                  .constraint_upper = Urhsx,
                                  .quadratic = model->problem.quadratic,
                                  .linear_constraints = linear};
    attach_callbacks(model);
    return true;
}
