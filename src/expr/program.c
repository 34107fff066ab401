#include "expr/program.h"

#include "base/integers.h"
#include "base/threads.h"

#include <stdlib.h>

enum {
    LINE = 64,
    WORTH_THREADS = 1 << 20 /* instructions times turns: about 100 microseconds */
};

/* TW_FETCH reads `strand`, and so does TW_CONSTANT, once. TW_STORE writes register a there. An operator puts
 * whole blocks straight into `strand`, if it has one. */
typedef struct tw_instruction {
    uint8_t op;
    bool summed;
    int32_t out, a, b, c; /* registers */
    tw_strand strand;
} instruction;

typedef struct compiler {
    tw_expr_model *model;
    tw_program program;
    tw_node_list nodes;
    int32_t *registers, *last_uses; /* for each of the nodes */
    int32_t *spare;
    int64_t spare_count;
} compiler;

static int32_t position_of(const compiler *self, tw_node_id id) {
    return self->model->graph.nodes[id].mark - 1;
}

static bool is_fixed(const tw_expr_model *model, tw_node_id id) {
    const tw_op op = model->graph.nodes[id].op;
    return op == TW_CONSTANT || (op == TW_FETCH && tw_is_uniform(tw_fetched(model, id).places));
}

/* Fixed values keep their registers throughout. Also finds when the others may give theirs up. */
static void emit_fixed(compiler *self) {
    tw_expr_model *model = self->model;
    tw_program *program = &self->program;
    for (int32_t k = 0; k < self->nodes.count; k++) {
        const tw_node_id id = self->nodes.ids[k];
        const tw_node *node = &model->graph.nodes[id];
        self->last_uses[k] = k;
        if (tw_is_operator(node->op)) {
            self->last_uses[position_of(self, node->a)] = k;
            self->last_uses[position_of(self, node->b)] = k;
            self->last_uses[position_of(self, node->c)] = k;
        } else if (is_fixed(model, id)) {
            tw_strand strand = {0};
            if (node->op == TW_FETCH) {
                strand = tw_fetched(model, id);
            } else {
                strand.base = tw_arena_take(&model->arena, 1, sizeof *strand.base);
                *strand.base = tw_constant_value(&model->graph, id);
            }
            self->registers[k] = (int32_t)program->register_count++;
            program->instructions[program->count++] =
                (instruction){.op = TW_FETCH, .out = self->registers[k], .strand = strand};
        }
    }
    program->fixed_count = program->count;
}

static void release(compiler *self, tw_node_id id, int32_t now) {
    const int32_t k = position_of(self, id);
    if (self->last_uses[k] == now && !is_fixed(self->model, id)) {
        self->last_uses[k] = -1;
        self->spare[self->spare_count++] = self->registers[k];
    }
}

static void emit_node(compiler *self, int32_t k, double *destination) {
    const tw_node *node = &self->model->graph.nodes[self->nodes.ids[k]];
    instruction next = {.op = node->op, .strand = {destination, TW_IN_ORDER}};
    if (node->op == TW_FETCH) {
        next.strand = tw_fetched(self->model, self->nodes.ids[k]);
    } else {
        next.a = self->registers[position_of(self, node->a)];
        next.b = self->registers[position_of(self, node->b)];
        next.c = self->registers[position_of(self, node->c)];
        release(self, node->a, k);
        release(self, node->b, k);
        release(self, node->c, k);
    }
    next.out = self->spare_count ? self->spare[--self->spare_count] : (int32_t)self->program.register_count++;
    self->registers[k] = next.out;
    self->program.instructions[self->program.count++] = next;
}

static void emit_rest(compiler *self, const tw_output *next, const tw_output *end) {
    for (int32_t k = 0; k < self->nodes.count; k++) {
        const tw_node_id id = self->nodes.ids[k];
        if (!is_fixed(self->model, id)) {
            emit_node(self, k, next < end && next->node == id && !next->summed ? next->values : NULL);
        }
        for (; next < end && next->node == id; next++) {
            self->program.instructions[self->program.count++] =
                (instruction){.op = TW_STORE,
                              .summed = next->summed,
                              .a = self->registers[k],
                              .strand = {next->values, TW_IN_ORDER}};
        }
        release(self, id, k);
    }
}

/* A thread has its registers, and a pointer for each to where its numbers now lie. */
static int64_t lines_per_thread(const tw_program *program) {
    return tw_divide_up(program->register_count * (program->register_size + 1) * (int64_t)sizeof(double),
                        LINE) +
           1;
}

static int by_node(const void *a, const void *b) {
    return ((const tw_output *)a)->node - ((const tw_output *)b)->node;
}

