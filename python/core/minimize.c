/* Minimising a formula or Python's functions. */
#include "minimize.h"

#include "arrays.h"
#include "callables.h"
#include "fields.h"
#include "formula.h"
#include "picture.h"

#include <stdlib.h>

static const field OPTIONS[] = {
    {"method", FIELD_INT, offsetof(tw_global_options, minimize.method)},
    {"line_search", FIELD_INT, offsetof(tw_global_options, minimize.stepping.line_search)},
    {"learning_rate", FIELD_NUMBER, offsetof(tw_global_options, minimize.stepping.learning_rate)},
    {"momentum", FIELD_NUMBER, offsetof(tw_global_options, minimize.stepping.momentum)},
    {"memory", FIELD_INT, offsetof(tw_global_options, minimize.stepping.memory)},
    {"tol", FIELD_NUMBER, offsetof(tw_global_options, minimize.tolerance)},
    {"skip_curvature", FIELD_FLAG, offsetof(tw_global_options, minimize.skip_curvature)},
    {"max_iter", FIELD_COUNT, offsetof(tw_global_options, minimize.max_iterations)},
    {"max_time", FIELD_NUMBER, offsetof(tw_global_options, minimize.max_seconds)},
    {"seed", FIELD_BITS, offsetof(tw_global_options, minimize.seed)},
    {"threads", FIELD_INT, offsetof(tw_global_options, minimize.threads)},
    {"max_boxes", FIELD_COUNT, offsetof(tw_global_options, max_boxes)},
    {0},
};

static const field RESULT[] = {
    {"status", FIELD_STATUS, offsetof(tw_minimize_result, status)},
    {"reason", FIELD_CHARS, offsetof(tw_minimize_result, reason)},
    {"objective", FIELD_NUMBER, offsetof(tw_minimize_result, objective)},
    {"gradient_norm", FIELD_NUMBER, offsetof(tw_minimize_result, gradient_norm)},
    {"violation", FIELD_NUMBER, offsetof(tw_minimize_result, violation)},
    {"distance", FIELD_NUMBER, offsetof(tw_minimize_result, distance)},
    {"iterations", FIELD_COUNT, offsetof(tw_minimize_result, iterations)},
    {"evaluations", FIELD_COUNT, offsetof(tw_minimize_result, evaluations)},
    {"seconds", FIELD_NUMBER, offsetof(tw_minimize_result, seconds)},
    {0},
};

static const char OUTCOME[] = "thalweg.outcome";

/* What a run leaves for its picture, in a capsule. */
typedef struct outcome {
    bool global;
    tw_global_result found; /* without `global`, only `best` and `proven` */
    tw_history *history;
} outcome;

typedef struct job {
    const tw_formula *formula; /* or else */
    callables functions;
    const tw_problem *problem;
    library_run run;
    outcome *kept;
    PyObject *observer; /* or None; it answers True to stop the run */
} job;

static void free_outcome(PyObject *capsule) {
    outcome *kept = PyCapsule_GetPointer(capsule, OUTCOME);
    tw_global_result_free(&kept->found);
    tw_history_free(kept->history);
    free(kept);
}

static PyObject *new_outcome(job *self, bool global) {
    self->kept = calloc(1, sizeof *self->kept);
    PyObject *capsule = self->kept ? PyCapsule_New(self->kept, OUTCOME, free_outcome) : NULL;
    if (!capsule) {
        free(self->kept);
        PyErr_NoMemory();
        return NULL;
    }
    self->kept->global = global;
    return capsule;
}

static tw_reply observe(void *user, const tw_iterate *at) {
    job *self = user;
    tw_history_add(self->kept->history, at);
    if (self->observer == Py_None) {
        return TW_GO_ON;
    }
    PyObject *answer = NULL;
    if (enter_python(&self->run)) {
        answer = PyObject_CallFunction(self->observer, "LNdddd", (long long)at->iteration,
                                       new_doubles(at->x, at->size), at->objective, at->gradient_norm,
                                       at->step, at->violation);
    }
    const bool goes_on = answer && answer != Py_True;
    Py_XDECREF(answer);
    leave_python(&self->run);
    return goes_on ? TW_GO_ON : TW_STOP;
}

static tw_code descend(job *self, tw_minimize_options options, tw_error *error) {
    tw_global_result *found = &self->kept->found;
    options.stepping.observe = observe;
    options.user = self;
    tw_code code = tw_history_create(&self->kept->history, error);
    code = code == TW_OK ? tw_minimize(self->problem, &options, &found->best, error) : code;
    found->proven = code == TW_OK && found->best.status == TW_CONVERGED && self->formula &&
                    tw_formula_is_convex(self->formula);
    return code;
}

