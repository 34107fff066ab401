/* Tracing a value or a derivative that is not finite to the sub-expression where it first appears. */
#include "expr/evaluator.h"

#include "base/sentence.h"

#include <math.h>
#include <stdio.h>

enum {
    MOST_VISITED = 256,
    MOST_SHOWN = 4
};

/* An overflow is often harmless, as in 1/(1 + exp(x)), so the worse faults are looked for first. */
typedef enum fault {
    NOT_A_NUMBER,
    INFINITE,
    IN_DERIVATIVE
} fault;

typedef struct inquiry {
    const tw_evaluator *evaluator;
    const tw_expr_model *model;
    const tw_node *nodes;
    double *values;
    fault sought;
    int64_t turn;
    char *text;
} inquiry;

static tw_excerpt text_of(const tw_node *node) {
    char flat[UINT8_MAX]; /* on one line */
    int length = 0;
    for (int k = 0; k < node->text_length; k++) {
        const bool blank = (unsigned char)node->text[k] <= ' ';
        if (!blank || (length > 0 && flat[length - 1] != ' ')) {
            flat[length++] = (char)(blank ? ' ' : node->text[k]);
        }
    }
    return tw_excerpt_of((tw_span){flat, flat + length});
}

/* Lists the first few unknowns, indices and other elements that a node is computed from. */
static void say_where(const inquiry *self, tw_node_id culprit) {
    tw_node_id queue[MOST_VISITED] = {culprit};
    int count = 1, shown = 0;
    for (int k = 0; k < count && shown <= MOST_SHOWN; k++) {
        const tw_node *node = &self->nodes[queue[k]];
        char name[TW_NAME_SIZE] = "";
        if (node->op == TW_FETCH && node->a == TW_UNKNOWNS) {
            const int64_t index = tw_place(tw_fetched(self->model, queue[k]).places, self->turn);
            tw_member_name(self->model, &self->model->unknowns, index, name, sizeof name);
        } else if (node->op == TW_FETCH && k > 0) {
            snprintf(name, sizeof name, "%s", text_of(node).text);
        }
        if (*name && shown++ < MOST_SHOWN) {
            tw_append(self->text, TW_MESSAGE_SIZE, "%s %s = %.9g", shown > 1 ? "," : " at", name,
                      self->values[queue[k]]);
        }
        for (int i = 0; i < 2 && tw_is_operator(node->op) && count < MOST_VISITED; i++) {
            queue[count] = i ? node->b : node->a;
            int seen = 0;
            while (queue[seen] != queue[count]) {
                seen++;
            }
            count += seen == count;
        }
    }
    tw_append(self->text, TW_MESSAGE_SIZE, "%s", shown > MOST_SHOWN ? ", ..." : "");
}

/* The node as it was written, for one that its derivatives added. */
static tw_node_id origin_of(const inquiry *self, tw_node_id id) {
    const tw_node *derived = &self->nodes[id];
    tw_node_id origin = (tw_node_id)self->evaluator->written_count - 1;
    while (origin > 0 && !(self->nodes[origin].text == derived->text &&
                           self->nodes[origin].text_length == derived->text_length)) {
        origin--;
    }
    return origin;
}

/* Tells of the node, if it has the fault. Its arguments have been tried before it. */
static bool accuse(const inquiry *self, tw_node_id id) {
    const double value = self->values[id];
    const tw_node *node = &self->nodes[id];
    const bool derived = id >= self->evaluator->written_count;
    if (isfinite(value) || !node->text || node->op == TW_CONSTANT ||
        derived != (self->sought == IN_DERIVATIVE) || (self->sought == NOT_A_NUMBER && !isnan(value))) {
        return false;
    }
    if (derived) {
        tw_append(self->text, TW_MESSAGE_SIZE, "a derivative of %s is not finite", text_of(node).text);
    } else {
        tw_append(self->text, TW_MESSAGE_SIZE, "%s is %s", text_of(node).text,
                  isnan(value) ? "not a number" : "infinite");
    }
    say_where(self, derived ? origin_of(self, id) : id);
    return true;
}

/* Runs a loop one turn at a time. */
static bool search_loop(inquiry *self, const tw_compiled_loop *loop) {
    const tw_node_list *list = &loop->nodes;
    for (self->turn = 0; self->turn < loop->programs[TW_VALUES].turns; self->turn++) {
        for (int64_t k = 0; k < list->count; k++) {
            const tw_node_id id = list->ids[k];
            const tw_node *node = &self->nodes[id];
            if (node->op == TW_FETCH) {
                self->values[id] = *tw_strand_at(tw_fetched(self->model, id), self->turn);
            } else if (tw_is_operator(node->op)) {
                self->values[id] =
                    tw_operate(node->op, self->values[node->a], self->values[node->b], self->values[node->c]);
            }
            if (accuse(self, id)) {
                return true;
            }
        }
    }
    return false;
}

static bool search(inquiry *self, fault sought) {
    const tw_evaluator *evaluator = self->evaluator;
    self->sought = sought;
    for (int64_t k = 0; k < evaluator->schedule_starts[TW_ORDER_COUNT]; k++) {
        const tw_node_id id = evaluator->schedule[k];
        const tw_node *node = &self->nodes[id];
        self->turn = 0;
        if (node->op == TW_LOOP ? search_loop(self, &evaluator->loops[node->a])
                                : node->op != TW_STORE && accuse(self, id)) {
            return true;
        }
    }
    return false;
}

void tw_explain(tw_evaluator *evaluator, const double *x, char text[TW_MESSAGE_SIZE]) {
    const tw_expr_model *model = evaluator->model;
    tw_evaluate(evaluator, x, TW_CURVATURES);
    inquiry self = {evaluator, model, model->graph.nodes, evaluator->values, .text = text};
    text[0] = '\0';
    bool finite = isfinite(model->arrays[TW_OBJECTIVE].values[0]);
    for (int64_t i = 0; i < model->arrays[TW_CONSTRAINTS].count; i++) {
        finite &= isfinite(model->arrays[TW_CONSTRAINTS].values[i]) != 0;
    }
    if (!search(&self, finite ? IN_DERIVATIVE : NOT_A_NUMBER) && !search(&self, INFINITE)) {
        tw_append(text, TW_MESSAGE_SIZE, "%s",
                  finite ? "a derivative overflows" : "the objective or a constraint is not finite");
    }
}
