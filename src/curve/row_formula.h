/* A formula over a table's rows. It is compiled once, and each thread evaluates it on blocks of rows with a
 * machine of its own:
 *
 *     tw_row_machine_set(&machine, parameters);
 *     tw_row_machine_run(&machine, (tw_row_block){.first = row, .count = count}, TW_ROW_SLOPES);
 *     const double *values = tw_row_register(&machine, formula->value);
 *     const double *slopes = tw_row_register(&machine, formula->slopes[j]); */
#ifndef TW_CURVE_ROW_FORMULA_H
#define TW_CURVE_ROW_FORMULA_H

#include "expr/graph.h"
#include "expr/places.h"
#include "table/table.h"

typedef enum tw_row_order {
    TW_ROW_LEFT, /* the left side alone */
    TW_ROW_VALUES,
    TW_ROW_SLOPES, /* and the first derivatives by the parameters */
    TW_ROW_CURVATURES,
    TW_ROW_ORDERS
} tw_row_order;

typedef struct tw_row_source {
    const char *text;
    const char *name; /* for errors: "--curve" */
    bool is_curve;    /* it is LEFT ~ RIGHT, with no parameter on the left */
    /* NULL makes a parameter of each plain name that is not a column's. Otherwise the parameters are these,
     * which end with NULL, and any other name is looked up by tw_table_find, with its suggestions. */
    const char *const *parameters;
    const char *kernels; /* NULL is the best */
} tw_row_source;

/* A second derivative that is not zero by its form. j >= k. */
typedef struct tw_row_curvature {
    int32_t j, k, at;
} tw_row_curvature;

/* Each node of the graph that is needed has a register, whose number is the node's place in `nodes`. */
typedef struct tw_row_formula {
    const char **parameters; /* as listed, or in order of appearance; NULL follows the last */
    int64_t parameter_count;
    const tw_column **columns; /* those it reads, each once; they hold numbers */
    int64_t column_count;
    const char *left_text, *right_text; /* without a left side, NULL and the whole */

    int32_t value, left; /* registers: of the right side, and of the left (0 if there is none) */
    int32_t *slopes;     /* of the right side, by each parameter */
    tw_row_curvature *curvatures;
    int64_t curvature_count;

    tw_node *nodes; /* an operator's a, b and c are registers; a fetch's b numbers a parameter or a column */
    int32_t node_count;
    double *constants; /* for each register: a constant's value, or a kink's width */
    int32_t *schedule; /* the registers that are the same on every row, then each order's others */
    int32_t ends[1 + TW_ROW_ORDERS]; /* of those parts of the schedule */
    const tw_operator_kernels *kernels;
} tw_row_formula;

/* The arrays that are fetched from. Any other holds a kink's width. */
enum {
    TW_ROW_COLUMNS = -1,
    TW_ROW_PARAMETERS = 0 /* the model's unknowns */
};

/* The table must outlive the formula, and get no more columns meanwhile. */
tw_code tw_row_formula_create(const tw_table *table, const tw_row_source *source, tw_row_formula **formula,
                              tw_error *error);

/* The same without derivatives, which are most of the work. */
tw_code tw_row_formula_of_values(const tw_table *table, const tw_row_source *source, tw_row_formula **formula,
                                 tw_error *error);

/* The same, where the right side is one column that stands for a function of the parameters. The table's next
 * columns have its slopes, and then the lower triangle of its curvatures, row by row. */
tw_code tw_row_formula_of_samples(const tw_table *table, const tw_row_source *source,
                                  tw_row_formula **formula, tw_error *error);

/* Accepts NULL. */
void tw_row_formula_free(tw_row_formula *formula);

/* From 1 to TW_BLOCK rows: those from `first` on, or with `picks` the rows picks[first], ... */
typedef struct tw_row_block {
    int64_t first, count;
    const int64_t *picks;
} tw_row_block;

/* Up to a multiple of TW_MOST_LANES, the last row is repeated. */
void tw_row_block_load(const tw_column *column, tw_row_block block, double *out);

typedef struct tw_row_machine {
    const tw_row_formula *formula;
    double *registers;
} tw_row_machine;

/* It starts with parameters of zero. Closing is safe after a failure, and on all zeros. */
tw_code tw_row_machine_open(const tw_row_formula *formula, tw_row_machine *machine, tw_error *error);
void tw_row_machine_close(tw_row_machine *machine);

/* Computes all that follows from the parameters alone. */
void tw_row_machine_set(const tw_row_machine *machine, const double *parameters);

/* A missing cell is NaN, and so is what follows from it. Up to a multiple of TW_MOST_LANES, the last row is
 * repeated. */
void tw_row_machine_run(const tw_row_machine *machine, tw_row_block block, tw_row_order order);

static inline const double *tw_row_register(const tw_row_machine *machine, int32_t at) {
    return machine->registers + (int64_t)at * TW_BLOCK;
}

/* What rounding took from the value on row i of the last block, as far as it arose in the sums, products and
 * whole powers that the formula ends with. `work` has a number for each register. */
double tw_row_machine_remainder(const tw_row_machine *machine, int64_t i, double *work);

/* Names the first sub-expression that is not finite on row i of the block that was last run to this order:
 * "log(x - c) is not a number at x = 1, c = 2". False if there is none. */
bool tw_row_machine_explain(const tw_row_machine *machine, int64_t i, tw_row_order order,
                            char text[TW_MESSAGE_SIZE]);

#endif
