/* The nodes of a loop's body as instructions, each of which works on a block of turns. */
#ifndef TW_EXPR_PROGRAM_H
#define TW_EXPR_PROGRAM_H

#include "expr/model.h"

/* A node whose values are wanted: one for each turn, or if `summed` their sum over each block. */
typedef struct tw_output {
    tw_node_id node;
    bool summed;
    double *values;
} tw_output;

typedef struct tw_program {
    struct tw_instruction *instructions; /* first those that give the same on every turn */
    int64_t fixed_count, count;
    int64_t turns;
    int64_t register_count, register_size;
    int threads;
} tw_program;

/* The arrays that the outputs fetch from must have their memory. It reorders the outputs. */
tw_program tw_compile(tw_expr_model *model, int32_t domain, tw_output *outputs, int64_t count);
void tw_run_program(const tw_expr_model *model, const tw_program *program);

/* The values on each turn of the domain of a node that does not depend on the unknowns. */
void tw_tabulate(tw_expr_model *model, int32_t domain, tw_node_id node, double *values);

/* Where a loop's body must put its values, and what remains to be done with them afterwards. */
tw_output tw_loop_output(tw_expr_model *model, const tw_loop *loop);
void tw_finish_loop(const tw_expr_model *model, const tw_loop *loop, const tw_output *output);

void tw_run_constant_loop(tw_expr_model *model, const tw_loop *loop);

#endif
