#include "analyze_answer.h"
#include "json.h"

const char *convexity_name(const tw_analysis *analysis) {
    if (analysis->convex.verdict == TW_YES) {
        return analysis->strictly ? "strictly-convex" : "convex";
    }
    return analysis->convex.verdict == TW_NO ? "non-convex" : "unknown";
}

const char *verdict_name(tw_verdict verdict) {
    static const char *const names[] = {
        [TW_UNPROVEN] = "unknown", [TW_YES] = "yes", [TW_NO] = "no", [TW_MOOT] = NULL};
    return names[verdict];
}

static void put_named(const char *key, const tw_problem *problem, tw_item item, const double *values) {
    char name[TW_NAME_SIZE];
    start_object(key);
    for (int64_t i = 0; i < (item == TW_UNKNOWN ? problem->size : problem->constraint_count); i++) {
        problem->name(problem->user, item, i, name);
        put_number(name, values[i]);
    }
    end_object();
}

static void put_vector(const char *key, int64_t count, const double *values) {
    start_list(key);
    for (int64_t i = 0; i < count; i++) {
        put_number(NULL, values[i]);
    }
    end_list();
}

static void put_witness(const tw_problem *problem, const tw_witness *witness) {
    if (witness->a == NULL) {
        put_null("witness");
        return;
    }
    start_object("witness");
    put_named("a", problem, TW_UNKNOWN, witness->a);
    put_named("b", problem, TW_UNKNOWN, witness->b);
    put_number("alpha", witness->alpha);
    end_object();
}

static void put_critical_points(const tw_problem *problem, const tw_analysis *analysis) {
    start_list("critical_points");
    for (int64_t k = 0; k < analysis->critical_count; k++) {
        const tw_critical_point *point = &analysis->critical_points[k];
        start_object(NULL);
        put_named("x", problem, TW_UNKNOWN, point->x);
        put_number("objective", point->objective);
        put_text("kind", tw_point_kind_name(point->kind));
        put_named("multipliers", problem, TW_CONSTRAINT, point->multipliers);
        end_object();
    }
    end_list();
}

static void put_point_report(const tw_problem *problem, const tw_point_report *at) {
    if (at->x == NULL) {
        put_null("at");
        return;
    }
    start_object("at");
    put_named("x", problem, TW_UNKNOWN, at->x);
    put_number("objective", at->objective);
    put_vector("gradient", problem->size, at->gradient);
    start_list("hessian");
    for (int64_t row = 0; row < problem->size; row++) {
        put_vector(NULL, problem->size, at->hessian + row * problem->size);
    }
    end_list();
    put_vector("eigenvalues", problem->size, at->eigenvalues);
    put_text("kind", tw_point_kind_name(at->kind));
    end_object();
}

void print_analyze_json(const analyze_answer *answer) {
    const tw_analysis *analysis = answer->analysis;
    start_answer();
    put_text("convexity", convexity_name(analysis));
    put_text("convexity_reason", analysis->convex.reason);
    put_witness(answer->problem, &analysis->witness);
    put_text("coercive", verdict_name(analysis->coercive.verdict));
    put_text("coercive_reason", analysis->coercive.reason);
    put_text("minimum_exists", verdict_name(analysis->minimum_exists.verdict));
    put_text("reason", analysis->minimum_exists.reason);
    put_text("minimum_unique", verdict_name(analysis->minimum_unique.verdict));
    put_text("unique_reason", analysis->minimum_unique.reason);
    put_critical_points(answer->problem, analysis);
    put_flag("complete", analysis->complete.verdict == TW_YES);
    put_text("complete_reason", analysis->complete.reason);
    put_point_report(answer->problem, &analysis->at);
    put_number("seconds", answer->seconds);
    end_answer();
}
