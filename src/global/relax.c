#include "global/relax.h"

#include "linalg/vectors.h"

static const double ROUNDING = 1e-14; /* rows are loosened by this share of their terms */

void tw_relaxation_open(tw_relaxation *relaxation, const tw_lifting *lifting, tw_workspace *memory) {
    *relaxation = (tw_relaxation){.lifting = lifting};
    tw_simplex_open(&relaxation->simplex, lifting->column_count, lifting->most_rows, memory);
    relaxation->cuts = tw_take_items(memory, lifting->most_rows, sizeof(tw_cut));
    relaxation->row_scales = tw_take(memory, lifting->most_rows);
    relaxation->functions = tw_take_items(memory, lifting->most_rows, sizeof(int64_t));
    relaxation->entries = tw_take_items(memory, lifting->most_entries, sizeof(tw_entry));
    relaxation->middles = tw_take(memory, lifting->column_count);
    relaxation->radii = tw_take(memory, lifting->column_count);
    relaxation->weights = tw_take_items(memory, lifting->flat->graph.count, sizeof(tw_interval));
}

bool tw_can_relax(const tw_relaxation *relaxation, const tw_interval *ranges) {
    const tw_lifting *lifting = relaxation->lifting;
    for (int64_t c = 0; c < lifting->column_count; c++) {
        if (!isfinite(tw_width(ranges[lifting->columns[c].node]))) {
            return false;
        }
    }
    return lifting->column_count > 0;
}

/* Leaves out a cut that is not finite, or that every t meets. */
static void add_row(tw_relaxation *self, const tw_cut *cut, int64_t function) {
    tw_entry *entries = self->next_entry;
    int64_t count = 0;
    double middle = 0, terms = 0, reach = 0;
    for (int k = 0; k < TW_CUT_TERMS; k++) {
        const tw_form *form = &self->lifting->forms[cut->nodes[k]];
        middle += cut->factors[k] * form->constant;
        for (const tw_entry *entry = form->entries; entry && entry < form->entries + form->count; entry++) {
            const double factor = cut->factors[k] * entry->value;
            middle += factor * self->middles[entry->column];
            terms += fabs(factor * self->middles[entry->column]);
            entries[count] = (tw_entry){entry->column, factor * self->radii[entry->column]};
            reach += fabs(entries[count].value);
            count += entries[count].value != 0;
        }
    }
    const double scale = 1 / reach;
    const double low = (cut->limits.low - middle - ROUNDING * terms) * scale,
                 high = (cut->limits.high - middle + ROUNDING * terms) * scale;
    if (!isfinite(scale + reach + middle) || !(low > -1 || high < 1)) {
        return;
    }
    for (int64_t k = 0; k < count; k++) {
        entries[k].value *= scale;
    }
    const int64_t row = self->simplex.row_count++;
    self->simplex.rows[row] = (tw_simplex_row){.entries = entries, .count = count, .low = low, .high = high};
    self->cuts[row] = *cut;
    self->row_scales[row] = scale;
    self->functions[row] = function;
    self->next_entry += count;
}

/* Returns the objective at t = 0. */
static double make_program(tw_relaxation *self, const tw_interval *ranges) {
    const tw_lifting *lifting = self->lifting;
    const tw_flat *flat = lifting->flat;
    for (int64_t c = 0; c < lifting->column_count; c++) {
        self->middles[c] = tw_middle(ranges[lifting->columns[c].node]);
        self->radii[c] = tw_width(ranges[lifting->columns[c].node]) / 2;
        self->simplex.cost[c] = 0;
    }
    self->simplex.row_count = 0;
    self->next_entry = self->entries;
    for (int64_t i = 1; i < flat->function_count; i++) {
        add_row(self, &(tw_cut){{flat->functions[i].value}, {1}, flat->functions[i].limits}, i);
    }
    for (int64_t c = flat->size; c < lifting->column_count; c++) {
        tw_cut cuts[TW_MOST_CUTS];
        const int count =
            tw_cuts_of(&flat->graph, lifting->columns[c].node, lifting->columns[c].arc, ranges, cuts);
        for (int k = 0; k < count; k++) {
            add_row(self, &cuts[k], 0);
        }
    }
    const tw_form *objective = &lifting->forms[flat->functions[0].value];
    double middle = objective->constant;
    for (const tw_entry *entry = objective->entries; entry < objective->entries + objective->count; entry++) {
        self->simplex.cost[entry->column] = entry->value * self->radii[entry->column];
        middle += entry->value * self->middles[entry->column];
    }
    return middle;
}

/* objective = (objective - the sum of y * cut) + the sum of y * cut. The first is a sum of weight * column,
 * and the second is held by the cuts' limits. Along a ray the objective is left out, so a bound above 0 is
 * a contradiction. */