static bool search(job *self, tw_global_options *options) {
    tw_error error;
    self->run = begin_run();
    options->minimize.cancel = self->run.cancel;
    const tw_code code = self->kept->global
                             ? tw_minimize_globally(self->formula, options, &self->kept->found, &error)
                             : descend(self, options->minimize, &error);
    return end_run(&self->run, code, &error);
}

/* As bytes, for an array of NumPy's with a field for each of the struct's. */
static PyObject *new_limits(const tw_limit *limits, int64_t count) {
    return PyByteArray_FromStringAndSize((const char *)limits, limits ? count * (int64_t)sizeof *limits : 0);
}

static PyObject *new_minima(const tw_global_result *found, int64_t size) {
    PyObject *minima = PyList_New(0);
    for (int64_t k = 0; minima && k < found->minimum_count; k++) {
        const tw_local_minimum *own = &found->minima[k];
        append_new(&minima,
                   Py_BuildValue("NdL", new_doubles(own->x, size), own->objective, (long long)own->hits));
    }
    return minima;
}

static PyObject *new_answer(const job *self) {
    const tw_global_result *found = &self->kept->found;
    const tw_minimize_result *best = &found->best;
    const callables *functions = &self->functions;
    const char *local = best->status == TW_CONVERGED || found->checked ? "local" : NULL;
    PyObject *answer = new_record(RESULT, best);
    put_new(&answer, "point", new_text(tw_point_kind_name(best->point)));
    put_new(&answer, "optimum", new_text(found->proven ? "global" : local));
    put_new(&answer, "method", new_text(tw_method_name(best->method)));
    put_new(&answer, "x", new_doubles(best->x, self->problem->size));
    put_new(&answer, "bounds", new_limits(best->bounds, self->problem->size));
    put_new(&answer, "constraints", new_limits(best->constraints, self->problem->constraint_count));
    put_new(&answer, "calls",
            Py_BuildValue("LLL", (long long)functions->value_calls, (long long)functions->gradient_calls,
                          (long long)functions->hessian_calls));
    if (self->kept->global) {
        put_new(&answer, "lower_bound", PyFloat_FromDouble(found->bound));
        put_new(&answer, "minima", new_minima(found, self->problem->size));
    }
    return answer;
}

static bool open_problem(job *self, PyObject *problem) {
    if (PyDict_Check(problem) && !self->kept->global) {
        self->problem = &self->functions.problem;
        return open_callables(&self->functions, problem, &self->run);
    }
    if (!borrow_formula(problem, &self->formula)) {
        return false;
    }
    self->problem = tw_formula_problem(self->formula);
    return true;
}

static PyObject *minimize(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *problem = NULL;
    PyObject *given = NULL;
    int global = 0;
    job self = {0};
    if (!PyArg_ParseTuple(arguments, "OO!pO", &problem, &PyDict_Type, &given, &global, &self.observer)) {
        return NULL;
    }
    tw_global_options options = {0};
    PyObject *owner = read_fields(given, OPTIONS, &options);
    PyObject *capsule = owner ? new_outcome(&self, global) : NULL;
    PyObject *answer =
        capsule && open_problem(&self, problem) && search(&self, &options) ? new_answer(&self) : NULL;
    put_new(&answer, "outcome", capsule);
    close_callables(&self.functions);
    Py_XDECREF(owner);
    return answer;
}

static PyObject *new_figure(job *self) {
    const outcome *kept = self->kept;
    const tw_minimize_run path = {.history = kept->history, .result = &kept->found.best};
    tw_figure *figure = NULL;
    tw_error error;
    self->run = begin_run();
    const tw_code code = kept->global ? tw_plot_global(self->problem, &kept->found, NULL, &figure, &error)
                                      : tw_plot_minimize(self->problem, &path, 1, NULL, &figure, &error);
    return end_plotting(&self->run, code, &error, figure);
}

static PyObject *plot_minimum(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *problem = NULL;
    PyObject *capsule = NULL;
    job self = {.kept = PyArg_ParseTuple(arguments, "OO", &problem, &capsule)
                            ? PyCapsule_GetPointer(capsule, OUTCOME)
                            : NULL};
    PyObject *figure = self.kept && open_problem(&self, problem) ? new_figure(&self) : NULL;
    close_callables(&self.functions);
    return figure;
}

PyMethodDef MINIMIZE_FUNCTIONS[] = {
    {"minimize", minimize, METH_VARARGS, NULL},
    {"plot_minimum", plot_minimum, METH_VARARGS, NULL},
    {0},
};
