/* Reading a formula, and proving things about it. */
#include "formula.h"

#include "arrays.h"
#include "fields.h"
#include "picture.h"

#include <stdlib.h>

static const char FORMULA[] = "thalweg.formula";
static const char ANALYSIS[] = "thalweg.analysis";

static const field OPTIONS[] = {
    {"start", FIELD_TEXTS, offsetof(tw_formula_options, start)},
    {"bounds", FIELD_TEXTS, offsetof(tw_formula_options, bounds)},
    {"subject_to", FIELD_TEXTS, offsetof(tw_formula_options, subject_to)},
    {"set", FIELD_TEXTS, offsetof(tw_formula_options, set)},
    {"threads", FIELD_INT, offsetof(tw_formula_options, threads)},
    {0},
};

static const field CLAIM[] = {
    {"verdict", FIELD_INT, offsetof(tw_claim, verdict)},
    {"reason", FIELD_CHARS, offsetof(tw_claim, reason)},
    {0},
};

int borrow_formula(PyObject *capsule, const tw_formula **formula) {
    *formula = PyCapsule_GetPointer(capsule, FORMULA);
    return *formula != NULL;
}

static void free_formula(PyObject *capsule) {
    tw_formula_free(PyCapsule_GetPointer(capsule, FORMULA));
}

static PyObject *new_names(const tw_problem *problem, tw_item item, int64_t count) {
    PyObject *names = PyList_New(0);
    char name[TW_NAME_SIZE];
    for (int64_t i = 0; names && i < count; i++) {
        problem->name(problem->user, item, i, name);
        append_new(&names, new_text(name));
    }
    return names;
}

static PyObject *read_formula(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *source = NULL;
    int is_file = 0;
    PyObject *given = NULL;
    tw_formula_options options = {0};
    PyObject *owner = PyArg_ParseTuple(arguments, "ypO!", &source, &is_file, &PyDict_Type, &given)
                          ? read_fields(given, OPTIONS, &options)
                          : NULL;
    if (!owner) {
        return NULL;
    }
    tw_formula *formula = NULL;
    tw_error error;
    library_run run = begin_run();
    const tw_code code = (is_file ? tw_formula_read : tw_formula_parse)(source, &options, &formula, &error);
    PyObject *capsule = end_run(&run, code, &error) ? PyCapsule_New(formula, FORMULA, free_formula) : NULL;
    Py_DECREF(owner);
    if (!capsule) {
        tw_formula_free(formula);
        return NULL;
    }
    const tw_problem *problem = tw_formula_problem(formula);
    return Py_BuildValue("NNNN", capsule, new_names(problem, TW_UNKNOWN, problem->size),
                         new_names(problem, TW_CONSTRAINT, problem->constraint_count),
                         PyBool_FromLong(problem->maximize));
}

static PyObject *new_critical_points(const tw_problem *problem, const tw_analysis *analysis) {
    PyObject *points = PyList_New(0);
    for (int64_t k = 0; points && k < analysis->critical_count; k++) {
        const tw_critical_point *point = &analysis->critical_points[k];
        append_new(&points, Py_BuildValue("NdsN", new_doubles(point->x, problem->size), point->objective,
                                          tw_point_kind_name(point->kind),
                                          new_doubles(point->multipliers, problem->constraint_count)));
    }
    return points;
}

static PyObject *new_analysis(const tw_problem *problem, const tw_analysis *analysis) {
    const int64_t size = problem->size;
    const tw_witness *witness = &analysis->witness;
    const tw_point_report *at = &analysis->at;
    PyObject *answer = PyDict_New();
    put_new(&answer, "convex", new_record(CLAIM, &analysis->convex));
    put_new(&answer, "strictly", PyBool_FromLong(analysis->strictly));
    put_new(&answer, "coercive", new_record(CLAIM, &analysis->coercive));
    put_new(&answer, "minimum_exists", new_record(CLAIM, &analysis->minimum_exists));
    put_new(&answer, "minimum_unique", new_record(CLAIM, &analysis->minimum_unique));
    put_new(&answer, "complete", new_record(CLAIM, &analysis->complete));
    put_new(&answer, "critical_points", new_critical_points(problem, analysis));
    if (witness->a) {
        put_new(&answer, "witness",
                Py_BuildValue("NNd", new_doubles(witness->a, size), new_doubles(witness->b, size),
                              witness->alpha));
    }
    if (at->x) {
        put_new(&answer, "at",
                Py_BuildValue("NdNNNs", new_doubles(at->x, size), at->objective,
                              new_doubles(at->gradient, size), new_doubles(at->hessian, size * size),
                              new_doubles(at->eigenvalues, size), tw_point_kind_name(at->kind)));
    }
    return answer;
}

static void free_analysis(PyObject *capsule) {
    tw_analysis *analysis = PyCapsule_GetPointer(capsule, ANALYSIS);
    tw_analysis_free(analysis);
    free(analysis);
}

/* The answer keeps the analysis for its picture. */
static PyObject *run_analysis(const tw_formula *formula, const double *at) {
    tw_analysis *analysis = calloc(1, sizeof *analysis);
    PyObject *capsule = analysis ? PyCapsule_New(analysis, ANALYSIS, free_analysis) : NULL;
    if (!capsule) {
        free(analysis);
        return PyErr_NoMemory();
    }
    tw_error error;
    library_run run = begin_run();
    const tw_code code = tw_analyze(formula, &(tw_analyze_options){.at = at}, analysis, &error);
    PyObject *answer =
        end_run(&run, code, &error) ? new_analysis(tw_formula_problem(formula), analysis) : NULL;
    put_new(&answer, "outcome", capsule);
    return answer;
}

static PyObject *analyze(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const tw_formula *formula = NULL;
    PyObject *point = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O", borrow_formula, &formula, &point)) {
        return NULL;
    }
    const int64_t bytes = tw_formula_problem(formula)->size * (int64_t)sizeof(double);
    PyObject *owner = PyList_New(0);
    void *at = NULL;
    PyObject *answer = owner && borrow_cells(point, bytes, owner, &at) ? run_analysis(formula, at) : NULL;
    Py_XDECREF(owner);
    return answer;
}

static PyObject *plot_analysis(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const tw_formula *formula = NULL;
    PyObject *capsule = NULL;
    const tw_analysis *analysis = PyArg_ParseTuple(arguments, "O&O", borrow_formula, &formula, &capsule)
                                      ? PyCapsule_GetPointer(capsule, ANALYSIS)
                                      : NULL;
    if (!analysis) {
        return NULL;
    }
    tw_figure *figure = NULL;
    tw_error error;
    library_run run = begin_run();
    const tw_code code = tw_plot_analysis(tw_formula_problem(formula), analysis, NULL, &figure, &error);
    return end_plotting(&run, code, &error, figure);
}

PyMethodDef FORMULA_FUNCTIONS[] = {
    {"read_formula", read_formula, METH_VARARGS, NULL},
    {"analyze", analyze, METH_VARARGS, NULL},
    {"plot_analysis", plot_analysis, METH_VARARGS, NULL},
    {0},
};
