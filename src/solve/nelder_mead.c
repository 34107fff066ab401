/* The simplex method as Lagarias, Reeds, Wright and Wright (1998) state it, with Gao and Han's (2012)
 * coefficients, which are the classic ones in two dimensions. A simplex can flatten or shrink short of a
 * minimum, so one that has collapsed is built anew, for as long as that gains. */
#include "solve/direct.h"

#include "linalg/vectors.h"
#include "solve/bounds.h"

#include <float.h>
#include <math.h>

static const double FIRST_EDGE = 0.25; /* in each unknown's typical size */
static const double COLLAPSED = 1e-11; /* the same */

typedef struct simplex {
    tw_gate *gate;
    int64_t last;       /* the worst vertex's place, which is the number of unknowns that can move */
    tw_point *vertices; /* without gradients, from the best to the worst */
    tw_point reflected, other;
    double *centroid; /* of all but the worst */
    double expansion, contraction, shrinkage;
} simplex;

static void evaluate(const simplex *s, tw_point *point) {
    tw_gate_project(s->gate, point->x);
    tw_gate_value(s->gate, point->x, &point->value);
}

/* Moves a vertex forward past those that are worse. */
static void insert(const simplex *s, int64_t place) {
    const tw_point vertex = s->vertices[place];
    for (; place > 0 && vertex.value < s->vertices[place - 1].value; place--) {
        s->vertices[place] = s->vertices[place - 1];
    }
    s->vertices[place] = vertex;
}

static bool is_fixed(const tw_gate *gate, int64_t unknown) {
    return gate->bounded && gate->lower[unknown] == gate->upper[unknown];
}

/* An edge along each axis from `corner`, towards the farther bound. */
static void build(simplex *s, const tw_point *corner) {
    tw_gate *gate = s->gate;
    tw_copy(gate->size, corner->x, s->vertices[0].x);
    s->vertices[0].value = corner->value;
    s->last = 0;
    for (int64_t i = 0; i < gate->size; i++) {
        if (is_fixed(gate, i)) {
            continue;
        }
        const double x = corner->x[i];
        const bool down = gate->bounded && gate->upper[i] - x < x - gate->lower[i];
        tw_point *vertex = &s->vertices[++s->last];
        tw_copy(gate->size, corner->x, vertex->x);
        vertex->x[i] += (down ? -FIRST_EDGE : FIRST_EDGE) * fmax(fabs(x), tw_gate_typical(gate, i));
        evaluate(s, vertex);
        insert(s, s->last);
    }
    const double dimension = fmax(2, (double)s->last);
    s->expansion = 1 + 2 / dimension;
    s->contraction = 0.75 - 0.5 / dimension;
    s->shrinkage = 1 - 1 / dimension;
}

/* The point `factor` times as far beyond the centroid as the worst vertex is short of it. One that the bounds
 * have cut short flattens the simplex, so it counts only if it is the best so far. */
static double probe(const simplex *s, double factor, tw_point *point) {
    const double *worst = s->vertices[s->last].x;
    bool cut_short = false;
    for (int64_t i = 0; i < s->gate->size; i++) {
        point->x[i] = s->centroid[i] + factor * (s->centroid[i] - worst[i]);
        cut_short |= s->gate->bounded && point->x[i] != tw_within_bounds(s->gate, i, point->x[i]);
    }
    evaluate(s, point);
    return cut_short && !(point->value < s->vertices[0].value) ? INFINITY : point->value;
}

static void replace_worst(const simplex *s, tw_point *point) {
    const tw_point worst = s->vertices[s->last];
    s->vertices[s->last] = *point;
    *point = worst;
    insert(s, s->last);
}

static void shrink(const simplex *s) {
    const double *best = s->vertices[0].x;
    for (int64_t k = 1; k <= s->last; k++) {
        double *x = s->vertices[k].x;
        for (int64_t i = 0; i < s->gate->size; i++) {
            x[i] = best[i] + s->shrinkage * (x[i] - best[i]);
        }
        evaluate(s, &s->vertices[k]);
        insert(s, k);
    }
}

