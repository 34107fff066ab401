#include "items.h"
#include "json.h"
#include "minimize_answer.h"

#include <math.h>

static void put_values(const char *key, const item_list *list) {
    start_object(key);
    for (int64_t i = 0; i < list->count; i++) {
        put_number(name_at(list, i).text, list->values[i]);
    }
    end_object();
}

static void put_limits(const char *key, const item_list *list) {
    start_object(key);
    for (int64_t i = 0; i < list->count; i++) {
        item each = item_at(list, i);
        if (list->kind == TW_CONSTRAINT || each.state.active) {
            start_object(name_at(list, i).text);
            put_number("value", each.state.value);
            put_number("multiplier", each.state.multiplier);
            put_flag("active", each.state.active);
            end_object();
        }
    }
    end_object();
}

static void put_names_in_conflict(const char *key, const item_list *list) {
    start_list(key);
    for (int64_t i = 0; i < list->count; i++) {
        if (item_at(list, i).state.in_conflict) {
            put_text(NULL, name_at(list, i).text);
        }
    }
    end_list();
}

static void put_conflicts(const tw_minimize_result *result, const item_list *unknowns,
                          const item_list *constraints) {
    if (result->status != TW_INFEASIBLE) {
        put_null("conflicts");
        return;
    }
    start_object("conflicts");
    put_names_in_conflict("constraints", constraints);
    put_names_in_conflict("bounds", unknowns);
    put_flag("global", result->conflict_is_global);
    end_object();
}

static void put_search(const tw_global_result *search, item_list unknowns) {
    put_number("lower_bound", search->bound);
    put_number("gap", fabs(search->best.objective - search->bound));
    put_count("boxes", search->boxes);
    put_count("descents", search->descents);
    start_list("minima");
    for (int64_t k = 0; k < search->minimum_count; k++) {
        start_object(NULL);
        put_number("objective", search->minima[k].objective);
        put_count("hits", search->minima[k].hits);
        unknowns.values = search->minima[k].x;
        put_values("x", &unknowns);
        end_object();
    }
    end_list();
}

static const char *optimum_of(const minimize_answer *answer) {
    if (answer->is_global) {
        return "global";
    }
    return answer->result->status == TW_CONVERGED || (answer->search != NULL && answer->search->checked)
               ? "local"
               : NULL;
}

void print_minimize_json(const minimize_answer *answer) {
    const tw_minimize_result *result = answer->result;
    const item_list unknowns = unknowns_of(answer->problem, result);
    const item_list constraints = constraints_of(answer->problem, result);
    start_answer();
    put_text("status", tw_status_name(result->status));
    put_text("reason", result->reason);
    put_text("point", tw_point_kind_name(result->point));
    put_text("optimum", optimum_of(answer));
    put_number("objective", result->objective);
    put_number("gradient_norm", result->gradient_norm);
    put_number("violation", result->violation);
    put_number("distance", result->distance);
    put_text("method", tw_method_name(result->method));
    put_count("iterations", result->iterations);
    put_count("evaluations", result->evaluations);
    put_number("seconds", answer->seconds);
    put_conflicts(result, &unknowns, &constraints);
    put_values("x", &unknowns);
    put_limits("constraints", &constraints);
    put_limits("bounds", &unknowns);
    if (answer->search != NULL) {
        put_search(answer->search, unknowns);
    }
    put_comparison(answer->compared);
    end_answer();
}
