/* A .nl file as a tw_problem. The AMPL Solver Library (ASL) reads and differentiates it. Its macros, such as
 * n_var and objval, expect a variable named `asl`, and what M1alloc gives lasts until ASL_free. */
#ifndef AMPL_MODEL_H
#define AMPL_MODEL_H

#include <asl.h>
#include <thalweg/problem.h>

/* The ASL computes derivatives from what its last evaluation left behind, so this follows that. */
typedef struct nl_point {
    double *x;
    unsigned known; /* a bit for each of the four below that holds at x */
    double value;
    double *gradient, *constraints, *jacobian;
} nl_point;

typedef struct nl_model {
    ASL *asl;
    tw_problem problem;
    int objective; /* its index, or -1 for none */

    nl_point last;
    double *inside;  /* room for a point */
    double *weights; /* of the objectives in the Lagrangian */
} nl_model;

/* Reads STUB.nl into model->asl, and fills in the rest. `objective_number` counts from 1, and 0 is none. */
bool read_model(nl_model *model, const char *stub, int objective_number, tw_error *error);

/* Gives the problem its callbacks and their patterns. */
void attach_callbacks(nl_model *model);

/* The suffixes. Those for the duals of lower and upper bounds have the names that Ipopt gives them. */
#define LOWER_IN "ipopt_zL_in"
#define UPPER_IN "ipopt_zU_in"
#define LOWER_OUT "ipopt_zL_out"
#define UPPER_OUT "ipopt_zU_out"
#define IN_CONFLICT "in_conflict"

#endif