/* Offsets from the best vertex keep a coordinate exact that all of them share, as on a bound. */
static void find_centroid(const simplex *s) {
    const double *best = s->vertices[0].x;
    tw_zero(s->gate->size, s->centroid);
    for (int64_t k = 1; k < s->last; k++) {
        for (int64_t i = 0; i < s->gate->size; i++) {
            s->centroid[i] += s->vertices[k].x[i] - best[i];
        }
    }
    tw_scale(s->gate->size, 1 / (double)s->last, s->centroid);
    tw_add_multiple(s->gate->size, 1, best, s->centroid);
}

/* Returns the factor of the point that it kept, or 0 after a shrink. */
static double iterate(simplex *s) {
    find_centroid(s);
    const double worst = s->vertices[s->last].value;
    const double reflected = probe(s, 1, &s->reflected);
    if (reflected < s->vertices[0].value && probe(s, s->expansion, &s->other) < reflected) {
        replace_worst(s, &s->other);
        return s->expansion;
    }
    if (reflected < s->vertices[s->last - 1].value) {
        replace_worst(s, &s->reflected);
        return 1;
    }
    const double factor = reflected < worst ? s->contraction : -s->contraction;
    const double contracted = probe(s, factor, &s->other);
    if (contracted < worst && contracted <= reflected) {
        replace_worst(s, &s->other);
        return factor;
    }
    shrink(s);
    return 0;
}

static bool has_collapsed(const simplex *s) {
    const tw_point *best = &s->vertices[0];
    const tw_point *worst = &s->vertices[s->last];
    if (worst->value - best->value <= 2 * DBL_EPSILON * fabs(best->value)) {
        return true;
    }
    for (int64_t i = 0; i < s->gate->size; i++) {
        const double size = fabs(best->x[i]) + COLLAPSED * tw_gate_typical(s->gate, i);
        if (fabs(worst->x[i] - best->x[i]) > COLLAPSED * size) {
            return false;
        }
    }
    return true;
}

static bool allocate(simplex *s) {
    const int64_t size = s->gate->size;
    s->vertices = tw_take_items(s->gate->workspace, size + 1, sizeof *s->vertices);
    s->centroid = tw_take(s->gate->workspace, (size + 4) * size);
    if (s->gate->workspace->failed) {
        return false;
    }
    s->reflected.x = s->centroid + size;
    s->other.x = s->centroid + 2 * size;
    for (int64_t k = 0; k <= size; k++) {
        s->vertices[k] = (tw_point){.x = s->centroid + (3 + k) * size};
    }
    return true;
}

tw_proposal tw_nelder_mead_run(tw_run *run) {
    const int64_t size = run->gate->size;
    simplex s = {.gate = run->gate};
    if (!allocate(&s)) {
        return TW_PROPOSAL_STOPPED;
    }
    run->course.patience = INT32_MAX; /* the other vertices gain while the best one waits */
    double built_at = run->point.value;
    build(&s, &run->point);
    tw_move move = {.gradient_norm = NAN};
    while (s.last > 0) {
        move.step = iterate(&s);
        tw_copy(size, s.vertices[0].x, run->point.x);
        run->point.value = s.vertices[0].value;
        const bool collapsed = has_collapsed(&s);
        if (collapsed && run->point.value < built_at) {
            built_at = run->point.value;
            build(&s, &run->point);
        } else if (collapsed) {
            s.last = 0; /* whose length of 0 ends the run */
        }
        move.length = tw_distance(size, s.vertices[0].x, s.vertices[s.last].x);
        move.extent = tw_norm(size, run->point.x);
        if (!tw_run_goes_on(run, move)) {
            return run->proposal;
        }
    }
    return TW_PROPOSAL_STUCK;
}