static double safe_bound(const tw_relaxation *self, const tw_interval *ranges, bool along_ray) {
    const tw_flat *flat = self->lifting->flat;
    const tw_node_list *nodes = &flat->stages[TW_VALUES];
    tw_interval *weights = self->weights;
    for (int64_t k = 0; k < nodes->count; k++) {
        weights[nodes->ids[k]] = tw_exactly(0);
    }
    weights[flat->functions[0].value] = tw_exactly(!along_ray);
    double bound = 0;
    for (int64_t k = 0; k < self->simplex.row_count; k++) {
        const tw_cut *cut = &self->cuts[k];
        const double y =
            self->row_scales[k] * (along_ray ? self->simplex.rows[k].ray : self->simplex.rows[k].multiplier);
        if (y == 0 || !isfinite(y)) {
            continue;
        }
        bound = tw_add_down(bound, tw_interval_scale(y, cut->limits).low);
        for (int i = 0; i < TW_CUT_TERMS; i++) {
            weights[cut->nodes[i]] = tw_interval_subtract(weights[cut->nodes[i]],
                                                          tw_interval_scale(y, tw_exactly(cut->factors[i])));
        }
    }
    tw_spread_weights(flat, weights);
    for (int64_t k = 0; k < nodes->count; k++) {
        if (!tw_is_zero(weights[nodes->ids[k]])) {
            bound =
                tw_add_down(bound, tw_interval_multiply(weights[nodes->ids[k]], ranges[nodes->ids[k]]).low);
        }
    }
    return isnan(bound) ? -INFINITY : bound;
}

/* No column's term can be more than `room` above its least. */
static void narrow_columns(const tw_relaxation *self, tw_interval *ranges, double room) {
    for (int64_t c = 0; c < self->lifting->column_count; c++) {
        const tw_node_id id = self->lifting->columns[c].node;
        const double most = tw_add_up(tw_interval_multiply(self->weights[id], ranges[id]).low, room);
        ranges[id] = tw_narrow_factor((tw_interval){-INFINITY, most}, ranges[id], self->weights[id]);
    }
}

double tw_relax(tw_relaxation *relaxation, tw_interval *ranges, double cutoff) {
    const double middle = make_program(relaxation, ranges);
    const bool feasible = tw_simplex_solve(&relaxation->simplex, cutoff - middle);
    if (!feasible && safe_bound(relaxation, ranges, true) > 0) {
        return INFINITY;
    }
    const double bound = safe_bound(relaxation, ranges, false);
    if (bound > -INFINITY && bound < cutoff && cutoff < INFINITY) {
        narrow_columns(relaxation, ranges, tw_add_up(cutoff, -bound));
    }
    return bound;
}

static double column_value(const tw_relaxation *self, int64_t column) {
    return self->middles[column] + self->radii[column] * self->simplex.t[column];
}

void tw_relaxed_solution(const tw_relaxation *relaxation, double *x, double *multipliers) {
    const tw_flat *flat = relaxation->lifting->flat;
    const tw_simplex *simplex = &relaxation->simplex;
    for (int64_t j = 0; j < flat->size; j++) {
        x[j] = column_value(relaxation, j);
    }
    for (int64_t k = 0; k < simplex->row_count && relaxation->functions[k] > 0; k++) {
        multipliers[relaxation->functions[k]] = -simplex->rows[k].multiplier * relaxation->row_scales[k];
    }
}

void tw_relaxed_nodes(const tw_relaxation *relaxation, double *values, double *prices) {
    const tw_lifting *lifting = relaxation->lifting;
    const tw_graph *graph = &lifting->flat->graph;
    const tw_node_list *nodes = &lifting->flat->stages[TW_VALUES];
    for (int64_t k = 0, c = 0; k < nodes->count; k++) {
        const tw_node_id id = nodes->ids[k];
        const tw_node *node = &graph->nodes[id];
        prices[id] = tw_magnitude(relaxation->weights[id]);
        if (c < lifting->column_count && lifting->columns[c].node == id) {
            values[id] = column_value(relaxation, c++);
        } else {
            values[id] = tw_is_operator(node->op) ? tw_operate(node->op, values[node->a], values[node->b], 0)
                                                  : tw_constant_value(graph, id);
        }
    }
    for (int64_t k = 0; k < relaxation->simplex.row_count; k++) {
        const tw_cut *cut = &relaxation->cuts[k];
        const int own = cut->nodes[1] > cut->nodes[0]; /* a node comes after its arguments */
        if (relaxation->functions[k] == 0) {
            prices[cut->nodes[own]] +=
                fabs(relaxation->simplex.rows[k].multiplier * relaxation->row_scales[k] * cut->factors[own]);
        }
    }
}
