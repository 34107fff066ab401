/* Evaluating a formula on blocks of rows. Every node keeps its register, so a fault can be traced in place.
 */
#include "curve/row_formula.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/sentence.h"
#include "base/twofold.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_VISITED = 64,
    MOST_SHOWN = 6
};

static double *register_at(const tw_row_machine *machine, int32_t at) {
    return machine->registers + (int64_t)at * TW_BLOCK;
}

tw_code tw_row_machine_open(const tw_row_formula *formula, tw_row_machine *machine, tw_error *error) {
    *machine = (tw_row_machine){formula, tw_allocate(formula->node_count, TW_BLOCK * sizeof(double))};
    if (!machine->registers) {
        return tw_out_of_memory(error);
    }
    tw_row_machine_set(machine, NULL);
    return TW_OK;
}

void tw_row_machine_close(tw_row_machine *machine) {
    free(machine->registers);
    machine->registers = NULL;
}

void tw_row_machine_set(const tw_row_machine *machine, const double *parameters) {
    const tw_row_formula *formula = machine->formula;
    for (int32_t k = 0; k < formula->ends[0]; k++) {
        const int32_t at = formula->schedule[k];
        const tw_node *node = &formula->nodes[at];
        double value = formula->constants[at];
        if (tw_is_operator(node->op)) {
            value = tw_operate(node->op, *register_at(machine, node->a), *register_at(machine, node->b),
                               *register_at(machine, node->c));
        } else if (node->op == TW_FETCH && node->a == TW_ROW_PARAMETERS && parameters) {
            value = parameters[node->b];
        }
        double *out = register_at(machine, at);
        for (int i = 0; i < TW_BLOCK; i++) {
            out[i] = value;
        }
    }
}

void tw_row_block_load(const tw_column *column, tw_row_block block, double *out) {
    tw_column_read(column, block.picks, block.first, block.count, out);
    for (int64_t i = block.count; i % TW_MOST_LANES; i++) {
        out[i] = out[i - 1];
    }
}

void tw_row_machine_run(const tw_row_machine *machine, tw_row_block block, tw_row_order order) {
    const tw_row_formula *formula = machine->formula;
    const int64_t lanes = tw_round_up(block.count, TW_MOST_LANES);
    for (int32_t k = formula->ends[0]; k < formula->ends[1 + order]; k++) {
        const int32_t at = formula->schedule[k];
        const tw_node *node = &formula->nodes[at];
        if (node->op == TW_FETCH) {
            tw_row_block_load(formula->columns[node->b], block, register_at(machine, at));
        } else {
            formula->kernels->apply(node->op, lanes, register_at(machine, at), register_at(machine, node->a),
                                    register_at(machine, node->b), register_at(machine, node->c));
        }
    }
}

/* False for an operator that is not known in twice the precision. */
static bool operate_twofold(tw_op op, tw_twofold a, tw_twofold b, tw_twofold *result) {
    if (op == TW_ADD || op == TW_SUBTRACT || op == TW_NEGATE) {
        *result = op == TW_NEGATE ? b : a;
        tw_add_product(result, op == TW_NEGATE ? a : b, tw_widened(op == TW_ADD ? 1 : -1));
        return true;
    }
    const int products = op == TW_WHOLE_POWER ? (int)b.high - 1 : op == TW_MULTIPLY || op == TW_SQUARE;
    *result = a;
    for (int k = 0; k < products; k++) {
        const tw_twofold so_far = *result;
        *result = tw_widened(0);
        tw_add_product(result, so_far, op == TW_MULTIPLY ? b : a);
    }
    return products > 0;
}

double tw_row_machine_remainder(const tw_row_machine *machine, int64_t i, double *work) {
    const tw_row_formula *formula = machine->formula;
    for (int32_t k = 0; k < formula->ends[1 + TW_ROW_VALUES]; k++) {
        const int32_t at = formula->schedule[k];
        const tw_node *node = &formula->nodes[at];
        tw_twofold exact;
        work[at] = 0;
        if (tw_is_operator(node->op) &&
            operate_twofold(node->op, (tw_twofold){register_at(machine, node->a)[i], work[node->a]},
                            (tw_twofold){register_at(machine, node->b)[i], work[node->b]}, &exact)) {
            const double lost = (exact.high - register_at(machine, at)[i]) + exact.low;
            work[at] = isfinite(lost) ? lost : 0;
        }
    }
    return work[formula->value];
}

/* Lists the first few columns and parameters that a register is computed from. */
static void say_inputs(const tw_row_machine *machine, int64_t i, int32_t culprit, char *text) {
    const tw_node *nodes = machine->formula->nodes;
    int32_t queue[MOST_VISITED] = {culprit};
    int count = 1, shown = 0;
    for (int k = 0; k < count && shown < MOST_SHOWN; k++) {
        const tw_node *node = &nodes[queue[k]];
        if (node->op == TW_FETCH && node->text && k > 0) {
            tw_append(text, TW_MESSAGE_SIZE, "%s %s = %.9g", shown++ ? "," : " at",
                      tw_excerpt_of(tw_text_of(node)).text, register_at(machine, queue[k])[i]);
        }
        for (int side = 0; side < 2 && tw_is_operator(node->op) && count < MOST_VISITED; side++) {
            const int32_t argument = queue[count] = side ? node->b : node->a;
            int place = 0;
            while (queue[place] != argument) {
                place++;
            }
            count += place == count;
        }
    }
}

/* Follows a register that is not finite down to where that began. A NaN is the worse fault. */
static int32_t origin_of(const tw_row_machine *machine, int64_t i, int32_t at) {
    for (const tw_node *node = &machine->formula->nodes[at]; tw_is_operator(node->op);
         node = &machine->formula->nodes[at]) {
        const double a = register_at(machine, node->a)[i], b = register_at(machine, node->b)[i];
        if (isfinite(a) && isfinite(b)) {
            break;
        }
        at = isfinite(a) || (isnan(b) && !isnan(a)) ? node->b : node->a;
    }
    return at;
}

static bool accuse(const tw_row_machine *machine, int64_t i, int32_t output, char *text) {
    const tw_row_formula *formula = machine->formula;
    if (isfinite(register_at(machine, output)[i])) {
        return false;
    }
    const int32_t at = origin_of(machine, i, output);
    const tw_node *node = &formula->nodes[at];
    const tw_excerpt written = node->text ? tw_excerpt_of(tw_text_of(node)) : (tw_excerpt){"the formula"};
    if (output != formula->value && output != formula->left) {
        tw_append(text, TW_MESSAGE_SIZE, "a derivative of %s is not finite", written.text);
    } else {
        tw_append(text, TW_MESSAGE_SIZE, "%s is %s", written.text,
                  isnan(register_at(machine, at)[i]) ? "not a number" : "infinite");
    }
    say_inputs(machine, i, at, text);
    return true;
}

bool tw_row_machine_explain(const tw_row_machine *machine, int64_t i, tw_row_order order,
                            char text[TW_MESSAGE_SIZE]) {
    const tw_row_formula *formula = machine->formula;
    text[0] = '\0';
    bool found = accuse(machine, i, formula->left, text) ||
                 (order >= TW_ROW_VALUES && accuse(machine, i, formula->value, text));
    for (int64_t j = 0; !found && order >= TW_ROW_SLOPES && j < formula->parameter_count; j++) {
        found = accuse(machine, i, formula->slopes[j], text);
    }
    for (int64_t k = 0; !found && order == TW_ROW_CURVATURES && k < formula->curvature_count; k++) {
        found = accuse(machine, i, formula->curvatures[k].at, text);
    }
    return found;
}