tw_program tw_compile(tw_expr_model *model, int32_t domain, tw_output *outputs, int64_t count) {
    if (count == 0) {
        return (tw_program){0};
    }
    tw_arena *arena = &model->arena;
    compiler self = {.model = model, .program.turns = model->domains[domain].count};
    qsort(outputs, (size_t)count, sizeof *outputs, by_node);
    for (int64_t k = 0; k < count; k++) {
        tw_node_list_add(arena, &self.nodes, outputs[k].node);
    }
    tw_collect(&model->graph, &self.nodes);
    self.registers = tw_arena_take(arena, 3 * self.nodes.count, sizeof *self.registers);
    self.last_uses = self.registers + self.nodes.count;
    self.spare = self.last_uses + self.nodes.count;
    self.program.instructions = tw_arena_take(arena, self.nodes.count + count, sizeof(instruction));
    emit_fixed(&self);
    emit_rest(&self, outputs, outputs + count);
    tw_unmark(&model->graph, &self.nodes);

    tw_program program = self.program;
    program.register_size = tw_min(TW_BLOCK, tw_round_up(program.turns, TW_MOST_LANES));
    const bool shared = program.turns > TW_TASK_TURNS && program.count * program.turns >= WORTH_THREADS;
    program.threads = shared ? tw_thread_count(model->threads) : 1;
    model->registers = tw_arena_grow(arena, model->registers, &model->register_lines,
                                     program.threads * lines_per_thread(&program), LINE);
    return program;
}

typedef struct run {
    const tw_expr_model *model;
    const tw_program *program;
} run;

typedef struct machine {
    const tw_operator_kernels *kernels;
    double *registers;
    int64_t register_size;
    const double **views;
    int64_t first, count; /* the block's turns */
} machine;

static inline void execute(const machine *on, const instruction *step) {
    double *own = on->registers + step->out * on->register_size;
    if (step->op == TW_FETCH) {
        on->views[step->out] = tw_strand_view(step->strand, on->first, on->count, own);
    } else if (step->op != TW_STORE) {
        double *out = step->strand.base && on->count == TW_BLOCK ? step->strand.base + on->first : own;
        on->kernels->apply(step->op, tw_round_up(on->count, TW_MOST_LANES), out, on->views[step->a],
                           on->views[step->b], on->views[step->c]);
        on->views[step->out] = out;
    } else if (step->summed) {
        step->strand.base[on->first / TW_BLOCK] = on->kernels->sum(on->count, on->views[step->a]);
    } else if (on->views[step->a] != step->strand.base + on->first) {
        memcpy(step->strand.base + on->first, on->views[step->a], (size_t)on->count * sizeof(double));
    }
}

static void run_turns(const run *job, int64_t first, int64_t end, int thread) {
    const tw_program *program = job->program;
    void *memory = job->model->registers + thread * lines_per_thread(program) * LINE;
    machine on = {job->model->kernels, memory, program->register_size, .count = program->register_size};
    on.views = (const double **)(on.registers + program->register_count * program->register_size);
    for (int64_t k = 0; k < program->fixed_count; k++) {
        execute(&on, &program->instructions[k]);
    }
    for (on.first = first; on.first < end; on.first += TW_BLOCK) {
        on.count = tw_min(TW_BLOCK, end - on.first);
        for (int64_t k = program->fixed_count; k < program->count; k++) {
            execute(&on, &program->instructions[k]);
        }
    }
}

static void run_task(void *context, int64_t task, int thread) {
    const run *job = context;
    run_turns(job, task * TW_TASK_TURNS, tw_min((task + 1) * TW_TASK_TURNS, job->program->turns), thread);
}

void tw_run_program(const tw_expr_model *model, const tw_program *program) {
    run job = {model, program};
    if (program->threads > 1) {
        tw_parallel(program->threads, tw_divide_up(program->turns, TW_TASK_TURNS), run_task, &job);
    } else if (program->turns > 0) {
        run_turns(&job, 0, program->turns, 0);
    }
}

void tw_tabulate(tw_expr_model *model, int32_t domain, tw_node_id node, double *values) {
    if (tw_is_constant(&model->graph, node)) {
        const double value = tw_constant_value(&model->graph, node);
        for (int64_t i = 0; i < model->domains[domain].count; i++) {
            values[i] = value;
        }
    } else {
        const tw_program program = tw_compile(model, domain, &(tw_output){.node = node, .values = values}, 1);
        tw_run_program(model, &program);
    }
}

/* How many numbers a sum's body leaves to be added up. */
static int64_t term_count(const tw_expr_model *model, const tw_loop *loop) {
    const int64_t turns = model->domains[loop->domain].count;
    return model->arrays[loop->array].count == 1 ? tw_divide_up(turns, TW_BLOCK) : turns;
}

tw_output tw_loop_output(tw_expr_model *model, const tw_loop *loop) {
    const tw_array *array = &model->arrays[loop->array];
    if (!loop->starts) {
        return (tw_output){loop->body, false, array->values + loop->targets.first};
    }
    return (tw_output){loop->body, array->count == 1,
                       tw_arena_take(&model->arena, term_count(model, loop), sizeof(double))};
}

void tw_finish_loop(const tw_expr_model *model, const tw_loop *loop, const tw_output *output) {
    const tw_array *array = &model->arrays[loop->array];
    for (int64_t k = 0; loop->starts && k < array->count; k++) {
        const int64_t count =
            output->summed ? term_count(model, loop) : loop->starts[k + 1] - loop->starts[k];
        array->values[k] = tw_sum_pairwise(model->kernels, count, output->values + loop->starts[k]);
    }
}

void tw_run_constant_loop(tw_expr_model *model, const tw_loop *loop) {
    tw_output output = tw_loop_output(model, loop);
    const tw_program program = tw_compile(model, loop->domain, &output, 1);
    tw_run_program(model, &program);
    tw_finish_loop(model, loop, &output);
    if (loop->starts) {
        tw_arena_drop(&model->arena, output.values, term_count(model, loop), sizeof(double));
    }
}
